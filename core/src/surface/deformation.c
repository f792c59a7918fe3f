#include "surface/deformation.h"

#include <cblas.h>
#include <string.h>

#include "sonopod/motion.h"
#include "sonopod/shape.h"
#include "surface/bodies.h"
#include "surface/lagrange.h"

enum { HELD_ROWS = 2 * MOST_NODES };

/* Afterwards the rows hold these samples. */
static sonopod_status hold_samples(deformation_reader *self, int64_t first, int64_t count)
{
    const int64_t width = DEFORMATION_VALUES * self->faces, end = self->first + self->held;
    if (self->changes && first >= self->first && first + count <= end)
        return SONOPOD_OK;
    const int64_t ahead = self->rows ? HELD_ROWS : count; /* one call may be the only one */
    if (!self->rows) {
        self->rows = NEW(&self->memory, HELD_ROWS * width, double);
        self->sum = NEW(&self->memory, width, double);
        self->changes = NEW(&self->memory, self->faces, face_change);
    }
    if (!self->rows || !self->sum || !self->changes)
        return FAIL(SONOPOD_NO_MEMORY, "out of memory");
    const int64_t kept = first >= self->first ? max64(end - first, 0) : 0,
                  wanted = min64(ahead, self->from->samples - first);
    memmove(self->rows, self->rows + (self->held - kept) * width,
            (size_t)(kept * width) * sizeof(double));
    self->first = first, self->held = kept;
    TRY(self->from->read(self->from, first + kept, wanted - kept, self->faces, self->chosen,
                         self->rows + kept * width));
    self->held = wanted;
    return SONOPOD_OK;
}

static const double *weigh_rows(const deformation_reader *self, const lagrange_weights *near,
                                const double *weights)
{
    const int64_t width = DEFORMATION_VALUES * self->faces;
    cblas_dgemv(CblasRowMajor, CblasTrans, near->count, (int)width, 1,
                self->rows + (near->first - self->first) * width, (int)width, weights, 1, 0,
                self->sum, 1);
    return self->sum;
}

sonopod_status deformation_at(deformation_reader *self, double time, int with_velocity)
{
    const sonopod_deformation *from = self->from;
    if (!from->read)
        return FAIL(SONOPOD_BAD_INPUT, "this surface deforms, and only a source's own tells how");
    const time_axis times = {from->samples, 1, from->times, from->start, from->step};
    time = fmax(axis_time(&times, 0), fmin(time, axis_time(&times, from->samples - 1)));
    const lagrange_weights near = lagrange_at(&times, time);
    int64_t sample = -1; /* if one is at this time */
    for (int64_t n = near.first; n < near.first + near.count; n++)
        sample = fabs(axis_time(&times, n) - time) < 1e-9 * from->step ? n : sample;
    TRY(sample < 0 || with_velocity ? hold_samples(self, near.first, near.count)
                                    : hold_samples(self, sample, 1));
    const double *values =
        sample < 0 ? weigh_rows(self, &near, near.value)
                   : self->rows + (sample - self->first) * DEFORMATION_VALUES * self->faces;
    for (int64_t i = 0; i < self->faces; i++)
        memcpy(&self->changes[i], values + DEFORMATION_VALUES * i,
               DEFORMATION_VALUES * sizeof(double));
    values = with_velocity ? weigh_rows(self, &near, near.rate) : NULL;
    for (int64_t i = 0; values && i < self->faces; i++)
        memcpy(self->changes[i].velocity, values + DEFORMATION_VALUES * i, sizeof(double[3]));
    return SONOPOD_OK;
}

