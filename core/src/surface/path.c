#include "surface/path.h"

#include <string.h>

#include "surface/quaternions.h"
#include "surface/surface.h"

enum {
    EASING = 5,    /* knots past an end, over which the acceleration dies away */
    OUTPOSTS = 96, /* directions in which a body's outermost points are sought */
    BEYOND = 16    /* poses that stand for the time past an end */
};

static sonopod_knot interpolate(const sonopod_motion *motion, double time, twist *rate)
{
    const time_axis times = knot_times(motion);
    const lagrange_weights weights = lagrange_at(&times, time);
    const sonopod_knot *near = motion->path + weights.first;
    /* Differences, so that what stays constant does so exactly. */
    sonopod_knot at = *near, change = {0};
    for (int j = 1; j < weights.count; j++) {
        for (int k = 0; k < 4; k++) {
            at.turn[k] += weights.value[j] * (near[j].turn[k] - near->turn[k]);
            change.turn[k] += weights.rate[j] * (near[j].turn[k] - near->turn[k]);
        }
        for (int k = 0; k < 3; k++) {
            at.shift[k] += weights.value[j] * (near[j].shift[k] - near->shift[k]);
            change.shift[k] += weights.rate[j] * (near[j].shift[k] - near->shift[k]);
        }
    }
    at.time = time;
    const double length = normalise_turn(at.turn);
    turn_between(at.turn, change.turn, change.turn);
    for (int k = 0; k < 3; k++)
        rate->spin[k] = 2 * change.turn[1 + k] / length;
    apply_turn(at.turn, -1, change.shift, rate->drift);
    return at;
}

/* Moves a knot on by a turn and a shift in its own axes. */
static void advance(sonopod_knot *knot, const double turn[4], const double shift[3])
{
    double fixed[3];
    apply_turn(knot->turn, 1, shift, fixed);
    add_scaled3(knot->shift, 1, fixed, knot->shift);
    join_turns(knot->turn, turn, knot->turn);
}

sonopod_knot coast(sonopod_knot from, const twist *rate, double duration)
{
    double turn[4], once[3], twice[3], shift[3];
    const double angle = norm3(rate->spin) * duration;
    const int small = fabs(angle) < 1e-3;
    const double first = small ? 0.5 - angle * angle / 24 : (1 - cos(angle)) / (angle * angle),
                 second = small ? 1.0 / 6 : (angle - sin(angle)) / (angle * angle * angle);
    turn_about(rate->spin, duration, turn);
    cross3(rate->spin, rate->drift, once);
    cross3(rate->spin, once, twice);
    for (int k = 0; k < 3; k++)
        shift[k] = duration *
                   (rate->drift[k] + duration * (first * once[k] + duration * second * twice[k]));
    advance(&from, turn, shift);
    from.time += duration;
    return from;
}

/* The turn and the shift that lead from one knot to another, in the first one's axes. */
static twist difference(const sonopod_knot *from, const sonopod_knot *to)
{
    twist found;
    double turn[4];
    turn_between(from->turn, to->turn, turn);
    turn_vector(turn, found.spin);
    subtract3(to->shift, from->shift, found.drift);
    apply_turn(from->turn, -1, found.drift, found.drift);
    return found;
}

/* Past an end the surface coasts, so it gets no faster. A sudden loss of acceleration would click,
 * so the cubic by which it has left that screw goes on, and levels off. */
