/* The recorder's parts. A row holds one sample of this rank's faces, in the tiles' order: each
 * stream's channels, and then one energy per field. */
#pragma once

#include "recorder/acoustic_coder.h"
#include "recorder/field_coder.h"
#include "recorder/journal.h"
#include "signal/resampler.h"
#include "sonopod/recorder.h"

enum { PART_FACES = 256 }; /* a row is worked on in parts */

/* What coding a window changes, apart from the streams. A save works on a copy. */
typedef struct {
    summary totals;
    field_tuning fields;
    acoustic_tuning acoustics;
    double filtered[SONOPOD_FIELDS]; /* this rank's energy above fmax, not yet in the totals */
    double finest[STREAMS];          /* the latest window's finest step */
} coding_state;

struct sonopod_recorder {
    pool memory;
    sonopod_ranks transport;
    team ranks;
    layout shape;
    journal files;
    const char *notice;
    int filter; /* the input is faster than the model */
    int64_t most_memory, emitters;
    sonopod_status failure; /* once set, nothing more is written */
    char failure_message[MESSAGE_SIZE];

    tile_share share;
    int64_t *owned;          /* [faces], rising: the order of the caller's arrays */
    int64_t *places;         /* [faces]: where in those each face of a row is */
    double *centres, *areas; /* [faces][3], unrounded */

    int64_t columns[STREAMS + 1], channels;
    double *zero;   /* [channels]: taken off the input while it is still in double precision */
    double *offset; /* [channels]: taken off the output, so that the record starts from zero */
    int begun;      /* the log exists, and `offset` is set */
    int64_t settled_from; /* a restart spoils the filtered energies up to this output */
    double *energies;     /* [parts of a row][SONOPOD_FIELDS], scratch */

    resampler *to_uniform;
    stream streams[STREAMS]; /* those that are not held have no channels */
    sentinels listeners;
    coding_state state;
    coding_state saved; /* with the latest tail */
    int64_t saved_bytes;
};

/* setup.c: all that is fixed before the first sample. */
sonopod_status check_settings(const sonopod_surface *surface, const sonopod_medium *medium,
                              const sonopod_settings *settings);
sonopod_status plan_layout(pool *memory, const sonopod_surface *surface,
                           const sonopod_medium *medium, const sonopod_settings *settings,
                           layout *shape);
/* hops [STREAMS] are those of a run that is continued, or NULL. Collective. */
sonopod_status set_up(sonopod_recorder *self, const sonopod_surface *surface,
                      const sonopod_settings *settings, const int64_t *hops);

/* row.c: the caller's values as a row; the first one sets `zero`. */
sonopod_status fill_row(sonopod_recorder *self, double time, const double *p, const double *rho,
                        const double *U, double *row);
/* Appends an output row to the streams. Gives each field's energy in it, if there is a filter. */
sonopod_status append_row(sonopod_recorder *self, const double *row, double energy[SONOPOD_FIELDS]);

/* checkpoint.c: both are collective. Writing needs the steps of a fresh tail. */
sonopod_status write_checkpoint(sonopod_recorder *self, const char *path);
/* Sets up the recorder from a checkpoint, or leaves a `notice` and returns with `begun` unset. */
sonopod_status resume(sonopod_recorder *self, const sonopod_surface *surface,
                      const sonopod_settings *settings);
