/* Restarts, kills and full disks. SONOPOD_KILLS sets the number of kills (default 8). */
#include "recording.h"

#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static sonopod_model_info describe(const char *folder, sonopod_stretch *latest)
{
    sonopod_model *model = NULL;
    assert_ok(sonopod_model_open(folder, &model));
    const sonopod_model_info info = sonopod_model_describe(model);
    *latest = info.stretch[info.stretches - 1];
    sonopod_model_close(model);
    return info;
}

static void ten_restarts_make_one_record_of_the_same_size(void **state)
{
    const scene *field = *state;
    for (int filtered = 0; filtered < 2; filtered++) {
        const path straight = in_scene(field, "straight", filtered),
                   model = in_scene(field, "model", filtered);
        job work = {straight.text, filtered ? 2800 : 0, .from = -1, .last = 2200};
        assert_ok(run_job(field, work));
        work.model = model.text;
        for (work.last = work.interval = 200; work.last <= 2200;
             work.from = work.last, work.last += 200)
            assert_ok(run_job(field, work));
        const double growth = (double)assert_whole(field, model.text, 2200) /
                              (double)assert_whole(field, straight.text, 2200);
        print_message("ten restarts: %.3f times the size\n", growth);
        assert_true(growth < 1.15);
        sonopod_stretch latest;
        describe(model.text, &latest);
        assert_int_equal(latest.restarts, 10);
    }
}

/* Each checkpoint rounds the waiting samples again. The last job ends a step after its restart. */
static void many_restarts_within_a_window_keep_the_promise(void **state)
{
    const scene *field = *state;
    for (int filtered = 0; filtered < 2; filtered++) {
        const path model = in_scene(field, "model", filtered);
        job work = {model.text, filtered ? 2800 : 0, .from = -1, .interval = 1};
        assert_ok(run_job(field, (job){model.text, work.fmax, -1, 400, .interval = 400}));
        for (work.from = 400; work.from < 407; work.from++) {
            work.last = work.from + 1;
            assert_ok(run_job(field, work));
        }
        assert_whole(field, model.text, work.last);
    }
}

static void an_earlier_time_can_be_continued_with_half_the_step(void **state)
{
    const scene *field = *state;
    const path model = in_scene(field, "model", 0), first_start = in_scene(field, "model0/", 0);
    assert_ok(run_job(field, (job){model.text, .from = -1, .last = 1700, .interval = 850}));
    assert_ok(run_job(field, (job){model.text, .from = 850, .last = 1500, .step = STEP / 2}));
    assert_whole(field, model.text, 1500);
    assert_whole(field, first_start.text, 1700);
}

static void a_changed_surface_begins_a_new_record(void **state)
{
    scene *field = *state;
    const path folder = in_scene(field, "model", 0), checkpoint = in_scene(field, "checkpoint", 50);
    assert_ok(run_job(field, (job){folder.text, .from = -1, .last = 50, .interval = 50}));
    field->centres[3][0] += 0.001;
    sonopod_settings settings = sonopod_default_settings();
    settings.step = STEP;
    settings.resume = checkpoint.text;
    sonopod_recorder *recorder = NULL;
    assert_ok(
        sonopod_recorder_create(folder.text, &field->surface, &air, &settings, NULL, &recorder));
    assert_non_null(strstr(sonopod_recorder_describe(recorder).notice, "the surface has changed"));
    double p[FACES], U[3 * FACES];
    for (int n = 51; n < 80; n++) {
        scene_sample(field, n * STEP, NULL, FACES, p, U);
        assert_ok(sonopod_recorder_push(recorder, n * STEP, p, NULL, U));
    }
    assert_ok(sonopod_recorder_save(recorder, NULL));
    sonopod_recorder_destroy(recorder);

    sonopod_model *model = NULL;
    sonopod_source *source = NULL;
    assert_ok(sonopod_model_open(folder.text, &model));
    assert_int_equal(sonopod_model_source(model, -INFINITY, INFINITY, &source), SONOPOD_BAD_INPUT);
    assert_non_null(strstr(sonopod_error(), "gap between 0.005 and 0.0051 s"));
    assert_ok(sonopod_model_source(model, -INFINITY, 50 * STEP, &source));
    assert_int_equal(source->samples, 51);
    sonopod_source_close(source);
    sonopod_model_close(model);
}

