/* The net mass flux through the surface, which radiates as a monopole. */
#pragma once

#include "acoustics/terms.h"

/* Over the samples, of the emitters' total mass term and of its square. Start from {0}. */
typedef struct {
    double sum, squares, offset, latest;
} flux_sums;

sonopod_status add_flux(const term_block *block, flux_sums *sums);

/* Sets the sound's `closed`, `mean_mass_flux` and `rms_mass_flux`. */
void finish_flux(const sonopod_source *source, const sonopod_fwh_settings *settings,
                 const flux_sums *sums, sonopod_sound *sound);
