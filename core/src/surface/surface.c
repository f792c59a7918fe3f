#include "surface/surface.h"

#include <math.h>
#include <string.h>

#include "surface/bodies.h"
#include "surface/path.h"

double surface_reach(const sonopod_surface *surface, const double middle[3])
{
    double farthest = 0;
    for (int64_t i = 0; i < surface->faces; i++) {
        const double *y = surface->centres + 3 * i;
        const double offset[3] = {y[0] - middle[0], y[1] - middle[1], y[2] - middle[2]};
        farthest = fmax(farthest, dot3(offset, offset));
    }
    return sqrt(farthest);
}

void sonopod_surface_extent(const sonopod_surface *surface, double middle[3], double *radius)
{
    for (int k = 0; k < 3; k++) {
        double low = INFINITY, high = -INFINITY;
        for (int64_t i = 0; i < surface->faces; i++) {
            low = fmin(low, surface->centres[3 * i + k]);
            high = fmax(high, surface->centres[3 * i + k]);
        }
        middle[k] = (low + high) / 2;
    }
    *radius = surface_reach(surface, middle);
}

/* Lengths and areas beyond this overflow single precision once squared. */
static sonopod_status check_vectors(const char *name, const double *values, int64_t count)
{
    for (int64_t i = 0; i < 3 * count; i++)
        if (!(fabs(values[i]) < 1e15))
            return FAIL(SONOPOD_BAD_INPUT, "the surface's %s %lld holds the value %g", name,
                        (long long)(i / 3), values[i]);
    return SONOPOD_OK;
}

static sonopod_status check_polygons(const sonopod_surface *surface)
{
    TRY(check_vectors("point", surface->point_xyz, surface->points));
    const int64_t *offsets = surface->face_offsets;
    if (offsets[0] != 0)
        return FAIL(SONOPOD_BAD_INPUT, "face_offsets must begin with 0");
    for (int64_t i = 0; i < surface->faces; i++)
        if (offsets[i + 1] < offsets[i] + 3 || offsets[i + 1] > 16LL * SONOPOD_MAX_FACES)
            return FAIL(SONOPOD_BAD_INPUT, "face_offsets gives face %lld no polygon", (long long)i);
    for (int64_t i = 0; i < offsets[surface->faces]; i++)
        if (surface->face_vertices[i] < 0 || surface->face_vertices[i] >= surface->points)
            return FAIL(SONOPOD_BAD_INPUT, "face_vertices names point %lld of %lld",
                        (long long)surface->face_vertices[i], (long long)surface->points);
    return SONOPOD_OK;
}

sonopod_status sonopod_surface_validate(const sonopod_surface *surface)
{
    if (surface->faces < 1 || surface->faces > SONOPOD_MAX_FACES)
        return FAIL(SONOPOD_BAD_INPUT, "the surface has %lld faces; it needs 1 to %d",
                    (long long)surface->faces, SONOPOD_MAX_FACES);
    if (surface->zones < 1 || surface->zones > SONOPOD_MAX_ZONES)
        return FAIL(SONOPOD_BAD_INPUT, "the surface has %lld zones; it needs 1 to %d",
                    (long long)surface->zones, SONOPOD_MAX_ZONES);
    for (int64_t z = 0; z < surface->zones; z++)
        if (strlen(surface->zone_names[z]) > SONOPOD_MAX_NAME)
            return FAIL(SONOPOD_BAD_INPUT, "the name of zone %lld is longer than %d bytes",
                        (long long)z, SONOPOD_MAX_NAME);
    for (int64_t z = 0; surface->cell_sizes && z < surface->zones; z++)
        if (!(surface->cell_sizes[z] >= 0 && surface->cell_sizes[z] < 1e15))
            return FAIL(SONOPOD_BAD_INPUT, "the cell size of zone %lld is %g m", (long long)z,
                        surface->cell_sizes[z]);
    for (int64_t i = 0; i < surface->faces; i++)
        if (surface->zone[i] < 0 || surface->zone[i] >= surface->zones)
            return FAIL(SONOPOD_BAD_INPUT, "face %lld is in zone %d of %lld", (long long)i,
                        surface->zone[i], (long long)surface->zones);
    if (surface->solid && surface->volume)
        return FAIL(SONOPOD_BAD_INPUT, "the surface cannot be both a wall and a volume");
    TRY(check_vectors("face centre", surface->centres, surface->faces));
    TRY(check_vectors("area vector", surface->areas, surface->faces));
    TRY(check_vectors("origin of motion", surface->motion.origin, 1));
    TRY(check_vectors("angular velocity", surface->motion.omega, 1));
    TRY(check_vectors("velocity", surface->motion.velocity, 1));
    TRY(path_validate(&surface->motion));
    TRY(bodies_validate(surface));
    TRY(sonopod_symmetry_validate(&surface->symmetry));
    return surface->points > 0 ? check_polygons(surface) : SONOPOD_OK;
}

