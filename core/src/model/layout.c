#include "model/layout.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "signal/lapped.h"
#include "surface/path.h"
#include "surface/symmetry.h"
#include "waves/parts.h"

enum { MAX_TEXT = 4096, UNSTEADY = 4, SIZED = 8 /* these two are added to the kind of surface */ };

int is_whitened(const layout *self)
{
    return has_stream(self, ACOUSTIC) && !sonopod_surface_moves(&self->surface);
}

void place_pivots(const layout *self, int64_t tile, double *xyz)
{
    const whitening *emitters = &self->emitters[tile];
    for (int64_t i = 0; i < emitters->rank; i++)
        memcpy(xyz + 3 * i,
               self->surface.centres + 3 * tile_faces(&self->tiles, tile)[emitters->pivots[i]],
               sizeof(double[3]));
}

int has_reference(const layout *self, int stream)
{
    return has_stream(self, stream) && !(stream == ACOUSTIC && is_whitened(self));
}

/* The promise is for observers that travel with the surface. */
static green_function layout_green(const layout *self)
{
    double flight[3];
    motion_flight(&self->surface.motion, flight);
    return green_free_field(&self->medium, flight);
}

sonopod_status layout_body(pool *memory, const layout *self, green_function *green)
{
    const green_function own = layout_green(self);
    return green_of_body(memory, &self->surface, &self->medium, own.observer_velocity, self->fmax,
                         self->nearest, green);
}

sonopod_status hold_near_sentinels(pool *memory, layout *self)
{
    return hold_surface(memory, self->middle, self->radius, &self->surface);
}

const int32_t *tile_bodies(const layout *self, int64_t tile, int32_t *room)
{
    for (int i = 0; self->surface.bodies && i < tile_size(&self->tiles, tile); i++)
        room[i] = body_of(&self->surface, tile_faces(&self->tiles, tile)[i]);
    return self->surface.bodies ? room : NULL;
}

sonopod_status layout_radiator(const layout *self, int64_t count, const double *xyz,
                               radiator **created)
{
    /* Any moving surface may come to stray, and the delays must not change when it does. */
    const sonopod_deformation stray = {.reach = 2 * self->radius};
    sonopod_surface planned = self->surface;
    planned.motion = motion_formula(&planned.motion);
    planned.bodies = NULL;
    planned.deformation = planned.motion.unsteady ? &stray : NULL;
    emitter_bounds bounds = {.radius = self->radius,
                             .motion = self->surface.motion,
                             .slack = sonopod_surface_moves(&planned) ? stray.reach : 0,
                             .speed = deformation_speed(&self->surface),
                             .confined = 1,
                             .bodies = self->surface.bodies ? &self->surface : NULL,
                             .surface = &planned,
                             .end = INFINITY};
    memcpy(bounds.middle, self->middle, sizeof bounds.middle);
    pool memory = {0};
    green_function green;
    sonopod_status status = layout_body(&memory, self, &green);
    if (!status)
        status = radiator_create(&green, &bounds, self->step, count, xyz, created);
    pool_free(&memory);
    return status;
}

double layout_spreading(const layout *self, const double x[3])
{
    const double distance = distance3(x, self->middle);
    return norm3(self->surface.symmetry.extrusion) > 0 ? sqrt(distance * self->radius) : distance;
}

int64_t sound_reach(const layout *shape)
{
    const green_function green = layout_green(shape);
    const double slowest = fmax(green_slowest_speed(&green), 0);
    return (int64_t)fmin(ceil(shape->radius / (slowest * shape->step)), 1e12) + 1;
}

int64_t stream_tiles(const layout *self, int stream)
{
    return stream == WAVES ? plan_first_block(&self->waves, self->waves.parts) : self->tiles.count;
}

int coded_size(const layout *self, int stream, int64_t tile)
{
    if (stream == WAVES)
        return (int)plan_block(&self->waves, tile).rows;
    const int whitened = stream == ACOUSTIC && is_whitened(self);
    return stream_components(stream) *
           (whitened ? self->emitters[tile].rank : tile_size(&self->tiles, tile));
}

