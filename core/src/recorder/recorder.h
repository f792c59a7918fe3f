/* The recorder's parts. A row holds one sample of this rank's faces, in the tiles' order: each
 * stream's channels, and then one energy per field. */
#pragma once

#include "recorder/acoustic_coder.h"
#include "recorder/field_coder.h"
#include "recorder/held.h"
#include "recorder/journal.h"
#include "recorder/track.h"
#include "recorder/watch.h"
#include "signal/resampler.h"
#include "sonopod/recorder.h"

enum { PART_FACES = 128 }; /* a row is worked on in parts */

/* What coding a window changes, apart from the streams. A save works on a copy. */
typedef struct {
    summary totals;
    field_tuning fields;
    acoustic_tuning acoustics;
    double filtered[SONOPOD_FIELDS]; /* this rank's energy above fmax, not yet in the totals */
} coding_state;

struct sonopod_recorder {
    pool memory;
    sonopod_ranks transport;
    team ranks;
    sonopod_settings settings; /* as asked for, without the texts */
    layout shape;
    journal files;
    const char *notice;
    sonopod_status failure; /* once set, nothing more is written */
    char failure_message[MESSAGE_SIZE];

    tile_share share;
    int64_t *owned;          /* [faces], rising: the order of the caller's arrays */
    int64_t *places;         /* [faces]: where in those each face of a row is */
    double *centres, *areas; /* [faces][3], unrounded */
    track track;

    /* While the band waits for the time step to settle, all steps so far; else the latest. */
    held_steps held;
    int settling;

    /* The rest depends on the band, and is made anew with it. */
    pool band_memory;
    int filter; /* the input is faster than the model */
    int64_t most_memory, emitters;
    pool *factors; /* [tiles]: what their whitening holds */

    int64_t columns[STREAMS + 1], channels;
    double *zero;   /* [channels]: taken off the input while it is still in double precision */
    double *offset; /* [channels]: taken off the output, so that the record starts from zero */
    int begun;      /* the record has its first sample, and `offset` is set */
    int64_t settled_from; /* a restart spoils the filtered energies up to this output */
    double *energies;     /* [parts][MOST_ROWS][SONOPOD_FIELDS], scratch */

    resampler *to_uniform;
    stream streams[STREAMS]; /* those that are not held have no channels */
    sentinels far_field;
    step_watch watch;
    coding_state state;
    coding_state saved;            /* with the latest tail */
    band_tuning checkpoint_tuning; /* of the sources, where the model has waves */
    int64_t saved_bytes;
    int has_saved; /* since this start */

    field_modes *modes[STREAMS];                   /* NULL but for the fields that are held */
    sonopod_leading_modes leading[SONOPOD_FIELDS]; /* of the latest tables, on rank 0 */
};

/* The body of a face, which counts in the caller's order. */
static inline int track_body(const sonopod_recorder *self, int64_t face)
{
    return self->track.bodies.of_face ? self->track.bodies.of_face[self->owned[face]] : 0;
}

/* band.c: the highest frequency kept, and the time step that it is planned for. */
typedef struct {
    double fmax, step;
} band;

/* No step may be longer than this many of the model's: the resampler holds back STENCIL / 2 steps,
 * and a save must fit their samples in its last window. */
enum { LONGEST_STEP_RATIO = 12 };

sonopod_status check_band(const sonopod_settings *settings);
band first_band(const sonopod_settings *settings);
/* What suits the step that these times [count] have come to. */
band band_for_steps(const sonopod_settings *settings, const double *times, int count);
int step_has_settled(const double *times, int count);

/* setup.c: all that is fixed before the first sample. */
double planned_nearest(const sonopod_surface *surface, const sonopod_settings *settings);
sonopod_status check_settings(const sonopod_surface *surface, const sonopod_medium *medium,
                              const sonopod_settings *settings);
sonopod_status plan_layout(pool *memory, const sonopod_surface *surface,
                           const sonopod_medium *medium, const sonopod_settings *settings,
                           layout *shape);
sonopod_status take_share(sonopod_recorder *self, const sonopod_surface *surface);
/* The pipeline, for this time step. hops [STREAMS] are those of a run that is continued, or NULL.
 * Collective. */
sonopod_status set_up(sonopod_recorder *self, double step, const int64_t *hops);
void tear_down(sonopod_recorder *self);
/* Drops the record under way, and sets up for a new one. Collective. */
sonopod_status change_band(sonopod_recorder *self, band chosen);

/* intake.c: as sonopod_recorder_push, for any number of steps. Threads share the work on several
 * with fewer waits. */
sonopod_status push_steps(sonopod_recorder *self, time_steps steps);
/* Records the steps that wait for the band, in the one that suits them so far. */
sonopod_status record_held_steps(sonopod_recorder *self);

/* pipeline.c: takes up to resampler_room steps. */
sonopod_status record_steps(sonopod_recorder *self, const time_steps *steps);
/* Makes the model on disk whole. A kept tail stays beside later ones. */
typedef enum { PLAIN_TAIL, KEPT_TAIL, BEFORE_CHECKPOINT } tail_kind;
sonopod_status write_tail(sonopod_recorder *self, tail_kind kind);
/* Returns `status`; if that is a failure, so does every later call. */
sonopod_status remember_failure(sonopod_recorder *self, sonopod_status status);
sonopod_status earlier_failure(const sonopod_recorder *self);

/* row.c: the steps as the resampler's next rows; the very first one sets `zero`. */
sonopod_status fill_rows(sonopod_recorder *self, const time_steps *steps);
/* Appends output rows to the streams. Gives each field's energy in each, if there is a filter. */
sonopod_status append_rows(sonopod_recorder *self, double *const *rows, int count,
                           double (*energies)[SONOPOD_FIELDS]);

/* deforming.c: the stream whose windows the deformation's go with, and the start of that one, which
 * is collective. */
const stream *leading_stream(const sonopod_recorder *self);
sonopod_status begin_deformation(sonopod_recorder *self);

/* checkpoint.c: both are collective. Writing needs a fresh tail. */
sonopod_status write_checkpoint(sonopod_recorder *self, const char *path);
/* Sets up the recorder from the checkpoint at `path`, or else leaves a `notice`. */
sonopod_status resume(sonopod_recorder *self, const sonopod_surface *surface, const char *path);

/* mode_tables.c; as sonopod_recorder_write_tables, but into any model. Tables of another `kind`
 * stay. */
sonopod_status write_tables_into(sonopod_recorder *recorder, const char *model_folder,
                                 const char *kind);
