/* A stored model. It may be opened while a solver still writes it. */
#pragma once

#include "sonopod/source.h"

#ifdef __cplusplus
extern "C" {
#endif

/* How near to the surface's middle, in radii, an observer of a format 1 model may be. */
#define SONOPOD_NEAREST_RADII 1.3

typedef struct sonopod_model sonopod_model;

/* An unbroken part of a model. There are several if a run began without its checkpoint, or with
 * another surface or medium. */
typedef struct {
    double start, end;
    int64_t samples, restarts;
    const double *restart_times; /* [restarts] */
    int damaged;                 /* as far as that shows without verifying the checksums */
    /* Right after each of these times the level on the surface rose by 26 dB or more, as it does
     * when a solver diverges. A range that ends by then is not spoilt by what follows. */
    int64_t surges;
    const double *surge_times; /* [surges] */
    double fmax; /* a source has less if a time step in its range was too long for this */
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
    double band_error;   /* dB: the worst third octave that the run measured; 0 if it did not */
    const char *no_acoustics;
    sonopod_stream_info field[SONOPOD_FIELDS], acoustic;
    const sonopod_label *labels; /* [SONOPOD_FIELDS] */
    double nearest; /* metres from the surface, from where `tolerance` holds; 0 in format 1 */
    int64_t waves, wave_parts; /* in place of emitters, if the sound is kept as spherical waves */
} sonopod_model_info;

/* `folder` may also be one start's subfolder: the model is then as that start left it. */
sonopod_status sonopod_model_open(const char *folder, sonopod_model **model);

/* Each field beyond p, U and rho is a model of its own, in a subfolder of the model `folder`. This
 * gives the name and folder of one, by its place in the alphabet. Returns 0 past the last. */
#define SONOPOD_PATH_SIZE 4096
int sonopod_further_field(const char *folder, int index, char name[SONOPOD_LABEL_SIZE],
                          char subfolder[SONOPOD_PATH_SIZE]);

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

/* FW-H from one stretch against its proof. An error is the worst third octave's, in dB, and NaN if
 * a signal is not finite. */
typedef struct {
    const sonopod_surface *surface; /* the stretch's own, as is the tolerance */
    double tolerance;
    const char *no_acoustics;
    int64_t samples; /* compared; 0 without a far field, and for a lone sample */
    double decibels[1 + SONOPOD_MAX_ZONES]; /* the whole surface, then without each zone */
    int holds;                              /* samples were compared, and are within tolerance */
} sonopod_proof;

/* Stretches count from the earliest. */
sonopod_status sonopod_model_prove(sonopod_model *model, int64_t stretch, sonopod_proof *found);

/* The error for these weights [source's zones] (NULL: the whole surface), in the stretch from which
 * sonopod_model_source took `source`. */
sonopod_status sonopod_model_source_proof_error(sonopod_model *model, const sonopod_source *source,
                                                const double *zone_weights, double *decibels);

/* The worst errors of all stretches that have a far field. The zones are the latest stretch's; the
 * others' match them by name, or else count whole. First for weights [zones] or NULL, and then as
 * decibels [1 + zones] of sonopod_proof. */
sonopod_status sonopod_model_proof_error(sonopod_model *model, const double *zone_weights,
                                         double *decibels);
sonopod_status sonopod_model_proof_errors(sonopod_model *model, double *decibels);

/* A model that appears whole or not at all, even if the program is killed. It is recorded in a
 * hidden subfolder of its folder, which readers pass over. */
typedef struct sonopod_draft sonopod_draft;

/* `folder` must be new or empty, but for the drafts of programs that were killed. */
sonopod_status sonopod_draft_create(const char *folder, sonopod_draft **draft);

/* Where to record. */
const char *sonopod_draft_folder(const sonopod_draft *draft);

/* Moves what was saved there into the model's folder. */
sonopod_status sonopod_draft_publish(sonopod_draft *draft);

/* Removes what was not published, and the empty folders that the draft created. Accepts NULL. */
void sonopod_draft_destroy(sonopod_draft *draft);

#ifdef __cplusplus
}
#endif
