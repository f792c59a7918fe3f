/* A part's waves by frequency. A chunk of LANES bins has only the harmonics that matter there.
 *
 * With Hankel's function as H_l(x) = -i x exp(i x) h_l(x), which is 1 for l = 0, a wave w gives the
 * pressure  w Y_lm H_l(k R) / H_l(k sphere) exp(-i k (R - M.d)) / R  at d from the part's centre. R
 * is the length of d in the flow. */
#pragma once

#include "kernels/fixed_emitters.h"
#include "waves/plan.h"

typedef struct {
    int64_t degree, order;
    int64_t first; /* of its harmonics' rows, which are followed by that of the flux */
    double wavenumber[LANES];
    /* [degree + MILLER_LEAD + 2]: H_(l-1) / H_l on the sphere. */
    double (*ratios)[2][LANES];
} wave_chunk;

enum { MILLER_LEAD = 3 }; /* degrees from which Bessel's functions come down to the highest */

typedef struct {
    const wave_part *part;
    double first_bin, bin_step; /* cycles per sample */
    int64_t chunks, rows;       /* of all chunks */
    wave_chunk *chunk;
} wave_bins;

/* At least `count` bins. A bin at 0 lies just above it. Check the pool afterwards. */
wave_bins wave_bins_create(pool *memory, const wave_plan *plan, int64_t part,
                           const green_function *green, double step, int64_t count,
                           double first_bin, double bin_step);

static inline int64_t flux_row(const wave_bins *self, const wave_chunk *chunk)
{
    return chunk->first + harmonics_below(chunk->degree + 1, self->part->order);
}

/* Where a harmonic of this degree is in a chunk; -1 if it does not matter there. */
int64_t harmonic_row(const wave_bins *self, const wave_chunk *chunk, int harmonic, int degree);

/* The flux row is the mass terms' sum times this, so that it is as exact as the sound. */
static inline double flux_scale(const green_function *green, double step)
{
    return wave_number(green, step, 0.5) / sqrt(4 * M_PI);
}
