#include "model/layout_surface.h"

#include <math.h>
#include <string.h>

#include "surface/path.h"
#include "waves/parts.h"

void round_geometry(const sonopod_surface *surface, const double middle[3], float *stored)
{
    for (int k = 0; k < 3; k++)
        for (int64_t i = 0; i < surface->faces; i++) {
            stored[k * surface->faces + i] = (float)(surface->centres[3 * i + k] - middle[k]);
            stored[(k + 3) * surface->faces + i] = (float)surface->areas[3 * i + k];
        }
}

sonopod_status set_geometry(const float *stored, layout *self)
{
    const int64_t faces = self->surface.faces;
    double *centres = (double *)self->surface.centres, *areas = (double *)self->surface.areas;
    for (int k = 0; k < 3; k++)
        for (int64_t i = 0; i < faces; i++) {
            centres[3 * i + k] = self->middle[k] + stored[k * faces + i];
            areas[3 * i + k] = stored[(k + 3) * faces + i];
        }
    return sonopod_surface_validate(&self->surface);
}

int refines_centres(const layout *self)
{
    return has_stream(self, ACOUSTIC) && !is_whitened(self) && self->nearest > 0;
}

#define REFINEMENT 0x1p-31 /* of a stored coordinate */

void find_refinement(const double *centres, const float *stored, const layout *self, int8_t *fine)
{
    const int64_t faces = self->surface.faces;
    for (int64_t c = 0; c < 3 * faces; c++) {
        const double rest =
            centres[3 * (c % faces) + c / faces] - self->middle[c / faces] - stored[c];
        fine[c] =
            (int8_t)(stored[c] ? fmax(-127, fmin(rint(rest / (REFINEMENT * stored[c])), 127)) : 0);
    }
}

void refine_centres(const float *stored, const int8_t *fine, layout *self)
{
    const int64_t faces = self->surface.faces;
    for (int64_t c = 0; c < 3 * faces; c++)
        ((double *)self->surface.centres)[3 * (c % faces) + c / faces] +=
            REFINEMENT * stored[c] * fine[c];
}

static double total_area(const sonopod_surface *surface)
{
    double total = 0;
    for (int64_t i = 0; i < surface->faces; i++)
        total += face_area(surface, i);
    return total;
}

sonopod_status set_tiles(pool *memory, const int32_t *tile_of, layout *self)
{
    const int64_t faces = self->surface.faces;
    TRY(tiles_index(memory, &self->surface, tile_of, &self->tiles));
    self->weights = NEW(memory, faces, float);
    self->emitters = NEW(memory, self->tiles.count, whitening);
    TRY(pool_status(memory));
    const double total = total_area(&self->surface);
    for (int64_t i = 0; i < faces; i++) {
        const double share =
            face_area(&self->surface, self->tiles.faces[i]) * (double)faces / total;
        self->weights[i] = total > 0 ? (float)sqrt(fmax(share, 1e-6)) : 1;
    }
    for (int64_t t = 0; t < self->tiles.count; t++)
        self->emitters[t].faces = tile_size(&self->tiles, t);
    return SONOPOD_OK;
}

/* Large tiles share more modes and have fewer edges, but the cost of a face grows with the tile's
 * equivalent sources. So a tile of sound alone spans about this many square wavelengths. Fields
 * keep every face, and so have small tiles. So has a run that is planned for few samples: in its
 * short windows the longer modes would cost more than they save. */
#define TILE_AREA 13
enum { FEW_PLANNED_SAMPLES = 800 };

static int64_t faces_per_tile(const layout *self, double duration)
{
    const int is_short = duration > 0 && duration < FEW_PLANNED_SAMPLES * self->step;
    const double phase =
        self->range.highest * sqrt(total_area(&self->surface) / (double)self->surface.faces);
    if (is_whitened(self) && self->streams == SONOPOD_BIT(ACOUSTIC) && !has_waves(self) &&
        !is_short)
        return (int64_t)fmax(SMALL_TILE_FACES / 2.0,
                             fmin(TILE_AREA * pow(2 * M_PI / phase, 2), MAX_TILE_FACES));
    return is_whitened(self) && phase < 1 ? SMALL_TILE_FACES : SMALL_TILE_FACES / 2;
}

