#include "fwh/terms.h"

#include <math.h>
#include <string.h>

#include "fwh/deforming.h"
#include "fwh/huge.h"
#include "fwh/placement.h"
#include "kernels/fwh_sums.h"
#include "kernels/series.h"
#include "signal/continuation.h"

enum {
    FITTED = 256,      /* samples next to an end that the prediction is fitted to */
    CHUNK = 128,       /* emitters per job */
    SHORTEST_PAD = 80, /* samples predicted past each end */
    LONGEST_PAD = 800,
    SHORTEST_BLOCK = 256,
    LONGEST_BLOCK = 1880
};
#define BLOCK_BYTES (1LL << 30)

/* The predicted ends fade by an error function, in shares of the pad. It is 1 to 1e-8 at the
 * record's end, and below 1e-6 at the pad's. */
#define FADE_MIDDLE 0.54
#define FADE_WIDTH 0.13

typedef struct {
    term_store store; /* its series have `pad` samples of room to either side */
    selection chosen;
    displacement_store displacement; /* of a deforming surface */
    int32_t *body;                   /* [count], if it has bodies */
    int64_t pad, blocks, part;
    /* [count][4], unless all is fixed: the terms before the block, and as they stand at its end,
     * less any constant that is not to radiate. */
    double *start, *latest;

    int64_t reach[2];    /* the extension under way, before the block and behind it */
    predictor fitted[2]; /* to the first part; all must share them */
    float fade[LONGEST_PAD];
} term_reader;

int is_fixed(const sonopod_surface *surface, const sonopod_fwh_settings *settings)
{
    const sonopod_motion seen = motion_seen_from(&surface->motion, settings->observer_velocity);
    return motion_stands_still(&seen) && !surface->deformation;
}

/* The first sample has no change; the prediction supplies it. */
static sonopod_status load_block(term_reader *self, int64_t block)
{
    term_store *store = &self->store;
    const sonopod_source *source = store->source;
    store->first = max64(block * source->samples / self->blocks, 1);
    store->samples = (block + 1) * source->samples / self->blocks - store->first;
    if (source->emitters)
        return load_emitters(store);
    return changes_shape(source->surface) ? load_deforming_faces(store) : load_faces(store);
}

static sample_view end_view(const term_store *store, int64_t end, int64_t first, int64_t count)
{
    const int64_t samples = min64(FITTED, store->samples);
    float *values = store->series + 4 * first * store->stride + end * (store->samples - samples);
    return (sample_view){values, samples, 4 * count, 1, store->stride, .differenced = 1};
}

static sonopod_status fit_end(void *context, int64_t end, int thread)
{
    (void)thread;
    term_reader *self = context;
    const sample_view known = end_view(&self->store, end, 0, self->chosen.count);
    return self->reach[end] ? predictor_fit(&known, self->fitted + end) : SONOPOD_OK;
}

/* The predicted ends fade out, or the cut would ring in the radiator's low-pass filter. */
static inline void fade_changes(const term_reader *self, float *changes)
{
    for (int64_t i = 0; i < self->reach[0]; i++)
        changes[-1 - i] *= self->fade[i];
    for (int64_t i = 0; i < self->reach[1]; i++)
        changes[self->store.samples + i] *= self->fade[i];
}

/* Fades the terms that follow `term`, outward by `way`, 1 or -1, from the change at `next`. Returns
 * the outermost, as the rounded changes give it. */
static inline double fade_outward(const term_reader *self, double term, int64_t way, int64_t count,
                                  float *next)
{
    double faded = term, reached = term;
    for (int64_t i = 0; i < count; i++, next += way) {
        const double before = faded;
        term += (double)way * *next;
        faded = self->fade[i] * term;
        *next = (float)((double)way * (faded - before));
        reached += (double)way * *next;
    }
    return reached;
}

/* With motion a constant radiates too, so the terms themselves must fade. */
static inline void fade_terms(const term_reader *self, int64_t channel, float *changes)
{
    const int64_t samples = self->store.samples;
    double *latest = self->latest + channel;
    if (self->reach[0] && sonopod_surface_moves(self->store.source->surface))
        *latest = self->store.offset[channel];
    self->start[channel] = fade_outward(self, *latest, -1, self->reach[0], changes - 1);
    *latest += series_sum(changes, samples);
    fade_outward(self, *latest, 1, self->reach[1], changes + samples);
}

