/* How much a signal's power between two frequencies would differ in another record of its length.
 *
 * One Hann spectrum of the whole signal is split into steady tones and Gaussian noise, for which
 * that variance is known. The band's power against time gives a second, rougher figure, which takes
 * over where it is clearly larger: for bursts, drifts and narrow peaks of noise. */
#pragma once

#include "spectra/spectra.h"

/* The variance of a power under Hann's window, over that with equal weights. */
#define HANN_VARIANCE (35.0 / 18)

/* Bin k is at k / length of the sample rate. Powers are mean squares. */
typedef struct {
    int64_t length, bins;
    fftw_complex *amplitude;
    double *power;
    double *noise, *tone; /* what is expected of noise, and what a tone adds */
    int64_t *peak;        /* for a tone's bin, the bin of its peak */
    double *work;
} fine_spectrum;

/* Of the middle plan->length samples. Fills `amplitude` and `power`. */
sonopod_status fine_spectrum_of(pool *memory, const welch_plan *hann, const double *signal,
                                int64_t samples, fine_spectrum *self);

/* Fills the rest, below the bin `end`. */
void find_tones(fine_spectrum *self, int64_t end);

/* The variance that the record's ends give its power, by cutting the beats of neighbouring tones.
 */
double unfinished_beats(const fine_spectrum *self);

/* Variances over the squared power, for equal weights on `length` samples. */
typedef struct {
    double power;
    double variance; /* falls as 1 / length */
    double ripple;   /* from tones' unfinished cycles; falls as 1 / length^2 */
    double unseen;   /* from noise that is slower than the record; falls likewise */
    double carrier;  /* the share of `power` that `variance` comes from: a hump, not its floor */
    double freedom;  /* degrees of it in `variance` */
    double leaked;   /* the share of `power` that tones beside an edge have moved across it */
} scatter;

/* From bin `low` to `high`, where bin k reaches from k - 1/2 to k + 1/2. `weights` is NULL, or
 * [bins] for the power. */
scatter scatter_between(const fine_spectrum *self, double low, double high, const double *weights);
