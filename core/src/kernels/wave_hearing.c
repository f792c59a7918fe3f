#include "kernels/wave_hearing.h"

#include <float.h>

#include "kernels/fixed_paths.h"
#include "kernels/kernel.h"

enum { ABREAST = FLOATS == 16 ? 12 : 6 }; /* points that share each row of bins */

static const bin_row none;

void KERNEL(split_spectrum)(const float *spectrum, int64_t chunks, bin_row *restrict rows)
{
    for (int64_t c = 0; c < chunks; c++, spectrum += 2LL * LANES)
#pragma omp simd
        for (int64_t i = 0; i < LANES; i++)
            rows[c].re[i] = spectrum[2 * i], rows[c].im[i] = spectrum[2 * i + 1];
}
CHOOSE_AT_LOAD(split_spectrum);

INLINE float size_at(const bin_row *row, int lane)
{
    return fabsf(row->re[lane]) + fabsf(row->im[lane]);
}

INLINE float larger(float a, float b)
{
    return a > b ? a : b;
}

void KERNEL(measure_waves)(const part_waves *part)
{
    const int64_t chunks = part->bins.chunks;
    for (int64_t l = 0; l <= part->bins.part->degree; l++)
        for (int64_t w = part->below[l]; w < part->below[l + 1]; w++) {
            const wave_spectrum wave = part->waves[w];
            for (int64_t c = wave.first; c < chunks; c++) {
                float *sizes = part->sizes[l * chunks + c];
#pragma omp simd
                for (int i = 0; i < LANES; i++)
                    sizes[i] = larger(sizes[i], size_at(wave.rows + c - wave.first, i));
            }
        }
}
CHOOSE_AT_LOAD(measure_waves);

/* H_l(k R) / H_l(k sphere) is U_l, with U_(l+1) = up_l (sphere / R) U_l - down_l U_(l-1). */
typedef struct {
    bin_row up, down;
} hankel_step;

static void find_steps(const wave_part *part, const wave_chunk *chunk, hankel_step *steps)
{
    double inverse[LANES];
    for (int i = 0; i < LANES; i++)
        inverse[i] = 1 / (chunk->wavenumber[i] * part->sphere);
    for (int64_t l = 0; l <= chunk->degree + 1; l++) {
        double(*own)[LANES] = chunk->ratios[l], (*next)[LANES] = chunk->ratios[l + 1];
#pragma omp simd
        for (int i = 0; i < LANES; i++) {
            const double gain = (double)(2 * l + 1) * inverse[i];
            steps[l].up.re[i] = flushed(gain * next[0][i]);
            steps[l].up.im[i] = flushed(gain * next[1][i]);
            steps[l].down.re[i] = flushed(own[0][i] * next[0][i] - own[1][i] * next[1][i]);
            steps[l].down.im[i] = flushed(own[0][i] * next[1][i] + own[1][i] * next[0][i]);
        }
    }
}

/* A step of Clenshaw's sum: `older` becomes term + up nearness newer - down older. */
INLINE void sum_down(const bin_row *term, const bin_row *up, float nearness, const bin_row *newer,
                     const bin_row *down, bin_row *restrict older)
{
#pragma omp simd
    for (int i = 0; i < LANES; i++) {
        const float re = older->re[i], im = older->im[i];
        older->re[i] = term->re[i] +
                       nearness * (up->re[i] * newer->re[i] - up->im[i] * newer->im[i]) -
                       down->re[i] * re + down->im[i] * im;
        older->im[i] = term->im[i] +
                       nearness * (up->re[i] * newer->im[i] + up->im[i] * newer->re[i]) -
                       down->re[i] * im - down->im[i] * re;
    }
}

static void add_delayed(const wave_bins *bins, int64_t c, const wave_listeners *listeners,
                        int point, const bin_row *pressure, const bin_row *flux)
{
    const double *k = bins->chunk[c].wavenumber,
                 first = bins->first_bin + (double)(c * LANES) * bins->bin_step;
    double *restrict whole = listeners->totals[point] + c * 2 * LANES;
    double re[LANES], im[LANES];
#pragma omp simd
    for (int i = 0; i < LANES; i++) {
        unit_circle(-(first + i * bins->bin_step) * listeners->delay[point], re + i, im + i);
        re[i] *= listeners->factor[point], im[i] *= listeners->factor[point];
        whole[i] += re[i] * pressure->re[i] - im[i] * pressure->im[i];
        whole[LANES + i] += re[i] * pressure->im[i] + im[i] * pressure->re[i];
    }
    if (listeners->signals == 1)
        return;
    double *restrict thickness = whole + bins->chunks * 2 * LANES;
#pragma omp simd
    for (int i = 0; i < LANES; i++) {
        const double far = k[i] * listeners->flux_far[point], near = listeners->flux_near[point],
                     real = near * flux->re[i] - far * flux->im[i],
                     imaginary = near * flux->im[i] + far * flux->re[i];
        thickness[i] += re[i] * real - im[i] * imaginary;
        thickness[LANES + i] += re[i] * imaginary + im[i] * real;
    }
}

