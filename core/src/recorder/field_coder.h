/* Codes a window of p, U and rho, each to a share of its own fluctuation in that window. */
#pragma once

#include "recorder/field_modes.h"

/* What one window teaches the next. Starts from zeros. */
typedef struct {
    double gain[SONOPOD_FIELDS];
    double tilt[SONOPOD_FIELDS]; /* log of the derivative's weight against the value's */
} field_tuning;

/* Codes this window of each field that is held, and takes it into its `modes`. Appends the records
 * to `out` on rank 0, and adds to `totals`. Collective. */
sonopod_status code_fields(stream *streams, field_modes *const *modes, window span,
                           field_tuning *tuning, summary *totals, bytes *out);

/* Once p is written, its frame may become what the reader will get. rho then loses its
 * least-squares multiple of that; the factor is returned. */
sonopod_status decode_pressure(frame *pressure);
double predict_density(frame *density, const frame *pressure);
