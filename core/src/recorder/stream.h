/* One stream on one rank: the samples that wait for their window, and each tile's basis. */
#pragma once

#include "base/team.h"
#include "model/layout.h"
#include "signal/lapped.h"
#include "svd/basis.h"

/* This rank's tiles, which follow each other. */
typedef struct {
    int64_t first, count;
    int64_t first_face, faces; /* in the tiles' order */
} tile_share;

typedef struct {
    const layout *shape;
    team ranks;
    tile_share share;
    int id, hop;
    int64_t channels; /* faces times components */
    int64_t *rows;    /* [tiles + 1]: where each tile's coefficients begin */
    basis *bases;     /* [tiles] */
    int64_t basis_records;

    int64_t first, filled; /* the buffer begins with this sample, and holds this many */
    float *buffer;         /* [capacity][channels]; folded at `first` unless that is 0 */
} stream;

/* Needs the members up to `hop`. */
sonopod_status stream_init(pool *memory, stream *self);
void stream_free(stream *self);

/* What the stream needs at most: always, and while it codes a window. */
int64_t stream_held_bytes(const stream *self);
int64_t stream_frame_bytes(const stream *self);

/* Appends row - offset, both [channels]. */
sonopod_status stream_append(stream *self, const float *row, const float *offset);

/* Whether it holds a whole window, with the overlap after it. */
int stream_is_full(const stream *self);

/* Folds that window's end. Once it is coded, stream_advance drops it. */
sonopod_status stream_fold(stream *self, window *span);
void stream_advance(stream *self);

/* All that it holds, as the record's last window. */
window stream_rest(const stream *self);

/* Where a tile begins in a row; `tile` may be one past the last. */
int64_t stream_first_channel(const stream *self, int64_t tile);

/* A tile's part of rows [samples][channels], as series [tile's channels][stride]. */
void stream_series(const stream *self, const float *rows, int64_t tile, int64_t samples,
                   float *series, int64_t stride);

/* NULL unless the stream is whitened. */
const whitening *stream_whitening(const stream *self, int64_t tile);

/* Its bins in the coder's inner product, weighted by area or whitened: coded [size][bins].
 * `spare` is [tile's channels][bins]. */
void stream_transform(const stream *self, const float *rows, int64_t tile, const window *span,
                      float *coded, float *spare);

/* Puts a tile's decoded series [size][bins] into zeroed rows. Equivalent sources go to their faces.
 */
void stream_place(const stream *self, const float *series, int64_t tile, int64_t samples, int bins,
                  float *rows);

/* Where a stream stood, so that provisional windows can be taken back. */
typedef struct {
    int64_t filled, basis_records;
    int *ranks; /* [tiles] */
} stream_mark;

/* Both arrays are [STREAMS]. Marking is collective. */
sonopod_status mark_streams(pool *memory, const stream *streams, stream_mark *marks);
void rewind_streams(stream *streams, const stream_mark *marks);
