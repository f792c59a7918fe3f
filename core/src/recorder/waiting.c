#include "recorder/waiting.h"

#include <cblas.h>
#include <math.h>

#include "codec/rounded.h"
#include "kernels/mix.h"
#include "signal/owed.h"

/* The constants are rounded to this share of the least error that a whole bin may have, per face.
 */
#define CONSTANT_SHARE 0.1

sonopod_status put_face_values(const sonopod_recorder *self, const double *values, int components,
                               double grain, bytes *out)
{
    bytes mine = {0}, one = {0};
    for (int64_t t = 0; t < self->share.count; t++, one.size = 0) {
        const int count = components * tile_size(&self->shape.tiles, self->share.first + t);
        put_rounded(&one, values, count, components, grain);
        put_block(&mine, one.data, one.size);
        values += count;
    }
    mine.failed |= one.failed;
    const sonopod_status status = team_gather(self->ranks, &mine, out);
    bytes_free(&one);
    bytes_free(&mine);
    return status;
}

void get_face_values(const sonopod_recorder *self, double *values, int components, cursor *in)
{
    for (int64_t t = 0; t < self->shape.tiles.count; t++) {
        cursor block = get_block(in);
        if (t < self->share.first || t >= self->share.first + self->share.count)
            continue;
        const int count = components * tile_size(&self->shape.tiles, t);
        get_rounded(&block, values, count, components);
        in->failed |= block.failed;
        values += count;
    }
}

static double constant_grain(const stream *owner)
{
    double least = INFINITY;
    for (int i = 0; i < step_groups(owner->shape, owner->id) * owner->allowance.bins; i++)
        least = fmin(least, owner->allowance.power[i]);
    return CONSTANT_SHARE * sqrt(least / (double)owner->shape->surface.faces);
}

/* A fixed surface's sources have no reference in the log, so a sum of their latest inputs is stored
 * in its place, and the restart goes on from there without a jump. */
static sonopod_status put_level(sonopod_recorder *self, int id, const double *weights, bytes *out)
{
    const stream *owner = &self->streams[id];
    if (!has_stream(&self->shape, id) || has_reference(&self->shape, id))
        return SONOPOD_OK;
    pool memory = {0};
    double *rows[MOST_STATE_ROWS], *level = pool_copy(&memory, self->zero + self->columns[id],
                                                      owner->channels, sizeof(double));
    resampler_rows(self->to_uniform, rows);
    for (int i = 0; level && i < resampler_held_inputs(self->to_uniform); i++)
        cblas_daxpy((int)owner->channels, weights[i], rows[i] + self->columns[id], 1, level, 1);
    sonopod_status status = team_agree(self->ranks, pool_status(&memory));
    if (!status)
        status = put_face_values(self, level, stream_components(id), constant_grain(owner), out);
    pool_free(&memory);
    return status;
}

static double reference_of(const sonopod_recorder *self, int id, const run *with, int64_t channel)
{
    const int components = stream_components(id);
    return ambient(&self->shape, id, (int)(channel % components)) +
           with->reference[id][self->share.first_face * components + channel];
}

/* Windows only have to follow each other, so those of rows are numbered from past all backlogs. */
static window window_after(window before, int samples, int right)
{
    return (window){before.first + before.samples, samples, .right = right};
}

static window past_backlogs(const sonopod_recorder *self)
{
    const stream *any = leading_stream(self);
    return (window){.first = any->first + any->waiting.filled + MOST_CARRIED};
}

/* Until the filter is in full flow, its rows are stored as they are. */
enum { BACKLOG, INPUTS, INTERMEDIATES, PLAIN_PIECES };

typedef struct {
    double *rows[MOST_STATE_ROWS];
    piece pieces[PLAIN_PIECES];
    int count;
} plain_state;

/* The latest rows come first. The intermediates then begin at zero, as the transform expects. */
static void list_plain(const sonopod_recorder *self, plain_state *list)
{
    double *all[MOST_STATE_ROWS];
    const int count = resampler_rows(self->to_uniform, all),
              inputs = resampler_held_inputs(self->to_uniform),
              filters = resampler_filters(self->to_uniform);
    for (int i = 0; i < count; i++)
        list->rows[i] = all[count - 1 - i];
    list->count = filters ? PLAIN_PIECES : 1;
    list->pieces[BACKLOG] = (piece){.ending = filters ? ENDS_IN_JUMP : ENDS_IN_KINK, .rate = 1};
    window span = past_backlogs(self);
    for (int kind = INPUTS; kind < PLAIN_PIECES; kind++) {
        const int some = kind == INPUTS ? inputs : count - inputs;
        span = window_after(span, some > 0 ? (int)fft_fast_length(some) : 0, 0);
        list->pieces[kind] =
            (piece){span, ENDS_IN_JUMP, kind == INPUTS ? resampler_input_rate(self->to_uniform) : 2,
                    list->rows + (kind == INPUTS ? count - inputs : 0), .count = some};
    }
}

