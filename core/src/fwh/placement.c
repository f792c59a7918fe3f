#include "fwh/placement.h"

#include <stdlib.h>
#include <string.h>

#include "fwh/approach.h"
#include "fwh/terms.h"
#include "kernels/fwh_sums.h"
#include "sonopod/motion.h"
#include "sonopod/shape.h"
#include "surface/bodies.h"
#include "surface/surface.h"

enum { MOST_INSTANTS = 20000 };

#define CLEARANCE_ROUNDING 1e-3 /* for typed coordinates, and faces in single precision */

/* In samples of the sound's travel. It lowers a tone at the top of the band by 0.02 dB. */
#define UNHEARD_DRIFT 0.1

int observers_pass(const sonopod_surface *surface, const sonopod_fwh_settings *settings)
{
    const sonopod_motion seen = motion_seen_from(&surface->motion, settings->observer_velocity);
    return motion_flight_speed(&seen) > 0;
}

int observers_drift(const sonopod_source *source, const sonopod_fwh_settings *settings)
{
    if (!observers_pass(source->surface, settings))
        return 0;
    double hubs[2][3];
    for (int end = 0; end < 2; end++) {
        const double time = end ? last_time(source) : source->start;
        sonopod_observers_centre(source->surface, hubs[end]);
        surface_carry(source->surface, time, hubs[end]);
        add_scaled3(hubs[end], -time, settings->observer_velocity, hubs[end]);
    }
    return distance3(hubs[0], hubs[1]) > UNHEARD_DRIFT * source->medium.c0 * source->step;
}

static double height(const sonopod_fwh_settings *settings, const double point[3])
{
    double up[3];
    unit3(settings->ground_normal, up);
    return dot3(point, up) - dot3(settings->ground_point, up);
}

double airspeed_mach(const sonopod_surface *surface, const sonopod_medium *medium)
{
    return sonopod_surface_moves(surface) ? tip_mach(surface, medium)
                                          : norm3(medium->U0) / medium->c0;
}

static sonopod_status check_speeds(const sonopod_surface *surface, const sonopod_medium *medium,
                                   const sonopod_fwh_settings *settings)
{
    const double observer_mach = distance3(settings->observer_velocity, medium->U0) / medium->c0;
    if (!(observer_mach < 1))
        return FAIL(SONOPOD_BAD_INPUT,
                    "the observers move through the air at Mach %.3g; they must be subsonic",
                    observer_mach);
    const double most_mach = airspeed_mach(surface, medium);
    if (!(most_mach < 1))
        return FAIL(SONOPOD_BAD_INPUT,
                    "the surface moves through the air at up to Mach %.3g; Farassat 1A cannot take "
                    "supersonic motion",
                    most_mach);

    return SONOPOD_OK;
}

