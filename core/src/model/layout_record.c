/* The layout as docs/format.md stores it. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "fwh/scene.h"
#include "model/layout_surface.h"
#include "surface/symmetry.h"

enum { MAX_TEXT = 4096, UNSTEADY = 4, SIZED = 8 /* these two are added to the kind of surface */ };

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

/* A corner is kept to a millionth of the narrowest face. Its lower bits then pack into nothing. */
static void put_points(bytes *out, const sonopod_surface *surface)
{
    double narrowest = surface->volume ? 0 : INFINITY;
    for (int64_t i = 0; i < surface->faces; i++)
        narrowest = fmin(narrowest, face_width(surface, i));
    const double grain = exp2(floor(log2(1e-6 * narrowest)));
    pool scratch = {0};
    double *xyz = pool_copy(&scratch, surface->point_xyz, 3 * surface->points, sizeof *xyz);
    out->failed |= !xyz;
    for (int64_t i = 0; xyz && grain > 0 && i < 3 * surface->points; i++)
        xyz[i] -= remainder(xyz[i], grain);
    if (xyz)
        put_packed(out, xyz, 3 * surface->points, sizeof *xyz);
    pool_free(&scratch);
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
        put_points(out, surface);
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
