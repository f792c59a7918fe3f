/* A surface's motion from its geometry at every sample. */
#include <string.h>

#include "sonopod/motion.h"
#include "surface/body_search.h"
#include "surface/follower.h"
#include "surface/quaternions.h"
#include "surface/surface.h"

/* Of the largest coordinate. Below the first, a change is rounding; above the second it is not. In
 * between it is, unless it is smooth in time. */
#define ALWAYS_ROUNDING 1e-11
#define NEVER_ROUNDING 1e-4
/* Rounding makes a change that is up to this many times its own jitter. */
#define JITTER_MARGIN 6

enum { MOST_SEARCHES = 4 }; /* for further bodies; each takes a pass over the record */

struct sonopod_moving_surface {
    sonopod_deformation deformation;
    pool memory;
    sonopod_surface surface;
    body_list bodies;
    sonopod_knot *paths[MOST_BODIES];
    sonopod_geometry_reader read;
    void *context;
    double *centres, *areas; /* [faces][3], workspace */
};

/* What the faces do over the whole record, in m and m/s. */
typedef struct {
    double deviation, reach, speed; /* from a rigid body: with the areas', and the centres' alone */
    double jitter;                  /* the part of the displacement that alternates */
    double travel;                  /* from where they were at first */
    int64_t fastest;                /* the sample that ends the step with that speed */
} survey;

/* fmax would be a call. */
static inline void raise_to_square(double *largest, const double vector[3])
{
    const double square = dot3(vector, vector);
    *largest = square > *largest ? square : *largest;
}

static void survey_step(const follower *faces, int64_t sample, const double *centres, survey *found)
{
    static const double fourth_difference[FOLLOWED_STEPS] = {1, -4, 6, -4, 1};
    const int latest = faces->seen - 1, before = latest > 0 ? latest - 1 : 0;
    const double step = faces->knots[0][latest].time - faces->knots[0][before].time;
    double reach = 0, hop = 0, jitter = 0, travel = 0;
    for (int64_t i = 0, c = 0; i < faces->faces; i++, c += DEFORMATION_VALUES) {
        double moved[3], rough[3] = {0};
        raise_to_square(&reach, faces->changes[latest] + c);
        subtract3(faces->changes[latest] + c, faces->changes[before] + c, moved);
        raise_to_square(&hop, moved);
        subtract3(centres + 3 * i, faces->rest + c, moved);
        raise_to_square(&travel, moved);
        for (int n = 0; faces->seen == FOLLOWED_STEPS && n < FOLLOWED_STEPS; n++)
            add_scaled3(rough, fourth_difference[n] / 16, faces->changes[n] + c, rough);
        raise_to_square(&jitter, rough);
    }
    found->reach = fmax(found->reach, sqrt(reach));
    if (latest > 0 && sqrt(hop) / step > found->speed)
        found->speed = sqrt(hop) / step, found->fastest = sample;
    found->jitter = fmax(found->jitter, sqrt(jitter));
    found->travel = fmax(found->travel, sqrt(travel));
}

static sonopod_status follow(sonopod_moving_surface *self, pool *scratch, survey *found)
{
    const sonopod_surface *surface = &self->surface;
    const sonopod_deformation *all = &self->deformation;
    follower faces = follower_create(scratch, NULL, &surface->motion, surface->faces,
                                     surface->centres, surface->areas);
    TRY(pool_status(scratch));
    follower_take_bodies(&faces, &self->bodies, NULL);
    for (int b = 0; b < self->bodies.count; b++)
        if (!self->paths[b])
            self->paths[b] = NEW(&self->memory, all->samples, sonopod_knot);
    TRY(pool_status(&self->memory));
    *found = (survey){0};
    for (int64_t n = 0; n < all->samples; n++) {
        TRY(self->read(self->context, n, self->centres, self->areas));
        const double deviation = follower_add(&faces, all->times[n], self->centres, self->areas);
        if (!(deviation < 1e15))
            return FAIL(SONOPOD_BAD_INPUT, "the geometry at %.9g s is not finite, or huge",
                        all->times[n]);
        for (int b = 0; b < self->bodies.count; b++)
            self->paths[b][n] = faces.knots[b][faces.seen - 1];
        found->deviation = fmax(found->deviation, deviation);
        survey_step(&faces, n, self->centres, found);
    }
    return SONOPOD_OK;
}

static double rounding_of(const sonopod_surface *surface, double radius, const survey *found)
{
    const double size = norm3(surface->motion.origin) + radius + found->travel;
    return fmax(ALWAYS_ROUNDING * size, fmin(JITTER_MARGIN * found->jitter, NEVER_ROUNDING * size));
}

