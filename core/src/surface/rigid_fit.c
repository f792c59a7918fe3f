#include "surface/rigid_fit.h"

#include "surface/quaternions.h"

/* A turn from a to b obeys b - a = g x (b + a), with g = axis tan(angle / 2). */
static void add_pair(double weight, const double change[3], const double sum[3], face_moments *to)
{
    double moment[3];
    cross3(sum, change, moment);
    add_scaled3(to->load, weight, moment, to->load);
    for (int k = 0; k < 3; k++) {
        add_scaled3(to->normal[k], -weight * sum[k], sum, to->normal[k]);
        to->normal[k][k] += weight * dot3(sum, sum);
    }
}

/* The area vectors count too, since a single face or a row of them may turn about itself. */
void moments_add(face_moments *self, const double origin[3], const double was[DEFORMATION_VALUES],
                 const double is[DEFORMATION_VALUES])
{
    double change[DEFORMATION_VALUES], sum[DEFORMATION_VALUES];
    for (int k = 0; k < DEFORMATION_VALUES; k++)
        change[k] = is[k] - was[k], sum[k] = is[k] + was[k] - (k < 3 ? 2 * origin[k] : 0);
    const double area = norm3(was + 3);
    add_pair(area, change, sum, self);
    add_pair(1, change + 3, sum + 3, self);
    self->weight += area;
    add_scaled3(self->change, area, change, self->change);
    add_scaled3(self->sum, area, sum, self->sum);
}

void moments_fit(face_moments all, sonopod_knot *knot)
{
    if (!(all.weight > 0))
        return;
    double was[3], is[3], turn[4] = {1};
    for (int k = 0; k < 3; k++) {
        all.change[k] /= all.weight, all.sum[k] /= all.weight;
        was[k] = (all.sum[k] - all.change[k]) / 2, is[k] = (all.sum[k] + all.change[k]) / 2;
    }
    add_pair(-all.weight, all.change, all.sum, &all); /* about the centroids */
    /* What the faces leave open does not turn. */
    const double least = 1e-12 * (all.normal[0][0] + all.normal[1][1] + all.normal[2][2]);
    for (int k = 0; k < 3; k++)
        all.normal[k][k] += least;
    solve3(all.normal, all.load, turn + 1);
    normalise_turn(turn);
    apply_turn(turn, 1, was, was);
    subtract3(is, was, is);
    apply_turn(knot->turn, 1, is, is);
    add_scaled3(knot->shift, 1, is, knot->shift);
    join_turns(knot->turn, turn, knot->turn);
    normalise_turn(knot->turn);
}
