#include "control/sentinels.h"

#include <cblas.h>
#include <math.h>
#include <string.h>

#include "codec/rounded.h"
#include "fwh/terms.h"
#include "kernels/transpose.h"
#include "model/log.h"
#include "signal/resampler.h"

int64_t history_size(const pressure_history *self)
{
    if (self->zones == 0)
        return 0;
    return EXACT_OBSERVERS *
           (2 * self->zones * self->capacity +
            zone_choices(self->zones) * (int64_t)(sizeof(level_pair) / sizeof(double)));
}

void history_add_error(pressure_history *self, const double *error)
{
    cblas_daxpy((int)history_signals_size(self), 1, error, 1, history_error_at(self, 0, 0), 1);
}

static sonopod_status make_way(sentinels *self, const layout *shape)
{
    double *xyz[SENTINELS + SHELL_PROBES];
    int moved[SENTINELS + SHELL_PROBES];
    for (int i = 0; i < SENTINELS; i++)
        xyz[i] = self->places.xyz[NEAR_SHELL * SENTINELS + i];
    for (int i = 0; i < SHELL_PROBES; i++)
        xyz[SENTINELS + i] = self->places.probe_xyz[NEAR_SHELL * SHELL_PROBES + i];
    TRY(keep_clear(shape, SENTINELS + SHELL_PROBES, xyz, moved));
    for (int i = 0; i < SENTINELS; i++)
        self->places.displaced |= moved[i] && self->history.radiated > 0;
    return SONOPOD_OK;
}

sonopod_status sentinels_follow(sentinels *self, const layout *shape)
{
    if (shape->surface.motion.knots > 0 && shape->passes == 0)
        TRY(make_way(self, shape));
    for (int i = 0; i < EXACT_OBSERVERS; i++)
        self->distances[i] = layout_spreading(shape, self->places.xyz[i]);
    for (int i = 0; i < PROBES; i++)
        self->probe_distances[i] = layout_spreading(shape, self->places.probe_xyz[i]);
    sentinels_free(self);
    self->all = self->probes = NULL;
    TRY(layout_radiator(shape, EXACT_OBSERVERS, self->places.xyz[0], &self->all));
    return layout_radiator(shape, PROBES, self->places.probe_xyz[0], &self->probes);
}

sonopod_status sentinels_init(pool *memory, layout *shape, int hop, int resumed, sentinels *self)
{
    double(*xyz)[3] = self->places.xyz, (*probe_xyz)[3] = self->places.probe_xyz;
    TRY(place_on_shells(shape, SENTINELS, xyz[0]));
    TRY(place_on_shells(shape, SHELL_PROBES, probe_xyz[0]));
    place_proof(shape, xyz + FIRST_PROOF_OBSERVER);
    TRY(sentinels_follow(self, shape));
    const int64_t span = radiator_span(self->all);
    for (int i = 0; !resumed && i < PROOF_OBSERVERS; i++) {
        memcpy(shape->proof_xyz[i], xyz[FIRST_PROOF_OBSERVER + i], sizeof xyz[0]);
        shape->proof_delays[i] = radiator_lag(self->all, FIRST_PROOF_OBSERVER + i) + span / 2;
    }
    /* A segment of the error figure may begin a whole one before a last window's overlap. */
    const int64_t measured = BAND_SEGMENT + 2LL * hop + MOST_HELD_BACK + lookahead(shape, ACOUSTIC);
    /* A checkpoint's error reaches past the samples that are radiated. */
    const int64_t ahead = MOST_CARRIED + lookahead(shape, ACOUSTIC);
    pressure_history *history = &self->history;
    *history = (pressure_history){.zones = shape->surface.zones,
                                  .capacity = max64(SENTINEL_HISTORY, measured) + ahead + 2 * span,
                                  .first = -(span / 2),
                                  .reach = sound_reach(shape)};
    history->signals = NEW(memory, history_size(history), double);
    return pool_status(memory);
}

void sentinels_free(sentinels *self)
{
    radiator_destroy(self->all);
    radiator_destroy(self->probes);
}

typedef struct {
    const sentinels *self;
    const stream *acoustic;
    const tile_sound *sound;
    float *series; /* [threads][4 faces of the largest tile][samples] */
    radiator_sum *sums[SONOPOD_MAX_ZONES];
} radiating;

static sonopod_status radiate_tile(void *context, int64_t tile, int thread)
{
    const radiating *job = context;
    const layout *shape = job->acoustic->shape;
    const tile_sound *sound = job->sound;
    double room[4 * MAX_TILE_FACES];
    int32_t bodies[MAX_TILE_FACES];
    emitter_block block = {.series =
                               job->series + 4 * shape->tiles.largest * sound->samples * thread,
                           .stride = sound->samples,
                           .time = job->self->origin + (double)sound->first * shape->step,
                           .body = tile_bodies(shape, job->acoustic->share.first + tile, bodies)};
    TRY(sound->fill(sound->context, tile, thread, room, &block));
    return radiator_sum_add(
        job->sums[step_group(shape, ACOUSTIC, job->acoustic->share.first + tile)], &block, thread);
}

