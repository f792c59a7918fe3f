/* Each magnitude is coded by rANS (Duda 2013), with a scale that is
 * predicted from the row so far and the rows above. Signs and low bits go raw into a second stream.
 * Two rANS states take turns, and the prediction lags a value, so that two values are in flight.
 * It uses only IEEE operations that round alike on every machine. */
#include "codec/serial.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/kernel.h"

enum {
    STATE_LOW = 1 << 16,
    GUESSES = 256,
    SPARE = 3 /* symbols' room for the final states */
};

static uint16_t starts[CONTEXTS][SYMBOLS + 1];
static uint8_t guesses[CONTEXTS][GUESSES]; /* the first symbol in each part of the range */

/* For the writer. A state is below 2^17 times the frequency, so its product with the reciprocal
 * fits 64 bits, and gives the exact quotient. */
enum { RECIPROCAL_BITS = 47 };
static struct {
    uint64_t reciprocal;
    uint32_t start, frequency;
} intervals[CONTEXTS * SYMBOLS];

static void make_tables(void)
{
    for (int context = 0; context < CONTEXTS; context++) {
        find_symbol_starts(context, starts[context]);
        for (int s = 0; s < SYMBOLS; s++) {
            const uint32_t frequency = starts[context][s + 1] - starts[context][s];
            intervals[context * SYMBOLS + s].reciprocal =
                ((1ULL << RECIPROCAL_BITS) - 1) / frequency + 1;
            intervals[context * SYMBOLS + s].start = starts[context][s];
            intervals[context * SYMBOLS + s].frequency = frequency;
        }
        for (int part = 0, s = 0; part < GUESSES; part++) {
            while (starts[context][s + 1] <= part * (1 << PRECISION) / GUESSES)
                s++;
            guesses[context][part] = (uint8_t)s;
        }
    }
}

static void need_tables(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_tables);
}

/* Expected magnitudes: an average follows each column down the rows, and gives the next row its
 * profile. Along the row, a gain follows the ratio to that profile. */
typedef struct {
    float above[MAX_CODED_SIDE + 2]; /* with a zero at each end */
    float profile[MAX_CODED_SIDE], inverse[MAX_CODED_SIDE], magnitudes[MAX_CODED_SIDE];
} expectation;

#define DOWN_RATE 0.375F
#define ALONG_RATE 0.125F

static void expect_start(expectation *self, int columns)
{
    memset(self->above, 0, (size_t)(columns + 2) * sizeof(float));
}

static void expect_row(expectation *self, int length)
{
    const float *above = self->above;
    for (int i = 0; i < length; i++) {
        self->profile[i] = (above[i] + above[i + 2]) * 0.125F + above[i + 1] * 0.75F + 0.125F;
        self->inverse[i] = ALONG_RATE / self->profile[i];
    }
}

static void expect_next_row(expectation *self, int row, int length, int columns)
{
    const float rate = row == 0 ? 1 : DOWN_RATE;
    for (int i = length; i < columns; i++)
        self->magnitudes[i] = TINY;
    for (int i = 0; i < columns; i++)
        self->above[i + 1] = self->above[i + 1] * (1 - rate) + self->magnitudes[i] * rate;
}

/* Returns the context, and sets how many low bits go raw. */
static inline int expect(const expectation *self, float gain, int column, int *shift)
{
    return symbol_context(gain * self->profile[column], shift);
}

/* Returns the value's pull on the gain. */
static inline float observe(expectation *self, int column, uint32_t magnitude)
{
    const float value = self->magnitudes[column] = (float)(int32_t)magnitude + TINY;
    return value * self->inverse[column];
}

static inline float follow(float gain, float pull)
{
    return gain * (1 - ALONG_RATE) + pull;
}

typedef struct {
    uint32_t *symbols; /* places in `intervals` */
    int64_t count;
    uint8_t *raw;
    uint64_t held;
    int held_bits;
} writer;

/* Up to 32 bits. */
static inline void put_bits(writer *out, uint64_t value, int count)
{
    out->held |= value << out->held_bits;
    out->held_bits += count;
    memcpy(out->raw, &out->held, sizeof out->held);
    out->raw += out->held_bits >> 3;
    out->held >>= out->held_bits & ~7;
    out->held_bits &= 7;
}

