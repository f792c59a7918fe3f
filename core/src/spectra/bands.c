#include "spectra/bands.h"

#include <cblas.h>
#include <math.h>
#include <string.h>

#include "kernels/spectral.h"
#include "signal/window.h"

band_set third_octaves(double step, double lowest, double fmax)
{
    band_set bands = {0};
    const double top = fmax * step, first = ceil(3 * log2(lowest / (1000 * step)) + 0.5);
    for (int i = 0; i <= MAX_BANDS; i++) {
        bands.edges[i] = fmin(top, 1000 * step * exp2((first + i - 0.5) / 3));
        bands.count = i;
        if (bands.edges[i] >= 0.98 * top)
            break;
    }
    return bands;
}

band_set judged_bands(double step, double fmax, int64_t samples)
{
    return third_octaves(step, BAND_MAIN_LOBE / (double)min64(max64(samples, 1), BAND_SEGMENT),
                         fmax);
}

void periodogram_init(pool *memory, int64_t length, double beta, periodogram *self)
{
    const int64_t padded = fft_fast_length(length);
    *self = (periodogram){.length = length,
                          .padded = padded,
                          .bins = padded / 2 + 1,
                          .taper = NEW(memory, length, double),
                          .in = NEW(memory, padded, double),
                          .out = NEW(memory, padded / 2 + 1, fftw_complex),
                          .plan = fft_plan_double(FFT_REAL_TO_COMPLEX, padded)};
    memory->failed |= !self->plan;
    if (memory->failed)
        return;
    /* Without its pedestal, the window leaks less far from a tone. */
    const double pedestal = kaiser(beta, 1);
    double square = 0;
    for (int64_t i = 0; i < length; i++) {
        self->taper[i] =
            2 * i < length ? kaiser(beta, (double)(2 * i + 1 - length) / (double)length) - pedestal
                           : self->taper[length - 1 - i];
        square += self->taper[i] * self->taper[i];
    }
    for (int64_t i = 0; i < length; i++)
        self->taper_sum += self->taper[i] /= sqrt(square);
}

void periodogram_add(periodogram *self, const double *signal, double *density)
{
    const double mean = cblas_ddot((int)self->length, self->taper, 1, signal, 1) / self->taper_sum;
    apply_taper(self->taper, signal, mean, self->length, self->in);
    fftw_execute_dft_r2c(self->plan, self->in, self->out);
    add_squared_moduli((const double *)self->out, self->bins, 1, density);
}

double band_power(const periodogram *self, const double *density, double low, double high)
{
    const double from = low * (double)self->padded + 0.5, to = high * (double)self->padded + 0.5;
    const int64_t first = (int64_t)from, last = min64((int64_t)to, self->bins - 1);
    double sum = 0;
    for (int64_t b = first; b <= last; b++) {
        const double start = b == first ? from : (double)b, end = b == last ? to : (double)b + 1;
        sum += density[b] * (end - start);
    }
    return 2 * sum / (double)self->padded;
}

void add_band_levels(periodogram *welch, const band_set *bands, const double *signal,
                     int64_t samples, double *density, double *levels)
{
    memset(density, 0, (size_t)welch->bins * sizeof(double));
    for (int64_t at = 0; at + welch->length <= samples; at += BAND_HOP)
        periodogram_add(welch, signal + at, density);
    for (int i = 0; i < bands->count; i++)
        levels[i] += band_power(welch, density, bands->edges[i], bands->edges[i + 1]);
}

double worse_error(double one, double other)
{
    return isnan(one) || one > other ? one : other;
}

static int all_finite(const double *values, int64_t count)
{
    int finite = 1;
    for (int64_t i = 0; i < count; i++)
        finite &= isfinite(values[i]) != 0;
    return finite;
}

/* Of one signal's band. A band that is too quiet to count must not turn loud either. */
static double level_error(double got, double want, double mean, double loudest)
{
    const int counts = (mean > PROMISED_RANGE * loudest && want > WEAKEST_DIRECTION * mean) ||
                       got > fmax(mean, 1e-3 * loudest);
    return counts ? fabs(10 * log10(got / want)) : 0;
}

double worst_level_error(const double *got, const double *want, const double *mean, int bands)
{
    double loudest = 0, worst = 0;
    for (int i = 0; i < bands; i++)
        loudest = fmax(loudest, mean[i]);
    for (int i = 0; i < bands; i++)
        worst = worse_error(worst, level_error(got[i], want[i], mean[i], loudest));
    return worst;
}

sonopod_status worst_band_error(const double *got, const double *want, int64_t signals,
                                int64_t samples, double step, double fmax, const double *known_mean,
                                double *decibels)
{
    *decibels = all_finite(got, signals * samples) && all_finite(want, signals * samples) ? 0 : NAN;
    if (samples < 2 || isnan(*decibels))
        return SONOPOD_OK;
    const band_set bands = judged_bands(step, fmax, samples);
    pool memory = {0};
    periodogram welch;
    periodogram_init(&memory, min64(samples, BAND_SEGMENT), BAND_BETA, &welch);
    double *density = NEW(&memory, welch.bins, double), mean[MAX_BANDS] = {0};
    double(*levels)[2][MAX_BANDS] = pool_alloc(&memory, signals, sizeof *levels);
    const sonopod_status status = pool_status(&memory);
    for (int64_t s = 0; !status && s < signals; s++) {
        add_band_levels(&welch, &bands, want + s * samples, samples, density, levels[s][0]);
        add_band_levels(&welch, &bands, got + s * samples, samples, density, levels[s][1]);
        for (int i = 0; i < bands.count; i++)
            mean[i] += levels[s][0][i] / (double)signals;
    }
    for (int64_t s = 0; !status && s < signals; s++)
        *decibels =
            worse_error(*decibels, worst_level_error(levels[s][1], levels[s][0],
                                                     known_mean ? known_mean : mean, bands.count));
    pool_free(&memory);
    return status;
}
