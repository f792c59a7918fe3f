#include "kernels/waves.h"

#include <string.h>

#include "kernels/fixed_paths.h"
#include "kernels/kernel.h"

#define LEAST_RADIUS 1e-7 /* of the sphere's */

void KERNEL(set_wave_point)(wave_points *self, int index, const double own[3])
{
    const double across = sqrt(own[0] * own[0] + own[1] * own[1]), radius = norm3(own);
    self->radius[index] = radius;
    self->polar[0][index] = radius > 0 ? own[2] / radius : 1;
    self->polar[1][index] = radius > 0 ? across / radius : 0;
    self->azimuth[0][index] = across > 0 ? own[0] / across : 1;
    self->azimuth[1][index] = across > 0 ? own[1] / across : 0;
}
CHOOSE_AT_LOAD(set_wave_point);

/* Legendre's functions of one order, normalised. Above order 0 they are over the polar sine. */
typedef struct {
    double now[PROJECTED], before[PROJECTED];
    double turn[2][PROJECTED]; /* the cosine and sine of m times the azimuth */
} legendre;

INLINE void put_harmonics(const wave_points *points, const legendre *terms, int64_t l, int64_t m,
                          int count, int slopes, float *restrict zonal)
{
    const double *cosine = points->polar[0], *sine = points->polar[1];
    const int64_t stride = (slopes ? 3 : 1) * (int64_t)count;
    const double degree = (double)l, order = (double)m,
                 lower = sqrt((double)((l * l - m * m) * (2 * l + 1)) / fabs(2 * degree - 1)),
                 zonal_slope = -sqrt(degree * (degree + 1) / 2);
    for (int i = 0; m == 0 && i < count; i++)
        zonal[i] = flushed(terms->now[i]);
    for (int i = 0; slopes && m == 0 && i < 2 * count; i++)
        zonal[count + i] = 0;
    for (int i = 0; slopes && m == 1 && i < count; i++)
        zonal[count + i] = flushed(zonal_slope * sine[i] * terms->now[i]);
    for (int64_t j = 0; m > 0 && j < 2; j++) {
        float *row = zonal + (2 * m - 1 + j) * stride;
        const double *turn = terms->turn[j], *other = terms->turn[1 - j], way = j ? order : -order;
        for (int i = 0; i < count; i++)
            row[i] = flushed(sine[i] * terms->now[i] * turn[i]);
        for (int i = 0; slopes && i < count; i++) {
            row[count + i] =
                flushed((degree * cosine[i] * terms->now[i] - lower * terms->before[i]) * turn[i]);
            row[2 * count + i] = flushed(way * terms->now[i] * other[i]);
        }
    }
}

INLINE void tabulate(const wave_part *part, const wave_points *points, int count, int slopes,
                     float *table)
{
    legendre terms;
    double first[PROJECTED]; /* of the degree m */
    for (int i = 0; i < count; i++)
        first[i] = 1 / sqrt(4 * M_PI), terms.turn[0][i] = 1, terms.turn[1][i] = 0;
    for (int64_t m = 0; m <= part->order; m++) {
        for (int i = 0; i < count; i++)
            terms.now[i] = first[i], terms.before[i] = 0;
        double lag = 0;
        for (int64_t l = m; l <= part->degree; l++) {
            put_harmonics(points, &terms, l, m, count, slopes,
                          table + harmonics_below(l, part->order) * (slopes ? 3 : 1) * count);
            const double square = (double)((l + 1) * (l + 1)),
                         gain = sqrt((4 * square - 1) / (square - (double)(m * m)));
            for (int i = 0; i < count; i++) {
                const double next =
                    gain * (points->polar[0][i] * terms.now[i] - lag * terms.before[i]);
                terms.before[i] = terms.now[i], terms.now[i] = next;
            }
            lag = 1 / gain;
        }
        const double gain = sqrt((double)(2 * m + 3) / (double)(m > 0 ? 2 * m + 2 : 1));
        for (int i = 0; i < count; i++) {
            const double cosine = terms.turn[0][i], sine = terms.turn[1][i],
                         next = first[i] * gain * (m > 0 ? points->polar[1][i] : 1);
            first[i] = next < 1e-100 ? 0 : next;
            terms.turn[0][i] = cosine * points->azimuth[0][i] - sine * points->azimuth[1][i];
            terms.turn[1][i] = sine * points->azimuth[0][i] + cosine * points->azimuth[1][i];
        }
    }
}

