/* Two ways to the SVD: the Gram matrix of the shorter side, which gives every singular value, and
 * subspace iteration, whose cost is linear in both sides. */
#include "modal/svd.h"

#include <cblas.h>
#include <math.h>
#include <string.h>

#include "modal/dense.h"
#include "modal/truncation.h"

enum { SLAB_SAMPLES = 1024, FIRST_GUESS = 32, ROUGH_PASSES = 2, MOST_PASSES = 30 };
/* Whitening magnifies the rounding of rows that depend on others by up to 1 / sqrt(RIDGE), so a
 * Ritz value under TRUSTED times the first may be rounding. */
static const double RIDGE = 1e-8, TRUSTED = 1e-5;

static sonopod_singular_values spectrum_of(const snapshots *X, double *squares, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        squares[i] = X->norm * sqrt(fmax(squares[i], 0));
    const double mean_area = X->area / (double)X->reader.source->surface->faces;
    return (sonopod_singular_values){X->rows, X->samples, X->norm, mean_area, count, squares};
}

typedef struct {
    snapshots *X;
    int64_t first, count;
    double *values; /* [rows][count] */
} slab;

static sonopod_status fill_slab(void *context, int64_t group, int thread)
{
    const slab *job = context;
    const block *part = NULL;
    TRY(snapshots_block(job->X, thread, group, job->first, job->count, &part));
    to_double(part->values, part->rows * part->count, job->values + part->first_row * part->count);
    return SONOPOD_OK;
}

static sonopod_status gram_of_rows(snapshots *X, pool *scratch, double *gram)
{
    slab job = {X, 0, 0, NEW(scratch, X->rows * SLAB_SAMPLES, double)};
    TRY(pool_status(scratch));
    for (; job.first < X->samples; job.first += job.count) {
        job.count = min64(SLAB_SAMPLES, X->samples - job.first);
        TRY(parallel_for(X->groups, fill_slab, &job));
        gram_add(job.values, X->rows, job.count, 0, gram);
        report_progress("correlations", (double)job.first / (double)X->samples);
    }
    return SONOPOD_OK;
}

static sonopod_status gram_of_samples(snapshots *X, pool *scratch, double *gram)
{
    double *values = NEW(scratch, X->most_rows * X->samples, double);
    TRY(pool_status(scratch));
    for (int64_t group = 0; group < X->groups; group++) {
        const block *part = NULL;
        TRY(snapshots_block(X, 0, group, 0, X->samples, &part));
        to_double(part->values, part->rows * X->samples, values);
        gram_add(values, X->samples, part->rows, 1, gram);
        report_progress("correlations", (double)group / (double)X->groups);
    }
    return SONOPOD_OK;
}

static sonopod_status svd_by_gram(snapshots *X, sonopod_truncation truncation, svd_effort effort,
                                  pool *memory, pool *scratch, snapshot_svd *svd)
{
    const int by_samples = X->samples <= X->rows;
    const int64_t size = min64(X->rows, X->samples);
    if (size > SONOPOD_MAX_SPECTRUM)
        return FAIL(SONOPOD_BAD_INPUT,
                    "this needs all %lld singular values, and the limit is %d; ask for fewer modes "
                    "by number or energy, or take a shorter time or fewer zones",
                    (long long)size, SONOPOD_MAX_SPECTRUM);
    double *gram = NEW(scratch, size * size, double), *vectors = NULL;
    TRY(pool_status(scratch));
    TRY(by_samples ? gram_of_samples(X, scratch, gram) : gram_of_rows(X, scratch, gram));
    eigenproblem problem;
    TRY(eigen_values(memory, gram, size, &problem));
    svd->spectrum = spectrum_of(X, problem.values, size);
    TRY(sonopod_choose_rank(&svd->spectrum, truncation, &svd->chosen));
    const int64_t rank = svd->chosen.rank;
    TRY(eigen_vectors(scratch, &problem, rank, &vectors));
    svd->shapes = NEW(memory, rank * X->rows, float);
    svd->series = NEW(memory, rank * X->samples, float);
    TRY(pool_status(memory));
    if (!by_samples) {
        to_float(vectors, rank * size, 1, svd->shapes);
        return snapshots_multiply(X, "coefficients", rank, NULL, svd->shapes, svd->series);
    }
    const double *sigma = svd->spectrum.sigma;
    for (int64_t i = 0; i < rank; i++)
        to_float(vectors + i * size, size, X->norm / sigma[i], svd->series + i * size);
    if (effort != SVD_ROUGH)
        TRY(snapshots_multiply(X, "modes", rank, svd->series, svd->shapes, NULL));
    for (int64_t i = 0; i < rank; i++)
        to_float(vectors + i * size, size, sigma[i] / X->norm, svd->series + i * size);
    return SONOPOD_OK;
}

