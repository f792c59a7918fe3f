/* The expected sizes use only IEEE operations that round alike on every machine. */
#include <math.h>
#include <stdlib.h>

#include "codec/passes.h"
#include "kernels/kernel.h"

#define INLINE static inline __attribute__((always_inline))

/* A row is held by phase and group: column 4 j + p is at [p][j]. Loops over groups run on to a
 * multiple of WIDE, and find zeros there. */
enum {
    PHASES = 4,
    GROUPS = MAX_CODED_SIDE / PHASES,
    WIDE = 16,
    REACH = 4,     /* groups to either side that tell a value's size */
    IN_FLIGHT = 8, /* states that take turns */
    MOST_GAIN = 40 /* octaves */
};
static const int PHASE_OF_PASS[PHASES] = {0, 2, 1, 3};

#define DOWN_RATE 0.375F
#define FLOOR 0.0625F

/* An average follows each column down the rows, and gives the next row its profile. The first pass
 * scales that by the row's gain, and the others by the ratios that were found nearby. */
typedef struct {
    _Alignas(64) float above[PHASES][WIDE + GROUPS + WIDE];
    float profile[PHASES][GROUPS];
    float ratios[WIDE + GROUPS + WIDE]; /* summed over the row's passes so far */
    int32_t values[PHASES][GROUPS + WIDE], contexts[GROUPS], shifts[GROUPS];
    int64_t groups, width, widest; /* the row's; that rounded up to WIDE; the most of that so far */
} expectation;

static void expect_start(expectation *self, int columns)
{
    const int64_t width = min64(columns / PHASES + WIDE, GROUPS);
    for (int p = 0; p < PHASES; p++)
        for (int64_t j = 0; j < WIDE + width + WIDE; j++)
            self->above[p][j] = TINY;
    self->widest = 0;
}

INLINE void expect_row(expectation *self, int64_t chunks)
{
    self->groups = chunks * (CHUNK / PHASES);
    const int64_t width = self->width = (self->groups + WIDE - 1) / WIDE * WIDE;
    self->widest = max64(self->widest, width);
    self->above[PHASES - 1][WIDE - 1] = self->above[0][WIDE];
    for (int p = 0; p < PHASES; p++) {
        const float *own = self->above[p] + WIDE,
                    *left = self->above[(p + PHASES - 1) % PHASES] + WIDE - (p == 0),
                    *right = self->above[(p + 1) % PHASES] + WIDE + (p == PHASES - 1);
#pragma omp simd
        for (int64_t j = 0; j < width; j++)
            self->profile[p][j] = (left[j] + right[j]) * 0.125F + own[j] * 0.75F + FLOOR;
    }
    memset(self->ratios + WIDE, 0, (size_t)(width + WIDE) * sizeof(float));
}

INLINE void expect_pass(expectation *self, int pass, float gain)
{
    const float *profile = self->profile[PHASE_OF_PASS[pass]];
    const int64_t width = self->width;
    float *near = self->ratios + WIDE;
    if (pass == 0) {
#pragma omp simd
        for (int64_t j = 0; j < width; j++)
            self->contexts[j] = symbol_context(profile[j] * gain, self->shifts + j);
        return;
    }
    const float share = 1 / (4.5F * (float)pass);
    for (int j = 1; j < REACH; j++)
        near[-j] = near[0];
#pragma omp simd
    for (int64_t j = 0; j < width; j++) {
        const float sum = (near[j] + near[j + 1]) + (near[j - 1] + near[j + 2]) * 0.625F +
                          (near[j - 2] + near[j + 3]) * 0.375F +
                          (near[j - 3] + near[j + 4]) * 0.25F;
        self->contexts[j] = symbol_context(profile[j] * (sum * share), self->shifts + j);
    }
}

INLINE float size_of(int32_t value)
{
    return fabsf((float)value);
}

INLINE void observe_pass(expectation *self, int pass)
{
    const int64_t p = PHASE_OF_PASS[pass], width = pass + 1 < PHASES ? self->width : 0;
#pragma omp simd
    for (int64_t j = 0; j < width; j++)
        self->ratios[WIDE + j] += size_of(self->values[p][j]) / self->profile[p][j];
}

INLINE float followed(float above, float size)
{
    const float mean = above * (1 - DOWN_RATE) + size * DOWN_RATE;
    return mean > TINY ? mean : TINY;
}

INLINE void observe_row(expectation *self)
{
    const int64_t width = self->width, widest = self->widest;
    for (int p = 0; p < PHASES; p++) {
        float *above = self->above[p] + WIDE;
#pragma omp simd
        for (int64_t j = 0; j < width; j++)
            above[j] = followed(above[j], size_of(self->values[p][j]));
#pragma omp simd
        for (int64_t j = width; j < widest; j++)
            above[j] = followed(above[j], 0);
    }
}

