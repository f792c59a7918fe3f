#include "testing.h"

#include <float.h>
#include <string.h>

#include "codec/entropy.h"
#include "codec/rounded.h"
#include "codec/tile.h"
#include "svd/grow.h"

static void matrices_of_any_size_and_range_come_back(void **state)
{
    (void)state;
    static int32_t values[8 * MAX_CODED_SIDE], back[8 * MAX_CODED_SIDE];
    uint64_t seed = 1;
    for (int trial = 0; trial < 300; trial++) {
        const int rows = trial == 1 ? 8 : 1 + (int)((trial % 3 ? 40 : 100) * uniform(&seed)),
                  columns = trial == 1 ? MAX_CODED_SIDE
                                       : 1 + (int)((trial % 3 ? 70 : 300) * uniform(&seed));
        const double octaves = 31 * uniform(&seed), filled = pow(uniform(&seed), 2);
        for (int i = 0; i < rows * columns; i++)
            values[i] = uniform(&seed) < filled
                            ? (int32_t)((2 * uniform(&seed) - 1) * exp2(octaves * uniform(&seed)))
                            : 0;
        values[0] = trial % 10 ? values[0] : -INT32_MAX;
        bytes out = {0};
        put_matrix(&out, values, rows, columns);
        cursor in = {out.data, out.size, 0};
        get_matrix(&in, back, rows, columns);
        assert_true(!in.failed && in.left == 0);
        assert_memory_equal(values, back, (size_t)(rows * columns) * sizeof *values);
        bytes_free(&out);
    }
}

static void damage_to_a_large_matrix_is_found_or_harmless(void **state)
{
    (void)state;
    enum { ROWS = 90, COLUMNS = 107 };
    static int32_t values[ROWS * COLUMNS];
    uint64_t seed = 4;
    for (int i = 0; i < ROWS * COLUMNS; i++)
        values[i] = i / COLUMNS % 9 ? (int32_t)(300.0 / (1 + i % COLUMNS) * gaussian(&seed)) : 0;
    bytes out = {0};
    put_matrix(&out, values, ROWS, COLUMNS);
    assert_int_equal(get_count(&(cursor){out.data, out.size, 0}, INT32_MAX), 2 * ROWS);
    int trials = 0, found = 0;
    for (int64_t at = 0; at < out.size; at += 1 + at / 16, trials++) {
        out.data[at] ^= 0x55;
        cursor in = {out.data, out.size, 0};
        get_matrix(&in, values, ROWS, COLUMNS);
        found += in.failed;
        out.data[at] ^= 0x55;
    }
    assert_true(found > 0.9 * trials);
    bytes_free(&out);
}

static void gaussian_values_cost_little_more_than_their_entropy(void **state)
{
    (void)state;
    enum { SIDE = 200 };
    static int32_t values[SIDE * SIDE];
    uint64_t seed = 2;
    for (int sigma = 2; sigma < 5000; sigma *= 7) {
        for (int i = 0; i < SIDE * SIDE; i++)
            values[i] = (int32_t)lrint(sigma * gaussian(&seed));
        bytes out = {0};
        put_matrix(&out, values, SIDE, SIDE);
        assert_near(8.0 * (double)out.size / (SIDE * SIDE), log2(sigma * sqrt(2 * M_PI * M_E)),
                    0.25);
        bytes_free(&out);
    }
}

enum { SIZE = 150, BINS = 90 };

/* Patterns first .. end - 1 with random histories, each 1.2 times weaker than the one before. */
static void mix_patterns(int first, int end, uint64_t *seed, float *rows)
{
    memset(rows, 0, sizeof(float) * SIZE * BINS);
    for (int j = first; j < end; j++)
        for (int b = 0; b < BINS; b++) {
            const double amplitude = 1e5 * pow(1.2, -j) * gaussian(seed);
            for (int i = 0; i < SIZE; i++)
                rows[i * BINS + b] += (float)(amplitude * cos(M_PI * (i + 0.5) * j / SIZE));
        }
}

