/* Records from a running solver, on the solver's own decomposition.
 *
 *     create; set_surface and set_weights, or set_walls, or set_volume; perhaps set_further; start;
 *     at each time step: step; at each write: save, then publish; at the end: finish; destroy
 *
 * A source is a place where a rank holds values, such as a cell, under any number that the rank
 * likes. Calls that return a status are collective, and return the same on all ranks. What they are
 * given is copied. */
#pragma once

#include "sonopod/observers.h"
#include "sonopod/recorder.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The values at a source begin with absolute p in Pa, rho, and the three components of U.
 * With the setting wall_stress, the sources of walls have that in place of U. */
enum { SONOPOD_FLOW_VALUES = 5 };

enum { SONOPOD_MAX_FURTHER = 64 };

/* As `no_acoustics` of the settings, the one reason that gets no warning. */
#define SONOPOD_MODES_ALONE "it is a plane or a volume, recorded for POD and DMD alone"

/* The walls' motion is known after this many time steps. */
enum { SONOPOD_STEPS_TO_MEASURE = 3 };

typedef struct {
    int rank, size; /* zeros for a single process, which needs neither `sum` nor `exchange` */
    void *context;
    /* As MPI_Allreduce in place, with the same bits on each rank. */
    void (*sum)(void *context, double *values, int64_t count);
    /* As MPI_Alltoallv. `out` holds out_sizes[rank] bytes for each rank, this one included, in rank
     * order. `in` takes in_sizes[rank] bytes from each. */
    void (*exchange)(void *context, const void *out, const int64_t *out_sizes, void *in,
                     const int64_t *in_sizes);
    /* Fills values[count][width] at the present time. Called on all ranks together. */
    sonopod_status (*read)(void *context, int64_t count, const int64_t *sources, int width,
                           double *values);
    /* Optional, and called on rank 0 only. The text has no final newline. */
    void (*log)(void *context, int is_warning, const char *text);
} sonopod_solver;

typedef struct {
    int64_t index;     /* time steps since the solver started */
    double time, step; /* for saved fields, `step` leads to the next saved time, or is 0 */
    double end;        /* when the solver means to stop; 0 if that is unknown */
    /* [points][3], of this rank's walls. NULL if they are where set_walls put them. */
    const double *wall_xyz;
    /* NULL, or why the surface cannot be sampled now; the same on all ranks. It fails the first
     * step and any that is to be recorded. In between it is a warning, as it may yet pass. */
    const char *fault;
    /* A bit for each further field that the solver has yet to update; the same on all ranks.
     * Another call of step takes those. A restart from a save in between interpolates them. */
    uint64_t outdated;
} sonopod_instant;

typedef enum { SONOPOD_TABLES_AT_SAVES, SONOPOD_TABLES_AT_END, SONOPOD_NO_TABLES } sonopod_tables;

/* What may change while the solver runs. */
typedef struct {
    double start, end;           /* of the record, within half a step; by default infinite */
    sonopod_tables tables;       /* of POD and DMD */
    sonopod_observers observers; /* their sound goes to the model's folder `observers` */
    int quiet;                   /* log no progress */
    double reference;            /* Pa, of the observers' levels; 0 takes the medium's */
    /* Of the observers' tables, as in sonopod_spectrum_settings. */
    int has_centre;
    double centre[3], polar_axis[3];
    double stop_within; /* dB: above 0, the interval of their OASPL that publish looks for */
} sonopod_schedule;

/* A face's value is the mean of its sources' values, with these weights. */
typedef struct {
    int64_t face;
    int rank; /* that holds the source */
    int64_t source;
    double weight;
} sonopod_weight;

/* One of this rank's cells at the surface. Sizes are in m. */
typedef struct {
    int64_t source;
    double width, thickness;
} sonopod_cell;

/* How far the cell that holds a porous face extends along the face's normal, in m. */
typedef struct {
    int64_t face;
    double depth;
} sonopod_depth;

typedef struct {
    int current; /* the record has samples, and lacks no step before the index asked for */
    int broken;  /* a sample or a save has failed, so the record is behind the solver */
} sonopod_coupling_state;

/* A field beyond p, U and rho. */
typedef struct {
    sonopod_label label;
    int components; /* 1 or 3 */
} sonopod_further;

/* As `read` of the solver, with its context: values[count][components] of one further field. */
typedef sonopod_status (*sonopod_further_reader)(void *context, int field, int64_t count,
                                                 const int64_t *sources, double *values);

typedef struct sonopod_coupling sonopod_coupling;

/* The coupling sets step, duration, resume and fmax_limit of `settings` itself. With `saved_fields`
 * the steps are the times that an earlier run wrote, and the folder must be new. */
sonopod_status sonopod_coupling_create(const char *folder, const sonopod_medium *medium,
                                       const sonopod_settings *settings, int saved_fields,
                                       const sonopod_solver *solver, sonopod_coupling **coupling);

sonopod_status sonopod_coupling_set_schedule(sonopod_coupling *coupling,
                                             const sonopod_schedule *schedule);

/* Before start. Only rank 0's surface is read. */
sonopod_status sonopod_coupling_set_surface(sonopod_coupling *coupling,
                                            const sonopod_surface *surface);

/* Before start, for a surface or walls; the same on all ranks. It replaces the surface's own. */
sonopod_status sonopod_coupling_set_symmetry(sonopod_coupling *coupling,
                                             const sonopod_symmetry *symmetry);

