/* The Ffowcs Williams-Hawkings far field of a source, its spectra and its tables. Settings of all
 * zeros, or NULL, are the defaults. */
#pragma once

#include "sonopod/observers.h"
#include "sonopod/source.h"
#include "sonopod/text_table.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    const double *zone_weights; /* [zones]; NULL is 1 for each */
    double observer_velocity[3];
    double ground_point[3], ground_normal[3]; /* a rigid plane; the normal points into the air */
    double humidity;             /* relative, in %; above 0, the air absorbs by ISO 9613-1 */
    double temperature;          /* K, for the absorption; 0 takes that of air at c0 */
    double nearest;              /* refuse observers within this many radii, or the source's own */
    const double *start_up;      /* the sound's start_up, below 1; NULL finds it from the signals */
    double clearance;            /* as `nearest`, but in metres from the faces */
    sonopod_additions additions; /* mirrors, copies and the span */
    /* NULL, or x, y and z against time, which are added to every observer's place. A cubic spline
     * joins the rows, and goes straight on past them. An observer that comes too near is never
     * skipped. */
    const sonopod_time_table *observer_path;
} sonopod_fwh_settings;

/* What one observer hears while it hears the whole surface: Pa, less the mean after the start-up.
 */
typedef struct {
    sonopod_observer observer;
    int64_t first, samples; /* sample i is at the sound's start + (first + i) step */
    double *pressure, *thickness, *loading;
    double offset[3]; /* from the surface's middle, halfway through the record */
} sonopod_signal;

/* How the surface that makes a sound turns. */
typedef struct {
    double rpm; /* in the mean; 0 if it does not turn */
    /* Unless its speed is steady: the turns made by the solver's times start + i step. */
    int64_t samples;
    double start, step;
    const double *turns;
} sonopod_shaft;

typedef struct {
    int64_t observers;
    sonopod_signal *signals;
    double start, step;
    double fmax;           /* the signals are right up to this frequency */
    sonopod_medium medium; /* with the flow that the observers feel */
    int passing;           /* the observers do not travel with the surface */
    int closed;            /* the weighted zones are porous and enclose a volume */
    /* The net flow out through those zones, kg/s. The mean is NaN if the source lacks it. */
    double mean_mass_flux, rms_mass_flux;
    double start_up; /* the share of each signal, from its beginning, that levels leave out */
    int endless; /* a 2-D field, which falls as the root of the distance; offsets lie across it */
    int64_t images; /* how many of the surface make the sound, itself included */
    double line[3]; /* the unit vector along an endless body */
    sonopod_shaft shaft;
    /* The thickness noise is only that of the net mass flux, and the loading noise the rest: a
     * porous surface's spherical waves do not keep the split at the faces. */
    int net_flux_thickness;
} sonopod_sound;

/* Refuses what sonopod_fwh would refuse for a record from `start` to `end`, without samples:
 * observers inside the surface or too near, names used twice, supersonic motion. Without a
 * source, only the settings say how near is too near. */
sonopod_status sonopod_fwh_check(const sonopod_surface *surface, const sonopod_medium *medium,
                                 double start, double end, const sonopod_observers *observers,
                                 const sonopod_fwh_settings *settings);

/* sonopod_fwh refuses the whole call if one observer is too near for a model, or inside its
 * surface. This copies the others to `kept`, which starts empty and is freed by
 * sonopod_observers_free, and tells `skipped` why each of the rest was left out. If that opens a
 * sphere, no observer keeps an area, since the sound power would be too low. It fails if none is
 * left. */
typedef void (*sonopod_skip_notice)(void *context, const char *why);
sonopod_status sonopod_fwh_skip_near(const sonopod_source *source,
                                     const sonopod_observers *observers,
                                     const sonopod_fwh_settings *settings,
                                     sonopod_skip_notice skipped, void *context,
                                     sonopod_observers *kept);

