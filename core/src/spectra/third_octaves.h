/* A signal's variance, shared out among the base-ten third octaves of IEC 61260-1. Row 0 is all
 * that lies below the bands, and the last row ends at the highest frequency. */
#pragma once

#include "spectra/spectra.h"

/* The bins of a spectrum of `length` samples. */
typedef struct {
    int64_t length;
    double *a_weights; /* [length / 2 + 1], for the power */
} bin_grid;

sonopod_status make_bin_grid(pool *memory, int64_t length, double step, bin_grid *grid);

typedef struct {
    double plain, weighted;
} row_power;

/* The sum of a spectrum's bins from `low` to `high`. Bin b reaches from b - 1/2 to b + 1/2. */
row_power power_between(const bin_grid *grid, const double *spectrum, double low, double high);

typedef struct {
    int64_t rows;
    double *tops;      /* [rows], Hz: each row's upper edge */
    double *frequency; /* [rows], Hz: 0, then the geometric mean of the edges */
    double step;
    bin_grid hann_bins, flat_bins;
    welch_plan hann;
    fftw_plan flat;
    double *leaks; /* by a bin's distance from an edge: its share that enters each row; then that
                      leaves any */
} third_octave_plan;

/* For signals of `shortest` to `longest` samples. */
sonopod_status plan_third_octaves(pool *memory, int64_t shortest, int64_t longest, double step,
                                  double fmax, third_octave_plan *plan);

/* Mean squares [rows], plain and A-weighted. The plain ones add up to the variance, less what lies
 * above the highest frequency. */
sonopod_status third_octave_powers(const third_octave_plan *plan, const double *signal,
                                   int64_t samples, double *plain, double *weighted);
