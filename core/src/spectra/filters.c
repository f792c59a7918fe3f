#include <math.h>

#include "spectra/filters.h"

#include <string.h>

#include "fwh/propagation.h"
#include "signal/continuation.h"
#include "signal/fft.h"
#include "surface/motion.h"

enum { PAD = 1024, FITTED = 512 };
#define FADE_STEEPNESS 4 /* the fade ends 160 dB down */
#define PATH_CHANGE 0.03

double sonopod_absorption(double frequency, double temperature, double humidity, double pressure)
{
    const double p = pressure / 101325, T = temperature / 293.15, f2 = frequency * frequency;
    const double vapour =
        humidity * pow(10, 4.6151 - 6.8346 * pow(273.16 / temperature, 1.261)) / p;
    const double oxygen = p * (24 + 4.04e4 * vapour * (0.02 + vapour) / (0.391 + vapour));
    const double nitrogen = p / sqrt(T) * (9 + 280 * vapour * exp(-4.170 * (1 / cbrt(T) - 1)));
    const double relaxation = 0.01275 * exp(-2239.1 / temperature) / (oxygen + f2 / oxygen) +
                              0.1068 * exp(-3352.0 / temperature) / (nitrogen + f2 / nitrogen);
    return 8.686 * f2 * (1.84e-11 * sqrt(T) / p + relaxation * pow(T, -2.5));
}

/* A signal's spectrum, and room to filter it. */
typedef struct {
    pool memory;
    int64_t length, bins;
    double *signal, *gain; /* the signal proper begins at PAD */
    fftw_complex *spectrum, *filtered;
    fftw_plan forward, backward;
} transform;

static sonopod_status open_transform(transform *self, int64_t samples)
{
    self->length = fft_fast_length(samples + 2 * PAD);
    self->bins = self->length / 2 + 1;
    self->signal = NEW(&self->memory, self->length, double);
    self->gain = NEW(&self->memory, self->bins, double);
    self->spectrum = NEW(&self->memory, self->bins, fftw_complex);
    self->filtered = NEW(&self->memory, self->bins, fftw_complex);
    self->forward = fft_plan_double(FFT_REAL_TO_COMPLEX, self->length);
    self->backward = fft_plan_double(FFT_COMPLEX_TO_REAL, self->length);
    self->memory.failed |= !self->forward || !self->backward;
    return pool_status(&self->memory);
}

/* Past its ends the signal is predicted, and fades out. */
static sonopod_status load_signal(const transform *self, const double *signal, int64_t samples)
{
    const int64_t fitted = min64(FITTED, samples);
    memset(self->signal, 0, (size_t)self->length * sizeof(double));
    memcpy(self->signal + PAD, signal, (size_t)samples * sizeof(double));
    for (int64_t end = 0; end < 2; end++) {
        double *last = self->signal + PAD + end * (samples - 1);
        const int64_t outward = end ? 1 : -1;
        float line[FITTED + PAD];
        for (int64_t i = 0; i < fitted; i++)
            line[i] = (float)last[outward * (i + 1 - fitted)];
        TRY(continue_ends(&(sample_view){line, fitted, 1, 1, 1, 0}, fitted, 0, PAD));
        for (int64_t i = 1; i <= PAD; i++)
            last[outward * i] = line[fitted - 1 + i] * fade_out((double)i / PAD, FADE_STEEPNESS);
    }
    fftw_execute_dft_r2c(self->forward, self->signal, self->spectrum);
    return SONOPOD_OK;
}

static const double *transform_back(const transform *self)
{
    fftw_execute_dft_c2r(self->backward, self->filtered, self->signal);
    return self->signal + PAD;
}

static const double *apply_gain(const transform *self)
{
    for (int64_t b = 0; b < self->bins; b++)
        self->filtered[b] = self->spectrum[b] * (self->gain[b] / (double)self->length);
    return transform_back(self);
}

sonopod_status filter_signal(double *signal, int64_t samples, gain_curve gain, const void *context)
{
    transform self = {0};
    sonopod_status status = open_transform(&self, samples);
    if (!status)
        status = load_signal(&self, signal, samples);
    const double length = (double)self.length;
    for (int64_t b = 0; !status && b < self.bins; b++)
        self.filtered[b] = self.spectrum[b] * (gain(context, (double)b / length) / length);
    if (!status)
        memcpy(signal, transform_back(&self), (size_t)samples * sizeof *signal);
    pool_free(&self.memory);
    return status;
}

static double complex in_band(const void *context, double frequency)
{
    const double *band = context;
    return frequency >= band[0] && frequency <= band[1];
}

sonopod_status band_pass(double *signal, int64_t samples, double low, double high)
{
    return filter_signal(signal, samples, in_band, (double[2]){low, high});
}

typedef struct {
    int64_t bins;
    const double *gain;
} gain_table;

