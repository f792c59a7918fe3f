#include "control/allowance.h"

#include <math.h>
#include <string.h>

#include "control/far_field.h"

enum { SHORTEST_RECORD = 16 };

/* From the promise. */
#define DEFAULT_TOLERANCE 0.1 /* dB; the narrowband limit goes with a tighter one only */
#define DB_PER_POWER 4.343    /* 10 / ln 10: a small relative change of power, in dB */
#define DB_PER_AMPLITUDE 8.686

/* From the analysis windows; tests/benchmark/promise_constants.py derives the first four. One
 * window of T samples averages like T / WINDOW_LOSS equally weighted ones, and Welch's overlapping
 * segments like WELCH_GAIN T - WELCH_LOSS or more. At LINE_SHARE, the error's share of a line's
 * level, 1.4% of the lines miss by 0.5 dB, where the promise allows 2%. */
#define WINDOW_LOSS 2.8
#define WELCH_GAIN 0.9
#define WELCH_LOSS 900
#define LINE_SHARE 1.1e-3
#define LINE_BETA 6.5 /* Kaiser's window is then close to Hann's, under which lines are judged */
#define LINE_MAIN_LOBE 2.5 /* bins to each side */
#define SIDE_LOBE_DECAY 16 /* of a coefficient's error power from bin to bin: 12 dB */

/* Margins. These are choices and not derived; tests/e2e/test_promise.py shows that they suffice. */
#define DEVIATIONS 2.5       /* from a band's rms error to the tolerance */
#define SHORT_DEVIATIONS 1.5 /* more in a short record, whose levels dip in many directions */
#define MOST_AVERAGED 2048   /* samples: a longer record may be loud only this long */
#define AVERAGED_SHARE 0.5   /* of a record: the most that a level averages over */
#define UNSEEN_DIP 2         /* the weakest sentinel over the weakest direction */
#define UNSEEN_FALL 1e-3     /* from the lowest band to those below it */
#define CROWDED_DIP 4        /* as that where all are alike: the worst of hundreds is 4 rms out */
#define BIAS_SHARE 0.5       /* of the tolerance, for what is rounded to zero */
#define LARGEST_BIASED_TOLERANCE 0.3 /* dB: a wider one allows no more of that */
#define WAVEFORM_ERROR 2.5e-5        /* (0.5% per dB of tolerance)^2, from any one bin */
#define COEFFICIENT_SPREAD 0.75      /* bins to each side that carry most of its error */
#define FAINT_LEVEL 0.25             /* of the range's floor: below it, the limit rises */
#define FAINT_ERROR 3e-3             /* of that floor: the most that it rises to */
#define QUIET_DIRECTIVITY 4          /* an interval this much quieter may radiate otherwise */
#define FAINTEST_LINE 3e-7           /* 5 dB below PROMISED_RANGE, since lines scatter */
#define FEW_LINES 80                 /* with this many, LINE_SHARE is halved */
#define OPENING_SLOPE 30             /* above fmax, decades of error per fmax */
#define OPENING_DECADES 2.5
#define LOUD_SPOTS 3.5     /* of a single source's error near the faces, beyond its mean */
#define COHERENT_SHARE 0.7 /* of the power at which an error in phase uses up the tolerance */

/* Each sentinel's spectrum over its latest samples. */
static void latest_spectra(far_field *self, periodogram *analysis)
{
    memset(self->density, 0, (size_t)(SENTINELS * self->stride) * sizeof(double));
    for (int64_t s = 0; s < SENTINELS; s++)
        periodogram_add(analysis, self->signals + (s + 1) * self->length - analysis->length,
                        self->density + s * self->stride);
}

static double quarter_resolution(const far_field *self)
{
    return 1 / fmin((double)self->record / 4, BAND_SEGMENT);
}

/* The loudest band that leaks to this frequency when a quarter of the record is analysed. What is
 * left of the mean leaks too, at any level. */
static double loudest_nearby(const far_field *self, const band_set *bands, const double *levels,
                             double frequency)
{
    const double lobe = 2 * BAND_MAIN_LOBE * quarter_resolution(self);
    double loudest = frequency < lobe ? INFINITY : 0;
    for (int i = 0; i < bands->count; i++)
        if (bands->edges[i] < frequency + lobe && bands->edges[i + 1] > frequency - lobe)
            loudest = fmax(loudest, levels[i]);
    return loudest;
}

