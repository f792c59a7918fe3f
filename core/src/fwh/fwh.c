/* From a source to the observers' signals. */
#include <cblas.h>

#include "fwh/observer_path.h"
#include "fwh/placement.h"
#include "fwh/power_sum.h"
#include "fwh/radiation.h"
#include "fwh/span.h"
#include "fwh/terms.h"
#include "kernels/fwh_sums.h"
#include "sonopod/motion.h"
#include "spectra/start_up.h"
#include "waves/stored.h"

#define TOP_MARGIN 1.1 /* the signals still hold a little above fmax */

typedef struct {
    pool memory;
    sonopod_source *source;
    const sonopod_observers *observers;
    sonopod_fwh_settings settings;
    scene body;
    double gap;       /* between it and the observers */
    image_set strips; /* of a 2-D mesh's finite span */
    image_set images; /* of the body's symmetry */
    image_set copies; /* that add in power, and are then not among the images */
    double start_up;  /* of the first of those */
    int64_t radiated; /* images so far */
} hearing;

/* Adds the sound of these images of the body, at the observers' own image by `map`. */
static sonopod_status add_pass(hearing *self, image_set images, const green_image *map,
                               sonopod_sound **sound)
{
    const sonopod_observers *observers = self->observers;
    sonopod_fwh_settings mapped = self->settings;
    image_vector(map, self->settings.observer_velocity, mapped.observer_velocity);
    green_function green = green_free_field(&self->source->medium, mapped.observer_velocity);
    green.gap = self->gap;
    if (is_endless(&self->body))
        green_extrude(&green, self->body.surface.symmetry.extrusion);
    TRY(nested_images(&self->memory, self->strips, images, &green.images));
    self->radiated += green.images.count;
    sonopod_sound *own = NULL;
    sonopod_status status = create_sound(self->source, &self->body, observers, &mapped, &own);
    for (int64_t o = 0; !status && o < observers->count; o++)
        image_point(map, observers->items[o].xyz, own->signals[o].observer.xyz);
    if (!status)
        status = radiate(self->source, &self->body, &green, &mapped, own);
    if (*sound) {
        status = status ? status : add_sound(*sound, own, map->factor);
        sonopod_sound_destroy(own);
        return status;
    }
    *sound = own;
    for (int64_t o = 0; !status && map->factor != 1 && o < observers->count; o++) {
        cblas_dscal((int)own->signals[o].samples, map->factor, own->signals[o].pressure, 1);
        cblas_dscal((int)own->signals[o].samples, map->factor, own->signals[o].thickness, 1);
    }
    return status;
}

/* Each echo is radiated apart: it has its own velocity, delay and path of absorption. So is each of
 * the body's images, if they do not all see the observers move alike. */
static sonopod_status add_echoes(hearing *self, image_set echoes, sonopod_sound **sound)
{
    for (const green_image *echo = echoes.image; !*sound || echo < echoes.image + echoes.count;
         echo++) {
        double velocity[3];
        image_vector(echo, self->settings.observer_velocity, velocity);
        const int together = images_keep(self->images, velocity);
        image_set maps = {1, echo};
        if (!together)
            TRY(nested_images(&self->memory, self->images, maps, &maps));
        for (int64_t i = 0; i < maps.count; i++)
            TRY(add_pass(self, together ? self->images : no_images(), maps.image + i, sound));
    }
    return SONOPOD_OK;
}

static sonopod_status finish_signal(void *context, int64_t index, int thread)
{
    (void)thread;
    const sonopod_sound *sound = context;
    const sonopod_signal *signal = sound->signals + index;
    for (int64_t i = 0; i < signal->samples; i++) {
        signal->loading[i] = signal->pressure[i] - signal->thickness[i];
        if (!isfinite(signal->loading[i]))
            return FAIL(SONOPOD_NUMERICS, "the pressure at observer '%s' is not finite",
                        signal->observer.name);
    }
    const int64_t first = start_up_samples(sound, signal);
    centre_signal(signal->pressure, first, signal->samples);
    centre_signal(signal->thickness, first, signal->samples);
    centre_signal(signal->loading, first, signal->samples);
    return SONOPOD_OK;
}

sonopod_status finish_signals(sonopod_sound *sound)
{
    return parallel_for(sound->observers, finish_signal, sound);
}

static sonopod_status hear_copy(void *context, int64_t copy, sonopod_sound **sound)
{
    hearing *self = context;
    image_set echoes;
    TRY(nested_images(&self->memory, (image_set){1, self->copies.image + copy}, self->body.echoes,
                      &echoes));
    TRY(add_echoes(self, echoes, sound));
    if (copy == 0 && !self->settings.start_up)
        TRY(find_start_up(*sound, &self->start_up));
    (*sound)->start_up = self->settings.start_up ? *self->settings.start_up : self->start_up;
    TRY(scale_to_span(self->source, &self->settings.additions, *sound));
    return finish_signals(*sound);
}

