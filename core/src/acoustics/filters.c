#include "acoustics/filters.h"

#include <string.h>

#include "acoustics/propagation.h"
#include "acoustics/vectors.h"
#include "signal/fft.h"
#include "signal/predict.h"

enum { PAD = 1024, FITTED = 512 };
#define DISTANCE_RATIO 1.03 /* between the distances that a passing observer's signal blends */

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
        const sample_view known = {line, fitted, 1, 1, 1};
        predictor weights;
        TRY(predictor_fit(&known, &weights));
        predictor_extend(&weights, &known, 0, PAD);
        for (int64_t i = 1; i <= PAD; i++)
            last[outward * i] = line[fitted - 1 + i] * erfc(8.0 * (double)i / PAD - 4) / 2;
    }
    fftw_execute_dft_r2c(self->forward, self->signal, self->spectrum);
    return SONOPOD_OK;
}

static const double *apply_gain(const transform *self)
{
    for (int64_t b = 0; b < self->bins; b++)
        self->filtered[b] = self->spectrum[b] * (self->gain[b] / (double)self->length);
    fftw_execute_dft_c2r(self->backward, self->filtered, self->signal);
    return self->signal + PAD;
}

sonopod_status band_pass(double *signal, int64_t samples, double low, double high)
{
    transform self = {0};
    sonopod_status status = open_transform(&self, samples);
    if (!status)
        status = load_signal(&self, signal, samples);
    for (int64_t b = 0; !status && b < self.bins; b++)
        self.gain[b] =
            (double)b >= low * (double)self.length && (double)b <= high * (double)self.length;
    if (!status)
        memcpy(signal, apply_gain(&self), (size_t)samples * sizeof *signal);
    pool_free(&self.memory);
    return status;
}

typedef struct {
    const sonopod_source *source;
    const sonopod_fwh_settings *settings;
    sonopod_sound *sound;
    double temperature, pressure;
} atmosphere;

/* How far the sound of each sample has come, as a logarithm to the base DISTANCE_RATIO. */
static void measure_paths(const atmosphere *air, const sonopod_signal *signal, double *path)
{
    const sonopod_source *source = air->source;
    const double *velocity = source->surface->motion.velocity;
    double mach[3], drift[3], offset[3];
    for (int k = 0; k < 3; k++)
        mach[k] = (source->medium.U0[k] - velocity[k]) / source->medium.c0;
    add_scaled3(air->settings->observer_velocity, -1, velocity, drift);
    for (int64_t i = 0; i < signal->samples; i++) {
        const double time =
            ((double)(signal->first + i) - (double)(source->samples - 1) / 2) * source->step;
        add_scaled3(signal->offset, time, drift, offset);
        path[i] =
            log(fmax(travel_distance(mach, (double[3]){0}, offset), 1e-3)) / log(DISTANCE_RATIO);
    }
}

static void absorb_along(const transform *self, const double *nepers, const double *path,
                         double *signal, int64_t samples)
{
    double low = path[0], high = path[0];
    for (int64_t i = 0; i < samples; i++) {
        low = fmin(low, path[i]), high = fmax(high, path[i]);
        signal[i] = 0;
    }
    for (int node = 0; node <= ceil(high - low); node++) {
        const double distance = pow(DISTANCE_RATIO, low + node);
        for (int64_t b = 0; b < self->bins; b++)
            self->gain[b] = exp(-nepers[b] * distance);
        const double *filtered = apply_gain(self);
        for (int64_t i = 0; i < samples; i++)
            signal[i] += fmax(1 - fabs(path[i] - low - node), 0) * filtered[i];
    }
}

static sonopod_status absorb_signal(void *context, int64_t index, int thread)
{
    (void)thread;
    const atmosphere *air = context;
    const sonopod_signal *signal = air->sound->signals + index;
    transform self = {0};
    open_transform(&self, signal->samples);
    double *path = NEW(&self.memory, signal->samples, double),
           *nepers = NEW(&self.memory, self.bins, double);
    sonopod_status status = pool_status(&self.memory);
    if (!status)
        measure_paths(air, signal, path);
    for (int64_t b = 0; !status && b < self.bins; b++)
        nepers[b] = M_LN10 / 20 *
                    sonopod_absorption((double)b / ((double)self.length * air->sound->step),
                                       air->temperature, air->settings->humidity, air->pressure);
    for (int part = 0; !status && part < 2; part++) {
        double *values = part ? signal->thickness : signal->pressure;
        status = load_signal(&self, values, signal->samples);
        if (!status)
            absorb_along(&self, nepers, path, values, signal->samples);
    }
    pool_free(&self.memory);
    return status;
}

sonopod_status absorb(const sonopod_source *source, const sonopod_fwh_settings *settings,
                      sonopod_sound *sound)
{
    const sonopod_medium *medium = &source->medium;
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
