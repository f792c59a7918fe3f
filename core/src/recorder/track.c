#include <stdlib.h>
#include <string.h>

#include "model/stored_path.h"
#include "recorder/recorder.h"
#include "surface/lagrange.h"

/* In samples of the model: knots are at least this far apart. */
#define KNOT_SPACING 0.45
/* Of the largest coordinate: a stored surface has single precision, and faces that fit it so well
 * have not been deformed. */
#define STORED_ROUNDING 1e-6
#define DOUBLE_ROUNDING 1e-11

static int64_t step_count(const track *self)
{
    return self->steps.size / (int64_t)sizeof(placed_step);
}

static int64_t knot_count(const track *self)
{
    return self->knots->size / (int64_t)sizeof(sonopod_knot);
}

sonopod_status track_add(track *self, int64_t faces, placed_step step)
{
    const face_change *given = step.changes;
    step.changes = given ? malloc((size_t)max64(faces, 1) * sizeof *given) : NULL;
    if (step.changes)
        memcpy(step.changes, given, (size_t)faces * sizeof *given);
    self->steps.failed |= given && !step.changes;
    put(&self->steps, &step, sizeof step);
    if (self->steps.failed)
        free(step.changes);
    return bytes_status(&self->steps);
}

const placed_step *track_step(const track *self, double time)
{
    return step_count(self) == 0 ? NULL
                                 : bsearch(&time, self->steps.data, (size_t)step_count(self),
                                           sizeof(placed_step), rising_doubles);
}

static void track_forget(track *self, double time)
{
    placed_step *steps = (placed_step *)self->steps.data;
    int64_t done = 0;
    for (; done < step_count(self) && steps[done].knots->time <= time; done++)
        free(steps[done].changes);
    self->steps.size -= done * (int64_t)sizeof *steps;
    if (done > 0)
        memmove(steps, steps + done, (size_t)self->steps.size);
}

void track_free(track *self)
{
    track_forget(self, INFINITY);
    bytes_free(&self->steps);
    for (int b = 0; b < MOST_BODIES; b++)
        bytes_free(self->knots + b);
    pool_free(&self->published);
    pool_free(&self->changes.memory);
    pool_free(&self->memory);
}

sonopod_status track_expect(sonopod_recorder *self, const sonopod_surface *surface)
{
    track *own = &self->track;
    own->bodies.count = own->logged_bodies = 1;
    own->given.motion = surface->motion;
    own->given.motion.path =
        pool_copy(&own->memory, surface->motion.path, surface->motion.knots, sizeof(sonopod_knot));
    self->shape.surface.bodies = own->given.bodies =
        bodies_of_faces(&own->memory, surface->bodies, surface->faces, NULL);
    own->changes =
        (deformation_reader){surface->deformation, self->share.faces, .chosen = self->owned};
    TRY(pool_status(&own->memory));
    return surface->bodies ? track_take_bodies(self, &surface->bodies->list) : SONOPOD_OK;
}

void track_poses(const sonopod_recorder *self, const placed_step *step, double time, pose *poses,
                 sonopod_medium *media)
{
    const sonopod_motion formula = motion_formula(&self->shape.surface.motion);
    for (int b = 0; b < self->track.bodies.count; b++) {
        poses[b] = step ? pose_of_knot(&formula, step->knots + b, step->rates + b)
                        : pose_at(&formula, time);
        media[b] = medium_in_own_axes(poses + b, &self->shape.medium);
    }
}

/* Also notes how far and how fast the faces deform. */
static sonopod_status check_speed(sonopod_recorder *self, const placed_step *step)
{
    const double time = step->knots->time, c0 = self->shape.medium.c0;
    pose poses[MOST_BODIES];
    sonopod_medium media[MOST_BODIES] = {{0}};
    track_poses(self, step, time, poses, media);
    double airspeed = 0, reach = 0, speed = 0; /* squared */
    for (int64_t i = 0; i < self->share.faces; i++) {
        const face_change *change = step->changes ? step->changes + self->places[i] : NULL;
        const int body = track_body(self, self->places[i]);
        moving_face face =
            face_in_motion(poses + body, self->centres + 3 * i, self->areas + 3 * i, change);
        subtract3(face.velocity, media[body].U0, face.velocity);
        airspeed = fmax(airspeed, dot3(face.velocity, face.velocity));
        reach = change ? fmax(reach, dot3(change->displacement, change->displacement)) : 0;
        speed = change ? fmax(speed, dot3(change->velocity, change->velocity)) : 0;
    }
    if (has_stream(&self->shape, ACOUSTIC) && !(sqrt(airspeed) < c0))
        return refuse_speed(sqrt(airspeed) / c0, time);
    sonopod_deformation *sway = &self->track.sway;
    sway->reach = fmax(sway->reach, sqrt(reach)), sway->speed = fmax(sway->speed, sqrt(speed));
    return SONOPOD_OK;
}

