/* The pipeline: row, resampler, streams, windows, log. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "control/recent.h"
#include "recorder/deformation_coder.h"
#include "recorder/recorder.h"

static void put_summary(const sonopod_recorder *self, bytes *out)
{
    const summary *totals = &self->state.totals;
    watch_put(&self->watch, out);
    const int64_t begun = begin_record(out);
    put(out, totals, sizeof *totals);
    end_record(out, begun, (record_header){.kind = RECORD_SUMMARY});
}

static sonopod_status put_layout_record(const sonopod_recorder *self, bytes *out)
{
    const int64_t begun = begin_record(out);
    if (team_rank(self->ranks) == 0)
        put_layout(out, &self->shape);
    bytes pivots = {0};
    for (int64_t t = 0; is_whitened(&self->shape) && t < self->share.count; t++)
        put_pivots(&pivots, &self->shape.emitters[self->share.first + t]);
    const sonopod_status status = team_gather(self->ranks, &pivots, out);
    end_record(out, begun, (record_header){.kind = RECORD_LAYOUT});
    bytes_free(&pivots);
    return status;
}

/* Of a fixed surface's constant sources, only each zone's mass flux is kept. */
static void put_mass_flux(const sonopod_recorder *self, bytes *out)
{
    const layout *shape = &self->shape;
    double flux[SONOPOD_MAX_ZONES] = {0};
    for (int64_t i = 0, c = self->columns[ACOUSTIC]; i < self->share.faces; i++, c += 4)
        flux[shape->surface.zone[self->owned[self->places[i]]]] +=
            (self->zero[c] + self->offset[c]) / shape->medium.c0;
    team_sum(self->ranks, flux, shape->surface.zones);
    put(out, flux, shape->surface.zones * (int64_t)sizeof(double));
}

/* The stream's first sample, rounded for storage, becomes its reference. */
static sonopod_status put_reference(sonopod_recorder *self, int id, const double *row, bytes *out)
{
    bytes mine = {0}, all = {0};
    for (int64_t c = self->columns[id], i = 0; c < self->columns[id + 1]; c++, i++) {
        const double zero =
            self->zero[c] - ambient(&self->shape, id, (int)(i % stream_components(id)));
        const float stored = (float)(zero + row[c]);
        self->offset[c] = has_reference(&self->shape, id) ? stored - zero : row[c];

        put(&mine, &stored, sizeof stored);
    }
    sonopod_status status = SONOPOD_OK;
    if (id == ACOUSTIC && is_whitened(&self->shape))
        put_mass_flux(self, out);
    if (has_reference(&self->shape, id)) {
        status = team_gather(self->ranks, &mine, &all);
        put_packed(out, all.data, all.size / (int64_t)sizeof(float), sizeof(float));
    }
    bytes_free(&mine);
    bytes_free(&all);
    return status;
}

static sonopod_status begin_log(sonopod_recorder *self, const double *row)
{
    bytes out = {0};
    sonopod_status status = put_layout_record(self, &out);
    const int64_t begun = begin_record(&out);
    put_double(&out, self->far_field.origin);
    for (int s = 0; !status && s < STREAMS; s++)
        status = put_reference(self, s, row, &out);
    end_record(&out, begun, (record_header){.kind = RECORD_REFERENCE});
    if (!status)
        status = journal_begin(&self->files, self->far_field.origin, &out);
    self->begun = !status;
    bytes_free(&out);
    return status;
}

static stream *first_field(sonopod_recorder *self)
{
    for (int field = 0; field < SONOPOD_FIELDS; field++)
        if (has_stream(&self->shape, field))
            return &self->streams[field];
    return NULL;
}

/* Whether an output is clear of the record's two ends, and of a restart. */
static int is_settled(const sonopod_recorder *self, int64_t sample)
{
    const double latest = (self->state.totals.time - self->far_field.origin) / self->shape.step;
    return sample > self->settled_from + PREDICTED_OUTPUTS &&
           (double)(sample + PREDICTED_OUTPUTS) < latest;
}

