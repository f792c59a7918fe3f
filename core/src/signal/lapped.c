#include "signal/lapped.h"

#include <math.h>
#include <string.h>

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

VECTOR_KERNEL void fold_rows(const fold *self, float *after, int64_t channels)
{
    for (int64_t j = 0; j < self->radius; j++) {
        float *restrict late = after + j * channels, *restrict early = after - (j + 1) * channels;
        const double cosine = self->cosine[j], sine = self->sine[j];
        for (int64_t c = 0; c < channels; c++) {
            const double u = late[c], v = early[c];
            late[c] = (float)(cosine * u - sine * v);
            early[c] = (float)(cosine * v + sine * u);
        }
    }
}

VECTOR_KERNEL void unfold_series(const fold *self, float *after)
{
#pragma omp simd
    for (int64_t j = 0; j < self->radius; j++) {
        const double u = after[j], v = after[-1 - j];
        after[j] = (float)(self->cosine[j] * u + self->sine[j] * v);
        after[-1 - j] = (float)(self->cosine[j] * v - self->sine[j] * u);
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

/* A DCT-IV through a complex FFT of half the length, because FFTW's own has no vector code.
 * Reversing the input or the output only swaps the two halves of each complex pair. */
VECTOR_KERNEL static void dct4(const cosine_transform *self, float *restrict x, int reverse_input)
{
    _Alignas(64) double in[MAX_WINDOW], out[MAX_WINDOW];
    _Alignas(64) float even[MAX_WINDOW / 2], odd[MAX_WINDOW / 2];
    const int64_t half = self->length / 2;
    for (int64_t i = 0; i < half; i++) {
        even[i] = x[2 * i];
        odd[half - 1 - i] = x[2 * i + 1];
    }
    float *re = reverse_input ? odd : even, *im = reverse_input ? even : odd;
#pragma omp simd
    for (int64_t i = 0; i < half; i++) {
        in[2 * i] = re[i] * self->before[0][i] - im[i] * self->before[1][i];
        in[2 * i + 1] = re[i] * self->before[1][i] + im[i] * self->before[0][i];
    }
    fftw_execute_dft(self->plan, (fftw_complex *)in, (fftw_complex *)out);
#pragma omp simd
    for (int64_t i = 0; i < half; i++) {
        im[i] = (float)(out[2 * i] * self->after[0][i] - out[2 * i + 1] * self->after[1][i]);
        re[i] = (float)(-out[2 * i] * self->after[1][i] - out[2 * i + 1] * self->after[0][i]);
    }
    for (int64_t i = 0; i < half; i++) {
        x[2 * i] = even[i];
        x[2 * i + 1] = odd[half - 1 - i];
    }
}

void to_bins(const cosine_transform *self, float *series, int64_t count, int64_t stride)
{
    for (int64_t i = 0; i < count; i++)
        dct4(self, series + i * stride, 1);
}

void to_samples(const cosine_transform *self, float *series, int64_t count, int64_t stride)
{
    for (int64_t i = 0; i < count; i++)
        dct4(self, series + i * stride, 0);
}

typedef float eight __attribute__((vector_size(32)));

VECTOR_KERNEL void transpose(const float *from, int64_t from_stride, int64_t rows, int64_t columns,
                             float *to, int64_t to_stride)
{
    const int64_t whole_rows = rows - rows % 8, whole_columns = columns - columns % 8;
    for (int64_t i = 0; i < whole_rows; i += 8)
        for (int64_t j = 0; j < whole_columns; j += 8) {
            /* Three perfect shuffles turn a block of 8 by 8. */
            eight a[8], b[8];
            for (int k = 0; k < 8; k++)
                memcpy(&a[k], from + (i + k) * from_stride + j, sizeof(eight));
            for (int pass = 0; pass < 3; pass++) {
                for (int64_t k = 0; k < 4; k++) {
                    b[2 * k] = __builtin_shufflevector(a[k], a[k + 4], 0, 8, 1, 9, 2, 10, 3, 11);
                    b[2 * k + 1] =
                        __builtin_shufflevector(a[k], a[k + 4], 4, 12, 5, 13, 6, 14, 7, 15);
                }
                for (int k = 0; k < 8; k++)
                    a[k] = b[k];
            }
            for (int k = 0; k < 8; k++)
                memcpy(to + (j + k) * to_stride + i, &a[k], sizeof(eight));
        }
    for (int64_t i = 0; i < rows; i++)
        for (int64_t j = i < whole_rows ? whole_columns : 0; j < columns; j++)
            to[j * to_stride + i] = from[i * from_stride + j];
}
