/* The course of an examination, and how much of a model it reads. */
#include <stdio.h>

#include "findings/evidence.h"
#include "findings/resolution.h"
#include "fwh/terms.h"
#include "source/derived.h"
#include "surface/vectors.h"

enum { SHORTEST_RANGE = 384 }; /* samples; fewer would cost as much to decode */
#define SAME_MEDIUM 0.01

static sonopod_status search_fields(evidence *self, sonopod_source *source, double start_up,
                                    int64_t stride)
{
    const unsigned needed = SONOPOD_BIT(SONOPOD_P) | SONOPOD_BIT(SONOPOD_U);
    const int64_t first = (int64_t)(start_up * (double)source->samples);
    self->findings.start = source->start + (double)first * source->step;
    if (source->surface->solid || (source->fields & needed) != needed ||
        source->samples - first < FEWEST_SAMPLES)
        return SONOPOD_OK;
    TRY(find_eddies(source, self->zone_weights, first, stride, &self->eddies));
    self->searched = 1;
    for (int64_t z = 0; z < source->surface->zones; z++)
        self->findings.zone[z].eddy_area = self->eddies.share[z];
    return SONOPOD_OK;
}

static sonopod_status judge_sound(evidence *self, sonopod_source *source,
                                  const sonopod_sound *whole)
{
    choose_bands(&self->listeners, whole);
    TRY(measure_bands(&self->listeners, whole, NULL, 0, self->sound));
    judge_levels(self);
    TRY(judge_eddies(self, source, whole));
    return source->surface->solid ? SONOPOD_OK : judge_monopole(self, source, whole);
}

/* A record that is still too short to be heard is no failure, unless it is to be compared. */
static sonopod_status examine_sound(evidence *self, sonopod_source *source, sonopod_source *other,
                                    const double *start_up, sonopod_sound **whole)
{
    TRY(place_listeners(source, &self->listeners));
    sonopod_status status =
        listen_far(&self->listeners, source, self->zone_weights, start_up, whole);
    if (!status)
        status = keep_common_times(&self->listeners, *whole);
    if (status == SONOPOD_BAD_INPUT && !other) {
        snprintf(self->unheard, sizeof self->unheard, "%s", sonopod_error());
        return search_fields(self, source, 0, 1);
    }
    TRY(status);
    TRY(search_fields(self, source, (*whole)->start_up, 1));
    TRY(judge_sound(self, source, *whole));
    return other ? judge_agreement(self, *whole, other, start_up) : SONOPOD_OK;
}

static sonopod_status check_audible(const sonopod_source *source)
{
    if (source->no_acoustics)
        return FAIL(SONOPOD_BAD_INPUT, "there is no far field: %s", source->no_acoustics);
    return source->times
               ? FAIL(SONOPOD_BAD_INPUT, "the time step must be uniform; resample the source first")
               : SONOPOD_OK;
}

static sonopod_status check_sources(const sonopod_source *source, const sonopod_source *other)
{
    TRY(check_audible(source));
    TRY(check_audible(other ? other : source));
    const sonopod_medium *own = &source->medium, *its = other ? &other->medium : own;
    if (fabs(its->c0 / own->c0 - 1) > SAME_MEDIUM ||
        fabs(its->rho0 / own->rho0 - 1) > SAME_MEDIUM ||
        distance3(its->U0, own->U0) > SAME_MEDIUM * own->c0)
        return FAIL(SONOPOD_BAD_INPUT, "the two models differ in c0, rho0 or U0");
    return SONOPOD_OK;
}

static sonopod_status choose_zones(evidence *self, const double *weights)
{
    int any = !weights;
    for (int64_t z = 0; weights && z < self->surface->zones; z++) {
        any |= weights[z] != 0;
        self->zone_weights = weights[z] != 1 ? weights : self->zone_weights;
    }
    return any ? SONOPOD_OK : FAIL(SONOPOD_BAD_INPUT, "every zone has the weight 0");
}