static int is_foreseen(const track *self)
{
    return self->given.motion.knots > 0 || self->changes.from;
}

static sonopod_status supply(sonopod_recorder *recorder, double time)
{
    track *self = &recorder->track;
    placed_step step = {0};
    if (self->changes.from)
        TRY(deformation_at(&self->changes, time, 1));
    for (int b = 0; b < self->bodies.count; b++) {
        const sonopod_motion motion = body_motion(&self->given, b);
        step.knots[b] = knot_at(&motion, time, step.rates + b);
    }
    step.changes = self->changes.changes;
    TRY(check_speed(recorder, &step));
    return track_add(self, recorder->share.faces, step);
}

static sonopod_status track_supply(sonopod_recorder *self, const double *times, int count)
{
    track *own = &self->track;
    if (!is_foreseen(own))
        return SONOPOD_OK;
    sonopod_status status = SONOPOD_OK;
    for (const double *time = times; !status && time < times + count; time++) {
        const placed_step *steps = (const placed_step *)own->steps.data;
        /* A time that is out of order is refused later. */
        if (fabs(*time) < 1e15 &&
            (step_count(own) == 0 || *time > steps[step_count(own) - 1].knots->time))
            status = supply(self, *time);
    }
    return team_agree(self->ranks, status);
}

sonopod_status track_start(sonopod_recorder *self)
{
    track *own = &self->track;
    const int64_t faces = self->share.faces;
    pool scratch = {0};
    double *centres = NEW(&scratch, 6 * faces, double);
    for (int64_t i = 0; centres && i < 3 * faces; i++) {
        centres[3 * self->places[i / 3] + i % 3] = self->centres[i];
        centres[3 * (faces + self->places[i / 3]) + i % 3] = self->areas[i];
    }
    own->memory.failed |= scratch.failed;
    if (centres)
        own->faces = follower_create(&own->memory, self->ranks, &self->shape.surface.motion, faces,
                                     centres, centres + 3 * faces);
    pool_free(&scratch);
    TRY(pool_status(&own->memory));
    follower_take_bodies(&own->faces, &own->bodies, self->owned);
    return SONOPOD_OK;
}

static sonopod_status check_placing(const sonopod_recorder *self, double time,
                                    const double *centres, const double *areas)
{
    const follower *faces = &self->track.faces;
    if (!sonopod_surface_moves(&self->shape.surface))
        return FAIL(SONOPOD_BAD_INPUT, "the surface was given as fixed, so it cannot be placed; "
                                       "set `unsteady` in its motion");
    if (is_foreseen(&self->track))
        return FAIL(SONOPOD_BAD_INPUT, "the surface came with its motion, so it cannot be placed");
    if (!(fabs(time) < 1e15) || (faces->seen > 0 && time <= faces->knots[0][faces->seen - 1].time))
        return FAIL(SONOPOD_BAD_INPUT, "the times must rise, but the surface is placed at %.15g s",
                    time);
    for (int64_t i = 0; i < 3 * self->share.faces; i++)
        if (!(fabs(centres[i]) < 1e15 && fabs(areas[i]) < 1e15))
            return FAIL(SONOPOD_BAD_INPUT, "face %lld is not finite at time %.9g",
                        (long long)self->owned[i / 3], time);
    return SONOPOD_OK;
}

/* Faces that leave their body are a body of their own, or else they deform from now on. */
static sonopod_status follow(sonopod_recorder *self, double time, const double *centres,
                             const double *areas, double allowed)
{
    track *own = &self->track;
    const double deviation = follower_add(&own->faces, time, centres, areas);
    if (own->deforms || !team_count(self->ranks, deviation > allowed))
        return SONOPOD_OK;
    const int known = own->bodies.count;
    TRY(track_split(self, allowed / 2));
    own->deforms = own->bodies.count == known;
    if (!own->deforms) {
        follower_step_back(&own->faces);
        const double left = follower_add(&own->faces, time, centres, areas);
        own->deforms = team_count(self->ranks, left > allowed) > 0;
    }
    return SONOPOD_OK;
}

