/* What probe.h does, for a window of waves. Both are collective. */
#pragma once

#include "control/sentinels.h"
#include "recorder/frame.h"

sonopod_status probe_wave_error(const frame *target, const sentinels *far_field,
                                const double *allowed, double *loads);

sonopod_status radiate_wave_error(const frame *target, const sentinels *far_field,
                                  const pressure_history *history, double *error);