/* pressure [zones][EXACT_OBSERVERS][length] from this rank's faces. */
static sonopod_status radiate_tiles(radiating *job, int64_t length, double *pressure)
{
    const stream *acoustic = job->acoustic;
    const int64_t zones = acoustic->shape->surface.zones;
    sonopod_status status = SONOPOD_OK;
    for (int64_t t = 0; !status && t < acoustic->share.count; t++) {
        radiator_sum **sum =
            &job->sums[step_group(acoustic->shape, ACOUSTIC, acoustic->share.first + t)];
        if (!*sum)
            status = radiator_sum_create(job->self->all, job->sound->samples, 0, length, 1, sum);
    }
    if (!status)
        status = parallel_for(acoustic->share.count, radiate_tile, job);
    for (int64_t zone = 0; zone < zones; zone++) {
        if (!status && job->sums[zone])
            status = radiator_sum_take(job->sums[zone], pressure + zone * EXACT_OBSERVERS * length,
                                       NULL, length);
        radiator_sum_destroy(job->sums[zone]);
    }
    return status;
}

void history_make_room(pressure_history *self, const sentinels *listeners, int64_t end)
{
    const int64_t excess =
                      end + radiator_span(listeners->all) / 2 + 1 - self->first - self->capacity,
                  kept = self->capacity - excess;
    for (int64_t i = 0; excess > 0 && i < 2 * self->zones * EXACT_OBSERVERS; i++) {
        double *signal = self->signals + i * self->capacity;
        memmove(signal, signal + excess, (size_t)kept * sizeof(double));
        for (int64_t n = kept; n < self->capacity; n++)
            signal[n] = signal[kept - 1];
    }
    self->first += max64(excess, 0);
}

sonopod_status sentinels_add(const sentinels *self, const stream *acoustic, const tile_sound *sound,
                             const pressure_history *history, double *signals)
{
    const int64_t span = radiator_span(self->all), length = sound->samples + span;
    const int64_t size = history->zones * EXACT_OBSERVERS * length,
                  at = sound->first - span / 2 - history->first;
    pool memory = {0};
    radiating job = {
        self, acoustic, sound,
        .series = NEW(&memory, 4 * acoustic->shape->tiles.largest * sound->samples * thread_count(),
                      float)};
    double *pressure = NEW(&memory, size, double);
    sonopod_status status = pool_status(&memory);
    if (!status)
        status = radiate_tiles(&job, length, pressure);
    status = team_agree(acoustic->ranks, status);
    if (!status) {
        const int fixed = is_whitened(acoustic->shape);
        team_sum(acoustic->ranks, pressure, size);
        for (int64_t i = 0; i < history->zones * EXACT_OBSERVERS; i++) {
            double *piece = pressure + i * length, *signal = signals + i * history->capacity;
            const double distance = self->distances[i % EXACT_OBSERVERS];
            if (fixed)
                running_sum(piece, length);
            cblas_daxpy((int)length, distance, piece, 1, signal + at, 1);
            for (int64_t n = at + length; fixed && n < history->capacity; n++)
                signal[n] += distance * piece[length - 1];
        }
    }
    pool_free(&memory);
    return status;
}

typedef struct {
    const sentinels *self;
    const stream *acoustic;
    int64_t first;       /* row of the backlog */
    float *displacement; /* [threads][3 MAX_TILE_FACES][samples and both margins] */
} latest_samples;

/* Before the record's first sample and past its latest, the displacement holds. */
static void fill_displacement(const latest_samples *job, int64_t tile, int thread,
                              emitter_block *block)
{
    const backlog *waiting = &job->self->deformation->waiting;
    const int64_t stride = block->stride + 2LL * DISPLACEMENT_MARGIN,
                  first = job->first - DISPLACEMENT_MARGIN;
    float *series = job->displacement + 3LL * MAX_TILE_FACES * stride * thread;
    block->displacement = series + DISPLACEMENT_MARGIN, block->displacement_stride = stride;
    for (int64_t c = 0; c < 3 * block->count; c++, series += stride) {
        const int64_t channel =
            stream_first_channel(job->self->deformation, tile) + c / 3 * DEFORMATION_VALUES + c % 3;
        double value = job->self->deformation_zero[channel] + waiting->latest[channel];
        for (int64_t i = stride - 1, row = waiting->filled - 1; i >= 0; i--) {
            for (; row > max64(first + i, 0); row--)
                value -= waiting->changes[row * waiting->channels + channel];
            series[i] = (float)value;
        }
    }
}

