/* A stored model. It may be opened while a solver still writes it. */
#pragma once

#include "sonopod/source.h"

#ifdef __cplusplus
extern "C" {
#endif

/* How near to the surface's middle, in radii, an observer of a model may be. */
#define SONOPOD_NEAREST_RADII 1.3

typedef struct sonopod_model sonopod_model;

/* An unbroken part of a model. There are several if a run began without its checkpoint, or with
 * another surface or medium. */
typedef struct {
    double start, end;
    int64_t samples, restarts;
    const double *restart_times; /* [restarts] */
    int damaged;                 /* as far as that shows without verifying the checksums */
} sonopod_stretch;

typedef struct {
    int held;
    int64_t bytes, windows;
    int64_t modes, most_modes; /* of all tiles, and of the richest one */
    double error, rate_error;  /* a field's relative L2 error, and its time derivative's */
    double above_fmax;         /* the share of a field's variance that lay above fmax */
} sonopod_stream_info;

/* All but `bytes` and the stretches are of the latest stretch. The model owns the arrays. */
typedef struct {
    int format_version;
    int64_t bytes;
    int64_t stretches;
    const sonopod_stretch *stretch; /* [stretches], the earliest first */
    int64_t superseded;             /* starts still on disk that later ones have replaced */

    const sonopod_surface *surface;
    sonopod_medium medium;
    double step, fmax, tolerance, field_tolerance;
    int64_t tiles, emitters;
    int64_t steps;       /* input samples */
    double longest_step; /* above 0.4 / fmax, the top of the band was not resolved */
    double ratio;        /* float32 p, rho and U at every input sample, over the stretch's bytes */
    double band_error;   /* dB; the bound that the errors measured at the sentinels give */
    const char *no_acoustics;
    sonopod_stream_info field[SONOPOD_FIELDS], acoustic;
} sonopod_model_info;

/* `folder` may also be one start's subfolder: the model is then as that start left it. */
sonopod_status sonopod_model_open(const char *folder, sonopod_model **model);

/* Close its sources first. Accepts NULL. */
void sonopod_model_close(sonopod_model *model);

/* The samples between two times, either of which may be infinite. Fails if a gap lies between. */
sonopod_status sonopod_model_source(sonopod_model *model, double start, double end,
                                    sonopod_source **source);

sonopod_model_info sonopod_model_describe(sonopod_model *model);

/* Of the latest stretch. Centres and areas are rounded to single precision. */
const sonopod_surface *sonopod_model_surface(const sonopod_model *model);

/* The relative error that the fields were recorded to. */
double sonopod_model_field_tolerance(const sonopod_model *model);

/* Verifies every checksum. If some are wrong, the message lists the times that remain usable. */
sonopod_status sonopod_model_verify(sonopod_model *model);

/* The worst band error in dB that the proof shows, of the whole surface and of the surface without
 * each zone in turn: decibels [1 + zones]. */
sonopod_status sonopod_model_proof_errors(sonopod_model *model, double *decibels);

/* The worst third-octave error, in dB, that the proof shows for these weights [zones] (NULL: the
 * whole surface). */
sonopod_status sonopod_model_proof_error(sonopod_model *model, const double *zone_weights,
                                         double *decibels);

#ifdef __cplusplus
}
#endif