/* The middle of the whole body, with the images of its symmetry and of added copies. */
sonopod_status sonopod_fwh_centre(const sonopod_surface *surface,
                                  const sonopod_fwh_settings *settings, double middle[3]);

/* Farassat 1A, for the whole body that the surface's symmetry describes. The source's time step
 * must be uniform. */
sonopod_status sonopod_fwh(sonopod_source *source, const sonopod_observers *observers,
                           const sonopod_fwh_settings *settings, sonopod_sound **sound);

/* Accepts NULL. */
void sonopod_sound_destroy(sonopod_sound *sound);

/* The worst third-octave difference in dB, as the far-field promise measures it, between two sounds
 * of the same observers on the same time grid, over the times that both cover. */
sonopod_status sonopod_sound_band_error(const sonopod_sound *got, const sonopod_sound *want,
                                        double *decibels);

/* Each face's share [faces] of the mean square pressure that one observer hears between two
 * frequencies, with the body's images but no added mirror or span. The shares add up to 1; a face
 * that cancels sound has a negative one. Needs the fields. */
sonopod_status sonopod_source_map(sonopod_source *source, const sonopod_observer *observer,
                                  const sonopod_fwh_settings *settings, const double band[2],
                                  double *shares);

/* The same, and `error`: that band's level from the fields less its level from `reference`, in dB.
 * The reference may be `source` itself, whose emitters then radiate. */
sonopod_status sonopod_source_map_with_error(sonopod_source *source, sonopod_source *reference,
                                             const sonopod_observer *observer,
                                             const sonopod_fwh_settings *settings,
                                             const double band[2], double *shares, double *error);

typedef enum {
    SONOPOD_HANN,
    SONOPOD_HAMMING,
    SONOPOD_BLACKMAN_HARRIS,
    SONOPOD_FLAT_TOP,
    SONOPOD_RECTANGULAR,
    SONOPOD_OPENFOAM_HANN /* as in OpenFOAM's noise: symmetric, and segments keep their mean */
} sonopod_window;

typedef struct {
    double resolution; /* Hz; 0 takes the longest power of two that fits the signal twice */
    sonopod_window window;
    double hop;        /* from one segment to the next, in segments; 0 means a half */
    double start, end; /* observer times; equal values mean all after the start-up */
    double rpm;        /* of the harmonics and the phase average; 0 follows the sound's shaft */
    int64_t blades;
    double reference; /* Pa, of all levels; 0 takes 20 uPa in a gas and 1 uPa in a liquid */
    /* NULL, or the point [3] that distances and angles are from in place of the surface's middle.
     * It moves with the observers. */
    const double *centre;
    /* Polar angles are from the first, and azimuths around it from the second. Zeros take z, and
     * the coordinate axis after the one that is nearest to the first. */
    double polar_axis[3], azimuth_axis[3];
    double interval;    /* dB: half the 95% interval that is wanted of levels; 0 takes 0.5 */
    double signal_step; /* s, of the tables of signals, if they are to be finer than the sound */
    /* NULL, or the rpm against the solver's time, in place of `rpm`. It is linear between the rows,
     * and held past them. */
    const sonopod_time_table *rpm_table;
    int spectrogram; /* the tables include spectrogram.csv */
} sonopod_spectrum_settings;

/* By its density. A liquid's sound has no A-weighting and no air absorption. */
int sonopod_medium_is_liquid(const sonopod_medium *medium);

/* What levels refer to under these settings, in Pa. */
double sonopod_reference_pressure(const sonopod_medium *medium,
                                  const sonopod_spectrum_settings *settings);

/* Such as "dB re 1 uPa". */
typedef struct {
    char text[32];
} sonopod_unit;
sonopod_unit sonopod_level_unit(double reference);

/* The part of one observer's signal that spectra and levels are taken from. */
sonopod_status sonopod_sound_counted(const sonopod_sound *sound,
                                     const sonopod_spectrum_settings *settings, int64_t observer,
                                     sonopod_signal *part);

