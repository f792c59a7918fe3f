/* The coupling on threads as ranks, with values that are known at every face. */
#include "ranks.h"
#include "recording.h"

#include "coupling/coupling.h"
#include "sonopod/motion.h"

typedef struct {
    const char *folder;
    int walls, first, last; /* the steps first + 1 to last are taken */
    double start, p0_error, clock_error, spin_gain, swell;
    int unweighted, spin_up_at, step_varies, silent;
} plan;

typedef struct {
    const sonopod_ranks *ranks;
    const plan *run;
    const sonopod_surface *surface;
    double time;
} flow;

static const double spin = 150;
static char logged[16384];

static double pressure(const double *centre, double time)
{
    return air.p0 + (1 + centre[0] + 2 * centre[1] + 3 * centre[2]) * sin(2 * M_PI * 300 * time);
}

/* Face f has the sources 2 f and 2 f + 1, which are off by 3 Pa and -1 Pa on a porous surface. */
static int holder(int64_t source, int size)
{
    return size < 3 ? (int)(source / 3 % size) : 1 + (int)(source / 3 % (size - 1));
}

static sonopod_status read_flow(void *context, int64_t count, const int64_t *sources, int width,
                                double *values)
{
    const flow *self = context;
    for (int64_t i = 0; i < count; i++, values += width) {
        if (holder(sources[i], self->ranks->size) != self->ranks->rank)
            return FAIL(SONOPOD_BAD_INPUT, "asked for another rank's source");
        const double off = self->run->walls ? 0 : sources[i] % 2 ? -1 : 3;
        memset(values, 0, (size_t)width * sizeof *values);
        values[0] = pressure(self->surface->centres + 3 * (sources[i] / 2), self->time) + off +
                    self->run->p0_error;
        values[1] = air.rho0;
    }
    return SONOPOD_OK;
}

static void keep_log(void *context, int is_warning, const char *text)
{
    (void)context;
    const size_t used = strlen(logged);
    snprintf(logged + used, sizeof logged - used, "%s%s\n", is_warning ? "warning: " : "", text);
}

static sonopod_status give_porous(sonopod_coupling *coupling, pool *memory, const flow *self)
{
    const int rank = self->ranks->rank, size = self->ranks->size;
    const int64_t sources = 2 * (self->surface->faces - self->run->unweighted);
    sonopod_weight *weights = NEW(memory, sources, sonopod_weight);
    sonopod_cell *cells = NEW(memory, sources, sonopod_cell);
    int64_t count = 0, held = 0;
    for (int64_t source = 0; source < sources; source++) {
        if (source % size == rank)
            weights[count++] =
                (sonopod_weight){source / 2, holder(source, size), source, source % 2 ? 3 : 1};
        if (holder(source, size) == rank)
            cells[held++] = (sonopod_cell){source, 0.05, 0.03};
    }
    TRY(sonopod_coupling_set_surface(coupling, rank == 0 ? self->surface : NULL));
    TRY(sonopod_coupling_set_cells(coupling, held, cells));
    return sonopod_coupling_set_weights(coupling, count, weights);
}

/* Every rank has all the points, and some of the quadrilaterals. */
static sonopod_status give_walls(sonopod_coupling *coupling, pool *memory, const flow *self)
{
    const sonopod_surface *all = self->surface;
    int64_t *sources = NEW(memory, all->faces, int64_t);
    int64_t *vertices = NEW(memory, 4 * all->faces, int64_t);
    sonopod_surface mine = *all;
    mine.faces = 0;
    mine.face_vertices = vertices;
    for (int64_t face = 0; face < all->faces; face++)
        if (holder(2 * face, self->ranks->size) == self->ranks->rank) {
            memcpy(vertices + 4 * mine.faces, all->face_vertices + 4 * face, sizeof(int64_t[4]));
            sources[mine.faces++] = 2 * face;
        }
    return sonopod_coupling_set_walls(coupling, &mine, sources, 1);
}

static double angle_at(const plan *run, int step)
{
    const double late = fmax(step - run->spin_up_at, 0) * STEP;
    return spin * (step * STEP + run->spin_gain * late * late);
}

static double size_at(const plan *run, double time)
{
    return 1 + run->swell * pow(sin(500 * fmax(time - run->spin_up_at * STEP, 0)), 4);
}

