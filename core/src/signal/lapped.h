/* The lapped transform in time (an MDCT), in its two orthogonal steps: fold the samples around
 * each boundary between windows, then take a DCT-IV of each window, backwards in time. A record's
 * two ends are boundaries without a fold. The transform sees the samples mirrored oddly at the
 * start, where the reference has made them zero, and evenly at the end: neither makes a jump.
 *
 * The arithmetic is in double precision. A wake's slow sources can stand 130 dB above the error
 * allowed at the top of the band, and rounding in time spreads over all frequencies. */
#pragma once

#include "base/base.h"
#include "signal/fft.h"

enum { MAX_WINDOW = 2048, MOST_PADDING = 80 };

typedef struct {
    int64_t first;
    int samples;
    int left, right; /* samples folded on each side of its two boundaries */
    int padded;      /* it is a last window, and has room for a smooth end */
} window;

/* The number of coefficients. Bin b is at (b + 1/2) / (2 bins) of the sample rate. */
int window_bins(const window *span);

/* Sample j after a boundary and sample j before it turn by an angle with this cosine and sine. */
typedef struct {
    int radius;
    double cosine[MAX_WINDOW / 2], sine[MAX_WINDOW / 2];
} fold;

/* Made once and shared, like the transforms; NULL if memory runs out. */
const fold *fold_for(int radius);

/* In place; `after` is the first row past the boundary, in rows of `channels`. */
void fold_rows(const fold *self, double *after, int64_t channels);

/* The inverse, on one series. */
void unfold_series(const fold *self, double *after);

typedef struct {
    int length; /* even */
    fftw_plan plan;
    _Alignas(64) double before[2][MAX_WINDOW / 2],
        after[2][MAX_WINDOW / 2]; /* twiddles: real, imaginary */
} cosine_transform;

const cosine_transform *cosine_for(int length);

/* One series of the transform's length. */
void to_bins(const cosine_transform *self, const double *samples, float *bins);
void to_samples(const cosine_transform *self, const float *bins, double *samples);

/* All that turns a window's bins back into samples. */
typedef struct {
    const window *span;
    const cosine_transform *cosine;
    const fold *left, *right;
} lapped_window;

/* Its members are NULL if memory runs out. */
static inline lapped_window lapped_for(const window *span)
{
    return (lapped_window){span, cosine_for(window_bins(span)), fold_for(span->left),
                           fold_for(span->right)};
}

/* What one window adds to the series: samples [2 MAX_WINDOW], from its left overlap's start to one
 * past its right one's end. */
void to_overlapping_samples(const lapped_window *self, const float *bins, double *samples);

/* The bins of a series of ones. */
sonopod_status constant_bins(const window *span, float *constant);
