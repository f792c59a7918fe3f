/* One time step's values as a row of the recorder. */
#include <math.h>
#include <string.h>

#include "recorder/recorder.h"

/* Sums of squares of larger values would overflow single precision. */
#define LARGEST 1e30

static void turn_back(double rotation[3][3], const double fixed[3], double own[3])
{
    for (int k = 0; k < 3; k++)
        own[k] = rotation[0][k] * fixed[0] + rotation[1][k] * fixed[1] + rotation[2][k] * fixed[2];
}

static double density(const sonopod_medium *medium, const double *p, const double *rho, int64_t i)
{
    return rho ? rho[i] : medium->rho0 + (p[i] - medium->p0) / (medium->c0 * medium->c0);
}

/* terms [faces][4], in the surface's own axes. */
static void acoustic_terms(const sonopod_recorder *self, double time, const double *p,
                           const double *rho, const double *U, double *terms)
{
    const sonopod_surface *surface = &self->shape.surface;
    const sonopod_motion *motion = &surface->motion;
    const int moves = sonopod_surface_moves(surface);
    sonopod_medium medium = self->shape.medium;
    double rotation[3][3], flight[3], fluid[3], own[3] = {0};
    motion_rotation(motion, time, rotation);
    turn_back(rotation, self->shape.medium.U0, medium.U0);
    turn_back(rotation, motion->velocity, flight);
    for (int64_t i = 0; i < self->share.faces; i++) {
        const int64_t place = self->places[i];
        const double *velocity = surface->solid ? NULL : U + 3 * place;
        if (moves)
            turning_velocity(motion, self->centres + 3 * i, own);
        for (int k = 0; moves && k < 3; k++)
            own[k] += flight[k];
        if (moves && velocity) {
            turn_back(rotation, velocity, fluid);
            velocity = fluid;
        }
        face_terms(&medium, self->areas + 3 * i, own, p[place], density(&medium, p, rho, place),
                   velocity, terms + 4 * i);
    }
}

VECTOR_KERNEL static int all_usable(const double *values, int64_t count)
{
    int64_t bad = 0;
    for (int64_t i = 0; i < count; i++)
        bad += !(fabs(values[i]) < LARGEST);
    return bad == 0;
}

static sonopod_status check_values(const sonopod_recorder *self, double time, const char *name,
                                   const double *values, int components, const int64_t *places)
{
    if (!values || all_usable(values, self->share.faces * components))
        return SONOPOD_OK;
    int64_t i = 0;
    while (fabs(values[i]) < LARGEST)
        i++;
    const int64_t face = self->owned[places ? places[i / components] : i / components];
    const double *y = self->shape.surface.centres + 3 * face;
    return FAIL(SONOPOD_BAD_INPUT, "%s is %g at time %.9g, on face %lld at (%g %g %g)", name,
                values[i], time, (long long)face, y[0], y[1], y[2]);
}

static sonopod_status gather_values(sonopod_recorder *self, double time, const double *p,
                                    const double *rho, const double *U)
{
    const layout *shape = &self->shape;
    const int needs_velocity =
        has_stream(shape, SONOPOD_U) || (has_stream(shape, ACOUSTIC) && !shape->surface.solid);
    if (self->share.faces > 0 && (!p || (needs_velocity && !U)))
        return FAIL(SONOPOD_BAD_INPUT, "the samples lack %s", p ? "U" : "p");
    TRY(check_values(self, time, "p", p, 1, NULL));
    TRY(check_values(self, time, "rho", rho, 1, NULL));
    TRY(check_values(self, time, "U", U, 3, NULL));
    double *values = self->values;
    for (int64_t i = 0; i < self->share.faces; i++) {
        const int64_t place = self->places[i];
        if (has_stream(shape, SONOPOD_P))
            values[self->columns[SONOPOD_P] + i] = p[place];
        if (has_stream(shape, SONOPOD_U))
            memcpy(values + self->columns[SONOPOD_U] + 3 * i, U + 3 * place, 3 * sizeof(double));
        if (has_stream(shape, SONOPOD_RHO))
            values[self->columns[SONOPOD_RHO] + i] = density(&shape->medium, p, rho, place);
    }
    if (!has_stream(shape, ACOUSTIC))
        return SONOPOD_OK;
    acoustic_terms(self, time, p, rho, U, values + self->columns[ACOUSTIC]);
    return check_values(self, time, "an FW-H source", values + self->columns[ACOUSTIC], 4,
                        self->places);
}

VECTOR_KERNEL static void narrow(const double *values, const double *zero, int64_t count,
                                 float *row)
{
    for (int64_t i = 0; i < count; i++)
        row[i] = (float)(values[i] - zero[i]);
}

VECTOR_KERNEL double row_energy(const sonopod_recorder *self, const float *row, int field)
{
    const float *weights = self->shape.weights + self->share.first_face,
                *x = row + self->columns[field];
    const int64_t faces = has_stream(&self->shape, field) ? self->share.faces : 0;
    double sum = 0;
    for (int64_t c = 0, components = stream_components(field); c < components; c++)
#pragma omp simd reduction(+ : sum)
        for (int64_t i = 0; i < faces; i++) {
            const double weighted = weights[i] * x[components * i + c];
            sum += weighted * weighted;
        }
    return fmin(sum, LARGEST);
}

sonopod_status fill_row(sonopod_recorder *self, double time, const double *p, const double *rho,
                        const double *U, float *row)
{
    TRY(team_agree(self->ranks, gather_values(self, time, p, rho, U)));
    if (self->state.totals.steps == 0)
        memcpy(self->zero, self->values, (size_t)self->channels * sizeof(double));
    narrow(self->values, self->zero, self->columns[STREAMS], row);
    for (int field = 0; field < SONOPOD_FIELDS; field++)
        row[self->columns[STREAMS] + field] =
            self->filter ? (float)row_energy(self, row, field) : 0;
    return SONOPOD_OK;
}
