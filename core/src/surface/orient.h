#pragma once

#include "surface/polygons.h"

/* Sets turn[face] where a face of this welded surface points inward. Faces with skip[face] are
 * left out. Fills in the findings about edges and `unoriented`. */
sonopod_status orient_outward(const sonopod_surface *surface, const char *skip, char *turn,
                              sonopod_shape_findings *findings);
