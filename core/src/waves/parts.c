#include "waves/parts.h"

#include <lapacke.h>
#include <stdlib.h>
#include <string.h>

#include "waves/outskirts.h"

enum { MOST_CUTS = 4, SHIFTS = 10, MOST_ROWS = 24000, RATED_BINS = 4 };

/* The terms that are dropped radiate this many nepers below a source's own sound, at the default
 * tolerance. Turbulence that cancels by 40 dB then leaves an error 55 dB below the sound. */
#define DEPTH 11
#define CODED_DEPTH 5 /* later terms take few bits */

/* In a part's radii. A narrower sphere needs too many terms. A wider one saves little, and its
 * near field rings for longer. */
#define NARROWEST_SPHERE 1.15
#define WIDEST_SPHERE 2.5

#define LONGEST_SHIFT 1.25 /* of a centre along its axis, in radii */
#define ROWS_PER_FACE 2    /* at which waves take as many bytes as equivalent sources */

typedef struct {
    const wave_setting *setting;
    double (*xyz)[3];       /* the faces, in the flow's lengths */
    double (*outskirts)[3]; /* likewise */
    int64_t outskirt_count;
    double (*meridian)[2]; /* [faces + MOST_OUTSKIRTS]: along an axis, and squared across it */
    int32_t *part_of;
    wave_plan *plan;
} cutting;

/* The normals of a body of revolution have no moment about its axis. Where that leaves a choice, as
 * on a sphere or a ring, the axis is the longest way. */
