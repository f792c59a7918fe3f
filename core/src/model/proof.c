/* FW-H from the model against the exact signals that the run stored. */
#include <cblas.h>
#include <math.h>

#include "acoustics/terms.h"
#include "model/model.h"
#include "signal/bands.h"

enum { BLOCK = 1024 };

typedef struct {
    pool memory;
    run *owner;
    sonopod_source *source;
    radiator *listeners;
    int differenced;    /* `got` is first made from the terms' changes, as in FW-H */
    int64_t length;     /* samples of each signal */
    double *got, *want; /* [zones][PROOF_OBSERVERS][length]: pressure times distance */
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

/* Adds what one zone's emitters sent in one block. */
static sonopod_status add_zone(proof *self, const emitter_block *block, int64_t zone, int64_t first,
                               int64_t count)
{
    const layout *shape = &self->owner->shape;
    const int64_t stride = count + radiator_span(self->listeners);
    pool scratch = {0};
    double *pressure = NEW(&scratch, PROOF_OBSERVERS * stride, double);
    sonopod_status status = pool_status(&scratch);
    if (!status)
        status = radiator_add(self->listeners, block, count, pressure, stride);
    for (int64_t o = 0; !status && o < PROOF_OBSERVERS; o++) {
        const double *x = shape->proof_xyz[o], *y = shape->middle;
        const double distance = hypot(hypot(x[0] - y[0], x[1] - y[1]), x[2] - y[2]);
        const int64_t shift = first + radiator_lag(self->listeners, o) - shape->proof_delays[o];
        double *signal = self->got + (zone * PROOF_OBSERVERS + o) * self->length;
        for (int64_t j = self->differenced ? 0 : max64(0, -shift);
             j < min64(stride, self->length - shift); j++)
            signal[max64(shift + j, 0)] += distance * pressure[o * stride + j];
    }
    pool_free(&scratch);
    return status;
}

static sonopod_status add_block(proof *self, const float *series, int64_t first, int64_t count)
{
    const sonopod_source *source = self->source;
    for (int64_t from = 0, to = 0; from < source->emitters; from = to) {
        while (to < source->emitters && source->emitter_zone[to] == source->emitter_zone[from])
            to++;
        const emitter_block part = {to - from, source->emitter_xyz + 3 * from,
                                    series + 4 * from * count, count,
                                    source->start + (double)first * source->step};
        TRY(add_zone(self, &part, source->emitter_zone[from], first, count));
    }
    return SONOPOD_OK;
}

/* As for the stored signals, a fixed surface's sources hold their values past the record's end. */
static sonopod_status radiate(proof *self)
{
    sonopod_source *source = self->source;
    const int64_t block = max64(16, min64(BLOCK, (1 << 23) / source->emitters)),
                  channels = 4 * source->emitters;
    float *series = NEW(&self->memory, channels * block, float);
    double *terms = NEW(&self->memory, channels * block, double),
           *last = NEW(&self->memory, channels, double);
    TRY(pool_status(&self->memory));
    self->differenced = !sonopod_surface_moves(source->surface);
    for (int64_t first = 0; first < source->samples; first += block) {
        const int64_t count = min64(block, source->samples - first);
        TRY(source->read_emitters(source, first, count, terms));
        for (int64_t c = 0; self->differenced && c < channels; c++)
            take_changes(terms + c * count, count, 1, last + c, series + c * count);
        for (int64_t i = 0; !self->differenced && i < channels * count; i++)
            series[i] = (float)terms[i];
        TRY(add_block(self, series, first, count));
        report_progress("checking", (double)(first + count) / (double)source->samples);
    }
    if (!self->differenced)
        return SONOPOD_OK;

    for (int64_t s = 0; s < source->surface->zones * PROOF_OBSERVERS; s++)
        running_sum(self->got + s * self->length, self->length);
    return SONOPOD_OK;
}

static sonopod_status load(proof *self)
{
    const layout *shape = &self->owner->shape;
    const entry_list *parts = &self->owner->proofs;
    if (parts->count == 0)
        return SONOPOD_OK;
    const record_header *last = &parts->items[parts->count - 1].source.head;
    self->length = min64(self->owner->samples, last->first + last->samples);
    if (self->length > parts->count * 2 * MAX_WINDOW)
        return FAIL(SONOPOD_BAD_FILE, "parts of the model's proof are missing");
    self->got = NEW(&self->memory, shape->surface.zones * PROOF_OBSERVERS * self->length, double);
    self->want = NEW(&self->memory, shape->surface.zones * PROOF_OBSERVERS * self->length, double);
    TRY(pool_status(&self->memory));
    TRY(read_stored(self));
    TRY(layout_radiator(shape, PROOF_OBSERVERS, shape->proof_xyz[0], &self->listeners));
    TRY(run_source(self->owner, 0, self->owner->samples, &self->source));
    return radiate(self);
}

/* Over the samples in which the observers hear the whole surface. */
static sonopod_status compare(const proof *self, const double *weights, double *decibels)
{
    const layout *shape = &self->owner->shape;
    const int64_t reach = sound_reach(shape),
                  samples = min64(self->length, self->owner->samples - reach) - reach;
    if (samples < 1)
        return SONOPOD_OK;
    pool scratch = {0};
    double *got = NEW(&scratch, PROOF_OBSERVERS * samples, double),
           *want = NEW(&scratch, PROOF_OBSERVERS * samples, double);
    sonopod_status status = pool_status(&scratch);
    for (int64_t s = 0; !status && s < shape->surface.zones * PROOF_OBSERVERS; s++) {
        const int64_t from = s * self->length + reach, to = s % PROOF_OBSERVERS * samples;
        cblas_daxpy((int)samples, weights[s / PROOF_OBSERVERS], self->got + from, 1, got + to, 1);
        cblas_daxpy((int)samples, weights[s / PROOF_OBSERVERS], self->want + from, 1, want + to, 1);
    }
    double error = 0;
    if (!status)
        status =
            worst_band_error(got, want, PROOF_OBSERVERS, samples, shape->step, shape->fmax, &error);
    *decibels = error <= *decibels ? *decibels : error;
    pool_free(&scratch);
    return status;
}

/* decibels [cases]; case 0 has the given weights, and case 1 + z leaves zone z out. */
static sonopod_status prove(run *owner, const double *zone_weights, int64_t cases, double *decibels)
{
    proof self = {.owner = owner};
    const numerics_guard guard = enter_numerics();
    sonopod_status status = load(&self);
    for (int64_t c = 0; !status && c < cases; c++) {
        double weights[SONOPOD_MAX_ZONES];
        for (int64_t z = 0; z < owner->shape.surface.zones; z++)
            weights[z] = z == c - 1 ? 0 : zone_weights ? zone_weights[z] : 1;
        status = compare(&self, weights, &decibels[c]);
    }
    leave_numerics(&guard);
    sonopod_source_close(self.source);
    radiator_destroy(self.listeners);
    pool_free(&self.memory);
    return status;
}

static sonopod_status prove_all(sonopod_model *model, const double *zone_weights, int64_t cases,
                                double *decibels)
{
    const layout *latest = &model->runs->shape;
    if (!has_stream(latest, ACOUSTIC))
        return FAIL(SONOPOD_BAD_INPUT, "the model has no far field: %s", latest->no_acoustics);
    for (int64_t c = 0; c < cases; c++)
        decibels[c] = 0;
    for (run *next = model->runs; next < model->runs + model->count; next++)
        if (next->shape.surface.zones == latest->surface.zones)
            TRY(prove(next, zone_weights, cases, decibels));
    return SONOPOD_OK;
}

sonopod_status sonopod_model_proof_error(sonopod_model *model, const double *zone_weights,
                                         double *decibels)
{
    return prove_all(model, zone_weights, 1, decibels);
}

sonopod_status sonopod_model_proof_errors(sonopod_model *model, double *decibels)
{
    return prove_all(model, NULL, 1 + model->runs->shape.surface.zones, decibels);
}
