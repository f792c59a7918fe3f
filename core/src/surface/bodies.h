/* A surface whose faces belong to several rigid bodies, such as a rotor and its stator.
 *
 * Each body has a path like the surface's, with the same times, origin and flight. The surface's
 * own path is that of the body that turns most. A face's geometry, deformation and loading are in
 * its body's own axes. A surface without `bodies` is body 0. */
#pragma once

#include "base/base.h"
#include "surface/motion.h"

enum { MOST_BODIES = 32 };

/* A body that has split off shares its parent's past. Parents have lower numbers. */
typedef struct {
    int count;
    int32_t parents[MOST_BODIES];
    int32_t *of_face; /* [faces] */
} body_list;

typedef struct {
    const sonopod_knot *path; /* unused while the surface has no knots */
    sonopod_motion shaft;     /* a formula, by which it sweeps what it is likely to */
    int64_t faces;
    const double *centres, *areas; /* [faces][3] */
} rigid_body;

struct sonopod_bodies {
    int64_t faces, knots; /* of the surface that they are for */
    int steady;           /* all of them keep their rates along those knots */
    body_list list;
    rigid_body items[MOST_BODIES];
};

/* Copies the list. paths [bodies] are kept, and have the knots of the surface's motion. NULL if
 * `memory` fails. */
sonopod_bodies *bodies_create(pool *memory, const sonopod_surface *surface, const body_list *list,
                              const sonopod_knot *const *paths);

/* A copy with paths of its own, for the faces `chosen` [count], or for the first ones if that is
 * NULL. The bounds stay those of `whole`. NULL if `whole` is, or if `memory` fails. */
sonopod_bodies *bodies_of_faces(pool *memory, const sonopod_bodies *whole, int64_t count,
                                const int64_t *chosen);

sonopod_status bodies_validate(const sonopod_surface *surface);

/* Of paths [count] with the knots of `motion`, the one that turns most. */
const sonopod_knot *leading_path(const sonopod_motion *motion, int count,
                                 const sonopod_knot *const *paths);

static inline int body_count(const sonopod_surface *surface)
{
    return surface->bodies ? surface->bodies->list.count : 1;
}

static inline int body_of(const sonopod_surface *surface, int64_t face)
{
    return surface->bodies ? surface->bodies->list.of_face[face] : 0;
}

/* Whether faces move relative to each other. */
static inline int changes_shape(const sonopod_surface *surface)
{
    return surface->bodies || surface->deformation;
}

sonopod_motion body_motion(const sonopod_surface *surface, int body);

/* One body's faces and motion, for bounds: it has no zones or polygons, and only the reach and the
 * speed of its deformation count. */
sonopod_surface body_alone(const sonopod_surface *surface, int body);

/* poses [bodies] */
void body_poses(const sonopod_surface *surface, double time, pose *poses);

/* A bound on the speed of any face between two times, through air that moves at `wind`. */
double surface_top_speed(const sonopod_surface *surface, const double wind[3], double earliest,
                         double latest);

/* tip_mach, between two times. */
double tip_mach_between(const sonopod_surface *surface, const sonopod_medium *medium,
                        double earliest, double latest);

/* The fastest rate at which any body turns, in rad/s. */
double surface_turn_rate(const sonopod_surface *surface);

/* Where a point of the own frame has gone with the surface as a whole: with the mean of its faces,
 * if it has bodies. */
void surface_carry(const sonopod_surface *surface, double time, double point[3]);

/* Of what the bodies sweep about their shafts: the middle of its bounding box, and how far it
 * reaches from a point. */
void swept_middle(const sonopod_surface *surface, double middle[3]);
double swept_reach(const sonopod_surface *surface, const double middle[3]);

/* The farthest that the knots take the surface's point y, or any body's hub, apart from the flight.
 */
double surface_sway(const sonopod_surface *surface, const double y[3]);

/* Gives the surface paths from `memory`, shifted so that its point `middle` stays within 1.5 times
 * `slack` of where it belongs, and so clear of the far sentinels. Up to `slack` nothing changes. */
sonopod_status hold_surface(pool *memory, const double middle[3], double slack,
                            sonopod_surface *surface);
