/* A signal's third octaves every half second, and the levels of a fly-over from them. */
#include "sonopod/fly_over.h"

#include <math.h>

#include "io/table.h"
#include "spectra/levels.h"

enum { BANDS = SONOPOD_NOY_BANDS, BAND_50_HZ = 17, SHARING_REACH = 2, DIGITS = 6 };
#define HOP 0.5  /* s */
#define SLOW 1.0 /* s, the time constant: 14 CFR Part 36, A36.3.7.5 */
#define REFERENCE 2e-5

/* Record k of an observer has its middle at the sample (first + k) hop. */
typedef struct {
    sonopod_signal part;
    int64_t first, count;
    double *pnlt, *correction, *weighted, *durations;
} records;

typedef struct {
    pool memory;
    const sonopod_sound *sound;
    sonopod_aircraft aircraft;
    int64_t hop;
    int bands; /* those that end below the highest frequency */
    welch_plan window;
    bin_grid grid;
    records *observers;
    sonopod_fly_over *results;
} flight;

/* A36.3.7.6 dates a slow level 0.75 s before the end of its half second, which is one record before
 * that one's middle. */
static double time_of(const flight *self, int64_t record)
{
    return self->sound->start + (double)((record - 1) * self->hop) * self->sound->step;
}

static double band_edge(int band)
{
    return pow(10, (BAND_50_HZ + band - 0.5) / 10);
}

/* Mean squares [bands], then the A-weighted one. */
static void measure_record(const flight *self, const double *psd, double *powers)
{
    const double width = 1 / ((double)self->grid.length * self->sound->step);
    for (int i = 0; i < self->bands; i++)
        powers[i] =
            width *
            power_between(&self->grid, psd, band_edge(i) / width, band_edge(i + 1) / width).plain;
    powers[self->bands] = width * power_between(&self->grid, psd, 0,
                                                fmin(self->sound->fmax / width, (double)self->hop))
                                      .weighted;
}

static void summarise(const flight *self, const records *own, sonopod_fly_over *to)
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

static sonopod_status follow(void *context, int64_t observer, int thread)
{
    (void)thread;
    const flight *self = context;
    const records *own = self->observers + observer;
    const double duration = (double)self->hop * self->sound->step, kept = exp(-duration / SLOW);
    pool memory = {0};
    double *psd = NEW(&memory, self->hop + 1, double), slow[BANDS + 1] = {0}, exposure = 0;
    sonopod_status status = pool_status(&memory);
    for (int64_t k = 0; !status && k < own->count; k++) {
        double powers[BANDS + 1] = {0}, bands[BANDS] = {0};
        const int64_t from = (own->first + k - 1) * self->hop - own->part.first;
        status =
            welch(&self->window, own->part.pressure + from, 2 * self->hop, self->sound->step, psd);
        measure_record(self, psd, powers);
        exposure += duration * powers[self->bands];
        for (int i = 0; i <= self->bands; i++)
            slow[i] = k ? kept * slow[i] + (1 - kept) * powers[i] : powers[i];
        /* What nobody can hear must not count as a tone. */
        for (int i = 0; i < self->bands; i++)
            bands[i] = fmax(decibels(slow[i], REFERENCE), 0);
        own->correction[k] = sonopod_tone_correction(bands, self->bands, self->aircraft);
        own->pnlt[k] = sonopod_perceived_level(bands, self->bands) + own->correction[k];
        own->weighted[k] = decibels(slow[self->bands], REFERENCE);
        own->durations[k] = duration;
    }
    pool_free(&memory);
    self->results[observer].sel = decibels(exposure, REFERENCE);
    summarise(self, own, self->results + observer);
    return status;
}

static sonopod_status lay_out(flight *self, const sonopod_spectrum_settings *settings,
                              int64_t observer)
{
    records *own = self->observers + observer;
    TRY(sonopod_sound_counted(self->sound, settings, observer, &own->part));
    own->first = (own->part.first + self->hop - 1) / self->hop + 1;
    own->count = (own->part.first + own->part.samples) / self->hop - own->first;
    if (own->count < 2)
        return FAIL(SONOPOD_BAD_INPUT,
                    "a fly-over is measured every half second and needs 2 s or more, but observer "
                    "'%s' hears %.3g s",
                    own->part.observer.name, (double)own->part.samples * self->sound->step);
    own->pnlt = NEW(&self->memory, own->count, double);
    own->correction = NEW(&self->memory, own->count, double);
    own->weighted = NEW(&self->memory, own->count, double);
    own->durations = NEW(&self->memory, own->count, double);
    return pool_status(&self->memory);
}