static sonopod_status examine(evidence *self, sonopod_source *source, sonopod_source *other,
                              const sonopod_findings_settings *settings)
{
    const sonopod_surface *surface = self->surface = source->surface;
    sonopod_findings *found = &self->findings;
    found->eddies = self->eddies.crossed = NEW(&self->memory, surface->faces, uint8_t);
    TRY(pool_status(&self->memory));
    TRY(choose_zones(self, settings->zone_weights));
    found->agree_from = found->agree_to = NAN;
    found->start = source->start, found->end = last_time(source);
    const double carried = sonopod_resolved_frequency(source->step);
    self->fmax = source->fmax > 0 ? fmin(source->fmax, carried) : carried;
    self->coarsest = find_resolution(surface, &source->medium, self->zone_weights, found);
    if (surface->solid && !other && found->resolved >= self->fmax) {
        self->partial = 0;
        return SONOPOD_OK;
    }
    const double values = (double)surface->faces * (double)source->samples;
    if (settings->most_values > 0 && values > settings->most_values && !other) {
        self->partial = 1;
        return search_fields(self, source, 0,
                             (int64_t)fmin(ceil(values / settings->most_values), 1e9));
    }
    sonopod_sound *whole = NULL;
    const sonopod_status status = examine_sound(self, source, other, settings->start_up, &whole);
    sonopod_sound_destroy(whole);
    return status;
}

static sonopod_status create(sonopod_source *source, sonopod_source *other,
                             const sonopod_findings_settings *settings, int partial,
                             sonopod_findings **findings)
{
    TRY(check_sources(source, other));
    pool memory = {0};
    evidence *self = NEW(&memory, 1, evidence);
    TRY(pool_status(&memory));
    self->memory = memory;
    self->partial = partial;
    const numerics_guard guard = enter_numerics();
    sonopod_source *loaded = NULL;
    sonopod_status status =
        source->tiles ? SONOPOD_OK : source_load(source, source->fields, &loaded);
    if (!status)
        status = examine(self, loaded ? loaded : source, other,
                         settings ? settings : &(sonopod_findings_settings){0});
    if (!status)
        word_findings(self);
    sonopod_source_close(loaded);
    leave_numerics(&guard);
    if (status)
        pool_free(&self->memory);
    else
        *findings = &self->findings;
    return status;
}

sonopod_status sonopod_findings_create(sonopod_source *source, sonopod_source *other,
                                       const sonopod_findings_settings *settings,
                                       sonopod_findings **findings)
{
    *findings = NULL;
    return create(source, other, settings, 0, findings);
}

/* Narrows the range to the latest stretch in it. */
static void keep_latest(const sonopod_model_info *info, double *start, double *end)
{
    const sonopod_stretch *part = info->stretch + info->stretches - 1;
    while (part > info->stretch && part->start > *end)
        part--;
    *start = fmax(*start, part->start);
    *end = fmin(*end, part->end);
}

sonopod_status sonopod_model_findings(sonopod_model *model, sonopod_model *other, double start,
                                      double end, const sonopod_findings_settings *settings,
                                      sonopod_findings **findings)
{
    *findings = NULL;
    const sonopod_model_info info = sonopod_model_describe(model);
    keep_latest(&info, &start, &end);
    if (other) {
        const sonopod_model_info its = sonopod_model_describe(other);
        keep_latest(&its, &start, &end);
        if (!(start < end))
            return FAIL(SONOPOD_BAD_INPUT, "the two models have no time in common");
    }
    double latest = -INFINITY;
    if (settings && settings->most_values > 0) {
        const double affordable = floor(settings->most_values / (double)info.surface->faces);
        latest = end - (fmax(affordable, SHORTEST_RANGE) - 1.01) * info.step;
    }
    sonopod_source *sources[2] = {NULL, NULL};
    sonopod_status status = sonopod_model_source(model, fmax(start, latest), end, sources);
    if (!status && other)
        status = sonopod_model_source(other, fmax(start, latest), end, sources + 1);
    if (!status)
        status = create(sources[0], sources[1], settings, latest > start, findings);
    sonopod_source_close(sources[0]);
    sonopod_source_close(sources[1]);
    return status;
}

void sonopod_findings_destroy(sonopod_findings *findings)
{
    if (findings)
        pool_free(&((evidence *)findings)->memory);
}
