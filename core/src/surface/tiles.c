#include "surface/tiles.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    double key;
    int64_t face;
} keyed_face;

static int by_key(const void *left, const void *right)
{
    const keyed_face *a = left, *b = right;
    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    return (a->face > b->face) - (a->face < b->face);
}

static int longest_axis(const double *centres, const keyed_face *faces, int64_t count)
{
    int axis = 0;
    double longest = 0;
    for (int k = 0; k < 3; k++) {
        double low = INFINITY, high = -INFINITY;
        for (int64_t i = 0; i < count; i++) {
            const double x = centres[3 * faces[i].face + k];
            low = x < low ? x : low;
            high = x > high ? x : high;
        }
        if (high - low > longest) {
            longest = high - low;
            axis = k;
        }
    }
    return axis;
}

/* NOLINTNEXTLINE(misc-no-recursion): the depth is the logarithm of the number of tiles */
static void bisect(const double *centres, keyed_face *faces, int64_t count, int64_t first_tile,
                   int64_t tiles, int32_t *tile_of)
{
    if (tiles == 1) {
        for (int64_t i = 0; i < count; i++)
            tile_of[faces[i].face] = (int32_t)first_tile;
        return;
    }
    const int axis = longest_axis(centres, faces, count);
    for (int64_t i = 0; i < count; i++)
        faces[i].key = centres[3 * faces[i].face + axis];
    qsort(faces, (size_t)count, sizeof *faces, by_key);
    const int64_t half = tiles / 2, split = count * half / tiles;
    bisect(centres, faces, split, first_tile, half, tile_of);
    bisect(centres, faces + split, count - split, first_tile + half, tiles - half, tile_of);
}

sonopod_status tiles_bisect(const sonopod_surface *surface, int64_t size, int32_t *tile_of)
{
    pool memory = {0};
    keyed_face *faces = NEW(&memory, surface->faces, keyed_face);
    TRY(pool_status(&memory));
    for (int64_t zone = 0, next_tile = 0; zone < surface->zones; zone++) {
        int64_t count = 0;
        for (int64_t i = 0; i < surface->faces; i++)
            if (surface->zone[i] == zone)
                faces[count++].face = i;
        const int64_t tiles = (count + size - 1) / size;
        if (tiles > 0)
            bisect(surface->centres, faces, count, next_tile, tiles, tile_of);
        next_tile += tiles;
    }
    pool_free(&memory);
    return SONOPOD_OK;
}

sonopod_status tiles_index(pool *memory, const sonopod_surface *surface, const int32_t *tile_of,
                           tiling *tiles)
{
    tiles->count = 0;
    for (int64_t i = 0; i < surface->faces; i++) {
        if (tile_of[i] < 0 || tile_of[i] >= surface->faces)
            return FAIL(SONOPOD_BAD_FILE, "face %lld is in tile %d", (long long)i, tile_of[i]);
        tiles->count = max64(tiles->count, tile_of[i] + 1);
    }
    int64_t *offsets = tiles->offsets = NEW(memory, tiles->count + 2, int64_t);
    tiles->faces = NEW(memory, surface->faces, int64_t);
    TRY(pool_status(memory));
    for (int64_t i = 0; i < surface->faces; i++)
        offsets[tile_of[i] + 2]++;
    for (int64_t t = 0; t < tiles->count; t++) {
        if (offsets[t + 2] < 1 || offsets[t + 2] > MAX_TILE_FACES)
            return FAIL(SONOPOD_BAD_FILE, "tile %lld has %lld faces", (long long)t,
                        (long long)offsets[t + 2]);
        offsets[t + 2] += offsets[t + 1];
    }
    for (int64_t i = 0; i < surface->faces; i++)
        tiles->faces[offsets[tile_of[i] + 1]++] = i;
    for (int64_t i = 0; i < surface->faces; i++)
        if (surface->zone[i] != surface->zone[*tile_faces(tiles, tile_of[i])])
            return FAIL(SONOPOD_BAD_FILE, "tile %d lies in two zones", tile_of[i]);
    return SONOPOD_OK;
}
