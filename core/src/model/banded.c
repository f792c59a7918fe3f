#include "model/banded.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>
#include <string.h>

#include "kernels/bands.h"
#include "kernels/product.h"
#include "signal/lapped.h"
#include "signal/window.h"
#include "surface/vectors.h"

/* The bands' edges and the wavenumbers of their kernels are in parts of the highest bin's. A kernel
 * reaches past its band, as a bin does; the last stops where the promise has faded out. */
enum { GRID = 112, BANDS = WHITENED_BANDS, SMOOTH = BANDS, TRIANGLES };
static const int EDGES[BANDS + 1] = {0, 7, 14, 23, 33, 44, 56, 68, 81, GRID};
static const double KERNELS[BANDS] = {8.5, 15.5, 24.5, 34.5, 45.5, 57.5, 69.5, 82.5, 97};

/* A window's side lobes carry a band's error to higher frequencies, where finer detail radiates.
 * These weights of the next and the last band's kernels make the coder hear that. */
#define NEXT_BAND 1e-2
#define LAST_BAND 1e-5
#define NEAR_WEIGHT 0.1
#define KERNEL_FLOOR 1e-7 /* bounds the errors that cancel by what single precision bears */

/* A force's power over that of an equal mass term: far away, and times (k nearest)^2 close by. */
#define FAR_LOADING 0.5
#define NEAR_LOADING 0.3

#define BUMP_WIDTH 4 /* in the tile's diameter over the root of its rank */
#define BUMP_FLOOR 1e-8

/* A lower triangle, or its transpose: two share each rectangle [rank][rank + 1]. */
static triangle_view triangle(const banded_transform *self, int index)
{
    const int64_t stride = self->rank + 1LL;
    float *pair = self->triangles + index / 2 * stride * self->rank;
    return index % 2 ? (triangle_view){pair + 1, 1, stride} : (triangle_view){pair, stride, 1};
}

static void store_triangle(const banded_transform *self, int index, const double *lower)
{
    const triangle_view to = triangle(self, index);
    for (int64_t i = 0; i < self->rank; i++)
        for (int64_t j = 0; j <= i; j++)
            to.at[i * to.down + j * to.along] = (float)lower[i * self->rank + j];
}

/* Multiplies rows [rank][columns] by a triangle or its transpose, or divides them. */
static void use_triangle(const banded_transform *self, int index, int transposed, int divide,
                         int columns, float *rows)
{
    (divide ? cblas_strsm : cblas_strmm)(
        CblasRowMajor, CblasLeft, index % 2 ? CblasUpper : CblasLower,
        transposed != index % 2 ? CblasTrans : CblasNoTrans, CblasNonUnit, self->rank, columns, 1,
        triangle(self, index).at, self->rank + 1, rows, columns);
}

/* Of the lower triangle, by rows: that is the upper one by columns. */
static sonopod_status cholesky(int rank, double *matrix)
{
    return LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'U', rank, matrix, rank)
               ? FAIL(SONOPOD_BAD_FILE, "a tile's equivalent sources are not independent")
               : SONOPOD_OK;
}

/* Square matrices of the rank's size. All but `kernel` use their lower triangles only. */
typedef struct {
    int64_t rank;
    double *distances, *smooth, *last, *own, *next, *kernel;
} factoring;

/* Column j is a wide bump at source j, less the earlier bumps so that it is 0 at their sources. */
static sonopod_status find_smooth_shapes(const factoring *job)
{
    const int64_t rank = job->rank;
    const double diameter = job->distances[cblas_idamax((int)(rank * rank), job->distances, 1)];
    const double steepness = diameter > 0 ? (double)rank / pow(BUMP_WIDTH * diameter, 2) : 0;
    for (int64_t i = 0; i < rank; i++) {
        for (int64_t at = i * rank; at < i * rank + i; at++)
            job->smooth[at] = 1 / sqrt(1 + steepness * job->distances[at] * job->distances[at]);
        job->smooth[i * rank + i] = 1 + BUMP_FLOOR;
    }
    TRY(cholesky((int)rank, job->smooth));
    for (int64_t j = 0; j < rank; j++)
        cblas_dscal((int)(rank - j), 1 / job->smooth[j * rank + j], job->smooth + j * rank + j,
                    (int)rank);
    return SONOPOD_OK;
}

