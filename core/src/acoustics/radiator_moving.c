/* Moving emitters, in source time, so that no retarded time has to be solved for. Each source
 * sample is an impulse that arrives between the observer's samples. A fine cell gathers the
 * moments of the impulses in it, and their Taylor series gives the spectrum to 1e-7.
 *
 * The sources are sampled twice as fast first, which keeps the sum exact while the Doppler factor
 * stretches time by up to 2.8. All is in double precision: steady loads cancel strongly. */
#include <string.h>

#include "acoustics/propagation.h"
#include "signal/fft.h"
#include "surface/surface.h"

enum {
    CELLS = 4, /* per sample */
    MOMENTS = 8,
    BATCH = 64,    /* half steps handled side by side */
    GROUP = 16,    /* emitters that go to an observer together */
    OBSERVERS = 32 /* whose cells are held at once */
};

typedef struct {
    double moment[MOMENTS];
} cell;

/* One emitter over BATCH half steps, in the observers' frame. */
typedef struct {
    double xyz[3][BATCH], load[3][BATCH]; /* L' */
    double far[BATCH], mass[BATCH];       /* beta^2 q' and q */
} batch;

typedef struct {
    const radiator *radiator;
    int64_t samples, batches, length, parts;
    double half_band[UPSAMPLING_TAIL];
    double (*rotations)[3][3][BATCH]; /* [batches] */
    double (*origins)[3][BATCH];      /* [batches] */
    double *padded, *fine;            /* one emitter's terms; fine is [4][batches BATCH] */
    batch *group;                     /* [batches][GROUP] */
    cell *cells;                      /* [OBSERVERS][length CELLS][parts] */
    double *moments;                  /* [MOMENTS][length CELLS] */
    fftw_complex *spectrum, *sum;
    double *signal, *gain;
    fftw_plan forward, backward;
} workspace;

/* A sinc under the window exp(b (sqrt(1 - x^2) - 1)), which is near Kaiser's. */
static void design_half_band(double taps[UPSAMPLING_TAIL])
{
    double sum = 0;
    for (int j = 0; j < UPSAMPLING_TAIL; j++) {
        const double x = (j + 0.5) / UPSAMPLING_TAIL;
        taps[j] = (j % 2 ? -1 : 1) / x * exp(14.8 * (sqrt(1 - x * x) - 1));
        sum += 2 * taps[j];
    }
    for (int j = 0; j < UPSAMPLING_TAIL; j++)
        taps[j] /= sum;
}

/* Half step h is at sample h / 2 - UPSAMPLING_TAIL. */
VECTOR_KERNEL static void upsample(const workspace *work, const float *series, double *fine)
{
    double *known = work->padded + UPSAMPLING_TAIL;
    for (int64_t i = 0; i < work->samples; i++)
        known[UPSAMPLING_TAIL + i] = series[i];
#pragma omp simd
    for (int64_t i = 0; i < work->batches * BATCH / 2; i++) {
        double between = 0;
#pragma GCC unroll 32
        for (int j = 0; j < UPSAMPLING_TAIL; j++)
            between += work->half_band[j] * (known[i - j] + known[i + 1 + j]);
        fine[2 * i] = known[i];
        fine[2 * i + 1] = between;
    }
}

static void follow_motion(const workspace *work, double start)
{
    const radiator *self = work->radiator;
    for (int64_t h = 0; h < work->batches * BATCH; h++) {
        /* The last batch is filled with silence, which must still arrive inside the span. */
        const double sample =
            fmin((double)h / 2 - UPSAMPLING_TAIL, (double)(work->samples - 1 + UPSAMPLING_TAIL));
        const double time = start + sample * self->step;
        double rotation[3][3];
        motion_rotation(&self->motion, time, rotation);
        for (int i = 0; i < 3; i++) {
            work->origins[h / BATCH][i][h % BATCH] =
                self->motion.origin[i] + self->motion.velocity[i] * time;
            for (int j = 0; j < 3; j++)
                work->rotations[h / BATCH][i][j][h % BATCH] = rotation[i][j];
        }
    }
}

