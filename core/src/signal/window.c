#include "signal/window.h"

#include <math.h>

#include "base/base.h"

/* The modified Bessel function I0 at the root of `square`. */
static double bessel_i0(double square)
{
    double sum = 1, term = 1;
    for (int k = 1; term > 1e-17 * sum; k++) {
        term *= square * (0.25 / (k * k));
        sum += term;
    }
    return sum;
}

double kaiser(double beta, double x)
{
    return fabs(x) > 1 ? 0 : bessel_i0(beta * beta * (1 - x * x)) / bessel_i0(beta * beta);
}

/* glibc has vector versions of sin, but declares them only under -ffast-math. */
#if defined(__x86_64__) && !defined(__clang__)
__attribute__((simd("notinbranch"))) double sin(double);
#endif

VECTOR_KERNEL void sinc_all(double *x, int count)
{
#pragma omp simd
    for (int i = 0; i < count; i++) {
        const double away = fabs(x[i]) + 1e-100;
        x[i] = sin(away) / away;
    }
}

double sinc(double x)
{
    return x == 0 ? 1 : sin(x) / x;
}
