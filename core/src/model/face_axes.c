#include "model/face_axes.h"

#include <cblas.h>
#include <lapacke.h>
#include <string.h>

#include "kernels/quantiser.h"
#include "surface/vectors.h"

/* With a lower floor, the errors in silent shapes would outgrow the sources. */
enum { LOWEST_FLOOR = 7, LOADS = 0, MASSES };

/* Faces that stray by d from their body let silent shapes radiate with (k d)^2 of a face's power.
 */
face_weighting choose_weighting(const layout *self)
{
    const double phase = self->range.highest * deformation_reach(&self->surface);
    return (face_weighting){(uint8_t)body_count(&self->surface),
                            (uint8_t)fmax(fmin(-2 * log10(phase + 1e-9), LOWEST_FLOOR), 0)};
}

/* In whole numbers, so that every machine finds the same order. */
static void spread_out(const layout *self, int64_t tile, uint8_t *order)
{
    const int count = tile_size(&self->tiles, tile);
    int64_t grid[SMALL_TILE_FACES][3], gaps[SMALL_TILE_FACES];
    for (int i = 0; i < count; i++) {
        const double *y = self->surface.centres + 3 * tile_faces(&self->tiles, tile)[i];
        for (int k = 0; k < 3; k++)
            grid[i][k] =
                (int64_t)(0x1p20 * fmax(-4, fmin((y[k] - self->middle[k]) / self->radius, 4)));
        gaps[i] = INT64_MAX;
    }
    for (int n = 0, next = 0; n < count; n++) {
        const int64_t *last = grid[order[n] = (uint8_t)next];
        gaps[next] = -1;
        for (int i = 0; i < count; i++) {
            int64_t square = 0;
            for (int k = 0; k < 3; k++)
                square += (grid[i][k] - last[k]) * (grid[i][k] - last[k]);
            gaps[i] = min64(gaps[i], square);
            next = i == 0 || gaps[i] > gaps[next] ? i : next;
        }
    }
}

sonopod_status face_axes_use(const layout *self, int64_t tile, face_weighting weighting,
                             face_axes *axes)
{
    if (weighting.bodies < 1 || weighting.floor > LOWEST_FLOOR ||
        weighting.bodies > body_count(&self->surface) ||
        tile_size(&self->tiles, tile) > SMALL_TILE_FACES)
        return FAIL(SONOPOD_BAD_FILE, "a tile's weighting does not fit its surface");
    if (!memcmp(&weighting, &axes->weighting, sizeof weighting))
        return SONOPOD_OK;
    pool_free(&axes->memory);
    *axes = (face_axes){.weighting = weighting};
    spread_out(self, tile, axes->order);
    return SONOPOD_OK;
}

int64_t face_axes_bytes(int faces)
{
    return (9 + 1) * (int64_t)faces * faces * (int64_t)sizeof(float);
}

/* Of the reflection that lays a face's normal on the x axis, and undoes itself. */
static void find_mirror(const layout *self, int64_t face, double mirror[3])
{
    unit3(self->surface.areas + 3 * face, mirror);
    mirror[0] += mirror[0] < 0 ? -1 : 1;
    unit3(mirror, mirror);
}

/* The loads of rows [places][4][count], where a place is the number of a face in the tile. */
static void reflect_loads(const layout *self, int64_t tile, const uint16_t *places, int64_t faces,
                          int count, float *rows)
{
    for (int64_t i = 0; i < faces; i++) {
        double mirror[3];
        find_mirror(self, tile_faces(&self->tiles, tile)[places ? places[i] : i], mirror);
        reflect_rows(mirror, count, rows + (4 * i + 1) * count);
    }
}

/* Follows each cycle of the permutation, in which every swap puts one row in its place. Without an
 * `order`, the faces and the terms keep theirs. */
static void reorder(const uint8_t *order, int64_t faces, int count, int back, float *rows)
{
    uint8_t placed[4 * MAX_TILE_FACES] = {0};
    int64_t coded_row[4 * MAX_TILE_FACES];
    for (int64_t row = 0; row < 4 * faces; row++)
        coded_row[order ? 4LL * order[row % faces] + (row / faces + 1) % 4
                        : 4 * (row % faces) + row / faces] = row;
    for (int64_t first = 0; first < 4 * faces; first++) {
        if (placed[first])
            continue;
        for (int64_t row = first, next = coded_row[row]; next != first;
             row = next, next = coded_row[row]) {
            cblas_sswap(count, rows + (back ? row : first) * count, 1, rows + next * count, 1);
            placed[next] = 1;
        }
    }
}

static int body_then(const layout *self, const face_axes *axes, int64_t face)
{
    int body = body_of(&self->surface, face);
    while (body >= axes->weighting.bodies)
        body = self->surface.bodies->list.parents[body];
    return body;
}

