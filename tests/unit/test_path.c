/* Motions that are not steady: from faces to knots, and from knots to poses at any time. */
#include "testing.h"

#include "coupling/rounding.h"
#include "sonopod/motion.h"
#include "surface/follower.h"
#include "surface/quaternions.h"

enum { FACES = 40, SAMPLES = 300 };
static const double STEP = 1e-4;

static double shaft_angle(double time)
{
    return 400 * time + 8000 * time * time;
}

/* A rotor that speeds up, nods and climbs. */
static void place(double time, const double y[3], double x[3], int is_point)
{
    double spin[4], nod[4];
    turn_about((double[3]){0, 0, 1}, shaft_angle(time), spin);
    turn_about((double[3]){0, 1, 0}, 0.1 * sin(200 * time), nod);
    join_turns(nod, spin, spin);
    apply_turn(spin, 1, y, x);
    x[2] += is_point ? 300 * time * time : 0;
}

static void faces_at(double time, double swell, double *centres, double *areas)
{
    uint64_t seed = 7;
    for (int64_t i = 0; i < FACES; i++) {
        double y[3], area[3];
        for (int k = 0; k < 3; k++) {
            y[k] = (0.2 * uniform(&seed) - 0.05) * (1 + swell * sin(900 * time));
            area[k] = 1e-3 * gaussian(&seed);
        }
        place(time, y, centres + 3 * i, 1);
        place(time, area, areas + 3 * i, 0);
    }
}

static sonopod_status read_faces(void *swell, int64_t sample, double *centres, double *areas)
{
    faces_at((double)sample * STEP, *(double *)swell, centres, areas);
    return SONOPOD_OK;
}

static sonopod_moving_surface *follow(double *swell)
{
    static double times[SAMPLES];
    double centres[3 * FACES], areas[3 * FACES];
    for (int n = 0; n < SAMPLES; n++)
        times[n] = n * STEP;
    faces_at(0, *swell, centres, areas);
    const sonopod_surface first = {
        FACES, centres, areas, (int32_t[FACES]){0}, 1, .zone_names = (const char *[]){"rotor"}};
    sonopod_moving_surface *moving = NULL;
    assert_ok(sonopod_moving_surface_create(&first, SAMPLES, times, read_faces, swell, &moving));
    return moving;
}

/* The worst errors of the centres, the areas and the velocities. */
static void compare(const sonopod_surface *surface, double swell, double time, double worst[3])
{
    double got[3][3 * FACES], want[2][3 * FACES], before[3 * FACES], after[3 * FACES];
    assert_ok(sonopod_surface_at(surface, time, got[0], got[1], got[2]));
    faces_at(time - 1e-7, swell, before, want[1]);
    faces_at(time + 1e-7, swell, after, want[1]);
    faces_at(time, swell, want[0], want[1]);
    for (int c = 0; c < 3 * FACES; c++) {
        worst[0] = fmax(worst[0], fabs(got[0][c] - want[0][c]));
        worst[1] = fmax(worst[1], fabs(got[1][c] - want[1][c]));
        worst[2] = fmax(worst[2], fabs(got[2][c] - (after[c] - before[c]) / 2e-7));
    }
}

static void the_faces_are_right_between_the_samples(void **state)
{
    (void)state;
    for (int deforms = 0; deforms < 2; deforms++) {
        double swell = 0.1 * deforms, worst[3] = {0};
        sonopod_moving_surface *moving = follow(&swell);
        const sonopod_surface *surface = sonopod_moving_surface_view(moving);
        assert_int_equal(surface->deformation != NULL, deforms);
        for (int n = 0; n < 400; n++)
            compare(surface, swell, n * 0.747 * STEP, worst);
        assert_near(worst[0], 0, 1e-8);
        assert_near(worst[1], 0, 1e-10);
        assert_near(worst[2], 0, 1e-3); /* of 150 m/s */
        sonopod_moving_surface_destroy(moving);
    }
}

static void past_its_ends_a_path_goes_on_smoothly_and_no_faster(void **state)
{
    (void)state;
    double swell = 0, worst[3] = {0};
    sonopod_moving_surface *moving = follow(&swell);
    const sonopod_surface *surface = sonopod_moving_surface_view(moving);
    compare(surface, 0, -STEP, worst);
    compare(surface, 0, SAMPLES * STEP, worst);
    assert_near(worst[0], 0, 1e-6);
    assert_near(worst[2], 0, 0.05);
    const double fastest = tip_mach(surface, &(sonopod_medium){.c0 = 1});
    double velocities[3 * FACES], middle[3] = {0}, radius = 0.27, centres[3 * FACES];
    motion_sphere(&surface->motion, -0.02, 0.05, middle, &radius);
    for (int n = -200; n <= 500; n++) {
        assert_ok(sonopod_surface_at(surface, n * STEP, centres, NULL, velocities));
        for (int64_t i = 0; i < FACES; i++) {
            assert_true(norm3(velocities + 3 * i) < 1.05 * fastest);
            assert_true(distance3(centres + 3 * i, middle) < radius);
        }
    }
    sonopod_moving_surface_destroy(moving);
}

