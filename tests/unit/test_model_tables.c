/* The tables in a model, when ranks share the work. */
#include "ranks.h"
#include "recording.h"

#include "sonopod/modal.h"

enum { ROWS = 8 };

typedef struct {
    double sigma[ROWS], frequency[ROWS], amplitude[ROWS];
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

static void assert_alike(const leading_rows *got, const leading_rows *wanted)
{
    for (int i = 0; i < ROWS; i++) {
        assert_near(got->sigma[i], wanted->sigma[i], 1e-3 * wanted->sigma[i]);
        assert_near(got->frequency[i], wanted->frequency[i], 0.1);
        assert_near(got->amplitude[i], wanted->amplitude[i], 0.01 * wanted->amplitude[0]);
    }
}

/* Some of five ranks have no tile. The short record takes the Gram matrix, the others iterate. */
static void ranks_write_the_serial_tables(void **state)
{
    const scene *field = *state;
    for (int64_t last = 40; last < 1000; last *= 4) {
        const path model = in_scene(field, "model", last), absent = in_scene(field, "absent", 0);
        assert_ok(run_job(field, (job){model.text, .from = -1, .last = last}));
        assert_ok(sonopod_write_tables(model.text, NULL));
        const leading_rows serial = take_tables(model.text);
        const char *folders[MOST_RANKS] = {model.text, model.text, model.text, model.text,
                                           model.text};
        for (int blind = 0; blind < 2; blind++) {
            folders[3] = blind ? absent.text : model.text;
            assert_ok(on_ranks(MOST_RANKS, write_tables, folders));
            const leading_rows shared = take_tables(model.text);
            assert_alike(&shared, &serial);
        }
    }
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
}

int main(void)
{
    const struct CMUnitTest tests[] = {scene_test(ranks_write_the_serial_tables),
                                       scene_test(a_failure_in_mid_work_reaches_all_ranks)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
