#include "recorder/deformation_coder.h"

#include "recorder/frame.h"

/* Of the finest error that the sources are allowed in any bin, in amplitude. */
#define ERROR_SHARE 0.1
/* In radii: the geometry is also shown, and is right to about this in any case. */
#define COARSEST_STEP 1e-4

double source_strength(const stream *acoustic, const double *zero)
{
    const backlog *waiting = &acoustic->waiting;
    const float *weights = acoustic->shape->weights + acoustic->share.first_face;
    double sum = 0;
    for (int64_t first = 0; first < waiting->channels; first += STRIP) {
        const int64_t width = min64(STRIP, waiting->channels - first);
        double term[STRIP], squares[STRIP] = {0};
        for (int64_t c = 0; c < width; c++)
            term[c] = zero[first + c] + waiting->latest[first + c];
        for (int64_t n = waiting->filled - 1; n >= 0; n--)
            for (int64_t c = 0; c < width; c++) {
                squares[c] += term[c] * term[c];
                term[c] -= waiting->changes[n * waiting->channels + first + c];
            }
        for (int64_t c = 0; c < width; c++)
            sum += squares[c] / pow(weights[(first + c) / 4], 2);
    }
    team_sum(acoustic->ranks, &sum, 1);
    return sqrt(sum / (double)(acoustic->shape->surface.faces * max64(waiting->filled, 1)));
}

/* A source that is off its place by d radiates as if it had an error of k d times itself. That
 * error may fall on any bin, since the source's own frequencies add to those of d. */
static double allowed_step(const layout *shape, const deformed_sources *heard)
{
    const double faces = (double)shape->surface.faces;
    double step = COARSEST_STEP * shape->radius;
    if (!heard)
        return step;
    const stream *acoustic = heard->acoustic;
    const double strength = heard->strength;
    for (int64_t i = 0; strength > 0 && i < shape->surface.zones * acoustic->allowance.bins; i++)
        step = fmin(step, ERROR_SHARE * sqrt(12 * acoustic->allowance.power[i] / faces) /
                              (strength * shape->range.highest));
    return step;
}

sonopod_status code_deformation(stream *deformation, window span, const deformed_sources *heard,
                                bytes *out)
{
    const double step = allowed_step(deformation->shape, heard);
    frame target;
    sonopod_status status = frame_open(deformation, NULL, span, &target);
    deformation->allowance.bins = target.bins;
    for (int b = 0; !status && b < target.bins; b++) {
        frame_set_step(&target, b, step);
        deformation->allowance.power[b] =
            (double)deformation->shape->surface.faces * step * step / 12;
    }
    if (!status)
        status = frame_fit(&target);
    if (!status)
        status = frame_write(&target, 0, out);
    frame_close(&target);
    return status;
}
