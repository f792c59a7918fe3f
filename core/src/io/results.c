/* The tables of a result folder. */
#include <string.h>

#include "fwh/green.h"
#include "io/error_tables.h"
#include "io/signal_tables.h"
#include "io/spectrogram_table.h"
#include "io/table.h"
#include "sonopod/output.h"
#include "spectra/levels.h"
#include "surface/vectors.h"

enum { DIGITS = 10, LEVEL_DIGITS = 7, ERROR_DIGITS = 4, LEADING = 3 };

typedef struct {
    levels levels;
    const char *folder;
    table_column *columns; /* [LEADING + observers]; a table's own columns end at LEADING */
    const char **titles;   /* [observers], with the unit of a level */
    int liquid;
} writer;

static const char *with_unit(writer *self, const char *name)
{
    return pool_format(&self->levels.memory, "%s (%s)", name,
                       sonopod_level_unit(self->levels.settings.reference).text);
}

static double *numbers(writer *self, int64_t count)
{
    return NEW(&self->levels.memory, count, double);
}

static sonopod_status write_columns(const writer *self, const char *name, int64_t leading,
                                    int64_t rows)
{
    return table_write(self->folder, name, self->columns + LEADING - leading,
                       leading + self->levels.sound->observers, rows);
}

/* `member` is the offset of a pointer to levels in observer_levels. */
static sonopod_status write_levels_of(const writer *self, const char *name, size_t member,
                                      int64_t leading, int64_t rows)
{
    for (int64_t o = 0; o < self->levels.sound->observers; o++) {
        const double *values =
            *(double *const *)((const char *)(self->levels.observers + o) + member);
        self->columns[LEADING + o] = (table_column){
            self->titles[o], values,
            .digits = member < offsetof(observer_levels, errors) ? LEVEL_DIGITS : ERROR_DIGITS};
    }
    return write_columns(self, name, leading, rows);
}

static sonopod_status write_spectra(writer *self)
{
    static const char *const names[SPLITS] = {"psd.csv", "psd_tonal.csv", "psd_broadband.csv"};
    const levels *all = &self->levels;
    double *frequency = numbers(self, all->bins);
    TRY(pool_status(&all->memory));
    for (int64_t b = 0; b < all->bins; b++)
        frequency[b] = (double)b / ((double)all->length * all->sound->step);
    self->columns[LEADING - 1] = (table_column){"frequency", frequency, .digits = 14};
    /* The table of OpenFOAM's noise goes on to half the sample rate. */
    const int like_noise = all->settings.window == SONOPOD_OPENFOAM_HANN &&
                           all->sound->fmax > 0.9975 * sonopod_resolved_frequency(all->sound->step);
    for (split s = 0; s < (all->harmonics ? SPLITS : 1); s++) {
        for (int64_t o = 0; o < all->sound->observers; o++)
            self->columns[LEADING + o] = (table_column){all->sound->signals[o].observer.name,
                                                        all->observers[o].psd[s], .digits = DIGITS};
        TRY(write_columns(self, names[s], 1, like_noise ? all->bins : all->resolved_bins));
    }
    self->columns[LEADING - 1].name = "frequency (Hz)";
    TRY(write_levels_of(self, "spl_error.csv", offsetof(observer_levels, errors.psd), 1,
                        all->resolved_bins));
    return write_levels_of(self, "spl.csv", offsetof(observer_levels, spl), 1, all->resolved_bins);
}

static sonopod_status write_harmonics(writer *self)
{
    const levels *all = &self->levels;
    const int64_t count = all->resolved_harmonics;
    const int64_t blades = all->settings.blades;
    double(*rows)[LEADING] = (double(*)[LEADING])numbers(self, LEADING * count);
    TRY(pool_status(&all->memory));
    for (int64_t order = 1; order <= count; order++) {
        rows[order - 1][0] = (double)order * all->settings.rpm / 60;
        rows[order - 1][1] = (double)order;
        rows[order - 1][2] =
            blades > 0 && order % blades == 0 ? (double)order / (double)blades : NAN;
    }
    static const char *const titles[LEADING] = {"frequency (Hz)", "shaft order",
                                                "blade-passing order"};
    for (int c = 0; c < LEADING; c++)
        self->columns[c] = (table_column){titles[c], rows[0] + c, LEADING, .digits = DIGITS};
    TRY(write_levels_of(self, "harmonics_error.csv", offsetof(observer_levels, errors.harmonics),
                        LEADING, count));
    return write_levels_of(self, "harmonics.csv", offsetof(observer_levels, harmonics), LEADING,
                           count);
}

/* Watts through the observer's area per Pa^2, from Blokhintzev's intensity of a plane wave. */
static double power_factor(const sonopod_sound *sound, const sonopod_signal *signal)
{
    const green_function green = green_free_field(&sound->medium, (double[3]){0});
    const double *mach = green.mach;
    double normal[3], ray[3];
    green_wave_normal(&green, signal->offset, normal);
    add_scaled3(normal, 1, mach, ray);
    return (1 + dot3(mach, normal)) * dot3(ray, signal->observer.area) /
           (sound->medium.rho0 * sound->medium.c0);
}

