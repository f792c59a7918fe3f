#include "recorder/stream.h"

#include <cblas.h>
#include <string.h>

#include "kernels/transpose.h"
#include "signal/resampler.h"

static int overlap(const stream *self)
{
    return self->waves ? WAVE_FOLD : self->hop / 2;
}

/* A window and its overlap, and room for the resampler's last outputs even after overlong steps. */
static int64_t capacity(const stream *self)
{
    return self->hop + overlap(self) + lookahead(self->shape, self->id) + 4 * MOST_HELD_BACK +
           2 * has_waves(self->shape) * wave_lead(&self->shape->waves);
}

sonopod_status stream_init(pool *memory, const double *offset, stream *self)
{
    const tile_share *share = &self->share;
    self->channels = share->faces * stream_components(self->id);
    self->waiting = backlog_create(memory, self->channels, capacity(self), offset);
    self->rows = NEW(memory, share->count + 1, int64_t);
    self->bases = NEW(memory, share->count, basis);
    self->banded = NEW(memory, share->count, banded_transform);
    self->allowance.power =
        NEW(memory, step_groups(self->shape, self->id) * (capacity(self) + MOST_PADDING), double);
    TRY(pool_status(memory));
    for (int64_t t = 0; t < share->count; t++) {
        self->bases[t].size = coded_size(self->shape, self->id, share->first + t);
        self->rows[t + 1] = self->rows[t] + self->bases[t].size;
    }
    if (self->id == WAVES)
        self->handed = NEW(memory, self->rows[share->count] * overlap(self), double);
    return pool_status(memory);
}

void stream_free_banded(stream *self)
{
    for (int64_t t = 0; self->banded && t < self->share.count; t++)
        banded_free(&self->banded[t]);
}

void stream_free(stream *self)
{
    stream_free_banded(self);
    for (int64_t t = 0; self->bases && t < self->share.count; t++)
        basis_free(&self->bases[t]);
}

static int64_t longest_window_bytes(const stream *self)
{
    return (self->hop + overlap(self) + lookahead(self->shape, self->id) + MOST_HELD_BACK / 2) *
           (int64_t)sizeof(float);
}

int64_t stream_held_bytes(const stream *self)
{
    int64_t size = longest_window_bytes(self) * self->channels;
    if (self->waves)
        size += self->waves->rows[self->waves->share.count] * overlap(self->waves) *
                (int64_t)sizeof(double);
    for (int64_t t = 0; t < self->share.count; t++)
        size += basis_bytes(self->bases[t].size);
    return size;
}

int64_t stream_frame_bytes(const stream *self)
{
    return longest_window_bytes(self) * self->rows[self->share.count];
}

int64_t stream_frame_room(const stream *self)
{
    return (capacity(self) + MOST_PADDING) * self->rows[self->share.count];
}

sonopod_status stream_has_room(const stream *self, int rows)
{
    if (self->waiting.filled + rows > self->waiting.capacity)
        return FAIL(SONOPOD_BAD_INPUT,
                    "the time step is many times longer than the %g s that fMax %g needs",
                    self->shape->step, self->shape->fmax);
    return SONOPOD_OK;
}

int64_t stream_lacks(const stream *self)
{
    return self->hop + overlap(self) + 1 + lookahead(self->shape, self->id) - self->waiting.filled;
}

window stream_rest(const stream *self)
{
    return (window){self->first, (int)self->waiting.filled, self->first > 0 ? overlap(self) : 0, 0,
                    self->id == ACOUSTIC};
}

window stream_window(const stream *self)
{
    return (window){self->first, self->hop, stream_rest(self).left, overlap(self), 0};
}

void stream_advance(stream *self)
{
    self->first += self->hop;
    self->waiting.filled -= self->hop;
}

/* By the number of restarts that the waiting samples have been through. A checkpoint takes its
 * share of what the restored one leaves, and the last of those has room for twenty more. */
static const double CHECKPOINT_SHARES[COUNTED_RESTARTS + 1] = {0.3, 0.11, 0.04, 0.003},
                                                         RESTORED_SHARES[COUNTED_RESTARTS + 1] = {
                                                             0, 0.34, 0.42, 0.48};

static int restarts_waiting(const stream *self)
{
    int count = 0;
    for (int i = 0; i < COUNTED_RESTARTS; i++)
        count += self->restarts.ends[i] > max64(0, self->first - overlap(self));
    return count;
}

double stream_checkpoint_share(const stream *self)
{
    return CHECKPOINT_SHARES[restarts_waiting(self)];
}

double stream_restored_share(const stream *self)
{
    return RESTORED_SHARES[restarts_waiting(self)];
}