sonopod_status sonopod_surface_at(const sonopod_surface *surface, double time, double *centres,
                                  double *areas, double *velocities)
{
    deformation_reader reader = {surface->deformation, .faces = surface->faces};
    const sonopod_status status =
        reader.from ? deformation_at(&reader, time, velocities != NULL) : SONOPOD_OK;
    pose poses[MOST_BODIES];
    body_poses(surface, time, poses);
    for (int64_t i = 0; !status && i < surface->faces; i++) {
        const pose *at = poses + body_of(surface, i);
        const moving_face face =
            face_in_motion(at, surface->centres + 3 * i, surface->areas + 3 * i,
                           reader.changes ? reader.changes + i : NULL);
        if (centres)
            to_fixed_frame(at, face.centre, centres + 3 * i);
        if (areas)
            to_fixed_axes(at, face.area, areas + 3 * i);
        if (velocities)
            to_fixed_axes(at, face.velocity, velocities + 3 * i);
    }
    pool_free(&reader.memory);
    return status;
}

/* The model knows only how the faces' centres stray, so a corner goes with those around it. */
static sonopod_status displace_points(const sonopod_surface *surface, double time,
                                      deformation_reader *reader, double *xyz)
{
    TRY(deformation_at(reader, time, 0));
    int64_t *uses = NEW(&reader->memory, surface->points, int64_t);
    TRY(pool_status(&reader->memory));
    const int64_t *vertices = surface->face_vertices, *offsets = surface->face_offsets;
    for (int64_t c = 0; c < offsets[surface->faces]; c++)
        uses[vertices[c]]++;
    for (int64_t i = 0; i < surface->faces; i++)
        for (const int64_t *v = vertices + offsets[i]; v < vertices + offsets[i + 1]; v++)
            add_scaled3(xyz + 3 * *v, 1 / (double)uses[*v], reader->changes[i].displacement,
                        xyz + 3 * *v);
    return SONOPOD_OK;
}

/* A corner goes with one of its faces. */
static sonopod_status carry_points(const sonopod_surface *surface, double time, pool *scratch,
                                   double *xyz)
{
    uint8_t *body = NEW(scratch, surface->points, uint8_t);
    TRY(pool_status(scratch));
    for (int64_t i = 0; surface->bodies && i < surface->faces; i++)
        for (int64_t c = surface->face_offsets[i]; c < surface->face_offsets[i + 1]; c++)
            body[surface->face_vertices[c]] = (uint8_t)body_of(surface, i);
    pose poses[MOST_BODIES];
    body_poses(surface, time, poses);
    for (int64_t i = 0; i < surface->points; i++, xyz += 3)
        to_fixed_frame(poses + body[i], (double[3]){xyz[0], xyz[1], xyz[2]}, xyz);
    return SONOPOD_OK;
}

sonopod_status sonopod_surface_points_at(const sonopod_surface *surface, double time, double *xyz)
{
    if (surface->points == 0)
        return SONOPOD_OK;
    deformation_reader reader = {surface->deformation, .faces = surface->faces};
    memcpy(xyz, surface->point_xyz, (size_t)surface->points * sizeof(double[3]));
    sonopod_status status = reader.from ? displace_points(surface, time, &reader, xyz) : SONOPOD_OK;
    if (!status)
        status = carry_points(surface, time, &reader.memory, xyz);
    pool_free(&reader.memory);
    return status;
}

typedef struct {
    sonopod_deformation base;
    const sonopod_deformation *whole;
    const int64_t *chosen;
} some_faces;

static sonopod_status read_some(const sonopod_deformation *base, int64_t first, int64_t count,
                                int64_t faces, const int64_t *chosen, double *values)
{
    const some_faces *self = (const some_faces *)base;
    pool scratch = {0};
    int64_t *mapped = NEW(&scratch, faces, int64_t);
    TRY(pool_status(&scratch));
    for (int64_t i = 0; i < faces; i++)
        mapped[i] = self->chosen[chosen ? chosen[i] : i];
    const sonopod_status status =
        self->whole->read(self->whole, first, count, faces, mapped, values);
    pool_free(&scratch);
    return status;
}

const sonopod_deformation *deformation_of_faces(pool *memory, const sonopod_deformation *whole,
                                                const int64_t *chosen)
{
    some_faces *self = whole ? NEW(memory, 1, some_faces) : NULL;
    if (!self)
        return NULL;
    *self = (some_faces){*whole, whole, chosen};
    self->base.read = whole->read ? read_some : NULL;
    return &self->base;
}