static double complex looked_up(const void *context, double frequency)
{
    const gain_table *table = context;
    const double at = 2 * frequency * (double)(table->bins - 1);
    const int64_t below = min64((int64_t)at, table->bins - 2);
    return table->gain[below] +
           (at - (double)below) * (table->gain[below + 1] - table->gain[below]);
}

sonopod_status shape_spectrum(double *signal, int64_t samples, int64_t bins, const double *gain)
{
    return filter_signal(signal, samples, looked_up, &(gain_table){bins, gain});
}

typedef struct {
    const sonopod_source *source;
    const sonopod_fwh_settings *settings;
    sonopod_sound *sound;
    double temperature, pressure;
} atmosphere;

/* The way through the air of the sound that arrives at one sample. */
typedef struct {
    int64_t sample;
    double distance;
    double doppler; /* the frequency that the air carries over the one heard */
} air_path;

static air_path path_at(const atmosphere *air, const sonopod_signal *signal, int64_t sample)
{
    const sonopod_source *source = air->source;
    const double c0 = source->medium.c0;
    const double time =
        ((double)(signal->first + sample) - (double)(source->samples - 1) / 2) * source->step;
    double flight[3], offset[3], normal[3];
    motion_flight(&source->surface->motion, flight);
    for (int k = 0; k < 3; k++)
        offset[k] = signal->offset[k] + (air->settings->observer_velocity[k] - flight[k]) * time;
    const green_function green = green_free_field(&source->medium, flight);
    const double distance = green_wave_normal(&green, offset, normal);
    return (air_path){sample, distance, 1 / (1 + dot3(air->sound->medium.U0, normal) / c0)};
}

/* The first later sample whose path differs by PATH_CHANGE, or else the last. */
static air_path next_node(const atmosphere *air, const sonopod_signal *signal, air_path from)
{
    air_path to = path_at(air, signal, signal->samples - 1);
    for (int64_t i = from.sample + 1; air->sound->passing && i < signal->samples; i++) {
        to = path_at(air, signal, i);
        if (fabs(to.distance / from.distance - 1) + 2 * fabs(to.doppler / from.doppler - 1) >
            PATH_CHANGE)
            break;
    }
    return to;
}

static void set_gain(const atmosphere *air, air_path path, const transform *self)
{
    const double width = path.doppler / ((double)self->length * air->sound->step);
    for (int64_t b = 0; b < self->bins; b++) {
        const double loss = sonopod_absorption((double)b * width, air->temperature,
                                               air->settings->humidity, air->pressure);
        self->gain[b] = exp(-M_LN10 / 20 * loss * path.distance);
    }
}

/* Filters the signal for the path at each node, and blends the results in between. */
static sonopod_status absorb_along(const atmosphere *air, const sonopod_signal *signal,
                                   const transform *self, double *values)
{
    TRY(load_signal(self, values, signal->samples));
    air_path node = path_at(air, signal, 0);
    for (int64_t before = 0; before < signal->samples - 1;) {
        const air_path after = next_node(air, signal, node);
        if (air->sound->passing || self->gain[0] == 0)
            set_gain(air, node, self);
        const double *filtered = apply_gain(self);
        for (int64_t i = before; i < node.sample; i++)
            values[i] +=
                (filtered[i] - values[i]) * (double)(i - before) / (double)(node.sample - before);
        memcpy(values + node.sample, filtered + node.sample,
               (size_t)(after.sample + 1 - node.sample) * sizeof *values);
        before = node.sample;
        node = after;
    }
    return SONOPOD_OK;
}

static sonopod_status absorb_signal(void *context, int64_t index, int thread)
{
    (void)thread;
    const atmosphere *air = context;
    const sonopod_signal *signal = air->sound->signals + index;
    transform self = {0};
    sonopod_status status = open_transform(&self, signal->samples);
    for (int part = 0; !status && part < 2; part++)
        status = absorb_along(air, signal, &self, part ? signal->thickness : signal->pressure);
    pool_free(&self.memory);
    return status;
}

sonopod_status absorb(const sonopod_source *source, const sonopod_fwh_settings *settings,
                      sonopod_sound *sound)
{
    const sonopod_medium *medium = &source->medium;
    if (sonopod_medium_is_liquid(medium))
        return FAIL(SONOPOD_BAD_INPUT,
                    "the humidity sets the absorption of air, but rho0 %g is a liquid's",
                    medium->rho0);
    const double gamma = 1.4, gas_constant = 287.05, c2 = medium->c0 * medium->c0;
    atmosphere air = {source, settings, sound, settings->temperature, medium->p0};
    if (air.temperature == 0)
        air.temperature = c2 / (gamma * gas_constant);
    /* An incompressible solver's p0 is a gauge pressure. */
    if (air.pressure < 1000)
        air.pressure = medium->rho0 * c2 / gamma;
    if (!(air.temperature >= 200 && air.temperature <= 350))
        return FAIL(SONOPOD_BAD_INPUT,
                    "the temperature is %.4g K; the absorption of air is known from 200 to 350 K",
                    air.temperature);
    return parallel_for(sound->observers, absorb_signal, &air);
}
