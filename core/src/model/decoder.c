#include "model/decoder.h"

#include <cblas.h>
#include <stdlib.h>
#include <string.h>

#include "codec/tile.h"
#include "kernels/series.h"
#include "svd/grow.h"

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

static sonopod_status decode_bins(tile_decoder *self, int stream, entry *from, basis_reader *reader,
                                  float *rows, float *work)
{
    TRY(entry_open(self->owner, from));
    TRY(basis_replay(self->owner, stream, self->tile, from->source.head.bases, reader));
    const window span = entry_window(from);
    const int64_t bins = window_bins(&span);
    const float *steps = from->steps + step_group(&self->owner->shape, stream, self->tile) * bins;
    cursor in = from->tiles[self->tile];
    const tile_scratch in_place = {rows, work, (int32_t *)rows};
    TRY(get_coefficients(&in, &reader->modes, (int)bins, steps, rows, &in_place));
    if (from->banded)
        get(&in, self->banded.turns, sizeof self->banded.turns);
    if (uses_face_axes(&self->owner->shape, stream)) {
        face_weighting weighting;
        get(&in, &weighting, sizeof weighting);
        TRY(face_axes_use(&self->owner->shape, self->tile, weighting, &self->axes));
    }
    return in.failed ? FAIL(SONOPOD_BAD_FILE, "a tile cannot be decoded") : SONOPOD_OK;
}

sonopod_status decode_window(tile_decoder *self, entry *from, pool *memory, float **decoded)
{
    const window span = entry_window(from);
    const int bins = window_bins(&span),
              size = coded_size(&self->owner->shape, self->stream, self->tile);
    float *rows = *decoded = NEW(memory, (int64_t)size * bins, float),
          *work = NEW(memory, basis_work(size, bins), float);
    TRY(pool_status(memory));
    TRY(decode_bins(self, self->stream, from, &self->own, rows, work));
    if (self->stream == SONOPOD_RHO && from->prediction != 0) {
        const entry_list *windows = &self->owner->windows[SONOPOD_P];
        entry *matching = window_finishing(windows, span.first + span.samples - span.right - 1);
        if (matching == windows->items + windows->count ||
            matching->source.head.first != span.first ||
            matching->source.head.samples != span.samples)
            return FAIL(SONOPOD_BAD_FILE, "a window is missing");
        float *pressure = NEW(memory, (int64_t)size * bins, float);
        TRY(pool_status(memory));
        TRY(decode_bins(self, SONOPOD_P, matching, &self->pressure, pressure, work));
        cblas_saxpy(size * bins, (float)from->prediction, pressure, 1, rows, 1);
    }
    if (from->banded) {
        TRY(banded_factor(&self->owner->shape, self->tile, &self->banded));
        TRY(banded_undo(&self->banded, bins, (column_choice){bins}, rows));
    } else if (self->emitters) {
        to_pivot_sources(&self->owner->shape, self->tile, self->emitters, bins, rows);
    } else if (uses_face_axes(&self->owner->shape, self->stream)) {
        TRY(from_face_axes(&self->owner->shape, self->tile, &self->axes, bins, rows));
    }
    return cosine_for(bins) ? SONOPOD_OK : FAIL(SONOPOD_NO_MEMORY, "out of memory");
}

static int64_t sample_size(const tile_decoder *self)
{
    return self->stream == ACOUSTIC || self->stream == WAVES ? sizeof(double) : sizeof(float);
}

/* Of the held window, whose samples end at `end`. */
static uint8_t *held_sample(const tile_decoder *self, int64_t end, int64_t row, int64_t sample)
{
    return self->series +
           (row * (end - self->held_from) + sample - self->held_from) * sample_size(self);
}

/* To and from doubles; the held samples have `size` bytes. */
static void widen(const void *from, int64_t size, int64_t count, double *to)
{
    if (size == sizeof(float))
        to_double(from, count, to);
    else
        memcpy(to, from, (size_t)count * sizeof(double));
}

static void narrow(const double *from, int64_t size, int64_t count, void *to)
{
    if (size == sizeof(float))
        to_float(from, count, 1, to);
    else
        memcpy(to, from, (size_t)count * sizeof(double));
}

typedef struct {
    int64_t first, end, next; /* samples; `next` is the first that it still lacks */
    uint8_t *series;
} request;

static uint8_t *asked_sample(const tile_decoder *self, const request *asked, int64_t row)
{
    return asked->series +
           (row * (asked->end - asked->first) + asked->next - asked->first) * sample_size(self);
}

