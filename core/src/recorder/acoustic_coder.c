#include "recorder/acoustic_coder.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "recorder/allowance.h"

enum { PROBES = SENTINELS / 2, MOST_TRIES = 6 };

/* The steps aim at the allowance. What is then measured scatters, and may reach this multiple. */
#define LIMIT 1.5
/* Trusting a lower efficiency would leave errors that cancel more than single precision bears. */
#define LEAST_EFFICIENCY tune("LEAST", 0.02)

typedef struct {
    frame target;
    const sentinels *listeners;
    double *allowed, *shape, *cost; /* [zones][bins] */
    double *spectra;                /* [threads][PROBES][bins][2] */
    budget plan;
    double load[MAX_BUDGET_BANDS]; /* the radiated error over the allowance */
} acoustic_window;

/* Bands about a tenth of their frequency wide, at the same frequencies in windows of any length. */
static void set_bands(budget *plan, int bins)
{
    enum { GRID = 512 };
    plan->bands = 0;
    for (int edge = 0; edge < GRID;) {
        edge = (int)min64(GRID, edge + max64(2, min64(edge / 8, 24)));
        plan->edges[++plan->bands] = (edge * bins + GRID / 2) / GRID;
    }
}

static double bin_omega(const acoustic_window *self, double bin)
{
    return M_PI * (bin + 0.5) / (self->target.bins * self->target.owner->shape->step);
}

/* A load measured on few bins scatters, so the steps aim lower there. */
static double aim(const budget *plan, int band)
{
    return 1 / (1 + tune("AIM", 1) / fmax(1, plan->edges[band + 1] - plan->edges[band]));
}

static void set_costs(acoustic_window *self, const acoustic_tuning *tuning)
{
    const layout *shape = self->target.owner->shape;
    const budget *plan = &self->plan;
    for (int band = 0; band < plan->bands; band++)
        for (int b = plan->edges[band]; b < plan->edges[band + 1]; b++) {
            /* Farassat 1A's far and near terms, at three radii. */
            const double spread =
                hypot(bin_omega(self, b + 0.5) / shape->medium.c0, 1 / (3 * shape->radius)) /
                (4 * M_PI);
            const double share = tuning->efficiency[band] /
                                 (aim(plan, band) * (plan->edges[band + 1] - plan->edges[band]));
            for (int64_t i = b; i < (int64_t)self->target.groups * self->target.bins;
                 i += self->target.bins) {
                /* Nothing is gained by asking for less than the finest step gives. */
                self->allowed[i] =
                    fmax(self->allowed[i], pow(spread * self->target.finest[b], 2) + 1e-70);
                self->shape[i] = sqrt(self->allowed[i]) / spread;
                self->cost[i] = share / pow(self->shape[i], 2);
            }
        }
}

static sonopod_status radiate_error(void *context, int64_t tile, int thread)
{
    const acoustic_window *self = context;
    const frame *target = &self->target;
    const layout *shape = target->owner->shape;
    const int64_t global = target->owner->share.first + tile, bins = target->bins;
    const whitening *emitters = &shape->emitters[global];
    const double *allowed = self->allowed + step_group(shape, ACOUSTIC, global) * bins;
    float *rows = target->scratch[thread].rows, weights[MAX_WINDOW];
    double xyz[MAX_TILE_FACES][3];
    for (int b = 0; b < bins; b++)
        weights[b] = (float)(1 / sqrt(allowed[b]));
    for (int i = 0; i < emitters->rank; i++)
        memcpy(xyz[i],
               shape->surface.centres + 3 * tile_faces(&shape->tiles, global)[emitters->pivots[i]],
               sizeof xyz[i]);
    frame_decoded(target, tile, 1, rows, thread);
    scale_columns(rows, 4 * emitters->rank, (int)bins, weights);
    unwhiten(emitters, rows, (int)bins);
    const emitter_block block = {emitters->rank, xyz[0], rows, bins, 0};
    return radiator_add_tones(self->listeners->probes, &block, bins, bin_omega(self, 0.5),
                              bin_omega(self, 1) - bin_omega(self, 0),
                              self->spectra + 2 * bins * PROBES * thread);
}

