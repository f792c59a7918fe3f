#include "model/decoder.h"

#include <cblas.h>
#include <stdlib.h>
#include <string.h>

#include "codec/tile.h"

sonopod_status basis_replay(run *owner, int stream, int64_t tile, int64_t records,
                            basis_reader *self)
{
    const entry_list *bases = &owner->bases[stream];
    if (records < 0 || records > bases->count)
        return FAIL(SONOPOD_BAD_FILE, "a basis is missing");
    const int size = self->modes.size = coded_size(&owner->shape, stream, tile);
    if (self->records > records) {
        basis_truncate(&self->modes, 0);
        self->records = 0;
    }
    if (self->records == records)
        return SONOPOD_OK;
    int32_t *integers = malloc((size_t)size * (size_t)size * sizeof(int32_t));
    sonopod_status status = integers ? SONOPOD_OK : FAIL(SONOPOD_NO_MEMORY, "out of memory");
    for (; !status && self->records < records; self->records++) {
        entry *growth = &bases->items[self->records];
        status = entry_open(owner, growth);
        cursor in = status ? (cursor){0} : growth->tiles[tile];
        if (in.left > 0)
            status = get_growth(&in, &self->modes, integers);
    }
    free(integers);
    if (status)
        self->records = INT64_MAX;
    return status;
}

/* The first window that finishes this sample, or the list's end. */
static entry *window_finishing(const entry_list *windows, int64_t sample)
{
    int64_t low = 0, high = windows->count;
    while (low < high) {
        const int64_t middle = low + (high - low) / 2;
        const window span = entry_window(&windows->items[middle]);
        if (span.first + span.samples - span.right <= sample)
            low = middle + 1;
        else
            high = middle;
    }
    return windows->items + low;
}

static sonopod_status decode_bins(const tile_decoder *self, int stream, entry *from,
                                  basis_reader *reader, float *rows, const tile_scratch *scratch)
{
    TRY(entry_open(self->owner, from));
    TRY(basis_replay(self->owner, stream, self->tile, from->source.head.bases, reader));
    const window span = entry_window(from);
    const int64_t bins = window_bins(&span);
    const float *steps = from->steps + step_group(&self->owner->shape, stream, self->tile) * bins;
    cursor in = from->tiles[self->tile];
    return get_coefficients(&in, &reader->modes, (int)bins, steps, rows, scratch);
}

sonopod_status decode_folded(tile_decoder *self, entry *from, pool *memory, float **folded)
{
    const window span = entry_window(from);
    const int bins = window_bins(&span),
              size = coded_size(&self->owner->shape, self->stream, self->tile);
    const tile_scratch work = tile_scratch_create(memory, size, bins), *scratch = &work;
    TRY(pool_status(memory));
    *folded = work.rows;
    TRY(decode_bins(self, self->stream, from, &self->own, scratch->rows, scratch));
    if (self->stream == SONOPOD_RHO && from->prediction != 0) {
        const entry_list *windows = &self->owner->windows[SONOPOD_P];
        entry *twin = window_finishing(windows, span.first + span.samples - span.right - 1);
        if (twin == windows->items + windows->count || twin->source.head.first != span.first ||
            twin->source.head.samples != span.samples)
            return FAIL(SONOPOD_BAD_FILE, "a window is missing");
        float *pressure = NEW(memory, (int64_t)size * bins, float);
        TRY(pool_status(memory));
        TRY(decode_bins(self, SONOPOD_P, twin, &self->pressure, pressure, scratch));
        cblas_saxpy(size * bins, (float)from->prediction, pressure, 1, scratch->rows, 1);
    }
    if (self->emitters)
        unwhiten(self->emitters, scratch->rows, bins);
    const cosine_transform *transform = cosine_for(bins);
    if (!transform)
        return FAIL(SONOPOD_NO_MEMORY, "out of memory");
    to_samples(transform, scratch->rows, size, bins);
    return SONOPOD_OK;
}

static int64_t held_stride(const window *span)
{
    return span->left + window_bins(span);
}

/* Makes `next` the held window; if the held one is its neighbour, the overlap is unfolded. */
static sonopod_status hold(tile_decoder *self, const entry *next, const float *folded)
{
    const window span = entry_window(next), before = self->held ? entry_window(self->held) : span;
    const int joined = before.first + before.samples == span.first && before.right == span.left;
    const int64_t size = self->own.modes.size, bins = window_bins(&span),
                  stride = held_stride(&span);
    const fold *overlap = fold_for(span.left);
    float *series = overlap ? malloc((size_t)(size * stride) * sizeof(float)) : NULL;
    if (!series)
        return FAIL(SONOPOD_NO_MEMORY, "out of memory");
    for (int64_t i = 0; i < size; i++) {
        float *row = series + i * stride;
        memcpy(row + span.left, folded + i * bins, (size_t)bins * sizeof(float));
        if (joined) {
            const float *end =
                self->series + i * held_stride(&before) + before.left + before.samples;
            memcpy(row, end - span.left, (size_t)span.left * sizeof(float));
            unfold_series(overlap, row + span.left);
        }
    }
    free(self->series);
    self->series = series;
    self->held = next;
    self->valid_from = joined ? span.first - span.left : span.first + span.left;
    return SONOPOD_OK;
}

static sonopod_status decode_window(tile_decoder *self, entry *next)
{
    pool memory = {0};
    float *folded = NULL;
    sonopod_status status = decode_folded(self, next, &memory, &folded);
    if (!status)
        status = hold(self, next, folded);
    pool_free(&memory);
    return status;
}

/* Afterwards the held window has this sample finished. */
static sonopod_status seek(tile_decoder *self, int64_t sample)
{
    const entry_list *windows = &self->owner->windows[self->stream];
    entry *wanted = window_finishing(windows, sample);
    if (wanted == windows->items + windows->count)
        return FAIL(SONOPOD_BAD_FILE, "a window is missing");
    if (self->held == wanted && sample >= self->valid_from)
        return SONOPOD_OK;
    const window span = entry_window(wanted);
    if (sample < span.first + span.left && wanted > windows->items && self->held != wanted - 1)
        TRY(decode_window(self, wanted - 1));
    TRY(decode_window(self, wanted));
    return sample >= self->valid_from ? SONOPOD_OK : FAIL(SONOPOD_BAD_FILE, "a window is missing");
}

sonopod_status decoder_read(tile_decoder *self, int64_t first, int64_t count, float *series)
{
    for (int64_t done = 0; done < count;) {
        const sonopod_status status = seek(self, first + done);
        if (status == SONOPOD_BAD_FILE)
            return FAIL(status,
                        "the model is damaged at %.9g s (%s); 'sonopod check' lists the times "
                        "that --start and --end can still choose",
                        self->owner->origin + (double)(first + done) * self->owner->shape.step,
                        sonopod_error());
        TRY(status);
        const window span = entry_window(self->held);
        const int64_t from = first + done - span.first;
        const int64_t length = min64(count - done, span.samples - span.right - from);
        for (int64_t i = 0; i < self->own.modes.size; i++)
            memcpy(series + i * count + done,
                   self->series + i * held_stride(&span) + span.left + from,
                   (size_t)length * sizeof(float));
        done += length;
    }
    return SONOPOD_OK;
}

void decoder_release(tile_decoder *self)
{
    basis_free(&self->own.modes);
    basis_free(&self->pressure.modes);
    free(self->series);
    *self = (tile_decoder){.owner = self->owner,
                           .stream = self->stream,
                           .tile = self->tile,
                           .emitters = self->emitters};
}