void KERNEL(tabulate_harmonics)(const wave_part *part, const wave_points *points, int slopes,
                                float *table)
{
    if (slopes)
        tabulate(part, points, PROJECTED, 1, table);
    else
        tabulate(part, points, HEARD, 0, table);
}
CHOOSE_AT_LOAD(tabulate_harmonics);

void KERNEL(mix_source)(const wave_chunk *chunk, const source_mix *mix, const float *terms,
                        int64_t stride, source_rows *restrict source, double scale,
                        double *restrict flux)
{
    bin_row plain[4], turn;
#pragma omp simd
    for (int i = 0; i < LANES; i++) {
        double cosine = 0, sine = 0;
        unit_circle(-chunk->wavenumber[i] * mix->downstream / (2 * M_PI), &cosine, &sine);
        turn.re[i] = (float)cosine, turn.im[i] = (float)sine;
    }
    for (int64_t term = 0; term < 4; term++)
        for (int64_t i = 0; i < LANES; i++) {
            plain[term].re[i] = terms[term * stride + 2 * i];
            plain[term].im[i] = terms[term * stride + 2 * i + 1];
        }
    for (int i = 0; i < LANES; i++)
        flux[i] += scale * plain->re[i], flux[LANES + i] += scale * plain->im[i];
    for (int j = 0; j < 4; j++) {
        bin_row *to = j ? source->dipole + j - 1 : &source->monopole;
        const float *w = mix->weights[j];
#pragma omp simd
        for (int i = 0; i < LANES; i++) {
            const float re = w[0] * plain[0].re[i] + w[1] * plain[1].re[i] + w[2] * plain[2].re[i] +
                             w[3] * plain[3].re[i],
                        im = w[0] * plain[0].im[i] + w[1] * plain[1].im[i] + w[2] * plain[2].im[i] +
                             w[3] * plain[3].im[i];
            to->re[i] = re * turn.re[i] - im * turn.im[i];
            to->im[i] = re * turn.im[i] + im * turn.re[i];
        }
    }
    for (int i = 0; i < LANES; i++) {
        const float k = (float)chunk->wavenumber[i], re = source->monopole.re[i];
        source->monopole.re[i] = -k * source->monopole.im[i], source->monopole.im[i] = k * re;
    }
}
CHOOSE_AT_LOAD(mix_source);

/* sums[j] = the sum over i of weights[j][i] rows[i], where i runs over [3][PROJECTED] but for the
 * points from `count` on. */
INLINE void mix_rows(const float *weights, const bin_row *rows, int64_t count,
                     bin_row sums[SIDE_BY_SIDE])
{
    enum { ALL = 3 * PROJECTED };
    for (int l = 0; l < LANES; l += FLOATS) {
        floats re[SIDE_BY_SIDE] = {0}, im[SIDE_BY_SIDE] = {0};
        for (int64_t first = 0; first < ALL; first += PROJECTED)
            for (int64_t i = first; i < first + count; i++) {
#pragma GCC unroll 6
                for (int64_t j = 0; j < SIDE_BY_SIDE; j++) {
                    re[j] += weights[j * ALL + i] * FLOATS_AT(rows[i].re[l]);
                    im[j] += weights[j * ALL + i] * FLOATS_AT(rows[i].im[l]);
                }
            }
#pragma GCC unroll 6
        for (int j = 0; j < SIDE_BY_SIDE; j++)
            FLOATS_AT(sums[j].re[l]) = re[j], FLOATS_AT(sums[j].im[l]) = im[j];
    }
}

/* j_l(k r) |H_l(k sphere)| up to one above the chunk's degree, by Miller's downward recurrence.
 * `falls` are the ratios' sizes. Near the centre it starts lower, or it would overflow. */
