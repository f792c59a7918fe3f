/* Emitters on several rigid bodies. Each body has a radiator and a sum of its own, chained to the
 * first one's, and all share their lags and span. */
#pragma once

#include "fwh/propagation.h"

/* As radiator_create, for bounds whose surface has bodies. */
sonopod_status create_for_bodies(const green_function *green, const emitter_bounds *bounds,
                                 double step, int64_t observers, const double *observer_xyz,
                                 radiator **created);

/* Calls `add` with each body's sum, and those of the emitters that are on it. */
typedef sonopod_status (*emitter_adder)(radiator_sum *sum, const emitter_block *emitters,
                                        int thread);
sonopod_status add_by_bodies(radiator_sum *first, const emitter_block *emitters, int thread,
                             emitter_adder add);
