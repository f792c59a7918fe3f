#include <stdio.h>
#include <stdlib.h>

#include "cli.h"
#include "sonopod/model.h"

static const struct argp_child children[] = {{.argp = &model_argp}, {.argp = &threads_argp}, {0}};
static const struct argp parser = {
    .children = children,
    .args_doc = "MODEL",
    .doc = "Verify a model's checksums and its proof. The proof is the exact far field at four "
           "observers, which the run computed from all faces and which the encoder never saw. FW-H "
           "from the model must match it in every third octave, for the whole surface and without "
           "each zone. The exit status is 0 when all holds.\v"
           "Example:\n  sonopod check postProcessing/noise"};

static int check(sonopod_model *model)
{
    if (exit_status(sonopod_model_verify(model)))
        return EXIT_FAILURE;
    puts("checksums: all right");
    const sonopod_model_info info = sonopod_model_describe(model);
    if (info.no_acoustics) {
        printf("proof: none, since the model has no far field: %s\n", info.no_acoustics);
        return EXIT_SUCCESS;
    }
    double errors[1 + SONOPOD_MAX_ZONES];
    if (exit_status(sonopod_model_proof_errors(model, errors)))
        return EXIT_FAILURE;
    int holds = errors[0] <= info.tolerance;
    printf("worst band, whole surface: %.3f dB\n", errors[0]);
    for (int64_t z = 0; info.surface->zones > 1 && z < info.surface->zones; z++) {
        printf("worst band, without %s: %.3f dB\n", info.surface->zone_names[z], errors[1 + z]);
        holds &= errors[1 + z] <= info.tolerance;
    }
    if (!holds)
        return failure("the proof misses the tolerance of %g dB", info.tolerance);
    printf("proof: holds to %g dB\n", info.tolerance);
    return EXIT_SUCCESS;
}

static int run(int argc, char **argv)
{
    const char *folder = NULL;
    argp_parse(&parser, argc, argv, 0, NULL, &folder);
    sonopod_model *model = NULL;
    const int status = exit_status(sonopod_model_open(folder, &model)) || check(model);
    sonopod_model_close(model);
    return status;
}

const command check_command = {"check", "Verify a model's checksums and its far-field proof", run};
