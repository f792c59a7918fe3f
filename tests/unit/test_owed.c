/* A resampler that is restored from what it owes, without any rounding, against one that ran on. */
#include "testing.h"

#include "kernels/mix.h"
#include "signal/owed.h"

enum { CHANNELS = 2, OUTPUTS = 400 };

/* Time counts outputs. The second channel is as loud above the band as in it. */
static double wave(int channel, double time)
{
    return 100 * sin(0.01 * time + 1) + sin(0.9 * time) + 0.1 * sin(2.2 * time) +
           channel * sin(3.3 * time);
}

typedef struct {
    resampler *filter;
    double zero[CHANNELS], offset[CHANNELS], outputs[OUTPUTS + MOST_HELD_BACK][CHANNELS];
    int count;
} record_of_waves;

static sonopod_status keep(void *context, double *const *rows, int count)
{
    record_of_waves *self = context;
    for (int n = 0; n < count; n++, self->count++)
        for (int c = 0; c < CHANNELS; c++)
            self->outputs[self->count][c] = rows[n][c] - self->offset[c];
    return SONOPOD_OK;
}

static void push(record_of_waves *self, double time)
{
    if (!self->filter)
        assert_ok(resampler_create(CHANNELS, 1, 1, NULL, &self->filter));
    for (int c = 0; c < CHANNELS; c++)
        resampler_input(self->filter, 0)[c] = wave(c, time) - self->zero[c];
    assert_ok(resampler_push(self->filter, &time, 1, keep, self));
}

static void sum_rows(resampler *from, row_weights *weights, int count, double *const *sums)
{
    double *rows[MOST_STATE_ROWS];
    const int all = resampler_rows(from, rows);
    assert_ok(
        apply_mixture(&(mixture){all, count, 0, rows, sums, *weights, MOST_STATE_ROWS}, CHANNELS));
}

static void restart(record_of_waves *self)
{
    pool memory = {0};
    bytes description = {0};
    resampler *next = NULL;
    assert_ok(resampler_store(self->filter, &description));
    assert_ok(resampler_create(CHANNELS, 1, 1, NULL, &next));
    resampler_load(next, &(cursor){description.data, .left = description.size});
    owed_plan plan;
    owed_weights *weights = NEW(&memory, 1, owed_weights);
    assert_true(owed_plan_for(self->filter, &plan));
    assert_ok(owed_weigh(&plan, weights));
    owed_rows rows;
    owed_prepare(next, &plan, &rows);
    for (int k = 0; k < OWED_SHAPES; k++)
        rows.shapes[k] = new_rows(&memory, 1, CHANNELS);
    sum_rows(self->filter, weights->outputs, plan.before + OWED_RINGING, rows.outputs);
    sum_rows(self->filter, weights->inputs, plan.steps, rows.inputs);
    sum_rows(self->filter, weights->shapes, OWED_SHAPES, rows.shapes);
    for (int c = 0; c < CHANNELS; c++) {
        self->zero[c] += owed_level(&rows, c) / plan.gain;
        self->offset[c] -= owed_level(&rows, c);
    }
    assert_ok(owed_restore(&plan, &rows, CHANNELS));
    resampler_destroy(self->filter);
    self->filter = next;
    bytes_free(&description);
    pool_free(&memory);
}

static void finish(record_of_waves *self)
{
    assert_ok(resampler_finish(self->filter, keep, self));
    resampler_destroy(self->filter);
}

/* Some restarts come in a row, and the step changes at others. The first filter passes a constant
 * to within 1e-7, which limits the agreement. */
static void restarts_change_no_output_whatever_steps_follow(void **state)
{
    (void)state;
    for (uint64_t life = 1; life <= 4; life++) {
        record_of_waves straight = {0}, broken = {0};
        uint64_t seed = life;
        double step = 0.4, time = 0;
        for (int restarts = 0; time < OUTPUTS - 1;) {
            push(&straight, time);
            push(&broken, time);
            if (time > 100 + 20 * floor(restarts / 3.0) && restarts < 27) {
                restart(&broken);
                step = ++restarts % 3 ? step : pow(0.15, uniform(&seed));
            }
            time += step * (1 - 0.2 * (double)(life % 2) * uniform(&seed));
        }
        finish(&straight);
        finish(&broken);
        assert_int_equal(broken.count, straight.count);
        for (int n = 0; n < straight.count - LONG_HALF / 2; n++) /* the end is estimated */
            for (int c = 0; c < CHANNELS; c++)
                assert_near(broken.outputs[n][c], straight.outputs[n][c], 1e-5);
    }
}

/* The end is then continued from the few steps that the restart has. */
static void a_record_may_end_just_after_a_restart(void **state)
{
    (void)state;
    const double steps[] = {1, 0.43, 0.1, 0.02};
    for (int i = 0; i < 4; i++)
        for (int more = 0; more < 100; more = 6 * more + 1) {
            record_of_waves broken = {0}, straight = {0};
            const int last = (int)ceil(120 / steps[i]);
            for (int n = 0; n <= last; n++) {
                push(&broken, n * steps[i]);
                push(&straight, n * steps[i]);
                if (n == last - more)
                    restart(&broken);
            }
            finish(&broken);
            finish(&straight);
            assert_int_equal(broken.count, straight.count);
            for (int n = 0; n < broken.count; n++)
                assert_near(broken.outputs[n][0], straight.outputs[n][0],
                            steps[i] < 0.1 ? 0.01 : 0.003);
        }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(restarts_change_no_output_whatever_steps_follow),
        cmocka_unit_test(a_record_may_end_just_after_a_restart)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
