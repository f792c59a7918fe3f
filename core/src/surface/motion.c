#include "surface/motion.h"

#include <string.h>

#include "sonopod/observers.h"
#include "sonopod/shape.h"
#include "surface/bodies.h"
#include "surface/lagrange.h"
#include "surface/path.h"
#include "surface/symmetry.h"

pose pose_at(const sonopod_motion *motion, double time)
{
    twist rate;
    const sonopod_knot knot = knot_at(motion, time, &rate);
    return pose_of_knot(motion, &knot, &rate);
}

sonopod_motion motion_between(const sonopod_motion *motion, double earliest, double latest)
{
    if (motion->knots == 0)
        return *motion;
    if (follows_formula(motion, latest))
        return motion_formula(motion);
    const time_axis times = knot_times(motion);
    const int64_t first = max64(axis_before(&times, earliest) - MOST_NODES, 0);
    sonopod_motion part = *motion;
    part.unsteady |= first > 0;
    part.path += first;
    part.knots = min64(axis_before(&times, latest) + MOST_NODES, motion->knots) - first;
    return part;
}

void sonopod_motion_carry(const sonopod_motion *motion, double from, double to, int64_t count,
                          double *xyz)
{
    const pose before = pose_at(from == 0 ? &(sonopod_motion){0} : motion, from),
               after = pose_at(motion, to);
    for (double *x = xyz; x < xyz + 3 * count; x += 3) {
        double y[3];
        to_own_frame(&before, x, y);
        to_fixed_frame(&after, y, x);
    }
}

sonopod_medium medium_in_own_axes(const pose *at, const sonopod_medium *medium)
{
    sonopod_medium own = *medium;
    to_own_axes(at, medium->U0, own.U0);
    return own;
}

int motion_stands_still(const sonopod_motion *motion)
{
    return !(motion->unsteady || motion->knots > 0 || norm3(motion->omega) > 0 ||
             motion_flight_speed(motion) > 0);
}

int sonopod_surface_moves(const sonopod_surface *surface)
{
    return !motion_stands_still(&surface->motion) || surface->deformation;
}

sonopod_motion motion_seen_from(const sonopod_motion *motion, const double velocity[3])
{
    sonopod_motion seen = *motion;
    subtract3(motion->velocity, velocity, seen.velocity);
    return seen;
}

void motion_flight(const sonopod_motion *motion, double velocity[3])
{
    memcpy(velocity, motion->velocity, sizeof motion->velocity);
}

double motion_flight_speed(const sonopod_motion *motion)
{
    return norm3(motion->velocity);
}

/* Whether the formula holds at some time, or is all that is known. */
static int has_formula(const sonopod_motion *motion)
{
    return motion->knots < 2 || !motion->unsteady;
}

double motion_turn_rate(const sonopod_motion *motion)
{
    return fmax(has_formula(motion) ? norm3(motion->omega) : 0, path_turn_rate(motion));
}

double motion_period(const sonopod_motion *motion)
{
    const double rate = motion->knots > 0 ? 0 : norm3(motion->omega);
    return rate > 0 && motion_flight_speed(motion) == 0 ? 2 * M_PI / rate : INFINITY;
}

static double steady_top_speed(const sonopod_motion *motion, const double wind[3], int64_t count,
                               const double *xyz)
{
    double turning = 0, axis[3], flight[3], edgewise[3];
    for (int64_t i = 0; i < count; i++) {
        double arm[3], velocity[3];
        subtract3(xyz + 3 * i, motion->origin, arm);
        cross3(motion->omega, arm, velocity);
        turning = fmax(turning, norm3(velocity));
    }
    /* Once in a turn, the airspeed across the axis adds to the turning; that along it never does.
     */
    unit3(motion->omega, axis);
    subtract3(motion->velocity, wind, flight);
    across3(flight, axis, edgewise);
    return hypot(turning + norm3(edgewise), dot3(flight, axis));
}

double motion_top_speed(const sonopod_motion *motion, const double wind[3], int64_t count,
                        const double *xyz)
{
    return fmax(has_formula(motion) ? steady_top_speed(motion, wind, count, xyz) : 0,
                motion->knots > 1 ? path_top_speed(motion, wind, count, xyz) : 0);
}

double motion_speed_bound(const sonopod_motion *motion, const double middle[3], double radius)
{
    return motion_top_speed(motion, (double[3]){0}, 1, middle) + motion_turn_rate(motion) * radius;
}

double tip_mach(const sonopod_surface *surface, const sonopod_medium *medium)
{
    return tip_mach_between(surface, medium, -INFINITY, INFINITY);
}

void centre_on_axis(const sonopod_motion *motion, double point[3])
{
    double axis[3], arm[3];
    unit3(motion->omega, axis);
    subtract3(point, motion->origin, arm);
    if (norm3(axis) > 0)
        add_scaled3(motion->origin, dot3(arm, axis), axis, point);
}

void sonopod_observers_centre(const sonopod_surface *surface, double middle[3])
{
    double radius = 0;
    sonopod_surface_extent(surface, middle, &radius);
    if (surface->bodies)
        swept_middle(surface, middle);
    else
        centre_on_axis(&surface->motion, middle);
    centre_in_symmetry(&surface->symmetry, middle);
}

void motion_sphere(const sonopod_motion *motion, double earliest, double latest, double middle[3],
                   double *radius)
{
    if (motion->knots > 0) {
        path_sphere(motion, earliest, latest, middle, radius);
        return;
    }
    double hub[3];
    memcpy(hub, middle, sizeof hub);
    centre_on_axis(motion, hub);
    *radius += distance3(hub, middle) + motion_flight_speed(motion) * (latest - earliest) / 2;
    add_scaled3(hub, (earliest + latest) / 2, motion->velocity, middle);
}

int motions_differ(const sonopod_motion *a, const sonopod_motion *b, double radius, double speed)
{
    for (int k = 0; k < 3; k++)
        if (!(fabs(a->velocity[k] - b->velocity[k]) <= speed &&
              fabs(a->omega[k] - b->omega[k]) * radius <= speed))
            return 1;
    return 0;
}
