/* FW-H from the model against the exact signals that the run stored. */
#include <cblas.h>
#include <math.h>
#include <string.h>

#include "control/witness.h"
#include "fwh/deforming.h"
#include "model/model.h"
#include "spectra/bands.h"
#include "waves/stored.h"

enum { BLOCK = 2048, SHORTEST_BLOCK = 128, MOST_DISPLACEMENTS = 1 << 26 };

typedef struct {
    pool memory;
    run *owner;
    sonopod_source *source;
    radiator *listeners; /* the proof's observers, then the witnesses */
    const double *xyz;   /* theirs */
    sample_range compared;
    band_set bands;
    int64_t witness_count;
    witness *witnesses; /* [choices][SHELLS], or none */
    double *heard;      /* [witnesses][length], each from its own choice of zones */
    int fixed;          /* `got` then first holds the signals' changes */
    int64_t length;     /* samples of each signal */
    double *got, *want; /* [zones][PROOF_OBSERVERS][length]: pressure times distance */

    int64_t first, count; /* the block under way */
    int64_t zone, tile;   /* and that zone's first tile */
    double *last;         /* [emitters][4], the latest terms */
    radiator_sum *sum;
    displacement_store displacement;
    emitter_block all; /* has only that, for all emitters */
} proof;

static sonopod_status read_stored(proof *self)
{
    run *owner = self->owner;
    const int64_t signals = owner->shape.surface.zones * PROOF_OBSERVERS;
    int64_t next = 0;
    for (const entry *part = owner->proofs.items;
         part < owner->proofs.items + owner->proofs.count && next < self->length; part++) {
        const int64_t count = part->source.head.samples;
        pool scratch = {0};
        cursor in = record_payload(&part->source);
        const float *values = part->source.head.first == next
                                  ? get_packed(&in, &scratch, signals * count, sizeof(float))
                                  : NULL;
        for (int64_t s = 0; values && s < signals; s++)
            for (int64_t i = 0; i < min64(count, self->length - next); i++)
                self->want[s * self->length + next + i] = values[s * count + i];
        pool_free(&scratch);
        if (!values)
            return FAIL(SONOPOD_BAD_FILE, "the model's proof is damaged at %.9g s",
                        owner->origin + (double)next * owner->shape.step);
        next += count;
    }
    return SONOPOD_OK;
}

static sonopod_status radiate_tile(void *context, int64_t index, int thread)
{
    const proof *self = context;
    sonopod_source *source = self->source;
    const int64_t tile = self->tile + index, from = source->emitter_offsets[tile],
                  count = self->count, channels = 4 * (source->emitter_offsets[tile + 1] - from);
    pool scratch = {0};
    double *terms = NEW(&scratch, channels * count, double);
    float *series = NEW(&scratch, channels * count, float);
    sonopod_status status = pool_status(&scratch);
    if (!status)
        status = source->read_emitters(source, tile, self->first, count, terms);
    double *last = self->last + 4 * from;
    for (int64_t c = 0; !status && c < channels; c++)
        take_changes(terms + c * count, count, last[c], 1, series + c * count);
    emitter_block block = emitter_slice(&self->all, from, channels / 4);
    int32_t bodies[MAX_TILE_FACES];
    block.body = tile_bodies(&self->owner->shape, tile, bodies);
    block.series = series, block.stride = count;
    block.time = source->start + (double)self->first * source->step;
    if (!status)
        status = radiator_sum_add(self->sum, &block, thread);
    for (int64_t c = 0; !status && c < channels; c++)
        last[c] = terms[(c + 1) * count - 1];
    pool_free(&scratch);
    return status;
}

/* What the zone under way sent to one listener, from its sample `first` on. */
static void add_heard(void *context, int64_t o, int part, int64_t first, int64_t count,
                      const double *pressure)
{
    (void)part;
    const proof *self = context;
    const layout *shape = &self->owner->shape;
    const int64_t w = o - PROOF_OBSERVERS;
    if (w >= 0 && w / SHELLS - 1 == self->zone)
        return;
    const double distance = layout_spreading(shape, self->xyz + 3 * o);
    const int64_t shift = first - (w < 0 ? shape->proof_delays[o] : self->witnesses[w].delay);
    double *signal = w < 0 ? self->got + (self->zone * PROOF_OBSERVERS + o) * self->length
                           : self->heard + w * self->length;
    for (int64_t j = self->fixed ? 0 : max64(0, -shift); j < min64(count, self->length - shift);
         j++)
        signal[max64(shift + j, 0)] += distance * pressure[j];
}

