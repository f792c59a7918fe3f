#include "acoustics/levels.h"

#include <math.h>

#define BAND_RESOLUTION 1.0 /* Hz: enough for the 20 Hz band */
enum { BINS_PER_BAND = 2 }; /* narrower bands are left out */

double band_frequency(double band)
{
    return pow(10, band / 10);
}

double decibels(double mean_square)
{
    return 10 / M_LN10 * log(fmax(mean_square / 4e-10, 1e-30));
}

VECTOR_KERNEL static double level_of(const double *signal, int64_t samples)
{
    double sum = 0, squares = 0;
#pragma omp simd reduction(+ : sum, squares)
    for (int64_t i = 0; i < samples; i++)
        sum += signal[i], squares += signal[i] * signal[i];
    return decibels((squares - sum * sum / (double)samples) / (double)samples);
}

/* The integral of a density between two positions, in bins; bin b reaches from b - 1/2 to b + 1/2.
 */
static double integrate(const double *psd, const double *weights, double low, double high)
{
    double sum = 0;
    for (int64_t b = (int64_t)(low + 0.5); (double)b - 0.5 < high; b++) {
        const double from = (double)b - 0.5, to = (double)b + 0.5;
        sum += psd[b] * (weights ? weights[b] : 1) *
               ((high < to ? high : to) - (low > from ? low : from));
    }
    return sum;
}

static sonopod_status measure_bands(const levels *self, observer_levels *to)
{
    const int64_t bins = self->band_length / 2 + 1;
    const double step = self->sound->step, width = 1 / ((double)self->band_length * step);
    pool memory = {0};
    double *psd = NEW(&memory, bins, double);
    sonopod_status status = pool_status(&memory);
    if (!status)
        status = welch(&self->for_bands, to->part.pressure, to->part.samples, step, psd);
    for (int64_t i = 0; !status && i < self->bands; i++) {
        const double low = band_frequency((double)(self->first_band + i) - 0.5) / width,
                     high = low * band_frequency(1);
        to->bands[i] = decibels(integrate(psd, NULL, low, high) * width);
        to->bands_a[i] = decibels(integrate(psd, self->a_weights, low, high) * width);
    }
    /* As a correction to the overall level, which weighs all samples alike. */
    if (!status)
        to->totals[OVERALL_A] = to->totals[OVERALL] +
                                decibels(integrate(psd, self->a_weights, 0, (double)bins - 0.5)) -
                                decibels(integrate(psd, NULL, 0, (double)bins - 0.5));
    pool_free(&memory);
    return status;
}

static sonopod_status split_tones(const levels *self, observer_levels *to)
{
    const int64_t samples = to->part.samples;
    TRY(phase_average(to->part.pressure, samples, self->settings.rpm / 60 * self->sound->step,
                      self->harmonics, to->harmonics, to->series[TONAL]));
    for (int64_t i = 0; i < samples; i++)
        to->series[BROADBAND][i] = to->part.pressure[i] - to->series[TONAL][i];
    double sum = 0;
    for (int64_t h = 0; h < self->harmonics; h++) {
        sum += to->harmonics[h];
        to->harmonics[h] = decibels(to->harmonics[h]);
    }
    to->totals[OF_TONAL] = decibels(sum);
    to->totals[OF_BROADBAND] = level_of(to->series[BROADBAND], samples);
    return SONOPOD_OK;
}

static sonopod_status measure(void *context, int64_t index, int thread)
{
    (void)thread;
    const levels *self = context;
    observer_levels *to = self->observers + index;
    const sonopod_signal *part = &to->part;
    const double step = self->sound->step;
    to->totals[OVERALL] = level_of(part->pressure, part->samples);
    to->totals[OF_THICKNESS] = level_of(part->thickness, part->samples);
    to->totals[OF_LOADING] = level_of(part->loading, part->samples);
    if (self->harmonics)
        TRY(split_tones(self, to));
    for (split s = 0; s < (self->harmonics ? SPLITS : 1); s++)
        TRY(welch(&self->for_psd, to->series[s], part->samples, step, to->psd[s]));
    const double bandwidth =
        noise_bandwidth(self->settings.window, self->length) / ((double)self->length * step);
    for (int64_t b = 0; b < self->bins; b++)
        to->spl[b] = decibels(to->psd[WHOLE_SIGNAL][b] * bandwidth);
    return measure_bands(self, to);
}

