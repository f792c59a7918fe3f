/* Products against plain sums in double precision. */
#include "testing.h"

#include "kernels/product.h"

static float *random_matrix(pool *memory, int64_t count, uint64_t *seed)
{
    float *values = NEW(memory, count, float);
    for (int64_t i = 0; i < count; i++)
        values[i] = (float)(uniform(seed) - 0.5);
    return values;
}

static double at(matrix_view M, int64_t i, int64_t j)
{
    return M.transposed ? M.at[j * M.stride + i] : M.at[i * M.stride + j];
}

static double entry(matrix_view A, matrix_view B, int64_t inner, int64_t i, int64_t j)
{
    double sum = 0;
    for (int64_t k = 0; k < inner; k++)
        sum += at(A, i, k) * at(B, k, j);
    return sum;
}

static matrix_view random_view(pool *memory, int64_t rows, int64_t columns, uint64_t *seed)
{
    const int transposed = uniform(seed) < 0.5;
    return (matrix_view){random_matrix(memory, (rows + 3) * (columns + 3), seed),
                         3 + (transposed ? rows : columns), transposed};
}

static void products_of_any_shape(void **state)
{
    (void)state;
    static const int sizes[] = {1, 7, 8, 32, 33, 59, 300};
    uint64_t seed = 3;
    for (int trial = 0; trial < 2 * 7 * 7 * 7; trial++) {
        const int rows = sizes[trial % 7], columns = sizes[trial / 7 % 7],
                  inner = sizes[trial / 49 % 7];
        const int stride = columns + 1;
        const product_use use = (product_use)(3 * uniform(&seed));
        pool memory = {0};
        const matrix_view A = random_view(&memory, rows, inner, &seed),
                          B = random_view(&memory, inner, columns, &seed);
        float *C = random_matrix(&memory, rows * stride, &seed);
        const float *before = pool_copy(&memory, C, rows * stride, sizeof(float));
        product(rows, columns, inner, A, B, use, C, stride);
        for (int i = 0; i < rows * stride; i++) {
            const int inside = i % stride < columns;
            const double sum = inside ? entry(A, B, inner, i / stride, i % stride) : 0;
            assert_near(
                C[i], (use != SET_C || !inside ? before[i] : 0) + (use == TAKE_FROM_C ? -sum : sum),
                1e-5);
        }
        pool_free(&memory);
    }
}

static void triangles_multiply_in_place(void **state)
{
    (void)state;
    static const int sizes[] = {1, 9, 32, 33, 110};
    uint64_t seed = 4;
    for (int trial = 0; trial < 4 * 5 * 5; trial++) {
        const int size = sizes[trial % 5], columns = sizes[trial / 5 % 5], upper = trial / 25 % 2;
        pool memory = {0};
        const matrix_view T = random_view(&memory, size, size, &seed);
        float *rows = random_matrix(&memory, size * columns, &seed);
        const float *before = pool_copy(&memory, rows, size * columns, sizeof(float));
        triangle_product(size, columns, T, upper, rows);
        for (int i = 0; i < size; i++)
            for (int j = 0; j < columns; j++) {
                double sum = 0;
                for (int k = upper ? i : 0; k < (upper ? size : i + 1); k++)
                    sum += at(T, i, k) * before[k * columns + j];
                assert_near(rows[i * columns + j], sum, 1e-5);
            }
        pool_free(&memory);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(products_of_any_shape),
                                       cmocka_unit_test(triangles_multiply_in_place)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