/* In the step that ends at this sample. */
static sonopod_status seek_bodies(sonopod_moving_surface *self, int64_t sample, double rounding,
                                  pool *scratch)
{
    const int64_t faces = self->surface.faces;
    double *ends[2];
    for (int n = 0; n < 2; n++) {
        ends[n] = NEW(scratch, DEFORMATION_VALUES * faces, double);
        TRY(pool_status(scratch));
        TRY(self->read(self->context, sample - 1 + n, self->centres, self->areas));
        for (int64_t i = 0; i < faces; i++) {
            memcpy(ends[n] + DEFORMATION_VALUES * i, self->centres + 3 * i, sizeof(double[3]));
            memcpy(ends[n] + DEFORMATION_VALUES * i + 3, self->areas + 3 * i, sizeof(double[3]));
        }
    }
    return split_bodies(faces, ends[0], ends[1], rounding, &self->bodies);
}

/* Bodies show best in the step where the faces stray fastest from those known so far. */
static sonopod_status follow_bodies(sonopod_moving_surface *self, double radius, survey *found)
{
    const double least = rounding_of(&self->surface, radius, &(survey){0});
    sonopod_status status = SONOPOD_OK;
    for (int pass = 0, followed = 0; !status && self->bodies.count > followed; pass++) {
        pool scratch = {0};
        followed = self->bodies.count;
        status = follow(self, &scratch, found);
        if (!status && pass < MOST_SEARCHES && found->fastest > 0 &&
            found->deviation > rounding_of(&self->surface, radius, found))
            status = seek_bodies(self, found->fastest, least, &scratch);
        pool_free(&scratch);
    }
    return status;
}

/* The mean over the knots of the rotation's rows, each followed by the shift's component, and the
 * same times the time from its mean. */
typedef struct {
    double mean[3][4], trend[3][4], time, variance;
} knot_trend;

static void knot_rows(const sonopod_knot *knot, double rows[3][4])
{
    double rotation[3][3];
    turn_matrix(knot->turn, rotation);
    for (int k = 0; k < 3; k++) {
        memcpy(rows[k], rotation[k], sizeof rotation[k]);
        rows[k][3] = knot->shift[k];
    }
}

static knot_trend find_trend(const sonopod_motion *motion)
{
    knot_trend found = {0};
    const double share = 1 / (double)motion->knots;
    for (int64_t n = 0; n < motion->knots; n++)
        found.time += share * motion->path[n].time;
    for (int64_t n = 0; n < motion->knots; n++) {
        const double time = motion->path[n].time - found.time;
        double rows[3][4];
        knot_rows(motion->path + n, rows);
        found.variance += share * time * time;
        for (int i = 0; i < 12; i++) {
            found.mean[i / 4][i % 4] += share * rows[i / 4][i % 4];
            found.trend[i / 4][i % 4] += share * time * rows[i / 4][i % 4];
        }
    }
    return found;
}

/* The point of the body that strays least from a straight flight, as an arm from the origin, and
 * that flight's velocity. A body that hardly turns keeps its origin. Returns the straying, in m. */
static double find_hub(const sonopod_motion *motion, double arm[3], double velocity[3])
{
    const knot_trend all = find_trend(motion);
    double squares[4][4] = {{0}}, normal[3][3], load[3];
    for (int64_t n = 0; n < motion->knots; n++) {
        double rows[3][4];
        knot_rows(motion->path + n, rows);
        for (int k = 0; k < 3; k++) {
            for (int j = 0; j < 4; j++)
                rows[k][j] -= all.mean[k][j] +
                              all.trend[k][j] * (motion->path[n].time - all.time) / all.variance;
            for (int i = 0; i < 16; i++)
                squares[i / 4][i % 4] += rows[k][i / 4] * rows[k][i % 4] / (double)motion->knots;
        }
    }
    for (int k = 0; k < 3; k++) {
        memcpy(normal[k], squares[k], sizeof normal[k]);
        normal[k][k] += 1e-6;
        load[k] = -squares[k][3];
    }
    solve3(normal, load, arm);
    if (normal[0][0] + normal[1][1] + normal[2][2] < 0.01)
        memset(arm, 0, sizeof(double[3]));
    for (int k = 0; k < 3; k++)
        velocity[k] = (dot3(all.trend[k], arm) + all.trend[k][3]) / all.variance;
    return sqrt(fmax(squares[3][3] - dot3(arm, load), 0));
}

/* Names the shaft and the flight, where the motion has them. The poses stay what they are. */
static void describe_motion(sonopod_moving_surface *self, double radius)
{
    sonopod_surface *surface = &self->surface;
    sonopod_motion *motion = &surface->motion;
    const double start = motion->path->time,
                 duration = motion->path[motion->knots - 1].time - start;
    double arm[3], flight[3], hub[3];
    const double straying = find_hub(motion, arm, flight);
    if (norm3(flight) * duration < 2 * radius + 6 * straying)
        memset(flight, 0, sizeof flight);
    add_scaled3(motion->origin, 1, arm, hub);
    for (int64_t i = 0; i < self->bodies.count * motion->knots; i++) {
        sonopod_knot *knot = self->paths[i / motion->knots] + i % motion->knots;
        double x[3];
        knot_place(motion, knot, hub, x);
        subtract3(x, hub, x);
        add_scaled3(x, start - knot->time, flight, knot->shift);
    }
    /* The surface's own geometry is where its flight would have put it at time 0. */
    add_scaled3(hub, -start, flight, motion->origin);
    memcpy(motion->velocity, flight, sizeof flight);
    for (int64_t i = 0; i < surface->faces + surface->points; i++) {
        double *y = (double *)(i < surface->faces ? surface->centres + 3 * i
                                                  : surface->point_xyz + 3 * (i - surface->faces));
        add_scaled3(y, -start, flight, y);
    }
    if (self->bodies.count > 1) {
        surface->bodies = bodies_create(&self->memory, surface, &self->bodies,
                                        (const sonopod_knot *const *)self->paths);
        return;
    }
    sonopod_motion_shaft(motion, arm);
    add_scaled3(motion->omega, sonopod_surface_rpm(surface) * M_PI / 30, arm, motion->omega);
}