VECTOR_KERNEL static void place_emitter(const workspace *work, const double xyz[3], int64_t member)
{
    const double *M = work->radiator->mach, *origin = work->radiator->motion.origin;
    const double arm[3] = {xyz[0] - origin[0], xyz[1] - origin[1], xyz[2] - origin[2]};
    const int64_t stride = work->batches * BATCH;
    for (int64_t b = 0; b < work->batches; b++) {
        batch *to = work->group + b * GROUP + member;
        const double *q = work->fine + b * BATCH, *L = q + stride;
        memcpy(to->mass, q, sizeof to->mass);
        memcpy(to->far, q, sizeof to->far);
        for (int i = 0; i < 3; i++) {
            double(*R)[BATCH] = work->rotations[b][i];
#pragma omp simd
            for (int h = 0; h < BATCH; h++) {
                const double load =
                    R[0][h] * L[h] + R[1][h] * L[stride + h] + R[2][h] * L[2 * stride + h];
                to->xyz[i][h] =
                    work->origins[b][i][h] + R[0][h] * arm[0] + R[1][h] * arm[1] + R[2][h] * arm[2];
                to->load[i][h] = load - M[i] * q[h];
                to->far[h] -= M[i] * load;
            }
        }
    }
}

/* The moments of near delta(t - offset) + far delta'(t - offset). */
INLINE void take_moments(double near, double far, double offset, cell *to)
{
    double power = 1;
    to->moment[0] = near;
#pragma GCC unroll 8
    for (int m = 1; m < MOMENTS; m++) {
        to->moment[m] = (near * offset - m * far) * power;
        power *= offset;
    }
}

INLINE void add_cell(cell *restrict to, const cell *restrict from)
{
#pragma omp simd
    for (int m = 0; m < MOMENTS; m++)
        to->moment[m] += from->moment[m];
}

INLINE void send_batch(const workspace *work, const batch *from, int64_t observer,
                       int first_half_step, int parts, cell *restrict cells)
{
    const radiator *self = work->radiator;
    const double *x = self->observer_xyz + 3 * observer, *M = self->mach, beta2 = self->beta2;
    const double per_metre = CELLS / (beta2 * self->sample_length);
    const double first =
        CELLS * (first_half_step / 2.0 - UPSAMPLING_TAIL - (double)self->lag[observer]);
    const int last = (int)(work->length * CELLS - 1);
    _Alignas(64) cell whole[BATCH], thickness[BATCH];
    _Alignas(64) int index[BATCH];
#pragma omp simd
    for (int h = 0; h < BATCH; h++) {
        const double dx = x[0] - from->xyz[0][h], dy = x[1] - from->xyz[1][h];
        const double dz = x[2] - from->xyz[2][h], along = M[0] * dx + M[1] * dy + M[2] * dz;
        const double S = sqrt(along * along + beta2 * (dx * dx + dy * dy + dz * dz)), over = 1 / S;
        const double load = over * (from->load[0][h] * (along * M[0] + beta2 * dx) +
                                    from->load[1][h] * (along * M[1] + beta2 * dy) +
                                    from->load[2][h] * (along * M[2] + beta2 * dz));
        const double arrival = first + h * (CELLS / 2.0) + (S - along) * per_metre;
        const int nearest = (int)(arrival + 0.5);
        index[h] = nearest < 0 ? 0 : nearest > last ? last : nearest;
        take_moments(load * over * over, (from->far[h] + load) * over * per_metre,
                     arrival - nearest, whole + h);
        if (parts == 2) {
            const double q = from->mass[h] * over, upwind = along * over;
            take_moments(-q * upwind * over, q * (1 - upwind) * per_metre, arrival - nearest,
                         thickness + h);
        }
    }
    for (int h = 0; h < BATCH; h++) {
        cell *to = cells + (int64_t)index[h] * parts;
        add_cell(to, whole + h);
        if (parts == 2)
            add_cell(to + 1, thickness + h);
    }
}

VECTOR_KERNEL static void send_group(const workspace *work, int64_t members, int64_t first,
                                     int64_t observers)
{
    for (int b = 0; b < work->batches; b++) {
        for (int64_t o = 0; o < observers; o++) {
            cell *cells = work->cells + o * work->parts * work->length * CELLS;
            for (int64_t e = 0; e < members; e++) {
                const batch *from = work->group + (int64_t)b * GROUP + e;
                if (work->parts == 2)
                    send_batch(work, from, first + o, b * BATCH, 2, cells);
                else
                    send_batch(work, from, first + o, b * BATCH, 1, cells);
            }
        }
    }
}

