#include "fwh/radiation.h"

#include <cblas.h>
#include <string.h>

#include "fwh/huge.h"
#include "fwh/line_tail.h"
#include "fwh/merging.h"
#include "fwh/placement.h"
#include "fwh/terms.h"
#include "kernels/fwh_sums.h"
#include "spectra/filters.h"
#include "surface/bodies.h"
#include "waves/stored.h"

enum {
    BATCH = 256,       /* most observers that share the emitters' transforms */
    MOVING_BATCH = 32, /* or their interpolation; each then needs a megabyte */
    SLICE = 128,       /* most moving emitters in a job */
    GRAIN = 16         /* slices are cut between the kernels' groups, so threads change no sum */
};

#define HIGHEST 0.45 /* cycles per sample that the radiator lets through */

typedef struct {
    sonopod_source *source;
    const green_function *green;
    sonopod_sound *sound;
    const term_block *block;
    flux_sums flux;
    int fixed;
    line_series *series; /* [observers], in 2-D */
    double **terms;      /* [observers][2][its terms][its samples], likewise */
    int64_t batch, batches, slices;
    pool merging_memory;
    merging *merging; /* of the part under way; may be NULL */

    sonopod_signal *signals; /* the batch's */
    radiator *kernel;
    radiator_sum *sum;
    int64_t first, count; /* the sum's samples that any of them needs */
} radiation;

void sonopod_sound_destroy(sonopod_sound *sound)
{
    if (sound)
        pool_free(&((owned_sound *)sound)->memory);
}

/* Adds samples from `first` on to what they overlap of `own`, which has the times of a signal. */
static void add_overlap(const sonopod_signal *to, double *own, int64_t first, int64_t samples,
                        double factor, const double *values)
{
    const int64_t start = to->first, end = min64(first + samples, start + to->samples);
    const int64_t from = max64(first, start);
    if (from < end)
        cblas_daxpy((int)(end - from), factor, values + from - first, 1, own + from - start, 1);
}

static int term_count(const radiation *self, int64_t observer)
{
    return self->series ? self->series[observer].terms : 1;
}

/* An observer's pressure and thickness noise, one after the other; in 2-D, each term of them. */
static double *sums_for(const radiation *self, int64_t observer)
{
    return self->series ? self->terms[observer] : self->sound->signals[observer].pressure;
}

static void receive(void *context, int64_t observer, int part, int term, const double *signal)
{
    const radiation *self = context;
    const sonopod_signal *to = self->signals + observer;
    const int64_t index = to - self->sound->signals;
    add_overlap(to, sums_for(self, index) + (part * term_count(self, index) + term) * to->samples,
                self->block->first + radiator_lag(self->kernel, observer) + self->first,
                self->count, 1, signal);
}

static sonopod_status radiate_slice(void *context, int64_t index, int thread)
{
    const radiation *self = context;
    const term_block *block = self->block;
    report_progress("FW-H", block->done + block->share *
                                              (double)(self->batch * self->slices + index) /
                                              (double)(self->batches * self->slices));
    const int64_t grains = (block->block.count - 1) / GRAIN + 1,
                  from = index * grains / self->slices * GRAIN,
                  to = min64((index + 1) * grains / self->slices * GRAIN, block->block.count);
    const emitter_block slice = emitter_slice(&block->block, from, to - from);
    return radiator_sum_add(self->sum, &slice, thread);
}

static sonopod_status sum_batch(radiation *self, int64_t observers)
{
    const term_block *block = self->block;
    int64_t first = INT64_MAX, end = 0;
    for (int64_t o = 0; o < observers; o++) {
        const sonopod_signal *signal = self->signals + o;
        const int64_t wanted = signal->first - block->first - radiator_lag(self->kernel, o);
        first = min64(first, max64(wanted, 0));
        end = max64(end,
                    min64(wanted + signal->samples, block->samples + radiator_span(self->kernel)));
    }
    self->first = first, self->count = end - first;
    if (self->count <= 0)
        return SONOPOD_OK;
    TRY(radiator_sum_create(self->kernel, block->samples, first, self->count, 2, &self->sum));
    sonopod_status status = parallel_for(self->slices, radiate_slice, self);
    if (!status)
        status = radiator_sum_deliver(self->sum, receive, self);
    radiator_sum_destroy(self->sum);
    return status;
}

