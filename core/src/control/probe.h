/* The closed loop: what a window's coding error really radiates. The kernel bounds the error of
 * each tile alone; the probes receive all of them together. */
#pragma once

#include "control/sentinels.h"
#include "recorder/frame.h"

/* loads [SHELLS][bins]: the error's variance over allowed [zones][bins], in the mean over each
 * shell's probes. On a moving surface the bins are the observer's.
 * Collective. */
sonopod_status probe_error(const frame *target, const sentinels *far_field, const double *allowed,
                           double *loads);

/* Adds what the window's error radiates to the exact observers to `error`, which is laid out like
 * the history's exact signals. Collective. */
sonopod_status radiate_error(const frame *target, const sentinels *far_field,
                             const pressure_history *history, double *error);
