/* The inner loops from sources to spherical waves, and the harmonics. */
#pragma once

#include "waves/spectra.h"

enum {
    PROJECTED = 64, /* sources that are summed in single precision */
    HEARD = 24,     /* field points that share a pass over the waves */
    SIDE_BY_SIDE =
        6 /* sums that share each row of bins; so many rows of a table are read at once */
};

/* What is smaller is taken as zero, so that no product becomes subnormal and slow. */
#define NEGLIGIBLE 1e-12

static inline float flushed(double value)
{
    return (float)(fabs(value) < NEGLIGIBLE ? 0 : value);
}

/* Points in a part's own axes. Those that are not used may be anywhere. */
typedef struct {
    double radius[PROJECTED];
    double polar[2][PROJECTED], azimuth[2][PROJECTED]; /* cosines and sines */
} wave_points;

void set_wave_point(wave_points *self, int index, const double own[3]);

/* table [harmonics][HEARD] of the orthonormal real Y_lm. With `slopes` it is
 * [harmonics][3][PROJECTED], and has their gradients on the unit sphere too, along the polar angle
 * and the azimuth. */
void tabulate_harmonics(const wave_part *part, const wave_points *points, int slopes, float *table);

/* A source in one chunk: i k times its monopole, and its dipole along the radius, the polar angle
 * and the azimuth. */
typedef struct {
    bin_row monopole, dipole[3];
} source_rows;

/* From a source's four terms to those rows. */
typedef struct {
    float weights[4][4];
    double downstream; /* the Mach vector times the source's offset from the centre */
} source_mix;

/* terms [4][stride] begin with the chunk's bins. Adds the mass term times `scale` to flux
 * [2][LANES].
 */
void mix_source(const wave_chunk *chunk, const source_mix *mix, const float *terms, int64_t stride,
                source_rows *source, double scale, double *flux);

typedef struct {
    const wave_points *points;
    int count;
    const float *table;                 /* with slopes, for PROJECTED points */
    float (*bessels)[PROJECTED][LANES]; /* room for MOST_DEGREE + 2 */
} projection;

/* Adds the waves of sources [count] to totals [rows][2][LANES], less the phase of H_l. */
void project_sources(const wave_bins *bins, const wave_chunk *chunk, const projection *job,
                     const source_rows *sources, double *totals);