static sonopod_status radiate_batch(radiation *self)
{
    const int64_t all = self->sound->observers, first = self->batch * all / self->batches,
                  observers = (self->batch + 1) * all / self->batches - first;
    self->signals = self->sound->signals + first;
    double xyz[BATCH][3] = {{0}};
    for (int64_t o = 0; o < observers; o++)
        memcpy(xyz[o], self->signals[o].observer.xyz, sizeof *xyz);
    TRY(block_radiator(self->source, self->green, 1, self->block, observers, xyz[0],
                       &self->kernel));
    const sonopod_status status = sum_batch(self, observers);
    radiator_destroy(self->kernel);
    return status;
}

/* A bound on how near the observers come to one body, in the record and its first block. */
static double least_gap(const radiation *self, const term_block *block, int body)
{
    enum { SPELLS = 64 }; /* so that the bound follows a surface that flies past */
    const green_function *green = self->green;
    const double pad = (double)block->own_first * self->source->step, start = block->block.time,
                 spell = (last_time(self->source) + pad - start) / SPELLS;
    const sonopod_surface alone = body_alone(self->source->surface, body);
    const sonopod_motion motion = motion_seen_from(&alone.motion, green->observer_velocity);
    double gap = INFINITY, own_middle[3], own_radius = 0;
    sonopod_surface_extent(&alone, own_middle, &own_radius);
    for (int n = 0; n < SPELLS; n++) {
        double middle[3], radius = own_radius, spread[2] = {INFINITY, 0}, x[3];
        memcpy(middle, own_middle, sizeof middle);
        motion_sphere(&motion, start + n * spell, start + (n + 1) * spell, middle, &radius);
        for (int64_t i = 0; i < self->sound->observers * green->images.count; i++) {
            image_point(green->images.image + i % green->images.count,
                        self->sound->signals[i / green->images.count].observer.xyz, x);
            widen_spread(green, middle, 1, x, spread);
        }
        gap = fmin(gap, spread[0] - radius);
    }
    return gap;
}

/* From the first block of a part. The fixed radiator is too fast to gain. */
static sonopod_status plan_part(radiation *self, const term_block *block)
{
    const green_function *green = self->green;
    const sonopod_motion motion =
        motion_seen_from(&self->source->surface->motion, green->observer_velocity);
    pool_free(&self->merging_memory);
    self->merging = NULL;
    if (motion_stands_still(&motion) || block->block.displacement)
        return SONOPOD_OK;
    merging_use use = {.wavenumber =
                           2 * M_PI * HIGHEST / (green_slowest_speed(green) * self->source->step),
                       .gap = INFINITY,
                       .samples = (double)(self->source->samples + 2 * block->own_first)};
    for (int body = 0; body < body_count(self->source->surface); body++)
        use.gap = fmin(use.gap, least_gap(self, block, body));
    for (int64_t o = 0; o < self->sound->observers; o++)
        use.listeners += (double)(term_count(self, o) * green->images.count);
    return plan_merging(&self->merging_memory, &block->block, &use, &self->merging);
}

