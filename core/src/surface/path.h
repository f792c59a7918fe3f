/* A rigid motion that is not steady, from its knots. Only surface/motion.c and those who make or
 * store knots need this. */
#pragma once

#include "surface/lagrange.h"
#include "surface/motion.h"

static inline time_axis knot_times(const sonopod_motion *motion)
{
    return (time_axis){motion->knots, sizeof *motion->path / sizeof(double),
                       .values = (const double *)motion->path};
}

/* The rates of turning, and of the shift, in the surface's own axes. */
typedef struct {
    double spin[3], drift[3];
} twist;

/* Where the motion is at any time, by its formula or by its knots. */
sonopod_knot knot_at(const sonopod_motion *motion, double time, twist *rate);

pose pose_of_knot(const sonopod_motion *motion, const sonopod_knot *knot, const twist *rate);

/* Where a knot puts the surface's point y, apart from the flight. */
void knot_place(const sonopod_motion *motion, const sonopod_knot *knot, const double y[3],
                double x[3]);

/* The screw motion that keeps this rate in the surface's own axes. */
sonopod_knot coast(sonopod_knot from, const twist *rate, double duration);

/* The mean rate from a knot to the next. */
twist twist_between(const sonopod_knot *from, const sonopod_knot *to);

/* These are as in motion.h, over the time that the knots cover. */
double path_turn_rate(const sonopod_motion *motion);
double path_top_speed(const sonopod_motion *motion, const double wind[3], int64_t count,
                      const double *xyz);
void path_sphere(const sonopod_motion *motion, double earliest, double latest, double middle[3],
                 double *radius);

/* The farthest that the knots take the surface's point y, apart from the flight. */
double path_sway(const sonopod_motion *motion, const double y[3]);

sonopod_status path_validate(const sonopod_motion *motion);
