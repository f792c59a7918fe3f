#include "recorder/wave_window.h"

#include <string.h>

#include "fwh/huge.h"
#include "kernels/series.h"
#include "kernels/transpose.h"
#include "signal/continuation.h"
#include "waves/projection.h"

enum {
    FITTED = 128,      /* samples next to an end that the prediction is fitted to */
    FEWEST_HEARD = 18, /* of the whole surface. The proof of a shorter record spans its ends. */
    QUIET = 9,         /* samples before the sound begins, which tell its level there */
    FILTER_NEAR = 8    /* samples beyond which the filter rings only near the half rate */
};
/* Samples in which a window's own waves take over from those it was handed. Both ring near the half
 * rate where their sources break off, and a joint below 64 spreads that into the band. */
enum { JOINT = 80 };
#define FADE_STEEPNESS 2.5

typedef struct {
    const stream *acoustic;
    frame *target;
    green_function green;
    /* The series have `before` predicted samples, the rows from `first_row` on, and `after` more.
     */
    int64_t before, first_row, rows, after;
    int64_t skipped; /* samples of the window, from its left overlap on, that it was handed */
    int64_t length;  /* of their transform */
    fftwf_plan forward;
    fftw_plan backward;
    float fade[END_FADE];
    double rise[JOINT];

    /* The part under way, and this rank's share of it. */
    int64_t first_tile, tiles, first_block, blocks;
    wave_bins bins;
    predictor ends[2];
    wave_sum *sums;          /* [threads] */
    fftwf_complex **spectra; /* [threads][4 SMALL_TILE_FACES][length / 2 + LANES] */
    fftw_complex *phases;
} waving;

static window next_window(const stream *acoustic, int at_end)
{
    const wave_plan *plan = &acoustic->shape->waves;
    const int overlap = acoustic->hop / 2;
    const int64_t lag = wave_lead(plan) + WAVE_FOLD + wave_margin(plan) + overlap,
                  first = acoustic->first > 0 ? acoustic->first + lag : 0,
                  end = acoustic->first + (at_end ? acoustic->waiting.filled + 2 * wave_lead(plan)
                                                  : acoustic->hop + lag);
    return (window){first, (int)(end - first), first > 0 ? overlap : 0, at_end ? 0 : overlap,
                    at_end};
}

/* One predictor serves the whole part, so that sources that cancel keep cancelling. The rank with
 * its first tile fits it. */
static sonopod_status fit_ends(waving *self, int64_t part)
{
    const stream *acoustic = self->acoustic;
    const backlog *waiting = &acoustic->waiting;
    const int64_t first = stream_first_channel(acoustic, self->first_tile),
                  samples = min64(FITTED, self->rows - 1);
    const int fits = self->tiles > 0 &&
                     acoustic->share.first + self->first_tile ==
                         plan_first_tile(&acoustic->shape->waves, part) &&
                     waiting->filled - min64(self->first_row, WAVE_FOLD) >=
                         FEWEST_HEARD + 2 * sound_reach(acoustic->shape);
    sonopod_status status = SONOPOD_OK;
    memset(self->ends, 0, sizeof self->ends);
    for (int end = 0; fits && !status && end < 2; end++) {
        const int64_t row = end ? waiting->filled - samples : 1;
        const sample_view known = {waiting->changes + row * waiting->channels + first,
                                   samples,
                                   stream_first_channel(acoustic, self->first_tile + self->tiles) -
                                       first,
                                   waiting->channels,
                                   1,
                                   .differenced = 1};
        if (end ? self->after : self->before)
            status = predictor_fit(&known, self->ends + end);
    }
    double root = fits * team_rank(acoustic->ranks);
    team_sum(acoustic->ranks, &root, 1);
    team_broadcast(acoustic->ranks, (int)root, self->ends, sizeof self->ends);
    return team_agree(acoustic->ranks, status);
}

