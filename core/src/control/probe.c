#include "control/probe.h"

#include <cblas.h>
#include <math.h>
#include <string.h>

#include "control/recent.h"
#include "kernels/fwh_sums.h"

enum { LONGEST_FADE = 24, ALL_PROBED = 96 /* bins; the bands above are wide enough to sample */ };

typedef struct {
    const frame *target;
    const sentinels *far_field;
    const double *allowed;
    int64_t length; /* of one probe's spectrum (real and imaginary parts) or signal */
    double *sums;   /* [threads][PROBES][length] */
    float *series;  /* [threads][4 faces of the largest tile][reach], on a moving surface */
    int64_t reach;  /* the window with both its overlaps */
    radiator_sum *sum;
    int zone; /* that it is for */
    column_choice chosen;
} probing;

/* Leaves a tile's error at its emitters in the thread's rows, [emitters][4][chosen], times
 * `weights` [chosen] if given. */
static sonopod_status tile_error(const frame *target, int64_t tile, column_choice chosen,
                                 const float *weights, int thread)
{
    const layout *shape = target->owner->shape;
    const whitening *emitters = &shape->emitters[target->owner->share.first + tile];
    const int columns = chosen_count(chosen, target->bins);
    float *rows = target->scratch[thread].rows;
    frame_decoded(target, tile, 1, chosen, rows, thread);
    if (weights)
        scale_columns(rows, 4 * emitters->rank, columns, weights);
    return frame_to_sources(target, tile, chosen, rows);
}

/* As tile_error, but with what single precision adds. Finer steps would not lessen that. */
static sonopod_status whole_error(const frame *target, int64_t tile, int thread)
{
    const column_choice all = {target->bins};
    float *rows = target->scratch[thread].rows;
    frame_decoded(target, tile, 0, all, rows, thread);
    TRY(frame_to_sources(target, tile, all, rows));
    cblas_saxpy(target->owner->bases[tile].size * target->bins, -1,
                target->exact + target->owner->rows[tile] * target->bins, 1, rows, 1);
    return SONOPOD_OK;
}

/* A tile's error in time: series [rows][stride], from the start of the window's left overlap. The
 * record's ends are faded over `fade` samples; without that, it is the reader's whole error. */
static sonopod_status error_series(const frame *target, int64_t tile, int fade, int thread,
                                   int64_t stride, float *series)
{
    const window *span = &target->span;
    float fading[LONGEST_FADE];
    for (int j = 0; j < fade; j++)
        fading[j] = (float)pow(sin(M_PI / 2 * (j + 0.5) / fade), 4);
    const float *rows = target->scratch[thread].rows;
    TRY(target->exact && fade == 0
            ? whole_error(target, tile, thread)
            : tile_error(target, tile, (column_choice){target->bins}, NULL, thread));
    const lapped_window transform = lapped_for(span);
    for (int64_t i = 0; i < target->owner->bases[tile].size; i++) {
        double samples[2 * MAX_WINDOW], *first = samples + span->left;
        to_overlapping_samples(&transform, rows + i * target->bins, samples);
        for (int j = 0; span->right == 0 && j < fade; j++)
            first[span->samples - 1 - j] *= fading[j];
        for (int j = 0; span->left == 0 && j < fade; j++)
            first[j] *= fading[j];
        if (is_whitened(target->owner->shape))
            take_changes(samples, stride, 0, 1, series + i * stride);
        else
            for (int64_t n = 0; n < stride; n++)
                series[i * stride + n] = (float)samples[n];
    }
    return SONOPOD_OK;
}

