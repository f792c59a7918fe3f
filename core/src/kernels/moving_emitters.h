/* The inner loops of fwh/radiator_moving.c. Their vectors run across the emitters to interpolate,
 * and along the source time to trace. All is in the surface's own frame, where the observers move
 * instead. */
#pragma once

#include "fwh/impulse_grid.h"
#include "fwh/propagation.h"

enum {
    TAPS = 2 * UPSAMPLING_TAIL,
    GROUP = 128, /* emitters that go to an observer together */
    PACK = 16,   /* emitters that are interpolated side by side */
    /* Substeps traced at once. With fewer, an emitter would wait for the sums of the one before it,
     * which mostly go to the same nodes. */
    STRIP = 32,
    WINDOW = TAPS + STRIP /* samples that a strip needs */
};

/* The surface's frame during a strip. */
typedef struct {
    double rotation[3][3][STRIP], shift[3][STRIP];
    double mach[3][STRIP], line[3][STRIP]; /* the Green function's, in the surface's axes */
} strip_frame;

/* An emitter during a strip. */
typedef struct {
    double term[4][STRIP]; /* q and L' */
    double far[STRIP];     /* beta^2 q'; in still air that is q, and this is not set */
    double xyz[3][STRIP];  /* only if it is displaced */
    double spare[8];       /* spreads the strips over the sets of the cache */
} strip;

/* Each sample's change in one series of a pack. */
typedef float pack_window[WINDOW][PACK];

typedef struct {
    _Alignas(64) strip strips[GROUP];
    pack_window windows[4];               /* of the pack under way */
    double values[4][STRIP][PACK];        /* likewise */
    double levels[GROUP / PACK][4][PACK]; /* the terms at the sample before the next strip */
    const radiator_sum *sum;
    double substep;             /* in samples; substep h is at sample h substep - UPSAMPLING_TAIL */
    double (*taps)[TAPS];       /* [substeps] */
    float (*change_taps)[TAPS]; /* the same for the changes, less the sample before the substep */
    int64_t frame_count;
    strip_frame *frames; /* of the block that begins at `time` */
    double time;
} workspace;

/* Fills the group's strips number `index`, which must follow the ones before. */
void fill_strips(workspace *work, const emitter_block *group, int64_t index);

/* Adds them to every observer's nodes. */
void radiate_strips(const workspace *work, const emitter_block *group, int64_t index,
                    double *totals);

/* signal [2 length], at twice the sample rate, from nodes [length NODES_PER_SAMPLE] and taps
 * [GRID_TAPS]. */
void filter_grid(const grid_node *taps, const grid_node *nodes, int64_t length, double *signal);
