/* The bands in which two surfaces of one run give the same sound. */
#include "findings/evidence.h"

#define AGREES 3.0 /* dB */
/* A band this far below another within an octave lies between tones, and decides nothing. */
#define VALLEY 1e-2

/* Loud directions count most. Levels that differ alike in all give that difference. */
static double level_difference(const far_band *one, const far_band *other)
{
    double louder = 0, fainter = 0;
    for (int o = 0; o < DIRECTIONS; o++) {
        louder += fmax(one->heard[o], other->heard[o]);
        fainter += fmin(one->heard[o], other->heard[o]);
    }
    return louder > 0 ? 10 * log10(louder / fainter) : NAN;
}

static int decides(const sonopod_findings *found, const double *louder, int64_t b)
{
    const sonopod_band_findings *band = found->band;
    int result = !isnan(band[b].difference);
    for (int64_t i = 0; i < found->bands; i++) {
        const int near = band[i].low < 2 * band[b].high && band[b].low < 2 * band[i].high;
        result &= louder[b] > (near ? VALLEY : VALLEY * VALLEY) * louder[i];
    }
    return result;
}

/* The range spreads from the loudest band that agrees to the nearest ones that do not. All beyond
 * those is in doubt. */
static void find_range(evidence *self, const double *louder, double top)
{
    sonopod_findings *found = &self->findings;
    int differs[SONOPOD_MAX_BANDS] = {0}, any = 0;
    int64_t best = -1;
    for (int64_t b = 0; b < found->bands; b++) {
        if (!decides(found, louder, b))
            continue;
        any |= differs[b] = found->band[b].difference > AGREES;
        if (!differs[b] && (best < 0 || louder[b] > louder[best]))
            best = b;
    }
    int64_t low = best, high = best;
    while (best >= 0 && low > 0 && !differs[low - 1])
        low--;
    while (best >= 0 && high + 1 < found->bands && !differs[high + 1])
        high++;
    for (int64_t b = 0; any && b < found->bands; b++)
        self->disagrees |= (band_mask)(b < low || b > high) << b;
    if (best >= 0) {
        found->agree_from = found->band[low].low;
        found->agree_to = fmin(found->band[high].high, top);
    }
}

static sonopod_status compare(evidence *self, const sonopod_sound *whole,
                              const sonopod_sound *other)
{
    far_listeners listeners = self->listeners;
    far_band bands[2][SONOPOD_MAX_BANDS];
    double louder[SONOPOD_MAX_BANDS] = {0};
    if (keep_common_times(&listeners, other) || keep_common_times(&listeners, whole))
        return FAIL(SONOPOD_BAD_INPUT, "the two models have too little time in common");
    const double top = fmin(whole->fmax, other->fmax);
    for (int64_t b = 0; b <= listeners.bands; b++)
        listeners.edges[b] = fmin(listeners.edges[b], top);
    TRY(measure_bands(&listeners, whole, NULL, 0, bands[0]));
    TRY(measure_bands(&listeners, other, NULL, 0, bands[1]));
    for (int64_t b = 0; b < listeners.bands && listeners.edges[b] < top; b++) {
        louder[b] = fmax(bands[0][b].mean, bands[1][b].mean);
        self->findings.band[b].difference = level_difference(bands[0] + b, bands[1] + b);
    }
    find_range(self, louder, top);
    self->compared = 1;
    return SONOPOD_OK;
}

sonopod_status judge_agreement(evidence *self, const sonopod_sound *whole, sonopod_source *other,
                               const double *start_up)
{
    sonopod_sound *sound = NULL;
    TRY(listen_far(&self->listeners, other, NULL, start_up, &sound));
    const sonopod_status status = compare(self, whole, sound);
    sonopod_sound_destroy(sound);
    return status;
}
