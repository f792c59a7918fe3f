#include "signal/lapped.h"

#include "kernels/kernel.h"

void KERNEL(fold_rows)(const fold *self, double *after, int64_t channels)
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
CHOOSE_AT_LOAD(fold_rows);

void KERNEL(unfold_series)(const fold *self, double *after)
{
#pragma omp simd
    for (int64_t j = 0; j < self->radius; j++) {
        const double u = after[j], v = after[-1 - j];
        after[j] = self->cosine[j] * u + self->sine[j] * v;
        after[-1 - j] = self->cosine[j] * v - self->sine[j] * u;
    }
}
CHOOSE_AT_LOAD(unfold_series);

/* A DCT-IV through a complex FFT of half the length, because FFTW's own has no vector code. One of
 * a series' two halves, its even items or its odd ones, goes in backwards. To reverse the
 * series, swap them. Only loads run backwards, since GCC leaves such stores scalar. */
static inline __attribute__((always_inline)) void
dct4(const cosine_transform *self, double *restrict re, double *restrict im, int re_backwards)
{
    _Alignas(64) double in[MAX_WINDOW], out[MAX_WINDOW];
    const int64_t half = self->length / 2;
#pragma omp simd
    for (int64_t i = 0; i < half; i++) {
        const double x = re[re_backwards ? half - 1 - i : i],
                     y = im[re_backwards ? i : half - 1 - i];
        in[2 * i] = x * self->before[0][i] - y * self->before[1][i];
        in[2 * i + 1] = x * self->before[1][i] + y * self->before[0][i];
    }
    fftw_execute_dft(self->plan, (fftw_complex *)in, (fftw_complex *)out);
#pragma omp simd
    for (int64_t i = 0; i < half; i++) {
        im[i] = out[2 * i] * self->after[0][i] - out[2 * i + 1] * self->after[1][i];
        re[i] = -out[2 * i] * self->after[1][i] - out[2 * i + 1] * self->after[0][i];
    }
}

void KERNEL(to_bins)(const cosine_transform *self, const double *samples, float *bins)
{
    _Alignas(64) double even[MAX_WINDOW / 2], odd[MAX_WINDOW / 2];
    const int64_t half = self->length / 2;
    for (int64_t i = 0; i < half; i++)
        even[i] = samples[2 * i], odd[i] = samples[2 * i + 1];
    dct4(self, odd, even, 1);
    for (int64_t i = 0; i < half; i++) {
        bins[2 * i] = (float)even[i];
        bins[2 * i + 1] = (float)odd[half - 1 - i];
    }
}
CHOOSE_AT_LOAD(to_bins);

void KERNEL(to_samples)(const cosine_transform *self, const float *bins, double *samples)
{
    _Alignas(64) double even[MAX_WINDOW / 2], odd[MAX_WINDOW / 2];
    const int64_t half = self->length / 2;
    for (int64_t i = 0; i < half; i++)
        even[i] = bins[2 * i], odd[i] = bins[2 * i + 1];
    dct4(self, even, odd, 0);
    for (int64_t i = 0; i < half; i++) {
        samples[2 * i] = even[i];
        samples[2 * i + 1] = odd[half - 1 - i];
    }
}
CHOOSE_AT_LOAD(to_samples);
