/* Sorting faces into rigid bodies. */
#include "testing.h"

#include <string.h>

#include "surface/body_search.h"
#include "surface/deformation.h"
#include "surface/quaternions.h"

enum { FACES = 3000 };

typedef struct {
    double was[FACES][DEFORMATION_VALUES], is[FACES][DEFORMATION_VALUES];
    int32_t truth[FACES], found[FACES];
} faces;

static faces all;

/* Each body turns about a hub of its own, if `apart`. The first stands still, and the last has a
 * few faces only. */
static void turn_bodies(int bodies, double apart, double noise, uint64_t *seed)
{
    double hubs[MOST_BODIES][3], turns[MOST_BODIES][4];
    for (int b = 0; b < bodies; b++) {
        for (int k = 0; k < 3; k++)
            hubs[b][k] = apart * gaussian(seed);
        turn_about((double[3]){apart * gaussian(seed), 0, 1}, (b % 2 ? 0.02 : -0.02) * b, turns[b]);
    }
    for (int i = 0; i < FACES; i++) {
        const int b = all.truth[i] = i % 300 == 7 ? bodies - 1 : i / 3 % (bodies - 1);
        for (int k = 0; k < DEFORMATION_VALUES; k++)
            all.was[i][k] = (k < 3 ? 0.1 : 1e-4) * gaussian(seed);
        apply_turn(turns[b], 1, all.was[i], all.is[i]);
        apply_turn(turns[b], 1, all.was[i] + 3, all.is[i] + 3);
        for (int k = 0; k < 3; k++)
            all.was[i][k] += hubs[b][k], all.is[i][k] += hubs[b][k] + noise * gaussian(seed);
    }
}

static int count_bodies(void)
{
    memset(all.found, 0, sizeof all.found);
    body_list list = {1, .of_face = all.found};
    assert_ok(split_bodies(FACES, all.was[0], all.is[0], 1e-11, &list));
    return list.count;
}

static void every_face_finds_its_body(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (int trial = 0; trial < 10; trial++) {
        const int bodies = 2 + trial / 2 * 3;
        turn_bodies(bodies, trial % 2 * 0.5, trial % 3 ? 0 : 1e-8, &seed);
        assert_int_equal(count_bodies(), bodies);
        int32_t numbers[MOST_BODIES];
        for (int i = 0; i < FACES; i++)
            numbers[all.truth[i]] = all.found[i];
        for (int i = 0; i < FACES; i++)
            assert_int_equal(all.found[i], numbers[all.truth[i]]);
    }
}

static void what_only_bends_or_swells_or_jitters_stays_whole(void **state)
{
    (void)state;
    uint64_t seed = 2;
    for (int kind = 0; kind < 3; kind++) {
        for (int i = 0; i < FACES; i++) {
            const double x = uniform(&seed), y = 0.1 * uniform(&seed);
            memcpy(all.was[i], (double[]){x, y, 0, 0, 0, 1e-4}, sizeof all.was[i]);
            memcpy(all.is[i], all.was[i], sizeof all.was[i]);
            all.is[i][0] += kind == 1 ? 1e-3 * x : 0;
            all.is[i][2] += kind == 0 ? 1e-3 * x * x : kind == 2 ? 1e-6 * gaussian(&seed) : 0;
        }
        assert_int_equal(count_bodies(), 1);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_face_finds_its_body),
        cmocka_unit_test(what_only_bends_or_swells_or_jitters_stays_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
