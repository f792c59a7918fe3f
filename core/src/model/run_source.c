/* A run as a source of samples. */
#include <cblas.h>
#include <stdlib.h>

#include "model/decoder.h"
#include "model/model.h"
#include "model/stored_path.h"
#include "waves/stored.h"

enum { READ_BLOCK = 64 }; /* samples that `read` turns from series into rows at a time */

typedef struct {
    sonopod_source source;
    pool memory;
    run *owner;
    sonopod_surface deforming; /* the run's surface, with a deformation that can be read */
    int64_t first;
    tile_decoder *decoders[STREAMS]; /* [tiles] */
    whitening *emitters;             /* [tiles], factored on first use */
    pool *factors;                   /* [tiles] */
    struct sonopod_waves waves;
} model_source;

typedef struct {
    model_source *self;
    sonopod_field field;
    int64_t first, count;
    double *values;
} request;

static sonopod_status check_request(const model_source *self, int stream, int64_t first,
                                    int64_t count)
{
    if (!has_stream(&self->owner->shape, stream))
        return FAIL(SONOPOD_BAD_INPUT, "the model does not hold %s",
                    stream == ACOUSTIC ? "the acoustic stream" : sonopod_field_name(stream));
    if (first < 0 || count < 0 || first + count > self->source.samples)
        return FAIL(SONOPOD_BAD_INPUT, "samples %lld to %lld are outside the %lld of the model",
                    (long long)first, (long long)(first + count), (long long)self->source.samples);
    return SONOPOD_OK;
}

static sonopod_status decode(model_source *self, int stream, int64_t tile, int64_t first,
                             int64_t count, void *series)
{
    tile_decoder *decoder = &self->decoders[stream][tile];
    TRY(decoder_read(decoder, self->first + first, count, series));
    if (first + count == self->source.samples)
        decoder_release(decoder);
    return SONOPOD_OK;
}

static sonopod_status read_tile(sonopod_source *source, sonopod_field field, int64_t tile,
                                int64_t first, int64_t count, double *reference, float *series)
{
    model_source *self = (model_source *)source;
    const layout *shape = &self->owner->shape;
    TRY(check_request(self, field, first, count));
    TRY(decode(self, field, tile, first, count, series));
    const int components = stream_components(field);
    const int64_t offset = shape->tiles.offsets[tile];
    for (int i = 0; i < coded_size(shape, field, tile); i++) {
        cblas_sscal((int)count, 1 / shape->weights[offset + i / components], series + i * count, 1);
        if (reference)
            reference[i] = ambient(shape, field, i % components) +
                           self->owner->reference[field][offset * components + i];
    }
    return SONOPOD_OK;
}

static sonopod_status read_rows(void *context, int64_t tile, int thread)
{
    (void)thread;
    const request *asked = context;
    sonopod_source *source = &asked->self->source;
    const tiling *tiles = &asked->self->owner->shape.tiles;
    const int components = stream_components(asked->field),
              size = components * tile_size(tiles, tile);
    double reference[3 * MAX_TILE_FACES] = {0};
    int64_t columns[3 * MAX_TILE_FACES];
    for (int i = 0; i < size; i++)
        columns[i] = tile_faces(tiles, tile)[i / components] * components + i % components;
    float *series = malloc((size_t)size * READ_BLOCK * sizeof(float));
    sonopod_status status = series ? SONOPOD_OK : FAIL(SONOPOD_NO_MEMORY, "out of memory");
    for (int64_t done = 0; !status && done < asked->count; done += READ_BLOCK) {
        const int64_t count = min64(READ_BLOCK, asked->count - done);
        status =
            read_tile(source, asked->field, tile, asked->first + done, count, reference, series);
        for (int64_t n = 0; !status && n < count; n++) {
            double *row = asked->values + (done + n) * source->surface->faces * components;
            for (int i = 0; i < size; i++)
                row[columns[i]] = reference[i] + series[i * count + n];
        }
    }
    free(series);
    return status;
}

static sonopod_status read_field(sonopod_source *source, sonopod_field field, int64_t first,
                                 int64_t count, double *values)
{
    request asked = {(model_source *)source, field, first, count, values};
    TRY(check_request(asked.self, field, first, count));
    const numerics_guard guard = enter_numerics();
    const sonopod_status status = parallel_for(source->tiles, read_rows, &asked);
    leave_numerics(&guard);
    return status;
}

static sonopod_status read_emitters(sonopod_source *source, int64_t tile, int64_t first,
                                    int64_t count, double *series)
{
    model_source *self = (model_source *)source;
    const layout *shape = &self->owner->shape;
    const int64_t row = 4 * source->emitter_offsets[tile];
    TRY(check_request(self, ACOUSTIC, first, count));
    tile_decoder *decoder = &self->decoders[ACOUSTIC][tile];
    if (is_whitened(shape) && !decoder->emitters) {
        TRY(whitening_factor(&self->factors[tile], shape->surface.centres,
                             tile_faces(&shape->tiles, tile), shape->range, &self->emitters[tile]));
        decoder->emitters = &self->emitters[tile];
    }
    TRY(decode(self, ACOUSTIC, tile, first, count, series));
    const float *reference = self->owner->reference[ACOUSTIC];
    for (int64_t i = 0; reference && i < coded_size(shape, ACOUSTIC, tile); i++)
        for (int64_t n = 0; n < count; n++)
            series[i * count + n] += reference[row + i];
    return SONOPOD_OK;
}

