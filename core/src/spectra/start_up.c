/* The signals are cut into blocks, and the early blocks' mean squares are set against the range
 * that the later ones span. Thresholds are ratios of mean squares. */
#include "spectra/start_up.h"

#include <stdlib.h>

#include "kernels/fwh_sums.h"
#include "spectra/spectra.h"

enum { MOST_BLOCKS = 256, FEWEST_BLOCKS = 32, SMALLEST_BLOCK = 2 };

/* Shares of the record. */
#define PROMPT 0.02 /* a burst that begins later follows established sound, and is part of it */
#define PROMPT_SAMPLES 32.0 /* in a short record it may begin this late, up to LATEST_PEAK */
#define LATEST_PEAK 0.125   /* one that peaks later swells like a fly-over */
#define LONGEST_REST 0.25   /* of the silence before a burst */
#define PAUSE 0.05          /* the longest between the swings or echoes of one burst */
#define LINGERING 0.34      /* the latest end of one that only some observers still hear */
#define LONGEST 0.75

#define STEADY 2.0      /* the range of a steady sound, averaged over an eighth of the record */
#define SCATTER 300.0   /* over the samples: what a short record of noise adds to that range */
#define DISTINCT 10.0   /* clearly louder, however much the sound varies */
#define ABOVE 1.25      /* still part of a burst that fades */
#define ALIKE 4.0       /* the range of the pulses in a train */
#define ROUND_OFF 1e-13 /* of single precision, under the loudest block */
#define NODE 1e-4       /* an observer so far under the loudest, at equal distance, is in a node */

typedef struct {
    int count;
    double samples;            /* in all blocks */
    double power[MOST_BLOCKS]; /* mean square about the later mean */
} envelope;

/* Of the later blocks. */
typedef struct {
    double lowest, quartile, highest;
} power_range;