/* Adds what some tiles of that zone sent in the block. */
static sonopod_status add_zone(proof *self, int64_t tiles)
{
    const int64_t stride = self->count + radiator_span(self->listeners);
    TRY(radiator_sum_create(self->listeners, self->count, 0, stride, 1, &self->sum));
    pool scratch = {0};
    const int64_t listeners = PROOF_OBSERVERS + self->witness_count;
    double *pressure = NEW(&scratch, listeners * stride, double);
    sonopod_status status = pool_status(&scratch);
    if (!status)
        status = parallel_for(tiles, radiate_tile, self);
    if (!status)
        status = radiator_sum_take(self->sum, pressure, NULL, stride);
    for (int64_t o = 0; !status && o < listeners; o++)
        add_heard(self, o, 0, self->first + radiator_lag(self->listeners, o), stride,
                  pressure + o * stride);
    radiator_sum_destroy(self->sum);
    pool_free(&scratch);
    return status;
}

static int32_t tile_zone(const sonopod_source *source, int64_t tile)
{
    return source->surface->zone[source->tile_faces[source->tile_offsets[tile]]];
}

static sonopod_status add_block(proof *self, int64_t first, int64_t count)
{
    const sonopod_source *source = self->source;
    self->first = first, self->count = count;
    if (source->surface->deformation)
        TRY(displacement_load(&self->displacement, source, first, count, 0, &self->all));
    for (int64_t end = 0; end < source->tiles;) {
        self->tile = end, self->zone = tile_zone(source, end);
        while (end < source->tiles && tile_zone(source, end) == self->zone)
            end++;
        TRY(add_zone(self, end - self->tile));
    }
    return SONOPOD_OK;
}

static sonopod_status add_waves(proof *self)
{
    const layout *shape = &self->owner->shape;
    green_function green;
    double weights[SONOPOD_MAX_ZONES] = {0};
    TRY(layout_body(&self->memory, shape, &green));
    const wave_audience listeners = {
        &green,         PROOF_OBSERVERS + self->witness_count, self->xyz, weights, 1, add_heard,
        .context = self};
    for (self->zone = 0; self->zone < shape->surface.zones; weights[self->zone++] = 0) {
        weights[self->zone] = 1;
        TRY(radiate_stored_waves(self->source, &listeners));
    }
    return SONOPOD_OK;
}

/* As for the stored signals, a fixed surface's sources hold their values past the record's end. */
static sonopod_status add_emitters(proof *self)
{
    const sonopod_source *source = self->source;
    self->last = NEW(&self->memory, 4 * source->emitters, double);
    TRY(pool_status(&self->memory));
    self->all =
        (emitter_block){source->emitters, source->emitter_xyz, &(float){0}, .start = self->last};
    int64_t block = BLOCK;
    if (source->surface->deformation) {
        block = max64(SHORTEST_BLOCK, min64(block, MOST_DISPLACEMENTS / (3 * source->emitters)));
        TRY(displacement_open(&self->displacement, source, source->emitters, NULL, block));
    }
    for (int64_t first = 0; first < source->samples; first += block) {
        TRY(add_block(self, first, min64(block, source->samples - first)));
        report_progress("checking", (double)(first + self->count) / (double)source->samples);
    }
    return SONOPOD_OK;
}

static sonopod_status radiate(proof *self)
{
    const sonopod_source *source = self->source;
    self->fixed = !sonopod_surface_moves(source->surface);
    TRY(source->waves ? add_waves(self) : add_emitters(self));
    for (int64_t s = 0; self->fixed && s < source->surface->zones * PROOF_OBSERVERS; s++)
        running_sum(self->got + s * self->length, self->length);
    for (int64_t w = 0; self->fixed && w < self->witness_count; w++)
        running_sum(self->heard + w * self->length, self->length);
    return SONOPOD_OK;
}