static double mean_square(const levels *all, double level)
{
    return pow(all->settings.reference, 2) * pow(10, level / 10);
}

/* Rows: all frequencies, in a gas the same with A-weighting, then the third octaves. */
static sonopod_status write_power(writer *self, const double *frequency)
{
    levels *all = &self->levels;
    const int64_t sums = self->liquid ? 1 : 2, rows = all->bands.rows + sums;
    double *watts = numbers(self, rows), *level = numbers(self, rows);
    const char **band = NEW(&all->memory, rows, const char *);
    for (int64_t i = 0; band && i < rows; i++)
        band[i] = i < sums ? (i ? "all, A-weighted" : "all")
                           : pool_format(&all->memory, "%.6g", frequency[i - sums]);
    TRY(pool_status(&all->memory));
    for (int64_t o = 0; o < all->sound->observers; o++) {
        const observer_levels *of = all->observers + o;
        const double factor = power_factor(all->sound, &of->part);
        for (int64_t i = 0; i < rows; i++)
            watts[i] += factor * mean_square(all, i < sums ? of->totals[i ? OVERALL_A : OVERALL]
                                                           : of->bands[i - sums]);
    }
    for (int64_t i = 0; i < rows; i++)
        level[i] = 10 * log10(fmax(watts[i] / 1e-12, 1e-30));
    const table_column columns[] = {{"band (Hz)", .texts = band},
                                    {"power (W)", watts, .digits = LEVEL_DIGITS},
                                    {"level (dB re 1 pW)", level, .digits = LEVEL_DIGITS}};
    return table_write(self->folder, "power.csv", columns, 3, rows);
}

static int encloses_source(const sonopod_sound *sound)
{
    for (int64_t o = 0; o < sound->observers; o++)
        if (norm3(sound->signals[o].observer.area) > 0)
            return !sound->passing && !sound->endless;
    return 0;
}

static sonopod_status write_source_levels(writer *self)
{
    const levels *all = &self->levels;
    const int64_t rows = all->bands.rows;
    double *scaled = numbers(self, all->sound->observers * rows);
    TRY(pool_status(&all->memory));
    for (int64_t o = 0; o < all->sound->observers; o++, scaled += rows) {
        for (int64_t i = 0; i < rows; i++)
            scaled[i] =
                all->observers[o].bands[i] + sonopod_spreading_loss(all->sound, &all->settings, o);
        self->columns[LEADING + o] =
            (table_column){self->titles[o], scaled, .digits = LEVEL_DIGITS};
    }
    return write_columns(self, "source_levels.csv", 1, rows);
}

static sonopod_status write_bands(writer *self)
{
    const levels *all = &self->levels;
    const double *frequency = all->bands.frequency;
    self->columns[LEADING - 1] = (table_column){"frequency (Hz)", frequency, .digits = 6};
    TRY(write_levels_of(self, "third_octaves.csv", offsetof(observer_levels, bands), 1,
                        all->bands.rows));
    TRY(write_levels_of(self, "third_octaves_error.csv", offsetof(observer_levels, errors.bands), 1,
                        all->bands.rows));
    TRY(self->liquid ? write_source_levels(self)
                     : write_levels_of(self, "third_octaves_a.csv",
                                       offsetof(observer_levels, bands_a), 1, all->bands.rows));
    return encloses_source(all->sound) ? write_power(self, frequency) : SONOPOD_OK;
}

