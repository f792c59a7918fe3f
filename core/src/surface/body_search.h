/* Sorts faces into rigid bodies, from where they are at two times. Zones and patches play no part.
 */
#pragma once

#include "surface/bodies.h"

/* Splits bodies for as long as a few rigid motions tell their faces' change far better than one. So
 * blades that flex a little are a body too, while a surface that only deforms stays whole. A misfit
 * below `rounding` metres is none. was and is are [faces][DEFORMATION_VALUES]. */
sonopod_status split_bodies(int64_t faces, const double *was, const double *is, double rounding,
                            body_list *list);
