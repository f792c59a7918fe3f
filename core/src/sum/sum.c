/* Each part is radiated on its own time grid, and the signals are added on the finest. */
#include <string.h>

#include "kernels/fwh_sums.h"
#include "spectra/start_up.h"
#include "sum/common_shaft.h"
#include "sum/part_frame.h"
#include "sum/regrid.h"
#include "surface/vectors.h"

/* Two runs may round the same fluid differently. */
#define FLUID_MISMATCH 0.05
#define MACH_MISMATCH 0.01
#define TIME_ROUNDING 1e-4 /* of a step */

typedef struct {
    sonopod_sum sum;
    pool memory;
} owned_sum;

typedef struct {
    const sonopod_part *parts;
    int64_t count;
    const sonopod_observers *observers;
    sonopod_fwh_settings settings;
    sonopod_sound *heard[SONOPOD_MAX_PARTS]; /* in the parts' own axes, but delayed */
    sonopod_sum *sum;
    pool *memory; /* the sum's */
} summing;

void sonopod_sum_destroy(sonopod_sum *sum)
{
    if (sum)
        pool_free(&((owned_sum *)sum)->memory);
}

const sonopod_sound *sonopod_sum_part(const sonopod_sum *sum, int64_t index)
{
    return index >= 0 && index < sum->parts ? sum->part + index : NULL;
}

static sonopod_status of_part(const summing *self, int64_t part, sonopod_status status)
{
    return status ? FAIL(status, "%s: %s", self->sum->names[part], sonopod_error()) : SONOPOD_OK;
}

static sonopod_medium placed_medium(const sonopod_part *part, sonopod_medium medium)
{
    const part_frame frame = frame_of_part(part);
    to_placed_axes(&frame, medium.U0, medium.U0);
    return medium;
}

static sonopod_status check_medium(const summing *self, const sonopod_part *part)
{
    const sonopod_medium own = placed_medium(part, part->source->medium),
                         first = placed_medium(self->parts, self->parts->source->medium);
    if (fabs(own.c0 / first.c0 - 1) > FLUID_MISMATCH ||
        fabs(own.rho0 / first.rho0 - 1) > FLUID_MISMATCH)
        return FAIL(SONOPOD_BAD_INPUT,
                    "it has c0 %g and rho0 %g, but %s has %g and %g; a sum needs one fluid", own.c0,
                    own.rho0, self->sum->names[0], first.c0, first.rho0);
    if (distance3(own.U0, first.U0) > MACH_MISMATCH * first.c0)
        return FAIL(SONOPOD_BAD_INPUT,
                    "as placed, its mean flow is (%g %g %g), but that of %s is (%g %g %g); a sum "
                    "needs one flow, and a turn or a flip takes the flow along",
                    own.U0[0], own.U0[1], own.U0[2], self->sum->names[0], first.U0[0], first.U0[1],
                    first.U0[2]);
    return SONOPOD_OK;
}

static sonopod_status hear_part(summing *self, int64_t index)
{
    const sonopod_part *part = self->parts + index;
    pool memory = {0};
    sonopod_observers own = {
        self->observers->count,
        pool_copy(&memory, self->observers->items, self->observers->count, sizeof *own.items)};
    TRY(pool_status(&memory));
    observers_of_part(part, &self->settings, &own);
    sonopod_fwh_settings settings = settings_of_part(part, &self->settings);
    sonopod_status status =
        settings.observer_path ? path_of_part(&memory, part, &settings.observer_path) : SONOPOD_OK;
    if (!status)
        status = sonopod_fwh(part->source, &own, &settings, self->heard + index);
    pool_free(&memory);
    TRY(status);
    sonopod_shaft *shaft = &self->heard[index]->shaft;
    self->heard[index]->start += part->placement.delay, shaft->start += part->placement.delay;
    if (shaft->turns) /* they must outlast the part's own sound */
        shaft->turns = pool_copy(self->memory, shaft->turns, shaft->samples, sizeof(double));
    return pool_status(self->memory);
}

