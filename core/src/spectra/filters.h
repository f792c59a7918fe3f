/* Filters on finished signals. */
#pragma once

#include "sonopod/acoustics.h"

/* Applies the air's absorption along the way from the surface's middle to each observer. */
sonopod_status absorb(const sonopod_source *source, const sonopod_fwh_settings *settings,
                      sonopod_sound *sound);

/* A gain of exp(-2 pi i frequency) delays by one sample. Frequencies are in cycles per sample. */
typedef double _Complex (*gain_curve)(const void *context, double frequency);
sonopod_status filter_signal(double *signal, int64_t samples, gain_curve gain, const void *context);

/* Keeps what lies between two frequencies, in cycles per sample. */
sonopod_status band_pass(double *signal, int64_t samples, double low, double high);

/* Multiplies the spectrum by gain [bins], which is given from 0 to half the sample rate. */
sonopod_status shape_spectrum(double *signal, int64_t samples, int64_t bins, const double *gain);
