/* What the sources made from other sources share. They work tile by tile. */
#pragma once

#include "base/base.h"
#include "sonopod/modal.h"

/* The head of each such source. Closing it closes `owned` and frees `memory`, where it lives. */
typedef struct {
    sonopod_source source;
    sonopod_source *parent, *owned;
    pool memory;
} derived_source;

/* `size` zeroed bytes that begin with a derived_source. It has the parent's surface, times and
 * fields, the parent's tiles or else some of its own, no emitters, and a `read` that goes through
 * read_tile, which is left to the caller. */
sonopod_status derived_create(sonopod_source *parent, size_t size, derived_source **created);

/* Fails unless a `read` of these samples is possible. */
sonopod_status derived_holds(const sonopod_source *self, sonopod_field field, int64_t first,
                             int64_t count);

/* Make self->parent offer read_tile for `fields`, by loading them if it has no tiles. */
sonopod_status derived_tile_parent(derived_source *self, unsigned fields);

/* Hand out `self` if `status` and its memory show no failure; else close it, if it is not NULL. */
sonopod_status derived_finish(derived_source *self, sonopod_status status, sonopod_source **source);

/* A copy in memory, in single precision about the first sample, that offers read_tile. */
sonopod_status source_load(sonopod_source *source, unsigned fields, sonopod_source **loaded);

static inline int64_t faces_in_tile(const sonopod_source *source, int64_t tile)
{
    return source->tile_offsets[tile + 1] - source->tile_offsets[tile];
}

/* Where row `row` of a tile lies in an array [faces][components]. */
static inline int64_t tile_place(const sonopod_source *source, int64_t tile, int64_t components,
                                 int64_t row)
{
    return source->tile_faces[source->tile_offsets[tile] + row / components] * components +
           row % components;
}