static void find_sincs(const factoring *job, double wavenumber, double *to)
{
    for (int64_t i = 0; i < job->rank; i++) {
        double *row = to + i * job->rank;
        for (int64_t j = 0; j <= i; j++)
            row[j] = wavenumber * job->distances[i * job->rank + j];
        sinc_all(row, (int)i + 1);
    }
}

/* Leaves the Cholesky factor of the band's kernel between the smooth shapes. */
static sonopod_status factor_band(const factoring *job, const double *near, double near_weight)
{
    const int64_t rank = job->rank;
    for (int64_t i = 0; i < rank; i++) {
        for (int64_t j = 0, at = i * rank; j <= i; j++, at++)
            job->kernel[at] = job->kernel[j * rank + i] = job->own[at] + NEXT_BAND * job->next[at] +
                                                          LAST_BAND * job->last[at] +
                                                          near_weight * near[at];
        job->kernel[i * rank + i] += KERNEL_FLOOR;
    }
    const int size = (int)rank;
    cblas_dtrmm(CblasRowMajor, CblasRight, CblasLower, CblasNoTrans, CblasNonUnit, size, size, 1,
                job->smooth, size, job->kernel, size);
    cblas_dtrmm(CblasRowMajor, CblasLeft, CblasLower, CblasTrans, CblasNonUnit, size, size, 1,
                job->smooth, size, job->kernel, size);
    return cholesky(size, job->kernel);
}

static int64_t pivot_face(const layout *shape, int64_t tile, int64_t pivot)
{
    return tile_faces(&shape->tiles, tile)[shape->emitters[tile].pivots[pivot]];
}

static sonopod_status find_triangles(pool *scratch, const layout *shape, int64_t tile,
                                     const banded_transform *self)
{
    const int64_t rank = self->rank, size = rank * rank;
    double *all = NEW(scratch, 7 * size, double);
    TRY(pool_status(scratch));
    factoring job = {rank,           all,           all + size, all + 2 * size, all + 3 * size,
                     all + 4 * size, all + 5 * size};
    double *near = all + 6 * size;
    const double *centres = shape->surface.centres, nearest = shape->nearest;
    for (int64_t i = 0; i < rank; i++)
        for (int64_t j = 0; j <= i; j++) {
            const double d = job.distances[i * rank + j] = distance3(
                centres + 3 * pivot_face(shape, tile, i), centres + 3 * pivot_face(shape, tile, j));
            near[i * rank + j] = 2 * nearest / sqrt(4 * nearest * nearest + d * d);
        }
    TRY(find_smooth_shapes(&job));
    store_triangle(self, SMOOTH, job.smooth);
    const double part = self->near_nyquist / GRID;
    find_sincs(&job, KERNELS[BANDS - 1] * part / nearest, job.last);
    memcpy(job.own, job.last, (size_t)size * sizeof(double));
    memcpy(job.next, job.last, (size_t)size * sizeof(double));
    for (int band = BANDS - 1; band >= 0; band--) {
        if (band < BANDS - 1)
            find_sincs(&job, KERNELS[band] * part / nearest, job.own);
        TRY(factor_band(&job, near, NEAR_WEIGHT / (1 + pow(KERNELS[band] * part, 2))));
        store_triangle(self, band, job.kernel);
        double *done = job.own;
        job.own = job.next, job.next = done;
    }
    return SONOPOD_OK;
}

static void pivot_normal(const layout *shape, int64_t tile, int64_t pivot, double normal[3])
{
    unit3(shape->surface.areas + 3 * pivot_face(shape, tile, pivot), normal);
    normal[0] += dot3(normal, normal) == 0;
}

