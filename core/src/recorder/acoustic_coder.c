#include "recorder/acoustic_coder.h"

#include <math.h>

#include "control/allowance.h"
#include "control/probe.h"
#include "control/wave_probe.h"
#include "control/witness.h"
#include "recorder/wave_window.h"

enum { MOST_TRIES = 6 };

/* These constants are set by hand, not derived. Only MOST_LOAD bears on the promise; the others
 * decide how many tries and bytes it takes, since the probes measure the outcome. */

/* The steps aim at a load of 1. What is then measured scatters, and above this the window is coded
 * again. */
#define MOST_LOAD 1.5
/* A band that misses twice aims this much lower. */
#define RETRY_MARGIN 1.2
/* A window that holds is still coded again if its error may rise by this many octaves of power in
 * the mean over its bins. Half as many bits per coded value are then saved. */
#define WORTHWHILE_SLACK 0.4
/* The first window assumes an efficiency of LOW + TOP (k / highest k)^2: the whitening's kernel
 * leans on the middle of the band, so more radiates at its top, and less below. */
#define LOW_EFFICIENCY 0.12
#define TOP_EFFICIENCY 7
/* Trusting a lower efficiency would leave errors that cancel more than single precision bears. */
#define LEAST_EFFICIENCY 0.02
/* A near observer hears a turning source this many shaft orders to either side. If a window misses,
 * the cause is sought further off with each try. */
enum { SIDEBANDS = 4, FURTHER_SIDEBANDS = 2 };
/* The stored exact signals are rounded with this share of the least error that is allowed. */
#define ROUNDING_SHARE 1e-3

/* A shorter window's side lobes are wider than the banded transform allows for. */
enum { SHORTEST_BANDED = 96 };
/* Where modes take fewer bits than this per sample of a source's term, they are kept untried,
 * unless bands took less than CLOSE times their bytes when both were last tried. */
#define FEW_BITS 1.0
#define CLOSE 1.25

/* A window as one transform codes it. */
typedef struct {
    bytes records;
    double size;
    double *error; /* what the exact observers hear of it, laid out like the history's */
} trial;

typedef struct {
    frame target;
    stream *acoustic;
    window heard; /* the target's span in the record's samples */
    const sentinels *far_field;
    const pressure_history *history;
    double *allowed, *shape, *cost; /* [zones][bins] */
    double *at_observer;            /* `allowed` itself, unless the surface moves */
    double *slack;                  /* [SHELLS][bins]: what each shell allows, over `at_observer` */
    double mach, spin;              /* the fastest face's, and the rate of turning in bins */
    double decimation;              /* input steps per sample */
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
    return 1 / (1 + 1 / fmax(1, plan->edges[band + 1] - plan->edges[band]));
}

static int is_waves(const frame *target)
{
    return target->owner->id == WAVES;
}

/* The pressure times distance of a unit source: Farassat 1A's far and near terms, where observers
 * begin to be far. */
static double source_spread(const acoustic_window *self, int bin)
{
    const layout *shape = self->acoustic->shape;
    return hypot(bin_omega(self, bin + 0.5 + self->spin) / shape->medium.c0, 1 / far_start(shape)) /
           (4 * M_PI);
}

static void set_costs(acoustic_window *self, const band_tuning *tuning)
{
    const layout *shape = self->target.owner->shape;
    const budget *plan = &self->plan;
    for (int band = 0; band < plan->bands; band++)
        for (int b = plan->edges[band]; b < plan->edges[band + 1]; b++) {
            const double spread =
                is_waves(&self->target) ? 1 / sqrt(4 * M_PI) : source_spread(self, b);
            const double share = tuning->efficiency[band] /
                                 (aim(plan, band) * (plan->edges[band + 1] - plan->edges[band]));
            for (int64_t i = b; i < (int64_t)self->target.groups * self->target.bins;
                 i += self->target.bins) {
                /* Nothing is gained by asking for less than the finest step gives. */
                self->allowed[i] = fmax(
                    self->allowed[i],
                    pow(spread * self->target.finest[b], 2) * (double)shape->surface.faces + 1e-70);
                self->at_observer[i] = fmax(self->at_observer[i], self->allowed[i]);
                self->shape[i] = sqrt(self->allowed[i]) / spread;
                self->cost[i] = share / pow(self->shape[i], 2);
            }
        }
}

