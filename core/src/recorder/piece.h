/* Rows of a checkpoint, coded as a window in each stream with a small share of the error that the
 * model's windows may have. That needs the allowance that a fresh tail has left in the streams. */
#pragma once

#include "model/decoder.h"
#include "recorder/recorder.h"

/* How the rows' error ends, which limits how fast it may vary with frequency. */
typedef enum {
    ENDS_IN_JUMP,
    ENDS_IN_KINK, /* a stream without a reference goes on from its value as decoded */
    ENDS_IN_FOLD,
    NOT_A_SERIES
} piece_ending;

typedef struct {
    /* As its record has it; the rows are folded already. Without `rows`, they are each stream's
     * backlog, and only `right` counts. */
    window span;
    piece_ending ending;
    double rate; /* of the rows, over the model's */
    double *const *rows;
    int64_t count;
    /* To put sums of those rows in their place: weights [span.samples][MOST_STATE_ROWS], and those
     * of the recorder's `offset`, which are taken off. Either may be NULL. */
    const double *weights, *offset_weights;
} piece;

/* Collective. The sound of a backlog's error is added to `heard`. */
sonopod_status put_piece(sonopod_recorder *self, const piece *rows, pressure_history *heard,
                         bytes *out);

/* Fills one stream's channels from its window number `index`. */
sonopod_status get_piece(const sonopod_recorder *self, int id, const piece *rows, run *with,
                         int64_t index);

tile_decoder decoder_of(const stream *owner, run *with, int64_t tile);

sonopod_status checkpoint_status(const cursor *in);
