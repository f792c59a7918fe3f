#include "fwh/merging.h"

#include <cblas.h>
#include <math.h>
#include <string.h>

#include "fwh/huge.h"
#include "fwh/spanning.h"
#include "kernels/product.h"
#include "kernels/series.h"
#include "surface/bodies.h"
#include "surface/tiles.h"

enum { DEPTH = 64 }; /* emitters that are multiplied at once */

/* The near field of an observer at distance d is as smooth as waves of NEAR_WAVENUMBER / d. */
#define NEAR_WAVENUMBER 8

typedef struct {
    const int64_t *members;
    int size, kept;  /* equal if it stays as it is */
    int64_t first;   /* of the merged emitters */
    int *order;      /* [kept], among the members */
    double *weights; /* [kept][size] */
} patch;

struct merging {
    int64_t patches;
    patch *patch;
    const merging_use *use; /* while it is planned */
    pool *memory;           /* likewise */

    emitter_block from, to;
    int64_t samples, exact;
    float *series, *room; /* the latter is [threads][DEPTH][stride + PATCH] */
    double *start;
    merging *next; /* of the merged emitters in turn */
};

/* The most emitters that a patch may keep and still save a fifth of the time. The costs are per
 * member, in ns as measured with AVX-512; only their ratios count. */
static int worthwhile(const merging_use *use, int size)
{
    const double direct = use->samples * (5.5 + 1.7 * use->listeners);
    int kept = 0;
    for (; kept < size / 2; kept++) {
        const double planning = kept * (15 + 0.08 * kept),
                     mixing = use->samples * (1 + 0.035 * kept);
        if (planning > 0.3 * direct || planning + mixing + direct * kept / size > 0.8 * direct)
            break;
    }
    return kept;
}

typedef struct {
    merging *self;
    double *room; /* [threads][PATCH][PATCH] */
} planning;

static sonopod_status plan_patch(void *context, int64_t index, int thread)
{
    const planning *job = context;
    const merging *self = job->self;
    patch *own = self->patch + index;
    double xyz[PATCH][3], *weights = job->room + (int64_t)PATCH * PATCH * thread;
    int order[PATCH];
    for (int i = 0; i < own->size; i++)
        memcpy(xyz[i], self->from.xyz + 3 * own->members[i], sizeof *xyz);
    const double band = hypot(self->use->wavenumber, NEAR_WAVENUMBER / self->use->gap);
    own->kept =
        spanning_points(xyz[0], own->size, band, worthwhile(self->use, own->size), order, weights);
    if (own->kept == own->size)
        return SONOPOD_OK;
    sonopod_status status = SONOPOD_OK;
#pragma omp critical(merging_memory)
    {
        own->order = pool_copy(self->memory, order, own->kept, sizeof *order);
        own->weights =
            pool_copy(self->memory, weights, (int64_t)own->kept * own->size, sizeof *weights);
        status = pool_status(self->memory);
    }
    return status;
}

static sonopod_status plan_patches(merging *self, pool *scratch)
{
    const int64_t count = self->from.count;
    const int32_t *body = self->from.body;
    const sonopod_surface points = {.faces = count,
                                    .centres = self->from.xyz,
                                    .zones = body ? MOST_BODIES : 1,
                                    .zone = body ? body : NEW(scratch, count, int32_t)};
    int32_t *tile_of = NEW(scratch, count, int32_t);
    planning job = {self, NEW(scratch, (int64_t)PATCH * PATCH * thread_count(), double)};
    TRY(pool_status(scratch));
    tiling tiles;
    TRY(tiles_bisect(&points, PATCH, tile_of));
    TRY(tiles_index(self->memory, &points, tile_of, &tiles));
    self->patches = tiles.count, self->patch = NEW(self->memory, tiles.count, patch);
    TRY(pool_status(self->memory));
    for (int64_t t = 0; t < tiles.count; t++)
        self->patch[t] = (patch){tile_faces(&tiles, t), .size = tile_size(&tiles, t)};
    return parallel_for(tiles.count, plan_patch, &job);
}

