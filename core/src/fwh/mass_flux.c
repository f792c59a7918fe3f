#include "fwh/mass_flux.h"

#include "fwh/closure.h"
#include "fwh/whereabouts.h"
#include "kernels/fwh_sums.h"
#include "kernels/series.h"
#include "spectra/spectra.h"
#include "surface/surface.h"
#include "waves/stored.h"

enum { STRETCH = 512 };

typedef struct {
    const term_block *block;
    double *total; /* [own_samples] */
} summing;

static sonopod_status add_stretch(void *context, int64_t stretch, int thread)
{
    (void)thread;
    const summing *self = context;
    const emitter_block *emitters = &self->block->block;
    const int64_t first = STRETCH * stretch,
                  count = min64(STRETCH, self->block->own_samples - first);
    const float *mass = emitters->series + self->block->own_first + first;
    for (int64_t e = 0; e < emitters->count; e++, mass += 4 * emitters->stride)
        add_series(mass, count, self->total + first);
    return SONOPOD_OK;
}

sonopod_status add_flux(const term_block *block, flux_sums *sums)
{
    const int64_t first = block->first + block->own_first;
    for (int64_t e = 0; first == 1 && e < block->block.count; e++)
        sums->first += block->offset[4 * e];
    return parallel_for((block->own_samples - 1) / STRETCH + 1, add_stretch,
                        &(summing){block, sums->changes + first});
}

/* A 2-D mesh's flux is that of its own thickness. */
static sonopod_status add_images(const scene *body, const sonopod_fwh_settings *settings,
                                 sonopod_sound *sound)
{
    pool memory = {0};
    image_set images = {0};
    const sonopod_status status = survey_images(&memory, body, &images);
    const double wedge = body->surface.symmetry.wedge;
    double factor = 0;
    for (int64_t i = 0; !status && i < images.count; i++)
        factor += images.image[i].factor;
    if (wedge > 0)
        factor *= 2 * M_PI / wedge / (double)wedge_copies(wedge);
    sound->closed = !status && !body->surface.solid && is_closed(body, images, settings);
    sound->mean_mass_flux *= factor;
    sound->rms_mass_flux *= fabs(factor);
    pool_free(&memory);
    return status;
}

sonopod_status finish_flux(const sonopod_source *source, const scene *body,
                           const sonopod_fwh_settings *settings, const flux_sums *sums,
                           sonopod_sound *sound)
{
    const sonopod_surface *surface = source->surface;
    const int64_t first = (int64_t)(sound->start_up * (double)source->samples);
    double *flux = sums->changes, constant = sums->first;
    flux[0] = 0;
    for (int64_t i = 1; i < source->samples; i++)
        flux[i] += flux[i - 1];
    const double mean = mean_of(flux + first, source->samples - first);
    for (int32_t z = 0;
         holds_sound(source) && !sonopod_surface_moves(surface) && z < surface->zones; z++)
        constant += zone_weight(settings, z) * source->medium.c0 *
                    (source->mass_flux_offset ? source->mass_flux_offset[z] : NAN);
    sound->mean_mass_flux = (mean + constant) / source->medium.c0;
    sound->rms_mass_flux =
        sqrt(variance_of(flux + first, source->samples - first)) / source->medium.c0;
    return add_images(body, settings, sound);
}
