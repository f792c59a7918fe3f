#include "testing.h"

#include <fenv.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "modal/truncation.h"
#include "sonopod/recorder.h"
#include "sonopod/shape.h"

static void thresholds_match_gavish_and_donoho(void **state)
{
    (void)state;
    assert_near(threshold_known_noise(1), 4 / sqrt(3), 1e-12);
    assert_near(threshold_unknown_noise(1), 2.858, 5e-4);
    /* As the matrix gets thin, its singular values all approach sqrt(n) times the noise. */
    assert_near(threshold_unknown_noise(1e-6), M_SQRT2, 1e-4);
}

static int64_t rank_by(const char *rule, int64_t known)
{
    static const double sigma[] = {8, 4, 2, 1, 1};
    const sonopod_singular_values spectrum = {5, 5, sqrt(86), 1, known, sigma};
    sonopod_truncation truncation;
    sonopod_rank chosen;
    assert_ok(sonopod_truncation_parse(rule, &truncation));
    return sonopod_choose_rank(&spectrum, truncation, &chosen) ? -1 : chosen.rank;
}

static void rules_choose_ranks(void **state)
{
    (void)state;
    assert_int_equal(rank_by("2", 5), 2);
    assert_int_equal(rank_by("9", 5), 5);
    assert_int_equal(rank_by("sigma:0.9", 5), 4);
    assert_int_equal(rank_by("energy:0.9", 5), 2);
    assert_int_equal(rank_by("optimal", 5), 1);
    assert_int_equal(rank_by("optimal:0.3", 5), 3);
    assert_int_equal(rank_by("energy:0.9", 2), 2);
    assert_int_equal(rank_by("energy:0.99", 2), -1);
    assert_int_equal(rank_by("sigma:0.1", 4), -1);
}

static int remove_entry(const char *path, const struct stat *found, int kind, struct FTW *walk)
{
    (void)found, (void)kind, (void)walk;
    return remove(path);
}

/* Records a 500 Hz wave, and returns the frequency of the table's second row: NaN if there is no
 * table, and 0 if it has the mean alone. */
static double tabled_frequency(int samples, double amplitude, unsigned fields)
{
    char folder[] = "/tmp/sonopod-test-XXXXXX", path[100];
    assert_non_null(mkdtemp(folder));
    sonopod_shape *shape = NULL;
    assert_ok(sonopod_shape_sphere((double[3]){0}, 0.1, 0.03, &shape));
    const sonopod_surface *surface = sonopod_shape_surface(shape);
    sonopod_settings settings = sonopod_default_settings();
    settings.step = 1e-4;
    settings.fields = fields;
    sonopod_recorder *recorder = NULL;
    assert_ok(sonopod_recorder_create(folder, surface, &(sonopod_medium){343, 1.2, 1e5, {0}},
                                      &settings, NULL, &recorder));
    pool memory = {0};
    double *p = NEW(&memory, surface->faces, double), *U = NEW(&memory, 3 * surface->faces, double);
    for (int k = 0; k < samples; k++) {
        for (int64_t i = 0; i < surface->faces; i++)
            p[i] = 1e5 + amplitude *
                             cos(2 * M_PI * 500 * k * settings.step - 20 * surface->centres[3 * i]);
        assert_ok(sonopod_recorder_push(recorder, k * settings.step, p, NULL, U));
    }
    assert_ok(sonopod_recorder_save(recorder, NULL));

    feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW);
    const sonopod_status status = sonopod_write_tables(folder, NULL);
    fedisableexcept(FE_ALL_EXCEPT);
    assert_ok(status);

    snprintf(path, sizeof path, "%s/tables/p/eigenvalues.csv", folder);
    FILE *table = fopen(path, "r");
    double frequency = table ? 0 : NAN;
    if (table) {
        assert_in_range(fscanf(table, "%*s %*s 2,%lf", &frequency) + 1, 0, 2);
        fclose(table);
        snprintf(path, sizeof path, "%s/tables/U/singular_values.csv", folder);
        assert_int_equal(access(path, R_OK), 0);
    }
    pool_free(&memory);
    sonopod_recorder_destroy(recorder);
    sonopod_shape_destroy(shape);
    nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    return frequency;
}

static void tables_are_written_under_traps_whatever_the_run(void **state)
{
    (void)state;
    assert_near(tabled_frequency(300, 2, SONOPOD_ALL_FIELDS), 500, 0.05);
    assert_near(tabled_frequency(40, 0, SONOPOD_ALL_FIELDS), 0, 0);
    assert_true(isfinite(tabled_frequency(3, 2, SONOPOD_ALL_FIELDS)));
    assert_true(isnan(tabled_frequency(1, 2, SONOPOD_ALL_FIELDS)));
    assert_true(isnan(tabled_frequency(40, 2, 0)));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(thresholds_match_gavish_and_donoho),
        cmocka_unit_test(rules_choose_ranks),
        cmocka_unit_test(tables_are_written_under_traps_whatever_the_run),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
