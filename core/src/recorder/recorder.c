/* The recorder's public calls. */
#include "recorder/recorder.h"

#include <math.h>

sonopod_status sonopod_recorder_push(sonopod_recorder *recorder, double time, const double *p,
                                     const double *rho, const double *U)
{
    return push_steps(recorder, (time_steps){1, &time, p, rho, U});
}

static sonopod_status save(sonopod_recorder *self, const char *checkpoint)
{
    TRY(earlier_failure(self));
    if (self->settling)
        TRY(record_held_steps(self));
    if (self->state.totals.steps == 0)
        return SONOPOD_OK;
    TRY(write_tail(self, checkpoint ? BEFORE_CHECKPOINT : PLAIN_TAIL));
    return checkpoint ? write_checkpoint(self, checkpoint) : SONOPOD_OK;
}

sonopod_status sonopod_recorder_save(sonopod_recorder *recorder, const char *checkpoint)
{
    const numerics_guard guard = enter_numerics();
    const sonopod_status status = save(recorder, checkpoint);
    leave_numerics(&guard);
    return status;
}

static sonopod_status create(sonopod_recorder *self, const char *folder,
                             const sonopod_surface *surface, const sonopod_medium *medium,
                             const sonopod_settings *settings)
{
    TRY(team_agree(self->ranks, check_settings(surface, medium, settings)));
    self->settings = *settings;
    self->settings.no_acoustics = self->settings.resume = NULL;
    TRY(team_agree(self->ranks,
                   plan_layout(&self->memory, surface, medium, settings, &self->shape)));
    TRY(journal_open(&self->memory, folder, self->ranks, &self->files));
    if (settings->resume)
        TRY(resume(self, surface, settings->resume));
    else if (self->files.follows_others)
        self->notice = "there is no checkpoint to continue from, so a new record begins. The "
                       "earlier one stays on disk, and counts up to where the new one begins";
    if (settings->resume && !self->notice)
        return SONOPOD_OK;
    TRY(check_band(settings));
    self->settling = settings->step_varies && settings->fmax == 0;
    TRY(team_agree(self->ranks, take_share(self, surface)));
    return set_up(self, first_band(settings).step, NULL);
}

sonopod_status sonopod_recorder_create(const char *folder, const sonopod_surface *surface,
                                       const sonopod_medium *medium,
                                       const sonopod_settings *settings, const sonopod_ranks *ranks,
                                       sonopod_recorder **recorder)
{
    pool memory = {0};
    sonopod_recorder *self = NEW(&memory, 1, sonopod_recorder);
    sonopod_status status = team_agree(ranks, pool_status(&memory));
    if (self) {
        self->memory = memory;
        self->transport = ranks ? *ranks : (sonopod_ranks){.size = 1};
        self->ranks = &self->transport;
    }
    const numerics_guard guard = enter_numerics();
    if (!status)
        status = create(self, folder, surface, medium, settings);
    leave_numerics(&guard);
    if (status)
        sonopod_recorder_destroy(self);
    *recorder = status ? NULL : self;
    return status;
}

const int64_t *sonopod_recorder_faces(const sonopod_recorder *recorder, int64_t *count)
{
    *count = recorder->share.faces;
    return recorder->owned;
}

sonopod_recorder_report sonopod_recorder_describe(const sonopod_recorder *recorder)
{
    const layout *shape = &recorder->shape;
    const summary *totals = &recorder->state.totals, *saved = &recorder->saved.totals;
    int shown = ACOUSTIC;
    while (!has_stream(shape, shown))
        shown--;
    const stream *chief = &recorder->streams[shown];
    const time_steps waiting = recorder->settling ? held_view(&recorder->held) : (time_steps){0};
    sonopod_recorder_report report = {.fmax = shape->fmax,
                                      .rate = 1 / shape->step,
                                      .tiles = shape->tiles.count,
                                      .hop = chief->hop,
                                      .emitters = recorder->emitters,
                                      .memory = recorder->most_memory,
                                      .steps = max64(waiting.count, totals->steps),
                                      .time = waiting.count > 0 ? waiting.times[waiting.count - 1]
                                                                : totals->time,
                                      .longest_step = totals->longest_step,
                                      .windows = chief->first / max64(chief->hop, 1),
                                      .bytes = recorder->saved_bytes,
                                      .ratio = summary_ratio(saved, shape, recorder->saved_bytes),
                                      .band_error = saved->band_error,
                                      .nearest = shape->nearest,
                                      .notice = recorder->notice};
    for (int field = 0; field < SONOPOD_FIELDS; field++)
        for (int derivative = 0; derivative <= (field != SONOPOD_RHO); derivative++)
            report.field_error =
                fmax(report.field_error, summary_field_error(saved, field, derivative));
    return report;
}

void sonopod_recorder_destroy(sonopod_recorder *recorder)
{
    if (!recorder)
        return;
    tear_down(recorder);
    held_free(&recorder->held);
    track_free(&recorder->track);
    journal_close(&recorder->files);
    pool_free(&recorder->memory);
}
