#include "surface/tiles.h"

#include <math.h>

typedef struct {
    double key;
    int64_t face;
} keyed_face;

static int is_before(keyed_face a, keyed_face b)
{
    return a.key < b.key || (a.key == b.key && a.face < b.face);
}

/* Hoare's selection: brings the `split` faces that come first to the front, in any order. */
static void select_front(keyed_face *faces, int64_t count, int64_t split)
{
    uint64_t dice = 1;
    for (int64_t low = 0, high = count - 1; low < high;) {
        dice = dice * 6364136223846793005U + 1442695040888963407U;
        const keyed_face pivot = faces[low + (int64_t)(dice >> 33) % (high - low + 1)];
        int64_t i = low, j = high;
        while (i <= j) {
            while (is_before(faces[i], pivot))
                i++;
            while (is_before(pivot, faces[j]))
                j--;
            if (i <= j) {
                const keyed_face moved = faces[i];
                faces[i++] = faces[j];
                faces[j--] = moved;
            }
        }
        low = j < split ? i : low;
        high = split < i ? j : high;
    }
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
    const int64_t half = tiles / 2, split = count * half / tiles;
    select_front(faces, count, split);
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
    tiles->count = tiles->largest = 0;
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
        tiles->largest = max64(tiles->largest, offsets[t + 2]);
        offsets[t + 2] += offsets[t + 1];
    }
    for (int64_t i = 0; i < surface->faces; i++)
        tiles->faces[offsets[tile_of[i] + 1]++] = i;
    for (int64_t i = 0; i < surface->faces; i++)
        if (surface->zone[i] != surface->zone[*tile_faces(tiles, tile_of[i])])
            return FAIL(SONOPOD_BAD_FILE, "tile %d lies in two zones", tile_of[i]);
    return SONOPOD_OK;
}
