/* Gram-Schmidt on a few short vectors, where a BLAS call takes longer than its arithmetic. */
#pragma once

#include <stdint.h>

/* vectors [count][stride]. One that nearly lies in the span of those before it becomes zero. */
void orthonormalise_rows(float *vectors, int count, int length, int64_t stride);
