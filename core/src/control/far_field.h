#pragma once

#include "control/sentinels.h"
#include "spectra/bands.h"

/* The latest signals at one shell's sentinels, from one choice of zones. */
typedef struct {
    const layout *shape;
    const window *span;
    int bins;
    int64_t first, length; /* of `signals` */
    int64_t record;    /* samples of the whole surface's sound so far, or that are sure to come */
    int may_be_long;   /* it may come to have more than one segment of the analysis */
    int is_close;      /* the shell lies within a radius of the faces */
    double decimation; /* input steps per sample */
    double *signals;   /* [SENTINELS][length] */
    double *density;   /* [SENTINELS][stride] */
    int64_t stride;
    periodogram bands, lines;
    double quiet_ratio; /* the window's quietest moment against the usual level, at most 1 */
    /* Of the bands that count on the shell analysed before, the quietest direction over the mean;
     * 0 for the others. */
    double quiet_nearer[MAX_BANDS];
} far_field;

static inline double bin_frequency(const far_field *self, double bin)
{
    return (bin + 0.5) / (2.0 * self->bins);
}

/* quiet_intervals.c: sets `quiet_ratio`, and the same for each bin in factors [bins]. */
sonopod_status find_quiet_intervals(far_field *self, double *factors);

/* coherence.c: for each band, about one over the number of independent sources that are heard. */
void find_coherence(far_field *self, const band_set *bands, double *coherence);