static sonopod_status write_totals(writer *self)
{
    enum { PLACE = 7, TIMES = PLACE + TOTALS, WIDTH = TIMES + 2 };
    static const char *const titles[WIDTH] = {
        "x (m)",         "y (m)",        "z (m)",     "distance (m)",     "polar angle (deg)",
        "azimuth (deg)", "OASPL at 1 m", "OASPL",     "A-weighted",       "thickness",
        "loading",       "tonal",        "broadband", "counted from (s)", "counted to (s)"};
    levels *all = &self->levels;
    const int64_t count = all->sound->observers;
    double(*rows)[WIDTH] = (double(*)[WIDTH])numbers(self, WIDTH * count);
    const char **names = NEW(&all->memory, count, const char *);
    TRY(pool_status(&all->memory));
    double axes[3][3], offset[3];
    TRY(sonopod_polar_axes(&all->settings, axes));
    for (int64_t o = 0; o < count; o++) {
        const observer_levels *of = all->observers + o;
        offset_from_centre(all->sound, &all->settings, o, offset);
        const double d[3] = {dot3(offset, axes[0]), dot3(offset, axes[1]), dot3(offset, axes[2])};
        names[o] = of->part.observer.name;
        memcpy(rows[o], of->part.observer.xyz, sizeof of->part.observer.xyz);
        rows[o][3] = norm3(d);
        rows[o][4] = atan2(hypot(d[0], d[1]), d[2]) * 180 / M_PI;
        /* On the axis, the centre's rounding would decide the azimuth. */
        rows[o][5] = hypot(d[0], d[1]) > 1e-5 * rows[o][3] ? atan2(d[1], d[0]) * 180 / M_PI : 0;
        rows[o][6] = of->totals[OVERALL] + sonopod_spreading_loss(all->sound, &all->settings, o);
        memcpy(rows[o] + PLACE, of->totals, sizeof of->totals);
        rows[o][TIMES] = all->sound->start + (double)of->part.first * all->sound->step;
        rows[o][TIMES + 1] = rows[o][TIMES] + (double)(of->part.samples - 1) * all->sound->step;
    }
    table_column columns[1 + WIDTH] = {{"observer", .texts = names}};
    int width = 1;
    for (int c = 0; c < WIDTH; c++) {
        const int is_level = c >= PLACE - 1 && c < TIMES;
        if ((is_level && c >= PLACE + OF_TONAL && !all->harmonics) ||
            (c == PLACE + OVERALL_A && self->liquid))
            continue;
        columns[width++] =
            (table_column){is_level ? with_unit(self, titles[c]) : titles[c], rows[0] + c, WIDTH,
                           .digits = c < 3 || c >= TIMES ? 12 : LEVEL_DIGITS};
    }
    TRY(pool_status(&all->memory));
    return table_write(self->folder, "levels.csv", columns, width, count);
}

static sonopod_status write_summary(const writer *self)
{
    const levels *all = &self->levels;
    const sonopod_sound *sound = all->sound;
    static const char *const quantities[] = {"time step (s)",
                                             "highest frequency (Hz)",
                                             "resolution (Hz)",
                                             "segment (samples)",
                                             "closed porous surface (1 or 0)",
                                             "mean net mass flux (kg/s)",
                                             "rms net mass flux (kg/s)",
                                             "start-up left out (s)",
                                             "thickness and loading from waves (1 or 0)"};
    const double values[] = {
        sound->step,          sound->fmax,        1 / ((double)all->length * sound->step),
        (double)all->length,  sound->closed,      sound->mean_mass_flux,
        sound->rms_mass_flux, start_up_time(all), sound->net_flux_thickness};
    const table_column columns[] = {{"quantity", .texts = quantities},
                                    {"value", values, .digits = DIGITS}};
    return table_write(self->folder, "summary.csv", columns, 2, sizeof values / sizeof *values);
}

static sonopod_status write_tables(writer *self, const sonopod_sound *sound,
                                   const sonopod_spectrum_settings *settings)
{
    TRY(compute_levels(sound, settings, &self->levels));
    pool *memory = &self->levels.memory;
    self->columns = NEW(memory, LEADING + sound->observers, table_column);
    self->titles = NEW(memory, sound->observers, const char *);
    for (int64_t o = 0; self->titles && o < sound->observers; o++)
        self->titles[o] = with_unit(self, sound->signals[o].observer.name);
    TRY(pool_status(memory));
    TRY(write_signals(&self->levels, self->folder));
    TRY(write_spectra(self));
    TRY(write_bands(self));
    if (self->levels.harmonics)
        TRY(write_harmonics(self));
    if (settings->spectrogram)
        TRY(write_spectrogram(&self->levels, self->titles, self->folder));
    TRY(write_totals(self));
    TRY(write_overall_errors(&self->levels, self->folder));
    TRY(write_level_histories(&self->levels, self->titles, self->folder));
    return write_summary(self);
}

sonopod_status sonopod_sound_tables(const sonopod_sound *sound,
                                    const sonopod_spectrum_settings *settings, const char *folder,
                                    sonopod_overall *overall)
{
    writer self = {.folder = folder, .liquid = sonopod_medium_is_liquid(&sound->medium)};
    const numerics_guard guard = enter_numerics();
    const sonopod_status status =
        write_tables(&self, sound, settings ? settings : &(sonopod_spectrum_settings){0});
    leave_numerics(&guard);
    for (int64_t o = 0; !status && overall && o < sound->observers; o++)
        overall[o] = overall_of(&self.levels, o);
    pool_free(&self.levels.memory);
    return status;
}

sonopod_status sonopod_sound_write(const sonopod_sound *sound,
                                   const sonopod_spectrum_settings *settings, const char *folder)
{
    sonopod_output *output = NULL;
    TRY(sonopod_output_begin(folder, "fwh", NULL, &output));
    sonopod_status status =
        sonopod_sound_tables(sound, settings, sonopod_output_draft(output), NULL);
    if (!status)
        status = sonopod_output_commit(output);
    sonopod_output_close(output);
    return status;
}
