#include "process.h"

#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Each tile takes and frees some megabytes. Handing them back costs a fifth of the time in page
 * faults. */
void keep_freed_memory(void)
{
    mallopt(M_MMAP_THRESHOLD, 16 << 20);
    mallopt(M_TRIM_THRESHOLD, 64 << 20);
}

static char *find_variable(char *const *list, const char *name)
{
    const size_t length = strlen(name);
    for (; list && *list; list++)
        if (!strncmp(*list, name, length) && (*list)[length] == '=')
            return *list + length + 1;
    return NULL;
}

/* OpenBLAS and OpenMP read their variables while they load, before main could set any, so their
 * defaults are given here. The library never uses OpenBLAS's threads, which would spin for 0.1 s.
 * And OpenMP's long spin at each barrier makes two threads slower than one on a busy machine. */
char *getenv(const char *name)
{
    static char *const defaults[] = {"OPENBLAS_NUM_THREADS=1", "GOMP_SPINCOUNT=10000", NULL};
    char *value = find_variable(environ, name);
    return value ? value : find_variable(defaults, name);
}
