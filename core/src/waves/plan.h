/* The sound of a fixed surface as outgoing spherical waves.
 *
 * Each part of the surface has a sphere around it that no observer enters. The pressure that the
 * part makes on that sphere, expanded in spherical harmonics, gives its sound anywhere outside.
 * That takes one series for each shape that radiates, where sources take four for each point. In a
 * mean flow all lengths are those of Prandtl and Glauert, shortened by beta across the flow. */
#pragma once

#include "base/bytes.h"
#include "fwh/green.h"

enum {
    MOST_PARTS = 32,
    MOST_DEGREE = 110,
    BLOCK_ROWS = 256, /* rows that share a basis, as a tile's do */
    END_FADE = 24     /* samples over which the sources fade out past the record's ends */
};

typedef struct {
    int64_t zone, tiles; /* its tiles follow those of the part before */
    int64_t degree, order;
    double centre[3], axes[3][3]; /* the harmonics' pole is on the last axis */
    double radius, width;         /* of the faces: from the centre, and from that axis */
    double sphere;                /* its radius */
} wave_part;

typedef struct {
    int64_t parts; /* 0 if the model has equivalent sources instead */
    double depth;  /* the series end where their terms have fallen by this many nepers */
    /* Samples that sound needs from a part's centre to its faces. */
    int64_t crossing;
    wave_part part[MOST_PARTS];
} wave_plan;

/* The waves begin this many samples before the record, and end as many after it. */
static inline int64_t wave_lead(const wave_plan *self)
{
    return self->crossing + END_FADE - 4;
}

/* The harmonics (l, m) have m up to the part's order. They are numbered by rising l, and then m =
 * 0, cos 1, sin 1, cos 2 and so on. This is the number of those below a degree. */
static inline int64_t harmonics_below(int64_t degree, int64_t order)
{
    const int64_t whole = min64(degree, order + 1);
    return whole * whole + (degree - whole) * (2 * order + 1);
}

/* A last row has the part's mass flux. */
static inline int64_t part_rows(const wave_part *self)
{
    return harmonics_below(self->degree + 1, self->order) + 1;
}

/* The highest degree and order that matter at a wavenumber. They may exceed the part's own. */
int64_t degree_for(const wave_part *self, double wavenumber, double depth);
int64_t order_for(const wave_part *self, double wavenumber, double depth);

/* Prandtl and Glauert's, in 1/m, at a frequency in cycles per sample. */
static inline double wave_number(const green_function *green, double step, double frequency)
{
    return 2 * M_PI * frequency / (step * green->medium.c0 * green->beta2);
}

/* A vector with its parts across the flow times `factor`. */
void scale_across_flow(const green_function *green, double factor, const double v[3], double to[3]);

/* A vector in the part's own axes and lengths. */
void to_part_axes(const wave_part *self, const green_function *green, const double v[3],
                  double to[3]);

/* Sets the degrees, the orders and `crossing`. Leaves no parts if a degree would be too high. */
void plan_set_band(wave_plan *self, const green_function *green, double step);

int64_t plan_first_tile(const wave_plan *self, int64_t part);
int64_t plan_first_block(const wave_plan *self, int64_t part); /* `part` may be one past the last */
int64_t plan_rows(const wave_plan *self);

/* Rows are stored by rising m, then l, since their size goes mostly with m. */
typedef struct {
    int64_t part, first, rows; /* `first` counts within the part */
} wave_block;

wave_block plan_block(const wave_plan *self, int64_t block);

/* Each of its rows' harmonic, and that one's degree: both [rows]. The flux comes after all. */
void block_harmonics(const wave_plan *self, wave_block block, int *harmonics, int *degrees);

void put_plan(bytes *out, const wave_plan *self);

/* Fails the cursor unless it suits a surface of so many zones and tiles. */
void get_plan(cursor *in, int64_t zones, int64_t tiles, wave_plan *self);