/* The observer's bins first .. end - 1 receive the source's bins from .. to - 1. Doppler's shift
 * and the turning itself widen that range on a moving surface. */
static void received_range(const acoustic_window *self, int try, int from, int to, int *first,
                           int *end)
{
    const double spread = (SIDEBANDS + FURTHER_SIDEBANDS * try) * self->spin;
    *first = (int)fmax(0, floor(from / (1 + self->mach) - spread));
    *end = (int)fmin(self->target.bins, ceil((to + spread) / (1 - self->mach)));
}

/* A source's bin is allowed what the most demanding frequency that receives it is. */
static void allow_for_motion(acoustic_window *self)
{
    const int64_t bins = self->target.bins, count = self->target.groups * bins;
    for (int64_t i = 0; i < count; i++) {
        int first = 0, end = 0;
        received_range(self, 0, (int)(i % bins), (int)(i % bins) + 1, &first, &end);
        self->allowed[i] = INFINITY;
        for (int b = first; b < end; b++)
            self->allowed[i] = fmin(self->allowed[i], self->at_observer[i - i % bins + b]);
    }
}

static sonopod_status measure_loads(acoustic_window *self, int try)
{
    const budget *plan = &self->plan;
    double bin_loads[SHELLS * MAX_WINDOW], loads[MAX_BUDGET_BANDS] = {0};
    TRY((is_waves(&self->target) ? probe_wave_error : probe_error)(&self->target, self->far_field,
                                                                   self->at_observer, bin_loads));
    for (int band = 0; band < plan->bands; band++)
        for (int at = 0; at < SHELLS * self->target.bins; at += self->target.bins) {
            double load = 0;
            for (int i = at + plan->edges[band]; i < at + plan->edges[band + 1]; i++)
                load +=
                    bin_loads[i] / (self->slack[i] * (plan->edges[band + 1] - plan->edges[band]));
            loads[band] = fmax(loads[band], load);
        }
    for (int band = 0, first = 0, end = 0; band < plan->bands; band++) {
        received_range(self, try, plan->edges[band], plan->edges[band + 1], &first, &end);
        self->load[band] = 0;
        for (int other = 0; other < plan->bands; other++)
            if (plan->edges[other] < end && plan->edges[other + 1] > first)
                self->load[band] = fmax(self->load[band], loads[other]);
    }
    return SONOPOD_OK;
}

/* Learns each band's efficiency from its load. Returns whether the window should be coded again. */
static int learn(const acoustic_window *self, band_tuning *tuning, int first_try)
{
    const budget *plan = &self->plan;
    double slack = 0; /* in octaves of power, summed over the bins */
    int missed = 0;
    for (int band = 0; band < plan->bands; band++)
        missed |= self->load[band] > MOST_LOAD && plan->load[band] <= 1;
    for (int band = 0; band < plan->bands; band++) {
        const int width = plan->edges[band + 1] - plan->edges[band];
        if (width == 0 || plan->load[band] == 0)
            continue;
        const double old = tuning->efficiency[band];
        const double found =
            fmax(old * self->load[band] / (plan->load[band] * aim(plan, band)), LEAST_EFFICIENCY);
        /* While bands still miss, those that hold keep their steps. */
        if (self->load[band] > MOST_LOAD)
            tuning->efficiency[band] = fmin(found * (first_try ? 1 : RETRY_MARGIN), 1e6);
        else if (first_try || !missed)
            tuning->efficiency[band] = old * pow(found / old, width / (width + 1.0));
        slack += width * log2(old / tuning->efficiency[band]);
    }
    return missed || (first_try && slack > WORTHWHILE_SLACK * self->target.bins);
}

static double initial_efficiency(const acoustic_window *self, int band)
{
    const layout *shape = self->target.owner->shape;
    const double k = bin_omega(self, self->plan.edges[band]) / shape->medium.c0;
    return is_whitened(shape) && !is_waves(&self->target) && self->target.transform == MODAL
               ? LOW_EFFICIENCY + TOP_EFFICIENCY * pow(k / shape->range.highest, 2)
               : 1;
}

