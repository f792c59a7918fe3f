/* The stream of a surface that deforms. It begins when the surface does, so a rigid one never pays
 * for it. */
#include <string.h>

#include "recorder/deformation_coder.h"
#include "recorder/recorder.h"

const stream *leading_stream(const sonopod_recorder *self)
{
    int id = has_stream(&self->shape, ACOUSTIC) ? ACOUSTIC : 0;
    while (!has_stream(&self->shape, id))
        id++;
    return &self->streams[id];
}

/* The new channels come before the energies, and have been zero so far. */
static sonopod_status copy_resampler(resampler *from, resampler *to, int64_t before, int64_t added)
{
    bytes state = {0};
    sonopod_status status = resampler_store(from, &state);
    status = status ? status : bytes_status(&state);
    if (!status) {
        resampler_load(to, &(cursor){state.data, .left = state.size});
        double *narrow[MOST_STATE_ROWS], *wide[MOST_STATE_ROWS];
        const int rows = resampler_rows(from, narrow);
        resampler_rows(to, wide);
        for (int i = 0; i < rows; i++) {
            memcpy(wide[i], narrow[i], (size_t)before * sizeof(double));
            memcpy(wide[i] + before + added, narrow[i] + before, SONOPOD_FIELDS * sizeof(double));
        }
    }
    bytes_free(&state);
    return status;
}

static sonopod_status widen_rows(sonopod_recorder *self)
{
    const int64_t added = self->share.faces * stream_components(DEFORMATION);
    resampler *wider = NULL;
    TRY(resampler_create(self->channels + added, self->shape.step, self->filter, self->ranks,
                         &wider));
    const sonopod_status status =
        copy_resampler(self->to_uniform, wider, self->columns[DEFORMATION], added);
    resampler_destroy(self->to_uniform);
    self->to_uniform = wider;
    for (int s = DEFORMATION + 1; s <= STREAMS; s++)
        self->columns[s] += added;
    self->channels += added;
    return team_agree(self->ranks, status);
}

/* The windows that the record has already are empty. */
static sonopod_status catch_up(sonopod_recorder *self, bytes *out)
{
    stream *own = &self->streams[DEFORMATION];
    const stream *lead = leading_stream(self);
    while (own->first < lead->first) {
        own->waiting.filled += stream_lacks(own);
        TRY(code_deformation(own, stream_window(own), NULL, out));
        stream_advance(own);
    }
    own->waiting.filled = lead->waiting.filled;
    return out->size > 0 || out->failed ? journal_append(&self->files, out) : SONOPOD_OK;
}

sonopod_status begin_deformation(sonopod_recorder *self)
{
    stream *own = &self->streams[DEFORMATION];
    self->shape.streams |= SONOPOD_BIT(DEFORMATION);
    sonopod_status status =
        stream_init(&self->band_memory, self->offset + self->columns[DEFORMATION], own);
    if (!status)
        own->coefficients = NEW(&self->band_memory, stream_frame_room(own), float);
    TRY(team_agree(self->ranks, pool_status(&self->band_memory)));
    TRY(widen_rows(self));
    bytes out = {0};
    status = catch_up(self, &out);
    bytes_free(&out);
    return status;
}
