/* Where eddies cross a porous surface, from its fields. */
#pragma once

#include "base/base.h"
#include "sonopod/source.h"

typedef struct {
    uint8_t *crossed; /* [faces] */
    int64_t count;
    double share[SONOPOD_MAX_ZONES]; /* of the area searched in each zone; NaN if there is none */
    int through_flow;  /* a steady flow other than U0, and well above the fluctuation, crosses it */
    double gross_flux; /* kg/s rms, if all of each face's fluctuating velocity left it in step */
} eddy_map;

/* Searches every `stride`th tile of each zone, from sample `first` on. The source has tiles, p and
 * U. Zones of weight 0 are searched too, but count for nothing else. Set `crossed` to zeros. */
sonopod_status find_eddies(sonopod_source *source, const double *zone_weights, int64_t first,
                           int64_t stride, eddy_map *map);

/* `source`, but with the medium at rest on all other faces. The map must outlive it. */
sonopod_status crossed_faces(sonopod_source *source, const eddy_map *map, sonopod_source **crossed);

/* A source on the same fixed faces that radiates about as much as the volume term which FW-H lacks
 * beyond them. `faces` has tiles and U, and must stay open. */
sonopod_status lacking_volume_term(sonopod_source *faces, sonopod_source **estimate);
