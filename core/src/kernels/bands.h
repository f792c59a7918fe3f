/* The inner loops of model/banded.c. */
#pragma once

#include "base/base.h"

/* A lower triangle, with entry (i, j) at at[i * down + j * along]. */
typedef struct {
    float *at;
    int64_t down, along;
} triangle_view;

typedef struct {
    int64_t rank;
    float mixture[4][4]; /* from the terms to the coded ones */
    triangle_view factor, shapes;
    float (*axes)[4][4];  /* [rank] */
    const float *loading; /* what multiplies the forces: [columns + STRIP] */
    float *work;          /* [rank][4][STRIP] */
} band_transform;

enum { STRIP = 16 };

/* In place, on columns first .. end - 1: from coded rows [4][rank][columns] to sources
 * [rank][4][columns]. Fine shapes that are silent cost next to nothing. */
void undo_band(const band_transform *self, int64_t columns, int64_t first, int64_t end,
               float *series);
