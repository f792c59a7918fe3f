/* The size of the cells in each zone, which the model keeps. */
#include <stdlib.h>

#include "coupling/coupling.h"
#include "surface/surface.h"

/* Of a zone's area, this share lies in cells that are no larger than its cell size. */
#define COVERED 0.9

static int by_depth(const void *left, const void *right)
{
    return rising_doubles(&((const sonopod_depth *)left)->depth,
                          &((const sonopod_depth *)right)->depth);
}

static sonopod_status size_zones(const sonopod_surface *surface, const bytes *all, double *sizes)
{
    sonopod_depth *items = (void *)all->data;
    const int64_t count = all->size / (int64_t)sizeof *items;
    double left[SONOPOD_MAX_ZONES] = {0};
    for (int64_t i = 0; i < count; i++) {
        const int64_t face = items[i].face;
        if (face < 0 || face >= surface->faces || !(items[i].depth > 0 && items[i].depth < 1e15))
            return FAIL(SONOPOD_BAD_INPUT, "face %lld of %lld is given a cell that is %g m deep",
                        (long long)face, (long long)surface->faces, items[i].depth);
        left[surface->zone[face]] += COVERED * face_area(surface, face);
    }
    if (count > 0)
        qsort(items, (size_t)count, sizeof *items, by_depth);
    for (int64_t i = 0; i < count; i++) {
        const int32_t zone = surface->zone[items[i].face];
        sizes[zone] = left[zone] > 0 ? items[i].depth : sizes[zone];
        left[zone] -= face_area(surface, items[i].face);
    }
    return SONOPOD_OK;
}

sonopod_status sonopod_coupling_set_depths(sonopod_coupling *coupling, int64_t count,
                                           const sonopod_depth *depths)
{
    const team ranks = coupling->ranks;
    bytes mine = {0}, all = {0};
    put(&mine, depths, count * (int64_t)sizeof *depths);
    double *sizes = NEW(&coupling->memory, SONOPOD_MAX_ZONES, double);
    sonopod_status status =
        team_agree(ranks, sizes ? bytes_status(&mine) : pool_status(&coupling->memory));
    if (!status)
        status = team_gather(ranks, &mine, &all);
    if (!status)
        status = team_agree(ranks, size_zones(&coupling->surface, &all, sizes));
    if (!status) {
        team_broadcast(ranks, 0, sizes, SONOPOD_MAX_ZONES * sizeof *sizes);
        coupling->cell_sizes = sizes;
    }
    bytes_free(&mine);
    bytes_free(&all);
    return status;
}
