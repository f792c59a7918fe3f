/* Planes, and a volume with further fields on threads as ranks. */
#include "ranks.h"
#include "recording.h"

#include "sonopod/coupling.h"
#include "sonopod/plane.h"
#include "surface/polygons.h"

enum { SIDE = 7, CELLS = SIDE * SIDE * SIDE, CORNERS = 8 };

typedef struct {
    const char *folder;
    int first, last; /* the steps first + 1 to last are taken */
} plan;

typedef struct {
    const sonopod_ranks *ranks;
    double time;
} flow;

static void centre_of(int64_t cell, double centre[3])
{
    for (int k = 0; k < 3; k++, cell /= SIDE)
        centre[k] = 0.5 + (double)(cell % SIDE);
}

static double wave(const double *centre, int component, double time)
{
    return sin(2 * M_PI * 300 * time + centre[component] + 0.3 * centre[0] * centre[1] + centre[2]);
}

static sonopod_status read_flow(void *context, int64_t count, const int64_t *sources, int width,
                                double *values)
{
    (void)context, (void)sources;
    for (int64_t i = 0; i < count * width; i++)
        values[i] = 0;
    return SONOPOD_OK;
}

/* Field 0 is a vector, and field 1 a scalar. */
static sonopod_status read_further(void *context, int field, int64_t count, const int64_t *sources,
                                   double *values)
{
    const flow *self = context;
    for (int64_t i = 0; i < count; i++) {
        double centre[3];
        centre_of(sources[i], centre);
        if (sources[i] % self->ranks->size != self->ranks->rank)
            return FAIL(SONOPOD_BAD_INPUT, "asked for another rank's cell");
        for (int k = 0; k < (field == 0 ? 3 : 1); k++)
            *values++ = wave(centre, k, self->time);
    }
    return SONOPOD_OK;
}

static sonopod_status give_cubes(sonopod_coupling *coupling, pool *memory,
                                 const sonopod_ranks *ranks)
{
    double *centres = NEW(memory, 3LL * CELLS, double), *areas = NEW(memory, 3LL * CELLS, double),
           *xyz = NEW(memory, 3LL * CORNERS * CELLS, double);
    int64_t *offsets = NEW(memory, CELLS + 1, int64_t), *sources = NEW(memory, CELLS, int64_t),
            *vertices = NEW(memory, (int64_t)CORNERS * CELLS, int64_t);
    sonopod_surface mine = {.centres = centres,
                            .areas = areas,
                            .point_xyz = xyz,
                            .face_offsets = offsets,
                            .face_vertices = vertices};
    for (int64_t cell = ranks->rank; cell < CELLS; cell += ranks->size) {
        double *centre = centres + 3 * mine.faces;
        centre_of(cell, centre);
        areas[3 * mine.faces] = 1;
        for (int c = 0; c < CORNERS; c++, mine.points++) {
            const int upper[3] = {(c + 1) / 2 % 2, c / 2 % 2, c / 4};
            for (int k = 0; k < 3; k++)
                xyz[3 * mine.points + k] = centre[k] - 0.5 + upper[k];
            vertices[mine.points] = mine.points;
        }
        sources[mine.faces++] = cell;
        offsets[mine.faces] = mine.points;
    }
    return sonopod_coupling_set_volume(coupling, &mine, sources);
}

static sonopod_status take_steps(sonopod_coupling *coupling, pool *memory, const plan *run,
                                 flow *self)
{
    const sonopod_further fields[] = {{{"swirl", "1/s"}, 3}, {{"T", "K"}, 1}};
    const char *checkpoint = pool_format(memory, "%s/checkpoint", run->folder);
    TRY(give_cubes(coupling, memory, self->ranks));
    TRY(sonopod_coupling_set_further(coupling, 2, fields, read_further));
    sonopod_instant now = {.time = run->first * STEP, .step = STEP};
    TRY(sonopod_coupling_start(coupling, &now, checkpoint));
    for (int n = run->first + 1; n <= run->last; n++) {
        now = (sonopod_instant){n - run->first, n * STEP, STEP, .outdated = 3};
        TRY(sonopod_coupling_step(coupling, &now));
        if (n == run->last)
            break; /* as if killed before the fields were updated */
        self->time = now.time;
        now.outdated = 0;
        TRY(sonopod_coupling_step(coupling, &now));
    }
    return sonopod_coupling_save(coupling, checkpoint);
}

