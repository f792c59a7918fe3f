/* From the evidence to ranges of frequencies and plain lines. */
#include "findings/wording.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "findings/caps.h"
#include "findings/evidence.h"
#include "findings/resolution.h"

enum { MOST_NAMED = 4 }; /* zones or ranges in one line */
#define NOTICEABLE 0.01  /* of the sound */

const char *sonopod_finding_name(sonopod_finding_kind kind)
{
    static const char *const names[SONOPOD_FINDING_KINDS] = {
        "summary", "unresolved", "eddies", "false monopole", "opening", "agreement", "unexamined"};
    return (unsigned)kind < SONOPOD_FINDING_KINDS ? names[kind] : "";
}

double two_digits(double frequency)
{
    char text[32];
    snprintf(text, sizeof text, "%.2g", frequency);
    return strtod(text, NULL);
}

static void __attribute__((format(printf, 2, 3)))
say(sonopod_finding *line, const char *format, ...)
{
    const size_t used = strlen(line->text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line->text + used, sizeof line->text - used, format, arguments);
    va_end(arguments);
}

static sonopod_finding *new_line(evidence *self, sonopod_finding_kind kind, int warning)
{
    sonopod_finding *line = self->findings.line + self->findings.lines++;
    *line = (sonopod_finding){.kind = kind, .warning = warning};
    return line;
}

static const char *separator(int64_t index, int64_t count)
{
    return index == 0 ? "" : index + 1 == count ? " and " : ", ";
}

/* Fills ranges [SONOPOD_MAX_BANDS / 2], and returns their number. */
static int64_t ranges_of(const evidence *self, band_mask mask, sonopod_finding_kind kind,
                         sonopod_untrusted *ranges)
{
    int64_t count = 0;
    for (int64_t b = 0; b < self->findings.bands; b++) {
        if (!(mask >> b & 1))
            continue;
        if (b == 0 || !(mask >> (b - 1) & 1))
            ranges[count++] = (sonopod_untrusted){.low = self->findings.band[b].low, .kind = kind};
        ranges[count - 1].high = self->findings.band[b].high;
    }
    return count;
}

static void say_ranges(const evidence *self, sonopod_finding *line, const sonopod_untrusted *ranges,
                       int64_t count)
{
    const int64_t named = count > MOST_NAMED ? MOST_NAMED - 1 : count;
    for (int64_t i = 0; i < named; i++) {
        const double low = two_digits(ranges[i].low), high = two_digits(ranges[i].high);
        say(line, "%s", separator(i, min64(count, MOST_NAMED)));
        if (low == 0 && ranges[i].high >= self->fmax)
            say(line, "up to %g Hz", high);
        else if (low == 0)
            say(line, "below %g Hz", high);
        else if (ranges[i].high >= self->fmax)
            say(line, "above %g Hz", low);
        else
            say(line, "from %g to %g Hz", low, high);
    }
    if (named < count)
        say(line, " and in %d more ranges up to %g Hz", (int)(count - named),
            two_digits(ranges[count - 1].high));
}

static void say_bands(const evidence *self, sonopod_finding *line, band_mask mask)
{
    sonopod_untrusted ranges[SONOPOD_MAX_BANDS / 2];
    say_ranges(self, line, ranges, ranges_of(self, mask, line->kind, ranges));
}

static void distrust(evidence *self, band_mask mask, sonopod_finding_kind kind)
{
    sonopod_findings *found = &self->findings;
    found->ranges += ranges_of(self, mask, kind, found->untrusted + found->ranges);
}

static int by_low(const void *left, const void *right)
{
    return rising_doubles(&((const sonopod_untrusted *)left)->low,
                          &((const sonopod_untrusted *)right)->low);
}

static void word_summary(evidence *self)
{
    sonopod_findings *found = &self->findings;
    sonopod_untrusted trusted[SONOPOD_MAX_RANGES + 1];
    int64_t count = 0;
    double reached = 0;
    qsort(found->untrusted, (size_t)found->ranges, sizeof *found->untrusted, by_low);
    for (int64_t i = 0; i <= found->ranges; i++) {
        const double next = i < found->ranges ? found->untrusted[i].low : self->fmax;
        if (two_digits(next) > two_digits(reached))
            trusted[count++] = (sonopod_untrusted){.low = reached, .high = next};
        reached = i < found->ranges ? fmax(reached, found->untrusted[i].high) : reached;
    }
    sonopod_finding *line = new_line(self, SONOPOD_SUMMARY, count == 0);
    if (count == 0) {
        say(line, "No frequency can be trusted.");
        return;
    }
    say(line, "No fault of the surface was found ");
    say_ranges(self, line, trusted, count);
    say(line, ".");
}

