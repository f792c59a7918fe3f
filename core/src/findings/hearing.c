#include "findings/hearing.h"

#include <cblas.h>
#include <stdio.h>
#include <string.h>

#include "spectra/bands.h"
#include "spectra/start_up.h"
#include "surface/motion.h"
#include "surface/surface.h"
#include "surface/vectors.h"

enum {
    LONGEST_SEGMENT = 8192,
    BINS_TO_A_BAND = 2,
    FAR_RADII = 100,
    TAPER = 6 /* much like Hann's */
};

#define TOO_SHORT "the record is too short to be heard from all sides"

/* All over the sphere, or around the line of a 2-D mesh. */
static void direction_of(int index, const double line[3], double direction[3])
{
    sphere_direction(index, DIRECTIONS, direction);
    if (norm3(line) == 0)
        return;
    double first[3], rotation[3][3];
    across3(fabs(line[0]) < 0.7 ? (double[]){1, 0, 0} : (double[]){0, 1, 0}, line, first);
    unit3(first, first);
    rotation_about(line, 2 * M_PI * (index + 0.3) / DIRECTIONS, rotation);
    for (int k = 0; k < 3; k++)
        direction[k] = dot3(rotation[k], first);
}

sonopod_status place_listeners(const sonopod_source *source, far_listeners *self)
{
    const sonopod_surface *surface = source->surface;
    const sonopod_medium *medium = &source->medium;
    *self = (far_listeners){.start = -INFINITY, .end = INFINITY};
    double middle[3], line[3], flow[3];
    TRY(sonopod_fwh_centre(surface, NULL, middle));
    motion_flight(&surface->motion, self->velocity);
    unit3(surface->symmetry.extrusion, line);
    subtract3(medium->U0, self->velocity, flow);
    across3(flow, line, flow);
    /* Past the near field of the longest wave. */
    const double longest =
                     medium->c0 * source->step * (double)min64(source->samples, LONGEST_SEGMENT),
                 distance = fmax(FAR_RADII * surface_reach(surface, middle), longest);
    for (int i = 0; i < DIRECTIONS; i++) {
        double direction[3];
        direction_of(i, line, direction);
        add_scaled3(direction, 1 / medium->c0, flow, direction);
        add_scaled3(middle, distance, direction, self->observers[i].xyz);
        snprintf(self->names[i], sizeof self->names[i], "far%d", i + 1);
        self->observers[i].name = self->names[i];
    }
    return SONOPOD_OK;
}

sonopod_status listen_far(const far_listeners *self, sonopod_source *source,
                          const double *zone_weights, const double *start_up, sonopod_sound **sound)
{
    double middle[3], radius = 0;
    sonopod_surface_extent(source->surface, middle, &radius);
    if ((double)source->samples < FEWEST_SAMPLES + 2 * radius / (source->medium.c0 * source->step))
        return FAIL(SONOPOD_BAD_INPUT, TOO_SHORT);
    sonopod_fwh_settings settings = {.zone_weights = zone_weights, .start_up = start_up};
    memcpy(settings.observer_velocity, self->velocity, sizeof self->velocity);
    const sonopod_observers observers = {DIRECTIONS, (sonopod_observer *)self->observers};
    return sonopod_fwh(source, &observers, &settings, sound);
}

static int64_t first_counted(const far_listeners *self, const sonopod_sound *sound)
{
    return (int64_t)ceil((self->start - sound->start) / sound->step - 1e-3);
}

static int64_t samples_counted(const far_listeners *self, const sonopod_sound *sound)
{
    return (int64_t)floor((self->end - sound->start) / sound->step + 1e-3) + 1 -
           first_counted(self, sound);
}

sonopod_status keep_common_times(far_listeners *self, const sonopod_sound *sound)
{
    for (const sonopod_signal *signal = sound->signals; signal < sound->signals + DIRECTIONS;
         signal++) {
        const int64_t first = signal->first + start_up_samples(sound, signal),
                      last = signal->first + signal->samples - 1;
        self->start = fmax(self->start, sound->start + (double)first * sound->step);
        self->end = fmin(self->end, sound->start + (double)last * sound->step);
    }
    return samples_counted(self, sound) < FEWEST_SAMPLES ? FAIL(SONOPOD_BAD_INPUT, TOO_SHORT)
                                                         : SONOPOD_OK;
}

