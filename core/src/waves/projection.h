/* From sources to a part's waves, frequency by frequency. */
#pragma once

#include "kernels/waves.h"

/* One thread's sum. */
typedef struct {
    const wave_bins *bins;
    const green_function *green;
    double step;
    double *totals; /* [bins->rows][2][LANES] */
    float *table;
    float (*bessels)[PROJECTED][LANES];
    source_rows *sources;
} wave_sum;

/* `totals` are zeros. Check the pool afterwards. */
wave_sum wave_sum_create(pool *memory, const wave_bins *bins, const green_function *green,
                         double step, double *totals);

/* Of points xyz [count][3] with spectra [count][4][stride] of the terms in face_terms. */
void wave_sum_add(const wave_sum *self, int64_t count, const double *xyz,
                  const fftwf_complex *spectra, int64_t stride);

/* What the totals of each degree still lack: phases [degree + 1][chunks LANES]. The first also
 * serves the flux. They include the radiator's filter. */
void find_phases(const wave_bins *bins, fftw_complex *phases);

/* One harmonic's spectrum [chunks LANES]. */
void get_harmonic(const wave_bins *bins, const double *totals, const fftw_complex *phases,
                  int harmonic, int degree, fftw_complex *spectrum);
