/* The first points interpolate every cubic exactly, since a slow fan's blades cancel to less than
 * any tolerance. The others are the pivots of a Cholesky factor: that of the correlations, over all
 * waves in the band, of what the cubics leave. */
#include "fwh/spanning.h"

#include <cblas.h>
#include <math.h>

#include "surface/vectors.h"

enum { DEGREE = 3, POLYNOMIALS = (DEGREE + 1) * (DEGREE + 2) * (DEGREE + 3) / 6 };

/* The mean square error over the waves, at the worst point. */
#define TOLERANCE 1e-13

/* A polynomial that is below this on the whole patch counts as zero, as on a plane. */
#define ROUNDING 1e-12

typedef struct {
    const double *xyz;
    int size;
    double band;
    int *chosen;
    int first, further; /* how many are chosen for the cubics, and after those */
    /* Each has rows of `size`. */
    double *lagrange; /* [first], 1 at its own point and 0 at the others */
    double *factor;   /* [further] */
    double *leftover; /* [first], of those points' correlations */
} choice;

static void set_polynomials(const choice *self)
{
    double reach = 0, *row = self->lagrange;
    for (int64_t i = 0; i < self->size; i++)
        reach = fmax(reach, distance3(self->xyz + 3 * i, self->xyz));
    for (int64_t i = 0; i < self->size; i++) {
        double powers[3][DEGREE + 1] = {{1}, {1}, {1}}, *to = row + i;
        for (int k = 0; reach > 0 && k < 3; k++)
            for (int n = 1; n <= DEGREE; n++)
                powers[k][n] = powers[k][n - 1] * (self->xyz[3 * i + k] - self->xyz[k]) / reach;
        for (int a = 0; a <= DEGREE; a++)
            for (int b = 0; a + b <= DEGREE; b++)
                for (int c = 0; a + b + c <= DEGREE; c++, to += self->size)
                    *to = powers[0][a] * powers[1][b] * powers[2][c];
    }
}

/* Gauss-Jordan elimination with complete pivoting. */
static void choose_first(choice *self)
{
    const int size = self->size;
    set_polynomials(self);
    for (; self->first < POLYNOMIALS; self->first++) {
        double *row = self->lagrange + self->first * size;
        const int largest = (int)cblas_idamax((POLYNOMIALS - self->first) * size, row, 1),
                  point = largest % size;
        if (fabs(row[largest]) < ROUNDING)
            return;
        if (largest >= size)
            cblas_dswap(size, row, 1, row + largest - point, 1);
        cblas_dscal(size, 1 / row[point], row, 1);
        for (double *other = self->lagrange; other < self->lagrange + POLYNOMIALS * size;
             other += size)
            if (other != row)
                cblas_daxpy(size, -other[point], row, 1, other, 1);
        self->chosen[self->first] = point;
    }
}

/* The mean of exp(i k.d) over all k in a ball, for x = |d| times its radius. */
static double correlation(double x)
{
    if (x > 2)
        return 3 * (sin(x) - x * cos(x)) / (x * x * x);
    double sum = 1;
#pragma GCC unroll 12
    for (int n = 12; n > 0; n--)
        sum = 1 - sum * (x * x * (1.0 / (2 * n * (2 * n + 3))));
    return sum;
}

static void correlate(const choice *self, int64_t point, double *row)
{
    for (int64_t i = 0; i < self->size; i++)
        row[i] = correlation(self->band * distance3(self->xyz + 3 * i, self->xyz + 3 * point));
}

/* Subtracts `count` rows from another, times factors that lie `stride` apart. */
static void subtract_rows(const choice *self, int count, const double *rows, const double *factors,
                          int stride, double *row)
{
    cblas_dgemv(CblasRowMajor, CblasTrans, count, self->size, -1, rows, self->size, factors, stride,
                1, row, 1);
}

static void subtract_cubic(const choice *self, double *row)
{
    double values[POLYNOMIALS];
    for (int j = 0; j < self->first; j++)
        values[j] = row[self->chosen[j]];
    subtract_rows(self, self->first, self->lagrange, values, 1, row);
}

/* Sets the leftovers, and the mean square error [size] of the first points alone. */
static void set_errors(const choice *self, double *error)
{
    const int size = self->size;
    for (int i = 0; i < size; i++)
        error[i] = 1;
    for (int j = 0; j < self->first; j++) {
        double *row = self->leftover + j * size;
        correlate(self, self->chosen[j], row);
        for (int i = 0; i < size; i++)
            error[i] -= self->lagrange[j * size + i] * row[i];
        subtract_cubic(self, row);
        for (int i = 0; i < size; i++)
            error[i] -= self->lagrange[j * size + i] * row[i];
    }
}

/* Gives up as soon as the error falls too slowly to reach the tolerance with `most` more. */
static int choose_further(choice *self, int most)
{
    const int size = self->size;
    double error[PATCH];
    set_errors(self, error);
    for (;; self->further++) {
        const int worst = (int)cblas_idamax(size, error, 1);
        if (error[worst] <= TOLERANCE)
            return 1;
        if (self->further >= most ||
            error[worst] > pow(TOLERANCE, 1.2 * self->further / most - 0.2))
            return 0;
        double *row = self->factor + self->further * size;
        const double scale = 1 / sqrt(error[worst]);
        correlate(self, worst, row);
        subtract_cubic(self, row);
        subtract_rows(self, self->first, self->leftover, self->lagrange + worst, size, row);
        subtract_rows(self, self->further, self->factor, self->factor + worst, size, row);
        for (int i = 0; i < size; i++)
            row[i] *= scale, error[i] -= row[i] * row[i];
        error[worst] = 0, self->chosen[self->first + self->further] = worst;
    }
}

/* Turns the Lagrange polynomials and the factor into the weights, with room for their columns at
 * the further points. */
static void solve_weights(const choice *self, double *columns)
{
    const int size = self->size, further = self->further;
    for (int j = 0; j < self->first + further; j++)
        for (int i = 0; i < further; i++)
            columns[j * further + i] = self->lagrange[j * size + self->chosen[self->first + i]];
    cblas_dtrsm(CblasRowMajor, CblasLeft, CblasUpper, CblasNoTrans, CblasNonUnit, further, size, 1,
                columns + self->first * further, further, self->factor, size);
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, self->first, size, further, -1, columns,
                further, self->factor, size, 1, self->lagrange, size);
}

int spanning_points(const double *xyz, int size, double band, int most, int *chosen,
                    double *weights)
{
    double *room = weights + PATCH * PATCH / 2;
    choice self = {xyz, size, band, chosen, .lagrange = weights, .leftover = room};
    choose_first(&self);
    self.factor = weights + self.first * size;
    if (self.first > most || !choose_further(&self, most - self.first))
        return size;
    if (self.further > 0)
        solve_weights(&self, room);
    return self.first + self.further;
}
