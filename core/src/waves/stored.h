/* The waves that a source holds in place of emitters, and their sound. */
#pragma once

#include "sonopod/source.h"
#include "waves/hearing.h"

struct sonopod_waves {
    const wave_plan *plan;
    int64_t first, end; /* the samples that there are; they reach past the source's own */
    /* series [the block's rows][count]. Threads may read different blocks at once. */
    sonopod_status (*read)(sonopod_source *source, int64_t block, int64_t first, int64_t count,
                           double *series);
    /* Frees what reading has kept. */
    void (*release)(sonopod_source *source, int64_t block);
};

/* Whether FW-H needs none of its fields. */
static inline int holds_sound(const sonopod_source *source)
{
    return source->emitters > 0 || source->waves;
}

typedef struct {
    const green_function *green;
    int64_t observers;
    const double *xyz, *weights; /* as in wave_sound */
    int parts;
    /* Gets the signals' changes in overlapping pieces, which add. `first` counts from the source's
     * first sample. */
    wave_receiver receive;
    void *context;
    double *flux; /* NULL, or [samples]: takes the weighted sum of the mass terms */
} wave_audience;

sonopod_status radiate_stored_waves(sonopod_source *source, const wave_audience *audience);
