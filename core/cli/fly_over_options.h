/* The option --fly-over of fwh. */
#pragma once

#include "cli.h"
#include "sonopod/fly_over.h"

typedef struct {
    int wanted;
    sonopod_aircraft aircraft;
} fly_over_options;

/* Its input is a zeroed fly_over_options. */
extern const struct argp fly_over_argp;

/* What made a sound. Without parts, it cannot be made again. */
typedef struct {
    const sonopod_part *parts;
    int64_t count;
    const sonopod_observers *observers;
    const sonopod_fwh_settings *settings;
} sound_origin;

/* Writes the tables, and prints the first `listed` observers' levels. Returns an exit status. */
int write_fly_over(const fly_over_options *options, const sound_origin *origin,
                   const sonopod_sound *sound, const sonopod_spectrum_settings *spectra,
                   const char *folder, int64_t listed);
