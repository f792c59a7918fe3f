/* Fewer emitters that sound the same. Over a patch of a rigid body the Green function is smooth,
 * whatever the pose, so its values at a few of the patch's emitters give those at all others. The
 * same weights hand the others' terms over to those few. That is exact to about 1e-7 of each term,
 * and puts no error at frequencies where the terms themselves make no sound. */
#pragma once

#include "fwh/radiator.h"

/* What the emitters will be used for. */
typedef struct {
    double wavenumber; /* the highest that the observers hear, 1/m */
    double gap;        /* no observer comes nearer, m */
    double samples;    /* in all blocks */
    double listeners;  /* the sums that each emitter is added to */
} merging_use;

typedef struct merging merging;

/* For blocks with the places and the stride of this one. Gives NULL if merging would not save time.
 * All blocks of a record must be merged alike, or their cut ends would not cancel. */
sonopod_status plan_merging(pool *memory, const emitter_block *emitters, const merging_use *use,
                            merging **planned);

/* Replaces the block, which has a `start` and no displacement, by one that lasts until the next
 * call. The changes are rounded, but the terms before sample `exact` are not. */
sonopod_status merge_block(merging *self, int64_t samples, int64_t exact, emitter_block *block);
