/* From stored waves to observers at rest. It is linear, so blocks, times and ranks simply add. */
#pragma once

#include "waves/spectra.h"

typedef struct {
    const wave_plan *plan;
    const green_function *green;
    double step;
    int64_t observers;
    const double *xyz;     /* [observers][3] */
    const double *weights; /* [zones], or NULL for ones */

    /* Some of the plan's blocks. `fill` gives one's values [rows][count]; threads may call it. */
    int64_t first_block, blocks, count;
    sonopod_status (*fill)(void *context, int64_t block, int thread, float *values);
    void *context;
    int is_piece; /* its samples break off, and another piece goes on there */
} wave_sound;

/* Sample 0 of `signal` is the observer's sample `first`, counted from the values' first. Part 0 is
 * the pressure, and part 1 the sound of the parts' net mass flux. Threads call it, each for its own
 * observers. */
typedef void (*wave_receiver)(void *context, int64_t observer, int part, int64_t first,
                              int64_t count, const double *signal);

/* The values are samples, and zero outside. `parts` is 1 or 2. */
sonopod_status radiate_waves(const wave_sound *sound, int parts, wave_receiver receive,
                             void *context);

/* As radiator_add_tones. The frequencies are in cycles per sample. */
sonopod_status add_wave_tones(const wave_sound *sound, double first_bin, double bin_step,
                              double *spectrum);

/* Samples in which the near field of the widest sphere dies out. */
int64_t ringing_samples(const wave_plan *plan, const green_function *green, double step);
