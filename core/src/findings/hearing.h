/* The sound far away and all around a surface, in bands. */
#pragma once

#include "base/base.h"
#include "sonopod/acoustics.h"
#include "sonopod/findings.h"

enum { DIRECTIONS = 16, FEWEST_SAMPLES = 16 };

typedef struct {
    sonopod_observer observers[DIRECTIONS];
    char names[DIRECTIONS][8];
    double velocity[3];
    double start, end; /* the observers' times that count */
    int64_t bands;
    double edges[SONOPOD_MAX_BANDS + 1]; /* Hz */
    double segment;                      /* s */
} far_listeners;

/* Mean squares. */
typedef struct {
    double heard[DIRECTIONS], mean;
    double monopole; /* the part of the mean that is alike all around */
} far_band;

/* On one wavefront from the body's middle, so that a monopole reaches all at once. */
sonopod_status place_listeners(const sonopod_source *source, far_listeners *self);

sonopod_status listen_far(const far_listeners *self, sonopod_source *source,
                          const double *zone_weights, const double *start_up,
                          sonopod_sound **sound);

/* Cuts the times that count to those after this sound's start-up which all observers hear. Fails
 * if they are too few. */
sonopod_status keep_common_times(far_listeners *self, const sonopod_sound *sound);

/* Third octaves up to the sound's fmax, joined until the times that count can part them. */
void choose_bands(far_listeners *self, const sonopod_sound *sound);

/* bands [self->bands] of `sound` plus `factor` times `added`, which may be NULL. Both must cover
 * the times that count, at the same samples. */
sonopod_status measure_bands(const far_listeners *self, const sonopod_sound *sound,
                             const sonopod_sound *added, double factor, far_band *bands);
