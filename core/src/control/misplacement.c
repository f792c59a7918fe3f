/* It is the sound from where the reader will put the sources, less that from where they were. */
#include "control/misplacement.h"

#include "control/recent.h"

typedef struct {
    const frame *target;
    const sentinels *far_field;
    int as_coded;
    int64_t room; /* floats for each thread: a tile's errors, and its displacements with them */
    float *work;
} misplacing;

/* errors [faces][DEFORMATION_VALUES][the block's stride]. At a record's ends they hold. */
static void misplace(const misplacing *job, int64_t tile, const float *errors, float *places,
                     emitter_block *block)
{
    const stream *owner = job->target->owner;
    const window *span = &job->target->span;
    const float *weights = owner->shape->weights + owner->share.first_face +
                           stream_first_channel(owner, tile) / DEFORMATION_VALUES;
    const int64_t length = block->stride + 2LL * DISPLACEMENT_MARGIN;
    for (int64_t c = 0; c < 3 * block->count; c++) {
        const float *error = errors + (c / 3 * DEFORMATION_VALUES + c % 3) * block->stride,
                    *exact = block->displacement + c * block->displacement_stride;
        for (int64_t n = -DISPLACEMENT_MARGIN; n < block->stride + DISPLACEMENT_MARGIN; n++) {
            const int faded = (n < 0 && span->left > 0) || (n >= block->stride && span->right > 0);
            places[c * length + DISPLACEMENT_MARGIN + n] =
                exact[n] +
                (faded ? 0 : error[max64(0, min64(n, block->stride - 1))] / weights[c / 3]);
        }
    }
    block->displacement = places + DISPLACEMENT_MARGIN, block->displacement_stride = length;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the type is tile_sound's */
static sonopod_status fill_sources(const void *context, int64_t tile, int thread, double *room,
                                   emitter_block *block)
{
    (void)room;
    const misplacing *job = context;
    const stream *owner = job->target->owner;
    block->count = tile_size(&owner->shape->tiles, owner->share.first + tile);
    block->xyz =
        job->far_field->centres + 3 * (stream_first_channel(owner, tile) / DEFORMATION_VALUES);
    place_recent(job->far_field, tile, &job->target->span, block);
    const float *sources = recent_sources(job->far_field, tile), sign = job->as_coded ? 1 : -1;
    for (int64_t c = 0; c < 4 * block->count; c++)
        for (int64_t n = 0; n < block->stride; n++)
            ((float *)block->series)[c * block->stride + n] =
                sign * sources[c * block->displacement_stride + n];
    if (!job->as_coded)
        return SONOPOD_OK;
    float *errors = job->work + thread * job->room;
    TRY(error_series(job->target, tile, 0, thread, block->stride, errors));
    misplace(job, tile, errors, errors + DEFORMATION_VALUES * block->count * block->stride, block);
    return SONOPOD_OK;
}

sonopod_status radiate_misplacement(const frame *deformation, const sentinels *far_field,
                                    const stream *acoustic, pressure_history *history)
{
    const window *span = &deformation->span;
    const int64_t samples = span->left + span->samples + span->right;
    pool memory = {0};
    misplacing job = {deformation, far_field,
                      .room = (DEFORMATION_VALUES + 3LL) * SMALL_TILE_FACES *
                              (samples + 2LL * DISPLACEMENT_MARGIN)};
    job.work = NEW(&memory, job.room * thread_count(), float);
    const tile_sound sound = {span->first - span->left, samples, fill_sources, &job};
    sonopod_status status = team_agree(acoustic->ranks, pool_status(&memory));
    for (; !status && job.as_coded <= 1; job.as_coded++)
        status =
            sentinels_add(far_field, acoustic, &sound, history, history_error_at(history, 0, 0));
    pool_free(&memory);
    return status;
}