/* The samples that a band's level is in effect averaged over: by one window, or by Welch's method.
 */
static double averaged_samples(int64_t record)
{
    const double samples = fmin((double)record, MOST_AVERAGED);
    return fmin(fmax(samples / WINDOW_LOSS, WELCH_GAIN * samples - WELCH_LOSS),
                AVERAGED_SHARE * samples);
}

/* The harmonic mean of the sentinels' powers over their mean. It is near the weakest only if many
 * directions are, and each of those is a further chance to miss. */
static double typical_weak_direction(const double *powers, double mean)
{
    double sum = 0;
    for (int s = 0; s < SENTINELS; s++)
        sum += 1 / fmax(powers[s] / fmax(mean, 1e-300), WEAKEST_DIRECTION);
    return SENTINELS / sum;
}

/* Noise of variance e per coefficient moves the level of a band of variance P, measured over T
 * samples, by 8.7 sqrt(e / (P T)) dB rms; and what is rounded to zero lowers it outright. An error
 * that follows the sound, with a share s of its power, moves it by up to 8.7 sqrt(s) dB for good.
 * All must stay within the tolerance in the quietest direction that counts. */
static void limit_by_bands(far_field *self, const double *quiet_ratios, double *allowed)
{
    const layout *shape = self->shape;
    const double resolution = 1.0 / (double)self->bands.length;
    const band_set bands = third_octaves(shape->step, 2.0 / BAND_SEGMENT, shape->fmax);
    double quiet[MAX_BANDS], crowded[MAX_BANDS], mean[MAX_BANDS] = {0}, loudest = 0;
    /* Whoever analyses the input at its own rate may not resolve the lowest bands, however loud. */
    const double lowest = (double)BAND_MAIN_LOBE / BAND_SEGMENT * fmin(self->decimation, 4);
    double coherence[MAX_BANDS];
    find_coherence(self, &bands, coherence);
    latest_spectra(self, &self->bands);
    for (int i = 0; i < bands.count; i++) {
        double least = INFINITY, powers[SENTINELS];
        for (int64_t s = 0; s < SENTINELS; s++) {
            powers[s] = band_power(&self->bands, self->density + s * self->stride, bands.edges[i],
                                   bands.edges[i + 1]);
            mean[i] += powers[s] / SENTINELS;
            least = fmin(least, powers[s]);
        }
        crowded[i] = typical_weak_direction(powers, mean[i]) / CROWDED_DIP;
        quiet[i] = fmax(least / UNSEEN_DIP / fmax(mean[i], 1e-300), WEAKEST_DIRECTION);
        if (bands.edges[i] > lowest)
            loudest = fmax(loudest, mean[i]);
    }
    const double deviations =
        DEVIATIONS + SHORT_DEVIATIONS * fmax(0, 1 - (double)self->record / BAND_SEGMENT);
    const double wander =
        pow(shape->tolerance / (DB_PER_AMPLITUDE * deviations), 2) * averaged_samples(self->record);
    const double bias =
        BIAS_SHARE * fmin(shape->tolerance, LARGEST_BIASED_TOLERANCE) / DB_PER_POWER;
    const double in_phase =
        COHERENT_SHARE *
        pow(fmin(shape->tolerance, LARGEST_BIASED_TOLERANCE) / DB_PER_AMPLITUDE, 2);
    for (int i = 0; i < bands.count; i++) {
        const double width = 2 * (bands.edges[i + 1] - bands.edges[i]),
                     floor_level = PROMISED_RANGE * loudest * self->quiet_ratio;
        /* A band that fades below the range on its way out still counts between the shells, and is
         * as uneven there as near the surface. */
        const double nearer = self->quiet_nearer[i];
        self->quiet_nearer[i] = mean[i] >= floor_level ? quiet[i] : 0;
        if (nearer > 0 && mean[i] < floor_level)
            quiet[i] = fmax(fmin(quiet[i], nearer), quiet[i] * mean[i] / floor_level);
        /* Close to the faces, a single source's error has loud spots. Many even them out. */
        const double weak = fmin(quiet[i], crowded[i]),
                     spots = 1 + (self->is_close ? LOUD_SPOTS * pow(coherence[i], 4) : 0),
                     steady = fmin(quiet[i] * bias, weak * in_phase / (spots * coherence[i]));
        const double strict = fmax(mean[i], floor_level) * fmin(weak * wander, steady / width);
        /* Levels forgive more than a tone's waveform does. */
        const double waveform = WAVEFORM_ERROR * pow(shape->tolerance, 2) * loudest * self->bins;
        /* A coefficient's error reaches its neighbours, and the analysis leaks past a band's edges.
         */
        const double spread = COEFFICIENT_SPREAD / self->bins + resolution;
        const double low = i == 0 ? 0 : bands.edges[i] - spread;
        const double high = i == bands.count - 1 ? 1 : bands.edges[i + 1] + spread;
        /* Below the lowest band, the sound of a long record may fall away unseen. */
        if (i == 0 && self->may_be_long)
            allowed[0] = fmin(allowed[0], fmax(UNSEEN_FALL * mean[0], floor_level) *
                                              WEAKEST_DIRECTION * wander);
        for (int b = 0; b < self->bins; b++) {
            if (bin_frequency(self, b) <= low || bin_frequency(self, b) >= high)
                continue;
            /* A band well below the promise's 60 dB only has to stay there. */
            const double level =
                fmax(mean[i], loudest_nearby(self, &bands, mean, bin_frequency(self, b)));
            const double faint = pow(fmin(FAINT_LEVEL * floor_level / fmax(level, 1e-300), 1e3), 3);
            const double limit =
                nearer > 0 ? strict
                           : fmax(strict, fmin(faint * strict, FAINT_ERROR * floor_level / width));
            /* A quiet interval may have weaker directions than the average spectrum shows. */
            allowed[b] =
                fmin(allowed[b], fmin(limit * fmax(WEAKEST_DIRECTION / quiet[i],
                                                   fmin(QUIET_DIRECTIVITY * quiet_ratios[b], 1)),
                                      waveform));
        }
    }
}