/* The settings' unit vectors at the azimuths 0 and 90 degrees, and along the polar axis. */
sonopod_status sonopod_polar_axes(const sonopod_spectrum_settings *settings, double axes[3][3]);

/* What an observer's level gains when it is scaled to 1 m from the centre, in dB. */
double sonopod_spreading_loss(const sonopod_sound *sound, const sonopod_spectrum_settings *settings,
                              int64_t observer);

/* One observer's OASPL, and how far to trust it. */
typedef struct {
    double level;   /* dB */
    double error;   /* dB: half its 95% interval; NaN for silence, infinite for too few samples */
    double counted; /* s: the time that it is taken from */
    /* The counted time, in s, that gives the settings' interval: to the OASPL, and to all third
     * octaves within 10 dB of the loudest. NaN if it is unknown, as for passing observers. */
    double needed, needed_for_bands;
} sonopod_overall;

/* Fills overall [observers]. */
sonopod_status sonopod_sound_overall(const sonopod_sound *sound,
                                     const sonopod_spectrum_settings *settings,
                                     sonopod_overall *overall);

/* A line on the widest interval of overall [observers], and on how much longer the run must go. */
typedef struct {
    int reached; /* some observer hears sound, and all that do have the wanted interval */
    char text[512];
} sonopod_verdict;
sonopod_verdict sonopod_overall_verdict(const sonopod_sound *sound,
                                        const sonopod_spectrum_settings *settings,
                                        const sonopod_overall *overall);

/* Samples per Welch segment for a signal of `samples`; fails if the resolution needs more. */
sonopod_status sonopod_welch_length(const sonopod_spectrum_settings *settings, int64_t samples,
                                    double step, int64_t *length);

/* Welch's one-sided density [length / 2 + 1] in Pa^2/Hz; each segment's mean is removed. */
sonopod_status sonopod_welch(const sonopod_spectrum_settings *settings, const double *signal,
                             int64_t samples, double step, int64_t length, double *psd);

/* One observer's densities psd [count][bins], in Pa^2/Hz, of the segments from `first` on. */
typedef struct {
    int64_t first, count;
    double *psd;
} sonopod_spectra;

/* The middle of segment s is at start + s step, and bin b at b resolution, up to fmax. */
typedef struct {
    int64_t observers, segments, bins;
    double start, step, resolution;
    double bandwidth;       /* Hz: a density times this is the mean square of a tone on its bin */
    sonopod_spectra *heard; /* [observers] */
} sonopod_spectrogram;

/* Welch's segments, each on its own. They cover the start-up too, unless the settings give a range.
 * For a signal of n samples, the default segment is the least power of two from sqrt(8 n) up. */
sonopod_status sonopod_spectrogram_create(const sonopod_sound *sound,
                                          const sonopod_spectrum_settings *settings,
                                          sonopod_spectrogram **spectrogram);

/* Accepts NULL. */
void sonopod_spectrogram_destroy(sonopod_spectrogram *spectrogram);

/* IEC 61672-1, in dB. */
double sonopod_a_weighting(double frequency);

/* ISO 9613-1, in dB/m, for a temperature in K, a relative humidity in % and a pressure in Pa. */
double sonopod_absorption(double frequency, double temperature, double humidity, double pressure);

/* Write pressure.csv, psd.csv, levels.csv and the other tables of docs/noise.md to `folder`, in
 * place of an earlier sound's. */
sonopod_status sonopod_sound_write(const sonopod_sound *sound,
                                   const sonopod_spectrum_settings *settings, const char *folder);

/* The same tables as part of a larger result, in the draft of a sonopod_output. `overall` is NULL,
 * or receives each observer's OASPL. */
sonopod_status sonopod_sound_tables(const sonopod_sound *sound,
                                    const sonopod_spectrum_settings *settings, const char *folder,
                                    sonopod_overall *overall);

#ifdef __cplusplus
}
#endif
