/* Farassat 1A for fixed or rigidly moving points in a uniform flow: the kernel behind FW-H, the
 * sentinels and the proof. It is linear in the sources, so blocks, tiles and ranks simply add.
 * The response is exact to 1e-6 up to 0.4 of the sample rate, within 1% to 0.44, and 0 at 0.5. */
#pragma once

#include "fwh/green.h"

/* The FW-H terms of one face, times its area, in N: c0 times the mass term, then the loading, in
 * the fixed axes. `face_velocity` is zero on a fixed surface; U is NULL on a wall. */
static inline void face_terms(const sonopod_medium *medium, const double area[3],
                              const double face_velocity[3], double p, double rho, const double *U,
                              double terms[4])
{
    const double swept = dot3(face_velocity, area);
    const double flux = U ? rho * (dot3(U, area) - swept) : 0;
    terms[0] = medium->c0 * (medium->rho0 * (swept - dot3(medium->U0, area)) + flux);
    for (int k = 0; k < 3; k++)
        terms[1 + k] = (p - medium->p0) * area[k] + (U ? flux * (U[k] - medium->U0[k]) : 0);
}

/* A block's sound needs the emitters' places this many samples before and after it. */
enum { DISPLACEMENT_MARGIN = 32 };

/* Points with four series each, ordered as in face_terms. */
typedef struct {
    int64_t count;
    const double *xyz;   /* [count][3] */
    const float *series; /* [count][4][stride] */
    int64_t stride;
    double time; /* of the first sample; only moving emitters need it */
    /* Optional, for moving emitters, [count][4]: the terms before the first sample. The series then
     * hold each sample's change, which rounds less. */
    const double *start;
    /* Optional, for moving emitters, [count][3][displacement_stride]: how far each is from `xyz`,
     * in the surface's own axes. It reaches DISPLACEMENT_MARGIN samples past both ends of the
     * block. */
    const float *displacement;
    int64_t displacement_stride;
    /* [count], if the radiator has bodies: the one that each is on, whose axes are then its own. */
    const int32_t *body;
} emitter_block;

static inline emitter_block emitter_slice(const emitter_block *all, int64_t first, int64_t count)
{
    return (emitter_block){
        count,
        all->xyz + 3 * first,
        all->series + 4 * first * all->stride,
        all->stride,
        all->time,
        all->start ? all->start + 4 * first : NULL,
        all->displacement ? all->displacement + 3 * first * all->displacement_stride : NULL,
        all->displacement_stride,
        all->body ? all->body + first : NULL};
}

typedef struct radiator radiator;

/* A sphere that holds the emitters at time 0, and how they move. Moving emitters give their loading
 * in the surface's own axes. */
typedef struct {
    double middle[3], radius;
    sonopod_motion motion;
    /* The times that the blocks will lie between. They matter, and widen the span, only if the
     * observers do not travel with the surface. */
    double earliest, latest;
    /* They may stray from the sphere by `slack`, and have a `speed` beside the motion's. If they
     * are `confined`, that covers their path too, so lag and span are the same for any path. */
    double slack, speed;
    int confined;
    /* The blocks may have a `start`, even if the emitters stand still among the observers. */
    int has_start;
    /* In 2-D, deliver each part's terms (line.h), and leave the whole tail to the caller. */
    int delivers_terms;
    /* Optional: a surface whose bodies they are on, and which then gives their motions. */
    const sonopod_surface *bodies;
    /* Optional: the middle and the radius of what they sweep, as the observers see it. */
    const double *swept;
    /* In 2-D: the surface that the emitters lie on, and the times that are heard of it. */
    const sonopod_surface *surface;
    double start, end;
} emitter_bounds;

/* For emitters sampled every `step`, and observers [observers][3] at time 0, which are copied. Lag
 * and span refer to the middle of the volume swept. The caller sees to it that the emitters are
 * subsonic, and that the observers' images move as the observers do. */
sonopod_status radiator_create(const green_function *green, const emitter_bounds *bounds,
                               double step, int64_t observers, const double *observer_xyz,
                               radiator **created);
void radiator_destroy(radiator *self);

/* A source sample n reaches an observer's samples n + lag to n + lag + span, images and
 * interpolation tails included. Sound from `middle` arrives at n + lag + span / 2, to within a
 * sample; with images, that is halfway between the first and the last. */
int64_t radiator_lag(const radiator *self, int64_t observer);
int64_t radiator_span(const radiator *self);

/* The sound of `samples` source samples, taken as zero outside the block, from any number of
 * emitters. Index j of a signal is observer sample j + lag, counted from the block's first. */
typedef struct radiator_sum radiator_sum;

/* For j in [first, first + count), within [0, samples + span); the fewer, the faster. With
 * `parts` 2 in place of 1, it also keeps the thickness noise, which the mass term makes. */
sonopod_status radiator_sum_create(const radiator *owner, int64_t samples, int64_t first,
                                   int64_t count, int parts, radiator_sum **created);

/* Threads may add at once, each with its own number from parallel_for. */
sonopod_status radiator_sum_add(radiator_sum *self, const emitter_block *emitters, int thread);

/* Ends the sum: `receive` gets each signal [count], in threads. Part 0 is the whole pressure. The
 * term is 0 unless terms are delivered. Several bodies give theirs one after the other, to be
 * added. */
typedef void (*signal_receiver)(void *context, int64_t observer, int part, int term,
                                const double *signal);
sonopod_status radiator_sum_deliver(radiator_sum *self, signal_receiver receive, void *context);

/* Or ends it by adding the signals to pressure[observer * stride + j - first], and to `thickness`
 * alike if there are two parts. */
sonopod_status radiator_sum_take(radiator_sum *self, double *pressure, double *thickness,
                                 int64_t stride);

/* Accepts NULL. */
void radiator_sum_destroy(radiator_sum *self);

/* A whole sum of one block of emitters, for j below samples + span. Threads may share a radiator.
 */
sonopod_status radiator_add(const radiator *self, const emitter_block *emitters, int64_t samples,
                            double *pressure, int64_t stride);

/* Read series[..][b] as real amplitudes of cos(omega t) with omega = first_omega + b omega_step,
 * and add the complex pressure amplitudes to spectrum[observer][bins][2]. The phase is relative
 * to a time that depends on the observer alone. For fixed emitters only. */
sonopod_status radiator_add_tones(const radiator *self, const emitter_block *emitters, int64_t bins,
                                  double first_omega, double omega_step, double *spectrum);
