/* Where the recorder's surface has been, once it no longer keeps to a steady motion. */
#pragma once

#include "control/sentinels.h"
#include "model/log.h"
#include "recorder/stream.h"
#include "surface/follower.h"

/* The surface at one time step. */
typedef struct {
    sonopod_knot knots[MOST_BODIES];
    twist rates[MOST_BODIES];
    face_change *changes; /* [this rank's faces] in the caller's order; NULL while it is rigid */
} placed_step;

typedef struct {
    pool memory;
    sonopod_surface given;      /* its motion and bodies, if it came with a path or a deformation */
    deformation_reader changes; /* of that */
    follower faces;             /* has no `rest` before the first placing */
    int shape_known;            /* the follower's shape is no longer the surface's rounded one */
    int deforms;
    bytes steps; /* placed_steps that are not yet recorded for good, by rising time */

    body_list bodies;           /* has no faces while there is one */
    bytes knots[MOST_BODIES];   /* the latest ones of the record */
    int64_t first_knot, logged; /* numbers among all of the record's */
    int logged_bodies;
    pool published;                   /* the paths as the sentinels see them */
    const listener_places *listeners; /* from before a restart, until they are taken up */
    sonopod_deformation sway;         /* its reach and speed so far, on this rank */
} track;

struct sonopod_recorder;

/* Makes the follower, from the surface's own geometry. */
sonopod_status track_start(struct sonopod_recorder *self);

/* Starts from {0}. Notes a motion that is known in advance. Its steps need no placing. */
sonopod_status track_expect(struct sonopod_recorder *self, const sonopod_surface *surface);

/* Takes the next step as it is; `changes` is copied. */
sonopod_status track_add(track *self, int64_t faces, placed_step step);

/* NULL if that time was not placed. */
const placed_step *track_step(const track *self, double time);

/* The poses [bodies] at a step, or at a time if that is NULL, and the medium in the axes of each.
 */
void track_poses(const struct sonopod_recorder *self, const placed_step *step, double time,
                 pose *poses, sonopod_medium *media);

/* Before these steps are recorded: refuses those that lack a place, and makes room
 * for a deformation. Collective. */
sonopod_status track_admit(struct sonopod_recorder *self, const double *times, int count);

/* Once they are rows, and before they count among the totals. Collective. */
sonopod_status track_record(struct sonopod_recorder *self, const double *times, int count);

/* Before anything is radiated: gives the layout and the sentinels the motion so far. Collective. */
sonopod_status track_publish(struct sonopod_recorder *self);

/* Appends the knots that the log lacks. Once it has them, those that no window needs are dropped.
 */
void track_put(const struct sonopod_recorder *self, bytes *out);
void track_logged(struct sonopod_recorder *self);

/* A new record begins; the faces are followed on. */
void track_restart(struct sonopod_recorder *self);

/* track_bodies.c; all but track_take_bodies are collective. */

/* Appends values [this rank's faces][width], which are in the caller's order, to `out` on rank 0,
 * in the order of the tiles. */
sonopod_status track_gather(const struct sonopod_recorder *self, const double *values, int width,
                            bytes *out);
/* Goes on with these bodies, of which the present ones are the first. */
sonopod_status track_take_bodies(struct sonopod_recorder *self, const body_list *list);
/* Takes further bodies, if they explain how the faces have left the present ones. */
sonopod_status track_split(struct sonopod_recorder *self, double rounding);
/* Suits the sphere, the sample rate and the sentinels to bodies that show before the first sample.
 */
sonopod_status track_plan_for_bodies(struct sonopod_recorder *self);

/* track_state.c: for a checkpoint. `stored` is the record's up to there. Storing is collective. */
sonopod_status track_store(struct sonopod_recorder *self, int with_steps, bytes *out);
sonopod_status track_load(struct sonopod_recorder *self, const log_file *checkpoint,
                          const sonopod_surface *stored);

/* The centres and area vectors [all faces][3] that the placings so far foretell for a time, on all
 * ranks. Collective. */
sonopod_status track_foretell(const struct sonopod_recorder *self, double time, double *centres,
                              double *areas);

void track_free(track *self);
