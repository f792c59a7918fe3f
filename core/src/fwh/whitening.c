#include "fwh/whitening.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>

#include "kernels/product.h"
#include "signal/window.h"

/* The decoder forms the factors again, so these weights are part of the model's format. They shape
 * the error, whose size the probes then measure. */

/* A force radiates a third of the power of an equal mass term; this is near the root of that. */
#define LOADING_WEIGHT 0.625F

/* The kernel is a weighted sum at three shares of the highest wavenumber, all set by hand. Most
 * bits go to the middle of the band, and the low one gives weight to errors that add up there. */
static const double KERNEL_SHARES[3] = {1, 0.625, 0.0625}, KERNEL_WEIGHTS[3] = {0.02, 0.2, 0.8};

/* The near fields of two sources d apart overlap by (1 + (d / 2h)^2)^(-3/2) on a plane at the
 * height h. Sizes vary by less than 10% for weights from 0.1 to 1. */
#define NEAR_WEIGHT 0.3

void radiation_kernel(const double *a, const double *centres, const int64_t *faces, int count,
                      wavenumbers range, double *row)
{
    double distances[MAX_TILE_FACES], waves[MAX_TILE_FACES];
    for (int i = 0; i < count; i++) {
        const double *b = centres + 3 * faces[i], d[3] = {a[0] - b[0], a[1] - b[1], a[2] - b[2]};
        distances[i] = sqrt(dot3(d, d));
        const double apart =
            range.nearest > 0 ? 1 + pow(distances[i] / (2 * range.nearest), 2) : INFINITY;
        row[i] = NEAR_WEIGHT / (apart * sqrt(apart));
    }
    for (int j = 0; j < 3; j++) {
        const double k = hypot(KERNEL_SHARES[j] * range.highest, range.lowest);
        for (int i = 0; i < count; i++)
            waves[i] = k * distances[i];
        sinc_all(waves, count);
        for (int i = 0; i < count; i++)
            row[i] += KERNEL_WEIGHTS[j] * waves[i];
    }
}

sonopod_status whitening_choose(const double *centres, const int64_t *faces, int count,
                                wavenumbers range, double negligible, uint16_t *pivots, int *rank)
{
    pool memory = {0};
    double *matrix = NEW(&memory, (int64_t)count * count, double), work[2 * MAX_TILE_FACES];
    TRY(pool_status(&memory));
    for (int i = 0; i < count; i++)
        radiation_kernel(centres + 3 * faces[i], centres, faces + i, count - i, range,
                         matrix + (int64_t)i * count + i);
    lapack_int order[MAX_TILE_FACES], found = 0;
    LAPACKE_dpstrf_work(LAPACK_COL_MAJOR, 'L', count, matrix, count, order, &found, negligible,
                        work);
    for (int i = 0; i < found; i++)
        pivots[i] = (uint16_t)(order[i] - 1);
    *rank = (int)found;
    pool_free(&memory);
    return SONOPOD_OK;
}

/* rows [faces][rank] hold the kernel, in `order`. */
static sonopod_status factor_rows(const whitening *self, double *rows)
{
    const int rank = self->rank;
    /* The upper triangle by columns is the lower one by rows. */
    if (LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'U', rank, rows, rank))
        return FAIL(SONOPOD_BAD_FILE, "a tile's equivalent sources are not independent");
    cblas_dtrsm(CblasRowMajor, CblasRight, CblasLower, CblasTrans, CblasNonUnit, self->faces - rank,
                rank, 1, rows, rank, rows + (int64_t)rank * rank, rank);
    for (int i = 0; i < self->faces * rank; i++)
        self->factor[i] = (float)rows[i];
    /* A product with the inverse is three times as fast as a solve, and the pivoting keeps it about
     * as exact. */
    LAPACKE_dtrtri_work(LAPACK_COL_MAJOR, 'U', 'N', rank, rows, rank);
    for (int i = 0; i < rank * rank; i++)
        self->inverse[i] = (float)rows[i];
    return SONOPOD_OK;
}

static sonopod_status put_pivots_first(const whitening *self)
{
    uint8_t is_pivot[MAX_TILE_FACES] = {0};
    for (int i = 0; i < self->rank; i++) {
        if (is_pivot[self->pivots[i]]++)
            return FAIL(SONOPOD_BAD_FILE, "a tile has the same equivalent source twice");
        self->order[self->pivots[i]] = (uint16_t)i;
    }
    for (int face = 0, next = self->rank; face < self->faces; face++)
        if (!is_pivot[face])
            self->order[face] = (uint16_t)next++;
    return SONOPOD_OK;
}

sonopod_status whitening_factor(pool *memory, const double *centres, const int64_t *faces,
                                wavenumbers range, whitening *self)
{
    const int64_t rank = self->rank;
    pool scratch = {0};
    double *rows = NEW(&scratch, self->faces * rank, double);
    self->order = NEW(memory, self->faces, uint16_t);
    self->factor = NEW(memory, self->faces * rank, float);
    self->inverse = NEW(memory, rank * rank, float);
    scratch.failed |= memory->failed;
    sonopod_status status = pool_status(&scratch);
    if (!status)
        status = put_pivots_first(self);
    if (!status) {
        int64_t chosen[MAX_TILE_FACES] = {0};
        for (int j = 0; j < rank; j++)
            chosen[j] = faces[self->pivots[j]];
        for (int i = 0; i < self->faces; i++)
            radiation_kernel(centres + 3 * faces[i], centres, chosen,
                             (int)min64(rank, self->order[i] + 1), range,
                             rows + self->order[i] * rank);
        status = factor_rows(self, rows);
    }
    pool_free(&scratch);
    return status;
}

static void scale_loading(float *series, int points, int count, float factor)
{
    for (int64_t i = 0; i < points; i++)
        cblas_sscal(3 * count, factor, series + (4 * i + 1) * count, 1);
}

static void times_transposed(const float *triangle, int rank, int count, float *series)
{
    triangle_product(rank, 4 * count, (matrix_view){triangle, rank, 1}, 1, series);
}

void whiten(const whitening *self, const float *others, int count, float *series)
{
    const int rank = self->rank;
    times_transposed(self->factor, rank, count, series);
    if (self->faces > rank)
        product(rank, 4 * count, self->faces - rank,
                (matrix_view){self->factor + (int64_t)rank * rank, rank, 1},
                (matrix_view){others, 4LL * count, 0}, ADD_TO_C, series, 4LL * count);
    scale_loading(series, rank, count, LOADING_WEIGHT);
}

void unwhiten(const whitening *self, float *series, int count)
{
    scale_loading(series, self->rank, count, 1 / LOADING_WEIGHT);
    times_transposed(self->inverse, self->rank, count, series);
}
