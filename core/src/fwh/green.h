/* The Green function: how sound gets from an emitter to an observer. The encoder's sentinels,
 * probes and proof and sonopod_fwh all radiate through it. It works in the frame of the observers,
 * where the air moves at the Mach vector M, with beta^2 = 1 - M^2.
 *
 * For d = observer - emitter, sound spreads over S = sqrt((M.d)^2 + beta^2 d.d) and travels
 * R = (S - M.d) / beta^2 (Garrick and Watkins). With q = c0 Q and the loading L, the pressure is
 *
 *     (1/c0) d/dt [(q' + L'.grad S / beta^2) / (4 pi S)] + [L'.grad S / (4 pi S^2)],
 *     L' = L - M q,   q' = q - M.L' / beta^2,
 *
 * where [..] integrates against delta(t - tau - R / c0) over the source time tau. Carrying out
 * that integral and the derivative gives Farassat 1A; the radiator does both on the spectrum.
 *
 * A whole body is the sum of the surface's images (images.h), and the emitters of a 2-D mesh are
 * endless lines (line.h). */
#pragma once

#include "fwh/images.h"
#include "sonopod/acoustics.h"

typedef struct {
    sonopod_medium medium;
    double observer_velocity[3], mach[3], beta2;
    image_set images;
    /* In 2-D: the lines' unit vector, along which no flow or offset counts, and the length of line
     * that the emitters' terms are for. Else zeros. */
    double line[3], thickness;
    double gap; /* no observer comes nearer to an emitter; 0 if that is not known */
} green_function;

/* Convected by the medium's flow, for observers that move at this velocity. */
green_function green_free_field(const sonopod_medium *medium, const double observer_velocity[3]);

/* Makes a free field that of a 2-D mesh with this thickness, unless that is zero. */
void green_extrude(green_function *self, const double extrusion[3]);

static inline int green_is_line(const green_function *self)
{
    return self->thickness > 0;
}

/* For the body that the surface's symmetry describes, and observers who are `gap` or more from it
 * and listen up to `top` Hz. */
sonopod_status green_of_body(pool *memory, const sonopod_surface *surface,
                             const sonopod_medium *medium, const double observer_velocity[3],
                             double top, double gap, green_function *green);

/* The free field over one offset d. */
typedef struct {
    double S, along; /* along is M.d */
    double x, y, z;  /* S grad S */
} green_ray;

/* Each kind also serves those before it. A vector loop passes the first that will do. */
typedef enum { IN_STILL_AIR, IN_FLOW, LINE_IN_FLOW } green_kind;

static inline __attribute__((always_inline)) green_ray
green_trace(const green_function *self, green_kind kind, double dx, double dy, double dz)
{
    if (kind == LINE_IN_FLOW) {
        const double *line = self->line, spanwise = line[0] * dx + line[1] * dy + line[2] * dz;
        dx -= spanwise * line[0], dy -= spanwise * line[1], dz -= spanwise * line[2];
    }
    const double *M = self->mach, beta2 = self->beta2, square = dx * dx + dy * dy + dz * dz;
    if (kind == IN_STILL_AIR)
        return (green_ray){sqrt(square), 0, dx, dy, dz};
    const double along = M[0] * dx + M[1] * dy + M[2] * dz;
    return (green_ray){sqrt(along * along + beta2 * square), along, along * M[0] + beta2 * dx,
                       along * M[1] + beta2 * dy, along * M[2] + beta2 * dz};
}

static inline int green_in_flow(const green_function *self)
{
    return dot3(self->mach, self->mach) > 0;
}

/* R, without images. */
double green_travel(const green_function *self, const double from[3], const double to[3]);

/* The speed of sound against the flow, in m/s; not positive if the observers are supersonic. */
double green_slowest_speed(const green_function *self);

/* The unit normal of the direct wave that arrives at `offset` from its emitter. Returns R. */
double green_wave_normal(const green_function *self, const double offset[3], double normal[3]);
