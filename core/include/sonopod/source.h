/* A source of samples. A record, a model, a truncated POD and a DMD all offer this interface;
 * FW-H, the modal analyses and the exporters consume it. */
#pragma once

#include "sonopod/surface.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum { SONOPOD_P, SONOPOD_U, SONOPOD_RHO, SONOPOD_FIELDS } sonopod_field;

#define SONOPOD_BIT(field) (1U << (field))
#define SONOPOD_ALL_FIELDS 7U
#define SONOPOD_COMPONENTS(field) ((field) == SONOPOD_U ? 3 : 1)

/* "p", "U" or "rho". */
const char *sonopod_field_name(sonopod_field field);

#define SONOPOD_LABEL_SIZE 128

/* What a field's values are, if not the field itself in SI units: any scalar may be held as p, and
 * any vector as U. An empty name means that they are. */
typedef struct {
    char name[SONOPOD_LABEL_SIZE], unit[SONOPOD_LABEL_SIZE];
} sonopod_label;

/* The one of labels [SONOPOD_FIELDS], which may be NULL, or else the field's own. */
sonopod_label sonopod_field_label(const sonopod_label *labels, sonopod_field field);

typedef struct sonopod_source sonopod_source;
struct sonopod_source {
    const sonopod_surface *surface;
    sonopod_medium medium;
    int64_t samples;
    double start, step;  /* sample i is at start + i step ... */
    const double *times; /* ... unless this is set: [samples], not uniform; `step` is the mean */
    double fmax;         /* the samples are right up to this frequency */
    unsigned fields;     /* SONOPOD_BIT of each field held */

    /* Absolute values [count][faces][components] of a field held. Fastest in rising order. */
    sonopod_status (*read)(sonopod_source *self, sonopod_field field, int64_t first, int64_t count,
                           double *values);
    int concurrent; /* threads may call `read` at once, in any order */

    /* Optional (tiles > 0): the fields a few faces at a time, for work that spans the whole
     * record. Tile t, all in one zone, is tile_faces[tile_offsets[t] .. tile_offsets[t + 1]). */
    int64_t tiles;
    const int64_t *tile_offsets, *tile_faces;
    /* value = reference + series; reference is [tile's faces][components] and may be NULL, series
     * is [tile's faces][components][count]. Threads may read different tiles at once. */
    sonopod_status (*read_tile)(sonopod_source *self, sonopod_field field, int64_t tile,
                                int64_t first, int64_t count, double *reference, float *series);

    /* Optional (emitters > 0): points that radiate like the surface. FW-H prefers them to the
     * fields. They move with the surface. */
    int64_t emitters;
    const int64_t *emitter_offsets; /* [tiles + 1]: each tile's emitters lie in one zone */
    const double *emitter_xyz;      /* [emitters][3] */
    const int32_t *emitter_zone;    /* [emitters] */
    /* [tile's emitters][4][count]: the mass term times c0, then the three loading terms, all times
     * area, in N. A moving surface gives them whole and in its own axes; a fixed one may leave out
     * a constant. Threads may read different tiles at once. */
    sonopod_status (*read_emitters)(sonopod_source *self, int64_t tile, int64_t first,
                                    int64_t count, double *series);
    const double *mass_flux_offset; /* [zones], kg/s: that constant's mass flux; NULL if unknown */
    const char *no_acoustics;       /* if set, FW-H must refuse, and this is why */

    void (*close)(sonopod_source *self);

    /* The sound is right from this many radii of the surface's middle outward, and FW-H refuses
     * nearer observers. 0 but for a model of format 1. */
    double nearest;
    const sonopod_label *labels; /* [SONOPOD_FIELDS], or NULL */
    double clearance; /* likewise in metres from the faces: a model's setting `nearest` */

    /* NULL, or the sound of a model that holds spherical waves and has no emitters. Only the
     * library reads it. */
    const struct sonopod_waves *waves;
};

/* The highest frequency that a time step resolves: 0.4 / step. The rule is its own inverse, so a
 * frequency gives the longest step that resolves it. */
double sonopod_resolved_frequency(double step);

/* Accepts NULL. */
void sonopod_source_close(sonopod_source *source);

/* `uneven` at a uniform step, its longest, low-pass filtered as the recorder does. It must stay
 * open as long as the result. A source with samples missing is refused. */
sonopod_status sonopod_source_resample(sonopod_source *uneven, sonopod_source **uniform);

/* The samples of `source` whose times lie in [start, end]; either bound may be infinite. */
sonopod_status sonopod_source_range(const sonopod_source *source, double start, double end,
                                    int64_t *first, int64_t *count);

#ifdef __cplusplus
}
#endif
