/* One field's POD and DMD, kept up as its windows are coded: of the whole record, and of what
 * follows the start-up. It sees the field as rows in tiles, whatever its components. */
#pragma once

#include "modal/history.h"
#include "model/run.h"
#include "recorder/frame.h"

enum { WHOLE_RECORD, AFTER_START_UP, RANGES };

/* What the tables need of a range. The history is on rank 0. */
typedef struct {
    svd_totals totals;
    double mean_energy; /* the squared norm of the mean, in absolute values */
    coefficient_history history;
} range_summary;

/* On rank 0. */
typedef struct {
    int64_t examined;                  /* the samples at the latest search for a start-up */
    int64_t field_bytes, stored_bytes; /* in the log: of the windows, and of their coefficients */
    int64_t given_up;                  /* the coefficients are no longer stored */
} modes_ledger;

typedef struct {
    const stream *owner;
    const double *zero, *offset; /* [channels]: their sum is what the samples count from */
    incremental_svd svd[RANGES];
    coefficient_history history[RANGES]; /* on rank 0 */
    modes_ledger ledger;
    range_summary
        saved[RANGES]; /* with the latest last window; `totals.end` is 0 if there is none */
} field_modes;

/* What a window leaves to be written once it is coded. */
typedef struct {
    pool memory;
    bytes coefficients; /* their record, on rank 0 */
    int64_t rank;       /* of the SVD */
    int count;          /* of modes, after a last window */
    float *columns;     /* [rows][count + 1]: those, and the mean */
} modes_output;

/* NULL if memory runs out. */
field_modes *field_modes_create(pool *memory, const stream *owner, const double *zero,
                                const double *offset);

/* The most that it holds. */
int64_t field_modes_bytes(const stream *owner);

/* The rest is collective. Takes in a frame that is just opened. A last window changes `saved`
 * alone. Free `made` with modes_output_free either way. */
sonopod_status field_modes_update(field_modes *self, const frame *target, modes_output *made);

/* After that frame's own records, which took `field_bytes` on rank 0. */
sonopod_status field_modes_write(field_modes *self, const frame *target, const modes_output *made,
                                 int64_t field_bytes, bytes *out);
void modes_output_free(modes_output *self);

/* Not collective. The POD begins anew with the next window. */
void field_modes_forget(field_modes *self);

/* A record for a restart, in the logged bases of a stream with the same rows. */
sonopod_status field_modes_store(const field_modes *self, const stream *bases, bytes *out);

/* Not collective. Both streams have their state back. Fails without such a record. */
sonopod_status field_modes_load(field_modes *self, const stream *bases, const log_file *file);
