#include "recorder/stream.h"

#include <cblas.h>
#include <string.h>

#include "signal/resampler.h"

static int overlap(const stream *self)
{
    return self->hop / 2;
}

/* A window and its overlap, and room for the resampler's last outputs even after overlong steps. */
static int64_t capacity(const stream *self)
{
    return self->hop + overlap(self) + 4 * MOST_HELD_BACK;
}

sonopod_status stream_init(pool *memory, stream *self)
{
    const tile_share *share = &self->share;
    self->channels = share->faces * stream_components(self->id);
    self->buffer = NEW(memory, capacity(self) * self->channels, float);
    self->rows = NEW(memory, share->count + 1, int64_t);
    self->bases = NEW(memory, share->count, basis);
    TRY(pool_status(memory));
    for (int64_t t = 0; t < share->count; t++) {
        self->bases[t].size = coded_size(self->shape, self->id, share->first + t);
        self->rows[t + 1] = self->rows[t] + self->bases[t].size;
    }
    return SONOPOD_OK;
}

void stream_free(stream *self)
{
    for (int64_t t = 0; self->bases && t < self->share.count; t++)
        basis_free(&self->bases[t]);
}

static int64_t longest_window_bytes(const stream *self)
{
    return (self->hop + overlap(self) + MOST_HELD_BACK / 2) * (int64_t)sizeof(float);
}

int64_t stream_held_bytes(const stream *self)
{
    int64_t size = longest_window_bytes(self) * self->channels;
    for (int64_t t = 0; t < self->share.count; t++)
        size += basis_bytes(self->bases[t].size);
    return size;
}

int64_t stream_frame_bytes(const stream *self)
{
    return longest_window_bytes(self) * self->rows[self->share.count];
}

VECTOR_KERNEL static void subtract(const float *a, const float *b, int64_t count,
                                   float *restrict difference)
{
    for (int64_t i = 0; i < count; i++)
        difference[i] = a[i] - b[i];
}

sonopod_status stream_append(stream *self, const float *row, const float *offset)
{
    if (self->filled == capacity(self))
        return FAIL(SONOPOD_BAD_INPUT,
                    "the time step is many times longer than the %g s that fMax %g needs",
                    self->shape->step, self->shape->fmax);
    subtract(row, offset, self->channels, self->buffer + self->filled++ * self->channels);
    return SONOPOD_OK;
}

int stream_is_full(const stream *self)
{
    return self->filled >= self->hop + overlap(self);
}

window stream_rest(const stream *self)
{
    return (window){self->first, (int)self->filled, self->first > 0 ? overlap(self) : 0, 0};
}

sonopod_status stream_fold(stream *self, window *span)
{
    const fold *turns = fold_for(overlap(self));
    if (!turns)
        return FAIL(SONOPOD_NO_MEMORY, "out of memory");
    fold_rows(turns, self->buffer + self->hop * self->channels, self->channels);
    *span = (window){self->first, self->hop, stream_rest(self).left, overlap(self)};
    return SONOPOD_OK;
}

void stream_advance(stream *self)
{
    self->first += self->hop;
    self->filled -= self->hop;
    memmove(self->buffer, self->buffer + self->hop * self->channels,
            (size_t)(self->filled * self->channels) * sizeof(float));
}

/* In the tiles' order. */
static int64_t first_face(const stream *self, int64_t tile)
{
    return self->shape->tiles.offsets[self->share.first + tile];
}

int64_t stream_first_channel(const stream *self, int64_t tile)
{
    return (first_face(self, tile) - self->share.first_face) * stream_components(self->id);
}

const whitening *stream_whitening(const stream *self, int64_t tile)
{
    const int whitened = self->id == ACOUSTIC && is_whitened(self->shape);
    return whitened ? &self->shape->emitters[self->share.first + tile] : NULL;
}

static float weight_of(const stream *self, int64_t tile, int64_t row)
{
    const int64_t face = first_face(self, tile) + row / stream_components(self->id);
    return self->id == ACOUSTIC ? 1 : self->shape->weights[face];
}

void stream_series(const stream *self, const float *rows, int64_t tile, int64_t samples,
                   float *series, int64_t stride)
{
    const int64_t first = stream_first_channel(self, tile);
    transpose(rows + first, self->channels, samples, stream_first_channel(self, tile + 1) - first,
              series, stride);
}

void stream_transform(const stream *self, const float *rows, int64_t tile, const window *span,
                      float *coded, float *spare)
{
    const int bins = window_bins(span);
    const whitening *emitters = stream_whitening(self, tile);
    float *series = emitters ? spare : coded;
    stream_series(self, rows, tile, span->samples, series, bins);
    for (int64_t i = 0; i < stream_first_channel(self, tile + 1) - stream_first_channel(self, tile);
         i++) {
        series[i * bins + bins - 1] = series[i * bins + span->samples - 1];
        if (self->id != ACOUSTIC)
            cblas_sscal(bins, weight_of(self, tile, i), series + i * bins, 1);
    }
    to_bins(cosine_for(bins), series,
            stream_first_channel(self, tile + 1) - stream_first_channel(self, tile), bins);
    if (emitters)
        whiten(emitters, series, bins, coded);
}

void stream_place(const stream *self, const float *series, int64_t tile, int64_t samples, int bins,
                  float *rows)
{
    const whitening *emitters = stream_whitening(self, tile);
    for (int64_t i = 0; i < self->bases[tile].size; i++) {
        const int64_t channel = emitters ? 4LL * emitters->pivots[i / 4] + i % 4 : i;
        cblas_saxpy((int)samples, 1 / weight_of(self, tile, i), series + i * bins, 1,
                    rows + stream_first_channel(self, tile) + channel, (int)self->channels);
    }
}

sonopod_status mark_streams(pool *memory, const stream *streams, stream_mark *marks)
{
    for (int s = 0; s < STREAMS; s++) {
        const stream *from = &streams[s];
        marks[s] =
            (stream_mark){from->filled, from->basis_records, NEW(memory, from->share.count, int)};
        for (int64_t t = 0; from->bases && marks[s].ranks && t < from->share.count; t++)
            marks[s].ranks[t] = from->bases[t].rank;
    }
    return team_agree(streams->ranks, pool_status(memory));
}

void rewind_streams(stream *streams, const stream_mark *marks)
{
    for (int s = 0; s < STREAMS; s++) {
        streams[s].filled = marks[s].filled;
        streams[s].basis_records = marks[s].basis_records;
        for (int64_t t = 0; streams[s].bases && t < streams[s].share.count; t++)
            basis_truncate(&streams[s].bases[t], marks[s].ranks[t]);
    }
}
