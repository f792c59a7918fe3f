/* The resampler's first filter, and what becomes of it at a record's ends.
 *
 * Lengths count intermediates: the samples between the two filters, at twice the output rate. One
 * near an end has had only part of the filter's input, and those beyond have had none. All are
 * replaced by their least-squares estimates from the partial sums, for a signal that lies mostly in
 * the kept band. That honours the samples up to the very end, with the same weights for all
 * channels. */
#pragma once

#include "kernels/mix.h"

enum {
    SHORT_HALF = 7,                             /* the first filter's reach */
    ESTIMATED_FROM = 64,                        /* intermediates that an end is estimated from */
    MOST_SEEN = ESTIMATED_FROM + 2 * SHORT_HALF /* a short record's, with its partial ones */
};

double short_kernel(double lag);

/* A ring: intermediate m is in row m modulo `count`, of rows [count][mix_stride(channels)]. */
typedef struct {
    double *rows;
    int64_t count, channels;
} intermediate_rows;

static inline double *intermediate_row(const intermediate_rows *intermediates, int64_t intermediate)
{
    return intermediates->rows + (intermediate % intermediates->count + intermediates->count) %
                                     intermediates->count * mix_stride(intermediates->channels);
}

/* The rows hold the filter's integrals over the input from time `from` to `to`, and should hold
 * them from `wanted` on. */
typedef struct {
    double wanted, from, to;
} covered_times;

/* Estimates the intermediates first .. end - 1 from MOST_SEEN or fewer intermediates,
 * seen .. seen_end - 1, which may overlap them. */
sonopod_status estimate_intermediates(const intermediate_rows *intermediates, covered_times times,
                                      int64_t seen, int64_t seen_end, int64_t first, int64_t end);
