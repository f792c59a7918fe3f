#include "base/bytes.h"

#include <stdlib.h>
#include <string.h>
#include <zstd.h>

uint8_t *put_space(bytes *out, int64_t size)
{
    if (!out->failed && (!out->data || out->size + size > out->capacity)) {
        const int64_t capacity = max64(out->size + size, out->capacity * 3 / 2 + 64);
        uint8_t *data = realloc(out->data, (size_t)capacity);
        out->failed = !data;
        if (data) {
            out->data = data;
            out->capacity = capacity;
        }
    }
    if (out->failed)
        return NULL;
    out->size += size;
    return out->data + out->size - size;
}

void put(bytes *out, const void *data, int64_t size)
{
    uint8_t *space = put_space(out, size);
    if (space && size > 0)
        memcpy(space, data, (size_t)size);
}

void put_count(bytes *out, int64_t count)
{
    uint64_t rest = (uint64_t)count;
    do {
        const uint8_t byte = (uint8_t)((rest & 127) | (rest > 127 ? 128 : 0));
        put(out, &byte, 1);
        rest >>= 7;
    } while (rest);
}

void put_double(bytes *out, double value)
{
    put(out, &value, sizeof value);
}

void put_block(bytes *out, const void *data, int64_t size)
{
    put_count(out, size);
    put(out, data, size);
}

static void transpose_bytes(const uint8_t *from, int64_t rows, int64_t columns, uint8_t *to)
{
    for (int64_t i = 0; i < rows; i++)
        for (int64_t j = 0; j < columns; j++)
            to[j * rows + i] = from[i * columns + j];
}

void put_packed(bytes *out, const void *items, int64_t count, int width)
{
    const size_t size = (size_t)(count * width), bound = ZSTD_compressBound(size);
    pool scratch = {0};
    uint8_t *planes = NEW(&scratch, count * width, uint8_t);
    uint8_t *packed = NEW(&scratch, (int64_t)bound, uint8_t);
    size_t packed_size = 0;
    if (!scratch.failed) {
        transpose_bytes(items, count, width, planes);
        packed_size = ZSTD_compress(packed, bound, planes, size, 7);
    }
    out->failed |= scratch.failed || ZSTD_isError(packed_size);
    if (!out->failed)
        put_block(out, packed, (int64_t)packed_size);
    pool_free(&scratch);
}

sonopod_status bytes_status(const bytes *out)
{
    return out->failed ? FAIL(SONOPOD_NO_MEMORY, "out of memory") : SONOPOD_OK;
}

void bytes_free(bytes *out)
{
    free(out->data);
    *out = (bytes){0};
}

static const uint8_t *take(cursor *in, int64_t size)
{
    in->failed |= size > in->left;
    if (in->failed || size == 0)
        return NULL;
    in->next += size;
    in->left -= size;
    return in->next - size;
}

void get(cursor *in, void *data, int64_t size)
{
    const uint8_t *from = take(in, size);
    if (from)
        memcpy(data, from, (size_t)size);
    else if (size > 0)
        memset(data, 0, (size_t)size);
}

int64_t get_count(cursor *in, int64_t most)
{
    uint64_t count = 0;
    uint8_t byte = 128;
    for (int shift = 0; shift < 63 && byte > 127; shift += 7) {
        get(in, &byte, 1);
        count |= (uint64_t)(byte & 127) << shift;
    }
    in->failed |= byte > 127 || (int64_t)count > most;
    return in->failed ? 0 : (int64_t)count;
}

double get_double(cursor *in)
{
    double value = 0;
    get(in, &value, sizeof value);
    return value;
}

cursor get_block(cursor *in)
{
    const int64_t size = get_count(in, in->left);
    const uint8_t *data = take(in, size);
    return (cursor){data, in->failed ? 0 : size, in->failed};
}

void *get_packed(cursor *in, pool *memory, int64_t count, int width)
{
    /* No zstd block of 128 KiB is shorter than 4 bytes. */
    const cursor block = get_block(in);
    const size_t size = (size_t)(count * width);
    in->failed |= count * width > block.left * 32768 ||
                  ZSTD_getFrameContentSize(block.next, (size_t)block.left) != size;
    if (in->failed)
        return NULL;
    pool scratch = {0};
    uint8_t *planes = NEW(&scratch, count * width, uint8_t), *items = NULL;
    if (planes && ZSTD_decompress(planes, size, block.next, (size_t)block.left) == size)
        items = pool_alloc(memory, count, (size_t)width);
    if (items)
        transpose_bytes(planes, width, count, items);
    memory->failed |= scratch.failed;
    in->failed = !items;
    pool_free(&scratch);
    return items;
}
