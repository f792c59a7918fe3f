/* A record's course through the solver's run: when it begins, samples, saves and ends. */
#include "coupling/coupling.h"

#include <libgen.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "recorder/recorder.h"
#include "sonopod/fail.h"

sonopod_status sonopod_coupling_create(const char *folder, const sonopod_medium *medium,
                                       const sonopod_settings *settings, int saved_fields,
                                       const sonopod_solver *solver, sonopod_coupling **coupling)
{
    *coupling = NULL;
    TRY(sonopod_medium_validate(medium));
    pool memory = {0};
    sonopod_coupling *self = NEW(&memory, 1, sonopod_coupling);
    const char *path = pool_format(&memory, "%s", folder), *reason = settings->no_acoustics;
    char *name = pool_format(&memory, "%s", folder);
    reason = reason ? pool_format(&memory, "%s", reason) : NULL;
    const sonopod_label *labels =
        settings->labels ? pool_copy(&memory, settings->labels, SONOPOD_FIELDS, sizeof *labels)
                         : NULL;
    solver_link spare; /* lets a rank that is out of memory tell the others */
    const sonopod_status status = link_solver(&memory, solver, self ? &self->solver : &spare);
    if (status || !self) {
        pool_free(&memory);
        return status;
    }
    *self = (sonopod_coupling){.memory = memory,
                               .solver = self->solver,
                               .ranks = &self->solver.ranks,
                               .folder = path,
                               .name = basename(name),
                               .medium = *medium,
                               .settings = *settings,
                               .schedule = {.start = -INFINITY, .end = INFINITY},
                               .saved_fields = saved_fields};
    self->settings.no_acoustics = reason;
    self->settings.labels = labels;
    *coupling = self;
    return SONOPOD_OK;
}

sonopod_status sonopod_coupling_set_schedule(sonopod_coupling *coupling,
                                             const sonopod_schedule *schedule)
{
    const sonopod_observers *given = &schedule->observers;
    sonopod_observers copy = {0};
    sonopod_status status = SONOPOD_OK;
    for (int64_t i = 0; !status && i < given->count; i++)
        status = sonopod_observers_add(&copy, given->items[i].name, given->items[i].xyz);
    status = team_agree(coupling->ranks, status);
    sonopod_observers_free(status ? &copy : &coupling->schedule.observers);
    if (!status) {
        coupling->schedule = *schedule;
        coupling->schedule.observers = copy;
    }
    return status;
}

/* Saved times are far apart, so they must meet the schedule all but exactly. */
static double margin(const sonopod_coupling *self, const sonopod_instant *now)
{
    return (self->saved_fields ? 1e-3 : 0.5) * now->step;
}

static int is_due_at(const sonopod_coupling *self, const sonopod_instant *now, double time)
{
    return (self->pushed || time >= self->schedule.start - margin(self, now)) &&
           time <= self->schedule.end + margin(self, now);
}

static int is_due(const sonopod_coupling *self, double time)
{
    return is_due_at(self, &self->now, time);
}

int sonopod_coupling_samples(const sonopod_coupling *coupling, const sonopod_instant *now)
{
    return is_due_at(coupling, now, now->time);
}

double planned_end(const sonopod_coupling *self)
{
    return fmin(self->schedule.end, self->now.end != 0 ? self->now.end : INFINITY);
}

sonopod_coupling_state sonopod_coupling_describe(const sonopod_coupling *coupling, int64_t index)
{
    const int unbroken = coupling->saved_fields || index <= coupling->pushed_index + 1;
    return (sonopod_coupling_state){coupling->pushed && unbroken, coupling->broken};
}

/* Rank 0's, on every rank. */
static sonopod_status share_path(team ranks, pool *memory, const char *path, char **copy)
{
    int64_t size = ranks->rank == 0 && path ? (int64_t)strlen(path) + 1 : 0;
    team_broadcast(ranks, 0, &size, sizeof size);
    *copy = NULL;
    if (size == 0)
        return SONOPOD_OK;
    *copy = ranks->rank == 0 ? pool_copy(memory, path, size, 1) : NEW(memory, size, char);
    TRY(team_agree(ranks, pool_status(memory)));
    team_broadcast(ranks, 0, *copy, size);
    return SONOPOD_OK;
}

sonopod_status present_settings(const sonopod_coupling *self, sonopod_settings *settings)
{
    *settings = self->settings;
    if (further_leads(self))
        further_settings(self->further, settings);
    settings->step = self->now.step;
    settings->resume = self->resume;
    const double duration = planned_end(self) - fmax(self->schedule.start, self->now.time);
    settings->duration = self->saved_fields || isinf(duration) ? 0 : fmax(duration, 0);
    return band_of_mesh(self, &settings->fmax_limit);
}

