#include "recorder/allowance.h"

#include <math.h>
#include <string.h>

#include "signal/bands.h"

enum { BAND_LENGTH = 1024, SHORT_GLIMPSE = 128, LONGEST_GLIMPSE = 384, SHORTEST_RECORD = 16 };

/* Standard deviations between a band's expected error and the tolerance. Few observers are as quiet
 * as the direction that the limit is worked out for. */
#define DEVIATIONS 2.5
/* The error's share of a line's level at which about 1% of the lines miss by 0.5 dB. */
#define LINE_SHARE 1.1e-3
/* A quarter of the record has five times the tolerance, so a lull may be this much quieter. */
#define LULL_SLACK 4
#define LONG_LULL_SLACK 20 /* long glimpses are smoothed less, and scatter more */

/* One choice of zones, as the sentinels have lately heard it. */
typedef struct {
    const layout *shape;
    const window *span;
    const fold *left, *right;
    int bins;
    int64_t first, length; /* of `signals` */
    int64_t record;        /* samples that have been heard whole in all, or that are sure to be */
    double decimation;     /* input steps per sample */
    double *signals;       /* [SENTINELS][length] */
    double *density;       /* [SENTINELS][stride] */
    int64_t stride;
    periodogram bands, lines,
        glimpses[2]; /* short ones find brief lulls, and long ones narrow dips */
    double lull;     /* the window's quietest moment against the usual level, at most 1 */
} hearing;

static double bin_frequency(const hearing *self, double bin)
{
    return (bin + 0.5) / (2.0 * self->bins);
}

/* Each sentinel's spectrum over its latest samples. */
static void latest_spectra(hearing *self, periodogram *analysis)
{
    memset(self->density, 0, (size_t)(SENTINELS * self->stride) * sizeof(double));
    for (int64_t s = 0; s < SENTINELS; s++)
        periodogram_add(analysis, self->signals + (s + 1) * self->length - analysis->length,
                        self->density + s * self->stride);
}

static double quarter_resolution(const hearing *self)
{
    return 1 / fmin((double)self->record / 4, BAND_LENGTH);
}

/* The loudest band that leaks to this frequency when a quarter of the record is analysed. What is
 * left of the mean leaks too, at any level. */
static double nearby(const hearing *self, const band_set *bands, const double *levels,
                     double frequency)
{
    const double lobe = 8 * quarter_resolution(self);
    double loudest = frequency < lobe ? INFINITY : 0;
    for (int i = 0; i < bands->count; i++)
        if (bands->edges[i] < frequency + lobe && bands->edges[i + 1] > frequency - lobe)
            loudest = fmax(loudest, levels[i]);
    return loudest;
}

/* Noise of variance e per coefficient moves the level of a band of variance P, measured over T
 * samples, by 8.7 sqrt(e / (P T)) dB rms; and what is rounded to zero lowers it outright. Both must
 * stay within the tolerance in the quietest direction that counts. */
static void limit_by_bands(hearing *self, const double *lulls, double *allowed)
{
    const layout *shape = self->shape;
    const double resolution = 1.0 / (double)self->bands.length;
    const band_set bands = third_octaves(shape->step, 2.0 / BAND_LENGTH, shape->fmax);
    double quiet[MAX_BANDS], mean[MAX_BANDS] = {0}, loudest = 0;
    /* Whoever analyses the input at its own rate may not resolve the lowest bands, however loud. */
    const double lowest = 4.0 / BAND_LENGTH * fmin(self->decimation, 4);
    latest_spectra(self, &self->bands);
    for (int i = 0; i < bands.count; i++) {
        double least = INFINITY;
        for (int64_t s = 0; s < SENTINELS; s++) {
            const double power = band_power(&self->bands, self->density + s * self->stride,
                                            bands.edges[i], bands.edges[i + 1]);
            mean[i] += power / SENTINELS;
            least = fmin(least, power);
        }
        quiet[i] = fmax(least / 2 / fmax(mean[i], 1e-300), 1e-2);
        if (bands.edges[i] > lowest)
            loudest = fmax(loudest, mean[i]);
    }
    /* The samples that a level is in effect averaged over: by one steep window, or by several. A
     * longer record may still be loud for only this long. */
    const double record = fmin((double)self->record, 2048),
                 averaged = fmin(fmax(record / 2.8, 0.9 * record - 900), record / 2);
    const double wander = pow(shape->tolerance / (8.686 * DEVIATIONS), 2) * averaged;
    const double shift = 0.5 * fmin(shape->tolerance, 0.3) / 4.343;
    for (int i = 0; i < bands.count; i++) {
        const double width = 2 * (bands.edges[i + 1] - bands.edges[i]),
                     counts = 1e-6 * loudest * self->lull;
        const double strict = quiet[i] * fmax(mean[i], counts) * fmin(wander, shift / width);
        /* Levels forgive more than a tone's waveform does: no one bin may add 0.05% to that. */
        const double waveform = 2.5e-5 * pow(shape->tolerance, 2) * loudest * self->bins;
        /* A coefficient's error reaches its neighbours, and the band hears past its edges. */
        const double spread = 0.75 / self->bins + resolution;
        const double low = i == 0 ? 0 : bands.edges[i] - spread;
        const double high = i == bands.count - 1 ? 1 : bands.edges[i + 1] + spread;
        for (int b = 0; b < self->bins; b++) {
            if (bin_frequency(self, b) <= low || bin_frequency(self, b) >= high)
                continue;
            /* A band well below the promise's 60 dB only has to stay there. */
            const double level = fmax(mean[i], nearby(self, &bands, mean, bin_frequency(self, b)));
            const double faint = pow(fmin(0.25 * counts / fmax(level, 1e-300), 1e3), 3);
            const double limit = fmax(strict, fmin(faint * strict, 3e-3 * counts / width));
            /* A lull may have quieter directions than the loud part, which the sentinels heard. */
            allowed[b] = fmin(allowed[b],
                              fmin(limit * fmax(1e-2 / quiet[i], fmin(4 * lulls[b], 1)), waveform));
        }
    }
}

