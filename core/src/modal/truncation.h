#pragma once

#include "base/base.h"
#include "sonopod/modal.h"

/* Singular values under this share of the first are the rounding of single precision. */
#define SIGMA_FLOOR 1e-6

sonopod_status truncation_validate(sonopod_truncation truncation);

int truncation_needs_all(sonopod_truncation truncation);

/* The rank, or -1 if the values known do not decide it. */
int64_t truncation_rank(const sonopod_singular_values *spectrum, sonopod_truncation truncation);

/* Gavish and Donoho (2014), for the aspect ratio beta <= 1: the threshold over sqrt(n) times the
 * noise (their Eq. 11), and over the median singular value (their omega). */
double threshold_known_noise(double beta);
double threshold_unknown_noise(double beta);
