#include "cli.h"
#include "python.h"

static int run(int argc, char **argv)
{
    return run_python("wav", argc, argv);
}

const command wav_command = {"wav", "The pressures from fwh as sound files", run};
