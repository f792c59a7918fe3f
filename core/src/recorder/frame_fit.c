/* The incremental SVD of one window: how each basis grows, and when it is replaced or passed over.
 */
#include <limits.h>
#include <math.h>
#include <string.h>

#include "recorder/frame.h"
#include "svd/grow.h"

enum { SAMPLED_TILE_SPACING = 7, MOST_USES = 8, LIMITED_GROWTH = 8 };

/* How many windows like this one a new direction will serve. The run may stop or change. */
static double likely_uses(const frame *self)
{
    const stream *owner = self->owner;
    const double left = (double)(owner->expected - self->span.first) / self->span.samples;
    return self->span.right == 0 ? 1
           : owner->expected > 0 ? fmax(1, fmin(left, MOST_USES))
                                 : MOST_USES;
}

/* Rotates rows by a basis, grows it, and replaces `growth` by the record of that. */
static sonopod_status rotate_and_grow(const frame *self, int64_t tile, int thread, basis *modes,
                                      float *rows, bytes *growth)
{
    const tile_scratch *scratch = &self->scratch[thread];
    const float *steps = frame_tile_steps(self, tile);
    const int bins = self->bins, kept = modes->rank;
    float *residual = rows + (int64_t)kept * bins, inverse[MAX_WINDOW];
    for (int b = 0; b < bins; b++)
        inverse[b] = 1 / steps[b];
    basis_rotate(modes, 0, kept, rows, bins, scratch->work);
    scale_columns(residual, modes->size - kept, bins, inverse);
    TRY(basis_grow(modes, rows, bins, likely_uses(self),
                   self->limits_growth && kept > 0 ? LIMITED_GROWTH : INT_MAX, scratch->integers,
                   scratch->work));
    scale_columns(residual, modes->size - kept, bins, steps);
    growth->size = 0;
    if (modes->rank > kept || kept == 0)
        put_growth(growth, kept, scratch->integers, modes->rank - kept, modes->size);
    return bytes_status(growth);
}

int frame_is_trial(const frame *self)
{
    const int64_t index = self->span.first / self->owner->hop;
    return self->span.right == 0 ? index == 0 && !self->owner->goes_on
                                 : index != 1 && (index & (index - 1)) == 0;
}

/* A basis that a start-up transient has shaped would cost half as much again ever after. So in
 * windows 2, 4, 8 and so on a new one is tried: in a sample of the tiles, and in all if it saves
 * bytes in one. */
static int is_renewal_due(const frame *self)
{
    return !self->fitted && self->span.first >= self->owner->hop && frame_is_trial(self);
}

typedef struct {
    const frame *self;
    int sampled; /* this pass is over that sample of tiles, or else over the others */
    int renewing;
    _Atomic int replaced;
} fitting;

/* The weight of a basis's own bytes. They are paid once, but they also measure how far it overfits
 * this window. */
#define BASIS_COST 0.8

double frame_lasting_bytes(const frame *self)
{
    double size = 0;
    for (int64_t t = 0; self->span.right > 0 && t < self->owner->share.count; t++)
        size += (1 - BASIS_COST) * (double)self->growth[t].size;
    return size;
}

static sonopod_status try_new_basis(fitting *job, int64_t tile, int thread)
{
    const frame *self = job->self;
    basis *modes = &self->owner->bases[tile], fresh = {.size = modes->size};
    bytes growth = {0};
    float *rows = self->scratch[thread].rows, *old_rows = frame_tile(self, tile);
    const float *steps = frame_tile_steps(self, tile);
    const sonopod_status status = rotate_and_grow(self, tile, thread, &fresh, rows, &growth);
    if (!status &&
        estimate_bytes(rows, modes->size, self->bins, steps) + BASIS_COST * (double)growth.size <
            estimate_bytes(old_rows, modes->size, self->bins, steps) +
                BASIS_COST * (double)self->growth[tile].size) {
        memcpy(old_rows, rows, sizeof(float) * (size_t)modes->size * (size_t)self->bins);
        basis_free(modes);
        bytes_free(&self->growth[tile]);
        *modes = fresh;
        self->growth[tile] = growth;
        self->settled[tile] = 0;
        job->replaced = 1;
    } else {
        basis_free(&fresh);
        bytes_free(&growth);
    }
    return status;
}

/* Most waves are silent at most frequencies, and modes mix them up. So a block uses its basis only
 * where that saves this much, as for tones and few sources. */
#define MODES_OF_WAVES 0.9

static void drop_useless_modes(const frame *self, int64_t tile, int thread, double unrotated_bytes)
{
    basis *modes = &self->owner->bases[tile];
    float *rows = frame_tile(self, tile);
    self->unrotated[tile] =
        estimate_bytes(rows, modes->size, self->bins, frame_tile_steps(self, tile)) +
            (double)self->growth[tile].size / likely_uses(self) >
        MODES_OF_WAVES * unrotated_bytes;
    if (!self->unrotated[tile])
        return;
    basis_restore(modes, modes->rank, rows, self->bins, self->scratch[thread].work);
    basis_truncate(modes, self->settled[tile]);
    self->growth[tile].size = 0;
}

static sonopod_status fit_tile(void *context, int64_t tile, int thread)
{
    fitting *job = context;
    const frame *self = job->self;
    if (is_renewal_due(self) &&
        job->sampled != ((self->owner->share.first + tile) % SAMPLED_TILE_SPACING == 0))
        return SONOPOD_OK;
    const tile_scratch *scratch = &self->scratch[thread];
    const int renewing = job->renewing && self->settled[tile] > 0;
    basis *modes = &self->owner->bases[tile];
    float *rows = frame_tile(self, tile);
    if (self->fitted)
        basis_restore(modes, frame_basis(self, tile).rank, rows, self->bins, scratch->work);
    basis_truncate(modes, self->settled[tile]);
    const int of_waves = self->owner->id == WAVES;
    if (of_waves && modes->rank == 0 && !frame_is_trial(self))
        return SONOPOD_OK;
    const double unrotated_bytes =
        of_waves ? estimate_bytes(rows, modes->size, self->bins, frame_tile_steps(self, tile)) : 0;
    if (renewing)
        memcpy(scratch->rows, rows, sizeof(float) * (size_t)modes->size * (size_t)self->bins);
    TRY(rotate_and_grow(self, tile, thread, modes, rows, &self->growth[tile]));
    if (renewing)
        TRY(try_new_basis(job, tile, thread));
    if (of_waves)
        drop_useless_modes(self, tile, thread, unrotated_bytes);
    return SONOPOD_OK;
}

sonopod_status frame_fit(frame *self)
{
    if (self->transform == BANDED) {
        self->fitted = 1;
        return SONOPOD_OK;
    }
    fitting job = {self, .sampled = 1, .renewing = is_renewal_due(self)};
    if (job.renewing) {
        TRY(frame_for_tiles(self, fit_tile, &job));
        double replaced = job.replaced;
        team_sum(self->owner->ranks, &replaced, 1);
        job.sampled = 0;
        job.renewing = replaced > 0;
    }
    TRY(frame_for_tiles(self, fit_tile, &job));
    self->fitted = 1;
    return SONOPOD_OK;
}

void frame_drop_growth(const frame *self)
{
    for (int64_t t = 0; t < self->owner->share.count; t++)
        basis_truncate(&self->owner->bases[t], self->settled[t]);
}