/* A line of a periodogram misses by 0.5 dB with a chance that goes with the error over its level.
 * So the harmonic mean of the lines that count sets the limit, and the floor between tones rules.
 */
static void limit_by_lines(far_field *self, double *allowed)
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
        for (int64_t s = 0; mean[i] > FAINTEST_LINE * loudest && s < SENTINELS; s++) {
            const double lift = fmax(1, PROMISED_RANGE * loudest / mean[i]);
            risk[i] +=
                1 / (lift * (self->density[s * self->stride + i] + WEAKEST_DIRECTION * mean[i]) *
                     SENTINELS);
        }
    /* Of few lines, a few misses by chance are a large share. */
    double lines = 1;
    for (int64_t i = 0; (double)i <= top * padded; i++)
        lines += (mean[i] > PROMISED_RANGE * loudest) * (double)self->length / padded;
    const double share = LINE_SHARE * pow(fmin(self->shape->tolerance / DEFAULT_TOLERANCE, 1), 2) /
                         (1 + pow(FEW_LINES / lines, 2));
    const double spread = fmax(LINE_MAIN_LOBE, padded / self->bins);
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

static sonopod_status allow(far_field *self, double *allowed)
{
    double quiet_ratios[MAX_WINDOW] = {0};
    TRY(find_quiet_intervals(self, quiet_ratios));
    for (int b = 0; b < self->bins; b++)
        allowed[b] = INFINITY;
    limit_by_bands(self, quiet_ratios, allowed);
    limit_by_lines(self, allowed);
    /* Short analyses take in a little from above fmax, so the allowance opens gradually there. */
    const double top = self->shape->fmax * self->shape->step + 1.0 / self->bins +
                       LINE_MAIN_LOBE * quarter_resolution(self);
    for (int b = 0; b < self->bins; b++)
        allowed[b] *= quiet_ratios[b] *
                      pow(10, fmin(fmax(bin_frequency(self, b) / top - 1, 0) * OPENING_SLOPE,
                                   OPENING_DECADES));
    /* The window's side lobes carry a coefficient's error further. */
    for (int b = 1; b < self->bins; b++)
        allowed[b] = fmin(allowed[b], SIDE_LOBE_DECAY * allowed[b - 1]);
    for (int b = self->bins - 2; b >= 0; b--)
        allowed[b] = fmin(allowed[b], SIDE_LOBE_DECAY * allowed[b + 1]);
    return SONOPOD_OK;
}