/* A run that was killed, or has format 1, has no witnesses. */
static sonopod_status place_listeners(proof *self)
{
    const run *owner = self->owner;
    const layout *shape = &owner->shape;
    if (owner->witnesses.payload && owner->witnesses.head.first == self->length)
        self->witness_count = zone_choices(shape->surface.zones) * SHELLS;
    self->witnesses = NEW(&self->memory, self->witness_count, witness);
    double(*xyz)[3] = pool_alloc(&self->memory, PROOF_OBSERVERS + self->witness_count, sizeof *xyz);
    TRY(pool_status(&self->memory));
    if (self->witness_count > 0) {
        cursor in = record_payload(&owner->witnesses);
        get_witnesses(&in, shape, self->bands.count, self->witnesses);
        if (in.failed)
            return FAIL(SONOPOD_BAD_FILE, "the model's proof is damaged at its end");
    }
    memcpy(xyz, shape->proof_xyz, sizeof shape->proof_xyz);
    for (int64_t w = 0; w < self->witness_count; w++)
        memcpy(xyz[PROOF_OBSERVERS + w], self->witnesses[w].xyz, sizeof *xyz);
    self->xyz = xyz[0];
    layout held = *shape;
    TRY(hold_near_sentinels(&self->memory, &held));
    return layout_radiator(&held, PROOF_OBSERVERS + self->witness_count, xyz[0], &self->listeners);
}

static sonopod_status load(proof *self)
{
    const layout *shape = &self->owner->shape;
    const entry_list *parts = &self->owner->proofs;
    const record_header *last = parts->count ? &parts->items[parts->count - 1].source.head : NULL;
    self->length = last ? min64(self->owner->samples, last->first + last->samples) : 0;
    self->compared = compared_samples(shape, self->owner->samples, self->length);
    self->bands = judged_bands(shape->step, shape->fmax, self->compared.samples);
    TRY(place_listeners(self));
    /* Until a run saves, its proof lacks the samples whose sound is still under way. */
    if (self->length < 2 || self->length > parts->count * 2 * MAX_WINDOW ||
        self->length + radiator_span(self->listeners) < self->owner->samples)
        return FAIL(SONOPOD_BAD_FILE, "parts of the model's proof are missing");
    self->got = NEW(&self->memory, shape->surface.zones * PROOF_OBSERVERS * self->length, double);
    self->want = NEW(&self->memory, shape->surface.zones * PROOF_OBSERVERS * self->length, double);
    self->heard = NEW(&self->memory, self->witness_count * self->length, double);
    TRY(pool_status(&self->memory));
    TRY(read_stored(self));
    TRY(run_source(self->owner, 0, self->owner->samples, &self->source));
    return radiate(self);
}

/* The witnesses [SHELLS] of these weights; NULL unless the promise covers them. */
static const witness *witnesses_of(const proof *self, const double *weights)
{
    int64_t choice = 0;
    for (int64_t z = 0; z < self->owner->shape.surface.zones; z++) {
        if (weights[z] != 1 && (weights[z] != 0 || choice > 0))
            return NULL;
        choice = weights[z] == 0 ? 1 + z : choice;
    }
    return choice * SHELLS < self->witness_count ? self->witnesses + choice * SHELLS : NULL;
}

static double witness_error(const proof *self, const witness *own, periodogram *welch)
{
    double density[BAND_SEGMENT], levels[MAX_BANDS] = {0};
    add_band_levels(welch, &self->bands,
                    self->heard + (own - self->witnesses) * self->length + self->compared.first,
                    self->compared.samples, density, levels);
    return worst_level_error(levels, own->exact, own->mean, self->bands.count);
}

static sonopod_status compare(const proof *self, const double *weights, double *decibels)
{
    const layout *shape = &self->owner->shape;
    const int64_t first = self->compared.first, samples = self->compared.samples;
    const witness *named = witnesses_of(self, weights);
    periodogram welch;
    pool scratch = {0};
    double *got = NEW(&scratch, PROOF_OBSERVERS * samples, double),
           *want = NEW(&scratch, PROOF_OBSERVERS * samples, double);
    periodogram_init(&scratch, min64(samples, BAND_SEGMENT), BAND_BETA, &welch);
    sonopod_status status = pool_status(&scratch);
    for (int64_t s = 0; !status && s < shape->surface.zones * PROOF_OBSERVERS; s++) {
        const int64_t from = s * self->length + first, to = s % PROOF_OBSERVERS * samples;
        cblas_daxpy((int)samples, weights[s / PROOF_OBSERVERS], self->got + from, 1, got + to, 1);
        cblas_daxpy((int)samples, weights[s / PROOF_OBSERVERS], self->want + from, 1, want + to, 1);
    }
    if (!status)
        status = worst_band_error(got, want, PROOF_OBSERVERS, samples, shape->step, shape->fmax,
                                  named ? named[FAR_SHELL].mean : NULL, decibels);
    for (int shell = 0; !status && named && shell < SHELLS; shell++)
        *decibels = worse_error(*decibels, witness_error(self, named + shell, &welch));
    pool_free(&scratch);
    return status;
}

