#include "fwh/deforming.h"

#include <string.h>

#include "fwh/huge.h"
#include "kernels/face_terms.h"
#include "kernels/transpose.h"
#include "signal/continuation.h"

enum { FITTED = 256 /* samples next to an end that the prediction is fitted to */ };

typedef struct {
    term_store *store;
    deformation_reader reader;
    double *fields[SONOPOD_FIELDS]; /* a slab of each that FW-H reads */
    double *before;                 /* [faces][4]: the terms of the sample before */
    int64_t channels;
    float *changes; /* [SLAB][channels] */
} loading;

static sonopod_status add_sample(loading *self, int64_t sample, int64_t row)
{
    const term_store *store = self->store;
    const sonopod_source *source = store->source;
    const sonopod_surface *surface = source->surface;
    const double time = source->start + (double)sample * source->step;
    if (self->reader.from)
        TRY(deformation_at(&self->reader, time, 1));
    pose poses[MOST_BODIES];
    sonopod_medium media[MOST_BODIES];
    body_poses(surface, time, poses);
    for (int b = 0; b < body_count(surface); b++)
        media[b] = medium_in_own_axes(poses + b, &source->medium);
    const double *rho = self->fields[SONOPOD_RHO], *U = self->fields[SONOPOD_U];
    for (int64_t i = 0, c = row * surface->faces; i < surface->faces; i++, c++) {
        const int64_t slot = store->slot[i];
        if (slot < 0)
            continue;
        const pose *at = poses + body_of(surface, i);
        const sonopod_medium *own = media + body_of(surface, i);
        const moving_face face =
            face_in_motion(at, surface->centres + 3 * i, surface->areas + 3 * i,
                           self->reader.from ? self->reader.changes + i : NULL);
        if (distance3(face.velocity, own->U0) >= own->c0)
            return refuse_speed(distance3(face.velocity, own->U0) / own->c0, time);
        const double p = self->fields[SONOPOD_P][c];
        double terms[4], *before = self->before + 4 * i;
        moving_face_terms(at, own, &face, p,
                          rho ? rho[c] : own->rho0 + (p - own->p0) / (own->c0 * own->c0),
                          U ? U + 3 * c : NULL, terms);
        for (int k = 0; k < 4; k++) {
            const double term = store->weight[i] * terms[k];
            if (!(fabs(term) < LARGEST_TERM))
                return refuse_term(i, time);
            if (sample == 0)
                store->offset[4 * slot + k] = term;
            self->changes[row * self->channels + 4 * slot + k] = (float)(term - before[k]);
            before[k] = term;
        }
    }
    return SONOPOD_OK;
}

static sonopod_status add_samples(loading *self)
{
    const term_store *store = self->store;
    sonopod_source *source = store->source;
    pool *memory = &self->reader.memory;
    for (int64_t i = 0; i < source->surface->faces; i++)
        self->channels = max64(self->channels, 4 * (store->slot[i] + 1));
    self->before = NEW(memory, 4 * source->surface->faces, double);
    self->changes = NEW(memory, SLAB * self->channels, float);
    for (sonopod_field field = 0; field < SONOPOD_FIELDS; field++)
        if (is_fwh_input(source, field))
            self->fields[field] =
                NEW(memory, SLAB * source->surface->faces * SONOPOD_COMPONENTS(field), double);
    TRY(pool_status(memory));
    const int64_t end = store->first + store->samples;
    /* The sample before the block has no change, and is read alone. */
    for (int64_t first = store->first - 1, count = 1; first < end;
         first += count, count = min64(SLAB, end - first)) {
        for (sonopod_field field = 0; field < SONOPOD_FIELDS; field++)
            if (self->fields[field])
                TRY(source->read(source, field, first, count, self->fields[field]));
        for (int64_t row = 0; row < count; row++)
            TRY(add_sample(self, first + row, row));
        if (first >= store->first)
            transpose(self->changes, self->channels, count, self->channels,
                      store->series + first - store->first, store->stride);
    }
    return SONOPOD_OK;
}

sonopod_status load_deforming_faces(term_store *self)
{
    const sonopod_surface *surface = self->source->surface;
    loading job = {self, .reader = {surface->deformation, .faces = surface->faces}};
    const sonopod_status status = add_samples(&job);
    pool_free(&job.reader.memory);
    return status;
}

void displacement_close(displacement_store *self)
{
    pool_free(&self->reader.memory);
    pool_free(&self->memory);
    *self = (displacement_store){0};
}

sonopod_status displacement_open(displacement_store *self, const sonopod_source *source,
                                 int64_t count, const int64_t *emitters, int64_t longest)
{
    displacement_close(self);
    self->stride = longest + 2LL * DISPLACEMENT_MARGIN;
    self->series = huge_alloc(&self->memory, 3 * count * self->stride, sizeof(float));
    self->slab = NEW(&self->memory, 3 * count * SLAB, float);
    int64_t *faces = NEW(&self->memory, count, int64_t);
    TRY(pool_status(&self->memory));
    for (int64_t e = 0; e < count; e++)
        faces[e] = face_of_emitter(source, emitters ? emitters[e] : e);
    self->reader = (deformation_reader){source->surface->deformation, count, .chosen = faces};
    return SONOPOD_OK;
}

sonopod_status displacement_load(displacement_store *self, const sonopod_source *source,
                                 int64_t first, int64_t samples, int predicted,
                                 emitter_block *block)
{
    const int64_t from = first - DISPLACEMENT_MARGIN, to = first + samples + DISPLACEMENT_MARGIN,
                  known = predicted ? max64(from, 0) : from,
                  known_end = predicted ? min64(to, source->samples) : to;
    const int64_t channels = 3 * self->reader.faces;
    for (int64_t n = known; n < known_end; n++) {
        TRY(deformation_at(&self->reader, source->start + (double)n * source->step, 0));
        const int64_t row = (n - known) % SLAB;
        for (int64_t e = 0; e < self->reader.faces; e++)
            for (int k = 0; k < 3; k++)
                self->slab[row * channels + 3 * e + k] =
                    (float)self->reader.changes[e].displacement[k];
        if (row + 1 == SLAB || n + 1 == known_end)
            transpose(self->slab, channels, row + 1, channels, self->series + n - row - from,
                      self->stride);
    }
    block->displacement = self->series + DISPLACEMENT_MARGIN;
    block->displacement_stride = self->stride;
    const sample_view view = {self->series + known - from, known_end - known, channels, 1,
                              .channel_stride = self->stride};
    return continue_ends(&view, FITTED, known - from, to - known_end);
}
