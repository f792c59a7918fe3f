/* The recorder on several ranks, and on odd input. */
#include "ranks.h"
#include "recording.h"

#include <string.h>

typedef struct {
    const scene *field;
    job work;
} scene_job;

static sonopod_status run_share(const void *context, const sonopod_ranks *ranks)
{
    scene_job mine = *(const scene_job *)context;
    mine.work.ranks = ranks;
    return run_job(mine.field, mine.work);
}

static sonopod_status run_on_ranks(const scene *field, job work, int size)
{
    return on_ranks(size, run_share, &(scene_job){field, work});
}

/* The scene has three tiles at most, so some of five ranks have none. */
static void any_number_of_ranks_can_continue_any_other(void **state)
{
    const scene *field = *state;
    for (int filtered = 0; filtered < 2; filtered++) {
        const path model = in_scene(field, "model", filtered);
        job work = {model.text, filtered ? 2800 : 0, .from = -1, .last = 500, .interval = 500};
        assert_ok(run_on_ranks(field, work, 2));
        work.from = 500, work.last = 1000;
        assert_ok(run_on_ranks(field, work, 5));
        work.from = 1000, work.last = 1400;
        assert_ok(run_on_ranks(field, work, 1));
        assert_whole(field, model.text, 1400);
    }
}

/* Its first tail is the whole record, and is coded in haste. */
static void a_planned_run_is_whole_at_each_save(void **state)
{
    const scene *field = *state;
    const path model = in_scene(field, "model", 0);
    job work = {
        model.text, 2800, .from = -1, .last = 420, .interval = 420, .duration = 3400 * STEP};
    for (; work.last <= 840; work.from = work.last, work.last += 420) {
        assert_ok(run_job(field, work));
        assert_whole(field, model.text, work.last);
        work.duration -= 420 * STEP;
    }
}

static void one_ranks_failure_reaches_all(void **state)
{
    scene *field = *state;
    field->p[0][FACES - 1][0] = NAN;
    const path model = in_scene(field, "model", 0);
    assert_int_equal(run_on_ranks(field, (job){model.text, .from = -1, .last = 9}, 3),
                     SONOPOD_BAD_INPUT);
    assert_non_null(strstr(sonopod_error(), "on face 159"));
}

typedef enum { ZERO, CONSTANT, NOISE, RAMP, KINDS } kind;

/* Values [samples][faces][4]: p, then U. */
static void make_values(kind chosen, double scale, int64_t samples, int64_t faces, uint64_t *seed,
                        double *values)
{
    for (int64_t c = 0; c < 4 * faces; c++) {
        const double level = chosen == ZERO ? 0 : scale * gaussian(seed);
        for (int64_t n = 0; n < samples; n++)
            values[n * 4 * faces + c] = level * (chosen == NOISE  ? gaussian(seed)
                                                 : chosen == RAMP ? (double)n
                                                                  : 1);
    }
}

static void assert_field_kept(sonopod_source *source, sonopod_field field, const double *values,
                              pool *memory)
{
    const int64_t width = source->surface->faces * SONOPOD_COMPONENTS(field),
                  stride = 4 * source->surface->faces;
    double *decoded = NEW(memory, source->samples * width, double), error = 0, variance = 0,
           size = 0;
    assert_ok(source->read(source, field, 0, source->samples, decoded));
    for (int64_t c = 0; c < width; c++) {
        const double *x = values + (field == SONOPOD_U ? source->surface->faces : 0) + c;
        double mean = 0;
        for (int64_t n = 0; n < source->samples; n++)
            mean += x[n * stride] / (double)source->samples;
        for (int64_t n = 0; n < source->samples; n++) {
            error += pow(decoded[n * width + c] - x[n * stride], 2);
            variance += pow(x[n * stride] - mean, 2);
            size += pow(x[n * stride], 2);
        }
    }
    assert_true(error <= 1e-4 * variance + 1e-14 * size);
}

