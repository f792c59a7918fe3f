/* The rigid motion that takes faces from one place to the next, by least squares over their area. A
 * face is its centre and then its area vector. */
#pragma once

#include "surface/deformation.h"

/* Sums over the faces of where each was and is: b - a and b + a. Start from {0}; they add. */
typedef struct {
    double weight, change[3], sum[3];
    double normal[3][3], load[3];
} face_moments;

void moments_add(face_moments *self, const double origin[3], const double was[DEFORMATION_VALUES],
                 const double is[DEFORMATION_VALUES]);

/* Moves the knot on by the motion that fits best, in its own axes. It turns by less than half a
 * turn, and not at all where the faces leave that open. */
void moments_fit(face_moments all, sonopod_knot *knot);

/* The square of a face's change, in m. That of its area counts as a small share of the shift of the
 * corners that would make it: a sliver's is badly rounded. */
static inline double squared_change(const double change[DEFORMATION_VALUES], double area)
{
    return dot3(change, change) + (area > 0 ? 1e-4 * dot3(change + 3, change + 3) / area : 0);
}
