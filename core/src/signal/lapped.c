#include "signal/lapped.h"

#include <math.h>
#include <string.h>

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

void to_overlapping_samples(const lapped_window *self, const float *bins, double *samples)
{
    const window *span = self->span;
    double *first = samples + span->left;
    memset(samples, 0, (size_t)(span->left + span->samples + span->right + 1) * sizeof(double));
    to_samples(self->cosine, bins, first);
    unfold_series(self->left, first);
    unfold_series(self->right, first + span->samples);
}

sonopod_status constant_bins(const window *span, float *constant)
{
    const int bins = window_bins(span);
    const fold *left = fold_for(span->left), *right = fold_for(span->right);
    if (!left || !right || !cosine_for(bins))
        return FAIL(SONOPOD_NO_MEMORY, "out of memory");
    double folded[MAX_WINDOW];
    for (int i = 0; i < bins; i++)
        folded[i] = 1;
    for (int j = 0; j < span->left; j++)
        folded[j] = left->cosine[j] - left->sine[j];
    for (int j = 0; j < span->right; j++)
        folded[bins - 1 - j] = right->cosine[j] + right->sine[j];
    to_bins(cosine_for(bins), folded, constant);
    return SONOPOD_OK;
}
