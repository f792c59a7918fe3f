/* The recorder turns each time step's samples into a model on disk.
 *
 * With several ranks every call but the getters is collective, and returns the same status and
 * message on all ranks. Floating-point traps are held off inside each call. */
#pragma once

#include "sonopod/source.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    double step;            /* the solver's present time step */
    double fmax;            /* highest frequency kept, at most 0.4 / step; 0 means that limit */
    double tolerance;       /* far field, dB */
    double field_tolerance; /* relative L2 error of the fields */
    unsigned fields;        /* SONOPOD_BIT of each field kept; 0 keeps the acoustic stream alone */
    double duration; /* planned length of a run that is watched as it grows; 0 if it is not */
    const char *no_acoustics; /* if set, keep the fields alone; FW-H will give this reason */
    /* A checkpoint from sonopod_recorder_save, whose record this run continues at the same sample
     * rate. NULL, or another fmax, starts a new record beside any that the folder holds. */
    const char *resume;
    double fmax_limit; /* above 0, the most that an fmax of 0 may come to: what the mesh carries */
    /* The solver adjusts its step. An fmax of 0 then follows the step that the run settles to. */
    int step_varies;
    /* Metres from the surface, from where `tolerance` holds; 0 means 0.3 of its radius. */
    double nearest;
    const sonopod_label *labels; /* [SONOPOD_FIELDS], or NULL */
    /* On a solid surface, the U that is pushed is the viscous stress in Pa with which the wall acts
     * on the fluid. It adds to the loading. */
    int wall_stress;
} sonopod_settings;

typedef struct {
    double fmax, rate;   /* Hz */
    int64_t tiles, hop;  /* hop: samples per window of the acoustic stream */
    int64_t emitters;    /* equivalent sources */
    int64_t memory;      /* most bytes that the busiest rank needs */
    int64_t steps;       /* samples pushed, restarts included */
    double time;         /* of the latest; -INFINITY before the first */
    double longest_step; /* above 0.4 / fmax, the top of the band is not resolved */
    int64_t windows;     /* committed to the log */
    int64_t bytes;       /* the model at the latest save */
    double ratio;        /* float32 p, rho and U at every step, over `bytes` */
    double band_error;   /* dB: the worst third octave at the latest save; 0 if none is measured */
    double field_error;  /* worst relative error of the fields and their derivatives */
    const char *notice;  /* the latest thing that the user must know, such as why a new record
                          * began; NULL if there is none. Valid until the recorder is destroyed. */
    double nearest;      /* the setting, or its default */
} sonopod_recorder_report;

typedef struct sonopod_recorder sonopod_recorder;

/* The defaults: 0.1 dB, 1%, all fields. `step` is left for the caller. */
sonopod_settings sonopod_default_settings(void);

/* Every rank passes the whole surface, which is copied; only rank 0 needs its polygons. `ranks` is
 * NULL for a single process. The folder takes one recorder at a time, and refuses a second. */
sonopod_status sonopod_recorder_create(const char *folder, const sonopod_surface *surface,
                                       const sonopod_medium *medium,
                                       const sonopod_settings *settings, const sonopod_ranks *ranks,
                                       sonopod_recorder **recorder);

/* The faces whose samples this rank pushes, in order. A single process has 0, 1, 2 and so on; one
 * of several ranks may have none. */
const int64_t *sonopod_recorder_faces(const sonopod_recorder *recorder, int64_t *count);

/* For a surface whose motion is not known in advance: where this rank's faces [faces][3] are at the
 * next push. The surface must have a motion, or be `unsteady`; a steady one may be placed from any
 * time on, but then always. Velocities come from the last five placings, so make some before the
 * first push. A deformation below `rounding`, in m, is taken for that of the coordinates.
 *
 * A surface that has a path or a deformation needs no placing. The latter is not copied. */
sonopod_status sonopod_recorder_place(sonopod_recorder *recorder, double time,
                                      const double *centres, const double *areas, double rounding);

/* One time step: absolute p [faces] in Pa, rho [faces], U [faces][3] in fixed axes. rho may be
 * NULL (then rho0 + (p - p0) / c0^2), and so may U on a solid surface. Times must rise. A value
 * that is not finite fails the call and is not recorded; the recorder can still be saved. */
sonopod_status sonopod_recorder_push(sonopod_recorder *recorder, double time, const double *p,
                                     const double *rho, const double *U);

/* Make the model on disk whole up to the latest sample; recording can go on. If `checkpoint` is
 * set, also write that file, from which a later run can resume. The running POD goes beside it,
 * with "-modes" after the name, and the one beside the checkpoint before is removed. */
sonopod_status sonopod_recorder_save(sonopod_recorder *recorder, const char *checkpoint);

sonopod_recorder_report sonopod_recorder_describe(const sonopod_recorder *recorder);

/* Writes the POD's and the DMD's tables, as of the latest save, to `tables` in the model's folder.
 * Its time does not grow with the record. Recording can go on after a failure. */
sonopod_status sonopod_recorder_write_tables(sonopod_recorder *recorder);

#define SONOPOD_LEADING 3

/* The head of a field's tables: of those without the start-up, if one was found. */
typedef struct {
    double start, end; /* the times covered */
    int after_start_up;
    int64_t energies, frequencies;        /* how many of each there are; none without tables */
    double energy_share[SONOPOD_LEADING]; /* of the first POD modes, from 0 to 1 */
    double frequency[SONOPOD_LEADING];    /* Hz, of the largest DMD modes that oscillate */
    /* The most that any of them has moved since this recorder's tables before; NaN at first. */
    double energy_change, frequency_change;
} sonopod_leading_modes;

/* Of the latest sonopod_recorder_write_tables. Only rank 0 has them. */
sonopod_leading_modes sonopod_recorder_leading_modes(const sonopod_recorder *recorder,
                                                     sonopod_field field);

/* Does not save, and is not collective. Accepts NULL. */
void sonopod_recorder_destroy(sonopod_recorder *recorder);

/* Record a whole source in one process, with its tables. settings->step is taken from the source.
 */
sonopod_status sonopod_compress(sonopod_source *source, const char *folder,
                                const sonopod_settings *settings, sonopod_recorder_report *report);

#ifdef __cplusplus
}
#endif
