/* A fly-over whose signals last for all of it. */
#include <math.h>

#include "io/flight.h"

typedef struct {
    flight flight;
    const sonopod_sound *sound;
    sonopod_signal *parts; /* what counts of each signal */
    int64_t hop;           /* samples in a record */
    welch_plan window;
    bin_grid grid;
} hearing;

static sonopod_status measure_records(void *context, int64_t observer, int thread)
{
    (void)thread;
    const hearing *self = context;
    const flight_records *own = self->flight.observers + observer;
    const sonopod_signal *part = self->parts + observer;
    pool memory = {0};
    double *psd = NEW(&memory, self->hop + 1, double);
    sonopod_status status = pool_status(&memory);
    for (int64_t k = 0; !status && k < own->count; k++) {
        const int64_t from = (own->first + k - 1) * self->hop - part->first;
        status = welch(&self->window, part->pressure + from, 2 * self->hop, self->sound->step, psd);
        own->powers[k] = flight_powers(&self->flight, &self->grid, self->sound->step, psd);
    }
    pool_free(&memory);
    return status;
}

static sonopod_status lay_out(hearing *self, const sonopod_spectrum_settings *settings,
                              int64_t observer)
{
    sonopod_signal *part = self->parts + observer;
    TRY(sonopod_sound_counted(self->sound, settings, observer, part));
    const int64_t first = (part->first + self->hop - 1) / self->hop + 1,
                  end = (part->first + part->samples) / self->hop;
    if (end - first < 2)
        return FAIL(
            SONOPOD_BAD_INPUT,
            "a fly-over is measured every half second and needs 2 s or more, but observer "
            "'%s' hears %.3g s. A shorter record serves observers who pass at a steady velocity",
            part->observer.name, (double)part->samples * self->sound->step);
    return flight_lay_out(&self->flight, observer, part->observer.name, first, end);
}

static sonopod_status measure(hearing *self, const sonopod_spectrum_settings *settings)
{
    const sonopod_sound *sound = self->sound;
    pool *memory = &self->flight.memory;
    self->hop = llround(HALF_SECOND / sound->step);
    self->flight.start = sound->start, self->flight.duration = (double)self->hop * sound->step;
    self->parts = NEW(memory, sound->observers, sonopod_signal);
    TRY(pool_status(memory));
    for (int64_t o = 0; o < sound->observers; o++)
        TRY(lay_out(self, settings, o));
    TRY(make_bin_grid(memory, 2 * self->hop, sound->step, &self->grid));
    TRY(plan_welch(memory, NULL, 2 * self->hop, 2 * self->hop, &self->window));
    /* The squares of sine windows add up to a constant, so every moment weighs the same. */
    for (int64_t i = 0; i < 2 * self->hop; i++)
        self->window.window[i] =
            sin(M_PI_2 * ((double)i + 0.5) / (double)self->hop) / sqrt((double)self->hop);
    return parallel_for(sound->observers, measure_records, self);
}

sonopod_status sonopod_sound_fly_over(const sonopod_sound *sound,
                                      const sonopod_spectrum_settings *settings,
                                      sonopod_aircraft aircraft, const char *folder,
                                      sonopod_fly_over *results)
{
    hearing self = {.sound = sound};
    const numerics_guard guard = enter_numerics();
    sonopod_status status = flight_open(sound, sound->observers, aircraft, &self.flight);
    if (!status)
        status = measure(&self, settings);
    if (!status)
        status = flight_finish(&self.flight, folder, results);
    leave_numerics(&guard);
    pool_free(&self.flight.memory);
    return status;
}
