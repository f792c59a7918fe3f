/* Follows faces from step to step, and splits what they do into rigid motions and a deformation.
 *
 * A body's motion in each step is the one that fits its change since the step before best. That is
 * exact for a rigid body, and smooth for any other. */
#pragma once

#include "base/team.h"
#include "surface/bodies.h"
#include "surface/deformation.h"
#include "surface/path.h"

/* Velocities are the slope of the polynomial through this many steps, the latest included. At 20
 * steps in a period they are off by 0.2%; more steps would magnify a motion solver's jitter. */
enum { FOLLOWED_STEPS = 5 };

typedef struct {
    team ranks;
    sonopod_motion motion; /* without a path */
    int64_t faces;         /* this rank's */
    double *rest;          /* [faces][DEFORMATION_VALUES]: the centre and the area vector */
    int32_t *body;         /* [faces] */
    int bodies, seen;
    sonopod_knot knots[MOST_BODIES][FOLLOWED_STEPS]; /* oldest first */
    double *changes[FOLLOWED_STEPS];                 /* likewise, each as `rest` */
} follower;

/* For faces [faces][3] of a surface's own geometry. Check the pool afterwards. */
follower follower_create(pool *memory, team ranks, const sonopod_motion *motion, int64_t faces,
                         const double *centres, const double *areas);

/* Takes in the faces as they stand at a later time. Returns how far the farthest of this rank's is
 * from a rigid body's, in m. Collective. */
double follower_add(follower *self, double time, const double *centres, const double *areas);

/* Goes on with these bodies, of which the present ones are the first. numbers [faces] are the
 * places in the list's, or NULL if those are the same. */
void follower_take_bodies(follower *self, const body_list *list, const int64_t *numbers);

/* Forgets the latest step, and takes the faces to have been rigid before it. */
void follower_step_back(follower *self);

/* Takes the latest shape for the surface's own, as if it had always had it. */
void follower_adopt_shape(follower *self);

/* A body's motion and the changes [faces] that the steps so far give for a time at or near the
 * latest.
 */
sonopod_knot follower_knot(const follower *self, int body, double time, twist *rate);
void follower_changes(const follower *self, double time, face_change *changes);