/* Makes `next` the held window; if the held one is its neighbour, the overlap is unfolded. A
 * request that takes all its finished samples gets them at once, and only the last of them is held.
 */
static sonopod_status hold(tile_decoder *self, const entry *next, const float *decoded,
                           request *asked)
{
    const window span = entry_window(next), before = self->held ? entry_window(self->held) : span;
    const int joined = before.first + before.samples == span.first && before.right == span.left;
    const int64_t rows = self->own.modes.size, bins = window_bins(&span), size = sample_size(self),
                  ahead = joined ? span.left : 0, end = span.first + span.samples,
                  finished = end - span.right, valid = span.first + (joined ? -ahead : span.left);
    const int at_once = asked->next == valid && valid < finished && asked->end >= finished;
    const int64_t from = at_once ? finished - 1 : min64(valid, finished);
    const fold *overlap = fold_for(span.left);
    const cosine_transform *transform = cosine_for((int)bins);
    uint8_t *series = overlap ? malloc((size_t)(rows * (end - from) * size) + 1) : NULL;
    if (!series)
        return FAIL(SONOPOD_NO_MEMORY, "out of memory");
    _Alignas(64) double row[2 * MAX_WINDOW];
    double *own = row + MAX_WINDOW; /* the window's first sample */
    for (int64_t i = 0; i < rows; i++, decoded += bins) {
        if (*decoded == 0 && is_silent(decoded, bins))
            memset(own, 0, (size_t)bins * sizeof *own);
        else
            to_samples(transform, decoded, own);
        if (joined) {
            widen(held_sample(self, span.first, i, valid), size, ahead, own - ahead);
            unfold_series(overlap, own);
        }
        if (at_once)
            narrow(own + (valid - span.first), size, finished - valid,
                   asked_sample(self, asked, i));
        narrow(own + (from - span.first), size, end - from, series + i * (end - from) * size);
    }
    free(self->series);
    self->series = series;
    self->held = next;
    self->held_from = from;
    asked->next = at_once ? finished : asked->next;
    return SONOPOD_OK;
}

static sonopod_status take_in(tile_decoder *self, entry *next, request *asked)
{
    pool memory = {0};
    float *bins = NULL;
    sonopod_status status = decode_window(self, next, &memory, &bins);
    if (!status)
        status = hold(self, next, bins, asked);
    pool_free(&memory);
    return status;
}

/* Gives what the window that finishes its next sample has. */
static sonopod_status serve(tile_decoder *self, request *asked)
{
    const entry_list *windows = &self->owner->windows[self->stream];
    entry *wanted = window_finishing(windows, asked->next);
    if (wanted == windows->items + windows->count)
        return FAIL(SONOPOD_BAD_FILE, "a window is missing");
    const window span = entry_window(wanted);
    if (self->held != wanted || asked->next < self->held_from) {
        if (asked->next < span.first + span.left && wanted > windows->items &&
            self->held != wanted - 1)
            TRY(take_in(self, wanted - 1, asked));
        TRY(take_in(self, wanted, asked));
    }
    if (asked->next < self->held_from)
        return FAIL(SONOPOD_BAD_FILE, "a window is missing");
    const int64_t end = span.first + span.samples,
                  length = min64(asked->end, end - span.right) - asked->next;
    for (int64_t i = 0; length > 0 && i < self->own.modes.size; i++)
        memcpy(asked_sample(self, asked, i), held_sample(self, end, i, asked->next),
               (size_t)(length * sample_size(self)));
    asked->next += length;
    return SONOPOD_OK;
}

sonopod_status decoder_read(tile_decoder *self, int64_t first, int64_t count, void *series)
{
    for (request asked = {first, first + count, first, series}; asked.next < asked.end;) {
        const sonopod_status status = serve(self, &asked);
        if (status == SONOPOD_BAD_FILE)
            return FAIL(status,
                        "the model is damaged at %.9g s (%s); 'sonopod check' lists the times "
                        "that --start and --end can still choose",
                        self->owner->origin + (double)asked.next * self->owner->shape.step,
                        sonopod_error());
        TRY(status);
    }
    return SONOPOD_OK;
}

void decoder_release(tile_decoder *self)
{
    basis_free(&self->own.modes);
    basis_free(&self->pressure.modes);
    banded_free(&self->banded);
    pool_free(&self->axes.memory);
    free(self->series);
    *self = (tile_decoder){.owner = self->owner,
                           .stream = self->stream,
                           .tile = self->tile,
                           .emitters = self->emitters};
}
