#include "acoustics/mass_flux.h"

#include "acoustics/vectors.h"
#include "surface/surface.h"

enum { STRETCH = 256 };

typedef struct {
    const term_block *block;
    double *total; /* [own_samples] */
} summing;

VECTOR_KERNEL static sonopod_status add_stretch(void *context, int64_t stretch, int thread)
{
    (void)thread;
    const summing *self = context;
    const emitter_block *emitters = &self->block->block;
    const int64_t first = STRETCH * stretch,
                  count = min64(STRETCH, self->block->own_samples - first);
    const float *mass = emitters->series + self->block->own_first + first;
    for (int64_t e = 0; e < emitters->count; e++, mass += 4 * emitters->stride)
        for (int64_t i = 0; i < count; i++)
            self->total[first + i] += mass[i];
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

static int is_closed(const sonopod_surface *surface, const sonopod_fwh_settings *settings)
{
    double sum[3] = {0}, area = 0;
    for (int64_t i = 0; i < surface->faces; i++) {
        const double weight = zone_weight(settings, surface->zone[i]);
        add_scaled3(sum, weight, surface->areas + 3 * i, sum);
        area += fabs(weight) * face_area(surface, i);
    }
    /* An open tube's area vectors cancel too. What tells it apart is that zones are left out with
     * none reweighted to close the surface. */
    int left_out = 0, weighted = 0;
    for (int32_t z = 0; z < surface->zones; z++) {
        left_out |= zone_weight(settings, z) == 0;
        weighted |= zone_weight(settings, z) != 0 && zone_weight(settings, z) != 1;
    }
    return norm3(sum) < 1e-3 * area && (!left_out || weighted);
}

void finish_flux(const sonopod_source *source, const sonopod_fwh_settings *settings,
                 const flux_sums *sums, sonopod_sound *sound)
{
    const sonopod_surface *surface = source->surface;
    double latest = 0, sum = 0, squares = 0, constant = sums->first;
    for (int64_t i = 1; i < source->samples; i++) {
        latest += sums->changes[i];
        sum += latest, squares += latest * latest;
    }
    const double mean = sum / (double)source->samples;
    for (int32_t z = 0; source->emitters && !sonopod_surface_moves(surface) && z < surface->zones;
         z++)
        constant += zone_weight(settings, z) * source->medium.c0 *
                    (source->mass_flux_offset ? source->mass_flux_offset[z] : NAN);
    sound->closed = is_closed(surface, settings) && !surface->solid;
    sound->mean_mass_flux = (mean + constant) / source->medium.c0;
    sound->rms_mass_flux =
        sqrt(fmax(squares / (double)source->samples - mean * mean, 0)) / source->medium.c0;
}
