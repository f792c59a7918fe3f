/* Small dense algebra. Long arrays are single precision; sums over them and all factorisations are
 * double. Matrices are row-major. */
#pragma once

#include "base/base.h"
#include "kernels/series.h"

sonopod_status lapack_status(int info, const char *routine);

/* Add A A^T, or A^T A if `transposed`, to the lower triangle of gram [size][size], in threads. */
void gram_add(const double *A, int64_t size, int64_t length, int transposed, double *gram);

/* Set all of gram [count][count] to the products of rows [count][length]. */
sonopod_status row_gram(const float *rows, int64_t count, int64_t length, double *gram);

/* Replace the first `kept` of rows [count][length] by mix [kept][count] times them all. */
sonopod_status mix_rows(const double *mix, int64_t kept, float *rows, int64_t count,
                        int64_t length);

/* Replace gram [size][size] by the lower triangular M with M (gram + ridge diag(gram)) M^T = I. */
sonopod_status whitener(double *gram, int64_t size, double ridge);

/* A symmetric eigenproblem in two steps, so that the values can decide how many vectors to form. */
typedef struct {
    int64_t size;
    double *matrix; /* the caller's, overwritten */
    double *diagonal, *off_diagonal, *reflectors;
    double *values; /* [size], falling */
} eigenproblem;

/* Reads the lower triangle. */
sonopod_status eigen_values(pool *memory, double *matrix, int64_t size, eigenproblem *problem);

/* The leading vectors [count][size]. Call it once. */
sonopod_status eigen_vectors(pool *memory, const eigenproblem *problem, int64_t count,
                             double **vectors);

typedef struct {
    int64_t count;
    const double *values; /* [count], falling */
    double next;          /* the largest that is left out */
} eigenpairs;

/* Replaces a Gram matrix [size][size] by up to `most` vectors [count][size]. It ignores what leaves
 * less than `negligible` on the diagonal, and is the faster the lower the rank of the rest. */
sonopod_status leading_eigenpairs(pool *memory, double *matrix, int64_t size, double negligible,
                                  int64_t most, eigenpairs *found);
