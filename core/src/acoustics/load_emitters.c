#include "acoustics/huge.h"
#include "acoustics/term_store.h"

VECTOR_KERNEL void round_terms(const double *terms, int64_t count, double weight, double before,
                               int differenced, float *series)
{
    series[0] = (float)(weight * terms[0] - before);
    if (differenced)
        for (int64_t i = 1; i < count; i++)
            series[i] = (float)(weight * (terms[i] - terms[i - 1]));
    else
        for (int64_t i = 1; i < count; i++)
            series[i] = (float)(weight * terms[i] - before);
}

static sonopod_status load_tile(void *context, int64_t tile, int thread)
{
    const term_store *self = context;
    sonopod_source *source = self->source;
    const int64_t from = source->emitter_offsets[tile],
                  emitters = source->emitter_offsets[tile + 1] - from;
    if (emitters == 0 || self->slot[from] < 0)
        return SONOPOD_OK;
    const int extra = self->differenced;
    const double weight = self->weight[from], *terms = self->work[thread];
    TRY(source->read_emitters(source, tile, self->first - extra, self->samples + extra,
                              self->work[thread]));
    for (int64_t c = 4 * self->slot[from]; c < 4 * (self->slot[from] + emitters); c++) {
        if (extra && self->first == 1)
            self->offset[c] = weight * terms[0];
        round_terms(terms + extra, self->samples, weight,
                    extra ? weight * terms[0] : self->offset[c], extra,
                    self->series + c * self->stride);
        terms += self->samples + extra;
    }
    return SONOPOD_OK;
}

sonopod_status load_emitters(term_store *self)
{
    const sonopod_source *source = self->source;
    if (!self->work) {
        int64_t most = 0;
        for (int64_t t = 0; t < source->tiles; t++)
            most = max64(most, source->emitter_offsets[t + 1] - source->emitter_offsets[t]);
        self->work = NEW(&self->memory, thread_count(), double *);
        for (int t = 0; self->work && t < thread_count(); t++)
            self->work[t] = huge_alloc(&self->memory, 4 * most * self->stride, sizeof(double));
    }
    TRY(pool_status(&self->memory));
    return parallel_for(source->tiles, load_tile, self);
}
