#include "svd/grow.h"

#include <cblas.h>
#include <math.h>
#include <string.h>

#include "kernels/orthonormal.h"
#include "kernels/product.h"

/* Subspace iteration (Halko, Martinsson and Tropp 2011) from the strongest rows of the residual
 * [left][columns]. Gives its leading left singular vectors, times their singular values. */
static void leading_directions(const float *residual, int left, int columns, float *energy,
                               int count, float *directions, int stride, float *right)
{
    for (int64_t j = 0; j < count; j++) {
        const int64_t strongest = (int64_t)cblas_isamax(left, energy, 1);
        memcpy(right + j * columns, residual + strongest * columns,
               (size_t)columns * sizeof(float));
        energy[strongest] = 0;
    }
    for (int pass = 0; pass < 2; pass++) {
        if (pass > 0) {
            orthonormalise_rows(directions, count, left, stride);
            product(count, columns, left, (matrix_view){directions, stride, 0},
                    (matrix_view){residual, columns, 0}, 0, right, columns);
        }
        orthonormalise_rows(right, count, columns, columns);
        product(count, left, columns, (matrix_view){right, columns, 0},
                (matrix_view){residual, columns, 1}, 0, directions, stride);
    }
}

/* Roughly the bits for `count` Gaussian values of this total energy, at a step of 1. */
static double bits(double energy, double count)
{
    return count > 0 ? 0.5 * count * log2(1 + 12 * fmax(energy, 0) / count) : 0;
}

/* Whether a direction with this energy, out of the residual's total, earns its storage. */
static int pays(double energy, double total, int left, int columns)
{
    const double saved = bits(total, (double)left * columns) - bits(energy, columns) -
                         bits(total - energy, (left - 1.0) * columns);
    /* Where few directions hold the energy, the later ones save what the first do not yet. Noise
     * reaches 4 on this measure (Marchenko and Pastur 1967). */
    const int stands_out =
        energy > 16.0 * (left + columns) && energy * (double)min64(left, columns) > 5 * total;
    return energy > fmax(columns / 12.0, total / left) &&
           (stands_out || saved > bits(energy, left));
}

/* Returns whether anything is left of the direction. */
static int round_direction(const float *direction, int first, int size, float step, int32_t *out)
{
    int any = 0;
    for (int i = 0; i < size; i++) {
        out[i] = i < first ? 0 : (int32_t)lrintf(direction[i] / step);
        any |= out[i];
    }
    return any != 0;
}

sonopod_status basis_grow(basis *self, float *rows, int columns, double uses, int most,
                          int32_t *added, float *work)
{
    /* A direction's rounding spreads error as a coefficient's does, but in every later window too.
     */
    const double step = 1.1 / sqrt(uses);
    const int size = self->size;
    float *directions = work + (int64_t)2 * PANEL * columns;
    float *energy = directions + (int64_t)PANEL * size;
    for (int block = PANEL / 4; self->rank + 1 < size && most > 0;
         most -= block, block = (int)min64(3LL * block, PANEL)) {
        const int first = self->rank, left = size - first;
        const int count = (int)min64(block, min64(left - 1, columns));
        const float *residual = rows + (int64_t)first * columns;
        double total = 0;
        for (int64_t i = 0; i < left; i++)
            total += energy[i] =
                cblas_sdot(columns, residual + i * columns, 1, residual + i * columns, 1);
        if (!pays(total, total, left, columns))
            break;
        leading_directions(residual, left, columns, energy, count, directions + first, size, work);
        const double before = total;
        int refused = 0; /* since the last that paid; some are lost to rounding, and tell nothing */
        for (int j = 0; j < count; j++) {
            float *direction = directions + (int64_t)j * size;
            const int rank = self->rank;
            const double found = cblas_sdot(size - rank, direction + rank, 1, direction + rank, 1);
            refused += found > 0;
            if (!pays(found, total, size - rank, columns) ||
                !round_direction(direction, rank, size, (float)fmax(step, 0x1p-29 * sqrt(found)),
                                 added))
                continue;
            TRY(basis_append(self, added));
            refused = 0;
            basis_reflect(self, direction + size, count - j - 1);
            added += size;
            total -= found;
        }
        basis_rotate(self, first, self->rank, rows, columns, work);
        /* A block that took most of the energy may have hidden weaker directions. */
        if (self->rank == first || (refused >= 4 && total * 3 > before))
            break;
    }
    return SONOPOD_OK;
}
