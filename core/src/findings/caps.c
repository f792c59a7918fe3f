/* Which zones are staggered caps, and how fast eddies pass through them. */
#include "findings/caps.h"

#include <stdio.h>
#include <string.h>

#include "source/derived.h"
#include "surface/surface.h"
#include "surface/vectors.h"

enum { READ = 256 }; /* samples at a time */

static int32_t zone_named(const sonopod_surface *surface, const char *kind, int number)
{
    char name[32];
    snprintf(name, sizeof name, "%s%d", kind, number);
    for (int32_t z = 0; z < surface->zones; z++)
        if (!strcmp(surface->zone_names[z], name))
            return z;
    return -1;
}

static void measure_cap(const sonopod_surface *surface, int32_t zone, double centre[3],
                        double normal[3])
{
    double total = 0, moment[3] = {0}, sum[3] = {0};
    for (int64_t i = 0; i < surface->faces; i++)
        if (surface->zone[i] == zone) {
            total += face_area(surface, i);
            add_scaled3(moment, face_area(surface, i), surface->centres + 3 * i, moment);
            add_scaled3(sum, 1, surface->areas + 3 * i, sum);
        }
    for (int k = 0; k < 3; k++)
        centre[k] = moment[k] / total;
    unit3(sum, normal);
}

sonopod_status find_caps(const sonopod_surface *surface, cap_stack *caps)
{
    for (caps->count = 0; caps->count < MOST_CAPS; caps->count++) {
        const int32_t cap = caps->cap[caps->count] = zone_named(surface, "cap", caps->count + 2),
                      ring = caps->ring[caps->count] = zone_named(surface, "wall", caps->count + 2);
        if (cap < 0 || (caps->count > 0 && ring < 0))
            break;
    }
    if (caps->count < 2)
        return FAIL(SONOPOD_BAD_INPUT,
                    "the surface has no staggered caps, which are the zones cap2, "
                    "wall3, cap3 and so on");
    if (sonopod_surface_moves(surface))
        return FAIL(SONOPOD_BAD_INPUT, "caps can be weighted only on a surface that stands still");
    double way[3];
    measure_cap(surface, caps->cap[caps->count - 1], caps->last, caps->normal);
    measure_cap(surface, caps->cap[0], caps->first, caps->normal);
    subtract3(caps->last, caps->first, way);
    return dot3(way, caps->normal) > 0
               ? SONOPOD_OK
               : FAIL(SONOPOD_BAD_INPUT, "the last cap does not lie beyond cap2");
}

/* Sums over a face's samples of u = U - its reference, and of those times the normal's u. */
typedef struct {
    double u[3], square, u_out[3], square_out;
} moments;

typedef struct {
    sonopod_source *source;
    const cap_stack *caps;
    int64_t first;
    double (*sums)[2]; /* [tiles]: the eddies' energy, and its flux */
} speed_search;

static void add_moments(const float *series, int64_t count, const double normal[3], moments *sums)
{
    for (int64_t i = 0; i < count; i++) {
        const double u[3] = {series[i], series[count + i], series[2 * count + i]},
                     square = dot3(u, u), out = dot3(u, normal);
        add_scaled3(sums->u, 1, u, sums->u);
        add_scaled3(sums->u_out, out, u, sums->u_out);
        sums->square += square, sums->square_out += square * out;
    }
}

static sonopod_status sum_tile(void *context, int64_t tile, int thread)
{
    (void)thread;
    const speed_search *self = context;
    sonopod_source *source = self->source;
    const double *normal = self->caps->normal, samples = (double)(source->samples - self->first);
    int on_cap = 0;
    for (int k = 0; k < self->caps->count; k++)
        on_cap |= self->caps->cap[k] == source->surface->zone[tile_place(source, tile, 1, 0)];
    const int64_t faces = on_cap ? faces_in_tile(source, tile) : 0;
    pool memory = {0};
    double *reference = NEW(&memory, 3 * faces, double);
    float *series = NEW(&memory, 3 * faces * READ, float);
    moments *sums = NEW(&memory, faces, moments);
    sonopod_status status = pool_status(&memory);
    for (int64_t at = self->first; on_cap && !status && at < source->samples; at += READ) {
        const int64_t count = min64(READ, source->samples - at);
        status = source->read_tile(source, SONOPOD_U, tile, at, count, reference, series);
        for (int64_t f = 0; !status && f < faces; f++)
            add_moments(series + 3 * f * count, count, normal, sums + f);
    }
    for (int64_t f = 0; !status && f < faces; f++) {
        const moments *own = sums + f;
        const double area = face_area(source->surface, tile_place(source, tile, 1, f)),
                     steady = dot3(own->u, own->u) / samples, energy = own->square - steady;
        self->sums[tile][0] += area * energy;
        self->sums[tile][1] +=
            area * (energy * dot3(reference + 3 * f, normal) + own->square_out +
                    (steady * dot3(own->u, normal) - 2 * dot3(own->u, own->u_out)) / samples);
    }
    pool_free(&memory);
    return status;
}

sonopod_status measure_cap_speed(sonopod_source *source, const cap_stack *caps, double start_up,
                                 double *speed)
{
    if (!(source->fields & SONOPOD_BIT(SONOPOD_U)))
        return FAIL(SONOPOD_BAD_INPUT, "without the field U, the eddies' speed must be given");
    sonopod_source *loaded = NULL;
    if (!source->tiles)
        TRY(source_load(source, SONOPOD_BIT(SONOPOD_U), &loaded));
    pool memory = {0};
    speed_search self = {loaded ? loaded : source, caps,
                         .first = (int64_t)(start_up * (double)source->samples)};
    self.sums = pool_alloc(&memory, self.source->tiles, sizeof *self.sums);
    sonopod_status status = pool_status(&memory);
    if (!status)
        status = parallel_for(self.source->tiles, sum_tile, &self);
    double energy = 0, flux = 0;
    for (int64_t tile = 0; !status && tile < self.source->tiles; tile++)
        energy += self.sums[tile][0], flux += self.sums[tile][1];
    *speed = energy > 0 && flux > 0 ? flux / energy : 0;
    pool_free(&memory);
    sonopod_source_close(loaded);
    return status;
}