static int rising(const void *left, const void *right)
{
    const double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static int blocks_in(const envelope *self, double share)
{
    return (int)ceil(share * self->count);
}

static int loudest_block(const envelope *self, int from, int to)
{
    int loudest = from;
    for (int b = from; b < to; b++)
        loudest = self->power[b] > self->power[loudest] ? b : loudest;
    return loudest;
}

static double highest_in(const envelope *self, int from, int to)
{
    return self->power[loudest_block(self, from, to)];
}

static double quantile(const double *values, int count, double share)
{
    double sorted[MOST_BLOCKS];
    for (int b = 0; b < count; b++)
        sorted[b] = values[b];
    qsort(sorted, (size_t)count, sizeof *sorted, rising);
    return sorted[(int)(share * count)];
}

/* Block b becomes the mean of the `width` blocks from b on. */
static envelope smoothed(const envelope *self, int width)
{
    envelope result = {.count = self->count - width + 1};
    for (int b = 0; b < result.count; b++)
        result.power[b] = mean_of(self->power + b, width);
    return result;
}

/* From block `from` on, in means of `width` blocks. The highest is that without the loudest event,
 * which may be a lone pulse. */
static power_range range_after(const envelope *self, int from, int width)
{
    envelope others = *self;
    const int peak = loudest_block(self, from, self->count), reach = blocks_in(self, PAUSE);
    const double usual = quantile(self->power + from, self->count - from, 0.5);
    for (int b = (int)max64(from, peak - reach); b < min64(self->count, peak + reach); b++)
        others.power[b] = fmin(others.power[b], usual);
    const envelope all = smoothed(self, width);
    others = smoothed(&others, width);
    return (power_range){quantile(all.power + from, all.count - from, 0),
                         quantile(all.power + from, all.count - from, 0.25),
                         highest_in(&others, from, others.count)};
}

static int is_steady(const envelope *self, int from)
{
    const power_range later = range_after(self, from, self->count / 8);
    return later.highest < (STEADY + SCATTER / self->samples) * later.lowest;
}

/* The first block that is not far quieter than the steady sound which follows. */
static int end_of_rest(const envelope *self)
{
    const int half = self->count / 2;
    const double usual = range_after(self, half, self->count / 8).lowest;
    int end = 0;
    while (end < half && DISTINCT * self->power[end] < usual)
        end++;
    return is_steady(self, half) ? end : 0;
}

/* Whether two more events are about as loud as `peak`. */
static int recurs(const envelope *self, int from, int width, double peak)
{
    int events = 0;
    for (int b = from; b < self->count; b++)
        if (ALIKE * self->power[b] > peak)
            events++, b += width + blocks_in(self, PAUSE) / 2;
    return events >= 2;
}

/* The block after a loud beginning that dies away, or 0. The sound from `settled` on is the
 * measure, and means over `width` blocks are compared. */
static int end_of_burst(const envelope *blocks, int width, int settled, int prompt)
{
    const envelope self = smoothed(blocks, width);
    const power_range later = range_after(blocks, settled, width);
    /* The more the sound varies by itself, the more a burst must stand out. */
    const double loud =
        later.highest * fmin(fmax(pow(later.highest / later.quartile, 2), STEADY), DISTINCT);
    const int rest = (int)min64(end_of_rest(blocks), blocks_in(blocks, LONGEST_REST)),
              pause = blocks_in(blocks, PAUSE);
    int onset = 0;
    while (onset < settled && !(self.power[onset] > loud))
        onset++;
    /* A wide mean hides when the burst begins, so the first blocks must be loud by themselves. */
    const int loud_at_once = onset == 0 && mean_of(blocks->power, prompt + 1) > later.highest;
    if (!loud_at_once && onset + width - 1 > rest + prompt)
        return 0;
    int end = onset + 1, peak = onset;
    for (int b = end; b < settled && b <= end + max64(pause - width, 0); b++) {
        const int anew = self.power[b] > ALIKE * highest_in(&self, (int)max64(0, b - pause), b);
        if (anew && b > peak + 1 + width)
            break;
        if (self.power[b] > later.highest * ABOVE)
            end = b + 1;
        peak = self.power[b] > self.power[peak] ? b : peak;
    }
    if (peak > rest + blocks_in(blocks, LATEST_PEAK) ||
        later.highest < ROUND_OFF * self.power[peak] ||
        recurs(&self, end + width, width, self.power[peak]))
        return 0;
    /* A source that recedes also fades, but only by 6 dB as the time doubles, and never settles. */
    const int abrupt = highest_in(&self, (peak + end) / 2, end) > DISTINCT * later.highest;
    return abrupt || end <= pause + onset || is_steady(blocks, end) ? end + width - 1 : 0;
}

/* The block at which a sound reaches its steady range, if it grows from rest or from a quiet
 * interval after the burst that ends at `end`. Else `end`. */
static int end_of_growth(const envelope *blocks, int end)
{
    const int width = blocks->count / 32, half = blocks->count / 2;
    if (end >= half || !is_steady(blocks, half))
        return end;
    const envelope self = smoothed(blocks, width);
    const power_range later = range_after(blocks, half, width);
    const double least =
        end ? quantile(self.power + end, blocks_in(blocks, PAUSE), 0) : self.power[0];
    if (!((end ? STEADY : DISTINCT) * least < later.lowest))
        return end;
    while (self.power[end] > least)
        end++;
    while (end < half && self.power[end] < later.quartile)
        end++;
    return end + width / 2;
}

/* What is left of a transient still shows in a spectrum, so half as much again is left out, though
 * never a pulse. */
static int with_margin(const envelope *self, int end)
{
    const int most =
        (int)min64(end + min64((end + 1) / 2, (self->count - end) / 4), blocks_in(self, LONGEST));
    const double usual = range_after(self, blocks_in(self, LONGEST), 1).highest;
    while (end < most && fmax(self->power[end], self->power[end + 1]) < STEADY * usual)
        end++;
    return end;
}

static int end_of_start_up(const envelope *self, int passing)
{
    const int prompt =
        blocks_in(self, fmax(PROMPT, fmin(PROMPT_SAMPLES / self->samples, LATEST_PEAK)));
    const int half = self->count / 2, widths[] = {2, self->count / 16};
    int end = 0;
    for (int i = 0; i < 2; i++) {
        int found = end_of_burst(self, widths[i], half, prompt);
        if (found > half - self->count / 8) /* it may reach into what it was measured by */
            found =
                (int)max64(found, end_of_burst(self, widths[i], blocks_in(self, LONGEST), prompt));
        /* The wide means blur a short burst's end. */
        end = found > end + 2 * widths[i] || !end ? found : end;
    }
    /* The sound at a passing observer swells and fades by itself. */
    if (passing && end > blocks_in(self, LATEST_PEAK))
        return 0;
    return with_margin(self, passing ? end : end_of_growth(self, end));
}

typedef struct {
    const sonopod_sound *sound;
    int count;
    double *power; /* [observers][count] */
} measuring;

static sonopod_status measure_blocks(void *context, int64_t observer, int thread)
{
    (void)thread;
    const measuring *self = context;
    const sonopod_signal *signal = self->sound->signals + observer;
    const int count = self->count;
    double mean[MOST_BLOCKS] = {0}, *power = self->power + observer * count;
    for (int b = 0; b < count; b++) {
        const int64_t from = b * signal->samples / count, to = (b + 1) * signal->samples / count;
        mean[b] = mean_of(signal->pressure + from, to - from);
        power[b] = variance_of(signal->pressure + from, to - from);
    }
    /* The median of the last three eighths' means, which a lone pulse does not move. */
    const int eighth = count / 8;
    double means[3];
    for (int64_t i = 0; i < 3; i++)
        means[i] = mean_of(mean + count - (i + 1) * eighth, eighth);
    const double later = quantile(means, 3, 0.5);
    for (int b = 0; b < count; b++)
        power[b] += (mean[b] - later) * (mean[b] - later);
    return SONOPOD_OK;
}

/* Of the change from each sample to the next. */
static sonopod_status measure_changes(void *context, int64_t observer, int thread)
{
    (void)thread;
    const measuring *self = context;
    const double *p = self->sound->signals[observer].pressure;
    const int64_t changes = self->sound->signals[observer].samples - 1;
    for (int b = 0; b < self->count; b++) {
        const int64_t from = b * changes / self->count, to = (b + 1) * changes / self->count;
        double sum = 0;
        for (int64_t i = from; i < to; i++)
            sum += (p[i + 1] - p[i]) * (p[i + 1] - p[i]);
        self->power[observer * self->count + b] = sum / (double)(to - from);
    }
    return SONOPOD_OK;
}

static double later_power(const measuring *self, int64_t observer)
{
    return mean_of(self->power + (observer + 1) * self->count - self->count / 2, self->count / 2);
}

static double squared_distance(const measuring *self, int64_t observer)
{
    return dot3(self->sound->signals[observer].offset, self->sound->signals[observer].offset);
}

/* The later mean square, at a distance of 1, under which an observer is in a node. */
static double node_power(const measuring *self)
{
    double loudest = 0;
    for (int64_t o = 0; o < self->sound->observers; o++)
        loudest = fmax(loudest, later_power(self, o) * squared_distance(self, o));
    return NODE * loudest;
}

/* Each observer counts by its own later level, except in a node. */
static envelope combined(const measuring *self, int64_t samples, double node)
{
    envelope all = {.count = self->count, .samples = (double)samples};
    for (int64_t o = 0; node > 0 && o < self->sound->observers; o++) {
        const double scale = later_power(self, o) + node / squared_distance(self, o);
        for (int b = 0; b < self->count; b++)
            all.power[b] += self->power[o * self->count + b] / scale;
    }
    return all;
}

/* A start-up that ends at `end` for most observers may linger for a few, whom those outweigh. */
static int end_for_all(const measuring *self, int64_t samples, double node, int end)
{
    const int count = self->count, latest = (int)(LINGERING * count);
    int last = end;
    for (int64_t o = 0; o < self->sound->observers && last < latest; o++) {
        const double *power = self->power + o * count;
        if (later_power(self, o) * squared_distance(self, o) < node ||
            mean_of(power + end, count - end) < ABOVE * mean_of(power + latest, count - latest))
            continue;
        const int own = start_up_blocks(power, count, samples);
        last = own > last && own <= latest ? own : last;
    }
    return last;
}

/* Raises the share to the start-up that this measure shows in so many samples. */
static sonopod_status search(const sonopod_sound *sound, parallel_job measure, int64_t samples,
                             double *share)
{
    measuring self = {sound, .count = (int)min64(samples / SMALLEST_BLOCK, MOST_BLOCKS)};
    if (self.count < FEWEST_BLOCKS)
        return SONOPOD_OK;
    pool memory = {0};
    self.power = NEW(&memory, sound->observers * self.count, double);
    sonopod_status status = pool_status(&memory);
    if (!status)
        status = parallel_for(sound->observers, measure, &self);
    if (!status) {
        const double node = node_power(&self);
        const envelope all = combined(&self, samples, node);
        int end = end_of_start_up(&all, sound->passing);
        if (end && !sound->passing)
            end = end_for_all(&self, samples, node, end);
        *share = fmax(*share, (double)end / self.count);
    }
    pool_free(&memory);
    return status;
}

sonopod_status find_start_up(const sonopod_sound *sound, double *share)
{
    int64_t samples = INT64_MAX;
    for (int64_t o = 0; o < sound->observers; o++)
        samples = min64(samples, sound->signals[o].samples);
    *share = 0;
    TRY(search(sound, measure_blocks, samples, share));
    /* A jolt can hide behind slow sound, such as a wake's, and still stand out of its changes. */
    return search(sound, measure_changes, samples - 1, share);
}

int start_up_blocks(const double *power, int count, int64_t samples)
{
    envelope all = {.count = count, .samples = (double)samples};
    for (int b = 0; b < count; b++)
        all.power[b] = power[b];
    return count < FEWEST_BLOCKS ? 0 : end_of_start_up(&all, 0);
}
