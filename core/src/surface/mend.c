/* What a surface file needs before it can be integrated over. */
#include "surface/orient.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    uint64_t vertices; /* a hash that ignores their order */
    int64_t face;
} face_key;

static int by_vertices(const void *left, const void *right)
{
    const face_key *a = left, *b = right;
    if (a->vertices != b->vertices)
        return a->vertices < b->vertices ? -1 : 1;
    return (a->face > b->face) - (a->face < b->face);
}

/* The finaliser of SplitMix64. */
static uint64_t scramble(uint64_t bits)
{
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31);
}

static int64_t mark_duplicates(const sonopod_surface *surface, face_key *keys, char *skip)
{
    for (int64_t i = 0; i < surface->faces; i++) {
        keys[i].face = i;
        for (int64_t c = 0; c < face_corners(surface, i); c++)
            keys[i].vertices += scramble(face_vertex(surface, i, c) + 1);
    }
    qsort(keys, surface->faces, sizeof *keys, by_vertices);
    int64_t duplicates = 0;
    for (int64_t i = 1; i < surface->faces; i++)
        if (keys[i].vertices == keys[i - 1].vertices && !skip[keys[i].face]) {
            skip[keys[i].face] = 1;
            duplicates++;
        }
    return duplicates;
}

static int is_collapsed(const sonopod_surface *surface, int64_t face)
{
    int64_t sides = 0;
    for (int64_t c = 0; c < face_corners(surface, face); c++)
        sides += face_vertex(surface, face, c) != face_vertex(surface, face, c + 1);
    return sides < 3;
}

/* Its corners lie on a line, as far as single precision can tell. */
static int is_sliver(const sonopod_surface *surface, int64_t face)
{
    double perimeter = 0;
    for (int64_t c = 0; c < face_corners(surface, face); c++)
        perimeter += distance3(face_point(surface, face, c), face_point(surface, face, c + 1));
    return face_area(surface, face) <= 1e-7 * perimeter * perimeter;
}

/* A welded copy, without the faces in `skip` and with those in `turn` reversed. Zones left
 * without faces go too. */
static sonopod_status rebuild(pool *memory, const sonopod_surface *from, const char *skip,
                              const char *turn, sonopod_shape **shape)
{
    int64_t most = 0, zones = 0;
    int32_t number[SONOPOD_MAX_ZONES] = {0};
    const char *names[SONOPOD_MAX_ZONES];
    for (int64_t i = 0; i < from->faces; i++) {
        most = max64(most, face_corners(from, i));
        number[from->zone[i]] |= !skip[i];
    }
    for (int64_t z = 0; z < from->zones; z++)
        if (number[z]) {
            names[zones] = from->zone_names[z];
            number[z] = zones++;
        }
    double *xyz = NEW(memory, 3 * most, double);
    TRY(pool_status(memory));

    polygon_list list = {0};
    for (int64_t i = 0; i < from->faces; i++) {
        const int64_t corners = face_corners(from, i);
        for (int64_t c = 0; c < corners; c++)
            memcpy(xyz + 3 * c, face_point(from, i, turn[i] ? corners - c : c), sizeof(double[3]));
        if (!skip[i])
            polygons_add(&list, xyz, corners, number[from->zone[i]]);
    }
    return polygons_finish(&list, zones, names, shape);
}

static sonopod_status mend(pool *memory, const sonopod_surface *given, sonopod_shape **welded,
                           sonopod_shape **shape, sonopod_shape_findings *findings)
{
    char *skip = NEW(memory, given->faces, char), *turn = NEW(memory, given->faces, char);
    face_key *keys = NEW(memory, given->faces, face_key);
    TRY(pool_status(memory));
    TRY(rebuild(memory, given, skip, turn, welded));
    const sonopod_surface *surface = sonopod_shape_surface(*welded);

    for (int64_t i = 0; i < surface->faces; i++) {
        skip[i] = is_collapsed(surface, i);
        findings->zero_area += skip[i];
    }
    findings->duplicates = mark_duplicates(surface, keys, skip);
    /* Slivers stay until here, because they connect their neighbours. */
    TRY(orient_outward(surface, skip, turn, findings));
    for (int64_t i = 0; i < surface->faces; i++) {
        if (!skip[i] && is_sliver(surface, i)) {
            skip[i] = 1;
            findings->zero_area++;
        }
        findings->turned += turn[i] && !skip[i];
    }
    return rebuild(memory, surface, skip, turn, shape);
}

sonopod_status sonopod_shape_mend(const sonopod_surface *polygons, sonopod_shape **shape,
                                  sonopod_shape_findings *findings)
{
    *shape = NULL;
    *findings = (sonopod_shape_findings){0};
    sonopod_shape *checked = NULL, *welded = NULL;
    TRY(sonopod_shape_polygons(polygons, &checked));
    pool memory = {0};
    const sonopod_status status =
        mend(&memory, sonopod_shape_surface(checked), &welded, shape, findings);
    sonopod_shape_destroy(checked);
    sonopod_shape_destroy(welded);
    pool_free(&memory);
    return status;
}
