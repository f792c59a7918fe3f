#include "recorder/frame.h"

#include <cblas.h>
#include <math.h>
#include <string.h>

#include "model/log.h"

float *frame_tile(const frame *self, int64_t tile)
{
    return self->coefficients + self->owner->rows[tile] * self->bins;
}

static int64_t group_offset(const frame *self, int64_t tile)
{
    const stream *owner = self->owner;
    return (int64_t)step_group(owner->shape, owner->id, owner->share.first + tile) * self->bins;
}

const float *frame_tile_steps(const frame *self, int64_t tile)
{
    return self->steps + group_offset(self, tile);
}

sonopod_status frame_for_tiles(frame *self, parallel_job job, void *context)
{
    return team_agree(self->owner->ranks, parallel_for(self->owner->share.count, job, context));
}

typedef struct {
    frame *self;
    const other_rows *other;
    double *sums; /* [tiles][bins] */
    double *work; /* [threads][stream_work] */
} pass;

static sonopod_status transform_tile(void *context, int64_t tile, int thread)
{
    const pass *job = context;
    const frame *self = job->self;
    const int size = self->owner->bases[tile].size;
    float *coded = frame_tile(self, tile);
    TRY(stream_transform(self->owner, job->other, tile, &self->span, coded,
                         self->scratch[thread].rows,
                         job->work + thread * stream_work(&self->span)));
    if (self->exact)
        memcpy(self->exact + (coded - self->coefficients), coded,
               sizeof(float) * (size_t)size * (size_t)self->bins);
    const layout *shape = self->owner->shape;
    const int64_t global = self->owner->share.first + tile;
    const whitening *emitters = stream_whitening(self->owner, tile);
    if (emitters)
        to_pivot_axes(shape, global, emitters, self->bins, coded);
    if (self->owner->axes) {
        TRY(face_axes_use(shape, global, choose_weighting(shape), self->owner->axes + tile));
        TRY(to_face_axes(shape, global, self->owner->axes + tile, self->bins, coded));
    }
    add_column_squares(coded, size, self->bins, job->sums + tile * self->bins);
    return SONOPOD_OK;
}

static void allocate(frame *self)
{
    const stream *owner = self->owner;
    pool *memory = &self->memory;
    const int64_t tiles = owner->share.count, steps = (int64_t)self->groups * self->bins;
    self->coefficients = owner->coefficients;
    self->exact = keeps_exact(owner) ? NEW(memory, owner->rows[tiles] * self->bins, float) : NULL;
    self->settled = NEW(memory, tiles, int);
    self->unrotated = NEW(memory, tiles, int);
    self->growth = NEW(memory, tiles, bytes);
    self->coded = NEW(memory, tiles, bytes);
    self->levels = NEW(memory, steps, int32_t);
    self->steps = NEW(memory, steps, float);
    self->finest = NEW(memory, self->bins, double);
    self->errors = NEW(memory, steps, double);
    self->scratch = NEW(memory, thread_count(), tile_scratch);
    int64_t rows = 0;
    for (int64_t t = 0; self->settled && t < tiles; t++) {
        self->settled[t] = owner->bases[t].rank;
        rows = max64(rows, owner->id == WAVES ? owner->bases[t].size
                                              : stream_first_channel(owner, t + 1) -
                                                    stream_first_channel(owner, t));
    }
    for (int i = 0; self->scratch && i < thread_count(); i++)
        self->scratch[i] = tile_scratch_create(memory, rows, self->bins);
}

/* sums [tiles][bins] are the squares of the coefficients. */
static void find_finest(frame *self, const double *sums)
{
    const stream *owner = self->owner;
    double *power = self->finest, energy = 0;
    memset(power, 0, (size_t)self->bins * sizeof *power);
    for (int64_t t = 0; t < owner->share.count; t++)
        cblas_daxpy(self->bins, 1, sums + t * self->bins, 1, power, 1);
    team_sum(owner->ranks, power, self->bins);
    for (int b = 0; b < self->bins; b++)
        energy += power[b];
    /* The first bound is well below the samples' rounding; the second keeps the integers within
     * 2^31. */
    const double rounding =
        5e-11 * sqrt(energy / ((double)owner->shape->surface.faces * self->bins));
    for (int b = 0; b < self->bins; b++)
        self->finest[b] = fmax(rounding, 0x1p-30 * sqrt(power[b]));
}