static sonopod_status hold_rows(void *context, double *const *rows, int count)
{
    sonopod_recorder *self = context;
    if (!self->begun)
        TRY(begin_log(self, rows[0]));
    const stream *any = first_field(self);
    const int64_t before = any ? any->first + any->waiting.filled : 0;
    double energies[MOST_ROWS][SONOPOD_FIELDS];
    TRY(append_rows(self, rows, count, energies));
    /* The input's energy went through the filter too; what the output lacks of it lay above. */
    for (int n = 0; self->filter && n < count; n++)
        for (int field = 0; is_settled(self, before + n + 1) && field < SONOPOD_FIELDS; field++)
            self->state.filtered[field] +=
                rows[n][self->columns[STREAMS] + field] - energies[n][field];
    return SONOPOD_OK;
}

static sonopod_status code_field_window(sonopod_recorder *self, window span, bytes *out)
{
    coding_state *state = &self->state;
    team_sum(self->ranks, state->filtered, SONOPOD_FIELDS);
    for (int field = 0; field < SONOPOD_FIELDS; field++) {
        state->totals.above[field] += state->filtered[field];
        state->filtered[field] = 0;
    }
    return code_fields(self->streams, self->modes, span, &state->fields, &state->totals, out);
}

/* The sound's window and the deformation's, of those that the model has. */
static sonopod_status code_sources(sonopod_recorder *self, int at_end, pressure_history *history,
                                   bytes *out)
{
    coding_state *state = &self->state;
    stream *acoustic = &self->streams[ACOUSTIC], *deformation = &self->streams[DEFORMATION];
    const int deforms = has_stream(&self->shape, DEFORMATION);
    const window moved = at_end ? stream_rest(deformation) : stream_window(deformation);
    if (!has_stream(&self->shape, ACOUSTIC))
        return deforms ? code_deformation(deformation, moved, NULL, out) : SONOPOD_OK;
    const window span = at_end ? stream_rest(acoustic) : stream_window(acoustic);
    const deformed_sources heard = {acoustic,
                                    deforms ? source_strength(acoustic, self->far_field.zero) : 0};
    if (deforms)
        TRY(recall_window(&self->band_memory, &self->far_field, deformation));
    TRY(sentinels_radiate(&self->far_field, acoustic, at_end, history));
    TRY(code_acoustics(acoustic, span, &self->far_field, history, &state->acoustics, &state->totals,
                       out));
    return deforms ? code_deformation(deformation, moved, &heard, out) : SONOPOD_OK;
}

static sonopod_status code_full_windows(sonopod_recorder *self, bytes *out)
{
    const int leader_is_full = stream_lacks(leading_stream(self)) == 0;
    if (leader_is_full) {
        TRY(track_publish(self));
        track_put(self, out);
    }
    if (first_field(self) && stream_lacks(first_field(self)) == 0) {
        TRY(code_field_window(self, stream_window(first_field(self)), out));
        for (int field = 0; field < SONOPOD_FIELDS; field++)
            if (has_stream(&self->shape, field))
                stream_advance(&self->streams[field]);
    }
    if (!leader_is_full)
        return SONOPOD_OK;
    TRY(code_sources(self, 0, &self->far_field.history, out));
    for (int s = ACOUSTIC; s < STREAMS; s++)
        if (has_stream(&self->shape, s))
            stream_advance(&self->streams[s]);
    track_logged(self);
    return SONOPOD_OK;
}

/* Takes no more rows than fill a window. */
static sonopod_status record_some(sonopod_recorder *self, double *const *rows, int count)
{
    bytes out = {0};
    sonopod_status status = hold_rows(self, rows, count);
    if (!status)
        status = code_full_windows(self, &out);
    if (!status && (out.size > 0 || out.failed)) {
        put_summary(self, &out);
        self->watch.long_steps = (long_steps_event){0};
        status = journal_append(&self->files, &out);
    }
    bytes_free(&out);
    return remember_failure(self, status);
}

static sonopod_status record_rows(void *context, double *const *rows, int count)
{
    sonopod_recorder *self = context;
    for (int64_t done = 0, some = 0; done < count; done += some) {
        some = count - done;
        for (int s = 0; s < STREAMS; s++)
            if (has_stream(&self->shape, s))
                some = min64(some, stream_lacks(&self->streams[s]));
        TRY(record_some(self, rows + done, (int)some));
    }
    return SONOPOD_OK;
}

