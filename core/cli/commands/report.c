#include <limits.h>
#include <stdlib.h>

#include "cli.h"
#include "python.h"

static int run(int argc, char **argv)
{
    /* The page is made from what this program's other commands write. */
    char program[PATH_MAX];
    if (realpath("/proc/self/exe", program))
        setenv("SONOPOD_COMMAND", program, 1);
    return run_python("report", argc, argv);
}

const command report_command = {"report", "One HTML page with a model's sound, modes and proof",
                                run};
