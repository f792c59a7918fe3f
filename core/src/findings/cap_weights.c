/* Each cap closes a surface of its own. All give the same true sound, while the false sound of an
 * eddy comes later from each cap than from the one before, by a phase that grows with frequency.
 * The weights add up to 1, and leave the least false sound if speeds scatter around the given one.
 *
 * Neighbouring surfaces differ by a closed slab: a ring and its two caps. So the slabs' sound is
 * filtered and added to that of the mean. */
#include <complex.h>
#include <lapacke.h>

#include "findings/caps.h"
#include "fwh/radiation.h"
#include "fwh/terms.h"
#include "kernels/fwh_sums.h"
#include "sonopod/findings.h"
#include "spectra/filters.h"
#include "surface/vectors.h"

#define SPREAD 0.15 /* of the eddies' speeds, rms */
/* The share of a cap's false sound that is its own. It keeps the weights from growing. */
#define INCOHERENT 0.01
/* Past this phase between two caps, the spread leaves their mean as the best. */
#define LAST_PHASE (4 / SPREAD)
enum { POINTS_TO_A_CAP = 128 };

typedef struct {
    cap_stack caps;
    double speed;
    green_function green;
    int64_t points;
    double complex *gains; /* [caps][points]: of the slab that ends at each cap, against phase */
    int slab;
    sonopod_sound *sound; /* the slab's */
} weighing;

static sonopod_status weigh_at(void *context, int64_t point, int thread)
{
    (void)thread;
    const weighing *self = context;
    const int count = self->caps.count;
    const double phase = LAST_PHASE * (double)point / (double)self->points;
    pool memory = {0};
    double complex *cross = NEW(&memory, count * count, double complex), weights[MOST_CAPS],
                   lags[MOST_CAPS], sum = 0, beyond = 0;
    TRY(pool_status(&memory));
    for (int k = 0; k < count; k++) {
        weights[k] = 1;
        lags[k] = cexp(I * phase * k - pow(SPREAD * phase * k, 2) / 2) + (k == 0) * INCOHERENT;
        for (int l = 0; l <= k; l++)
            cross[l * count + k] = lags[k - l];
    }
    const int failed = LAPACKE_zposv(LAPACK_COL_MAJOR, 'L', count, 1, cross, count, weights, count);
    pool_free(&memory);
    for (int k = 0; k < count; k++)
        sum += weights[k];
    for (int k = count - 1; k > 0; k--) {
        beyond += weights[k] / sum - 1.0 / count;
        self->gains[k * self->points + point] = beyond;
    }
    return failed ? FAIL(SONOPOD_NUMERICS, "the caps' weights were not found") : SONOPOD_OK;
}

typedef struct {
    const weighing *owner;
    double delay; /* from one cap to the next, in samples */
} slab_filter;

static double complex slab_gain(const void *context, double frequency)
{
    const slab_filter *self = context;
    const int64_t points = self->owner->points;
    const double at = 2 * M_PI * frequency * fabs(self->delay) / LAST_PHASE * (double)points;
    if (!(at < (double)(points - 1)))
        return 0;
    const double complex *gains = self->owner->gains + self->owner->slab * points + (int64_t)at,
                         gain = gains[0] + (at - floor(at)) * (gains[1] - gains[0]);
    return (1 - cexp(-2 * M_PI * I * frequency)) * (self->delay < 0 ? conj(gain) : gain);
}

/* At low frequencies the filter integrates, and would pile up whatever is predicted past the ends.
 * So it takes the running sum, which is like one cap's false sound, and its gain undoes that. */
static sonopod_status filter_slab(const slab_filter *filter, double *values, int64_t samples)
{
    centre_signal(values, 0, samples);
    running_sum(values, samples);
    centre_signal(values, 0, samples);
    return filter_signal(values, samples, slab_gain, filter);
}

