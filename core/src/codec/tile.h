/* One tile of one window: its coefficients [size][bins], their quantiser and their bytes. */
#pragma once

#include "base/bytes.h"
#include "svd/basis.h"

/* A step is stored as its level, a whole number of these per octave. */
enum { LEVELS_PER_OCTAVE = 16, HIGHEST_LEVEL = 120 * LEVELS_PER_OCTAVE };

int32_t step_level(double step); /* rounds down */
float level_step(int32_t level);

/* levels [count] */
void put_levels(bytes *out, const int32_t *levels, int count);
void get_steps(cursor *in, float *steps, int count);

/* Work space for tiles of up to `size` by `bins`. */
typedef struct {
    float *rows, *work;
    int32_t *integers;
} tile_scratch;
tile_scratch tile_scratch_create(pool *memory, int64_t size, int64_t bins);

/* Multiplies each column by its factor. */
void scale_columns(float *rows, int size, int bins, const float *factors);

/* The coefficients in whole steps [bins]. */
void quantise(const float *rows, int size, int bins, const float *steps, int32_t *integers);
void dequantise(const int32_t *integers, int size, int bins, const float *steps, float *rows);

/* All of the first `whole` bins, and of the rest one in each CHOSEN_SPACING. */
typedef struct {
    int whole;
} column_choice;
enum { CHOSEN_SPACING = 4 };

static inline int chosen_count(column_choice chosen, int bins)
{
    return chosen.whole + (bins - chosen.whole + CHOSEN_SPACING - 2) / CHOSEN_SPACING;
}

static inline int chosen_bin(column_choice chosen, int column)
{
    return column < chosen.whole ? column
                                 : chosen.whole + (column - chosen.whole) * CHOSEN_SPACING + 1;
}

/* The chosen columns as the reader will get them, or less the true ones: out [size][count]. It may
 * be `rows` itself. */
void requantise(const float *rows, int size, int bins, const float *steps, int as_error,
                column_choice chosen, float *out);

/* Adds each bin's squared error under that quantiser to errors [bins], for one row in `every`. */
void add_quantiser_error(const float *rows, int size, int every, int bins, const float *steps,
                         double *errors);

/* Roughly what the coefficients would take at these steps. */
double estimate_bytes(const float *rows, int size, int bins, const float *steps);

/* A change of basis: cut it to `kept` directions, then append directions [count][size]. */
void put_growth(bytes *out, int kept, const int32_t *directions, int count, int size);
sonopod_status get_growth(cursor *in, basis *grown, int32_t *integers);

/* Writing quantises rotated rows [size][bins]; reading also undoes the rotation. */
void put_coefficients(bytes *out, const basis *modes, int bins, const float *steps,
                      const float *rows, const tile_scratch *scratch);
sonopod_status get_coefficients(cursor *in, const basis *modes, int bins, const float *steps,
                                float *rows, const tile_scratch *scratch);