static int by_name(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

sonopod_status check_names(const sonopod_observers *observers)
{
    if (observers->count < 1 || observers->count > SONOPOD_MAX_OBSERVERS)
        return FAIL(SONOPOD_BAD_INPUT, "there are %lld observers; it takes 1 to %d",
                    (long long)observers->count, SONOPOD_MAX_OBSERVERS);
    pool memory = {0};
    const char **names = NEW(&memory, observers->count, const char *);
    sonopod_status status = pool_status(&memory);
    for (int64_t o = 0; !status && o < observers->count; o++)
        names[o] = observers->items[o].name;
    if (!status)
        qsort(names, (size_t)observers->count, sizeof *names, by_name);
    for (int64_t o = 1; !status && o < observers->count; o++)
        if (!strcmp(names[o - 1], names[o]))
            status = FAIL(SONOPOD_BAD_INPUT, "two observers are called '%s'", names[o]);
    pool_free(&memory);
    return status;
}

static sonopod_status check_settings(const sonopod_surface *surface,
                                     const sonopod_fwh_settings *settings, double start, double end)
{
    for (int32_t z = 0; z < surface->zones; z++)
        if (!(fabs(zone_weight(settings, z)) < 1e6))
            return FAIL(SONOPOD_BAD_INPUT, "zone '%s' has the weight %g", surface->zone_names[z],
                        zone_weight(settings, z));
    if (!(settings->humidity >= 0 && settings->humidity <= 100))
        return FAIL(SONOPOD_BAD_INPUT, "the humidity is %g%%; it must be from 0 to 100",
                    settings->humidity);
    for (int64_t i = 0; norm3(settings->ground_normal) > 0 && i < 2 * surface->faces; i++) {
        double centre[3];
        memcpy(centre, surface->centres + 3 * (i / 2), sizeof centre);
        const sonopod_motion motion = body_motion(surface, body_of(surface, i / 2));
        sonopod_motion_carry(&motion, 0, i % 2 ? end : start, 1, centre);
        if (height(settings, centre) < -1e-9)
            return FAIL(SONOPOD_BAD_INPUT, "the surface reaches below the ground; the ground's "
                                           "normal must point into the air");
    }
    return SONOPOD_OK;
}

typedef struct {
    const scene *body;
    const sonopod_observers *observers;
    const sonopod_fwh_settings *settings;
    double start, end;
    pool memory;
    image_set surveyed;
    double *gaps;         /* [observers] */
    whereabouts *nearest; /* [observers], if the surface changes its shape */
} placement;

static sonopod_status check_place(const sonopod_observer *observer, whereabouts found,
                                  double clearance)
{
    const double *xyz = observer->xyz;
    if (found.fault)
        return FAIL(SONOPOD_BAD_INPUT,
                    "observer '%s' at (%g %g %g) is %s the surface; FW-H holds outside it only",
                    observer->name, xyz[0], xyz[1], xyz[2], found.fault);
    if (found.gap < clearance * (1 - CLEARANCE_ROUNDING))
        return FAIL(SONOPOD_BAD_INPUT,
                    "observer '%s' is %.4g m from the surface; the model keeps the sound from "
                    "%.4g m outward only, as `nearest` was set",
                    observer->name, found.gap, clearance);
    return SONOPOD_OK;
}

/* Follows the observer's image in the surface's own axes, in steps that cannot jump over the
 * surface. Lowers `least` to the gaps on the way. */
static sonopod_status follow(const placement *self, const sonopod_observer *observer,
                             const green_image *echo, double *least)
{
    const scene *body = self->body;
    const double *xyz = observer->xyz, clearance = self->settings->clearance;
    double place[3], velocity[3];
    image_point(echo, xyz, place);
    image_vector(echo, self->settings->observer_velocity, velocity);
    const sonopod_motion heard = motion_between(&body->surface.motion, self->start, self->end),
                         seen = motion_seen_from(&heard, velocity);
    const double turn_rate = motion_turn_rate(&seen);
    double x[3], flight[3];
    const double end = fmin(self->end, self->start + motion_period(&seen));
    motion_flight(&seen, flight);
    const double middle_speed = norm3(flight) + motion_top_speed(&seen, flight, 1, body->middle);
    const double reach = fmax(self->settings->nearest * body->radius,
                              body->radius + fmax(body->face_size, clearance));
    double time = self->start;
    for (int instant = 0; instant <= MOST_INSTANTS && time <= end; instant++) {
        const pose at = pose_at(&seen, time);
        to_own_frame(&at, place, x);
        const double distance = distance_to_middle(body, x);
        const whereabouts found = locate_if_near(body, self->surveyed, clearance, x);
        *least = fmin(*least, found.gap);
        TRY(check_place(observer, found, clearance));
        if (distance < self->settings->nearest * body->radius)
            return FAIL(SONOPOD_BAD_INPUT,
                        "observer '%s' is %.3g radii (%.3g m) from the surface's middle; a model "
                        "keeps the sound from %g radii (%.3g m) outward only",
                        observer->name, distance / body->radius, distance, self->settings->nearest,
                        self->settings->nearest * body->radius);
        const double speed = middle_speed + turn_rate * fmin(distance, reach);
        time += fmax(fmax(distance - reach, body->face_size) / speed,
                     (end - self->start) / MOST_INSTANTS);
    }
    return SONOPOD_OK;
}

static sonopod_status check_distance(const placement *self, int64_t index)
{
    self->gaps[index] = self->nearest ? self->nearest[index].gap : INFINITY;
    if (self->nearest)
        return check_place(self->observers->items + index, self->nearest[index],
                           self->settings->clearance);
    for (int64_t i = 0; i < self->body->echoes.count; i++)
        TRY(follow(self, self->observers->items + index, self->body->echoes.image + i,
                   self->gaps + index));
    return SONOPOD_OK;
}

static sonopod_status check_observer(void *context, int64_t index, int thread)
{
    (void)thread;
    const placement *self = context;
    const sonopod_observer *observer = self->observers->items + index;
    const double *velocity = self->settings->observer_velocity, *xyz = observer->xyz;
    double x[3];
    if (!(norm3(xyz) < 1e15))
        return FAIL(SONOPOD_BAD_INPUT, "observer '%s' is at (%g %g %g)", observer->name, xyz[0],
                    xyz[1], xyz[2]);
    for (int i = 0; i < 2; i++) {
        add_scaled3(xyz, i ? self->end : self->start, velocity, x);
        if (height(self->settings, x) < -1e-9)
            return FAIL(SONOPOD_BAD_INPUT, "observer '%s' is below the ground", observer->name);
    }
    return check_distance(self, index);
}

static sonopod_status survey(placement *self)
{
    self->gaps = NEW(&self->memory, self->observers->count, double);
    TRY(pool_status(&self->memory));
    TRY(survey_images(&self->memory, self->body, &self->surveyed));
    if (!changes_shape(&self->body->surface))
        return SONOPOD_OK;
    self->nearest = NEW(&self->memory, self->observers->count, whereabouts);
    TRY(pool_status(&self->memory));
    return nearest_approaches(self->body, self->surveyed, self->observers, self->settings,
                              self->start, self->end, self->nearest);
}

sonopod_fwh_settings within_limits_of(const sonopod_source *source,
                                      const sonopod_fwh_settings *settings)
{
    sonopod_fwh_settings own = settings ? *settings : (sonopod_fwh_settings){0};
    own.nearest = fmax(own.nearest, source->nearest);
    own.clearance = fmax(own.clearance, source->clearance);
    return own;
}

static sonopod_status sift(const placement *self, int audible, sonopod_skip_notice skipped,
                           void *context, sonopod_observers *kept)
{
    const sonopod_observers *all = self->observers;
    int opened = 0;
    for (int64_t o = 0; o < all->count; o++) {
        const sonopod_observer *next = &all->items[o];
        if (audible && check_distance(self, o)) {
            if (o == all->count - 1 && kept->count == 0)
                return SONOPOD_BAD_INPUT;
            skipped(context, sonopod_error());
            opened |= norm3(next->area) > 0;
            continue;
        }
        TRY(sonopod_observers_add(kept, next->name, next->xyz));
        memcpy(kept->items[kept->count - 1].area, next->area, sizeof next->area);
    }
    for (int64_t o = 0; opened && o < kept->count; o++)
        memset(kept->items[o].area, 0, sizeof kept->items[o].area);
    return SONOPOD_OK;
}

sonopod_status sonopod_fwh_skip_near(const sonopod_source *source,
                                     const sonopod_observers *observers,
                                     const sonopod_fwh_settings *settings,
                                     sonopod_skip_notice skipped, void *context,
                                     sonopod_observers *kept)
{
    const sonopod_fwh_settings own = within_limits_of(source, settings);
    const numerics_guard guard = enter_numerics();
    scene body;
    placement self = {&body, observers, &own, source->start, .end = last_time(source)};
    sonopod_status status = open_scene(&self.memory, source->surface, &source->medium, &own, &body);
    if (!status)
        status = survey(&self);
    if (!status)
        status = sift(&self, !source->no_acoustics && !own.observer_path, skipped, context, kept);
    pool_free(&self.memory);
    leave_numerics(&guard);
    return status;
}

sonopod_status check_listening(const scene *body, const sonopod_medium *medium, double start,
                               double end, const sonopod_observers *observers,
                               const sonopod_fwh_settings *settings, double *gap)
{
    TRY(check_names(observers));
    TRY(check_speeds(&body->surface, medium, settings));
    TRY(check_settings(&body->surface, settings, start, end));
    placement self = {body, observers, settings, start, .end = end};
    sonopod_status status = survey(&self);
    if (!status)
        status = parallel_for(observers->count, check_observer, &self);
    *gap = INFINITY;
    for (int64_t o = 0; !status && o < observers->count; o++)
        *gap = fmin(*gap, self.gaps[o]);
    pool_free(&self.memory);
    return status;
}

sonopod_status sonopod_fwh_check(const sonopod_surface *surface, const sonopod_medium *medium,
                                 double start, double end, const sonopod_observers *observers,
                                 const sonopod_fwh_settings *settings)
{
    const sonopod_fwh_settings own = settings ? *settings : (sonopod_fwh_settings){0};
    if (own.observer_path)
        return FAIL(SONOPOD_BAD_INPUT, "observers on a path can only be checked by sonopod_fwh");
    const numerics_guard guard = enter_numerics();
    pool memory = {0};
    scene body;
    sonopod_status status = open_scene(&memory, surface, medium, &own, &body);
    if (!status)
        status = check_listening(&body, medium, start, end, observers, &own, &(double){0});
    pool_free(&memory);
    leave_numerics(&guard);
    return status;
}

typedef struct {
    const sonopod_source *source;
    sonopod_sound *sound;
    const green_function *green;
    double *centres[2]; /* at the first and the last sample, in the observers' frame */
} ends;

static sonopod_status find_interval(void *context, int64_t index, int thread)
{
    (void)thread;
    const ends *self = context;
    const sonopod_source *source = self->source;
    sonopod_signal *signal = self->sound->signals + index;
    const double length = source->medium.c0 * source->step;
    const int64_t faces = source->surface->faces;
    double latest = 0, earliest = INFINITY, x[3];
    for (int64_t i = 0; i < self->green->images.count; i++) {
        image_point(self->green->images.image + i, signal->observer.xyz, x);
        latest = fmax(latest, extreme_travel(self->green, self->centres[0], faces, x, 1));
        earliest = fmin(earliest, extreme_travel(self->green, self->centres[1], faces, x, -1));
    }
    const double first = ceil(latest / length),
                 last = floor(earliest / length) + (double)(source->samples - 1);
    if (!(first < 1e12))
        return FAIL(SONOPOD_BAD_INPUT, "observer '%s' is %.3g time steps away; the limit is 1e12",
                    signal->observer.name, first);
    if (!(last > first))
        return FAIL(
            SONOPOD_BAD_INPUT,
            "the %lld samples are too few: observer '%s' needs %.0f to hear the whole surface",
            (long long)source->samples, signal->observer.name,
            (double)source->samples + first - last + 1);
    signal->first = (int64_t)first;
    signal->samples = (int64_t)(last - first) + 1;
    return SONOPOD_OK;
}

sonopod_status find_intervals(const sonopod_source *source, const scene *body,
                              const green_function *green, sonopod_sound *sound)
{
    const double duration = (double)(source->samples - 1) * source->step;
    sonopod_surface seen = *source->surface;
    seen.motion = motion_seen_from(&seen.motion, green->observer_velocity);
    double middle[3];
    sonopod_observers_centre(&body->surface, middle);
    surface_carry(&seen, source->start + duration / 2, middle);
    for (int64_t o = 0; o < sound->observers; o++) {
        add_scaled3(sound->signals[o].observer.xyz, -1, middle, sound->signals[o].offset);
        across3(sound->signals[o].offset, green->line, sound->signals[o].offset);
    }

    ends self = {source, sound, .green = green};
    pool memory = {0};
    for (int i = 0; i < 2; i++)
        self.centres[i] = NEW(&memory, 3 * seen.faces, double);
    sonopod_status status = pool_status(&memory);
    for (int i = 0; !status && i < 2; i++)
        status =
            sonopod_surface_at(&seen, source->start + i * duration, self.centres[i], NULL, NULL);
    if (!status)
        status = parallel_for(sound->observers, find_interval, &self);
    pool_free(&memory);
    return status;
}
