/* Tiles: compact patches of one zone each, which are coded apart. */
#pragma once

#include "surface/surface.h"

/* Only a fixed surface that keeps no fields has tiles above SMALL_TILE_FACES. */
enum { SMALL_TILE_FACES = 256, MAX_TILE_FACES = 1024 };

typedef struct {
    int64_t count, largest;
    int64_t *offsets; /* [count + 1] into faces */
    int64_t *faces;   /* rising within each tile */
} tiling;

/* Bisects each zone into tiles of nearly equal size, at most `size`; fills tile_of [faces]. */
sonopod_status tiles_bisect(const sonopod_surface *surface, int64_t size, int32_t *tile_of);

/* Refuses a tile that is empty, too large or in two zones. */
sonopod_status tiles_index(pool *memory, const sonopod_surface *surface, const int32_t *tile_of,
                           tiling *tiles);

static inline int tile_size(const tiling *tiles, int64_t tile)
{
    return (int)(tiles->offsets[tile + 1] - tiles->offsets[tile]);
}

static inline const int64_t *tile_faces(const tiling *tiles, int64_t tile)
{
    return tiles->faces + tiles->offsets[tile];
}
