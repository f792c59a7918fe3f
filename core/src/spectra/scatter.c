#include "spectra/scatter.h"

#include <cblas.h>
#include <math.h>
#include <string.h>

#include "kernels/lags.h"

enum { FEWEST_LAGS = 4, MOST_LAGS = 32 };
enum { NEAREST_REACH = 16, WIDEST_REACH = 64 }; /* of the median, in bins to each side */
enum { MAIN_LOBE = 2, SHOULDER = 3 };
#define TONE_RISE 12.0      /* over the noise, which gets there in one bin of 160,000 */
#define BEAT_RISE 12.0      /* of one lag over those before it */
#define HUMP_DOUBT 1.5      /* over the root of the bins: what their squares show by chance */
#define FREEDOM_PER_LAG 0.8 /* two parts of a number, less what neighbours share under Hann */
#define DRIFT_RISE 10.0     /* over what the noise under a tone makes of its slope and bend */
#define DRIFT_DOUBT 10.0    /* Student's 97.5% point for those two, over the normal one, squared */
#define MODEL_FREEDOM 60.0  /* of the median, roughly */

/* How Hann's window correlates the amplitudes of bins 0, 1 and 2 apart. */
static const double NEIGHBOURS[] = {1, -2.0 / 3, 1.0 / 6};

sonopod_status fine_spectrum_of(pool *memory, const welch_plan *hann, const double *signal,
                                int64_t samples, fine_spectrum *self)
{
    const int64_t length = hann->length, bins = length / 2 + 1;
    *self = (fine_spectrum){length,
                            bins,
                            .amplitude = NEW(memory, bins, fftw_complex),
                            .power = NEW(memory, bins, double),
                            .noise = NEW(memory, bins, double),
                            .tone = NEW(memory, bins, double),
                            .peak = NEW(memory, bins, int64_t),
                            .work = NEW(memory, 2 * bins, double)};
    TRY(pool_status(memory));
    signal += (samples - length) / 2;
    apply_taper(hann->window, signal, sum_of(signal, length) / (double)length, length, self->work);
    fftw_execute_dft_r2c(hann->forward, self->work, self->amplitude);
    const double scale = sqrt(2 / (double)length);
    for (int64_t k = 0; k < bins; k++)
        self->amplitude[k] *= k ? scale : scale * M_SQRT1_2;
    add_squared_moduli((const double *)self->amplitude, bins, 1, self->power);
    return SONOPOD_OK;
}

/* Selection by partitions that need no branch. */
static double median_of(const double *values, int64_t count)
{
    double own[2 * WIDEST_REACH + 1];
    own[0] = 0;
    memcpy(own, values, (size_t)count * sizeof *own);
    for (int64_t low = 0, end = count; end - low > 1;) {
        const double pivot = own[(low + end) / 2];
        own[(low + end) / 2] = own[end - 1];
        int64_t below = low;
        for (int64_t i = low; i < end - 1; i++) {
            const double value = own[i];
            own[i] = own[below], own[below] = value;
            below += value < pivot;
        }
        own[end - 1] = own[below], own[below] = pivot;
        low = below <= count / 2 ? below + 1 : low;
        end = below >= count / 2 ? below : end;
    }
    return own[count / 2];
}

/* A running median, which follows any slope and passes under tones. */
static void find_noise(const fine_spectrum *self, int64_t end)
{
    for (int64_t k = 0, before = 0; before < end - 1;) {
        const int64_t wanted = min64(NEAREST_REACH + k / 8, WIDEST_REACH),
                      reach = min64(min64(wanted, k), max64(end - 1 - k, NEAREST_REACH / 2)),
                      count = min64(2 * reach + 1, (end - 1) | 1),
                      first = min64(k - reach, end - count);
        const int64_t taken = min64(count, end - max64(first, 0));
        self->noise[k] = median_of(self->power + max64(first, 0), taken) / M_LN2;
        for (int64_t j = before + 1; j < k; j++)
            self->noise[j] = self->noise[before] + (self->noise[k] - self->noise[before]) *
                                                       (double)(j - before) / (double)(k - before);
        before = k;
        k = min64(k + max64(1, min64(reach, k / 4)), end - 1);
    }
}

/* Times the share of the bin that lies from `low` to `high`. */
static double weight_of(int64_t k, double low, double high, const double *weights)
{
    const double from = (double)k - 0.5, to = (double)k + 0.5;
    return ((high < to ? high : to) - (low > from ? low : from)) * (weights ? weights[k] : 1);
}

/* The spectrum of a band's power against time is the band's own spectrum correlated with itself.
 * Near 0 Hz it is the variance of the mean power. Fills means[m] with its mean up to lag m, and
 * returns the last lag before a beat between tones, which is no scatter. */
