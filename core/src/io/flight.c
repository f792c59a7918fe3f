#include "io/flight.h"

#include <math.h>

#include "io/table.h"

enum { BANDS = SONOPOD_NOY_BANDS, BAND_50_HZ = 17, SHARING_REACH = 2, DIGITS = 6 };
#define SLOW 1.0 /* s, the time constant: 14 CFR Part 36, A36.3.7.5 */
#define REFERENCE 2e-5

/* A36.3.7.6 dates a slow level 0.75 s before the end of its half second, which is one record before
 * that one's middle. */
static double time_of(const flight *self, int64_t record)
{
    return self->start + (double)(record - 1) * self->duration;
}

static double band_edge(int band)
{
    return pow(10, (BAND_50_HZ + band - 0.5) / 10);
}

sonopod_status flight_open(const sonopod_sound *sound, int64_t count, sonopod_aircraft aircraft,
                           flight *self)
{
    *self = (flight){
        .aircraft = aircraft, .duration = HALF_SECOND, .fmax = sound->fmax, .count = count};
    if (sonopod_medium_is_liquid(&sound->medium))
        return FAIL(SONOPOD_BAD_INPUT, "the levels of a fly-over are for sound in air");
    while (self->bands < BANDS && band_edge(self->bands + 1) <= sound->fmax)
        self->bands++;
    if (self->bands == 0)
        return FAIL(SONOPOD_BAD_INPUT, "a fly-over counts from 50 Hz, but the sound ends at %g Hz",
                    sound->fmax);
    self->observers = NEW(&self->memory, count, flight_records);
    return pool_status(&self->memory);
}

sonopod_status flight_lay_out(flight *self, int64_t observer, const char *name, int64_t first,
                              int64_t end)
{
    pool *memory = &self->memory;
    const int64_t count = end - first;
    self->observers[observer] = (flight_records){name,
                                                 first,
                                                 count,
                                                 NEW(memory, count, band_powers),
                                                 NEW(memory, count, double),
                                                 NEW(memory, count, double),
                                                 NEW(memory, count, double),
                                                 NEW(memory, count, double)};
    return pool_status(memory);
}

band_powers flight_powers(const flight *self, const bin_grid *grid, double step, const double *psd)
{
    const double width = 1 / ((double)grid->length * step), top = fmin(self->fmax, 0.5 / step);
    band_powers powers = {.weighted = width * power_between(grid, psd, 0, top / width).weighted};
    for (int i = 0; i < self->bands; i++)
        powers.band[i] =
            width * power_between(grid, psd, band_edge(i) / width, band_edge(i + 1) / width).plain;
    return powers;
}

/* Returns the sound exposure. */
static double follow(const flight *self, const flight_records *own)
{
    const double kept = exp(-self->duration / SLOW);
    band_powers slow = own->powers[0];
    double exposure = 0;
    for (int64_t k = 0; k < own->count; k++) {
        const band_powers *now = own->powers + k;
        double bands[BANDS] = {0};
        exposure += self->duration * now->weighted;
        slow.weighted = kept * slow.weighted + (1 - kept) * now->weighted;
        for (int i = 0; i < self->bands; i++) {
            slow.band[i] = kept * slow.band[i] + (1 - kept) * now->band[i];
            /* What nobody can hear must not count as a tone. */
            bands[i] = fmax(decibels(slow.band[i], REFERENCE), 0);
        }
        own->correction[k] = sonopod_tone_correction(bands, self->bands, self->aircraft);
        own->pnlt[k] = sonopod_perceived_level(bands, self->bands) + own->correction[k];
        own->weighted[k] = decibels(slow.weighted, REFERENCE);
        own->durations[k] = self->duration;
    }
    return exposure;
}

static void summarise(const flight *self, const flight_records *own, sonopod_fly_over *to)
{
    int64_t peak = 0;
    to->la_max = -INFINITY;
    for (int64_t k = 0; k < own->count; k++) {
        peak = own->pnlt[k] > own->pnlt[peak] || isnan(own->pnlt[peak]) ? k : peak;
        to->la_max = fmax(to->la_max, own->weighted[k]);
    }
    const int64_t from = max64(peak - SHARING_REACH, 0),
                  count = min64(peak + SHARING_REACH + 1, own->count) - from;
    const double sharing =
        fmax(0, sum_of(own->correction + from, count) / (double)count - own->correction[peak]);
    to->pnltm = own->pnlt[peak] + sharing;
    to->epnl = sonopod_effective_level(own->pnlt, own->durations, own->count) + sharing;
    to->time = time_of(self, own->first + peak);
}

static sonopod_status write_histories(flight *self, const char *folder)
{
    const int64_t count = self->count;
    int64_t first = INT64_MAX, end = INT64_MIN;
    for (const flight_records *own = self->observers; own < self->observers + count; own++)
        first = min64(first, own->first), end = max64(end, own->first + own->count);
    double *time = NEW(&self->memory, end - first, double);
    table_column *columns = NEW(&self->memory, 1 + count, table_column);
    TRY(pool_status(&self->memory));
    for (int64_t k = first; k < end; k++)
        time[k - first] = time_of(self, k);
    columns[0] = (table_column){"time (s)", time, .digits = 10};
    for (int weighted = 0; weighted < 2; weighted++) {
        for (int64_t o = 0; o < count; o++) {
            const flight_records *own = self->observers + o;
            columns[1 + o] =
                (table_column){own->name, weighted ? own->weighted : own->pnlt, .digits = DIGITS,
                               .first = own->first - first, .count = own->count};
        }
        TRY(table_write(folder, weighted ? "la_slow.csv" : "pnlt.csv", columns, 1 + count,
                        end - first));
    }
    return SONOPOD_OK;
}

static sonopod_status write_tables(flight *self, const char *folder,
                                   const sonopod_fly_over *results)
{
    enum { WIDTH = 5 };
    static const char *const titles[WIDTH] = {"LAmax (dB re 20 uPa)", "SEL (dB re (20 uPa)^2 s)",
                                              "PNLTM (TPNdB)", "EPNL (EPNdB)", "time of PNLTM (s)"};
    const int64_t count = self->count;
    const char **names = NEW(&self->memory, count, const char *);
    double *values = NEW(&self->memory, WIDTH * count, double);
    TRY(pool_status(&self->memory));
    for (int64_t o = 0; o < count; o++) {
        const sonopod_fly_over *of = results + o;
        const double row[WIDTH] = {of->la_max, of->sel, of->pnltm, of->epnl, of->time};
        for (int c = 0; c < WIDTH; c++)
            values[c * count + o] = row[c];
        names[o] = self->observers[o].name;
    }
    table_column columns[1 + WIDTH] = {{"observer", .texts = names}};
    for (int c = 0; c < WIDTH; c++)
        columns[1 + c] = (table_column){titles[c], values + c * count, .digits = DIGITS};
    TRY(table_write(folder, "fly_over.csv", columns, 1 + WIDTH, count));
    return write_histories(self, folder);
}

sonopod_status flight_finish(flight *self, const char *folder, sonopod_fly_over *results)
{
    for (int64_t o = 0; o < self->count; o++) {
        results[o].sel = decibels(follow(self, self->observers + o), REFERENCE);
        summarise(self, self->observers + o, results + o);
    }
    return folder ? write_tables(self, folder, results) : SONOPOD_OK;
}