sonopod_finding word_resolution(const sonopod_surface *surface, const sonopod_findings *found,
                                int64_t coarsest, double share)
{
    const sonopod_zone_findings *zone = found->zone + coarsest;
    const int cells = zone->cells_resolve < zone->faces_resolve;
    sonopod_finding line = {.kind = SONOPOD_UNRESOLVED, .warning = share > NOTICEABLE};
    say(&line, "Sound above %g Hz is not resolved", two_digits(found->resolved));
    if (line.warning)
        say(&line, ", and that is %.0f%% of all", 100 * share);
    say(&line, ": in zone %s the %s are %.2g m %s, and a wavelength needs %d. To hear higher, %s.",
        surface->zone_names[coarsest], cells ? "cells" : "faces",
        cells ? zone->cell_size : zone->face_size, cells ? "deep" : "wide",
        cells ? CELLS_TO_A_WAVE : FACES_TO_A_WAVE,
        cells ? "refine the mesh from the sources to the surface, or move the surface into finer "
                "cells"
        : surface->solid ? "refine the walls"
                         : "give the surface a finer spacing");
    return line;
}

/* A false monopole may be far louder than all true sound, and does not count. */
static double unresolved_share(const evidence *self)
{
    const sonopod_findings *found = &self->findings;
    double total = 0, above = 0;
    for (int64_t b = 0; b < found->bands; b++) {
        const double low = found->band[b].low, high = found->band[b].high,
                     power = self->monopole >> b & 1 && high < found->resolved
                                 ? 0
                                 : self->sound[b].mean;
        total += power;
        above += power * fmin(fmax((high - found->resolved) / (high - low), 0), 1);
    }
    return total > 0 ? above / total : 0;
}

static void say_crossed_zones(const evidence *self, sonopod_finding *line)
{
    double shares[SONOPOD_MAX_ZONES] = {0};
    int64_t count = 0;
    for (int64_t z = 0; z < self->surface->zones; z++) {
        const int chosen = !self->zone_weights || self->zone_weights[z] != 0;
        shares[z] = chosen && self->eddies.share[z] > 0 ? self->eddies.share[z] : 0;
        count += shares[z] > 0;
    }
    const int64_t named = count > MOST_NAMED ? MOST_NAMED - 1 : count;
    for (int64_t i = 0; i < named; i++) {
        int64_t most = 0;
        for (int64_t z = 0; z < self->surface->zones; z++)
            most = shares[z] > shares[most] ? z : most;
        say(line, "%s%g%% of zone %.60s", separator(i, min64(count, MOST_NAMED)),
            two_digits(100 * shares[most]), self->surface->zone_names[most]);
        shares[most] = 0;
    }
    if (named < count)
        say(line, " and %d more zones", (int)(count - named));
}

static void word_eddies(evidence *self)
{
    const sonopod_findings *found = &self->findings;
    sonopod_finding *line = new_line(self, SONOPOD_EDDIES, self->spoilt || found->bands == 0);
    say(line, "Eddies cross ");
    say_crossed_zones(self, line);
    double total = 0, from_there = 0;
    for (int64_t b = 0; b < found->bands; b++)
        if (self->sound[b].mean > 0) {
            total += self->sound[b].mean;
            /* Where large terms cancel, one faint band's share would outweigh all others. */
            from_there += self->sound[b].mean * fmax(-1, fmin(found->band[b].from_eddies, 1));
        }
    if (total > 0)
        say(line, ". Those faces %s %.0f%% of the sound", from_there < 0 ? "cancel" : "give",
            100 * fabs(from_there) / total);
    if (!line->warning) {
        say(line, ". They spoil no band.");
        return;
    }
    say(line, ". Eddies that a surface cuts make false sound%s",
        self->spoilt ? ", which puts the levels in doubt " : "");
    say_bands(self, line, self->spoilt);
    say(line, ". Move the surface clear of them, or %s.",
        find_caps(self->surface, &(cap_stack){0})
            ? "let them leave through staggered caps that span the largest ones"
            : "weight the caps with `sonopod fwh --cap-speed auto`");
}

