#include "recorder/field_modes.h"

#include <math.h>
#include <string.h>

#include "model/stored_modes.h"
#include "recorder/tile_columns.h"

/* The stored POD may add this share to its field's bytes. Where it would add more, the surface is
 * so small or the field so simple that decoding is quick. */
static const double MOST_GROWTH = 0.1;
/* A start-up is looked for whenever the record has grown by this factor. */
static const double SEARCH_SPACING = 1.25;
/* Errors as shares of the field tolerance: of the first mode, and of the mean over the rms. */
static const double FIRST_MODE_ERROR = 0.5, MEAN_ERROR = 0.1;
static const double COARSEST_MODE_ERROR = 0.5, LOOSEST_TOLERANCE = 0.01;

field_modes *field_modes_create(pool *memory, const stream *owner, const double *zero,
                                const double *offset)
{
    field_modes *self = NEW(memory, 1, field_modes);
    if (!self)
        return NULL;
    self->owner = owner;
    self->zero = zero;
    self->offset = offset;
    for (int range = 0; range < RANGES; range++) {
        self->svd[range].mean = NEW(memory, owner->channels, double);
        self->svd[range].shapes = NEW(memory, owner->channels * WORKING_RANK, float);
    }
    return self;
}

int64_t field_modes_bytes(const stream *owner)
{
    return RANGES * owner->channels * (int64_t)(sizeof(double) + WORKING_RANK * sizeof(float));
}

static int leads(const field_modes *self)
{
    return team_rank(self->owner->ranks) == 0;
}

static double all_rows(const field_modes *self)
{
    return (double)self->owner->shape->surface.faces * stream_components(self->owner->id);
}

/* The step at which rounding `count` values makes an error of this norm. */
static int32_t level_for(double error, double count)
{
    return step_level(fmax(error * sqrt(12 / count), 1e-300));
}

static double last_leading(const svd_totals *totals)
{
    return totals->sigma[LEADING_VALUES - 1];
}

/* By this factor a mode past the leading ones may be coarser: it counts only as far as it rises. */
static double past_leading(const svd_totals *totals, int64_t mode)
{
    return pow(fmax(last_leading(totals) / totals->sigma[mode], 1), 2);
}

/* The relative error of a stored mode, and of its coefficients. The errors of all add up to about
 * the field tolerance. */
static double mode_error(const field_modes *self, const svd_totals *totals, int64_t mode)
{
    const double first = FIRST_MODE_ERROR * self->owner->shape->field_tolerance;
    return fmin(first * sqrt(totals->sigma[0] / totals->sigma[mode]) * past_leading(totals, mode),
                COARSEST_MODE_ERROR);
}

static int32_t mean_level(const field_modes *self, const svd_totals *totals)
{
    const double rms = sqrt(totals->energy / fmax(totals->weight, 1));
    return level_for(MEAN_ERROR * self->owner->shape->field_tolerance * rms, all_rows(self));
}

static void put_coefficients_record(const field_modes *self, const svd_update *update, bytes *out)
{
    const window_coefficients found = {update->unexplained, (int)update->totals.rank,
                                       (int)update->earlier, update->series};
    int32_t levels[WORKING_RANK];
    for (int i = 0; i < found.rank; i++)
        levels[i] = level_for(mode_error(self, &update->totals, i), update->totals.weight);
    put_window_coefficients(out, self->owner->id, &update->window.span, &found, levels);
}

/* The columns of a modes record. */
static sonopod_status keep_modes(const field_modes *self, const svd_update *update,
                                 modes_output *made)
{
    const int count =
        (int)svd_accurate_values(&update->totals, self->owner->shape->field_tolerance);
    made->count = count;
    made->columns = NEW(&made->memory, self->owner->channels * (count + 1), float);
    TRY(pool_status(&made->memory));
    svd_update_shapes(update, count, made->columns, count + 1);
    for (int64_t row = 0; row < self->owner->channels; row++)
        made->columns[row * (count + 1) + count] = (float)update->mean[row];
    return SONOPOD_OK;
}

static double mean_energy(const field_modes *self, const double *mean)
{
    const stream *owner = self->owner;
    const float *weights = owner->shape->weights + owner->share.first_face;
    double sum = 0;
    for (int64_t row = 0; row < owner->channels; row++)
        sum += pow(mean[row] + (self->zero[row] + self->offset[row]) *
                                   weights[row / stream_components(owner->id)],
                   2);
    team_sum(owner->ranks, &sum, 1);
    return sum;
}

static void empty_range(field_modes *self, int range)
{
    self->svd[range].totals = (svd_totals){0};
    memset(&self->history[range], 0, sizeof self->history[range]);
}