/* A value on its way out: its place in `writing`, and its low bits and sign. */
typedef struct {
    uint32_t *symbols, *raw; /* a symbol's lowest byte is the count of those bits */
    int64_t count;
    bytes escapes;
    int64_t escape_bits;
} writer;

INLINE void take_row(expectation *model, const int32_t *row, int64_t length)
{
    const int64_t whole = length / PHASES;
    for (int p = 0; p < PHASES; p++)
        memset(model->values[p] + whole, 0, WIDE * sizeof(int32_t));
    for (int64_t j = 0; j < whole; j++)
        for (int p = 0; p < PHASES; p++)
            model->values[p][j] = row[PHASES * j + p];
    for (int64_t i = PHASES * whole; i < length; i++)
        model->values[i % PHASES][whole] = row[i];
}

/* In octaves. A chunk's worth of ones is counted too: a short row's gain is seldom worth its bits.
 */
INLINE int32_t choose_gain(const expectation *model)
{
    float sums[WIDE] = {0}, sum = 0;
    for (int64_t j = 0; j < model->width; j += WIDE)
#pragma omp simd
        for (int i = 0; i < WIDE; i++)
            sums[i] += size_of(model->values[0][j + i]) / model->profile[0][j + i];
    for (int i = 0; i < WIDE; i++)
        sum += sums[i];
    const float groups = (float)model->groups, mean = (sum + CHUNK) / (groups + CHUNK);
    return ilogbf(mean * (float)M_SQRT2);
}

/* Elias's gamma code of a number from 1 on, from the lowest bit up. */
static void put_escape(writer *out, uint32_t number)
{
    const int width = 31 - __builtin_clz(number);
    const uint64_t code = (2 * (uint64_t)(number - (1U << width)) + 1) << width;
    for (int i = 0; i <= 2 * width; i++, out->escape_bits++) {
        if (out->escape_bits % 8 == 0)
            put(&out->escapes, "", 1);
        if (!out->escapes.failed)
            out->escapes.data[out->escape_bits / 8] |= (code >> i & 1) << out->escape_bits % 8;
    }
}

/* With low bits, a negative value is inverted in place of negated, so that zero wastes no sign. */
INLINE uint32_t magnitude_of(int32_t value, int32_t shift)
{
    return value < 0 ? ~(uint32_t)value + (shift == 0) : (uint32_t)value;
}

INLINE void put_pass(writer *out, const expectation *model, int pass)
{
    const int32_t *values = model->values[PHASE_OF_PASS[pass]];
    uint32_t *symbols = out->symbols + out->count, *raw = out->raw + out->count, escapes = 0;
    const int64_t width = model->width;
#pragma omp simd reduction(| : escapes)
    for (int64_t j = 0; j < width; j++) {
        const int32_t shift = model->shifts[j], context = model->contexts[j];
        const uint32_t magnitude = magnitude_of(values[j], shift), high = magnitude >> shift,
                       last = escape_of(context);
        symbols[j] = ((uint32_t)context * SYMBOLS + (high < last ? high : last)) << 8 |
                     ((uint32_t)shift + ((high | (uint32_t)shift) != 0));
        raw[j] = (magnitude - (high << shift)) * 2 + ((uint32_t)values[j] >> 31);
        escapes |= high >= last;
    }
    for (int64_t j = 0; escapes && j < model->groups; j++) {
        const uint32_t high = magnitude_of(values[j], model->shifts[j]) >> model->shifts[j];
        if (high >= escape_of(model->contexts[j]))
            put_escape(out, high - escape_of(model->contexts[j]) + 1);
    }
    out->count += model->groups;
}

/* Bits that go in front of those so far. */
typedef struct {
    uint8_t *end; /* of the bytes still to be written */
    uint64_t held;
    uint32_t count;
} backward_bits;

/* Up to 56. */
INLINE void put_before(backward_bits *out, uint64_t value, uint32_t count)
{
    out->held = out->held << count | value;
    out->count += count;
    const uint64_t word = out->held << 1 << (63 - out->count);
    memcpy(out->end - sizeof word, &word, sizeof word);
    out->end -= out->count / 8;
    out->count %= 8;
}

/* tANS runs backwards, and ends at `end`. Returns the first byte, which begins with zeros and a
 * one. */
