/* The findings in the solver's log, each once. */
#include <stdio.h>
#include <string.h>

#include "coupling/coupling.h"
#include "findings/resolution.h"
#include "findings/wording.h"

/* Rank 0 reads the model alone, while the others wait. It may read this share of the values that a
 * rank has recorded, which costs about a fiftieth of their recording. */
#define READ_SHARE 0.05

static int is_logged(const sonopod_coupling *self, const sonopod_finding *line)
{
    return (self->logged_findings >> line->kind & 1) != 0;
}

static void log_line(sonopod_coupling *self, const sonopod_finding *line)
{
    log_text(self, "sonopod %s: %s", self->name, line->text);
    self->logged_findings |= 1U << line->kind;
}

void log_resolution(sonopod_coupling *self, double fmax)
{
    if (self->ranks->rank > 0 || self->settings.no_acoustics || self->logged_resolution)
        return;
    self->logged_resolution = 1;
    sonopod_findings found;
    const int64_t coarsest = find_resolution(&self->surface, &self->medium, NULL, &found);
    char text[4 * MESSAGE_SIZE];
    for (int z = 0, used = 0; z < found.zones; z++) {
        const sonopod_zone_findings *zone = found.zone + z;
        char cells[64] = "";
        if (!isnan(zone->cells_resolve))
            snprintf(cells, sizeof cells, "%g Hz in its cells and ",
                     two_digits(zone->cells_resolve));
        if (!isnan(zone->faces_resolve))
            used += snprintf(text + used, sizeof text - (size_t)used,
                             "\n    %-10s %s%g Hz on its faces", self->surface.zone_names[z], cells,
                             two_digits(zone->faces_resolve));
        if (used > 3 * MESSAGE_SIZE || (used > 0 && z + 1 == found.zones)) {
            log_text(self, "sonopod %s: each zone resolves%s", self->name, text);
            used = 0;
        }
    }
    if (found.resolved < fmax) {
        const sonopod_finding line = word_resolution(&self->surface, &found, coarsest, 0);
        log_line(self, &line);
    }
}

/* Before the end, and in a quiet log, only warnings are due. The summary comes with any that is
 * new, and again at the end if it has changed. */
static void log_lines(sonopod_coupling *self, const sonopod_findings *found, int last)
{
    const sonopod_finding *end = found->line + found->lines;
    const int all = last && !self->schedule.quiet;
    int warns = 0;
    for (const sonopod_finding *line = found->line; line < end; line++)
        warns |= line->warning && !is_logged(self, line);
    for (const sonopod_finding *line = found->line; line < end; line++) {
        const int sums_up = line->kind == SONOPOD_SUMMARY;
        const int is_new =
            sums_up ? strcmp(line->text, self->summary.text) != 0 : !is_logged(self, line);
        if (!is_new || !(all || line->warning || (sums_up && warns)))
            continue;
        log_line(self, line);
        if (sums_up)
            self->summary = *line;
    }
}

static sonopod_status examine(sonopod_coupling *self, int64_t steps, int last)
{
    const double recorded = (double)self->surface.faces * (double)steps / self->ranks->size;
    const sonopod_findings_settings settings = {
        .most_values = fmax(SONOPOD_QUICK_VALUES, READ_SHARE * recorded)};
    sonopod_model *model = NULL;
    sonopod_findings *found = NULL;
    TRY(sonopod_model_open(self->folder, &model));
    const sonopod_status status =
        sonopod_model_findings(model, NULL, -INFINITY, INFINITY, &settings, &found);
    if (!status)
        log_lines(self, found, last);
    sonopod_findings_destroy(found);
    sonopod_model_close(model);
    return status;
}

void log_findings(sonopod_coupling *self, int last)
{
    if (self->ranks->rank > 0 || self->settings.no_acoustics || self->surface.solid ||
        !self->recorder || !self->pushed || self->unsaved)
        return;
    const double halfway = (fmax(self->schedule.start, self->started_at) + planned_end(self)) / 2;
    const int ends = last || self->now.time + self->now.step / 2 > planned_end(self);
    const int64_t steps = sonopod_recorder_describe(self->recorder).steps;
    if (steps == self->examined_steps ||
        (!ends && (self->examined_steps > 0 || self->now.time + self->now.step / 2 < halfway)))
        return;
    self->examined_steps = steps;
    if (examine(self, steps, ends))
        log_text(self, "sonopod %s: the surface's place was not examined: %s", self->name,
                 sonopod_error());
}
