#include "surface/bodies.h"

#include <string.h>

#include "sonopod/motion.h"
#include "surface/deformation.h"
#include "surface/path.h"

enum { SHORT_PATH = 8 }; /* knots: it cannot tell yet whether a body only rocks */

/* Of the surface's radius: a body that circles from farther off is taken to fly. */
#define FARTHEST_SHAFT 2
#define STEADY_CHANGE 1e-6 /* of the fastest speed */
#define FASTEST_BOUND 0.95 /* Mach */

static sonopod_motion along(const sonopod_motion *motion, const sonopod_knot *path)
{
    sonopod_motion own = *motion;
    own.path = path;
    memset(own.omega, 0, motion->unsteady ? sizeof own.omega : 0);
    return own;
}

static double rpm_along(const sonopod_motion *motion, const sonopod_knot *path)
{
    return sonopod_surface_rpm(&(sonopod_surface){.motion = along(motion, path)});
}

const sonopod_knot *leading_path(const sonopod_motion *motion, int count,
                                 const sonopod_knot *const *paths)
{
    int leader = 0;
    double fastest = 0;
    for (int b = 0; b < count; b++) {
        const double rpm = rpm_along(motion, paths[b]);
        if (rpm > (1 + 1e-6) * fastest)
            fastest = rpm, leader = b;
    }
    return paths[leader];
}

/* From the screw of its fastest turning. */
static sonopod_motion find_shaft(const sonopod_surface *surface, const sonopod_knot *path)
{
    const sonopod_motion *motion = &surface->motion;
    sonopod_motion shaft = {.unsteady = 1};
    twist fastest = {0};
    for (int64_t i = 1; i < motion->knots; i++) {
        const twist rate = twist_between(path + i - 1, path + i);
        fastest = norm3(rate.spin) > norm3(fastest.spin) ? rate : fastest;
    }
    double middle[3], radius = 0, hub[3];
    sonopod_surface_extent(surface, middle, &radius);
    cross3(fastest.spin, fastest.drift, hub);
    add_scaled3(motion->origin, 1 / fmax(dot3(fastest.spin, fastest.spin), 1e-100), hub,
                shaft.origin);
    memcpy(shaft.omega, fastest.spin, sizeof shaft.omega);
    memcpy(hub, middle, sizeof hub);
    centre_on_axis(&shaft, hub);
    const int rocks = motion->knots > SHORT_PATH && rpm_along(motion, path) == 0;
    const double angle = norm3(shaft.omega) * (path[motion->knots - 1].time - path->time);
    if (rocks || angle < 1e-9 || !(distance3(hub, middle) <= FARTHEST_SHAFT * radius))
        shaft = (sonopod_motion){.unsteady = 1};
    return shaft;
}

/* A drift is that of a chord, and so varies a little with the step. */
static int keep_their_rates(const sonopod_surface *surface, int count,
                            const sonopod_knot *const *paths)
{
    double middle[3], radius = 0, speed = 0, change = 0;
    sonopod_surface_extent(surface, middle, &radius);
    for (int b = 0; b < count; b++)
        for (int64_t i = 2; i < surface->motion.knots; i++) {
            const twist first = twist_between(paths[b], paths[b] + 1),
                        rate = twist_between(paths[b] + i - 1, paths[b] + i);
            speed = fmax(speed, radius * norm3(rate.spin) + norm3(rate.drift));
            change = fmax(change, radius * distance3(rate.spin, first.spin) +
                                      1e-2 * distance3(rate.drift, first.drift));
        }
    return change < STEADY_CHANGE * speed;
}

sonopod_bodies *bodies_create(pool *memory, const sonopod_surface *surface, const body_list *list,
                              const sonopod_knot *const *paths)
{
    const int64_t faces = surface->faces;
    sonopod_bodies *self = NEW(memory, 1, sonopod_bodies);
    int32_t *of_face = pool_copy(memory, list->of_face, faces, sizeof *of_face);
    double *centres = NEW(memory, 3 * faces, double), *areas = NEW(memory, 3 * faces, double);
    if (!self || !of_face || !centres || !areas)
        return NULL;
    self->faces = faces, self->knots = surface->motion.knots;
    self->steady = keep_their_rates(surface, list->count, paths);
    self->list = *list, self->list.of_face = of_face;
    for (int b = 0; b < list->count; b++) {
        rigid_body *body = self->items + b;
        *body = (rigid_body){paths[b], find_shaft(surface, paths[b]), 0, centres, areas};
        for (int64_t i = 0; i < faces; i++)
            if (of_face[i] == b) {
                memcpy(centres, surface->centres + 3 * i, sizeof(double[3]));
                memcpy(areas, surface->areas + 3 * i, sizeof(double[3]));
                body->faces++, centres += 3, areas += 3;
            }
    }
    return self;
}