static sonopod_status finish_chunk(void *context, int64_t chunk, int thread)
{
    (void)thread;
    const term_reader *self = context;
    const int64_t first = CHUNK * chunk, count = min64(CHUNK, self->chosen.count - first);
    const sample_view head = end_view(&self->store, 0, first, count),
                      tail = end_view(&self->store, 1, first, count);
    predictor_extend(self->fitted, &head, self->reach[0], 0);
    predictor_extend(self->fitted + 1, &tail, 0, self->reach[1]);
    for (int64_t c = 4 * first; c < 4 * (first + count); c++) {
        float *changes = self->store.series + c * self->store.stride;
        if (self->start)
            fade_terms(self, c, changes);
        else
            fade_changes(self, changes);
    }
    return SONOPOD_OK;
}

/* A passing observer would hear any constant as a slow swell, so the mean itself must go. Hann
 * weights keep tones out of it. */
static sonopod_status remove_mean(term_reader *self)
{
    term_store *store = &self->store;
    const double samples = (double)store->source->samples;
    double later[LONGEST_BLOCK], left = 1 - (1 - cos(M_PI / samples)) / samples;
    memset(self->latest, 0, 4 * (size_t)self->chosen.count * sizeof *self->latest);
    for (int64_t block = 0; block < self->blocks; block++) {
        TRY(load_block(self, block));
        /* A change counts by the weight of all samples from its own on. */
        for (int64_t i = 0; i < store->samples; i++) {
            later[i] = left;
            left -= (1 - cos(2 * M_PI * ((double)(store->first + i) + 0.5) / samples)) / samples;
        }
        for (int64_t c = 0; c < 4 * self->chosen.count; c++)
            self->latest[c] -=
                weighted_changes(later, store->series + c * store->stride, store->samples);
    }
    return SONOPOD_OK;
}

/* Threads that first met a page together would each clear one. */
static sonopod_status touch_chunk(void *context, int64_t chunk, int thread)
{
    (void)thread;
    const term_reader *self = context;
    const int64_t channels = 4 * self->chosen.most, parts = thread_count();
    for (int64_t c = chunk * channels / parts; c < (chunk + 1) * channels / parts; c++)
        self->store.series[c * self->store.stride] = 0;
    return SONOPOD_OK;
}

static sonopod_status open_reader(term_reader *self, const sonopod_fwh_settings *settings,
                                  pool *memory)
{
    term_store *store = &self->store;
    const sonopod_source *source = store->source;
    const sonopod_surface *surface = source->surface;
    const int fixed = is_fixed(surface, settings);
    TRY(select_emitters(memory, source, settings, &self->chosen));
    const int64_t most = self->chosen.most;
    if (most == 0)
        return SONOPOD_OK;
    store->slot = self->chosen.slot, store->weight = self->chosen.weight;
    const int64_t longest = max64(SHORTEST_BLOCK, min64(LONGEST_BLOCK, BLOCK_BYTES / (16 * most)));
    self->blocks = (source->samples - 1) / longest + 1;
    const int64_t block = (source->samples - 1) / self->blocks + 1;

    /* The Doppler factor shortens the fade, which must stay slow for the observer. */
    const double squeeze = fixed ? 1 : 1 - airspeed_mach(surface, &source->medium);
    self->pad = SLAB * (int64_t)fmin(LONGEST_PAD / (double)SLAB,
                                     fmax(SHORTEST_PAD / (double)SLAB, ceil(2.4 / squeeze)));
    for (int i = 0; i < self->pad; i++)
        self->fade[i] = (float)erfc((i / (double)self->pad - FADE_MIDDLE) / FADE_WIDTH) / 2;
    /* An odd number of cache lines spreads the series over the cache's sets. */
    store->stride = ((block + 2 * self->pad + SLAB - 1) / SLAB | 1) * SLAB;
    float *series = huge_alloc(memory, 4 * most * store->stride, sizeof(float));
    store->offset = NEW(memory, 4 * most, double);
    self->start = fixed ? NULL : NEW(memory, 4 * most, double);
    self->latest = fixed ? NULL : NEW(memory, 4 * most, double);
    self->body = surface->bodies ? NEW(memory, most, int32_t) : NULL;
    TRY(pool_status(memory));
    store->series = series + self->pad;
    return parallel_for(thread_count(), touch_chunk, self);
}

