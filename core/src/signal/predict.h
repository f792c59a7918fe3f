/* Linear prediction past a record's ends. One predictor serves all channels, so the extension
 * commutes with every sum over them, and sources that cancel keep cancelling. */
#pragma once

#include "base/base.h"

enum { PREDICTOR_ORDER = 32 };

/* Equally spaced samples of many channels. */
typedef struct {
    float *values; /* sample i of channel c is values[i * sample_stride + c * channel_stride] */
    int64_t samples, channels, sample_stride, channel_stride;
    int differenced; /* the values are already the differences from each sample to the next */
} sample_view;

/* x[i] = sum over j of weights[j] x[i - 1 - j]; the same weights serve backwards in time. */
typedef struct {
    int order;
    double weights[PREDICTOR_ORDER + 1];
} predictor;

/* Burg's method on the differences, pooled over the channels: stable, and exact for constants. */
sonopod_status predictor_fit(const sample_view *known, predictor *fitted);

/* Write `before` samples ahead of the known ones and `after` behind them, in the same array. */
void predictor_extend(const predictor *fitted, const sample_view *known, int64_t before,
                      int64_t after);
