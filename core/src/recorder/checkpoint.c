/* A checkpoint: all that a later run needs to go on as if this one had not stopped.
 *
 * It follows the log as a tail does, with windows for the samples that wait. A state record has the
 * rest. */
#include <math.h>
#include <string.h>

#include "recorder/kept_modes.h"
#include "recorder/waiting.h"
#include "surface/symmetry.h"

/* Stored as it is: a checkpoint serves only the version that wrote it. */
typedef struct {
    int64_t revision;
    int64_t hops[STREAMS], first[STREAMS], filled[STREAMS];
    restart_list restarts[STREAMS];
    modes_ledger ledgers[STREAMS];
    coding_state state;
    int64_t history_first, history, proved, history_capacity;
} common_state;

enum { REVISION = 8 };

/* While the band waits for the step to settle, a checkpoint holds the steps themselves in place of
 * all else, so that a restart can still change the band. More than these would make it too large.
 */
enum { MOST_RAW_STEPS = 64 };

/* A record of its own, followed by any held steps. Release 0.1.0 wrote none. */
typedef struct {
    double asked_fmax;
    int64_t settling;
    step_watch watch;
} intake_state;

/* Of the latest step, the watch needs only p and U, and only roughly. */
static sonopod_status put_latest_step(const sonopod_recorder *self, bytes *out)
{
    const time_steps all = held_view(&self->held),
                     last = steps_after(&all, self->share.faces, all.count - 1);
    pool memory = {0};
    double *values = NEW(&memory, 3 * self->share.faces, double);
    sonopod_status status = team_agree(self->ranks, pool_status(&memory));
    for (int k = 0; !status && k < WATCHED; k++) {
        const int width = k == 0 ? 1 : 3;
        for (int64_t i = 0; i < width * self->share.faces; i++)
            values[i] = (k == 0 ? last.p : last.U)[width * self->places[i / width] + i % width];
        status =
            put_face_values(self, values, width,
                            watch_grain(&self->watch, k, self->state.totals.longest_step), out);
    }
    pool_free(&memory);
    return status;
}

static sonopod_status get_latest_step(sonopod_recorder *self, cursor *in)
{
    const int64_t faces = self->share.faces;
    pool memory = {0};
    double *values = NEW(&memory, 7 * faces, double);
    TRY(pool_status(&memory));
    double *p = values + 3 * faces, *U = p + faces;
    for (int k = 0; k < WATCHED; k++) {
        const int width = k == 0 ? 1 : 3;
        get_face_values(self, values, width, in);
        for (int64_t i = 0; i < width * faces; i++)
            (k == 0 ? p : U)[width * self->places[i / width] + i % width] = values[i];
    }
    held_add(&self->held, &self->shape.medium,
             &(time_steps){1, &self->state.totals.time, p, NULL, U});
    pool_free(&memory);
    return held_status(&self->held);
}

static sonopod_status put_intake(sonopod_recorder *self, int raw, bytes *out)
{
    const int64_t begun = begin_record(out);
    const intake_state intake = {self->settings.fmax, raw, self->watch};
    put_block(out, &intake, sizeof intake);
    const time_steps all = held_view(&self->held);
    if (raw)
        TRY(held_put(&all, self->share.faces, self->owned, self->ranks, out));
    end_record(out, begun, (record_header){.kind = RECORD_INTAKE});
    return SONOPOD_OK;
}

static common_state common_now(const sonopod_recorder *self)
{
    common_state common = {.revision = REVISION, .state = self->state};
    team_sum(self->ranks, common.state.filtered, SONOPOD_FIELDS);
    for (int s = 0; s < STREAMS; s++) {
        common.restarts[s] = self->streams[s].restarts;
        common.ledgers[s] = self->modes[s] ? self->modes[s]->ledger : (modes_ledger){0};
        common.hops[s] = self->streams[s].hop;
        common.first[s] = self->streams[s].first;
        common.filled[s] = self->streams[s].waiting.filled;
    }
    return common;
}

/* The restart's history has the error that this checkpoint adds, so its error figure counts that.
 */
