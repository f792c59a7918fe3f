#include "modal/sketch.h"

#include <cblas.h>

#include "modal/dense.h"

enum {
    PATCH_ROWS = 128,
    CORRELATED = 1536,
    ROWS_PER_VECTOR = 8,
    LEAST_GAIN = 3,
    MOST_VALUES = 1 << 26
};

typedef struct {
    snapshots *X;
    int64_t *first_row; /* [tiles + 1], in the sketch */
    float *values;
} sketching;

static int64_t rows_of(const snapshots *X, int64_t tile)
{
    return tile_size(X->reader.source, tile) * X->reader.components;
}

static int64_t patches_of(const snapshots *X, int64_t tile)
{
    return (rows_of(X, tile) + PATCH_ROWS - 1) / PATCH_ROWS;
}

/* out [kept][samples] gets the leading POD coefficients of patch [rows][samples]. */
static sonopod_status compress_patch(const float *patch, int rows, int samples, int kept,
                                     pool *memory, float *out)
{
    float *square = NEW(memory, rows * rows, float);
    double *gram = NEW(memory, rows * rows, double), *vectors = NULL;
    /* The directions need not be exact, so a jittered choice of the samples serves. */
    const int stride = (samples - 1) / CORRELATED + 1, chosen = samples / stride;
    float *choice = NEW(memory, rows * chosen, float);
    int *index = NEW(memory, chosen, int);
    TRY(pool_status(memory));
    for (int k = 0; k < chosen; k++)
        index[k] = k * stride + (int)(((unsigned)k * 2654435761U >> 16) % (unsigned)stride);
    for (int row = 0; row < rows; row++)
        for (int k = 0; k < chosen; k++)
            choice[row * chosen + k] = patch[row * samples + index[k]];
    cblas_ssyrk(CblasRowMajor, CblasLower, CblasNoTrans, rows, chosen, 1, choice, chosen, 0, square,
                rows);
    to_double(square, rows * rows, gram);
    eigenproblem problem;
    TRY(eigen_values(memory, gram, rows, &problem));
    TRY(eigen_vectors(memory, &problem, kept, &vectors));
    to_float(vectors, kept * rows, 1, square);
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, kept, samples, rows, 1, square, rows,
                patch, samples, 0, out, samples);
    return SONOPOD_OK;
}

static sonopod_status sketch_group(void *context, int64_t group, int thread)
{
    const sketching *job = context;
    snapshots *X = job->X;
    const block *part = NULL;
    TRY(snapshots_block(X, thread, group, 0, X->samples, &part));
    const float *values = part->values;
    for (int64_t tile = X->group_tile[group]; tile < X->group_tile[group + 1]; tile++) {
        const int64_t patches = patches_of(X, tile);
        const int64_t kept = (job->first_row[tile + 1] - job->first_row[tile]) / patches;
        for (int64_t patch = 0; patch < patches; patch++) {
            const int64_t rows = (rows_of(X, tile) + patch) / patches;
            pool memory = {0};
            const sonopod_status status =
                compress_patch(values, (int)rows, (int)X->samples, (int)kept, &memory,
                               job->values + (job->first_row[tile] + patch * kept) * X->samples);
            pool_free(&memory);
            TRY(status);
            values += rows * X->samples;
        }
    }
    report_progress("local modes", (double)(group + 1) / (double)X->groups);
    return SONOPOD_OK;
}

sonopod_status sketch_create(snapshots *X, int64_t width, pool *memory, sketch *made)
{
    const int64_t tiles = X->reader.source->tiles, wanted = ROWS_PER_VECTOR * width;
    *made = (sketch){0};
    if (X->samples > X->chunk || LEAST_GAIN * wanted > X->rows)
        return SONOPOD_OK;
    sketching job = {X, NEW(memory, tiles + 1, int64_t), NULL};
    TRY(pool_status(memory));
    for (int64_t tile = 0; tile < tiles; tile++) {
        const int64_t patches = patches_of(X, tile), smallest = rows_of(X, tile) / patches;
        job.first_row[tile + 1] = job.first_row[tile] + patches * (smallest * wanted / X->rows + 1);
    }
    const int64_t rows = job.first_row[tiles];
    if (rows * X->samples > MOST_VALUES)
        return SONOPOD_OK;
    job.values = NEW(memory, rows * X->samples, float);
    TRY(pool_status(memory));
    *made = (sketch){rows, X->samples, job.values};
    return parallel_for(X->groups, sketch_group, &job);
}

typedef struct {
    const sketch *matrix;
    int64_t terms, share;
    const float *weights;
    float *shapes, *series;
} product;

static sonopod_status multiply_share(void *context, int64_t index, int thread)
{
    (void)thread;
    const product *job = context;
    const int64_t first = index * job->share;
    const int terms = (int)min64(job->share, job->terms - first);
    const int rows = (int)job->matrix->rows, samples = (int)job->matrix->samples;
    float *shapes = job->shapes + first * rows;
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasTrans, terms, rows, samples, 1,
                job->weights + first * samples, samples, job->matrix->values, samples, 0, shapes,
                rows);
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, terms, samples, rows, 1, shapes, rows,
                job->matrix->values, samples, 0, job->series + first * samples, samples);
    return SONOPOD_OK;
}

void sketch_multiply(const sketch *self, int64_t terms, const float *weights, float *shapes,
                     float *series)
{
    product job = {self, terms, (terms - 1) / thread_count() + 1, weights, NULL, NULL};
    job.shapes = shapes;
    job.series = series;
    parallel_for((terms - 1) / job.share + 1, multiply_share, &job);
}