static sonopod_status set_allowance(acoustic_window *self)
{
    frame *target = &self->target;
    const int64_t count = (int64_t)target->groups * target->bins;
    self->allowed = NEW(&target->memory, count, double);
    self->shape = NEW(&target->memory, count, double);
    self->slack = NEW(&target->memory, (int64_t)SHELLS * target->bins, double);
    self->cost = NEW(&target->memory, count, double);
    const layout *shape = target->owner->shape;
    /* The probes have the last word, so the search may go by a sample. */
    target->every = stream_tiles(shape, target->owner->id) >= 15 ? 5 : 1;
    self->mach = tip_mach(&shape->surface, &shape->medium);
    self->spin = surface_turn_rate(&shape->surface) * target->bins * shape->step / M_PI;
    self->at_observer = is_whitened(shape) ? self->allowed : NEW(&target->memory, count, double);
    TRY(team_agree(target->owner->ranks, pool_status(&target->memory)));
    TRY(find_allowance(self->history, self->acoustic, &self->heard, self->decimation,
                       self->at_observer, self->slack));
    for (int64_t i = 0; i < count; i++)
        self->at_observer[i] *= 1 - stream_restored_share(self->acoustic);
    if (!is_whitened(shape))
        allow_for_motion(self);
    return SONOPOD_OK;
}

static sonopod_status choose_steps(acoustic_window *self, band_tuning *tuning)
{
    frame *target = &self->target;
    self->plan = (budget){.shape = self->shape, .cost = {self->cost}, .gain = tuning->gain};
    set_bands(&self->plan, target->bins);
    for (int band = 0; band < self->plan.bands; band++)
        if (tuning->efficiency[band] == 0)
            tuning->efficiency[band] = initial_efficiency(self, band);
    for (int try = 0, again = 1; again && try < MOST_TRIES; try++) {
        set_costs(self, tuning);
        TRY(spend_budget(target, &self->plan));
        TRY(measure_loads(self, try));
        again = learn(self, tuning, try == 0);
    }
    return SONOPOD_OK;
}

/* Codes the window in its present transform. `size` is the same on all ranks. The error is heard
 * only if that is below `to_beat`. */
static sonopod_status try_transform(acoustic_window *self, acoustic_tuning *tuning, double to_beat,
                                    trial *result)
{
    frame *target = &self->target;
    const team ranks = target->owner->ranks;
    TRY(choose_steps(self, &tuning->of[target->transform]));
    result->size = -frame_lasting_bytes(target);
    TRY(frame_write(target, 0, &result->records));
    result->size += team_rank(ranks) == 0 ? (double)result->records.size : 0;
    team_sum(ranks, &result->size, 1);
    TRY(team_agree(ranks, bytes_status(&result->records)));
    if (result->size >= to_beat)
        return SONOPOD_OK;
    result->error = NEW(&target->memory, history_signals_size(self->history), double);
    TRY(team_agree(ranks, pool_status(&target->memory)));
    return (is_waves(target) ? radiate_wave_error : radiate_error)(target, self->far_field,
                                                                   self->history, result->error);
}

static int may_use_bands(const frame *target)
{
    return is_whitened(target->owner->shape) && !is_waves(target) &&
           target->span.samples >= SHORTEST_BANDED;
}

/* Leaves the bases as the smaller of trials [TRANSFORMS] needs them, and says which that is. */
static sonopod_status try_both(acoustic_window *self, acoustic_tuning *tuning, trial *trials)
{
    frame *target = &self->target;
    stream *owner = target->owner;
    const int64_t before = owner->basis_records;
    TRY(try_transform(self, tuning, INFINITY, &trials[MODAL]));
    const int64_t after = owner->basis_records;
    tuning->transform = MODAL;
    double rows = (double)owner->rows[owner->share.count];
    team_sum(owner->ranks, &rows, 1);
    if (tuning->was_close || 8 * trials[MODAL].size > FEW_BITS * rows * target->bins) {
        owner->basis_records = before;
        TRY(frame_use_bands(target));
        TRY(try_transform(self, tuning, trials[MODAL].size, &trials[BANDED]));
        tuning->transform = trials[BANDED].size < trials[MODAL].size ? BANDED : MODAL;
        tuning->was_close = trials[BANDED].size < CLOSE * trials[MODAL].size;
    }
    if (tuning->transform == BANDED) {
        frame_drop_growth(target);
    } else {
        owner->basis_records = after;
        stream_free_banded(owner);
    }
    return SONOPOD_OK;
}

