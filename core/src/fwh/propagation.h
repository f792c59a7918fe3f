/* What the radiators of fixed and of moving emitters share. */
#pragma once

#include <math.h>

#include "fwh/line.h"
#include "fwh/radiator.h"
#include "signal/fft.h"

#define INLINE static inline __attribute__((always_inline))

enum {
    FILTER_TAIL = 80,     /* samples, to either side, until the response is below 1e-6 */
    UPSAMPLING_TAIL = 24, /* likewise for the interpolation of moving emitters */
    PERIOD = 6            /* samples that hold a whole number of a moving emitter's substeps */
};

struct radiator {
    pool memory;
    green_function green;
    double sample_length; /* c0 times the step, m */
    double step;
    int moves;
    int substeps;          /* of a moving emitter, in PERIOD samples */
    sonopod_motion motion; /* relative to the observers */
    radiator *next;        /* of the next body, or NULL */
    double middle[3];
    int64_t span, observers;
    int64_t field_points; /* the images of one observer after another */
    double *field_xyz;    /* [field_points][3] */
    int64_t *lag;         /* [field_points]; an image has its observer's */

    /* In 2-D. */
    line_series *series; /* [observers] */
    int terms;           /* the most of any of them; 1 in 3-D */
    double *taps;        /* [observers][terms][LINE_TAPS]; NULL if the terms are delivered */
};

static inline double image_factor(const radiator *self, int64_t field_point)
{
    return self->green.images.image[field_point % self->green.images.count].factor;
}

/* The place of a field point's first term among totals [observers][parts][terms]. */
static inline int64_t totals_index(const radiator *self, int64_t field_point, int64_t parts,
                                   int64_t part)
{
    return (field_point / self->green.images.count * parts + part) * self->terms;
}

/* One thread's part of a sum. */
typedef struct {
    pool memory;
    double *totals; /* [observers][parts][terms][size] */
    void *work;     /* the kernel's */
} sum_share;

typedef struct {
    /* Sets the sum's length, size and plan. */
    sonopod_status (*plan)(radiator_sum *sum);
    /* A thread's workspace; `memory` tells of a failure. */
    void *(*open)(const radiator_sum *sum, pool *memory);
    void (*add)(void *work, const emitter_block *emitters, double *totals);
    /* One signal's totals [size] as the first length / 2 bins of `spectrum` [length + 1], with
     * `scratch` [2 length]. */
    void (*to_spectrum)(const radiator_sum *sum, const double *totals, double *scratch,
                        fftw_complex *spectrum);
} radiator_kernel;

extern const radiator_kernel fixed_kernel, moving_kernel;

struct radiator_sum {
    pool memory;
    const radiator *radiator;
    const radiator_kernel *kernel;
    int64_t samples, first, count;
    int parts, threads;
    int64_t length;     /* of the signals' transform, which is circular */
    int64_t size;       /* of one signal's totals */
    const void *plan;   /* the kernel's */
    sum_share *shares;  /* [threads] */
    radiator_sum *next; /* likewise */
};

/* The middle and the radius of what emitters sweep, as the observers see it, without their slack.
 */
void sweep_emitters(const green_function *green, const emitter_bounds *bounds, double step,
                    double sphere[4]);

/* The low-pass response at `frequency`, in cycles per sample. */
double radiator_gain(double frequency);
