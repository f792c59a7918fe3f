#include "spectra/intervals.h"

#include <cblas.h>
#include <math.h>

#include "spectra/scatter.h"

enum { OF_PSD, OF_BANDS };
enum { FEWEST_BINS = 8, HARMONIC_REACH = 8 };
#define DB_PER_NEPER (10 / M_LN10)
#define NORMAL_95 1.96
#define RESCALING 0.06 /* beyond this miss of the total, the bands follow the flat spectrum */
#define LOUD_BAND 0.1  /* of the loudest */

static void find_overlaps(const welch_plan *plan, double *overlaps)
{
    for (int64_t j = 0; j < MOST_OVERLAPS && j * plan->hop < plan->length; j++)
        overlaps[j] = cblas_ddot((int)(plan->length - j * plan->hop), plan->window, 1,
                                 plan->window + j * plan->hop, 1);
}

sonopod_status plan_intervals(pool *memory, int64_t shortest, double fmax, const welch_plan *psd,
                              const third_octave_plan *bands, interval_plan *plan)
{
    int64_t length = shortest;
    while (length > 2 && fft_fast_length(length) != length)
        length--;
    *plan = (interval_plan){
        .top = fmin(fmax * bands->step, 0.5) * (double)length, .psd = psd, .bands = bands};
    bin_grid grid;
    TRY(make_bin_grid(memory, length, bands->step, &grid));
    plan->a_weights = grid.a_weights;
    find_overlaps(psd, plan->overlaps[OF_PSD]);
    find_overlaps(&bands->hann, plan->overlaps[OF_BANDS]);
    return plan_welch(memory, NULL, shortest, length, &plan->whole);
}

/* The variance of a mean over Welch's segments, over that of one. Their noise is correlated as the
 * windows overlap, and its power as the square of that. */
static double averaging(const welch_plan *plan, const double *overlaps, int64_t samples,
                        int exponent)
{
    const int64_t segments = (samples - plan->length) / plan->hop + 1;
    double sum = 1;
    for (int64_t j = 1; j < min64(segments, MOST_OVERLAPS); j++)
        sum += 2 * (1 - (double)j / (double)segments) * pow(overlaps[j], exponent);
    return sum / (double)segments;
}

/* Student's 97.5% point over the normal one, to 2% from 3 degrees of freedom on. */
static double student(double freedom)
{
    return 1 + 1.21 / freedom + 1.9 / (freedom * freedom);
}

/* A chi-square variable of this variance over its squared mean is within so many dB of its mean 95%
 * of the time, to 2% up to a variance of 1. */
static double half_width(double variance)
{
    return DB_PER_NEPER * NORMAL_95 * sqrt(variance) * (1 + 0.5 * fmin(variance, 2));
}

/* The ripple has no skew, and no part of the noise scatters by more than its own power. */
static double carrier_of(const scatter *of)
{
    const double skewed = of->variance + of->unseen, all = skewed + of->ripple;
    return fmin(fmax(of->carrier * pow(all / skewed, 2), sqrt(all)), 1);
}

/* What the whole gains, in dB, where this share of it gains so much. */
static double diluted(double gain, double share)
{
    return DB_PER_NEPER * log1p(share * expm1(gain / DB_PER_NEPER));
}

/* A hump that came out weak in this record may truly be many times stronger, whatever its floor. */
static double interval_of(const scatter *of)
{
    const double share = carrier_of(of),
                 own = half_width((of->variance + of->ripple + of->unseen) / (share * share)),
                 random = diluted(own, share) * student(of->freedom);
    return of->leaked >= 1 ? INFINITY : random - DB_PER_NEPER * log1p(-of->leaked);
}

/* The inverse of the interval, so that the growth is 1 where that is the wanted one. */
static double growth_for(const scatter *of, double wanted)
{
    const double share = carrier_of(of), own = diluted(wanted / student(of->freedom), 1 / share);
    double low = 0, high = pow(own / (DB_PER_NEPER * NORMAL_95), 2);
    for (int i = 0; i < 24; i++) {
        const double middle = (low + high) / 2;
        *(half_width(middle) > own ? &high : &low) = middle;
    }
    const double allowed = high * share * share, fast = of->ripple + of->unseen;
    return (of->variance + sqrt(of->variance * of->variance + 4 * allowed * fast)) / (2 * allowed);
}

static scatter scatter_in(const fine_spectrum *fine, int64_t samples, double low, double high,
                          const double *weights)
{
    scatter result = scatter_between(fine, low, high, weights);
    const double share = (double)fine->length / (double)samples;
    result.variance *= share, result.ripple *= share * share, result.unseen *= share * share;
    return result;
}

/* Hann's window hardly sees the signal's ends, which count fully in the level. What they add beyond
 * chance is an unfinished cycle of pulses, or a lone event. */
static double unexplained(const fine_spectrum *fine, const double *signal, int64_t samples,
                          const scatter *all)
{
    const double gap = log(variance_of(signal, samples) / sum_of(fine->power, fine->bins));
    return fmax(0, gap * gap - 9 * ((HANN_VARIANCE - 1) * all->variance + all->ripple));
}

/* A band is its share of Hann's spectrum, times the total with equal weights. So it has its own
 * scatter, and what the window adds to it and to all others. */
static scatter as_shared_out(scatter band, const scatter *all, double window_cost)
{
    const double share = band.power / all->power,
                 others = fmax(0, all->variance - band.variance * share * share);
    band.variance += window_cost * band.variance * pow(1 - share, 2) +
                     fmin(window_cost * others, RESCALING * RESCALING);
    band.ripple = all->ripple;
    return band;
}