sonopod_status sonopod_medium_validate(const sonopod_medium *medium)
{
    if (!(medium->c0 > 0 && isfinite(medium->c0)))
        return FAIL(SONOPOD_BAD_INPUT, "c0 is %g; it must be positive", medium->c0);
    if (!(medium->rho0 > 0 && isfinite(medium->rho0)))
        return FAIL(SONOPOD_BAD_INPUT, "rho0 is %g; it must be positive", medium->rho0);
    if (!isfinite(medium->p0))
        return FAIL(SONOPOD_BAD_INPUT, "p0 is %g; it must be finite", medium->p0);
    const double mach = sqrt(dot3(medium->U0, medium->U0)) / medium->c0;
    if (!(mach < 1))
        return FAIL(SONOPOD_BAD_INPUT, "U0 is Mach %g; the mean flow must be subsonic", mach);
    return SONOPOD_OK;
}

sonopod_status surface_copy(pool *memory, const sonopod_surface *from, sonopod_surface *to)
{
    *to = *from;
    to->motion.path =
        pool_copy(memory, from->motion.path, from->motion.knots, sizeof(sonopod_knot));
    to->motion.unsteady |= from->deformation && motion_stands_still(&from->motion);
    to->deformation = NULL, to->bodies = NULL;
    to->centres = pool_copy(memory, from->centres, 3 * from->faces, sizeof(double));
    to->areas = pool_copy(memory, from->areas, 3 * from->faces, sizeof(double));
    to->zone = pool_copy(memory, from->zone, from->faces, sizeof(int32_t));
    if (from->cell_sizes)
        to->cell_sizes = pool_copy(memory, from->cell_sizes, from->zones, sizeof(double));
    const char **names = NEW(memory, from->zones, const char *);
    for (int64_t z = 0; names && z < from->zones; z++)
        names[z] = pool_format(memory, "%s", from->zone_names[z]);
    to->zone_names = names;
    if (from->points > 0) {
        to->point_xyz = pool_copy(memory, from->point_xyz, 3 * from->points, sizeof(double));
        to->face_offsets = pool_copy(memory, from->face_offsets, from->faces + 1, sizeof(int64_t));
        to->face_vertices = pool_copy(memory, from->face_vertices, from->face_offsets[from->faces],
                                      sizeof(int64_t));
    }
    return pool_status(memory);
}

double face_area(const sonopod_surface *surface, int64_t face)
{
    return sqrt(dot3(surface->areas + 3 * face, surface->areas + 3 * face));
}

double surface_area(const sonopod_surface *surface)
{
    double total = 0;
    for (int64_t face = 0; face < surface->faces; face++)
        total += face_area(surface, face);
    return total;
}

void sphere_direction(int64_t index, int64_t count, double direction[3])
{
    const double z = 1 - (2 * (double)index + 1) / (double)count;
    const double angle = (double)index * M_PI * (3 - sqrt(5));
    direction[0] = sqrt(1 - z * z) * cos(angle);
    direction[1] = sqrt(1 - z * z) * sin(angle);
    direction[2] = z;
}