int step_groups(const layout *self, int stream)
{
    return stream == ACOUSTIC || stream == WAVES ? (int)self->surface.zones : 1;
}

int step_group(const layout *self, int stream, int64_t tile)
{
    if (stream == WAVES)
        return (int)self->waves.part[plan_block(&self->waves, tile).part].zone;
    return stream == ACOUSTIC ? self->surface.zone[*tile_faces(&self->tiles, tile)] : 0;
}

double ambient(const layout *self, int stream, int component)
{
    const sonopod_medium *medium = &self->medium;
    if (stream == SONOPOD_U)
        return medium->U0[component];
    return stream == SONOPOD_P ? medium->p0 : stream == SONOPOD_RHO ? medium->rho0 : 0;
}

/* stored [6][faces]: the centres from the middle, then the areas. */
static void round_geometry(const sonopod_surface *surface, const double middle[3], float *stored)
{
    for (int k = 0; k < 3; k++)
        for (int64_t i = 0; i < surface->faces; i++) {
            stored[k * surface->faces + i] = (float)(surface->centres[3 * i + k] - middle[k]);
            stored[(k + 3) * surface->faces + i] = (float)surface->areas[3 * i + k];
        }
}

/* Fills the surface's centres and areas, which are the layout's own. */
static sonopod_status set_geometry(const float *stored, layout *self)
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

/* Equal blades cancel to less than single precision, so their centres get eight more bits. Format 1
 * lacks those. */
static int refines_centres(const layout *self)
{
    return has_stream(self, ACOUSTIC) && !is_whitened(self) && self->nearest > 0;
}

#define REFINEMENT 0x1p-31 /* of a stored coordinate */

/* fine [3][faces]: what `stored` lacks of the centres. */
static void find_refinement(const double *centres, const float *stored, const layout *self,
                            int8_t *fine)
{
    const int64_t faces = self->surface.faces;
    for (int64_t c = 0; c < 3 * faces; c++) {
        const double rest =
            centres[3 * (c % faces) + c / faces] - self->middle[c / faces] - stored[c];
        fine[c] =
            (int8_t)(stored[c] ? fmax(-127, fmin(rint(rest / (REFINEMENT * stored[c])), 127)) : 0);
    }
}

static void refine_centres(const float *stored, const int8_t *fine, layout *self)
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

static sonopod_status set_tiles(pool *memory, const int32_t *tile_of, layout *self)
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
 * keep every face, and so have small tiles. */
#define TILE_AREA 13

static int64_t faces_per_tile(const layout *self)
{
    const double phase =
        self->range.highest * sqrt(total_area(&self->surface) / (double)self->surface.faces);
    if (is_whitened(self) && self->streams == SONOPOD_BIT(ACOUSTIC) && !has_waves(self))
        return (int64_t)fmax(SMALL_TILE_FACES / 2.0,
                             fmin(TILE_AREA * pow(2 * M_PI / phase, 2), MAX_TILE_FACES));
    return is_whitened(self) && phase < 1 ? SMALL_TILE_FACES : SMALL_TILE_FACES / 2;
}

/* A 2-D mesh's lines and a wedge's many images keep equivalent sources. */
static int may_have_waves(const layout *self)
{
    const sonopod_symmetry *symmetry = &self->surface.symmetry;
    return is_whitened(self) && norm3(symmetry->extrusion) == 0 && symmetry->wedge == 0;
}

/* No tile lies in two of the waves' parts. */
static sonopod_status cut_parts(pool *scratch, int32_t *tile_of, layout *self)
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
    TRY(tiles_bisect(&parts, faces_per_tile(self), tile_of));
    int64_t ends[MOST_PARTS + 1] = {0};
    for (int64_t i = 0; has_waves(self) && i < parts.faces; i++)
        ends[part_of[i] + 1] = max64(ends[part_of[i] + 1], tile_of[i] + 1);
    for (int64_t p = 0; p < plan->parts; p++)
        plan->part[p].tiles = ends[p + 1] - ends[p];
    return SONOPOD_OK;
}

