#include "modal/dense.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>
#include <string.h>

enum { PANEL = 256, SLICE = 512, BLOCK = 64 };

sonopod_status lapack_status(int info, const char *routine)
{
    if (info == LAPACK_WORK_MEMORY_ERROR || info == LAPACK_TRANSPOSE_MEMORY_ERROR)
        return FAIL(SONOPOD_NO_MEMORY, "out of memory");
    return info ? FAIL(SONOPOD_NUMERICS, "LAPACK's %s failed with %d", routine, info) : SONOPOD_OK;
}

typedef struct {
    const double *A;
    int64_t size, length, panel;
    int transposed;
    double *gram;
} gram_job;

static sonopod_status add_panel(void *context, int64_t index, int thread)
{
    (void)thread;
    const gram_job *job = context;
    const int64_t first = ((job->size - 1) / job->panel - index) * job->panel; /* widest first */
    const int rows = (int)min64(job->panel, job->size - first), size = (int)job->size;
    const int length = (int)job->length, stride = job->transposed ? size : length;
    const enum CBLAS_TRANSPOSE left = job->transposed ? CblasTrans : CblasNoTrans;
    const double *mine = job->A + first * (job->transposed ? 1 : length);
    double *out = job->gram + first * size;
    cblas_dsyrk(CblasRowMajor, CblasLower, left, rows, length, 1, mine, stride, 1, out + first,
                size);
    if (first > 0)
        cblas_dgemm(CblasRowMajor, left, job->transposed ? CblasNoTrans : CblasTrans, rows,
                    (int)first, length, 1, mine, stride, job->A, stride, 1, out, size);
    return SONOPOD_OK;
}

void gram_add(const double *A, int64_t size, int64_t length, int transposed, double *gram)
{
    gram_job job = {A, size, length, thread_count() > 1 ? PANEL : max64(size, 1), transposed, NULL};
    job.gram = gram;
    parallel_for((size + job.panel - 1) / job.panel, add_panel, &job);
}

typedef struct {
    const float *rows;
    int64_t count, length, shares;
    double *slices, *grams; /* [shares][count][SLICE], [shares][count][count] */
} row_gram_job;

static sonopod_status add_share(void *context, int64_t share, int thread)
{
    (void)thread;
    const row_gram_job *job = context;
    const int64_t count = job->count, end = job->length * (share + 1) / job->shares;
    double *slice = job->slices + share * count * SLICE;
    for (int64_t first = job->length * share / job->shares; first < end; first += SLICE) {
        const int64_t width = min64(SLICE, end - first);
        for (int64_t i = 0; i < count; i++)
            to_double(job->rows + i * job->length + first, width, slice + i * width);
        gram_add(slice, count, width, 0, job->grams + share * count * count);
    }
    return SONOPOD_OK;
}

/* Threads share the columns of a few rows; gram_add shares out many. */
sonopod_status row_gram(const float *rows, int64_t count, int64_t length, double *gram)
{
    pool memory = {0};
    const int64_t shares =
        count > 2 * PANEL || length < 2 * SLICE ? 1 : min64(thread_count(), length / SLICE);
    row_gram_job job = {rows,
                        count,
                        length,
                        shares,
                        NEW(&memory, shares * count * SLICE, double),
                        shares > 1 ? NEW(&memory, shares * count * count, double) : gram};
    const sonopod_status status = pool_status(&memory);
    memset(gram, 0, (size_t)(count * count) * sizeof(double));
    if (!status)
        parallel_for(shares, add_share, &job);
    for (int64_t share = 0; !status && shares > 1 && share < shares; share++)
        cblas_daxpy((int)(count * count), 1, job.grams + share * count * count, 1, gram, 1);
    for (int64_t i = 0; i < count; i++)
        for (int64_t j = 0; j < i; j++)
            gram[j * count + i] = gram[i * count + j];
    pool_free(&memory);
    return status;
}

typedef struct {
    const double *mix;
    float *rows;
    int64_t kept, count, length;
    double *scratch; /* [threads][count + kept][PANEL] */
} mix_job;

static sonopod_status mix_panel(void *context, int64_t index, int thread)
{
    const mix_job *job = context;
    const int width = (int)min64(PANEL, job->length - index * PANEL);
    double *in = job->scratch + thread * (job->count + job->kept) * PANEL;
    double *out = in + job->count * width;
    float *panel = job->rows + index * PANEL;
    for (int64_t i = 0; i < job->count; i++)
        to_double(panel + i * job->length, width, in + i * width);
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, (int)job->kept, width, (int)job->count,
                1, job->mix, (int)job->count, in, width, 0, out, width);
    for (int64_t i = 0; i < job->kept; i++)
        to_float(out + i * width, width, 1, panel + i * job->length);
    return SONOPOD_OK;
}

sonopod_status mix_rows(const double *mix, int64_t kept, float *rows, int64_t count, int64_t length)
{
    pool memory = {0};
    mix_job job = {mix, NULL, kept, count, length, NULL};
    job.rows = rows;
    job.scratch = NEW(&memory, thread_count() * (count + kept) * PANEL, double);
    TRY(pool_status(&memory));
    if (kept > 0 && count > 0)
        parallel_for((length + PANEL - 1) / PANEL, mix_panel, &job);
    pool_free(&memory);
    return SONOPOD_OK;
}