static void find_bessels(const wave_chunk *chunk, double (*falls)[LANES], double radius,
                         double sphere, float (*bessels)[PROJECTED][LANES], int source)
{
    const int64_t top =
        (int64_t)fmin((double)(chunk->degree + MILLER_LEAD), 1000 / log(3 * sphere / radius));
    double values[MOST_DEGREE + MILLER_LEAD + 2][LANES], inverse[LANES], scale[LANES];
    for (int i = 0; i < LANES; i++) {
        inverse[i] = 1 / (chunk->wavenumber[i] * radius);
        values[top][i] = 1e-280, values[top + 1][i] = 0;
    }
    for (int64_t l = top; l > 0; l--) {
#pragma omp simd
        for (int i = 0; i < LANES; i++)
            values[l - 1][i] = falls[l][i] * ((double)(2 * l + 1) * inverse[i] * values[l][i] -
                                              falls[l + 1][i] * values[l + 1][i]);
    }
#pragma omp simd
    for (int i = 0; i < LANES; i++) {
        double cosine = 0, sine = 0;
        unit_circle(chunk->wavenumber[i] * radius / (2 * M_PI), &cosine, &sine);
        const double zeroth = sine * inverse[i], first = (zeroth - cosine) * inverse[i];
        const int by_first = inverse[i] < 1 && fabs(first) > fabs(zeroth);
        scale[i] =
            (by_first ? first : zeroth) / (by_first ? falls[1][i] * values[1][i] : values[0][i]);
    }
    for (int64_t l = 0; l <= chunk->degree + 1; l++) {
#pragma omp simd
        for (int i = 0; i < LANES; i++)
            bessels[l][source][i] = l <= top ? flushed(scale[i] * values[l][i]) : 0;
    }
}

/* What multiplies a harmonic of degree l, and its two slopes: weighted [3][PROJECTED]. */
static void weigh_sources(const projection *job, const source_rows *sources, int64_t l,
                          const float *inverse, const float *fall, bin_row *restrict weighted)
{
    for (int e = 0; e < job->count; e++) {
        const source_rows *own = sources + e;
        bin_row *to = weighted + e, *polar = to + PROJECTED, *azimuthal = polar + PROJECTED;
#pragma omp simd
        for (int i = 0; i < LANES; i++) {
            const float value = job->bessels[l][e][i], over = value * inverse[e],
                        slope = (float)l * over - fall[i] * job->bessels[l + 1][e][i];
            to->re[i] = value * own->monopole.re[i] + slope * own->dipole[0].re[i];
            to->im[i] = value * own->monopole.im[i] + slope * own->dipole[0].im[i];
            polar->re[i] = over * own->dipole[1].re[i], polar->im[i] = over * own->dipole[1].im[i];
            azimuthal->re[i] = over * own->dipole[2].re[i];
            azimuthal->im[i] = over * own->dipole[2].im[i];
        }
    }
}

void KERNEL(project_sources)(const wave_bins *bins, const wave_chunk *chunk, const projection *job,
                             const source_rows *sources, double *totals)
{
    const wave_part *part = bins->part;
    double falls[MOST_DEGREE + MILLER_LEAD + 2][LANES] = {{0}};
    float inverse[PROJECTED], fall[LANES];
    for (int64_t l = 0; l <= chunk->degree + MILLER_LEAD + 1; l++) {
#pragma omp simd
        for (int i = 0; i < LANES; i++)
            falls[l][i] = sqrt(chunk->ratios[l][0][i] * chunk->ratios[l][0][i] +
                               chunk->ratios[l][1][i] * chunk->ratios[l][1][i]);
    }
    for (int e = 0; e < job->count; e++) {
        const double radius = fmax(job->points->radius[e], LEAST_RADIUS * part->sphere);
        inverse[e] = (float)(1 / radius);
        find_bessels(chunk, falls, radius, part->sphere, job->bessels, e);
    }
    _Alignas(64) bin_row weighted[3 * PROJECTED] = {0}, sums[SIDE_BY_SIDE];
    for (int64_t l = 0; l <= chunk->degree; l++) {
        for (int i = 0; i < LANES; i++)
            fall[i] = flushed(chunk->wavenumber[i] * part->sphere * falls[l + 1][i]) /
                      (float)part->sphere;
        weigh_sources(job, sources, l, inverse, fall, weighted);
        const int64_t first = harmonics_below(l, part->order),
                      end = first + 2 * min64(l, chunk->order) + 1;
        for (int64_t row = first; row < end; row += SIDE_BY_SIDE) {
            mix_rows(job->table + row * 3 * PROJECTED, weighted, job->count, sums);
            for (int64_t j = 0; j < min64(SIDE_BY_SIDE, end - row); j++)
                move_sum(sums + j, totals + (chunk->first + row + j) * 2 * LANES);
        }
    }
}
CHOOSE_AT_LOAD(project_sources);
