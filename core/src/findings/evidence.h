/* What an examination has measured, and the steps that its files share. */
#pragma once

#include <math.h>

#include "findings/eddies.h"
#include "findings/hearing.h"

/* Bit b stands for band b. */
typedef uint32_t band_mask;

typedef struct {
    sonopod_findings findings; /* whose address is that of this */
    pool memory;
    const sonopod_surface *surface; /* during the examination, as are the weights */
    const double *zone_weights;     /* NULL if all are 1 */
    double fmax;
    int64_t coarsest; /* the zone that resolves least */

    far_listeners listeners;
    far_band sound[SONOPOD_MAX_BANDS];
    int closed;   /* the chosen zones are */
    int searched; /* for eddies */
    eddy_map eddies;
    band_mask spoilt; /* by eddies */
    band_mask monopole;
    int certain; /* the zones that are left out show that monopole to be false */

    /* Weights without the zones that eddies cross most, and the false monopole that this brings. */
    double opened[SONOPOD_MAX_ZONES];
    band_mask opened_monopole;

    int compared;
    band_mask disagrees;

    int partial;                    /* earlier samples, or some faces, were passed over */
    char unheard[MESSAGE_SIZE / 2]; /* why the sound was not examined, if it was to be */
} evidence;

/* judging.c. `whole` is the sound of the chosen zones, whose bands are in `sound`. */
void judge_levels(evidence *self);
sonopod_status judge_eddies(evidence *self, sonopod_source *source, const sonopod_sound *whole);
sonopod_status judge_monopole(evidence *self, sonopod_source *source, const sonopod_sound *whole);

/* agreement.c */
sonopod_status judge_agreement(evidence *self, const sonopod_sound *whole, sonopod_source *other,
                               const double *start_up);

/* wording.c: the ranges and lines of the findings. */
void word_findings(evidence *self);

/* Bands more than 60 dB below the loudest are not judged. */
static inline int is_audible(const sonopod_band_findings *band)
{
    return band->level > -60;
}
