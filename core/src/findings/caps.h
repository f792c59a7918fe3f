/* The staggered caps of a surface: the zones cap2, wall3, cap3, wall4, cap4 and so on. */
#pragma once

#include "base/base.h"
#include "sonopod/source.h"

enum { MOST_CAPS = SONOPOD_MAX_ZONES / 2 };

typedef struct {
    int count;
    int32_t cap[MOST_CAPS], ring[MOST_CAPS]; /* zones; a ring leads to the cap of its index */
    double first[3], last[3];                /* the outer caps' centres */
    double normal[3];
} cap_stack;

/* Fails unless there are two or more, on a surface that stands still. */
sonopod_status find_caps(const sonopod_surface *surface, cap_stack *caps);

/* The flux of the fluctuation's kinetic energy through the caps over that energy, after a share
 * `start_up` of the samples. 0 unless it is outward. */
sonopod_status measure_cap_speed(sonopod_source *source, const cap_stack *caps, double start_up,
                                 double *speed);
