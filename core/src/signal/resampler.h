/* Samples at any times in, low-pass filtered samples at a uniform rate out.
 *
 * Output n is at origin + n step, where the origin is the first input's time. Input that stays on
 * those times passes untouched. Any other goes through a short filter to twice the rate, then a
 * long one: flat to 0.42 of the rate, and 90 dB down from 0.5. Between the two, the record's
 * ends are continued (ends.h), so the output covers the whole input. */
#pragma once

#include "base/team.h"

enum {
    KEPT_PERCENT = 40,     /* of the output rate: what the model promises */
    RAW_ROWS = 64,         /* inputs held */
    PREDICTED_OUTPUTS = 8, /* at each end, these lean on the continuation */
    /* More than the outputs that resampler_finish can bring, if no step is longer than theirs. */
    MOST_HELD_BACK = 96
};

/* Takes one output [channels]. It is called at the same points on all ranks. */
typedef sonopod_status (*row_sink)(void *context, const double *row);

typedef struct resampler resampler;

/* With `filter`, not even the first input passes untouched. */
sonopod_status resampler_create(int64_t channels, double step, int filter, team ranks,
                                resampler **created);
void resampler_destroy(resampler *self);
int64_t resampler_bytes(int64_t channels, int filter);

/* Ask whether the time can come next, fill the row that resampler_input gives, then push it. */
sonopod_status resampler_admits(const resampler *self, double time);
double *resampler_input(resampler *self);
sonopod_status resampler_push(resampler *self, double time, row_sink sink, void *context);

/* The outputs still owed, as if the record ended now. Input can go on afterwards. */
sonopod_status resampler_finish(resampler *self, row_sink sink, void *context);

/* The state, for a checkpoint: a description, and rows [count][channels] that are linear in the
 * input. To restore, load the description and fill the rows that resampler_rows then lists. */
sonopod_status resampler_store(resampler *self, bytes *out);
void resampler_load(resampler *self, cursor *in);
enum { MOST_STATE_ROWS = 320 };
int resampler_rows(resampler *self, double *rows[MOST_STATE_ROWS]);
