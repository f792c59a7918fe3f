/* Lists of observers. */
#pragma once

#include "sonopod/surface.h"

#ifdef __cplusplus
extern "C" {
#endif

#define SONOPOD_MAX_OBSERVERS 1000000

typedef struct {
    const char *name;
    double xyz[3];  /* at time 0 */
    double area[3]; /* its part of a surface around the source, for the sound power; else zero */
} sonopod_observer;

/* Start from {0}. The list owns its names, and is still to be freed after a failure. */
typedef struct {
    int64_t count;
    sonopod_observer *items;
} sonopod_observers;

void sonopod_observers_free(sonopod_observers *list);

/* Without a name, the observer is called mic1, mic2 and so on by its place in the list. */
sonopod_status sonopod_observers_add(sonopod_observers *list, const char *name,
                                     const double xyz[3]);

/* The middle of the surface at time 0, on its axis if it spins: the origin of directivities. */
void sonopod_observers_centre(const sonopod_surface *surface, double middle[3]);

/* `count` observers from `first` to `last` degrees, measured from `axis` towards `side`. */
typedef struct {
    double centre[3], axis[3], side[3], radius, first, last;
    int64_t count;
} sonopod_arc;
sonopod_status sonopod_observers_add_arc(sonopod_observers *list, const sonopod_arc *arc);

/* Evenly spread, each with its area. */
sonopod_status sonopod_observers_add_sphere(sonopod_observers *list, const double centre[3],
                                            double radius, int64_t count);

/* A grid that spans the edges from corners[0] to corners[1] and to corners[2]. */
sonopod_status sonopod_observers_add_plane(sonopod_observers *list, const double corners[3][3],
                                           const int64_t counts[2]);

/* A line per observer, `name,x,y,z` in any ordinary spelling. */
sonopod_status sonopod_observers_read(sonopod_observers *list, const char *path);

/* The same from the bytes of such a file. */
sonopod_status sonopod_observers_parse(sonopod_observers *list, const char *bytes, int64_t size);

#ifdef __cplusplus
}
#endif