int may_have_waves(const layout *self)
{
    const sonopod_symmetry *symmetry = &self->surface.symmetry;
    return is_whitened(self) && norm3(symmetry->extrusion) == 0 && symmetry->wedge == 0;
}

/* No tile lies in two of the waves' parts. */
static sonopod_status cut_parts(pool *scratch, double duration, int32_t *tile_of, layout *self)
{
    const green_function green = layout_green(self);
    wave_plan *plan = &self->waves;
    sonopod_surface parts = self->surface;
    int32_t *part_of = NEW(scratch, parts.faces, int32_t);
    TRY(pool_status(scratch));
    if (may_have_waves(self))
        TRY(choose_parts(
            &(wave_setting){&self->surface, &green, self->step, self->nearest, self->tolerance},
            part_of, plan));
    if (has_waves(self))
        parts.zone = part_of, parts.zones = plan->parts;
    TRY(tiles_bisect(&parts, faces_per_tile(self, duration), tile_of));
    int64_t ends[MOST_PARTS + 1] = {0};
    for (int64_t i = 0; has_waves(self) && i < parts.faces; i++)
        ends[part_of[i] + 1] = max64(ends[part_of[i] + 1], tile_of[i] + 1);
    for (int64_t p = 0; p < plan->parts; p++)
        plan->part[p].tiles = ends[p + 1] - ends[p];
    return SONOPOD_OK;
}

static sonopod_status cut_surface(pool *memory, pool *scratch, double duration, layout *self)
{
    float *stored = NEW(scratch, 6 * self->surface.faces, float);
    int32_t *tile_of = NEW(scratch, self->surface.faces, int32_t);
    int8_t *fine = NEW(scratch, 3 * self->surface.faces, int8_t);
    TRY(pool_status(scratch));
    round_geometry(&self->surface, self->middle, stored);
    if (refines_centres(self))
        find_refinement(self->surface.centres, stored, self, fine);
    TRY(set_geometry(stored, self));
    refine_centres(stored, fine, self);
    TRY(cut_parts(scratch, duration, tile_of, self));
    return set_tiles(memory, tile_of, self);
}

sonopod_status layout_set_surface(pool *memory, const sonopod_surface *surface, double duration,
                                  layout *self)
{
    sonopod_surface own = *surface;
    own.motion = motion_formula(&own.motion);
    own.motion.unsteady |= surface->motion.knots > 0;
    TRY(surface_copy(memory, &own, &self->surface));
    pool scratch = {0};
    const sonopod_status status = cut_surface(memory, &scratch, duration, self);
    pool_free(&scratch);
    return status;
}

sonopod_status layout_take_over(pool *memory, const layout *stored, layout *self)
{
    const layout planned = *self;
    const size_t faces = (size_t)stored->surface.faces;
    const int64_t tiles = stored->tiles.count;
    *self = *stored;
    self->no_acoustics = planned.no_acoustics;
    self->surface = planned.surface;
    self->surface.motion = motion_formula(&stored->surface.motion);
    self->surface.symmetry = stored->surface.symmetry;
    memcpy((double *)self->surface.centres, stored->surface.centres, faces * sizeof(double[3]));
    memcpy((double *)self->surface.areas, stored->surface.areas, faces * sizeof(double[3]));
    self->weights = memcpy(planned.weights, stored->weights, faces * sizeof(float));
    self->tiles.faces = memcpy(planned.tiles.faces, stored->tiles.faces, faces * sizeof(int64_t));
    self->tiles.offsets = pool_copy(memory, stored->tiles.offsets, tiles + 1, sizeof(int64_t));
    self->emitters = pool_copy(memory, stored->emitters, tiles, sizeof(whitening));
    for (whitening *tile = self->emitters; tile && tile < self->emitters + tiles; tile++)
        if (tile->pivots)
            tile->pivots = pool_copy(memory, tile->pivots, tile->rank, sizeof *tile->pivots);
    return pool_status(memory);
}
