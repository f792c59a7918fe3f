/* The sound that a deforming surface's sources owe to the error of their displacement. */
#pragma once

#include "control/probe.h"

/* Adds it to the history's error, for a coded window of the deformation. Collective. */
sonopod_status radiate_misplacement(const frame *deformation, const sentinels *far_field,
                                    const stream *acoustic, pressure_history *history);