/* `changes` begin with that of the first row, whose sample is `value`. Before the record the values
 * fade to zero, and after it the changes. Returns the value before the series. */
static double fade_ends(const waving *self, double value, float *changes)
{
    for (int64_t i = 0; i < self->after; i++)
        changes[self->rows + i] *= self->fade[i];
    double faded = value;
    for (int64_t i = 0; i < self->before; i++) {
        const double later = faded;
        value -= changes[-i];
        faded = self->fade[i] * value;
        changes[-i] = (float)(later - faded);
    }
    changes[-self->before] = self->before ? (float)faded : 0;
    return self->before ? 0 : value;
}

/* The spectra of a tile's changes, in the whitening's order. The waves are static at the first bin,
 * so its imaginary part is free to carry the value from which the changes start. */
static sonopod_status transform_sources(const waving *self, int64_t tile, fftwf_complex *spectra)
{
    const backlog *waiting = &self->acoustic->waiting;
    const whitening *emitters = stream_whitening(self->acoustic, tile);
    const int64_t first = stream_first_channel(self->acoustic, tile),
                  channels = 4LL * emitters->faces, stride = self->length + LANES;
    pool memory = {0};
    float *series = NEW(&memory, STRIP * stride, float), *known = series + self->before;
    double *values = NEW(&memory, (self->first_row + 1) * STRIP, double);
    const sonopod_status status = pool_status(&memory);
    for (int64_t c = 0; !status && c < channels; c += STRIP) {
        const int64_t width = min64(STRIP, channels - c);
        transpose(waiting->changes + self->first_row * waiting->channels + first + c,
                  waiting->channels, self->rows, width, known, stride);
        backlog_load(waiting, first + c, width, self->first_row + 1, values);
        const sample_view view = {known + 1, self->rows - 1, width, 1, stride, .differenced = 1};
        predictor_extend(self->ends, &view, self->before, 0);
        predictor_extend(self->ends + 1, &view, 0, self->after);
        for (int64_t i = 0; i < width; i++) {
            fftwf_complex *spectrum =
                spectra + (4 * emitters->order[(c + i) / 4] + i % 4) * (self->length / 2 + LANES);
            const double start =
                fade_ends(self, values[self->first_row * STRIP + i], known + i * stride);
            fftwf_execute_dft_r2c(self->forward, series + i * stride, spectrum);
            spectrum[0] = crealf(spectrum[0]) + I * (float)start;
        }
    }
    pool_free(&memory);
    return status;
}

static sonopod_status add_tile(void *context, int64_t index, int thread)
{
    const waving *self = context;
    const stream *acoustic = self->acoustic;
    const int64_t tile = self->first_tile + index, stride = self->length / 2 + LANES;
    const whitening *emitters = stream_whitening(acoustic, tile);
    fftwf_complex *spectra = self->spectra[thread];
    TRY(transform_sources(self, tile, spectra));
    if (emitters->rank < emitters->faces) {
        whiten(emitters, (float *)(spectra + 4 * stride * emitters->rank), 2 * (int)stride,
               (float *)spectra);
        unwhiten(emitters, (float *)spectra, 2 * (int)stride);
    }
    double xyz[SMALL_TILE_FACES][3];
    place_pivots(acoustic->shape, acoustic->share.first + tile, xyz[0]);
    wave_sum_add(self->sums + thread, emitters->rank, xyz[0], spectra, stride);
    return SONOPOD_OK;
}

/* From the changes [length], which wrap around, to the samples from the window's left overlap on.
 * Binomial weights keep the filter's ringing out of the level at the start. */