/* On a fixed surface each bin radiates at its own frequency. */
static sonopod_status radiate_bins(void *context, int64_t tile, int thread)
{
    const probing *job = context;
    const frame *target = job->target;
    const layout *shape = target->owner->shape;
    const int64_t global = target->owner->share.first + tile, bins = target->bins;
    const whitening *emitters = &shape->emitters[global];
    const double *allowed = job->allowed + step_group(shape, ACOUSTIC, global) * bins;
    float weights[MAX_WINDOW];
    double xyz[MAX_TILE_FACES][3];
    const int whole = job->chosen.whole, columns = chosen_count(job->chosen, (int)bins);
    for (int j = 0; j < columns; j++)
        weights[j] = (float)(1 / sqrt(allowed[chosen_bin(job->chosen, j)]));
    place_pivots(shape, global, xyz[0]);
    const float *rows = target->scratch[thread].rows;
    TRY(tile_error(target, tile, job->chosen, weights, thread));
    const double omega =
        M_PI / ((double)bins * shape->step); /* a bin's upper edge: it radiates most */
    double *sums = job->sums + PROBES * job->length * thread;
    emitter_block block = {emitters->rank, xyz[0], rows, .stride = columns};
    TRY(radiator_add_tones(job->far_field->probes, &block, whole, omega, omega, sums));
    block.series += whole;
    return columns == whole
               ? SONOPOD_OK
               : radiator_add_tones(job->far_field->probes, &block, columns - whole,
                                    omega * (chosen_bin(job->chosen, whole) + 1),
                                    omega * CHOSEN_SPACING, sums + 2LL * PROBES * whole);
}

/* On a moving one the error has to be followed in time. */
static sonopod_status radiate_samples(void *context, int64_t tile, int thread)
{
    const probing *job = context;
    const frame *target = job->target;
    const stream *owner = target->owner;
    const window *span = &target->span;
    if (step_group(owner->shape, ACOUSTIC, owner->share.first + tile) != job->zone)
        return SONOPOD_OK;
    const int64_t size = owner->bases[tile].size;
    float *series = job->series + 4 * owner->shape->tiles.largest * job->reach * thread;
    /* No observer hears the record break off, so the probes must not. */
    TRY(error_series(target, tile, (int)min64(LONGEST_FADE, span->samples / 2), thread, job->reach,
                     series));
    int32_t bodies[MAX_TILE_FACES];
    emitter_block block = {size / 4,
                           job->far_field->centres + 3 * (stream_first_channel(owner, tile) / 4),
                           series,
                           job->reach,
                           .time = job->far_field->origin +
                                   (double)(span->first - span->left) * owner->shape->step,
                           .body = tile_bodies(owner->shape, owner->share.first + tile, bodies)};
    place_recent(job->far_field, tile, span, &block);
    return radiator_sum_add(job->sum, &block, thread);
}

static double probe_share(const probing *job, int probe)
{
    return pow(job->far_field->probe_distances[probe], 2) / SHELL_PROBES;
}

/* A bin's error as the coder sees it, over its allowance. */
static double coded_load(const probing *job, int bin)
{
    double load = 1e-150;
    for (int i = bin; i < job->target->groups * job->target->bins; i += job->target->bins)
        load += job->target->errors[i] / job->allowed[i];
    return load;
}

/* A bin that was not probed radiates its error as well as the nearest one that was. */
static void loads_of_bins(const probing *job, double *loads)
{
    const int64_t bins = job->target->bins, whole = job->chosen.whole,
                  columns = chosen_count(job->chosen, (int)bins);
    for (int b = 0; b < bins; b++) {
        const int64_t column =
            b < whole ? b : min64(whole + (b - whole) / CHOSEN_SPACING, columns - 1);
        const double scale =
            coded_load(job, b) / coded_load(job, chosen_bin(job->chosen, (int)column));
        for (int probe = 0; probe < PROBES; probe++) {
            const double *tone =
                job->sums + 2 * (column < whole
                                     ? probe * whole + column
                                     : PROBES * whole + probe * (columns - whole) + column - whole);
            loads[probe / SHELL_PROBES * bins + b] +=
                scale * probe_share(job, probe) * (tone[0] * tone[0] + tone[1] * tone[1]);
        }
    }
}

/* `spectrum` is room for one signal's. */
static void loads_of_samples(const probing *job, fftw_complex *spectrum, double *loads)
{
    const int64_t bins = job->target->bins, length = job->length;
    for (int probe = 0; probe < PROBES; probe++) {
        fftw_execute_dft_r2c(fft_plan_double(FFT_REAL_TO_COMPLEX, length),
                             job->sums + probe * length, spectrum);
        for (int64_t i = 1; i < length / 2; i++) {
            const int64_t b = 2 * i * bins / length;
            loads[probe / SHELL_PROBES * bins + b] +=
                probe_share(job, probe) * 2 * pow(cabs(spectrum[i]), 2) /
                ((double)length * job->allowed[job->zone * bins + b]);
        }
    }
}

