/* What is written beside the model during the run: the observers' sound, and the tables. */
#include <limits.h>
#include <stdio.h>

#include "coupling/coupling.h"
#include "recorder/recorder.h"
#include "sonopod/acoustics.h"
#include "sonopod/model.h"
#include "sonopod/output.h"

static void warn_of_skipped(void *context, const char *why)
{
    const sonopod_coupling *self = context;
    log_warning(self, "%s skips an observer: %s", self->name, why);
}

static sonopod_status skip_near(const sonopod_coupling *self, const sonopod_source *source,
                                sonopod_observers *kept)
{
    return sonopod_fwh_skip_near(source, &self->schedule.observers, NULL, warn_of_skipped,
                                 (void *)self, kept);
}

sonopod_status check_observers(const sonopod_coupling *self, const sonopod_surface *surface,
                               double time)
{
    sonopod_observers kept = {0};
    sonopod_status status = SONOPOD_OK;
    if (self->ranks->rank == 0 && self->schedule.observers.count > 0) {
        const sonopod_source planned = {.surface = surface,
                                        .samples = 1,
                                        .start = time,
                                        .clearance = planned_nearest(surface, &self->settings)};
        status = skip_near(self, &planned, &kept);
        if (!status)
            status = sonopod_fwh_check(surface, &self->medium, time, time, &kept, NULL);
    }
    sonopod_observers_free(&kept);
    return team_agree(self->ranks, status);
}

static sonopod_status write_levels(const sonopod_coupling *self, const sonopod_sound *sound,
                                   int *settled)
{
    const sonopod_schedule *schedule = &self->schedule;
    sonopod_spectrum_settings settings = {.reference = schedule->reference,
                                          .centre = schedule->has_centre ? schedule->centre : NULL,
                                          .interval = schedule->stop_within};
    for (int k = 0; k < 3; k++)
        settings.polar_axis[k] = schedule->polar_axis[k];
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s/observers", self->folder);
    pool memory = {0};
    sonopod_overall *overall = NEW(&memory, sound->observers, sonopod_overall);
    sonopod_output *output = NULL;
    sonopod_status status = pool_status(&memory);
    if (!status)
        status = sonopod_output_begin(folder, "fwh", NULL, &output);
    if (!status)
        status = sonopod_sound_tables(sound, &settings, sonopod_output_draft(output), overall);
    if (!status)
        status = sonopod_output_commit(output);
    if (!status) {
        const sonopod_verdict verdict = sonopod_overall_verdict(sound, &settings, overall);
        *settled = schedule->stop_within > 0 && verdict.reached && !self->saved_fields;
        if (!schedule->quiet || *settled)
            log_text(self, "sonopod %s: %s%s", self->name, verdict.text,
                     *settled ? ". That meets stopWithin, so the run ends" : "");
    }
    sonopod_output_close(output);
    pool_free(&memory);
    return status;
}

/* Of the model's latest unbroken stretch. */
static sonopod_status write_sound(const sonopod_coupling *self, int *settled)
{
    sonopod_model *model = NULL;
    sonopod_source *source = NULL;
    sonopod_sound *sound = NULL;
    sonopod_observers kept = {0};
    TRY(sonopod_model_open(self->folder, &model));
    const sonopod_model_info info = sonopod_model_describe(model);
    const sonopod_stretch *latest = &info.stretch[info.stretches - 1];
    sonopod_status status = sonopod_model_source(model, latest->start, latest->end, &source);
    if (!status)
        status = skip_near(self, source, &kept);
    if (!status)
        status = sonopod_fwh(source, &kept, NULL, &sound);
    if (!status)
        status = write_levels(self, sound, settled);
    sonopod_sound_destroy(sound);
    sonopod_observers_free(&kept);
    sonopod_source_close(source);
    sonopod_model_close(model);
    return status;
}

static void write_tables(const sonopod_coupling *self)
{
    if (sonopod_recorder_write_tables(self->recorder) || further_write_tables(self))
        log_warning(self, "%s has not written its tables: %s", self->name, sonopod_error());
    else
        log_modes(self);
}

int write_results(sonopod_coupling *self, int last)
{
    const sonopod_tables tables = self->schedule.tables;
    const int grown = self->grown;
    self->grown = 0;
    const int tables_due =
        tables == SONOPOD_TABLES_AT_SAVES ? grown : tables == SONOPOD_TABLES_AT_END && last;
    if (tables_due && self->recorder)
        write_tables(self);
    log_findings(self, last);
    if (!grown || self->schedule.observers.count == 0)
        return 0;
    int settled = 0;
    if (self->ranks->rank == 0 && write_sound(self, &settled))
        log_warning(self, "%s has not written its observers' sound: %s", self->name,
                    sonopod_error());
    return self->schedule.stop_within > 0 && team_count(self->ranks, settled) > 0;
}

int sonopod_coupling_publish(sonopod_coupling *coupling)
{
    return write_results(coupling, 0);
}
