/* What every unit test needs: cmocka, a comparison of doubles and seeded random numbers. */
#pragma once

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/base.h"

#define assert_ok(call)                                                                            \
    do {                                                                                           \
        if ((call) != SONOPOD_OK)                                                                  \
            fail_msg("%s: %s", #call, sonopod_error());                                            \
    } while (0)

#define assert_near(got, want, tolerance)                                                          \
    do {                                                                                           \
        const double got_ = (got), want_ = (want);                                                 \
        if (!(fabs(got_ - want_) <= (tolerance)))                                                  \
            fail_msg("%s is %.12g, not %.12g", #got, got_, want_);                                 \
    } while (0)

/* Uniform in (0, 1), from Knuth's 64-bit linear congruential generator. */
static inline double uniform(uint64_t *seed)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return ((double)(*seed >> 11) + 0.5) * 0x1p-53;
}

static inline double gaussian(uint64_t *seed)
{
    const double radius = sqrt(-2 * log(uniform(seed)));
    return radius * cos(2 * M_PI * uniform(seed));
}
