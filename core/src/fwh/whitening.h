/* What a tile radiates.
 *
 * Sources q on its faces radiate the power q' K q, summed over directions, with the kernel
 * K = sinc(k |ya - yb|). Pivoted Cholesky gives K = L L', so L' q has the norm of the radiated
 * power. Its pivots are a few faces, the equivalent sources, that can radiate like the whole tile.
 */
#pragma once

#include "surface/tiles.h"

/* The wavenumbers that the kernel covers, in 1/m. */
typedef struct {
    double lowest, highest;
    double nearest; /* m: the height at which the near field is weighed too; 0 for none */
} wavenumbers;

typedef struct {
    int faces, rank;
    const uint16_t *pivots; /* [rank], places within the tile */
    uint16_t *order;        /* [faces]: each one's row of L, where the pivots come first */
    float *factor;          /* L [faces][rank], lower triangular in those first rows */
    float *inverse;         /* of that triangle, [rank][rank] */
} whitening;

/* row [count] of the kernel, between the point `a` and the faces listed. */
void radiation_kernel(const double *a, const double *centres, const int64_t *faces, int count,
                      wavenumbers range, double *row);

/* Fills pivots [count] for the faces [count] of a tile, and says how many are needed. What
 * those miss radiates a `negligible` share of a face's power, or less. */
sonopod_status whitening_choose(const double *centres, const int64_t *faces, int count,
                                wavenumbers range, double negligible, uint16_t *pivots, int *rank);

/* Computes the factors from self's faces, rank and pivots. */
sonopod_status whitening_factor(pool *memory, const double *centres, const int64_t *faces,
                                wavenumbers range, whitening *self);

/* Sources in `order`: series [rank][4][count] has the pivots', and `others` the rest. Leaves the
 * whitened ones in `series`. */
void whiten(const whitening *self, const float *others, int count, float *series);

/* In place: whitened [rank][4][count] to the equivalent sources. */
void unwhiten(const whitening *self, float *series, int count);