/* Returns room for each tile's squares. Check the frame's pool afterwards. */
static double *begin(stream *owner, window span, frame *self)
{
    *self = (frame){.owner = owner,
                    .span = span,
                    .every = 1,
                    .bins = window_bins(&span),
                    .groups = step_groups(owner->shape, owner->id)};
    allocate(self);
    self->memory.failed |= !cosine_for(self->bins) || !fold_for(span.right);
    return NEW(&self->memory, owner->share.count * self->bins, double);
}

sonopod_status frame_open(stream *owner, const other_rows *other, window span, frame *self)
{
    pass job = {self, other, .sums = begin(owner, span, self)};
    job.work = NEW(&self->memory, thread_count() * stream_work(&span), double);
    TRY(team_agree(owner->ranks, pool_status(&self->memory)));
    TRY(frame_for_tiles(self, transform_tile, &job));
    find_finest(self, job.sums);
    return SONOPOD_OK;
}

sonopod_status frame_open_filled(stream *owner, window span,
                                 sonopod_status (*fill)(void *context, frame *self), void *context,
                                 frame *self)
{
    double *sums = begin(owner, span, self);
    TRY(team_agree(owner->ranks, pool_status(&self->memory)));
    TRY(fill(context, self));
    for (int64_t t = 0; t < owner->share.count; t++)
        add_column_squares(frame_tile(self, t), owner->bases[t].size, self->bins,
                           sums + t * self->bins);
    find_finest(self, sums);
    return SONOPOD_OK;
}

static sonopod_status band_tile(void *context, int64_t tile, int thread)
{
    const pass *job = context;
    const frame *self = job->self;
    const stream *owner = self->owner;
    const basis *modes = &owner->bases[tile];
    float *rows = frame_tile(self, tile);
    if (self->fitted)
        basis_restore(modes, modes->rank, rows, self->bins, self->scratch[thread].work);
    to_pivot_sources(owner->shape, owner->share.first + tile, stream_whitening(owner, tile),
                     self->bins, rows);
    TRY(banded_factor(owner->shape, owner->share.first + tile, &owner->banded[tile]));
    TRY(banded_apply(&owner->banded[tile], self->bins, rows));
    add_column_squares(rows, modes->size, self->bins, job->sums + tile * self->bins);
    return SONOPOD_OK;
}

sonopod_status frame_use_bands(frame *self)
{
    pass job = {self, .sums = NEW(&self->memory, self->owner->share.count * self->bins, double)};
    TRY(team_agree(self->owner->ranks, pool_status(&self->memory)));
    TRY(frame_for_tiles(self, band_tile, &job));
    find_finest(self, job.sums);
    self->transform = BANDED;
    return SONOPOD_OK;
}

basis frame_basis(const frame *self, int64_t tile)
{
    const basis *modes = &self->owner->bases[tile];
    return self->transform == BANDED || self->unrotated[tile] ? (basis){.size = modes->size}
                                                              : *modes;
}

void frame_close(frame *self)
{
    for (int64_t t = 0; self->growth && self->coded && t < self->owner->share.count; t++) {
        bytes_free(&self->growth[t]);
        bytes_free(&self->coded[t]);
    }
    pool_free(&self->memory);
    *self = (frame){0};
}

void frame_set_step(frame *self, int64_t index, double step)
{
    self->levels[index] = step_level(fmax(step, self->finest[index % self->bins]));
    self->steps[index] = level_step(self->levels[index]);
}

static sonopod_status measure_tile(void *context, int64_t tile, int thread)
{
    (void)thread;
    const pass *job = context;
    const frame *self = job->self;
    const stream *owner = self->owner;
    const int size = owner->bases[tile].size, every = self->every,
              skipped = (int)((owner->share.first + tile) % every);
    add_quantiser_error(frame_tile(self, tile) + (int64_t)skipped * self->bins, size - skipped,
                        every, self->bins, frame_tile_steps(self, tile),
                        job->sums + tile * self->bins);
    return SONOPOD_OK;
}

