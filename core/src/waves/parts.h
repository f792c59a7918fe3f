/* Whether waves suit a surface, and how it is cut into parts for them. */
#pragma once

#include "waves/plan.h"

typedef struct {
    const sonopod_surface *surface;
    const green_function *green;
    double step, nearest, tolerance;
} wave_setting;

/* Fills part_of [faces] and all of the plan but its parts' tiles. It has no parts if observers may
 * come within any sphere that would hold a part, or if equivalent sources are fewer. */
sonopod_status choose_parts(const wave_setting *setting, int32_t *part_of, wave_plan *plan);