static sonopod_status measure(flight *self, const sonopod_spectrum_settings *settings)
{
    const sonopod_sound *sound = self->sound;
    if (sonopod_medium_is_liquid(&sound->medium))
        return FAIL(SONOPOD_BAD_INPUT, "the levels of a fly-over are for sound in air");
    while (self->bands < BANDS && band_edge(self->bands + 1) <= sound->fmax)
        self->bands++;
    if (self->bands == 0)
        return FAIL(SONOPOD_BAD_INPUT, "a fly-over counts from 50 Hz, but the sound ends at %g Hz",
                    sound->fmax);
    self->hop = llround(HOP / sound->step);
    self->observers = NEW(&self->memory, sound->observers, records);
    TRY(pool_status(&self->memory));
    for (int64_t o = 0; o < sound->observers; o++)
        TRY(lay_out(self, settings, o));
    TRY(make_bin_grid(&self->memory, 2 * self->hop, sound->step, &self->grid));
    TRY(plan_welch(&self->memory, NULL, 2 * self->hop, 2 * self->hop, &self->window));
    /* The squares of sine windows add up to a constant, so every moment weighs the same. */
    for (int64_t i = 0; i < 2 * self->hop; i++)
        self->window.window[i] =
            sin(M_PI_2 * ((double)i + 0.5) / (double)self->hop) / sqrt((double)self->hop);
    return parallel_for(sound->observers, follow, self);
}

static sonopod_status write_histories(flight *self, const char *folder)
{
    const int64_t count = self->sound->observers;
    int64_t first = INT64_MAX, end = INT64_MIN;
    for (const records *own = self->observers; own < self->observers + count; own++)
        first = min64(first, own->first), end = max64(end, own->first + own->count);
    double *time = NEW(&self->memory, end - first, double);
    table_column *columns = NEW(&self->memory, 1 + count, table_column);
    TRY(pool_status(&self->memory));
    for (int64_t k = first; k < end; k++)
        time[k - first] = time_of(self, k);
    columns[0] = (table_column){"time (s)", time, .digits = 10};
    for (int weighted = 0; weighted < 2; weighted++) {
        for (int64_t o = 0; o < count; o++) {
            const records *own = self->observers + o;
            columns[1 + o] =
                (table_column){own->part.observer.name, weighted ? own->weighted : own->pnlt,
                               .digits = DIGITS, .first = own->first - first, .count = own->count};
        }
        TRY(table_write(folder, weighted ? "la_slow.csv" : "pnlt.csv", columns, 1 + count,
                        end - first));
    }
    return SONOPOD_OK;
}

static sonopod_status write_tables(flight *self, const char *folder)
{
    enum { WIDTH = 5 };
    static const char *const titles[WIDTH] = {"LAmax (dB re 20 uPa)", "SEL (dB re (20 uPa)^2 s)",
                                              "PNLTM (TPNdB)", "EPNL (EPNdB)", "time of PNLTM (s)"};
    const int64_t count = self->sound->observers;
    const char **names = NEW(&self->memory, count, const char *);
    double *values = NEW(&self->memory, WIDTH * count, double);
    TRY(pool_status(&self->memory));
    for (int64_t o = 0; o < count; o++) {
        const sonopod_fly_over *of = self->results + o;
        const double row[WIDTH] = {of->la_max, of->sel, of->pnltm, of->epnl, of->time};
        for (int c = 0; c < WIDTH; c++)
            values[c * count + o] = row[c];
        names[o] = self->observers[o].part.observer.name;
    }
    table_column columns[1 + WIDTH] = {{"observer", .texts = names}};
    for (int c = 0; c < WIDTH; c++)
        columns[1 + c] = (table_column){titles[c], values + c * count, .digits = DIGITS};
    TRY(table_write(folder, "fly_over.csv", columns, 1 + WIDTH, count));
    return write_histories(self, folder);
}

sonopod_status sonopod_sound_fly_over(const sonopod_sound *sound,
                                      const sonopod_spectrum_settings *settings,
                                      sonopod_aircraft aircraft, const char *folder,
                                      sonopod_fly_over *results)
{
    flight self = {.sound = sound, .aircraft = aircraft, .results = results};
    const numerics_guard guard = enter_numerics();
    sonopod_status status = measure(&self, settings);
    if (!status && folder)
        status = write_tables(&self, folder);
    leave_numerics(&guard);
    pool_free(&self.memory);
    return status;
}
