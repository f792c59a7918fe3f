/* Seeded lives of a record: changes of step, saves, kills, restarts, divergences and stray starts.
 * After each job, every saved time is there and sounds right. SONOPOD_LIVES sets their number. */
#include "listening.h"
#include "ranks.h"

enum { JOBS = 7, MOST_CHECKPOINTS = 200, FEWEST_JUDGED = 150 };
#define LONGEST 1.2e-4 /* resolves the scene's highest tone */
#define SHORTEST (LONGEST / 100)

/* The solver's side of the story. */
typedef struct {
    int checkpoints, named;
    int names[MOST_CHECKPOINTS];
    double times[MOST_CHECKPOINTS]; /* of the saves before any divergence */
    double good_until;              /* saved, and not diverged */
    double step;
    int notices;
    uint64_t seed;
} history;

typedef enum { GO_ON, REWIND, DIVERGE, STRAY, JOB_KINDS } job_kind;

typedef struct {
    const scene *field;
    const char *model;
    sonopod_settings settings;
    job_kind kind;
    history before, *after;
} life_job;

static double next_step(const life_job *work, history *self)
{
    if (work->kind != STRAY && uniform(&self->seed) < 0.006)
        self->step = fmin(SHORTEST * pow(200, uniform(&self->seed)), LONGEST);
    return self->step * (work->settings.step_varies ? 1 - 0.1 * uniform(&self->seed) : 1);
}

/* A solver's noise, and its growing odd-even mode. They do not depend on the ranks. */
static void disturb(const int64_t *faces, int64_t count, int step, double growth, double *p,
                    double *U)
{
    for (int64_t i = 0; i < count; i++) {
        uint64_t seed = 1000003ULL * (uint64_t)step + 7919ULL * (uint64_t)faces[i];
        uniform(&seed);
        p[i] += 1e-3 * gaussian(&seed) + (faces[i] < 9 ? (step % 2 - 0.5) * growth : 0);
        U[3 * i] += 2e-6 * gaussian(&seed);
    }
}

static void refuse_second_writer(const life_job *work, const sonopod_settings *settings)
{
    sonopod_recorder *second = NULL;
    assert_int_equal(
        sonopod_recorder_create(work->model, &work->field->surface, &air, settings, NULL, &second),
        SONOPOD_IO);
    assert_non_null(strstr(sonopod_error(), "another job"));
}

/* Ends as a kill between two calls does: without a save. */
static sonopod_status run_life_job(const void *context, const sonopod_ranks *ranks)
{
    const life_job *work = context;
    history self = work->before;
    int from = self.checkpoints - 1;
    if (work->kind == REWIND || work->kind == STRAY)
        from = (int)((self.checkpoints + 1) * uniform(&self.seed)) - 1;
    const path resume = in_scene(work->field, "checkpoint", from < 0 ? 0 : self.names[from]);
    sonopod_settings settings = work->settings;
    settings.step = self.step;
    settings.resume = from < 0 ? NULL : resume.text;
    sonopod_recorder *recorder = NULL;
    TRY(sonopod_recorder_create(work->model, &work->field->surface, &air, &settings, ranks,
                                &recorder));
    sonopod_recorder_report report = sonopod_recorder_describe(recorder);
    assert_true(from < 0 || (!report.notice && report.time == self.times[from]));
    if (ranks->rank == 0)
        refuse_second_writer(work, &settings);
    int64_t count = 0;
    const int64_t *faces = sonopod_recorder_faces(recorder, &count);
    const int steps = (int)(5 * pow(250, uniform(&self.seed)));
    const int onset = work->kind == DIVERGE ? (int)(steps * uniform(&self.seed)) : steps;
    const double rate = pow(1000, pow(uniform(&self.seed), 3)) + 0.05,
                 saves = work->kind == STRAY ? 0 : 4.0 / steps;
    double time = from < 0 ? 0 : self.times[from] + next_step(work, &self), clean = -1;
    sonopod_status status = SONOPOD_OK;
    for (int n = 0; !status && n < steps; n++) {
        double p[FACES], U[3 * FACES];
        const double growth = n < onset ? 0 : 1e-3 * pow(rate, n - onset);
        scene_sample(work->field, time, faces, count, p, U);
        disturb(faces, count, n, growth, p, U);
        if (sonopod_recorder_push(recorder, time, p, NULL, U)) {
            assert_true(growth > 1e20);
            break;
        }
        clean = growth < 0.01 ? time : clean;
        const char *notice = report.notice;
        report = sonopod_recorder_describe(recorder);
        self.notices += report.notice != notice;
        /* A new record saves the one before it. */
        const int asked = uniform(&self.seed) < saves;
        if (asked || (report.notice != notice && n > 0)) {
            self.checkpoints = from + 1;
            self.good_until = from < 0 ? clean : fmax(clean, self.times[from]);
            status = sonopod_recorder_save(recorder,
                                           in_scene(work->field, "checkpoint", ++self.named).text);
            if (clean == time) {
                from = self.checkpoints++;
                self.names[from] = self.named, self.times[from] = time;
            }
        }
        time += next_step(work, &self);
    }
    sonopod_recorder_destroy(recorder);
    if (ranks->rank == 0)
        *work->after = self;
    return status;
}