static double time_of(const sonopod_sound *sound, int64_t observer, int last)
{
    const sonopod_signal *signal = sound->signals + observer;
    return sound->start + (double)(signal->first + last * (signal->samples - 1)) * sound->step;
}

/* The samples of the whole at which an observer hears every part. */
static sonopod_status find_overlap(const summing *self, int64_t observer)
{
    sonopod_sound *const *heard = self->heard;
    const sonopod_sound *whole = &self->sum->sound;
    sonopod_signal *signal = whole->signals + observer;
    int64_t late = 0, early = 0;
    for (int64_t p = 1; p < self->count; p++) {
        late = time_of(heard[p], observer, 0) > time_of(heard[late], observer, 0) ? p : late;
        early = time_of(heard[p], observer, 1) < time_of(heard[early], observer, 1) ? p : early;
    }
    const double from = time_of(heard[late], observer, 0), to = time_of(heard[early], observer, 1);
    const double first = ceil((from - whole->start) / whole->step - TIME_ROUNDING),
                 last = floor((to - whole->start) / whole->step + TIME_ROUNDING);
    if (!(last > first && fabs(first) < 1e13))
        return FAIL(SONOPOD_BAD_INPUT,
                    "observer '%s' hears %s until %g s, and %s only from %g s. A delay of %g s "
                    "more for the former would let them begin together",
                    signal->observer.name, self->sum->names[early], to, self->sum->names[late],
                    from, from - time_of(heard[early], observer, 0));
    signal->first = (int64_t)first, signal->samples = (int64_t)(last - first) + 1;
    return SONOPOD_OK;
}

static void allocate_signals(pool *memory, const sonopod_sound *sound)
{
    for (sonopod_signal *signal = sound->signals; signal < sound->signals + sound->observers;
         signal++) {
        signal->pressure = NEW(memory, signal->samples, double);
        signal->thickness = NEW(memory, signal->samples, double);
        signal->loading = NEW(memory, signal->samples, double);
    }
}

static sonopod_status lay_out_whole(const summing *self)
{
    sonopod_sound *whole = &self->sum->sound;
    *whole = *self->heard[0];
    whole->medium = placed_medium(self->parts, whole->medium);
    whole->shaft = common_shaft(self->heard, self->count);
    whole->closed = 0, whole->mean_mass_flux = whole->rms_mass_flux = NAN;
    for (int64_t p = 1; p < self->count; p++) {
        const sonopod_sound *heard = self->heard[p];
        if (heard->step < whole->step)
            whole->start = heard->start, whole->step = heard->step;
        whole->fmax = fmax(whole->fmax, heard->fmax);
        whole->passing |= heard->passing;
        whole->net_flux_thickness |= heard->net_flux_thickness;
        whole->endless &= heard->endless;
    }
    whole->signals = NEW(self->memory, whole->observers, sonopod_signal);
    TRY(pool_status(self->memory));
    for (int64_t o = 0; o < whole->observers; o++) {
        const sonopod_observer *given = self->observers->items + o;
        whole->signals[o].observer = *given;
        whole->signals[o].observer.name = pool_format(self->memory, "%s", given->name);
        TRY(pool_status(self->memory));
        TRY(find_overlap(self, o));
    }
    allocate_signals(self->memory, whole);
    return pool_status(self->memory);
}

static sonopod_status add_part(const summing *self, int64_t index)
{
    const sonopod_sound *whole = &self->sum->sound, *heard = self->heard[index];
    sonopod_sound *part = self->sum->part + index;
    *part = *heard;
    part->start = whole->start, part->step = whole->step;
    part->medium = placed_medium(self->parts + index, heard->medium);
    part->signals =
        pool_copy(self->memory, whole->signals, whole->observers, sizeof *part->signals);
    TRY(pool_status(self->memory));
    allocate_signals(self->memory, part);
    TRY(pool_status(self->memory));
    TRY(regrid(heard, part));
    const part_frame frame = frame_of_part(self->parts + index);
    to_placed_axes(&frame, heard->line, part->line);
    to_placed_axes(&frame, heard->line, self->sum->sound.line);
    for (int64_t o = 0; o < whole->observers; o++) {
        sonopod_signal *own = part->signals + o, *total = whole->signals + o;
        to_placed_axes(&frame, heard->signals[o].offset, own->offset);
        add_scaled3(total->offset, 1 / (double)self->count, own->offset, total->offset);
        for (int64_t i = 0; i < own->samples; i++)
            total->pressure[i] += own->pressure[i], total->thickness[i] += own->thickness[i];
    }
    return SONOPOD_OK;
}

