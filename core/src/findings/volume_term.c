/* Eddies that are carried on unchanged beyond the surface make the volume term a surface integral:
 * of T_rr U.n / c0^2 as a mass flux, where T = rho0 (U - U0)(U - U0) and r points to the observer.
 * T_rr is taken as its root mean square over all directions, which is its trace over the root of 5.
 */
#include <string.h>

#include "findings/eddies.h"
#include "source/derived.h"
#include "surface/vectors.h"

static sonopod_status read_flux(sonopod_source *source, int64_t tile, int64_t first, int64_t count,
                                double *terms)
{
    sonopod_source *parent = ((derived_source *)source)->parent;
    const sonopod_medium *medium = &source->medium;
    const int64_t faces = faces_in_tile(source, tile);
    const double scale = medium->rho0 / (sqrt(5) * medium->c0);
    pool memory = {0};
    double *reference = NEW(&memory, 3 * faces, double);
    float *series = NEW(&memory, 3 * faces * count, float);
    sonopod_status status = pool_status(&memory);
    if (!status)
        status = parent->read_tile(parent, SONOPOD_U, tile, first, count, reference, series);
    memset(terms, 0, (size_t)(4 * faces * count) * sizeof *terms);
    for (int64_t f = 0; !status && f < faces; f++) {
        const double *area = source->surface->areas + 3 * tile_place(source, tile, 1, f);
        for (int64_t i = 0; i < count; i++) {
            double U[3], excess[3];
            for (int k = 0; k < 3; k++)
                U[k] = reference[3 * f + k] + series[(3 * f + k) * count + i];
            subtract3(U, medium->U0, excess);
            terms[4 * f * count + i] = scale * dot3(excess, excess) * dot3(U, area);
        }
    }
    pool_free(&memory);
    return status;
}

static sonopod_status place_emitters(derived_source *self)
{
    sonopod_source *source = &self->source;
    const sonopod_surface *surface = source->surface;
    double *xyz = NEW(&self->memory, 3 * surface->faces, double);
    int32_t *zone = NEW(&self->memory, surface->faces, int32_t);
    TRY(pool_status(&self->memory));
    for (int64_t i = 0; i < surface->faces; i++) {
        memcpy(xyz + 3 * i, surface->centres + 3 * source->tile_faces[i], sizeof(double[3]));
        zone[i] = surface->zone[source->tile_faces[i]];
    }
    source->fields = 0;
    source->emitters = surface->faces;
    source->emitter_offsets = source->tile_offsets;
    source->emitter_xyz = xyz;
    source->emitter_zone = zone;
    source->read_emitters = read_flux;
    source->mass_flux_offset = NULL;
    return SONOPOD_OK;
}

sonopod_status lacking_volume_term(sonopod_source *faces, sonopod_source **estimate)
{
    derived_source *self = NULL;
    sonopod_status status = derived_create(faces, sizeof *self, &self);
    if (!status)
        status = place_emitters(self);
    return derived_finish(self, status, estimate);
}