static void of_bands(const interval_plan *plan, const fine_spectrum *fine, int64_t samples,
                     const scatter *all, double wanted, scatter *rows, intervals *to)
{
    const third_octave_plan *bands = plan->bands;
    const double window_cost = HANN_VARIANCE * (double)samples / (double)bands->hann.length *
                                   averaging(&bands->hann, plan->overlaps[OF_BANDS], samples, 2) -
                               1;
    double low = -0.5, loudest = 0;
    for (int64_t i = 0; i < bands->rows; i++) {
        const double high = fmin(bands->tops[i] * bands->step * (double)fine->length, plan->top);
        rows[i] = as_shared_out(scatter_in(fine, samples, low, high, NULL), all, window_cost);
        to->bands[i] = interval_of(rows + i);
        loudest = fmax(loudest, rows[i].power);
        low = high;
    }
    for (int64_t i = 1; i < bands->rows; i++)
        if (rows[i].power >= LOUD_BAND * loudest)
            to->growth_for_bands = fmax(to->growth_for_bands, growth_for(rows + i, wanted));
    const scatter weighted = scatter_in(fine, samples, -0.5, plan->top, plan->a_weights);
    scatter shared = weighted;
    shared.variance +=
        window_cost * fmax(0, weighted.variance - all->variance) +
        fmin(window_cost * fmax(0, all->variance - weighted.variance), RESCALING * RESCALING);
    shared.ripple = all->ripple;
    to->overall_a = interval_of(&shared);
}

static void of_psd(const interval_plan *plan, const fine_spectrum *fine, int64_t samples,
                   const double *psd, int64_t bins, double *errors)
{
    const double of_noise = averaging(plan->psd, plan->overlaps[OF_PSD], samples, 2),
                 with_tone = averaging(plan->psd, plan->overlaps[OF_PSD], samples, 1),
                 ratio = (double)fine->length / (double)plan->psd->length,
                 per_hertz = (double)fine->length * plan->bands->step, plain = half_width(of_noise);
    const int64_t last = (int64_t)plan->top;
    for (int64_t b = 0; b < bins; b++) {
        const int64_t at = min64((int64_t)((double)b * ratio + 0.5), last),
                      first = max64(0, at - (int64_t)(2 * ratio)),
                      end = min64(at + (int64_t)(2 * ratio), last) + 1;
        const double noise = fine->noise[at] * per_hertz;
        const int tonal = psd[b] > noise && sum_of(fine->tone + first, end - first) > 0;
        const int real = b == 0 || 2 * b == plan->psd->length;
        const double share = tonal ? noise / psd[b] : 1;
        errors[b] = tonal || real ? half_width((real ? 2 : 1) * share *
                                               (share * of_noise + 2 * (1 - share) * with_tone))
                                  : plain;
        errors[b] = psd[b] > 0 ? errors[b] : NAN;
    }
}

static void fill(double *values, int64_t count, double value)
{
    for (int64_t i = 0; i < count; i++)
        values[i] = value;
}

sonopod_status level_intervals(const interval_plan *plan, const double *signal, int64_t samples,
                               const double *psd, int64_t bins, double wanted, intervals *to)
{
    to->growth = to->growth_for_bands = NAN;
    if (plan->top < FEWEST_BINS) {
        to->overall = to->overall_a = INFINITY;
        fill(to->bands, plan->bands->rows, INFINITY);
        fill(to->psd, bins, INFINITY);
        return SONOPOD_OK;
    }
    pool memory = {0};
    fine_spectrum fine;
    scatter *rows = NEW(&memory, plan->bands->rows, scatter);
    const sonopod_status status = fine_spectrum_of(&memory, &plan->whole, signal, samples, &fine);
    if (!status) {
        find_tones(&fine, min64((int64_t)ceil(plan->top + 0.5), fine.bins));
        scatter all = scatter_in(&fine, samples, -0.5, plan->top, NULL);
        all.ripple += unfinished_beats(&fine) / (all.power * all.power);
        all.ripple += unexplained(&fine, signal, samples, &all);
        all.leaked = 0;
        to->overall = interval_of(&all);
        to->growth = growth_for(&all, wanted);
        of_bands(plan, &fine, samples, &all, wanted, rows, to);
        of_psd(plan, &fine, samples, psd, bins, to->psd);
    }
    pool_free(&memory);
    return status;
}

/* A harmonic's amplitude is off by the noise in one bin, which the bins around it show. */
static double harmonic_interval(const interval_plan *plan, const fine_spectrum *rest,
                                int64_t samples, double rate, int64_t order, double mean_square)
{
    const double cycles = rate * (double)samples;
    const int64_t at = llround((double)order * rate * (double)rest->length),
                  first = max64(at - HARMONIC_REACH, 1),
                  count = min64(at + HARMONIC_REACH, (int64_t)plan->top) + 1 - first;
    if (cycles < 2 || count < 3)
        return INFINITY;
    /* The phase average has taken one bin for each harmonic out of the rest. */
    const double left = (double)count - fmax(1, (double)count / cycles),
                 noise = sum_of(rest->power + first, count) / left * (double)rest->length /
                         (double)samples;
    const double share =
        NORMAL_95 * student(2 * left / HANN_VARIANCE + 2) * sqrt(noise / (2 * mean_square));
    return share >= 1 ? INFINITY : 2 * DB_PER_NEPER * atanh(share);
}

sonopod_status harmonic_intervals(const interval_plan *plan, const double *rest, int64_t samples,
                                  double rate, const double *mean_squares, int64_t count,
                                  double *errors)
{
    pool memory = {0};
    fine_spectrum fine;
    const sonopod_status status = fine_spectrum_of(&memory, &plan->whole, rest, samples, &fine);
    for (int64_t h = 0; !status && h < count; h++)
        errors[h] = harmonic_interval(plan, &fine, samples, rate, h + 1, mean_squares[h]);
    pool_free(&memory);
    return status;
}