static sonopod_status put_plain(sonopod_recorder *self, pressure_history *heard, bytes *constants,
                                bytes *out)
{
    row_weights latest = {0};
    latest[resampler_held_inputs(self->to_uniform) - 1] = 1;
    for (int id = 0; id < STREAMS; id++) {
        if (has_stream(&self->shape, id) && resampler_filters(self->to_uniform))
            TRY(put_face_values(self, self->offset + self->columns[id], stream_components(id),
                                constant_grain(&self->streams[id]), constants));
        TRY(put_level(self, id, latest, constants));
    }
    plain_state list;
    list_plain(self, &list);
    for (int kind = 0; kind < list.count; kind++)
        TRY(put_piece(self, &list.pieces[kind], heard, out));
    return SONOPOD_OK;
}

/* Inputs that passed untouched are the record's own latest samples. The filter needs them only if
 * the time step changes. */
static sonopod_status get_untouched(const stream *owner, run *with, const other_rows *inputs)
{
    const int64_t count = inputs->count, end = owner->first + owner->waiting.filled;
    pool memory = {0};
    void *series = NEW(&memory, 4LL * MAX_TILE_FACES * count, double);
    sonopod_status status = pool_status(&memory);
    for (int64_t t = 0; !status && t < owner->share.count; t++) {
        tile_decoder decoder = decoder_of(owner, with, t);
        status = decoder_read(&decoder, end - count, count, series);
        decoder_release(&decoder);
        for (int64_t i = 0; !status && i < owner->bases[t].size; i++) {
            const int64_t column = inputs->column + stream_channel_of(owner, t, i);
            for (int64_t n = 0, at = (i + 1) * count - 1; n < count; n++, at--)
                inputs->rows[n][column] = owner->id == ACOUSTIC
                                              ? ((double *)series)[at]
                                              : ((float *)series)[at] / stream_weight(owner, t, i);
        }
    }
    pool_free(&memory);
    return status;
}

static sonopod_status get_plain(sonopod_recorder *self, int id, run *with, int64_t index,
                                cursor *constants)
{
    const stream *owner = &self->streams[id];
    const int filters = resampler_filters(self->to_uniform);
    double *zero = self->zero + self->columns[id], *offset = self->offset + self->columns[id];
    if (filters)
        get_face_values(self, offset, stream_components(id), constants);
    if (!has_reference(&self->shape, id))
        get_face_values(self, zero, stream_components(id), constants);
    plain_state list;
    list_plain(self, &list);
    const piece *inputs = &list.pieces[INPUTS];
    constants->failed |= inputs->count < 1;
    TRY(checkpoint_status(constants));
    for (int kind = 0; kind < list.count; kind++) {
        TRY(get_piece(self, id, &list.pieces[kind], with, index));
        index += kind != BACKLOG || owner->waiting.filled > 0;
    }
    if (!filters)
        TRY(get_untouched(owner, with,
                          &(other_rows){inputs->rows, inputs->count, self->columns[id]}));
    for (int64_t c = 0; c < owner->channels; c++)
        zero[c] = has_reference(&self->shape, id)
                      ? reference_of(self, id, with, c) - offset[c]
                      : zero[c] - inputs->rows[0][self->columns[id] + c];
    return SONOPOD_OK;
}

/* In full flow, the outputs up to the fold lengthen the backlog. */
enum { OUTPUTS, RINGING, STEPS, SHAPES, OWED_PIECES };

/* A `right` of 1 only spares a window its padding. */
static void list_owed(const sonopod_recorder *self, const owed_plan *plan, piece *pieces)
{
    const window ringing = window_after(past_backlogs(self), OWED_RINGING, 1),
                 steps = window_after(ringing, plan->steps, 1);
    pieces[OUTPUTS] = (piece){.span.right = OWED_FOLD, .ending = ENDS_IN_FOLD, .rate = 1};
    pieces[RINGING] = (piece){ringing, ENDS_IN_JUMP, .rate = 1};
    pieces[STEPS] = (piece){steps, ENDS_IN_JUMP, .rate = resampler_input_rate(self->to_uniform)};
    pieces[SHAPES] = (piece){window_after(steps, OWED_SHAPES, 1), NOT_A_SERIES, .rate = 1};
}

static sonopod_status take_outputs(void *context, double *const *rows, int count)
{
    double energies[MOST_ROWS][SONOPOD_FIELDS];
    return team_agree(((sonopod_recorder *)context)->ranks,
                      append_rows(context, rows, count, energies));
}

