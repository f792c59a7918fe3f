#include "control/shells.h"

#include <math.h>
#include <string.h>

#include "fwh/scene.h"
#include "sonopod/motion.h"
#include "surface/path.h"
#include "surface/surface.h"

#define FAR_RADII 3

/* The far shell is this many times as far as that. Among nearer sentinels, a near field that dies
 * away would make all directions of the true far field pass for exempt. */
#define FARTHER 30

/* Of `nearest`: a listener steps back once the surface comes this close. */
#define CLOSEST_SHARE 0.7

enum { FEWEST_POSES = 16, MOST_POSES = 256, FORESEEN_INSTANTS = 64, FORESEEN_PLACES = 200000 };

double far_start(const layout *shape)
{
    return fmax(FAR_RADII * shape->radius, shape->radius + shape->nearest);
}

/* The outermost place on a ray that is `nearest` from a face, in metres. No observer is nearer than
 * a face's width, and with less the ray would slip between the faces, and end inside. */
static double clearance_at_rest(const sonopod_surface *body, double nearest, int coarse,
                                const double start[3], const double direction[3])
{
    double along = nearest;
    for (int64_t i = 0; i < body->faces; i++) {
        double y[3];
        subtract3(body->centres + 3 * i, start, y);
        const double ahead = dot3(y, direction),
                     gap = coarse ? fmax(nearest, face_width(body, i)) : nearest,
                     room = gap * gap - dot3(y, y) + ahead * ahead;
        if (room > 0 && ahead + sqrt(room) > along)
            along = ahead + sqrt(room);
    }
    return along;
}

/* The same from the middle, with the images and over a turn, in steps that move no face by more
 * than half of `nearest`. Images fill in between poses that are a golden angle apart. */
static double clearance_of_body(const layout *shape, const sonopod_surface *body, image_set images,
                                const double direction[3])
{
    sonopod_motion turning = body->motion;
    memset(turning.velocity, 0, sizeof turning.velocity);
    const double rate = motion_turn_rate(&turning);
    const double wanted = fmin(4 * M_PI * shape->radius / shape->nearest, MOST_POSES);
    const int poses = rate > 0 ? (int)fmax(wanted / (double)images.count, FEWEST_POSES) : 1;
    const double angle = images.count > 1 ? M_PI * (3 - sqrt(5)) : 2 * M_PI / poses;
    int coarse = 0;
    for (int64_t i = 0; body->areas && i < body->faces; i++)
        coarse |= face_width(body, i) > shape->nearest;
    double along = 0, start[3], mapped[3], own[3];
    for (int i = 0; i < poses; i++) {
        const pose at = pose_at(&turning, i ? i * angle / rate : 0);
        to_own_frame(&at, shape->middle, start);
        for (int64_t j = 0; j < images.count; j++) {
            image_vector(images.image + j, direction, mapped);
            to_own_axes(&at, mapped, own);
            along = fmax(along, clearance_at_rest(body, shape->nearest, coarse, start, own));
        }
    }
    return along;
}

static double clearance(const layout *shape, image_set images, const double direction[3])
{
    double along = clearance_of_body(
        shape, &(sonopod_surface){shape->passes, .centres = shape->passed}, images, direction);
    for (int b = 0; b < body_count(&shape->surface); b++) {
        const sonopod_surface body = body_alone(&shape->surface, b);
        along = fmax(along, clearance_of_body(shape, &body, images, direction));
    }
    return along;
}

/* Adds the places of the faces `first`, `first + every` and so on, and spends no time on others. */
static sonopod_status add_places(const sonopod_surface *surface, double time, int64_t first,
                                 int64_t every, double *places, int64_t *count)
{
    deformation_reader reader = {surface->deformation, .faces = surface->faces};
    const sonopod_status status = reader.from ? deformation_at(&reader, time, 0) : SONOPOD_OK;
    pose poses[MOST_BODIES];
    body_poses(surface, time, poses);
    for (int64_t i = first; !status && i < surface->faces; i += every) {
        const pose *at = poses + body_of(surface, i);
        const moving_face face =
            face_in_motion(at, surface->centres + 3 * i, surface->areas + 3 * i,
                           reader.from ? reader.changes + i : NULL);
        to_fixed_frame(at, face.centre, places + 3 * (*count)++);
    }
    pool_free(&reader.memory);
    return status;
}

/* Some of the places that the faces have between these times, apart from the flight. */
static sonopod_status find_passed(pool *memory, sonopod_surface seen, time_axis times,
                                  sonopod_surface *passed)
{
    const int64_t instants = min64(times.count, FORESEEN_INSTANTS),
                  every = instants * seen.faces / FORESEEN_PLACES + 1;
    memset(seen.motion.velocity, 0, sizeof seen.motion.velocity);
    double *places = NEW(memory, 3 * instants * (seen.faces / every + 1), double);
    TRY(pool_status(memory));
    *passed = (sonopod_surface){.centres = places};
    for (int64_t n = 0; n < instants; n++) {
        /* Unevenly, so as not to keep step with a period. */
        const double share = ((double)n + fmod((double)(n * n) * M_SQRT2, 1)) / (double)instants;
        TRY(add_places(&seen, axis_time(&times, (int64_t)(share * (double)times.count)), n % every,
                       every, places, &passed->faces));
    }
    return SONOPOD_OK;
}

