#include "model/stored_path.h"

#include <string.h>

#include "surface/deformation.h"
#include "surface/path.h"

enum { COLUMNS = sizeof(sonopod_knot) / sizeof(double), DIFFERENCES = 4 };

/* Of a quaternion, and of a shift over the radius: far below the sources' single precision. */
#define GRAIN 0x1p-36

static double grain_of(const layout *shape, int column)
{
    return GRAIN * (column > 4 ? shape->radius : 1);
}

static void put_knots(bytes *out, const layout *shape, const sonopod_knot *knots, int64_t count)
{
    pool scratch = {0};
    uint64_t *whole = NEW(&scratch, COLUMNS * count, uint64_t);
    out->failed |= !whole;
    for (int c = 0; whole && c < COLUMNS; c++) {
        uint64_t *column = whole + c * count;
        for (int64_t i = 0; i < count; i++) {
            const double value = ((const double *)(knots + i))[c];
            if (c == 0)
                memcpy(column + i, &value, sizeof value);
            else
                column[i] = (uint64_t)llround(value / grain_of(shape, c));
        }
        for (int d = 1; d <= DIFFERENCES; d++)
            for (int64_t i = count - 1; i >= d; i--)
                column[i] -= column[i - 1];
        for (int64_t i = 0; i < count; i++)
            column[i] = column[i] << 1 ^ -(column[i] >> 63);
    }
    if (whole)
        put_packed(out, whole, COLUMNS * count, sizeof *whole);
    pool_free(&scratch);
}

void put_path(bytes *out, const layout *shape, const path_part *part,
              const sonopod_deformation *sway)
{
    const body_list *bodies = part->bodies;
    const int64_t begun = begin_record(out);
    put_double(out, sway->reach);
    put_double(out, sway->speed);
    put_count(out, bodies->count - part->known);
    for (int b = part->known; b < bodies->count; b++)
        put_count(out, bodies->parents[b]);
    if (bodies->count > part->known)
        put_packed(out, bodies->of_face, shape->surface.faces, sizeof *bodies->of_face);
    for (int b = 0; b < bodies->count; b++)
        put_knots(out, shape, part->paths[b], part->count);
    end_record(out, begun,
               (record_header){.kind = RECORD_PATH,
                               .stream = DEFORMATION,
                               .first = part->first,
                               .samples = (int32_t)part->count});
}

/* Appends them to the path. */
static void get_knots(cursor *in, const layout *shape, int64_t count, bytes *path)
{
    pool scratch = {0};
    uint64_t *whole = get_packed(in, &scratch, COLUMNS * count, sizeof *whole);
    double *values =
        whole ? (double *)put_space(path, count * (int64_t)sizeof(sonopod_knot)) : NULL;
    path->failed |= scratch.failed;
    for (int c = 0; values && c < COLUMNS; c++) {
        uint64_t *column = whole + c * count;
        for (int64_t i = 0; i < count; i++)
            column[i] = column[i] >> 1 ^ -(column[i] & 1);
        for (int d = DIFFERENCES; d >= 1; d--)
            for (int64_t i = d; i < count; i++)
                column[i] += column[i - 1];
        for (int64_t i = 0; i < count; i++)
            if (c == 0)
                memcpy(values + i * COLUMNS, column + i, sizeof *values);
            else
                values[i * COLUMNS + c] = (double)(int64_t)column[i] * grain_of(shape, c);
    }
    pool_free(&scratch);
}

typedef struct {
    pool memory;
    body_list bodies;
    bytes paths[MOST_BODIES];
    int64_t knots;
} path_reader;

/* Bodies that split off take a copy of their parent's path. */
static void get_bodies(cursor *in, int64_t faces, path_reader *self, body_list *list)
{
    const int known = list->count;
    list->count += (int)get_count(in, MOST_BODIES - known);
    for (int b = known; b < list->count; b++) {
        const bytes *past = self->paths + (list->parents[b] = (int32_t)get_count(in, b - 1));
        put(self->paths + b, past->data, past->size);
    }
    if (list->count == known)
        return;
    list->of_face = get_packed(in, &self->memory, faces, sizeof *list->of_face);
    uint64_t used = 0;
    for (int64_t i = 0; list->of_face && i < faces; i++)
        used |= 1ULL << min64((uint32_t)list->of_face[i], MOST_BODIES);
    in->failed |= used != (1ULL << list->count) - 1;
}

/* Returns whether the record is intact. */
static int get_part(const record *from, const layout *shape, sonopod_deformation *sway,
                    path_reader *self)
{
    cursor in = record_payload(from);
    const double reach = get_double(&in), speed = get_double(&in);
    body_list list = self->bodies;
    get_bodies(&in, shape->surface.faces, self, &list);
    for (int b = 0; b < list.count; b++)
        get_knots(&in, shape, from->head.samples, self->paths + b);
    if (in.failed || !(reach >= 0 && speed >= 0 && reach + speed < 1e15))
        return 0;
    sway->reach = reach, sway->speed = speed;
    self->bodies = list, self->knots += from->head.samples;
    return 1;
}

static sonopod_status keep_paths(const path_reader *from, pool *memory, sonopod_surface *surface)
{
    sonopod_motion *motion = &surface->motion;
    const sonopod_knot *paths[MOST_BODIES] = {0};
    TRY(pool_status(&from->memory));
    motion->knots = from->knots;
    for (int b = 0; b < from->bodies.count; b++) {
        TRY(bytes_status(from->paths + b));
        motion->path = paths[b] =
            pool_copy(memory, from->paths[b].data, from->knots, sizeof(sonopod_knot));
        TRY(pool_status(memory));
        TRY(path_validate(motion));
    }
    if (from->bodies.count > 1 && from->knots > 0) {
        motion->path = leading_path(motion, from->bodies.count, paths);
        surface->bodies = bodies_create(memory, surface, &from->bodies, paths);
    }
    return pool_status(memory);
}

