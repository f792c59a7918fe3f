/* Loops over series of single precision, with sums in double precision. */
#pragma once

#include <stdint.h>

void to_double(const float *from, int64_t count, double *to);
void to_float(const double *from, int64_t count, double factor, float *to);

void shift_and_scale(float *x, int64_t count, float shift, float scale);

double series_sum(const float *x, int64_t count);

/* energy[i] += ((x[i] + shift) scale)^2 */
void add_energy(const float *x, int64_t count, double shift, double scale, double *energy);

/* With x = truth + shift, adds the sums of (x - guess)^2, of x and of x^2. */
void add_moments(const float *truth, double shift, const float *guess, int64_t count,
                 double moments[3]);

/* Of the vectors level + series [3][count]. Returns the magnitude of `level`, from which
 * magnitude [count] is counted. */
double take_magnitude(const double level[3], const float *series, int64_t count, float *magnitude);

/* Adds area times (level + series [components][count]), or times its magnitude if a vector. */
void add_to_integral(const double *level, const float *series, int64_t components, int64_t count,
                     double area, double *integral);

/* Adds the squares of rows [count][bins] to power [2][bins]: without their part along the unit
 * vector `constant`, and with it. */
void add_bin_power(const float *rows, int64_t count, int bins, const float *constant,
                   double *restrict power);

/* out = (x - level profile) scale */
void subtract_and_scale(const float *x, const float *profile, double level, double scale,
                        int64_t count, float *out);

double series_dot(const float *a, const float *b, int64_t count);

void add_series(const float *x, int64_t count, double *sums);

/* Whether all are zero. */
int is_silent(const float *values, int64_t count);
