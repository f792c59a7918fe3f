/* A run: one unbroken record, joined from the logs of the solver starts that made it. */
#pragma once

#include "model/events.h"
#include "model/starts.h"
#include "signal/lapped.h"

/* A basis or window record. The members after `source` are filled by entry_open. */
typedef struct {
    record source;
    enum { UNREAD, INTACT, DAMAGED } state;
    double prediction; /* the density's coefficients leave out this multiple of the pressure's */
    int banded;        /* the transform of an acoustic window */
    float *steps;      /* [groups][bins] */
    cursor *tiles;     /* [tiles] */
} entry;

typedef struct {
    int64_t count;
    entry *items;
} entry_list;

typedef struct {
    pool memory;
    layout shape;
    int64_t size;        /* of the files, as far as it uses them */
    uint64_t root, last; /* the ids of its first and last logs */
    int version;         /* of the format, in the last one */
    double origin;       /* the time of sample 0 */
    int64_t samples;
    float *reference[STREAMS]; /* [faces in the tiles' order][components] from ambient, or NULL */
    double mass_flux[SONOPOD_MAX_ZONES]; /* kg/s, of the constants that fixed emitters leave out */
    entry_list bases[STREAMS], windows[STREAMS], proofs, paths;
    entry_list coefficients[STREAMS]; /* of the stored POD */
    record modes[STREAMS];            /* its latest; without a payload if there is none */
    record witnesses;                 /* likewise; only a tail has them */
    summary totals;
    int64_t stream_bytes[STREAMS];
    int64_t event_count;
    event *events;
    int64_t saved; /* the samples that its last start has saved, as far as that log tells */
    int64_t restarts;
    double *restart_times;
    int64_t surge_count; /* these three are filled by find_surges */
    double *surge_times;
    struct surge *surges;
    int damaged;  /* its files hold bytes that are no record, or lack some */
    int end_lost; /* it went on past `samples` */
} run;

/* The run that ends with the first `size` bytes of this start's log, and then `ending`, which may
 * be NULL. Free run->memory either way. */
sonopod_status run_join(const start_list *starts, const solver_start *last, int64_t size,
                        const log_file *ending, run *joined);

/* The run that reaches furthest with this start's log and tail, less its last guests if they are
 * not among `starts`. */
sonopod_status run_open(const start_list *starts, const solver_start *last, run *opened);

static inline double run_time(const run *self, int64_t sample)
{
    return self->origin + (double)sample * self->shape.step;
}

/* The highest frequency that the solver's steps resolved between two times; at most fmax. */
double run_resolved(const run *self, double from, double to);

/* The samples that a stream's windows hold whole. */
int64_t finished_samples(const run *self, int stream);

window entry_window(const entry *self);

/* Verifies and indexes a record once. Threads may share it. */
sonopod_status entry_open(run *owner, entry *self);