static sonopod_status put_state(sonopod_recorder *self, pool *memory, bytes *constants, bytes *out)
{
    common_state common = common_now(self);
    pressure_history history = self->far_field.history;
    history.signals = pool_copy(memory, history.signals, history_size(&history), sizeof(double));
    TRY(team_agree(self->ranks, pool_status(memory)));
    TRY(resampler_store(self->to_uniform, constants));
    TRY(put_waiting(self, &history, constants, out));
    common.history_first = history.first;
    common.history = history.radiated;
    common.proved = history.proved;
    common.history_capacity = history.capacity;
    const int64_t begun = begin_record(out);
    put_block(out, &common, sizeof common);
    if (team_rank(self->ranks) == 0 && self->far_field.history.signals)
        put_pressure_history(&history, self->saved.acoustics.grain, out);
    TRY(put_latest_step(self, out));
    put(out, constants->data, constants->size);
    out->failed |= constants->failed;
    end_record(out, begun, (record_header){.kind = RECORD_STATE});
    return SONOPOD_OK;
}

static sonopod_status put_checkpoint(sonopod_recorder *self, pool *memory, bytes *out)
{
    const int raw = self->settling && self->held.count <= MOST_RAW_STEPS;
    TRY(journal_put_ending(&self->files, 0, self->state.totals.time, out));
    TRY(put_intake(self, raw, out));
    TRY(track_store(self, raw, out));
    bytes constants = {0};
    const sonopod_status status = raw ? SONOPOD_OK : put_state(self, memory, &constants, out);
    bytes_free(&constants);
    return status;
}

sonopod_status write_checkpoint(sonopod_recorder *self, const char *path)
{
    pool memory = {0};
    bytes out = {0};
    stream_mark marks[STREAMS];
    sonopod_status status = mark_streams(&memory, self->streams, marks);
    if (!status) {
        status = put_checkpoint(self, &memory, &out);
        rewind_streams(self->streams, marks);
    }
    if (!status)
        status = journal_write_checkpoint(&self->files, path, &out);
    bytes_free(&out);
    pool_free(&memory);
    return status ? status : keep_modes_beside(self, path);
}

typedef struct {
    pool memory;
    start_list starts;
    const char *path;
    log_file file;
    int64_t windows[STREAMS]; /* that come before the checkpoint's own */
    run with;                 /* the record up to the checkpoint, with its entries last */
    common_state common;
    cursor state; /* what follows `common` */
    intake_state intake;
    cursor held; /* what follows that; empty if there is none */
} opened_checkpoint;

/* How many entries come before the checkpoint's own. */
static int64_t logged(const opened_checkpoint *saved, const entry_list *list)
{
    int64_t count = list->count;
    while (count > 0 &&
           (uintptr_t)list->items[count - 1].source.payload - (uintptr_t)saved->file.data <=
               (uintptr_t)saved->file.size)
        count--;
    return count;
}

static sonopod_status open_entries(run *with, const entry_list *list, int64_t first)
{
    sonopod_status status = SONOPOD_OK;
    for (int64_t i = first; !status && i < list->count; i++)
        status = entry_open(with, &list->items[i]);
    return status == SONOPOD_BAD_FILE ? checkpoint_status(&(cursor){.failed = 1}) : status;
}

static sonopod_status open_saved(const char *folder, const char *path, opened_checkpoint *saved)
{
    TRY(log_map(path, &saved->file));
    TRY(starts_open(&saved->memory, folder, RECORDING_JOB, &saved->starts));
    const solver_start *parent = start_with_id(&saved->starts, saved->file.start.parent);
    if (!parent)
        return FAIL(SONOPOD_BAD_FILE, "the record that it belongs to is not in %s", folder);
    TRY(run_join(&saved->starts, parent, saved->file.start.parent_size, &saved->file,
                 &saved->with));
    record found = {0};
    int64_t offset = 0;
    int damaged = saved->with.damaged;
    while (found.head.kind != RECORD_STATE &&
           log_next(&saved->file, saved->file.size, &offset, &found, &damaged))
        if (found.head.kind == RECORD_INTAKE) {
            saved->held = record_payload(&found);
            cursor intake = get_block(&saved->held);
            get(&intake, &saved->intake, sizeof saved->intake);
            damaged |= intake.failed || intake.left > 0;
        }
    if (saved->intake.settling)
        return checkpoint_status(&(cursor){.failed = damaged});
    saved->state = record_payload(&found);
    cursor common = get_block(&saved->state);
    get(&common, &saved->common, sizeof saved->common);
    common.failed |= damaged || common.left > 0 || saved->common.revision != REVISION;
    for (int s = 0; s < STREAMS; s++) {
        const int64_t hop = saved->common.hops[s], filled = saved->common.filled[s];
        common.failed |= hop < 2 || hop > MAX_WINDOW / 2 || filled < 0 ||
                         2 * (filled - lookahead(&saved->with.shape, s)) > 3 * hop;
        TRY(checkpoint_status(&common));
        const entry_list *windows = &saved->with.windows[s];
        TRY(open_entries(&saved->with, &saved->with.bases[s], 0));
        /* The resampler's latest inputs may come from the log's last windows. */
        TRY(open_entries(&saved->with, windows,
                         max64(0, logged(saved, windows) - RAW_ROWS / hop - 1)));
    }
    return SONOPOD_OK;
}

