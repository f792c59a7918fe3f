#include "testing.h"

#include "kernels/bands.h"

static float *random_values(pool *memory, int64_t count, double scale, uint64_t *seed)
{
    float *values = NEW(memory, count, float);
    for (int64_t i = 0; i < count; i++)
        values[i] = (float)(scale * gaussian(seed));
    return values;
}

static double entry(triangle_view of, int64_t i, int64_t j)
{
    return of.at[i * of.down + j * of.along];
}

/* sources [rank][4] */
static void undo_column(const band_transform *band, const float *coded, int64_t columns,
                        int64_t column, double *sources)
{
    const int64_t rank = band->rank;
    double x[64][4] = {{0}};
    for (int64_t i = rank - 1; i >= 0; i--)
        for (int t = 0; t < 4; t++) {
            for (int u = 0; u < 4; u++)
                x[i][t] += (double)band->mixture[u][t] * coded[(u * rank + i) * columns + column];
            for (int64_t j = i + 1; j < rank; j++)
                x[i][t] -= entry(band->factor, j, i) * x[j][t];
            x[i][t] /= entry(band->factor, i, i);
        }
    for (int64_t at = 0; at < 4 * rank; at++) {
        const int64_t i = at / 4, t = at % 4;
        sources[at] = 0;
        for (int64_t j = 0; j <= i; j++)
            for (int u = 0; u < 4; u++)
                sources[at] +=
                    band->axes[i][u][t] * (j < i ? entry(band->shapes, i, j) : 1) * x[j][u];
        sources[at] *= t ? band->loading[column] : 1;
    }
}

static void a_band_of_any_size_is_undone_and_other_columns_stay(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (int trial = 0; trial < 100; trial++) {
        const int64_t rank = 1 + trial % 23, columns = 1 + (int)(50 * uniform(&seed)),
                      first = (int)((double)columns * uniform(&seed)),
                      end = trial % 2 ? columns : (first + columns + 1) / 2,
                      heard = (int)(((double)rank + 1) * uniform(&seed)), size = 4 * rank * columns;
        pool memory = {0};
        band_transform band = {rank,
                               .factor = {random_values(&memory, rank * rank, 0.1, &seed), 1, rank},
                               .shapes = {random_values(&memory, rank * rank, 0.3, &seed), rank, 1},
                               .axes =
                                   (float(*)[4][4])random_values(&memory, 16 * rank, 0.5, &seed),
                               .loading = random_values(&memory, columns + STRIP, 1, &seed),
                               .work = NEW(&memory, 4 * rank * STRIP, float)};
        for (int64_t i = 0; i < rank; i++)
            band.factor.at[i * (rank + 1)] += 1;
        for (int i = 0; i < 16; i++)
            band.mixture[i / 4][i % 4] = (float)(gaussian(&seed) / 2);
        float *coded = random_values(&memory, size, 1, &seed);
        for (int64_t at = 0; at < size; at++)
            if (at / columns % rank >= heard && at % columns >= first && at % columns < end)
                coded[at] = 0;
        float *series = pool_copy(&memory, coded, size, sizeof *coded);
        undo_band(&band, columns, first, end, series);
        for (int64_t column = 0; column < columns; column++) {
            const int inside = column >= first && column < end;
            double sources[4 * 64];
            undo_column(&band, coded, columns, column, sources);
            for (int64_t row = 0, at = column; row < 4 * rank; row++, at += columns)
                assert_near(series[at], inside ? sources[row] : coded[at], inside ? 1e-4 : 0);
        }
        pool_free(&memory);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_band_of_any_size_is_undone_and_other_columns_stay)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
