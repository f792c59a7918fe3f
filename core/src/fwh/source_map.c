/* A face's share of a band is the correlation of its own signal with the whole one in that band. */
#include <math.h>
#include <string.h>

#include "fwh/placement.h"
#include "fwh/terms.h"
#include "spectra/filters.h"
#include "waves/stored.h"

typedef struct {
    const sonopod_source *source;
    green_function green;
    const sonopod_signal *whole; /* band-passed and windowed */
    double *shares;
    const term_block *block;
    radiator *kernel;
    double *signals; /* [threads][block's samples + span] */
} mapping;

static sonopod_status correlate_face(void *context, int64_t e, int thread)
{
    const mapping *self = context;
    const term_block *block = self->block;
    const int64_t length = block->samples + radiator_span(self->kernel);
    const int64_t shift = block->first + radiator_lag(self->kernel, 0) - self->whole->first;
    const emitter_block face = emitter_slice(&block->block, e, 1);
    double *signal = memset(self->signals + thread * length, 0, (size_t)length * sizeof(double));
    TRY(radiator_add(self->kernel, &face, block->samples, signal, length));
    for (int64_t j = max64(0, -shift); j < min64(length, self->whole->samples - shift); j++)
        self->shares[block->chosen->index[e]] += signal[j] * self->whole->pressure[j + shift];
    report_progress("Source map",
                    block->done + block->share * (double)e / (double)block->block.count);
    return SONOPOD_OK;
}

static sonopod_status correlate_block(void *context, const term_block *block)
{
    mapping *self = context;
    self->block = block;
    TRY(block_radiator(self->source, &self->green, 0, block, 1, self->whole->observer.xyz,
                       &self->kernel));
    pool memory = {0};
    self->signals =
        NEW(&memory, thread_count() * (block->samples + radiator_span(self->kernel)), double);
    sonopod_status status = pool_status(&memory);
    if (!status)
        status = parallel_for(block->block.count, correlate_face, self);
    pool_free(&memory);
    radiator_destroy(self->kernel);
    return status;
}

/* Band-passes the pressure and multiplies it by a window, which keeps each face's loud sound
 * outside the band from leaking in. `power` is the band's, under that window. */
static sonopod_status keep_band(const sonopod_signal *whole, double step, const double band[2],
                                double *power)
{
    TRY(band_pass(whole->pressure, whole->samples, band[0] * step, band[1] * step));
    double weight = 0, mean = 0;
    *power = 0;
    for (int pass = 0; pass < 2; pass++) {
        for (int64_t i = 0; i < whole->samples; i++) {
            const double window = 1 - cos(2 * M_PI * ((double)i + 0.5) / (double)whole->samples);
            if (pass == 0) {
                weight += window, mean += window * whole->pressure[i];
            } else {
                const double value = whole->pressure[i] - mean / weight;
                *power += window * value * value / weight;
                whole->pressure[i] = window * value;
            }
        }
    }
    return SONOPOD_OK;
}

/* A face's share takes in those of its images. */
static sonopod_status map_green(pool *memory, const sonopod_source *fields,
                                const sonopod_fwh_settings *settings, const sonopod_signal *whole,
                                double fmax, green_function *green)
{
    scene body;
    double gap = 0;
    TRY(open_scene(memory, fields->surface, &fields->medium, settings, &body));
    sonopod_observer observer = whole->observer;
    TRY(check_listening(&body, &fields->medium, fields->start, last_time(fields),
                        &(sonopod_observers){1, &observer}, settings, &gap));
    TRY(green_of_body(memory, &body.surface, &fields->medium, settings->observer_velocity, fmax,
                      gap, green));
    return images_keep(green->images, settings->observer_velocity)
               ? SONOPOD_OK
               : FAIL(SONOPOD_BAD_INPUT,
                      "for a map, the observer must move along the body's axis and mirror planes");
}

static sonopod_status map_faces(sonopod_source *fields, const sonopod_fwh_settings *settings,
                                const sonopod_signal *whole, const double band[2], double *shares)
{
    /* Summation by parts moves the running sum from each face's signal to the whole one. */
    if (is_fixed(fields->surface, settings))
        for (int64_t i = whole->samples - 2; i >= 0; i--)
            whole->pressure[i] += whole->pressure[i + 1];
    const int64_t faces = fields->surface->faces;
    memset(shares, 0, (size_t)faces * sizeof *shares);
    mapping self = {fields, .whole = whole, .shares = shares};
    pool memory = {0};
    sonopod_status status = map_green(&memory, fields, settings, whole, band[1], &self.green);
    if (!status)
        status = visit_terms(fields, settings, correlate_block, &self);
    pool_free(&memory);
    report_progress("Source map", 1);
    double sum = 0;
    for (int64_t i = 0; i < faces; i++)
        sum += shares[i];
    for (int64_t i = 0; sum > 0 && i < faces; i++)
        shares[i] /= sum;
    if (!status && !(sum > 0))
        return FAIL(SONOPOD_BAD_INPUT, "observer '%s' hears nothing from %g to %g Hz",
                    whole->observer.name, band[0], band[1]);
    return status;
}

