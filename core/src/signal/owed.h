/* What a resampler in full flow still owes, in as few rows as will restore it.
 *
 * Its intermediates are twice as dense as the outputs, and half of them have done most of their
 * work. All that they will yet do is to add to the next outputs. That share breaks off where the
 * covered input does, and would be loud at all frequencies. So it is stored as a level, a few
 * smooth shapes that break off alike, and a rest that dies away. The rest is folded just after the
 * break, as between two windows; the second holds only the filter's ringing. The split is exact,
 * whatever steps follow. */
#pragma once

#include "signal/lapped.h"
#include "signal/resampler.h"

enum {
    OWED_SHAPES = 4, /* with the level */
    OWED_FOLD = 12,
    OWED_RINGING = 32
};

typedef double row_weights[MOST_STATE_ROWS];

typedef struct {
    filter_state state;
    int held, steps; /* the resampler's inputs, and the rows that are kept of them */
    int before;      /* outputs up to the fold's middle */
    double gain;     /* of a constant */
    double responses[OWED_SHAPES][MOST_CARRIED]; /* of the outputs; the first is to a constant */
} owed_plan;

/* Returns 0 if the resampler is not in full flow. */
int owed_plan_for(const resampler *source, owed_plan *plan);

/* The stored rows, as weights of resampler_rows. All but the first count from `level`. */
typedef struct {
    row_weights level;
    row_weights outputs[MOST_CARRIED];   /* [before + OWED_RINGING]; those before have the level */
    row_weights inputs[RAW_ROWS];        /* [steps], the latest first */
    row_weights shapes[OWED_SHAPES];     /* mixed so that a window's bins unmix them */
    double level_in_shapes[OWED_SHAPES]; /* each row's weight of the level, as an output has it */
} owed_weights;

sonopod_status owed_weigh(const owed_plan *plan, owed_weights *weights);

/* To restore: load the description, and fill the rows that owed_prepare lists. owed_restore makes
 * them a state whose inputs count from the level. `shapes` are the caller's. */
typedef struct {
    double *outputs[MOST_CARRIED], *inputs[RAW_ROWS], *shapes[OWED_SHAPES];
    double *latest; /* the one input that is not stored */
} owed_rows;

void owed_prepare(resampler *target, const owed_plan *plan, owed_rows *rows);
double owed_level(const owed_rows *rows, int64_t channel);
sonopod_status owed_restore(const owed_plan *plan, const owed_rows *rows, int64_t channels);
