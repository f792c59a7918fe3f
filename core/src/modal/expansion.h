#pragma once

#include "base/base.h"
#include "sonopod/modal.h"

/* Components [offset, offset + components) of an expansion. */
typedef struct {
    const sonopod_expansion *whole;
    int64_t offset, components;
} expansion_part;

/* Finds `variable` in an expansion of `source`; returns 0 if it is not there. */
int expansion_find(const sonopod_source *source, const sonopod_expansion *expansion,
                   sonopod_variable variable, expansion_part *part);

/* As read_tile, for any faces [face_count]. */
sonopod_status expansion_read(const expansion_part *part, const int64_t *faces, int64_t face_count,
                              int64_t first, int64_t count, double *reference, float *series);