static sonopod_status filter_observer(void *context, int64_t observer, int thread)
{
    (void)thread;
    const weighing *self = context;
    const cap_stack *caps = &self->caps;
    const sonopod_signal *signal = self->sound->signals + observer;
    double way[3];
    subtract3(caps->last, caps->first, way);
    const double farther = green_travel(&self->green, caps->last, signal->observer.xyz) -
                           green_travel(&self->green, caps->first, signal->observer.xyz),
                 delay = dot3(way, caps->normal) / self->speed + farther / self->green.medium.c0;
    const slab_filter filter = {self, delay / ((caps->count - 1) * self->sound->step)};
    TRY(filter_slab(&filter, signal->pressure, signal->samples));
    return filter_slab(&filter, signal->thickness, signal->samples);
}

/* The chosen surface is the mean, so a cap counts 1/n there, and a ring as often as caps follow. */
static sonopod_status add_slab(weighing *self, sonopod_source *source,
                               const sonopod_observers *observers, sonopod_fwh_settings settings,
                               sonopod_sound *sound)
{
    const int count = self->caps.count, k = self->slab;
    const int32_t zones[3] = {self->caps.cap[k - 1], self->caps.ring[k], self->caps.cap[k]};
    const double factors[3] = {-count, (double)count / (count - k), count};
    double weights[SONOPOD_MAX_ZONES] = {0};
    for (int i = 0; i < 3; i++)
        if ((weights[zones[i]] = factors[i] * zone_weight(&settings, zones[i])) == 0)
            return FAIL(SONOPOD_BAD_INPUT, "weighting the caps needs zone %s",
                        source->surface->zone_names[zones[i]]);
    settings.zone_weights = weights;
    settings.start_up = &sound->start_up;
    TRY(sonopod_fwh(source, observers, &settings, &self->sound));
    sonopod_status status = parallel_for(sound->observers, filter_observer, self);
    if (!status)
        status = add_sound(sound, self->sound, 1);
    sonopod_sound_destroy(self->sound);
    return status;
}

static sonopod_status weigh(pool *memory, weighing *self, sonopod_source *source,
                            const sonopod_fwh_settings *settings, sonopod_sound *sound)
{
    self->points = (int64_t)POINTS_TO_A_CAP * self->caps.count;
    self->gains = NEW(memory, self->caps.count * self->points, double complex);
    const sonopod_observers observers = {sound->observers,
                                         NEW(memory, sound->observers, sonopod_observer)};
    TRY(pool_status(memory));
    for (int64_t o = 0; o < sound->observers; o++)
        observers.items[o] = sound->signals[o].observer;
    self->green = green_free_field(&source->medium, settings->observer_velocity);
    green_extrude(&self->green, source->surface->symmetry.extrusion);
    TRY(parallel_for(self->points, weigh_at, self));
    for (self->slab = 1; self->slab < self->caps.count; self->slab++)
        TRY(add_slab(self, source, &observers, *settings, sound));
    return finish_signals(sound);
}

sonopod_status sonopod_weigh_caps(sonopod_source *source, const sonopod_fwh_settings *settings,
                                  double *speed, sonopod_sound *sound)
{
    const sonopod_fwh_settings given = settings ? *settings : (sonopod_fwh_settings){0};
    weighing self = {.speed = *speed};
    TRY(find_caps(source->surface, &self.caps));
    if (given.observer_path || !is_fixed(source->surface, &given) || given.additions.incoherent)
        return FAIL(SONOPOD_BAD_INPUT, "caps can be weighted only for observers that stand still, "
                                       "and copies that add in phase");
    if (!(*speed >= 0 && isfinite(*speed)))
        return FAIL(SONOPOD_BAD_INPUT, "the eddies' speed is %g m/s", *speed);
    pool memory = {0};
    const numerics_guard guard = enter_numerics();
    sonopod_status status =
        *speed > 0 ? SONOPOD_OK
                   : measure_cap_speed(source, &self.caps, sound->start_up, &self.speed);
    if (!status && self.speed > 0)
        status = weigh(&memory, &self, source, &given, sound);
    *speed = self.speed;
    leave_numerics(&guard);
    pool_free(&memory);
    return status;
}