/* Only the gains and the raw bits go one by one. In short pieces, the processor overlaps them. */
enum { PIECE = 16 };

static inline __attribute__((always_inline)) void put_piece(writer *out, const expectation *model,
                                                            const int32_t *values,
                                                            const float *gains, int first,
                                                            int count)
{
    uint32_t raw[PIECE], widths[PIECE], beyond[PIECE], any = 0, escapes = 0;
    uint32_t symbols[PIECE];
    for (int i = 0; i < count; i++) {
        int shift = 0;
        const int context = expect(model, gains[i], first + i, &shift);
        const uint32_t magnitude = (uint32_t)abs(values[first + i]), high = magnitude >> shift;
        const uint32_t symbol = high < ESCAPE ? high : ESCAPE;
        symbols[i] = (uint32_t)context * SYMBOLS + symbol;
        raw[i] = (magnitude - (high << shift)) | ((uint32_t)values[first + i] >> 31) << shift;
        any |= widths[i] = (uint32_t)shift + (magnitude != 0);
        escapes |= beyond[i] = high - symbol + (symbol == ESCAPE);
    }
    memcpy(out->symbols + out->count, symbols, (size_t)count * sizeof *symbols);
    out->count += count;
    for (int i = 0; any && i < count; i++) {
        if (escapes && beyond[i]) {
            const int width = 31 - __builtin_clz(beyond[i]);
            put_bits(out, (uint64_t)width, 5);
            put_bits(out, beyond[i] - (1U << width), width);
        }
        put_bits(out, raw[i], (int)widths[i]);
    }
}

static void put_row(writer *to, expectation *model, const int32_t *values, int length)
{
    writer out = *to;
    float gains[MAX_CODED_SIDE + 2], pulls[MAX_CODED_SIDE], gain = gains[0] = gains[1] = 1;
    expect_row(model, length);
#pragma omp simd
    for (int i = 0; i < length; i++)
        pulls[i] = observe(model, i, (uint32_t)abs(values[i]));
    for (int first = -PIECE; first < length; first += PIECE) {
        for (int i = first + PIECE; i < min64(first + 2 * PIECE, length); i++)
            gains[i + 2] = gain = follow(gain, pulls[i]);
        if (first >= 0 && first + PIECE <= length)
            put_piece(&out, model, values, gains + first, first, PIECE);
        else if (first >= 0)
            put_piece(&out, model, values, gains + first, first, length - first);
    }
    *to = out;
}

/* rANS runs backwards. Its 16-bit words replace the symbols from the end; returns the first. */
static uint8_t *encode_symbols(writer *out)
{
    uint8_t *next = (uint8_t *)(out->symbols + out->count + SPARE);
    uint32_t states[2] = {STATE_LOW, STATE_LOW};
    for (int64_t i = out->count - 1; i >= 0; i--) {
        const uint32_t start = intervals[out->symbols[i]].start,
                       frequency = intervals[out->symbols[i]].frequency;
        const uint64_t reciprocal = intervals[out->symbols[i]].reciprocal;
        uint32_t state = states[1];
        const int64_t spill = state >> (32 - PRECISION) >= frequency;
        const uint16_t word = (uint16_t)state;
        memcpy(next - sizeof word, &word, sizeof word);
        next -= 2 * spill;
        state >>= 16 * spill;
        states[1] = states[0];
        states[0] =
            state + start +
            (uint32_t)(state * reciprocal >> RECIPROCAL_BITS) * ((1 << PRECISION) - frequency);
    }
    const uint32_t last[2] = {states[0], states[1]};
    return memcpy(next - sizeof last, last, sizeof last);
}