static uint8_t *encode_symbols(const writer *from, uint8_t *end)
{
    const state_tables *tables = shared_state_tables();
    const uint32_t *symbols = from->symbols, *raw = from->raw;
    backward_bits out = {.end = end};
    uint32_t states[IN_FLIGHT];
    for (int i = 0; i < IN_FLIGHT; i++)
        states[i] = STATES;
    for (int64_t first = from->count - IN_FLIGHT; first >= 0; first -= IN_FLIGHT) {
#pragma GCC unroll 8
        for (int i = IN_FLIGHT - 1; i >= 0; i--) {
            const uint32_t symbol = symbols[first + i], x = states[i],
                           bits = (x + (uint32_t)tables->writing[symbol >> 8].bits) >> 16;
            states[i] = tables->before[tables->writing[symbol >> 8].first + (int64_t)(x >> bits)];
            put_before(&out, (uint64_t)raw[first + i] << bits | (x & ((1U << bits) - 1)),
                       bits + (uint8_t)symbol);
        }
    }
    for (int i = IN_FLIGHT - 1; i >= 0; i--)
        put_before(&out, states[i] - STATES, STATE_BITS);
    const uint32_t filling = 8 - out.count;
    put_before(&out, 1U << (filling - 1), filling);
    return out.end;
}

enum { MOST_BYTES = 5 }; /* of a value, without its escape */

void KERNEL(put_in_passes)(bytes *out, const int32_t *values, const int32_t *chunks, int used,
                           int columns)
{
    int64_t most = 2LL * WIDE;
    for (int row = 0; row < used; row++)
        most += (int64_t)chunks[row] * CHUNK;
    uint32_t *room = malloc((size_t)most * (2 * sizeof(uint32_t) + MOST_BYTES));
    if (!room) {
        out->failed = 1;
        return;
    }
    writer stream = {.symbols = room, .raw = room + most};
    int32_t heads[2 * MAX_CODED_SIDE]; /* the rows' changes of length, and their gains */
    expectation model;
    expect_start(&model, columns);
    for (int row = 0; row < used; row++) {
        heads[row] = chunks[row] - (row > 0 ? chunks[row - 1] : 0), heads[used + row] = 0;
        if (chunks[row] == 0)
            continue;
        expect_row(&model, chunks[row]);
        take_row(&model, values + (int64_t)row * columns,
                 min64(columns, (int64_t)chunks[row] * CHUNK));
        const float gain = ldexpf(1, heads[used + row] = choose_gain(&model));
        for (int pass = 0; pass < PHASES; pass++) {
            expect_pass(&model, pass, gain);
            put_pass(&stream, &model, pass);
            observe_pass(&model, pass);
        }
        observe_row(&model);
    }
    put_matrix(out, heads, 2, used);
    uint8_t *end = (uint8_t *)(room + 2 * most) + most * MOST_BYTES;
    const uint8_t *first = encode_symbols(&stream, end);
    put_block(out, first, end - first);
    put_block(out, stream.escapes.data, stream.escapes.size);
    out->failed |= stream.escapes.failed;
    bytes_free(&stream.escapes);
    free(room);
}
CHOOSE_AT_LOAD(put_in_passes);

typedef struct {
    const state_tables *tables;
    uint8_t *data; /* with zeros behind it for a row that runs past the end */
    uint64_t at;   /* in bits */
    cursor escapes;
    int64_t escape_at;
    uint32_t states[IN_FLIGHT + GROUPS];                /* each symbol leaves that of a later one */
    _Alignas(64) uint32_t entries[GROUPS], raw[GROUPS]; /* of a pass */
} reader;

/* At least 57 bits. */
INLINE uint64_t bits_at(const uint8_t *data, uint64_t at)
{
    uint64_t word = 0;
    memcpy(&word, data + at / 8, sizeof word);
    return word >> at % 8;
}

static uint32_t get_escape_bit(reader *in)
{
    const int64_t at = in->escape_at++;
    in->escapes.failed |= at / 8 >= in->escapes.left;
    return in->escapes.failed || in->escapes.next[at / 8] >> at % 8 & 1;
}

static uint32_t get_escape(reader *in)
{
    int width = 0;
    while (!get_escape_bit(in) && width < 31)
        width++;
    uint32_t number = 1U << width;
    for (int i = 0; i < width; i++)
        number |= get_escape_bit(in) << i;
    return number;
}

INLINE int32_t value_of(uint32_t high, uint32_t raw, int32_t shift)
{
    const uint32_t magnitude = high << shift | (raw >> 1 & ~(~0U << shift)), negative = raw & 1;
    return (int32_t)((magnitude ^ -negative) + (shift == 0 ? negative : 0));
}

