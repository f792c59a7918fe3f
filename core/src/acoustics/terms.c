#include "acoustics/terms.h"

#include <string.h>
#include <sys/mman.h>

#include "acoustics/placement.h"
#include "acoustics/propagation.h"
#include "acoustics/vectors.h"
#include "signal/predict.h"
#include "surface/surface.h"

enum {
    SLAB = 16,         /* samples read at once: a cache line of each series */
    READERS = 4,       /* threads that take turns to read a slab and then convert it */
    FITTED = 256,      /* samples next to an end that the prediction is fitted to */
    CHUNK = 256,       /* emitters per job */
    SHORTEST_PAD = 80, /* samples predicted past each end */
    LONGEST_PAD = 800,
    SHORTEST_BLOCK = 256,
    LONGEST_BLOCK = 1880
};
#define LARGEST_TERM 1e25 /* N; sums of such stay within single precision */
#define BLOCK_BYTES (1LL << 30)

typedef struct {
    sonopod_source *source;
    int64_t count, pad, stride, blocks, readers;
    int64_t *index;
    double *xyz, *weight;
    double *offset; /* [count][4], taken off the terms before they are rounded */
    double *last;   /* [count][4], the latest terms of the emitters */
    int differenced;
    float *series; /* [count][4][stride]; a block's own samples begin at `pad` */

    double *slabs[READERS]; /* p, U and rho: [5][(SLAB + 1) faces]; or the emitters' block */

    int64_t first, samples, next_slab;
    predictor fitted;
    int64_t before, after; /* the extension under way */
} stream;

/* What a face's terms need at one time, in the surface's own axes. */
typedef struct {
    sonopod_medium medium;
    double velocity[3], rotation[3][3];
} frame;

int terms_are_differenced(const sonopod_surface *surface, const sonopod_fwh_settings *settings)
{
    return !sonopod_surface_moves(surface) && !observers_pass(surface, settings);
}

VECTOR_KERNEL void take_changes(const double *values, int64_t count, double weight, double *last,
                                float *changes)
{
    changes[0] = (float)(weight * values[0] - *last);
    for (int64_t i = 1; i < count; i++)
        changes[i] = (float)(weight * (values[i] - values[i - 1]));
    *last = weight * values[count - 1];
}

void running_sum(double *values, int64_t count)
{
    for (int64_t i = 1; i < count; i++)
        values[i] += values[i - 1];
}

static void into_own_axes(const frame *at, const double *fixed, double own[3])
{
    for (int k = 0; k < 3; k++)
        own[k] = at->rotation[0][k] * fixed[0] + at->rotation[1][k] * fixed[1] +
                 at->rotation[2][k] * fixed[2];
}

static frame frame_at(const sonopod_source *source, int64_t sample)
{
    frame at = {.medium = source->medium};
    motion_rotation(&source->surface->motion, source->start + (double)sample * source->step,
                    at.rotation);
    into_own_axes(&at, source->medium.U0, at.medium.U0);
    into_own_axes(&at, source->surface->motion.velocity, at.velocity);
    return at;
}

static int is_read(const sonopod_source *source, sonopod_field field)
{
    return field == SONOPOD_P || (!source->surface->solid && source->fields & SONOPOD_BIT(field));
}

static double *slab_field(const stream *self, double *slab, sonopod_field field)
{
    static const int64_t before[SONOPOD_FIELDS] = {[SONOPOD_U] = 2, [SONOPOD_RHO] = 1};
    return slab + before[field] * (SLAB + 1) * self->source->surface->faces;
}

static sonopod_status read_slab(const stream *self, double *slab, int64_t first, int64_t count)
{
    for (sonopod_field field = 0; field < SONOPOD_FIELDS; field++)
        if (is_read(self->source, field))
            TRY(self->source->read(self->source, field, first, count,
                                   slab_field(self, slab, field)));
    return SONOPOD_OK;
}