/* The lower triangle of matrix [size][size], for the first rows of the loads or of the masses. */
static void fill_kernel(const layout *self, int64_t tile, const face_axes *axes, int part, int size,
                        double *matrix)
{
    const int count = tile_size(&self->tiles, tile);
    int64_t faces[SMALL_TILE_FACES];
    int bodies[SMALL_TILE_FACES];
    double directions[3 * SMALL_TILE_FACES][3] = {{0}}, row[SMALL_TILE_FACES], mirror[3];
    for (int i = 0; i < count; i++) {
        faces[i] = tile_faces(&self->tiles, tile)[axes->order[i]];
        bodies[i] = body_then(self, axes, faces[i]);
        find_mirror(self, faces[i], mirror);
        for (int k = 0; k < 3; k++) {
            double *direction = directions[k * count + i];
            direction[k] = 1;
            add_scaled3(direction, part == LOADS ? -2 * mirror[k] : 0, mirror, direction);
        }
    }
    for (int i = 0; i < count; i++) {
        radiation_kernel(self->surface.centres + 3 * faces[i], self->surface.centres, faces, count,
                         self->range, row);
        for (int j = 0; j < count; j++)
            row[j] *= bodies[j] == bodies[i];
        for (int64_t a = i; a < size; a += count) {
            for (int b = 0, j = 0; b <= a; b++, j = j + 1 < count ? j + 1 : 0)
                matrix[a * size + b] = row[j] * dot3(directions[a], directions[b]);
            matrix[a * size + a] += pow(10, -axes->weighting.floor);
        }
    }
}

static sonopod_status factor(const layout *self, int64_t tile, face_axes *axes, int part, int size)
{
    pool scratch = {0};
    double *matrix = NEW(&scratch, (int64_t)size * size, double);
    float *lower = NEW(&axes->memory, (int64_t)size * size, float);
    scratch.failed |= !lower;
    sonopod_status status = pool_status(&scratch);
    if (!status) {
        fill_kernel(self, tile, axes, part, size, matrix);
        /* The upper triangle by columns is the lower one by rows. */
        if (LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'U', size, matrix, size))
            status = FAIL(SONOPOD_BAD_FILE, "a tile's sources cannot be weighted");
    }
    for (int i = 0; !status && i < size * size; i++)
        lower[i] = (float)matrix[i];
    if (!status)
        axes->factors[part] = lower, axes->sizes[part] = size;
    pool_free(&scratch);
    return status;
}

static int used_rows(const float *rows, int size, int count)
{
    int64_t end = (int64_t)size * count;
    while (end > 0 && rows[end - 1] == 0)
        end--;
    return (int)((end + count - 1) / count);
}

/* Times the factors' transposes, or back. Empty rows at the end stay so, and need no factor. */
static sonopod_status weigh(const layout *self, int64_t tile, face_axes *axes, int count, int back,
                            float *rows)
{
    const int faces = tile_size(&self->tiles, tile);
    for (int part = LOADS; axes->weighting.floor > 0 && part <= MASSES; part++) {
        const int all = part == LOADS ? 3 * faces : faces, used = used_rows(rows, all, count);
        if (used > axes->sizes[part])
            TRY(factor(self, tile, axes, part, used > faces ? all : faces));
        if (used > 0)
            (back ? cblas_strsm : cblas_strmm)(CblasRowMajor, CblasLeft, CblasLower, CblasTrans,
                                               CblasNonUnit, used, count, 1, axes->factors[part],
                                               axes->sizes[part], rows, count);
        rows += (int64_t)all * count;
    }
    return SONOPOD_OK;
}

sonopod_status to_face_axes(const layout *self, int64_t tile, face_axes *axes, int count,
                            float *rows)
{
    reflect_loads(self, tile, NULL, tile_size(&self->tiles, tile), count, rows);
    reorder(axes->order, tile_size(&self->tiles, tile), count, 0, rows);
    return weigh(self, tile, axes, count, 0, rows);
}

sonopod_status from_face_axes(const layout *self, int64_t tile, face_axes *axes, int count,
                              float *rows)
{
    TRY(weigh(self, tile, axes, count, 1, rows));
    reorder(axes->order, tile_size(&self->tiles, tile), count, 1, rows);
    reflect_loads(self, tile, NULL, tile_size(&self->tiles, tile), count, rows);
    return SONOPOD_OK;
}

void to_pivot_axes(const layout *self, int64_t tile, const whitening *emitters, int count,
                   float *rows)
{
    reflect_loads(self, tile, emitters->pivots, emitters->rank, count, rows);
    reorder(NULL, emitters->rank, count, 0, rows);
}

void to_pivot_sources(const layout *self, int64_t tile, const whitening *emitters, int count,
                      float *rows)
{
    if (has_own_axes(self)) {
        reorder(NULL, emitters->rank, count, 1, rows);
        reflect_loads(self, tile, emitters->pivots, emitters->rank, count, rows);
    }
    unwhiten(emitters, rows, count);
}