static sonopod_status radiate_block(void *context, const term_block *loaded)
{
    radiation *self = context;
    TRY(add_flux(loaded, &self->flux));
    if (loaded->own_first > 0)
        TRY(plan_part(self, loaded));
    term_block merged = *loaded;
    TRY(merge_block(self->merging, loaded->samples, loaded->own_first, &merged.block));
    const term_block *block = self->block = &merged;
    const int64_t grains = (block->block.count - 1) / GRAIN + 1, threads = thread_count();
    const int64_t slice = block->block.start ? SLICE : GRAIN;
    const int64_t batch = (block->block.start ? MOVING_BATCH : BATCH) / (self->series ? 4 : 1);
    self->batches = (self->sound->observers - 1) / batch + 1;
    self->slices = min64(grains, ((block->block.count - 1) / (slice * threads) + 1) * threads);
    for (self->batch = 0; self->batch < self->batches; self->batch++)
        TRY(radiate_batch(self));
    return SONOPOD_OK;
}

sonopod_status create_sound(const sonopod_source *source, const scene *body,
                            const sonopod_observers *observers,
                            const sonopod_fwh_settings *settings, sonopod_sound **created)
{
    pool memory = {0};
    owned_sound *self = NEW(&memory, 1, owned_sound);
    TRY(pool_status(&memory));
    self->memory = memory;
    const double resolved = sonopod_resolved_frequency(source->step);
    sonopod_sound *sound = *created = &self->sound;
    *sound = (sonopod_sound){.observers = observers->count,
                             .signals = NEW(&self->memory, observers->count, sonopod_signal),
                             .start = source->start,
                             .step = source->step,
                             .fmax = source->fmax > 0 ? fmin(source->fmax, resolved) : resolved,
                             .medium = source->medium,
                             .passing = observers_drift(source, settings),
                             .endless = is_endless(body),
                             .line = {body->line[0], body->line[1], body->line[2]}};
    add_scaled3(sound->medium.U0, -1, settings->observer_velocity, sound->medium.U0);
    for (int64_t o = 0; sound->signals && o < sound->observers; o++) {
        sound->signals[o].observer = observers->items[o];
        sound->signals[o].observer.name =
            pool_format(&self->memory, "%s", observers->items[o].name);
    }
    return pool_status(&self->memory);
}

static sonopod_status touch_signals(void *context, int64_t part, int thread)
{
    (void)thread;
    const sonopod_sound *sound = context;
    const int64_t parts = thread_count();
    for (int64_t o = part * sound->observers / parts; o < (part + 1) * sound->observers / parts;
         o++)
        touch_pages(sound->signals[o].pressure, 3 * sound->signals[o].samples);
    return SONOPOD_OK;
}

static void drop_first(sonopod_signal *signal, int64_t count)
{
    signal->first += count, signal->samples -= count;
    signal->pressure += count, signal->thickness += count;
}

static sonopod_status finish_sums(void *context, int64_t index, int thread)
{
    (void)thread;
    const radiation *self = context;
    sonopod_signal *signal = self->sound->signals + index;
    double *sums = sums_for(self, index);
    for (int i = 0; self->fixed && i < 2 * term_count(self, index); i++)
        running_sum(sums + i * signal->samples, signal->samples);
    if (!self->series)
        return SONOPOD_OK;
    TRY(line_pressure(self->green, self->series + index, self->sound->step, signal->samples, 2,
                      sums, signal->pressure));
    drop_first(signal, line_unsettled(signal->pressure, signal->samples));
    return SONOPOD_OK;
}

static sonopod_status make_terms(pool *memory, radiation *self)
{
    const sonopod_source *source = self->source;
    const sonopod_sound *sound = self->sound;
    self->series = NEW(memory, sound->observers, line_series);
    self->terms = NEW(memory, sound->observers, double *);
    for (int64_t o = 0; !memory->failed && o < sound->observers; o++) {
        self->series[o] = line_series_for(self->green, source->surface, source->start,
                                          last_time(source), sound->signals[o].observer.xyz);
        self->terms[o] = NEW(memory, 2 * sound->signals[o].samples * self->series[o].terms, double);
    }
    return pool_status(memory);
}

static void receive_waves(void *context, int64_t observer, int part, int64_t first, int64_t count,
                          const double *signal)
{
    const sonopod_signal *to = ((const sonopod_sound *)context)->signals + observer;
    add_overlap(to, part ? to->thickness : to->pressure, first, count, 1, signal);
}

