#include "codec/symbols.h"

#include <math.h>

/* The chance that |t| < x, for four degrees of freedom; the mean of |t| is then 1. */
static double student(double x)
{
    return x * (x * x + 6) / ((x * x + 4) * sqrt(x * x + 4));
}

/* The scale at which the rounded magnitude has this mean. */
static double scale_for(double mean)
{
    double low = 0, high = 2 * mean + 1;
    for (int i = 0; i < 16; i++) {
        const double middle = (low + high) / 2;
        double sum = 0;
        for (int k = 0; k < 32; k++)
            sum += 1 - student((k + 0.5) / middle);
        *(sum < mean ? &low : &high) = middle;
    }
    return low;
}

void find_symbol_starts(int context, uint16_t starts[SYMBOLS + 1])
{
    starts[0] = 0;
    const int shifted = context >= PLAIN_CONTEXTS;
    const double mean =
        ldexp(1.125 + 0.25 * (context % 4), shifted ? 1 : context / 4 + LOWEST_OCTAVE);
    const double scale = shifted ? mean : scale_for(mean), edge = shifted ? 0.125 : 0.5;
    for (int s = 1; s < SYMBOLS; s++)
        starts[s] =
            (uint16_t)(s + (int)(student((s - edge) / scale) * ((1 << PRECISION) - SYMBOLS)));
    starts[SYMBOLS] = 1 << PRECISION;
}
