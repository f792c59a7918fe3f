/* The acoustic stream is coded in each face's own axes, term by term.
 *
 * A wall's pressure loads it along the normal alone, so the rows of the other terms are empty. A
 * moving surface is also weighted by what radiates. Faces that are close together on one body
 * radiate nearly alike: times the Cholesky factor of their kernel, a few rows hold the sound, and
 * the others round to nothing. Unlike a fixed surface's whitening this drops no face, since steady
 * loads that cancel must stay where they are.
 */
#pragma once

#include "model/layout.h"

/* Format 1 has the surface's axes. */
static inline int has_own_axes(const layout *self)
{
    return self->nearest > 0;
}

static inline int uses_face_axes(const layout *self, int id)
{
    return id == ACOUSTIC && !is_whitened(self) && has_own_axes(self);
}

/* Each window stores this with each tile. */
typedef struct {
    uint8_t bodies; /* that were known by then */
    uint8_t floor;  /* any shape counts with 10^-floor of a face's power; 0 for no weighting */
} face_weighting;

/* For the surface as it has moved so far. */
face_weighting choose_weighting(const layout *self);

/* One tile's. Start from {0}, and free `memory` at the end. */
typedef struct {
    pool memory;
    face_weighting weighting;
    uint8_t order[SMALL_TILE_FACES]; /* the faces, each as far as can be from those before */
    float *factors[2];               /* of the loads and of the mass terms, as far as needed yet */
    int sizes[2];
} face_axes;

/* Drops the factors if they are for another weighting. */
sonopod_status face_axes_use(const layout *self, int64_t tile, face_weighting weighting,
                             face_axes *axes);

/* The most bytes that they take. */
int64_t face_axes_bytes(int faces);

/* In place: a tile's terms [faces][4][count] to [4][faces][count], which stand for the load along
 * the normal, the two loads across it and the mass term. */
sonopod_status to_face_axes(const layout *self, int64_t tile, face_axes *axes, int count,
                            float *rows);
sonopod_status from_face_axes(const layout *self, int64_t tile, face_axes *axes, int count,
                              float *rows);

/* A fixed surface's whitened rows [pivots][4][count] likewise, in each pivot's axes. That leaves
 * the error as it is, and brings rows of like size together for the entropy coder. */
void to_pivot_axes(const layout *self, int64_t tile, const whitening *emitters, int count,
                   float *rows);

/* The reverse, and on to the equivalent sources. */
void to_pivot_sources(const layout *self, int64_t tile, const whitening *emitters, int count,
                      float *rows);
