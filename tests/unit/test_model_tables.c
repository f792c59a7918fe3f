/* The tables in a model, through restarts and on several ranks. */
#include "ranks.h"
#include "recording.h"

#include "sonopod/modal.h"

enum { ROWS = 8 };

typedef struct {
    double sigma[ROWS], frequency[ROWS], amplitude[ROWS], start, end;
} leading_rows;

static FILE *open_table(const char *model, const char *name)
{
    char text[200];
    snprintf(text, sizeof text, "%s/tables/U/%s", model, name);
    FILE *table = fopen(text, "r");
    assert_non_null(table);
    assert_non_null(fgets(text, sizeof text, table));
    return table;
}

/* Removes the tables. */
static leading_rows take_tables(const char *model)
{
    leading_rows rows;
    FILE *pod = open_table(model, "singular_values.csv"),
         *dmd = open_table(model, "eigenvalues.csv");
    for (int i = 0; i < ROWS; i++) {
        assert_int_equal(fscanf(pod, "%*d,%lf,%*s", rows.sigma + i), 1);
        assert_int_equal(fscanf(dmd, "%*d,%lf,%*f,%lf,%*s", rows.frequency + i, rows.amplitude + i),
                         2);
    }
    fclose(pod);
    fclose(dmd);
    FILE *range = open_table(model, "time_range.csv");
    assert_int_equal(fscanf(range, "%lf,%lf", &rows.start, &rows.end), 2);
    fclose(range);
    char folder[200];
    snprintf(folder, sizeof folder, "%s/tables", model);
    assert_int_equal(remove_tree(folder), 0);
    return rows;
}

/* `context` is each rank's folder. */
static sonopod_status write_tables(const void *context, const sonopod_ranks *ranks)
{
    return sonopod_write_tables(((const char *const *)context)[ranks->rank], ranks);
}

/* Rank 20 cannot resolve the slowest of the 24 tones, and the real modes that stand in for them are
 * ill-conditioned. */
static void assert_alike(const leading_rows *got, const leading_rows *wanted)
{
    assert_near(got->start, wanted->start, 0);
    assert_near(got->end, wanted->end, 1e-12);
    for (int i = 0; i < ROWS; i++) {
        assert_near(got->sigma[i], wanted->sigma[i], 1e-3 * wanted->sigma[i]);
        assert_near(got->frequency[i], wanted->frequency[i], 0.1);
        assert_near(got->amplitude[i], wanted->amplitude[i],
                    (wanted->frequency[i] > 0 ? 0.01 : 0.05) * wanted->amplitude[i]);
    }
}

typedef struct {
    const scene *field;
    job asked;
} shared_job;

static sonopod_status record(const void *context, const sonopod_ranks *ranks)
{
    const shared_job *shared = context;
    job asked = shared->asked;
    asked.ranks = ranks;
    asked.tables = 1;
    return run_job(shared->field, asked);
}

/* Each job goes on past the checkpoint that the next one starts from, as a killed one does. Some of
 * five ranks have no tile. */
static leading_rows tables_of_pieces(const scene *field, const char *name, double field_tolerance)
{
    const path pieces = in_scene(field, name, 0);
    for (int64_t from = 0, count = 0; from < 1500; from += 250, count++) {
        const job asked = {pieces.text, .from = from ? from : -1, .last = min64(from + 400, 1500),
                           .interval = 250, .field_tolerance = field_tolerance};
        assert_ok(on_ranks(1 + (int)(2 * count % MOST_RANKS), record, &(shared_job){field, asked}));
    }
    return take_tables(pieces.text);
}

/* A checkpoint holds the waiting samples to the field's tolerance. By default that moves the modes
 * that stand in for unresolved tones, by up to that share. Two of them are 3% apart in amplitude,
 * and may swap rows. */
static void restarts_on_any_ranks_change_no_table(void **state)
{
    const scene *field = *state;
    const path whole = in_scene(field, "whole", 0);
    assert_ok(run_job(field, (job){whole.text, .from = -1, .last = 1500, .tables = 1}));
    leading_rows wanted = take_tables(whole.text), fine = tables_of_pieces(field, "fine", 1e-3),
                 usual = tables_of_pieces(field, "usual", 0);
    assert_near(wanted.end, 1500 * STEP, 1e-12);
    assert_alike(&fine, &wanted);
    qsort(wanted.frequency, ROWS, sizeof(double), rising_doubles);
    qsort(usual.frequency, ROWS, sizeof(double), rising_doubles);
    for (int i = 0; i < ROWS; i++) {
        assert_near(usual.sigma[i], wanted.sigma[i], 1e-3 * wanted.sigma[i]);
        assert_near(usual.frequency[i], wanted.frequency[i], 0.01 * wanted.frequency[i]);
    }
}

