#include "fwh/approach.h"

#include <string.h>

#include "surface/bodies.h"
#include "surface/deformation.h"
#include "surface/surface.h"

enum { MOST_INSTANTS = 20000 };

/* Of its gap: the most that the surface may close in on an observer between two looks. */
#define STRIDE 0.25

typedef struct {
    const scene *body;
    image_set surveyed;
    const sonopod_observers *observers;
    const sonopod_fwh_settings *settings;
    whereabouts *found;
    double *due; /* [observers]: the time of the next look */
    double speed, shortest, time;
    scene now;  /* the faces as they stand, in the frame of the surface's pose */
    pose frame; /* that one */
    deformation_reader reader;
} watching;

static sonopod_status place_faces(watching *self)
{
    const sonopod_surface *surface = &self->body->surface;
    if (self->reader.from)
        TRY(deformation_at(&self->reader, self->time, 0));
    pose poses[MOST_BODIES];
    body_poses(surface, self->time, poses);
    self->frame = pose_at(&surface->motion, self->time);
    sonopod_surface *now = &self->now.surface;
    for (int64_t i = 0; i < surface->faces; i++) {
        const pose *at = poses + body_of(surface, i);
        const moving_face face =
            face_in_motion(at, surface->centres + 3 * i, surface->areas + 3 * i,
                           self->reader.from ? self->reader.changes + i : NULL);
        double fixed[3];
        to_fixed_frame(at, face.centre, fixed);
        to_own_frame(&self->frame, fixed, (double *)now->centres + 3 * i);
        to_fixed_axes(at, face.area, fixed);
        to_own_axes(&self->frame, fixed, (double *)now->areas + 3 * i);
    }
    measure_body(&self->now);
    return SONOPOD_OK;
}

static sonopod_status look(void *context, int64_t index, int thread)
{
    (void)thread;
    const watching *self = context;
    const scene *now = &self->now;
    whereabouts *found = self->found + index;
    if (self->due[index] > self->time)
        return SONOPOD_OK;
    double place[3], least = INFINITY;
    add_scaled3(self->observers->items[index].xyz, self->time, self->settings->observer_velocity,
                place);
    for (int64_t i = 0; i < now->echoes.count; i++) {
        double image[3], x[3];
        image_point(now->echoes.image + i, place, image);
        to_own_frame(&self->frame, image, x);
        const whereabouts here = locate_if_near(now, self->surveyed, self->settings->clearance, x);
        least = fmin(least, here.gap);
        found->fault = found->fault ? found->fault : here.fault;
    }
    found->gap = fmin(found->gap, least);
    const double way = fmax(STRIDE * least, least - 2 * self->settings->clearance - now->face_size);
    self->due[index] =
        found->fault ? INFINITY : self->time + fmax(way / self->speed, self->shortest);
    return SONOPOD_OK;
}

static sonopod_status watch(watching *self, double start, double end)
{
    const int64_t count = self->observers->count;
    for (int64_t o = 0; o < count; o++)
        self->found[o] = (whereabouts){.gap = INFINITY}, self->due[o] = start;
    for (self->time = start; self->time <= end;) {
        TRY(place_faces(self));
        TRY(parallel_for(count, look, self));
        double next = INFINITY;
        for (int64_t o = 0; o < count; o++)
            next = fmin(next, self->due[o]);
        self->time = next > self->time ? next : INFINITY;
    }
    return SONOPOD_OK;
}

sonopod_status nearest_approaches(const scene *body, image_set surveyed,
                                  const sonopod_observers *observers,
                                  const sonopod_fwh_settings *settings, double start, double end,
                                  whereabouts *found)
{
    const sonopod_surface *surface = &body->surface;
    const sonopod_deformation *sway = surface->deformation;
    watching self = {
        body,         surveyed,
        observers,    settings,
        found,        .shortest = (end - start) / MOST_INSTANTS,
        .now = *body, .reader = {sway && sway->read ? sway : NULL, .faces = surface->faces}};
    /* An echo may come toward the surface while the observer flies along with it. */
    self.speed = surface_top_speed(surface, settings->observer_velocity, start, end) +
                 (body->echoes.count > 1 ? 2 * norm3(settings->observer_velocity) : 0);
    pool *memory = &self.reader.memory;
    self.due = NEW(memory, observers->count, double);
    self.now.surface.centres = NEW(memory, 3 * surface->faces, double);
    self.now.surface.areas = NEW(memory, 3 * surface->faces, double);
    sonopod_status status = pool_status(memory);
    if (!status)
        status = watch(&self, start, end);
    pool_free(memory);
    return status;
}