static sonopod_status read_parts(run *self, sonopod_deformation *sway)
{
    path_reader reader = {.bodies.count = 1};
    const entry *part = self->paths.items, *end = part + self->paths.count;
    while (part < end && part->source.head.first == reader.knots &&
           get_part(&part->source, &self->shape, sway, &reader))
        part++;
    const sonopod_status status = keep_paths(&reader, &self->memory, &self->shape.surface);
    for (int b = 0; b < MOST_BODIES; b++)
        bytes_free(reader.paths + b);
    pool_free(&reader.memory);
    return status;
}

sonopod_status read_path(run *self)
{
    sonopod_surface *surface = &self->shape.surface;
    sonopod_motion *motion = &surface->motion;
    const entry_list *parts = &self->paths;
    if (parts->count == 0 && !motion->unsteady && !has_stream(&self->shape, DEFORMATION))
        return SONOPOD_OK;
    int fits = sonopod_surface_moves(surface);
    for (int64_t t = 0; t < self->shape.tiles.count; t++)
        fits &= DEFORMATION_VALUES * tile_size(&self->shape.tiles, t) <= 4 * MAX_TILE_FACES;
    if (!fits)
        return FAIL(SONOPOD_BAD_FILE, "its motion does not fit its surface");
    sonopod_deformation *sway = NEW(&self->memory, 1, sonopod_deformation);
    if (has_stream(&self->shape, DEFORMATION) && !self->reference[DEFORMATION])
        self->reference[DEFORMATION] =
            NEW(&self->memory, DEFORMATION_VALUES * surface->faces, float);
    TRY(pool_status(&self->memory));
    TRY(read_parts(self, sway));
    surface->deformation = has_stream(&self->shape, DEFORMATION) ? sway : NULL;
    /* The last knot is less than a sample before the last time step. A checkpoint's windows reach
     * further than that. */
    const double last = motion->knots > 0 ? motion->path[motion->knots - 1].time : -INFINITY;
    if (self->samples > 0 && self->totals.steps > 0 &&
        last + self->shape.step < fmin(self->totals.time, run_time(self, self->samples - 1))) {
        self->samples = (int64_t)fmax(floor((last - self->origin) / self->shape.step) + 1, 0);
        self->damaged = self->end_lost = 1;
    }
    return SONOPOD_OK;
}

typedef struct {
    sonopod_deformation base;
    run *owner;
    tile_decoder *decoders;
    int64_t *place; /* [faces]: among the faces under way, or -1 */
    int64_t first, count, faces;
    double *values;
} decoded_deformation;

static sonopod_status read_tile(void *context, int64_t tile, int thread)
{
    (void)thread;
    const decoded_deformation *self = context;
    const layout *shape = &self->owner->shape;
    const int64_t *faces = tile_faces(&shape->tiles, tile), size = tile_size(&shape->tiles, tile);
    int wanted = 0;
    for (int64_t i = 0; i < size; i++)
        wanted |= self->place[faces[i]] >= 0;
    if (!wanted) {
        decoder_release(self->decoders + tile);
        return SONOPOD_OK;
    }
    pool scratch = {0};
    float *series = NEW(&scratch, DEFORMATION_VALUES * size * self->count, float);
    TRY(pool_status(&scratch));
    const sonopod_status status =
        decoder_read(self->decoders + tile, self->first, self->count, series);
    const float *reference = self->owner->reference[DEFORMATION];
    for (int64_t i = 0, at = shape->tiles.offsets[tile]; !status && i < size; i++, at++) {
        const double area_unit = area_change_unit(shape->surface.areas + 3 * faces[i]);
        for (int k = 0; self->place[faces[i]] >= 0 && k < DEFORMATION_VALUES; k++) {
            const double unit = k < 3 ? 1 : area_unit, scale = 1.0 / shape->weights[at],
                         start = reference[DEFORMATION_VALUES * at + k];
            for (int64_t n = 0; n < self->count; n++)
                self->values[(n * self->faces + self->place[faces[i]]) * DEFORMATION_VALUES + k] =
                    unit * (start + scale * series[(DEFORMATION_VALUES * i + k) * self->count + n]);
        }
    }
    pool_free(&scratch);
    return status;
}

static sonopod_status read_deformation(const sonopod_deformation *base, int64_t first,
                                       int64_t count, int64_t faces, const int64_t *chosen,
                                       double *values)
{
    decoded_deformation job = *(const decoded_deformation *)base;
    job.first = first, job.count = count, job.faces = faces, job.values = values;
    for (int64_t i = 0; i < job.owner->shape.surface.faces; i++)
        job.place[i] = -1;
    for (int64_t i = 0; i < faces; i++)
        job.place[chosen ? chosen[i] : i] = i;
    const numerics_guard guard = enter_numerics();
    const sonopod_status status = parallel_for(job.owner->shape.tiles.count, read_tile, &job);
    leave_numerics(&guard);
    return status;
}

const sonopod_deformation *stored_deformation(pool *memory, run *owner, tile_decoder *decoders)
{
    const layout *shape = &owner->shape;
    decoded_deformation *self = NEW(memory, 1, decoded_deformation);
    if (!self)
        return NULL;
    *self = (decoded_deformation){*shape->surface.deformation, owner, decoders,
                                  .place = NEW(memory, shape->surface.faces, int64_t)};
    self->base.samples = owner->samples;
    self->base.start = owner->origin, self->base.step = shape->step;
    self->base.read = read_deformation;
    return &self->base;
}
