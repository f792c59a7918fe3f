/* A source that is silent but for the faces that eddies cross: the others hold the medium. */
#include <string.h>

#include "findings/eddies.h"
#include "source/derived.h"

typedef struct {
    derived_source base;
    const uint8_t *crossed; /* [faces] */
} crossed_source;

static sonopod_status read_crossed(sonopod_source *source, sonopod_field field, int64_t tile,
                                   int64_t first, int64_t count, double *reference, float *series)
{
    const crossed_source *self = (crossed_source *)source;
    sonopod_source *parent = self->base.parent;
    const sonopod_medium *medium = &source->medium;
    const double *ambient = field == SONOPOD_U   ? medium->U0
                            : field == SONOPOD_P ? &medium->p0
                                                 : &medium->rho0;
    const int64_t components = SONOPOD_COMPONENTS(field), faces = faces_in_tile(source, tile);
    int any = 0;
    for (int64_t f = 0; f < faces; f++)
        any |= self->crossed[tile_place(source, tile, 1, f)];
    if (any)
        TRY(parent->read_tile(parent, field, tile, first, count, reference, series));
    for (int64_t f = 0; f < faces; f++) {
        if (self->crossed[tile_place(source, tile, 1, f)])
            continue;
        memset(series + f * components * count, 0, (size_t)(components * count) * sizeof *series);
        if (reference)
            memcpy(reference + f * components, ambient, (size_t)components * sizeof *reference);
    }
    return SONOPOD_OK;
}

sonopod_status crossed_faces(sonopod_source *source, const eddy_map *map, sonopod_source **crossed)
{
    derived_source *self = NULL;
    const sonopod_status status = derived_create(source, sizeof(crossed_source), &self);
    if (!status) {
        ((crossed_source *)self)->crossed = map->crossed;
        self->source.read_tile = read_crossed;
    }
    return derived_finish(self, status, crossed);
}