static sonopod_status visit_block(term_reader *self, int64_t block, term_visitor visit,
                                  void *context)
{
    const term_store *store = &self->store;
    const int64_t before = self->reach[0] = block == 0 ? self->pad : 0,
                  after = self->reach[1] = block + 1 == self->blocks ? self->pad : 0;
    TRY(load_block(self, block));
    if (self->part == 0)
        TRY(parallel_for(2, fit_end, self));
    TRY(parallel_for((self->chosen.count - 1) / CHUNK + 1, finish_chunk, self));
    const double share = 1 / (double)(self->chosen.parts * self->blocks);
    term_block loaded = {
        .block = {self->chosen.count, self->chosen.xyz, store->series - before, store->stride,
                  store->source->start + (double)(store->first - before) * store->source->step,
                  .start = self->start, .body = self->body},
        .first = store->first - before,
        .samples = before + store->samples + after,
        .own_first = before,
        .own_samples = store->samples,
        .chosen = &self->chosen,
        .offset = store->offset,
        .done = (double)(self->part * self->blocks + block) * share,
        .share = share};
    if (store->source->surface->deformation)
        TRY(displacement_load(&self->displacement, store->source, loaded.first, loaded.samples, 1,
                              &loaded.block));
    return visit(context, &loaded);
}

static sonopod_status visit_part(term_reader *self, term_visitor visit, void *context)
{
    choose_part(&self->chosen, self->part);
    for (int64_t e = 0; self->body && e < self->chosen.count; e++)
        self->body[e] = body_of(self->store.source->surface,
                                face_of_emitter(self->store.source, self->chosen.index[e]));
    if (self->store.source->surface->deformation)
        TRY(displacement_open(&self->displacement, self->store.source, self->chosen.count,
                              self->chosen.index, self->store.stride));
    if (self->start && !sonopod_surface_moves(self->store.source->surface))
        TRY(remove_mean(self));
    for (int64_t block = 0; block < self->blocks; block++)
        TRY(visit_block(self, block, visit, context));
    return SONOPOD_OK;
}

sonopod_status visit_terms(sonopod_source *source, const sonopod_fwh_settings *settings,
                           term_visitor visit, void *context)
{
    term_reader self = {.store.source = source};
    sonopod_status status = open_reader(&self, settings, &self.store.memory);
    for (; !status && self.part < self.chosen.parts; self.part++)
        status = visit_part(&self, visit, context);
    displacement_close(&self.displacement);
    pool_free(&self.store.memory);
    return status;
}

sonopod_status block_radiator(const sonopod_source *source, const green_function *green,
                              int delivers_terms, const term_block *block, int64_t observers,
                              const double *xyz, radiator **created)
{
    const double earliest = block->block.time,
                 latest = earliest + (double)block->samples * source->step,
                 margin = DISPLACEMENT_MARGIN * source->step;
    emitter_bounds bounds = {
        .radius = block->chosen->radius + deformation_reach(source->surface),
        .motion = motion_between(&source->surface->motion, earliest - margin, latest + margin),
        .earliest = earliest,
        .latest = latest,
        .slack = deformation_reach(source->surface), /* for its prediction */
        .speed = deformation_speed(source->surface),
        .has_start = block->block.start != NULL,
        .bodies = source->surface->bodies ? source->surface : NULL,
        .surface = source->surface,
        .start = source->start,
        .end = last_time(source),
        .delivers_terms = delivers_terms};
    memcpy(bounds.middle, block->chosen->middle, sizeof bounds.middle);
    return radiator_create(green, &bounds, source->step, observers, xyz, created);
}
