#include "spectra/third_octaves.h"

#include <cblas.h>
#include <math.h>
#include <string.h>

#define RESOLUTION 1.0      /* Hz: enough for the 20 Hz band */
enum { BINS_PER_BAND = 2 }; /* narrower bands go to row 0 */
enum { LEAK_REACH = 256 };  /* bins; the flat spectrum's tapers stop leakage beyond */

/* Hann's segments leak least, but favour the middle of the signal. As their total misses the
 * variance by more, from the first share to the second, the flat spectrum corrects them. */
#define STEADY_MISS 0.02
#define UNSTEADY_MISS 0.1

/* Band 30 is 1 kHz, and its edges are 29.5 and 30.5. */
static double band_frequency(double band)
{
    return pow(10, band / 10);
}

sonopod_status make_bin_grid(pool *memory, int64_t length, double step, bin_grid *grid)
{
    *grid = (bin_grid){length, NEW(memory, length / 2 + 1, double)};
    TRY(pool_status(memory));
    for (int64_t b = 1; b <= length / 2; b++)
        grid->a_weights[b] =
            exp(M_LN10 / 10 * sonopod_a_weighting((double)b / ((double)length * step)));
    return SONOPOD_OK;
}

/* A row's upper edge. Bin b reaches from b - 1/2 to b + 1/2. */
static double top_bin(const third_octave_plan *plan, const bin_grid *grid, int64_t row)
{
    return row < 0 ? -0.5 : fmin(plan->tops[row] * plan->step, 0.5) * (double)grid->length;
}

/* A box window sends 1/(2 pi^2 d) of a bin's power beyond d bins, and twice that at worst;
 * amplitudes from two bins may add. */
static sonopod_status plan_leaks(pool *memory, third_octave_plan *plan)
{
    plan->leaks = NEW(memory, (plan->rows + 1) * LEAK_REACH, double);
    TRY(pool_status(memory));
    for (int64_t row = 0; row <= plan->rows; row++) {
        const double width = row == plan->rows ? 0
                                               : top_bin(plan, &plan->flat_bins, row) -
                                                     top_bin(plan, &plan->flat_bins, row - 1);
        for (int d = 0; d < LEAK_REACH; d++)
            plan->leaks[row * LEAK_REACH + d] =
                (row < plan->rows ? 4 * width / (d + 0.5 + width) : 1) /
                (2 * M_PI * M_PI * (d + 0.5));
    }
    return SONOPOD_OK;
}

sonopod_status plan_third_octaves(pool *memory, int64_t shortest, int64_t longest, double step,
                                  double fmax, third_octave_plan *plan)
{
    int64_t length = max64(2, (int64_t)fmin((double)shortest, 1 / (RESOLUTION * step)));
    while (fft_fast_length(length) != length)
        length--;
    const double narrowest = BINS_PER_BAND / ((double)length * step);
    const double first = ceil(10 * log10(narrowest / (band_frequency(0.5) - band_frequency(-0.5))));
    const int64_t rows = 1 + max64(0, (int64_t)ceil(10 * log10(fmax) + 0.5 - first - 1e-9)),
                  padded = fft_fast_length(longest);
    *plan = (third_octave_plan){rows, NEW(memory, rows, double), NEW(memory, rows, double), step,
                                .flat = fft_plan_double(FFT_REAL_TO_COMPLEX, padded)};
    memory->failed |= !plan->flat;
    TRY(make_bin_grid(memory, length, step, &plan->hann_bins));
    TRY(make_bin_grid(memory, padded, step, &plan->flat_bins));
    for (int64_t i = 0; i < rows; i++) {
        plan->tops[i] = i + 1 < rows ? band_frequency(first + (double)i - 0.5) : fmax;
        plan->frequency[i] = i ? sqrt(plan->tops[i - 1] * plan->tops[i]) : 0;
    }
    TRY(plan_leaks(memory, plan));
    return plan_welch(memory, &(sonopod_spectrum_settings){.hop = 0.25}, shortest, length,
                      &plan->hann);
}

static double total_of(const bin_grid *grid, const double *spectrum)
{
    return sum_of(spectrum, grid->length / 2 + 1);
}

row_power power_between(const bin_grid *grid, const double *spectrum, double low, double high)
{
    row_power sum = {0};
    for (int64_t b = (int64_t)(low + 0.5); (double)b - 0.5 < high; b++) {
        const double from = (double)b - 0.5, to = (double)b + 0.5,
                     part = spectrum[b] * ((high < to ? high : to) - (low > from ? low : from));
        sum.plain += part, sum.weighted += part * grid->a_weights[b];
    }
    return sum;
}