static sonopod_status radiate_moving(probing *job)
{
    const radiator *probes = job->far_field->probes;
    memset(job->sums, 0, (size_t)(PROBES * job->length * thread_count()) * sizeof(double));
    TRY(radiator_sum_create(probes, job->reach, 0, job->reach + radiator_span(probes), 1,
                            &job->sum));
    sonopod_status status = parallel_for(job->target->owner->share.count, radiate_samples, job);
    if (!status)
        status = radiator_sum_take(job->sum, job->sums, NULL, job->length);
    radiator_sum_destroy(job->sum);
    return status;
}

sonopod_status probe_error(const frame *target, const sentinels *far_field, const double *allowed,
                           double *loads)
{
    const stream *owner = target->owner;
    const window *span = &target->span;
    const int fixed = is_whitened(owner->shape);
    pool memory = {0};
    probing job = {target,
                   far_field,
                   allowed,
                   .length = 2LL * target->bins,
                   .reach = span->left + span->samples + span->right,
                   .chosen = {fixed ? (int)min64(ALL_PROBED, target->bins) : target->bins}};
    if (!fixed) {
        job.length =
            8 * fft_fast_length(
                    max64(job.length, job.reach + radiator_span(far_field->probes)) / 8 + 1);
        job.series =
            NEW(&memory, 4 * owner->shape->tiles.largest * job.reach * thread_count(), float);
        memory.failed |= !fft_plan_double(FFT_REAL_TO_COMPLEX, job.length) ||
                         !fold_for(span->left) || !fold_for(span->right);
    }
    const int64_t size = PROBES * job.length;
    job.sums = NEW(&memory, size * thread_count(), double);
    fftw_complex *spectrum = NEW(&memory, job.length, fftw_complex);
    sonopod_status status = pool_status(&memory);
    memset(loads, 0, (size_t)target->bins * SHELLS * sizeof(double));
    /* A fixed surface's errors are weighted before they radiate, so its zones go together. */
    for (; job.zone < (fixed ? 1 : target->groups); job.zone++) {
        if (!status)
            status =
                fixed ? parallel_for(owner->share.count, radiate_bins, &job) : radiate_moving(&job);
        status = team_agree(owner->ranks, status);
        if (status)
            break;
        team_sum_threads(owner->ranks, job.sums, size);
        if (fixed)
            loads_of_bins(&job, loads);
        else
            loads_of_samples(&job, spectrum, loads);
    }
    pool_free(&memory);
    return status;
}

typedef struct {
    const frame *target;
    const sentinels *far_field;
} window_error;

static sonopod_status fill_error(const void *context, int64_t tile, int thread, double *room,
                                 emitter_block *block)
{
    const window_error *job = context;
    const stream *owner = job->target->owner;
    block->count = owner->bases[tile].size / 4;
    block->xyz = job->far_field->centres + 3 * (stream_first_channel(owner, tile) / 4);
    if (is_whitened(owner->shape)) {
        place_pivots(owner->shape, owner->share.first + tile, room);
        block->xyz = room;
    }
    place_recent(job->far_field, tile, &job->target->span, block);
    return error_series(job->target, tile, 0, thread, block->stride, (float *)block->series);
}

sonopod_status radiate_error(const frame *target, const sentinels *far_field,
                             const pressure_history *history, double *error)
{
    const window *span = &target->span;
    /* One more sample brings the error back to zero, unless the record ends and holds it. */
    const tile_sound sound = {span->first - span->left,
                              span->left + span->samples + span->right + (span->right > 0),
                              fill_error, &(window_error){target, far_field}};
    const pool memory = {.failed = !fold_for(span->left) || !fold_for(span->right)};
    TRY(team_agree(target->owner->ranks, pool_status(&memory)));
    return sentinels_add(far_field, target->owner, &sound, history, error);
}
