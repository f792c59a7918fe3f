/* What is made of the signals after FW-H, on one thread. Prints the least CPU seconds of three runs
 * of: all levels, their intervals alone, the level against time, and the levels of a fly-over.
 *
 * Usage: levels FOLDER OBSERVERS SECONDS */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "io/error_tables.h"
#include "sonopod/fly_over.h"

enum { RUNS = 3, RATE = 25600 };

typedef struct {
    const char *folder;
    sonopod_sound sound;
    levels all;
    const char **names;
    sonopod_fly_over *results;
} workload;

static sonopod_status all_levels(workload *self)
{
    pool_free(&self->all.memory);
    return compute_levels(&self->sound, &(sonopod_spectrum_settings){0}, &self->all);
}

static sonopod_status intervals_alone(workload *self)
{
    const levels *all = &self->all;
    for (observer_levels *of = all->observers; of < all->observers + self->sound.observers; of++)
        TRY(level_intervals(&all->for_errors, of->part.pressure, of->part.samples,
                            of->psd[WHOLE_SIGNAL], all->resolved_bins, 0.5, &of->errors));
    return SONOPOD_OK;
}

static sonopod_status history(workload *self)
{
    return write_level_histories(&self->all, self->names, self->folder);
}

static sonopod_status fly_over(workload *self)
{
    return sonopod_sound_fly_over(&self->sound, NULL, SONOPOD_HELICOPTER, self->folder,
                                  self->results);
}

/* A tone in noise. */
static sonopod_status make_sound(pool *memory, int64_t count, int64_t samples, workload *self)
{
    self->sound = (sonopod_sound){count, NEW(memory, count, sonopod_signal), .step = 1.0 / RATE,
                                  .fmax = 0.4 * RATE, .medium = {.c0 = 340, .rho0 = 1.2}};
    self->names = NEW(memory, count, const char *);
    self->results = NEW(memory, count, sonopod_fly_over);
    double *p = NEW(memory, count * samples, double);
    TRY(pool_status(memory));
    for (int64_t o = 0; o < count; o++, p += samples) {
        for (int64_t i = 0; i < samples; i++)
            p[i] = sin(0.05 * (double)i) + drand48() - 0.5;
        self->names[o] = "mic";
        self->sound.signals[o] = (sonopod_signal){{.name = "mic"}, 0, samples, p, p, p, {1}};
    }
    return SONOPOD_OK;
}

int main(int argc, char **argv)
{
    if (argc != 4)
        return 2;
    pool memory = {0};
    workload self = {.folder = argv[1]};
    sonopod_status (*const steps[])(workload *) = {all_levels, intervals_alone, history, fly_over};
    sonopod_status status = make_sound(&memory, strtol(argv[2], NULL, 10),
                                       llround(strtod(argv[3], NULL) * RATE), &self);
    for (size_t step = 0; !status && step < sizeof steps / sizeof *steps; step++) {
        double least = INFINITY;
        for (int run = 0; !status && run < RUNS; run++) {
            const clock_t start = clock();
            status = steps[step](&self);
            least = fmin(least, (double)(clock() - start) / CLOCKS_PER_SEC);
        }
        printf("%g\n", least);
    }
    if (status)
        fprintf(stderr, "%s\n", sonopod_error());
    pool_free(&self.all.memory);
    pool_free(&memory);
    return status != SONOPOD_OK;
}
