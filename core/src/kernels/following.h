/* The loops of surface/follower.c, over faces of one body. */
#pragma once

#include "surface/rigid_fit.h"

typedef struct {
    int64_t count;
    const double *centres, *areas; /* [count][3], as they stand */
    const double *rest;            /* [count][DEFORMATION_VALUES] */
} face_run;

/* Adds the step to the own frame of this pose, from the rest plus the changes `before`. */
void add_step_moments(face_run faces, pose at, const double origin[3], const double *before,
                      face_moments *sums);

/* Sets their changes in that frame. Returns the largest squared_change, or infinity for a NaN. */
double find_changes(face_run faces, pose at, double *changes);