static sonopod_status place(sonopod_recorder *self, double time, const double *centres,
                            const double *areas, double rounding)
{
    track *own = &self->track;
    TRY(team_agree(self->ranks, check_placing(self, time, centres, areas)));
    if (!own->faces.rest)
        TRY(team_agree(self->ranks, track_start(self)));
    const double size = norm3(self->shape.middle) + self->shape.radius;
    const double allowed =
        fmax(rounding, size * (own->shape_known ? DOUBLE_ROUNDING : STORED_ROUNDING));
    TRY(follow(self, time, centres, areas, allowed));
    if (!own->shape_known && !own->deforms)
        follower_adopt_shape(&own->faces);
    own->shape_known = 1;
    TRY(remember_failure(self, track_plan_for_bodies(self)));

    pool scratch = {0};
    placed_step step = {.changes =
                            own->deforms ? NEW(&scratch, self->share.faces, face_change) : NULL};
    for (int b = 0; b < own->bodies.count; b++)
        step.knots[b] = follower_knot(&own->faces, b, time, step.rates + b);
    if (step.changes)
        follower_changes(&own->faces, time, step.changes);
    sonopod_status status = scratch.failed ? pool_status(&scratch) : check_speed(self, &step);
    if (!status)
        status = track_add(own, self->share.faces, step);
    pool_free(&scratch);
    return team_agree(self->ranks, status);
}

sonopod_status sonopod_recorder_place(sonopod_recorder *recorder, double time,
                                      const double *centres, const double *areas, double rounding)
{
    TRY(earlier_failure(recorder));
    const numerics_guard guard = enter_numerics();
    const sonopod_status status = place(recorder, time, centres, areas, rounding);
    leave_numerics(&guard);
    return status;
}

static int is_placed(const sonopod_recorder *self)
{
    const track *own = &self->track;
    return self->shape.surface.motion.unsteady || own->faces.seen > 0 || step_count(own) > 0;
}

sonopod_status track_admit(sonopod_recorder *self, const double *times, int count)
{
    if (!is_placed(self))
        return SONOPOD_OK;
    TRY(track_supply(self, times, count));
    const track *own = &self->track;
    const placed_step *steps = (const placed_step *)own->steps.data;
    /* Steps that wait for the band may be from before the first placing. */
    const int was_steady = !self->shape.surface.motion.unsteady && knot_count(own) == 0;
    int deforms = 0;
    for (int n = 0; n < count; n++) {
        const placed_step *step = track_step(own, times[n]);
        if (!step && !(was_steady && step_count(own) > 0 && times[n] < steps->knots->time))
            return FAIL(SONOPOD_BAD_INPUT,
                        "the surface does not move steadily, and has not been placed at time %.9g",
                        times[n]);
        deforms |= step && step->changes;
    }
    if (deforms && !has_stream(&self->shape, DEFORMATION))
        TRY(remember_failure(self, begin_deformation(self)));
    return SONOPOD_OK;
}

/* A path that begins within the record leaves the steady motion smoothly. */
static void lead_in(sonopod_recorder *self, double time, double before)
{
    const double spacing = fmax(time - before, KNOT_SPACING * self->shape.step);
    const sonopod_motion formula = motion_formula(&self->shape.surface.motion);
    for (int back = MOST_NODES; back > 0; back--) {
        const sonopod_knot steady = knot_at(&formula, time - back * spacing, &(twist){0});
        for (int b = 0; b < self->track.bodies.count; b++)
            put(self->track.knots + b, &steady, sizeof steady);
    }
}

sonopod_status track_record(sonopod_recorder *self, const double *times, int count)
{
    track *own = &self->track;
    if (!is_placed(self))
        return SONOPOD_OK;
    for (int n = 0; n < count; n++) {
        const placed_step *step = track_step(own, times[n]);
        if (!step)
            continue;
        if (self->state.totals.steps + n == 0)
            self->shape.surface.motion.unsteady = 1;
        else if (knot_count(own) == 0)
            lead_in(self, times[n], n > 0 ? times[n - 1] : self->state.totals.time);
        const sonopod_knot *knots = (const sonopod_knot *)own->knots->data;
        if (knot_count(own) == 0 ||
            times[n] - knots[knot_count(own) - 1].time >= 0.999 * KNOT_SPACING * self->shape.step)
            for (int b = 0; b < own->bodies.count; b++)
                put(own->knots + b, step->knots + b, sizeof *step->knots);
    }
    /* Until the band has settled, the steps may be recorded again. */
    if (!self->settling || is_foreseen(own))
        track_forget(own, times[count - 1]);
    for (int b = 1; b < own->bodies.count; b++)
        own->knots->failed |= own->knots[b].failed;
    return remember_failure(self, team_agree(self->ranks, bytes_status(own->knots)));
}

/* Makes each of the values the largest that any rank has. */
static sonopod_status share_largest(team ranks, double *a, double *b)
{
    pool scratch = {0};
    const int64_t size = team_size(ranks);
    double *all = NEW(&scratch, 2 * size, double);
    TRY(team_agree(ranks, pool_status(&scratch)));
    all[team_rank(ranks)] = *a, all[size + team_rank(ranks)] = *b;
    team_sum(ranks, all, 2 * size);
    for (int64_t rank = 0; rank < size; rank++)
        *a = fmax(*a, all[rank]), *b = fmax(*b, all[size + rank]);
    pool_free(&scratch);
    return SONOPOD_OK;
}