static sonopod_status take_steps(sonopod_coupling *coupling, pool *memory, flow *self)
{
    const plan *run = self->run;
    const int64_t points = self->surface->points;
    const char *checkpoint = pool_format(memory, "%s/restart/checkpoint", run->folder);
    double *xyz = NEW(memory, 3 * points, double);
    const sonopod_schedule schedule = {run->start, INFINITY, .tables = SONOPOD_NO_TABLES};
    TRY(sonopod_coupling_set_schedule(coupling, &schedule));
    TRY((run->walls ? give_walls : give_porous)(coupling, memory, self));
    sonopod_instant now = {.time = run->first * STEP + run->clock_error, .step = STEP};
    TRY(sonopod_coupling_start(coupling, &now, checkpoint));
    for (int n = run->first + 1; n <= run->last; n++) {
        self->time = n * STEP;
        now = (sonopod_instant){n - run->first, self->time + run->clock_error, STEP,
                                .wall_xyz = run->walls ? xyz : NULL};
        const sonopod_motion turning = {.omega = {0, 0, angle_at(run, n) / self->time}};
        memcpy(xyz, self->surface->point_xyz, (size_t)points * sizeof(double[3]));
        for (int64_t c = 0; c < 3 * points; c++)
            xyz[c] *= size_at(run, self->time);
        sonopod_motion_carry(&turning, 0, self->time, points, xyz);
        TRY(sonopod_coupling_step(coupling, &now));
        TRY(sonopod_coupling_step(coupling, &now)); /* as OpenFOAM may */
    }
    TRY(sonopod_coupling_save(coupling, checkpoint));
    return sonopod_coupling_finish(coupling);
}

static sonopod_status solve(const void *context, const sonopod_ranks *ranks)
{
    sonopod_shape *sphere = NULL;
    TRY(sonopod_shape_sphere((double[3]){0.05, 0, 0}, RADIUS, 0.08, &sphere));
    flow self = {ranks, context, sonopod_shape_surface(sphere), 0};
    const sonopod_solver solver = {ranks->rank,    ranks->size, &self,   sum_flows,
                                   exchange_flows, read_flow,   keep_log};
    sonopod_settings settings = sonopod_default_settings();
    settings.field_tolerance = 1e-3;
    settings.step_varies = self.run->step_varies;
    settings.no_acoustics = self.run->silent ? SONOPOD_MODES_ALONE : NULL;
    pool memory = {0};
    sonopod_coupling *coupling = NULL;
    sonopod_status status = sonopod_coupling_create(
        pool_format(&memory, "%s/model", self.run->folder), &air, &settings, 0, &solver, &coupling);
    if (!status)
        status = take_steps(coupling, &memory, &self);
    sonopod_coupling_destroy(coupling);
    sonopod_shape_destroy(sphere);
    pool_free(&memory);
    return status;
}

static sonopod_status run_on(int ranks, void **state, plan run)
{
    logged[0] = 0;
    run.folder = ((scene *)*state)->folder;
    return on_ranks(ranks, solve, &run);
}

/* One unbroken record, whose faces each have their own pressure. */
static void assert_record(void **state, int first, int last, double omega)
{
    pool memory = {0};
    sonopod_model *model = NULL;
    sonopod_source *source = NULL;
    assert_ok(
        sonopod_model_open(pool_format(&memory, "%s/model", ((scene *)*state)->folder), &model));
    assert_int_equal(sonopod_model_describe(model).stretches, 1);
    assert_ok(sonopod_model_source(model, -INFINITY, INFINITY, &source));
    assert_near(source->start, first * STEP, 1e-12);
    assert_near(source->start + (double)source->samples * source->step, last * STEP, source->step);
    assert_near(source->surface->motion.omega[2], omega, 1e-6);
    double *p = NEW(&memory, source->surface->faces, double);
    for (int64_t n = 30; n < source->samples - 30; n++) {
        assert_ok(source->read(source, SONOPOD_P, n, 1, p));
        const double time = source->start + (double)n * source->step;
        for (int64_t face = 0; face < source->surface->faces; face++)
            assert_near(p[face], pressure(source->surface->centres + 3 * face, time), 0.01);
    }
    sonopod_source_close(source);
    sonopod_model_close(model);
    pool_free(&memory);
}

static void a_porous_surface_restarts_on_other_ranks_and_a_rounded_clock(void **state)
{
    assert_ok(run_on(3, state, (plan){.last = 150, .start = 20 * STEP}));
    assert_non_null(strstr(logged, "up to 1900 Hz")); /* six cells of 0.03 m */
    assert_ok(run_on(1, state, (plan){.first = 150, .last = 250, .clock_error = 0.3 * STEP}));
    assert_ok(run_on(2, state, (plan){.first = 250, .last = 400}));
    assert_non_null(strstr(logged, "continued from time 0.025"));
    assert_null(strstr(logged, "warning"));
    assert_record(state, 20, 400, 0);
}

static void turning_walls_restart_on_other_ranks(void **state)
{
    assert_ok(run_on(3, state, (plan){.walls = 1, .last = 150}));
    assert_ok(run_on(2, state, (plan){.walls = 1, .first = 150, .last = 300}));
    assert_null(strstr(logged, "warning"));
    assert_record(state, SONOPOD_STEPS_TO_MEASURE, 300, spin);
}

