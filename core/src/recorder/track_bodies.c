/* The rigid bodies of a surface that is being recorded. */
#include <string.h>

#include "recorder/recorder.h"
#include "surface/body_search.h"

sonopod_status track_gather(const sonopod_recorder *self, const double *values, int width,
                            bytes *out)
{
    bytes mine = {0};
    for (int64_t i = 0; i < self->share.faces; i++)
        put(&mine, values + width * self->places[i], width * (int64_t)sizeof *values);
    const sonopod_status status = team_gather(self->ranks, &mine, out);
    bytes_free(&mine);
    return status;
}

sonopod_status track_take_bodies(sonopod_recorder *self, const body_list *list)
{
    track *own = &self->track;
    const int64_t faces = self->shape.surface.faces;
    int32_t *of_face =
        own->bodies.of_face ? own->bodies.of_face : NEW(&own->memory, faces, int32_t);
    TRY(pool_status(&own->memory));
    memcpy(of_face, list->of_face, (size_t)faces * sizeof *of_face);
    placed_step *steps = (placed_step *)own->steps.data;
    for (int b = own->bodies.count; b < list->count; b++) {
        const int parent = list->parents[b];
        for (int64_t n = 0; n < own->steps.size / (int64_t)sizeof *steps; n++)
            steps[n].knots[b] = steps[n].knots[parent], steps[n].rates[b] = steps[n].rates[parent];
        own->knots[b].size = 0;
        put(&own->knots[b], own->knots[parent].data, own->knots[parent].size);
        TRY(bytes_status(&own->knots[b]));
    }
    own->bodies = *list, own->bodies.of_face = of_face;
    if (own->faces.rest)
        follower_take_bodies(&own->faces, &own->bodies, self->owned);
    return SONOPOD_OK;
}

/* On rank 0, with faces in the tiles' order. */
static sonopod_status search_gathered(const bytes *rest, bytes *changes, double rounding,
                                      body_list *list)
{
    TRY(bytes_status(rest));
    TRY(bytes_status(changes));
    const double *was = (const double *)rest->data;
    double *is = (double *)changes->data;
    const int64_t values = rest->size / (int64_t)sizeof *was;
    for (int64_t c = 0; c < values; c++)
        is[c] += was[c];
    return split_bodies(values / DEFORMATION_VALUES, was, is, rounding, list);
}

/* The list's faces are in the tiles' order. */
static sonopod_status search(const sonopod_recorder *self, double rounding, body_list *list)
{
    const follower *faces = &self->track.faces;
    bytes rest = {0}, changes = {0};
    sonopod_status status = track_gather(self, faces->rest, DEFORMATION_VALUES, &rest);
    if (!status)
        status = track_gather(self, faces->changes[faces->seen - 1], DEFORMATION_VALUES, &changes);
    if (!status && team_rank(self->ranks) == 0)
        status = search_gathered(&rest, &changes, rounding, list);
    bytes_free(&rest);
    bytes_free(&changes);
    TRY(team_agree(self->ranks, status));
    team_broadcast(self->ranks, 0, list, offsetof(body_list, of_face));
    team_broadcast(self->ranks, 0, list->of_face,
                   self->shape.surface.faces * (int64_t)sizeof *list->of_face);
    return SONOPOD_OK;
}

sonopod_status track_split(sonopod_recorder *self, double rounding)
{
    const body_list *known = &self->track.bodies;
    const int64_t faces = self->shape.surface.faces, *order = self->shape.tiles.faces;
    pool scratch = {0};
    body_list list = *known;
    int32_t *in_order = list.of_face = NEW(&scratch, faces, int32_t),
            *of_face = NEW(&scratch, faces, int32_t);
    sonopod_status status = team_agree(self->ranks, pool_status(&scratch));
    for (int64_t i = 0; !status && known->of_face && i < faces; i++)
        in_order[i] = known->of_face[order[i]];
    if (!status)
        status = search(self, rounding, &list);
    if (!status && list.count > known->count) {
        for (int64_t i = 0; i < faces; i++)
            of_face[order[i]] = in_order[i];
        list.of_face = of_face;
        status = team_agree(self->ranks, track_take_bodies(self, &list));
    }
    pool_free(&scratch);
    return status;
}

sonopod_status track_plan_for_bodies(sonopod_recorder *self)
{
    track *own = &self->track;
    layout *shape = &self->shape;
    /* Two steps tell the shafts, and a third whether they turn steadily. */
    const int64_t planned = shape->surface.bodies ? shape->surface.bodies->knots : 1;
    if (own->bodies.count == 1 || min64(own->faces.seen, 3) <= planned ||
        self->state.totals.steps > 0)
        return SONOPOD_OK;
    const sonopod_knot *paths[MOST_BODIES] = {0};
    for (int b = 0; b < own->bodies.count; b++)
        paths[b] = own->faces.knots[b];
    sonopod_surface seen = shape->surface;
    seen.motion.knots = own->faces.seen, seen.motion.path = *paths;
    shape->surface.bodies = bodies_create(&own->memory, &seen, &own->bodies, paths);
    TRY(team_agree(self->ranks, pool_status(&own->memory)));
    shape->radius = fmax(shape->radius, swept_reach(&shape->surface, shape->middle));
    return change_band(self, first_band(&self->settings));
}
