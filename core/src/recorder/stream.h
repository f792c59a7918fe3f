/* One stream on one rank: the samples that wait for their window, and each tile's basis. */
#pragma once

#include "base/team.h"
#include "model/banded.h"
#include "model/face_axes.h"
#include "recorder/backlog.h"
#include "signal/lapped.h"
#include "svd/basis.h"

/* This rank's tiles, which follow each other. */
typedef struct {
    int64_t first, count;
    int64_t first_face, faces; /* in the tiles' order */
} tile_share;

/* The samples up to which the latest restarts brought an error of their own; the latest first. */
enum { COUNTED_RESTARTS = 3 };
typedef struct {
    int64_t ends[COUNTED_RESTARTS];
} restart_list;

/* What the latest window was allowed in the modal transform. The squared errors of a bin's groups,
 * each over its power, may sum to 1. */
typedef struct {
    int bins;
    double *power; /* [groups][bins] */
} window_allowance;

/* See control/recent.h. */
typedef struct {
    int64_t first; /* sample */
    float *series; /* NULL until a window has needed them */
} recent_window;

typedef struct stream {
    const layout *shape;
    team ranks;
    tile_share share;
    int id, hop;
    int64_t channels; /* faces times components */
    int64_t *rows;    /* [tiles + 1]: where each tile's coefficients begin */
    basis *bases;     /* [tiles] */
    int64_t basis_records;
    banded_transform *banded; /* [tiles]; factored while windows use them */
    face_axes *axes;          /* [tiles], of a moving surface's sources */
    recent_window recent;     /* of the deformation */

    int64_t first;    /* the backlog begins with this sample, and is folded there unless it is 0 */
    int64_t expected; /* the samples that the record will have; 0 unless that is certain */
    int goes_on;      /* the run is planned to go past the latest save */
    backlog waiting;
    window_allowance allowance;
    restart_list restarts;
    float *coefficients;  /* room for a window's, which other streams use at other times */
    struct stream *waves; /* of the acoustic stream, if it is stored as those */
    /* Of the waves: [rows][hop / 2], what a window hands to the one that begins at `handed_to`. */
    double *handed;
    int64_t handed_to;
} stream;

/* Under waves, the acoustic stream's own windows are coded only in checkpoints, and overlap little.
 */
enum { WAVE_HOP = 192, WAVE_FOLD = 16 };

/* The sources that a wave's sample needs to either side. The first window gets a fast length. */
static inline int64_t wave_margin(const wave_plan *plan)
{
    const int64_t others = wave_lead(plan) + WAVE_FOLD + 3 * WAVE_HOP / 2;
    return fft_fast_length(others + plan->crossing + WAVE_FOLD) - others;
}

/* Rows that a stream holds past a window's overlap. A moving surface is radiated to the middle of
 * them, so that its place is known to either side. */
static inline int lookahead(const layout *shape, int id)
{
    const int radiates = id >= ACOUSTIC && has_stream(shape, ACOUSTIC);
    if (radiates && has_waves(shape))
        return WAVE_HOP + 2 * (int)wave_margin(&shape->waves);
    return radiates && !is_whitened(shape) ? 2 * DISPLACEMENT_MARGIN : 0;
}

/* Needs the members up to `hop`. offset [channels] is what the samples start from. */
sonopod_status stream_init(pool *memory, const double *offset, stream *self);
void stream_free(stream *self);
void stream_free_banded(stream *self);

/* What the stream needs at most: always, and while it codes a window. */
int64_t stream_held_bytes(const stream *self);
int64_t stream_frame_bytes(const stream *self);

/* Floats for `coefficients`, most of which are never touched. */
int64_t stream_frame_room(const stream *self);

/* Fails unless the backlog can take these further rows. */
sonopod_status stream_has_room(const stream *self, int rows);

/* The rows until it holds a whole window, the overlap after it, and a sample that no fold changes.
 */
int64_t stream_lacks(const stream *self);

/* That window. Transforming it drops it from the backlog; stream_advance then moves on. */
window stream_window(const stream *self);
sonopod_status stream_pass_window(const stream *self); /* drops it without a transform */
void stream_advance(stream *self);

/* All that it holds, as the record's last window. */
window stream_rest(const stream *self);

/* A checkpoint adds its error to the waiting samples. These are the shares of the allowed error's
 * power that the next one may add, and that earlier ones have added at most. */
double stream_checkpoint_share(const stream *self);
double stream_restored_share(const stream *self);
void stream_note_restart(stream *self, int64_t last_sample);

/* Where a tile begins in a row; `tile` may be one past the last. */
int64_t stream_first_channel(const stream *self, int64_t tile);

/* The place in a row, and the weight, of a tile's decoded series. */
int64_t stream_channel_of(const stream *self, int64_t tile, int64_t series);
float stream_weight(const stream *self, int64_t tile, int64_t series);

/* NULL unless the stream is whitened. */
const whitening *stream_whitening(const stream *self, int64_t tile);

/* Rows of a checkpoint that are not the stream's own samples. The last one is held. */
typedef struct {
    double *const *rows;   /* [count] */
    int64_t count, column; /* where the stream's channels begin in each */
} other_rows;

/* Doubles of work space for the next two. */
int64_t stream_work(const window *span);

/* A tile's bins in the coder's inner product, weighted by area or whitened: coded [size][bins].
 * They are those of `other`, or of the backlog if that is NULL. `spare` is [tile's channels][bins].
 */
sonopod_status stream_transform(const stream *self, const other_rows *other, int64_t tile,
                                const window *span, float *coded, float *spare, double *work);

/* The reverse, from decoded bins [size][bins]. Equivalent sources go to their faces. */
void stream_place(const stream *self, const float *decoded, int64_t tile, const window *span,
                  const other_rows *other, double *work);

/* Where a stream stood, so that provisional windows can be taken back. */
typedef struct {
    int64_t filled, basis_records;
    int *ranks;     /* [tiles] */
    double *latest; /* [channels] */
} stream_mark;

/* Both arrays are [STREAMS]. Marking is collective. */
sonopod_status mark_streams(pool *memory, const stream *streams, stream_mark *marks);
void rewind_streams(stream *streams, const stream_mark *marks);
