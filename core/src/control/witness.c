#include "control/witness.h"

#include <math.h>
#include <string.h>

#include "model/log.h"

enum { FEWEST_SAMPLES = 16 /* samples of the whole surface that make a spectrum of their own */ };

sample_range compared_samples(const layout *shape, int64_t length, int64_t known)
{
    const int64_t reach = sound_reach(shape), samples = min64(known, length - reach) - reach;
    return samples < FEWEST_SAMPLES ? (sample_range){0, known} : (sample_range){reach, samples};
}

typedef struct {
    pressure_history *history;
    band_set bands;
    sample_range range;
    periodogram *welch; /* [threads] */
    double *work;       /* [threads][4 range.samples + BAND_SEGMENT] */
} summing;

static level_pair *levels_at(const pressure_history *history, int64_t choice, int64_t observer)
{
    return history_levels(history) + choice * EXACT_OBSERVERS + observer;
}

static sonopod_status sum_levels(void *context, int64_t observer, int thread)
{
    const summing *job = context;
    const pressure_history *history = job->history;
    const int64_t count = job->range.samples, at = job->range.first - history->first;
    double *whole = job->work + (4 * count + BAND_SEGMENT) * thread, *mixed = whole + 2 * count;
    memset(whole, 0, (size_t)(2 * count) * sizeof(double));
    for (int64_t zone = 0; zone < history->zones; zone++) {
        const double *exact = history_at(history, zone, (int)observer) + at,
                     *error = history_error_at(history, zone, (int)observer) + at;
        for (int64_t i = 0; i < count; i++)
            whole[i] += exact[i], whole[count + i] += exact[i] + error[i];
    }
    for (int64_t choice = 0; choice < zone_choices(history->zones); choice++) {
        memcpy(mixed, whole, (size_t)(2 * count) * sizeof(double));
        if (choice > 0) {
            const double *exact = history_at(history, choice - 1, (int)observer) + at,
                         *error = history_error_at(history, choice - 1, (int)observer) + at;
            for (int64_t i = 0; i < count; i++)
                mixed[i] -= exact[i], mixed[count + i] -= exact[i] + error[i];
        }
        level_pair *sums = levels_at(history, choice, observer);
        add_band_levels(&job->welch[thread], &job->bands, mixed, count, mixed + 2 * count,
                        sums->exact);
        add_band_levels(&job->welch[thread], &job->bands, mixed + count, count, mixed + 2 * count,
                        sums->coded);
    }
    return SONOPOD_OK;
}

static sonopod_status add_segments(summing *job)
{
    pool memory = {0};
    job->welch = NEW(&memory, thread_count(), periodogram);
    job->work = NEW(&memory, (4 * job->range.samples + BAND_SEGMENT) * thread_count(), double);
    for (int t = 0; job->welch && t < thread_count(); t++)
        periodogram_init(&memory, min64(job->range.samples, BAND_SEGMENT), BAND_BETA,
                         &job->welch[t]);
    sonopod_status status = pool_status(&memory);
    if (!status)
        status = parallel_for(EXACT_OBSERVERS, sum_levels, job);
    pool_free(&memory);
    return status;
}

/* Zones that the sound does not reach leave only the rounding of single precision. So no level is
 * judged below this share of the whole surface's loudest band. */
#define SILENCE 1e-12

static double shell_mean(const pressure_history *history, int64_t choice, int shell, int band)
{
    double mean = 0;
    for (int s = 0; s < SENTINELS; s++)
        mean += levels_at(history, choice, shell * SENTINELS + s)->exact[band] / SENTINELS;
    return mean;
}

