/* Which bands eddies and a false monopole spoil. */
#include "findings/evidence.h"
#include "sonopod/modal.h"
#include "surface/surface.h"

/* Eddies spoil a band from these shares on. A tenth of the power is a third of the amplitude. */
#define FROM_EDDIES 0.5
#define FALSE_SOUND 0.1
/* A band is a monopole's from this share on; a longitudinal quadrupole has 5/9. Less will do where
 * closing the surface takes away most of it. */
#define MONOPOLE 0.6
#define SURE_MONOPOLE 0.4
#define LEFT_WHEN_CLOSED 0.5
/* The net flux over the gross one, above which the surface breathes as a whole. */
#define IN_STEP 0.5

static const double no_start_up = 0;

void judge_levels(evidence *self)
{
    sonopod_findings *found = &self->findings;
    double loudest = 0;
    found->bands = self->listeners.bands;
    for (int64_t b = 0; b < found->bands; b++)
        loudest = fmax(loudest, self->sound[b].mean);
    for (int64_t b = 0; b < found->bands; b++) {
        const double low = self->listeners.edges[b], high = self->listeners.edges[b + 1],
                     power = self->sound[b].mean;
        found->band[b] = (sonopod_band_findings){
            .low = low,
            .high = high,
            .level = power > 0 ? 10 * log10(power / loudest) : -INFINITY,
            .from_eddies = self->searched ? 0 : NAN,
            .volume_term = self->searched ? 0 : NAN,
            .monopole = self->surface->solid ? NAN : self->sound[b].monopole / power,
            .difference = NAN};
    }
}

/* The bands of `part`, or of `whole` plus `factor` times it. */
static sonopod_status hear_part(const evidence *self, sonopod_source *part, const double *weights,
                                const sonopod_sound *whole, int count, const double *factors,
                                far_band (*bands)[SONOPOD_MAX_BANDS])
{
    far_listeners listeners = self->listeners;
    sonopod_sound *sound = NULL;
    sonopod_status status = listen_far(&listeners, part, weights, &no_start_up, &sound);
    if (!status)
        status = keep_common_times(&listeners, sound);
    for (int i = 0; !status && i < count; i++)
        status = measure_bands(&listeners, whole ? whole : sound, whole ? sound : NULL, factors[i],
                               bands[i]);
    sonopod_sound_destroy(sound);
    return status;
}

static sonopod_status estimate_false_sound(evidence *self, sonopod_source *crossed)
{
    far_band bands[1][SONOPOD_MAX_BANDS];
    sonopod_source *lacking = NULL;
    const int fixed = !sonopod_surface_moves(self->surface);
    sonopod_status status = fixed ? lacking_volume_term(crossed, &lacking) : SONOPOD_OK;
    if (!status && fixed)
        status = hear_part(self, lacking, self->zone_weights, NULL, 1, (double[]){0}, bands);
    for (int64_t b = 0; !status && b < self->findings.bands; b++)
        self->findings.band[b].volume_term = fixed ? bands[0][b].mean / self->sound[b].mean : NAN;
    sonopod_source_close(lacking);
    return status;
}

/* The faces' share is the correlation of their sound with the whole: (|w + e|^2 - |w - e|^2) / 4.
 */
static sonopod_status judge_crossed(evidence *self, sonopod_source *crossed,
                                    const sonopod_sound *whole)
{
    far_band bands[2][SONOPOD_MAX_BANDS];
    TRY(hear_part(self, crossed, self->zone_weights, whole, 2, (double[]){1, -1}, bands));
    TRY(estimate_false_sound(self, crossed));
    for (int64_t b = 0; b < self->findings.bands; b++) {
        sonopod_band_findings *band = self->findings.band + b;
        band->from_eddies = (bands[0][b].mean - bands[1][b].mean) / (4 * self->sound[b].mean);
        if (is_audible(band) &&
            (fabs(band->from_eddies) > FROM_EDDIES || band->volume_term > FALSE_SOUND))
            self->spoilt |= 1U << b;
    }
    return SONOPOD_OK;
}

