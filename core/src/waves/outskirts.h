/* The nearest places that an observer may take: outside the surface, and `nearest` from its faces.
 */
#pragma once

#include "surface/surface.h"

enum { MOST_OUTSKIRTS = 1024 };

/* Fills xyz [MOST_OUTSKIRTS][3] with points spread over those places, and returns their number.
 * Some lie along the line through `point` in the unit direction `axis`, where an open end has its
 * deepest place. They err toward the surface. */
int64_t find_outskirts(const sonopod_surface *surface, double nearest, const double point[3],
                       const double axis[3], double (*xyz)[3]);
