#pragma once

#include "sonopod/findings.h"

/* A frequency to two digits, as the findings give it. */
double two_digits(double frequency);

/* Why nothing above `found->resolved` is to be trusted. `coarsest` is from find_resolution, and
 * `share` is that of the sound up there, or 0 if it is unknown. */
sonopod_finding word_resolution(const sonopod_surface *surface, const sonopod_findings *found,
                                int64_t coarsest, double share);