/* The weighted terms of one face in a slab. */
INLINE void slab_terms(const stream *self, double *slab, const frame *frames, int moves, int64_t e,
                       int64_t count, double terms[4][SLAB + 1])
{
    const sonopod_surface *surface = self->source->surface;
    const sonopod_medium *medium = &self->source->medium;
    const double *p = slab, *rho = slab_field(self, slab, SONOPOD_RHO),
                 *U = slab_field(self, slab, SONOPOD_U);
    const int has_rho = is_read(self->source, SONOPOD_RHO),
              has_U = is_read(self->source, SONOPOD_U);
    const double compliance = 1 / (medium->c0 * medium->c0);
    const int64_t face = self->index[e];
    double area[3] = {0}, spin[3], arm[3];
    add_scaled3(area, self->weight[e], surface->areas + 3 * face, area);
    add_scaled3(surface->centres + 3 * face, -1, surface->motion.origin, arm);
    cross3(surface->motion.omega, arm, spin);
    for (int64_t i = 0; i < count; i++) {
        const int64_t at = i * surface->faces + face;
        const double density = has_rho ? rho[at] : medium->rho0 + (p[at] - medium->p0) * compliance;
        double velocity[3] = {0}, own[3], found[4];
        if (moves)
            add_scaled3(frames[i].velocity, 1, spin, velocity);
        if (moves && has_U)
            into_own_axes(frames + i, U + 3 * at, own);
        face_terms(moves ? &frames[i].medium : medium, area, velocity, p[at], density,
                   !has_U  ? NULL
                   : moves ? own
                           : U + 3 * at,
                   found);
        for (int k = 0; k < 4; k++)
            terms[k][i] = found[k];
    }
}

static sonopod_status refuse_face(const stream *self, int64_t e, int64_t first,
                                  double terms[4][SLAB + 1])
{
    int i = 0;
    while (i < SLAB &&
           fabs(terms[0][i]) + fabs(terms[1][i]) + fabs(terms[2][i]) + fabs(terms[3][i]) <
               LARGEST_TERM)
        i++;
    return FAIL(SONOPOD_BAD_INPUT, "face %lld has a value that is not finite, or huge, at %.10g s",
                (long long)self->index[e],
                self->source->start + (double)(self->first + first + i) * self->source->step);
}

/* The slab begins with `extra` samples, 0 or 1, from before its own. A short one spills into the
 * padding behind the block. */
VECTOR_KERNEL static sonopod_status convert_slab(const stream *self, double *slab, int64_t first,
                                                 int64_t count, int extra)
{
    const int moves = sonopod_surface_moves(self->source->surface);
    frame frames[SLAB + 1];
    for (int64_t i = 0; moves && i < count; i++)
        frames[i] = frame_at(self->source, self->first + first + i);
    double terms[4][SLAB + 1] = {{0}};
    for (int64_t e = 0; e < self->count; e++) {
        if (moves)
            slab_terms(self, slab, frames, 1, e, count, terms);
        else
            slab_terms(self, slab, frames, 0, e, extra + count, terms);
        int64_t sound = 0;
        for (int k = 0; k < 4; k++) {
            float *to = self->series + (4 * e + k) * self->stride + self->pad + first;
            const double offset = self->offset[4 * e + k];
#pragma omp simd reduction(+ : sound)
            for (int i = 0; i < SLAB; i++) {
                to[i] = (float)(terms[k][i + extra] - (extra ? terms[k][i] : offset));
                sound += fabs(terms[k][i + extra]) < LARGEST_TERM;
            }
        }
        if (sound < 4 * SLAB)
            return refuse_face(self, e, first - extra, terms);
    }
    return SONOPOD_OK;
}

static sonopod_status read_slabs(void *context, int64_t reader, int thread)
{
    (void)thread;
    stream *self = context;
    const int extra = self->differenced;
    for (;;) {
        sonopod_status status = SONOPOD_OK;
        int64_t first = 0, count = 0;
#pragma omp critical(source_read)
        {
            first = SLAB * self->next_slab++;
            count = min64(SLAB, self->samples - first);
            if (count > 0)
                status = read_slab(self, self->slabs[reader], self->first + first - extra,
                                   extra + count);
        }
        if (status || count <= 0)
            return status;
        TRY(convert_slab(self, self->slabs[reader], first, count, extra));
    }
}

static sonopod_status convert_emitters(void *context, int64_t chunk, int thread)
{
    (void)thread;
    const stream *self = context;
    for (int64_t c = 4 * CHUNK * chunk; c < 4 * min64(CHUNK * (chunk + 1), self->count); c++) {
        const double *from = self->slabs[0] + (4 * self->index[c / 4] + c % 4) * self->samples;
        float *to = self->series + c * self->stride + self->pad;
        if (self->differenced)
            take_changes(from, self->samples, self->weight[c / 4], self->last + c, to);
        for (int64_t i = 0; !self->differenced && i < self->samples; i++)
            to[i] = (float)(self->weight[c / 4] * from[i] - self->offset[c]);
    }
    return SONOPOD_OK;
}