static sonopod_status read_changes(const sonopod_deformation *deformation, int64_t first,
                                   int64_t count, int64_t faces, const int64_t *chosen,
                                   double *values)
{
    const sonopod_moving_surface *self = (const sonopod_moving_surface *)deformation;
    const sonopod_surface *surface = &self->surface;
    for (int64_t n = first; n < first + count; n++) {
        TRY(self->read(self->context, n, self->centres, self->areas));
        pose poses[MOST_BODIES] = {0};
        for (int b = 0; b < self->bodies.count; b++)
            poses[b] = pose_of_knot(&surface->motion, self->paths[b] + n, &(twist){0});
        for (int64_t i = 0; i < faces; i++, values += DEFORMATION_VALUES) {
            const int64_t c = 3 * (chosen ? chosen[i] : i);
            const pose *at = poses + body_of(surface, c / 3);
            to_own_frame(at, self->centres + c, values);
            to_own_axes(at, self->areas + c, values + 3);
            subtract3(values, surface->centres + c, values);
            subtract3(values + 3, surface->areas + c, values + 3);
        }
    }
    return SONOPOD_OK;
}

static sonopod_status split(sonopod_moving_surface *self, const sonopod_surface *first)
{
    sonopod_surface *surface = &self->surface;
    TRY(surface_copy(&self->memory, first, surface));
    self->bodies = (body_list){1, .of_face = NEW(&self->memory, surface->faces, int32_t)};
    self->centres = NEW(&self->memory, 3 * surface->faces, double);
    self->areas = NEW(&self->memory, 3 * surface->faces, double);
    TRY(pool_status(&self->memory));
    double radius = 0;
    surface->motion = (sonopod_motion){.unsteady = 1};
    sonopod_surface_extent(surface, surface->motion.origin, &radius);
    radius = fmax(radius, sqrt(face_area(surface, 0)));

    survey found = {0};
    TRY(follow_bodies(self, radius, &found));
    const double rounding = rounding_of(surface, radius, &found);
    surface->motion.knots = self->deformation.samples;
    surface->motion.path = leading_path(&surface->motion, self->bodies.count,
                                        (const sonopod_knot *const *)self->paths);
    self->deformation.reach = found.reach, self->deformation.speed = found.speed;
    surface->deformation = found.deviation > rounding ? &self->deformation : NULL;
    const double turning = path_turn_rate(&surface->motion) * self->deformation.step * radius;
    if (self->deformation.samples < 2 ||
        (!surface->deformation && found.travel <= rounding && turning <= rounding))
        surface->motion = (sonopod_motion){0}, surface->deformation = NULL;
    else
        describe_motion(self, radius);
    TRY(pool_status(&self->memory));
    return sonopod_surface_validate(surface);
}

sonopod_status sonopod_moving_surface_create(const sonopod_surface *first, int64_t samples,
                                             const double *times, sonopod_geometry_reader read,
                                             void *context, sonopod_moving_surface **moving)
{
    *moving = NULL;
    TRY(sonopod_surface_validate(first));
    if (samples < 1)
        return FAIL(SONOPOD_BAD_INPUT, "a moving surface needs at least one sample");
    for (int64_t n = 1; n < samples; n++)
        if (!(times[n] > times[n - 1]))
            return FAIL(SONOPOD_BAD_INPUT, "the times must rise, but sample %lld is at %.15g s",
                        (long long)n, times[n]);
    pool memory = {0};
    sonopod_moving_surface *self = NEW(&memory, 1, sonopod_moving_surface);
    TRY(pool_status(&memory));
    const double step = (times[samples - 1] - *times) / (double)max64(samples - 1, 1);
    *self = (sonopod_moving_surface){{samples, *times, step, times, .read = read_changes},
                                     memory,
                                     .read = read,
                                     .context = context};
    const numerics_guard guard = enter_numerics();
    const sonopod_status status = split(self, first);
    leave_numerics(&guard);
    if (status)
        sonopod_moving_surface_destroy(self);
    *moving = status ? NULL : self;
    return status;
}

const sonopod_surface *sonopod_moving_surface_view(const sonopod_moving_surface *moving)
{
    return &moving->surface;
}

void sonopod_moving_surface_destroy(sonopod_moving_surface *moving)
{
    if (moving)
        pool_free(&moving->memory);
}