static void sum_changes(const waving *self, const double *changes, double start, double *samples)
{
    static const double weights[QUIET] = {1, 8, 28, 56, 70, 56, 28, 8, 1};
    const wave_plan *plan = &self->acoustic->shape->waves;
    const window *span = &self->target->span;
    const int64_t early = plan->crossing + FILTER_NEAR + QUIET,
                  first = span->first - span->left - wave_lead(plan) -
                          (self->acoustic->first + self->first_row - self->before),
                  count = span->left + span->samples + span->right;
    double sum = 0;
    for (int64_t i = -early; i < first + count; i++) {
        sum += changes[i < 0 ? i + self->length : i] / (double)self->length;
        if (i < QUIET - early)
            start -= weights[i + early] / 256 * sum;
        else if (i >= first + self->skipped)
            samples[i - first] = start + sum;
    }
    for (int64_t i = count; i < span->left + self->target->bins; i++)
        samples[i] = samples[count - 1];
}

/* The overlap of two windows is worked out once, and handed on as folded. Only the joint is worked
 * out twice, since the windows' levels differ by their rounding. `samples` begin with the left
 * overlap. */
static void fold_and_hand_on(const waving *self, const lapped_window *transform, double *handed,
                             double *samples)
{
    const window *span = transform->span;
    double *own = samples + span->left, *next = own + span->samples, joint[JOINT];
    for (int j = 0; j < JOINT && span->right > 0; j++)
        joint[j] = self->rise[j] * next[span->right - JOINT + j];
    for (int i = 0, j = JOINT - span->left; self->skipped && i < span->left; i++, j++)
        own[i] = handed[i] + (j < 0 ? 0 : self->rise[j] * own[i]);
    if (!self->skipped)
        fold_rows(transform->left, own, 1);
    fold_rows(transform->right, next, 1);
    for (int i = 0, j = JOINT - span->right; i < span->right; i++, j++)
        handed[i] = next[i] - (j < 0 ? 0 : joint[j]);
}

static sonopod_status transform_block(void *context, int64_t index, int thread)
{
    (void)thread;
    const waving *self = context;
    const frame *target = self->target;
    const window *span = &target->span;
    const wave_plan *plan = &self->acoustic->shape->waves;
    const int64_t own = self->first_block + index;
    const wave_block block = plan_block(plan, target->owner->share.first + own);
    int harmonics[BLOCK_ROWS], degrees[BLOCK_ROWS];
    block_harmonics(plan, block, harmonics, degrees);
    pool memory = {0};
    fftw_complex *spectrum = NEW(&memory, self->length / 2 + 1, fftw_complex);
    double *changes = NEW(&memory, self->length, double),
           *samples = NEW(&memory, span->left + target->bins + span->right, double);
    const sonopod_status status = pool_status(&memory);
    const lapped_window transform = lapped_for(span);
    const stream *waves = target->owner;
    for (int64_t i = 0; !status && i < block.rows; i++) {
        get_harmonic(&self->bins, self->sums->totals, self->phases, harmonics[i], degrees[i],
                     spectrum);
        const double start = cimag(spectrum[0]);
        spectrum[0] = creal(spectrum[0]), spectrum[self->length / 2] = 0;
        fftw_execute_dft_c2r(self->backward, spectrum, changes);
        sum_changes(self, changes, start, samples);
        fold_and_hand_on(self, &transform,
                         waves->handed + (waves->rows[own] + i) * (waves->hop / 2), samples);
        to_bins(transform.cosine, samples + span->left, frame_tile(target, own) + i * target->bins);
    }
    pool_free(&memory);
    return status;
}

/* Sets how many of `share` lie in [from, to), and returns the first of them within it. */
static int64_t own_range(tile_share share, int64_t from, int64_t to, int64_t *count)
{
    const int64_t first = min64(max64(from - share.first, 0), share.count);
    *count = max64(min64(to - share.first, share.count) - first, 0);
    return first;
}