static sonopod_status sum_waves(pool *scratch, const sonopod_fwh_settings *settings,
                                radiation *self)
{
    sonopod_sound *sound = self->sound;
    double(*xyz)[3] = pool_alloc(scratch, sound->observers, sizeof *xyz),
    *flux = self->flux.changes;
    TRY(pool_status(scratch));
    for (int64_t o = 0; o < sound->observers; o++)
        memcpy(xyz[o], sound->signals[o].observer.xyz, sizeof *xyz);
    TRY(radiate_stored_waves(self->source, &(wave_audience){self->green, sound->observers, xyz[0],
                                                            settings->zone_weights, 2,
                                                            receive_waves, sound, flux}));
    self->flux.first = flux[0];
    for (int64_t i = self->source->samples - 1; i > 0; i--)
        flux[i] -= flux[i - 1];
    return SONOPOD_OK;
}

static sonopod_status sum_terms(pool *scratch, const sonopod_fwh_settings *settings,
                                radiation *self)
{
    if (green_is_line(self->green))
        TRY(make_terms(scratch, self));
    const sonopod_status status = self->source->waves
                                      ? sum_waves(scratch, settings, self)
                                      : visit_terms(self->source, settings, radiate_block, self);
    pool_free(&self->merging_memory);
    report_progress("FW-H", 1);
    return status ? status : parallel_for(self->sound->observers, finish_sums, self);
}

sonopod_status radiate(sonopod_source *source, const scene *body, const green_function *green,
                       const sonopod_fwh_settings *settings, sonopod_sound *sound)
{
    TRY(find_intervals(source, body, green, sound));
    int64_t samples = 0;
    for (int64_t o = 0; o < sound->observers; o++)
        samples += sound->signals[o].samples;
    pool *memory = &((owned_sound *)sound)->memory;
    double *values = huge_alloc(memory, 3 * samples, sizeof(double));
    const flux_sums flux = {.changes = NEW(memory, source->samples, double)};
    TRY(pool_status(memory));
    for (sonopod_signal *signal = sound->signals; signal < sound->signals + sound->observers;
         signal++) {
        signal->pressure = values;
        signal->thickness = values + signal->samples;
        signal->loading = values + 2 * signal->samples;
        values += 3 * signal->samples;
    }
    TRY(parallel_for(thread_count(), touch_signals, sound));
    radiation self = {source, green, sound, .flux = flux,
                      .fixed = is_fixed(source->surface, settings)};
    pool scratch = {0};
    const sonopod_status status = sum_terms(&scratch, settings, &self);
    pool_free(&scratch);
    TRY(status);
    ((owned_sound *)sound)->flux = self.flux;
    return settings->humidity > 0 ? absorb(source, settings, sound) : SONOPOD_OK;
}

static sonopod_status add_echo(sonopod_signal *signal, const sonopod_signal *image, double factor)
{
    add_overlap(signal, signal->pressure, image->first, image->samples, factor, image->pressure);
    add_overlap(signal, signal->thickness, image->first, image->samples, factor, image->thickness);
    const int64_t late = max64(image->first - signal->first, 0);
    const int64_t end = min64(signal->first + signal->samples, image->first + image->samples);
    if (end - signal->first - late < 2)
        return FAIL(SONOPOD_BAD_INPUT,
                    "the record ends before the last image's sound reaches observer '%s'",
                    signal->observer.name);
    drop_first(signal, late);
    signal->samples = end - signal->first;
    return SONOPOD_OK;
}

sonopod_status add_sound(sonopod_sound *sound, const sonopod_sound *echo, double factor)
{
    for (int64_t o = 0; o < sound->observers; o++)
        TRY(add_echo(sound->signals + o, echo->signals + o, factor));
    return SONOPOD_OK;
}
