/* The first level of a hierarchical POD: the leading local coefficients of small patches of X,
 * stacked. That is X times an orthogonal projector, is small enough to hold, and has nearly the
 * same leading singular vectors in time. */
#pragma once

#include "modal/snapshots.h"

typedef struct {
    int64_t rows, samples;
    float *values; /* [rows][samples] */
} sketch;

/* Surveys X, and sketches it for `width` singular vectors. Leaves no `values` if a sketch would not
 * pay. */
sonopod_status sketch_create(snapshots *X, int64_t width, pool *memory, sketch *made);

/* As snapshots_multiply. */
void sketch_multiply(const sketch *self, int64_t terms, const float *weights, float *shapes,
                     float *series);
