#include "signal/predict.h"

#include <math.h>
#include <string.h>

enum { FITTED_CHANNELS = 509 }; /* enough for 32 weights; a prime, to visit every component */

/* Differences [channels][length] of an even choice of channels, each scaled to unit norm. */
static void take_differences(const sample_view *known, int64_t channels, int64_t length,
                             double *differences)
{
    for (int64_t c = 0; c < channels; c++) {
        const float *x = known->values + c * known->channels / channels * known->channel_stride;
        double *d = differences + c * length, energy = 0;
        for (int64_t i = 0; i < length; i++) {
            d[i] = x[i * known->sample_stride];
            if (!known->differenced)
                d[i] = x[(i + 1) * known->sample_stride] - d[i];
            energy += d[i] * d[i];
        }
        const double scale = energy > 0 ? 1 / sqrt(energy) : 0;
        for (int64_t i = 0; i < length; i++)
            d[i] *= scale;
    }
}

/* One stage of the lattice: returns its reflection coefficient, and updates the errors. The
 * parabolic taper (Kaveh and Lippert 1983) removes Burg's bias in a tone's frequency. */
VECTOR_KERNEL static double burg_stage(int64_t channels, int64_t length, int64_t stage,
                                       double *forward, double *backward)
{
    const int64_t count = length - stage;
    double cross = 0, power = 0;
    for (int64_t c = 0; c < channels; c++) {
        const double *f = forward + c * length + stage, *b = backward + c * length;
#pragma omp simd reduction(+ : cross, power)
        for (int i = 0; i < (int)count; i++) {
            const double taper = (double)(i + 1) * (double)((int)count - i);
            cross += taper * f[i] * b[i];
            power += taper * (f[i] * f[i] + b[i] * b[i]);
        }
    }
    const double reflection = power > 0 ? -2 * cross / power : 0;
    for (int64_t c = 0; c < channels; c++) {
        double *f = forward + c * length + stage, *b = backward + c * length;
        for (int64_t i = 0; i < count; i++) {
            const double old = f[i];
            f[i] += reflection * b[i];
            b[i] += reflection * old;
        }
    }
    return reflection;
}

sonopod_status predictor_fit(const sample_view *known, predictor *fitted)
{
    const int64_t channels = min64(known->channels, FITTED_CHANNELS),
                  length = known->samples - !known->differenced;
    pool memory = {0};
    double *forward = NEW(&memory, channels * length, double);
    double *backward = NEW(&memory, channels * length, double);
    const sonopod_status status = pool_status(&memory);
    if (!status) {
        take_differences(known, channels, length, forward);
        memcpy(backward, forward, (size_t)(channels * length) * sizeof(double));
        double filter[PREDICTOR_ORDER + 2] = {1}, error = 1;
        int order = 0;
        /* Past 1e-11 the stages would fit rounding, and amplify it. */
        while (order < min64(PREDICTOR_ORDER, length / 2) && error > 1e-11) {
            const double reflection = burg_stage(channels, length, ++order, forward, backward);
            double old[PREDICTOR_ORDER + 2];
            memcpy(old, filter, sizeof old);
            for (int j = 1; j <= order; j++)
                filter[j] += reflection * old[order - j];
            error *= 1 - reflection * reflection;
        }
        fitted->order = order + !known->differenced;
        for (int j = 0; j <= order; j++)
            fitted->weights[j] = (known->differenced ? 0 : filter[j]) - filter[j + 1];
    }
    pool_free(&memory);
    return status;
}

enum { LANES = 16, RING = 64 };

/* Continue up to LANES channels from `last`, by `count` steps of `stride`. */
VECTOR_KERNEL static void continue_channels(const predictor *fitted, float *last, int64_t stride,
                                            int64_t channel_stride, int64_t channels, int64_t count)
{
    double ring[RING][LANES] = {{0}};
    for (int64_t j = 0; j < fitted->order; j++)
        for (int64_t c = 0; c < channels; c++)
            ring[(RING - j) % RING][c] = last[c * channel_stride - j * stride];
    for (int64_t i = 1; i <= count; i++) {
        double next[LANES] = {0};
        for (int64_t j = 0; j < fitted->order; j++)
#pragma omp simd
            for (int c = 0; c < LANES; c++)
                next[c] += fitted->weights[j] * ring[(i - 1 - j) & (RING - 1)][c];
        memcpy(ring[i % RING], next, sizeof next);
        for (int64_t c = 0; c < channels; c++)
            last[c * channel_stride + i * stride] = (float)next[c];
    }
}

void predictor_extend(const predictor *fitted, const sample_view *known, int64_t before,
                      int64_t after)
{
    for (int64_t c = 0; c < known->channels; c += LANES) {
        float *first = known->values + c * known->channel_stride;
        const int64_t channels = min64(LANES, known->channels - c);
        if (before > 0)
            continue_channels(fitted, first, -known->sample_stride, known->channel_stride, channels,
                              before);
        if (after > 0)
            continue_channels(fitted, first + (known->samples - 1) * known->sample_stride,
                              known->sample_stride, known->channel_stride, channels, after);
    }
}