static sonopod_status check_source(const sonopod_source *source)
{
    if (source->no_acoustics)
        return FAIL(SONOPOD_BAD_INPUT, "FW-H is not possible: %s", source->no_acoustics);
    if (source->times)
        return FAIL(SONOPOD_BAD_INPUT, "FW-H needs a uniform time step; resample the source first");
    const unsigned needed =
        SONOPOD_BIT(SONOPOD_P) | (source->surface->solid ? 0 : SONOPOD_BIT(SONOPOD_U));
    if (!holds_sound(source) && (source->fields & needed) != needed)
        return FAIL(SONOPOD_BAD_INPUT,
                    "this needs the surface field%s, and the input does not hold that",
                    source->surface->solid ? " p" : "s p and U");
    return SONOPOD_OK;
}

static sonopod_status find_images(hearing *self)
{
    const sonopod_source *source = self->source;
    const sonopod_fwh_settings *settings = &self->settings;
    const double resolved = sonopod_resolved_frequency(source->step),
                 top = TOP_MARGIN * (source->fmax > 0 ? fmin(source->fmax, resolved) : resolved);
    green_function green;
    TRY(green_of_body(&self->memory, &self->body.surface, &source->medium,
                      settings->observer_velocity, top, self->gap, &green));
    self->images = green.images;
    self->strips = self->copies = no_images();
    if (settings->additions.incoherent) {
        const sonopod_symmetry *own = &self->body.surface.symmetry;
        TRY(turned_images(&self->memory, own, own->copies, 1, &self->copies));
        TRY(mirror_images(&self->memory, own->mirrors, own->mirror, &self->images));
    }
    return self->body.half_span > 0 && !is_endless(&self->body)
               ? span_strips(&self->memory, &self->body, source, self->observers, settings, top,
                             self->gap, &self->strips)
               : SONOPOD_OK;
}

static sonopod_status follow_shaft(const sonopod_source *source, sonopod_sound *sound)
{
    sound->shaft = (sonopod_shaft){.rpm = sonopod_surface_rpm(source->surface)};
    if (sound->shaft.rpm == 0 || source->surface->motion.knots == 0)
        return SONOPOD_OK;
    pool *memory = &((owned_sound *)sound)->memory;
    double *times = NEW(memory, source->samples, double),
           *turns = NEW(memory, source->samples, double);
    TRY(pool_status(memory));
    for (int64_t i = 0; i < source->samples; i++)
        times[i] = source->start + (double)i * source->step;
    sonopod_motion_shaft_angles(&source->surface->motion, source->samples, times, turns);
    cblas_dscal((int)source->samples, 1 / (2 * M_PI), turns, 1);
    sound->shaft =
        (sonopod_shaft){sound->shaft.rpm, source->samples, source->start, source->step, turns};
    return SONOPOD_OK;
}

static sonopod_status compute_on_path(const hearing *self, sonopod_sound **sound)
{
    TRY(check_names(self->observers));
    TRY(hear_on_path(self->source, self->observers, &self->settings, sound));
    if (self->settings.start_up)
        (*sound)->start_up = *self->settings.start_up;
    else
        TRY(find_start_up(*sound, &(*sound)->start_up));
    return finish_signals(*sound);
}

static sonopod_status compute(hearing *self, sonopod_sound **sound)
{
    const sonopod_source *source = self->source;
    const sonopod_fwh_settings *settings = &self->settings;
    TRY(check_source(source));
    if (settings->start_up && !(*settings->start_up >= 0 && *settings->start_up < 1))
        return FAIL(SONOPOD_BAD_INPUT, "the start-up is a share from 0 to below 1, not %g",
                    *settings->start_up);
    if (settings->observer_path)
        return compute_on_path(self, sound);
    TRY(open_scene(&self->memory, source->surface, &source->medium, settings, &self->body));
    TRY(check_listening(&self->body, &source->medium, source->start, last_time(source),
                        self->observers, settings, &self->gap));
    if (source->waves && observers_pass(source->surface, settings)) {
        /* Waves are heard at rest, so observers that pass are on a path with no offset. */
        static const double times[2] = {0, 1}, offsets[2][3];
        static const sonopod_time_table straight = {2, 3, times, offsets[0]};
        self->settings.observer_path = &straight;
        return compute_on_path(self, sound);
    }
    TRY(find_images(self));
    TRY(self->copies.count > 1 ? sum_in_power(self->copies.count, hear_copy, self, sound)
                               : hear_copy(self, 0, sound));
    (*sound)->images = self->radiated;
    return finish_flux(source, &self->body, settings, &((owned_sound *)*sound)->flux, *sound);
}

sonopod_status sonopod_fwh(sonopod_source *source, const sonopod_observers *observers,
                           const sonopod_fwh_settings *settings, sonopod_sound **sound)
{
    *sound = NULL;
    const numerics_guard guard = enter_numerics();
    hearing self = {
        .source = source, .observers = observers, .settings = within_limits_of(source, settings)};
    sonopod_status status = compute(&self, sound);
    if (!status) {
        (*sound)->net_flux_thickness = source->waves && !source->surface->solid;
        status = follow_shaft(source, *sound);
    }
    pool_free(&self.memory);
    leave_numerics(&guard);
    if (status) {
        sonopod_sound_destroy(*sound);
        *sound = NULL;
    }
    return status;
}
