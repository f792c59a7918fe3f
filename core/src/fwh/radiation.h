/* One pass over a source: the sound of a body at observers who all move alike. */
#pragma once

#include "fwh/mass_flux.h"
#include "fwh/scene.h"

typedef struct {
    sonopod_sound sound; /* whose address is that of this */
    pool memory;
    flux_sums flux;
} owned_sound;

/* Without signals yet. The sound is set even after a failure, or left alone. */
sonopod_status create_sound(const sonopod_source *source, const scene *body,
                            const sonopod_observers *observers,
                            const sonopod_fwh_settings *settings, sonopod_sound **created);

/* Sets the pressure and the thickness noise, each but for a constant. The Green function's images
 * must keep the observers' velocity. */
sonopod_status radiate(sonopod_source *source, const scene *body, const green_function *green,
                       const sonopod_fwh_settings *settings, sonopod_sound *sound);

/* Adds another sound of the same observers, and keeps the times that both cover. */
sonopod_status add_sound(sonopod_sound *sound, const sonopod_sound *echo, double factor);

/* Sets the loading noise, and removes each mean after the start-up. */
sonopod_status finish_signals(sonopod_sound *sound);
