/* The middle of a DMD, for a caller that has the SVD already. */
#pragma once

#include "modal/svd.h"

/* The POD coefficients that a DMD of this rank starts from. */
sonopod_truncation dmd_inputs(sonopod_truncation asked);

/* Fills in the modes, on rank 0, and of the expansion only the times and the series. shapes
 * [terms + 1][rows] are those of X, and then what the mean mode adds to the mean. */
sonopod_status dmd_from_svd(snapshots *X, const snapshot_svd *svd, sonopod_dmd_settings settings,
                            pool *kept, pool *scratch, sonopod_dmd *dmd, float **shapes);
