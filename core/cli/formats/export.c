#include "formats/export.h"

#include <libgen.h>
#include <stdlib.h>
#include <string.h>

#include "cli.h"
#include "sonopod/fail.h"

enum { MOST_VALUES = 1 << 25, MOST_FRAMES = 512 };

static int ends_in(const char *path, const char *ending)
{
    const char *dot = strrchr(path, '.');
    return dot && dot > path && dot[-1] != '/' && !strcasecmp(dot, ending);
}

int is_export_path(const char *path)
{
    return ends_in(path, ".h5") || ends_in(path, ".hdf5") || ends_in(path, ".pvd") ||
           ends_in(path, ".vtp");
}

int array_count(const frame_set *set)
{
    int count = 0;
    while (count < MOST_EXPORTED && set->array[count].name)
        count++;
    return count;
}

/* Many, since a model decodes whole windows. */
int64_t frames_at_once(const frame_set *set)
{
    int64_t values = 1;
    for (int i = 0; i < array_count(set); i++)
        values += set->array[i].components * set->source->surface->faces;
    const int64_t fitting = MOST_VALUES / values + 1;
    return fitting < MOST_FRAMES ? fitting : MOST_FRAMES;
}

int export_frames(const char *path, const frame_set *set)
{
    char *copy = strdup(path);
    sonopod_status status = copy ? sonopod_make_folders(dirname(copy))
                                 : sonopod_fail(SONOPOD_NO_MEMORY, "out of memory");
    free(copy);
    if (!status)
        status = ends_in(path, ".pvd") || ends_in(path, ".vtp")
                     ? write_vtk(path, ends_in(path, ".pvd"), set)
                     : write_hdf5(path, set);
    show_progress("", 1);
    return exit_status(status);
}
