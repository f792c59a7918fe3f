/* With AVX-512 the product is done here, and otherwise by BLAS. OpenBLAS's sgemm is as fast where
 * it uses AVX-512 too. Where it is held to AVX2, as by OPENBLAS_CORETYPE=Haswell, `compress` of a
 * jet at full band takes 30% longer with it, and `fwh` at four observers 15%. */
#include "kernels/product.h"

#include <cblas.h>

#include "kernels/kernel.h"
#include "kernels/registers.h"
#include "kernels/transpose.h"

#ifdef __AVX512F__
#include <immintrin.h>

enum {
    HEIGHT = 8,
    REGISTERS = 3,
    WIDTH = REGISTERS * FLOATS, /* the part of C that is summed in registers */
    DEPTH = 64,   /* rows of B that are copied side by side; longer sums would round more */
    DIAGONAL = 32 /* the side of a triangle's blocks */
};

/* Up to WIDTH columns of C, and up to DEPTH terms of their sums. */
typedef struct {
    int rows, columns, depth;
    float sign;
    int keeps; /* C is added to */
    float *C;
    int64_t stride;
} block;

static matrix_view from_entry(matrix_view M, int64_t i, int64_t j)
{
    M.at += M.transposed ? j * M.stride + i : i * M.stride + j;
    return M;
}

static inline __mmask16 used_lanes(const block *self, int64_t r)
{
    return (__mmask16)((1U << min64(self->columns - r * FLOATS, FLOATS)) - 1);
}

/* A is read where it is: copying it would take as long as a product with a few dozen columns. */
static inline __attribute__((always_inline)) void multiply_tile(const block *self, matrix_view A,
                                                                const __m512 *restrict strip,
                                                                int registers, int first)
{
    const int height = (int)min64(HEIGHT, self->rows - first);
    const int64_t along = A.transposed ? A.stride : 1;
    const float *from[HEIGHT];
    float *C = self->C + first * self->stride;
    __m512 sums[HEIGHT][REGISTERS];
#pragma GCC unroll 8
    for (int i = 0; i < HEIGHT; i++) {
        const int row = i < height ? i : 0;
        from[i] = from_entry(A, first + row, 0).at;
        for (int64_t r = 0; r < registers; r++) {
            __builtin_prefetch(C + row * self->stride + r * FLOATS, 1);
            sums[i][r] = *from[i] * strip[r];
        }
    }
    for (int64_t k = 1; k < self->depth; k++) {
#pragma GCC unroll 8
        for (int i = 0; i < HEIGHT; i++)
            for (int r = 0; r < registers; r++)
                sums[i][r] += from[i][k * along] * strip[k * registers + r];
    }
#pragma GCC unroll 8
    for (int i = 0; i < HEIGHT; i++)
        for (int64_t r = 0; i < height && r < registers; r++) {
            float *to = C + i * self->stride + r * FLOATS;
            const __m512 old = _mm512_maskz_loadu_ps(self->keeps ? used_lanes(self, r) : 0, to);
            _mm512_mask_storeu_ps(to, used_lanes(self, r), old + self->sign * sums[i][r]);
        }
}

/* B is copied first, so it may be C. */
static inline __attribute__((always_inline)) void multiply_strip(const block *self, matrix_view A,
                                                                 matrix_view B, int registers)
{
    __m512 strip[DEPTH * REGISTERS];
    for (int64_t k = 0; B.transposed && k < self->depth; k++)
        strip[(k + 1) * registers - 1] = _mm512_setzero_ps();
    if (B.transposed)
        transpose(B.at, B.stride, self->columns, self->depth, (float *)strip,
                  (int64_t)registers * FLOATS);
    for (int64_t k = 0; !B.transposed && k < self->depth; k++)
        for (int64_t r = 0; r < registers; r++)
            strip[k * registers + r] =
                _mm512_maskz_loadu_ps(used_lanes(self, r), B.at + k * B.stride + r * FLOATS);
    for (int first = 0; first < self->rows; first += HEIGHT)
        multiply_tile(self, A, strip, registers, first);
}

/* Sums of one register's width are slow, so the last two strips share their columns. */
static void multiply_block(block part, int columns, matrix_view A, matrix_view B)
{
    for (int at = 0; at < columns; at += part.columns, part.C += part.columns) {
        const int left = columns - at;
        part.columns = left <= WIDTH ? left : left <= WIDTH + FLOATS ? 2 * FLOATS : WIDTH;
        if (part.columns > 2 * FLOATS)
            multiply_strip(&part, A, from_entry(B, 0, at), 3);
        else if (part.columns > FLOATS)
            multiply_strip(&part, A, from_entry(B, 0, at), 2);
        else
            multiply_strip(&part, A, from_entry(B, 0, at), 1);
    }
}
#endif

void KERNEL(product)(int rows, int columns, int inner, matrix_view A, matrix_view B,
                     product_use use, float *C, int64_t stride)
{
    const float sign = use == TAKE_FROM_C ? -1 : 1;
#ifdef __AVX512F__
    for (int k = 0; k < inner; k += DEPTH)
        multiply_block(
            (block){rows, 0, (int)min64(DEPTH, inner - k), sign, use != SET_C || k > 0, C, stride},
            columns, from_entry(A, 0, k), from_entry(B, k, 0));
    if (inner > 0)
        return;
#endif
    cblas_sgemm(CblasRowMajor, A.transposed ? CblasTrans : CblasNoTrans,
                B.transposed ? CblasTrans : CblasNoTrans, rows, columns, inner, sign, A.at,
                (int)A.stride, B.at, (int)B.stride, use != SET_C, C, (int)stride);
}
CHOOSE_AT_LOAD(product);

void KERNEL(triangle_product)(int size, int columns, matrix_view T, int upper, float *rows)
{
#ifdef __AVX512F__
    /* Each block of rows is replaced once the others are done with it. */
    for (int done = 0; done < size; done += DIAGONAL) {
        const int count = (int)min64(DIAGONAL, size - done),
                  first = upper ? done : size - done - count, others = upper ? first + count : 0;
        float diagonal[DIAGONAL][DIAGONAL] = {{0}}, *own = rows + (int64_t)first * columns;
        for (int i = 0; i < count; i++)
            for (int j = upper ? i : 0; j < (upper ? count : i + 1); j++)
                diagonal[i][j] = *from_entry(T, first + i, first + j).at;
        multiply_block((block){count, 0, count, 1, 0, own, columns}, columns,
                       (matrix_view){*diagonal, DIAGONAL, 0}, (matrix_view){own, columns, 0});
        if (done + count < size)
            KERNEL(product)
        (count, columns, size - done - count, from_entry(T, first, others),
         (matrix_view){rows + (int64_t)others * columns, columns, 0}, ADD_TO_C, own, columns);
    }
#else
    cblas_strmm(CblasRowMajor, CblasLeft, upper != T.transposed ? CblasUpper : CblasLower,
                T.transposed ? CblasTrans : CblasNoTrans, CblasNonUnit, size, columns, 1, T.at,
                (int)T.stride, rows, columns);
#endif
}
CHOOSE_AT_LOAD(triangle_product);
