/* The steps from a surface to its stored geometry and tiles, which the reader repeats. */
#pragma once

#include "model/layout.h"

/* stored [6][faces]: the centres from the middle, then the areas. */
void round_geometry(const sonopod_surface *surface, const double middle[3], float *stored);

/* Fills the surface's centres and areas, which are the layout's own. */
sonopod_status set_geometry(const float *stored, layout *self);

/* Equal blades cancel to less than single precision, so their centres get eight more bits. Format 1
 * lacks those. */
int refines_centres(const layout *self);

/* fine [3][faces]: what `stored` lacks of the centres. */
void find_refinement(const double *centres, const float *stored, const layout *self, int8_t *fine);

void refine_centres(const float *stored, const int8_t *fine, layout *self);

sonopod_status set_tiles(pool *memory, const int32_t *tile_of, layout *self);

/* A 2-D mesh's lines and a wedge's many images keep equivalent sources. */
int may_have_waves(const layout *self);