/* The band's level in `mapped` over that in `reference`, for the times that both count. */
static sonopod_status level_error(const sonopod_sound *mapped, const sonopod_sound *reference,
                                  const double band[2], double *error)
{
    sonopod_signal parts[2];
    TRY(sonopod_sound_counted(mapped, NULL, 0, parts));
    TRY(sonopod_sound_counted(reference, NULL, 0, parts + 1));
    const int64_t first = max64(parts[0].first, parts[1].first),
                  samples =
                      min64(parts[0].first + parts[0].samples, parts[1].first + parts[1].samples) -
                      first;
    if (samples < 2)
        return FAIL(SONOPOD_BAD_INPUT, "the map and its reference have no time in common");
    pool memory = {0};
    double power[2] = {0};
    sonopod_status status = SONOPOD_OK;
    for (int i = 0; !status && i < 2; i++) {
        const sonopod_signal common = {
            .samples = samples,
            .pressure = pool_copy(&memory, parts[i].pressure + first - parts[i].first, samples,
                                  sizeof(double))};
        status = pool_status(&memory);
        if (!status)
            status = keep_band(&common, mapped->step, band, power + i);
    }
    pool_free(&memory);
    *error = 10 * log10(power[0] / power[1]);
    return status;
}

/* Without a `reference`, `error` is left as it is. */
static sonopod_status map_fields(sonopod_source *fields, const sonopod_observers *observer,
                                 const sonopod_fwh_settings *settings,
                                 const sonopod_sound *reference, const double band[2],
                                 double *shares, double *error)
{
    sonopod_sound *sound = NULL;
    TRY(sonopod_fwh(fields, observer, settings, &sound));
    const double resolved[2] = {band[0], fmin(band[1], sound->fmax)};
    sonopod_signal whole;
    double power = 0;
    sonopod_status status = sonopod_sound_counted(sound, NULL, 0, &whole);
    if (!status && reference)
        status = level_error(sound, reference, resolved, error);
    if (!status)
        status = keep_band(&whole, sound->step, resolved, &power);
    if (!status)
        status = map_faces(fields, settings, &whole, resolved, shares);
    sonopod_sound_destroy(sound);
    return status;
}

sonopod_status sonopod_source_map_with_error(sonopod_source *source, sonopod_source *reference,
                                             const sonopod_observer *observer,
                                             const sonopod_fwh_settings *settings,
                                             const double band[2], double *shares, double *error)
{
    if (!(band[0] >= 0 && band[0] < band[1] && band[0] < source->fmax))
        return FAIL(SONOPOD_BAD_INPUT, "the band from %g to %g Hz must rise, and begin below %g Hz",
                    band[0], band[1], source->fmax);
    sonopod_fwh_settings free_field = settings ? *settings : (sonopod_fwh_settings){0};
    if (free_field.observer_path)
        return FAIL(SONOPOD_BAD_INPUT, "a map needs an observer that is not on a path");
    memset(free_field.ground_normal, 0, sizeof free_field.ground_normal);
    free_field.humidity = 0;
    free_field.additions.mirrors = free_field.additions.incoherent = 0;
    free_field.additions.span = free_field.additions.coherence_length = 0;
    sonopod_observer copy = *observer;
    const sonopod_observers one = {1, &copy};
    const sonopod_source whole = *source;
    sonopod_sound *wanted = NULL;
    *error = 0;
    if (reference != source || holds_sound(source))
        TRY(sonopod_fwh(reference, &one, &free_field, &wanted));
    /* Emitters may stand for whole tiles, so the map is made from the fields. */
    source->emitters = 0, source->waves = NULL;
    const sonopod_status status =
        map_fields(source, &one, &free_field, wanted, band, shares, error);
    source->emitters = whole.emitters, source->waves = whole.waves;
    sonopod_sound_destroy(wanted);
    return status;
}

sonopod_status sonopod_source_map(sonopod_source *source, const sonopod_observer *observer,
                                  const sonopod_fwh_settings *settings, const double band[2],
                                  double *shares)
{
    double error = 0;
    return sonopod_source_map_with_error(source, source, observer, settings, band, shares, &error);
}