/* After a pass, `mix` turns `shapes` into the left Ritz vectors. */
typedef struct {
    int64_t width;
    float *trial, *series; /* [width][samples] */
    float *shapes;         /* [width][rows] */
    double *mix;           /* [width][width] */
    double *squares;       /* [width], of the singular values */
} subspace;

static void fill_at_random(float *values, int64_t count)
{
    uint64_t state = 1;
    for (int64_t i = 0; i < count; i++) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        values[i] = (float)((double)(state >> 11) * 0x1p-52 - 1);
    }
}

/* One pass over X, and the SVD of X projected on the shapes that it gives. */
static sonopod_status take_pass(snapshots *X, subspace *space, pool *scratch)
{
    const int64_t width = space->width;
    const int n = (int)width;
    double *white = NEW(scratch, width * width, double),
           *gram = NEW(scratch, width * width, double);
    TRY(pool_status(scratch));
    TRY(snapshots_multiply(X, "modes", width, space->trial, space->shapes, space->series));
    TRY(row_gram(space->shapes, width, X->rows, white));
    TRY(whitener(white, width, RIDGE));
    TRY(mix_rows(white, width, space->series, width, X->samples));
    TRY(row_gram(space->series, width, X->samples, gram));
    eigenproblem problem;
    double *rotation = NULL;
    TRY(eigen_values(scratch, gram, width, &problem));
    TRY(eigen_vectors(scratch, &problem, width, &rotation));
    memcpy(space->squares, problem.values, (size_t)width * sizeof(double));
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1, rotation, n, white, n, 0,
                space->mix, n);
    return mix_rows(rotation, width, space->series, width, X->samples);
}

static double shift_of(const subspace *space)
{
    const double least = space->squares[space->width - 1];
    return least > TRUSTED * space->squares[0] ? least / 2 : 0;
}

/* Iterate with X^T X - shift, which centres the unwanted eigenvalues on zero (Feng and others
 * 2024). The Ritz values never exceed the true ones, so half the least is safe. */
static sonopod_status renew_trial(const snapshots *X, subspace *space, pool *scratch)
{
    const int64_t width = space->width;
    const float shift = (float)shift_of(space);
    double *white = NEW(scratch, width * width, double);
    TRY(pool_status(scratch));
    TRY(mix_rows(space->mix, width, space->trial, width, X->samples));
    for (int64_t i = 0; i < width * X->samples; i++)
        space->trial[i] = space->series[i] - shift * space->trial[i];
    TRY(row_gram(space->trial, width, X->samples, white));
    TRY(whitener(white, width, RIDGE));
    return mix_rows(white, width, space->trial, width, X->samples);
}

/* Whether each sigma is within about 0.05%, or those under 1% of the first within 0.05% of that.
 * A pass shrinks the error by the square of the shifted eigenvalues' ratio. */
