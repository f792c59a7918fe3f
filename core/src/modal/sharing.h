/* Ranks that each hold some rows of a matrix.
 *
 * Every step here begins with a vote. So a rank that fails alone may simply return: its vote in
 * sharing_end meets the others' next step, and they all return its failure. */
#pragma once

#include "base/team.h"

typedef struct {
    team ranks; /* NULL for a single process */
    int parted; /* all ranks know of a failure */
} sharing;

static inline int sharing_leads(const sharing *self)
{
    return team_rank(self->ranks) == 0;
}

sonopod_status sharing_sum(sharing *self, double *values, int64_t count);
sonopod_status sharing_sum_floats(sharing *self, float *values, int64_t count);

/* Gives every rank the values of rank 0. Whatever comes from a factorisation goes through here,
 * since BLAS rounds differently on different processors. */
sonopod_status sharing_follow(sharing *self, double *values, int64_t count);
sonopod_status sharing_follow_floats(sharing *self, float *values, int64_t count);

/* The same status on all ranks. */
sonopod_status sharing_end(sharing *self, sonopod_status mine);