sonopod_status remember_failure(sonopod_recorder *self, sonopod_status status)
{
    if (status && !self->failure) {
        self->failure = status;
        snprintf(self->failure_message, sizeof self->failure_message, "%s", sonopod_error());
    }
    return status;
}

sonopod_status earlier_failure(const sonopod_recorder *self)
{
    return self->failure ? FAIL(self->failure, "%s", self->failure_message) : SONOPOD_OK;
}

sonopod_status record_steps(sonopod_recorder *self, const time_steps *steps)
{
    TRY(resampler_admits(self->to_uniform, steps->times, steps->count));
    TRY(track_admit(self, steps->times, steps->count));
    TRY(fill_rows(self, steps));
    TRY(track_record(self, steps->times, steps->count));
    summary *totals = &self->state.totals;
    for (const double *time = steps->times; time < steps->times + steps->count; time++) {
        if (totals->steps++ == 0) {
            self->far_field.origin = *time;
        } else {
            totals->longest_step = fmax(totals->longest_step, *time - totals->time);
            watch_length(&self->watch, &self->shape, totals->time, *time);
        }
        totals->time = *time;
    }
    return resampler_push(self->to_uniform, steps->times, steps->count, record_rows, self);
}

/* Codes what the buffers and the resampler hold as the record's last windows. */
static sonopod_status code_tail(sonopod_recorder *self, tail_kind kind, pool *memory,
                                int64_t *samples, bytes *out)
{
    TRY(resampler_finish(self->to_uniform, hold_rows, self));
    const stream *any = first_field(self) ? first_field(self) : leading_stream(self);
    *samples = any->first + any->waiting.filled;
    TRY(journal_put_ending(&self->files, *samples, self->state.totals.time, out));
    if (first_field(self))
        TRY(code_field_window(self, stream_rest(any), out));
    pressure_history history = self->far_field.history;
    history.signals = pool_copy(memory, history.signals, history_size(&history), sizeof(double));
    TRY(team_agree(self->ranks, pool_status(memory)));
    track_put(self, out);
    const summary *totals = &self->state.totals;
    self->streams[ACOUSTIC].goes_on =
        kind == BEFORE_CHECKPOINT &&
        totals->time - self->far_field.origin + 2 * totals->longest_step < self->settings.duration;
    TRY(code_sources(self, 1, &history, out));
    if (kind == BEFORE_CHECKPOINT && has_waves(&self->shape))
        TRY(allow_for_checkpoint(&self->streams[ACOUSTIC], &self->far_field, &history,
                                 &self->checkpoint_tuning, &self->state.totals));
    put_summary(self, out);
    return SONOPOD_OK;
}

/* The tail is provisional: afterwards the recorder is as it was, but for what `saved` tells. */
sonopod_status write_tail(sonopod_recorder *self, tail_kind kind)
{
    const int kept = kind == KEPT_TAIL;
    pool memory = {0};
    bytes out = {0};
    stream_mark marks[STREAMS];
    int64_t samples = 0;
    const coding_state state = self->state;
    TRY(track_publish(self));
    if (has_stream(&self->shape, ACOUSTIC))
        TRY(sentinels_radiate(&self->far_field, &self->streams[ACOUSTIC], 0,
                              &self->far_field.history));
    sonopod_status status = mark_streams(&memory, self->streams, marks);
    if (!status) {
        status = code_tail(self, kind, &memory, &samples, &out);
        rewind_streams(self->streams, marks);
    }
    if (!status)
        status = journal_write_tail(&self->files, samples, kept, &out);
    if (!status && !kept) {
        double size = team_rank(self->ranks) == 0
                          ? (double)(self->files.log.other_size + self->files.log.size + out.size)
                          : 0;
        team_sum(self->ranks, &size, 1);
        self->saved = self->state;
        self->has_saved = 1;
        self->saved_bytes = (int64_t)size;
    }
    self->state = state;
    bytes_free(&out);
    pool_free(&memory);
    return status;
}
