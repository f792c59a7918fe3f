#include "signal/prefilter.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>

#include "kernels/interpolation.h"
#include "signal/kriging.h"
#include "signal/window.h"

/* The assumed waves span 0 to 1 cycle per intermediate. */
enum { FREQUENCIES = 256 };

#define SHORT_BETA 11

double short_kernel(double lag)
{
    return semicircle_sinc(lag, SHORT_HALF, SHORT_BETA);
}

/* The assumed amplitude: it falls through the kept band, and is weak above it. */
static double amplitude(double frequency)
{
    return frequency > 0.21 ? 3e-3 : 1 + 1 / (0.01 + 100 * frequency * frequency);
}

/* What an intermediate holds of each assumed wave: response [FREQUENCIES][cosine, sine]. */
static void find_response(int64_t intermediate, double from, double to, double *response)
{
    enum { MOST_NODES = SHORT_HALF * QUADRATURE };
    double re[MOST_NODES], im[MOST_NODES], turn_re[MOST_NODES], turn_im[MOST_NODES];
    from = fmax(from, (double)intermediate - SHORT_HALF);
    to = fmin(to, (double)intermediate + SHORT_HALF);
    const int pieces = to > from ? (int)ceil((to - from) / 2) : 0, nodes = pieces * QUADRATURE;
    for (int n = 0; n < nodes; n++) {
        const int piece = n / QUADRATURE, g = n % QUADRATURE;
        const double width = (to - from) / pieces,
                     time = from + width * (piece + quadrature_nodes[g]);
        const double weight =
            width * quadrature_weights[g] * short_kernel((double)intermediate - time);
        const double c = cos(M_PI * time / FREQUENCIES), s = sin(M_PI * time / FREQUENCIES);
        re[n] = weight * c, im[n] = weight * s;
        turn_re[n] = c * c - s * s, turn_im[n] = 2 * c * s;
    }
    for (int64_t i = 0; i < FREQUENCIES; i++) {
        sum_and_turn(re, im, turn_re, turn_im, nodes, response + 2 * i);
        const double size = amplitude(((double)i + 0.5) / FREQUENCIES);
        response[2 * i] *= size, response[2 * i + 1] *= size;
    }
}

/* Least squares for weights [wanted][WIDTH], whose first `count` columns are the result. Rounding
 * in the rows is part of the problem, and keeps the weights bounded. */
enum { WIDTH = 2 * FREQUENCIES + MOST_SEEN };

static sonopod_status solve(covered_times times, int64_t seen, int count, int64_t first, int wanted,
                            double *known, double *weights)
{
    double largest = 0;
    for (int64_t i = 0; i < count; i++) {
        find_response(i, times.from - (double)seen, times.to - (double)seen, known + i * WIDTH);
        largest = fmax(largest, cblas_dnrm2(2 * FREQUENCIES, known + i * WIDTH, 1));
    }
    for (int64_t i = 0; i < count; i++)
        known[i * WIDTH + 2LL * FREQUENCIES + i] = 1e-6 * largest;
    for (int64_t i = 0; i < wanted; i++)
        find_response(first - seen + i, times.wanted - (double)seen, INFINITY, weights + i * WIDTH);
    if (LAPACKE_dgels(LAPACK_COL_MAJOR, 'N', WIDTH, count, wanted, known, WIDTH, weights, WIDTH))
        return FAIL(SONOPOD_NUMERICS, "the record's end cannot be completed");
    return SONOPOD_OK;
}

sonopod_status estimate_intermediates(const intermediate_rows *intermediates, covered_times times,
                                      int64_t seen, int64_t seen_end, int64_t first, int64_t end)
{
    const int count = (int)(seen_end - seen), wanted = (int)(end - first);
    pool memory = {0};
    double *known = NEW(&memory, (int64_t)count * WIDTH, double),
           *weights = NEW(&memory, (int64_t)wanted * WIDTH, double);
    double *rows[MOST_SEEN + MOST_MIXED];
    for (int i = 0; i < count + wanted; i++)
        rows[i] = intermediate_row(intermediates, i < count ? seen + i : first + i - count);
    sonopod_status status = pool_status(&memory);
    if (!status)
        status = solve(times, seen, count, first, wanted, known, weights);
    if (!status)
        status = apply_mixture(&(mixture){count, wanted, 0, rows, rows + count, weights, WIDTH},
                               intermediates->channels);
    pool_free(&memory);
    return status;
}
