#include "cli.h"
#include "python.h"

static int run(int argc, char **argv)
{
    return run_python("importing", argc, argv);
}

const command import_command = {"import", "Build a model from the files of OpenFOAM's `surfaces`",
                                run};
