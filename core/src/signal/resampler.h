/* Samples at any times in, low-pass filtered samples at a uniform rate out.
 *
 * Output n is at origin + n step, where the origin is the first input's time. Input that stays on
 * those times passes untouched. Any other goes through a short filter to twice the rate, then a
 * long one: flat to 0.42 of the rate, and 90 dB down from 0.5. Between the two, the record's
 * ends are continued (prefilter.h), so the output covers the whole input. */
#pragma once

#include "base/team.h"
#include "sonopod/source.h"

enum {
    KEPT_PERCENT = 40,     /* of the output rate: what the model promises */
    FLAT_PERCENT = 42,     /* what the filter leaves as it is */
    RAW_ROWS = 64,         /* inputs held */
    MOST_ROWS = 32,        /* inputs or outputs at a time */
    PREDICTED_OUTPUTS = 8, /* at each end, these lean on the continuation */
    /* More than the outputs that resampler_finish can bring, if no step is longer than theirs. */
    MOST_HELD_BACK = 96,
    LONG_HALF = 72, /* the second filter's reach, in intermediates */
    MOST_CARRIED = 128
};

/* The highest frequency that a time step resolves, and the longest step that resolves one. */
static inline double resolved_by(double step)
{
    return sonopod_resolved_frequency(step);
}

static inline double step_for(double frequency)
{
    return sonopod_resolved_frequency(frequency);
}

/* With room for the rounding of a solver's times. */
static inline int step_resolves(double step, double frequency)
{
    return step <= 1.001 * step_for(frequency);
}

/* Takes up to MOST_ROWS outputs [channels]. It is called at the same points on all ranks. */
typedef sonopod_status (*row_sink)(void *context, double *const *rows, int count);

typedef struct resampler resampler;

/* With `filter`, not even the first input passes untouched. */
sonopod_status resampler_create(int64_t channels, double step, int filter, team ranks,
                                resampler **created);
void resampler_destroy(resampler *self);
int64_t resampler_bytes(int64_t channels, int filter);

/* Refuses a time that is not finite, or that is `step` after the one before and does not rise. */
sonopod_status check_time_step(double time, double step, double output_step);

/* Ask how many inputs may come at once, and whether their times can come next. Fill the rows that
 * resampler_input gives, then push them. One input always may. */
int resampler_room(const resampler *self);
sonopod_status resampler_admits(const resampler *self, const double *times, int count);
double *resampler_input(resampler *self, int index);
sonopod_status resampler_push(resampler *self, const double *times, int count, row_sink sink,
                              void *context);

/* The outputs still to come, as if the record ended now. Input can go on afterwards. */
sonopod_status resampler_finish(resampler *self, row_sink sink, void *context);

/* The state, for a checkpoint: a description, and rows [count][channels] that are linear in the
 * input. To restore, load the description and fill the rows that resampler_rows then lists. */
sonopod_status resampler_store(resampler *self, bytes *out);
void resampler_load(resampler *self, cursor *in);
enum { MOST_STATE_ROWS = 320 + MOST_CARRIED };
int resampler_rows(resampler *self, double *rows[MOST_STATE_ROWS]);

/* Sums of those rows, by weights [count][stride], in the place of outputs. Needs a filter
 * that is just stored or finished, and overwrites the rows of resampler_input. */
sonopod_status resampler_sums(resampler *self, const double *weights, int64_t stride, int count,
                              row_sink sink, void *context);

/* So many of those rows come first and are inputs, at this multiple of the output rate. The others
 * are at twice that rate. Until it filters, there are only inputs, which were also its outputs. */
int resampler_held_inputs(const resampler *self);
double resampler_input_rate(const resampler *self);
int resampler_filters(const resampler *self);

/* The inputs are followed by `intermediates` rows, the first at LONG_HALF before the next output,
 * and then by `carried` rows, which are added to the next outputs. */
typedef struct {
    int intermediates, carried;
    int64_t outputs;    /* so far */
    double cut;         /* the intermediates cover the input up to here, counted from their first */
    const double *taps; /* [2 LONG_HALF + 1] */
} filter_state;

/* Returns 0 for about the filter's first hundred intermediates, whose rows are not as above. */
int resampler_in_full_flow(const resampler *self, filter_state *state);

/* For a resampler that is just loaded, in full flow, with intermediates that stay zero: `count`
 * carried rows stand in for them. */
void resampler_carry(resampler *self, int count);