void choose_bands(far_listeners *self, const sonopod_sound *sound)
{
    self->segment = sound->step * (double)min64(samples_counted(self, sound), LONGEST_SEGMENT);
    const double narrowest = BINS_TO_A_BAND / self->segment;
    self->bands = 0;
    for (int third = (int)floor(10 * log10(narrowest)) - 1;; third++) {
        const double edge = pow(10, (third + 0.5) / 10);
        if (edge + narrowest > sound->fmax || self->bands + 1 == SONOPOD_MAX_BANDS)
            break;
        if (edge - self->edges[self->bands] >= narrowest)
            self->edges[++self->bands] = edge;
    }
    self->edges[++self->bands] = sound->fmax;
}

typedef struct {
    const far_listeners *listeners;
    const sonopod_sound *sound;
    int64_t samples;
    periodogram spectrum;
    double *density;
} band_meter;

/* By Welch's method, with segments that are spread evenly and overlap by half or more. */
static void measure_signal(band_meter *self, const double *signal, double *powers)
{
    periodogram *spectrum = &self->spectrum;
    const int64_t spare = self->samples - spectrum->length,
                  hops = (2 * spare + spectrum->length - 1) / spectrum->length;
    memset(self->density, 0, (size_t)spectrum->bins * sizeof *self->density);
    for (int64_t hop = 0; hop <= hops; hop++)
        periodogram_add(spectrum, signal + (hop ? hop * spare / hops : 0), self->density);
    for (int64_t b = 0; b < self->listeners->bands; b++) {
        const double *edges = self->listeners->edges + b, step = self->sound->step;
        powers[b] = band_power(spectrum, self->density, fmin(edges[0] * step, 0.5),
                               fmin(edges[1] * step, 0.5)) /
                    (double)(hops + 1);
    }
}

static void add_signal(const band_meter *self, const sonopod_sound *sound, int observer,
                       double factor, double *sum)
{
    const sonopod_signal *signal = sound->signals + observer;
    const int64_t first = first_counted(self->listeners, sound) - signal->first;
    cblas_daxpy((int)self->samples, factor, signal->pressure + first, 1, sum, 1);
}

sonopod_status measure_bands(const far_listeners *self, const sonopod_sound *sound,
                             const sonopod_sound *added, double factor, far_band *bands)
{
    pool memory = {0};
    band_meter meter = {self, sound, .samples = samples_counted(self, sound)};
    periodogram_init(&memory, min64(meter.samples, llround(self->segment / sound->step)), TAPER,
                     &meter.spectrum);
    meter.density = NEW(&memory, meter.spectrum.bins, double);
    double *one = NEW(&memory, meter.samples, double), *mean = NEW(&memory, meter.samples, double);
    double powers[SONOPOD_MAX_BANDS] = {0};
    const sonopod_status status = pool_status(&memory);
    memset(bands, 0, (size_t)self->bands * sizeof *bands);
    for (int o = 0; !status && o < DIRECTIONS; o++) {
        memset(one, 0, (size_t)meter.samples * sizeof *one);
        add_signal(&meter, sound, o, 1, one);
        if (added)
            add_signal(&meter, added, o, factor, one);
        cblas_daxpy((int)meter.samples, 1.0 / DIRECTIONS, one, 1, mean, 1);
        measure_signal(&meter, one, powers);
        for (int64_t b = 0; b < self->bands; b++) {
            bands[b].heard[o] = powers[b];
            bands[b].mean += powers[b] / DIRECTIONS;
        }
    }
    if (!status)
        measure_signal(&meter, mean, powers);
    for (int64_t b = 0; !status && b < self->bands; b++)
        bands[b].monopole = powers[b];
    pool_free(&memory);
    return status;
}
