#include "source/derived.h"

#include <string.h>

enum { TILE_FACES = 128, LOADED_AT_ONCE = 1 << 22 };

typedef struct {
    sonopod_source *source;
    sonopod_field field;
    int64_t first, count;
    double *values;
} reading;

static sonopod_status scatter_tile(void *context, int64_t tile, int thread)
{
    (void)thread;
    const reading *job = context;
    sonopod_source *source = job->source;
    const int64_t components = SONOPOD_COMPONENTS(job->field), count = job->count;
    const int64_t rows = faces_in_tile(source, tile) * components;
    pool memory = {0};
    double *reference = NEW(&memory, rows, double);
    int64_t *place = NEW(&memory, rows, int64_t);
    float *series = NEW(&memory, rows * count, float);
    sonopod_status status = pool_status(&memory);
    if (!status)
        status = source->read_tile(source, job->field, tile, job->first, count, reference, series);
    for (int64_t row = 0; row < rows && !status; row++)
        place[row] = tile_place(source, tile, components, row);
    for (int64_t i = 0; i < count && !status; i++) {
        double *snapshot = job->values + i * source->surface->faces * components;
        for (int64_t row = 0; row < rows; row++)
            snapshot[place[row]] = reference[row] + series[row * count + i];
    }
    pool_free(&memory);
    return status;
}

sonopod_status derived_holds(const sonopod_source *self, sonopod_field field, int64_t first,
                             int64_t count)
{
    if (!(self->fields & SONOPOD_BIT(field)) || first < 0 || count < 0 ||
        count > self->samples - first)
        return FAIL(SONOPOD_BAD_INPUT, "%lld samples of %s from %lld on are not there",
                    (long long)count, sonopod_field_name(field), (long long)first);
    return SONOPOD_OK;
}

static sonopod_status read_by_tiles(sonopod_source *self, sonopod_field field, int64_t first,
                                    int64_t count, double *values)
{
    TRY(derived_holds(self, field, first, count));
    reading job = {self, field, first, count, NULL};
    job.values = values;
    const numerics_guard guard = enter_numerics();
    const sonopod_status status = parallel_for(count ? self->tiles : 0, scatter_tile, &job);
    leave_numerics(&guard);
    return status;
}

static void close_derived(sonopod_source *source)
{
    derived_source *self = (derived_source *)source;
    sonopod_source_close(self->owned);
    pool_free(&self->memory);
}

/* Runs of faces in their order, zone by zone. */
static sonopod_status deal_tiles(derived_source *self)
{
    const sonopod_surface *surface = self->source.surface;
    int64_t *faces = NEW(&self->memory, surface->faces, int64_t);
    int64_t *offsets =
        NEW(&self->memory, surface->faces / TILE_FACES + surface->zones + 1, int64_t);
    TRY(pool_status(&self->memory));
    int64_t tiles = 0, dealt = 0;
    for (int64_t zone = 0; zone < surface->zones; zone++) {
        for (int64_t face = 0; face < surface->faces; face++) {
            if (surface->zone[face] == zone)
                faces[dealt++] = face;
            if (dealt - offsets[tiles] == TILE_FACES)
                offsets[++tiles] = dealt;
        }
        if (dealt > offsets[tiles])
            offsets[++tiles] = dealt;
    }
    self->source.tiles = tiles;
    self->source.tile_offsets = offsets;
    self->source.tile_faces = faces;
    return SONOPOD_OK;
}

sonopod_status derived_create(sonopod_source *parent, size_t size, derived_source **created)
{
    pool memory = {0};
    derived_source *self = *created = pool_alloc(&memory, 1, size);
    TRY(pool_status(&memory));
    *self = (derived_source){.source = *parent, .parent = parent, .memory = memory};
    self->source.emitters = 0;
    self->source.read_emitters = NULL;
    self->source.waves = NULL;
    self->source.read = read_by_tiles;
    self->source.concurrent = 0;
    self->source.close = close_derived;
    if (!parent->fields)
        return FAIL(SONOPOD_BAD_INPUT, "the model holds the acoustic stream alone, and no fields");
    return parent->tiles ? SONOPOD_OK : deal_tiles(self);
}

sonopod_status derived_tile_parent(derived_source *self, unsigned fields)
{
    if (!self->parent->tiles) {
        TRY(source_load(self->parent, fields, &self->owned));
        self->parent = self->owned;
    }
    return SONOPOD_OK;
}

sonopod_status derived_finish(derived_source *self, sonopod_status status, sonopod_source **source)
{
    if (!status)
        status = pool_status(&self->memory);
    if (status && self)
        close_derived(&self->source);
    *source = status ? NULL : &self->source;
    return status;
}

typedef struct {
    derived_source base;
    double *reference[SONOPOD_FIELDS]; /* [faces][components] */
    float *series[SONOPOD_FIELDS];     /* [faces][components][samples] */
} loaded_source;

static sonopod_status read_loaded_tile(sonopod_source *source, sonopod_field field, int64_t tile,
                                       int64_t first, int64_t count, double *reference,
                                       float *series)
{
    const loaded_source *self = (loaded_source *)source;
    const int64_t components = SONOPOD_COMPONENTS(field);
    for (int64_t row = 0; row < faces_in_tile(source, tile) * components; row++) {
        const int64_t place = tile_place(source, tile, components, row);
        if (reference)
            reference[row] = self->reference[field][place];
        memcpy(series + row * count, self->series[field] + place * source->samples + first,
               (size_t)count * sizeof(float));
    }
    return SONOPOD_OK;
}

static sonopod_status load_field(loaded_source *self, sonopod_field field)
{
    sonopod_source *parent = self->base.parent;
    const int64_t rows = parent->surface->faces * SONOPOD_COMPONENTS(field);
    const int64_t samples = parent->samples, chunk = min64(samples, LOADED_AT_ONCE / rows + 1);
    double *reference = self->reference[field] = NEW(&self->base.memory, rows, double);
    float *series = self->series[field] = NEW(&self->base.memory, rows * samples, float);
    TRY(pool_status(&self->base.memory));
    pool scratch = {0};
    double *values = NEW(&scratch, chunk * rows, double);
    sonopod_status status = pool_status(&scratch);
    for (int64_t first = 0; first < samples && !status; first += chunk) {
        const int64_t count = min64(chunk, samples - first);
        status = parent->read(parent, field, first, count, values);
        if (first == 0)
            memcpy(reference, values, (size_t)rows * sizeof(double));
        for (int64_t row = 0; row < rows; row++)
            for (int64_t i = 0; i < count; i++)
                series[row * samples + first + i] =
                    (float)(values[i * rows + row] - reference[row]);
    }
    pool_free(&scratch);
    return status;
}

sonopod_status source_load(sonopod_source *source, unsigned fields, sonopod_source **loaded)
{
    derived_source *self = NULL;
    sonopod_status status = derived_create(source, sizeof(loaded_source), &self);
    if (!status) {
        self->source.fields &= fields;
        self->source.read_tile = read_loaded_tile;
    }
    for (sonopod_field field = 0; field < SONOPOD_FIELDS && !status; field++)
        if (self->source.fields & SONOPOD_BIT(field))
            status = load_field((loaded_source *)self, field);
    return derived_finish(self, status, loaded);
}
