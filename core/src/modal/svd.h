/* The leading part of the snapshot matrix's SVD. */
#pragma once

#include "modal/snapshots.h"

typedef struct {
    sonopod_singular_values spectrum; /* in the variable's units */
    sonopod_rank chosen;
    float *shapes; /* [rank][rows], orthonormal */
    float *series; /* [rank][samples], the shapes times X */
} snapshot_svd;

enum { LEADING_VALUES = 20 };

typedef enum {
    /* The first LEADING_VALUES values, a subspace that holds nearly the other modes' energy, and
     * `series` alone. Ranks can share only this. */
    SVD_ROUGH,
    SVD_CONVERGED, /* the leading values and vectors */
    SVD_WHOLE      /* these and every value */
} svd_effort;

/* The arrays live in `memory`. */
sonopod_status snapshots_svd(snapshots *X, sonopod_truncation truncation, svd_effort effort,
                             pool *memory, snapshot_svd *svd);