/* A line of a periodogram misses by 0.5 dB with a chance that goes with the error over its level.
 * So the harmonic mean of the lines that count sets the limit, and the floor between tones rules.
 */
static void limit_by_lines(hearing *self, double *allowed)
{
    const int64_t count = self->lines.bins;
    const double padded = (double)self->lines.padded, top = self->shape->fmax * self->shape->step;
    double mean[SENTINEL_HISTORY] = {0}, risk[SENTINEL_HISTORY] = {0}, loudest = 0;
    latest_spectra(self, &self->lines);
    for (int64_t i = 0; i < count; i++) {
        for (int64_t s = 0; s < SENTINELS; s++)
            mean[i] += self->density[s * self->stride + i] / SENTINELS;
        if (i > 2 && (double)i <= top * padded)
            loudest = fmax(loudest, mean[i]);
    }
    for (int64_t i = 0; i < count; i++)
        for (int64_t s = 0; mean[i] > 3e-7 * loudest && s < SENTINELS; s++) {
            const double lift = fmax(1, 1e-6 * loudest / mean[i]);
            risk[i] +=
                1 / (lift * (self->density[s * self->stride + i] + 1e-2 * mean[i]) * SENTINELS);
        }
    const double share = LINE_SHARE * pow(fmin(self->shape->tolerance / 0.1, 1), 2);
    const double spread = fmax(2.5, padded / self->bins);
    for (int b = 0; b < self->bins; b++) {
        const double centre = fmin(bin_frequency(self, b), top) * padded;
        const int64_t from = max64(1, (int64_t)(centre - spread)),
                      to = min64(count - 1, (int64_t)(centre + spread + 1));
        double sum = 0;
        for (int64_t i = from; i <= to; i++)
            sum += risk[i];
        if (sum > 0)
            allowed[b] = fmin(allowed[b], share * (double)(to - from + 1) / sum);
    }
}

/* The share of the window's error that falls on this sample. */
static double exposure(const hearing *self, int64_t sample)
{
    const int64_t after = sample - self->span->first, before = self->span->samples - 1 - after;
    const fold *edge = after < before ? self->left : self->right;
    const int64_t inside = min64(after, before);
    if (inside >= edge->radius || inside < -edge->radius)
        return inside >= 0;
    return pow(inside >= 0 ? edge->cosine[inside] : edge->sine[-1 - inside], 2);
}

/* The mean spectrum of a few samples. The shortest glimpses are smoothed over about an octave. */
static void take_glimpse(hearing *self, periodogram *glimpse, int64_t at, double *levels)
{
    const int64_t count = glimpse->bins;
    double density[LONGEST_GLIMPSE] = {0};
    for (int64_t s = 0; s < SENTINELS; s += 2)
        periodogram_add(glimpse, self->signals + s * self->length + at, density);
    for (int64_t i = 0; i < count; i++) {
        const int64_t wide = glimpse == self->glimpses ? i : i / 3;
        const int64_t least = glimpse == self->glimpses ? 2 : 1;
        levels[i] = 0;
        for (int64_t j = max64(0, i - max64(least, wide / 4));
             j <= min64(count - 1, i + max64(least, wide / 3)); j++)
            levels[i] += density[j];
    }
}

static double taper_weight(const hearing *self, const periodogram *analysis, int64_t at)
{
    const int64_t index = at - (self->length - analysis->length);
    return index < 0 ? 0 : pow(analysis->taper[index], 2);
}

/* The spectra above average over a long time, but the error spreads over the whole window. Where
 * part of the window is much quieter than that average, the quiet part sets the limit. */
