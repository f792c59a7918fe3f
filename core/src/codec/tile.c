#include "codec/tile.h"

#include <math.h>
#include <string.h>

#include "codec/entropy.h"
#include "svd/grow.h"

int32_t step_level(double step)
{
    const double level = floor(LEVELS_PER_OCTAVE * log2(step));
    return (int32_t)fmin(fmax(level, -HIGHEST_LEVEL), HIGHEST_LEVEL);
}

float level_step(int32_t level)
{
    return (float)exp2((double)level / LEVELS_PER_OCTAVE);
}

void put_levels(bytes *out, const int32_t *levels, int count)
{
    int32_t changes[MAX_CODED_SIDE];
    for (int i = 0; i < count; i++)
        changes[i] = i > 0 ? levels[i] - levels[i - 1] : 0;
    put_count(out, levels[0] + HIGHEST_LEVEL);
    put_matrix(out, changes, 1, count);
}

void get_steps(cursor *in, float *steps, int count)
{
    int32_t changes[MAX_CODED_SIDE];
    int64_t level = get_count(in, 2LL * HIGHEST_LEVEL) - HIGHEST_LEVEL;
    get_matrix(in, changes, 1, count);
    for (int i = 0; i < count; i++) {
        level += changes[i];
        in->failed |= level < -HIGHEST_LEVEL || level > HIGHEST_LEVEL;
        steps[i] = in->failed ? 0 : level_step((int32_t)level);
    }
}

tile_scratch tile_scratch_create(pool *memory, int64_t size, int64_t bins)
{
    return (tile_scratch){NEW(memory, size * bins, float),
                          NEW(memory, basis_work(size, bins), float),
                          NEW(memory, size * max64(size, bins), int32_t)};
}

VECTOR_KERNEL void scale_columns(float *rows, int size, int bins, const float *factors)
{
    for (int64_t i = 0; i < size; i++)
#pragma omp simd
        for (int b = 0; b < bins; b++)
            rows[i * bins + b] *= factors[b];
}

/* A small value costs more bits than it is worth where its neighbours are zero, so the zero bin
 * widens there. Other values round to the nearest step: a bias would shift the levels. */
static inline __attribute__((always_inline)) void
round_row(const float *row, int bins, const float *inverse, float *scaled, float *rounded)
{
    enum { REACH = 4 };
    float size[MAX_CODED_SIDE + 2 * REACH];
    const float top = 1.1F, low = 0.58F, slope = 0.125F;
    for (int b = 0; b < REACH; b++)
        size[b] = size[REACH + bins + b] = 0;
#pragma omp simd
    for (int b = 0; b < bins; b++) {
        scaled[b] = row[b] * inverse[b];
        size[REACH + b] = fabsf(scaled[b]);
    }
#pragma omp simd
    for (int b = 0; b < bins; b++) {
        const float *near = size + b;
        const float around =
            near[0] + near[1] + near[2] + near[3] + near[5] + near[6] + near[7] + near[8];
        const float edge = top - slope * around, whole = rintf(scaled[b]);
        rounded[b] = near[REACH] < (edge > low ? edge : low) ? 0 : whole;
    }
}

static void invert(const float *steps, int bins, float *inverse)
{
    for (int b = 0; b < bins; b++)
        inverse[b] = 1 / steps[b];
}

VECTOR_KERNEL void quantise(const float *rows, int size, int bins, const float *steps,
                            int32_t *integers)
{
    float inverse[MAX_CODED_SIDE], scaled[MAX_CODED_SIDE], rounded[MAX_CODED_SIDE];
    invert(steps, bins, inverse);
    for (int64_t i = 0; i < size; i++) {
        round_row(rows + i * bins, bins, inverse, scaled, rounded);
        for (int b = 0; b < bins; b++)
            integers[i * bins + b] = (int32_t)rounded[b];
    }
}

VECTOR_KERNEL void dequantise(const int32_t *integers, int size, int bins, const float *steps,
                              float *rows)
{
    for (int64_t i = 0; i < size; i++)
#pragma omp simd
        for (int b = 0; b < bins; b++)
            rows[i * bins + b] = (float)integers[i * bins + b] * steps[b];
}