static int64_t latest_checkpoint(const scene *field, job work)
{
    int64_t step = work.last / work.interval * work.interval;
    while (step > 0 && access(in_scene(field, "checkpoint", step).text, F_OK))
        step -= work.interval;
    return step > 0 ? step : -1;
}

/* Nothing up to the latest checkpoint is lost, and the run can go on from there. */
static void assert_recoverable(const scene *field, job *work)
{
    work->from = latest_checkpoint(field, *work);
    sonopod_stretch latest;
    if (work->from < 0)
        return;
    const sonopod_model_info info = describe(work->model, &latest);
    assert_true(info.stretches == 1 && !latest.damaged);
    assert_true(latest.end > (double)work->from * STEP - info.step);
}

/* The signal ends the process at once, as a kill does. Counting processor time, it comes equally
 * far into the work however busy the machine is. */
static void die_after(double seconds)
{
    const long microseconds = 1 + lround(1e6 * seconds);
    setitimer(ITIMER_PROF,
              &(struct itimerval){.it_value = {microseconds / 1000000, microseconds % 1000000}},
              NULL);
}

static void kills_lose_nothing(void **state)
{
    const scene *field = *state;
    const char *asked = getenv("SONOPOD_KILLS");
    const long wanted = asked ? strtol(asked, NULL, 10) : 8;
    const path model = in_scene(field, "model", 0);
    uint64_t seed = 7;
    double duration = 0;
    long kills = 0;
    for (int run = 0; kills < wanted; run++) {
        job work = {model.text, run % 2 ? 2800 : 0, .from = -1, .last = 1400, .interval = 175};
        const clock_t began = clock();
        /* The first run is left alone, to learn how long one takes. */
        for (int status = run > 0; status != 0;) {
            const double life = 0.6 * duration * uniform(&seed);
            const pid_t child = fork();
            if (child == 0) {
                die_after(life);
                _exit(run_job(field, work) ? 1 : 0);
            }
            waitpid(child, &status, 0);
            assert_true(status == 0 || (WIFSIGNALED(status) && WTERMSIG(status) == SIGPROF));
            kills += status != 0;
            assert_recoverable(field, &work);
        }
        if (run == 0) {
            assert_ok(run_job(field, work));
            duration = (double)(clock() - began) / CLOCKS_PER_SEC;
        }
        assert_whole(field, model.text, work.last);
        for (int64_t step = work.interval; step <= work.last; step += work.interval)
            assert_int_equal(remove(in_scene(field, "checkpoint", step).text), 0);
        assert_int_equal(remove_tree(model.text), 0);
    }
    print_message("%ld kills\n", kills);
}

static void a_full_disk_stops_the_run_and_keeps_the_record(void **state)
{
    const scene *field = *state;
    const path model = in_scene(field, "model", 0);
    job work = {model.text, .from = -1, .last = 500, .interval = 500};
    assert_ok(run_job(field, work));
    work.from = 500, work.last = 30000;
    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){300000, usual.rlim_max});
    const sonopod_status status = run_job(field, work);
    setrlimit(RLIMIT_FSIZE, &usual);
    assert_int_equal(status, SONOPOD_IO);
    assert_non_null(strstr(sonopod_error(), "File too large"));
    assert_recoverable(field, &work);
    work.last = work.from + 600;
    assert_ok(run_job(field, work));
    assert_whole(field, model.text, work.last);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scene_test(ten_restarts_make_one_record_of_the_same_size),
        scene_test(many_restarts_within_a_window_keep_the_promise),
        scene_test(an_earlier_time_can_be_continued_with_half_the_step),
        wave_scene_test(ten_restarts_make_one_record_of_the_same_size),
        wave_scene_test(many_restarts_within_a_window_keep_the_promise),
        wave_scene_test(an_earlier_time_can_be_continued_with_half_the_step),
        scene_test(a_changed_surface_begins_a_new_record),
        scene_test(kills_lose_nothing),
        scene_test(a_full_disk_stops_the_run_and_keeps_the_record)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