static void leave_folder(sonopod_coupling *self)
{
    further_close(self);
    sampler_free(&self->sampler);
    sonopod_recorder_destroy(self->recorder);
    self->recorder = NULL;
    journal_close(&self->hold);
    self->hold = (journal){0};
}

/* A solver may restart at a rounded time, such as the name of its folder. */
static sonopod_status set_clock(sonopod_coupling *self, const sonopod_recorder_report *report)
{
    self->clock_offset = report->time - self->started_at;
    const double step = fmax(self->now.step, report->longest_step);
    /* A further field that was outdated at the save ends a step earlier. */
    if (further_leads(self) && self->clock_offset < -self->now.step / 2 &&
        self->clock_offset > -1.5 * step)
        self->clock_offset = 0;
    if (fabs(self->clock_offset) > step / 2)
        return FAIL(SONOPOD_BAD_INPUT, "%s was written at time %g. Delete it to begin a new record",
                    self->resume, report->time);
    return SONOPOD_OK;
}

sonopod_status open_recorder(sonopod_coupling *self)
{
    if (self->saved_fields && self->now.step == 0)
        return FAIL(SONOPOD_BAD_INPUT, "a record needs more than one saved time");
    sonopod_settings settings;
    TRY(present_settings(self, &settings));
    /* The walls' motion may be known only late, and then the observers are not worth the run. */
    const sonopod_status unheard = check_observers(self, &self->surface, self->now.time);
    if (self->steps_seen == 0 || self->now.index <= SONOPOD_STEPS_TO_MEASURE || self->saved_fields)
        TRY(unheard);
    if (unheard)
        log_warning(self, "%s will not write its observers' sound: %s", self->name,
                    sonopod_error());

    leave_folder(self);
    if (self->cell_sizes)
        self->surface.cell_sizes = self->cell_sizes;
    TRY(sonopod_recorder_create(self->folder, &self->surface, &self->medium, &settings, self->ranks,
                                &self->recorder));
    const sonopod_recorder_report report = sonopod_recorder_describe(self->recorder);
    self->opened_step = settings.step;
    self->logged_band = report.fmax;
    log_news(self);
    if (report.steps == 0)
        self->resume = NULL;
    else
        TRY(set_clock(self, &report));
    log_plan(self);
    log_resolution(self, report.fmax);
    return SONOPOD_OK;
}

/* What the recorder would refuse of the settings. Only rank 0's surface is read. */
static sonopod_status check_ahead(const sonopod_coupling *self, const sonopod_surface *surface)
{
    sonopod_settings settings;
    TRY(present_settings(self, &settings));
    sonopod_status status = SONOPOD_OK;
    if (self->ranks->rank == 0)
        status = check_settings(surface, &self->medium, &settings);
    TRY(team_agree(self->ranks, status));
    /* A record that is continued may take longer steps than a new one. */
    return self->resume ? SONOPOD_OK : check_band(&settings);
}

/* For walls whose motion is not yet known, as they stand now. */
static sonopod_status check_walls(sonopod_coupling *self, int with_observers)
{
    sonopod_shape *shape = NULL;
    sonopod_status status = walls_at_rest(self, &shape);
    sonopod_surface walls = shape ? *sonopod_shape_surface(shape) : (sonopod_surface){0};
    walls.symmetry = self->surface.symmetry;
    const sonopod_surface *resting = shape ? &walls : NULL;
    if (!status)
        status = check_ahead(self, resting);
    const sonopod_status unheard =
        !status && with_observers ? check_observers(self, resting, 0) : SONOPOD_OK;
    sonopod_shape_destroy(shape);
    /* Observers are placed at time 0, and travel with a body in flight. */
    if (self->now.time == 0)
        TRY(unheard);
    if (unheard)
        log_warning(self, "unless the walls have travelled since time 0, %s", sonopod_error());
    return status;
}

static sonopod_status check_source(const sonopod_coupling *self)
{
    if (!self->walls.given && self->surface.faces == 0)
        return FAIL(SONOPOD_BAD_INPUT, "set a surface or walls before the start");
    const char *reason = self->settings.no_acoustics;
    if (reason &&
        ((!self->settings.fields && !self->further_count) || self->schedule.observers.count > 0))
        return FAIL(SONOPOD_BAD_INPUT, "there can be no far field: %s", reason);
    if (reason && strcmp(reason, SONOPOD_MODES_ALONE) != 0)
        log_warning(self, "the model will give POD and DMD but no far field: %s", reason);
    return SONOPOD_OK;
}

