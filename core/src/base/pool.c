#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/base.h"

enum { ALIGNMENT = 64 };

struct pool_block {
    struct pool_block *next;
};

void *pool_alloc(pool *memory, int64_t count, size_t size)
{
    /* calloc leaves large blocks unmapped until they are used, which aligned_alloc would not. */
    const size_t head = sizeof(struct pool_block), extra = head + ALIGNMENT;
    size_t bytes = 0;
    struct pool_block *block = NULL;
    if (count >= 0 && !__builtin_mul_overflow(count, size, &bytes) && bytes < PTRDIFF_MAX - extra)
        block = calloc(1, bytes + extra);
    if (!block) {
        memory->failed = 1;
        return NULL;
    }
    block->next = memory->blocks;
    memory->blocks = block;
    char *start = (char *)block + head;
    return start + ALIGNMENT - (uintptr_t)start % ALIGNMENT;
}

void *pool_copy(pool *memory, const void *from, int64_t count, size_t size)
{
    void *copy = pool_alloc(memory, count, size);
    if (copy && count > 0)
        memcpy(copy, from, (size_t)count * size);
    return copy;
}

char *pool_format(pool *memory, const char *format, ...)
{
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    const int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0) {
        memory->failed = 1;
        return NULL;
    }
    char *copy = pool_copy(memory, text, length + 1, 1);
    free(text);
    return copy;
}

void pool_free(pool *memory)
{
    /* The pool may live inside one of its own blocks. */
    struct pool_block *block = memory->blocks;
    *memory = (pool){0};
    while (block) {
        struct pool_block *next = block->next;
        free(block);
        block = next;
    }
}
