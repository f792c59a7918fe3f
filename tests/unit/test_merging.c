/* Merged emitters against all of them, through the radiator. */
#include "testing.h"

#include <string.h>

#include "fwh/merging.h"
#include "fwh/spanning.h"

enum { EMITTERS = 1600, SAMPLES = 80, ROOM = 1000 };
static const double STEP = 1e-4, NEAREST = 0.1;
static const double OBSERVERS[2][3] = {{0.2, 0, 0.01}, {-20, 10, 30}};

static double xyz[EMITTERS][3], start[EMITTERS][4];
static float changes[EMITTERS][4][SAMPLES];

/* Both sides of a thin, twisted blade that is `length` long, and perhaps a cloud beside it. */
static emitter_block blade(double length, int cloud)
{
    uint64_t seed = 3;
    for (int e = 0; e < EMITTERS; e++) {
        const double r = uniform(&seed), across = 0.2 * (uniform(&seed) - 0.5);
        const double place[3] = {r, across, r * across + (e % 2 ? 0.005 : -0.005)};
        for (int k = 0; k < 3; k++)
            xyz[e][k] = e < cloud ? -1 - uniform(&seed) : length * place[k];
        for (int k = 0; k < 4; k++) {
            start[e][k] = 10 * gaussian(&seed);
            for (int i = 0; i < SAMPLES; i++)
                changes[e][k][i] = (float)gaussian(&seed);
        }
    }
    return (emitter_block){EMITTERS, xyz[0], changes[0][0], SAMPLES, 0.01, .start = start[0]};
}

static merging *plan(pool *memory, const emitter_block *block, double gap)
{
    merging *planned = NULL;
    const merging_use use = {2 * M_PI * 0.45 / (300 * STEP), gap, 1e4, 100};
    assert_ok(plan_merging(memory, block, &use, &planned));
    return planned;
}

/* Returns how many are left. */
static int64_t check_sound(emitter_block all, double radius)
{
    pool memory = {0};
    emitter_block few = all;
    assert_ok(merge_block(plan(&memory, &all, NEAREST), SAMPLES, 20, &few));
    const green_function green =
        green_free_field(&(sonopod_medium){.c0 = 340, .U0 = {0, 0, -40}}, (double[3]){0});
    const emitter_bounds bounds = {.radius = radius, .motion.omega = {0, 0, 100 / radius}};
    radiator *made = NULL;
    assert_ok(radiator_create(&green, &bounds, STEP, 2, OBSERVERS[0], &made));
    static double exact[2][ROOM], merged[2][ROOM];
    memset(exact, 0, sizeof exact), memset(merged, 0, sizeof merged);
    assert_true(SAMPLES + radiator_span(made) <= ROOM);
    assert_ok(radiator_add(made, &all, SAMPLES, exact[0], ROOM));
    assert_ok(radiator_add(made, &few, SAMPLES, merged[0], ROOM));
    for (int o = 0; o < 2; o++) {
        double error = 0, energy = 0;
        for (int i = 0; i < ROOM; i++)
            error += pow(merged[o][i] - exact[o][i], 2), energy += pow(exact[o][i], 2);
        assert_near(sqrt(error / energy), 0, 1e-6);
    }
    radiator_destroy(made);
    pool_free(&memory);
    return few.count;
}

static void a_blade_sounds_the_same_near_and_far(void **state)
{
    (void)state;
    assert_in_range(check_sound(blade(0.1, 0), 0.11), 50, EMITTERS / 5);
}

static void emitters_in_one_place_become_one(void **state)
{
    (void)state;
    assert_int_equal(check_sound(blade(0, 0), 0.1), 1);
}

static void a_patch_that_is_too_coarse_stays(void **state)
{
    (void)state;
    assert_in_range(check_sound(blade(0.1, EMITTERS / 3), 3.5), EMITTERS / 3, EMITTERS / 2);
}

static void nothing_is_merged_in_vain(void **state)
{
    (void)state;
    pool memory = {0};
    const emitter_block fine = blade(0.1, 0);
    assert_null(plan(&memory, &fine, -0.01));
    assert_null(plan(&memory, &fine, 1e-3));
    const emitter_block coarse = blade(10, 0);
    assert_null(plan(&memory, &coarse, 100));
    pool_free(&memory);
}

static double cubic(const double x[3])
{
    return pow(1 + 7 * x[0] - 30 * x[1] + 50 * x[2], 3);
}

static void cubics_are_exact_on_a_blade_and_on_a_plane(void **state)
{
    (void)state;
    static double weights[PATCH * PATCH];
    int chosen[PATCH];
    for (int flat = 0; flat < 2; flat++) {
        blade(0.1, 0);
        for (int i = 0; flat && i < PATCH; i++)
            xyz[i][2] = 0.3 * xyz[i][0] - xyz[i][1];
        const int count = spanning_points(xyz[0], PATCH, 50, PATCH / 2, chosen, weights);
        assert_in_range(count, 20, 150);
        for (int i = 0; i < PATCH; i++) {
            double value = 0;
            for (int j = 0; j < count; j++)
                value += weights[j * PATCH + i] * cubic(xyz[chosen[j]]);
            assert_near(value, cubic(xyz[i]), 1e-11);
        }
    }
}

int main(void)
{
    const numerics_guard guard = enter_numerics();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_blade_sounds_the_same_near_and_far),
        cmocka_unit_test(emitters_in_one_place_become_one),
        cmocka_unit_test(a_patch_that_is_too_coarse_stays),
        cmocka_unit_test(nothing_is_merged_in_vain),
        cmocka_unit_test(cubics_are_exact_on_a_blade_and_on_a_plane)};
    const int failed = cmocka_run_group_tests(tests, NULL, NULL);
    leave_numerics(&guard);
    return failed;
}
