#include "control/budget.h"

#include <math.h>

/* With a larger step, one coefficient's rounding would use up its bin's whole allowance. */
#define COARSEST_GAIN 3.0
#define DRIFT 1.25 /* octaves of step that call for a new fit */
#define LEVEL exp2(1.0 / LEVELS_PER_OCTAVE)

/* These steer the search and bear on its speed alone: the load of the gain that it ends on is
 * measured. */
#define FULL_LOAD 0.9 /* is close enough to 1 */
#define AIMED_LOAD 0.95
#define LAST_AIMED_LOAD 0.88
#define TYPICAL_POWER 1.4 /* of the step, that the error goes with */
#define CODED_SHARE 0.3   /* of the values, over which the error is first guessed to spread */

enum { GOOD_SEARCHES = 3, MOST_SEARCHES = 40, MOST_FITS = 2 };

static void set_steps(frame *target, const budget *self)
{
    for (int64_t g = 0; g < target->groups; g++)
        for (int band = 0; band < self->bands; band++)
            for (int b = self->edges[band]; b < self->edges[band + 1]; b++)
                frame_set_step(target, g * target->bins + b,
                               self->gain[band] * self->shape[g * target->bins + b]);
}

/* Returns whether the band's steps can get any finer. */
static int find_load(const frame *target, budget *self, int band)
{
    double sums[2] = {0};
    int finer = 0;
    for (int64_t g = 0; g < target->groups; g++)
        for (int64_t i = g * target->bins + self->edges[band];
             i < g * target->bins + self->edges[band + 1]; i++) {
            finer |= target->levels[i] > step_level(target->finest[i % target->bins]);
            for (int m = 0; m < 2 && self->cost[m]; m++)
                sums[m] += self->cost[m][i] * target->errors[i];
        }
    self->load[band] = fmax(sums[0], sums[1]);
    return finer;
}

/* The gains known to hold and to miss, with their loads; 0 while unknown. */
typedef struct {
    double holds, holds_load, misses, misses_load;
} bracket;

/* The next gain to try; the one that holds, once another try is not worth a pass. */
static double next_gain(bracket *known, double gain, double load, int can_be_finer, int last_try)
{
    if (load <= 1 || !can_be_finer) {
        known->holds = gain;
        known->holds_load = load;
    } else {
        known->misses = gain;
        known->misses_load = load;
    }
    if (known->holds > 0 &&
        (last_try || known->holds_load > FULL_LOAD || known->holds >= COARSEST_GAIN ||
         (known->misses > 0 && known->misses < LEVEL * known->holds)))
        return known->holds;
    /* The error grows as the step's square where all is coded, and more slowly where it is not. */
    double power = TYPICAL_POWER;
    if (known->holds > 0 && known->misses > 0 && known->holds_load > 0)
        power = log(known->misses_load / known->holds_load) / log(known->misses / known->holds);
    const double factor =
        pow((last_try ? LAST_AIMED_LOAD : AIMED_LOAD) / fmax(load, 1e-3), 1 / power);
    return fmin(gain * fmax(factor, 0.01), known->misses > 0 ? known->misses : COARSEST_GAIN);
}

static sonopod_status search(frame *target, budget *self)
{
    bracket known[MAX_BUDGET_BANDS] = {{0}};
    for (int pass = 1, moved = 1; moved && pass <= MOST_SEARCHES; pass++) {
        set_steps(target, self);
        TRY(frame_measure(target));
        moved = 0;
        for (int band = 0; band < self->bands; band++) {
            if (self->edges[band] == self->edges[band + 1])
                continue;
            const int finer = find_load(target, self, band);
            const double gain = self->gain[band];
            self->gain[band] =
                next_gain(&known[band], gain, self->load[band], finer, pass >= GOOD_SEARCHES);
            moved |= self->gain[band] != gain;
        }
    }
    return SONOPOD_OK;
}

/* In octaves, averaged over the bins. */
static double drift_since_fit(const budget *self)
{
    double sum = 0;
    for (int band = 0; band < self->bands; band++)
        sum += fabs(log2(self->gain[band] / self->fitted_gain[band])) *
               (self->edges[band + 1] - self->edges[band]);
    return sum / self->edges[self->bands];
}

sonopod_status spend_budget(frame *window_frame, budget *self)
{
    /* A uniform quantiser's error has a variance of step^2 / 12. */
    const layout *shape = window_frame->owner->shape;
    const int id = window_frame->owner->id;
    const double values = (double)(id == WAVES ? plan_rows(&shape->waves)
                                               : shape->surface.faces * stream_components(id));
    for (int band = 0; band < self->bands; band++)
        if (self->gain[band] == 0)
            self->gain[band] = fmin(sqrt(12 / (CODED_SHARE * values)), COARSEST_GAIN);
    if (window_frame->fitted)
        TRY(search(window_frame, self));
    /* Which directions pay depends on the steps, and the steps on the directions. */
    for (int fits = 0; fits < MOST_FITS && (!window_frame->fitted || drift_since_fit(self) > DRIFT);
         fits++) {
        for (int band = 0; band < self->bands; band++)
            self->fitted_gain[band] = self->gain[band];
        set_steps(window_frame, self);
        TRY(frame_fit(window_frame));
        TRY(search(window_frame, self));
    }
    return SONOPOD_OK;
}
