/* Walls that keep to no steady motion: their faces go to the ranks that record them, at each step.
 */
#include <string.h>

#include "coupling/coupling.h"
#include "recorder/recorder.h"
#include "surface/polygons.h"

typedef struct {
    int64_t row; /* among the faces that its rank pushes */
    double centre[3], area[3];
} placed_face;

/* Where each of this rank's faces goes, and in which order they are sent. */
static sonopod_status find_route(sonopod_coupling *self, const sonopod_recorder *recorder,
                                 pool *scratch)
{
    wall_part *part = &self->walls.part;
    team ranks = self->ranks;
    const int64_t faces = part->polygons.faces;
    int64_t count = 0;
    const int64_t *pushed = sonopod_recorder_faces(recorder, &count);
    double *place = NEW(scratch, self->surface.faces, double); /* row * ranks + rank */
    int64_t *next = NEW(scratch, ranks->size, int64_t);
    pool_free(&self->walls.route.memory);
    pool *memory = &self->walls.route.memory;
    int64_t *counts = NEW(memory, ranks->size, int64_t), *order = NEW(memory, faces, int64_t);
    placed_face *sent = NEW(memory, faces, placed_face);
    TRY(team_agree(ranks, scratch->failed ? pool_status(scratch) : pool_status(memory)));
    for (int64_t row = 0; row < count; row++)
        place[pushed[row]] = (double)(row * ranks->size + ranks->rank);
    team_sum(ranks, place, self->surface.faces);
    for (int64_t i = 0; i < faces; i++)
        counts[(int64_t)place[part->face_of[i]] % ranks->size]++;
    for (int rank = 1; rank < ranks->size; rank++)
        next[rank] = next[rank - 1] + counts[rank - 1];
    for (int64_t i = 0; i < faces; i++) {
        const int64_t to = (int64_t)place[part->face_of[i]];
        order[i] = next[to % ranks->size]++;
        sent[order[i]].row = to / ranks->size;
    }
    self->walls.route.order = order;
    self->walls.route.faces = (parcels){sent, faces, counts};
    return SONOPOD_OK;
}

static sonopod_status place_position(sonopod_coupling *self, sonopod_recorder *recorder, int seen,
                                     pool *scratch)
{
    const wall_tracker *walls = &self->walls;
    if (!walls->route.order)
        TRY(find_route(self, recorder, scratch));
    sonopod_surface polygons = walls->part.polygons;
    polygons.point_xyz = walls->part.xyz[seen];
    for (int64_t i = 0; i < polygons.faces; i++) {
        placed_face *face = (placed_face *)walls->route.faces.items + walls->route.order[i];
        *face = (placed_face){.row = face->row};
        measure_face(&polygons, i, face->centre, face->area);
        for (int k = 0; walls->part.weights && k < 3; k++)
            face->area[k] *= walls->part.weights[i];
    }
    parcels mine;
    TRY(deliver(scratch, &self->solver, sizeof(placed_face), &walls->route.faces, &mine));
    double *centres = NEW(scratch, 3 * mine.count, double),
           *areas = NEW(scratch, 3 * mine.count, double);
    TRY(team_agree(self->ranks, pool_status(scratch)));
    for (const placed_face *face = mine.items; face < (placed_face *)mine.items + mine.count;
         face++) {
        memcpy(centres + 3 * face->row, face->centre, sizeof face->centre);
        memcpy(areas + 3 * face->row, face->area, sizeof face->area);
    }
    return sonopod_recorder_place(recorder, walls->part.times[seen] + self->clock_offset, centres,
                                  areas, walls->allowed_miss + walls->rounding);
}

sonopod_status walls_place(sonopod_coupling *self, sonopod_recorder *recorder)
{
    const wall_part *part = &self->walls.part;
    const follower *known = &recorder->track.faces;
    sonopod_status status = SONOPOD_OK;
    /* A recorder's first velocities need the positions before. */
    for (int n = 0; !status && self->walls.strayed && n < part->seen; n++) {
        if (known->seen > 0 &&
            part->times[n] + self->clock_offset <= known->knots[0][known->seen - 1].time)
            continue;
        pool scratch = {0};
        status = place_position(self, recorder, n, &scratch);
        pool_free(&scratch);
    }
    return status;
}