/* Returns how many stretches were long enough to judge. */
static int assert_right(const scene *field, const char *folder, const history *story)
{
    sonopod_model *model = NULL;
    assert_ok(sonopod_model_open(folder, &model));
    assert_ok(sonopod_model_verify(model));
    const sonopod_model_info info = sonopod_model_describe(model);
    assert_true(info.stretches <= 1 + story->notices);
    double reached = 0, step = 0;
    int judged = 0;
    for (const sonopod_stretch *part = info.stretch;
         part < info.stretch + info.stretches && part->start <= story->good_until; part++) {
        assert_true(part->start <= reached + step + 1.001 * LONGEST * (part > info.stretch));
        sonopod_source *source = NULL;
        reached = fmin(part->end, story->good_until);
        assert_ok(sonopod_model_source(model, part->start, reached, &source));
        step = source->step;
        double waveform = 0, decibels = 0;
        if (sound_errors(field, source, &waveform, &decibels)) {
            assert_true(reached - part->start < 2 * RADIUS / air.c0 + 40 * step);
        } else if (reached - part->start > 2 * RADIUS / air.c0 + FEWEST_JUDGED * LONGEST / 4) {
            assert_near(decibels, 0, 0.1);
            assert_near(waveform, 0, 0.02);
            judged++;
        }
        sonopod_source_close(source);
    }
    assert_true(reached > story->good_until - step);
    sonopod_model_close(model);
    return judged;
}

static void whatever_happens_the_saved_times_sound_right(void **state)
{
    const scene *field = *state;
    const char *asked = getenv("SONOPOD_LIVES");
    const long lives = asked ? strtol(asked, NULL, 10) : field->nearest > 0 ? 4 : 10;
    int judged = 0;
    for (long life = 0; life < lives; life++) {
        const path model = in_scene(field, "model", life);
        history story = {.seed = 1 + (uint64_t)life, .good_until = -1};
        uniform(&story.seed);
        life_job work = {field, model.text, sonopod_default_settings(), .after = &story};
        work.settings.fields = SONOPOD_BIT(SONOPOD_P);
        work.settings.nearest = field->nearest;
        work.settings.step_varies = life % 2 == 1;
        work.settings.fmax = life % 3 == 2 ? 3000 : 0;
        work.settings.fmax_limit = life % 4 < 2 ? 3300 : 50000;
        story.step = life % 5 == 4 ? SHORTEST * 5 : LONGEST * (life % 2 ? 0.7 : 1);
        for (int next = 0; next < JOBS; next++) {
            work.kind =
                story.checkpoints > 0 ? (job_kind)(JOB_KINDS * uniform(&story.seed)) : GO_ON;
            const int size = 1 + (int)(3 * uniform(&story.seed));
            work.before = story;
            assert_ok(on_ranks(size, run_life_job, &work));
            judged += story.good_until >= 0 ? assert_right(field, model.text, &story) : 0;
        }
        remove_tree(model.text);
    }
    print_message("%d stretches judged\n", judged);
    assert_true(judged > 2 * lives);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scene_test(whatever_happens_the_saved_times_sound_right),
        wave_scene_test(whatever_happens_the_saved_times_sound_right)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