static void word_monopole(evidence *self)
{
    sonopod_finding *line = new_line(self, SONOPOD_FALSE_MONOPOLE, 1);
    say(line, "Most of the sound ");
    say_bands(self, line, self->monopole);
    if (self->certain) {
        say(line, " is a false monopole of the open surface's mass flux: fluid passes unseen "
                  "through the zones that are left out. Take those frequencies from the walls, or "
                  "close the surface.");
        return;
    }
    say(line,
        " is a monopole, as from a net mass flux through the surface. Unless something inside "
        "swells, pumps or burns, it is false. Take those frequencies from the walls, or %suse "
        "finer "
        "faces and cells, clear of wakes and sliding interfaces.",
        self->closed ? "" : "close the surface and ");
}

static void say_left_out(const evidence *self, sonopod_finding *line)
{
    int64_t count = 0, named = 0;
    for (int64_t z = 0; z < self->surface->zones; z++)
        count += self->opened[z] == 0;
    say(line, count > 1 ? "zones " : "zone ");
    for (int64_t z = 0; z < self->surface->zones && named < MOST_NAMED; z++)
        if (self->opened[z] == 0)
            say(line, "%s%.60s", separator(named++, count), self->surface->zone_names[z]);
    if (named < count)
        say(line, " and %d more", (int)(count - named));
}

static void word_opening(evidence *self)
{
    sonopod_finding *line = new_line(self, SONOPOD_OPENING, 0);
    say(line, "Without ");
    say_left_out(self, line);
    say(line, ", the open surface's mass flux makes a false monopole ");
    say_bands(self, line, self->opened_monopole);
    say(line, ". Do not take those frequencies from the open surface.");
}

static void word_agreement(evidence *self)
{
    const sonopod_findings *found = &self->findings;
    sonopod_finding *line = new_line(self, SONOPOD_AGREEMENT, self->disagrees != 0);
    if (isnan(found->agree_to))
        say(line, "The two surfaces agree within 3 dB in no band.");
    else if (found->agree_from > 0)
        say(line, "The two surfaces agree within 3 dB from %g up to %g Hz.",
            two_digits(found->agree_from), two_digits(found->agree_to));
    else
        say(line, "The two surfaces agree within 3 dB up to %g Hz.", two_digits(found->agree_to));
    if (self->disagrees)
        say(line, " Where they differ, the mesh between them damps sound or makes some, or true "
                  "sources lie between them. A finer mesh tells which.");
}

static void word_unexamined(evidence *self)
{
    const sonopod_findings *found = &self->findings;
    sonopod_finding *line = new_line(self, SONOPOD_UNEXAMINED, 0);
    if (*self->unheard)
        say(line, "The sound was not examined: %s. ", self->unheard);
    else if (!self->searched && !self->surface->solid)
        say(line, "Eddies were not looked for, and a false monopole may have passed; both need the "
                  "fields p and U. ");
    if (!self->surface->solid && !self->surface->cell_sizes)
        say(line, "The model does not hold the cells' size; the mesh may resolve less. ");
    if (self->partial)
        say(line, "This is from %s%g to %g s; `sonopod info --thorough` examines all. ",
            found->bands ? "" : "some faces, without their sound, from ", found->start, found->end);
    if (*line->text)
        line->text[strlen(line->text) - 1] = 0;
    else
        self->findings.lines--;
}

void word_findings(evidence *self)
{
    sonopod_findings *found = &self->findings;
    const int coarse = found->resolved < self->fmax;
    distrust(self, self->spoilt, SONOPOD_EDDIES);
    distrust(self, self->monopole, SONOPOD_FALSE_MONOPOLE);
    distrust(self, self->disagrees, SONOPOD_AGREEMENT);
    if (coarse)
        found->untrusted[found->ranges++] =
            (sonopod_untrusted){found->resolved, self->fmax, SONOPOD_UNRESOLVED};
    /* Without the sound, nothing can be said for a porous surface. */
    if (found->bands > 0 || self->surface->solid)
        word_summary(self);
    if (coarse)
        found->line[found->lines++] =
            word_resolution(self->surface, found, self->coarsest, unresolved_share(self));
    if (self->eddies.count > 0)
        word_eddies(self);
    if (self->monopole)
        word_monopole(self);
    if (self->opened_monopole)
        word_opening(self);
    if (self->compared)
        word_agreement(self);
    word_unexamined(self);
}