/* Any rank may give any weight. Call again whenever the mesh has outdated them. */
sonopod_status sonopod_coupling_set_weights(sonopod_coupling *coupling, int64_t count,
                                            const sonopod_weight *weights);

/* In place of those two: this rank's wall polygons, as they stand now, with normals into the fluid,
 * and the source of each. Zones are alike on all ranks. If the walls `may_move`, their rigid motion
 * is measured. Call again whenever the mesh is renumbered. */
sonopod_status sonopod_coupling_set_walls(sonopod_coupling *coupling,
                                          const sonopod_surface *polygons, const int64_t *sources,
                                          int may_move);

/* Or this rank's cells, as the faces of a volume with their vertices, and the source of each. Zones
 * are not read. The record keeps no sound. */
sonopod_status sonopod_coupling_set_volume(sonopod_coupling *coupling, const sonopod_surface *cells,
                                           const int64_t *sources);

/* Before start, and again if need be before their first sample; the same on all ranks. Each becomes
 * a model in the folder fields/NAME. The first takes the model's own folder if that would else hold
 * nothing. */
sonopod_status sonopod_coupling_set_further(sonopod_coupling *coupling, int count,
                                            const sonopod_further *fields,
                                            sonopod_further_reader read);

/* Optional. The cells limit the default band, and the medium is checked against their values. */
sonopod_status sonopod_coupling_set_cells(sonopod_coupling *coupling, int64_t count,
                                          const sonopod_cell *cells);

/* Optional, before start and once the surface is final. Any rank may give any face. The model then
 * knows what frequency each zone's cells resolve. */
sonopod_status sonopod_coupling_set_depths(sonopod_coupling *coupling, int64_t count,
                                           const sonopod_depth *depths);

/* Before start. A face is sampled at its centre alone, so one that spans many cells would alias.
 * Cuts the surface's polygons to sides of `spacing`; if that is NULL, to the size of the cells, and
 * only where they are far larger. If the number of faces changes, set the weights again. */
sonopod_status sonopod_coupling_refine(sonopod_coupling *coupling, const double *spacing);

/* Before start. Removes these faces, which rank 0 lists, and logs their share. The others keep
 * their order and are numbered anew, so set the weights again. */
sonopod_status sonopod_coupling_drop_faces(sonopod_coupling *coupling, int64_t count,
                                           const int64_t *faces);

/* Last before start: the porous surface is to move. From now on rank 0 gives its points as
 * `wall_xyz` at each step, and the motion is measured as that of walls is. */
sonopod_status sonopod_coupling_set_moving(sonopod_coupling *coupling);

/* The rigid motion, now = shift + rotation rest, that fits all ranks' points [count][3] best. */
sonopod_status sonopod_coupling_fit_pose(const sonopod_coupling *coupling, int64_t count,
                                         const double *rest, const double *now,
                                         double rotation[3][3], double shift[3]);

/* A flow that is steady in rotating frames is recorded by turning its surface and its velocities
 * with them. For frames with these `rates` in rad/s, gives the time step and the number of steps.
 */
sonopod_status sonopod_coupling_plan_turns(const sonopod_coupling *coupling, int count,
                                           const double *rates, double *step, int64_t *steps);

/* On every rank, with its polygons on rank 0 only. NULL until the walls have been measured. */
const sonopod_surface *sonopod_coupling_surface(const sonopod_coupling *coupling);

/* For a dry run, in place of start: checks the settings and the observers, and writes nothing. */
sonopod_status sonopod_coupling_check(sonopod_coupling *coupling, const sonopod_instant *now);

/* Before the first step: refuses what would stop the recording later, and takes the folder. If the
 * file `checkpoint` exists, its record is continued. Only rank 0's path is read; it may be NULL. */
sonopod_status sonopod_coupling_start(sonopod_coupling *coupling, const sonopod_instant *now,
                                      const char *checkpoint);

/* False if step would ignore this instant: it has seen it, or the schedule is over. */
int sonopod_coupling_watches(const sonopod_coupling *coupling, const sonopod_instant *now);

/* Whether this instant lies within the schedule. */
int sonopod_coupling_samples(const sonopod_coupling *coupling, const sonopod_instant *now);

/* Call after every time step, before the schedule's start too. */
sonopod_status sonopod_coupling_step(sonopod_coupling *coupling, const sonopod_instant *now);

/* Call after step and before the solver writes its restart files. If the present time is part of
 * the record, saves the model and writes `checkpoint`, at rank 0's path. Else removes that file,
 * which would be another run's. */
sonopod_status sonopod_coupling_save(sonopod_coupling *coupling, const char *checkpoint);

/* Call once the solver has written. Writes the observers' sound and the tables that are due, if the
 * model has grown. They can be made again from it, so a failure is only a warning. Collective.
 * True if that sound has reached the schedule's stop_within, so that the solver may stop. */
int sonopod_coupling_publish(sonopod_coupling *coupling);

/* Saves what is unsaved and nothing else, as after a failure. */
sonopod_status sonopod_coupling_rescue(sonopod_coupling *coupling);

/* Saves, and writes all results. Recording may go on afterwards. */
sonopod_status sonopod_coupling_finish(sonopod_coupling *coupling);

/* Finishes, and leaves the folder to another writer. A later step would begin a new record. */
sonopod_status sonopod_coupling_release(sonopod_coupling *coupling);

sonopod_coupling_state sonopod_coupling_describe(const sonopod_coupling *coupling, int64_t index);

/* Does not save, and is not collective. Accepts NULL. */
void sonopod_coupling_destroy(sonopod_coupling *coupling);

#ifdef __cplusplus
}
#endif