static path_part knots_from(const track *self, int64_t first)
{
    path_part part = {first, self->first_knot + knot_count(self) - first, .bodies = &self->bodies,
                      .known = self->logged_bodies};
    for (int b = 0; part.count > 0 && b < self->bodies.count; b++)
        part.paths[b] = (const sonopod_knot *)self->knots[b].data + (first - self->first_knot);
    return part;
}

static sonopod_status publish_paths(track *self, layout *shape)
{
    const path_part all = knots_from(self, self->first_knot);
    sonopod_surface *surface = &shape->surface;
    pool_free(&self->published);
    surface->motion.knots = all.count, surface->motion.path = *all.paths;
    if (self->bodies.count > 1)
        surface->bodies = bodies_create(&self->published, surface, &self->bodies, all.paths);
    TRY(pool_status(&self->published));
    return hold_near_sentinels(&self->published, shape);
}

sonopod_status track_publish(sonopod_recorder *self)
{
    track *own = &self->track;
    layout *shape = &self->shape;
    if (knot_count(own) == 0)
        return SONOPOD_OK;
    if (has_stream(shape, DEFORMATION)) {
        TRY(share_largest(self->ranks, &own->sway.reach, &own->sway.speed));
        shape->surface.deformation = &own->sway;
    }
    TRY(team_agree(self->ranks, publish_paths(own, shape)));
    if (own->listeners)
        self->far_field.places = *own->listeners;
    own->listeners = NULL;
    return has_stream(shape, ACOUSTIC)
               ? team_agree(self->ranks, sentinels_follow(&self->far_field, shape))
               : SONOPOD_OK;
}

void track_put(const sonopod_recorder *self, bytes *out)
{
    const track *own = &self->track;
    const path_part part = knots_from(own, own->logged);
    if (part.count > 0)
        put_path(out, &self->shape, &part, &own->sway);
}

void track_logged(sonopod_recorder *self)
{
    track *own = &self->track;
    const sonopod_knot *knots = (const sonopod_knot *)own->knots->data;
    const int64_t count = knot_count(own);
    if (count == 0)
        return;
    if (own->first_knot + count > own->logged)
        own->logged_bodies = own->bodies.count;
    own->logged = own->first_knot + count;
    const stream *lead = leading_stream(self);
    const double needed =
        self->far_field.origin +
        (double)(lead->first - lead->hop - DISPLACEMENT_MARGIN) * self->shape.step;
    int64_t dropped = 0;
    while (dropped + MOST_NODES < count && knots[dropped + MOST_NODES].time < needed)
        dropped++;
    own->first_knot += dropped;
    for (bytes *path = own->knots; path < own->knots + own->bodies.count; path++) {
        path->size -= dropped * (int64_t)sizeof *knots;
        memmove(path->data, path->data + dropped * sizeof *knots, (size_t)path->size);
    }
}

void track_restart(sonopod_recorder *self)
{
    track *own = &self->track;
    for (int b = 0; b < own->bodies.count; b++)
        own->knots[b].size = 0;
    own->first_knot = own->logged = 0;
    own->logged_bodies = 1, own->listeners = NULL;
    self->shape.surface.motion = motion_formula(&self->shape.surface.motion);
    self->shape.surface.deformation = NULL;
}

sonopod_status track_foretell(const sonopod_recorder *self, double time, double *centres,
                              double *areas)
{
    const follower *faces = &self->track.faces;
    const int64_t all = self->shape.surface.faces;
    pool scratch = {0};
    face_change *changes = NEW(&scratch, faces->faces, face_change);
    TRY(team_agree(self->ranks, pool_status(&scratch)));
    pose poses[MOST_BODIES];
    for (int b = 0; b < faces->bodies; b++) {
        twist rate;
        const sonopod_knot knot = follower_knot(faces, b, time, &rate);
        poses[b] = pose_of_knot(&faces->motion, &knot, &rate);
    }
    follower_changes(faces, time, changes);
    memset(centres, 0, (size_t)all * sizeof(double[3]));
    memset(areas, 0, (size_t)all * sizeof(double[3]));
    for (int64_t i = 0; i < faces->faces; i++) {
        const double *rest = faces->rest + DEFORMATION_VALUES * i;
        const pose *at = poses + faces->body[i];
        const moving_face face = face_in_motion(at, rest, rest + 3, changes + i);
        to_fixed_frame(at, face.centre, centres + 3 * self->owned[i]);
        to_fixed_axes(at, face.area, areas + 3 * self->owned[i]);
    }
    team_sum(self->ranks, centres, 3 * all);
    team_sum(self->ranks, areas, 3 * all);
    pool_free(&scratch);
    return SONOPOD_OK;
}
