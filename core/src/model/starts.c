#include "model/starts.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int latest_first(const void *left, const void *right)
{
    const solver_start *a = left, *b = right;
    const int64_t x = a->log.start.sequence, y = b->log.start.sequence;
    return x != y ? (x < y) - (x > y) : strcmp(b->name, a->name);
}

static sonopod_status add_start(pool *memory, const char *folder, const char *name,
                                start_list *starts)
{
    solver_start *next = starts->items + starts->count;
    const char *log = pool_format(memory, "%s/%s/log", folder, name);
    const char *tail = pool_format(memory, "%s/%s/tail", folder, name);
    next->name = pool_format(memory, "%s", name);
    TRY(pool_status(memory));
    const int has_tail = !access(tail, F_OK);
    if (name[0] == '.' || (!has_tail && access(log, F_OK)))
        return SONOPOD_OK;
    starts->count++;
    /* The tail first: the log that a running solver extends then holds all that the tail needs. */
    next->tail_damaged = has_tail && log_map(tail, &next->tail) && !access(tail, F_OK);
    TRY(log_map(log, &next->log));
    if (next->tail.data && next->tail.start.parent != next->log.start.id) {
        log_unmap(&next->tail);
        next->tail_damaged = 1;
    }
    return SONOPOD_OK;
}

sonopod_status starts_open(pool *memory, const char *folder, start_list *starts)
{
    struct dirent **entries = NULL;
    const int count = scandir(folder, &entries, NULL, NULL);
    *starts = (start_list){0};
    if (count < 0)
        return errno == ENOENT ? SONOPOD_OK
                               : FAIL(SONOPOD_IO, "cannot read %s: %s", folder, strerror(errno));
    starts->items = NEW(memory, count, solver_start);
    sonopod_status status = pool_status(memory);
    for (int i = 0; i < count; i++) {
        if (!status)
            status = add_start(memory, folder, entries[i]->d_name, starts);
        free(entries[i]);
    }
    free(entries);
    if (!status)
        qsort(starts->items, (size_t)starts->count, sizeof(solver_start), latest_first);
    return status;
}

void starts_close(start_list *starts)
{
    for (int64_t i = 0; i < starts->count; i++) {
        log_unmap(&starts->items[i].log);
        log_unmap(&starts->items[i].tail);
    }
}

const solver_start *start_with_id(const start_list *starts, uint64_t id)
{
    for (int64_t i = 0; i < starts->count; i++)
        if (starts->items[i].log.start.id == id)
            return starts->items + i;
    return NULL;
}

int64_t starts_size(const start_list *starts)
{
    int64_t size = 0;
    for (int64_t i = 0; i < starts->count; i++)
        size += starts->items[i].log.size + starts->items[i].tail.size;
    return size;
}
