/* A fly-over from short records of steady sound. What an observer hears `shift` seconds after the
 * record is what another hears during it, who is ahead by that time. Such a stand-in moves like the
 * observer, so it has the Doppler shift, the echo and the absorption of that place. */
#include <math.h>
#include <stdio.h>

#include "io/flight.h"
#include "sum/part_frame.h"
#include "surface/vectors.h"

enum { MOST_PLACES = 4000, FOR_START_UP = 24, SLICES = 16 };
#define TURN 0.087        /* rad between places, as the sources see them */
#define SHORTEST_PASS 2.0 /* s */

typedef struct {
    const sonopod_part *parts;
    int64_t count;
    sonopod_fwh_settings settings;
    double middle[3], carried[3], velocity[3]; /* the sources' at time 0; and relative to them */
    double radius, start_up, counted;
    flight flight;
} passing;

/* One observer's. */
typedef struct {
    double duration;
    sonopod_observers places;
    double *shifts, *times; /* [places]; `times` are the middles of what they hear */
    band_powers *powers;
} pass;

static sonopod_status add_place(const passing *self, const sonopod_observer *observer, double shift,
                                sonopod_observers *places)
{
    char name[SONOPOD_MAX_NAME];
    double xyz[3];
    snprintf(name, sizeof name, "%.200s, %.4f s on", observer->name, shift);
    add_scaled3(observer->xyz, shift, self->velocity, xyz);
    return sonopod_observers_add(places, name, xyz);
}

/* The places are closest together where the direction changes fastest. */
static sonopod_status lay_out(const passing *self, const sonopod_observer *observer, pool *memory,
                              pass *own)
{
    const sonopod_source *source = self->parts->source;
    const double speed = norm3(self->velocity), c0 = source->medium.c0;
    double from[3];
    subtract3(observer->xyz, self->middle, from);
    own->duration = -2 * dot3(from, self->velocity) / (speed * speed);
    if (!(own->duration >= SHORTEST_PASS))
        return FAIL(SONOPOD_BAD_INPUT,
                    "observer '%s' must be 1 s or more ahead of its closest approach at time 0, "
                    "but that is at %.3g s",
                    observer->name, own->duration / 2);
    own->shifts = NEW(memory, MOST_PLACES, double);
    own->times = NEW(memory, MOST_PLACES, double);
    TRY(pool_status(memory));
    const double sent =
        source->start + self->parts->placement.delay + (double)source->samples * source->step / 2;
    /* Time is that of sending. What is heard at time 0 was sent before. */
    double time = -norm3(from) / fmax(c0 - speed, 0.2 * c0);
    for (int done = 0; !done;) {
        if (own->places.count == MOST_PLACES)
            return FAIL(SONOPOD_BAD_INPUT, "the pass of observer '%s' is too long, at %.3g s",
                        observer->name, own->duration);
        double at[3];
        add_scaled3(from, time, self->velocity, at);
        done = time >= own->duration;
        own->shifts[own->places.count] = time - sent;
        TRY(add_place(self, observer, time - sent, &own->places));
        time += TURN * fmax(norm3(at), self->radius) / speed;
    }
    return SONOPOD_OK;
}

/* Observers who pass cannot tell a start-up from their own swell, so some stay with the sources. */
static sonopod_status find_start_up_once(passing *self, const pass *own)
{
    if (self->settings.start_up)
        return SONOPOD_OK;
    sonopod_observer some[FOR_START_UP];
    const int64_t count = min64(own->places.count, FOR_START_UP);
    for (int64_t i = 0; i < count; i++)
        some[i] = own->places.items[i * own->places.count / count];
    sonopod_fwh_settings along = {.additions = self->settings.additions};
    for (int k = 0; k < 3; k++)
        along.observer_velocity[k] = self->carried[k];
    sonopod_sum *sum = NULL;
    TRY(sonopod_sum_create(self->parts, self->count, &(sonopod_observers){count, some}, &along,
                           &sum));
    self->start_up = sum->sound.start_up, self->settings.start_up = &self->start_up;
    sonopod_sum_destroy(sum);
    return SONOPOD_OK;
}

static sonopod_status measure_places(passing *self, const sonopod_sound *sound, pool *memory,
                                     pass *own)
{
    sonopod_signal *parts = NEW(memory, sound->observers, sonopod_signal);
    own->powers = NEW(memory, sound->observers, band_powers);
    TRY(pool_status(memory));
    int64_t length = INT64_MAX;
    for (int64_t i = 0; i < sound->observers; i++) {
        TRY(sonopod_sound_counted(sound, NULL, i, parts + i));
        length = min64(length, parts[i].samples);
    }
    self->counted = fmin(self->counted, (double)length * sound->step);
    welch_plan window;
    bin_grid grid;
    double *psd = NEW(memory, length / 2 + 1, double);
    TRY(plan_welch(memory, NULL, length, length, &window));
    TRY(make_bin_grid(memory, length, sound->step, &grid));
    for (int64_t i = 0; i < sound->observers; i++) {
        const int64_t skipped = (parts[i].samples - length) / 2;
        TRY(welch(&window, parts[i].pressure + skipped, length, sound->step, psd));
        own->powers[i] = flight_powers(&self->flight, &grid, sound->step, psd);
        own->times[i] = own->shifts[i] + sound->start +
                        ((double)parts[i].first + (double)parts[i].samples / 2) * sound->step;
    }
    return SONOPOD_OK;
}