/* The first sample has no change; the prediction supplies it. */
static sonopod_status load_block(stream *self, int64_t block)
{
    sonopod_source *source = self->source;
    self->first = max64(block * source->samples / self->blocks, self->differenced);
    self->samples = (block + 1) * source->samples / self->blocks - self->first;
    self->next_slab = 0;
    if (source->emitters == 0)
        return parallel_for(self->readers, read_slabs, self);
    TRY(source->read_emitters(source, self->first, self->samples, self->slabs[0]));
    return parallel_for((self->count - 1) / CHUNK + 1, convert_emitters, self);
}

static sample_view end_view(const stream *self, int64_t first, int64_t count)
{
    const int64_t samples = min64(FITTED, self->samples);
    float *values = self->series + 4 * first * self->stride + self->pad;
    return (sample_view){values + (self->after ? self->samples - samples : 0),
                         samples,
                         4 * count,
                         1,
                         self->stride,
                         self->differenced};
}

static sonopod_status extend_chunk(void *context, int64_t chunk, int thread)
{
    (void)thread;
    const stream *self = context;
    const sample_view known =
        end_view(self, CHUNK * chunk, min64(CHUNK, self->count - CHUNK * chunk));
    predictor_extend(&self->fitted, &known, self->before, self->after);
    /* Fade out, or the cut would ring in the radiator's low-pass filter. */
    const int64_t outward = self->after ? 1 : -1;
    float fade[LONGEST_PAD], *last = known.values + (self->after ? known.samples - 1 : 0);
    for (int i = 0; i < self->pad; i++)
        fade[i] = (float)erfc((i / (double)self->pad - 0.54) / 0.13) / 2;
    for (int64_t c = 0; c < known.channels; c++, last += self->stride)
        for (int64_t i = 0; i < self->pad; i++)
            last[outward * (i + 1)] *= fade[i];
    return SONOPOD_OK;
}

static sonopod_status extend(stream *self, int64_t before, int64_t after)
{
    if (before + after == 0)
        return SONOPOD_OK;
    self->before = before, self->after = after;
    const sample_view known = end_view(self, 0, self->count);
    TRY(predictor_fit(&known, &self->fitted));
    return parallel_for((self->count - 1) / CHUNK + 1, extend_chunk, self);
}

/* Fixed observers cannot hear a fixed surface's steady terms, so its first sample will do. */
static sonopod_status offset_by_first_sample(stream *self)
{
    if (self->source->emitters) {
        TRY(self->source->read_emitters(self->source, 0, 1, self->slabs[0]));
        for (int64_t c = 0; c < 4 * self->count; c++)
            self->offset[c] = self->last[c] =
                self->weight[c / 4] * self->slabs[0][4 * self->index[c / 4] + c % 4];
        return SONOPOD_OK;
    }
    const frame at = frame_at(self->source, 0);
    TRY(read_slab(self, self->slabs[0], 0, 1));
    for (int64_t e = 0; e < self->count; e++) {
        double terms[4][SLAB + 1];
        slab_terms(self, self->slabs[0], &at, 0, e, 1, terms);
        for (int k = 0; k < 4; k++)
            self->offset[4 * e + k] = terms[k][0];
    }
    return SONOPOD_OK;
}

/* A passing observer would hear any constant as a slow swell, so the mean itself must go. Hann
 * weights keep tones out of it. */
static sonopod_status offset_by_mean(stream *self, pool *memory)
{
    double *mean = NEW(memory, 4 * self->count, double),
           *window = NEW(memory, self->stride, double), sum = 0;
    TRY(pool_status(memory));
    for (int64_t block = 0; block < self->blocks; block++) {
        TRY(load_block(self, block));
        for (int64_t i = 0; i < self->samples; i++) {
            window[i] = 1 - cos(2 * M_PI * ((double)(self->first + i) + 0.5) /
                                (double)self->source->samples);
            sum += window[i];
        }
        for (int64_t c = 0; c < 4 * self->count; c++)
            for (int64_t i = 0; i < self->samples; i++)
                mean[c] += window[i] * self->series[c * self->stride + self->pad + i];
    }
    for (int64_t c = 0; c < 4 * self->count; c++)
        self->offset[c] += mean[c] / sum;
    return SONOPOD_OK;
}

/* Huge pages save most of the page faults, and the misses of strided access. */
static void *huge_alloc(pool *memory, int64_t count, size_t size)
{
    char *start = pool_alloc(memory, count, size);
    const size_t page = 1 << 21, skipped = page - (uintptr_t)start % page;
    if (start && (size_t)count * size > skipped + page)
        madvise(start + skipped, ((size_t)count * size - skipped) / page * page, MADV_HUGEPAGE);
    return start;
}

