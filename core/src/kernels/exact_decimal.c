/* No library comes within 20% of this printer on `fwh` with many observers. For a rotor's model at
 * 2,000 observers, the whole command takes 36% longer with C++'s to_chars, 41% with stb_sprintf and
 * 43% with fmt. With snprintf it takes 65% longer at only 300. */
#include "io/decimal.h"

#include <endian.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/kernel.h"

void KERNEL(fill_powers_of_ten)(powers_of_ten *powers)
{
    for (int i = -POWER_RANGE; i <= POWER_RANGE; i++)
        powers->values[i + POWER_RANGE] = pow(10, i);
}
CHOOSE_AT_LOAD(fill_powers_of_ten);

enum { MANY = DECIMALS_AT_ONCE, FIGURES = 16 };

/* Numbers on their way to text. Each step is a loop over all, so that most run in vectors. */
typedef struct {
    double mantissa[MANY]; /* its whole part has the digits; 0 if the number needs printf */
    int32_t exponent[MANY];
    uint32_t figures[MANY + 2][FIGURES / 4]; /* as text, with zeros in front */
    /* In the cell, past any sign: the zeros before the figures, and where the point and suffix go.
     */
    int32_t zeros[MANY], point[MANY], end[MANY];
    int32_t before[MANY]; /* figures in front of the point */
    uint32_t suffix[MANY];
} numbers;

static inline void round_number(const powers_of_ten *powers, double value, int digits, numbers *all,
                                int64_t i)
{
    const double size = fabs(value), *power = powers->values + POWER_RANGE;
    all->mantissa[i] = all->exponent[i] = 0;
    if (!(size > 1e-98 && size < 1e98))
        return;
    uint64_t bits = 0;
    memcpy(&bits, &size, sizeof bits);
    int exponent = (int)(((bits >> 52) + 970) * 1233 >> 12) - 600; /* about log10 2 times log2 */
    exponent += (size >= power[exponent + 1]) - (size < power[exponent]);
    double mantissa = size * power[digits - 1 - exponent] + 0.5;
    if (__builtin_expect(mantissa >= power[digits], 0)) {
        mantissa = power[digits - 1];
        exponent++;
    }
    all->mantissa[i] = mantissa;
    all->exponent[i] = exponent;
}

/* The decimal digits of a number below 10^4, a byte each with the first lowest, from splitting its
 * halves side by side. */
static inline uint32_t four_digits(uint32_t number)
{
    const uint32_t upper = number * 5243 >> 19, word = upper | (number - 100 * upper) << 16,
                   tens = (word * 103 >> 10) & 0x000F000FU;
    return tens | (word - 10 * tens) << 8;
}

/* Returns how many zeros they end in. */
static inline int32_t find_figures(double mantissa, uint32_t figures[FIGURES / 4])
{
    const double whole = floor(mantissa);
    const int32_t high = (int32_t)(whole / 1e8), low = (int32_t)(whole - high * 1e8);
    const uint32_t fours[] = {(uint32_t)high / 10000, (uint32_t)high % 10000, (uint32_t)low / 10000,
                              (uint32_t)low % 10000};
    int32_t zeros = 0;
#pragma GCC unroll 4
    for (int k = 0; k < FIGURES / 4; k++) {
        const uint32_t word = four_digits(fours[k]);
        figures[k] = htole32(word + 0x30303030U);
        zeros = word ? (word < 1 << 8) + (word < 1 << 16) + (word < 1 << 24) : zeros + 4;
    }
    return zeros;
}

static void lay_out(numbers *restrict all, const int *restrict digits, int64_t count)
{
    for (int64_t i = 0; i < count; i++) {
        const int32_t shown = digits[i] - find_figures(all->mantissa[i], all->figures[i]),
                      exponent = all->exponent[i],
                      scientific = (exponent < -4) | (exponent >= digits[i]),
                      whole = scientific ? 1 : exponent + 1;
        all->before[i] = whole > 0 ? whole : 0;
        all->zeros[i] = whole > 0 ? 0 : 1 - whole;
        all->point[i] = whole > 0 ? whole : 1;
        all->end[i] = shown > whole ? all->zeros[i] + shown + 1 : whole;
        const uint32_t size = (uint32_t)abs(exponent), tens = size * 103 >> 10,
                       suffix =
                           htole32(0x30302B65U + ((uint32_t)(exponent < 0) << 9) + (tens << 16) +
                                   ((size - 10 * tens) << 24)); /* from "e+00" */
        all->suffix[i] = scientific ? suffix : 0;
    }
}

/* Fixed and scientific forms alternate at random, so there is no branch between them. */
static inline char *put_rounded(char *restrict out, const numbers *all, int64_t i, int digits)
{
    const char *figures = (const char *)all->figures + (i + 1) * FIGURES - digits;
    memset(out, '0', 8);
    memcpy(out + all->zeros[i] + (all->zeros[i] > 0), figures, FIGURES);
    memcpy(out + all->zeros[i] + all->before[i] + 1, figures + all->before[i], FIGURES);
    out[all->point[i]] = '.';
    memcpy(out + all->end[i], all->suffix + i, sizeof *all->suffix);
    return out + all->end[i] + (all->suffix[i] ? sizeof *all->suffix : 0);
}

char *KERNEL(put_decimals)(const powers_of_ten *powers, char *out, const double *values,
                           const int *digits, int64_t count)
{
    numbers all;
    for (int64_t i = 0; i < count; i++)
        round_number(powers, values[i], digits[i], &all, i);
    lay_out(&all, digits, count);
    for (int64_t i = 0; i < count; i++) {
        if (all.mantissa[i] > 0) {
            *out = '-';
            out = put_rounded(out + (values[i] < 0), &all, i, digits[i]);
        } else if (values[i] == 0) {
            *out++ = '0';
        } else if (!isnan(values[i])) {
            out += snprintf(out, DECIMAL_SIZE, "%.*g", digits[i], values[i]);
        }
        *out++ = ',';
    }
    return out;
}
CHOOSE_AT_LOAD(put_decimals);
