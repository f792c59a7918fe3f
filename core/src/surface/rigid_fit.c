#include "surface/rigid_fit.h"

#include "surface/quaternions.h"

void moments_fit(face_moments all, sonopod_knot *knot)
{
    if (!(all.weight > 0))
        return;
    double was[3], is[3], turn[4] = {1};
    for (int k = 0; k < 3; k++) {
        all.change[k] /= all.weight, all.sum[k] /= all.weight;
        was[k] = (all.sum[k] - all.change[k]) / 2, is[k] = (all.sum[k] + all.change[k]) / 2;
    }
    moments_add_pair(&all, -all.weight, all.change, all.sum); /* about the centroids */
    /* What the faces leave open does not turn. */
    const double least = 2e-12 * (all.squares[0] + all.squares[1] + all.squares[2]);
    double normal[3][3];
    for (int k = 0; k < 3; k++) {
        const int i = (k + 1) % 3, j = (k + 2) % 3;
        normal[k][k] = all.squares[i] + all.squares[j] + least;
        normal[i][j] = normal[j][i] = -all.products[k];
    }
    solve3(normal, all.load, turn + 1);
    normalise_turn(turn);
    apply_turn(turn, 1, was, was);
    subtract3(is, was, is);
    apply_turn(knot->turn, 1, is, is);
    add_scaled3(knot->shift, 1, is, knot->shift);
    join_turns(knot->turn, turn, knot->turn);
    normalise_turn(knot->turn);
}
