/* The inner loops from spherical waves to observers. */
#pragma once

#include "kernels/waves.h"

/* One harmonic's spectrum, in the chunks where it matters. */
typedef struct {
    const bin_row *rows; /* from chunk `first` on; NULL if it is silent */
    int64_t first;
} wave_spectrum;

/* H_l(k R) / H_l(k sphere) is U_l, with U_(l+1) = up_l (sphere / R) U_l - down_l U_(l-1). */
typedef struct {
    bin_row up, down;
} hankel_step;

typedef struct {
    const bin_row *row;
    int64_t harmonic;
} heard_wave;

/* What can be heard of a part in one chunk. */
typedef struct {
    hankel_step *steps; /* [the chunk's degree + 2] */
    heard_wave *waves;  /* room for the chunk's harmonics */
    const bin_row *flux;
    int64_t degree, below[MOST_DEGREE + 2]; /* how many of the waves have a lower degree */
} heard_chunk;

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

/* From spectra [the part's rows]. Most harmonics are silent as a rule, and high degrees die out
 * away from the sphere. It leaves out what is lost in the rounding from this nearness outward. */
void choose_waves(const wave_bins *bins, const wave_spectrum *spectra, int64_t c, float nearness,
                  heard_chunk *chosen);

/* Adds what they hear of chunks [bins->chunks]. */
void hear_waves(const wave_bins *bins, const heard_chunk *chunks, const wave_listeners *listeners);