static void mix_zones(far_field *self, const pressure_history *history, int shell, int64_t left_out)
{
    memset(self->signals, 0, (size_t)(SENTINELS * self->length) * sizeof(double));
    for (int64_t zone = 0; zone < history->zones; zone++)
        for (int s = 0; zone != left_out && s < SENTINELS; s++) {
            const double *signal =
                history_at(history, zone, shell * SENTINELS + s) + self->first - history->first;
            for (int64_t i = 0; i < self->length; i++)
                self->signals[s * self->length + i] += signal[i];
        }
}

typedef struct {
    far_field common;
    const pressure_history *history;
    team ranks;
    double *limits; /* [choices][SHELLS][bins] */
} allowing;

static sonopod_status allow_for_choice(void *context, int64_t choice, int thread)
{
    (void)thread;
    const allowing *job = context;
    if (choice % team_size(job->ranks) != team_rank(job->ranks))
        return SONOPOD_OK;
    pool memory = {0};
    far_field self = job->common;
    self.signals = NEW(&memory, SENTINELS * self.length, double);
    self.density = NEW(&memory, SENTINELS * self.stride, double);
    periodogram_init(&memory, min64(self.length, BAND_SEGMENT), BAND_BETA, &self.bands);
    periodogram_init(&memory, self.length, LINE_BETA, &self.lines);
    sonopod_status status = pool_status(&memory);
    for (int shell = NEAR_SHELL; !status && shell >= FAR_SHELL; shell--) {
        self.is_close = shell == NEAR_SHELL && self.shape->nearest < self.shape->radius;
        mix_zones(&self, job->history, shell, choice - 1);
        status = allow(&self, job->limits + (choice * SHELLS + shell) * self.bins);
    }
    pool_free(&memory);
    return status;
}

/* A zone's error must suit every choice that has the zone, on both shells. */
static void combine(const double *limits, int64_t zones, int64_t bins, double *allowed,
                    double *slack)
{
    for (int64_t i = 0; i < SHELLS * bins; i++)
        slack[i] = INFINITY;
    for (int64_t i = 0; i < zones * bins; i++) {
        double own[SHELLS] = {INFINITY, INFINITY};
        for (int64_t j = 0; j < zone_choices(zones) * SHELLS; j++)
            if (j / SHELLS - 1 != i / bins)
                own[j % SHELLS] = fmin(own[j % SHELLS], limits[j * bins + i % bins]);
        allowed[i] = fmin(own[FAR_SHELL], own[NEAR_SHELL]);
        for (int shell = 0; shell < SHELLS; shell++)
            slack[shell * bins + i % bins] =
                fmin(slack[shell * bins + i % bins],
                     own[shell] > allowed[i] && allowed[i] > 0 ? own[shell] / allowed[i] : 1);
    }
}

sonopod_status find_allowance(const pressure_history *history, const stream *acoustic,
                              const window *span, double decimation, double *allowed, double *slack)
{
    const int bins = window_bins(span);
    const int64_t record = history->radiated - 2 * history->reach,
                  length = min64(record, SENTINEL_HISTORY), choices = zone_choices(history->zones);
    pool memory = {0};
    allowing job = {{.shape = acoustic->shape,
                     .span = span,
                     .bins = bins,
                     .decimation = decimation,
                     .first = history->radiated - history->reach - length,
                     .length = length,
                     .record = max64(record, acoustic->expected - 2 * history->reach),
                     .may_be_long = acoustic->expected == 0 || acoustic->expected > BAND_SEGMENT,
                     .stride = length},
                    history,
                    acoustic->ranks,
                    NEW(&memory, choices * SHELLS * bins, double)};
    sonopod_status status = pool_status(&memory);
    if (!status && length >= SHORTEST_RECORD)
        status = parallel_for(choices, allow_for_choice, &job);
    status = team_agree(acoustic->ranks, status);
    if (!status) {
        team_sum(acoustic->ranks, job.limits, choices * SHELLS * bins);
        combine(job.limits, history->zones, bins, allowed, slack);
    }
    pool_free(&memory);
    return status;
}