static sonopod_status solve(const void *context, const sonopod_ranks *ranks)
{
    const plan *run = context;
    flow self = {ranks, 0};
    const sonopod_solver solver = {ranks->rank,    ranks->size, &self, sum_flows,
                                   exchange_flows, read_flow,   NULL};
    sonopod_settings settings = sonopod_default_settings();
    settings.fields = 0;
    settings.field_tolerance = 1e-3;
    pool memory = {0};
    sonopod_coupling *coupling = NULL;
    sonopod_status status = sonopod_coupling_create(
        pool_format(&memory, "%s/model", run->folder),
        &(sonopod_medium){.c0 = SONOPOD_UNKNOWN_C0, .rho0 = 1}, &settings, 0, &solver, &coupling);
    if (!status)
        status = take_steps(coupling, &memory, run, &self);
    sonopod_coupling_destroy(coupling);
    pool_free(&memory);
    return status;
}

static void assert_waves(const char *folder, sonopod_field field, const char *name)
{
    sonopod_model *model = NULL;
    sonopod_source *source = NULL;
    assert_ok(sonopod_model_open(folder, &model));
    assert_ok(sonopod_model_source(model, -INFINITY, INFINITY, &source));
    assert_string_equal(sonopod_field_label(source->labels, field).name, name);
    assert_int_equal(source->samples, 199);
    const sonopod_surface *cells = source->surface;
    assert_true(cells->volume && cells->faces == CELLS);
    for (int64_t cell = 0; cell < CELLS; cell++)
        for (int c = 0; c < CORNERS; c++)
            assert_near(distance3(face_point(cells, cell, c), cells->centres + 3 * cell),
                        sqrt(0.75), 1e-6);
    const int components = SONOPOD_COMPONENTS(field);
    for (int64_t n = 0; n < source->samples; n++) {
        double values[3 * CELLS];
        assert_ok(source->read(source, field, n, 1, values));
        for (int64_t i = 0; i < (int64_t)CELLS * components; i++)
            assert_near(values[i],
                        wave(cells->centres + 3 * (i / components), (int)(i % components),
                             (double)(n + 1) * STEP),
                        0.02);
    }
    sonopod_source_close(source);
    sonopod_model_close(model);
}

static void outdated_fields_restart_on_other_ranks(void **state)
{
    const char *folder = ((scene *)*state)->folder;
    assert_ok(on_ranks(3, solve, &(plan){folder, 0, 110}));
    assert_ok(on_ranks(2, solve, &(plan){folder, 110, 200}));
    pool memory = {0};
    assert_waves(pool_format(&memory, "%s/model", folder), SONOPOD_U, "swirl");
    assert_waves(pool_format(&memory, "%s/model/fields/T", folder), SONOPOD_P, "T");
    pool_free(&memory);
}

static void a_slanted_plane_cuts_a_hexagon_from_a_cube(void **state)
{
    (void)state;
    const sonopod_plane plane = {{1.5, 0, 0}, {2, 2, 2}, {0, 0, 0}, {1, 1, 1}};
    sonopod_shape *shape = NULL;
    assert_ok(sonopod_shape_plane(&plane, 0.02, &shape));
    const sonopod_surface *cut = sonopod_shape_surface(shape);
    /* Two of its sides run along the rows, and each may be half a square off. */
    assert_near(surface_area(cut), 3 * sqrt(3) / 4, 0.02 * sqrt(0.5));
    for (int64_t face = 0; face < cut->faces; face++) {
        assert_near(dot3(cut->centres + 3 * face, plane.normal), 3, 1e-12);
        assert_near(dot3(cut->areas + 3 * face, plane.normal), 4e-4 * sqrt(12), 1e-12);
    }
    sonopod_shape_destroy(shape);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scene_test(outdated_fields_restart_on_other_ranks),
        cmocka_unit_test(a_slanted_plane_cuts_a_hexagon_from_a_cube),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
