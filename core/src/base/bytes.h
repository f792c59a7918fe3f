/* Writing to a growing buffer and reading from a bounded one. Numbers are little-endian. Both
 * remember a failure, so that a caller checks once, at the end. */
#pragma once

#include "base/base.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
               "values are stored as they lie in memory");

typedef struct {
    uint8_t *data;
    int64_t size, capacity;
    int failed;
} bytes;

/* Appends `size` bytes for the caller to fill; NULL when memory runs out. */
uint8_t *put_space(bytes *out, int64_t size);
void put(bytes *out, const void *data, int64_t size);
void put_count(bytes *out, int64_t count); /* LEB128 */
void put_double(bytes *out, double value);
void put_block(bytes *out, const void *data, int64_t size); /* its size, then the bytes */
/* A block of zstd over the byte planes of `count` items of `width` bytes. */
void put_packed(bytes *out, const void *items, int64_t count, int width);
sonopod_status bytes_status(const bytes *out);
void bytes_free(bytes *out);

/* After a failure every call gives zeros. */
typedef struct {
    const uint8_t *next;
    int64_t left;
    int failed;
} cursor;

void get(cursor *in, void *data, int64_t size);
int64_t get_count(cursor *in, int64_t most);
double get_double(cursor *in);
cursor get_block(cursor *in);
/* Allocates only once the block has shown that it holds that much. */
void *get_packed(cursor *in, pool *memory, int64_t count, int width);