static sonopod_status make_room(merging *self, int64_t count)
{
    const int64_t stride = self->from.stride;
    double *xyz = NEW(self->memory, 3 * count, double);
    int32_t *body = self->from.body ? NEW(self->memory, count, int32_t) : NULL;
    self->series = huge_alloc(self->memory, 4 * count * stride, sizeof(float));
    self->start = NEW(self->memory, 4 * count, double);
    self->room = NEW(self->memory, DEPTH * (stride + PATCH) * thread_count(), float);
    TRY(pool_status(self->memory));
    for (const patch *own = self->patch; own < self->patch + self->patches; own++)
        for (int j = 0; j < own->kept; j++) {
            const int64_t kept = own->members[own->order ? own->order[j] : j];
            memcpy(xyz + 3 * (own->first + j), self->from.xyz + 3 * kept, 3 * sizeof *xyz);
            if (body)
                body[own->first + j] = self->from.body[kept];
        }
    self->to =
        (emitter_block){count, xyz, self->series, stride, .start = self->start, .body = body};
    return SONOPOD_OK;
}

/* Leaves `to` empty if the copy of the block would outweigh the gain. */
static sonopod_status plan_round(merging *self)
{
    pool scratch = {0};
    const sonopod_status status = plan_patches(self, &scratch);
    pool_free(&scratch);
    TRY(status);
    int64_t count = 0;
    for (patch *own = self->patch; own < self->patch + self->patches; own++)
        own->first = count, count += own->kept;
    return 3 * count <= 2 * self->from.count ? make_room(self, count) : SONOPOD_OK;
}

sonopod_status plan_merging(pool *memory, const emitter_block *emitters, const merging_use *use,
                            merging **planned)
{
    *planned = NULL;
    for (int more = use->gap > 0; more;) {
        merging *round = NEW(memory, 1, merging);
        TRY(pool_status(memory));
        *round = (merging){.use = use, .memory = memory, .from = *emitters};
        TRY(plan_round(round));
        if (round->to.count == 0)
            break;
        *planned = round;
        planned = &round->next, emitters = &round->to;
        more = round->patches > 1;
    }
    return SONOPOD_OK;
}

static void copy_term(const merging *self, const patch *own, int term)
{
    for (int i = 0; i < own->size; i++) {
        const int64_t from = 4 * own->members[i] + term, to = 4 * (own->first + i) + term;
        memcpy(self->series + to * self->to.stride, self->from.series + from * self->from.stride,
               (size_t)self->samples * sizeof(float));
        self->start[to] = self->from.start[from];
    }
}

static void mix_term(const merging *self, const patch *own, int term, float *rows)
{
    const int64_t stride = self->to.stride, first = 4 * own->first + term;
    float *mixed = self->series + first * stride, *weights = rows + DEPTH * stride;
    double exact[PATCH];
    for (int64_t j = 0; j < own->kept; j++)
        memset(mixed + 4 * j * stride, 0, (size_t)self->samples * sizeof(float));
    for (int done = 0; done < own->size; done += DEPTH) {
        const int depth = (int)min64(DEPTH, own->size - done);
        for (int i = 0; i < depth; i++) {
            const int64_t channel = 4 * own->members[done + i] + term;
            const float *changes = self->from.series + channel * self->from.stride;
            memcpy(rows + i * stride, changes, (size_t)self->samples * sizeof(float));
            exact[done + i] = self->from.start[channel] + series_sum(changes, self->exact);
        }
        for (int64_t j = 0; j < own->kept; j++)
            to_float(own->weights + j * own->size + done, depth, -1, weights + j * DEPTH);
        product(own->kept, (int)self->samples, depth, (matrix_view){weights, DEPTH, 0},
                (matrix_view){rows, stride, 0}, 1, mixed, 4 * stride);
    }
    for (int64_t j = 0; j < own->kept; j++)
        self->start[first + 4 * j] =
            cblas_ddot(own->size, own->weights + j * own->size, 1, exact, 1) -
            series_sum(mixed + 4 * j * stride, self->exact);
}

static sonopod_status merge_term(void *context, int64_t job, int thread)
{
    const merging *self = context;
    const patch *own = self->patch + job / 4;
    if (own->weights)
        mix_term(self, own, (int)(job % 4),
                 self->room + DEPTH * (self->to.stride + PATCH) * thread);
    else
        copy_term(self, own, (int)(job % 4));
    return SONOPOD_OK;
}

sonopod_status merge_block(merging *self, int64_t samples, int64_t exact, emitter_block *block)
{
    for (; self; self = self->next) {
        self->from = *block, self->samples = samples, self->exact = exact;
        TRY(parallel_for(4 * self->patches, merge_term, self));
        self->to.time = block->time;
        *block = self->to;
    }
    return SONOPOD_OK;
}
