#include "signal/mix.h"

enum { GROUP = 4, CHUNK = 64 * MIX_STRIP }; /* outputs summed at once; channels in one job */

typedef struct {
    const mixture *recipe;
    int64_t channels;
    double *weights;                                        /* [groups][inputs][GROUP] */
    int first[MOST_MIXED / GROUP], end[MOST_MIXED / GROUP]; /* each group's inputs that count */
    double *strips;                                         /* [threads][inputs][MIX_STRIP] */
} mixing;

static inline __attribute__((always_inline)) void sum_group(const mixing *self, int64_t group,
                                                            const double *strip,
                                                            double (*restrict sums)[MIX_STRIP])
{
    const double *weights = self->weights + group * self->recipe->inputs * GROUP;
    double sum[GROUP][MIX_STRIP] = {{0}};
    for (int64_t i = self->first[group]; i < self->end[group]; i++)
        for (int j = 0; j < GROUP; j++)
#pragma omp simd
            for (int c = 0; c < MIX_STRIP; c++)
                sum[j][c] += weights[i * GROUP + j] * strip[i * MIX_STRIP + c];
    for (int j = 0; j < GROUP; j++)
#pragma omp simd
        for (int c = 0; c < MIX_STRIP; c++)
            sums[j][c] = sum[j][c];
}

VECTOR_KERNEL static void mix_strip(const mixing *self, int64_t at, double *restrict strip)
{
    const mixture *recipe = self->recipe;
    for (int64_t i = 0; i < recipe->inputs; i++) {
        const double *from = recipe->from[i] + at;
        /* There are more rows than the processor can follow by itself. */
        __builtin_prefetch(from + 2LL * MIX_STRIP, 0, 2);
        __builtin_prefetch(from + 2LL * MIX_STRIP + MIX_STRIP / 2, 0, 2);
#pragma omp simd
        for (int c = 0; c < MIX_STRIP; c++)
            strip[i * MIX_STRIP + c] = from[c];
    }
    for (int first = 0; first < recipe->outputs; first += GROUP) {
        double sums[GROUP][MIX_STRIP];
        sum_group(self, first / GROUP, strip, sums);
        for (int j = 0; j < GROUP && first + j < recipe->outputs; j++) {
            double *to = recipe->to[first + j] + at;
            __builtin_prefetch(to + 2LL * MIX_STRIP, 1, 2);
            __builtin_prefetch(to + 2LL * MIX_STRIP + MIX_STRIP / 2, 1, 2);
            const int adds = first + j < recipe->added;
#pragma omp simd
            for (int c = 0; c < MIX_STRIP; c++)
                to[c] = sums[j][c] + (adds ? to[c] : 0);
        }
    }
}

static sonopod_status mix_chunk(void *context, int64_t chunk, int thread)
{
    const mixing *self = context;
    double *strip = self->strips + (int64_t)thread * self->recipe->inputs * MIX_STRIP;
    for (int64_t at = chunk * CHUNK; at < min64((chunk + 1) * CHUNK, self->channels);
         at += MIX_STRIP)
        mix_strip(self, at, strip);
    return SONOPOD_OK;
}

static void group_weights(mixing *self)
{
    const mixture *recipe = self->recipe;
    for (int64_t j = 0; j < recipe->outputs; j++) {
        const int64_t group = j / GROUP;
        if (j % GROUP == 0)
            self->first[group] = recipe->inputs;
        for (int i = 0; i < recipe->inputs; i++) {
            const double weight = recipe->weights[j * recipe->stride + i];
            self->weights[(group * recipe->inputs + i) * GROUP + j % GROUP] = weight;
            if (weight != 0) {
                self->first[group] = (int)min64(self->first[group], i);
                self->end[group] = (int)max64(self->end[group], i + 1);
            }
        }
    }
}

sonopod_status apply_mixture(const mixture *recipe, int64_t channels)
{
    pool memory = {0};
    const int64_t inputs = recipe->inputs;
    mixing self = {.recipe = recipe,
                   .channels = channels,
                   .weights = NEW(&memory, (recipe->outputs + GROUP) * inputs, double),
                   .strips = NEW(&memory, thread_count() * inputs * MIX_STRIP, double)};
    sonopod_status status = pool_status(&memory);
    if (!status) {
        group_weights(&self);
        status = parallel_for((channels + CHUNK - 1) / CHUNK, mix_chunk, &self);
    }
    pool_free(&memory);
    return status;
}