static sonopod_status open_stream(stream *self, const sonopod_fwh_settings *settings, pool *memory)
{
    const sonopod_source *source = self->source;
    const sonopod_surface *surface = source->surface;
    const int64_t all = source->emitters ? source->emitters : surface->faces;
    const double *xyz = source->emitters ? source->emitter_xyz : surface->centres;
    const int32_t *zone = source->emitters ? source->emitter_zone : surface->zone;
    self->index = NEW(memory, all, int64_t);
    self->xyz = NEW(memory, 3 * all, double);
    self->weight = NEW(memory, all, double);
    self->offset = NEW(memory, 4 * all, double);
    self->last = NEW(memory, 4 * all, double);
    TRY(pool_status(memory));
    for (int64_t i = 0; i < all; i++) {
        self->index[self->count] = i;
        self->weight[self->count] = zone_weight(settings, zone[i]);
        memcpy(self->xyz + 3 * self->count, xyz + 3 * i, 3 * sizeof *xyz);
        self->count += self->weight[self->count] != 0;
    }
    const int64_t longest = max64(SHORTEST_BLOCK, min64(LONGEST_BLOCK, BLOCK_BYTES / (16 * all)));
    self->blocks = (source->samples - 1) / longest + 1;
    const int64_t block = (source->samples - 1) / self->blocks + 1;

    /* The Doppler factor shortens the fade, which must stay slow for the observer. */
    const double squeeze = self->differenced ? 1 : 1 - surface_mach(surface, &source->medium);
    self->pad = SLAB * (int64_t)fmin(LONGEST_PAD / (double)SLAB,
                                     fmax(SHORTEST_PAD / (double)SLAB, ceil(2.4 / squeeze)));
    /* An odd number of cache lines spreads the series over the cache's sets. */
    self->stride = ((block + 2 * self->pad + SLAB - 1) / SLAB | 1) * SLAB;
    self->series = huge_alloc(memory, 4 * self->count * self->stride, sizeof(float));

    self->readers = min64(READERS, max64(thread_count(), 1));
    for (int i = 0; !source->emitters && i < self->readers; i++)
        self->slabs[i] = huge_alloc(memory, 5 * (SLAB + 1) * all, sizeof(double));
    if (source->emitters)
        self->slabs[0] = huge_alloc(memory, 4 * all * block, sizeof(double));
    TRY(pool_status(memory));
    if (sonopod_surface_moves(surface))
        return SONOPOD_OK;
    TRY(offset_by_first_sample(self));
    return observers_pass(surface, settings) ? offset_by_mean(self, memory) : SONOPOD_OK;
}

static sonopod_status visit_block(stream *self, int64_t block, term_visitor visit, void *context)
{
    const sonopod_source *source = self->source;
    const int64_t before = block == 0 ? self->pad : 0,
                  after = block + 1 == self->blocks ? self->pad : 0;
    TRY(load_block(self, block));
    TRY(extend(self, before, 0));
    TRY(extend(self, 0, after));
    const term_block loaded = {
        .block = {self->count, self->xyz, self->series + self->pad - before, self->stride,
                  source->start + (double)(self->first - before) * source->step},
        .first = self->first - before,
        .samples = before + self->samples + after,
        .own_first = before,
        .own_samples = self->samples,
        .differenced = self->differenced,
        .index = self->index,
        .offset = self->offset,
        .done = (double)block / (double)self->blocks,
        .share = 1 / (double)self->blocks};
    return visit(context, &loaded);
}

sonopod_status visit_terms(sonopod_source *source, const sonopod_fwh_settings *settings,
                           term_visitor visit, void *context)
{
    pool memory = {0};
    stream self = {.source = source,
                   .differenced = terms_are_differenced(source->surface, settings)};
    sonopod_status status = open_stream(&self, settings, &memory);
    for (int64_t block = 0; !status && self.count > 0 && block < self.blocks; block++)
        status = visit_block(&self, block, visit, context);
    pool_free(&memory);
    return status;
}

sonopod_status block_radiator(const sonopod_source *source, const sonopod_fwh_settings *settings,
                              const term_block *block, int64_t observers, const double *xyz,
                              radiator **created)
{
    const sonopod_surface points = {.faces = block->block.count, .centres = block->block.xyz};
    double middle[3], radius = 0;
    sonopod_surface_extent(&points, middle, &radius);
    radiator_motion motion = {source->surface->motion, .earliest = block->block.time,
                              .latest = block->block.time + (double)block->samples * source->step};
    memcpy(motion.observer_velocity, settings->observer_velocity, sizeof motion.observer_velocity);
    return radiator_create_moving(&source->medium, &motion, middle, radius, source->step,
                                  block->samples, observers, xyz, created);
}
