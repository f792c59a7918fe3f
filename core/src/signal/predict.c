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

enum {
    LANES = 16,
    STRETCH = 5 * LANES,
    AHEAD = 8 /* channels that are fetched early */,
    ORDERS = PREDICTOR_ORDER + 1
};

/* Continues each channel from `last`, by `count` steps of `stride`. A new sample is a fixed mix of
 * the known ones, so a stretch of them can be found side by side. */
VECTOR_KERNEL static void continue_channels(const predictor *fitted, const sample_view *known,
                                            float *last, int64_t stride, int64_t count)
{
    _Alignas(64) double mixes[ORDERS][STRETCH];
    double mix[ORDERS + 1] = {1};
    for (int64_t done = 0; done < count; done += STRETCH) {
        for (int i = 0; i < STRETCH; i++) {
            /* `mix` makes the sample before; the weights replace its latest known one by older. */
            const double latest = mix[0];
            for (int j = 0; j < fitted->order; j++)
                mixes[j][i] = mix[j] = latest * fitted->weights[j] + mix[j + 1];
        }
        for (int64_t c = 0; c < known->channels; c++) {
            float *own = last + c * known->channel_stride;
            for (int64_t i = -32; i <= STRETCH; i += 16)
                __builtin_prefetch(own + AHEAD * known->channel_stride +
                                   (i > 0 ? done + i : i) * stride);
            double past[ORDERS], next[STRETCH / LANES][LANES] = {{0}};
            for (int64_t j = 0; j < fitted->order; j++)
                past[j] = own[-j * stride];
            for (int j = 0; j < fitted->order; j++)
#pragma GCC unroll 5
                for (int i = 0; i < STRETCH / LANES; i++)
#pragma omp simd simdlen(LANES)
                    for (int l = 0; l < LANES; l++)
                        next[i][l] += mixes[j][i * LANES + l] * past[j];
            for (int64_t i = 0; i < min64(STRETCH, count - done); i++)
                own[(done + i + 1) * stride] = (float)((const double *)next)[i];
        }
    }
}

void predictor_extend(const predictor *fitted, const sample_view *known, int64_t before,
                      int64_t after)
{
    const int64_t stride = known->sample_stride;
    continue_channels(fitted, known, known->values, -stride, before);
    continue_channels(fitted, known, known->values + (known->samples - 1) * stride, stride, after);
}
