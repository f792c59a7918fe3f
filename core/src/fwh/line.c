#include "fwh/line.h"

#include "kernels/fwh_sums.h"
#include "surface/bodies.h"
#include "surface/deformation.h"

enum {
    MOST_INSTANTS = 2000,
    BINS_PER_STRIDE = 200 /* filters are interpolated over this share of the frequency, to 2e-6 */
};

/* With n terms, the field and its slope are off by at most 1.2 d (0.85 d)^(n - 2) at any frequency,
 * where d is `half` over `middle`. That is a fit to the errors for d up to 0.6. */
#define SERIES_ERROR 2e-4
#define NARROWEST 1e-3 /* d of a single face */
/* Between two instants, moving faces travel this share of their least distance, or of the range of
 * distances if that is less. The series also holds a little beyond its range. */
#define STRIDE 0.2
#define CLOSEST_APPROACH 8 /* times nearer than at rest, that a deforming face is allowed for */

/* Widens spread[2], the least and the greatest S, by the surface at one time. */
static void widen(const green_function *green, const sonopod_surface *surface, const pose *at,
                  const double x[3], double spread[2])
{
    green_function own = *green;
    to_own_axes(at, green->mach, own.mach);
    to_own_axes(at, green->line, own.line);
    for (int64_t i = 0; i < green->images.count; i++) {
        double image[3], y[3];
        image_point(green->images.image + i, x, image);
        to_own_frame(at, image, y);
        widen_spread(&own, surface->centres, surface->faces, y, spread);
    }
}

/* The same for one body, between two times. */
static void widen_by_body(const green_function *green, const sonopod_surface *surface, double start,
                          double end, const double x[3], double spread[2])
{
    const sonopod_motion seen = motion_seen_from(&surface->motion, green->observer_velocity);
    const double speed =
        !motion_stands_still(&seen)
            ? motion_top_speed(&seen, (double[3]){0}, surface->faces, surface->centres)
            : 0;
    const double duration = speed > 0 ? fmin(end - start, motion_period(&seen)) : 0;
    double time = 0;
    for (int instant = 0; instant <= MOST_INSTANTS; instant++) {
        const pose at = pose_at(&seen, start + time);
        double now[2] = {INFINITY, 0};
        widen(green, surface, &at, x, now);
        spread[0] = fmin(spread[0], now[0]), spread[1] = fmax(spread[1], now[1]);
        if (!(time < duration))
            break;
        const double least = isfinite(duration) ? duration / MOST_INSTANTS : 0;
        const double scale = fmin(now[0], fmax(spread[1] - spread[0], NARROWEST * now[0]));
        time = fmin(time + fmax(STRIDE * scale / speed, least), duration);
    }
}

line_series line_series_for(const green_function *green, const sonopod_surface *surface,
                            double start, double end, const double x[3])
{
    double spread[2] = {INFINITY, 0};
    for (int b = 0; b < body_count(surface); b++) {
        const sonopod_surface alone = body_alone(surface, b);
        widen_by_body(green, &alone, start, end, x, spread);
    }
    spread[0] = fmax(spread[0] - deformation_reach(surface), spread[0] / CLOSEST_APPROACH);
    spread[1] += deformation_reach(surface);
    const double high = pow(fmax(spread[0], 1e-12), -0.25),
                 low = pow(fmax(spread[1], 1e-12), -0.25);
    const double middle = (high + low) / 2, d = fmax((high - low) / (high + low), NARROWEST);
    const double terms = ceil(2 + log(SERIES_ERROR / (1.2 * d)) / log(0.85 * d));
    return (line_series){middle, d * middle,
                         (int)fmin(fmax(terms, FEWEST_LINE_TERMS), MOST_LINE_TERMS)};
}

/* K0(z) exp(z) in the right half plane, to 1e-10 (Abramowitz and Stegun, 9.6.13 and 9.7.2). */
static double complex scaled_bessel(double complex z)
{
    double complex term = 1, sum = 1;
    if (cabs(z) > 12) {
        const double complex ratio = -0.125 / z;
        for (int m = 1; m < 24 && fabs(creal(term)) + fabs(cimag(term)) > 1e-12; m++)
            sum += term *= ratio * ((2.0 * m - 1) * (2 * m - 1) / m);
        return csqrt(M_PI / 2 / z) * sum;
    }
    const double euler = 0.57721566490153286;
    double complex digamma = -(clog(z / 2) + euler);
    sum = digamma;
    for (int m = 1; fabs(creal(term)) + fabs(cimag(term)) > 1e-15; m++) {
        term *= z * z / (4.0 * m * m);
        digamma += 1.0 / m;
        sum += term * digamma;
    }
    return sum * cexp(z);
}

typedef struct {
    int terms;
    double S[MOST_LINE_TERMS];                        /* at Chebyshev's nodes */
    double to_term[MOST_LINE_TERMS][MOST_LINE_TERMS]; /* [term][node] */
} nodes;

static nodes place_nodes(const green_function *green, const line_series *series)
{
    nodes self = {.terms = series->terms};
    /* The radiator has divided by 4 pi. */
    const double scale = 2 / (sqrt(green->beta2) * green->thickness * series->terms);
    for (int i = 0; i < series->terms; i++) {
        const double angle = M_PI * (i + 0.5) / series->terms;
        self.S[i] = pow(series->middle + series->half * cos(angle), -4);
        for (int j = 0; j < series->terms; j++)
            self.to_term[j][i] = (j ? 2 : 1) * scale * cos(j * angle);
    }
    return self;
}

/* filters [terms][stride] at one i kappa. */
static void filters_at(const nodes *self, double complex rate, int64_t stride,
                       fftw_complex *filters)
{
    double complex field[MOST_LINE_TERMS];
    for (int i = 0; i < self->terms; i++)
        field[i] = scaled_bessel(rate * self->S[i]);
    for (int j = 0; j < self->terms; j++) {
        double complex sum = 0;
        for (int i = 0; i < self->terms; i++)
            sum += self->to_term[j][i] * field[i];
        filters[j * stride] = j ? sum : rate * sum;
    }
}

void line_filters(const green_function *green, const line_series *series, const line_bins *at,
                  fftw_complex *filters)
{
    const nodes placed = place_nodes(green, series);
    const double per_metre = 1 / (green->medium.c0 * at->step * green->beta2);
    for (int64_t b = 0, before = 0; b < at->bins;) {
        const double omega = 2 * M_PI * (at->first + (double)b * at->spacing);
        filters_at(&placed, (at->damping + I * omega) * per_metre, at->bins, filters + b);
        for (fftw_complex *own = filters; own < filters + series->terms * at->bins; own += at->bins)
            for (int64_t i = before + 1; i < b; i++)
                own[i] = own[before] +
                         (own[b] - own[before]) * ((double)(i - before) / (double)(b - before));
        if (b == at->bins - 1)
            break;
        before = b;
        b = min64(b + 1 + b / BINS_PER_STRIDE, at->bins - 1);
    }
}
