/* The coupling's state, and the steps that its files share. Those that can fail are collective. */
#pragma once

#include "coupling/sampler.h"
#include "recorder/journal.h"
#include "sonopod/findings.h"
#include "surface/cutting.h"
#include "surface/follower.h"

/* This rank's part of the walls. */
typedef struct {
    pool memory;
    sonopod_surface polygons;
    int64_t *sources, *face_of; /* [faces]; face_of is the surface's face, once matched */
    double *weights; /* NULL, or [faces]: what each polygon's area counts for, as on end caps */
    int matched;
    int seen; /* the latest positions, oldest first */
    double times[FOLLOWED_STEPS], *xyz[FOLLOWED_STEPS];
    double anchor_time,
        *anchor;     /* [points][3]: the position that a steady motion is checked from */
    double *carried; /* [points][3], workspace */
} wall_part;

typedef struct {
    int given, may_move;
    int porous; /* they are no walls, but a surface that moves through the fluid */
    wall_part part;
    int unmeasured;                /* steps in a row with too few positions */
    int previewed;                 /* the motion has been tried before the record's start */
    int awaited;                   /* a step was due for the record */
    int ever_matched;              /* the surface's faces have been found in this run */
    int strayed;                   /* they keep to no steady motion, and are placed at every step */
    double allowed_miss, rounding; /* m; the second is that of this rank's latest points */
    struct {
        pool memory;
        int64_t *order; /* [faces]: each one's place among those sent; NULL until that is known */
        parcels faces;
    } route;
} wall_tracker;

typedef struct {
    const char *name;
    sonopod_field held_as;
    sonopod_label labels[SONOPOD_FIELDS];
    sampler sampler;
    sonopod_recorder *recorder; /* NULL until its first sample, and for one that leads */
    const char *notice;         /* the latest that was seen */
    int pushed;
    int64_t pushed_index;
} further_field;

struct sonopod_coupling {
    pool memory;
    solver_link solver;
    team ranks;
    const char *folder, *name;
    sonopod_medium medium;
    sonopod_settings settings;
    sonopod_schedule schedule;
    int saved_fields;

    pool surface_memory;
    sonopod_surface surface;          /* no faces while it is unknown */
    const sonopod_symmetry *symmetry; /* NULL, or in place of the surface's own */
    const double *cell_sizes;         /* likewise */
    int in_layer;                     /* the mesh is 2-D or a wedge */
    layer mesh_layer;
    wall_tracker walls;
    bytes weights, cells; /* of sonopod_weight and sonopod_cell */
    sampler sampler;      /* built at the next sample if it has no rows */
    further_field *further;
    int further_count;

    journal hold; /* keeps other writers out until there is a recorder */
    sonopod_recorder *recorder;
    const char *resume;
    double started_at, opened_step;
    double clock_offset; /* the record's time less the solver's */

    sonopod_instant now;
    int64_t steps_seen, seen_index, pushed_index;
    int pushed;     /* the present record has a sample of this run */
    int unsaved;    /* samples are not yet on disk */
    int grown;      /* the model has been saved since the results were written */
    int unfinished; /* samples have come since finish */
    int broken;

    double logged_band;
    char logged_notice[MESSAGE_SIZE];
    int warned_of_step, warned_of_fault, logged_resolution;
    unsigned logged_findings; /* a bit for each kind */
    sonopod_finding summary;  /* the latest that was logged */
    int64_t examined_steps;
};

static inline int records_walls(const sonopod_coupling *self)
{
    return self->walls.given && !self->walls.porous;
}

/* coupling.c */
/* Infinite if it is unknown. */
double planned_end(const sonopod_coupling *self);
sonopod_status present_settings(const sonopod_coupling *self, sonopod_settings *settings);
/* Builds the sampler first if it has no rows. */
sonopod_status push_sample(sonopod_coupling *self, sonopod_recorder *recorder, sampler *values,
                           sampled_values what);

sonopod_status open_recorder(sonopod_coupling *self);
/* Saves the record so far, and lets the next step that is due begin another. */
sonopod_status begin_new_record(sonopod_coupling *self);

/* further.c. The first field leads if the model's own recorder holds it, for want of all else. */
int further_leads(const sonopod_coupling *self);
void further_settings(const further_field *field, sonopod_settings *settings);
/* Those that are up to date, and that the present step has not yet given. */
sonopod_status further_push(sonopod_coupling *self);
/* Their checkpoints go beside the model's own, which may be NULL. */
sonopod_status further_save(sonopod_coupling *self, const char *checkpoint);
sonopod_status further_write_tables(const sonopod_coupling *self);
void further_close(sonopod_coupling *self);
/* When the weights change. */
void forget_samplers(sonopod_coupling *self);

/* mesh.c */
sonopod_status share_surface(sonopod_coupling *self, const sonopod_surface *surface);
sonopod_status band_of_mesh(const sonopod_coupling *self, double *fmax_limit);
sonopod_status check_medium(const sonopod_coupling *self);

/* walls.c */
sonopod_status copy_part(wall_part *part, const sonopod_surface *from);
sonopod_status walls_resume(sonopod_coupling *self);
/* Steps have been missed, so an unsteady motion must be measured anew. */
void walls_interrupt(sonopod_coupling *self);
sonopod_status walls_follow(sonopod_coupling *self, int due);
/* As they stand now. The shape is made on rank 0 alone. */
sonopod_status walls_at_rest(sonopod_coupling *self, sonopod_shape **shape);

/* placing.c: before a push, tells a recorder where the walls have been, if they have strayed. */
sonopod_status walls_place(sonopod_coupling *self, sonopod_recorder *recorder);

/* matching.c; not collective. Whether the two have the same faces, none of them twice. If so, face
 * i of `mine` is face_of[i] of `whole`. */
sonopod_status match_faces(const sonopod_surface *mine, const sonopod_surface *whole,
                           int64_t *face_of, int *matched);

/* results.c */
sonopod_status check_observers(const sonopod_coupling *self, const sonopod_surface *surface,
                               double time);
/* Whether the observers' sound has reached the schedule's stop_within. */
int write_results(sonopod_coupling *self, int last);

/* findings.c; not collective. The model is examined halfway through the record, and at its end. */
void log_resolution(sonopod_coupling *self, double fmax);
void log_findings(sonopod_coupling *self, int last);

/* log.c */
void log_warning(const sonopod_coupling *self, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void log_text(const sonopod_coupling *self, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void log_plan(const sonopod_coupling *self);
void log_field_plan(const sonopod_coupling *self, const further_field *field);
void log_news(sonopod_coupling *self);
void log_progress(const sonopod_coupling *self);
void log_modes(const sonopod_coupling *self);
/* For a failure that the run may outgrow before the record starts: unless it is `binding`, it
 * becomes a warning, once. */
sonopod_status refuse_or_warn(sonopod_coupling *self, sonopod_status status, int binding);
