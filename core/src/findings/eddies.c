/* Sound and potential near fields are linear: their dynamic pressure q = rho0 |U - U0|^2 / 2 swings
 * far less than p. A slowly changing potential flow keeps p + q constant, by Bernoulli. In eddies,
 * both q and p + q swing more than p. That is tried octave by octave, so that loud sound or a drift
 * at other frequencies hides nothing. */
#include "findings/eddies.h"

#include <string.h>

#include "kernels/series.h"
#include "kernels/spectral.h"
#include "source/derived.h"
#include "spectra/bands.h"
#include "surface/surface.h"
#include "surface/vectors.h"

enum {
    LONGEST = 1024, /* a longer record is averaged down to this many samples */
    READ = 256,     /* samples at a time */
    OCTAVES = 8,
    FIRST_BINS = 4, /* of the lowest octave */
    TAPER = 6
};
enum { STATIC, DYNAMIC, TOTAL, PRESSURES };

#define FAINTEST 1e-3 /* of the mean square pressure on the surface: weaker eddies do not count */
#define NODE 0.25     /* of its tile's mean square pressure: the least that a face is held to */
#define CORE 0.25     /* of the eddies' mean strength: a face as nonlinear as this is among them */
#define STEADY 4      /* a through-flow's square over that of its fluctuation */

typedef struct {
    /* The lesser mean square of q and of p + q, summed over all octaves, and over those where it is
     * above that of p. */
    double nonlinear, eddies;
    double pressure;        /* mean square */
    double speed, variance; /* the square of the mean of U - U0, and that of the rest */
} face_flow;

typedef struct {
    sonopod_source *source;
    int64_t first, length, group; /* `length` means of `group` samples each */
    int64_t *tiles;
    face_flow *flows; /* [faces] */
} search;

typedef struct {
    int64_t faces;
    double *reference;
    float *series;
    double *pressures;     /* [faces][2][length]: p and q */
    double (*velocity)[4]; /* [faces]: the sums of U - U0 and of its square */
    double (*power)[PRESSURES][OCTAVES];
    double *density;
    periodogram spectrum;
} tile_work;

static void add_grouped(const search *self, const double *values, int64_t done, int64_t count,
                        double *sums)
{
    for (int64_t i = 0, at = done / self->group, left = self->group - done % self->group; i < count;
         i++) {
        sums[at] += values[i];
        if (--left == 0)
            at++, left = self->group;
    }
}

static sonopod_status add_samples(const search *self, int64_t tile, int64_t done, int64_t count,
                                  tile_work *work)
{
    sonopod_source *source = self->source;
    const double scale = 1 / (double)self->group, half_density = scale * source->medium.rho0 / 2;
    double values[READ];
    TRY(source->read_tile(source, SONOPOD_P, tile, self->first + done, count, work->reference,
                          work->series));
    for (int64_t f = 0; f < work->faces; f++) {
        for (int64_t i = 0; i < count; i++)
            values[i] =
                scale * (work->reference[f] - source->medium.p0 + work->series[f * count + i]);
        add_grouped(self, values, done, count, work->pressures + 2 * f * self->length);
    }
    TRY(source->read_tile(source, SONOPOD_U, tile, self->first + done, count, work->reference,
                          work->series));
    for (int64_t f = 0; f < work->faces; f++) {
        memset(values, 0, sizeof values);
        for (int k = 0; k < 3; k++) {
            const double offset = work->reference[3 * f + k] - source->medium.U0[k];
            const float *series = work->series + (3 * f + k) * count;
            for (int64_t i = 0; i < count; i++)
                values[i] += half_density * (offset + series[i]) * (offset + series[i]);
            work->velocity[f][k] += offset * (double)count + series_sum(series, count);
        }
        work->velocity[f][3] += sum_of(values, count) / half_density;
        add_grouped(self, values, done, count, work->pressures + (2 * f + 1) * self->length);
    }
    return SONOPOD_OK;
}

static void octave_powers(tile_work *work, const double *signal, double powers[OCTAVES])
{
    periodogram *spectrum = &work->spectrum;
    memset(work->density, 0, (size_t)spectrum->bins * sizeof *work->density);
    periodogram_add(spectrum, signal, work->density);
    for (int64_t octave = 0, low = 0; octave < OCTAVES; octave++) {
        const int64_t high = min64((int64_t)FIRST_BINS << octave, spectrum->bins);
        powers[octave] = 2 * sum_of(work->density + low, high - low) / (double)spectrum->padded;
        low = high;
    }
}

