/* Codes a window of the FW-H sources, so that their error stays below what the promise allows. */
#pragma once

#include "control/budget.h"
#include "control/sentinels.h"

/* What one window teaches the next, band by band. Starts from zeros. */
typedef struct {
    double gain[MAX_BUDGET_BANDS];
    double efficiency[MAX_BUDGET_BANDS]; /* the error that radiates, over the kernel's bound */
} band_tuning;

typedef struct {
    band_tuning of[TRANSFORMS];
    int64_t transform; /* the one that was smaller when both were last tried */
    int64_t was_close; /* the banded one then won, or nearly */
    double grain;      /* to which the latest window lets the exact signals be rounded */
} acoustic_tuning;

/* Appends the records to `out` on rank 0. Collective. */
sonopod_status code_acoustics(stream *acoustic, window span, const sentinels *far_field,
                              pressure_history *history, acoustic_tuning *tuning, summary *totals,
                              bytes *out);

/* A checkpoint holds sources, of whose error a window of waves tells nothing. This probes them as a
 * last window, and sets the stream's allowance. It may grow the bases. Collective. */
sonopod_status allow_for_checkpoint(stream *acoustic, const sentinels *far_field,
                                    const pressure_history *history, band_tuning *tuning,
                                    const summary *totals);