/* A last window is provisional: it goes to the copy in `saved`. */
static sonopod_status take_update(field_modes *self, int range, const svd_update *update,
                                  modes_output *made)
{
    const int is_last = update->window.span.right == 0;
    range_summary *saved = &self->saved[range];
    coefficient_history *history = is_last ? &saved->history : &self->history[range];
    if (leads(self) && !update->before->totals.end)
        memset(history, 0, sizeof *history);
    else if (leads(self) && is_last)
        *history = self->history[range];
    sonopod_status status = leads(self) ? history_extend(history, update) : SONOPOD_OK;
    const int is_stored = range == WHOLE_RECORD && update->totals.first == 0;
    if (is_stored)
        made->rank = update->totals.rank;
    if (is_stored && leads(self) && !self->ledger.given_up)
        put_coefficients_record(self, update, &made->coefficients);
    if (is_stored && is_last && !status)
        status = keep_modes(self, update, made);
    if (is_last) {
        saved->totals = update->totals;
        saved->mean_energy = mean_energy(self, update->mean);
    } else {
        svd_update_commit(update, &self->svd[range]);
    }
    return team_agree(self->owner->ranks, status ? status : bytes_status(&made->coefficients));
}

/* With `from` above 0, the range begins anew there. A window that the SVD cannot take ends the
 * range, but must not cost the record. */
static sonopod_status update_range(field_modes *self, int range, const frame *target, int64_t from,
                                   modes_output *made)
{
    const stream *owner = self->owner;
    const window span = target->span;
    const window_rows rows = {owner->ranks, span, owner->share.count, owner->rows,
                              target->coefficients};
    incremental_svd svd = self->svd[range];
    if (from > 0)
        svd.totals = (svd_totals){0};
    svd_update update;
    sonopod_status status =
        svd_update_open(&svd, &rows, max64(from, span.first + span.left), &update);
    if (!status)
        status = take_update(self, range, &update, made);
    else if (status == SONOPOD_NUMERICS && span.right > 0)
        empty_range(self, range);
    pool_free(&update.memory);
    return status == SONOPOD_NUMERICS ? SONOPOD_OK : status;
}

/* The end of a start-up that the range after it does not yet leave out, or 0. */
static int64_t new_start_up(field_modes *self, int is_last)
{
    const coefficient_history *history =
        is_last ? &self->saved[WHOLE_RECORD].history : &self->history[WHOLE_RECORD];
    const svd_totals *whole = is_last ? &self->saved[WHOLE_RECORD].totals
                                      : &self->svd[WHOLE_RECORD].totals,
                     *after = &self->svd[AFTER_START_UP].totals;
    if (!whole->end || (double)history->samples < SEARCH_SPACING * (double)self->ledger.examined)
        return 0;
    /* A write must not lose the range that the windows have built up. */
    if (is_last && after->end)
        return 0;
    self->ledger.examined = is_last ? self->ledger.examined : history->samples;
    const int64_t end =
        history_start_up(history, whole, after->end ? after->first - whole->first : 0);
    return end > 0 ? whole->first + end : 0;
}

sonopod_status field_modes_update(field_modes *self, const frame *target, modes_output *made)
{
    const int is_last = target->span.right == 0;
    *made = (modes_output){0};
    for (int range = 0; is_last && range < RANGES; range++)
        self->saved[range].totals = (svd_totals){0};
    TRY(update_range(self, WHOLE_RECORD, target, 0, made));
    int64_t from = leads(self) ? new_start_up(self, is_last) : 0;
    team_broadcast(self->owner->ranks, 0, &from, sizeof from);
    return from > 0 || self->svd[AFTER_START_UP].totals.end
               ? update_range(self, AFTER_START_UP, target, from, made)
               : SONOPOD_OK;
}

void modes_output_free(modes_output *self)
{
    bytes_free(&self->coefficients);
    pool_free(&self->memory);
}

static sonopod_status put_modes_record(const field_modes *self, const modes_output *made,
                                       bytes *out)
{
    const svd_totals *totals = &self->saved[WHOLE_RECORD].totals;
    int32_t levels[LEADING_VALUES + 1];
    for (int i = 0; i < made->count; i++)
        levels[i] = level_for(mode_error(self, totals, i) * totals->sigma[i], all_rows(self));
    levels[made->count] = mean_level(self, totals);
    limit_levels(self->owner, made->columns, made->count + 1, levels);
    const int64_t begun = begin_record(out);
    put_modes_head(out, totals->energy, totals->sigma, made->count, levels);
    TRY(put_tile_columns(self->owner, made->columns, made->count + 1, levels, out));
    end_record(out, begun,
               (record_header){.kind = RECORD_MODES,
                               .stream = (uint16_t)self->owner->id,
                               .first = totals->end,
                               .bases = self->owner->basis_records});
    return SONOPOD_OK;
}

sonopod_status field_modes_write(field_modes *self, const frame *target, const modes_output *made,
                                 int64_t field_bytes, bytes *out)
{
    const int64_t before = out->size;
    put(out, made->coefficients.data, made->coefficients.size);
    if (made->count > 0)
        TRY(put_modes_record(self, made, out));
    modes_ledger ledger = self->ledger;
    ledger.field_bytes += field_bytes;
    ledger.stored_bytes += out->size - before;
    /* While the field is at rest, all its records are little more than their headers. */
    ledger.given_up |=
        made->rank > 0 && (double)ledger.stored_bytes > MOST_GROWTH * (double)ledger.field_bytes;
    if (ledger.given_up || (target->span.right == 0 && made->count == 0))
        out->size = before;
    if (target->span.right > 0)
        self->ledger = ledger;
    return SONOPOD_OK;
}

