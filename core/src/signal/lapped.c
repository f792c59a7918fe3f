#include "signal/lapped.h"

#include <math.h>

int window_bins(const window *span)
{
    if (!span->padded)
        return span->samples + span->samples % 2;
    for (int eighth = span->samples / 8 + 2;; eighth++) {
        int rest = eighth;
        for (int factor = 2; factor <= 13; factor++) /* FFTW has fast code for these */
            while (rest % factor == 0)
                rest /= factor;
        if (rest == 1)
            return 8 * eighth;
    }
}

static void fold_init(fold *self, int radius)
{
    /* Squared, the window's rising half is the running sum of a bump. Its side lobes fall faster
     * than with Kaiser's bump, which ends in a step. */
    double below[MAX_WINDOW / 2], sum = 0;
    for (int j = radius - 1; j >= 0; j--)
        below[j] = sum += pow(1 - pow((j + 1.0) / (radius + 0.5), 2), 3);
    self->radius = radius;
    for (int j = 0; j < radius; j++) {
        const double share = below[j] / (2 * sum + 1);
        self->sine[j] = sqrt(share);
        self->cosine[j] = sqrt(1 - share);
    }
}

VECTOR_KERNEL void fold_rows(const fold *self, double *after, int64_t channels)
{
    for (int64_t j = 0; j < self->radius; j++) {
        double *restrict late = after + j * channels, *restrict early = after - (j + 1) * channels;
        const double cosine = self->cosine[j], sine = self->sine[j];
        for (int64_t c = 0; c < channels; c++) {
            const double u = late[c], v = early[c];
            late[c] = cosine * u - sine * v;
            early[c] = cosine * v + sine * u;
        }
    }
}

VECTOR_KERNEL void unfold_series(const fold *self, double *after)
{
#pragma omp simd
    for (int64_t j = 0; j < self->radius; j++) {
        const double u = after[j], v = after[-1 - j];
        after[j] = self->cosine[j] * u + self->sine[j] * v;
        after[-1 - j] = self->cosine[j] * v - self->sine[j] * u;
    }
}

static void cosine_init(cosine_transform *self, int length)
{
    self->length = length;
    self->plan = fft_plan_double(FFT_FORWARD, length / 2);
    for (int i = 0; i < length / 2; i++) {
        const double first = -M_PI * (i + 0.25) / length, second = -M_PI * i / length;
        self->before[0][i] = sqrt(2.0 / length) * cos(first);
        self->before[1][i] = sqrt(2.0 / length) * sin(first);
        self->after[0][i] = cos(second);
        self->after[1][i] = sin(second);
    }
}

static pool tables;

const fold *fold_for(int radius)
{
    static fold *made[MAX_WINDOW / 2 + 1];
    const fold *found = NULL;
#pragma omp critical(lapped_tables)
    {
        if (!made[radius] && (made[radius] = NEW(&tables, 1, fold)))
            fold_init(made[radius], radius);
        found = made[radius];
    }
    return found;
}

const cosine_transform *cosine_for(int length)
{
    static cosine_transform *made[MAX_WINDOW + 1];
    const cosine_transform *found = NULL;
#pragma omp critical(lapped_tables)
    {
        if (!made[length] && (made[length] = NEW(&tables, 1, cosine_transform)))
            cosine_init(made[length], length);
        found = made[length];
    }
    return found && found->plan ? found : NULL;
}

/* A DCT-IV through a complex FFT of half the length, because FFTW's own has no vector code. A
 * series goes in and out as its even items, and its odd ones backwards; to reverse it, swap them.
 */
static inline __attribute__((always_inline)) void dct4(const cosine_transform *self,
                                                       double *restrict re, double *restrict im)
{
    _Alignas(64) double in[MAX_WINDOW], out[MAX_WINDOW];
    const int64_t half = self->length / 2;
#pragma omp simd
    for (int64_t i = 0; i < half; i++) {
        in[2 * i] = re[i] * self->before[0][i] - im[i] * self->before[1][i];
        in[2 * i + 1] = re[i] * self->before[1][i] + im[i] * self->before[0][i];
    }
    fftw_execute_dft(self->plan, (fftw_complex *)in, (fftw_complex *)out);
#pragma omp simd
    for (int64_t i = 0; i < half; i++) {
        im[i] = out[2 * i] * self->after[0][i] - out[2 * i + 1] * self->after[1][i];
        re[i] = -out[2 * i] * self->after[1][i] - out[2 * i + 1] * self->after[0][i];
    }
}

VECTOR_KERNEL void to_bins(const cosine_transform *self, const double *samples, float *bins)
{
    _Alignas(64) double even[MAX_WINDOW / 2], odd[MAX_WINDOW / 2];
    const int64_t half = self->length / 2;
    for (int64_t i = 0; i < half; i++) {
        even[i] = samples[2 * i];
        odd[half - 1 - i] = samples[2 * i + 1];
    }
    dct4(self, odd, even);
    for (int64_t i = 0; i < half; i++) {
        bins[2 * i] = (float)even[i];
        bins[2 * i + 1] = (float)odd[half - 1 - i];
    }
}

VECTOR_KERNEL void to_samples(const cosine_transform *self, const float *bins, double *samples)
{
    _Alignas(64) double even[MAX_WINDOW / 2], odd[MAX_WINDOW / 2];
    const int64_t half = self->length / 2;
    for (int64_t i = 0; i < half; i++) {
        even[i] = bins[2 * i];
        odd[half - 1 - i] = bins[2 * i + 1];
    }
    dct4(self, even, odd);
    for (int64_t i = 0; i < half; i++) {
        samples[2 * i] = even[i];
        samples[2 * i + 1] = odd[half - 1 - i];
    }
}
