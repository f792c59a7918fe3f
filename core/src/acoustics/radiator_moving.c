/* Moving emitters, in source time, so that no retarded time has to be solved for. Each source
 * sample is an impulse that arrives between the observer's samples. A fine cell gathers the
 * moments of the impulses in it, and their Taylor series gives the spectrum to 1e-8.
 *
 * The sources are first sampled more finely, in ticks, so that the sum over them stays exact while
 * the Doppler factor stretches time. All is in double precision: steady loads cancel strongly. */
#include <string.h>

#include "acoustics/propagation.h"
#include "signal/fft.h"
#include "surface/surface.h"

enum {
    CELLS = 4, /* per sample */
    MOMENTS = 8,
    TERMS = MOMENTS + 2,
    TAPS = 2 * UPSAMPLING_TAIL + 2,
    BATCH = 32,    /* ticks handled side by side */
    GROUP = 64,    /* emitters that go to an observer together */
    OBSERVERS = 32 /* whose cells are held at once */
};

typedef struct {
    double moment[MOMENTS];
} cell;

/* One emitter over BATCH ticks, in the observers' frame. */
typedef struct {
    double xyz[3][BATCH], load[3][BATCH]; /* L' */
    double far[BATCH], mass[BATCH];       /* beta^2 q' and q */
} batch;

typedef struct {
    const radiator *radiator;
    int64_t samples, batches, length, parts;
    double tick;                      /* in samples */
    int64_t pairs;                    /* of samples, that the ticks cover */
    double (*taps)[TAPS];             /* [ticks] */
    double (*rotations)[3][3][BATCH]; /* [batches] */
    double (*origins)[3][BATCH];      /* [batches] */
    double *padded, *fine;            /* one emitter's terms; fine is [4][pairs ticks] */
    batch *group;                     /* [batches][GROUP] */
    cell *cells;                      /* [OBSERVERS][length CELLS][parts] */
    double *moments;                  /* [TERMS][length CELLS + 8] */
    fftw_complex *spectrum, *sum;
    double *signal, *gain;
    fftw_plan forward, backward;
} workspace;

/* A sinc under the window exp(b (sqrt(1 - x^2) - 1)), which is near Kaiser's. */
static void design_taps(const workspace *work)
{
    for (int phase = 1; phase < work->radiator->ticks; phase++) {
        double *taps = work->taps[phase], sum = 0;
        for (int j = 0; j < TAPS; j++) {
            const double t = j - UPSAMPLING_TAIL - phase * work->tick, x = t / UPSAMPLING_TAIL;
            const double sinc = fabs(t) < 1e-9 ? M_PI : sin(M_PI * t) / t;
            taps[j] = fabs(x) < 1 ? sinc * exp(14.8 * (sqrt(1 - x * x) - 1)) : 0;
            sum += taps[j];
        }
        for (int j = 0; j < TAPS; j++)
            taps[j] /= sum;
    }
}

/* Tick h is at sample h tick - UPSAMPLING_TAIL. */
VECTOR_KERNEL static void upsample(const workspace *work, const float *series, double *fine)
{
    const int64_t ticks = work->radiator->ticks, pairs = work->pairs;
    double *even = work->padded, *odd = even + pairs + TAPS, *found = odd + pairs + TAPS;
    for (int64_t i = 0; i < work->samples; i++)
        (i % 2 ? odd : even)[UPSAMPLING_TAIL + i / 2] = series[i];
    for (int64_t i = 0; i < pairs; i++)
        fine[i * ticks] = even[i + UPSAMPLING_TAIL / 2];
    for (int64_t phase = 1; phase < ticks; phase++) {
        const double *taps = work->taps[phase];
#pragma omp simd
        for (int64_t i = 0; i < pairs; i++) {
            double first = 0, second = 0;
#pragma GCC unroll 32
            for (int j = 0; j < TAPS / 2; j++) {
                first += taps[2 * j] * even[i + j];
                second += taps[2 * j + 1] * odd[i + j];
            }
            found[i] = first + second;
        }
        for (int64_t i = 0; i < pairs; i++)
            fine[i * ticks + phase] = found[i];
    }
}

