#include <string.h>

#include "fwh/line_tail.h"
#include "fwh/radiator_bodies.h"
#include "surface/motion.h"

enum { MAX_DOPPLER = 40, MAX_PASSAGE = 4, MAX_SPAN = 1 << 22 };

/* In cycles per sample: where the interpolated source has died out (the mirror image of its band,
 * which ends at 0.4), and where radiator_gain begins to fall steeply. */
#define SOURCE_TOP 0.6
#define OBSERVER_TOP 0.45

/* The low-pass is an error function, whose response dies out as a Gaussian. Its cut-off lies 5
 * widths above 0.4, where the gain is 1 to 1e-12, and 3.3 below 0.5, where it is 1e-6. */
#define CUT_OFF 0.46
#define CUT_OFF_WIDTH 0.012

double radiator_gain(double frequency)
{
    return frequency < 0.39 ? 1 : erfc((frequency - CUT_OFF) / CUT_OFF_WIDTH) / 2;
}

/* A spinning source's sidebands die out some 5.4 (k r)^(1/3) + 2 shaft orders past the Doppler
 * shift, as Bessel functions do. In cycles per sample, less the room that the filters leave. */
static double spin_margin(const radiator *self, double radius)
{
    const double order = motion_turn_rate(&self->motion) * self->step / (2 * M_PI);
    const double kr =
        2 * M_PI * OBSERVER_TOP * radius / (green_slowest_speed(&self->green) * self->step);
    return fmin(fmax((5.4 * cbrt(kr) + 2) * order - 0.12, 0), MAX_DOPPLER);
}

/* The near field of a steady source that passes at a distance d dies out as exp(-omega d / speed).
 * Where it is down to 1e-7, in cycles per sample. */
static double passage_top(const radiator *self, double speed)
{
    const double gap = self->green.gap;
    return gap > 0 ? fmin(-log(1e-7) * speed * self->step / (2 * M_PI * gap), MAX_PASSAGE) : 0;
}

/* The substeps must outrun the source's own aliases plus what the observer receives. */
static sonopod_status set_substeps(radiator *self, const emitter_bounds *bounds, double radius)
{
    const double mach = norm3(self->green.mach);
    const double speed =
        motion_speed_bound(&self->motion, bounds->middle, bounds->radius) + bounds->speed;
    const double doppler = 1 + fmin(speed / self->green.medium.c0, 1 + mach) / (1 - mach);
    if (doppler > MAX_DOPPLER)
        return FAIL(SONOPOD_BAD_INPUT,
                    "at Mach %.3g the Doppler factor may reach %.3g; the limit is %d", mach,
                    doppler, MAX_DOPPLER);
    const double top = fmax(SOURCE_TOP + spin_margin(self, radius), passage_top(self, speed));
    self->substeps = (int)ceil(PERIOD * (top + OBSERVER_TOP * doppler));
    return SONOPOD_OK;
}

/* In samples. */
static double delay_to(const radiator *self, int64_t field_point)
{
    return green_travel(&self->green, self->middle, self->field_xyz + 3 * field_point) /
           self->sample_length;
}

static sonopod_status set_delays(radiator *self, double radius)
{
    const int64_t images = self->green.images.count;
    double echo = 0; /* the most by which an image's delay differs from its observer's */
    for (int64_t first = 0; first < self->field_points; first += images) {
        double least = INFINITY, most = 0;
        for (int64_t i = first; i < first + images; i++) {
            const double delay = delay_to(self, i);
            if (!(delay < 1e12))
                return FAIL(SONOPOD_BAD_INPUT,
                            "an observer is %.3g time steps away; the limit is 1e12", delay);
            least = fmin(least, delay), most = fmax(most, delay);
        }
        echo = fmax(echo, (most - least) / 2);
        for (int64_t i = first; i < first + images; i++)
            self->lag[i] = llround((most + least) / 2);
    }
    const double reach = radius / (green_slowest_speed(&self->green) * self->step) + echo;
    if (!(2 * reach < MAX_SPAN))
        return FAIL(SONOPOD_BAD_INPUT,
                    "sound takes %.3g time steps to cross the surface; the limit is %d", 2 * reach,
                    MAX_SPAN);
    self->span = 2 * ((int64_t)reach + 2 + (self->taps ? LINE_TAIL : FILTER_TAIL) +
                      (self->moves ? UPSAMPLING_TAIL : 0));
    for (int64_t i = 0; i < self->field_points; i++)
        self->lag[i] -= self->span / 2;
    return SONOPOD_OK;
}

