#include "waves/outskirts.h"

#include <string.h>

#include "surface/vectors.h"

enum { SQUARES = 640 /* cell faces that make up the area */, MOST_CELLS = 2048, SLOTS = 4096 };
enum { ON_AXIS = 64, MOST_PUSHES = 8 };

#define CLEAR 0.99 /* of `nearest` */
#define INSIDE 0.6 /* of all directions; FW-H refuses observers from a half on */

/* One face of each cell of a grid, with the sum of the cell's area vectors. */
typedef struct {
    int64_t count;
    double centres[MOST_CELLS][3], areas[MOST_CELLS][3];
} sample;

/* A surface of many small pieces may fill too many cells. It then has no sample. */
static void take_sample(const sonopod_surface *surface, sample *self)
{
    double total = 0;
    for (int64_t i = 0; i < surface->faces; i++)
        total += face_area(surface, i);
    const double cell = sqrt(total / SQUARES);
    uint64_t keys[MOST_CELLS];
    int16_t places[SLOTS] = {0}; /* one more than a cell's place in the sample */
    self->count = 0;
    for (int64_t i = 0; cell > 0 && i < surface->faces; i++) {
        uint64_t key = 0;
        for (int k = 0; k < 3; k++) {
            const double along = (surface->centres[3 * i + k] - surface->centres[k]) / cell;
            key = (key + (uint64_t)llround(fmod(along, 1e9))) * 0x9E3779B97F4A7C15U;
        }
        uint64_t slot = (key >> 32) % SLOTS;
        while (places[slot] && keys[places[slot] - 1] != key)
            slot = (slot + 1) % SLOTS;
        if (!places[slot] && self->count == MOST_CELLS) {
            self->count = 0;
            return;
        }
        if (!places[slot]) {
            keys[self->count] = key;
            memcpy(self->centres[self->count], surface->centres + 3 * i, sizeof *self->centres);
            memset(self->areas[self->count], 0, sizeof *self->areas);
            places[slot] = (int16_t)++self->count;
        }
        double *area = self->areas[places[slot] - 1];
        add_scaled3(area, 1, surface->areas + 3 * i, area);
    }
}

static int is_inside(const sample *self, const double x[3])
{
    double share = 0, d[3];
    for (int64_t i = 0; i < self->count; i++) {
        subtract3(self->centres[i], x, d);
        const double square = dot3(d, d);
        share += dot3(self->areas[i], d) / (square * sqrt(square));
    }
    return fabs(share) > 4 * M_PI * INSIDE;
}

/* Moves x away from its nearest face, again and again. Returns whether it ends outside them all. */
static int push_clear(const sample *self, double nearest, double x[3])
{
    for (int push = 0; push < MOST_PUSHES; push++) {
        double least = INFINITY, d[3];
        int64_t face = 0;
        for (int64_t i = 0; i < self->count; i++) {
            subtract3(x, self->centres[i], d);
            if (dot3(d, d) < least)
                least = dot3(d, d), face = i;
        }
        if (least >= pow(CLEAR * nearest, 2))
            return !is_inside(self, x);
        subtract3(x, self->centres[face], d);
        unit3(d, d);
        add_scaled3(self->centres[face], nearest, d, x);
    }
    return 0;
}

int64_t find_outskirts(const sonopod_surface *surface, double nearest, const double point[3],
                       const double axis[3], double (*xyz)[3])
{
    sample faces;
    take_sample(surface, &faces);
    const double length = surface_reach(surface, point) + nearest;
    int64_t count = 0;
    for (int i = 0; faces.count > 0 && i < ON_AXIS; i++) {
        add_scaled3(point, length * (2.0 * i / (ON_AXIS - 1) - 1), axis, xyz[count]);
        count += push_clear(&faces, nearest, xyz[count]);
    }
    /* In turn along the normal, against it, and some other way, which finds the edges. */
    const int64_t tries = faces.count > 0 ? MOST_OUTSKIRTS - ON_AXIS : 0;
    for (int64_t i = 0; i < tries; i++) {
        const int64_t face = i * faces.count / tries;
        double way[3];
        unit3(faces.areas[face], way);
        if (i % 3 == 2)
            sphere_direction(i * 389 % tries, tries, way);
        add_scaled3(faces.centres[face], i % 3 == 1 ? -nearest : nearest, way, xyz[count]);
        count += push_clear(&faces, nearest, xyz[count]);
    }
    return count;
}