/* Horner's rule on the sum over m of (-i omega)^m / m! times the spectrum of moment m. */
static void add_signal(const workspace *work, const cell *cells, double *signal)
{
    const int64_t count = work->length * CELLS, bins = work->length / 2;
    for (int64_t c = 0; c < count; c++)
        for (int m = 0; m < MOMENTS; m++)
            work->moments[m * (count + 8) + c] = cells[c * work->parts].moment[m];
    memset(work->sum, 0, (size_t)(bins + 1) * sizeof *work->sum);
    for (int m = MOMENTS - 1; m >= 0; m--) {
        fftw_execute_dft_r2c(work->forward, work->moments + m * (count + 8), work->spectrum);
        const double rate = 2 * M_PI / (double)(count * (m + 1));
        for (int64_t b = 0; b < bins; b++)
            work->sum[b] = work->spectrum[b] +
                           rate * (double)b * CMPLX(cimag(work->sum[b]), -creal(work->sum[b]));
    }
    for (int64_t b = 0; b < bins; b++)
        work->sum[b] *= work->gain[b];
    fftw_execute_dft_c2r(work->backward, work->sum, work->signal);
    for (int64_t j = 0; j < work->samples + work->radiator->span; j++)
        signal[j] += work->signal[j];
}

static void radiate(const workspace *work, const emitter_block *emitters, int64_t first,
                    int64_t observers, const radiator_output *output)
{
    const int64_t cells = work->parts * work->length * CELLS;
    memset(work->cells, 0, (size_t)(observers * cells) * sizeof(cell));
    for (int64_t e = 0; e < emitters->count; e++) {
        for (int64_t term = 0; term < 4; term++)
            upsample(work, emitters->series + (4 * e + term) * emitters->stride,
                     work->fine + term * work->batches * BATCH);
        place_emitter(work, emitters->xyz + 3 * e, e % GROUP);
        if (e % GROUP == GROUP - 1 || e + 1 == emitters->count)
            send_group(work, e % GROUP + 1, first, observers);
    }
    for (int64_t o = 0; o < observers; o++) {
        add_signal(work, work->cells + o * cells, output->pressure + (first + o) * output->stride);
        if (output->thickness)
            add_signal(work, work->cells + o * cells + 1,
                       output->thickness + (first + o) * output->stride);
    }
}

static sonopod_status allocate(workspace *work, pool *memory)
{
    const int64_t half_steps = work->batches * BATCH, cells = work->length * CELLS;
    work->rotations = pool_alloc(memory, work->batches, sizeof *work->rotations);
    work->origins = pool_alloc(memory, work->batches, sizeof *work->origins);
    work->padded = NEW(memory, half_steps / 2 + 2 * (int64_t)UPSAMPLING_TAIL + 1, double);
    work->fine = NEW(memory, 4 * half_steps, double);
    work->group = NEW(memory, work->batches * GROUP, batch);
    work->cells =
        NEW(memory, min64(OBSERVERS, work->radiator->observers) * work->parts * cells, cell);
    work->moments = NEW(memory, MOMENTS * (cells + 8), double);
    work->spectrum = NEW(memory, cells / 2 + 1, fftw_complex);
    work->sum = NEW(memory, work->length / 2 + 1, fftw_complex);
    work->signal = NEW(memory, work->length, double);
    work->gain = NEW(memory, work->length / 2, double);
    work->forward = fft_plan_double(FFT_REAL_TO_COMPLEX, cells);
    work->backward = fft_plan_double(FFT_COMPLEX_TO_REAL, work->length);
    memory->failed |= !work->forward || !work->backward;
    return pool_status(memory);
}

sonopod_status add_moving(const radiator *self, const emitter_block *emitters, int64_t samples,
                          const radiator_output *output)
{
    workspace work = {.radiator = self,
                      .samples = samples,
                      .parts = output->thickness ? 2 : 1,
                      .batches = (2 * (samples + 2 * (int64_t)UPSAMPLING_TAIL) - 1) / BATCH + 1,
                      .length = fft_fast_length(samples + self->span)};
    pool memory = {0};
    const sonopod_status status = allocate(&work, &memory);
    if (!status) {
        design_half_band(work.half_band);
        follow_motion(&work, emitters->time);
        /* An impulse weighs half a step. */
        for (int64_t b = 0; b < work.length / 2; b++)
            work.gain[b] =
                radiator_gain((double)b / (double)work.length) / (8 * M_PI * (double)work.length);
        for (int64_t o = 0; o < self->observers; o += OBSERVERS)
            radiate(&work, emitters, o, min64(OBSERVERS, self->observers - o), output);
    }
    pool_free(&memory);
    return status;
}