static void odd_records_come_back_within_the_tolerance(void **state)
{
    static const int64_t face_counts[] = {1, 2, 37}, sample_counts[] = {1, 2, 3, 17, 255, 769};
    static const double scales[] = {1e-20, 1, 1e9};
    const scene *field = *state;
    const sonopod_medium gauge = {340, 1.2, 0, {0}};
    uint64_t seed = 5;
    for (int trial = 0; trial < 72; trial++) {
        sonopod_surface surface = field->surface;
        surface.faces = face_counts[(int)(3 * uniform(&seed))];
        const int64_t samples = sample_counts[trial % 6], stride = 4 * surface.faces;
        pool memory = {0};
        double *values = NEW(&memory, samples * stride, double), proof[3];
        const kind chosen = (kind)(trial / 6 % KINDS);
        make_values(chosen, scales[trial / 24], samples, surface.faces, &seed, values);
        const path folder = in_scene(field, "model", trial);
        sonopod_settings settings = sonopod_default_settings();
        settings.step = STEP;
        sonopod_recorder *recorder = NULL;
        assert_ok(
            sonopod_recorder_create(folder.text, &surface, &gauge, &settings, NULL, &recorder));
        for (int64_t n = 0; n < samples; n++)
            assert_ok(sonopod_recorder_push(recorder, (double)n * STEP, values + n * stride, NULL,
                                            values + n * stride + surface.faces));
        assert_ok(sonopod_recorder_save(recorder, NULL));
        sonopod_recorder_destroy(recorder);

        sonopod_model *model = NULL;
        sonopod_source *source = NULL;
        assert_ok(sonopod_model_open(folder.text, &model));
        assert_ok(sonopod_model_verify(model));
        assert_ok(sonopod_model_source(model, -INFINITY, INFINITY, &source));
        assert_int_equal(source->samples, samples);
        assert_field_kept(source, SONOPOD_P, values, &memory);
        assert_field_kept(source, SONOPOD_U, values, &memory);
        assert_ok(sonopod_model_proof_errors(model, proof));
        /* A ramp's only sound in any band is rounding. */
        assert_true(chosen == RAMP || proof[0] <= 0.1);

        sonopod_source_close(source);
        sonopod_model_close(model);
        pool_free(&memory);
    }
}

static void a_bad_sample_is_refused_and_the_rest_is_saved(void **state)
{
    const scene *field = *state;
    const path model = in_scene(field, "model", 0);
    sonopod_settings settings = sonopod_default_settings();
    settings.step = STEP;
    settings.fmax = 2800;
    sonopod_recorder *recorder = NULL;
    assert_ok(
        sonopod_recorder_create(model.text, &field->surface, &air, &settings, NULL, &recorder));
    double p[FACES], U[3 * FACES];
    for (int n = 0; n <= 600; n++) {
        scene_sample(field, n * STEP, NULL, FACES, p, U);
        assert_ok(sonopod_recorder_push(recorder, n * STEP, p, NULL, U));
    }
    assert_int_equal(sonopod_recorder_push(recorder, 600 * STEP, p, NULL, U), SONOPOD_BAD_INPUT);
    U[7] = INFINITY;
    assert_int_equal(sonopod_recorder_push(recorder, 601 * STEP, p, NULL, U), SONOPOD_BAD_INPUT);
    assert_non_null(strstr(sonopod_error(), "U is inf at time 0.0601, on face 2"));
    assert_ok(sonopod_recorder_save(recorder, NULL));
    sonopod_recorder_destroy(recorder);
    assert_whole(field, model.text, 600);
}

int main(void)
{
    const struct CMUnitTest tests[] = {scene_test(any_number_of_ranks_can_continue_any_other),
                                       wave_scene_test(any_number_of_ranks_can_continue_any_other),
                                       scene_test(a_planned_run_is_whole_at_each_save),
                                       scene_test(one_ranks_failure_reaches_all),
                                       scene_test(odd_records_come_back_within_the_tolerance),
                                       scene_test(a_bad_sample_is_refused_and_the_rest_is_saved)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
