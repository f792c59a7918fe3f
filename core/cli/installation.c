/* The program's other files. */
#include <dlfcn.h>
#include <libgen.h>
#include <stdlib.h>

#include "formats/hdf5_module.h"

void beside_program(const char *name, char path[2 * PATH_MAX])
{
    char program[PATH_MAX] = "";
    snprintf(path, 2 * PATH_MAX, "%s/%s",
             realpath("/proc/self/exe", program) ? dirname(program) : ".", name);
}

const hdf5_module *load_hdf5(void)
{
    char path[2 * PATH_MAX];
    beside_program("sonopod-hdf5.so", path);
    void *library = dlopen(path, RTLD_LAZY);
    const hdf5_module *module = library ? dlsym(library, "sonopod_hdf5_module") : NULL;
    if (!module)
        note("cannot load the support for HDF5 files: %s", dlerror());
    return module;
}
