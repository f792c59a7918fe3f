#include "fly_over_options.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

enum { KEY_FLY_OVER = 0x3e0 };
#define SHORTEST_SIGNAL 2.0 /* s */
#define LOWEST_BAND 50.0    /* Hz */
#define RESOLVED_CYCLES 8.7 /* of a third octave that spans two bins */

static error_t parse(int key, char *text, struct argp_state *state)
{
    fly_over_options *options = state->input;
    if (key != KEY_FLY_OVER)
        return ARGP_ERR_UNKNOWN;
    const int helicopter = !strcasecmp(text, "helicopter");
    if (!helicopter && strcasecmp(text, "aeroplane") != 0 && strcasecmp(text, "airplane") != 0)
        argp_error(state, "--fly-over is aeroplane or helicopter, not '%s'", text);
    *options = (fly_over_options){1, helicopter ? SONOPOD_HELICOPTER : SONOPOD_AEROPLANE};
    return 0;
}

static const struct argp_option choices[] = {
    {"fly-over", KEY_FLY_OVER, "KIND", 0,
     "Also LAmax, SEL, PNLT and EPNL, for an aeroplane or a helicopter", 0},
    {0}};
const struct argp fly_over_argp = {.options = choices, .parser = parse};

/* Signals that are too short for the pass are heard again all along it. */
static int find_levels(sonopod_aircraft aircraft, const sound_origin *origin,
                       const sonopod_sound *sound, const sonopod_spectrum_settings *spectra,
                       const char *folder, sonopod_fly_over *levels)
{
    const int steady = origin->count && sound->passing && !origin->settings->observer_path &&
                       spectra->start == spectra->end &&
                       (double)sound->signals->samples * sound->step < SHORTEST_SIGNAL;
    if (!steady)
        return exit_status(sonopod_sound_fly_over(sound, spectra, aircraft, folder, levels));
    double counted = 0;
    if (exit_status(sonopod_steady_fly_over(origin->parts, origin->count, origin->observers,
                                            origin->settings, aircraft, folder, levels, &counted)))
        return EXIT_FAILURE;
    printf("The fly-over takes %.3g s of sound as steady, and hears it all along the pass",
           counted);
    if (RESOLVED_CYCLES / counted > LOWEST_BAND)
        printf(". That blurs the third octaves below %.0f Hz, so tones there count too little",
               RESOLVED_CYCLES / counted);
    printf("\n");
    return EXIT_SUCCESS;
}

int write_fly_over(const fly_over_options *options, const sound_origin *origin,
                   const sonopod_sound *sound, const sonopod_spectrum_settings *spectra,
                   const char *folder, int64_t listed)
{
    if (!options->wanted)
        return EXIT_SUCCESS;
    sonopod_fly_over *levels = calloc((size_t)sound->observers, sizeof *levels);
    if (!levels)
        return failure("out of memory");
    const int status = find_levels(options->aircraft, origin, sound, spectra, folder, levels);
    int64_t cut = 0;
    for (int64_t o = 0; !status && o < sound->observers; o++) {
        const sonopod_fly_over *of = levels + o;
        cut += isnan(of->epnl) != 0;
        if (o >= listed)
            continue;
        printf("Fly-over at %s: LAmax %.1f dB, SEL %.1f dB", sound->signals[o].observer.name,
               of->la_max, of->sel);
        if (!isnan(of->pnltm))
            printf(", PNLTM %.1f TPNdB", of->pnltm);
        if (!isnan(of->epnl))
            printf(", EPNL %.1f EPNdB", of->epnl);
        printf("\n");
    }
    if (cut)
        printf("%lld of %lld observers have no EPNL, and their SEL may be too low: the PNLT is not "
               "10 dB down at both ends of the signal\n",
               (long long)cut, (long long)sound->observers);
    free(levels);
    return status;
}
