#include "formats/wopwop_zones.h"

#include <math.h>
#include <stdlib.h>

#include "sonopod/fail.h"
#include "sonopod/motion.h"

enum { SQUARE = 4 };

static int64_t first_corner(const sonopod_surface *surface, int64_t face)
{
    return surface->points ? surface->face_offsets[face] : SQUARE * face;
}

/* `numbers` [points] are zeros before and after. */
static void gather_zone(const sonopod_surface *surface, int64_t number, int32_t *numbers,
                        int64_t *faces, int64_t *nodes, int32_t *cells, wopwop_zone *zone)
{
    *zone =
        (wopwop_zone){surface->zone_names[number], .face = faces, .node = nodes, .cells = cells};
    for (int64_t face = 0; face < surface->faces; face++) {
        if (surface->zone[face] != number)
            continue;
        const int64_t first = first_corner(surface, face), end = first_corner(surface, face + 1);
        faces[zone->faces++] = face;
        cells[zone->cell_values++] = (int32_t)(end - first);
        for (int64_t corner = end - 1; corner >= first; corner--) {
            const int64_t point = surface->points ? surface->face_vertices[corner] : corner;
            if (!numbers[point])
                nodes[zone->nodes++] = point, numbers[point] = (int32_t)zone->nodes;
            cells[zone->cell_values++] = numbers[point];
        }
    }
    for (int64_t i = 0; i < zone->nodes; i++)
        numbers[nodes[i]] = 0;
}

sonopod_status wopwop_zones_create(const sonopod_surface *surface, wopwop_zones *self)
{
    const size_t faces = (size_t)surface->faces,
                 corners = (size_t)first_corner(surface, surface->faces),
                 points = surface->points ? (size_t)surface->points : corners;
    *self = (wopwop_zones){surface,
                           .points = calloc(points, sizeof(double[3])),
                           .areas = calloc(faces, sizeof(double[3])),
                           .centres = calloc(faces, sizeof(double[3])),
                           .faces = calloc(faces, sizeof(int64_t)),
                           .nodes = calloc(corners, sizeof(int64_t)),
                           .cells = calloc(faces + corners, sizeof(int32_t))};
    int32_t *numbers = calloc(points, sizeof *numbers);
    const int ready = numbers && self->points && self->areas && self->centres && self->faces &&
                      self->nodes && self->cells;
    for (int64_t z = 0, face = 0, node = 0, cell = 0; ready && z < surface->zones; z++) {
        wopwop_zone *zone = self->zone + self->count;
        gather_zone(surface, z, numbers, self->faces + face, self->nodes + node, self->cells + cell,
                    zone);
        face += zone->faces, node += zone->nodes, cell += zone->cell_values;
        self->count += zone->faces > 0;
    }
    free(numbers);
    return ready ? SONOPOD_OK : sonopod_fail(SONOPOD_NO_MEMORY, "out of memory");
}

static double length_of(const double vector[3])
{
    return hypot(hypot(vector[0], vector[1]), vector[2]);
}

/* a x b, with the given length. */
static void across(const double a[3], const double b[3], double length, double result[3])
{
    for (int k = 0; k < 3; k++)
        result[k] = a[(k + 1) % 3] * b[(k + 2) % 3] - a[(k + 2) % 3] * b[(k + 1) % 3];
    const double own = length_of(result);
    for (int k = 0; k < 3 && own > 0; k++)
        result[k] *= length / own;
}

/* Anticlockwise from outside. Its corners turn with the body, so that none jumps between steps. */
static void place_square(const wopwop_zones *self, int64_t face, const sonopod_pose *pose)
{
    const double *own = self->surface->areas + 3 * face, *area = self->areas + 3 * face,
                 reach = sqrt(length_of(area) / 2);
    int least = 0;
    for (int k = 1; k < 3; k++)
        least = fabs(own[k]) < fabs(own[least]) ? k : least;
    const double axis[3] = {pose->rotation[0][least], pose->rotation[1][least],
                            pose->rotation[2][least]};
    double arms[2][3];
    across(area, axis, reach, arms[0]);
    across(area, arms[0], reach, arms[1]);
    for (int corner = 0; corner < SQUARE; corner++)
        for (int k = 0; k < 3; k++)
            self->points[3 * (SQUARE * face + corner) + k] =
                self->centres[3 * face + k] + (corner < 2 ? 1 : -1) * arms[corner % 2][k];
}

sonopod_status wopwop_zones_place(const wopwop_zones *self, double time)
{
    const sonopod_surface *surface = self->surface;
    const sonopod_status status =
        sonopod_surface_at(surface, time, self->centres, self->areas, NULL);
    if (status || surface->points)
        return status ? status : sonopod_surface_points_at(surface, time, self->points);
    sonopod_pose pose;
    const int several = sonopod_surface_bodies(surface) > 1;
    for (int64_t face = 0; face < surface->faces; face++) {
        if (face == 0 || several) {
            const sonopod_motion motion = sonopod_face_motion(surface, face);
            sonopod_motion_pose(&motion, time, &pose);
        }
        place_square(self, face, &pose);
    }
    return SONOPOD_OK;
}

void wopwop_zones_free(const wopwop_zones *self)
{
    free(self->points), free(self->areas), free(self->centres);
    free(self->faces), free(self->nodes), free(self->cells);
}