/* LAPACK is column-major, so its upper triangle is our lower one. */
sonopod_status whitener(double *gram, int64_t size, double ridge)
{
    const int n = (int)size;
    for (int64_t i = 0; i < size; i++) {
        double *diagonal = gram + i * size + i;
        *diagonal = *diagonal > 0 ? *diagonal * (1 + ridge) : 1;
        memset(diagonal + 1, 0, (size_t)(size - i - 1) * sizeof(double));
    }
    if (size == 0)
        return SONOPOD_OK;
    TRY(lapack_status(LAPACKE_dpotrf(LAPACK_COL_MAJOR, 'U', n, gram, n), "dpotrf"));
    return lapack_status(LAPACKE_dtrtri(LAPACK_COL_MAJOR, 'U', 'N', n, gram, n), "dtrtri");
}

sonopod_status eigen_values(pool *memory, double *matrix, int64_t size, eigenproblem *problem)
{
    const int n = (int)size;
    double *d = NEW(memory, size, double), *e = NEW(memory, size, double);
    double *values = NEW(memory, size, double), *spare = NEW(memory, size, double);
    *problem = (eigenproblem){size, matrix, d, e, NEW(memory, size, double), values};
    TRY(pool_status(memory));
    TRY(lapack_status(
        LAPACKE_dsytrd(LAPACK_COL_MAJOR, 'U', n, matrix, n, d, e, problem->reflectors), "dsytrd"));
    /* With the signs turned, LAPACK's rising order is our falling one. */
    for (int64_t i = 0; i < size; i++) {
        values[i] = d[i] = -d[i];
        spare[i] = e[i] = -e[i];
    }
    TRY(lapack_status(LAPACKE_dsterf(n, values, spare), "dsterf"));
    cblas_dscal(n, -1, values, 1);
    return SONOPOD_OK;
}

sonopod_status eigen_vectors(pool *memory, const eigenproblem *problem, int64_t count,
                             double **vectors)
{
    const int n = (int)problem->size, wanted = (int)count;
    const int all = 8 * count > n;
    double *z = *vectors = NEW(memory, (all ? n : count) * problem->size, double);
    double *values = NEW(memory, n, double);
    double *d = pool_copy(memory, problem->diagonal, n, sizeof(double));
    double *e = pool_copy(memory, problem->off_diagonal, n, sizeof(double));
    int *failed = NEW(memory, n, int), found = 0;
    TRY(pool_status(memory));
    if (count == 0)
        return SONOPOD_OK;
    /* Inverse iteration slows down or fails in clusters, where divide and conquer is at its best.
     */
    if (all ||
        LAPACKE_dstevx(LAPACK_COL_MAJOR, 'V', 'I', n, d, e, 0, 0, 1, wanted, 0, &found, values, z,
                       n, failed) ||
        found != wanted) {
        z = *vectors = all ? z : NEW(memory, problem->size * n, double);
        TRY(pool_status(memory));
        TRY(lapack_status(LAPACKE_dstedc(LAPACK_COL_MAJOR, 'I', n, problem->diagonal,
                                         problem->off_diagonal, z, n),
                          "dstedc"));
    }
    /* The work space that dormtr asks for is too small for dormql's blocks. */
    const int room = BLOCK * (wanted + 2 * BLOCK);
    double *work = NEW(memory, room, double);
    TRY(pool_status(memory));
    return lapack_status(LAPACKE_dormtr_work(LAPACK_COL_MAJOR, 'L', 'U', 'N', n, wanted,
                                             problem->matrix, n, problem->reflectors, z, n, work,
                                             room),
                         "dormtr");
}

/* A pivoted Cholesky factor L of the matrix has its values in the smaller L' L. */
sonopod_status leading_eigenpairs(pool *memory, double *matrix, int64_t size, double negligible,
                                  int64_t most, eigenpairs *found)
{
    const int n = (int)size;
    int *pivots = NEW(memory, size, int), rank = 0;
    double *work = NEW(memory, 2 * size, double), largest = 0;
    TRY(pool_status(memory));
    *found = (eigenpairs){0};
    for (int64_t i = 0; i < size; i++)
        largest = fmax(largest, matrix[i * size + i]);
    if (!(largest > negligible))
        return SONOPOD_OK;
    const int info =
        LAPACKE_dpstrf_work(LAPACK_COL_MAJOR, 'U', n, matrix, n, pivots, &rank, negligible, work);
    TRY(lapack_status(info < 0 ? info : 0, "dpstrf"));
    double *factor = NEW(memory, size * rank, double),
           *inner = NEW(memory, (int64_t)rank * rank, double), *vectors = NULL;
    TRY(pool_status(memory));
    for (int64_t i = 0; i < size; i++)
        memcpy(factor + (pivots[i] - 1LL) * rank, matrix + i * size,
               (size_t)min64(i + 1, rank) * sizeof(double));
    cblas_dsyrk(CblasRowMajor, CblasLower, CblasTrans, rank, n, 1, factor, rank, 0, inner, rank);
    eigenproblem problem;
    TRY(eigen_values(memory, inner, rank, &problem));
    int64_t count = 0;
    while (count < min64(most, rank) && problem.values[count] > negligible)
        count++;
    TRY(eigen_vectors(memory, &problem, count, &vectors));
    for (int64_t i = 0; i < count; i++)
        cblas_dscal(rank, 1 / sqrt(problem.values[i]), vectors + i * rank, 1);
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, (int)count, n, rank, 1, vectors, rank,
                factor, rank, 0, matrix, n);
    *found = (eigenpairs){count, problem.values, count < rank ? problem.values[count] : 0};
    return SONOPOD_OK;
}
