#pragma once

#include "sonopod/acoustics.h"

/* The window's equivalent noise bandwidth, in bins. */
double noise_bandwidth(sonopod_window window, int64_t length);

/* Mean squares [count] of the harmonics 1, 2, ... of `rate` cycles per sample, and their sum as a
 * signal, which is the phase average. The signal must hold at least one cycle. */
sonopod_status phase_average(const double *signal, int64_t samples, double rate, int64_t count,
                             double *mean_squares, double *tonal);
