/* The FW-H surface and the medium around it. */
#pragma once

#include "sonopod/symmetry.h"

#ifdef __cplusplus
extern "C" {
#endif

#define SONOPOD_MAX_FACES 20000000
#define SONOPOD_MAX_ZONES 256
#define SONOPOD_MAX_NAME 255

typedef struct {
    double c0, rho0, p0;
    double U0[3]; /* uniform mean flow */
} sonopod_medium;

/* The c0 of a model that keeps no sound, and was given none. */
#define SONOPOD_UNKNOWN_C0 1.0

/* A rigid body's pose at one time. */
typedef struct {
    double time;
    double turn[4]; /* a unit quaternion (w, x, y, z), whose sign follows the knot before */
    double shift[3];
} sonopod_knot;

/* Rigid motion. If it is steady, the surface's point y is at
 *     origin + velocity t + R(omega t) (y - origin).
 * Along a path, R is the knots' turn and their shift is added; polynomials join them. */
typedef struct {
    double origin[3], omega[3], velocity[3];
    /* If set, omega and origin only name the shaft, and a rate that it has had. If not, the motion
     * is steady up to the path's first knot. */
    int unsteady;
    int64_t knots;
    const sonopod_knot *path; /* [knots], at rising times */
} sonopod_motion;

/* What faces do beyond a rigid motion. Its samples have times of their own. */
typedef struct sonopod_deformation sonopod_deformation;
struct sonopod_deformation {
    int64_t samples;
    double start, step;  /* sample i is at start + i step ... */
    const double *times; /* ... unless this is set */
    double reach, speed; /* the largest displacement and its fastest rate, in m and m/s */
    /* values [count][faces][6]: the change of the centre and of the area vector, in the surface's
     * own axes, for the faces `chosen`, or for the first ones if that is NULL. One thread at a
     * time. Only the surface of a source has this call. */
    sonopod_status (*read)(const sonopod_deformation *self, int64_t first, int64_t count,
                           int64_t faces, const int64_t *chosen, double *values);
};

/* Which faces move together, and how. Only the library makes these; see sonopod/motion.h. */
typedef struct sonopod_bodies sonopod_bodies;

/* A view: whoever fills it keeps the arrays alive. The geometry is the surface's own: with a steady
 * motion, that of time 0. */
typedef struct {
    int64_t faces;
    const double *centres; /* [faces][3] */
    const double *areas;   /* [faces][3], outward area vectors */
    const int32_t *zone;   /* [faces], each below `zones` */
    int64_t zones;
    const char *const *zone_names; /* [zones] */

    int64_t points;               /* 0 when the polygons are unknown */
    const double *point_xyz;      /* [points][3] */
    const int64_t *face_offsets;  /* [faces + 1] into face_vertices */
    const int64_t *face_vertices; /* each below `points` */

    int solid; /* a wall: the fluid moves with it, and U is not needed */
    /* The faces stand for cells. An area vector is then (volume, 0, 0). The vertices are the eight
     * of a hexahedron in VTK's order, or else the cell's outward faces one after the other, each
     * closed by its first vertex. */
    int volume;
    sonopod_motion motion;
    sonopod_symmetry symmetry;
    const sonopod_deformation *deformation; /* NULL if it is rigid */
    /* NULL, or [zones]: how deep the solver's cells are along the normals, in m; 0 if unknown. */
    const double *cell_sizes;
    /* NULL unless its parts are rigid bodies that move differently. `motion` is then that of the
     * one that turns most, and a face's own axes are its body's. */
    const sonopod_bodies *bodies;
} sonopod_surface;

/* The middle of the face centres' bounding box, and the distance to the farthest of them. */
void sonopod_surface_extent(const sonopod_surface *surface, double middle[3], double *radius);

int sonopod_surface_moves(const sonopod_surface *surface);

/* Turns per minute, in the mean over a path; 0 if it does not turn. */
double sonopod_surface_rpm(const sonopod_surface *surface);

/* Refuse counts, indices and values that no computation could use. */
sonopod_status sonopod_surface_validate(const sonopod_surface *surface);
sonopod_status sonopod_medium_validate(const sonopod_medium *medium);

#ifdef __cplusplus
}
#endif
