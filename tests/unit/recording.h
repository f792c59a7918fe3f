/* A small run for the recorder's tests: broadband point sources inside a sphere of two zones. */
#pragma once

#include "testing.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>

#include "fwh/radiator.h"
#include "sonopod/model.h"
#include "sonopod/recorder.h"
#include "spectra/bands.h"
#include "surface/surface.h"

enum { FACES = 160, TONES = 24, EARS = 6 };
#define STEP 1e-4
#define RADIUS 0.2

static const sonopod_medium air = {340, 1.2, 1e5, {0}};

typedef struct {
    double centres[FACES][3], areas[FACES][3];
    int32_t zone[FACES];
    sonopod_surface surface;
    double omega[TONES], p[TONES][FACES][2], U[TONES][FACES][3][2]; /* real, imaginary */
    char folder[32];
    double nearest; /* 0 for the default, or so far out that the sound is kept as waves */
} scene;

static inline void add_tone(scene *self, int k, uint64_t *seed)
{
    const double at[3] = {0.04 * gaussian(seed), 0.04 * gaussian(seed), 0.02 * gaussian(seed)};
    const double phase = 7 * uniform(seed);
    self->omega[k] = 2 * M_PI * 30 * pow(1.2, k + uniform(seed));
    for (int i = 0; i < FACES; i++) {
        const double *y = self->centres[i], d[3] = {y[0] - at[0], y[1] - at[1], y[2] - at[2]};
        const double r = sqrt(dot3(d, d)), kr = self->omega[k] * r / air.c0;
        const double re = self->p[k][i][0] = cos(phase - kr) / r,
                     im = self->p[k][i][1] = sin(phase - kr) / r;
        for (int c = 0; c < 3; c++) {
            self->U[k][i][c][0] = (re + im / kr) * d[c] / (r * air.rho0 * air.c0);
            self->U[k][i][c][1] = (im - re / kr) * d[c] / (r * air.rho0 * air.c0);
        }
    }
}

static inline int create_of_radius(double radius, void **state)
{
    static const char *const names[] = {"north", "south"};
    scene *self = *state = calloc(1, sizeof *self);
    uint64_t seed = 11;
    for (int i = 0; i < FACES; i++) {
        sphere_direction(i, FACES, self->areas[i]);
        self->zone[i] = self->areas[i][2] < -0.7;
        for (int c = 0; c < 3; c++) {
            self->centres[i][c] = radius * self->areas[i][c];
            self->areas[i][c] *= 4 * M_PI * radius * radius / FACES;
        }
    }
    self->surface = (sonopod_surface){FACES,      self->centres[0], self->areas[0],
                                      self->zone, .zones = 2,       .zone_names = names};
    for (int k = 0; k < TONES; k++)
        add_tone(self, k, &seed);
    snprintf(self->folder, sizeof self->folder, "/tmp/sonopod-test-XXXXXX");
    return !mkdtemp(self->folder);
}

static inline int scene_create(void **state)
{
    return create_of_radius(RADIUS, state);
}

/* Waves need finer faces. */
static inline int wave_scene_create(void **state)
{
    const int status = create_of_radius(0.6 * RADIUS, state);
    ((scene *)*state)->nearest = 3 * RADIUS;
    return status;
}

static inline int remove_item(const char *path, const struct stat *facts, int kind,
                              struct FTW *place)
{
    (void)facts, (void)kind, (void)place;
    return remove(path);
}

static inline int remove_tree(const char *path)
{
    return nftw(path, remove_item, 8, FTW_DEPTH | FTW_PHYS);
}

static inline int scene_destroy(void **state)
{
    const int status = remove_tree(((scene *)*state)->folder);
    free(*state);
    return status;
}

#define scene_test(test) cmocka_unit_test_setup_teardown(test, scene_create, scene_destroy)
#define wave_scene_test(test)                                                                      \
    {                                                                                              \
        "waves: " #test, test, wave_scene_create, scene_destroy, NULL                              \
    }

typedef struct {
    char text[96];
} path;

static inline path in_scene(const scene *self, const char *name, int64_t number)
{
    path result;
    snprintf(result.text, sizeof result.text, "%s/%s%lld", self->folder, name, (long long)number);
    return result;
}

