/* How near observers come to a surface that changes its shape. */
#pragma once

#include "fwh/whereabouts.h"

/* found [observers]: the least gap between two times, with any echo's, or else the first fault. A
 * deformation that cannot be read is left out. */
sonopod_status nearest_approaches(const scene *body, image_set surveyed,
                                  const sonopod_observers *observers,
                                  const sonopod_fwh_settings *settings, double start, double end,
                                  whereabouts *found);
