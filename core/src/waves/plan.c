#include "waves/plan.h"

/* Cycles per sample: the radiator's filter leaves next to nothing above. */
#define HIGHEST_FREQUENCY 0.46

/* Debye's exponent: a Bessel function of the argument z l falls by this many nepers per degree l.
 */
static double debye(double z)
{
    return z < 1 ? acosh(1 / z) - sqrt(1 - z * z) : 0;
}

/* Sources can cancel by far more in their far field than in their near one, as a spinning mode does
 * below its cut-on. So j_l alone must fall by up to this much more, to the rounding of a float. */
#define FAR_DEPTH 5.5

/* Where j_l(k inner) h_l(k outer) has fallen by `depth`, or one above the limit. */
static int64_t last_term(double inner, double outer, double wavenumber, double depth)
{
    const double x = fmax(wavenumber * outer, 1e-6), share = fmax(inner / outer, 1e-6),
                 far = fmin(fmax(depth - FAR_DEPTH, 0), FAR_DEPTH);
    double l = fmin(floor(x * share) + 1, MOST_DEGREE + 1);
    while (l <= MOST_DEGREE && l * debye(x * share / l) - fmax(l * debye(x / l), far) < depth)
        l++;
    return (int64_t)l;
}

int64_t degree_for(const wave_part *self, double wavenumber, double depth)
{
    return last_term(self->radius, self->sphere, wavenumber, depth);
}

int64_t order_for(const wave_part *self, double wavenumber, double depth)
{
    return last_term(self->width, self->sphere, wavenumber, depth);
}

void scale_across_flow(const green_function *green, double factor, const double v[3], double to[3])
{
    double flow[3], across[3];
    unit3(green->mach, flow);
    across3(v, flow, across);
    add_scaled3(v, factor - 1, across, to);
}

void to_part_axes(const wave_part *self, const green_function *green, const double v[3],
                  double to[3])
{
    double scaled[3];
    scale_across_flow(green, sqrt(green->beta2), v, scaled);
    for (int k = 0; k < 3; k++)
        to[k] = dot3(self->axes[k], scaled);
}

void plan_set_band(wave_plan *self, const green_function *green, double step)
{
    const double top = wave_number(green, step, HIGHEST_FREQUENCY);
    double radius = 0;
    for (int64_t p = 0; p < self->parts; p++) {
        wave_part *part = self->part + p;
        part->degree = degree_for(part, top, self->depth);
        part->order = min64(order_for(part, top, self->depth), part->degree);
        radius = fmax(radius, part->radius);
        if (part->degree > MOST_DEGREE)
            self->parts = 0;
    }
    self->crossing = self->parts ? (int64_t)ceil(radius / (green_slowest_speed(green) * step)) : 0;
}

static int64_t part_blocks(const wave_part *self)
{
    return (part_rows(self) - 1) / BLOCK_ROWS + 1;
}

int64_t plan_first_tile(const wave_plan *self, int64_t part)
{
    int64_t first = 0;
    for (int64_t p = 0; p < part; p++)
        first += self->part[p].tiles;
    return first;
}

int64_t plan_first_block(const wave_plan *self, int64_t part)
{
    int64_t first = 0;
    for (int64_t p = 0; p < part; p++)
        first += part_blocks(self->part + p);
    return first;
}

int64_t plan_rows(const wave_plan *self)
{
    int64_t rows = 0;
    for (int64_t p = 0; p < self->parts; p++)
        rows += part_rows(self->part + p);
    return rows;
}

wave_block plan_block(const wave_plan *self, int64_t block)
{
    int64_t p = 0;
    for (; block >= part_blocks(self->part + p); p++)
        block -= part_blocks(self->part + p);
    const int64_t rows = part_rows(self->part + p), blocks = part_blocks(self->part + p),
                  first = block * rows / blocks;
    return (wave_block){p, first, (block + 1) * rows / blocks - first};
}

void block_harmonics(const wave_plan *self, wave_block block, int *harmonics, int *degrees)
{
    const wave_part *part = self->part + block.part;
    int64_t m = 0, place = block.first; /* among the rows of this m */
    for (int64_t i = 0; i < block.rows; i++, place++) {
        for (int64_t rows = 0; m <= part->order; m++, place -= rows)
            if (place < (rows = (part->degree + 1 - m) * (m > 0 ? 2 : 1)))
                break;
        const int is_flux = m > part->order;
        const int64_t l = m > 0 ? m + place / 2 : place;
        degrees[i] = is_flux ? 0 : (int)l;
        harmonics[i] =
            (int)(is_flux ? part_rows(part) - 1
                          : harmonics_below(l, part->order) + (m > 0 ? 2 * m - 1 + place % 2 : 0));
    }
}

void put_plan(bytes *out, const wave_plan *self)
{
    put_count(out, self->parts);
    if (self->parts == 0)
        return;
    put_double(out, self->depth);
    put_count(out, self->crossing);
    put(out, self->part, self->parts * (int64_t)sizeof *self->part);
}

static int is_possible(const wave_part *self, int64_t zones, int64_t tiles)
{
    double size = norm3(self->centre) + self->sphere;
    for (int k = 0; k < 3; k++)
        size += norm3(self->axes[k]);
    return self->zone >= 0 && self->zone < zones && self->tiles > 0 && self->tiles <= tiles &&
           self->order > 0 && self->order <= self->degree && self->degree <= MOST_DEGREE &&
           self->width >= 0 && self->radius >= 0 && self->sphere > self->radius &&
           self->sphere > self->width && size < 1e15;
}

void get_plan(cursor *in, int64_t zones, int64_t tiles, wave_plan *self)
{
    self->parts = get_count(in, MOST_PARTS);
    if (self->parts == 0)
        return;
    self->depth = get_double(in);
    self->crossing = get_count(in, MOST_DEGREE);
    get(in, self->part, self->parts * (int64_t)sizeof *self->part);
    for (int64_t p = 0; p < self->parts; p++)
        in->failed |= !is_possible(self->part + p, zones, tiles);
    in->failed = in->failed || !(self->depth > 0) || plan_first_tile(self, self->parts) != tiles;
    self->parts = in->failed ? 0 : self->parts;
}
