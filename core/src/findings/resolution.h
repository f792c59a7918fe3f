/* The frequency that a surface's cells and faces resolve. It needs no samples. */
#pragma once

#include "sonopod/findings.h"

enum {
    CELLS_TO_A_WAVE = 20, /* a second-order scheme then carries it 1.6% too slowly */
    FACES_TO_A_WAVE = 3   /* at two, the sum over the faces aliases */
};

/* Fills `zones`, `zone` and `resolved`. The weights may be NULL. Returns the zone that resolves
 * least. */
int64_t find_resolution(const sonopod_surface *surface, const sonopod_medium *medium,
                        const double *zone_weights, sonopod_findings *findings);
