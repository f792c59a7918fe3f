/* What the observers hear: the whole body that a surface stands for, once the settings have added
 * to its symmetry, and that body's echoes. */
#pragma once

#include "fwh/green.h"
#include "sonopod/acoustics.h"

typedef struct {
    sonopod_surface surface; /* the source's, but for its symmetry */
    image_set echoes;        /* the first is the direct sound */
    /* A 2-D mesh's body reaches this far to either side of `middle`, perhaps without end. */
    double half_span, line[3];
    double middle[3], radius; /* of the whole body at time 0, across `line` */
    double face_size;         /* of the largest; in 2-D, across the line */
} scene;

/* Refuses additions that do not fit the surface, or the medium if that is not NULL. */
sonopod_status open_scene(pool *memory, const sonopod_surface *surface,
                          const sonopod_medium *medium, const sonopod_fwh_settings *settings,
                          scene *self);

/* Sets `middle`, `radius` and `face_size` from the faces. */
void measure_body(scene *self);

/* The side of a face; in 2-D, the one across the line. */
double face_width(const sonopod_surface *surface, int64_t face);

static inline int is_endless(const scene *self)
{
    return isinf(self->half_span);
}
