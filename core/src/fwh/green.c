#include "fwh/green.h"

green_function green_free_field(const sonopod_medium *medium, const double observer_velocity[3])
{
    green_function self = {.medium = *medium, .images = no_images()};
    for (int k = 0; k < 3; k++) {
        self.observer_velocity[k] = observer_velocity[k];
        self.mach[k] = (medium->U0[k] - self.observer_velocity[k]) / medium->c0;
    }
    self.beta2 = 1 - dot3(self.mach, self.mach);
    return self;
}

void green_extrude(green_function *self, const double extrusion[3])
{
    self->thickness = norm3(extrusion);
    unit3(extrusion, self->line);
    across3(self->mach, self->line, self->mach);
    self->beta2 = 1 - dot3(self->mach, self->mach);
}

sonopod_status green_of_body(pool *memory, const sonopod_surface *surface,
                             const sonopod_medium *medium, const double observer_velocity[3],
                             double top, double gap, green_function *green)
{
    *green = green_free_field(medium, observer_velocity);
    green_extrude(green, surface->symmetry.extrusion);
    green->gap = gap;
    const ring_detail detail = {2 * M_PI * top / (medium->c0 * sqrt(fmax(green->beta2, 1e-6))),
                                gap};
    TRY(body_images(memory, surface, detail, &green->images));
    if (!images_keep(green->images, medium->U0))
        return FAIL(SONOPOD_BAD_INPUT,
                    "the mean flow (%g %g %g) must run along the body's axis and mirror planes",
                    medium->U0[0], medium->U0[1], medium->U0[2]);
    return SONOPOD_OK;
}

double green_travel(const green_function *self, const double from[3], const double to[3])
{
    const green_ray ray =
        green_trace(self, LINE_IN_FLOW, to[0] - from[0], to[1] - from[1], to[2] - from[2]);
    return (ray.S - ray.along) / self->beta2;
}

double green_slowest_speed(const green_function *self)
{
    return self->medium.c0 - distance3(self->medium.U0, self->observer_velocity);
}

double green_wave_normal(const green_function *self, const double offset[3], double normal[3])
{
    const double travel = green_travel(self, (double[3]){0}, offset);
    add_scaled3(offset, -travel, self->mach, normal);
    across3(normal, self->line, normal);
    unit3(normal, normal);
    return travel;
}
