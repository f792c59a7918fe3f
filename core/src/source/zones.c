/* A source cut down to some of its zones. */
#include <math.h>
#include <string.h>

#include "source/derived.h"
#include "surface/bodies.h"
#include "surface/deformation.h"

typedef struct {
    derived_source base;
    sonopod_surface surface;
    int64_t *parent_tile; /* [tiles] */
} zone_source;

static sonopod_status read_zone_tile(sonopod_source *source, sonopod_field field, int64_t tile,
                                     int64_t first, int64_t count, double *reference, float *series)
{
    const zone_source *self = (zone_source *)source;
    sonopod_source *parent = self->base.parent;
    return parent->read_tile(parent, field, self->parent_tile[tile], first, count, reference,
                             series);
}

/* number[face] is the face's place on the new surface, or -1. */
static sonopod_status cut_surface(zone_source *self, const double *weights, int64_t *number)
{
    const sonopod_surface *whole = self->base.parent->surface;
    pool *memory = &self->base.memory;
    double *centres = NEW(memory, 3 * whole->faces, double);
    double *areas = NEW(memory, 3 * whole->faces, double);
    int32_t *zone = NEW(memory, whole->faces, int32_t);
    int64_t *offsets = NEW(memory, whole->faces + 1, int64_t);
    int64_t *vertices = NEW(memory, whole->points ? whole->face_offsets[whole->faces] : 0, int64_t);
    int64_t *chosen = NEW(memory, whole->faces, int64_t);
    TRY(pool_status(memory));
    int64_t kept = 0;
    for (int64_t face = 0; face < whole->faces; face++) {
        const double weight = weights[whole->zone[face]];
        if (!(weight >= 0 && isfinite(weight)))
            return FAIL(SONOPOD_BAD_INPUT, "zone '%s' has the weight %g, which no area can have",
                        whole->zone_names[whole->zone[face]], weight);
        number[face] = weight > 0 ? kept : -1;
        if (weight == 0)
            continue;
        for (int i = 0; i < 3; i++) {
            centres[3 * kept + i] = whole->centres[3 * face + i];
            areas[3 * kept + i] = weight * whole->areas[3 * face + i];
        }
        if (whole->points) {
            const int64_t corners = whole->face_offsets[face + 1] - whole->face_offsets[face];
            memcpy(vertices + offsets[kept], whole->face_vertices + whole->face_offsets[face],
                   (size_t)corners * sizeof(int64_t));
            offsets[kept + 1] = offsets[kept] + corners;
        }
        chosen[kept] = face;
        zone[kept++] = whole->zone[face];
    }
    self->surface = *whole;
    self->surface.faces = kept;
    self->surface.centres = centres;
    self->surface.areas = areas;
    self->surface.zone = zone;
    self->surface.face_offsets = offsets;
    self->surface.face_vertices = vertices;
    self->surface.deformation = deformation_of_faces(memory, whole->deformation, chosen);
    self->surface.bodies = bodies_of_faces(memory, whole->bodies, kept, chosen);
    TRY(pool_status(memory));
    self->base.source.surface = &self->surface;
    return kept ? SONOPOD_OK : FAIL(SONOPOD_BAD_INPUT, "the chosen zones have no faces");
}

static sonopod_status keep_zones(zone_source *self, const double *weights)
{
    TRY(derived_tile_parent(&self->base, SONOPOD_ALL_FIELDS));
    const sonopod_source *parent = self->base.parent;
    pool *memory = &self->base.memory;
    int64_t *number = NEW(memory, parent->surface->faces, int64_t);
    int64_t *faces = NEW(memory, parent->surface->faces, int64_t);
    int64_t *offsets = NEW(memory, parent->tiles + 1, int64_t);
    self->parent_tile = NEW(memory, parent->tiles, int64_t);
    TRY(pool_status(memory));
    TRY(cut_surface(self, weights, number));
    int64_t tiles = 0;
    for (int64_t tile = 0; tile < parent->tiles; tile++) {
        const int64_t *members = parent->tile_faces + parent->tile_offsets[tile];
        if (number[members[0]] < 0)
            continue;
        for (int64_t i = 0; i < faces_in_tile(parent, tile); i++)
            faces[offsets[tiles] + i] = number[members[i]];
        offsets[tiles + 1] = offsets[tiles] + faces_in_tile(parent, tile);
        self->parent_tile[tiles++] = tile;
    }
    self->base.source.tiles = tiles;
    self->base.source.tile_offsets = offsets;
    self->base.source.tile_faces = faces;
    self->base.source.read_tile = read_zone_tile;
    return SONOPOD_OK;
}

sonopod_status sonopod_source_zones(sonopod_source *source, const double *weights,
                                    sonopod_source **selected)
{
    derived_source *self = NULL;
    sonopod_status status = derived_create(source, sizeof(zone_source), &self);
    if (!status)
        status = keep_zones((zone_source *)self, weights);
    return derived_finish(self, status, selected);
}
