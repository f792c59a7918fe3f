/* The inner loops from spherical waves to observers. */
#pragma once

#include "kernels/waves.h"

/* One harmonic's spectrum, in the chunks where it matters. */
typedef struct {
    const bin_row *rows; /* from chunk `first` on; NULL if it is silent */
    int32_t first, harmonic;
} wave_spectrum;

/* All that a part holds. Most of its harmonics are silent as a rule, and are left out. */
typedef struct {
    wave_bins bins;
    wave_spectrum *waves, flux;
    int64_t below[MOST_DEGREE + 2]; /* how many of the waves have a lower degree */
    float (*sizes)[LANES];          /* [degrees][chunks]: of each one's largest wave */
} part_waves;

typedef struct {
    int count;
    const float *table;                 /* for HEARD points */
    double delay[HEARD], factor[HEARD]; /* samples; all that multiplies a wave but for H_l */
    float nearness[HEARD];              /* the sphere's radius over the distance */
    /* The flux's weights in the thickness noise: of i k, and of 1. */
    float flux_far[HEARD], flux_near[HEARD];
    double *totals[HEARD]; /* [signals][chunks][2][LANES] */
    int signals;           /* the pressure, and perhaps the thickness noise */
} wave_listeners;

/* spectrum [chunks][LANES][2] to rows [chunks]. */
void split_spectrum(const float *spectrum, int64_t chunks, bin_row *rows);

/* Sets `sizes`, from zeros. */
void measure_waves(const part_waves *part);

/* Adds what they hear. */
void hear_waves(const part_waves *part, const wave_listeners *listeners);
