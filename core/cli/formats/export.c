#include "formats/export.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli.h"
#include "formats/hdf5_module.h"
#include "sonopod/fail.h"
#include "sonopod/output.h"

static int ends_in(const char *path, const char *ending)
{
    const char *dot = strrchr(path, '.');
    return dot && dot > path && dot[-1] != '/' && !strcasecmp(dot, ending);
}

static int is_vtk(const char *path)
{
    return ends_in(path, ".pvd") || ends_in(path, ".vtp") || ends_in(path, ".vtu");
}

int is_export_path(const char *path)
{
    return ends_in(path, ".h5") || ends_in(path, ".hdf5") || is_vtk(path);
}

static int write_frame_files(const char *path, const frame_set *set)
{
    const hdf5_module *hdf5 = is_vtk(path) ? NULL : load_hdf5();
    if (!is_vtk(path) && !hdf5)
        return EXIT_FAILURE;
    char *copy = strdup(path);
    sonopod_status status = copy ? sonopod_make_folders(dirname(copy))
                                 : sonopod_fail(SONOPOD_NO_MEMORY, "out of memory");
    free(copy);
    if (!status)
        status = hdf5 ? hdf5->write_hdf5(path, set) : write_vtk(path, ends_in(path, ".pvd"), set);
    show_progress("", 1);
    return exit_status(status);
}

int draft_frames(const char *draft, const char *name, const frame_set *set)
{
    char path[2 * PATH_MAX], target[2 * PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", draft, name);
    snprintf(target, sizeof target, "%s/../%s", draft, name);
    const hdf5_module *hdf5 = is_vtk(name) ? NULL : load_hdf5();
    if (!is_vtk(name) && (!hdf5 || exit_status(hdf5->check_replaceable(target))))
        return EXIT_FAILURE;
    return write_frame_files(path, set);
}

int export_frames(const char *path, const frame_set *set)
{
    if (!is_vtk(path))
        return write_frame_files(path, set);
    if (!ends_in(path, ".pvd") && !ends_in(path, vtk_ending(set)))
        return failure("ParaView reads these fields as .pvd or %s, unlike '%s'", vtk_ending(set),
                       path);
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%.*s.", (int)(name - path), path);
    sonopod_output *output = NULL;
    if (exit_status(sonopod_output_begin(folder, name, NULL, &output)))
        return EXIT_FAILURE;
    const int status = draft_frames(sonopod_output_draft(output), name, set) ||
                       exit_status(sonopod_output_commit(output));
    sonopod_output_close(output);
    return status;
}
