/* What a checkpoint holds of a surface that is being placed. The path is a record like the log's.
 */
#include <string.h>

#include "recorder/waiting.h"

enum { MOST_STEPS = 4096, CHANGE_VALUES = sizeof(face_change) / sizeof(double) };

typedef struct {
    int64_t deforms, seen, steps;
    int64_t first_knot, logged;
    double reach, speed;
    int64_t bodies, logged_bodies;
    listener_places listeners;
} track_head;

/* The reverse of track_gather. */
static void get_faces(const sonopod_recorder *self, double *values, int width, cursor *in)
{
    const int64_t size = width * (int64_t)sizeof *values, all = self->shape.surface.faces * size;
    in->failed |= in->left < all;
    if (in->failed)
        return;
    for (int64_t i = 0; i < self->share.faces; i++)
        memcpy(values + width * self->places[i], in->next + (self->share.first_face + i) * size,
               (size_t)size);
    in->next += all, in->left -= all;
}

static void put_bodies(const sonopod_recorder *self, bytes *out)
{
    const body_list *list = &self->track.bodies;
    put(out, list->parents, sizeof list->parents);
    put_packed(out, list->of_face, self->shape.surface.faces, sizeof *list->of_face);
}

static sonopod_status get_bodies(sonopod_recorder *self, int count, cursor *in)
{
    track *own = &self->track;
    const int64_t faces = self->shape.surface.faces;
    body_list list = {.count = count};
    get(in, list.parents, sizeof list.parents);
    list.of_face = get_packed(in, &own->memory, faces, sizeof *list.of_face);
    TRY(pool_status(&own->memory));
    for (int b = 1; b < count; b++)
        in->failed |= list.parents[b] < 0 || list.parents[b] >= b;
    for (int64_t i = 0; !in->failed && i < faces; i++)
        in->failed = list.of_face[i] < 0 || list.of_face[i] >= count;
    TRY(checkpoint_status(in));
    return track_take_bodies(self, &list);
}

sonopod_status track_store(sonopod_recorder *self, int with_steps, bytes *out)
{
    const track *own = &self->track;
    const follower *faces = &own->faces;
    if (faces->seen == 0 && own->knots->size == 0)
        return SONOPOD_OK;
    const placed_step *steps = (const placed_step *)own->steps.data;
    track_head head = {own->deforms,
                       faces->seen,
                       with_steps ? own->steps.size / (int64_t)sizeof *steps : 0,
                       own->first_knot,
                       own->logged,
                       own->sway.reach,
                       own->sway.speed,
                       own->bodies.count,
                       own->logged_bodies,
                       own->listeners ? *own->listeners : self->far_field.places};
    track_put(self, out);
    const int64_t begun = begin_record(out);
    put(out, &head, sizeof head);
    if (head.bodies > 1)
        put_bodies(self, out);
    put(out, faces->knots, head.bodies * (int64_t)sizeof *faces->knots);
    if (own->deforms)
        TRY(track_gather(self, faces->rest, DEFORMATION_VALUES, out));
    for (int n = 0; own->deforms && n < faces->seen; n++)
        TRY(track_gather(self, faces->changes[n], DEFORMATION_VALUES, out));
    for (const placed_step *step = steps; step < steps + head.steps; step++) {
        put(out, step->knots, head.bodies * (int64_t)sizeof *step->knots);
        put(out, step->rates, head.bodies * (int64_t)sizeof *step->rates);
        put_count(out, step->changes != NULL);
        if (step->changes)
            TRY(track_gather(self, (const double *)step->changes, CHANGE_VALUES, out));
    }
    end_record(out, begun, (record_header){.kind = RECORD_TRACK});
    return SONOPOD_OK;
}

static sonopod_status get_steps_placed(sonopod_recorder *self, int64_t count, cursor *in)
{
    pool scratch = {0};
    face_change *changes = NEW(&scratch, self->share.faces, face_change);
    sonopod_status status = pool_status(&scratch);
    for (int64_t n = 0; !status && n < count; n++) {
        placed_step step = {0};
        get(in, step.knots, self->track.bodies.count * (int64_t)sizeof *step.knots);
        get(in, step.rates, self->track.bodies.count * (int64_t)sizeof *step.rates);
        step.changes = get_count(in, 1) ? changes : NULL;
        if (step.changes)
            get_faces(self, (double *)changes, CHANGE_VALUES, in);
        status = track_add(&self->track, self->share.faces, step);
    }
    pool_free(&scratch);
    return status;
}

/* A body that has split off since the record's last knot has its parent's path. */
static sonopod_status take_knots(track *self, const sonopod_surface *stored)
{
    for (int b = 0; b < self->bodies.count; b++) {
        int known = b;
        while (known >= body_count(stored))
            known = self->bodies.parents[known];
        put(self->knots + b, body_motion(stored, known).path + self->first_knot,
            (stored->motion.knots - self->first_knot) * (int64_t)sizeof(sonopod_knot));
        TRY(bytes_status(self->knots + b));
    }
    return SONOPOD_OK;
}

sonopod_status track_load(sonopod_recorder *self, const log_file *checkpoint,
                          const sonopod_surface *stored)
{
    record found = {0};
    for (int64_t offset = 0; found.head.kind != RECORD_TRACK;)
        if (!log_next(checkpoint, checkpoint->size, &offset, &found, &(int){0}))
            return SONOPOD_OK;
    cursor in = record_payload(&found);
    track_head head;
    get(&in, &head, sizeof head);
    in.failed |= head.seen < 0 || head.seen > FOLLOWED_STEPS || head.steps > MOST_STEPS ||
                 head.logged_bodies < 1 || head.logged_bodies > head.bodies ||
                 head.bodies > MOST_BODIES || head.bodies < self->track.bodies.count ||
                 (stored && !(0 <= head.first_knot && head.first_knot <= head.logged &&
                              head.logged <= stored->motion.knots));
    TRY(checkpoint_status(&in));
    TRY(track_start(self));
    if (head.bodies > 1)
        TRY(get_bodies(self, (int)head.bodies, &in));
    track *own = &self->track;
    follower *faces = &own->faces;
    own->deforms = own->shape_known = head.deforms != 0;
    own->sway.reach = head.reach, own->sway.speed = head.speed;
    faces->seen = (int)head.seen;
    get(&in, faces->knots, head.bodies * (int64_t)sizeof *faces->knots);
    if (own->deforms)
        get_faces(self, faces->rest, DEFORMATION_VALUES, &in);
    for (int n = 0; own->deforms && n < faces->seen; n++)
        get_faces(self, faces->changes[n], DEFORMATION_VALUES, &in);
    TRY(get_steps_placed(self, head.steps, &in));
    if (stored)
        own->listeners = pool_copy(&own->memory, &head.listeners, 1, sizeof head.listeners);
    TRY(pool_status(&own->memory));
    if (stored && stored->motion.knots > 0) {
        own->first_knot = head.first_knot, own->logged = head.logged;
        own->logged_bodies = (int)head.logged_bodies;
        TRY(take_knots(own, stored));
    }
    return checkpoint_status(&in);
}
