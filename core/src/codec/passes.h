/* The entropy coder of large matrices. It takes a row in four passes, each over every fourth
 * column. A value's scale follows from the rows above and the earlier passes alone, so a whole
 * pass's are found in vectors, and its symbols then cost one look-up each. */
#pragma once

#include "codec/symbols.h"

/* As put_serially and get_serially. */
void put_in_passes(bytes *out, const int32_t *values, const int32_t *chunks, int used, int columns);
void get_in_passes(cursor *in, int32_t *values, int used, int columns);

/* The symbols are coded by tANS (Duda 2013). */
enum { STATE_BITS = 10, STATES = 1 << STATE_BITS, SYMBOL_AT = 16, BASE_AT = 21 };

/* The last symbol of a context. It stands for all from there on, which would get no state. */
static inline uint32_t escape_of(int32_t context)
{
    const int32_t rising = 2 + (3 * context * context * context >> 12);
    return (uint32_t)(rising < ESCAPE ? rising : ESCAPE);
}

typedef struct {
    /* By context and state. The next state is a base plus some bits. From the lowest up, an entry
     * has a byte with their count, a byte with that and the sign's, the symbol or ESCAPE, and the
     * base. */
    uint32_t reading[CONTEXTS * STATES];

    /* By context and symbol. With x = STATES + the next state, (x + bits) >> 16 bits go out, and
     * `before` has the earlier x at `first` plus what is left of this one. */
    struct {
        int32_t bits, first;
    } writing[CONTEXTS * SYMBOLS];
    uint16_t before[CONTEXTS * STATES];
} state_tables;

/* Made once and shared. */
const state_tables *shared_state_tables(void);