sonopod_bodies *bodies_of_faces(pool *memory, const sonopod_bodies *whole, int64_t count,
                                const int64_t *chosen)
{
    sonopod_bodies *self = whole ? pool_copy(memory, whole, 1, sizeof *whole) : NULL;
    int32_t *of_face = whole ? NEW(memory, count, int32_t) : NULL;
    if (!self || !of_face)
        return NULL;
    for (int64_t i = 0; i < count; i++)
        of_face[i] = whole->list.of_face[chosen ? chosen[i] : i];
    self->faces = count, self->list.of_face = of_face;
    for (rigid_body *body = self->items; body < self->items + self->list.count; body++) {
        body->path = pool_copy(memory, body->path, self->knots, sizeof *body->path);
        body->centres = pool_copy(memory, body->centres, 3 * body->faces, sizeof(double));
        body->areas = pool_copy(memory, body->areas, 3 * body->faces, sizeof(double));
    }
    return self;
}

sonopod_status bodies_validate(const sonopod_surface *surface)
{
    const sonopod_bodies *self = surface->bodies;
    if (self && (self->faces != surface->faces ||
                 (surface->motion.knots > 0 && self->knots != surface->motion.knots)))
        return FAIL(SONOPOD_BAD_INPUT, "the surface's bodies are for other faces, or another path");
    return SONOPOD_OK;
}

int sonopod_surface_bodies(const sonopod_surface *surface)
{
    return body_count(surface);
}

sonopod_motion sonopod_face_motion(const sonopod_surface *surface, int64_t face)
{
    return body_motion(surface, body_of(surface, face));
}

sonopod_motion body_motion(const sonopod_surface *surface, int body)
{
    if (!surface->bodies)
        return surface->motion;
    const rigid_body *own = surface->bodies->items + body;
    if (surface->motion.knots == 0) {
        sonopod_motion shaft = own->shaft;
        memcpy(shaft.velocity, surface->motion.velocity, sizeof shaft.velocity);
        return shaft;
    }
    return own->path == surface->motion.path ? surface->motion : along(&surface->motion, own->path);
}

sonopod_surface body_alone(const sonopod_surface *surface, int body)
{
    if (!surface->bodies)
        return *surface;
    const rigid_body *own = surface->bodies->items + body;
    return (sonopod_surface){own->faces,
                             own->centres,
                             own->areas,
                             .motion = body_motion(surface, body),
                             .symmetry = surface->symmetry,
                             .deformation = surface->deformation};
}

void body_poses(const sonopod_surface *surface, double time, pose *poses)
{
    for (int b = 0; b < body_count(surface); b++) {
        const sonopod_motion motion = body_motion(surface, b);
        poses[b] = pose_at(&motion, time);
    }
}

/* speeds [2]: of the rigid motions alone, and a bound with the deformation. */
static void top_speeds(const sonopod_surface *surface, const double wind[3], double earliest,
                       double latest, double speeds[2])
{
    speeds[0] = speeds[1] = 0;
    for (int b = 0; b < body_count(surface); b++) {
        const sonopod_surface alone = body_alone(surface, b);
        const sonopod_motion motion = motion_between(&alone.motion, earliest, latest);
        const double rigid = motion_top_speed(&motion, wind, alone.faces, alone.centres),
                     swing = alone.deformation ? motion_turn_rate(&motion) : 0;
        speeds[0] = fmax(speeds[0], rigid);
        speeds[1] = fmax(speeds[1],
                         rigid + deformation_speed(surface) + swing * deformation_reach(surface));
    }
}

double surface_top_speed(const sonopod_surface *surface, const double wind[3], double earliest,
                         double latest)
{
    double speeds[2];
    top_speeds(surface, wind, earliest, latest, speeds);
    return speeds[1];
}

double tip_mach_between(const sonopod_surface *surface, const sonopod_medium *medium,
                        double earliest, double latest)
{
    if (!sonopod_surface_moves(surface))
        return 0;
    double speeds[2];
    top_speeds(surface, medium->U0, earliest, latest, speeds);
    /* The second is only a bound, so it refuses nothing. Whoever makes the terms checks each face.
     */
    return fmax(speeds[0] / medium->c0, fmin(speeds[1] / medium->c0, FASTEST_BOUND));
}

double surface_turn_rate(const sonopod_surface *surface)
{
    double fastest = 0;
    for (int b = 0; b < body_count(surface); b++) {
        const sonopod_motion motion = body_motion(surface, b);
        fastest = fmax(fastest, motion_turn_rate(&motion));
    }
    return fastest;
}

/* Each body's share of the faces, and where it holds the point: as far from its own centroid as the
 * point is from that of all. While bodies move as one, the weighted mean goes with them. */
typedef struct {
    int count;
    double shares[MOST_BODIES], holds[MOST_BODIES][3];
} grip;