/* The zone of `named` that has the name of this one of `own`, or -1. */
static int64_t zone_of_same_name(const sonopod_surface *named, const sonopod_surface *own,
                                 int64_t zone)
{
    const char *name = own->zone_names[zone];
    if (zone < named->zones && !strcmp(named->zone_names[zone], name))
        return zone;
    for (int64_t z = 0; z < named->zones; z++)
        if (!strcmp(named->zone_names[z], name))
            return z;
    return -1;
}

/* Case 0 has `weights`, or ones if those are NULL, and case 1 + z leaves out zone z as well. */
typedef struct {
    const sonopod_surface *named; /* whose zones are meant; a zone that it lacks counts whole */
    const double *weights;
    int64_t count;
} zone_cases;

/* Raises decibels [cases] to the run's errors. A lone sample makes no sound, and is passed over. */
static sonopod_status prove(run *owner, zone_cases cases, double *decibels, int64_t *compared)
{
    const sonopod_surface *surface = &owner->shape.surface;
    *compared = 0;
    if (owner->samples < 2)
        return SONOPOD_OK;
    proof self = {.owner = owner};
    const numerics_guard guard = enter_numerics();
    sonopod_status status = load(&self);
    for (int64_t c = 0; !status && c < cases.count; c++) {
        double weights[SONOPOD_MAX_ZONES] = {0}, error = 0;
        for (int64_t z = 0; z < surface->zones; z++) {
            const int64_t same = zone_of_same_name(cases.named, surface, z);
            weights[z] = same < 0 ? 1 : same == c - 1 ? 0 : cases.weights ? cases.weights[same] : 1;
        }
        status = compare(&self, weights, &error);
        decibels[c] = worse_error(decibels[c], error);
    }
    *compared = self.compared.samples;
    leave_numerics(&guard);
    displacement_close(&self.displacement);
    sonopod_source_close(self.source);
    radiator_destroy(self.listeners);
    pool_free(&self.memory);
    return status;
}

sonopod_status sonopod_model_prove(sonopod_model *model, int64_t stretch, sonopod_proof *found)
{
    if (stretch < 0 || stretch >= model->count)
        return FAIL(SONOPOD_BAD_INPUT, "the model has %lld stretches, and no stretch %lld",
                    (long long)model->count, (long long)stretch);
    run *owner = &model->runs[model->count - 1 - stretch];
    const layout *shape = &owner->shape;
    *found = (sonopod_proof){.surface = &shape->surface,
                             .tolerance = shape->tolerance,
                             .no_acoustics = shape->no_acoustics};
    if (!has_stream(shape, ACOUSTIC))
        return SONOPOD_OK;
    const zone_cases cases = {&shape->surface, NULL, 1 + shape->surface.zones};
    TRY(prove(owner, cases, found->decibels, &found->samples));
    found->holds = found->samples > 0;
    for (int64_t c = 0; c < cases.count; c++)
        found->holds &= found->decibels[c] <= shape->tolerance;
    return SONOPOD_OK;
}

/* Over the runs that have a far field: all of them, or only that of the named surface. */
static sonopod_status prove_runs(sonopod_model *model, zone_cases cases, int all, double *decibels)
{
    const char *lack = "the source is not one of its own";
    int proved = 0;
    for (int64_t c = 0; c < cases.count; c++)
        decibels[c] = 0;
    for (run *next = model->runs; next < model->runs + model->count; next++) {
        if (!all && next->shape.surface.centres != cases.named->centres)
            continue;
        if (has_stream(&next->shape, ACOUSTIC)) {
            TRY(prove(next, cases, decibels, &(int64_t){0}));
            proved = 1;
        } else {
            lack = next->shape.no_acoustics;
        }
    }
    return proved ? SONOPOD_OK : FAIL(SONOPOD_BAD_INPUT, "the model has no proof: %s", lack);
}

sonopod_status sonopod_model_source_proof_error(sonopod_model *model, const sonopod_source *source,
                                                const double *zone_weights, double *decibels)
{
    return prove_runs(model, (zone_cases){source->surface, zone_weights, 1}, 0, decibels);
}

sonopod_status sonopod_model_proof_error(sonopod_model *model, const double *zone_weights,
                                         double *decibels)
{
    const zone_cases cases = {sonopod_model_surface(model), zone_weights, 1};
    return prove_runs(model, cases, 1, decibels);
}

sonopod_status sonopod_model_proof_errors(sonopod_model *model, double *decibels)
{
    const sonopod_surface *latest = sonopod_model_surface(model);
    return prove_runs(model, (zone_cases){latest, NULL, 1 + latest->zones}, 1, decibels);
}
