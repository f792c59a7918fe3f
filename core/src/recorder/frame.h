/* One window of one stream, on its way from samples to records. All calls are collective. */
#pragma once

#include "codec/tile.h"
#include "recorder/stream.h"

typedef struct {
    pool memory;
    stream *owner;
    window span;
    int bins, groups;
    float *coefficients; /* [the stream's rows][bins]; rotated while `fitted` */
    float *exact;        /* those before any change of axes, if keeps_exact */
    int fitted;
    acoustic_transform transform;
    int every;             /* frame_measure estimates the errors from one row in this many */
    int limits_growth;     /* to a few directions, where time matters more than bytes */
    int *settled;          /* [tiles]: the directions kept from earlier windows */
    int *unrotated;        /* [tiles]: this window does without the basis */
    bytes *growth, *coded; /* [tiles] */
    tile_scratch *scratch; /* [threads] */

    double *finest;  /* [bins]: single precision holds nothing below this step */
    int32_t *levels; /* [groups][bins] */
    float *steps;    /* [groups][bins] */
    double *errors;  /* [groups][bins], squared and over all ranks; set by frame_measure */
} frame;

/* Where steady sources cancel, the rounding of the changes of axes can be heard, and is measured.
 */
static inline int keeps_exact(const stream *owner)
{
    return uses_face_axes(owner->shape, owner->id) && has_stream(owner->shape, ACOUSTIC);
}

/* Transforms `other`, or the stream's backlog if that is NULL. Call frame_close either way. */
sonopod_status frame_open(stream *owner, const other_rows *other, window span, frame *self);

/* The same with coefficients that `fill` provides. It is collective too. */
sonopod_status frame_open_filled(stream *owner, window span,
                                 sonopod_status (*fill)(void *context, frame *self), void *context,
                                 frame *self);
void frame_close(frame *self);

float *frame_tile(const frame *self, int64_t tile);
const float *frame_tile_steps(const frame *self, int64_t tile);

/* The directions that a tile's coefficients are rotated by. */
basis frame_basis(const frame *self, int64_t tile);

sonopod_status frame_for_tiles(frame *self, parallel_job job, void *context);

/* `index` is into [groups][bins]. The step is rounded down to a level, and limited by `finest`. */
void frame_set_step(frame *self, int64_t index, double step);

/* Turns a whitened window into the banded transform, which uses no bases. They stay as they are. */
sonopod_status frame_use_bands(frame *self);

/* Of this rank's bytes of new directions, those that later windows may be charged with. */
double frame_lasting_bytes(const frame *self);

/* Whether other ways to code are tried: in windows 0, 2, 4, 8 and so on. A tail counts only if it
 * is the whole record and likely to stay, since each save codes one. */
int frame_is_trial(const frame *self);

/* Takes back what this window added to the bases. */
void frame_drop_growth(const frame *self);

/* Grows the bases to suit the present steps, in place of any earlier growth for this window. */
sonopod_status frame_fit(frame *self);

sonopod_status frame_measure(frame *self);

/* A tile's coefficients as the reader will get them, or less the true ones: [size][chosen]. */
void frame_decoded(const frame *self, int64_t tile, int as_error, column_choice chosen, float *rows,
                   int thread);

/* Those of a whitened stream, in place, as equivalent sources: [rank][4][chosen]. */
sonopod_status frame_to_sources(const frame *self, int64_t tile, column_choice chosen, float *rows);

/* Appends the basis and window records to `out` on rank 0. */
sonopod_status frame_write(frame *self, double prediction, bytes *out);