sonopod_status judge_eddies(evidence *self, sonopod_source *source, const sonopod_sound *whole)
{
    if (self->eddies.count == 0)
        return SONOPOD_OK;
    double kept[SONOPOD_MAX_ZONES];
    for (int64_t z = 0; z < self->surface->zones; z++)
        kept[z] = self->eddies.share[z] > 0;
    sonopod_source *all = NULL, *crossed = NULL;
    TRY(crossed_faces(source, &self->eddies, &all));
    sonopod_status status = sonopod_source_zones(all, kept, &crossed);
    if (!status)
        status = judge_crossed(self, crossed, whole);
    sonopod_source_close(crossed);
    sonopod_source_close(all);
    return status;
}

/* Where the monopole of `open` is far less on the surface that its other zones close. */
static band_mask cancelled_monopole(const evidence *self, const far_band *open,
                                    const far_band *closed)
{
    band_mask mask = 0;
    for (int64_t b = 0; b < self->findings.bands; b++)
        if (is_audible(self->findings.band + b) &&
            open[b].monopole > SURE_MONOPOLE * open[b].mean &&
            closed[b].monopole < LEFT_WHEN_CLOSED * open[b].monopole)
            mask |= 1U << b;
    return mask;
}

/* Leaves out the zones that eddies cross most, unless they are most of the surface. */
static int choose_opening(evidence *self, double *removed)
{
    const sonopod_surface *surface = self->surface;
    double most = 0, areas[2] = {0};
    for (int64_t z = 0; z < surface->zones; z++)
        most = fmax(most, self->eddies.share[z]);
    for (int64_t z = 0; z < surface->zones; z++) {
        removed[z] = self->eddies.share[z] >= most / 2;
        self->opened[z] = 1 - removed[z];
    }
    for (int64_t i = 0; i < surface->faces; i++)
        areas[removed[surface->zone[i]] != 0] += face_area(surface, i);
    return areas[1] < areas[0];
}

/* Something may truly pump inside, such as a bubble. A monopole is doubted only if the flux is a
 * small remainder of what crosses the faces, and an error in a flow or an opening can explain it.
 */
static band_mask doubted_monopole(const evidence *self, const sonopod_sound *whole)
{
    const eddy_map *eddies = &self->eddies;
    const int breathes = self->searched && whole->rms_mass_flux >
                                               IN_STEP * (double)whole->images * eddies->gross_flux;
    const int flows = eddies->count > 0 || eddies->through_flow;
    const int leaks = !whole->closed && fabs(whole->mean_mass_flux) > whole->rms_mass_flux;
    band_mask mask = 0;
    if (leaks || (self->searched && !breathes && (flows || !whole->closed)))
        for (int64_t b = 0; b < self->findings.bands; b++)
            if (is_audible(self->findings.band + b) && self->findings.band[b].monopole > MONOPOLE)
                mask |= 1U << b;
    return mask;
}

sonopod_status judge_monopole(evidence *self, sonopod_source *source, const sonopod_sound *whole)
{
    double weights[SONOPOD_MAX_ZONES];
    far_band changed[1][SONOPOD_MAX_BANDS];
    self->closed = whole->closed;
    self->monopole = doubted_monopole(self, whole);
    if (self->zone_weights && !whole->closed) {
        for (int64_t z = 0; z < self->surface->zones; z++)
            weights[z] = 1 - self->zone_weights[z];
        TRY(hear_part(self, source, weights, whole, 1, (double[]){1}, changed));
        const band_mask cancelled = cancelled_monopole(self, self->sound, changed[0]);
        self->monopole |= cancelled;
        self->certain = cancelled != 0;
    } else if (!self->zone_weights && self->eddies.count > 0 && choose_opening(self, weights)) {
        TRY(hear_part(self, source, weights, whole, 1, (double[]){-1}, changed));
        self->opened_monopole = cancelled_monopole(self, changed[0], self->sound);
        for (int64_t b = 0; b < self->findings.bands; b++)
            if (changed[0][b].monopole > MONOPOLE * changed[0][b].mean)
                self->opened_monopole |= self->monopole & 1U << b;
    }
    return SONOPOD_OK;
}
