/* The incremental SVD: the leading singular vectors of what a basis leaves of a window join it. */
#pragma once

#include "svd/basis.h"

/* Floats of work space for basis_grow, basis_rotate and basis_restore. */
static inline int64_t basis_work(int64_t size, int64_t columns)
{
    return PANEL * (2 * columns + size) + size;
}

/* rows [size][columns] is a window, already rotated by the basis, in units of the quantiser's
 * step. Appends each direction that saves more bits than it costs, and rotates the window along.
 * They are likely to serve `uses` windows, this one included.
 * It stops once it has tried `most`. The new directions go to added [new rank - old rank][size]. */
sonopod_status basis_grow(basis *self, float *rows, int columns, double uses, int most,
                          int32_t *added, float *work);