static sonopod_status add_part(waving *self, int64_t part, pool *memory)
{
    const stream *acoustic = self->acoustic;
    const layout *shape = acoustic->shape;
    const wave_plan *plan = &shape->waves;
    const int threads = thread_count();
    self->first_tile = own_range(acoustic->share, plan_first_tile(plan, part),
                                 plan_first_tile(plan, part + 1), &self->tiles);
    self->first_block = own_range(acoustic->waves->share, plan_first_block(plan, part),
                                  plan_first_block(plan, part + 1), &self->blocks);
    self->bins = wave_bins_create(memory, plan, part, &self->green, shape->step, self->length / 2,
                                  0, 1 / (double)self->length);
    const int64_t size = self->bins.rows * 2 * LANES;
    double *totals = huge_alloc(memory, threads * size, sizeof(double));
    self->phases = NEW(memory, (plan->part[part].degree + 1) * self->length / 2, fftw_complex);
    self->sums = NEW(memory, threads, wave_sum);
    for (int t = 0; !memory->failed && t < threads; t++)
        self->sums[t] =
            wave_sum_create(memory, &self->bins, &self->green, shape->step, totals + t * size);
    TRY(team_agree(acoustic->ranks, pool_status(memory)));
    TRY(fit_ends(self, part));
    TRY(team_agree(acoustic->ranks, parallel_for(self->tiles, add_tile, self)));
    team_sum_threads(acoustic->ranks, totals, size);
    find_phases(&self->bins, self->phases);
    return team_agree(acoustic->ranks, parallel_for(self->blocks, transform_block, self));
}

static sonopod_status fill_window(void *context, frame *target)
{
    waving *self = context;
    const wave_plan *plan = &self->acoustic->shape->waves;
    const int64_t least =
        self->before + self->rows + self->after + 2 * (plan->crossing + FILTER_NEAR) + QUIET;
    self->target = target;
    self->length = 2 * LANES * fft_fast_length((least - 1) / (2LL * LANES) + 1);
    self->forward = fft_plan(FFT_REAL_TO_COMPLEX, self->length);
    self->backward = fft_plan_double(FFT_COMPLEX_TO_REAL, self->length);
    pool memory = {.failed = !self->forward || !self->backward || !fold_for(target->span.left)};
    self->spectra = NEW(&memory, thread_count(), fftwf_complex *);
    for (int t = 0; self->spectra && t < thread_count(); t++)
        self->spectra[t] =
            NEW(&memory, 4LL * SMALL_TILE_FACES * (self->length / 2 + LANES), fftwf_complex);
    sonopod_status status = team_agree(self->acoustic->ranks, pool_status(&memory));
    for (int64_t p = 0; !status && p < plan->parts; p++) {
        pool own = {0};
        status = add_part(self, p, &own);
        pool_free(&own);
    }
    pool_free(&memory);
    return status;
}

sonopod_status open_wave_window(const stream *acoustic, int at_end, frame *target)
{
    stream *waves = acoustic->waves;
    const window span = next_window(acoustic, at_end);
    /* A restart is handed nothing. A last window keeps enough rows for its prediction. */
    const int64_t skipped =
                      span.first > 0 && waves->handed_to == span.first ? 2 * span.left - JOINT : 0,
                  first_row = acoustic->first > 0
                                  ? WAVE_FOLD + min64(skipped, acoustic->waiting.filled -
                                                                   WAVE_FOLD - FITTED - 1)
                                  : 0;
    waving self = {acoustic,
                   .green = layout_green(acoustic->shape),
                   .before = acoustic->first > 0 ? 0 : END_FADE,
                   .first_row = first_row,
                   .rows = acoustic->waiting.filled - first_row,
                   .after = at_end ? END_FADE : 0,
                   .skipped = skipped};
    for (int j = 0; j < JOINT; j++)
        self.rise[j] = 1 - fade_out((j + 0.5) / JOINT, FADE_STEEPNESS);
    for (int i = 0; i < END_FADE; i++)
        self.fade[i] = (float)fade_out((i + 0.5) / END_FADE, FADE_STEEPNESS);
    TRY(frame_open_filled(waves, span, fill_window, &self, target));
    if (at_end)
        return SONOPOD_OK;
    waves->handed_to = span.first + span.samples;
    return team_agree(acoustic->ranks, stream_pass_window(acoustic));
}
