/* A motion that is not steady, as a model keeps it: the knots of its path, a few at a time. */
#pragma once

#include "model/decoder.h"

/* Some knots of every body's path. */
typedef struct {
    int64_t first, count;
    const sonopod_knot *paths[MOST_BODIES]; /* from number `first` on */
    const body_list *bodies;
    int known; /* bodies, that the records before have */
} path_part;

/* Appends its record. `sway` gives the reach and the speed of the deformation so far. */
void put_path(bytes *out, const layout *shape, const path_part *part,
              const sonopod_deformation *sway);

/* Gives the run's surface its bodies' paths, and its deformation's bounds. The run ends where they
 * do. */
sonopod_status read_path(run *self);

/* A deformation that can be read, from the run's stream. It is released with the decoders [tiles].
 * NULL if `memory` fails. */
const sonopod_deformation *stored_deformation(pool *memory, run *owner, tile_decoder *decoders);

/* The stream holds a change of area over this, which makes it a length like the displacement. */
static inline double area_change_unit(const double area[3])
{
    return norm3(area) > 0 ? sqrt(norm3(area)) : 1;
}
