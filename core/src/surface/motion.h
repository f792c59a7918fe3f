/* Rigid motion, as a pose at any time. Beyond storing one, no code outside this folder looks into a
 * sonopod_motion. The surface's own frame is the fixed one of time 0, and moves with it. */
#pragma once

#include "sonopod/surface.h"
#include "surface/vectors.h"

typedef struct {
    double rotation[3][3], shift[3]; /* the surface's point y is at shift + rotation y */
    /* In the surface's own axes; the velocity is that of y = 0. */
    double angular_velocity[3], velocity[3];
} pose;

pose pose_at(const sonopod_motion *motion, double time);

/* Whether the formula of a steady motion gives the pose at this time, and not the path. */
static inline int follows_formula(const sonopod_motion *motion, double time)
{
    return motion->knots == 0 || (!motion->unsteady && time < motion->path->time);
}

/* The motion without its path. */
static inline sonopod_motion motion_formula(const sonopod_motion *motion)
{
    sonopod_motion formula = *motion;
    formula.knots = 0, formula.path = NULL;
    return formula;
}

/* The same poses between two times, with no more knots than they need. */
sonopod_motion motion_between(const sonopod_motion *motion, double earliest, double latest);

/* A vector's components in the surface's own axes. */
static inline void to_own_axes(const pose *at, const double fixed[3], double own[3])
{
    for (int k = 0; k < 3; k++)
        own[k] = at->rotation[0][k] * fixed[0] + at->rotation[1][k] * fixed[1] +
                 at->rotation[2][k] * fixed[2];
}

static inline void to_fixed_axes(const pose *at, const double own[3], double fixed[3])
{
    for (int k = 0; k < 3; k++)
        fixed[k] = dot3(at->rotation[k], own);
}

static inline void to_fixed_frame(const pose *at, const double y[3], double x[3])
{
    to_fixed_axes(at, y, x);
    add_scaled3(x, 1, at->shift, x);
}

/* The point y of the surface's own frame that is at x. */
static inline void to_own_frame(const pose *at, const double x[3], double y[3])
{
    double shifted[3];
    subtract3(x, at->shift, shifted);
    to_own_axes(at, shifted, y);
}

/* Of the surface's point y, in its own axes. */
static inline void point_velocity(const pose *at, const double y[3], double velocity[3])
{
    cross3(at->angular_velocity, y, velocity);
    add_scaled3(velocity, 1, at->velocity, velocity);
}

/* The medium, with its flow in the surface's own axes. */
sonopod_medium medium_in_own_axes(const pose *at, const sonopod_medium *medium);

int motion_stands_still(const sonopod_motion *motion);

/* The motion that is seen from a frame which moves at `velocity`. */
sonopod_motion motion_seen_from(const sonopod_motion *motion, const double velocity[3]);

/* The steady part of the velocity, which all points share. */
void motion_flight(const sonopod_motion *motion, double velocity[3]);
double motion_flight_speed(const sonopod_motion *motion);

/* The fastest rate of turning, in rad/s. */
double motion_turn_rate(const sonopod_motion *motion);

/* The time after which every pose comes again; infinite if none does. */
double motion_period(const sonopod_motion *motion);

/* The highest speed that any of the points [count][3] reaches through air that moves at `wind`. */
double motion_top_speed(const sonopod_motion *motion, const double wind[3], int64_t count,
                        const double *xyz);

sonopod_status require_subsonic(const sonopod_motion *motion, const sonopod_medium *medium,
                                int64_t count, const double *xyz);

/* A bound on that speed in still air, for a sphere of the surface's own frame. */
double motion_speed_bound(const sonopod_motion *motion, const double middle[3], double radius);

/* That of a surface's faces, over c0, which bounds their Doppler shift; 0 if they stand still. */
double tip_mach(const sonopod_surface *surface, const sonopod_medium *medium);

/* Moves a point to the nearest one on the axis of turning, if there is an axis. */
void centre_on_axis(const sonopod_motion *motion, double point[3]);

/* Widens a sphere of the surface's own frame to a fixed one that it never leaves between two times.
 */
void motion_sphere(const sonopod_motion *motion, double earliest, double latest, double middle[3],
                   double *radius);

/* What points [count][3] are doing, from `seen` positions at rising times, of which there are three
 * or more: a steady motion, if one puts them within `rounding`, or else an unsteady one. That names
 * a shaft if they turn about one. */
sonopod_motion motion_of_points(int64_t count, int seen, const double *times,
                                const double *const *xyz, double rounding);

/* Whether their formulas differ by more than `speed` for points within `radius` of the axis. */
int motions_differ(const sonopod_motion *a, const sonopod_motion *b, double radius, double speed);