sonopod_status sonopod_coupling_check(sonopod_coupling *coupling, const sonopod_instant *now)
{
    coupling->now = *now;
    TRY(check_source(coupling));
    if (coupling->walls.given)
        return check_walls(coupling, 0); /* a dry run's mesh may be another */
    TRY(check_observers(coupling, &coupling->surface, 0));
    return check_ahead(coupling, &coupling->surface);
}

static sonopod_status start(sonopod_coupling *self, const char *checkpoint)
{
    const sonopod_instant *now = &self->now;
    TRY(check_medium(self));
    if (planned_end(self) < self->schedule.start)
        log_warning(self, "the run ends before startTime %g, and records nothing",
                    self->schedule.start);
    const int continues =
        checkpoint && is_due(self, now->time + now->step) && access(checkpoint, F_OK) == 0;
    char *resume = NULL;
    TRY(share_path(self->ranks, &self->memory, continues ? checkpoint : NULL, &resume));
    self->resume = resume;
    if (self->walls.given && resume)
        TRY(walls_resume(self));
    /* Points read from a file may be rounded, so a motion is measured from the first step on. */
    if (self->walls.given && !self->walls.may_move)
        TRY(walls_follow(self, 0));
    if (now->time >= self->schedule.end)
        return SONOPOD_OK;
    /* A further field's kind may be known only after the first step. */
    if (sonopod_coupling_surface(self) && !further_leads(self))
        return open_recorder(self);
    TRY(self->walls.given ? check_walls(self, 1) : check_ahead(self, &self->surface));
    return journal_open(&self->memory, self->folder, self->ranks, &self->hold);
}

sonopod_status sonopod_coupling_start(sonopod_coupling *coupling, const sonopod_instant *now,
                                      const char *checkpoint)
{
    coupling->now = *now;
    coupling->started_at = now->time;
    TRY(check_source(coupling));
    if (!coupling->saved_fields)
        return start(coupling, coupling->ranks->rank == 0 ? checkpoint : NULL);
    if (team_count(coupling->ranks, access(coupling->folder, F_OK) == 0))
        return FAIL(SONOPOD_BAD_INPUT,
                    "%s exists, and the saved times would replace its record. Move it away, or "
                    "rename the function object",
                    coupling->folder);
    return SONOPOD_OK;
}

static sonopod_status note_failure(sonopod_coupling *self, sonopod_status status)
{
    self->broken |= status != SONOPOD_OK;
    return status;
}

sonopod_status push_sample(sonopod_coupling *self, sonopod_recorder *recorder, sampler *values,
                           sampled_values what)
{
    if (!values->offsets) {
        int64_t count = 0;
        const int64_t *faces = sonopod_recorder_faces(recorder, &count);
        TRY(sampler_build(values, &self->solver, what, self->surface.faces, faces, count,
                          &self->weights));
    }
    TRY(sampler_read(values, &self->solver));
    TRY(walls_place(self, recorder));
    const int unused = self->surface.solid && what.further < 0 && !self->settings.wall_stress;
    const double *U = unused ? NULL : values->U;
    TRY(note_failure(self, sonopod_recorder_push(recorder, self->now.time + self->clock_offset,
                                                 values->p, values->rho, U)));
    self->unsaved = self->unfinished = 1;
    return SONOPOD_OK;
}

/* A coupling started at a write time may have resumed from that very time. */
static int is_new_time(const sonopod_coupling *self)
{
    return !self->resume || self->now.time > self->started_at;
}

static sonopod_status record_step(sonopod_coupling *self)
{
    /* The band suits the step at the first sample, which need not be that at the solver's start. */
    if (!self->recorder || (!self->pushed && !self->resume && self->now.step != self->opened_step))
        TRY(open_recorder(self));
    if (self->saved_fields && !self->pushed)
        TRY(check_medium(self));
    if (is_new_time(self) && !further_leads(self))
        TRY(push_sample(self, self->recorder, &self->sampler,
                        (sampled_values){-1, SONOPOD_FLOW_VALUES}));
    self->pushed = 1;
    self->pushed_index = self->now.index;
    log_news(self);
    return SONOPOD_OK;
}

int sonopod_coupling_watches(const sonopod_coupling *coupling, const sonopod_instant *now)
{
    return (coupling->steps_seen == 0 || now->index != coupling->seen_index) &&
           now->time <= coupling->schedule.end + margin(coupling, now);
}

sonopod_status begin_new_record(sonopod_coupling *self)
{
    if (self->pushed)
        TRY(sonopod_coupling_finish(self));
    self->resume = NULL;
    self->clock_offset = self->opened_step = 0; /* no step is 0, so the recorder is made anew */
    self->pushed = 0;
    return SONOPOD_OK;
}

