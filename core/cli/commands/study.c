#include "cli.h"
#include "python.h"

static int run(int argc, char **argv)
{
    return run_python("study", argc, argv);
}

const command study_command = {"study",
                               "Compare POD and DMD with the full model, in tables and plots", run};
