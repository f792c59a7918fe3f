#include "signal/kriging.h"

#include <lapacke.h>
#include <math.h>
#include <string.h>

#include "signal/window.h"

const double quadrature_nodes[QUADRATURE] = {
    0.0198550717512319, 0.1016667612931866, 0.2372337950418355, 0.4082826787521751,
    0.5917173212478249, 0.7627662049581645, 0.8983332387068134, 0.9801449282487681};
const double quadrature_weights[QUADRATURE] = {
    0.0506142681451881, 0.1111905172266872, 0.1568533229389436, 0.1813418916891810,
    0.1813418916891810, 0.1568533229389436, 0.1111905172266872, 0.0506142681451881};

/* The assumed spectrum falls in flat steps, as a flow's does: the louder a band is likely to
 * be, the more exactly it is interpolated. */
static void covariances(const double omega[3], const double *times, int count, double from,
                        double *row)
{
    const double frequencies[4] = {omega[0] / 8, omega[0], omega[1], omega[2]},
                 powers[4] = {1e2, 1, 1e-2, 1e-4};
    double waves[4 * STENCIL];
    for (int k = 0; k < 4; k++)
        for (int i = 0; i < count; i++)
            waves[k * count + i] = frequencies[k] * (times[i] - from);
    sinc_all(waves, 4 * count);
    for (int i = 0; i < count; i++) {
        row[i] = 0;
        for (int k = 0; k < 4; k++)
            row[i] += powers[k] * waves[k * count + i];
    }
}

void kriging_solve(kriging *self, const double *times, int count, double from, double to,
                   double fmax)
{
    double relative[STENCIL + 2];
    for (int i = 0; i < count; i++)
        relative[i] = times[i] - from;
    relative[count] = to - from;
    int same = count == self->count;
    for (int i = 0; same && i <= count; i++)
        same = fabs(relative[i] - self->times[i]) < 1e-7 * (to - from);
    if (same)
        return;
    self->count = count;
    memcpy(self->times, relative, (size_t)(count + 1) * sizeof(double));

    const double resolved = 2 * M_PI * 0.41 * (count - 1) / (times[count - 1] - times[0]);
    const double kept = fmin(2 * M_PI * 1.025 * fmax, resolved);
    const double omega[3] = {kept / 4, kept, resolved};
    double matrix[STENCIL][STENCIL];
    /* The nugget keeps the matrix definite; crowded samples may need a larger one. */
    double nugget = 1e-13;
    do {
        for (int i = 0; i < count; i++) {
            covariances(omega, relative + i, count - i, relative[i], matrix[i] + i);
            matrix[i][i] += nugget;
        }
        for (int g = 0; g < QUADRATURE; g++)
            covariances(omega, relative, count, quadrature_nodes[g] * (to - from),
                        self->weights[g]);
        nugget *= 100;
    } while (LAPACKE_dposv_work(LAPACK_COL_MAJOR, 'L', count, QUADRATURE, matrix[0], STENCIL,
                                self->weights[0], STENCIL) &&
             nugget < 1);
}