/* faces [count] may be NULL for all of them. */
static inline void scene_sample(const scene *self, double time, const int64_t *faces, int64_t count,
                                double *p, double *U)
{
    for (int64_t i = 0; i < count; i++)
        p[i] = air.p0, U[3 * i] = U[3 * i + 1] = U[3 * i + 2] = 0;
    for (int k = 0; k < TONES; k++) {
        const double c = cos(self->omega[k] * time), s = sin(self->omega[k] * time);
        for (int64_t i = 0; i < count; i++) {
            const int64_t face = faces ? faces[i] : i;
            p[i] += c * self->p[k][face][0] - s * self->p[k][face][1];
            for (int j = 0; j < 3; j++)
                U[3 * i + j] += c * self->U[k][face][j][0] - s * self->U[k][face][j][1];
        }
    }
}

/* Records steps up to `last` (which is at last * STEP), with a checkpoint named after each multiple
 * of `interval`. Starts anew if `from` is negative, and else from that step's checkpoint. */
typedef struct {
    const char *model;
    double fmax;
    int64_t from, last, interval;
    const sonopod_ranks *ranks;
    double step;            /* in place of STEP, from the checkpoint on */
    int tables;             /* are written at the end */
    double field_tolerance; /* 0 for the default */
    double duration;        /* that is planned; 0 for none */
} job;

static inline sonopod_status run_job(const scene *self, job asked)
{
    sonopod_settings settings = sonopod_default_settings();
    const path resume = in_scene(self, "checkpoint", asked.from);
    settings.step = asked.step > 0 ? asked.step : STEP;
    settings.fmax = asked.fmax;
    settings.duration = asked.duration;
    settings.nearest = self->nearest;
    if (asked.field_tolerance > 0)
        settings.field_tolerance = asked.field_tolerance;
    settings.resume = asked.from < 0 ? NULL : resume.text;
    sonopod_recorder *recorder = NULL;
    TRY(sonopod_recorder_create(asked.model, &self->surface, &air, &settings, asked.ranks,
                                &recorder));
    int64_t count = 0;
    const int64_t *faces = sonopod_recorder_faces(recorder, &count),
                  parts = llround(STEP / settings.step);
    const char *notice = sonopod_recorder_describe(recorder).notice;
    sonopod_status status =
        notice && settings.resume ? FAIL(SONOPOD_BAD_FILE, "%s", notice) : SONOPOD_OK;
    for (int64_t n = asked.from * parts + 1; !status && n <= asked.last * parts; n++) {
        double p[FACES], U[3 * FACES];
        scene_sample(self, (double)n * settings.step, faces, count, p, U);
        status = sonopod_recorder_push(recorder, (double)n * settings.step, p, NULL, U);
        const int due = asked.interval > 0 && n > 0 && n % (asked.interval * parts) == 0;
        if (!status && (due || n == asked.last * parts))
            status = sonopod_recorder_save(
                recorder, due ? in_scene(self, "checkpoint", n / parts).text : NULL);
    }
    if (!status && asked.tables)
        status = sonopod_recorder_write_tables(recorder);
    sonopod_recorder_destroy(recorder);
    return status;
}

/* Replaces pressure [EARS][count] by the model's, from the observers' sample `first` on. */
static inline void hear_model(sonopod_source *model, double ears[EARS][3], int64_t first,
                              int64_t count, double *pressure)
{
    sonopod_observers observers = {0};
    sonopod_sound *sound = NULL;
    for (int e = 0; e < EARS; e++)
        assert_ok(sonopod_observers_add(&observers, NULL, ears[e]));
    assert_ok(sonopod_fwh(model, &observers, NULL, &sound));
    for (int64_t i = 0; i < EARS * count; i++) {
        const sonopod_signal *signal = sound->signals + i / count;
        pressure[i] = signal->pressure[first - signal->first + i % count];
    }
    sonopod_sound_destroy(sound);
    sonopod_observers_free(&observers);
}

