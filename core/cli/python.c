#include "python.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli.h"

/* The package's folder takes the place of the working one on Python's path. */
static const char launcher[] =
    "import sys\n"
    "_, sys.path[0], module, *sys.argv = sys.argv\n"
    "if sys.version_info < (3, 9):\n"
    "    sys.exit(f'{sys.argv[0]}: {sys.executable} is older than Python 3.9. Set '\n"
    "             'SONOPOD_PYTHON to a newer one')\n"
    "try:\n"
    "    import sonopod.command\n"
    "    sonopod.command.main(module)\n"
    "except ModuleNotFoundError as error:\n"
    "    sys.exit(f'{sys.argv[0]}: {sys.executable} lacks the module {error.name}. Install it '\n"
    "             '(Debian: python3-numpy, python3-matplotlib, python3-vtk9, python3-h5py), '\n"
    "             'or set '\n"
    "             'SONOPOD_PYTHON to a Python that has it')\n";

/* Where it is installed, or else the build folder's link to the sources. */
static void find_package(char folder[2 * PATH_MAX])
{
    beside_program(SONOPOD_PYTHON_FROM_PROGRAM, folder);
    if (access(folder, F_OK))
        beside_program("python", folder);
}

int run_python(const char *module, int argc, char **argv)
{
    char folder[2 * PATH_MAX];
    find_package(folder);
    Dl_info library;
    if (dladdr(sonopod_version(), &library))
        setenv("SONOPOD_LIBRARY", library.dli_fname, 1);
    const char *chosen = getenv("SONOPOD_PYTHON");
    const char *python = chosen && *chosen ? chosen : SONOPOD_PYTHON;
    const char *first[] = {python, "-c", launcher, folder, module};
    char **words = calloc(1, sizeof first + ((size_t)argc + 1) * sizeof *argv);
    if (!words)
        return failure("out of memory");
    memcpy(mempcpy(words, first, sizeof first), argv, (size_t)argc * sizeof *argv);
    execvp(python, words);
    const int cause = errno;
    free(words);
    return failure("cannot run %s: %s; SONOPOD_PYTHON can name another Python", python,
                   strerror(cause));
}
