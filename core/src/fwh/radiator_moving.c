/* Moving emitters, in source time, so that no retarded time has to be solved for. Each source
 * sample is an impulse that arrives between the observer's samples. Each node of a fine grid
 * gathers the moments of the impulses near it, and their Taylor series gives the signal to 1e-8.
 *
 * The sources are first sampled more finely, in substeps, so that the sum over them stays exact
 * while the Doppler factor stretches time. The sums are in double precision: steady loads cancel
 * strongly. */
#include "kernels/moving_emitters.h"
#include "signal/window.h"
#include "surface/motion.h"

/* By Kaiser's formulas, 48 taps that fall from 0.4 to 0.6 of the sample rate leave a ripple of
 * 1e-7. */
#define WINDOW_BETA 14.8

static void design_taps(const workspace *work)
{
    const int substeps = work->sum->radiator->substeps;
    work->taps[0][UPSAMPLING_TAIL - 1] = 1;
    for (int phase = 1; phase < substeps; phase++) {
        double *taps = work->taps[phase], sum = 0;
        for (int j = 0; j < TAPS; j++) {
            const double t = j + 1 - UPSAMPLING_TAIL - (double)phase / substeps;
            taps[j] = semicircle_sinc(t, UPSAMPLING_TAIL, WINDOW_BETA);
            sum += taps[j];
        }
        double later = 0;
        for (int j = TAPS - 1; j >= 0; j--) {
            later += taps[j] /= sum;
            work->change_taps[phase][j] = (float)(later - (j < UPSAMPLING_TAIL));
        }
    }
}

static void set_frame(const radiator *self, double time, int h, strip_frame *to)
{
    const pose at = pose_at(&self->motion, time);
    double mach[3], line[3];
    to_own_axes(&at, self->green.mach, mach);
    to_own_axes(&at, self->green.line, line);
    for (int i = 0; i < 3; i++) {
        for (int k = 0; k < 3; k++)
            to->rotation[i][k][h] = at.rotation[i][k];
        to->shift[i][h] = at.shift[i], to->mach[i][h] = mach[i], to->line[i][h] = line[i];
    }
}

static void set_frames(workspace *work, double start)
{
    const radiator *self = work->sum->radiator;
    for (int64_t h = 0; h < work->frame_count * STRIP; h++) {
        /* The last strip is filled with zeros, which must still arrive inside the span. */
        const double sample = fmin((double)h * work->substep - UPSAMPLING_TAIL,
                                   (double)(work->sum->samples - 1 + UPSAMPLING_TAIL));
        set_frame(self, start + self->step * sample, (int)(h % STRIP), work->frames + h / STRIP);
    }
    work->time = start;
}

static void add_group(workspace *work, const emitter_block *group, double *totals)
{
    for (int64_t index = 0; index < work->frame_count; index++) {
        fill_strips(work, group, index);
        radiate_strips(work, group, index, totals);
    }
}

static void add(void *context, const emitter_block *emitters, double *totals)
{
    workspace *work = context;
    if (emitters->time != work->time)
        set_frames(work, emitters->time);
    for (int64_t e = 0; e < emitters->count; e += GROUP) {
        const emitter_block group = emitter_slice(emitters, e, min64(GROUP, emitters->count - e));
        add_group(work, &group, totals);
    }
}

static void *open_workspace(const radiator_sum *sum, pool *memory)
{
    const int substeps = sum->radiator->substeps;
    const int64_t strips = (sum->samples + TAPS) * substeps / (PERIOD * STRIP) + 1;
    workspace *work = NEW(memory, 1, workspace);
    double(*taps)[TAPS] = pool_alloc(memory, substeps, sizeof *taps);
    float(*change_taps)[TAPS] = pool_alloc(memory, substeps, sizeof *change_taps);
    strip_frame *frames = NEW(memory, strips, strip_frame);
    if (!work || !taps || !change_taps || !frames)
        return NULL;
    work->sum = sum, work->taps = taps, work->frames = frames, work->frame_count = strips;
    work->substep = (double)PERIOD / substeps, work->time = NAN;
    work->change_taps = change_taps;
    design_taps(work);
    return work;
}

static sonopod_status plan(radiator_sum *sum)
{
    sum->length = fft_fast_length(sum->samples + sum->radiator->span);
    /* The spare nodes keep the signals from sharing the sets of the cache. */
    sum->size = (sum->length * NODES_PER_SAMPLE / 64 * 64 + 64 + 9) * MOMENTS;
    sum->plan = plan_grid(&sum->memory, sum->length, PERIOD / (4 * M_PI * sum->radiator->substeps));
    return pool_status(&sum->memory);
}

static void to_spectrum(const radiator_sum *sum, const double *totals, double *scratch,
                        fftw_complex *spectrum)
{
    grid_to_spectrum(sum->plan, (const grid_node *)totals, scratch, spectrum);
}

const radiator_kernel moving_kernel = {plan, open_workspace, add, to_spectrum};