static void a_model_gives_its_tables_afterwards(void **state)
{
    const scene *field = *state;
    const path model = in_scene(field, "model", 0), absent = in_scene(field, "absent", 0);
    assert_ok(run_job(field, (job){model.text, .from = -1, .last = 640, .tables = 1}));
    const leading_rows streamed = take_tables(model.text);
    assert_ok(sonopod_write_tables(model.text, NULL));
    const leading_rows serial = take_tables(model.text);
    for (int i = 0; i < ROWS; i++)
        assert_near(serial.sigma[i], streamed.sigma[i], 2e-3 * streamed.sigma[i]);
    const char *folders[] = {model.text, absent.text, model.text};
    assert_ok(on_ranks(3, write_tables, folders));
    const leading_rows shared = take_tables(model.text);
    assert_alike(&shared, &serial);
}

/* A wave of 300 Hz around the sphere, which then shares the energy with one of 700 Hz. */
static void the_leading_modes_tell_how_far_they_moved(void **state)
{
    const scene *field = *state;
    sonopod_settings settings = sonopod_default_settings();
    settings.step = STEP;
    sonopod_recorder *recorder = NULL;
    assert_ok(sonopod_recorder_create(in_scene(field, "model", 0).text, &field->surface, &air,
                                      &settings, NULL, &recorder));
    sonopod_leading_modes seen[2];
    for (int half = 0, n = 0; half < 2; half++) {
        for (; n < 500 * (half + 1); n++) {
            double p[FACES], U[3 * FACES] = {0};
            for (int i = 0; i < FACES; i++) {
                const double angle = atan2(field->centres[i][1], field->centres[i][0]);
                p[i] = air.p0 + cos(2 * M_PI * 300 * n * STEP - angle) +
                       half * cos(2 * M_PI * 700 * n * STEP - 2 * angle);
            }
            assert_ok(sonopod_recorder_push(recorder, n * STEP, p, NULL, U));
        }
        assert_ok(sonopod_recorder_save(recorder, NULL));
        assert_ok(sonopod_recorder_write_tables(recorder));
        seen[half] = sonopod_recorder_leading_modes(recorder, SONOPOD_P);
    }
    assert_int_equal(sonopod_recorder_leading_modes(recorder, SONOPOD_U).energies, 0);
    sonopod_recorder_destroy(recorder);
    assert_true(seen[0].energies == 2 && seen[0].frequencies == 1 && isnan(seen[0].energy_change));
    assert_near(seen[0].energy_share[0], 0.5, 0.01);
    assert_near(seen[0].frequency[0], 300, 1e-3);
    assert_near(seen[1].end, 999 * STEP, 1e-12);
    assert_near(seen[1].energy_change, 1.0 / 2 - 1.0 / 3, 0.01);
    assert_near(seen[1].frequency_change, 400, 2);
}

static void a_failure_in_mid_work_reaches_all_ranks(void **state)
{
    const scene *field = *state;
    const path model = in_scene(field, "model", 0);
    assert_ok(run_job(field, (job){model.text, .from = -1, .last = 200}));
    char obstacle[200];
    snprintf(obstacle, sizeof obstacle, "%s/tables", model.text);
    fclose(fopen(obstacle, "w"));
    const char *folders[] = {model.text, model.text, model.text};
    assert_int_equal(on_ranks(3, write_tables, folders), SONOPOD_IO);
    assert_non_null(strstr(sonopod_error(), "tables"));
    const shared_job again = {field, {model.text, .from = -1, .last = 200}};
    assert_int_equal(on_ranks(3, record, &again), SONOPOD_IO);
}

int main(void)
{
    const struct CMUnitTest tests[] = {scene_test(restarts_on_any_ranks_change_no_table),
                                       scene_test(a_model_gives_its_tables_afterwards),
                                       scene_test(the_leading_modes_tell_how_far_they_moved),
                                       scene_test(a_failure_in_mid_work_reaches_all_ranks)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