static int differ(const double *a, const double *b, int64_t count, double tolerance)
{
    for (int64_t i = 0; i < count; i++)
        if (!(fabs(a[i] - b[i]) <= tolerance))
            return 1;
    return 0;
}

/* What keeps a run with this layout from continuing the stored one; NULL if nothing does. */
static const char *change_from(const layout *stored, const layout *now)
{
    const sonopod_surface *a = &stored->surface, *b = &now->surface;
    const sonopod_medium *m = &stored->medium, *n = &now->medium;
    if (m->c0 != n->c0 || m->rho0 != n->rho0 || m->p0 != n->p0 || differ(m->U0, n->U0, 3, 0))
        return "the medium has changed";
    int relabelled = 0;
    for (int field = 0; field < SONOPOD_FIELDS; field++)
        relabelled |= strcmp(stored->labels[field].name, now->labels[field].name) != 0 ||
                      strcmp(stored->labels[field].unit, now->labels[field].unit) != 0;
    if ((stored->streams & ~SONOPOD_BIT(DEFORMATION)) != now->streams || relabelled)
        return "the choice of fields has changed";
    if (stored->tolerance != now->tolerance || stored->field_tolerance != now->field_tolerance)
        return "a tolerance has changed";
    const double speed = 1e-6 * m->c0, length = 1e-5 * stored->radius;
    int changed = a->faces != b->faces || a->zones != b->zones || !a->solid != !b->solid ||
                  sonopod_surface_moves(a) != sonopod_surface_moves(b) ||
                  motions_differ(&a->motion, &b->motion, stored->radius, speed) ||
                  symmetries_differ(&a->symmetry, &b->symmetry, stored->middle, stored->radius,
                                    10 * length) ||
                  differ(a->centres, b->centres, 3 * a->faces, length);
    for (int64_t i = 0; !changed && i < a->faces; i++)
        changed = a->zone[i] != b->zone[i] ||
                  differ(a->areas + 3 * i, b->areas + 3 * i, 3, 1e-4 * face_area(a, i));
    if (changed)
        return "the surface has changed";
    /* Last, since its default follows the surface. */
    return differ(&stored->nearest, &now->nearest, 1, 1e-4 * now->nearest) ? "nearest has changed"
                                                                           : NULL;
}

static sonopod_status get_bases(stream *owner, opened_checkpoint *saved)
{
    owner->basis_records = logged(saved, &saved->with.bases[owner->id]);
    for (int64_t t = 0; t < owner->share.count; t++) {
        basis_reader reader = {0};
        const sonopod_status status = basis_replay(&saved->with, owner->id, owner->share.first + t,
                                                   owner->basis_records, &reader);
        owner->bases[t] = reader.modes;
        TRY(status);
    }
    return SONOPOD_OK;
}

static sonopod_status get_stream(sonopod_recorder *self, int id, opened_checkpoint *saved)
{
    stream *owner = &self->streams[id];
    owner->first = saved->common.first[id];
    owner->waiting.filled = saved->common.filled[id];
    owner->restarts = saved->common.restarts[id];
    stream_note_restart(
        owner, (int64_t)((self->state.totals.time - saved->with.origin) / self->shape.step) +
                   (resampler_filters(self->to_uniform) ? MOST_HELD_BACK / 2 : 0));
    if (self->modes[id])
        self->modes[id]->ledger = saved->common.ledgers[id];
    TRY(get_bases(owner, saved));
    return owner->waves ? get_bases(owner->waves, saved) : SONOPOD_OK;
}

