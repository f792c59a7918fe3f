/* The OASPL with its interval, and when to stop. */
#include <math.h>
#include <stdio.h>

#include "spectra/levels.h"

sonopod_overall overall_of(const levels *self, int64_t observer)
{
    const observer_levels *of = self->observers + observer;
    const double counted = (double)of->part.samples * self->sound->step,
                 steady = self->sound->passing ? NAN : counted;
    return (sonopod_overall){of->totals[OVERALL], of->errors.overall, counted,
                             steady * of->errors.growth, steady * of->errors.growth_for_bands};
}

sonopod_status sonopod_sound_overall(const sonopod_sound *sound,
                                     const sonopod_spectrum_settings *settings,
                                     sonopod_overall *overall)
{
    levels all;
    const numerics_guard guard = enter_numerics();
    const sonopod_status status =
        compute_levels(sound, settings ? settings : &(sonopod_spectrum_settings){0}, &all);
    for (int64_t o = 0; !status && o < sound->observers; o++)
        overall[o] = overall_of(&all, o);
    leave_numerics(&guard);
    pool_free(&all.memory);
    return status;
}

static void write_verdict(const sonopod_sound *sound, double wanted, const sonopod_overall *overall,
                          sonopod_verdict *to)
{
    int64_t worst = -1;
    double more = 0, more_for_bands = 0;
    for (int64_t o = 0; o < sound->observers; o++) {
        if (!isnan(overall[o].error) && (worst < 0 || overall[o].error > overall[worst].error))
            worst = o;
        more = fmax(more, overall[o].needed - overall[o].counted);
        more_for_bands = fmax(more_for_bands, overall[o].needed_for_bands - overall[o].counted);
    }
    if (sound->passing || worst < 0 || isinf(overall[worst].error)) {
        snprintf(to->text, sizeof to->text, "%s",
                 sound->passing ? "The intervals take the sound as steady, and so are too wide for "
                                  "observers who pass"
                 : worst < 0    ? "There is no sound to give an interval for"
                                : "The record is too short to give the levels an interval");
        return;
    }
    to->reached = overall[worst].error <= wanted;
    char advice[2][64] = {"is long enough", ", also in the loud third octaves"};
    if (!to->reached)
        snprintf(advice[0], sizeof advice[0], "needs %.2g s more", more);
    /* Where the loudest sound lies below all bands, none of them counts as loud. */
    if (!to->reached)
        more_for_bands = fmax(more_for_bands, more);
    if (more_for_bands > 0)
        snprintf(advice[1], sizeof advice[1],
                 "; for that in the loud third octaves it needs %.2g s more", more_for_bands);
    snprintf(
        to->text, sizeof to->text,
        "With 95%% confidence the OASPL is within +-%.2g dB, at worst (%.100s). For +-%g dB the "
        "record %s%s",
        overall[worst].error, sound->signals[worst].observer.name, wanted, advice[0], advice[1]);
}

sonopod_verdict sonopod_overall_verdict(const sonopod_sound *sound,
                                        const sonopod_spectrum_settings *settings,
                                        const sonopod_overall *overall)
{
    sonopod_verdict verdict = {0};
    const numerics_guard guard = enter_numerics();
    write_verdict(sound, wanted_interval(settings), overall, &verdict);
    leave_numerics(&guard);
    return verdict;
}
