#include "recorder/padding.h"

#include <math.h>
#include <string.h>

#include "signal/lapped.h"
#include "signal/predict.h"

enum { FITTED_CHANNELS = 8, FITTED_SAMPLES = 64 };

/* One predictor serves a tile, so that its rank stays low. The steepest channels decide on it. */
static sonopod_status fit(const sample_view *known, predictor *fitted)
{
    float chosen[FITTED_CHANNELS][FITTED_SAMPLES];
    const int64_t count = min64(FITTED_CHANNELS, known->channels);
    const float *last = known->values + (known->samples - 1) * known->sample_stride;
    for (int64_t i = 0; i < count; i++) {
        int64_t steepest = i * known->channels / count;
        for (int64_t c = steepest; c < (i + 1) * known->channels / count; c++)
            steepest = fabsf(last[c]) > fabsf(last[steepest]) ? c : steepest;
        for (int64_t n = 0; n < known->samples; n++)
            chosen[i][n] = known->values[n * known->sample_stride + steepest];
    }
    return predictor_fit(&(sample_view){chosen[0], known->samples, count, 1, FITTED_SAMPLES, 1},
                         fitted);
}

enum { LANES = 16 };

/* Continues up to LANES channels from the rows before `after`. */
VECTOR_KERNEL static void coast(const predictor *fitted, const double *fade, int padding,
                                int64_t stride, int64_t width, float *after)
{
    double rows[PREDICTOR_ORDER + MOST_PADDING][LANES] = {{0}};
    const int order = fitted->order;
    for (int64_t n = 0; n < order; n++)
        for (int64_t c = 0; c < width; c++)
            rows[n][c] = after[(n - order) * stride + c];
    for (int64_t n = 0; n < padding; n++) {
        double next[LANES] = {0};
        for (int j = 0; j < order; j++)
#pragma omp simd
            for (int c = 0; c < LANES; c++)
                next[c] += fitted->weights[j] * rows[order + n - 1 - j][c];
        memcpy(rows[order + n], next, sizeof next);
        for (int64_t c = 0; c < width; c++)
            after[n * stride + c] = (float)(fade[n] * next[c]);
    }
}

sonopod_status pad_backlog(const backlog *self, int64_t first, int64_t count, int padding)
{
    /* The first row's change is not one of the signal's. */
    const int64_t samples = min64(self->filled - 1, FITTED_SAMPLES);
    float *after = self->changes + self->filled * self->channels + first;
    predictor fitted = {0};
    if (samples > 0)
        TRY(fit(
            &(sample_view){after - samples * self->channels, samples, count, self->channels, 1, 1},
            &fitted));
    double fade[MOST_PADDING];
    for (int n = 0; n < padding; n++)
        fade[n] = erfc(2.2 * (2.0 * n / padding - 1)) / 2;
    for (int64_t c = 0; c < count; c += LANES)
        coast(&fitted, fade, padding, self->channels, min64(LANES, count - c), after + c);
    return SONOPOD_OK;
}
