/* The rigid motion that takes faces from one place to the next, by least squares over their area. A
 * face is its centre and then its area vector. */
#pragma once

#include "surface/deformation.h"

/* Sums over the faces of where each was and is: b - a and b + a. Start from {0}; they add. */
typedef struct {
    double weight, change[3], sum[3];
    double squares[3], products[3], load[3]; /* product k is of the other two components */
} face_moments;

/* A turn from a to b obeys b - a = g x (b + a), with g = axis tan(angle / 2). */
static inline void moments_add_pair(face_moments *self, double weight, const double change[3],
                                    const double sum[3])
{
    const double weighted[3] = {weight * sum[0], weight * sum[1], weight * sum[2]};
    double moment[3];
    cross3(weighted, change, moment);
    for (int k = 0; k < 3; k++) {
        self->load[k] += moment[k];
        self->squares[k] += weighted[k] * sum[k];
        self->products[k] += weighted[(k + 1) % 3] * sum[(k + 2) % 3];
    }
}

/* The area vectors count too, since a single face or a row of them may turn about itself. */
static inline void moments_add(face_moments *self, const double origin[3],
                               const double was[DEFORMATION_VALUES],
                               const double is[DEFORMATION_VALUES])
{
    double change[DEFORMATION_VALUES], sum[DEFORMATION_VALUES];
    for (int k = 0; k < DEFORMATION_VALUES; k++)
        change[k] = is[k] - was[k], sum[k] = is[k] + was[k] - (k < 3 ? 2 * origin[k] : 0);
    const double area = norm3(was + 3);
    moments_add_pair(self, area, change, sum);
    moments_add_pair(self, 1, change + 3, sum + 3);
    self->weight += area;
    add_scaled3(self->change, area, change, self->change);
    add_scaled3(self->sum, area, sum, self->sum);
}

/* Moves the knot on by the motion that fits best, in its own axes. It turns by less than half a
 * turn, and not at all where the faces leave that open. */
void moments_fit(face_moments all, sonopod_knot *knot);

/* The square of a face's change, in m. That of its area counts as a small share of the shift of the
 * corners that would make it: a sliver's is badly rounded. */
static inline double squared_change(const double change[DEFORMATION_VALUES], double area)
{
    return dot3(change, change) + (area > 0 ? 1e-4 * dot3(change + 3, change + 3) / area : 0);
}
