/* From third octaves every half second to the levels of a fly-over and their tables. */
#pragma once

#include "sonopod/fly_over.h"
#include "spectra/levels.h"

#define HALF_SECOND 0.5

/* Mean squares: of the bands, and the A-weighted one. */
typedef struct {
    double band[SONOPOD_NOY_BANDS], weighted;
} band_powers;

/* An observer's records. Record k has its middle at the flight's start + (first + k) duration. */
typedef struct {
    const char *name;
    int64_t first, count;
    band_powers *powers;
    double *pnlt, *correction, *weighted, *durations;
} flight_records;

typedef struct {
    pool memory;
    sonopod_aircraft aircraft;
    double start, duration, fmax;
    int bands; /* those that end below fmax */
    int64_t count;
    flight_records *observers; /* [count] */
} flight;

/* For `count` observers of a sound like this. Free self->memory also after a failure. */
sonopod_status flight_open(const sonopod_sound *sound, int64_t count, sonopod_aircraft aircraft,
                           flight *self);

/* Gives an observer its records from `first` to before `end`, with powers of zero. */
sonopod_status flight_lay_out(flight *self, int64_t observer, const char *name, int64_t first,
                              int64_t end);

/* Of a density on that grid. */
band_powers flight_powers(const flight *self, const bin_grid *grid, double step, const double *psd);

/* Fills results [count] from the powers. Unless `folder` is NULL, writes the tables there. */
sonopod_status flight_finish(flight *self, const char *folder, sonopod_fly_over *results);