/* The far field [EARS][*valid] of a model, or of the scene itself at the model's times. */
static inline double *far_field(pool *memory, const scene *self, sonopod_source *model, int exact,
                                int64_t *valid)
{
    const int64_t samples = model->samples;
    double ears[EARS][3], p[FACES], U[3 * FACES], terms[4];
    for (int e = 0; e < EARS; e++) {
        sphere_direction(e, EARS, ears[e]);
        for (int c = 0; c < 3; c++)
            ears[e][c] *= 2;
    }
    float *series = NEW(memory, 4 * samples * FACES, float);
    double *decoded = NEW(memory, 4 * samples * FACES, double);
    for (int64_t t = 0; !exact && model->emitters && t < model->tiles; t++)
        assert_ok(model->read_emitters(model, t, 0, samples,
                                       decoded + 4 * model->emitter_offsets[t] * samples));
    for (int64_t i = 0; i < 4 * samples * FACES; i++)
        series[i] = (float)decoded[i];
    for (int64_t n = 0; exact && n < samples; n++) {
        scene_sample(self, model->start + (double)n * model->step, NULL, FACES, p, U);
        for (int64_t i = 0; i < FACES; i++) {
            face_terms(&air, self->areas[i], air.U0, p[i],
                       air.rho0 + (p[i] - air.p0) / (air.c0 * air.c0), U + 3 * i, terms);
            for (int c = 0; c < 4; c++)
                series[(4 * i + c) * samples + n] = (float)terms[c];
        }
    }
    radiator *kernel = NULL;
    const green_function green = green_free_field(&air, (double[3]){0});
    assert_ok(radiator_create(&green, &(emitter_bounds){.radius = RADIUS}, model->step, EARS,
                              ears[0], &kernel));
    const int64_t span = radiator_span(kernel), stride = samples + span;
    double *pressure = NEW(memory, EARS * stride, double);
    const emitter_block block = {exact ? FACES : model->emitters,
                                 exact ? self->centres[0] : model->emitter_xyz, series,
                                 .stride = samples};
    assert_ok(radiator_add(kernel, &block, samples, pressure, stride));
    *valid = samples - span;
    assert_true(*valid > 100);
    for (int64_t i = 0; i < EARS * *valid; i++)
        pressure[i] = pressure[i / *valid * stride + span + i % *valid];
    if (!exact && model->waves)
        hear_model(model, ears, radiator_lag(kernel, 0) + span, *valid, pressure);
    radiator_destroy(kernel);
    return pressure;
}

static inline double pressure_error(pool *memory, const scene *self, sonopod_source *model)
{
    double *decoded = NEW(memory, model->samples * FACES, double), p[FACES], U[3 * FACES],
           sums[2] = {0};
    assert_ok(model->read(model, SONOPOD_P, 0, model->samples, decoded));
    for (int64_t n = 0; n < model->samples; n++) {
        scene_sample(self, model->start + (double)n * model->step, NULL, FACES, p, U);
        for (int i = 0; i < FACES; i++) {
            sums[0] += pow(decoded[n * FACES + i] - p[i], 2);
            sums[1] += pow(p[i] - air.p0, 2);
        }
    }
    return sqrt(sums[0] / sums[1]);
}

/* The model is one record from step 0 to `last`, and keeps both promises. Returns its size. */
static inline int64_t assert_whole(const scene *self, const char *folder, int64_t last)
{
    sonopod_model *model = NULL;
    sonopod_source *source = NULL;
    assert_ok(sonopod_model_open(folder, &model));
    assert_ok(sonopod_model_source(model, -INFINITY, INFINITY, &source));
    assert_near(source->start, 0, 0);
    assert_true(!source->waves == !self->nearest);
    assert_int_equal(source->samples, (int64_t)((double)last * STEP / source->step + 1e-6) + 1);
    pool memory = {0};
    int64_t valid = 0;
    double errors[3] = {0}, decibels = 0, *got = far_field(&memory, self, source, 0, &valid),
           *want = far_field(&memory, self, source, 1, &valid);
    assert_ok(
        worst_band_error(got, want, EARS, valid, source->step, source->fmax, NULL, &decibels));
    assert_near(decibels, 0, 0.1);
    assert_near(pressure_error(&memory, self, source), 0, 0.01);
    assert_ok(sonopod_model_proof_errors(model, errors));
    assert_near(fmax(errors[0], fmax(errors[1], errors[2])), 0, 0.1);
    const int64_t size = sonopod_model_describe(model).bytes;
    pool_free(&memory);
    sonopod_source_close(source);
    sonopod_model_close(model);
    return size;
}