static int has_converged(const subspace *space, const double *before, int64_t wanted)
{
    const double *now = space->squares, shift = shift_of(space);
    for (int64_t i = 0; i < wanted && now[i] > 2 * shift; i++) {
        const double rate = pow(shift / (now[i] - shift), 2);
        const double change = sqrt(now[i]) - sqrt(fmax(before[i], 0));
        const double allowed = 5e-4 * fmax(sqrt(now[i]), 0.01 * sqrt(now[0]));
        if (change * fmin(fmax(2 * rate / (1 - rate), 0.05), 4) > allowed)
            return 0;
    }
    return 1;
}

static int64_t width_for(int64_t wanted, svd_effort effort)
{
    return wanted + 16 + (effort == SVD_ROUGH ? 0 : wanted / 3);
}

/* Leaves the rank at -1 if `wanted` values do not decide it. */
static sonopod_status svd_by_iteration(snapshots *X, sonopod_truncation truncation,
                                       svd_effort effort, int64_t wanted, pool *memory,
                                       pool *scratch, snapshot_svd *svd)
{
    const int64_t width = width_for(wanted, effort);
    subspace space = {width,
                      NEW(scratch, width * X->samples, float),
                      NEW(memory, width * X->samples, float),
                      NEW(memory, width * X->rows, float),
                      NEW(scratch, width * width, double),
                      NEW(memory, width, double)};
    double *before = NEW(scratch, width, double);
    TRY(pool_status(memory));
    TRY(pool_status(scratch));
    fill_at_random(space.trial, width * X->samples);
    for (int pass = 1, done = 0; !done; pass++) {
        pool brief = {0};
        memcpy(before, space.squares, (size_t)width * sizeof(double));
        sonopod_status status = pass > 1 ? renew_trial(X, &space, &brief) : SONOPOD_OK;
        if (!status)
            status = take_pass(X, &space, &brief);
        pool_free(&brief);
        TRY(status);
        done = pass == (effort == SVD_ROUGH ? ROUGH_PASSES : MOST_PASSES) ||
               (pass > 1 && has_converged(&space, before, wanted));
    }
    *svd =
        (snapshot_svd){spectrum_of(X, space.squares, wanted), {-1, 0}, space.shapes, space.series};
    if (truncation_rank(&svd->spectrum, truncation) < 0)
        return SONOPOD_OK;
    TRY(sonopod_choose_rank(&svd->spectrum, truncation, &svd->chosen));
    return mix_rows(space.mix, effort == SVD_ROUGH ? 0 : svd->chosen.rank, space.shapes, width,
                    X->rows);
}

/* Costs per value of X, in single-precision operations; decoding takes about 400. */
static int gram_is_cheaper(const snapshots *X, int64_t wanted, svd_effort effort)
{
    const double size = (double)min64(X->rows, X->samples);
    const double longer = (double)max64(X->rows, X->samples),
                 width = (double)width_for(wanted, effort);
    const double passes = effort == SVD_ROUGH ? ROUGH_PASSES : 4;
    return width >= size || (size <= SONOPOD_MAX_SPECTRUM &&
                             size * (2 + 8 * size / longer) + 400 < passes * (4 * width + 400));
}

sonopod_status snapshots_svd(snapshots *X, sonopod_truncation truncation, svd_effort effort,
                             pool *memory, snapshot_svd *svd)
{
    TRY(truncation_validate(truncation));
    const int is_fixed = truncation.rule == SONOPOD_RANK_FIXED;
    const int whole = effort == SVD_WHOLE || truncation_needs_all(truncation);
    for (int64_t wanted = is_fixed ? (int64_t)truncation.value : FIRST_GUESS;; wanted *= 4) {
        pool scratch = {0};
        const sonopod_status status =
            whole || gram_is_cheaper(X, wanted, effort)
                ? svd_by_gram(X, truncation, effort, memory, &scratch, svd)
                : svd_by_iteration(X, truncation, is_fixed ? effort : SVD_CONVERGED, wanted, memory,
                                   &scratch, svd);
        pool_free(&scratch);
        if (status || svd->chosen.rank >= 0)
            return status;
    }
}