static row_power power_in(const third_octave_plan *plan, const bin_grid *grid,
                          const double *spectrum, int64_t row)
{
    return power_between(grid, spectrum, top_bin(plan, grid, row - 1), top_bin(plan, grid, row));
}

/* From the `count` bins that lead away from an edge, up or down from the bin `nearest`. */
static double leaked(const double *leaks, const double *spectrum, int64_t nearest, int way,
                     int64_t count)
{
    const int reach = (int)min64(count, LEAK_REACH);
    return reach > 0
               ? cblas_ddot(reach, leaks, 1, spectrum + nearest - (way < 0 ? reach - 1 : 0), way)
               : 0;
}

/* What the flat spectrum may have leaked into a row or out of it. */
static double leakage_of(const third_octave_plan *plan, const double *spectrum, int64_t row)
{
    const bin_grid *grid = &plan->flat_bins;
    const int64_t first = (int64_t)ceil(top_bin(plan, grid, row - 1)),
                  last = min64((int64_t)top_bin(plan, grid, row), grid->length / 2),
                  own = last - first + 1;
    const double *in = plan->leaks + row * LEAK_REACH, *out = plan->leaks + plan->rows * LEAK_REACH;
    return leaked(in, spectrum, first - 1, -1, first) +
           leaked(in, spectrum, last + 1, 1, grid->length / 2 - last) +
           leaked(out, spectrum, first, 1, row ? own : 0) + leaked(out, spectrum, last, -1, own);
}

/* Moves each row from Hann's power towards that of the flat `spectrum`, by `share` of what leakage
 * cannot explain. Returns the flat spectrum's part of the variance that lies in the rows. */
static double move_to_flat(const third_octave_plan *plan, const double *spectrum, double variance,
                           double share, double *plain, double *weighted)
{
    const double scale = variance / total_of(&plan->flat_bins, spectrum);
    double resolved = 0;
    for (int64_t i = 0; i < plan->rows; i++) {
        const row_power flat = power_in(plan, &plan->flat_bins, spectrum, i);
        const double gap = scale * flat.plain - plain[i],
                     leakage = scale * leakage_of(plan, spectrum, i);
        const double moved = fabs(gap) > leakage ? share * (1 - leakage / fabs(gap)) : 0;
        resolved += scale * flat.plain;
        plain[i] += moved * gap;
        weighted[i] += moved * (scale * flat.weighted - weighted[i]);
    }
    return resolved;
}

static sonopod_status share_out(const third_octave_plan *plan, const double *signal,
                                int64_t samples, double *spectrum, double *plain, double *weighted)
{
    const double variance = variance_of(signal, samples);
    if (!(variance > 0))
        return SONOPOD_OK;
    TRY(welch(&plan->hann, signal, samples, plan->step, spectrum));
    const double width = 1 / ((double)plan->hann.length * plan->step),
                 found = total_of(&plan->hann_bins, spectrum) * width;
    const double flat =
        smooth_step((fabs(found / variance - 1) - STEADY_MISS) / (UNSTEADY_MISS - STEADY_MISS));
    for (int64_t i = 0; i < plan->rows; i++) {
        const row_power hann = power_in(plan, &plan->hann_bins, spectrum, i);
        plain[i] = width * hann.plain, weighted[i] = width * hann.weighted;
    }
    double resolved = flat < 1 ? (1 - flat) * variance * sum_of(plain, plan->rows) / found : 0;
    if (flat > 0) {
        TRY(flat_spectrum(plan->flat, plan->flat_bins.length, signal, samples, spectrum));
        resolved += flat * move_to_flat(plan, spectrum, variance, flat, plain, weighted);
    }
    const double total = sum_of(plain, plan->rows);
    for (int64_t i = 0; total > 0 && i < plan->rows; i++)
        plain[i] *= resolved / total, weighted[i] *= resolved / total;
    return SONOPOD_OK;
}

sonopod_status third_octave_powers(const third_octave_plan *plan, const double *signal,
                                   int64_t samples, double *plain, double *weighted)
{
    memset(plain, 0, (size_t)plan->rows * sizeof *plain);
    memset(weighted, 0, (size_t)plan->rows * sizeof *weighted);
    pool memory = {0};
    double *spectrum = NEW(&memory, plan->flat_bins.length / 2 + 1, double);
    sonopod_status status = pool_status(&memory);
    if (!status)
        status = share_out(plan, signal, samples, spectrum, plain, weighted);
    pool_free(&memory);
    return status;
}
