/* What stays fixed through a record: its settings, surface, tiles and equivalent sources. */
#pragma once

#include "base/bytes.h"
#include "fwh/radiator.h"
#include "fwh/whitening.h"
#include "sonopod/source.h"
#include "surface/bodies.h"
#include "surface/deformation.h"
#include "waves/plan.h"

/* The streams are the fields, by their own numbers, and then these. The acoustic one may be stored
 * as WAVES, whose tiles are the plan's blocks. No layout lists those among its streams. */
enum { ACOUSTIC = SONOPOD_FIELDS, DEFORMATION, WAVES, STREAMS, PROOF_OBSERVERS = 4 };

typedef struct {
    double step, fmax, tolerance, field_tolerance;
    unsigned streams;         /* SONOPOD_BIT of each */
    const char *no_acoustics; /* why there is no acoustic stream, if there is none */
    sonopod_medium medium;
    sonopod_label labels[SONOPOD_FIELDS];

    double middle[3], radius; /* a sphere that faces and images never leave, but for flight */
    double nearest;           /* the promise holds this far from the faces; 0 in format 1 */
    sonopod_surface surface;  /* centres and areas as rounded for storage */
    tiling tiles;
    float *weights; /* [faces] in the tiles' order: the root of the area over its mean */

    /* While recording a motion that is known in advance: some places [passes][3] of faces. */
    int64_t passes;
    const double *passed;

    wavenumbers range;
    whitening *emitters; /* [tiles]; the factors are left to whoever needs them */
    wave_plan waves;
    double proof_xyz[PROOF_OBSERVERS][3];
    int64_t proof_delays[PROOF_OBSERVERS]; /* proof sample i is the observer's i + delay */
} layout;

static inline int has_stream(const layout *self, int stream)
{
    return (self->streams & SONOPOD_BIT(stream)) != 0;
}

static inline int has_waves(const layout *self)
{
    return self->waves.parts > 0;
}

/* The one whose windows hold this stream in the model. */
static inline int stored_stream(const layout *self, int stream)
{
    return stream == ACOUSTIC && has_waves(self) ? WAVES : stream;
}

int64_t stream_tiles(const layout *self, int stream);

/* Values per face in one sample of a stream. */
static inline int stream_components(int stream)
{
    return stream == ACOUSTIC      ? 4
           : stream == DEFORMATION ? DEFORMATION_VALUES
                                   : SONOPOD_COMPONENTS(stream);
}

/* Rows of a tile's coefficients. */
int coded_size(const layout *self, int stream, int64_t tile);

/* Tiles in one group share their quantiser steps. */
int step_groups(const layout *self, int stream);
int step_group(const layout *self, int stream, int64_t tile);

/* The value that a stream's reference is stored relative to. */
double ambient(const layout *self, int stream, int component);

/* On a moving surface every face is an emitter of its own. */
int is_whitened(const layout *self);

/* xyz [rank][3] of a whitened tile's equivalent sources. */
void place_pivots(const layout *self, int64_t tile, double *xyz);

/* Constant sources on a fixed surface make no sound, so their reference is not stored. */
int has_reference(const layout *self, int stream);

/* The free field, for the observers of the promise, who travel with the surface. */
green_function layout_green(const layout *self);

/* The Green function of the whole body, for the observers of the promise. */
sonopod_status layout_body(pool *memory, const layout *self, green_function *green);

/* The length by which a pressure at x is multiplied, so that far ones are alike. */
double layout_spreading(const layout *self, const double x[3]);

/* The encoder's observers stay where they are, so to them a surface that strays far is held back.
 * Makes its paths so, in `memory`. */
sonopod_status hold_near_sentinels(pool *memory, layout *self);

/* The bodies of a tile's faces, in room [its faces]; NULL if the surface is one body. */
const int32_t *tile_bodies(const layout *self, int64_t tile, int32_t *room);

/* For observers [count][3] that travel with the surface, whose path is held. */
sonopod_status layout_radiator(const layout *self, int64_t count, const double *xyz,
                               radiator **created);

/* Samples that sound needs to cross the radius. */
int64_t sound_reach(const layout *shape);

/* Copies and rounds the surface, and cuts it into tiles. Needs the members before
 * `surface`, and `range`. `duration` is as in the settings. */
sonopod_status layout_set_surface(pool *memory, const sonopod_surface *surface, double duration,
                                  layout *self);

/* Makes `self` equal to `stored`, which has the same faces, zones and streams. It keeps its zones'
 * names and its polygons, and reuses the arrays from layout_set_surface. */
sonopod_status layout_take_over(pool *memory, const layout *stored, layout *self);

/* The layout record is this, then each tile's pivots if is_whitened. */
void put_layout(bytes *out, const layout *self);
void put_pivots(bytes *out, const whitening *tile);
sonopod_status get_layout(cursor *in, int version, pool *memory, layout *self);

/* Sums over the record so far. Each pair is for a field and its time derivative. */
typedef struct {
    int64_t steps; /* input samples */
    double time, longest_step;
    double band_error; /* dB, from measure_error; format 1 has something else here */
    double energy[SONOPOD_FIELDS][2], error[SONOPOD_FIELDS][2];
    double above[SONOPOD_FIELDS]; /* energy above fmax */
} summary;

double summary_field_error(const summary *self, int field, int derivative);
double summary_ratio(const summary *self, const layout *shape, int64_t bytes_on_disk);
