#include "findings/resolution.h"

#include "fwh/scene.h"
#include "surface/motion.h"
#include "surface/polygons.h"

/* By the polygon if there is one, since an averaged cap's area vectors are weighted. A sliver
 * counts with half its length. */
static double face_size(const sonopod_surface *surface, int64_t face)
{
    if (!surface->points)
        return face_width(surface, face);
    double centre[3] = {0}, area[3] = {0}, line[3], side[3], longest = 0;
    measure_face(surface, face, centre, area);
    unit3(surface->symmetry.extrusion, line);
    for (int64_t c = 0; c < face_corners(surface, face); c++) {
        subtract3(face_point(surface, face, c + 1), face_point(surface, face, c), side);
        across3(side, line, side);
        longest = fmax(longest, dot3(side, side));
    }
    const sonopod_surface alone = {.areas = area, .symmetry = surface->symmetry};
    return fmax(face_width(&alone, 0), sqrt(longest) / 2);
}

int64_t find_resolution(const sonopod_surface *surface, const sonopod_medium *medium,
                        const double *zone_weights, sonopod_findings *findings)
{
    /* The error of a sum over faces grows with the square of their size. */
    double areas[SONOPOD_MAX_ZONES] = {0}, squares[SONOPOD_MAX_ZONES] = {0}, flight[3];
    for (int64_t i = 0; i < surface->faces; i++) {
        const double area = face_area(surface, i), size = area > 0 ? face_size(surface, i) : 0;
        areas[surface->zone[i]] += area;
        squares[surface->zone[i]] += area * size * size;
    }
    /* Waves that run against the flow are the shortest. */
    motion_flight(&surface->motion, flight);
    const double speed = medium->c0 - distance3(medium->U0, flight);
    int64_t worst = 0;
    findings->zones = surface->zones;
    findings->resolved = INFINITY;
    for (int64_t z = 0; z < surface->zones; z++) {
        const int sized = !surface->solid && surface->cell_sizes && surface->cell_sizes[z] > 0;
        const double cell = sized ? surface->cell_sizes[z] : NAN,
                     face = areas[z] > 0 ? sqrt(squares[z] / areas[z]) : NAN;
        const sonopod_zone_findings zone = {cell, speed / (CELLS_TO_A_WAVE * cell), face,
                                            speed / (FACES_TO_A_WAVE * face), NAN};
        const double resolved = fmin(zone.cells_resolve, zone.faces_resolve);
        if ((!zone_weights || zone_weights[z] != 0) && resolved < findings->resolved)
            findings->resolved = resolved, worst = z;
        findings->zone[z] = zone;
    }
    return worst;
}
