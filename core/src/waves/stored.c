#include "waves/stored.h"

#include "kernels/fwh_sums.h"

enum { LONGEST_PIECE = 2560 };

typedef struct {
    sonopod_source *source;
    const wave_audience *audience;
    int64_t start, end;   /* of all pieces */
    int64_t first, count; /* of this one, whose first change is from the sample before */
    double **series;      /* [threads][BLOCK_ROWS][count + 1] */
    double *fluxes;       /* [parts][count + 1] */
} reading;

static sonopod_status fill_changes(void *context, int64_t index, int thread, float *changes)
{
    const reading *self = context;
    const struct sonopod_waves *waves = self->source->waves;
    const wave_block block = plan_block(waves->plan, index);
    const double *series = self->series[thread];
    TRY(waves->read(self->source, index, self->first - 1, self->count + 1, self->series[thread]));
    if (self->first + self->count == self->end)
        waves->release(self->source, index);
    for (int64_t i = 0; i < block.rows; i++, series += self->count + 1)
        take_changes(series + 1, self->count, series[0], 1, changes + i * self->count);
    if (block.first + block.rows == part_rows(waves->plan->part + block.part))
        for (int64_t n = 0; n <= self->count; n++)
            self->fluxes[block.part * (self->count + 1) + n] = series[n - self->count - 1];
    return SONOPOD_OK;
}

static void receive(void *context, int64_t observer, int part, int64_t first, int64_t count,
                    const double *signal)
{
    const reading *self = context;
    self->audience->receive(self->audience->context, observer, part, self->first + first, count,
                            signal);
}

static void add_fluxes(const reading *self)
{
    const wave_audience *audience = self->audience;
    const wave_plan *plan = self->source->waves->plan;
    const double scale = flux_scale(audience->green, self->source->step);
    for (int64_t p = 0; audience->flux && p < plan->parts; p++) {
        const double weight = audience->weights ? audience->weights[plan->part[p].zone] : 1;
        for (int64_t n = max64(self->first, 0);
             n < min64(self->first + self->count, self->source->samples); n++)
            audience->flux[n] +=
                weight / scale * self->fluxes[p * (self->count + 1) + 1 + n - self->first];
    }
}

sonopod_status radiate_stored_waves(sonopod_source *source, const wave_audience *audience)
{
    const struct sonopod_waves *waves = source->waves;
    const wave_plan *plan = waves->plan;
    reading self = {source, audience,
                    max64(waves->first,
                          -wave_lead(plan) - ringing_samples(plan, audience->green, source->step)) +
                        1,
                    .end = min64(waves->end, source->samples + wave_lead(plan))};
    const int64_t all = self.end - self.start, pieces = (all - 1) / LONGEST_PIECE + 1,
                  room = all / pieces + 2;
    pool memory = {0};
    self.fluxes = NEW(&memory, plan->parts * room, double);
    self.series = NEW(&memory, thread_count(), double *);
    for (int t = 0; self.series && t < thread_count(); t++)
        self.series[t] = NEW(&memory, BLOCK_ROWS * room, double);
    sonopod_status status = pool_status(&memory);
    for (int64_t i = 0; !status && i < pieces; i++) {
        self.first = self.start + i * all / pieces;
        self.count = self.start + (i + 1) * all / pieces - self.first;
        const wave_sound sound = {plan,
                                  audience->green,
                                  source->step,
                                  audience->observers,
                                  audience->xyz,
                                  audience->weights,
                                  .blocks = plan_first_block(plan, plan->parts),
                                  .count = self.count,
                                  .fill = fill_changes,
                                  .context = &self,
                                  .is_piece = pieces > 1};
        report_progress("FW-H", (double)i / (double)pieces);
        status = radiate_waves(&sound, audience->parts, receive, &self);
        add_fluxes(&self);
    }
    pool_free(&memory);
    return status;
}
