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
    const double step = bins->bin_step, delay = listeners->delay[point],
                 factor = listeners->factor[point];
    double re[LANES], im[LANES];
#pragma omp simd
    for (int i = 0; i < LANES; i++) {
        unit_circle(-(first + i * step) * delay, re + i, im + i);
        re[i] *= factor, im[i] *= factor;
    }
#pragma omp simd
    for (int i = 0; i < LANES; i++) {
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

/* The size of U_l: gains [degree + 1]. */
static void find_gains(const hankel_step *steps, int64_t degree, float nearness,
                       float (*gains)[LANES])
{
    _Alignas(64) bin_row U[2] = {0};
    for (int i = 0; i < LANES; i++)
        U[0].re[i] = U[1].re[i] = 1;
    for (int64_t l = 0; l <= degree; l++) {
        bin_row *own = U + l % 2;
#pragma omp simd
        for (int i = 0; i < LANES; i++) {
            const float size = size_at(own, i), kept = size < (float)NEGLIGIBLE ? 0 : 1;
            gains[l][i] = kept * size;
            own->re[i] *= kept, own->im[i] *= kept;
        }
        sum_down(&none, &steps[l].up, nearness, own, &steps[l].down, U + 1 - l % 2);
    }
}

/* Lists all that are not silent, and finds the rounding of the largest term far away. */
static void list_waves(const wave_bins *bins, const wave_spectrum *spectra, int64_t c,
                       heard_chunk *to, float rounding[LANES])
{
    _Alignas(64) float gains[MOST_DEGREE + 1][LANES], largest[LANES] = {0};
    const wave_chunk *chunk = bins->chunk + c;
    find_gains(to->steps, chunk->degree, 0, gains);
    for (int64_t l = 0, count = 0; l <= chunk->degree; to->below[++l] = count) {
        const int64_t first = harmonics_below(l, bins->part->order);
        for (int64_t h = first; h <= first + 2 * min64(l, chunk->order); h++) {
            if (!spectra[h].rows)
                continue;
            const bin_row *row = spectra[h].rows + (c - spectra[h].first);
            to->waves[count++] = (heard_wave){row, h};
#pragma omp simd
            for (int i = 0; i < LANES; i++)
                largest[i] = larger(largest[i], gains[l][i] * size_at(row, i));
        }
    }
    for (int i = 0; i < LANES; i++)
        rounding[i] = FLT_EPSILON / 2 * largest[i];
}

void KERNEL(choose_waves)(const wave_bins *bins, const wave_spectrum *spectra, int64_t c,
                          float nearness, heard_chunk *chosen)
{
    _Alignas(64) float gains[MOST_DEGREE + 1][LANES], rounding[LANES];
    const wave_chunk *chunk = bins->chunk + c;
    const bin_row *flux = spectra[part_rows(bins->part) - 1].rows;
    chosen->flux = flux ? flux + c : &none;
    chosen->degree = -1;
    find_steps(bins->part, chunk, chosen->steps);
    list_waves(bins, spectra, c, chosen, rounding);
    find_gains(chosen->steps, chunk->degree, nearness, gains);
    for (int64_t l = 0, w = 0, kept = 0; l <= chunk->degree; chosen->below[++l] = kept)
        for (; w < chosen->below[l + 1]; w++) {
            const heard_wave wave = chosen->waves[kept] = chosen->waves[w];
            int matters = 0;
#pragma omp simd reduction(| : matters)
            for (int i = 0; i < LANES; i++)
                matters |= !(gains[l][i] * size_at(wave.row, i) <= rounding[i]);
            kept += matters;
            chosen->degree = matters ? l : chosen->degree;
        }
}
CHOOSE_AT_LOAD(choose_waves);

/* The waves of one degree, each times its harmonic at some points. */
INLINE void sum_orders(const heard_wave *first, const heard_wave *end, const float *table,
                       bin_row sums[ABREAST])
{
    for (int l = 0; l < LANES; l += FLOATS) {
        floats re[ABREAST], im[ABREAST];
#pragma GCC unroll 12
        for (int j = 0; j < ABREAST; j++)
            re[j] = im[j] = (floats){0};
        for (const heard_wave *wave = first; wave < end; wave++) {
            const bin_row *row = wave->row;
            const float *weights = table + wave->harmonic * HEARD;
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

void KERNEL(hear_waves)(const wave_bins *bins, const heard_chunk *chunks,
                        const wave_listeners *listeners)
{
    for (int64_t c = 0; c < bins->chunks; c++) {
        const heard_chunk *chunk = chunks + c;
        const hankel_step *steps = chunk->steps;
        for (int point = 0; point < listeners->count; point += ABREAST) {
            _Alignas(64) bin_row terms[ABREAST], sums[2][ABREAST] = {0};
            const int count = (int)min64(ABREAST, listeners->count - point);
            for (int64_t l = chunk->degree; l >= 0; l--) {
                sum_orders(chunk->waves + chunk->below[l], chunk->waves + chunk->below[l + 1],
                           listeners->table + point, terms);
                const hankel_step step = {steps[l].up, steps[l + 1].down};
                for (int j = 0; j < count; j++)
                    sum_down(terms + j, &step.up, listeners->nearness[point + j],
                             &sums[1 - l % 2][j], &step.down, &sums[l % 2][j]);
            }
            for (int j = 0; j < count; j++) {
                sum_down(&sums[0][j], &none, 0, &none, &steps->down, &sums[1][j]);
                add_delayed(bins, c, listeners, point + j, &sums[1][j], chunk->flux);
            }
        }
    }
}
CHOOSE_AT_LOAD(hear_waves);
