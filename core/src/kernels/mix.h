/* Weighted sums of a few long rows, which is all that the resampler does to its channels. */
#pragma once

#include "base/base.h"

enum { MIX_STRIP = 16, MOST_MIXED = 256 };

/* The length to give a row: whole strips, and an odd number, so that rows share few cache sets. */
static inline int64_t mix_stride(int64_t channels)
{
    return MIX_STRIP * ((channels + MIX_STRIP - 1) / MIX_STRIP | 1);
}

/* Zeroed, with room for a mixture that begins at any channel. */
static inline double *new_rows(pool *memory, int64_t count, int64_t channels)
{
    return NEW(memory, count * mix_stride(channels) + MIX_STRIP, double);
}

/* to[j] = sum over i of weights[j * stride + i] from[i]. A row may be in both lists. */
typedef struct {
    int inputs, outputs; /* at most MOST_MIXED outputs */
    int added;           /* the first `added` outputs are added to what their rows hold */
    double *const *from, *const *to;
    const double *weights;
    int64_t stride;
} mixture;

/* BLAS would first copy the rows, which takes longer than the arithmetic, and could not skip the
 * zeros around a filter's band. */
sonopod_status apply_mixture(const mixture *recipe, int64_t channels);
