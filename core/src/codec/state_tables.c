#include <pthread.h>

#include "codec/passes.h"

static state_tables tables;

static void count_states(int context, int last, int counts[SYMBOLS])
{
    uint16_t starts[SYMBOLS + 1];
    find_symbol_starts(context, starts);
    const int drop = PRECISION - STATE_BITS;
    int start = 0;
    for (int s = 0; s < last; start += counts[s++]) {
        const int end = (starts[s + 1] + (1 << (drop - 1))) >> drop;
        counts[s] = (int)min64(max64(end, start + 1), STATES - last + s) - start;
    }
    counts[last] = STATES - start;
}

/* A symbol's states are spread evenly: the closer to that, the fewer bits are lost. */
static void fill_context(int context)
{
    int counts[SYMBOLS];
    const int last = (int)escape_of(context);
    count_states(context, last, counts);
    uint16_t places[STATES] = {0}, next[STATES + 1] = {0};
    for (int s = 0, i = 0; s <= last; s++)
        for (int k = 0; k < counts[s]; k++, i++) {
            places[i] = (uint16_t)((2 * k + 1) * (STATES / 2) / counts[s]);
            next[places[i] + 1]++;
        }
    for (int i = 1; i < STATES; i++)
        next[i] += next[i - 1];
    for (int s = 0, i = 0; s <= last; s++) {
        const int most = STATE_BITS - 31 + __builtin_clz((unsigned)counts[s]);
        const uint32_t has_sign = s > 0 || context >= PLAIN_CONTEXTS,
                       symbol = s < last ? (uint32_t)s : ESCAPE;
        tables.writing[context * SYMBOLS + s].bits = (most << 16) - (counts[s] << most);
        tables.writing[context * SYMBOLS + s].first = context * STATES + i - counts[s];
        for (uint32_t x = (uint32_t)counts[s]; x < 2U * counts[s]; x++, i++) {
            const uint32_t state = next[places[i]]++, bits = STATE_BITS - 31 + __builtin_clz(x);
            tables.before[context * STATES + i] = (uint16_t)(STATES + state);
            tables.reading[context * STATES + state] = bits | (bits + has_sign) << 8 |
                                                       symbol << SYMBOL_AT |
                                                       ((x << bits) - STATES) << BASE_AT;
        }
    }
}

static void fill_tables(void)
{
    for (int context = 0; context < CONTEXTS; context++)
        fill_context(context);
}

const state_tables *shared_state_tables(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_tables);
    return &tables;
}