static void follow_motion(const workspace *work, double start)
{
    const radiator *self = work->radiator;
    for (int64_t h = 0; h < work->batches * BATCH; h++) {
        /* The last batch is filled with silence, which must still arrive inside the span. */
        const double sample = fmin((double)h * work->tick - UPSAMPLING_TAIL,
                                   (double)(work->samples - 1 + UPSAMPLING_TAIL));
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
    const int64_t stride = work->pairs * work->radiator->ticks;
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

/* A batch as one observer hears it. The weights are of the whole pressure and the thickness noise.
 */
typedef struct {
    double offset[3][BATCH]; /* from the middle of the cell, to the powers 1, 2 and 4 */
    double near[2][BATCH], far[2][BATCH];
    int cell[BATCH];
} impulses;

INLINE void trace_batch(const workspace *work, const batch *from, int64_t observer, int first_tick,
                        int parts, impulses *restrict to)
{
    const radiator *self = work->radiator;
    const double *x = self->observer_xyz + 3 * observer, *M = self->mach, beta2 = self->beta2;
    const double per_metre = CELLS / (beta2 * self->sample_length);
    const double first =
        CELLS * (first_tick * work->tick - UPSAMPLING_TAIL - (double)self->lag[observer]);
    const int last = (int)(work->length * CELLS - 1);
#pragma omp simd
    for (int h = 0; h < BATCH; h++) {
        const double dx = x[0] - from->xyz[0][h], dy = x[1] - from->xyz[1][h];
        const double dz = x[2] - from->xyz[2][h], along = M[0] * dx + M[1] * dy + M[2] * dz;
        const double square = along * along + beta2 * (dx * dx + dy * dy + dz * dz);
        const double S = sqrt(square), over = S * (1 / square);
        const double load = over * (from->load[0][h] * (along * M[0] + beta2 * dx) +
                                    from->load[1][h] * (along * M[1] + beta2 * dy) +
                                    from->load[2][h] * (along * M[2] + beta2 * dz));
        const double arrival = first + h * (CELLS * work->tick) + (S - along) * per_metre;
        const int nearest = (int)(arrival + 0.5);
        to->cell[h] = (nearest < 0 ? 0 : nearest > last ? last : nearest) * parts;
        const double offset = arrival - nearest, offset2 = offset * offset;
        to->offset[0][h] = offset, to->offset[1][h] = offset2, to->offset[2][h] = offset2 * offset2;
        to->near[0][h] = load * over * over;
        to->far[0][h] = (from->far[h] + load) * over * per_metre;
        if (parts == 2) {
            const double q = from->mass[h] * over, upwind = along * over;
            to->near[1][h] = -q * upwind * over;
            to->far[1][h] = q * (1 - upwind) * per_metre;
        }
    }
}

/* Moment m of near delta(t - x) + far delta'(t - x) is x^(m - 1) (near x - m far). The power is
 * built in all lanes at once from the bits of m - 1. */
INLINE void add_impulse(cell *restrict to, const impulses *restrict heard, int h, int parts)
{
    static const double order[MOMENTS] = {0, 1, 2, 3, 4, 5, 6, 7};
    static const double with[4][MOMENTS] = {{0, 0, 1, 0, 1, 0, 1, 0},
                                            {0, 0, 0, 1, 1, 0, 0, 1},
                                            {0, 0, 0, 0, 0, 1, 1, 1},
                                            {0, 1, 1, 1, 1, 1, 1, 1}};
    static const double without[4][MOMENTS] = {{1, 1, 0, 1, 0, 1, 0, 1},
                                               {1, 1, 1, 0, 0, 1, 1, 0},
                                               {1, 1, 1, 1, 1, 0, 0, 0},
                                               {1, 0, 0, 0, 0, 0, 0, 0}};
    const double x = heard->offset[0][h], x2 = heard->offset[1][h], x4 = heard->offset[2][h];
#pragma omp simd
    for (int m = 0; m < MOMENTS; m++) {
        const double power = (without[0][m] + with[0][m] * x) * (without[1][m] + with[1][m] * x2) *
                             (without[2][m] + with[2][m] * x4);
        const double value = power * (without[3][m] + with[3][m] * x), slope = power * order[m];
        to[0].moment[m] = to[0].moment[m] + heard->near[0][h] * value - heard->far[0][h] * slope;
        if (parts == 2)
            to[1].moment[m] =
                to[1].moment[m] + heard->near[1][h] * value - heard->far[1][h] * slope;
    }
}

INLINE void send_batch(const workspace *work, const batch *from, int64_t observer, int first_tick,
                       int parts, cell *restrict cells)
{
    _Alignas(64) impulses heard;
    trace_batch(work, from, observer, first_tick, parts, &heard);
#pragma GCC unroll 32
    for (int h = 0; h < BATCH; h++)
        add_impulse(cells + heard.cell[h], &heard, h, parts);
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
    for (int64_t c = 0; c < count; c++) {
        const double *M = cells[c * work->parts].moment;
        for (int m = 0; m < MOMENTS; m++)
            work->moments[m * (count + 8) + c] = M[m];
        /* Chebyshev's best fits to the slopes of x^8 and x^9 in a cell cut the error 60-fold. */
        work->moments[8 * (count + 8) + c] = 7 / 12.0 * M[6] - 7 / 64.0 * M[4] + 7 / 1024.0 * M[2];
        work->moments[9 * (count + 8) + c] =
            9 / 14.0 * M[7] - 9 / 64.0 * M[5] + 3 / 256.0 * M[3] - 9 / 32768.0 * M[1];
    }
    memset(work->sum, 0, (size_t)(bins + 1) * sizeof *work->sum);
    for (int m = TERMS - 1; m >= 0; m--) {
        fftw_execute_dft_r2c(work->forward, work->moments + m * (count + 8), work->spectrum);
        const double rate = 2 * M_PI / (double)(count * (m + 1));
        for (int64_t b = 0; b < bins; b++)
            work->sum[b] =
                work->spectrum[b] +
                rate * (double)b * __builtin_complex(cimag(work->sum[b]), -creal(work->sum[b]));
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
                     work->fine + term * work->pairs * work->radiator->ticks);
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
    const int64_t ticks = work->radiator->ticks, cells = work->length * CELLS;
    work->pairs = work->batches * BATCH / ticks + 1;
    work->taps = pool_alloc(memory, ticks, sizeof *work->taps);
    work->rotations = pool_alloc(memory, work->batches, sizeof *work->rotations);
    work->origins = pool_alloc(memory, work->batches, sizeof *work->origins);
    work->padded = NEW(memory, 3 * (work->pairs + TAPS), double);
    work->fine = NEW(memory, 4 * work->pairs * ticks, double);
    work->group = NEW(memory, work->batches * GROUP, batch);
    work->cells =
        NEW(memory, min64(OBSERVERS, work->radiator->observers) * work->parts * cells, cell);
    work->moments = NEW(memory, TERMS * (cells + 8), double);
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
                      .tick = 2.0 / self->ticks,
                      .batches = (samples + 2 * UPSAMPLING_TAIL) * self->ticks / (2 * BATCH) + 1,
                      .length = fft_fast_length(samples + self->span)};
    pool memory = {0};
    const sonopod_status status = allocate(&work, &memory);
    if (!status) {
        design_taps(&work);
        follow_motion(&work, emitters->time);

        for (int64_t b = 0; b < work.length / 2; b++)
            work.gain[b] = radiator_gain((double)b / (double)work.length) * work.tick /
                           (4 * M_PI * (double)work.length);
        for (int64_t o = 0; o < self->observers; o += OBSERVERS)
            radiate(&work, emitters, o, min64(OBSERVERS, self->observers - o), output);
    }
    pool_free(&memory);
    return status;
}
