#include "kernels/following.h"

#include "kernels/kernel.h"

enum { LANES = 16, SUMS = sizeof(face_moments) / sizeof(double) };

typedef struct {
    double of[DEFORMATION_VALUES][LANES];
} face_lanes;

/* The faces from `first` on, in the pose's own frame. */
static inline void own_lanes(const face_run *faces, const pose *at, int64_t first, int64_t count,
                             face_lanes *restrict to)
{
    const double *centres = faces->centres + 3 * first, *areas = faces->areas + 3 * first;
    for (int64_t l = 0; l < count; l++) {
        double own[DEFORMATION_VALUES];
        to_own_frame(at, centres + 3 * l, own);
        to_own_axes(at, areas + 3 * l, own + 3);
        for (int k = 0; k < DEFORMATION_VALUES; k++)
            to->of[k][l] = own[k];
    }
}

void KERNEL(add_step_moments)(face_run faces, pose at, const double origin[3], const double *before,
                              face_moments *sums)
{
    _Alignas(64) double totals[SUMS][LANES] = {{0}};
    for (int64_t first = 0; first < faces.count; first += LANES) {
        const int64_t count = min64(LANES, faces.count - first);
        _Alignas(64) face_lanes then, now;
        for (int64_t l = 0, c = DEFORMATION_VALUES * first; l < count; l++)
            for (int k = 0; k < DEFORMATION_VALUES; k++, c++)
                then.of[k][l] = faces.rest[c] + before[c];
        own_lanes(&faces, &at, first, count, &now);
        for (int64_t l = 0; l < count; l++) {
            double was[DEFORMATION_VALUES], is[DEFORMATION_VALUES];
            for (int k = 0; k < DEFORMATION_VALUES; k++)
                was[k] = then.of[k][l], is[k] = now.of[k][l];
            union {
                face_moments moments;
                double sum[SUMS];
            } own;
#pragma GCC unroll 16
            for (int m = 0; m < SUMS; m++)
                own.sum[m] = totals[m][l];
            moments_add(&own.moments, origin, was, is);
#pragma GCC unroll 16
            for (int m = 0; m < SUMS; m++)
                totals[m][l] = own.sum[m];
        }
    }
    for (int m = 0; m < SUMS; m++)
        for (int64_t l = 0; l < min64(LANES, faces.count); l++)
            ((double *)sums)[m] += totals[m][l];
}
CHOOSE_AT_LOAD(add_step_moments);

double KERNEL(find_changes)(face_run faces, pose at, double *changes)
{
    double farthest = 0;
    for (int64_t first = 0; first < faces.count; first += LANES) {
        const int64_t count = min64(LANES, faces.count - first);
        _Alignas(64) face_lanes now;
        own_lanes(&faces, &at, first, count, &now);
        for (int64_t l = 0; l < count; l++, changes += DEFORMATION_VALUES) {
            const double *rest = faces.rest + DEFORMATION_VALUES * (first + l);
            double change[DEFORMATION_VALUES];
            for (int k = 0; k < DEFORMATION_VALUES; k++)
                changes[k] = change[k] = now.of[k][l] - rest[k];
            const double squares = squared_change(change, norm3(rest + 3));
            farthest = squares <= farthest ? farthest : isnan(squares) ? INFINITY : squares;
        }
    }
    return farthest;
}
CHOOSE_AT_LOAD(find_changes);
