/* Codes a window of the faces' displacement, so finely that its error is lost in the sources'. */
#pragma once

#include "recorder/stream.h"

/* How much sound a displacement of the faces makes: the root of the mean square of the sources that
 * wait, each over its face's weight, in N. zero [channels] is what the stream leaves out of them.
 * Collective. */
double source_strength(const stream *acoustic, const double *zero);

/* The sources that have just coded the same window. */
typedef struct {
    const stream *acoustic;
    double strength;
} deformed_sources;

/* `heard` is NULL if there is no sound. Collective. */
sonopod_status code_deformation(stream *deformation, window span, const deformed_sources *heard,
                                bytes *out);