static int64_t power_spectrum(const double *real, const double *imaginary, int64_t count,
                              int64_t lags, double *means)
{
    double whole[2], sum = 0, seen = 0;
    lagged_product(real, imaginary, count, 0, whole);
    for (int64_t m = 1; m <= lags; m++) {
        /* What the window alone gives is taken out, and a part of the scatter goes with it. */
        static const double kept[] = {0, 0.16, 0.79};
        double at[2];
        lagged_product(real, imaginary, count - m, m, at);
        at[0] -= m <= MAIN_LOBE ? NEIGHBOURS[m] * whole[0] : 0;
        const double value = (at[0] * at[0] + at[1] * at[1]) / HANN_VARIANCE,
                     weight = (m <= MAIN_LOBE ? kept[m] : 1) * (1 - (double)m / (double)count);
        if (m > MAIN_LOBE + 1 && value * seen > BEAT_RISE * weight * sum)
            return max64(m - 2, MAIN_LOBE);
        sum += value, seen += weight;
        means[m] = sum / seen;
    }
    return lags;
}

/* Raises the variance, here not over the squared power, to what the power against time shows. Fewer
 * lags see slower changes, but need a larger excess to be believed. Returns the variance that the
 * slowest change shows beyond the faster ones. */
static double raise_to_observed(const fine_spectrum *self, double low, double high,
                                const double *weights, int64_t most_lags, scatter *result)
{
    const int64_t first = (int64_t)(low + 0.5), count = (int64_t)ceil(high + 0.5) - first;
    if (count < 2 * FEWEST_LAGS)
        return 0;
    double *real = self->work, *imaginary = self->work + count, means[MOST_LAGS + 1] = {0};
    for (int64_t i = 0, k = first; i < count; i++, k++) {
        const double weight = weight_of(k, low, high, weights),
                     gain = weight == 1 ? 1 : sqrt(weight);
        real[i] = gain * creal(self->amplitude[k]), imaginary[i] = gain * cimag(self->amplitude[k]);
    }
    int64_t lags = power_spectrum(real, imaginary, count, min64(most_lags, count / 2), means);
    double doubt = 3; /* standard deviations; less once the sound is known to be unsteady */
    do {
        const double freedom = FREEDOM_PER_LAG * (double)lags;
        if (means[lags] > (1 + doubt * sqrt(2 / freedom)) * result->variance)
            result->variance = means[lags], result->freedom = 1.5 * freedom, doubt = 0.5;
        lags /= 2;
    } while (lags >= FEWEST_LAGS);
    return means[1] - means[MAIN_LOBE + 1];
}

/* A spike on a hump of noise stands out of the median, which passes under both, but not out of the
 * bins beside it. Those of another tone count only as far as noise could reach. */
static int tops_a_hump(const fine_spectrum *self, int64_t first, int64_t end, int64_t limit)
{
    double top = 0, beside = 0, bins = 0;
    for (int64_t k = max64(first - SHOULDER, 0); k < min64(end + SHOULDER, limit); k++)
        if (k < first || k >= end)
            beside += fmin(self->power[k], TONE_RISE * self->noise[k]), bins++;
        else
            top = fmax(top, self->power[k]);
    return top * bins < TONE_RISE * beside;
}

/* A peak from bin `first` to before `end` is a tone as far as its power is steady. */
static void split_peak(const fine_spectrum *self, int64_t first, int64_t end, int64_t limit)
{
    const double count = (double)(end - first), power = sum_of(self->power + first, end - first),
                 noise = sum_of(self->noise + first, end - first) / count;
    const double expected = 2 * power * noise;
    scatter found = {.variance = expected};
    const double drift =
        raise_to_observed(self, (double)max64(first - MAIN_LOBE, 0) - 0.5,
                          (double)min64(end + MAIN_LOBE, limit) - 0.5, NULL, FEWEST_LAGS, &found);
    /* Noise that is narrower than a bin shows only as a drift, and may drift much further. This
     * share of each bin, as noise, gives that variance. */
    const double squares = cblas_ddot((int)count, self->power + first, 1, self->power + first, 1),
                 drifting = drift > DRIFT_RISE * expected ? DRIFT_DOUBT * drift / (2 * squares) : 0;
    const int is_noise = drifting >= 1 || tops_a_hump(self, first, end, limit) ||
                         (8 * count * found.variance > power * power && found.variance > expected);
    for (int64_t k = first; k < end; k++) {
        if (is_noise) {
            self->noise[k] = self->power[k];
            continue;
        }
        if (found.variance > expected)
            self->noise[k] = fmax(self->noise[k], found.variance / (2 * power));
        self->noise[k] = fmax(self->noise[k], drifting * self->power[k]);
        self->tone[k] = fmax(self->power[k] - self->noise[k], 0);
        self->peak[k] = k > first && self->power[k - 1] > self->power[k] ? self->peak[k - 1] : k;
    }
    for (int64_t k = end - 2; !is_noise && k >= first; k--)
        if (self->peak[k] == k && self->power[k + 1] > self->power[k])
            self->peak[k] = self->peak[k + 1];
}

static int stands_out(const fine_spectrum *self, int64_t k)
{
    return self->power[k] > TONE_RISE * self->noise[k];
}

void find_tones(fine_spectrum *self, int64_t end)
{
    find_noise(self, end);
    for (int64_t k = 0, done = 0; k < end; k++) {
        if (!stands_out(self, k))
            continue;
        const int64_t first = max64(k - 1, done);
        while (k < end && stands_out(self, k))
            k++;
        done = min64(k + 1, end);
        split_peak(self, first, done, end);
    }
}

