/* A strip of columns, one register wide, goes through all steps while it is in the nearest cache.
 */
#include "kernels/bands.h"

#include "kernels/kernel.h"
#include "kernels/registers.h"

#define INLINE static inline __attribute__((always_inline))

enum { HEIGHT = FLOATS == 16 ? 5 : 2 }; /* rows that are summed in registers */

typedef int32_t flags __attribute__((vector_size(REGISTER_BYTES)));
typedef struct {
    floats term[4];
} terms;

typedef struct {
    float *at;             /* its first row */
    int64_t stride, width; /* `width` is at most FLOATS */
    int64_t whole_rows;    /* in which a whole register stays within the array */
    flags inside;
} strip;

INLINE floats load_row(const strip *self, int64_t row)
{
    const float *from = self->at + row * self->stride;
    if (row < self->whole_rows)
        return (floats)((flags) * (const floats *)from & self->inside);
    floats some = {0};
    for (int64_t i = 0; i < self->width; i++)
        some[i] = from[i];
    return some;
}

INLINE void store_row(const strip *self, int64_t row, floats values)
{
    float *to = self->at + row * self->stride;
    if (self->width == FLOATS)
        FLOATS_AT(*to) = values;
    else if (row < self->whole_rows)
        FLOATS_AT(*to) =
            (floats)(((flags)values & self->inside) | ((flags)FLOATS_AT(*to) & ~self->inside));
    else
        for (int64_t i = 0; i < self->width; i++)
            to[i] = values[i];
}

INLINE terms times_transposed(const float matrix[4][4], terms x)
{
    terms y;
#pragma GCC unroll 4
    for (int t = 0; t < 4; t++)
        y.term[t] = matrix[0][t] * x.term[0] + matrix[1][t] * x.term[1] + matrix[2][t] * x.term[2] +
                    matrix[3][t] * x.term[3];
    return y;
}

INLINE void add_multiple(terms *sum, float factor, const terms *x)
{
#pragma GCC unroll 4
    for (int t = 0; t < 4; t++)
        sum->term[t] += factor * x->term[t];
}

INLINE int is_heard(terms x)
{
    const flags any = (flags)x.term[0] | (flags)x.term[1] | (flags)x.term[2] | (flags)x.term[3];
    int32_t bits = 0;
    for (int i = 0; i < FLOATS; i++)
        bits |= any[i];
    return (bits & INT32_MAX) != 0;
}

/* Returns how many shapes are heard. */
static int64_t take_strip(const band_transform *self, const strip *from, terms *x)
{
    for (int64_t i = 0; i < self->rank; i++) {
        terms coded;
#pragma GCC unroll 4
        for (int t = 0; t < 4; t++)
            coded.term[t] = load_row(from, t * self->rank + i);
        x[i] = times_transposed(self->mixture, coded);
    }
    int64_t heard = self->rank;
    while (heard > 0 && !is_heard(x[heard - 1]))
        heard--;
    return heard;
}

/* Divides by the transposed factor, from the last row up. */
static void solve(triangle_view C, int64_t heard, terms *x)
{
    for (int64_t top = heard - 1; top >= 0; top -= HEIGHT) {
        terms sums[HEIGHT];
        const float *column[HEIGHT];
#pragma GCC unroll 5
        for (int r = 0; r < HEIGHT; r++)
            sums[r] = x[max64(top - r, 0)], column[r] = C.at + max64(top - r, 0) * C.along;
        for (int64_t j = heard - 1; j > top; j--) {
#pragma GCC unroll 5
            for (int r = 0; r < HEIGHT; r++)
                add_multiple(sums + r, -column[r][j * C.down], x + j);
        }
#pragma GCC unroll 5
        for (int r = 0; r < HEIGHT; r++) {
            if (r > top)
                break;
            const float inverse = 1 / column[r][(top - r) * C.down];
#pragma GCC unroll 4
            for (int t = 0; t < 4; t++)
                sums[r].term[t] *= inverse;
            x[top - r] = sums[r];
#pragma GCC unroll 5
            for (int later = r + 1; later < HEIGHT; later++)
                add_multiple(sums + later, -column[later][(top - r) * C.down], sums + r);
        }
    }
}

/* Sums the shapes, whose diagonal is 1. Those that are not heard are zero. */
static void give_strip(const band_transform *self, int64_t heard, const terms *x, floats loading,
                       const strip *to)
{
    const triangle_view S = self->shapes;
    const int64_t last = self->rank - 1;
    for (int64_t first = 0; first <= last; first += HEIGHT) {
        terms sums[HEIGHT];
        const float *row[HEIGHT];
#pragma GCC unroll 5
        for (int r = 0; r < HEIGHT; r++)
            sums[r] = x[min64(first + r, last)], row[r] = S.at + min64(first + r, last) * S.down;
        for (int64_t j = 0; j < min64(first, heard); j++) {
#pragma GCC unroll 5
            for (int r = 0; r < HEIGHT; r++)
                add_multiple(sums + r, row[r][j * S.along], x + j);
        }
#pragma GCC unroll 5
        for (int r = 0; r < HEIGHT; r++) {
            if (first + r > last)
                break;
#pragma GCC unroll 5
            for (int64_t j = 0; j < r; j++)
                add_multiple(sums + r, row[r][(first + j) * S.along], x + first + j);
            const terms source =
                times_transposed((const float(*)[4])self->axes[first + r], sums[r]);
#pragma GCC unroll 4
            for (int t = 0; t < 4; t++)
                store_row(to, 4 * (first + r) + t, t ? loading * source.term[t] : source.term[t]);
        }
    }
}

void KERNEL(undo_band)(const band_transform *self, int64_t columns, int64_t first, int64_t end,
                       float *series)
{
    terms *x = (terms *)self->work;
    flags lanes = {0};
    for (int i = 0; i < FLOATS; i++)
        lanes[i] = i;
    for (; first < end; first += FLOATS) {
        strip part = {series + first, columns, min64(FLOATS, end - first),
                      .whole_rows =
                          (4 * self->rank * columns - first - FLOATS + columns) / columns};
        part.inside = lanes < (int32_t)part.width;
        const int64_t heard = take_strip(self, &part, x);
        solve(self->factor, heard, x);
        if (heard > 0)
            give_strip(self, heard, x, *(const floats *)(self->loading + first), &part);
    }
}
CHOOSE_AT_LOAD(undo_band);