/* The proof's observers count with the far shell, though not toward its mean. */
static double find_witness(const sentinels *listeners, const pressure_history *history,
                           int64_t choice, int shell, int bands, witness *found)
{
    *found = (witness){0};
    double loudest = 0;
    for (int i = 0; i < bands; i++)
        loudest = fmax(loudest, shell_mean(history, 0, shell, i));
    for (int i = 0; i < bands; i++)
        found->mean[i] =
            fmax(shell_mean(history, choice, shell, i), SILENCE / WEAKEST_DIRECTION * loudest);
    double worst = -1;
    for (int64_t o = 0; o < EXACT_OBSERVERS; o++) {
        if ((o < FIRST_PROOF_OBSERVER ? o / SENTINELS : FAR_SHELL) != shell)
            continue;
        const level_pair *levels = levels_at(history, choice, o);
        const double error = worst_level_error(levels->coded, levels->exact, found->mean, bands);
        if (error <= worst)
            continue;
        worst = worse_error(worst, error);
        memcpy(found->xyz, listeners->places.xyz[o], sizeof found->xyz);
        memcpy(found->exact, levels->exact, sizeof found->exact);
        found->delay = radiator_lag(listeners->all, o) + radiator_span(listeners->all) / 2;
    }
    return worst;
}

/* Amplitudes, which single precision holds over the whole range of the signals. */
static void put_levels(bytes *out, const double *levels, int bands)
{
    for (int i = 0; i < bands; i++)
        put(out, &(float){(float)sqrt(levels[i])}, sizeof(float));
}

static void get_levels(cursor *in, double *levels, int bands)
{
    for (int i = 0; i < bands; i++) {
        float amplitude = 0;
        get(in, &amplitude, sizeof amplitude);
        levels[i] = (double)amplitude * amplitude;
    }
}

void get_witnesses(cursor *in, const layout *shape, int bands, witness *witnesses)
{
    for (int64_t i = 0; i < zone_choices(shape->surface.zones) * SHELLS; i++) {
        witness *next = &witnesses[i];
        get(in, next->xyz, sizeof next->xyz);
        next->delay = get_count(in, MAX_SAMPLES);
        get_levels(in, next->exact, bands);
        get_levels(in, next->mean, bands);
    }
    in->failed |= in->left != 0;
}

/* Where Welch's next segment begins, once all that end by `end` are summed. */
static int64_t next_segment(const pressure_history *history, int64_t end)
{
    const int64_t spare = end - history->reach - BAND_SEGMENT;
    return history->reach + (spare < 0 ? 0 : (spare / BAND_HOP + 1) * BAND_HOP);
}

sonopod_status measure_error(const sentinels *listeners, const layout *shape, const window *span,
                             pressure_history *history, double *decibels, bytes *out)
{
    const int at_end = span->right == 0;
    const int64_t under_way = radiator_span(listeners->all) / 2,
                  from = next_segment(history, span->first - span->left - under_way);
    const sample_range all = compared_samples(shape, history->radiated, history->radiated);
    const int64_t end =
        at_end ? all.first + all.samples : span->first + span->samples - span->right - under_way;
    const int whole = at_end && from == history->reach; /* nothing has been summed before */
    summing job = {history, judged_bands(shape->step, shape->fmax, whole ? all.samples : INT64_MAX),
                   .range = whole ? all : (sample_range){from, end - from}};
    if (job.range.samples >= (whole ? 2 : BAND_SEGMENT))
        TRY(add_segments(&job));
    const int64_t begun = at_end ? begin_record(out) : 0;
    *decibels = 0;
    witness found = {0};
    for (int64_t i = 0; i < zone_choices(history->zones) * SHELLS; i++) {
        const witness before = found;
        *decibels =
            worse_error(*decibels, find_witness(listeners, history, i / SHELLS, (int)(i % SHELLS),
                                                job.bands.count, &found));
        /* No reader can repeat what a sentinel heard in two places, so the far one stands in. */
        if (listeners->places.displaced && i % SHELLS == NEAR_SHELL)
            found = before;
        if (at_end) {
            put(out, found.xyz, sizeof found.xyz);
            put_count(out, found.delay);
            put_levels(out, found.exact, job.bands.count);
            put_levels(out, found.mean, job.bands.count);
        }
    }
    if (at_end)
        end_record(out, begun,
                   (record_header){
                       .kind = RECORD_WITNESSES, .stream = ACOUSTIC, .first = history->radiated});
    return SONOPOD_OK;
}