/* Codes a window, and reads it with a basis that has seen only the bytes. Returns the new modes. */
static int code_window(basis *writer, basis *reader, const float *exact)
{
    pool memory = {0};
    const tile_scratch scratch = tile_scratch_create(&memory, SIZE, BINS);
    float *rows = pool_copy(&memory, exact, (int64_t)SIZE * BINS, sizeof(float)), steps[BINS];
    double errors[BINS] = {0}, foreseen = 0, found = 0, rounding = 0;
    for (int b = 0; b < BINS; b++)
        steps[b] = 1;
    const int old = writer->rank;
    basis_rotate(writer, 0, old, rows, BINS, scratch.work);
    assert_ok(basis_grow(writer, rows, BINS, 1.5, SIZE, scratch.integers, scratch.work));
    bytes out = {0};
    put_growth(&out, old, scratch.integers, writer->rank - old, SIZE);
    put_coefficients(&out, writer, BINS, steps, rows, &scratch);
    add_quantiser_error(rows, SIZE, 1, BINS, steps, errors);

    cursor in = {out.data, out.size, 0};
    assert_ok(get_growth(&in, reader, scratch.integers));
    assert_ok(get_coefficients(&in, reader, BINS, steps, rows, &scratch));
    for (int i = 0; i < SIZE * BINS; i++) {
        found += pow(rows[i] - exact[i], 2);
        rounding += pow(4 * FLT_EPSILON * exact[i], 2);
        foreseen += i < BINS ? errors[i] : 0;
    }
    /* Values of 1e5 steps add the rounding of floats, which the quantiser does not foresee. */
    assert_near(found, foreseen, 0.02 * foreseen + rounding);
    assert_true(found < SIZE * BINS / 8.0);
    bytes_free(&out);
    pool_free(&memory);
    return writer->rank - old;
}

static void the_basis_grows_by_what_is_new_and_no_more(void **state)
{
    (void)state;
    static float rows[SIZE * BINS];
    uint64_t seed = 3;
    basis writer = {.size = SIZE}, reader = {.size = SIZE};
    mix_patterns(0, 20, &seed, rows);
    assert_in_range(code_window(&writer, &reader, rows), 20, 22);
    mix_patterns(0, 20, &seed, rows);
    assert_in_range(code_window(&writer, &reader, rows), 0, 2);
    mix_patterns(10, 45, &seed, rows);
    assert_in_range(code_window(&writer, &reader, rows), 21, 27);
    for (int i = 0; i < SIZE * BINS; i++)
        rows[i] = (float)(100 * gaussian(&seed));
    assert_in_range(code_window(&writer, &reader, rows), 0, 2);
    basis_free(&writer);
    basis_free(&reader);
}

static void doubles_are_rounded_to_their_grain_once(void **state)
{
    (void)state;
    enum { COUNT = 2500 };
    static double values[COUNT], first[COUNT], second[COUNT];
    static const double grains[] = {0, 1e-9, 0.3, 1e7};
    uint64_t seed = 3;
    for (int i = 0; i < COUNT; i++)
        values[i] = (i % 3 ? 0 : 1e5) + gaussian(&seed);
    for (int k = 0; k < 4; k++) {
        bytes out = {0};
        put_rounded(&out, values, COUNT, 3, grains[k]);
        const int64_t size = out.size;
        get_rounded(&(cursor){out.data, size, 0}, first, COUNT, 3);
        put_rounded(&out, first, COUNT, 3, grains[k]);
        cursor in = {out.data + size, out.size - size, 0};
        get_rounded(&in, second, COUNT, 3);
        assert_true(!in.failed && in.left == 0 && (grains[k] < 0.1 || size < COUNT));
        for (int i = 0; i < COUNT; i++) {
            assert_near(first[i], values[i], fmax(grains[k] / 2, 1e-10));
            assert_near(second[i], first[i], 0);
        }
        bytes_free(&out);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(doubles_are_rounded_to_their_grain_once),

        cmocka_unit_test(matrices_of_any_size_and_range_come_back),
        cmocka_unit_test(damage_to_a_large_matrix_is_found_or_harmless),
        cmocka_unit_test(gaussian_values_cost_little_more_than_their_entropy),
        cmocka_unit_test(the_basis_grows_by_what_is_new_and_no_more)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
