#include "control/wave_probe.h"

#include <string.h>

#include "kernels/series.h"
#include "waves/hearing.h"

typedef struct {
    const frame *target;
    const double *allowed;
    const sentinels *far_field;
    const pressure_history *history;
    double *error; /* of one zone */
} listening;

static sonopod_status fill_tones(void *context, int64_t block, int thread, float *values)
{
    const listening *job = context;
    const frame *target = job->target;
    const stream *owner = target->owner;
    const double *allowed =
        job->allowed + (int64_t)step_group(owner->shape, WAVES, block) * target->bins;
    float weights[MAX_WINDOW];
    for (int b = 0; b < target->bins; b++)
        weights[b] = (float)(1 / sqrt(allowed[b]));
    frame_decoded(target, block - owner->share.first, 1, (column_choice){target->bins}, values,
                  thread);
    scale_columns(values, coded_size(owner->shape, WAVES, block), target->bins, weights);
    return SONOPOD_OK;
}

static wave_sound own_blocks(const frame *target, const green_function *green, listening *job)
{
    const stream *owner = target->owner;
    return (wave_sound){&owner->shape->waves,         green,
                        owner->shape->step,           .first_block = owner->share.first,
                        .blocks = owner->share.count, .context = job};
}

sonopod_status probe_wave_error(const frame *target, const sentinels *far_field,
                                const double *allowed, double *loads)
{
    const stream *owner = target->owner;
    const int64_t bins = target->bins;
    pool memory = {0};
    green_function green;
    wave_sound sound = own_blocks(target, &green, &(listening){target, .allowed = allowed});
    sound.observers = PROBES, sound.xyz = far_field->places.probe_xyz[0];
    sound.count = bins, sound.fill = fill_tones;
    double *tones = NEW(&memory, 2 * bins * PROBES, double);
    sonopod_status status =
        tones ? layout_body(&memory, owner->shape, &green) : pool_status(&memory);
    if (!status) /* at each bin's upper edge, where it radiates most */
        status = add_wave_tones(&sound, 0.5 / (double)bins, 0.5 / (double)bins, tones);
    status = team_agree(owner->ranks, status);
    if (!status) {
        team_sum(owner->ranks, tones, 2 * bins * PROBES);
        memset(loads, 0, (size_t)(bins * SHELLS) * sizeof *loads);
        for (int64_t i = 0; i < bins * PROBES; i++)
            loads[i / bins / SHELL_PROBES * bins + i % bins] +=
                pow(far_field->probe_distances[i / bins], 2) / SHELL_PROBES *
                (tones[2 * i] * tones[2 * i] + tones[2 * i + 1] * tones[2 * i + 1]);
    }
    pool_free(&memory);
    return status;
}

static int64_t with_overlaps(const window *span)
{
    return span->left + span->samples + span->right;
}

static sonopod_status fill_samples(void *context, int64_t block, int thread, float *values)
{
    const frame *target = ((const listening *)context)->target;
    const window *span = &target->span;
    float *rows = target->scratch[thread].rows;
    frame_decoded(target, block - target->owner->share.first, 1, (column_choice){target->bins},
                  rows, thread);
    const lapped_window transform = lapped_for(span);
    for (int64_t i = 0; i < coded_size(target->owner->shape, WAVES, block); i++) {
        double samples[2 * MAX_WINDOW];
        to_overlapping_samples(&transform, rows + i * target->bins, samples);
        to_float(samples, with_overlaps(span), 1, values + i * with_overlaps(span));
    }
    return SONOPOD_OK;
}

static void receive(void *context, int64_t observer, int part, int64_t first, int64_t count,
                    const double *signal)
{
    (void)part;
    const listening *job = context;
    const window *span = &job->target->span;
    const radiator *exact = job->far_field->all;
    const int64_t capacity = job->history->capacity,
                  at = span->first - span->left - wave_lead(&job->target->owner->shape->waves) +
                       first - radiator_lag(exact, observer) - radiator_span(exact) / 2 -
                       job->history->first;
    for (int64_t i = max64(0, -at); i < min64(count, capacity - at); i++)
        job->error[observer * capacity + at + i] = job->far_field->distances[observer] * signal[i];
}

sonopod_status radiate_wave_error(const frame *target, const sentinels *far_field,
                                  const pressure_history *history, double *error)
{
    const stream *owner = target->owner;
    pool memory = {0};
    green_function green;
    listening job = {target, .far_field = far_field, .history = history};
    double weights[SONOPOD_MAX_ZONES] = {0};
    wave_sound sound = own_blocks(target, &green, &job);
    sound.observers = EXACT_OBSERVERS, sound.xyz = far_field->places.xyz[0],
    sound.weights = weights;
    sound.count = with_overlaps(&target->span), sound.fill = fill_samples;
    sonopod_status status = layout_body(&memory, owner->shape, &green);
    for (int64_t zone = 0; !status && zone < history->zones; weights[zone++] = 0) {
        weights[zone] = 1;
        job.error = error + zone * EXACT_OBSERVERS * history->capacity;
        status = radiate_waves(&sound, 1, receive, &job);
    }
    pool_free(&memory);
    TRY(team_agree(owner->ranks, status));
    team_sum(owner->ranks, error, history_signals_size(history));
    return SONOPOD_OK;
}
