#include "recorder/kept_modes.h"

#include <stdio.h>
#include <string.h>

#include "recorder/piece.h"

#define MODES_FILE "%s-modes"

/* Whose bases suit a field's modes. Those of rho span only what p does not predict. */
static const stream *bases_for(const sonopod_recorder *self, int field)
{
    return &self->streams[field == SONOPOD_RHO && has_stream(&self->shape, SONOPOD_P) ? SONOPOD_P
                                                                                      : field];
}

static int has_modes(const sonopod_recorder *self)
{
    int any = 0;
    for (int field = 0; field < SONOPOD_FIELDS; field++)
        any |= self->modes[field] && self->streams[field].first > 0;
    return any;
}

static sonopod_status write_modes(sonopod_recorder *self, const char *path, bytes *out)
{
    TRY(journal_put_ending(&self->files, 0, self->state.totals.time, out));
    for (int field = 0; field < SONOPOD_FIELDS; field++)
        if (self->modes[field])
            TRY(field_modes_store(self->modes[field], bases_for(self, field), out));
    return journal_write_checkpoint(&self->files, path, out);
}

sonopod_status keep_modes_beside(sonopod_recorder *self, const char *checkpoint)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, MODES_FILE, checkpoint);
    journal_pass_on(&self->files, path);
    bytes out = {0};
    const sonopod_status status = has_modes(self) ? write_modes(self, path, &out) : SONOPOD_OK;
    bytes_free(&out);
    return status;
}

static int load_modes(sonopod_recorder *self, const char *path, const start_record *at)
{
    log_file file = {0};
    int loaded = !log_map(path, &file) && file.start.parent == at->parent &&
                 file.start.parent_size == at->parent_size;
    for (int field = 0; loaded && field < SONOPOD_FIELDS; field++)
        loaded = !self->modes[field] ||
                 !field_modes_load(self->modes[field], bases_for(self, field), &file);
    log_close(&file);
    return loaded;
}

typedef struct {
    tile_decoder *decoders; /* [tiles] */
    entry *from;
    frame decoded;
} replay;

static sonopod_status decode_tile(void *context, int64_t tile, int thread)
{
    (void)thread;
    const replay *job = context;
    const frame *target = &job->decoded;
    pool memory = {0};
    float *bins = NULL;
    const sonopod_status status = decode_window(&job->decoders[tile], job->from, &memory, &bins);
    if (!status)
        memcpy(frame_tile(target, tile), bins,
               sizeof(float) * (size_t)target->owner->bases[tile].size * (size_t)target->bins);
    pool_free(&memory);
    return status;
}

static sonopod_status replay_window(field_modes *self, replay *job, entry *from, bytes *out)
{
    const stream *owner = job->decoded.owner;
    const window span = entry_window(from);
    const int follows = span.first == self->svd[WHOLE_RECORD].totals.end && span.right > 0 &&
                        span.samples == owner->hop;
    job->from = from;
    job->decoded.span = span;
    job->decoded.bins = window_bins(&span);
    TRY(team_agree(owner->ranks, follows ? parallel_for(owner->share.count, decode_tile, job)
                                         : FAIL(SONOPOD_BAD_FILE, "a window is missing")));
    modes_output made;
    const sonopod_status status = field_modes_update(self, &job->decoded, &made);
    put(out, made.coefficients.data, made.coefficients.size);
    modes_output_free(&made);
    return status;
}

/* The coefficients differ from those that are logged, so they go to `out` anew. */
static sonopod_status replay_modes(field_modes *self, stream *owner, run *with, int64_t windows,
                                   bytes *out)
{
    field_modes_forget(self);
    pool memory = {0};
    replay job = {NEW(&memory, owner->share.count, tile_decoder),
                  .decoded = {.owner = owner, .coefficients = owner->coefficients}};
    for (int64_t t = 0; job.decoders && t < owner->share.count; t++)
        job.decoders[t] = decoder_of(owner, with, t);
    sonopod_status status = team_agree(owner->ranks, pool_status(&memory));
    for (int64_t w = 0; !status && w < windows; w++)
        status = replay_window(self, &job, &with->windows[owner->id].items[w], out);
    for (int64_t t = 0; job.decoders && t < owner->share.count; t++)
        decoder_release(&job.decoders[t]);
    pool_free(&memory);
    /* Damage to old windows must not cost the restart. */
    if (self->svd[WHOLE_RECORD].totals.end != owner->first)
        field_modes_forget(self);
    return status && status != SONOPOD_BAD_FILE ? status
                                                : team_agree(owner->ranks, bytes_status(out));
}

sonopod_status restore_modes(sonopod_recorder *self, const char *checkpoint, const start_record *at,
                             run *with, const int64_t *logged)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, MODES_FILE, checkpoint);
    journal_pass_on(&self->files, path);
    if (!has_modes(self) || team_count(self->ranks, !load_modes(self, path, at)) == 0)
        return SONOPOD_OK;
    for (int field = 0; field < SONOPOD_FIELDS; field++)
        if (self->modes[field])
            TRY(replay_modes(self->modes[field], &self->streams[field], with, logged[field],
                             &self->files.log.opening));
    return SONOPOD_OK;
}
