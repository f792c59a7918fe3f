/* Exact FW-H from all faces, zone by zone, at a few observers. The sentinels tell the encoder how
 * loud each shell is. Four further observers, which the encoder never consults, give the proof. */
#pragma once

#include "control/shells.h"
#include "recorder/stream.h"
#include "spectra/bands.h"

enum {
    SENTINELS = 24, /* on each shell, as are the probes */
    SHELL_PROBES = 12,
    PROBES = SHELLS * SHELL_PROBES,
    FIRST_PROOF_OBSERVER = SHELLS * SENTINELS,
    EXACT_OBSERVERS = FIRST_PROOF_OBSERVER + PROOF_OBSERVERS,
    SENTINEL_HISTORY = 2048
};

/* Choice 0 is the whole surface, and choice 1 + z leaves zone z out. */
static inline int64_t zone_choices(int64_t zones)
{
    return zones > 1 ? 1 + zones : 1;
}

/* An observer's band powers, summed over the record so far. */
typedef struct {
    double exact[MAX_BANDS], coded[MAX_BANDS];
} level_pair;

/* Pressure times distance, each shifted so that sample i is what the surface's middle sent at
 * sample i. Past the last sample radiated, a fixed surface's sources hold their values, and a
 * moving one's are zero. The same on all ranks. */
typedef struct {
    int64_t zones, capacity;
    int64_t first;    /* the sample at index 0 */
    int64_t radiated; /* source samples added so far */
    int64_t proved;   /* the proof is written up to this sample */
    int64_t reach;    /* sound needs this many samples from the middle to the farthest face */
    /* The exact signals [zones][EXACT_OBSERVERS][capacity], then the coded windows' error alike,
     * then level_pairs [choices][EXACT_OBSERVERS]. */
    double *signals;
} pressure_history;

/* These depend on how the surface has moved so far, so a checkpoint keeps them. */
typedef struct {
    double xyz[EXACT_OBSERVERS][3], probe_xyz[PROBES][3];
    int64_t displaced; /* near sentinels have stepped back since they first heard something */
} listener_places;

typedef struct {
    const double *centres; /* [faces][3] of this rank, unrounded, in the tiles' order */
    const double *zero; /* a moving surface radiates the constants too, which the rows leave out */
    const stream *deformation; /* with what its rows leave out; unused while the surface is rigid */
    const double *deformation_zero;
    double origin; /* the time of sample 0 */
    radiator *all;
    radiator *probes; /* further observers, for the encoder's own error */
    listener_places places;
    double distances[EXACT_OBSERVERS], probe_distances[PROBES];
    pressure_history history;
} sentinels;

/* Places the proof's observers in the layout, unless `resumed`. Call sentinels_free either way. */
sonopod_status sentinels_init(pool *memory, layout *shape, int hop, int resumed, sentinels *self);
/* Takes up the surface's paths, as the layout has them now, and keeps the observers clear of them.
 */
sonopod_status sentinels_follow(sentinels *self, const layout *shape);
void sentinels_free(sentinels *self);

static inline double *history_at(const pressure_history *self, int64_t zone, int observer)
{
    return self->signals + (zone * EXACT_OBSERVERS + observer) * self->capacity;
}

static inline double *history_error_at(const pressure_history *self, int64_t zone, int observer)
{
    return history_at(self, self->zones + zone, observer);
}

static inline level_pair *history_levels(const pressure_history *self)
{
    return (level_pair *)history_at(self, 2 * self->zones, 0);
}

/* Of the exact signals alone, in doubles. */
static inline int64_t history_signals_size(const pressure_history *self)
{
    return self->zones * EXACT_OBSERVERS * self->capacity;
}

/* Drops the oldest samples until the sound of sources up to `end` fits. */
void history_make_room(pressure_history *self, const sentinels *listeners, int64_t end);

void history_add_error(pressure_history *self, const double *error);

/* Of all `signals`, in doubles. */
int64_t history_size(const pressure_history *self);

/* Appends `signals`, with the proof's pressures rounded to `grain`, or reads them back. */
void put_pressure_history(const pressure_history *self, double grain, bytes *out);
void get_pressure_history(pressure_history *self, cursor *in);

/* What the tiles send in some samples. `fill` sets one of this rank's tiles as emitters in `block`,
 * whose series and stride are given, and whose points may be put in `room`. On a fixed surface the
 * series are each sample's change. */
typedef struct {
    int64_t first, samples;
    sonopod_status (*fill)(const void *context, int64_t tile, int thread, double *room,
                           emitter_block *block);
    const void *context;
} tile_sound;

/* Adds that sound to `signals`, which is laid out like the exact part of `history`. Collective. */
sonopod_status sentinels_add(const sentinels *self, const stream *acoustic, const tile_sound *sound,
                             const pressure_history *history, double *signals);

/* Adds the stream's samples that `into` lacks. On a moving surface the latest ones wait until it is
 * known where it goes next, unless that is the record's end. Collective. */
sonopod_status sentinels_radiate(const sentinels *self, const stream *acoustic, int at_end,
                                 pressure_history *into);

/* A record of the proof's new samples; at the record's end, also those that are not complete.
 * They are rounded to `grain`, a power of two, or 0 for none. */
void put_proof(const sentinels *self, pressure_history *history, int at_end, double grain,
               bytes *out);