double unfinished_beats(const fine_spectrum *self)
{
    double sum = 0, power[2] = {0}; /* of this tone so far, and of the one before */
    int64_t peak[2] = {0};
    for (int64_t k = 0; k < self->bins; k++) {
        if (!(self->tone[k] > 0))
            continue;
        if (self->peak[k] != peak[0])
            power[1] = power[0], peak[1] = peak[0], power[0] = 0, peak[0] = self->peak[k];
        power[0] += self->tone[k];
        sum += self->tone[k] * power[1] / pow(M_PI * (double)max64(peak[0] - peak[1], 1), 2);
    }
    return sum;
}

/* What tones have put on the other side of this edge from their peak. */
static double leaked_across(const fine_spectrum *self, double edge)
{
    const int64_t at = (int64_t)(edge + 0.5);
    double sum = 0;
    for (int64_t k = max64(at - NEAREST_REACH, 0); k < min64(at + NEAREST_REACH, self->bins); k++) {
        const double below = fmax(0, fmin(1, edge - (double)k + 0.5));
        sum += self->tone[k] * ((double)self->peak[k] < edge ? 1 - below : below);
    }
    return sum;
}

typedef struct {
    double factor; /* on the variance of an even spread, if the bins show more than chance */
    double power;  /* of the even spread that has the same variance and skew */
} hump;

/* The running median flattens a hump of some ten bins, whose power scatters more than an even
 * spread's. The squares and cubes of the bins show it. */
static hump find_hump(const fine_spectrum *self, double low, double high, const double *weights)
{
    double power = 0, squares = 0, cubes = 0, noise = 0, noise_squares = 0;
    for (int64_t k = (int64_t)(low + 0.5); (double)k - 0.5 < high; k++) {
        /* Peaks have their own noise. Any other bin's nth power is n! times that of its mean. */
        const int in_peak = self->tone[k] > 0 || self->noise[k] == self->power[k];
        const double weight = weight_of(k, low, high, weights), expected = weight * self->noise[k],
                     own = in_peak ? expected : weight * self->power[k];
        power += own, squares += own * own * (in_peak ? 1 : 0.5);
        cubes += own * own * own * (in_peak ? 1 : 1.0 / 6);
        noise += expected, noise_squares += expected * expected;
    }
    const double even = noise_squares / (noise * noise), factor = squares / (power * power) / even;
    return (hump){factor > 1 + HUMP_DOUBT * sqrt(even) ? factor : 1, squares / cubes * squares};
}

/* A record's mean takes the noise that is slower than the record with it. That may be as strong as
 * the slowest noise that is left. */
static double slowest_noise(const fine_spectrum *self, double high, const double *weights)
{
    double sum = 0;
    for (int64_t k = 0; k <= MAIN_LOBE && (double)k - 0.5 < high; k++)
        sum += weight_of(k, -0.5, high, weights) * (self->power[k] - self->tone[k]);
    return sum;
}

scatter scatter_between(const fine_spectrum *self, double low, double high, const double *weights)
{
    scatter result = {.freedom = MODEL_FREEDOM};
    double expected = 0, ripple = 0, with_tones = 0, before[2] = {0};
    for (int64_t k = (int64_t)(low + 0.5); (double)k - 0.5 < high; k++) {
        const double weight = weight_of(k, low, high, weights), noise = weight * self->noise[k],
                     tone = weight * self->tone[k];
        const double shared = noise + 2 * (NEIGHBOURS[1] * NEIGHBOURS[1] * before[0] +
                                           NEIGHBOURS[2] * NEIGHBOURS[2] * before[1]);
        result.power += weight * self->power[k];
        result.variance += noise * (shared / HANN_VARIANCE + 2 * tone);
        with_tones += 2 * noise * tone;
        expected += noise + tone;
        ripple += tone > 0 ? tone / (4 * M_PI * (double)max64(k, 1)) : 0;
        before[1] = before[0], before[0] = noise;
    }
    if (!(expected > 0 && result.power > 0))
        return (scatter){.variance = NAN, .freedom = MODEL_FREEDOM};
    /* The error of the noise's level cancels, but for the noise under tones. */
    result.freedom /= fmax(pow(with_tones / result.variance, 2), 0.01);
    const hump shape = find_hump(self, low, high, weights);
    const double of_noise = shape.factor * (result.variance - with_tones);
    result.variance = of_noise + with_tones;
    /* What tones add to the variance has no skew. */
    result.carrier = fmin(shape.power / result.power * pow(result.variance / of_noise, 2), 1);
    result.variance *= pow(result.power / expected, 2);
    raise_to_observed(self, low, high, weights, MOST_LAGS, &result);
    result.variance /= result.power * result.power;
    result.ripple = pow(ripple / expected, 2);
    result.unseen = low < 0 ? pow(slowest_noise(self, high, weights) / result.power, 2) : 0;
    result.leaked =
        weights ? 0 : (leaked_across(self, low) + leaked_across(self, high)) / result.power;
    return result;
}