static sonopod_knot extend(const sonopod_motion *motion, const sonopod_knot *end, int inward,
                           double time, twist *rate)
{
    const sonopod_knot from = interpolate(motion, end->time, rate);
    const double spacing = end->time - end[inward].time;
    twist left[2], eased;
    for (int i = 0; i < 2; i++) {
        const double back = -spacing * (i + 1) / 2;
        const sonopod_knot screw = coast(from, rate, back),
                           real = interpolate(motion, end->time + back, &eased);
        left[i] = difference(&screw, &real);
    }
    const double slope = tanh((time - end->time) / (EASING * spacing)), s = EASING * slope;
    /* Of the two differences, at s = -1/2 and -1. */
    const double weight[2] = {8 * s * s * (1 + s), -s * s * (1 + 2 * s)},
                 speed[2] = {8 * s * (2 + 3 * s), -2 * s * (1 + 3 * s)};
    sonopod_knot at = coast(from, rate, time - end->time);
    eased = (twist){0};
    for (int i = 0; i < 2; i++) {
        const double per_second = speed[i] * (1 - slope * slope) / spacing;
        add_scaled3(eased.spin, weight[i], left[i].spin, eased.spin);
        add_scaled3(eased.drift, weight[i], left[i].drift, eased.drift);
        add_scaled3(rate->spin, per_second, left[i].spin, rate->spin);
        add_scaled3(rate->drift, per_second, left[i].drift, rate->drift);
    }
    double turn[4];
    turn_about(eased.spin, 1, turn);
    advance(&at, turn, eased.drift);
    return at;
}

sonopod_knot knot_at(const sonopod_motion *motion, double time, twist *rate)
{
    if (follows_formula(motion, time)) {
        sonopod_knot steady = {.time = time};
        turn_about(motion->omega, time, steady.turn);
        *rate = (twist){0};
        memcpy(rate->spin, motion->omega, sizeof rate->spin);
        return steady;
    }
    const sonopod_knot *first = motion->path, *last = first + motion->knots - 1;
    if (first != last && time < first->time)
        return extend(motion, first, 1, time, rate);
    if (first != last && time > last->time)
        return extend(motion, last, -1, time, rate);
    return interpolate(motion, time, rate);
}

pose pose_of_knot(const sonopod_motion *motion, const sonopod_knot *knot, const twist *rate)
{
    pose at = {0};
    double turning[3];
    turn_matrix(knot->turn, at.rotation);
    for (int k = 0; k < 3; k++)
        at.shift[k] = motion->origin[k] - dot3(at.rotation[k], motion->origin) + knot->shift[k] +
                      motion->velocity[k] * knot->time;
    memcpy(at.angular_velocity, rate->spin, sizeof at.angular_velocity);
    cross3(motion->origin, rate->spin, turning);
    to_own_axes(&at, motion->velocity, at.velocity);
    for (int k = 0; k < 3; k++)
        at.velocity[k] += turning[k] + rate->drift[k];
    return at;
}

void knot_place(const sonopod_motion *motion, const sonopod_knot *knot, const double y[3],
                double x[3])
{
    double arm[3];
    subtract3(y, motion->origin, arm);
    apply_turn(knot->turn, 1, arm, arm);
    for (int k = 0; k < 3; k++)
        x[k] = motion->origin[k] + knot->shift[k] + arm[k];
}

twist twist_between(const sonopod_knot *from, const sonopod_knot *to)
{
    twist rate = difference(from, to);
    double halfway[4];
    turn_about(rate.spin, 0.5, halfway);
    apply_turn(halfway, -1, rate.drift, rate.drift);
    for (int k = 0; k < 3; k++)
        rate.spin[k] /= to->time - from->time, rate.drift[k] /= to->time - from->time;
    return rate;
}

double path_turn_rate(const sonopod_motion *motion)
{
    double fastest = 0;
    for (int64_t i = 1; i < motion->knots; i++) {
        const twist rate = twist_between(motion->path + i - 1, motion->path + i);
        fastest = fmax(fastest, norm3(rate.spin));
    }
    return fastest;
}

/* A rigid body is fastest on its convex hull, which these points outline. Returns their number. */
static int find_outposts(int64_t count, const double *xyz, const double *outposts[OUTPOSTS])
{
    for (int o = 0; o < min64(count, OUTPOSTS); o++) {
        double direction[3];
        sphere_direction(o, OUTPOSTS, direction);
        outposts[o] = xyz + 3 * o;
        for (const double *y = xyz; count > OUTPOSTS && y < xyz + 3 * count; y += 3)
            if (dot3(y, direction) > dot3(outposts[o], direction))
                outposts[o] = y;
    }
    return (int)min64(count, OUTPOSTS);
}