static void add_powers(const band_powers *these, double weight, band_powers *sum)
{
    for (int i = 0; i < SONOPOD_NOY_BANDS; i++)
        sum->band[i] += weight * these->band[i];
    sum->weighted += weight * these->weighted;
}

/* The mean over each half second of straight lines between the places. */
static void average(const pass *own, const flight_records *records)
{
    for (int64_t slice = 0, i = 0; slice < SLICES * records->count; slice++) {
        const double time =
            ((double)records->first - 0.5 + ((double)slice + 0.5) / SLICES) * HALF_SECOND;
        while (i + 2 < own->places.count && own->times[i + 1] < time)
            i++;
        const double share =
            fmin(fmax((time - own->times[i]) / (own->times[i + 1] - own->times[i]), 0), 1);
        add_powers(own->powers + i, (1 - share) / SLICES, records->powers + slice / SLICES);
        add_powers(own->powers + i + 1, share / SLICES, records->powers + slice / SLICES);
    }
}

static sonopod_status hear(passing *self, const sonopod_observers *observers, int64_t index,
                           sonopod_aircraft aircraft, pool *memory, pass *own, sonopod_sum **sum)
{
    const sonopod_observer *observer = observers->items + index;
    TRY(lay_out(self, observer, memory, own));
    TRY(find_start_up_once(self, own));
    TRY(sonopod_sum_create(self->parts, self->count, &own->places, &self->settings, sum));
    if (index == 0)
        TRY(flight_open(&(*sum)->sound, observers->count, aircraft, &self->flight));
    TRY(measure_places(self, &(*sum)->sound, memory, own));
    TRY(flight_lay_out(&self->flight, index, observer->name, 1,
                       (int64_t)(own->duration / HALF_SECOND + 0.5)));
    average(own, self->flight.observers + index);
    return SONOPOD_OK;
}

static sonopod_status set_up(passing *self)
{
    if (self->count < 1 || self->settings.observer_path)
        return FAIL(SONOPOD_BAD_INPUT, "a steady fly-over takes a source, and no observer path");
    const part_frame frame = frame_of_part(self->parts);
    sonopod_sum_extent(self->parts, self->count, self->middle, &self->radius);
    to_placed_axes(&frame, self->parts->source->surface->motion.velocity, self->carried);
    subtract3(self->settings.observer_velocity, self->carried, self->velocity);
    if (!(norm3(self->velocity) > 0))
        return FAIL(SONOPOD_BAD_INPUT, "the observers of a fly-over must pass the surface");
    /* Stand-ins share the planes, so the sources must keep their distance from those. */
    const sonopod_additions *added = &self->settings.additions;
    for (int64_t i = 0; i <= added->mirrors; i++) {
        const double *normal = i ? added->mirror[i - 1].normal : self->settings.ground_normal;
        if (fabs(dot3(normal, self->velocity)) > 1e-3 * norm3(normal) * norm3(self->velocity))
            return FAIL(SONOPOD_BAD_INPUT,
                        "a fly-over from a short record must be level with the ground and mirrors");
    }
    return SONOPOD_OK;
}

sonopod_status sonopod_steady_fly_over(const sonopod_part *parts, int64_t count,
                                       const sonopod_observers *observers,
                                       const sonopod_fwh_settings *settings,
                                       sonopod_aircraft aircraft, const char *folder,
                                       sonopod_fly_over *results, double *counted)
{
    passing self = {parts, count, settings ? *settings : (sonopod_fwh_settings){0},
                    .counted = INFINITY};
    const numerics_guard guard = enter_numerics();
    sonopod_status status =
        observers->count > 0 ? set_up(&self) : FAIL(SONOPOD_BAD_INPUT, "there are no observers");
    for (int64_t o = 0; !status && o < observers->count; o++) {
        pool memory = {0};
        pass own = {0};
        sonopod_sum *sum = NULL;
        status = hear(&self, observers, o, aircraft, &memory, &own, &sum);
        sonopod_sum_destroy(sum);
        sonopod_observers_free(&own.places);
        pool_free(&memory);
    }
    if (!status)
        status = flight_finish(&self.flight, folder, results);
    *counted = self.counted;
    leave_numerics(&guard);
    pool_free(&self.flight.memory);
    return status;
}
