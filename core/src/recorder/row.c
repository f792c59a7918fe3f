/* Time steps' values as rows of the recorder, and rows into the streams. Threads take a part each.
 */
#include <math.h>
#include <string.h>

#include "fwh/deforming.h"
#include "kernels/face_terms.h"
#include "kernels/fwh_sums.h"
#include "model/stored_path.h"
#include "recorder/recorder.h"
#include "surface/vectors.h"

/* Sums of squares of larger values would overflow single precision. */
#define LARGEST 1e30

/* One time step, as the caller gave it. */
typedef struct {
    sonopod_recorder *self;
    time_steps step; /* its first counts */
    int index;       /* among the steps that came with it */
    double *row;
    pose at[MOST_BODIES];
    sonopod_medium media[MOST_BODIES]; /* in the bodies' own axes */
    const face_change *changes;        /* in the caller's order; NULL if the surface is rigid */
} filling;

/* `part` of a row holds this rank's faces from the result up to `end`. */
static int64_t part_faces(const sonopod_recorder *self, int64_t part, int64_t *end)
{
    *end = min64((part + 1) * PART_FACES, self->share.faces);
    return part * PART_FACES;
}

static int64_t part_count(const sonopod_recorder *self)
{
    return (self->share.faces + PART_FACES - 1) / PART_FACES;
}

/* `face` counts in the order of a row. */
static int body_of_row(const filling *job, int64_t face)
{
    return track_body(job->self, job->self->places[face]);
}

static moving_face face_of_row(const filling *job, int64_t face)
{
    const sonopod_recorder *self = job->self;
    return face_in_motion(job->at + body_of_row(job, face), self->centres + 3 * face,
                          self->areas + 3 * face,
                          job->changes ? job->changes + self->places[face] : NULL);
}

static void fill_deformation(const filling *job, int64_t first, int64_t count, double *values)
{
    const sonopod_recorder *self = job->self;
    for (int64_t i = first; job->changes && i < first + count; i++, values += DEFORMATION_VALUES) {
        const face_change *change = job->changes + self->places[i];
        const double unit = area_change_unit(self->areas + 3 * i);
        for (int k = 0; k < 3; k++)
            values[k] = change->displacement[k], values[3 + k] = change->area[k] / unit;
    }
}

/* terms [count][4] of faces from `first` on, given their own p, rho and U. */
static void moving_terms(const filling *job, int64_t first, int64_t count, const double *p,
                         const double *rho, const double *U, double *terms)
{
    for (int64_t i = 0; i < count; i++) {
        const moving_face face = face_of_row(job, first + i);
        const int body = body_of_row(job, first + i);
        moving_face_terms(job->at + body, job->media + body, &face, p[i], rho[i],
                          U ? U + 3 * i : NULL, terms + 4 * i);
    }
}

static void add_wall_stress(const filling *job, int64_t first, int64_t count, const double *stress,
                            double *terms)
{
    for (int64_t i = 0; i < count; i++) {
        double own[3], *loading = terms + 4 * i + 1;
        to_own_axes(job->at + body_of_row(job, first + i), stress + 3 * i, own);
        const moving_face face = face_of_row(job, first + i);
        add_scaled3(loading, norm3(face.area), own, loading);
    }
}

/* values [count][components] are those of a row's faces from `first` on. */
static sonopod_status check_values(const filling *job, int id, const double *values, int64_t first,
                                   int64_t count, int components)
{
    if (all_below(values, count * components, LARGEST))
        return SONOPOD_OK;
    int64_t i = 0;
    while (fabs(values[i]) < LARGEST)
        i++;
    const sonopod_recorder *self = job->self;
    const int64_t face = self->owned[self->places[first + i / components]];
    const double *y = self->shape.surface.centres + 3 * face;
    const sonopod_label label = id >= ACOUSTIC ? (sonopod_label){.name = "an FW-H source"}
                                               : sonopod_field_label(self->shape.labels, id);
    return FAIL(SONOPOD_BAD_INPUT, "%s is %g at time %.9g, on face %lld at (%g %g %g)", label.name,
                values[i], *job->step.times, (long long)face, y[0], y[1], y[2]);
}

static void measure_part(const sonopod_recorder *self, const double *row, int index, int64_t part)
{
    int64_t end = 0;
    const int64_t first = part_faces(self, part, &end);
    for (int field = 0; self->filter && field < SONOPOD_FIELDS; field++)
        if (has_stream(&self->shape, field))
            self->energies[(part * MOST_ROWS + index) * SONOPOD_FIELDS + field] =
                weighted_energy(self->shape.weights + self->share.first_face + first,
                                row + self->columns[field] + first * stream_components(field),
                                end - first, stream_components(field));
}

static void sum_energies(const sonopod_recorder *self, int index, double energy[SONOPOD_FIELDS])
{
    memset(energy, 0, SONOPOD_FIELDS * sizeof(double));
    for (int64_t part = 0; part < part_count(self); part++)
        for (int field = 0; field < SONOPOD_FIELDS; field++)
            energy[field] += self->energies[(part * MOST_ROWS + index) * SONOPOD_FIELDS + field];
}