static sonopod_status fill_latest(const void *context, int64_t tile, int thread, double *room,
                                  emitter_block *block)
{
    const latest_samples *job = context;
    const stream *acoustic = job->acoustic;
    const backlog *waiting = &acoustic->waiting;
    const int64_t channel = stream_first_channel(acoustic, tile), samples = block->stride;
    block->count = tile_size(&acoustic->shape->tiles, acoustic->share.first + tile);
    block->xyz = job->self->centres + 3 * (channel / 4);
    transpose(waiting->changes + job->first * waiting->channels + channel, waiting->channels,
              samples, 4 * block->count, (float *)block->series, samples);
    /* A fixed surface radiates these changes alone, and the pressure is their running sum. */
    if (is_whitened(acoustic->shape))
        return SONOPOD_OK;
    for (int64_t c = 0; c < 4 * block->count; c++)
        room[c] = job->self->zero[channel + c] + waiting->latest[channel + c];
    for (int64_t row = job->first; row < waiting->filled; row++)
        for (int64_t c = 0; c < 4 * block->count; c++)
            room[c] -= waiting->changes[row * waiting->channels + channel + c];
    block->start = room;
    if (job->displacement)
        fill_displacement(job, tile, thread, block);
    return SONOPOD_OK;
}

sonopod_status sentinels_radiate(const sentinels *self, const stream *acoustic, int at_end,
                                 pressure_history *into)
{
    const int64_t end = acoustic->first + acoustic->waiting.filled -
                        (at_end || is_whitened(acoustic->shape) ? 0 : DISPLACEMENT_MARGIN),
                  samples = end - into->radiated;
    if (samples <= 0)
        return SONOPOD_OK;
    pool memory = {0};
    latest_samples job = {self, acoustic, .first = into->radiated - acoustic->first};
    sonopod_status status = SONOPOD_OK;
    if (has_stream(acoustic->shape, DEFORMATION)) {
        job.displacement = NEW(
            &memory, 3LL * MAX_TILE_FACES * (samples + 2LL * DISPLACEMENT_MARGIN) * thread_count(),
            float);
        status = team_agree(acoustic->ranks, pool_status(&memory));
    }
    history_make_room(into, self, end);
    if (!status)
        status =
            sentinels_add(self, acoustic, &(tile_sound){into->radiated, samples, fill_latest, &job},
                          into, into->signals);
    into->radiated = status ? into->radiated : end;
    pool_free(&memory);
    return status;
}

/* The low bits become zero, and pack into nothing. */
static double rounded(double value, double grain)
{
    return grain > 0 ? grain * rint(value / grain) + 0.0 : value;
}

/* Only the proof is compared sample by sample. The others give levels, and may be this much
 * coarser.
 */
#define LEVEL_GRAIN 8

void put_pressure_history(const pressure_history *self, double grain, bytes *out)
{
    for (int64_t i = 0; i < 2 * self->zones * EXACT_OBSERVERS; i++) {
        const int is_proof =
            i < self->zones * EXACT_OBSERVERS && i % EXACT_OBSERVERS >= FIRST_PROOF_OBSERVER;
        put_rounded(out, self->signals + i * self->capacity, self->capacity, 1,
                    is_proof ? grain : LEVEL_GRAIN * grain);
    }
    put_packed(out, history_levels(self), history_size(self) - 2 * history_signals_size(self),
               sizeof(double));
}

void get_pressure_history(pressure_history *self, cursor *in)
{
    for (int64_t i = 0; i < 2 * self->zones * EXACT_OBSERVERS; i++)
        get_rounded(in, self->signals + i * self->capacity, self->capacity, 1);
    const int64_t count = history_size(self) - 2 * history_signals_size(self);
    pool memory = {0};
    const double *levels = get_packed(in, &memory, count, sizeof(double));
    if (levels)
        memcpy(history_levels(self), levels, (size_t)count * sizeof(double));
    pool_free(&memory);
}

void put_proof(const sentinels *self, pressure_history *history, int at_end, double grain,
               bytes *out)
{
    const int64_t end = history->radiated - (at_end ? 0 : radiator_span(self->all) / 2);
    const int64_t count = end - history->proved, signals = history->zones * PROOF_OBSERVERS;
    if (count <= 0)
        return;
    pool memory = {0};
    float *values = NEW(&memory, signals * count, float);
    out->failed |= !values;
    for (int64_t s = 0; values && s < signals; s++) {
        const double *signal = history_at(history, s / PROOF_OBSERVERS,
                                          FIRST_PROOF_OBSERVER + (int)(s % PROOF_OBSERVERS));
        for (int64_t i = 0; i < count; i++)
            values[s * count + i] =
                (float)rounded(signal[history->proved - history->first + i], grain);
    }
    const int64_t begun = begin_record(out);
    if (values)
        put_packed(out, values, signals * count, sizeof(float));
    end_record(out, begun,
               (record_header){.kind = RECORD_PROOF,
                               .stream = ACOUSTIC,
                               .first = history->proved,
                               .samples = (int32_t)count});
    history->proved = end;
    pool_free(&memory);
}