static void judge_faces(const search *self, int64_t tile, tile_work *work)
{
    double least[OCTAVES] = {0};
    for (int64_t f = 0; f < work->faces; f++) {
        double *p = work->pressures + 2 * f * self->length, *q = p + self->length;
        octave_powers(work, p, work->power[f][STATIC]);
        octave_powers(work, q, work->power[f][DYNAMIC]);
        for (int64_t i = 0; i < self->length; i++)
            q[i] += p[i];
        octave_powers(work, q, work->power[f][TOTAL]);
        for (int octave = 0; octave < OCTAVES; octave++)
            least[octave] += NODE * work->power[f][STATIC][octave] / (double)work->faces;
    }
    const double samples = (double)(self->length * self->group);
    for (int64_t f = 0; f < work->faces; f++) {
        face_flow *flow = self->flows + tile_place(self->source, tile, 1, f);
        for (int octave = 0; octave < OCTAVES; octave++) {
            const double p = work->power[f][STATIC][octave],
                         both =
                             fmin(work->power[f][DYNAMIC][octave], work->power[f][TOTAL][octave]);
            flow->pressure += p, flow->nonlinear += both;
            flow->eddies += both > p && both > least[octave] ? both : 0;
        }
        flow->speed = dot3(work->velocity[f], work->velocity[f]) / (samples * samples);
        flow->variance = fmax(work->velocity[f][3] / samples - flow->speed, 0);
    }
}

static sonopod_status search_tile(void *context, int64_t index, int thread)
{
    (void)thread;
    const search *self = context;
    const int64_t tile = self->tiles[index], faces = faces_in_tile(self->source, tile),
                  samples = self->length * self->group;
    pool memory = {0};
    tile_work work = {.faces = faces,
                      .reference = NEW(&memory, 3 * faces, double),
                      .series = NEW(&memory, 3 * faces * READ, float),
                      .pressures = NEW(&memory, 2 * faces * self->length, double),
                      .velocity = pool_alloc(&memory, faces, sizeof *work.velocity),
                      .power = pool_alloc(&memory, faces, sizeof *work.power)};
    periodogram_init(&memory, self->length, TAPER, &work.spectrum);
    work.density = NEW(&memory, work.spectrum.bins, double);
    sonopod_status status = pool_status(&memory);
    for (int64_t done = 0; !status && done < samples; done += READ)
        status = add_samples(self, tile, done, min64(READ, samples - done), &work);
    if (!status)
        judge_faces(self, tile, &work);
    pool_free(&memory);
    return status;
}

/* `areas` [faces] is 0 for those that were not searched. */
static void draw_map(const search *self, const double *areas, const double *zone_weights,
                     eddy_map *map)
{
    const sonopod_surface *surface = self->source->surface;
    double searched[SONOPOD_MAX_ZONES] = {0}, crossed[SONOPOD_MAX_ZONES] = {0}, pressure = 0,
           speed = 0, variance = 0;
    for (int64_t i = 0; i < surface->faces; i++) {
        const face_flow *flow = self->flows + i;
        const double area = areas[i] * (zone_weights ? fabs(zone_weights[surface->zone[i]]) : 1);
        searched[surface->zone[i]] += areas[i];
        pressure += areas[i] * flow->pressure;
        speed += area * flow->speed, variance += area * flow->variance;
        map->gross_flux += area * self->source->medium.rho0 * sqrt(flow->variance);
    }
    map->through_flow = speed > STEADY * variance;
    const double faintest = FAINTEST * pressure / sum_of(searched, surface->zones);
    double strength = 0, extent = 0;
    for (int64_t i = 0; i < surface->faces; i++)
        if (self->flows[i].eddies > faintest)
            strength += areas[i] * self->flows[i].eddies, extent += areas[i];
    /* In a vortex's core p swings most, but q is still as strong as in the eddies around it. */
    for (int64_t i = 0; i < surface->faces; i++) {
        const face_flow *flow = self->flows + i;
        map->crossed[i] =
            areas[i] > 0 && (flow->eddies > faintest || flow->nonlinear * extent > CORE * strength);
        map->count += map->crossed[i] && (!zone_weights || zone_weights[surface->zone[i]] != 0);
        crossed[surface->zone[i]] += map->crossed[i] * areas[i];
    }
    for (int64_t z = 0; z < surface->zones; z++)
        map->share[z] = searched[z] > 0 ? crossed[z] / searched[z] : NAN;
}

sonopod_status find_eddies(sonopod_source *source, const double *zone_weights, int64_t first,
                           int64_t stride, eddy_map *map)
{
    const sonopod_surface *surface = source->surface;
    const int64_t group = (source->samples - first - 1) / LONGEST + 1,
                  length = (source->samples - first) / group;
    pool memory = {0};
    search self = {
        source, source->samples - length * group,     length,
        group,  NEW(&memory, source->tiles, int64_t), NEW(&memory, surface->faces, face_flow)};
    double *areas = NEW(&memory, surface->faces, double);
    sonopod_status status = pool_status(&memory);
    int64_t count = 0, seen[SONOPOD_MAX_ZONES] = {0};
    for (int64_t tile = 0; !status && tile < source->tiles; tile++) {
        if (seen[surface->zone[tile_place(source, tile, 1, 0)]]++ % stride != 0)
            continue;
        self.tiles[count++] = tile;
        for (int64_t f = 0; f < faces_in_tile(source, tile); f++)
            areas[tile_place(source, tile, 1, f)] =
                face_area(surface, tile_place(source, tile, 1, f));
    }
    if (!status)
        status = parallel_for(count, search_tile, &self);
    if (!status)
        draw_map(&self, areas, zone_weights, map);
    pool_free(&memory);
    return status;
}
