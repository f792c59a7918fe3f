/* What a checkpoint costs, and what a restart makes of the parts that it leaves out. */
#include "recording.h"

#include <sys/stat.h>
#include <unistd.h>

#include "model/model.h"
#include "model/stored_modes.h"

static double file_size(path file)
{
    struct stat facts;
    assert_int_equal(stat(file.text, &facts), 0);
    return (double)facts.st_size;
}

/* A model stores its POD only if the field is much larger, so this is U on shells, with noise. */
enum { SHELLS_OF_FACES = 8, MANY = SHELLS_OF_FACES * FACES };

static void record_shells(const scene *field, const char *model, double fmax, int from, int last)
{
    static double centres[MANY][3], areas[MANY][3], p[MANY], U[3 * MANY];
    static const int32_t zone[MANY];
    for (int i = 0; i < MANY; i++)
        for (int c = 0; c < 3; c++) {
            centres[i][c] = field->centres[i % FACES][c] * (1 + 0.5 * floor((double)i / FACES));
            areas[i][c] = field->areas[i % FACES][c];
        }
    const sonopod_surface shells = {MANY, *centres,   *areas,
                                    zone, .zones = 1, .zone_names = field->surface.zone_names};
    sonopod_settings settings = sonopod_default_settings();
    const path resume = in_scene(field, "checkpoint", from);
    settings.step = STEP, settings.fmax = fmax, settings.resume = from < 0 ? NULL : resume.text;
    settings.fields = SONOPOD_BIT(SONOPOD_U), settings.no_acoustics = "it is not wanted";
    sonopod_recorder *recorder = NULL;
    assert_ok(sonopod_recorder_create(model, &shells, &air, &settings, NULL, &recorder));
    assert_null(sonopod_recorder_describe(recorder).notice);
    for (int n = from + 1; n <= last; n++) {
        uint64_t seed = 1 + 1000003ULL * (uint64_t)n;
        scene_sample(field, n * STEP, NULL, FACES, p, U);
        for (int i = 3 * MANY - 1; i >= 0; i--)
            U[i] = U[i % (3 * FACES)] + 0.005 * (uniform(&seed) - 0.5);
        assert_ok(sonopod_recorder_push(recorder, n * STEP, p, NULL, U));
    }
    assert_ok(sonopod_recorder_save(recorder, in_scene(field, "checkpoint", last).text));
    sonopod_recorder_destroy(recorder);
}

static void a_checkpoint_is_less_than_two_tails(void **state)
{
    const scene *field = *state;
    record_shells(field, in_scene(field, "model", 0).text, 1700, -1, 1000);
    path tail;
    snprintf(tail.text, sizeof tail.text, "%s/model0/0/tail", field->folder);
    const double ratio = file_size(in_scene(field, "checkpoint", 1000)) / file_size(tail);
    print_message("%.2f times the tail\n", ratio);
    assert_true(ratio < 2);
}

/* Each stored time coefficient is the field's projection on its mode, as it is in an SVD. Their
 * rounding leaves up to 8% in an unbroken run. */
static void assert_stored_pod_fits(const char *folder, int replayed)
{
    sonopod_model *model = NULL;
    sonopod_source *source = NULL;
    assert_ok(sonopod_model_open(folder, &model));
    assert_ok(sonopod_model_source(model, -INFINITY, INFINITY, &source));
    pool memory = {0};
    stored_pod pod;
    assert_ok(stored_pod_open(model->runs, SONOPOD_U, &memory, &pod));
    assert_true(pod.count >= 10);
    /* Modes of equal energy may come out turned, so no coefficients from before may remain. */
    const log_file *latest = &model->starts.items->log;
    const uint8_t *first = model->runs->coefficients[SONOPOD_U].items->source.payload;
    assert_true(!replayed || (uintptr_t)first - (uintptr_t)latest->data < (uintptr_t)latest->size);
    assert_ok(stored_pod_read(model->runs, SONOPOD_U, &memory, &pod));
    const int64_t samples = source->samples, *order = tile_faces(&model->runs->shape.tiles, 0);
    double *U = NEW(&memory, samples * 3 * MANY, double);
    assert_ok(source->read(source, SONOPOD_U, 0, samples, U));
    for (int64_t mode = 0; mode < 10; mode++) {
        double error = 0;
        for (int64_t row = 0; row < 3LL * MANY; row++) {
            double projection = 0;
            for (int64_t n = 0; n < samples; n++)
                projection += pod.series[mode * samples + n] *
                              (U[3 * (n * MANY + order[row / 3]) + row % 3] - pod.mean[row] -
                               model->runs->reference[SONOPOD_U][row]);
            error += pow(projection - pod.shapes[mode * 3 * MANY + row], 2);
        }
        assert_near(sqrt(error) / pod.sigma[mode], 0, 0.15);
    }
    pool_free(&memory);
    sonopod_source_close(source);
    sonopod_model_close(model);
}

static int has_modes(const scene *field, int step)
{
    char name[200];
    snprintf(name, sizeof name, "%s-modes", in_scene(field, "checkpoint", step).text);
    return !access(name, F_OK);
}

/* The third job goes back to a checkpoint that has given up its POD, and so works it out again. */
static void the_stored_pod_outlasts_restarts(void **state)
{
    const scene *field = *state;
    const path model = in_scene(field, "model", 0);
    const int jobs[][2] = {{-1, 700}, {700, 900}, {700, 1000}, {1000, 1100}};
    for (int i = 0; i < 4; i++) {
        record_shells(field, model.text, 0, jobs[i][0], jobs[i][1]);
        assert_stored_pod_fits(model.text, i == 2);
        assert_int_equal(has_modes(field, 700), i == 0);
        assert_true(has_modes(field, jobs[i][1]));
    }
}

/* The proof decodes the model and listens where the figure was worst, so the two must agree. */
static void the_error_figure_counts_the_checkpoints(void **state)
{
    const scene *field = *state;
    for (int filtered = 0; filtered < 2; filtered++) {
        const path folder = in_scene(field, "model", filtered);
        job work = {folder.text, filtered ? 2800 : 0, .from = -1, .last = 600, .interval = 600};
        assert_ok(run_job(field, work));
        work.from = 600, work.last = 620;
        assert_ok(run_job(field, work));
        sonopod_model *model = NULL;
        assert_ok(sonopod_model_open(folder.text, &model));
        double errors[3] = {0};
        assert_ok(sonopod_model_proof_errors(model, errors));
        const double proved = fmax(errors[0], fmax(errors[1], errors[2]));
        assert_near(model->runs->totals.band_error, proved, 0.1 * proved);
        sonopod_model_close(model);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {scene_test(a_checkpoint_is_less_than_two_tails),
                                       scene_test(the_stored_pod_outlasts_restarts),
                                       scene_test(the_error_figure_counts_the_checkpoints)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
