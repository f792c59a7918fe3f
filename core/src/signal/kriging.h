/* The band-limited signal between two samples, from neighbours at any spacing. */
#pragma once

enum { STENCIL = 40, QUADRATURE = 8 };

/* The signal at node g of the quadrature is the sum over i of weights[g][i] sample[i]. The last
 * solution is kept, so a uniform time step solves once. */
typedef struct {
    int count;
    double times[STENCIL + 2], weights[QUADRATURE][STENCIL];
} kriging;

/* Gauss-Legendre on [0, 1]. */
extern const double quadrature_nodes[QUADRATURE], quadrature_weights[QUADRATURE];

/* For the nodes between `from` and `to`. Frequencies below `fmax` count the most. */
void kriging_solve(kriging *self, const double *times, int count, double from, double to,
                   double fmax);