/* The coordinate axis that lies most along the tile. The earlier one wins a tie by a margin. */
static int guiding_axis(const layout *shape, int64_t tile, int rank)
{
    double across[3] = {0}, normal[3];
    for (int i = 0; i < rank; i++) {
        pivot_normal(shape, tile, i, normal);
        for (int k = 0; k < 3; k++)
            across[k] += normal[k] * normal[k] + 0.0137 * k;
    }
    const int lesser = across[1] < across[0];
    return across[2] < across[lesser] ? 2 : lesser;
}

/* A wave that leaves a porous surface has a mass term like its normal force, so their sum and
 * difference are coded. A wall has no mass term. */
static void find_axes(const layout *shape, int64_t tile, const banded_transform *self)
{
    const int axis = guiding_axis(shape, tile, self->rank);
    const double cosine = shape->surface.solid ? 0 : M_SQRT1_2,
                 sine = shape->surface.solid ? 1 : M_SQRT1_2;
    for (int i = 0; i < self->rank; i++) {
        double normal[3], guide[3] = {0}, along[3], third[3];
        pivot_normal(shape, tile, i, normal);
        guide[(axis + (fabs(normal[axis]) > 0.97)) % 3] = 1;
        across3(guide, normal, along);
        unit3(along, along);
        cross3(normal, along, third);
        float(*to)[4] = self->axes[i];
        to[0][0] = (float)cosine, to[1][0] = (float)-sine;
        for (int k = 0; k < 3; k++) {
            to[0][k + 1] = (float)(sine * normal[k]);
            to[1][k + 1] = (float)(cosine * normal[k]);
            to[2][k + 1] = (float)along[k];
            to[3][k + 1] = (float)third[k];
        }
    }
}

sonopod_status banded_factor(const layout *shape, int64_t tile, banded_transform *self)
{
    if (self->triangles)
        return SONOPOD_OK;
    const int rank = self->rank = shape->emitters[tile].rank;
    self->near_nyquist =
        M_PI * shape->nearest / (shape->step * (shape->medium.c0 - norm3(shape->medium.U0)));
    self->axes = pool_alloc(&self->memory, rank, sizeof *self->axes);
    self->triangles = NEW(&self->memory, TRIANGLES / 2 * (rank + 1LL) * rank, float);
    pool scratch = {0};
    sonopod_status status = pool_status(&self->memory);
    if (!status) {
        find_axes(shape, tile, self);
        status = find_triangles(&scratch, shape, tile, self);
    }
    pool_free(&scratch);
    if (status)
        banded_free(self);
    return status;
}

void banded_free(banded_transform *self)
{
    pool_free(&self->memory);
    *self = (banded_transform){0};
}

/* The chosen columns of a window. */
typedef struct {
    int count, first[BANDS + 1];       /* where each band begins */
    float loading[MAX_WINDOW + STRIP]; /* the weight of the forces */
} band_columns;

static void find_columns(const banded_transform *self, int bins, column_choice chosen,
                         band_columns *columns)
{
    *columns = (band_columns){.count = chosen_count(chosen, bins)};
    for (int j = 0; j < columns->count; j++) {
        const int bin = chosen_bin(chosen, j);
        const double kh = ((bin + 0.5) / bins + 1.0 / GRID) * self->near_nyquist;
        columns->loading[j] = (float)sqrt(FAR_LOADING + NEAR_LOADING / (kh * kh));
        for (int band = 1; band <= BANDS; band++)
            columns->first[band] += (2 * bin + 1) * GRID < 2 * bins * EDGES[band];
    }
}

static void weigh_loading(int rank, const band_columns *columns, float *series)
{
    for (int64_t i = 0; i < rank; i++)
        scale_columns(series + (4 * i + 1) * columns->count, 3, columns->count, columns->loading);
}

static const int PAIRS[TERM_PAIRS][2] = {{0, 1}, {0, 2}, {0, 3}, {1, 2}, {1, 3}, {2, 3}};
#define TURN (M_PI / 512)

/* Turns two rows of a matrix [4][4], or two columns. */
static void turn_pair(int pair, int turn, int columns, float *matrix)
{
    const float cosine = (float)cos(turn * TURN), sine = (float)sin(turn * TURN);
    const int apart = columns ? 1 : 4, along = 5 - apart;
    cblas_srot(4, matrix + (int64_t)apart * PAIRS[pair][0], along,
               matrix + (int64_t)apart * PAIRS[pair][1], along, cosine, sine);
}

