#include "model/layout.h"

#include <math.h>
#include <string.h>

#include "signal/lapped.h"
#include "surface/path.h"

int is_whitened(const layout *self)
{
    return has_stream(self, ACOUSTIC) && !sonopod_surface_moves(&self->surface);
}

void place_pivots(const layout *self, int64_t tile, double *xyz)
{
    const whitening *emitters = &self->emitters[tile];
    for (int64_t i = 0; i < emitters->rank; i++)
        memcpy(xyz + 3 * i,
               self->surface.centres + 3 * tile_faces(&self->tiles, tile)[emitters->pivots[i]],
               sizeof(double[3]));
}

int has_reference(const layout *self, int stream)
{
    return has_stream(self, stream) && !(stream == ACOUSTIC && is_whitened(self));
}

green_function layout_green(const layout *self)
{
    double flight[3];
    motion_flight(&self->surface.motion, flight);
    return green_free_field(&self->medium, flight);
}

sonopod_status layout_body(pool *memory, const layout *self, green_function *green)
{
    const green_function own = layout_green(self);
    return green_of_body(memory, &self->surface, &self->medium, own.observer_velocity, self->fmax,
                         self->nearest, green);
}

sonopod_status hold_near_sentinels(pool *memory, layout *self)
{
    return hold_surface(memory, self->middle, self->radius, &self->surface);
}

const int32_t *tile_bodies(const layout *self, int64_t tile, int32_t *room)
{
    for (int i = 0; self->surface.bodies && i < tile_size(&self->tiles, tile); i++)
        room[i] = body_of(&self->surface, tile_faces(&self->tiles, tile)[i]);
    return self->surface.bodies ? room : NULL;
}

sonopod_status layout_radiator(const layout *self, int64_t count, const double *xyz,
                               radiator **created)
{
    /* Any moving surface may come to stray, and the delays must not change when it does. */
    const sonopod_deformation stray = {.reach = 2 * self->radius};
    sonopod_surface planned = self->surface;
    planned.motion = motion_formula(&planned.motion);
    planned.bodies = NULL;
    planned.deformation = planned.motion.unsteady ? &stray : NULL;
    /* In format 1, the proof of a flight without turning holds the changes of the sound. */
    const int is_format_1 = self->nearest == 0;
    emitter_bounds bounds = {.radius = self->radius,
                             .motion = self->surface.motion,
                             .slack = sonopod_surface_moves(&planned) ? stray.reach : 0,
                             .speed = deformation_speed(&self->surface),
                             .confined = 1,
                             .has_start = sonopod_surface_moves(&planned) && !is_format_1,
                             .bodies = self->surface.bodies ? &self->surface : NULL,
                             .surface = &planned,
                             .end = INFINITY};
    memcpy(bounds.middle, self->middle, sizeof bounds.middle);
    pool memory = {0};
    green_function green;
    sonopod_status status = layout_body(&memory, self, &green);
    if (!status)
        status = radiator_create(&green, &bounds, self->step, count, xyz, created);
    pool_free(&memory);
    return status;
}

double layout_spreading(const layout *self, const double x[3])
{
    const double distance = distance3(x, self->middle);
    return norm3(self->surface.symmetry.extrusion) > 0 ? sqrt(distance * self->radius) : distance;
}

int64_t sound_reach(const layout *shape)
{
    const green_function green = layout_green(shape);
    const double slowest = fmax(green_slowest_speed(&green), 0);
    return (int64_t)fmin(ceil(shape->radius / (slowest * shape->step)), 1e12) + 1;
}

int64_t stream_tiles(const layout *self, int stream)
{
    return stream == WAVES ? plan_first_block(&self->waves, self->waves.parts) : self->tiles.count;
}

int coded_size(const layout *self, int stream, int64_t tile)
{
    if (stream == WAVES)
        return (int)plan_block(&self->waves, tile).rows;
    const int whitened = stream == ACOUSTIC && is_whitened(self);
    return stream_components(stream) *
           (whitened ? self->emitters[tile].rank : tile_size(&self->tiles, tile));
}

int step_groups(const layout *self, int stream)
{
    return stream == ACOUSTIC || stream == WAVES ? (int)self->surface.zones : 1;
}

int step_group(const layout *self, int stream, int64_t tile)
{
    if (stream == WAVES)
        return (int)self->waves.part[plan_block(&self->waves, tile).part].zone;
    return stream == ACOUSTIC ? self->surface.zone[*tile_faces(&self->tiles, tile)] : 0;
}

double ambient(const layout *self, int stream, int component)
{
    const sonopod_medium *medium = &self->medium;
    if (stream == SONOPOD_U)
        return medium->U0[component];
    return stream == SONOPOD_P ? medium->p0 : stream == SONOPOD_RHO ? medium->rho0 : 0;
}

double summary_field_error(const summary *self, int field, int derivative)
{
    const double energy = self->energy[field][derivative];
    return energy > 0 ? sqrt(self->error[field][derivative] / energy) : 0;
}

double summary_ratio(const summary *self, const layout *shape, int64_t bytes_on_disk)
{
    int values = 0; /* the sound stands for all three fields */
    for (int field = 0; field < SONOPOD_FIELDS; field++)
        if (has_stream(shape, ACOUSTIC) || has_stream(shape, field))
            values += stream_components(field);
    const double raw =
        sizeof(float) * (double)(values * shape->surface.faces) * (double)self->steps;
    return bytes_on_disk > 0 ? raw / (double)bytes_on_disk : 0;
}
