#include "recorder/piece.h"

#include <cblas.h>
#include <math.h>

#include "control/probe.h"
#include "kernels/mix.h"

enum { BANDS = 8 };

/* The error breaks off where the restart's samples begin, and that edge carries 1/(pi d)^2 of a
 * bin's power d bins away. That limits how fast the allowed power may vary. Upward it may rise by
 * this factor, and then with d^2. Downward it may rise with the period to the power JUMP, or to
 * KINK where the restart goes on without a jump. */
#define FIRST_RISE 4
enum { JUMP = 2, KINK = 4 };

/* A fold of radius R weakens that by (k R / FOLD_WIDTH)^8 or more, k radians a sample away. */
#define FOLD_WIDTH 3.6

sonopod_status checkpoint_status(const cursor *in)
{
    return in->failed
               ? FAIL(SONOPOD_BAD_FILE, "it is damaged, or another version of sonopod wrote it")
               : SONOPOD_OK;
}

/* power [bins] that the bins of one group may have, in rows of this rate. */
static void find_power(const stream *owner, int64_t group, int bins, const piece *rows,
                       double *power)
{
    const int known = owner->allowance.bins;
    const double *allowed = owner->allowance.power + group * known, rate = rows->rate,
                 scale = rate * known / bins, margin = rows->ending == ENDS_IN_FOLD ? 0 : 1;
    for (int b = 0; b < bins; b++) {
        const int from = (int)fmax(0, (b - margin) * scale),
                  to = (int)fmin(known, (b + 1 + margin) * scale + 1);
        power[b] = INFINITY;
        for (int i = from; i < to; i++)
            power[b] = fmin(power[b], rate * allowed[i]);
    }
}

static int is_seamless(const stream *owner, const piece *rows)
{
    return rows->ending == ENDS_IN_KINK && !has_reference(owner->shape, owner->id);
}

static void limit_slopes(int bins, const piece *rows, int seamless, double *power)
{
    double relief[MAX_WINDOW] = {0}, period[MAX_WINDOW] = {0};
    for (int d = 0; d < bins; d++) {
        relief[d] = 1 + (rows->ending == ENDS_IN_FOLD
                             ? pow(M_PI * d * rows->span.right / (bins * FOLD_WIDTH), 8)
                             : 0);
        period[d] = pow(d + 1, seamless ? -KINK : -JUMP);
    }
    for (int b = bins - 1; b > 0; b--)
        for (int d = 1; d <= b; d++)
            power[b] = fmin(power[b],
                            power[b - d] * (FIRST_RISE + M_PI * M_PI * d * d / bins) * relief[d]);
    for (int b = 0; b < bins; b++)
        for (int d = 1; b + d < bins; d++)
            power[b] = fmin(power[b], power[b + d] * period[b] / period[b + d] * relief[d]);
    for (int b = 1; rows->ending == NOT_A_SERIES && b < bins; b++)
        power[0] = fmin(power[0], power[b]);
    for (int b = 1; rows->ending == NOT_A_SERIES && b < bins; b++)
        power[b] = power[0];
}

static sonopod_status choose_steps(frame *target, const piece *rows)
{
    const stream *owner = target->owner;
    const int64_t bins = target->bins, count = target->groups * bins;
    double *shape = NEW(&target->memory, count, double),
           *cost = NEW(&target->memory, count, double), gain[BANDS] = {0};
    TRY(team_agree(owner->ranks, pool_status(&target->memory)));
    budget plan = {.bands = BANDS, .shape = shape, .cost = {cost}, .gain = gain};
    for (int part = 1; part <= BANDS; part++)
        plan.edges[part] = (int)(bins * part * part / BANDS / BANDS);
    const double share = stream_checkpoint_share(owner);
    for (int64_t g = 0; g < target->groups; g++) {
        double power[MAX_WINDOW] = {0};
        find_power(owner, g, (int)bins, rows, power);
        /* A field has no faint bands that a fold's little leakage could spoil. */
        if (owner->id >= ACOUSTIC || rows->ending != ENDS_IN_FOLD)
            limit_slopes((int)bins, rows, is_seamless(owner, rows), power);
        for (int part = 0; part < BANDS; part++)
            for (int b = plan.edges[part]; b < plan.edges[part + 1]; b++) {
                const double allowed = fmax(share * power[b], 1e-150);
                shape[g * bins + b] = sqrt(allowed);
                cost[g * bins + b] = 1 / (allowed * (plan.edges[part + 1] - plan.edges[part]));
            }
    }
    target->every = owner->shape->tiles.count >= 15 ? 5 : 1;
    return spend_budget(target, &plan);
}

static window span_in(const stream *owner, const piece *rows)
{
    window span = rows->rows ? rows->span : stream_rest(owner);
    span.right = rows->span.right;
    span.padded = owner->id == ACOUSTIC && span.right == 0;
    return span;
}