/* The kernel bounds the error of each tile alone. This is what all of them radiate together. */
static sonopod_status measure_loads(acoustic_window *self)
{
    const stream *owner = self->target.owner;
    const int64_t bins = self->target.bins, size = 2 * bins * PROBES;
    memset(self->spectra, 0, (size_t)(size * thread_count()) * sizeof(double));
    TRY(team_agree(owner->ranks, parallel_for(owner->share.count, radiate_error, self)));
    for (int64_t i = size; i < size * thread_count(); i++)
        self->spectra[i % size] += self->spectra[i];
    team_sum(owner->ranks, self->spectra, size);
    for (int band = 0; band < self->plan.bands; band++) {
        const int64_t from = self->plan.edges[band], to = self->plan.edges[band + 1];
        self->load[band] = 0;
        for (int64_t probe = 0; probe < PROBES; probe++)
            for (int64_t i = 2 * from; i < 2 * to; i++)
                self->load[band] += pow(self->spectra[2 * bins * probe + i] *
                                            self->listeners->probe_distances[probe],
                                        2) /
                                    (double)(PROBES * (to - from));
    }
    return SONOPOD_OK;
}

/* Learns each band's efficiency from its load. Returns whether the window should be coded again. */
static int learn(const acoustic_window *self, acoustic_tuning *tuning, int first_try)
{
    const budget *plan = &self->plan;
    double slack = 0; /* in octaves of power, summed over the bins */
    int missed = 0;
    for (int band = 0; band < plan->bands; band++)
        missed |= self->load[band] > LIMIT && plan->load[band] <= 1;
    for (int band = 0; band < plan->bands; band++) {
        const int width = plan->edges[band + 1] - plan->edges[band];
        if (width == 0 || plan->load[band] == 0)
            continue;
        const double old = tuning->efficiency[band];
        const double found =
            fmax(old * self->load[band] / (plan->load[band] * aim(plan, band)), LEAST_EFFICIENCY);
        /* While bands still miss, those that hold keep their steps. */
        if (self->load[band] > LIMIT)
            tuning->efficiency[band] = fmin(found * (first_try ? 1 : 1.2), 1e6);
        else if (first_try || !missed)
            tuning->efficiency[band] = old * pow(found / old, width / (width + 1.0));
        slack += width * log2(old / tuning->efficiency[band]);
    }
    return missed || (first_try && slack > tune("SLACK", 0.4) * self->target.bins);
}

static sonopod_status choose_steps(acoustic_window *self, const soundings *heard,
                                   acoustic_tuning *tuning)
{
    frame *target = &self->target;
    const int64_t count = (int64_t)target->groups * target->bins;
    self->allowed = NEW(&target->memory, count, double);
    self->shape = NEW(&target->memory, count, double);
    self->cost = NEW(&target->memory, count, double);
    self->spectra = NEW(&target->memory, 2LL * target->bins * PROBES * thread_count(), double);
    sonopod_status status = pool_status(&target->memory);
    if (!status)
        status = find_allowance(heard, target->owner->shape, &target->span, self->allowed);
    TRY(team_agree(target->owner->ranks, status));
    self->plan = (budget){.shape = self->shape, .cost = {self->cost}, .gain = tuning->gain};
    set_bands(&self->plan, target->bins);
    for (int band = 0; band < self->plan.bands; band++)
        if (tuning->efficiency[band] == 0)
            tuning->efficiency[band] = tune("EFF", 0.5);
    for (int try = 0, again = 1; again && try < MOST_TRIES; try++) {
        set_costs(self, tuning);
        TRY(spend_budget(target, &self->plan));
        TRY(measure_loads(self));
        again = learn(self, tuning, try == 0);
        if (tune("DEBUG", 0)) {                                       // TUNE
            fprintf(stderr, "w%ld try %d:", target->span.first, try); // TUNE
            for (int band = 0; band < self->plan.bands; band += 2)
                fprintf(stderr, " %.2f/%.2f/%.3f", self->load[band], tuning->efficiency[band],
                        tuning->gain[band]); // TUNE
            fprintf(stderr, "\n");           // TUNE
        }                                    // TUNE
    }
    return SONOPOD_OK;
}

sonopod_status code_acoustics(stream *acoustic, window span, const sentinels *listeners,
                              const soundings *heard, acoustic_tuning *tuning, summary *totals,
                              double *finest, bytes *out)
{
    acoustic_window self = {.listeners = listeners};
    sonopod_status status = frame_open(acoustic, acoustic->buffer, span, &self.target);
    if (!status)
        status = choose_steps(&self, heard, tuning);
    if (!status) {
        /* A band at the finest step is as exact as the samples, whatever its load. */
        for (int band = 0; band < self.plan.bands; band++)
            if (self.plan.load[band] <= 1)
                totals->band_load = fmax(totals->band_load, self.load[band] / LIMIT);
        *finest = INFINITY;
        for (int i = 0; i < self.target.groups * self.target.bins; i++)
            *finest = fmin(*finest, self.target.steps[i]);
        status = frame_write(&self.target, 0, out);
    }
    frame_close(&self.target);
    return status;
}