static sonopod_status cut_to_range(const levels *self, sonopod_signal *signal)
{
    const sonopod_sound *sound = self->sound;
    const sonopod_spectrum_settings *range = &self->settings;
    if (range->start == range->end)
        return SONOPOD_OK;
    const double start = sound->start + (double)signal->first * sound->step,
                 last = (double)(signal->samples - 1);
    const double from = fmax(ceil((range->start - start) / sound->step - 1e-4), 0);
    const double to = fmin(floor((range->end - start) / sound->step + 1e-4), last);
    if (!(to > from))
        return FAIL(SONOPOD_BAD_INPUT,
                    "observer '%s' hears from %g to %g s, and so nothing between %g and %g s",
                    signal->observer.name, start, start + last * sound->step, range->start,
                    range->end);
    const int64_t skipped = (int64_t)from;
    signal->first += skipped, signal->samples = (int64_t)(to - from) + 1;
    signal->pressure += skipped, signal->thickness += skipped, signal->loading += skipped;
    return SONOPOD_OK;
}

static sonopod_status count_harmonics(levels *self, int64_t shortest)
{
    const double rpm = self->settings.rpm, rate = rpm / 60 * self->sound->step;
    if (rpm == 0)
        return SONOPOD_OK;
    if (self->sound->passing)
        return FAIL(SONOPOD_BAD_INPUT, "harmonics need observers that travel with the surface; the "
                                       "Doppler shift of a passing one smears them");
    if (!(rate * (double)shortest > 1 - 1e-9))
        return FAIL(
            SONOPOD_BAD_INPUT,
            "at %g rpm the signal holds %.3g revolutions; the phase average needs at least one",
            rpm, rate * (double)shortest);
    if (!(rpm / 60 <= self->sound->fmax))
        return FAIL(SONOPOD_BAD_INPUT, "%g rpm lies above the highest frequency, %g Hz", rpm,
                    self->sound->fmax);
    self->harmonics = (int64_t)(0.49 / rate);
    return SONOPOD_OK;
}

static sonopod_status choose_bands(levels *self, int64_t shortest)
{
    const double step = self->sound->step;
    self->band_length = (int64_t)fmax(2, fmin((double)shortest, 1 / (BAND_RESOLUTION * step)));
    while (fft_fast_length(self->band_length) != self->band_length)
        self->band_length--;
    const double width = 1 / ((double)self->band_length * step);
    self->first_band = (int64_t)ceil(
        10 * log10(BINS_PER_BAND * width / (band_frequency(0.5) - band_frequency(-0.5))));
    self->bands = max64(0, (int64_t)floor(10 * log10(self->sound->fmax) + 0.5) - self->first_band);
    self->a_weights = NEW(&self->memory, self->band_length / 2 + 1, double);
    TRY(pool_status(&self->memory));
    for (int64_t b = 1; b <= self->band_length / 2; b++)
        self->a_weights[b] = pow(10, sonopod_a_weighting((double)b * width) / 10);
    return SONOPOD_OK;
}

static void allocate(levels *self, observer_levels *to)
{
    to->series[WHOLE_SIGNAL] = to->part.pressure;
    for (split s = 0; s < (self->harmonics ? SPLITS : 1); s++) {
        to->psd[s] = NEW(&self->memory, self->bins, double);
        if (s != WHOLE_SIGNAL)
            to->series[s] = NEW(&self->memory, to->part.samples, double);
    }
    to->spl = NEW(&self->memory, self->bins, double);
    to->bands = NEW(&self->memory, self->bands, double);
    to->bands_a = NEW(&self->memory, self->bands, double);
    to->harmonics = NEW(&self->memory, self->harmonics, double);
}

sonopod_status compute_levels(const sonopod_sound *sound, const sonopod_spectrum_settings *settings,
                              levels *result)
{
    *result = (levels){.sound = sound, .settings = *settings};
    result->observers = NEW(&result->memory, sound->observers, observer_levels);
    TRY(pool_status(&result->memory));
    int64_t shortest = INT64_MAX;
    for (int64_t o = 0; o < sound->observers; o++) {
        result->observers[o].part = sound->signals[o];
        TRY(cut_to_range(result, &result->observers[o].part));
        shortest = min64(shortest, result->observers[o].part.samples);
    }
    TRY(sonopod_welch_length(settings, shortest, sound->step, &result->length));
    result->bins = result->length / 2 + 1;
    TRY(count_harmonics(result, shortest));
    TRY(choose_bands(result, shortest));
    const sonopod_spectrum_settings even_weight = {.hop = 0.25};
    TRY(plan_welch(&result->memory, settings, shortest, result->length, &result->for_psd));
    TRY(plan_welch(&result->memory, &even_weight, shortest, result->band_length,
                   &result->for_bands));
    for (int64_t o = 0; o < sound->observers; o++)
        allocate(result, result->observers + o);
    TRY(pool_status(&result->memory));
    return parallel_for(sound->observers, measure, result);
}
