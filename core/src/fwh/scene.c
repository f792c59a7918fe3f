#include "fwh/scene.h"

#include <string.h>

#include "sonopod/motion.h"
#include "surface/motion.h"
#include "surface/surface.h"
#include "surface/symmetry.h"

#define SAME_PLANE 2e-3 /* in radii, for a plane that is typed again */
#define IN_PLANE 1e-5   /* in radii, for faces in single precision */

static sonopod_status add_copies(const sonopod_additions *added, sonopod_surface *surface)
{
    sonopod_symmetry *own = &surface->symmetry;
    const int has_axis = own->copies > 1 || own->wedge > 0;
    if (added->copies == 0 && norm3(added->axis) != 0)
        return FAIL(SONOPOD_BAD_INPUT, "an axis needs a number of copies");
    if (added->copies != 0)
        own->copies = added->copies;
    if (added->copies == 1)
        own->wedge = 0;
    if (norm3(added->axis) != 0) {
        memcpy(own->axis_point, added->axis_point, sizeof own->axis);
        memcpy(own->axis, added->axis, sizeof own->axis);
    } else if (own->copies > 1 && !has_axis) {
        sonopod_motion_shaft(&surface->motion, own->axis);
        centre_on_axis(&surface->motion, own->axis_point);
        if (norm3(own->axis) == 0)
            return FAIL(SONOPOD_BAD_INPUT, "copies need an axis, since the surface does not turn");
    }
    if (added->incoherent && own->copies < 2)
        return FAIL(SONOPOD_BAD_INPUT, "the incoherent sum is for copies, and there are none");
    return SONOPOD_OK;
}

static sonopod_status check_span(const sonopod_additions *added, const sonopod_symmetry *own)
{
    if (!(added->span >= 0 && added->span < 1e9 && added->coherence_length >= 0))
        return FAIL(SONOPOD_BAD_INPUT, "the span is %g m, and its coherence length %g m",
                    added->span, added->coherence_length);
    if (added->coherence_length > 0 && added->span == 0)
        return FAIL(SONOPOD_BAD_INPUT, "a coherence length needs the span of the real body");
    if (added->span > 0 && norm3(own->extrusion) == 0 && norm3(own->span) == 0)
        return FAIL(SONOPOD_BAD_INPUT,
                    "a span is for a 2-D mesh or a piece of a span, and the surface is neither; a "
                    "record says so in its attribute 'extrusion' or 'span'");
    return SONOPOD_OK;
}

static sonopod_status check_one_side(const scene *self, const sonopod_mirror *plane)
{
    double low = 0, high = 0;
    for (int64_t i = 0; i < self->surface.faces; i++) {
        const double height = height_over(plane, self->surface.centres + 3 * i);
        low = fmin(low, height), high = fmax(high, height);
    }
    if (fmin(-low, high) > IN_PLANE * self->radius + 1e-9)
        return FAIL(SONOPOD_BAD_INPUT, "the mirror plane through (%g %g %g) cuts the surface",
                    plane->point[0], plane->point[1], plane->point[2]);
    return SONOPOD_OK;
}

/* Whether the plane is one of the body's own, which then takes its factor. */
static int amend_mirror(scene *self, const sonopod_mirror *plane)
{
    sonopod_symmetry *own = &self->surface.symmetry;
    for (sonopod_mirror *stored = own->mirror; stored < own->mirror + own->mirrors; stored++)
        if (same_plane(stored, plane, self->middle, self->radius, SAME_PLANE * self->radius)) {
            stored->factor = plane->factor;
            if (plane->factor == 0)
                *stored = own->mirror[--own->mirrors];
            return 1;
        }
    return 0;
}