static void find_lulls(hearing *self, periodogram *glimpse, double slack, double *factors)
{
    const int64_t count = glimpse->bins, length = glimpse->length, hop = length / 2;
    double levels[LONGEST_GLIMPSE], least[LONGEST_GLIMPSE], average[2][LONGEST_GLIMPSE] = {{0}};
    for (int64_t i = 0; i < count; i++)
        least[i] = INFINITY;
    for (int64_t next = self->length - length; next > -hop; next -= hop) {
        const int64_t at = max64(next, 0), centre = self->first + at + hop;
        const double exposed =
            fmax(exposure(self, centre - hop / 2), exposure(self, centre + hop / 2));
        take_glimpse(self, glimpse, at, levels);
        for (int64_t i = 0; i < count; i++) {
            average[0][i] += levels[i] * taper_weight(self, &self->bands, at + hop) * (double)hop;
            average[1][i] += levels[i] * taper_weight(self, &self->lines, at + hop) * (double)hop;
            if (exposed > 0)
                least[i] = fmin(least[i], levels[i] / exposed);
        }
    }
    double ratio[LONGEST_GLIMPSE], loudest = 0, lull = 1;
    for (int64_t i = 0; i < count; i++) {
        const double usual = fmax(average[0][i], average[1][i]), quietest = slack * least[i];
        ratio[i] = quietest < usual ? fmax(quietest / usual, 1e-14) : 1;
        lull = usual > loudest ? ratio[i] : lull;
        loudest = fmax(loudest, usual);
    }
    for (int b = 0; b < self->bins; b++) {
        const double frequency =
            fmin(bin_frequency(self, b), self->shape->fmax * self->shape->step);
        factors[b] =
            fmin(factors[b], ratio[min64(count - 1, llround(frequency * (double)glimpse->padded))]);
    }
    self->lull = fmin(self->lull, lull);
}

static void allow(hearing *self, double *allowed)
{
    double lulls[MAX_WINDOW] = {0};
    for (int b = 0; b < self->bins; b++) {
        allowed[b] = INFINITY;
        lulls[b] = 1;
    }
    self->lull = 1;
    find_lulls(self, &self->glimpses[0], LULL_SLACK, lulls);
    find_lulls(self, &self->glimpses[1], LONG_LULL_SLACK, lulls);
    limit_by_bands(self, lulls, allowed);
    limit_by_lines(self, allowed);
    /* Short analyses hear a little past fmax, so the allowance opens gradually there. */
    const double top =
        self->shape->fmax * self->shape->step + 1.0 / self->bins + 2.5 * quarter_resolution(self);
    for (int b = 0; b < self->bins; b++)
        allowed[b] *= lulls[b] * pow(10, fmin(fmax(bin_frequency(self, b) / top - 1, 0) * 30, 2.5));
    /* The window's side lobes carry a coefficient's error further, 12 dB less with each bin. */
    for (int b = 1; b < self->bins; b++)
        allowed[b] = fmin(allowed[b], 16 * allowed[b - 1]);
    for (int b = self->bins - 2; b >= 0; b--)
        allowed[b] = fmin(allowed[b], 16 * allowed[b + 1]);
}

static void mix_zones(hearing *self, const soundings *heard, int64_t left_out)
{
    memset(self->signals, 0, (size_t)(SENTINELS * self->length) * sizeof(double));
    for (int64_t zone = 0; zone < heard->zones; zone++)
        for (int s = 0; zone != left_out && s < SENTINELS; s++) {
            const double *signal = sounding(heard, zone, s) + self->first - heard->first;
            for (int64_t i = 0; i < self->length; i++)
                self->signals[s * self->length + i] += signal[i];
        }
}

sonopod_status find_allowance(const soundings *heard, const layout *shape, const window *span,
                              int64_t expected, double decimation, double *allowed)
{
    const int bins = window_bins(span);
    const int64_t record = heard->heard - 2 * heard->reach,
                  length = min64(record, SENTINEL_HISTORY);
    for (int64_t i = 0; i < heard->zones * bins; i++)
        allowed[i] = length < SHORTEST_RECORD ? 0 : INFINITY;
    if (length < SHORTEST_RECORD)
        return SONOPOD_OK;
    pool memory = {0};
    hearing self = {.shape = shape,
                    .span = span,
                    .left = fold_for(span->left),
                    .right = fold_for(span->right),
                    .bins = bins,
                    .decimation = decimation,
                    .first = heard->heard - heard->reach - length,
                    .length = length,
                    .record = max64(record, expected - 2 * heard->reach),
                    .signals = NEW(&memory, SENTINELS * length, double),
                    .stride = length,
                    .density = NEW(&memory, SENTINELS * length, double)};
    periodogram_init(&memory, min64(length, BAND_LENGTH), 12, &self.bands);
    periodogram_init(&memory, length, 6.5, &self.lines);
    periodogram_init(&memory, max64(8, min64(length / 16 * 2, SHORT_GLIMPSE)), 10,
                     &self.glimpses[0]);
    periodogram_init(&memory, min64(length / 4 * 2, LONGEST_GLIMPSE), 12, &self.glimpses[1]);
    memory.failed |= !self.left || !self.right;
    const sonopod_status status = pool_status(&memory);
    for (int64_t left_out = -1; !status && left_out < (heard->zones > 1 ? heard->zones : 0);
         left_out++) {
        double limits[MAX_WINDOW] = {0};
        mix_zones(&self, heard, left_out);
        allow(&self, limits);
        for (int64_t i = 0; i < heard->zones * bins; i++)
            if (i / bins != left_out)
                allowed[i] = fmin(allowed[i], limits[i % bins]);
    }
    pool_free(&memory);
    return status;
}
