#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "base/base.h"

/* Large blocks come from the system and go straight back. Left to malloc, they would fragment the
 * solver's heap, which then never shrinks. */
enum { ALIGNMENT = 64, LARGE = 8 << 20 };

struct pool_block {
    struct pool_block *next;
    size_t size;
};

/* Zeroed, and untouched until it is used. */
static struct pool_block *new_block(size_t size)
{
    if (size < LARGE)
        return calloc(1, size);
    void *mapped = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return mapped == MAP_FAILED ? NULL : mapped;
}

void *pool_alloc(pool *memory, int64_t count, size_t size)
{
    const size_t head = sizeof(struct pool_block), extra = head + ALIGNMENT;
    size_t bytes = 0;
    struct pool_block *block = NULL;
    if (count >= 0 && !__builtin_mul_overflow(count, size, &bytes) && bytes < PTRDIFF_MAX - extra)
        block = new_block(bytes + extra);
    if (!block) {
        memory->failed = 1;
        return NULL;
    }
    *block = (struct pool_block){memory->blocks, bytes + extra};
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
        if (block->size < LARGE)
            free(block);
        else
            munmap(block, block->size);
        block = next;
    }
}