static sonopod_status set_series(radiator *self, const emitter_bounds *bounds,
                                 const double *observer_xyz)
{
    self->series = NEW(&self->memory, self->observers, line_series);
    TRY(pool_status(&self->memory));
    for (int64_t o = 0; o < self->observers; o++) {
        self->series[o] = line_series_for(&self->green, bounds->surface, bounds->start, bounds->end,
                                          observer_xyz + 3 * o);
        self->terms = (int)max64(self->terms, self->series[o].terms);
    }
    if (bounds->delivers_terms)
        return SONOPOD_OK;
    self->taps = NEW(&self->memory, self->observers * self->terms * LINE_TAPS, double);
    TRY(pool_status(&self->memory));
    for (int64_t o = 0; o < self->observers; o++)
        TRY(line_taps(&self->green, self->series + o, self->step,
                      self->taps + o * self->terms * LINE_TAPS));
    return SONOPOD_OK;
}

void sweep_emitters(const green_function *green, const emitter_bounds *bounds, double step,
                    double sphere[4])
{
    const sonopod_motion seen = motion_seen_from(&bounds->motion, green->observer_velocity),
                         swept = bounds->confined ? motion_formula(&seen) : seen;
    const double tail = UPSAMPLING_TAIL * step;
    memcpy(sphere, bounds->middle, sizeof bounds->middle);
    sphere[3] = bounds->radius;
    motion_sphere(&swept, bounds->earliest - tail, bounds->latest + tail, sphere, sphere + 3);
}

static sonopod_status set_up(radiator *self, const emitter_bounds *bounds,
                             const double *observer_xyz)
{
    green_function *green = &self->green;
    const int64_t images = green->images.count;
    if (!(green->beta2 > 0))
        return FAIL(SONOPOD_BAD_INPUT,
                    "the observers move through the air at Mach %.3g; they must be subsonic",
                    norm3(green->mach));
    green->images.image =
        pool_copy(&self->memory, green->images.image, images, sizeof(green_image));
    self->field_xyz = NEW(&self->memory, 3 * self->field_points, double);
    self->lag = NEW(&self->memory, self->field_points, int64_t);
    TRY(pool_status(&self->memory));
    for (int64_t i = 0; i < self->field_points; i++)
        image_point(green->images.image + i % images, observer_xyz + 3 * (i / images),
                    self->field_xyz + 3 * i);
    if (green_is_line(green))
        TRY(set_series(self, bounds, observer_xyz));
    self->motion = motion_seen_from(&bounds->motion, green->observer_velocity);
    self->moves = !motion_stands_still(&self->motion) || bounds->speed > 0 || bounds->has_start;
    double own[4];
    if (!bounds->swept)
        sweep_emitters(green, bounds, self->step, own);
    const double *sphere = bounds->swept ? bounds->swept : own, radius = sphere[3];
    memcpy(self->middle, sphere, sizeof self->middle);
    TRY(set_delays(self, radius + bounds->slack));
    return set_substeps(self, bounds, radius);
}

sonopod_status radiator_create(const green_function *green, const emitter_bounds *bounds,
                               double step, int64_t observers, const double *observer_xyz,
                               radiator **created)
{
    if (bounds->bodies)
        return create_for_bodies(green, bounds, step, observers, observer_xyz, created);
    pool memory = {0};
    radiator *self = NEW(&memory, 1, radiator);
    TRY(pool_status(&memory));
    *self = (radiator){.memory = memory,
                       .green = *green,
                       .sample_length = green->medium.c0 * step,
                       .step = step,
                       .observers = observers,
                       .field_points = observers * green->images.count,
                       .terms = 1};
    const sonopod_status status = set_up(self, bounds, observer_xyz);
    if (status)
        radiator_destroy(self);
    *created = status ? NULL : self;
    return status;
}

void radiator_destroy(radiator *self)
{
    for (radiator *next = NULL; self; self = next) {
        next = self->next;
        pool_free(&self->memory);
    }
}

int64_t radiator_lag(const radiator *self, int64_t observer)
{
    return self->lag[observer * self->green.images.count];
}

int64_t radiator_span(const radiator *self)
{
    return self->span;
}
