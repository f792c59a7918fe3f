/* The leading part of the snapshot matrix's SVD. */
#pragma once

#include "modal/snapshots.h"

typedef struct {
    sonopod_singular_values spectrum; /* in the variable's units */
    sonopod_rank chosen;
    float *shapes; /* [rank][rows], orthonormal */
    float *series; /* [rank][samples], the shapes times X */
} snapshot_svd;

enum { TABLE_VALUES = 20 };

typedef enum {
    SVD_ROUGH,     /* a subspace that holds nearly the leading modes' energy, and `series` alone */
    SVD_TABLE,     /* the same, with the first TABLE_VALUES values converged; ranks can share it */
    SVD_CONVERGED, /* the leading values and vectors */
    SVD_WHOLE      /* these and every value */
} svd_effort;

/* The arrays live in `memory`. */
sonopod_status snapshots_svd(snapshots *X, sonopod_truncation truncation, svd_effort effort,
                             pool *memory, snapshot_svd *svd);
