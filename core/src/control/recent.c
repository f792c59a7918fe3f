#include "control/recent.h"

#include <string.h>

/* One more sample than the backlog's ends a window's error. */
static int64_t series_length(const stream *deformation)
{
    return deformation->hop / 2 + deformation->waiting.capacity + 2LL * DISPLACEMENT_MARGIN + 1;
}

static int64_t recent_values(const stream *deformation)
{
    return 3 * deformation->share.faces * series_length(deformation);
}

int64_t recent_bytes(const stream *deformation)
{
    return recent_values(deformation) * (int64_t)sizeof(float);
}

typedef struct {
    int64_t lead;    /* samples before the backlog's first */
    int64_t folded;  /* of its rows */
    int64_t dropped; /* samples since the series were last filled; negative if they never were */
    int64_t length;
} recalling;

static void recall_series(const recalling *job, const backlog *from, int64_t channel, double zero,
                          float *series)
{
    const int64_t pure = job->lead + min64(job->folded, from->filled - 1);
    if (job->dropped > 0)
        memmove(series, series + job->dropped, (size_t)pure * sizeof *series);
    double value = zero + from->latest[channel];
    for (int64_t i = job->lead + from->filled; i < job->length; i++)
        series[i] = (float)value;
    for (int64_t i = job->lead + from->filled - 1; i >= pure; i--) {
        series[i] = (float)value;
        value -= from->changes[(i - job->lead) * from->channels + channel];
    }
    for (int64_t i = 0; job->dropped < 0 && i < pure; i++)
        series[i] = series[pure];
}

sonopod_status recall_window(pool *memory, const sentinels *far_field, stream *deformation)
{
    recent_window *recent = &deformation->recent;
    const int64_t faces = deformation->share.faces, left = stream_window(deformation).left,
                  first = deformation->first - left - DISPLACEMENT_MARGIN;
    const int follows = recent->series && left > 0;
    if (!recent->series) {
        recent->series = NEW(memory, recent_values(deformation), float);
        TRY(team_agree(deformation->ranks, pool_status(memory)));
    }
    const recalling job = {deformation->first - first, left, follows ? first - recent->first : -1,
                           series_length(deformation)};
    float *series = recent->series;
    for (int64_t c = 0; c < 3 * faces; c++, series += job.length) {
        const int64_t channel = c / 3 * DEFORMATION_VALUES + c % 3;
        recall_series(&job, &deformation->waiting, channel, far_field->deformation_zero[channel],
                      series);
    }
    recent->first = first;
    return SONOPOD_OK;
}

void place_recent(const sentinels *far_field, int64_t tile, const window *span,
                  emitter_block *block)
{
    const stream *deformation = far_field->deformation;
    if (!deformation->recent.series ||
        deformation->recent.first + DISPLACEMENT_MARGIN != span->first - span->left ||
        block->stride + 2LL * DISPLACEMENT_MARGIN > series_length(deformation))
        return;
    const int64_t face = stream_first_channel(deformation, tile) / DEFORMATION_VALUES;
    block->displacement_stride = series_length(deformation);
    block->displacement =
        deformation->recent.series + 3 * face * block->displacement_stride + DISPLACEMENT_MARGIN;
}
