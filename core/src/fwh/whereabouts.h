/* Where a point of the surface's own frame lies with respect to the whole body. */
#pragma once

#include "fwh/scene.h"

/* From the middle, or from the nearest point of the span through it. */
double distance_to_middle(const scene *self, const double x[3]);

static inline int64_t wedge_copies(double wedge)
{
    return (int64_t)fmin(round(2 * M_PI / wedge), SONOPOD_MAX_COPIES);
}

/* The body's images, as close together as its faces are. */
sonopod_status survey_images(pool *memory, const scene *self, image_set *images);

typedef struct {
    double gap;        /* to the nearest face's centre */
    const char *fault; /* "on", "inside" or NULL */
} whereabouts;

whereabouts locate(const scene *self, image_set surveyed, const double x[3]);

/* The same, but from beyond the clearance of the body's sphere only the gap to that. */
whereabouts locate_if_near(const scene *self, image_set surveyed, double clearance,
                           const double x[3]);
