/* What the two entropy coders share. A magnitude, less some low bits, is a symbol. Its chances are
 * those of Student's t distribution, at the scale that the coder expects. */
#pragma once

#include <string.h>

#include "codec/entropy.h"

enum {
    SYMBOLS = 24,
    ESCAPE = SYMBOLS - 1,
    PRECISION = 15,
    LOWEST_OCTAVE = -6,                       /* of the expected magnitude */
    PLAIN_CONTEXTS = 4 * (2 - LOWEST_OCTAVE), /* four per octave, up to a magnitude of 4 */
    CONTEXTS = PLAIN_CONTEXTS + 4,            /* above that, low bits are shifted out */
    CHUNK = 16 /* a row's trailing zeros are left out, in these units */
};

#define TINY 0x1p-20F /* keeps the averages from becoming subnormal, and slow */

/* Each symbol's interval in a range of 2^PRECISION. */
void find_symbol_starts(int context, uint16_t starts[SYMBOLS + 1]);

/* Also sets how many low bits go raw. */
static inline int symbol_context(float expected, int *shift)
{
    const union {
        float value;
        uint32_t bits;
    } raised = {expected + 1.0F / (1 << -LOWEST_OCTAVE)};
    const int found = (int)(raised.bits >> 21) - 4 * (127 + LOWEST_OCTAVE),
              top = PLAIN_CONTEXTS + 4 * 28 - 1;
    const int level = found < top ? found : top, octaves = (level >> 2) - PLAIN_CONTEXTS / 4 + 1;
    const int excess = octaves > 0 ? octaves : 0;
    *shift = excess;
    return level - 4 * (excess > 1 ? excess - 1 : 0);
}
