/* A few of a patch's points, whose values give those of any wave at all the others. */
#pragma once

#include "base/base.h"

enum { PATCH = 768 }; /* the most points */

/* For points [size][3] and waves up to the wavenumber `band`, to about 1e-7, and far better for
 * long waves. Returns how many it chose, or `size` if it would need more than `most`, which is at
 * most half of them. The value at point i is the sum over j of weights[j size + i] times that at
 * point chosen[j]. `weights` has room for PATCH^2. */
int spanning_points(const double *xyz, int size, double band, int most, int *chosen,
                    double *weights);
