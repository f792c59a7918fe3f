#include "waves/projection.h"

wave_sum wave_sum_create(pool *memory, const wave_bins *bins, const green_function *green,
                         double step, double *totals)
{
    wave_sum self = {bins,
                     green,
                     step,
                     .table =
                         NEW(memory, (part_rows(bins->part) + SIDE_BY_SIDE) * 3 * PROJECTED, float),
                     .bessels = pool_alloc(memory, bins->part->degree + 2, sizeof *self.bessels),
                     .sources = NEW(memory, PROJECTED, source_rows)};
    self.totals = totals;
    return self;
}

/* In a flow the monopole is q - M.L and the dipole L - M q, as in green.h. */
static source_mix place_source(const wave_sum *self, const double xyz[3], int index,
                               wave_points *points)
{
    const wave_part *part = self->bins->part;
    const double *mach = self->green->mach;
    double offset[3], own[3];
    subtract3(xyz, part->centre, offset);
    to_part_axes(part, self->green, offset, own);
    set_wave_point(points, index, own);
    const double cosine = points->polar[0][index], sine = points->polar[1][index],
                 x = points->azimuth[0][index], y = points->azimuth[1][index];
    const double ways[3][3] = {
        {sine * x, sine * y, cosine}, {cosine * x, cosine * y, -sine}, {-y, x}};
    source_mix mix = {.downstream = dot3(mach, offset)};
    for (int term = 0; term < 4; term++) {
        double dipole[3] = {term == 1, term == 2, term == 3};
        add_scaled3(dipole, -(term == 0), mach, dipole);
        to_part_axes(part, self->green, dipole, own);
        mix.weights[0][term] = term == 0 ? 1 : (float)-mach[term - 1];
        for (int k = 0; k < 3; k++)
            mix.weights[1 + k][term] = (float)dot3(ways[k], own);
    }
    return mix;
}

void wave_sum_add(const wave_sum *self, int64_t count, const double *xyz,
                  const fftwf_complex *spectra, int64_t stride)
{
    const wave_bins *bins = self->bins;
    const double scale = flux_scale(self->green, self->step);
    for (int64_t first = 0; first < count; first += PROJECTED) {
        wave_points points = {0};
        source_mix mixes[PROJECTED];
        const projection job = {&points, (int)min64(PROJECTED, count - first), self->table,
                                self->bessels};
        for (int e = 0; e < job.count; e++)
            mixes[e] = place_source(self, xyz + 3 * (first + e), e, &points);
        tabulate_harmonics(bins->part, &points, 1, self->table);
        for (int64_t c = 0; c < bins->chunks; c++) {
            const wave_chunk *chunk = bins->chunk + c;
            for (int e = 0; e < job.count; e++)
                mix_source(chunk, mixes + e,
                           (const float *)(spectra + 4 * (first + e) * stride + c * LANES),
                           2 * stride, self->sources + e, scale,
                           self->totals + flux_row(bins, chunk) * 2 * LANES);
            project_sources(bins, chunk, &job, self->sources, self->totals);
        }
    }
}

void find_phases(const wave_bins *bins, fftw_complex *phases)
{
    const int64_t count = bins->chunks * LANES;
    for (int64_t b = 0; b < count; b++) {
        const wave_chunk *chunk = bins->chunk + b / LANES;
        phases[b] = radiator_gain(bins->first_bin + (double)b * bins->bin_step);
        for (int64_t l = 1; l <= chunk->degree; l++) {
            const double re = chunk->ratios[l][0][b % LANES], im = chunk->ratios[l][1][b % LANES];
            phases[l * count + b] =
                phases[(l - 1) * count + b] * (re - I * im) / sqrt(re * re + im * im);
        }
    }
}

void get_harmonic(const wave_bins *bins, const double *totals, const fftw_complex *phases,
                  int harmonic, int degree, fftw_complex *spectrum)
{
    static const double none[2 * LANES];
    const double *phase = (const double *)(phases + degree * bins->chunks * LANES);
    double *to = (double *)spectrum;
    for (int64_t c = 0; c < bins->chunks; c++) {
        const int64_t row = harmonic_row(bins, bins->chunk + c, harmonic, degree);
        const double *re = row < 0 ? none : totals + row * 2 * LANES, *im = re + LANES;
        for (int i = 0; i < LANES; i++, to += 2, phase += 2) {
            to[0] = re[i] * phase[0] - im[i] * phase[1];
            to[1] = re[i] * phase[1] + im[i] * phase[0];
        }
    }
}