void KERNEL(put_serially)(bytes *out, const int32_t *values, const int32_t *chunks, int used,
                          int columns)
{
    int64_t most = used + SPARE + 2;
    for (int row = 0; row < used; row++)
        most += (int64_t)chunks[row] * CHUNK;
    need_tables();
    uint32_t *symbols = malloc((size_t)most * (sizeof(uint32_t) + 5));
    if (!symbols) {
        out->failed = 1;
        return;
    }
    uint8_t *raw = (uint8_t *)(symbols + most);
    writer stream = {.symbols = symbols, .raw = raw};
    expectation model;
    expect_start(&model, used);
    put_row(&stream, &model, chunks, used);
    expect_start(&model, columns);
    for (int row = 0; row < used; row++) {
        const int length = (int)min64(columns, (int64_t)chunks[row] * CHUNK);
        put_row(&stream, &model, values + (int64_t)row * columns, length);
        expect_next_row(&model, row, length, columns);
    }
    const uint8_t *words = encode_symbols(&stream);
    put_block(out, words, (uint8_t *)(symbols + stream.count + SPARE) - words);
    put_block(out, raw, stream.raw - raw + (stream.held_bits > 0));
    free(symbols);
}
CHOOSE_AT_LOAD(put_serially);

/* Past their ends both streams give zeros, and the final state shows the damage. */
typedef struct {
    cursor words, raw;
    uint32_t state, other; /* they swap after each symbol */
    int64_t word_at, bit_at;
} reader;

static inline uint64_t peek(const cursor *from, int64_t at)
{
    uint64_t value = 0;
    if (at + 8 <= from->left)
        memcpy(&value, from->next + at, 8);
    else
        for (int64_t i = at; i < from->left; i++)
            value |= (uint64_t)from->next[i] << 8 * (i - at);
    return value;
}

static inline uint32_t get_bits(reader *in, int count)
{
    const uint64_t value = peek(&in->raw, in->bit_at >> 3) >> (in->bit_at & 7);
    in->bit_at += count;
    return (uint32_t)(value & (((uint64_t)1 << count) - 1));
}

static void get_row(reader *from, expectation *model, int32_t *values, int length)
{
    reader in = *from;
    float gain = 1, next_gain = 1;
    expect_row(model, length);
    for (int i = 0; i < length; i++) {
        int shift = 0;
        const int context = expect(model, gain, i, &shift);
        const uint16_t *start = starts[context];
        const uint32_t slot = in.state % (1 << PRECISION);
        uint32_t high = guesses[context][slot / ((1 << PRECISION) / GUESSES)];
        while (start[high + 1] <= slot)
            high++;
        const uint32_t state = (uint32_t)(start[high + 1] - start[high]) * (in.state >> PRECISION) +
                               slot - start[high];
        const uint32_t refill = state < STATE_LOW, word = (uint16_t)peek(&in.words, in.word_at);
        in.word_at += 2LL * refill;
        in.state = in.other;
        in.other = state << 16 * refill | (word & -refill);
        if (high == ESCAPE) {
            const int width = (int)get_bits(&in, 5);
            high += (1U << width) + get_bits(&in, width) - 1;
        }
        const uint32_t low = get_bits(&in, shift + 1);
        const uint32_t magnitude = (high << shift | (low & ((1U << shift) - 1))) & INT32_MAX;
        const int32_t negative = (int32_t)(low >> shift);
        in.bit_at -= magnitude == 0; /* zero has no sign */
        values[i] = ((int32_t)magnitude ^ -negative) + negative;
        gain = next_gain;
        next_gain = follow(gain, observe(model, i, magnitude));
    }
    *from = in;
}

void KERNEL(get_serially)(cursor *in, int32_t *values, int used, int columns)
{
    need_tables();
    reader stream = {.words = get_block(in), .word_at = 2 * sizeof stream.state};
    stream.raw = get_block(in);
    stream.state = (uint32_t)peek(&stream.words, 0);
    stream.other = (uint32_t)peek(&stream.words, sizeof stream.state);
    int32_t chunks[MAX_CODED_SIDE];
    expectation model;
    expect_start(&model, used);
    get_row(&stream, &model, chunks, used);
    expect_start(&model, columns);
    for (int row = 0; row < used; row++) {
        const int length = (int)min64(columns, max64(chunks[row], 0) * CHUNK);
        get_row(&stream, &model, values + (int64_t)row * columns, length);
        expect_next_row(&model, row, length, columns);
    }
    in->failed |= stream.state != STATE_LOW || stream.other != STATE_LOW ||
                  stream.word_at != stream.words.left;
}
CHOOSE_AT_LOAD(get_serially);