static void the_shaft_angle_counts_whole_turns_in_any_order(void **state)
{
    (void)state;
    double swell = 0, angles[4];
    sonopod_moving_surface *moving = follow(&swell);
    const sonopod_surface *surface = sonopod_moving_surface_view(moving);
    const double times[4] = {0.0299, 0.00123, 0.02, 0};
    sonopod_motion_shaft_angles(&surface->motion, 4, times, angles);
    for (int i = 0; i < 4; i++)
        assert_near(angles[i], shaft_angle(times[i]), 0.01);
    assert_near(sonopod_surface_rpm(surface), shaft_angle(0.0299) / 0.0299 * 30 / M_PI, 3);
    sonopod_motion_shaft_angles(&(sonopod_motion){.omega = {0, -30, 40}}, 4, times, angles);
    assert_near(angles[2], 1, 1e-14);
    sonopod_moving_surface_destroy(moving);
}

static void past_steps_alone_give_the_velocity(void **state)
{
    (void)state;
    double centres[3 * FACES], areas[3 * FACES], ahead[3 * FACES], time = 0;
    face_change changes[FACES];
    pool memory = {0};
    faces_at(0, 0.1, centres, areas);
    follower faces =
        follower_create(&memory, NULL, &(sonopod_motion){.unsteady = 1}, FACES, centres, areas);
    for (int n = 0; n < 100; n++) {
        faces_at(time += STEP * (1 + 0.3 * sin(n)), 0.1, centres, areas);
        follower_add(&faces, time, centres, areas);
    }
    twist rate;
    const sonopod_knot knot = follower_knot(&faces, 0, time, &rate);
    const pose at = pose_of_knot(&faces.motion, &knot, &rate);
    follower_changes(&faces, time, changes);
    faces_at(time + 1e-9, 0.1, ahead, areas);
    for (int64_t i = 0; i < FACES; i++) {
        const double *rest = faces.rest + DEFORMATION_VALUES * i;
        const moving_face face = face_in_motion(&at, rest, rest + 3, changes + i);
        double velocity[3];
        to_fixed_axes(&at, face.velocity, velocity);
        for (int k = 0; k < 3; k++)
            assert_near(velocity[k], (ahead[3 * i + k] - centres[3 * i + k]) / 1e-9, 0.01);
    }
    pool_free(&memory);
}

static void a_ramp_is_unsteady_and_names_its_shaft(void **state)
{
    (void)state;
    const double times[3] = {1e-4, 2e-4, 3e-4}, hub[3] = {0.3, -0.1, 0};
    double xyz[3][3 * FACES], areas[3 * FACES], turn[4];
    for (int t = 0; t < 3; t++) {
        faces_at(0, 0, xyz[t], areas);
        turn_about((double[3]){0, 0, 1}, 50 * times[t] * times[t], turn);
        for (double *x = xyz[t]; x < xyz[t] + 3L * FACES; x += 3) {
            subtract3(x, hub, x);
            apply_turn(turn, 1, x, x);
            add_scaled3(x, 1, hub, x);
        }
    }
    const sonopod_motion found =
        motion_of_points(FACES, 3, times, (const double *[]){xyz[0], xyz[1], xyz[2]}, 0);
    assert_true(found.unsteady && found.omega[2] > 0);
    assert_near(hypot(found.origin[0] - hub[0], found.origin[1] - hub[1]), 0, 1e-6);
}

static void rounding_is_told_from_the_digits_of_what_has_moved(void **state)
{
    (void)state;
    const double before[6] = {0.5, 0.25, 1, 0, 0, 0}, third = 1.0 / 3;
    assert_near(rounding_of_points(2, before, before), 0, 0);
    assert_near(rounding_of_points(2, (double[]){0.5, 0.25, 1, 0.123457, 0, 0}, before), 2e-5,
                1e-9);
    assert_near(rounding_of_points(2, (double[]){0.5, 0.25, 1, (float)third, 0, 0}, before), 2e-6,
                1e-9);
    assert_near(rounding_of_points(2, (double[]){0.5, 0.25, 1, third, 0, 0}, before), 0, 1e-13);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_faces_are_right_between_the_samples),
        cmocka_unit_test(past_its_ends_a_path_goes_on_smoothly_and_no_faster),
        cmocka_unit_test(the_shaft_angle_counts_whole_turns_in_any_order),
        cmocka_unit_test(past_steps_alone_give_the_velocity),
        cmocka_unit_test(a_ramp_is_unsteady_and_names_its_shaft),
        cmocka_unit_test(rounding_is_told_from_the_digits_of_what_has_moved),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