static sonopod_status code_window(acoustic_window *self, acoustic_tuning *tuning, trial *trials,
                                  const trial **kept)
{
    frame *target = &self->target;
    if (may_use_bands(target) && frame_is_trial(target)) {
        TRY(try_both(self, tuning, trials));
        *kept = &trials[tuning->transform];
        return SONOPOD_OK;
    }
    if (may_use_bands(target) && tuning->transform == BANDED)
        TRY(frame_use_bands(target));
    *kept = &trials[target->transform];
    return try_transform(self, tuning, INFINITY, &trials[target->transform]);
}

/* A checkpoint is modal, so it goes by what that transform has or would have been allowed. */
static void note_allowance(const acoustic_window *self, const band_tuning *modal)
{
    const frame *target = &self->target;
    const budget *plan = &self->plan;
    window_allowance *noted = &self->acoustic->allowance;
    noted->bins = target->bins;
    for (int band = 0; band < plan->bands; band++)
        for (int b = plan->edges[band]; b < plan->edges[band + 1]; b++)
            for (int i = b; i < target->groups * target->bins; i += target->bins)
                noted->power[i] = pow(self->shape[i], 2) / modal->efficiency[band];
}

/* A power of two; rounding to it adds a variance of a twelfth of its square. */
static double find_grain(const acoustic_window *self)
{
    double least = INFINITY;
    for (int i = 0; i < self->target.groups * self->target.bins; i++)
        least = fmin(least, self->allowed[i]);
    return isfinite(least) ? exp2(floor(log2(12 * ROUNDING_SHARE * least) / 2)) : 0;
}

static acoustic_window window_of(stream *acoustic, window span, const sentinels *far_field,
                                 const pressure_history *history, const summary *totals)
{
    return (acoustic_window){
        .acoustic = acoustic,
        .heard = span,
        .far_field = far_field,
        .history = history,
        .decimation = fmax(1, acoustic->shape->step / fmax(totals->longest_step, 1e-30))};
}

sonopod_status allow_for_checkpoint(stream *acoustic, const sentinels *far_field,
                                    const pressure_history *history, band_tuning *tuning,
                                    const summary *totals)
{
    acoustic_window self = window_of(acoustic, stream_rest(acoustic), far_field, history, totals);
    sonopod_status status = frame_open(acoustic, NULL, self.heard, &self.target);
    self.target.limits_growth = 1;
    if (!status)
        status = set_allowance(&self);
    if (!status)
        status = choose_steps(&self, tuning);
    if (!status)
        note_allowance(&self, tuning);
    frame_close(&self.target);
    return status;
}

sonopod_status code_acoustics(stream *acoustic, window span, const sentinels *far_field,
                              pressure_history *history, acoustic_tuning *tuning, summary *totals,
                              bytes *out)
{
    acoustic_window self = window_of(acoustic, span, far_field, history, totals);
    trial trials[TRANSFORMS] = {0};
    const trial *kept = NULL;
    sonopod_status status = acoustic->waves
                                ? open_wave_window(acoustic, span.right == 0, &self.target)
                                : frame_open(acoustic, NULL, span, &self.target);
    if (acoustic->waves) {
        self.heard = self.target.span;
        self.heard.first -= wave_lead(&acoustic->shape->waves);
    }
    if (!status)
        status = set_allowance(&self);
    if (!status)
        status = code_window(&self, tuning, trials, &kept);
    if (!status) {
        history_add_error(history, kept->error);
        status = team_agree(acoustic->ranks, measure_error(far_field, acoustic->shape, &self.heard,
                                                           history, &totals->band_error, out));
    }
    if (!status) {
        tuning->grain = find_grain(&self);
        put_proof(far_field, history, span.right == 0, tuning->grain, out);
        if (!acoustic->waves)
            note_allowance(&self, &tuning->of[MODAL]);
        put(out, kept->records.data, kept->records.size);
    }
    for (int t = 0; t < TRANSFORMS; t++)
        bytes_free(&trials[t].records);
    frame_close(&self.target);
    return status;
}