static grip grip_on(const sonopod_surface *surface, const double point[3])
{
    grip self = {body_count(surface), {1}, {{0}}};
    double centroid[3] = {0}, faces = 0;
    for (int b = 0; surface->bodies && b < self.count; b++)
        faces += (double)surface->bodies->items[b].faces;
    for (int b = 0; surface->bodies && b < self.count; b++) {
        const rigid_body *body = surface->bodies->items + b;
        for (int64_t i = 0; i < body->faces; i++)
            add_scaled3(self.holds[b], 1 / (double)body->faces, body->centres + 3 * i,
                        self.holds[b]);
        self.shares[b] = (double)body->faces / faces;
        add_scaled3(centroid, self.shares[b], self.holds[b], centroid);
    }
    for (int b = 0; b < self.count; b++)
        for (int k = 0; k < 3; k++)
            self.holds[b][k] += point[k] - centroid[k];
    return self;
}

void surface_carry(const sonopod_surface *surface, double time, double point[3])
{
    const grip own = grip_on(surface, point);
    memset(point, 0, sizeof(double[3]));
    for (int b = 0; b < own.count; b++) {
        double x[3];
        const sonopod_motion motion = body_motion(surface, b);
        const pose at = pose_at(&motion, time);
        to_fixed_frame(&at, own.holds[b], x);
        add_scaled3(point, own.shares[b], x, point);
    }
}

/* The circle on which a face goes about its body's shaft. Returns the radius. */
static double orbit(const rigid_body *body, int64_t face, double centre[3], double axis[3])
{
    memcpy(centre, body->centres + 3 * face, sizeof(double[3]));
    centre_on_axis(&body->shaft, centre);
    unit3(body->shaft.omega, axis);
    return distance3(centre, body->centres + 3 * face);
}

void swept_middle(const sonopod_surface *surface, double middle[3])
{
    double low[3] = {INFINITY, INFINITY, INFINITY}, high[3] = {-INFINITY, -INFINITY, -INFINITY};
    for (int b = 0; b < body_count(surface); b++)
        for (int64_t i = 0; i < surface->bodies->items[b].faces; i++) {
            double centre[3], axis[3];
            const double radius = orbit(surface->bodies->items + b, i, centre, axis);
            for (int k = 0; k < 3; k++) {
                const double half = radius * sqrt(fmax(1 - axis[k] * axis[k], 0));
                low[k] = fmin(low[k], centre[k] - half), high[k] = fmax(high[k], centre[k] + half);
            }
        }
    for (int k = 0; k < 3; k++)
        middle[k] = (low[k] + high[k]) / 2;
}

double swept_reach(const sonopod_surface *surface, const double middle[3])
{
    double farthest = 0;
    for (int b = 0; surface->bodies && b < body_count(surface); b++)
        for (int64_t i = 0; i < surface->bodies->items[b].faces; i++) {
            double arm[3], axis[3], across[3];
            const double radius = orbit(surface->bodies->items + b, i, arm, axis);
            subtract3(arm, middle, arm);
            across3(arm, axis, across);
            farthest = fmax(farthest, hypot(dot3(arm, axis), norm3(across) + radius));
        }
    return farthest;
}

double surface_sway(const sonopod_surface *surface, const double y[3])
{
    if (!surface->bodies)
        return path_sway(&surface->motion, y);
    double farthest = 0;
    for (int b = 0; b < body_count(surface); b++) {
        const sonopod_surface alone = body_alone(surface, b);
        double hub[3];
        sonopod_surface_extent(&alone, hub, &(double){0});
        centre_on_axis(&surface->bodies->items[b].shaft, hub);
        farthest = fmax(farthest, path_sway(&alone.motion, hub));
    }
    return farthest;
}

/* paths [bodies][knots] */
static void hold_knots(const sonopod_motion *motion, const grip *own, const double middle[3],
                       double slack, sonopod_knot *const *paths)
{
    for (int64_t i = 0; i < motion->knots; i++) {
        double away[3] = {-middle[0], -middle[1], -middle[2]}, x[3];
        for (int b = 0; b < own->count; b++) {
            knot_place(motion, paths[b] + i, own->holds[b], x);
            add_scaled3(away, own->shares[b], x, away);
        }
        const double distance = norm3(away),
                     held = slack * (1 + tanh(2 * (distance / slack - 1)) / 2);
        for (int b = 0; distance > slack && b < own->count; b++)
            add_scaled3(paths[b][i].shift, held / distance - 1, away, paths[b][i].shift);
    }
}

sonopod_status hold_surface(pool *memory, const double middle[3], double slack,
                            sonopod_surface *surface)
{
    const sonopod_surface given = *surface;
    const grip own = grip_on(&given, middle);
    sonopod_bodies *bodies =
        given.bodies ? pool_copy(memory, given.bodies, 1, sizeof *bodies) : NULL;
    sonopod_knot *paths[MOST_BODIES];
    for (int b = 0; b < own.count; b++)
        paths[b] =
            pool_copy(memory, body_motion(&given, b).path, given.motion.knots, sizeof **paths);
    TRY(pool_status(memory));
    hold_knots(&given.motion, &own, middle, slack, paths);
    for (int b = 0; b < own.count; b++) {
        if (body_motion(&given, b).path == given.motion.path)
            surface->motion.path = paths[b];
        if (bodies)
            bodies->items[b].path = paths[b];
    }
    surface->bodies = bodies;
    return SONOPOD_OK;
}