static sonopod_status step(sonopod_coupling *self, const sonopod_instant *now)
{
    self->steps_seen++;
    self->seen_index = now->index;
    if (self->pushed && !(self->recorder && sonopod_coupling_describe(self, now->index).current)) {
        log_warning(self, "time steps have passed since %s last recorded, so a new record begins",
                    self->name);
        TRY(begin_new_record(self));
        walls_interrupt(self);
    }
    const int due = is_due(self, now->time);
    if (now->fault)
        TRY(refuse_or_warn(self, FAIL(SONOPOD_BAD_INPUT, "%s", now->fault),
                           due || self->steps_seen == 1));
    if (self->walls.given)
        TRY(walls_follow(self, due));
    if (due && sonopod_coupling_surface(self))
        return record_step(self);
    self->resume = NULL; /* a step has been missed */
    return SONOPOD_OK;
}

static int holds_present(const sonopod_coupling *self)
{
    return self->recorder && self->pushed && self->pushed_index == self->now.index;
}

sonopod_status sonopod_coupling_step(sonopod_coupling *coupling, const sonopod_instant *now)
{
    coupling->now = *now;
    const int watches = sonopod_coupling_watches(coupling, now);
    if (!watches && coupling->further_count == 0)
        return SONOPOD_OK;
    const numerics_guard guard = enter_numerics();
    sonopod_status status = watches ? step(coupling, now) : SONOPOD_OK;
    if (!status && holds_present(coupling) && is_new_time(coupling))
        status = further_push(coupling);
    leave_numerics(&guard);
    return status;
}

static sonopod_status save(sonopod_coupling *self, const char *checkpoint)
{
    TRY(note_failure(self, sonopod_recorder_save(self->recorder, checkpoint)));
    TRY(note_failure(self, further_save(self, checkpoint)));
    self->unsaved = 0;
    self->grown = 1;
    log_news(self);
    log_progress(self);
    return SONOPOD_OK;
}

static sonopod_status save_with_checkpoint(sonopod_coupling *self, pool *scratch, const char *given)
{
    char *checkpoint = NULL;
    TRY(share_path(self->ranks, scratch, given, &checkpoint));
    sonopod_status status = SONOPOD_OK;
    if (checkpoint && self->ranks->rank == 0) {
        char *copy = pool_format(scratch, "%s", checkpoint);
        status = copy ? sonopod_make_folders(dirname(copy)) : pool_status(scratch);
    }
    TRY(note_failure(self, team_agree(self->ranks, status)));
    return save(self, checkpoint);
}

sonopod_status sonopod_coupling_save(sonopod_coupling *coupling, const char *checkpoint)
{
    if (holds_present(coupling) && !coupling->saved_fields) {
        pool scratch = {0};
        const sonopod_status status = save_with_checkpoint(coupling, &scratch, checkpoint);
        pool_free(&scratch);
        return status;
    }
    if (coupling->ranks->rank == 0 && checkpoint)
        unlink(checkpoint);
    return is_due(coupling, coupling->now.time) ? SONOPOD_OK : sonopod_coupling_finish(coupling);
}

sonopod_status sonopod_coupling_rescue(sonopod_coupling *coupling)
{
    return coupling->unsaved ? save(coupling, NULL) : SONOPOD_OK;
}

sonopod_status sonopod_coupling_finish(sonopod_coupling *coupling)
{
    TRY(sonopod_coupling_rescue(coupling));
    if (coupling->unfinished)
        write_results(coupling, 1);
    if (coupling->walls.awaited && coupling->surface.faces == 0)
        log_warning(coupling,
                    "nothing was recorded on '%s': on a dynamic mesh the walls' motion takes three "
                    "time steps to measure",
                    coupling->walls.part.polygons.zone_names[0]);
    coupling->unfinished = coupling->walls.awaited = 0;
    return SONOPOD_OK;
}

sonopod_status sonopod_coupling_release(sonopod_coupling *coupling)
{
    TRY(sonopod_coupling_finish(coupling));
    leave_folder(coupling);
    return SONOPOD_OK;
}

void sonopod_coupling_destroy(sonopod_coupling *coupling)
{
    if (!coupling)
        return;
    leave_folder(coupling);
    sonopod_observers_free(&coupling->schedule.observers);
    bytes_free(&coupling->weights);
    bytes_free(&coupling->cells);
    pool_free(&coupling->walls.part.memory);
    pool_free(&coupling->walls.route.memory);
    pool_free(&coupling->surface_memory);
    pool_free(&coupling->memory);
}
