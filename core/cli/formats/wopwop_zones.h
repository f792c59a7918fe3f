/* A surface as PSU-WOPWOP takes it: zones that have faces, each with nodes of its own. */
#pragma once

#include "sonopod/surface.h"

typedef struct {
    const char *name;
    int64_t faces, nodes, cell_values;
    const int64_t *face, *node; /* the surface's numbers of them */
    /* Each face's count of nodes, then those clockwise from outside and counted from 1. */
    const int32_t *cells;
} wopwop_zone;

typedef struct {
    const sonopod_surface *surface;
    int count;
    wopwop_zone zone[SONOPOD_MAX_ZONES];
    double *points, *areas; /* [points][3] and [faces][3], from wopwop_zones_place */
    double *centres;
    int64_t *faces, *nodes;
    int32_t *cells;
} wopwop_zones;

/* Without polygons, a square of the same area stands for each face. Free `self` either way. */
sonopod_status wopwop_zones_create(const sonopod_surface *surface, wopwop_zones *self);
sonopod_status wopwop_zones_place(const wopwop_zones *self, double time);
void wopwop_zones_free(const wopwop_zones *self);