static sonopod_status finish_observer(void *context, int64_t observer, int thread)
{
    (void)thread;
    const sonopod_sum *sum = context;
    for (int64_t p = 0; p <= sum->parts; p++) {
        const sonopod_signal *signal = (p ? sum->part + p - 1 : &sum->sound)->signals + observer;
        for (int64_t i = 0; i < signal->samples; i++)
            signal->loading[i] = signal->pressure[i] - signal->thickness[i];
        double *const series[] = {signal->pressure, signal->thickness, signal->loading};
        for (int s = 0; s < 3; s++)
            centre_signal(series[s], start_up_samples(&sum->sound, signal), signal->samples);
    }
    return SONOPOD_OK;
}

static sonopod_status add_up(summing *self)
{
    sonopod_sum *sum = self->sum;
    for (int64_t p = 0; p < self->count; p++) {
        TRY(of_part(self, p, check_placement(&self->parts[p].placement)));
        TRY(of_part(self, p, check_medium(self, self->parts + p)));
    }
    for (int64_t p = 0; p < self->count; p++)
        TRY(of_part(self, p, hear_part(self, p)));
    TRY(lay_out_whole(self));
    for (int64_t p = 0; p < self->count; p++) {
        TRY(add_part(self, p));
        sonopod_sound_destroy(self->heard[p]);
        self->heard[p] = NULL;
    }
    if (!self->settings.start_up)
        TRY(find_start_up(&sum->sound, &sum->sound.start_up));
    for (int64_t p = 0; p < self->count; p++)
        sum->part[p].start_up = sum->sound.start_up;
    return parallel_for(sum->sound.observers, finish_observer, sum);
}

static sonopod_status create_sum(summing *self)
{
    if (self->count < 1 || self->count > SONOPOD_MAX_PARTS)
        return FAIL(SONOPOD_BAD_INPUT, "a sum has 1 to %d parts, not %lld", SONOPOD_MAX_PARTS,
                    (long long)self->count);
    pool memory = {0};
    owned_sum *owned = NEW(&memory, 1, owned_sum);
    TRY(pool_status(&memory));
    owned->memory = memory;
    self->memory = &owned->memory;
    sonopod_sum *sum = self->sum = &owned->sum;
    sum->parts = self->count;
    sum->part = NEW(self->memory, self->count, sonopod_sound);
    sum->names = NEW(self->memory, self->count, const char *);
    for (int64_t p = 0; sum->names && p < self->count; p++)
        sum->names[p] = self->parts[p].name
                            ? pool_format(self->memory, "%s", self->parts[p].name)
                            : pool_format(self->memory, "model%lld", (long long)p + 1);
    return pool_status(self->memory);
}

sonopod_status sonopod_sum_create(const sonopod_part *parts, int64_t count,
                                  const sonopod_observers *observers,
                                  const sonopod_fwh_settings *settings, sonopod_sum **sum)
{
    summing self = {parts, count, observers,
                    .settings = settings ? *settings : (sonopod_fwh_settings){0}};
    const numerics_guard guard = enter_numerics();
    sonopod_status status = create_sum(&self);
    if (!status)
        status = add_up(&self);
    leave_numerics(&guard);
    for (int p = 0; p < SONOPOD_MAX_PARTS; p++)
        sonopod_sound_destroy(self.heard[p]);
    if (status)
        sonopod_sum_destroy(self.sum);
    *sum = status ? NULL : self.sum;
    return status;
}
