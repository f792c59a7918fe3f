/* What happens to a time step before the pipeline: it may wait for the band to be chosen, end the
 * record by its length, or threaten the samples before it by its level. */
#include <math.h>

#include "kernels/sums.h"
#include "recorder/recorder.h"

/* The band of a record under way is changed only for one that differs by this factor. */
#define BAND_SLACK 1.25

/* levels [steps->count]. `before` may be empty. Collective. */
static void measure_levels(const sonopod_recorder *self, time_steps before, const time_steps *steps,
                           input_level *levels)
{
    const int64_t faces = self->share.faces;
    double sums[MOST_ROWS][WATCHED] = {{0}};
    for (int n = 0; n < steps->count; n++) {
        const time_steps now = steps_after(steps, faces, n);
        if (before.count > 0 && now.p) {
            const double scale =
                pow(*now.times - *before.times, -2) / (double)self->shape.surface.faces;
            sums[n][0] = scale * squared_distance(now.p, before.p, faces);
            sums[n][1] = now.U ? scale * squared_distance(now.U, before.U, 3 * faces) : 0;
        }
        before = now;
    }
    team_sum(self->ranks, sums[0], (int64_t)WATCHED * steps->count);
    const double origin = self->state.totals.steps > 0 ? self->far_field.origin : *steps->times;
    for (int n = 0; n < steps->count; n++)
        levels[n] =
            (input_level){(steps->times[n] - origin) / self->shape.step, {sums[n][0], sums[n][1]}};
}

static sonopod_status keep_tail(sonopod_recorder *self)
{
    const double latest = (self->state.totals.time - self->far_field.origin) / self->shape.step;
    const int64_t samples = (int64_t)floor(latest + 1e-4) + 1;
    if (samples == self->watch.kept_samples)
        return SONOPOD_OK;
    self->watch.kept_samples = samples;
    return write_tail(self, KEPT_TAIL);
}

/* Records the first of `steps`, and as many more as can come with it. */
static sonopod_status record_some(sonopod_recorder *self, time_steps before, time_steps steps,
                                  int *taken)
{
    steps.count = (int)min64(steps.count, resampler_room(self->to_uniform));
    TRY(resampler_admits(self->to_uniform, steps.times, steps.count));
    input_level levels[MOST_ROWS];
    measure_levels(self, before, &steps, levels);
    const int surged = watch_surges(&self->watch, &self->shape, levels);
    if (surged)
        TRY(keep_tail(self));
    step_watch ahead = self->watch;
    watch_level(&ahead, levels, surged);
    for (*taken = 1; *taken < steps.count && !watch_surges(&ahead, &self->shape, levels + *taken);)
        watch_level(&ahead, levels + (*taken)++, 0);
    steps.count = *taken;
    TRY(record_steps(self, &steps));
    for (int n = 0; n < steps.count; n++)
        watch_level(&self->watch, levels + n, surged && n == 0);
    return SONOPOD_OK;
}

static sonopod_status record_held(sonopod_recorder *self)
{
    const time_steps all = held_view(&self->held);
    const band wanted = band_for_steps(&self->settings, all.times, all.count);
    const double change = wanted.fmax / self->shape.fmax;
    const double slack = self->state.totals.steps > 0 ? BAND_SLACK : 1 + 1e-9;
    if (change > slack || change < 1 / slack)
        TRY(change_band(self, wanted));
    for (int done = (int)self->state.totals.steps, taken = 0; done < all.count; done += taken)
        TRY(record_some(self,
                        done > 0 ? steps_after(&all, self->share.faces, done - 1) : (time_steps){0},
                        steps_after(&all, self->share.faces, done), &taken));
    return SONOPOD_OK;
}

sonopod_status record_held_steps(sonopod_recorder *self)
{
    return remember_failure(self, record_held(self));
}

static sonopod_status hold(sonopod_recorder *self, const time_steps *step)
{
    held_add(&self->held, &self->shape.medium, step);
    return remember_failure(self, team_agree(self->ranks, held_status(&self->held)));
}

static sonopod_status wait_for_band(sonopod_recorder *self, time_steps step)
{
    step.count = 1;
    time_steps all = held_view(&self->held);
    TRY(check_time_step(*step.times,
                        all.count > 0 ? *step.times - all.times[all.count - 1] : INFINITY,
                        self->shape.step));
    TRY(fill_rows(self, &step)); /* only to refuse bad values */
    TRY(hold(self, &step));
    all = held_view(&self->held);
    if (!step_has_settled(all.times, all.count))
        return SONOPOD_OK;
    TRY(record_held_steps(self));
    self->settling = 0;
    held_free(&self->held);
    return hold(self, &step);
}

/* Nothing can bridge such a step, and the steps after it may need another band. */
static sonopod_status begin_anew(sonopod_recorder *self, double time)
{
    const double last = self->state.totals.time;
    if (self->state.totals.steps > self->saved.totals.steps)
        TRY(write_tail(self, PLAIN_TAIL));
    self->notice = pool_format(&self->memory,
                               "the step from %.9g to %.9g s is far too long for fMax %g Hz. A new "
                               "record begins; the earlier one stays as it is",
                               last, time, self->shape.fmax);
    self->settling = 1;
    held_clear(&self->held);
    return remember_failure(self, change_band(self, (band){self->shape.fmax, self->shape.step}));
}

static sonopod_status push_some(sonopod_recorder *self, const time_steps *steps, int *taken)
{
    TRY(earlier_failure(self));
    const double step = *steps->times - self->state.totals.time;
    if (!self->settling && isfinite(step) && step > LONGEST_STEP_RATIO * self->shape.step)
        TRY(begin_anew(self, *steps->times));
    *taken = 1;
    if (self->settling)
        return wait_for_band(self, *steps);
    TRY(record_some(self, held_view(&self->held), *steps, taken));
    const time_steps latest = steps_after(steps, self->share.faces, *taken - 1);
    const int allocates = self->held.count == 0;
    held_clear(&self->held);
    if (allocates)
        return hold(self, &latest);
    held_add(&self->held, &self->shape.medium, &latest);
    return SONOPOD_OK;
}

sonopod_status push_steps(sonopod_recorder *self, time_steps steps)
{
    const numerics_guard guard = enter_numerics();
    sonopod_status status = SONOPOD_OK;
    for (int taken = 0; !status && steps.count > 0;
         steps = steps_after(&steps, self->share.faces, taken))
        status = push_some(self, &steps, &taken);
    leave_numerics(&guard);
    return status;
}
