/* Where the observers are with respect to the surface, and when they hear it. */
#pragma once

#include "fwh/scene.h"

/* Whether the observers' velocity differs from the surface's. */
int observers_pass(const sonopod_surface *surface, const sonopod_fwh_settings *settings);

/* Whether they pass, and by enough to be heard within the record. A flight that was fitted to the
 * geometry never equals their velocity exactly, and a short one is kept as part of the path. */
int observers_drift(const sonopod_source *source, const sonopod_fwh_settings *settings);

/* Of the fastest face, through the air; unlike tip_mach, also if it stands still. */
double airspeed_mach(const sonopod_surface *surface, const sonopod_medium *medium);

/* The settings, which may be NULL, with the source's limits on how near an observer may be. */
sonopod_fwh_settings within_limits_of(const sonopod_source *source,
                                      const sonopod_fwh_settings *settings);

/* Refuses a name that is used twice, and too few or too many observers. */
sonopod_status check_names(const sonopod_observers *observers);

/* As sonopod_fwh_check. `gap` is about the least distance from any observer to the body. */
sonopod_status check_listening(const scene *body, const sonopod_medium *medium, double start,
                               double end, const sonopod_observers *observers,
                               const sonopod_fwh_settings *settings, double *gap);

/* Sets `first`, `samples` and `offset` of each signal. */
sonopod_status find_intervals(const sonopod_source *source, const scene *body,
                              const green_function *green, sonopod_sound *sound);