static void walls_that_speed_up_restart_on_other_ranks(void **state)
{
    plan run = {.walls = 1, .last = 120, .spin_up_at = 60, .spin_gain = 20};
    assert_ok(run_on(2, state, run));
    assert_non_null(strstr(logged, "no longer steady"));
    run.first = run.last, run.last = 220;
    assert_ok(run_on(3, state, run));
    assert_null(strstr(logged, "warning"));
    assert_record(state, SONOPOD_STEPS_TO_MEASURE, 220, spin);
    pool memory = {0};
    sonopod_model *model = NULL;
    assert_ok(
        sonopod_model_open(pool_format(&memory, "%s/model", ((scene *)*state)->folder), &model));
    const sonopod_surface *surface = sonopod_model_surface(model);
    assert_null(surface->deformation);
    for (int n = 10; n <= run.last; n += 10) {
        double angle = 0;
        sonopod_motion_shaft_angles(&surface->motion, 1, &(double){n * STEP}, &angle);
        assert_near(angle, angle_at(&run, n), 1e-6);
    }
    sonopod_model_close(model);
    pool_free(&memory);
}

static void swell_and_restart(void **state, plan run)
{
    run.walls = 1, run.swell = 0.05;
    assert_ok(run_on(3, state, run));
    run.first = run.last, run.last = 200;
    assert_ok(run_on(2, state, run));
    assert_null(strstr(logged, "warning"));
    pool memory = {0};
    sonopod_model *model = NULL;
    sonopod_source *source = NULL;
    sonopod_proof proof;
    assert_ok(
        sonopod_model_open(pool_format(&memory, "%s/model", ((scene *)*state)->folder), &model));
    assert_ok(sonopod_model_prove(model, 0, &proof));
    assert_true(proof.holds || run.silent);
    assert_ok(sonopod_model_source(model, -INFINITY, INFINITY, &source));
    const sonopod_surface *surface = source->surface;
    double *centres = NEW(&memory, 3 * surface->faces, double);
    for (int n = 10; n < 190; n += 7) {
        assert_ok(sonopod_surface_at(surface, n * STEP, centres, NULL, NULL));
        for (int64_t c = 0; c < 3 * surface->faces; c += 3)
            assert_near(norm3(centres + c), size_at(&run, n * STEP) * norm3(surface->centres + c),
                        1e-5);
    }
    sonopod_source_close(source);
    sonopod_model_close(model);
    pool_free(&memory);
}

static void walls_that_begin_to_swell_restart_on_other_ranks(void **state)
{
    swell_and_restart(state, (plan){.last = 100, .spin_up_at = 50});
}

static void they_do_so_while_the_band_waits_for_the_step(void **state)
{
    swell_and_restart(state, (plan){.last = 50, .spin_up_at = 20, .step_varies = 1});
}

static void they_do_so_without_a_far_field(void **state)
{
    swell_and_restart(state, (plan){.last = 100, .spin_up_at = 50, .silent = 1});
}

static void assert_refused(sonopod_status status, const char *cause)
{
    assert_int_equal(status, SONOPOD_BAD_INPUT);
    if (!strstr(sonopod_error(), cause))
        fail_msg("%s", sonopod_error());
}

static void faults_stop_all_ranks_with_their_cause(void **state)
{
    assert_refused(run_on(3, state, (plan){.last = 5, .unweighted = 1}), "no rank has given face");
    assert_refused(run_on(3, state, (plan){.last = 5, .p0_error = -1e5}), "p0 is 100000");
    assert_refused(
        run_on(3, state, (plan){.walls = 1, .last = 9, .spin_up_at = 7, .spin_gain = 3e5}),
        "must be subsonic");
    assert_ok(run_on(2, state, (plan){.last = 20}));
    assert_refused(run_on(2, state, (plan){.first = 30, .last = 40}), "written at time 0.002");
}

static void the_sides_of_a_baffle_are_told_apart(void **state)
{
    (void)state;
    const double centres[6] = {0}, areas[9] = {0, 0, 1, 0, 0, -1, 0, 0, 1};
    const sonopod_surface whole = {2, centres, .areas = areas};
    const sonopod_surface swapped = {2, centres, .areas = areas + 3};
    const sonopod_surface doubled = {2, centres, .areas = (double[6]){0, 0, 1, 0, 0, 1}};
    int64_t face_of[2];
    int matched = 0;
    assert_ok(match_faces(&swapped, &whole, face_of, &matched));
    assert_true(matched && face_of[0] == 1 && face_of[1] == 0);
    assert_ok(match_faces(&doubled, &doubled, face_of, &matched));
    assert_false(matched);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scene_test(a_porous_surface_restarts_on_other_ranks_and_a_rounded_clock),
        scene_test(turning_walls_restart_on_other_ranks),
        scene_test(walls_that_speed_up_restart_on_other_ranks),
        scene_test(walls_that_begin_to_swell_restart_on_other_ranks),
        scene_test(they_do_so_while_the_band_waits_for_the_step),
        scene_test(they_do_so_without_a_far_field),
        scene_test(faults_stop_all_ranks_with_their_cause),
        cmocka_unit_test(the_sides_of_a_baffle_are_told_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