sonopod_status frame_measure(frame *self)
{
    const stream *owner = self->owner;
    const int64_t count = (int64_t)self->groups * self->bins;
    pool memory = {0};
    pass job = {.self = self, .sums = NEW(&memory, owner->share.count * self->bins, double)};
    sonopod_status status = team_agree(owner->ranks, pool_status(&memory));
    if (!status) {
        status = parallel_for(owner->share.count, measure_tile, &job);
        memset(self->errors, 0, (size_t)count * sizeof(double));
        for (int64_t t = 0; t < owner->share.count; t++)
            cblas_daxpy(self->bins, self->every, job.sums + t * self->bins, 1,
                        self->errors + group_offset(self, t), 1);
        team_sum(owner->ranks, self->errors, count);
    }
    pool_free(&memory);
    return status;
}

void frame_decoded(const frame *self, int64_t tile, int as_error, column_choice chosen, float *rows,
                   int thread)
{
    const basis *modes = &self->owner->bases[tile];
    requantise(frame_tile(self, tile), modes->size, self->bins, frame_tile_steps(self, tile),
               as_error, chosen, rows);
    basis_restore(modes, frame_basis(self, tile).rank, rows, chosen_count(chosen, self->bins),
                  self->scratch[thread].work);
}

sonopod_status frame_to_sources(const frame *self, int64_t tile, column_choice chosen, float *rows)
{
    if (self->transform == BANDED)
        return banded_undo(&self->owner->banded[tile], self->bins, chosen, rows);
    const stream *owner = self->owner;
    const int columns = chosen_count(chosen, self->bins);
    if (owner->axes)
        return from_face_axes(owner->shape, owner->share.first + tile, owner->axes + tile, columns,
                              rows);
    if (is_whitened(owner->shape))
        to_pivot_sources(owner->shape, owner->share.first + tile, stream_whitening(owner, tile),
                         columns, rows);
    return SONOPOD_OK;
}

static sonopod_status code_tile(void *context, int64_t tile, int thread)
{
    const frame *self = context;
    const basis modes = frame_basis(self, tile);
    put_coefficients(&self->coded[tile], &modes, self->bins, frame_tile_steps(self, tile),
                     frame_tile(self, tile), &self->scratch[thread]);
    if (self->transform == BANDED)
        put(&self->coded[tile], self->owner->banded[tile].turns, sizeof self->owner->banded->turns);
    if (self->owner->axes)
        put(&self->coded[tile], &self->owner->axes[tile].weighting, sizeof(face_weighting));
    return bytes_status(&self->coded[tile]);
}

/* Frees the tiles' bytes as it goes. A single process needs no second copy of them. */
static sonopod_status gather_tiles(const frame *self, bytes *tiles, bytes *out)
{
    const int alone = team_size(self->owner->ranks) == 1;
    bytes mine = {0};
    for (int64_t t = 0; t < self->owner->share.count; t++) {
        put_block(alone ? out : &mine, tiles[t].data, tiles[t].size);
        bytes_free(&tiles[t]);
    }
    const sonopod_status status = team_gather(self->owner->ranks, &mine, out);
    bytes_free(&mine);
    return status;
}

sonopod_status frame_write(frame *self, double prediction, bytes *out)
{
    stream *owner = self->owner;
    TRY(frame_for_tiles(self, code_tile, self));
    double grown = 0;
    for (int64_t t = 0; t < owner->share.count; t++)
        grown += self->growth[t].size > 0;
    team_sum(owner->ranks, &grown, 1);
    if (grown > 0) {
        const int64_t begun = begin_record(out);
        TRY(gather_tiles(self, self->growth, out));
        end_record(out, begun,
                   (record_header){.kind = RECORD_BASIS,
                                   .stream = (uint16_t)owner->id,
                                   .bases = owner->basis_records++});
    }
    const int64_t begun = begin_record(out);
    put_double(out, owner->id == ACOUSTIC ? self->transform : prediction);
    for (int64_t g = 0; g < self->groups; g++)
        put_levels(out, self->levels + g * self->bins, self->bins);
    TRY(gather_tiles(self, self->coded, out));
    end_record(out, begun,
               (record_header){.kind = RECORD_WINDOW,
                               .stream = (uint16_t)owner->id,
                               .samples = self->span.samples,
                               .left = (uint16_t)self->span.left,
                               .right = (uint16_t)self->span.right,
                               .first = self->span.first,
                               .bases = owner->basis_records});
    return SONOPOD_OK;
}