void field_modes_forget(field_modes *self)
{
    for (int range = 0; range < RANGES; range++)
        empty_range(self, range);
    self->ledger.examined = 0;
}

/* The shapes are rounded alike, by a small share of the last leading one. That moves its value by
 * half the square of the share at each restart, and the others' by less. Those past it need as
 * much, or a restart moves the DMD's frequencies.
 */
static sonopod_status store_range(const field_modes *self, int range, const stream *owner,
                                  pool *memory, bytes *out)
{
    const incremental_svd *svd = &self->svd[range];
    const int rank = (int)svd->totals.rank;
    put_block(out, &svd->totals, sizeof svd->totals);
    if (!svd->totals.end)
        return SONOPOD_OK;
    if (leads(self))
        put_history(out, &self->history[range], &svd->totals, range == WHOLE_RECORD);
    float *columns = NEW(memory, owner->channels * (rank + 1), float);
    TRY(team_agree(owner->ranks, pool_status(memory)));
    for (int64_t row = 0; row < owner->channels; row++) {
        memcpy(columns + row * (rank + 1), svd->shapes + row * WORKING_RANK,
               (size_t)rank * sizeof(float));
        columns[row * (rank + 1) + rank] = (float)svd->mean[row];
    }
    const double share = fmin(owner->shape->field_tolerance, LOOSEST_TOLERANCE);
    const double least = fmax(last_leading(&svd->totals), share * svd->totals.sigma[0]);
    int32_t levels[WORKING_RANK + 1];
    for (int i = 0; i < rank; i++)
        levels[i] = level_for(share * least, all_rows(self));
    levels[rank] = mean_level(self, &svd->totals);
    limit_levels(owner, columns, rank + 1, levels);
    put_levels(out, levels, rank + 1);
    return put_tile_columns(owner, columns, rank + 1, levels, out);
}

sonopod_status field_modes_store(const field_modes *self, const stream *bases, bytes *out)
{
    const int64_t begun = begin_record(out);
    for (int range = 0; range < RANGES; range++) {
        pool memory = {0};
        const sonopod_status status = store_range(self, range, bases, &memory, out);
        pool_free(&memory);
        TRY(status);
    }
    end_record(out, begun,
               (record_header){.kind = RECORD_MODES_STATE, .stream = (uint16_t)self->owner->id});
    return SONOPOD_OK;
}

static void get_whole_block(cursor *in, void *data, int64_t size)
{
    cursor block = get_block(in);
    get(&block, data, size);
    in->failed |= block.failed || block.left > 0;
}

static sonopod_status load_range(field_modes *self, int range, const stream *bases, pool *memory,
                                 cursor *in)
{
    const stream *owner = self->owner;
    incremental_svd *svd = &self->svd[range];
    get_whole_block(in, &svd->totals, sizeof svd->totals);
    if (!svd->totals.end)
        return SONOPOD_OK;
    get_history(in, &self->history[range], &svd->totals, range == WHOLE_RECORD);
    in->failed |= svd->totals.rank < 0 || svd->totals.rank > WORKING_RANK ||
                  svd->totals.end != owner->first ||
                  self->history[range].waiting != stream_rest(owner).left;
    if (in->failed)
        return SONOPOD_OK;
    const int rank = (int)svd->totals.rank;
    float steps[WORKING_RANK + 1], *columns = NEW(memory, owner->channels * (rank + 1), float);
    TRY(pool_status(memory));
    get_steps(in, steps, rank + 1);
    TRY(get_tile_columns(bases, in, rank + 1, steps, columns));
    for (int64_t row = 0; row < owner->channels; row++) {
        memcpy(svd->shapes + row * WORKING_RANK, columns + row * (rank + 1),
               (size_t)rank * sizeof(float));
        svd->mean[row] = columns[row * (rank + 1) + rank];
    }
    return SONOPOD_OK;
}

sonopod_status field_modes_load(field_modes *self, const stream *bases, const log_file *file)
{
    record found = {0};
    int damaged = 0;
    for (int64_t offset = 0;
         found.head.kind != RECORD_MODES_STATE || found.head.stream != self->owner->id;)
        if (!log_next(file, file->size, &offset, &found, &damaged))
            return FAIL(SONOPOD_BAD_FILE, "the POD is missing");
    cursor in = record_payload(&found);
    for (int range = 0; range < RANGES; range++) {
        pool memory = {0};
        const sonopod_status status = load_range(self, range, bases, &memory, &in);
        pool_free(&memory);
        TRY(status);
    }
    return in.failed ? FAIL(SONOPOD_BAD_FILE, "the POD is damaged") : SONOPOD_OK;
}
