#include "kernels/series.h"

#include <cblas.h>
#include <math.h>

#include "base/base.h"
#include "kernels/kernel.h"

void KERNEL(to_double)(const float *from, int64_t count, double *to)
{
    for (int64_t i = 0; i < count; i++)
        to[i] = from[i];
}
CHOOSE_AT_LOAD(to_double);

void KERNEL(to_float)(const double *from, int64_t count, double factor, float *to)
{
    for (int64_t i = 0; i < count; i++)
        to[i] = (float)(factor * from[i]);
}
CHOOSE_AT_LOAD(to_float);

void KERNEL(shift_and_scale)(float *x, int64_t count, float shift, float scale)
{
#pragma omp simd
    for (int64_t i = 0; i < count; i++)
        x[i] = (x[i] + shift) * scale;
}
CHOOSE_AT_LOAD(shift_and_scale);

double KERNEL(series_sum)(const float *x, int64_t count)
{
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int64_t i = 0; i < count; i++)
        sum += x[i];
    return sum;
}
CHOOSE_AT_LOAD(series_sum);

void KERNEL(add_energy)(const float *x, int64_t count, double shift, double scale, double *energy)
{
#pragma omp simd
    for (int64_t i = 0; i < count; i++)
        energy[i] += (x[i] + shift) * (x[i] + shift) * scale * scale;
}
CHOOSE_AT_LOAD(add_energy);

void KERNEL(add_moments)(const float *truth, double shift, const float *guess, int64_t count,
                         double moments[3])
{
    double error = 0, sum = 0, squares = 0;
#pragma omp simd reduction(+ : error, sum, squares)
    for (int64_t i = 0; i < count; i++) {
        const double x = truth[i] + shift;
        error += (x - guess[i]) * (x - guess[i]);
        sum += x;
        squares += x * x;
    }
    moments[0] += error;
    moments[1] += sum;
    moments[2] += squares;
}
CHOOSE_AT_LOAD(add_moments);

double KERNEL(take_magnitude)(const double level[3], const float *series, int64_t count,
                              float *magnitude)
{
    const double reference = sqrt(dot3(level, level));
#pragma omp simd
    for (int64_t i = 0; i < count; i++) {
        const double x = level[0] + series[i], y = level[1] + series[count + i];
        const double z = level[2] + series[2 * count + i];
        magnitude[i] = (float)(sqrt(x * x + y * y + z * z) - reference);
    }
    return reference;
}
CHOOSE_AT_LOAD(take_magnitude);

void KERNEL(add_to_integral)(const double *level, const float *series, int64_t components,
                             int64_t count, double area, double *integral)
{
    if (components == 1) {
        for (int64_t i = 0; i < count; i++)
            integral[i] += area * (level[0] + series[i]);
        return;
    }
#pragma omp simd
    for (int64_t i = 0; i < count; i++) {
        const double a = level[0] + series[i], b = level[1] + series[count + i];
        const double c = level[2] + series[2 * count + i];
        integral[i] += area * sqrt(a * a + b * b + c * c);
    }
}
CHOOSE_AT_LOAD(add_to_integral);

void KERNEL(add_bin_power)(const float *rows, int64_t count, int bins, const float *constant,
                           double *restrict power)
{
    for (const float *row = rows; row < rows + count * bins; row += bins) {
        const float mean = cblas_sdot(bins, row, 1, constant, 1);
        for (int b = 0; b < bins; b++) {
            const double free_of_mean = row[b] - mean * constant[b];
            power[b] += free_of_mean * free_of_mean;
            power[bins + b] += (double)row[b] * row[b];
        }
    }
}
CHOOSE_AT_LOAD(add_bin_power);

void KERNEL(subtract_and_scale)(const float *x, const float *profile, double level, double scale,
                                int64_t count, float *out)
{
    const float amount = (float)level, factor = (float)scale;
#pragma omp simd
    for (int64_t i = 0; i < count; i++)
        out[i] = (x[i] - amount * profile[i]) * factor;
}
CHOOSE_AT_LOAD(subtract_and_scale);

double KERNEL(series_dot)(const float *a, const float *b, int64_t count)
{
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int64_t i = 0; i < count; i++)
        sum += (double)a[i] * b[i];
    return sum;
}
CHOOSE_AT_LOAD(series_dot);

void KERNEL(add_series)(const float *x, int64_t count, double *sums)
{
#pragma omp simd
    for (int64_t i = 0; i < count; i++)
        sums[i] += x[i];
}
CHOOSE_AT_LOAD(add_series);

int KERNEL(is_silent)(const float *values, int64_t count)
{
    int heard = 0;
    for (int64_t i = 0; i < count; i++)
        heard |= values[i] != 0;
    return !heard;
}
CHOOSE_AT_LOAD(is_silent);
