/* The spectra and levels of all observers. */
#pragma once

#include "acoustics/spectra.h"

typedef enum { WHOLE_SIGNAL, TONAL, BROADBAND, SPLITS } split;
typedef enum { OVERALL, OVERALL_A, OF_THICKNESS, OF_LOADING, OF_TONAL, OF_BROADBAND, TOTALS } total;

typedef struct {
    sonopod_signal part;    /* what lies in the time range */
    double *series[SPLITS]; /* [part.samples] */
    double *psd[SPLITS];    /* [bins] */
    double *spl, *bands;    /* dB, [bins] and [bands] */
    double *bands_a;        /* the same with A-weighting */
    double *harmonics;      /* dB */
    double totals[TOTALS];  /* dB */
} observer_levels;

typedef struct {
    pool memory;
    const sonopod_sound *sound;
    sonopod_spectrum_settings settings;
    int64_t length, bins; /* of Welch's segments */
    int64_t band_length;  /* of the longer segments that the bands come from */
    int64_t first_band, bands;
    int64_t harmonics; /* 0 without a shaft speed */
    double *a_weights; /* for the power in the bins of band_length */
    observer_levels *observers;
    welch_plan for_psd, for_bands;
} levels;

/* Free levels->memory also after a failure. */
sonopod_status compute_levels(const sonopod_sound *sound, const sonopod_spectrum_settings *settings,
                              levels *result);

/* The base-ten third octaves of IEC 61260-1: band 30 is 1 kHz, and its edges are 29.5 and 30.5. */
double band_frequency(double band);

/* Of a mean square pressure. Silence reads -300 dB. */
double decibels(double mean_square);
