/* The samples of one tile of one stream, decoded a window at a time. */
#pragma once

#include "model/banded.h"
#include "model/face_axes.h"
#include "model/run.h"
#include "svd/basis.h"

/* A basis, and how many of its stream's basis records it has taken in. */
typedef struct {
    basis modes;
    int64_t records;
} basis_reader;

/* Start from the first four members. */
typedef struct {
    run *owner;
    int stream;
    int64_t tile;
    const whitening *emitters; /* factored, for a whitened stream */

    basis_reader own, pressure;
    banded_transform banded;
    face_axes axes;
    const entry *held; /* the latest window decoded */
    uint8_t *series;   /* [size][its samples from `held_from` on] */
    int64_t held_from; /* may be in the window before; all are finished but its right overlap */
} tile_decoder;

/* series [size][count], less the reference: floats of a field times its weights, or doubles of the
 * emitters or waves. */
sonopod_status decoder_read(tile_decoder *self, int64_t first, int64_t count, void *series);

/* One window's bins [size][bins], in `memory`. */
sonopod_status decode_window(tile_decoder *self, entry *from, pool *memory, float **decoded);

/* Frees what it holds; it can be read again. */
void decoder_release(tile_decoder *self);

/* Brings a basis to the state after the stream's first `records` basis records. */
sonopod_status basis_replay(run *owner, int stream, int64_t tile, int64_t records,
                            basis_reader *self);
