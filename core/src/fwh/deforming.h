/* What a deforming surface adds to FW-H: terms from faces that change, and emitters that stray. */
#pragma once

#include "fwh/radiator.h"
#include "fwh/term_store.h"
#include "surface/bodies.h"
#include "surface/deformation.h"

/* As face_terms, in the surface's own axes. `own` is the medium in those; U is in the fixed ones.
 */
static inline void moving_face_terms(const pose *at, const sonopod_medium *own,
                                     const moving_face *face, double p, double rho, const double *U,
                                     double terms[4])
{
    double fluid[3];
    if (U)
        to_own_axes(at, U, fluid);
    face_terms(own, face->area, face->velocity, p, rho, U ? fluid : NULL, terms);
}

/* On a moving surface, a model's emitters are its faces in the tiles' order. */
static inline int64_t face_of_emitter(const sonopod_source *source, int64_t emitter)
{
    return source->emitters ? source->tile_faces[emitter] : emitter;
}

/* As load_faces, for a surface that changes its shape. */
sonopod_status load_deforming_faces(term_store *self);

/* Start from {0}. */
typedef struct {
    pool memory;
    deformation_reader reader;
    float *series, *slab; /* [emitters][3][stride] and [SLAB][emitters][3] */
    int64_t stride;
} displacement_store;

/* Forgets what it has read, and turns to `count` emitters that are these of the source's. Their
 * blocks have up to `longest` samples. */
sonopod_status displacement_open(displacement_store *self, const sonopod_source *source,
                                 int64_t count, const int64_t *emitters, int64_t longest);

/* Gives the block its displacement, for the source's samples from `first` on. Past the source's
 * ends it is predicted, or else held. */
sonopod_status displacement_load(displacement_store *self, const sonopod_source *source,
                                 int64_t first, int64_t samples, int predicted,
                                 emitter_block *block);

void displacement_close(displacement_store *self);
