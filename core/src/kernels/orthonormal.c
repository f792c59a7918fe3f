#include "kernels/orthonormal.h"

#include <math.h>

#include "kernels/kernel.h"

enum { GROUP = 4 };

static inline float squared_norm(const float *x, int length)
{
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int i = 0; i < length; i++)
        sum += x[i] * x[i];
    return sum;
}

/* Takes up to GROUP of `others` out of x. */
static inline void project_out(const float *others, int count, int64_t stride, int length,
                               float *restrict x)
{
    const float *a = others, *b = a + (count > 1) * stride, *c = b + (count > 2) * stride,
                *d = c + (count > 3) * stride;
    float along_a = 0, along_b = 0, along_c = 0, along_d = 0;
#pragma omp simd reduction(+ : along_a, along_b, along_c, along_d)
    for (int i = 0; i < length; i++) {
        along_a += a[i] * x[i], along_b += b[i] * x[i];
        along_c += c[i] * x[i], along_d += d[i] * x[i];
    }
    along_b *= (float)(count > 1), along_c *= (float)(count > 2), along_d *= (float)(count > 3);
#pragma omp simd
    for (int i = 0; i < length; i++)
        x[i] -= along_a * a[i] + along_b * b[i] + along_c * c[i] + along_d * d[i];
}

/* A vector that has lost most of its length is treated twice. */
void KERNEL(orthonormalise_rows)(float *vectors, int count, int length, int64_t stride)
{
    for (int j = 0; j < count; j++) {
        float *x = vectors + j * stride, square = squared_norm(x, length), before = INFINITY;
        for (int pass = 0; pass < 2 && square < before / 100; pass++) {
            for (int k = 0; k < j; k += GROUP)
                project_out(vectors + k * stride, j - k, stride, length, x);
            before = square;
            square = squared_norm(x, length);
        }
        const float scale = square > 1e-6F ? 1 / sqrtf(square) : 0;
#pragma omp simd
        for (int i = 0; i < length; i++)
            x[i] *= scale;
    }
}
CHOOSE_AT_LOAD(orthonormalise_rows);