sonopod_status foresee_faces(pool *memory, const sonopod_surface *surface, layout *shape)
{
    const sonopod_deformation *sway = surface->deformation;
    const time_axis times =
        sway ? (time_axis){sway->samples, 1, sway->times, sway->start, sway->step}
             : knot_times(&surface->motion);
    if (times.count == 0 || !has_stream(shape, ACOUSTIC) ||
        surface_sway(surface, shape->middle) > shape->radius)
        return SONOPOD_OK;
    sonopod_surface passed;
    TRY(find_passed(memory, *surface, times, &passed));
    shape->passes = passed.faces, shape->passed = passed.centres;
    return SONOPOD_OK;
}

static int step_back(const layout *shape, const sonopod_surface *passed, image_set images,
                     double xyz[3])
{
    double direction[3];
    subtract3(xyz, shape->middle, direction);
    const double distance = norm3(direction);
    unit3(direction, direction);
    /* Where a deformation goes is not known here, only how far. */
    layout wary = *shape;
    wary.nearest = CLOSEST_SHARE * shape->nearest + deformation_reach(&shape->surface);
    if (clearance_of_body(&wary, passed, images, direction) <= distance)
        return 0;
    wary.nearest += (1 - CLOSEST_SHARE) * shape->nearest;
    add_scaled3(shape->middle, clearance_of_body(&wary, passed, images, direction), direction, xyz);
    return 1;
}

sonopod_status keep_clear(const layout *shape, int count, double *const *xyz, int *moved)
{
    pool memory = {0};
    green_function green;
    sonopod_surface rigid = shape->surface, passed;
    rigid.deformation = NULL;
    sonopod_status status = layout_body(&memory, shape, &green);
    if (!status)
        status = find_passed(&memory, rigid, knot_times(&rigid.motion), &passed);
    for (int i = 0; !status && i < count; i++)
        moved[i] = step_back(shape, &passed, green.images, xyz[i]);
    pool_free(&memory);
    return status;
}

/* Of a 2-D mesh, all observers lie in its plane. */
static void flatten(const layout *shape, const double direction[3], double unit[3])
{
    double line[3];
    unit3(shape->surface.symmetry.extrusion, line);
    across3(direction, line, unit);
    unit3(unit, unit);
}

/* Direction `index` of `count` that are spread over the sphere, or around a 2-D mesh's plane. */
static void shell_direction(const layout *shape, int64_t index, int64_t count, double direction[3])
{
    double line[3], start[3], rotation[3][3];
    unit3(shape->surface.symmetry.extrusion, line);
    sphere_direction(index, count, direction);
    if (norm3(line) == 0)
        return;
    flatten(shape, fabs(line[0]) < 0.7 ? (double[3]){1, 0, 0} : (double[3]){0, 1, 0}, start);
    rotation_about(line, ((double)index + 1 / (double)count) * M_PI * (3 - sqrt(5)), rotation);
    for (int k = 0; k < 3; k++)
        direction[k] = dot3(rotation[k], start);
}

static void place_among(const layout *shape, image_set images, int count, double *xyz)
{
    double extent[3] = {0};
    for (int i = 0; i < 6; i++) {
        double axis[3] = {0};
        axis[i / 2] = i % 2 ? -1 : 1;
        extent[i / 2] = fmax(extent[i / 2], clearance(shape, images, axis));
    }
    for (int64_t i = 0; i < count; i++) {
        double direction[3], stretched[3];
        shell_direction(shape, i, count, direction);
        add_scaled3(shape->middle, far_start(shape) * FARTHER, direction,
                    xyz + 3 * (FAR_SHELL * count + i));
        /* The near rays point the other way, and lean toward the surface's long sides. */
        for (int k = 0; k < 3; k++)
            stretched[k] = -direction[k] * extent[k];
        flatten(shape, stretched, direction);
        add_scaled3(shape->middle, clearance(shape, images, direction), direction,
                    xyz + 3 * (NEAR_SHELL * count + i));
    }
}

sonopod_status place_on_shells(const layout *shape, int count, double *xyz)
{
    pool memory = {0};
    green_function green;
    const sonopod_status status = layout_body(&memory, shape, &green);
    if (!status)
        place_among(shape, green.images, count, xyz);
    pool_free(&memory);
    return status;
}

void place_proof(const layout *shape, double xyz[PROOF_OBSERVERS][3])
{
    static const double radii[PROOF_OBSERVERS] = {3, 100, 10, 5};
    static const double directions[PROOF_OBSERVERS][3] = {
        {0.8, 0.48, 0.36}, {-0.48, 0.6, -0.64}, {-0.36, -0.48, 0.8}, {0.6, -0.64, -0.48}};
    for (int i = 0; i < PROOF_OBSERVERS; i++) {
        double direction[3];
        flatten(shape, directions[i], direction);
        add_scaled3(shape->middle, far_start(shape) * radii[i] / FAR_RADII, direction, xyz[i]);
    }
}