void stream_note_restart(stream *self, int64_t last_sample)
{
    int64_t *ends = self->restarts.ends;
    memmove(ends + 1, ends, (COUNTED_RESTARTS - 1) * sizeof *ends);
    ends[0] = last_sample + 1;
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

int64_t stream_channel_of(const stream *self, int64_t tile, int64_t series)
{
    const whitening *emitters = stream_whitening(self, tile);
    return stream_first_channel(self, tile) +
           (emitters ? 4LL * emitters->pivots[series / 4] + series % 4 : series);
}

float stream_weight(const stream *self, int64_t tile, int64_t series)
{
    const int64_t face = first_face(self, tile) + series / stream_components(self->id);
    return self->id == ACOUSTIC ? 1 : self->shape->weights[face];
}

/* The length of a series in the work space, with room for the transposition's excess. */
static int64_t series_stride(const window *span)
{
    return (window_bins(span) + 7) / 8 * 8 | 8;
}

int64_t stream_work(const window *span)
{
    return STRIP * (2 * series_stride(span) + span->right + 1 + 2LL * DISPLACEMENT_MARGIN);
}

/* rows [length][STRIP]. What follows a whole window is folded, and moves to the backlog's front. */
static void take_window(const backlog *from, int64_t first, int64_t width, const window *span,
                        int64_t length, double *rows)
{
    double *after = rows + (int64_t)span->samples * STRIP;
    backlog_load(from, first, width, max64(from->filled, length), rows);
    if (span->right > 0) {
        fold_rows(fold_for(span->right), after, STRIP);
        backlog_store(from, first, width, from->filled - span->samples, after);
    }
}

static void take_other(const other_rows *other, int64_t first, int64_t width, int64_t length,
                       double *restrict rows)
{
    for (int64_t n = 0; n < length; n++) {
        const double *row = other->rows[min64(n, other->count - 1)] + other->column + first;
        for (int line = 0; line < STRIP; line += 8)
            __builtin_prefetch(row + STRIP + line, 0, 2);
        memcpy(rows + n * STRIP, row, (size_t)width * sizeof *row);
    }
}

sonopod_status stream_transform(const stream *self, const other_rows *other, int64_t tile,
                                const window *span, float *coded, float *spare, double *work)
{
    const int bins = window_bins(span);
    const cosine_transform *transform = cosine_for(bins);
    const whitening *emitters = stream_whitening(self, tile);
    const int64_t first = stream_first_channel(self, tile), stride = series_stride(span),
                  channels = stream_first_channel(self, tile + 1) - first;
    double *rows = work + STRIP * stride;
    const int64_t length = span->padded ? bins : span->samples;
    if (span->padded && !other)
        TRY(backlog_pad(&self->waiting, first, channels, bins - span->samples));
    for (int64_t c = 0; c < channels; c++) {
        const int64_t width = min64(STRIP, channels - c);
        if (c % STRIP == 0) {
            if (other)
                take_other(other, first + c, width, length, rows);
            else
                take_window(&self->waiting, first + c, width, span, length, rows);
            transpose_doubles(rows, STRIP, length, width, work, stride);
        }
        double *series = work + c % STRIP * stride;
        if (!span->padded)
            series[bins - 1] = series[span->samples - 1];
        const int64_t row = emitters ? 4 * emitters->order[c / 4] + c % 4 : c,
                      size = self->bases[tile].size;
        float *out = row < size ? coded + row * bins : spare + (row - size) * bins;
        to_bins(transform, series, out);
        if (self->id != ACOUSTIC)
            cblas_sscal(bins, stream_weight(self, tile, c), out, 1);
    }
    if (emitters)
        whiten(emitters, spare, bins, coded);
    return SONOPOD_OK;
}

static sonopod_status pass_strip(void *context, int64_t strip, int thread)
{
    (void)thread;
    const stream *self = context;
    const window span = stream_window(self);
    pool memory = {.failed = !fold_for(span.right)};
    double *rows = NEW(&memory, self->waiting.filled * STRIP, double);
    const sonopod_status status = pool_status(&memory);
    if (!status)
        take_window(&self->waiting, strip * STRIP, min64(STRIP, self->channels - strip * STRIP),
                    &span, span.samples, rows);
    pool_free(&memory);
    return status;
}

sonopod_status stream_pass_window(const stream *self)
{
    return parallel_for((self->channels + STRIP - 1) / STRIP, pass_strip, (void *)self);
}

void stream_place(const stream *self, const float *decoded, int64_t tile, const window *span,
                  const other_rows *other, double *work)
{
    const int64_t bins = window_bins(span), stride = series_stride(span);
    const int64_t first = stream_first_channel(self, tile),
                  channels = stream_first_channel(self, tile + 1) - first;
    double *rows = work + STRIP * stride;
    for (int64_t c = 0; c < channels; c += STRIP) {
        memset(work, 0, (size_t)(STRIP * stride) * sizeof(double));
        for (int64_t i = 0; i < self->bases[tile].size; i++) {
            const int64_t lane = stream_channel_of(self, tile, i) - first - c;
            if (lane < 0 || lane >= STRIP)
                continue;
            to_samples(cosine_for((int)bins), decoded + i * bins, work + lane * stride);
            cblas_dscal((int)bins, 1.0 / stream_weight(self, tile, i), work + lane * stride, 1);
        }
        transpose_doubles(work, stride, STRIP, span->samples, rows, STRIP);
        const int64_t width = min64(STRIP, channels - c);
        for (int64_t n = 0; other && n < other->count; n++)
            cblas_dcopy((int)width, rows + n * STRIP, 1, other->rows[n] + other->column + first + c,
                        1);
        if (!other)
            backlog_store(&self->waiting, first + c, width, span->samples, rows);
    }
}

sonopod_status mark_streams(pool *memory, const stream *streams, stream_mark *marks)
{
    for (int s = 0; s < STREAMS; s++) {
        const stream *from = &streams[s];
        marks[s] = (stream_mark){from->waiting.filled, from->basis_records,
                                 NEW(memory, from->share.count, int), NULL};
        for (int64_t t = 0; from->bases && marks[s].ranks && t < from->share.count; t++)
            marks[s].ranks[t] = from->bases[t].rank;
        marks[s].latest = pool_copy(memory, from->waiting.latest, from->channels, sizeof(double));
    }
    return team_agree(streams->ranks, pool_status(memory));
}

void rewind_streams(stream *streams, const stream_mark *marks)
{
    for (int s = 0; s < STREAMS; s++) {
        streams[s].waiting.filled = marks[s].filled;
        cblas_dcopy((int)streams[s].channels, marks[s].latest, 1, streams[s].waiting.latest, 1);
        streams[s].basis_records = marks[s].basis_records;
        for (int64_t t = 0; streams[s].bases && t < streams[s].share.count; t++)
            basis_truncate(&streams[s].bases[t], marks[s].ranks[t]);
    }
}