double path_top_speed(const sonopod_motion *motion, const double wind[3], int64_t count,
                      const double *xyz)
{
    const double *outposts[OUTPOSTS];
    const int points = find_outposts(count, xyz, outposts);
    double fastest = 0, flight[3];
    subtract3(motion->velocity, wind, flight);
    for (int64_t i = 1; i < motion->knots; i++) {
        const twist rate = twist_between(motion->path + i - 1, motion->path + i);
        double shared[3];
        apply_turn(motion->path[i].turn, -1, flight, shared);
        add_scaled3(shared, 1, rate.drift, shared);
        for (int o = 0; o < points; o++) {
            double arm[3], velocity[3];
            subtract3(outposts[o], motion->origin, arm);
            cross3(rate.spin, arm, velocity);
            add_scaled3(velocity, 1, shared, velocity);
            fastest = fmax(fastest, dot3(velocity, velocity));
        }
    }
    return sqrt(fastest);
}

void path_sphere(const sonopod_motion *motion, double earliest, double latest, double middle[3],
                 double *radius)
{
    const time_axis times = knot_times(motion);
    const int64_t first = axis_before(&times, earliest),
                  knots = axis_before(&times, latest) - first;
    double low[3] = {INFINITY, INFINITY, INFINITY}, high[3] = {-INFINITY, -INFINITY, -INFINITY};
    double hub[3], longest_hop = 0, before[3] = {0};
    memcpy(hub, middle, sizeof hub);
    centre_on_axis(motion, hub);
    const int64_t hops = knots + BEYOND;
    for (int64_t i = 0; i <= hops; i++) {
        double x[3];
        const double time = earliest + (latest - earliest) * (double)i / (double)hops;
        const sonopod_knot at = knot_at(motion, time, &(twist){0});
        knot_place(motion, &at, hub, x);
        add_scaled3(x, time, motion->velocity, x);
        longest_hop = i > 0 ? fmax(longest_hop, distance3(x, before)) : 0;
        for (int k = 0; k < 3; k++)
            low[k] = fmin(low[k], x[k]), high[k] = fmax(high[k], x[k]), before[k] = x[k];
    }
    *radius += distance3(hub, middle) + (distance3(low, high) + longest_hop) / 2;
    for (int k = 0; k < 3; k++)
        middle[k] = (low[k] + high[k]) / 2;
}

double path_sway(const sonopod_motion *motion, const double y[3])
{
    double farthest = 0, x[3];
    for (int64_t i = 0; i < motion->knots; i++) {
        knot_place(motion, motion->path + i, y, x);
        farthest = fmax(farthest, distance3(x, y));
    }
    return farthest;
}

sonopod_status path_validate(const sonopod_motion *motion)
{
    if (motion->knots < 0 || (motion->knots > 0 && !motion->path))
        return FAIL(SONOPOD_BAD_INPUT, "the motion lacks its %lld knots", (long long)motion->knots);
    for (int64_t i = 0; i < motion->knots; i++) {
        const sonopod_knot *knot = motion->path + i;
        double turn[4];
        turn_between(i > 0 ? knot[-1].turn : knot->turn, knot->turn, turn);
        if (!(fabs(knot->time) < 1e15 && (i == 0 || knot->time > knot[-1].time)))
            return FAIL(SONOPOD_BAD_INPUT, "the motion's times must rise, but knot %lld is at %g s",
                        (long long)i, knot->time);
        if (!(norm3(knot->shift) < 1e15 && turn[0] > 0 && fabs(normalise_turn(turn) - 1) < 1e-5))
            return FAIL(SONOPOD_BAD_INPUT,
                        "knot %lld of the motion needs a finite shift, and a unit quaternion less "
                        "than half a turn from the one before",
                        (long long)i);
    }
    return SONOPOD_OK;
}
