/* The levels that a fly-over is judged by, after ICAO Annex 16 and 14 CFR Part 36, Appendix A. All
 * refer to 20 uPa. */
#pragma once

#include "sonopod/sum.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The third octaves from 50 Hz to 10 kHz. */
enum { SONOPOD_NOY_BANDS = 24 };

/* Tones count from 80 Hz, or from 50 Hz. */
typedef enum { SONOPOD_AEROPLANE, SONOPOD_HELICOPTER } sonopod_aircraft;

/* PNL in PNdB of the lowest `count` bands' levels; NaN if none is audible. */
double sonopod_perceived_level(const double *bands, int count);

/* What PNLT adds to it, in dB. */
double sonopod_tone_correction(const double *bands, int count, sonopod_aircraft aircraft);

/* EPNL of pnlt [count], which last for durations [count] s, between the values that are nearest to
 * 10 dB below the highest. NaN if the first or the last is not that low. */
double sonopod_effective_level(const double *pnlt, const double *durations, int64_t count);

typedef struct {
    double la_max; /* dB, with the time weighting S */
    double sel;    /* dB: of all that was counted */
    double pnltm;  /* TPNdB, with the adjustment for band sharing */
    double epnl;   /* EPNdB; NaN if the signal does not reach the times 10 dB down */
    double time;   /* s, of pnltm */
} sonopod_fly_over;

/* Fills results [observers] from the part of each signal that counts under the settings.
 * Unless `folder` is NULL, writes fly_over.csv, pnlt.csv and la_slow.csv there. */
sonopod_status sonopod_sound_fly_over(const sonopod_sound *sound,
                                      const sonopod_spectrum_settings *settings,
                                      sonopod_aircraft aircraft, const char *folder,
                                      sonopod_fly_over *results);

/* The same from records that are far shorter than the pass, and whose sound is steady: they are
 * heard at many places along it. Each observer goes at the settings' velocity from its place at
 * time 0 until it is as far beyond the sources. `counted` is set to the seconds of sound that stand
 * for each place. */
sonopod_status sonopod_steady_fly_over(const sonopod_part *parts, int64_t count,
                                       const sonopod_observers *observers,
                                       const sonopod_fwh_settings *settings,
                                       sonopod_aircraft aircraft, const char *folder,
                                       sonopod_fly_over *results, double *counted);

#ifdef __cplusplus
}
#endif