static sonopod_status read_waves(sonopod_source *source, int64_t block, int64_t first,
                                 int64_t count, double *series)
{
    model_source *self = (model_source *)source;
    return decoder_read(&self->decoders[WAVES][block], first - self->waves.first, count, series);
}

static void release_waves(sonopod_source *source, int64_t block)
{
    decoder_release(&((model_source *)source)->decoders[WAVES][block]);
}

static void offer_waves(model_source *self)
{
    const wave_plan *plan = &self->owner->shape.waves;
    self->waves = (struct sonopod_waves){plan, -self->first - wave_lead(plan),
                                         self->owner->samples + wave_lead(plan) - self->first,
                                         read_waves, release_waves};
    self->source.waves = &self->waves;
}

static void close_source(sonopod_source *source)
{
    model_source *self = (model_source *)source;
    for (int s = 0; s < STREAMS; s++)
        for (int64_t t = 0; t < stream_tiles(&self->owner->shape, s); t++)
            decoder_release(&self->decoders[s][t]);
    for (int64_t t = 0; t < source->tiles; t++)
        pool_free(&self->factors[t]);
    pool_free(&self->memory);
}

static sonopod_status place_emitters(model_source *self)
{
    const layout *shape = &self->owner->shape;
    int64_t *offsets = NEW(&self->memory, shape->tiles.count + 1, int64_t);
    double *xyz = NEW(&self->memory, 3 * shape->surface.faces, double);
    int32_t *zone = NEW(&self->memory, shape->surface.faces, int32_t);
    self->emitters =
        pool_copy(&self->memory, shape->emitters, shape->tiles.count, sizeof(whitening));
    TRY(pool_status(&self->memory));
    for (int64_t t = 0; t < shape->tiles.count; t++) {
        offsets[t + 1] = offsets[t] + coded_size(shape, ACOUSTIC, t) / 4;
        for (int64_t i = 0, e = offsets[t]; e < offsets[t + 1]; i++, e++) {
            const int64_t face =
                tile_faces(&shape->tiles, t)[is_whitened(shape) ? shape->emitters[t].pivots[i] : i];
            cblas_dcopy(3, shape->surface.centres + 3 * face, 1, xyz + 3 * e, 1);
            zone[e] = shape->surface.zone[face];
        }
    }
    self->source.emitters = offsets[shape->tiles.count];
    self->source.emitter_offsets = offsets;
    self->source.emitter_xyz = xyz;
    self->source.emitter_zone = zone;
    self->source.read_emitters = read_emitters;
    return SONOPOD_OK;
}

static sonopod_status set_up(model_source *self)
{
    const layout *shape = &self->owner->shape;
    for (int s = 0; s < STREAMS; s++)
        self->decoders[s] = NEW(&self->memory, stream_tiles(shape, s), tile_decoder);
    self->factors = NEW(&self->memory, shape->tiles.count, pool);
    TRY(pool_status(&self->memory));
    for (int s = 0; s < STREAMS; s++)
        for (int64_t t = 0; t < stream_tiles(shape, s); t++)
            self->decoders[s][t] = (tile_decoder){.owner = self->owner, .stream = s, .tile = t};
    if (shape->surface.deformation) {
        self->deforming = shape->surface;
        self->deforming.deformation =
            stored_deformation(&self->memory, self->owner, self->decoders[DEFORMATION]);
        self->source.surface = &self->deforming;
        TRY(pool_status(&self->memory));
    }
    self->source.mass_flux_offset = has_stream(shape, ACOUSTIC) ? self->owner->mass_flux : NULL;
    if (has_waves(shape))
        offer_waves(self);
    return has_stream(shape, ACOUSTIC) && !has_waves(shape) ? place_emitters(self) : SONOPOD_OK;
}

sonopod_status run_source(run *owner, int64_t first, int64_t count, sonopod_source **source)
{
    const layout *shape = &owner->shape;
    pool memory = {0};
    model_source *self = NEW(&memory, 1, model_source);
    TRY(pool_status(&memory));
    *self =
        (model_source){.source = {.surface = &shape->surface,
                                  .medium = shape->medium,
                                  .samples = count,
                                  .start = owner->origin + (double)first * shape->step,
                                  .step = shape->step,
                                  .fmax = shape->fmax,
                                  .fields = shape->streams & SONOPOD_ALL_FIELDS,
                                  .read = read_field,
                                  .tiles = shape->tiles.count,
                                  .tile_offsets = shape->tiles.offsets,
                                  .tile_faces = shape->tiles.faces,
                                  .read_tile = read_tile,
                                  .no_acoustics = shape->no_acoustics,
                                  .labels = shape->labels,
                                  .close = close_source,
                                  .nearest = owner->shape.nearest > 0 ? 0 : SONOPOD_NEAREST_RADII,
                                  .clearance = owner->shape.nearest},
                       .memory = memory,
                       .owner = owner,
                       .first = first};
    const sonopod_status status = set_up(self);
    if (status)
        pool_free(&self->memory);
    *source = status ? NULL : &self->source;
    return status;
}

run *whole_run_of(const sonopod_source *source)
{
    run *owner = source->close == close_source ? ((const model_source *)source)->owner : NULL;
    return owner && source->samples == owner->samples ? owner : NULL;
}
