#include "fwh/whereabouts.h"

/* How far x lies beyond the ends of a 2-D mesh's body. */
static double overhang(const scene *self, const double x[3])
{
    double offset[3];
    subtract3(x, self->middle, offset);
    return fmax(fabs(dot3(offset, self->line)) - self->half_span, 0);
}

double distance_to_middle(const scene *self, const double x[3])
{
    double offset[3];
    subtract3(x, self->middle, offset);
    across3(offset, self->line, offset);
    return hypot(norm3(offset), overhang(self, x));
}

sonopod_status survey_images(pool *memory, const scene *self, image_set *images)
{
    const double wedge = self->surface.symmetry.wedge;
    if (!(wedge > 0))
        return body_images(memory, &self->surface, (ring_detail){0}, images);
    sonopod_surface wheel = self->surface;
    wheel.symmetry.copies = wedge_copies(wedge);
    wheel.symmetry.wedge = 0;
    return body_images(memory, &wheel, (ring_detail){0}, images);
}

/* By the share of all directions that the body fills, which also serves one with an open cap. The
 * sum is no guide within a face's width, and neither is FW-H. */
whereabouts locate(const scene *self, image_set surveyed, const double x[3])
{
    const sonopod_surface *surface = &self->surface;
    const double thickness = norm3(surface->symmetry.extrusion);
    double least = INFINITY, share = 0;
    int on = 0;
    for (const green_image *image = surveyed.image; image < surveyed.image + surveyed.count;
         image++) {
        double y[3], d[3];
        image_point(image, x, y);
        const double beyond = overhang(self, y);
        for (int64_t i = 0; i < surface->faces; i++) {
            subtract3(surface->centres + 3 * i, y, d);
            across3(d, self->line, d);
            const double square = dot3(d, d) + beyond * beyond, width = face_width(surface, i);
            const double flux = dot3(surface->areas + 3 * i, d) / fmax(square, 1e-100);
            least = fmin(least, square);
            on |= square <= width * width;
            if (thickness == 0)
                share += flux / (4 * M_PI * sqrt(fmax(square, 1e-100)));
            else if (beyond == 0)
                share += flux / (2 * M_PI * thickness);
        }
    }
    return (whereabouts){sqrt(least), on ? "on" : fabs(share) > 0.5 ? "inside" : NULL};
}

whereabouts locate_if_near(const scene *self, image_set surveyed, double clearance,
                           const double x[3])
{
    const double gap = distance_to_middle(self, x) - self->radius;
    return gap <= fmax(self->face_size, clearance) ? locate(self, surveyed, x)
                                                   : (whereabouts){.gap = gap};
}
