/* Where a surface is at any time, and a surface's motion from its geometry at every sample. */
#pragma once

#include "sonopod/surface.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The rigid part of a motion at one time, in the fixed axes. */
typedef struct {
    double rotation[3][3], shift[3]; /* the surface's point y is at shift + rotation y */
    double angular_velocity[3];
    double velocity[3]; /* of the point y = 0, which is at `shift` */
} sonopod_pose;

/* Past the ends of a path, the surface goes on at the rates that it had there. */
void sonopod_motion_pose(const sonopod_motion *motion, double time, sonopod_pose *placed);

/* The unit vector, in the surface's own axes, that it turns about on the whole; or zeros. */
void sonopod_motion_shaft(const sonopod_motion *motion, double axis[3]);

/* How far the surface's own geometry has turned about its shaft at these times, in rad. Whole turns
 * count. Fastest for rising times. */
void sonopod_motion_shaft_angles(const sonopod_motion *motion, int64_t count, const double *times,
                                 double *angles);

/* The number of rigid bodies that move differently, and the motion of the one that has this face.
 */
int sonopod_surface_bodies(const sonopod_surface *surface);
sonopod_motion sonopod_face_motion(const sonopod_surface *surface, int64_t face);

/* The faces' centres, area vectors and velocities [faces][3] in the fixed axes, with their
 * deformation. Any of the three may be NULL. */
sonopod_status sonopod_surface_at(const sonopod_surface *surface, double time, double *centres,
                                  double *areas, double *velocities);

/* The polygons' points [points][3], for a picture: each deforms as the faces around it do. */
sonopod_status sonopod_surface_points_at(const sonopod_surface *surface, double time, double *xyz);

/* Gives all centres and area vectors [faces][3] at one sample, in the fixed axes. */
typedef sonopod_status (*sonopod_geometry_reader)(void *context, int64_t sample, double *centres,
                                                  double *areas);

typedef struct sonopod_moving_surface sonopod_moving_surface;

/* Splits the geometry at `samples` rising times into rigid bodies' motions and a deformation, each
 * of which is dropped if it is only rounding. `first` is the surface at the first time, and is
 * copied. The reader and the times must stay valid as long as the result. */
sonopod_status sonopod_moving_surface_create(const sonopod_surface *first, int64_t samples,
                                             const double *times, sonopod_geometry_reader read,
                                             void *context, sonopod_moving_surface **moving);

const sonopod_surface *sonopod_moving_surface_view(const sonopod_moving_surface *moving);

/* Accepts NULL. */
void sonopod_moving_surface_destroy(sonopod_moving_surface *moving);

#ifdef __cplusplus
}
#endif