static sonopod_status fill_one(const filling *job, int64_t part,
                               double (*values)[DEFORMATION_VALUES * PART_FACES])
{
    const sonopod_recorder *self = job->self;
    const layout *shape = &self->shape;
    int64_t end = 0;
    const int64_t first = part_faces(self, part, &end), count = end - first;
    double *p = values[SONOPOD_P], *U = values[SONOPOD_U], *rho = values[SONOPOD_RHO];
    for (int64_t i = 0; i < count; i++) {
        const int64_t place = self->places[first + i];
        p[i] = job->step.p[place];
        rho[i] = step_density(&shape->medium, &job->step, place);
        if (job->step.U)
            memcpy(U + 3 * i, job->step.U + 3 * place, 3 * sizeof(double));
    }
    const double *flow = shape->surface.solid ? NULL : U;
    if (has_stream(shape, ACOUSTIC) && is_whitened(shape))
        fixed_terms(*job->media, self->areas + 3 * first, count, p, rho, flow, values[ACOUSTIC]);
    else if (has_stream(shape, ACOUSTIC))
        moving_terms(job, first, count, p, rho, flow, values[ACOUSTIC]);
    if (has_stream(shape, ACOUSTIC) && !flow && self->settings.wall_stress)
        add_wall_stress(job, first, count, U, values[ACOUSTIC]);
    fill_deformation(job, first, count, values[DEFORMATION]);
    for (int s = 0; s < STREAMS; s++) {
        const int components = stream_components(s);
        const int64_t column = self->columns[s] + first * components;
        if (s >= ACOUSTIC ? has_stream(shape, s) : s != SONOPOD_U || job->step.U)
            TRY(check_values(job, s, values[s], first, count, components));
        if (!has_stream(shape, s))
            continue;
        if (self->state.totals.steps + job->index == 0)
            memcpy(self->zero + column, values[s], (size_t)(count * components) * sizeof(double));
        subtract_reference(values[s], self->zero + column, count * components, job->row + column);
    }
    measure_part(self, job->row, job->index, part);
    return SONOPOD_OK;
}

typedef struct {
    int count;
    filling steps[MOST_ROWS];
} fillings;

static sonopod_status fill_part(void *context, int64_t part, int thread)
{
    (void)thread;
    const fillings *all = context;
    double values[STREAMS][DEFORMATION_VALUES * PART_FACES] = {{0}};
    for (int n = 0; n < all->count; n++)
        TRY(fill_one(&all->steps[n], part, values));
    return SONOPOD_OK;
}

static sonopod_status fill_parts(sonopod_recorder *self, const time_steps *steps)
{
    const layout *shape = &self->shape;
    const int needs_velocity =
        has_stream(shape, SONOPOD_U) ||
        (has_stream(shape, ACOUSTIC) && (!shape->surface.solid || self->settings.wall_stress));
    if (self->share.faces > 0 && (!steps->p || (needs_velocity && !steps->U)))
        return FAIL(SONOPOD_BAD_INPUT, "the samples lack %s", steps->p ? "U" : "p");
    fillings all;
    all.count = steps->count;
    for (int n = 0; n < steps->count; n++) {
        filling *job = &all.steps[n];
        const placed_step *placed = track_step(&self->track, steps->times[n]);
        job->self = self, job->index = n;
        job->step = steps_after(steps, self->share.faces, n);
        job->row = resampler_input(self->to_uniform, n);
        job->changes = placed ? placed->changes : NULL;
        track_poses(self, placed, steps->times[n], job->at, job->media);
    }
    return parallel_for(part_count(self), fill_part, &all);
}

sonopod_status fill_rows(sonopod_recorder *self, const time_steps *steps)
{
    TRY(team_agree(self->ranks, fill_parts(self, steps)));
    for (int n = 0; n < steps->count; n++)
        sum_energies(self, n, resampler_input(self->to_uniform, n) + self->columns[STREAMS]);
    return SONOPOD_OK;
}

typedef struct {
    const sonopod_recorder *self;
    double *const *rows;
    int count;
} appending;

static sonopod_status append_part(void *context, int64_t part, int thread)
{
    (void)thread;
    const appending *job = context;
    const sonopod_recorder *self = job->self;
    int64_t end = 0;
    const int64_t first = part_faces(self, part, &end);
    for (int n = 0; n < job->count; n++) {
        for (int s = 0; s < STREAMS; s++) {
            const backlog *waiting = &self->streams[s].waiting;
            if (has_stream(&self->shape, s))
                backlog_append(waiting, waiting->filled + n, first * stream_components(s),
                               (end - first) * stream_components(s),
                               job->rows[n] + self->columns[s]);
        }
        measure_part(self, job->rows[n], n, part);
    }
    return SONOPOD_OK;
}

sonopod_status append_rows(sonopod_recorder *self, double *const *rows, int count,
                           double (*energies)[SONOPOD_FIELDS])
{
    for (int s = 0; s < STREAMS; s++)
        if (has_stream(&self->shape, s))
            TRY(stream_has_room(&self->streams[s], count));
    TRY(parallel_for(part_count(self), append_part, &(appending){self, rows, count}));
    for (int s = 0; s < STREAMS; s++)
        self->streams[s].waiting.filled += has_stream(&self->shape, s) ? count : 0;
    for (int n = 0; n < count; n++)
        sum_energies(self, n, energies[n]);
    return SONOPOD_OK;
}
