/* A tile's orthonormal basis, which grows one direction at a time.
 *
 * It is a product of Householder reflectors. Rotating a window by it gives `rank` modal
 * coefficients, followed by the coordinates of what the modes leave out, so nothing is ever
 * discarded unseen. A direction is a vector of integers in those remaining coordinates: whoever
 * reads the same integers gets the same basis, on any BLAS. */
#pragma once

#include "base/base.h"

enum { PANEL = 32 }; /* reflectors that are applied in one matrix product */

typedef struct {
    int size, rank;
    /* Panel p holds vectors [PANEL][size - p PANEL], then their triangular factor [PANEL][PANEL]
     * (Schreiber and Van Loan 1989). */
    float **panels;
} basis;

/* `direction` is [size]; its first `rank` entries are ignored, and the rest are not all zero. */
sonopod_status basis_append(basis *self, const int32_t *direction);
void basis_truncate(basis *self, int rank);
void basis_free(basis *self);

/* The most bytes that a basis of this size takes. */
int64_t basis_bytes(int size);

/* Apply reflectors first .. end - 1 to rows [size][columns]; work is [2 PANEL][columns]. */
void basis_rotate(const basis *self, int first, int end, float *rows, int columns, float *work);

/* Undo the first `rank` reflectors. */
void basis_restore(const basis *self, int rank, float *rows, int columns, float *work);

/* Apply the newest reflector to `count` vectors [count][size]. */
void basis_reflect(const basis *self, float *vectors, int count);