static void find_axes(const cutting *self, const int64_t *faces, int64_t count, wave_part *part)
{
    const sonopod_surface *surface = self->setting->surface;
    double total = 0, moments[3][3] = {{0}}, values[3], work[16];
    memset(part->centre, 0, sizeof part->centre);
    for (int64_t i = 0; i < count; i++) {
        const double area = face_area(surface, faces[i]) + 1e-60;
        total += area;
        add_scaled3(part->centre, area, self->xyz[faces[i]], part->centre);
    }
    add_scaled3((double[3]){0}, 1 / total, part->centre, part->centre);
    for (int64_t i = 0; i < count; i++) {
        double offset[3], normal[3], moment[3];
        subtract3(self->xyz[faces[i]], part->centre, offset);
        unit3(surface->areas + 3 * faces[i], normal);
        cross3(offset, normal, moment);
        const double share = face_area(surface, faces[i]) / total;
        for (int j = 0; j < 3; j++)
            for (int k = 0; k < 3; k++)
                moments[j][k] += share * (1e-2 * offset[j] * offset[k] - moment[j] * moment[k]);
    }
    if (LAPACKE_dsyev_work(LAPACK_COL_MAJOR, 'V', 'U', 3, moments[0], 3, values, work, 16))
        memcpy(moments, (double[3][3]){{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}, sizeof moments);
    memcpy(part->axes, moments, sizeof moments);
}

static void to_meridian(const wave_part *part, const double x[3], double place[2])
{
    double offset[3];
    subtract3(x, part->centre, offset);
    place[0] = dot3(offset, part->axes[2]);
    place[1] = fmax(dot3(offset, offset) - place[0] * place[0], 0);
}

/* From a point on the axis: the longest distance to the places, or with a sign of -1 the least. */
static double extreme_distance(double (*places)[2], int64_t count, double along, double sign)
{
    double extreme = -INFINITY;
    for (int64_t i = 0; i < count; i++) {
        const double square =
            sign * ((places[i][0] - along) * (places[i][0] - along) + places[i][1]);
        extreme = square > extreme ? square : extreme;
    }
    return sqrt(sign * extreme);
}

/* The rows that take bits, in the mean over the band. */
static double rate(const cutting *self, const wave_part *part)
{
    const wave_setting *setting = self->setting;
    wave_plan alone = {1, self->plan->depth, .part = {*part}};
    if (!(part->sphere >= NARROWEST_SPHERE * part->radius))
        return INFINITY;
    plan_set_band(&alone, setting->green, setting->step);
    double rows = alone.parts ? 0 : INFINITY;
    for (int i = 0; alone.parts && i < RATED_BINS; i++) {
        const double k = wave_number(setting->green, setting->step, 0.4 * (i + 0.5) / RATED_BINS);
        rows += (double)harmonics_below(degree_for(part, k, CODED_DEPTH) + 1,
                                        order_for(part, k, CODED_DEPTH));
    }
    return rows / RATED_BINS;
}

/* A cap's centre goes into the body, away from the observers in front of it. Returns the rate. */
static double fit_part(const cutting *self, const int64_t *faces, int64_t count, wave_part *best)
{
    wave_part part = {.zone = self->setting->surface->zone[*faces]};
    find_axes(self, faces, count, &part);
    double(*own)[2] = self->meridian, (*outside)[2] = own + count, ends[2] = {0};
    for (int64_t i = 0; i < count; i++) {
        to_meridian(&part, self->xyz[faces[i]], own[i]);
        ends[0] = fmin(ends[0], own[i][0]), ends[1] = fmax(ends[1], own[i][0]);
        part.width = fmax(part.width, sqrt(own[i][1]));
    }
    for (int64_t i = 0; i < self->outskirt_count; i++)
        to_meridian(&part, self->outskirts[i], outside[i]);
    const double middle = (ends[0] + ends[1]) / 2,
                 size =
                     fmax(extreme_distance(own, count, middle, 1), 1e-3 * self->setting->nearest);
    double least = INFINITY;
    *best = part;
    for (int i = -SHIFTS; i <= SHIFTS; i++) {
        const double along = middle + LONGEST_SHIFT * size * i / SHIFTS;
        wave_part shifted = part;
        add_scaled3(part.centre, along, part.axes[2], shifted.centre);
        shifted.radius = fmax(extreme_distance(own, count, along, 1), size);
        shifted.sphere = fmin(extreme_distance(outside, self->outskirt_count, along, -1),
                              WIDEST_SPHERE * shifted.radius);
        const double rows = rate(self, &shifted) + 1e-3 * abs(i);
        if (rows < least)
            least = rows, *best = shifted;
    }
    return least;
}

/* Into rings while they are long, and else across. Returns how many faces now come first. */
static int64_t cut(const cutting *self, const wave_part *part, int64_t *faces, int64_t count)
{
    double middles[3], lengths[3];
    for (int k = 0; k < 3; k++) {
        double low = INFINITY, high = -INFINITY;
        for (int64_t i = 0; i < count; i++) {
            const double along = dot3(self->xyz[faces[i]], part->axes[k]);
            low = fmin(low, along), high = fmax(high, along);
        }
        middles[k] = (low + high) / 2, lengths[k] = high - low;
    }
    const int k = lengths[2] > 0.7 * part->width ? 2 : lengths[1] > lengths[0];
    int64_t front = 0;
    for (int64_t i = 0; i < count; i++)
        /* A ring of faces in the very middle stays whole. */
        if (dot3(self->xyz[faces[i]], part->axes[k]) < middles[k] + 1e-3 * lengths[k]) {
            const int64_t moved = faces[front];
            faces[front++] = faces[i];
            faces[i] = moved;
        }
    return front;
}

/* Adds the faces to the plan as one part or as several, whichever has the lower rate. */
/* NOLINTNEXTLINE(misc-no-recursion): no deeper than MOST_CUTS */
static double add_parts(const cutting *self, int64_t *faces, int64_t count, int cuts, double most)
{
    wave_plan *plan = self->plan;
    const int64_t number = plan->parts;
    wave_part whole;
    const double rows = number < MOST_PARTS ? fit_part(self, faces, count, &whole) : INFINITY;
    const int64_t front = number < MOST_PARTS && cuts > 0 ? cut(self, &whole, faces, count) : 0;
    if (front > 0 && front < count) {
        const double limit = fmin(rows, most);
        double halves = add_parts(self, faces, front, cuts - 1, limit);
        if (halves < limit)
            halves += add_parts(self, faces + front, count - front, cuts - 1, limit - halves);
        if (halves < limit)
            return halves;
    }
    if (!(rows < most))
        return INFINITY;
    plan->part[number] = whole;
    plan->parts = number + 1;
    for (int64_t i = 0; i < count; i++)
        self->part_of[faces[i]] = (int32_t)number;
    return rows;
}

/* `faces` is room for them all. */
static void add_zones(cutting *self, int64_t *faces)
{
    const wave_setting *setting = self->setting;
    const sonopod_surface *surface = setting->surface;
    const double beta = sqrt(setting->green->beta2);
    for (int64_t i = 0; i < surface->faces; i++) {
        faces[i] = i;
        scale_across_flow(setting->green, beta, surface->centres + 3 * i, self->xyz[i]);
    }
    wave_part all;
    find_axes(self, faces, surface->faces, &all);
    scale_across_flow(setting->green, 1 / beta, all.centre, all.centre);
    self->outskirt_count =
        find_outskirts(surface, setting->nearest, all.centre, all.axes[2], self->outskirts);
    for (int64_t i = 0; i < self->outskirt_count; i++)
        scale_across_flow(setting->green, beta, self->outskirts[i], self->outskirts[i]);
    double left = self->outskirt_count > 0 ? ROWS_PER_FACE * (double)surface->faces : 0;
    for (int32_t zone = 0; zone < surface->zones && left > 0; zone++) {
        int64_t count = 0;
        for (int64_t i = 0; i < surface->faces; i++)
            if (surface->zone[i] == zone)
                faces[count++] = i;
        left -= count > 0 ? add_parts(self, faces, count, MOST_CUTS, left) : 0;
    }
    wave_plan *plan = self->plan;
    plan->parts = left > 0 ? plan->parts : 0;
    for (wave_part *part = plan->part; part < plan->part + plan->parts; part++)
        scale_across_flow(setting->green, 1 / beta, part->centre, part->centre);
    plan_set_band(plan, setting->green, setting->step);
    plan->parts = plan_rows(plan) <= MOST_ROWS ? plan->parts : 0;
}

sonopod_status choose_parts(const wave_setting *setting, int32_t *part_of, wave_plan *plan)
{
    const int64_t count = setting->surface->faces;
    *plan = (wave_plan){.depth = DEPTH + fmax(log(0.1 / setting->tolerance), 0)};
    pool memory = {0};
    cutting self = {setting, pool_alloc(&memory, count, sizeof *self.xyz),
                    pool_alloc(&memory, MOST_OUTSKIRTS, sizeof *self.outskirts),
                    .meridian = pool_alloc(&memory, count + MOST_OUTSKIRTS, sizeof *self.meridian),
                    .plan = plan};
    self.part_of = part_of;
    int64_t *faces = NEW(&memory, count, int64_t);
    const sonopod_status status = pool_status(&memory);
    if (!status)
        add_zones(&self, faces);
    pool_free(&memory);
    return status;
}
