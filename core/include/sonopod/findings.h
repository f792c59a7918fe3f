/* Whether a surface is well placed: what its cells and faces resolve, where eddies cross it, the
 * false monopole of its mass flux, and how far a second surface of the same run agrees with it.
 * docs/findings.md gives the criteria. */
#pragma once

#include "sonopod/acoustics.h"
#include "sonopod/model.h"

#ifdef __cplusplus
extern "C" {
#endif

#define SONOPOD_MAX_BANDS 32
#define SONOPOD_MAX_RANGES 64

/* As `most_values`, about a second's work. */
#define SONOPOD_QUICK_VALUES 4e6

typedef enum {
    SONOPOD_SUMMARY, /* the frequencies in which no fault was found */
    SONOPOD_UNRESOLVED,
    SONOPOD_EDDIES,
    SONOPOD_FALSE_MONOPOLE,
    SONOPOD_OPENING,   /* what leaving out the eddies' zones would cost */
    SONOPOD_AGREEMENT, /* with the other surface */
    SONOPOD_UNEXAMINED,
    SONOPOD_FINDING_KINDS
} sonopod_finding_kind;

/* Such as "false monopole". */
const char *sonopod_finding_name(sonopod_finding_kind kind);

/* A few plain sentences, with what to do. */
typedef struct {
    sonopod_finding_kind kind;
    int warning; /* it spoils sound that the record holds; else it is a note */
    char text[1024];
} sonopod_finding;

/* Sizes are in m and frequencies in Hz. What is unknown is NaN. */
typedef struct {
    double cell_size, cells_resolve, face_size, faces_resolve;
    double eddy_area; /* the share of the zone that eddies cross */
} sonopod_zone_findings;

/* A third octave, or several where the record is too short to part them. Levels and shares are of
 * the mean square pressure over all directions. What was not measured is NaN. */
typedef struct {
    double low, high;   /* Hz */
    double level;       /* dB, against the loudest band */
    double from_eddies; /* the share of the faces that eddies cross; negative if they cancel */
    double volume_term; /* an estimate of what FW-H lacks of the eddies beyond the surface */
    double monopole;    /* the share that is alike all around, whether true or false */
    double difference;  /* dB: how far the other surface's levels lie from these, in the mean */
} sonopod_band_findings;

typedef struct {
    double low, high; /* Hz */
    sonopod_finding_kind kind;
} sonopod_untrusted;

typedef struct {
    int64_t lines;
    sonopod_finding line[SONOPOD_FINDING_KINDS];
    int64_t ranges; /* of different kinds, they may overlap */
    sonopod_untrusted untrusted[SONOPOD_MAX_RANGES];
    int64_t bands; /* 0 if the sound was not examined */
    sonopod_band_findings band[SONOPOD_MAX_BANDS];
    int64_t zones;
    sonopod_zone_findings zone[SONOPOD_MAX_ZONES];
    const uint8_t *eddies;       /* [faces]: 1 where they were seen to cross */
    double resolved;             /* Hz: the least that the cells and faces of a chosen zone do */
    double agree_from, agree_to; /* Hz; NaN without another surface, or if no band agrees */
    double start, end;           /* the times examined */
} sonopod_findings;

/* All zeros, or NULL, are the defaults. */
typedef struct {
    const double *zone_weights; /* [zones]; NULL is 1 for each */
    const double *start_up;     /* as in sonopod_fwh_settings */
    /* Above 0, about the most faces times samples to read. Of a larger source, only some faces are
     * searched for eddies, and the sound is not examined. */
    double most_values;
} sonopod_findings_settings;

/* The source's time step must be uniform. `other` is NULL, or another surface around the same
 * sources in the same run. */
sonopod_status sonopod_findings_create(sonopod_source *source, sonopod_source *other,
                                       const sonopod_findings_settings *settings,
                                       sonopod_findings **findings);

/* The same between two times, either of which may be infinite. It takes the latest stretch in that
 * range, and to keep to `most_values`, its latest samples. */
sonopod_status sonopod_model_findings(sonopod_model *model, sonopod_model *other, double start,
                                      double end, const sonopod_findings_settings *settings,
                                      sonopod_findings **findings);

/* Accepts NULL. */
void sonopod_findings_destroy(sonopod_findings *findings);

/* Replaces the mean of staggered caps by weights that cancel passing eddies at each frequency.
 * `sound` is what sonopod_fwh gave for this source and these settings, and is spoilt by a failure.
 * `speed` is the eddies', in m/s. If it is 0, it receives the one that U shows on the caps; if that
 * is 0 too, nothing leaves through them, and the mean stays. */
sonopod_status sonopod_weigh_caps(sonopod_source *source, const sonopod_fwh_settings *settings,
                                  double *speed, sonopod_sound *sound);

#ifdef __cplusplus
}
#endif