static sonopod_status put_owed(sonopod_recorder *self, const owed_plan *plan, owed_weights *weights,
                               pressure_history *heard, bytes *constants, bytes *out)
{
    TRY(team_agree(self->ranks,
                   weights ? owed_weigh(plan, weights) : FAIL(SONOPOD_NO_MEMORY, "out of memory")));
    for (int id = 0; id < STREAMS; id++)
        TRY(put_level(self, id, weights->level, constants));
    piece pieces[OWED_PIECES];
    list_owed(self, plan, pieces);
    pieces[RINGING].weights = weights->outputs[plan->before];
    pieces[STEPS].weights = *weights->inputs;
    pieces[SHAPES].weights = *weights->shapes;
    pieces[SHAPES].offset_weights = weights->level_in_shapes;
    double *rows[MOST_STATE_ROWS];
    for (int kind = RINGING; kind < OWED_PIECES; kind++) {
        pieces[kind].rows = rows;
        pieces[kind].count = resampler_rows(self->to_uniform, rows);
    }
    TRY(resampler_sums(self->to_uniform, *weights->outputs, MOST_STATE_ROWS, plan->before,
                       take_outputs, self));
    for (int kind = 0; kind < OWED_PIECES; kind++)
        TRY(put_piece(self, &pieces[kind], heard, out));
    return SONOPOD_OK;
}

/* Moves the backlog's last `count` rows to `rows`. */
static void shorten_backlog(backlog *waiting, const other_rows *rows, double *work)
{
    const int64_t all = waiting->filled;
    waiting->filled -= rows->count;
    for (int64_t first = 0; first < waiting->channels; first += STRIP) {
        const int64_t width = min64(STRIP, waiting->channels - first);
        backlog_load(waiting, first, width, all, work);
        for (int64_t n = 0; n < rows->count; n++)
            cblas_dcopy((int)width, work + (waiting->filled + n) * STRIP, 1,
                        rows->rows[n] + rows->column + first, 1);
        backlog_store(waiting, first, width, waiting->filled, work);
    }
}

/* The inputs now count from the level, so the offset brings the outputs back to where they were. */
static sonopod_status get_owed_stream(sonopod_recorder *self, int id, const owed_plan *plan,
                                      const owed_rows *rows, run *with, int64_t index,
                                      cursor *constants)
{
    stream *owner = &self->streams[id];
    piece pieces[OWED_PIECES];
    list_owed(self, plan, pieces);
    pieces[RINGING].rows = rows->outputs + plan->before;
    pieces[STEPS].rows = rows->inputs;
    pieces[SHAPES].rows = rows->shapes;
    for (int kind = RINGING; kind < OWED_PIECES; kind++) {
        pieces[kind].count = pieces[kind].span.samples;
        TRY(get_piece(self, id, &pieces[kind], with, index + kind));
    }
    const int64_t column = self->columns[id];
    if (!has_reference(&self->shape, id))
        get_face_values(self, self->zero + column, stream_components(id), constants);
    TRY(checkpoint_status(constants));
    for (int64_t c = 0; c < owner->channels; c++) {
        const double level = owed_level(rows, column + c);
        self->offset[column + c] = -level;
        if (has_reference(&self->shape, id))
            self->zero[column + c] = reference_of(self, id, with, c) + level / plan->gain;
    }
    owner->waiting.filled += plan->before;
    pool memory = {0};
    double *work = NEW(&memory, owner->waiting.filled * STRIP, double);
    const sonopod_status status =
        work ? get_piece(self, id, &pieces[OUTPUTS], with, index) : pool_status(&memory);
    if (!status)
        shorten_backlog(&owner->waiting, &(other_rows){rows->outputs, plan->before, column}, work);
    pool_free(&memory);
    return status;
}

static sonopod_status get_owed(sonopod_recorder *self, const owed_plan *plan, run *with,
                               const int64_t *indices, cursor *constants)
{
    pool memory = {0};
    owed_rows rows;
    owed_prepare(self->to_uniform, plan, &rows);
    for (int k = 0; k < OWED_SHAPES; k++)
        rows.shapes[k] = new_rows(&memory, 1, self->channels);
    sonopod_status status = pool_status(&memory);
    for (int id = 0; !status && id < STREAMS; id++)
        if (has_stream(&self->shape, id))
            status = get_owed_stream(self, id, plan, &rows, with, indices[id], constants);
    if (!status)
        status = owed_restore(plan, &rows, self->channels);
    pool_free(&memory);
    return status;
}

sonopod_status put_waiting(sonopod_recorder *self, pressure_history *heard, bytes *constants,
                           bytes *out)
{
    owed_plan plan;
    if (!owed_plan_for(self->to_uniform, &plan))
        return put_plain(self, heard, constants, out);
    pool memory = {0};
    const sonopod_status status =
        put_owed(self, &plan, NEW(&memory, 1, owed_weights), heard, constants, out);
    pool_free(&memory);
    return status;
}

sonopod_status get_waiting(sonopod_recorder *self, run *with, const int64_t *indices,
                           cursor *constants)
{
    owed_plan plan;
    if (owed_plan_for(self->to_uniform, &plan))
        return get_owed(self, &plan, with, indices, constants);
    for (int id = 0; id < STREAMS; id++)
        if (has_stream(&self->shape, id))
            TRY(get_plain(self, id, with, indices[id], constants));
    return SONOPOD_OK;
}
