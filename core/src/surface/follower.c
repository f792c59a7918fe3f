#include "surface/follower.h"

#include <string.h>

#include "kernels/following.h"
#include "surface/lagrange.h"

follower follower_create(pool *memory, team ranks, const sonopod_motion *motion, int64_t faces,
                         const double *centres, const double *areas)
{
    follower self = {ranks,
                     motion_formula(motion),
                     faces,
                     .rest = NEW(memory, DEFORMATION_VALUES * faces, double),
                     .body = NEW(memory, faces, int32_t),
                     .bodies = 1};
    for (int n = 0; n < FOLLOWED_STEPS; n++)
        self.changes[n] = NEW(memory, DEFORMATION_VALUES * faces, double);
    for (int64_t i = 0; self.rest && i < faces; i++) {
        memcpy(self.rest + DEFORMATION_VALUES * i, centres + 3 * i, sizeof(double[3]));
        memcpy(self.rest + DEFORMATION_VALUES * i + 3, areas + 3 * i, sizeof(double[3]));
    }
    return self;
}

/* The faces from `first` on, as far as they are on its body. */
static face_run run_from(const follower *self, const double *centres, const double *areas,
                         int64_t first)
{
    int64_t end = self->bodies > 1 ? first + 1 : self->faces;
    while (end < self->faces && self->body[end] == self->body[first])
        end++;
    return (face_run){end - first, centres + 3 * first, areas + 3 * first,
                      self->rest + DEFORMATION_VALUES * first};
}

/* The fit has a slight bias, which would add up if it had to find the whole step. */
static sonopod_knot foreseen_knot(const follower *self, int body, double time)
{
    twist rate = {0};
    sonopod_knot knot = {.turn = {1}};
    const sonopod_knot *latest = self->knots[body] + max64(self->seen - 1, 0);
    if (self->seen > 1)
        rate = twist_between(latest - 1, latest);
    if (self->seen > 0)
        knot = coast(*latest, &rate, time - latest->time);
    else if (!self->motion.unsteady)
        knot = knot_at(&self->motion, time, &rate);
    knot.time = time;
    return knot;
}

/* knots and poses are [bodies]. */
static void fit_step(const follower *self, double time, const double *centres, const double *areas,
                     sonopod_knot *knots, pose *poses)
{
    face_moments sums[MOST_BODIES];
    for (int b = 0; b < self->bodies; b++) {
        sums[b] = (face_moments){0};
        knots[b] = foreseen_knot(self, b, time);
        poses[b] = pose_of_knot(&self->motion, knots + b, &(twist){0});
    }
    const double *before = self->changes[max64(self->seen - 1, 0)];
    for (int64_t i = 0; i < self->faces;) {
        const face_run run = run_from(self, centres, areas, i);
        add_step_moments(run, poses[self->body[i]], self->motion.origin,
                         before + DEFORMATION_VALUES * i, sums + self->body[i]);
        i += run.count;
    }
    team_sum(self->ranks, (double *)sums, self->bodies * (int64_t)(sizeof *sums / sizeof(double)));
    for (int b = 0; b < self->bodies; b++) {
        moments_fit(sums[b], knots + b);
        poses[b] = pose_of_knot(&self->motion, knots + b, &(twist){0});
    }
}

static void drop_oldest(follower *self)
{
    double *oldest = self->changes[0];
    self->seen--;
    for (int b = 0; b < self->bodies; b++)
        memmove(self->knots[b], self->knots[b] + 1, (size_t)self->seen * sizeof(sonopod_knot));
    memmove((void *)self->changes, (void *)(self->changes + 1), (size_t)self->seen * sizeof oldest);
    self->changes[self->seen] = oldest;
}

double follower_add(follower *self, double time, const double *centres, const double *areas)
{
    sonopod_knot knots[MOST_BODIES];
    pose poses[MOST_BODIES];
    fit_step(self, time, centres, areas, knots, poses);
    if (self->seen == FOLLOWED_STEPS)
        drop_oldest(self);
    for (int b = 0; b < self->bodies; b++)
        self->knots[b][self->seen] = knots[b];
    double *change = self->changes[self->seen++], farthest = 0;
    for (int64_t i = 0; i < self->faces;) {
        const face_run run = run_from(self, centres, areas, i);
        farthest = fmax(farthest,
                        find_changes(run, poses[self->body[i]], change + DEFORMATION_VALUES * i));
        i += run.count;
    }
    return sqrt(farthest);
}

void follower_take_bodies(follower *self, const body_list *list, const int64_t *numbers)
{
    for (; self->bodies < list->count; self->bodies++)
        memcpy(self->knots[self->bodies], self->knots[list->parents[self->bodies]],
               sizeof *self->knots);
    for (int64_t i = 0; list->count > 1 && i < self->faces; i++)
        self->body[i] = list->of_face[numbers ? numbers[i] : i];
}

static void forget_changes(follower *self)
{
    for (int n = 0; n < self->seen; n++)
        memset(self->changes[n], 0, (size_t)self->faces * sizeof(double[DEFORMATION_VALUES]));
}

void follower_step_back(follower *self)
{
    forget_changes(self);
    self->seen--;
}

void follower_adopt_shape(follower *self)
{
    const int64_t values = DEFORMATION_VALUES * self->faces;
    for (int64_t c = 0; c < values; c++)
        self->rest[c] += self->changes[self->seen - 1][c];
    forget_changes(self);
}

sonopod_knot follower_knot(const follower *self, int body, double time, twist *rate)
{
    sonopod_motion recent = self->motion;
    recent.knots = self->seen, recent.path = self->knots[body];
    const sonopod_knot knot = knot_at(&recent, time, rate);
    if (self->seen == 1) /* only the formula can tell the rate */
        knot_at(&self->motion, time, rate);
    return knot;
}

void follower_changes(const follower *self, double time, face_change *changes)
{
    const time_axis times =
        knot_times(&(sonopod_motion){.knots = self->seen, .path = *self->knots});
    const lagrange_weights weights = lagrange_at(&times, time);
    memset(changes, 0, (size_t)self->faces * sizeof *changes);
    for (int n = 0; n < self->seen; n++)
        for (int64_t i = 0; i < self->faces; i++) {
            const double *then = self->changes[n] + DEFORMATION_VALUES * i;
            face_change *to = changes + i;
            add_scaled3(to->displacement, weights.value[n], then, to->displacement);
            add_scaled3(to->area, weights.value[n], then + 3, to->area);
            add_scaled3(to->velocity, weights.rate[n], then, to->velocity);
        }
}