static void find_mixture(const int8_t turns[TERM_PAIRS], float mixture[16])
{
    for (int i = 0; i < 16; i++)
        mixture[i] = i % 5 == 0;
    for (int pair = 0; pair < TERM_PAIRS; pair++)
        turn_pair(pair, turns[pair], 0, mixture);
}

/* One sweep of Jacobi's method on the terms' covariance in own [rank][4][width]. A mean flow, or a
 * wave's angle, ties the terms together. Bits go with the logarithm, so all rows count alike. */
static void choose_turns(int64_t rank, int width, const float *own, int8_t turns[TERM_PAIRS])
{
    float sum[16] = {0}, one[16];
    for (int64_t i = 0; width > 0 && i < rank; i++) {
        const float *terms = own + 4 * i * width;
        product(4, 4, width, (matrix_view){terms, width, 0}, (matrix_view){terms, width, 1}, 0, one,
                4);
        const float power = one[0] + one[5] + one[10] + one[15];
        for (int j = 0; isnormal(power) && j < 16; j++)
            sum[j] += one[j] / power;
    }
    for (int pair = 0; pair < TERM_PAIRS; pair++) {
        const int a = PAIRS[pair][0], b = PAIRS[pair][1];
        const double gap = sum[5 * a] - sum[5 * b], twice = 2 * sum[4 * a + b];
        const double angle = atan2(gap < 0 ? -twice : twice, fabs(gap)) / 2;
        turns[pair] = (int8_t)fmin(rint(angle / TURN), INT8_MAX);
        turn_pair(pair, turns[pair], 0, sum);
        turn_pair(pair, turns[pair], 1, sum);
    }
}

sonopod_status banded_apply(banded_transform *self, int bins, float *series)
{
    band_columns columns;
    find_columns(self, bins, (column_choice){bins}, &columns);
    pool memory = {0};
    float *own = NEW(&memory, 4LL * self->rank * bins, float);
    TRY(pool_status(&memory));
    weigh_loading(self->rank, &columns, series);
    for (int band = 0; band < BANDS; band++) {
        const int width = columns.first[band + 1] - columns.first[band];
        float *part = series + columns.first[band];
        for (int64_t i = 0; i < self->rank; i++)
            product(4, width, 4, (matrix_view){self->axes[i][0], 4, 0},
                    (matrix_view){part + 4 * i * bins, bins, 0}, 0, own + 4 * i * width, width);
        use_triangle(self, SMOOTH, 0, 1, 4 * width, own);
        use_triangle(self, band, 1, 0, 4 * width, own);
        float mixture[16];
        choose_turns(self->rank, width, own, self->turns[band]);
        find_mixture(self->turns[band], mixture);
        for (int64_t i = 0; i < self->rank; i++)
            product(4, width, 4, (matrix_view){mixture, 4, 0},
                    (matrix_view){own + 4 * i * width, width, 0}, 0, part + i * bins,
                    (int64_t)self->rank * bins);
    }
    pool_free(&memory);
    return SONOPOD_OK;
}

sonopod_status banded_undo(const banded_transform *self, int bins, column_choice chosen,
                           float *series)
{
    band_columns columns;
    find_columns(self, bins, chosen, &columns);
    for (int j = 0; j < columns.count; j++)
        columns.loading[j] = 1 / columns.loading[j];
    pool memory = {0};
    band_transform own = {self->rank, .shapes = triangle(self, SMOOTH), self->axes, columns.loading,
                          NEW(&memory, 4LL * STRIP * self->rank, float)};
    TRY(pool_status(&memory));
    for (int band = 0; band < BANDS; band++) {
        find_mixture(self->turns[band], (float *)own.mixture);
        own.factor = triangle(self, band);
        undo_band(&own, columns.count, columns.first[band], columns.first[band + 1], series);
    }
    pool_free(&memory);
    return SONOPOD_OK;
}