/* A frame that knew of the fold on the right would make it, and would plan for later windows. */
static sonopod_status open_piece(sonopod_recorder *self, int id, const piece *rows, frame *target)
{
    stream *owner = &self->streams[id];
    window span = span_in(owner, rows);
    span.right = 0;
    other_rows other = {rows->rows, rows->count, self->columns[id]};
    if (!rows->weights)
        return frame_open(owner, rows->rows ? &other : NULL, span, target);
    pool memory = {0};
    double *from[MOST_STATE_ROWS], *sums[MOST_MIXED] = {0},
                                   *room = new_rows(&memory, span.samples, owner->channels);
    for (int i = 0; i < rows->count; i++)
        from[i] = rows->rows[i] + other.column;
    for (int n = 0; room && n < span.samples; n++)
        sums[n] = room + n * mix_stride(owner->channels);
    sonopod_status status = team_agree(
        self->ranks, room ? apply_mixture(&(mixture){(int)rows->count, span.samples, 0, from, sums,
                                                     rows->weights, MOST_STATE_ROWS},
                                          owner->channels)
                          : pool_status(&memory));
    for (int n = 0; !status && rows->offset_weights && n < span.samples; n++)
        cblas_daxpy((int)owner->channels, -rows->offset_weights[n], self->offset + other.column, 1,
                    sums[n], 1);
    if (!status)
        status = frame_open(owner, &(other_rows){sums, span.samples, 0}, span, target);
    pool_free(&memory);
    return status;
}

static sonopod_status code_piece(sonopod_recorder *self, const piece *rows, frame *target,
                                 frame *pressure, pressure_history *heard, bytes *out)
{
    if (pressure)
        TRY(decode_pressure(pressure));
    const double prediction = pressure ? predict_density(target, pressure) : 0;
    target->limits_growth = 1;
    TRY(choose_steps(target, rows));
    target->span.right = rows->span.right;
    if (target->owner->id == ACOUSTIC && !rows->rows) {
        const window *span = &target->span;
        history_make_room(heard, &self->far_field, span->first + span->samples + span->right + 1);
        TRY(radiate_error(target, &self->far_field, heard, history_error_at(heard, 0, 0)));
    }
    return frame_write(target, prediction, out);
}

sonopod_status put_piece(sonopod_recorder *self, const piece *rows, pressure_history *heard,
                         bytes *out)
{
    /* The streams share their room, but for p and rho. */
    static const int order[] = {SONOPOD_U, SONOPOD_P, SONOPOD_RHO, ACOUSTIC, DEFORMATION};
    frame pressure = {0};
    sonopod_status status = SONOPOD_OK;
    for (size_t i = 0; !status && i < sizeof order / sizeof *order; i++) {
        const int id = order[i];
        if (!has_stream(&self->shape, id) || span_in(&self->streams[id], rows).samples == 0)
            continue;
        frame own = {0}, *target = id == SONOPOD_P ? &pressure : &own;
        status = open_piece(self, id, rows, target);
        if (!status)
            status = code_piece(self, rows, target,
                                id == SONOPOD_RHO && pressure.owner ? &pressure : NULL, heard, out);
        frame_close(&own);
    }
    frame_close(&pressure);
    return status;
}

tile_decoder decoder_of(const stream *owner, run *with, int64_t tile)
{
    return (tile_decoder){.owner = with,
                          .stream = owner->id,
                          .tile = owner->share.first + tile,
                          .emitters = stream_whitening(owner, tile)};
}

sonopod_status get_piece(const sonopod_recorder *self, int id, const piece *rows, run *with,
                         int64_t index)
{
    const stream *owner = &self->streams[id];
    const window span = span_in(owner, rows);
    if (span.samples == 0)
        return SONOPOD_OK;
    entry *stored = index < with->windows[id].count ? &with->windows[id].items[index] : NULL;
    TRY(checkpoint_status(&(cursor){.failed = !stored ||
                                              entry_window(stored).samples != span.samples ||
                                              entry_window(stored).padded != span.padded}));
    const other_rows other = {rows->rows, rows->count, self->columns[id]};
    sonopod_status status = SONOPOD_OK;
    for (int64_t t = 0; !status && t < owner->share.count; t++) {
        tile_decoder decoder = decoder_of(owner, with, t);
        pool memory = {0};
        float *bins = NULL;
        double *work = NEW(&memory, stream_work(&span), double);
        status = decode_window(&decoder, stored, &memory, &bins);
        if (!status)
            stream_place(owner, bins, t, &span, rows->rows ? &other : NULL, work);
        decoder_release(&decoder);
        pool_free(&memory);
    }
    return status;
}