static sonopod_status cut_surface(pool *memory, pool *scratch, layout *self)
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
    TRY(cut_parts(scratch, tile_of, self));
    return set_tiles(memory, tile_of, self);
}

sonopod_status layout_set_surface(pool *memory, const sonopod_surface *surface, layout *self)
{
    sonopod_surface own = *surface;
    own.motion = motion_formula(&own.motion);
    own.motion.unsteady |= surface->motion.knots > 0;
    TRY(surface_copy(memory, &own, &self->surface));
    pool scratch = {0};
    const sonopod_status status = cut_surface(memory, &scratch, self);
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

static void put_text(bytes *out, const char *text)
{
    put_block(out, text, text ? (int64_t)strnlen(text, MAX_TEXT) : 0);
}

static const char *get_text(cursor *in, pool *memory)
{
    const cursor text = get_block(in);
    in->failed |= text.left > MAX_TEXT;
    return pool_format(memory, "%.*s", in->failed ? 0 : (int)text.left,
                       text.next ? (const char *)text.next : "");
}

static void put_labels(bytes *out, const sonopod_label *labels)
{
    for (int field = 0; field < SONOPOD_FIELDS; field++) {
        put_text(out, labels[field].name);
        put_text(out, labels[field].unit);
    }
}

static void get_labels(cursor *in, pool *memory, sonopod_label *labels)
{
    for (int field = 0; field < SONOPOD_FIELDS; field++) {
        const char *name = get_text(in, memory), *unit = get_text(in, memory);
        snprintf(labels[field].name, SONOPOD_LABEL_SIZE, "%s", name ? name : "");
        snprintf(labels[field].unit, SONOPOD_LABEL_SIZE, "%s", unit ? unit : "");
    }
}

/* Nothing if the surface stands alone, and no unused mirror. */
static void put_symmetry(bytes *out, const sonopod_symmetry *symmetry)
{
    const int alone = !symmetries_differ(symmetry, &(sonopod_symmetry){0}, (double[3]){0}, 1, 0);
    put_block(
        out, symmetry,
        alone ? 0 : (const char *)(symmetry->mirror + symmetry->mirrors) - (const char *)symmetry);
}

static void get_symmetry(cursor *in, sonopod_symmetry *symmetry)
{
    cursor stored = get_block(in);
    in->failed |= stored.left > (int64_t)sizeof *symmetry;
    if (!in->failed && stored.left > 0)
        get(&stored, symmetry, stored.left);
}

static void put_surface(bytes *out, const layout *self)
{
    const sonopod_surface *surface = &self->surface;
    put_count(out, surface->faces);
    put_count(out, surface->zones);
    put_count(out, surface->points);
    put_count(out, (surface->solid != 0) + 2 * (surface->volume != 0) +
                       UNSTEADY * (surface->motion.unsteady != 0) +
                       SIZED * (surface->cell_sizes != NULL));
    put(out, &surface->motion, offsetof(sonopod_motion, unsteady));
    for (int64_t z = 0; z < surface->zones; z++)
        put_text(out, surface->zone_names[z]);
    if (surface->cell_sizes)
        put_packed(out, surface->cell_sizes, surface->zones, sizeof(double));
    put_packed(out, surface->zone, surface->faces, sizeof(int32_t));
    if (surface->points > 0) {
        put_packed(out, surface->point_xyz, 3 * surface->points, sizeof(double));
        put_packed(out, surface->face_offsets, surface->faces + 1, sizeof(int64_t));
        put_packed(out, surface->face_vertices, surface->face_offsets[surface->faces],
                   sizeof(int64_t));
    }
    pool scratch = {0};
    float *stored = NEW(&scratch, 6 * surface->faces, float);
    int32_t *tile_of = NEW(&scratch, surface->faces, int32_t);
    int8_t *fine = NEW(&scratch, 3 * surface->faces, int8_t);
    out->failed |= scratch.failed;
    if (!scratch.failed) {
        round_geometry(surface, self->middle, stored);
        for (int64_t t = 0; t < self->tiles.count; t++)
            for (int i = 0; i < tile_size(&self->tiles, t); i++)
                tile_of[tile_faces(&self->tiles, t)[i]] = (int32_t)t;
        put_packed(out, stored, 6 * surface->faces, sizeof(float));
        put_packed(out, tile_of, surface->faces, sizeof(int32_t));
        find_refinement(surface->centres, stored, self, fine);
        if (refines_centres(self))
            put_packed(out, fine, 3 * surface->faces, 1);
    }
    pool_free(&scratch);
}

static sonopod_status layout_status(const cursor *in, const pool *memory)
{
    TRY(pool_status(memory));
    return in->failed ? FAIL(SONOPOD_BAD_FILE, "its description is damaged") : SONOPOD_OK;
}

static sonopod_status get_geometry(cursor *in, pool *memory, pool *scratch, layout *self)
{
    sonopod_surface *surface = &self->surface;
    const float *stored = get_packed(in, scratch, 6 * surface->faces, sizeof(float));
    const int32_t *tile_of = get_packed(in, scratch, surface->faces, sizeof(int32_t));
    const int8_t *fine =
        refines_centres(self) ? get_packed(in, scratch, 3 * surface->faces, 1) : NULL;
    TRY(layout_status(in, scratch));
    surface->centres = NEW(memory, 3 * surface->faces, double);
    surface->areas = NEW(memory, 3 * surface->faces, double);
    TRY(pool_status(memory));
    TRY(set_geometry(stored, self));
    if (fine)
        refine_centres(stored, fine, self);
    return set_tiles(memory, tile_of, self);
}

static sonopod_status get_surface(cursor *in, pool *memory, layout *self)
{
    sonopod_surface *surface = &self->surface;
    surface->faces = get_count(in, SONOPOD_MAX_FACES);
    surface->zones = get_count(in, SONOPOD_MAX_ZONES);
    surface->points = get_count(in, 16LL * SONOPOD_MAX_FACES);
    const int64_t kind = get_count(in, SIZED + UNSTEADY + 2);
    surface->solid = (kind & 1) != 0;
    surface->volume = (kind & 2) != 0;
    surface->motion.unsteady = (kind & UNSTEADY) != 0;
    get(in, &surface->motion, offsetof(sonopod_motion, unsteady));
    const char **names = NEW(memory, surface->zones, const char *);
    for (int64_t z = 0; names && z < surface->zones; z++)
        names[z] = get_text(in, memory);
    surface->zone_names = names;
    if (kind & SIZED)
        surface->cell_sizes = get_packed(in, memory, surface->zones, sizeof(double));
    surface->zone = get_packed(in, memory, surface->faces, sizeof(int32_t));
    if (surface->points > 0) {
        surface->point_xyz = get_packed(in, memory, 3 * surface->points, sizeof(double));
        surface->face_offsets = get_packed(in, memory, surface->faces + 1, sizeof(int64_t));
        TRY(layout_status(in, memory));
        const int64_t vertices = surface->face_offsets[surface->faces];
        in->failed |= vertices < 0 || vertices > 16LL * SONOPOD_MAX_FACES;
        surface->face_vertices = get_packed(in, memory, in->failed ? 0 : vertices, sizeof(int64_t));
    }
    TRY(layout_status(in, memory));
    pool scratch = {0};
    const sonopod_status status = get_geometry(in, memory, &scratch, self);
    pool_free(&scratch);
    return status;
}

void put_layout(bytes *out, const layout *self)
{
    put_double(out, self->step);
    put_double(out, self->fmax);
    put_double(out, self->tolerance);
    put_double(out, self->field_tolerance);
    put_count(out, self->streams);
    put_text(out, self->no_acoustics);
    put(out, &self->medium, sizeof self->medium);
    put(out, self->middle, sizeof self->middle);
    put_double(out, self->radius);
    put_double(out, self->range.lowest);
    put_double(out, self->range.highest);
    put_double(out, self->nearest);
    put(out, self->proof_xyz, sizeof self->proof_xyz);
    put(out, self->proof_delays, sizeof self->proof_delays);
    put_labels(out, self->labels);
    put_symmetry(out, &self->surface.symmetry);
    put_surface(out, self);
    put_plan(out, &self->waves);
}

static int pivot_bytes(const whitening *tile)
{
    return tile->faces > SMALL_TILE_FACES ? 2 : 1;
}

void put_pivots(bytes *out, const whitening *tile)
{
    put_count(out, (int64_t)tile->rank * pivot_bytes(tile));
    for (int i = 0; i < tile->rank; i++)
        put(out, &tile->pivots[i], pivot_bytes(tile));
}

static void get_pivots(cursor *in, pool *memory, whitening *tile)
{
    cursor stored = get_block(in);
    const int64_t rank = stored.left / pivot_bytes(tile);
    in->failed |= rank < 1 || rank > tile->faces;
    tile->rank = in->failed ? 0 : (int)rank;
    uint16_t *pivots = NEW(memory, tile->rank, uint16_t);
    for (int i = 0; pivots && i < tile->rank; i++) {
        get(&stored, &pivots[i], pivot_bytes(tile));
        in->failed |= pivots[i] >= tile->faces;
    }
    tile->pivots = pivots;
}

sonopod_status get_layout(cursor *in, int version, pool *memory, layout *self)
{
    self->step = get_double(in);
    self->fmax = get_double(in);
    self->tolerance = get_double(in);
    self->field_tolerance = get_double(in);
    self->streams = (unsigned)get_count(in, SONOPOD_BIT(WAVES) - 1);
    const char *reason = get_text(in, memory);
    self->no_acoustics = has_stream(self, ACOUSTIC) ? NULL : reason;
    get(in, &self->medium, sizeof self->medium);
    get(in, self->middle, sizeof self->middle);
    self->radius = get_double(in);
    self->range.lowest = get_double(in);
    self->range.highest = get_double(in);
    self->range.nearest = self->nearest = version > 1 ? get_double(in) : 0;
    in->failed |= version > 1 && !(self->nearest > 0 && isfinite(self->nearest));
    get(in, self->proof_xyz, sizeof self->proof_xyz);
    get(in, self->proof_delays, sizeof self->proof_delays);
    if (version > 1) {
        get_labels(in, memory, self->labels);
        get_symmetry(in, &self->surface.symmetry);
    }
    in->failed |= !(self->step > 1e-30 && self->step < 1e30 && self->fmax * self->step > 1e-8 &&
                    self->fmax * self->step < 0.5 && self->radius > 0 && self->streams);
    TRY(layout_status(in, memory));
    TRY(sonopod_medium_validate(&self->medium));
    TRY(get_surface(in, memory, self));
    if (version > 1)
        get_plan(in, self->surface.zones, self->tiles.count, &self->waves);
    in->failed |= has_waves(self) && !may_have_waves(self);
    for (int64_t t = 0; is_whitened(self) && t < self->tiles.count; t++)
        get_pivots(in, memory, &self->emitters[t]);
    return layout_status(in, memory);
}

double summary_field_error(const summary *self, int field, int derivative)
{
    const double energy = self->energy[field][derivative];
    return energy > 0 ? sqrt(self->error[field][derivative] / energy) : 0;
}

double summary_ratio(const summary *self, const layout *shape, int64_t bytes_on_disk)
{
    int values = 0; /* the sound stands for all three fields */
    for (int field = 0; field < SONOPOD_FIELDS; field++)
        if (has_stream(shape, ACOUSTIC) || has_stream(shape, field))
            values += stream_components(field);
    const double raw =
        sizeof(float) * (double)(values * shape->surface.faces) * (double)self->steps;
    return bytes_on_disk > 0 ? raw / (double)bytes_on_disk : 0;
}