static sonopod_status get_state(sonopod_recorder *self, opened_checkpoint *saved)
{
    const common_state *common = &saved->common;
    pressure_history *history = &self->far_field.history;
    self->state = common->state;
    if (team_rank(self->ranks) > 0)
        memset(self->state.filtered, 0, sizeof self->state.filtered);
    if (history->signals)
        get_pressure_history(history, &saved->state);
    TRY(get_latest_step(self, &saved->state));
    resampler_load(self->to_uniform, &saved->state);
    TRY(checkpoint_status(&saved->state));
    history->first = common->history_first;
    history->radiated = common->history;
    history->proved = common->proved;
    for (int s = 0; s < STREAMS; s++) {
        saved->windows[s] = logged(saved, &saved->with.windows[s]);
        if (has_stream(&self->shape, s))
            TRY(get_stream(self, s, saved));
    }
    return get_waiting(self, &saved->with, saved->windows, &saved->state);
}

static sonopod_status get_intake(sonopod_recorder *self, opened_checkpoint *saved)
{
    if (saved->held.left > 0)
        TRY(held_get(&self->held, self->owned, self->shape.surface.faces, &saved->held));
    return checkpoint_status(&saved->held);
}

static sonopod_status continue_run(sonopod_recorder *self, const sonopod_surface *surface,
                                   opened_checkpoint *saved)
{
    self->settling = saved->intake.settling != 0;
    if (!self->settling)
        TRY(team_agree(self->ranks,
                       layout_take_over(&self->memory, &saved->with.shape, &self->shape)));
    TRY(team_agree(self->ranks, take_share(self, surface)));
    TRY(team_agree(self->ranks, get_intake(self, saved)));
    TRY(team_agree(self->ranks, track_load(self, &saved->file,
                                           self->settling ? NULL : &saved->with.shape.surface)));
    TRY(set_up(self, first_band(&self->settings).step, self->settling ? NULL : saved->common.hops));
    if (self->settling)
        return SONOPOD_OK;
    TRY(team_agree(self->ranks, get_state(self, saved)));
    self->watch = saved->intake.watch;
    self->far_field.origin = saved->with.origin;
    self->settled_from =
        (int64_t)((self->state.totals.time - saved->with.origin) / self->shape.step) +
        MOST_HELD_BACK / 2;
    self->saved = self->state;
    self->saved_bytes = saved->with.size - saved->file.size;
    journal_continue(&self->files, &saved->starts, &saved->file.start, &self->state.totals,
                     self->saved_bytes);
    self->begun = 1;
    return restore_modes(self, saved->path, &saved->file.start, &saved->with, saved->windows);
}

/* Writing out the default that the record has is no change, and nor is the reverse. */
static int changes_fmax(const sonopod_recorder *self, const opened_checkpoint *saved)
{
    const double asked = self->settings.fmax, wanted = asked > 0 ? asked : self->shape.fmax;
    return asked != saved->intake.asked_fmax && fabs(wanted / saved->with.shape.fmax - 1) > 1e-4;
}

sonopod_status resume(sonopod_recorder *self, const sonopod_surface *surface, const char *path)
{
    opened_checkpoint saved = {.path = path};
    sonopod_status status = team_agree(self->ranks, open_saved(self->files.folder, path, &saved));
    const char *obstacle = status ? sonopod_error()
                           : changes_fmax(self, &saved)
                               ? "fMax has changed"
                               : change_from(&saved.with.shape, &self->shape);
    if (status == SONOPOD_BAD_FILE || (!status && obstacle)) {
        self->notice = pool_format(
            &self->memory,
            "cannot continue from %s: %s. A new record begins; the earlier one stays as it is",
            path, obstacle);
        status = team_agree(self->ranks, pool_status(&self->memory));
    } else if (!status) {
        status = continue_run(self, surface, &saved);
    }
    pool_free(&saved.with.memory);
    log_close(&saved.file);
    starts_close(&saved.starts);
    pool_free(&saved.memory);
    return status;
}