/* All that goes one by one. */
static __attribute__((noinline)) void get_symbols(reader *in, const expectation *model)
{
    const uint32_t *reading = in->tables->reading;
    const uint8_t *data = in->data;
    const int64_t groups = model->groups;
    uint64_t at = in->at;
    for (int64_t j = 0; j < groups; j++) {
        const uint32_t entry = in->entries[j] =
            reading[(uint32_t)model->contexts[j] * STATES + in->states[j]];
        const uint64_t word = bits_at(data, at), raw = word >> (entry & 63);
        in->states[j + IN_FLIGHT] = (entry >> BASE_AT) + ((uint32_t)word & ~(~0U << (entry & 31)));
        in->raw[j] = (uint32_t)raw;
        at += (uint8_t)(entry >> 8) + (uint32_t)model->shifts[j];
    }
    in->at = at;
    for (int i = 0; i < IN_FLIGHT; i++)
        in->states[i] = in->states[groups + i];
}

INLINE void get_pass(reader *in, expectation *model, int pass)
{
    get_symbols(in, model);
    const uint32_t *entries = in->entries, *raw = in->raw;
    const int64_t groups = model->groups, width = model->width;
    int32_t *values = model->values[PHASE_OF_PASS[pass]];
    uint32_t escapes = 0;
    const int32_t count = (int32_t)groups;
#pragma omp simd reduction(| : escapes)
    for (int32_t j = 0; j < (int32_t)width; j++) {
        const uint32_t inside = -(uint32_t)(j < count),
                       high = entries[j] >> SYMBOL_AT & 31 & inside;
        values[j] = value_of(high, raw[j], model->shifts[j]) & (int32_t)inside;
        escapes |= high == ESCAPE;
    }
    for (int64_t j = 0; escapes && j < groups; j++)
        if ((entries[j] >> SYMBOL_AT & 31) == ESCAPE)
            values[j] = value_of(escape_of(model->contexts[j]) - 1 + get_escape(in), raw[j],
                                 model->shifts[j]);
}

INLINE void give_row(const expectation *model, int64_t length, int32_t *restrict row)
{
    const int64_t whole = length / PHASES;
    for (int64_t j = 0; j < whole; j++)
        for (int p = 0; p < PHASES; p++)
            row[PHASES * j + p] = model->values[p][j];
    for (int64_t i = PHASES * whole; i < length; i++)
        row[i] = model->values[i % PHASES][whole];
}

/* Returns whether they are whole. */
static int get_rows(reader *in, int64_t size, const int32_t *heads, int32_t *values, int used,
                    int columns)
{
    in->at = (uint64_t)__builtin_ctz(in->data[0] | 256U) + 1;
    for (int i = 0; i < IN_FLIGHT; i++, in->at += STATE_BITS)
        in->states[i] = bits_at(in->data, in->at) % STATES;
    expectation model;
    expect_start(&model, columns);
    for (int64_t row = 0, chunks = 0; row < used; row++) {
        chunks += heads[row];
        const int32_t octaves = heads[used + row];
        if (chunks < 0 || chunks * CHUNK >= columns + CHUNK || octaves < -MOST_GAIN ||
            octaves > MOST_GAIN || in->at > 8 * (uint64_t)size)
            return 0;
        if (chunks == 0)
            continue;
        expect_row(&model, chunks);
        const float gain = ldexpf(1, octaves);
        for (int pass = 0; pass < PHASES; pass++) {
            expect_pass(&model, pass, gain);
            get_pass(in, &model, pass);
            observe_pass(&model, pass);
        }
        observe_row(&model);
        give_row(&model, min64(columns, chunks * CHUNK), values + row * columns);
    }
    uint32_t left = 0;
    for (int i = 0; i < IN_FLIGHT; i++)
        left |= in->states[i];
    return !left && in->at == 8 * (uint64_t)size && !in->escapes.failed;
}

void KERNEL(get_in_passes)(cursor *in, int32_t *values, int used, int columns)
{
    int32_t heads[2 * MAX_CODED_SIDE];
    get_matrix(in, heads, 2, used);
    cursor block = get_block(in);
    const int64_t size = block.left, spare = (columns + 2LL * CHUNK) * MOST_BYTES;
    reader stream;
    stream.tables = shared_state_tables();
    stream.escapes = get_block(in), stream.escape_at = 0;
    stream.data = malloc((size_t)(size + spare));
    in->failed |= !stream.data;
    if (!in->failed) {
        get(&block, stream.data, size);
        memset(stream.data + size, 0, (size_t)spare);
        in->failed = !get_rows(&stream, size, heads, values, used, columns);
    }
    free(stream.data);
}
CHOOSE_AT_LOAD(get_in_passes);