VECTOR_KERNEL void requantise(const float *rows, int size, int bins, const float *steps,
                              int as_error, column_choice chosen, float *out)
{
    float inverse[MAX_CODED_SIDE], scaled[MAX_CODED_SIDE], rounded[MAX_CODED_SIDE];
    invert(steps, bins, inverse);
    const int columns = chosen_count(chosen, bins);
    for (int64_t i = 0; i < size; i++) {
        round_row(rows + i * bins, bins, inverse, scaled, rounded);
        for (int b = 0; b < bins; b++)
            rounded[b] = rounded[b] * steps[b] - (as_error ? rows[i * bins + b] : 0);
        for (int j = 0; j < chosen.whole; j++)
            out[i * columns + j] = rounded[j];
        for (int j = chosen.whole; j < columns; j++)
            out[i * columns + j] = rounded[chosen_bin(chosen, j)];
    }
}

VECTOR_KERNEL void add_quantiser_error(const float *rows, int size, int every, int bins,
                                       const float *steps, double *errors)
{
    float inverse[MAX_CODED_SIDE], scaled[MAX_CODED_SIDE], rounded[MAX_CODED_SIDE];
    float sums[MAX_CODED_SIDE];
    invert(steps, bins, inverse);
    memset(sums, 0, (size_t)bins * sizeof(float));
    for (int64_t i = 0; i < size; i += every) {
        round_row(rows + i * bins, bins, inverse, scaled, rounded);
        for (int b = 0; b < bins; b++)
            sums[b] += (scaled[b] - rounded[b]) * (scaled[b] - rounded[b]);
    }
    for (int b = 0; b < bins; b++)
        errors[b] += (double)sums[b] * steps[b] * steps[b];
}

VECTOR_KERNEL double estimate_bytes(const float *rows, int size, int bins, const float *steps)
{
    /* A float's bits, read as an integer, rise with its logarithm. */
    double sum = 0;
    for (int64_t i = 0; i < size; i++)
#pragma omp simd reduction(+ : sum)
        for (int b = 0; b < bins; b++) {
            const float whole = rows[i * bins + b] / steps[b];
            const union {
                float value;
                int32_t bits;
            } square = {1 + 16 * whole * whole};
            sum += square.bits - (127 << 23);
        }
    return sum * 0x1p-23 / 2 / 8;
}

void put_growth(bytes *out, int kept, const int32_t *directions, int count, int size)
{
    put_count(out, kept);
    put_count(out, count);
    put_matrix(out, directions, count, size);
}

static sonopod_status tile_status(const cursor *in)
{
    return in->failed ? FAIL(SONOPOD_BAD_FILE, "a tile cannot be decoded") : SONOPOD_OK;
}

sonopod_status get_growth(cursor *in, basis *grown, int32_t *integers)
{
    const int size = grown->size, kept = (int)get_count(in, grown->rank);
    const int count = (int)get_count(in, size - kept);
    get_matrix(in, integers, count, size);
    basis_truncate(grown, kept);
    for (int64_t j = 0; j < count && !in->failed; j++) {
        int32_t any = 0;
        for (int i = grown->rank; i < size; i++)
            any |= integers[j * size + i];
        in->failed = !any;
        if (any)
            TRY(basis_append(grown, integers + j * size));
    }
    return tile_status(in);
}

void put_coefficients(bytes *out, const basis *modes, int bins, const float *steps,
                      const float *rows, const tile_scratch *scratch)
{
    quantise(rows, modes->size, bins, steps, scratch->integers);
    put_count(out, modes->rank);
    put_matrix(out, scratch->integers, modes->size, bins);
}

sonopod_status get_coefficients(cursor *in, const basis *modes, int bins, const float *steps,
                                float *rows, const tile_scratch *scratch)
{
    const int rank = (int)get_count(in, modes->rank);
    get_matrix(in, scratch->integers, modes->size, bins);
    TRY(tile_status(in));
    dequantise(scratch->integers, modes->size, bins, steps, rows);
    basis_restore(modes, rank, rows, bins, scratch->work);
    return SONOPOD_OK;
}