/* How loud each degree is at this nearness: heard [degrees]. */
static void weigh_degrees(const part_waves *part, int64_t c, const hankel_step *steps,
                          float nearness, float (*heard)[LANES])
{
    bin_row U[2] = {0};
    for (int i = 0; i < LANES; i++)
        U[0].re[i] = U[1].re[i] = 1;
    for (int64_t l = 0; l <= part->bins.chunk[c].degree; l++) {
        bin_row *own = U + l % 2;
#pragma omp simd
        for (int i = 0; i < LANES; i++) {
            const float size = size_at(own, i), kept = size < NEGLIGIBLE * NEGLIGIBLE ? 0 : 1;
            heard[l][i] = kept * size * part->sizes[l * part->bins.chunks + c][i];
            own->re[i] *= kept, own->im[i] *= kept;
        }
        sum_down(&none, &steps[l].up, nearness, own, &steps[l].down, U + 1 - l % 2);
    }
}

/* High degrees die out away from the sphere. Those after this one are lost in the rounding of the
 * largest term, at any distance from the nearest point's on. */
static int64_t highest_heard(const part_waves *part, int64_t c, const hankel_step *steps,
                             float nearness)
{
    float heard[MOST_DEGREE + 1][LANES], least[LANES] = {0};
    int64_t degree = part->bins.chunk[c].degree;
    weigh_degrees(part, c, steps, 0, heard);
    for (int64_t l = 0; l <= degree; l++)
#pragma omp simd
        for (int i = 0; i < LANES; i++)
            least[i] = larger(least[i], FLT_EPSILON / 2 * heard[l][i]);
    weigh_degrees(part, c, steps, nearness, heard);
    for (; degree >= 0; degree--) {
        int matters = 0;
        for (int i = 0; i < LANES; i++)
            matters |= !(heard[degree][i] <= least[i]);
        if (matters)
            break;
    }
    return degree;
}

/* The waves of one degree, each times its harmonic at some points. */
INLINE void sum_orders(const wave_spectrum *first, const wave_spectrum *end, int64_t c,
                       const float *table, bin_row sums[ABREAST])
{
    for (int l = 0; l < LANES; l += FLOATS) {
        floats re[ABREAST], im[ABREAST];
#pragma GCC unroll 12
        for (int j = 0; j < ABREAST; j++)
            re[j] = im[j] = (floats){0};
        for (const wave_spectrum *wave = first; wave < end && wave->first <= c; wave++) {
            const bin_row *row = wave->rows + (c - wave->first);
            const float *weights = table + (int64_t)wave->harmonic * HEARD;
            __builtin_prefetch(row[1].re, 0, 2);
            __builtin_prefetch(row[1].im, 0, 2);
#pragma GCC unroll 12
            for (int j = 0; j < ABREAST; j++) {
                re[j] += weights[j] * FLOATS_AT(row->re[l]);
                im[j] += weights[j] * FLOATS_AT(row->im[l]);
            }
        }
#pragma GCC unroll 12
        for (int j = 0; j < ABREAST; j++)
            FLOATS_AT(sums[j].re[l]) = re[j], FLOATS_AT(sums[j].im[l]) = im[j];
    }
}

void KERNEL(hear_waves)(const part_waves *part, const wave_listeners *listeners)
{
    _Alignas(64) hankel_step steps[MOST_DEGREE + 2] = {0};
    float nearness = 0;
    for (int point = 0; point < listeners->count; point++)
        nearness = larger(nearness, listeners->nearness[point]);
    for (int64_t c = 0; c < part->bins.chunks; c++) {
        find_steps(part->bins.part, part->bins.chunk + c, steps);
        const int64_t degree = highest_heard(part, c, steps, nearness);
        for (int point = 0; point < listeners->count; point += ABREAST) {
            _Alignas(64) bin_row terms[ABREAST], sums[2][ABREAST] = {0};
            const int count = (int)min64(ABREAST, listeners->count - point);
            for (int64_t l = degree; l >= 0; l--) {
                sum_orders(part->waves + part->below[l], part->waves + part->below[l + 1], c,
                           listeners->table + point, terms);
                const hankel_step step = {steps[l].up, steps[l + 1].down};
                for (int j = 0; j < count; j++)
                    sum_down(terms + j, &step.up, listeners->nearness[point + j],
                             &sums[1 - l % 2][j], &step.down, &sums[l % 2][j]);
            }
            for (int j = 0; j < count; j++) {
                sum_down(&sums[0][j], &none, 0, &none, &steps->down, &sums[1][j]);
                add_delayed(&part->bins, c, listeners, point + j, &sums[1][j],
                            part->flux.rows ? part->flux.rows + c : &none);
            }
        }
    }
}
CHOOSE_AT_LOAD(hear_waves);
