/* The texts for the solver's log. */
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "coupling/coupling.h"
#include "recorder/recorder.h"

static void say(const sonopod_coupling *self, int is_warning, const char *format, va_list arguments)
{
    char text[8 * MESSAGE_SIZE];
    vsnprintf(text, sizeof text, format, arguments);
    if (self->solver.calls.log && self->ranks->rank == 0)
        self->solver.calls.log(self->solver.calls.context, is_warning, text);
}

void log_warning(const sonopod_coupling *self, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say(self, 1, format, arguments);
    va_end(arguments);
}

void log_text(const sonopod_coupling *self, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say(self, 0, format, arguments);
    va_end(arguments);
}

sonopod_status refuse_or_warn(sonopod_coupling *self, sonopod_status status, int binding)
{
    if (!status || binding)
        return status;
    if (!self->warned_of_fault)
        log_warning(self, "%s. If that is still so at startTime, the run will stop",
                    sonopod_error());
    self->warned_of_fault = 1;
    return SONOPOD_OK;
}

void log_plan(const sonopod_coupling *self)
{
    const sonopod_recorder_report report = sonopod_recorder_describe(self->recorder);
    const sonopod_settings *settings = &self->settings;
    const double *omega = self->surface.motion.omega, *velocity = self->surface.motion.velocity;
    const layout *shape = &self->recorder->shape;
    char motion[160] = "", sound[40] = "none", fields[4 * SONOPOD_LABEL_SIZE] = "none",
         continued[60] = "";
    if (self->surface.motion.unsteady)
        snprintf(motion, sizeof motion, "    motion     not steady; followed at every step\n");
    else if (sonopod_surface_moves(&self->surface))
        snprintf(motion, sizeof motion,
                 "    motion     omega (%g %g %g) rad/s, velocity (%g %g %g) m/s\n", omega[0],
                 omega[1], omega[2], velocity[0], velocity[1], velocity[2]);
    if (!settings->no_acoustics)
        snprintf(sound, sizeof sound, "within %g dB", settings->tolerance);
    size_t length = 0;
    for (sonopod_field field = 0; field < SONOPOD_FIELDS; field++)
        if (has_stream(shape, field))
            length += (size_t)snprintf(fields + length, sizeof fields - length, "%s ",
                                       sonopod_field_label(shape->labels, field).name);
    if (length > 0)
        snprintf(fields + length, sizeof fields - length, "within %g%%",
                 100 * settings->field_tolerance);
    if (self->resume)
        snprintf(continued, sizeof continued, ", continued from time %g", report.time);
    log_text(self,
             "sonopod %s:\n"
             "    %-10s %" PRId64 " %s, %" PRId64 " zone(s), %" PRId64 " tile(s)\n"
             "%s"
             "    band       up to %g Hz, sampled at %g Hz\n"
             "    far field  %s\n"
             "    fields     %s\n"
             "    memory     at most %.3g MB on a rank\n"
             "    model      %s%s",
             self->name, self->surface.volume ? "volume" : "surface", self->surface.faces,
             self->surface.volume ? "cells" : "faces", self->surface.zones, report.tiles, motion,
             report.fmax, report.rate, sound, fields, 1e-6 * (double)report.memory, self->folder,
             continued);
}

void log_field_plan(const sonopod_coupling *self, const further_field *field)
{
    const sonopod_recorder_report report = sonopod_recorder_describe(field->recorder);
    log_text(self, "sonopod %s: also %s, %s, in at most %.3g MB more on a rank", self->name,
             field->name, report.steps > 0 ? "continued" : "from now on",
             1e-6 * (double)report.memory);
}

void log_news(sonopod_coupling *self)
{
    const sonopod_recorder_report report = sonopod_recorder_describe(self->recorder);
    if (report.notice && strncmp(report.notice, self->logged_notice, MESSAGE_SIZE - 1) != 0) {
        snprintf(self->logged_notice, MESSAGE_SIZE, "%s", report.notice);
        log_warning(self, "%s: %s", self->name, report.notice);
    }
    if (report.fmax != self->logged_band) {
        self->logged_band = report.fmax;
        log_text(self, "sonopod %s: the band is now up to %g Hz, sampled at %g Hz", self->name,
                 report.fmax, report.rate);
    }
    const double rounding = 2.5e-4;
    if (!self->warned_of_step && report.longest_step > 0 &&
        report.fmax > resolved_by(report.longest_step) * (1 + rounding)) {
        self->warned_of_step = 1;
        log_warning(self, "a time step of %g s is too long for fMax %g: it resolves only %g Hz",
                    report.longest_step, report.fmax, resolved_by(report.longest_step));
    }
}

void log_progress(const sonopod_coupling *self)
{
    const sonopod_recorder_report report = sonopod_recorder_describe(self->recorder);
    char sound[64] = "", fields[64] = "";
    if (report.band_error > 0)
        snprintf(sound, sizeof sound, ", far-field error %.2g dB", report.band_error);
    else if (!self->settings.no_acoustics)
        snprintf(sound, sizeof sound, ", far-field error not yet measured");
    if (self->settings.fields & SONOPOD_ALL_FIELDS)
        snprintf(fields, sizeof fields, ", field error %.2f%%", 100 * report.field_error);
    if (!self->schedule.quiet)
        log_text(self, "sonopod %s: %" PRId64 " samples in %.3g MB, ratio %.1f%s%s", self->name,
                 report.steps, 1e-6 * (double)report.bytes, report.ratio, sound, fields);
}

enum { FIGURES_SIZE = 160 };

/* Such as "200.1 400.2 Hz (moved 0.3)". */
static void list_figures(const double *values, int64_t count, double change, double factor,
                         const char *unit, char text[FIGURES_SIZE])
{
    int length = 0;
    for (int64_t i = 0; i < count; i++)
        length +=
            snprintf(text + length, FIGURES_SIZE - (size_t)length, "%.4g ", factor * values[i]);
    length +=
        snprintf(text + length, FIGURES_SIZE - (size_t)length, "%s", count > 0 ? unit : "none");
    if (!isnan(change))
        snprintf(text + length, FIGURES_SIZE - (size_t)length, " (moved %.2g)", factor * change);
}

static void log_recorder_modes(const sonopod_coupling *self, const sonopod_recorder *recorder)
{
    for (sonopod_field field = 0; !self->schedule.quiet && field < SONOPOD_FIELDS; field++) {
        const sonopod_leading_modes modes = sonopod_recorder_leading_modes(recorder, field);
        char energies[FIGURES_SIZE], frequencies[FIGURES_SIZE];
        list_figures(modes.energy_share, modes.energies, modes.energy_change, 100, "%", energies);
        list_figures(modes.frequency, modes.frequencies, modes.frequency_change, 1, "Hz",
                     frequencies);
        if (modes.energies > 0)
            log_text(self, "sonopod %s: %s from %g to %g s%s: POD energies %s, DMD frequencies %s",
                     self->name, sonopod_field_label(recorder->shape.labels, field).name,
                     modes.start, modes.end, modes.after_start_up ? ", after the start-up" : "",
                     energies, frequencies);
    }
}

void log_modes(const sonopod_coupling *self)
{
    log_recorder_modes(self, self->recorder);
    for (int i = 0; i < self->further_count; i++)
        if (self->further[i].recorder)
            log_recorder_modes(self, self->further[i].recorder);
}
