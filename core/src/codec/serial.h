/* The entropy coder of small matrices, and of all in format 1: one value after another. */
#pragma once

#include "codec/symbols.h"

/* values [used][columns], whose rows end after chunks [used] of CHUNK. Reading needs zeros there.
 */
void put_serially(bytes *out, const int32_t *values, const int32_t *chunks, int used, int columns);
void get_serially(cursor *in, int32_t *values, int used, int columns);
