/* A block of a source's FW-H terms in single precision, and how it is filled. */
#pragma once

#include "base/base.h"
#include "sonopod/source.h"

enum { SLAB = 16 }; /* samples of the fields that are read at once: a cache line of each series */

typedef struct {
    sonopod_source *source;
    const int64_t *slot;  /* [the source's emitters or faces]: the place in `series`, or -1 */
    const double *weight; /* likewise */
    int64_t first, samples, stride;
    float *series; /* [slots][4][stride]; up to SLAB samples behind the block may be written */
    /* If set, the series get each term's change since the sample before, so `first` is 1 or more,
     * and sample 0 goes to `offset`. Otherwise they get the term less `offset`. */
    int differenced;
    double *offset; /* [slots][4] */

    pool memory; /* the loaders' workspace, kept from block to block */
    double **work;
} term_store;

/* From the source's fields, or from its emitters. */
sonopod_status load_faces(term_store *self);
sonopod_status load_emitters(term_store *self);

/* series [count] is weight times terms [count], less `before`, or if `differenced` less the sample
 * before, which is `before` for the first. */
void round_terms(const double *terms, int64_t count, double weight, double before, int differenced,
                 float *series);

/* Undoes differences, but for a constant. */
static inline void running_sum(double *values, int64_t count)
{
    for (int64_t i = 1; i < count; i++)
        values[i] += values[i - 1];
}