static sonopod_status add_mirrors(pool *memory, const sonopod_fwh_settings *settings, scene *self)
{
    const sonopod_additions *added = &settings->additions;
    sonopod_symmetry given = {.mirrors = added->mirrors};
    for (int64_t i = 0; i < min64(added->mirrors, SONOPOD_MAX_MIRRORS); i++) {
        given.mirror[i] = added->mirror[i];
        given.mirror[i].factor += added->mirror[i].factor == 0;
    }
    TRY(sonopod_symmetry_validate(&given));
    sonopod_mirror planes[SONOPOD_MAX_MIRRORS + 1] = {{.factor = 1}};
    memcpy(planes->point, settings->ground_point, sizeof planes->point);
    memcpy(planes->normal, settings->ground_normal, sizeof planes->normal);
    int64_t count = norm3(planes->normal) > 0 && !amend_mirror(self, planes);
    for (const sonopod_mirror *plane = added->mirror; plane < added->mirror + added->mirrors;
         plane++) {
        if (amend_mirror(self, plane))
            continue;
        if (plane->factor == 0)
            return FAIL(SONOPOD_BAD_INPUT,
                        "a factor of 0 takes away one of the surface's own mirror "
                        "planes, and none lies there");
        TRY(check_one_side(self, plane));
        planes[count++] = *plane;
    }
    return mirror_images(memory, count, planes, &self->echoes);
}

double face_width(const sonopod_surface *surface, int64_t face)
{
    const double thickness = norm3(surface->symmetry.extrusion), area = face_area(surface, face);
    return thickness > 0 ? area / thickness : sqrt(area);
}

void measure_body(scene *self)
{
    const sonopod_surface *surface = &self->surface;
    sonopod_surface_extent(surface, self->middle, &self->radius);
    centre_in_symmetry(&surface->symmetry, self->middle);
    self->radius = surface_reach(surface, self->middle);
    self->face_size = 0;
    for (int64_t i = 0; i < surface->faces; i++)
        self->face_size = fmax(self->face_size, face_width(surface, i));
}

/* An endless body's images must be endless the same way. */
static sonopod_status check_line(const scene *self)
{
    const sonopod_symmetry *own = &self->surface.symmetry;
    double across[3];
    across3(own->axis, self->line, across);
    if (!images_keep(self->echoes, self->line) ||
        (own->copies > 1 && norm3(across) > SAME_PLANE * norm3(own->axis)))
        return FAIL(SONOPOD_BAD_INPUT, "a plane or an axis crosses the endless body of a 2-D mesh; "
                                       "it must lie along it, or the body needs a span");
    return SONOPOD_OK;
}

sonopod_status open_scene(pool *memory, const sonopod_surface *surface,
                          const sonopod_medium *medium, const sonopod_fwh_settings *settings,
                          scene *self)
{
    const sonopod_additions *added = &settings->additions;
    *self = (scene){.surface = *surface};
    const sonopod_symmetry *own = &self->surface.symmetry;
    TRY(sonopod_symmetry_validate(own));
    TRY(check_span(added, own));
    TRY(add_copies(added, &self->surface));
    TRY(sonopod_symmetry_validate(own));
    unit3(own->extrusion, self->line);
    if (norm3(self->line) > 0)
        self->half_span = added->span > 0 ? added->span / 2 : INFINITY;
    measure_body(self);
    TRY(add_mirrors(memory, settings, self));
    measure_body(self);
    if (medium && !images_keep(self->echoes, medium->U0))
        return FAIL(SONOPOD_BAD_INPUT,
                    "the mean flow must run along the ground and every mirror plane");
    return is_endless(self) ? check_line(self) : SONOPOD_OK;
}

sonopod_status sonopod_fwh_centre(const sonopod_surface *surface,
                                  const sonopod_fwh_settings *settings, double middle[3])
{
    pool memory = {0};
    scene self;
    const sonopod_status status =
        open_scene(&memory, surface, NULL, settings ? settings : &(sonopod_fwh_settings){0}, &self);
    if (!status)
        sonopod_observers_centre(&self.surface, middle);
    pool_free(&memory);
    return status;
}
