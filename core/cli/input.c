#include "input.h"

#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "formats/hdf5_module.h"

enum { KEY_C0 = 0x110, KEY_RHO0, KEY_P0, KEY_TRUST };

#define RECONSTRUCTED "these fields were reconstructed from "

static error_t parse_input(int key, char *text, struct argp_state *state)
{
    input_options *options = state->input;
    if (key == ARGP_KEY_INIT) {
        options->c0 = options->rho0 = options->p0 = NAN;
        state->child_inputs[0] = &options->range;
    } else if (key == KEY_C0) {
        options->c0 = parse_positive(state, "--c0", text);
    } else if (key == KEY_RHO0) {
        options->rho0 = parse_positive(state, "--rho0", text);
    } else if (key == KEY_P0) {
        options->p0 = parse_number(state, "--p0", text);
    } else if (key == KEY_TRUST) {
        options->trust_reconstructed = 1;
    } else {
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

static const struct argp_option medium_options[] = {
    {"c0", KEY_C0, "M/S", 0, "Ambient speed of sound, for an input that lacks it", 0},
    {"rho0", KEY_RHO0, "KG/M3", 0, "Ambient density, likewise", 0},
    {"p0", KEY_P0, "PA", 0, "Ambient pressure, likewise", 0},
    {"trust-reconstructed", KEY_TRUST, NULL, 0,
     "Allow a far field from the fields that `reconstruct` wrote; it can be over 10 dB off", 0},
    {0}};
static const struct argp_child input_children[] = {{.argp = &time_range_argp}, {0}};
const struct argp input_argp = {
    .options = medium_options, .parser = parse_input, .children = input_children};

const char *reconstructed_from(const char *path, char reason[REASON_SIZE])
{
    char whole[PATH_MAX];
    snprintf(reason, REASON_SIZE,
             RECONSTRUCTED "%.500s, and their far field can be over 10 dB off. Take the sound from "
                           "that model or record itself. To insist, read the reconstructed record "
                           "with --trust-reconstructed",
             realpath(path, whole) ? whole : path);
    return reason;
}

/* The user can waive that one refusal, and no other. */
static void waive_reconstructed(input *opened)
{
    if (!opened->stored_refusal ||
        strncmp(opened->stored_refusal, RECONSTRUCTED, strlen(RECONSTRUCTED)) != 0)
        return;
    if (opened->source->no_acoustics == opened->stored_refusal)
        opened->source->no_acoustics = NULL;
    opened->stored_refusal = NULL;
}

/* What the solver did within the chosen times that limits every result. */
static void note_limits(const input *opened)
{
    const sonopod_source *source = opened->source;
    const sonopod_model_info info = sonopod_model_describe(opened->model);
    const double end = source->start + (double)(source->samples - 1) * source->step;
    for (const sonopod_stretch *part = info.stretch; part < info.stretch + info.stretches; part++) {
        if (part->start > end || part->end < source->start)
            continue;
        if (source->fmax < part->fmax)
            note("a time step of %.3g s resolves only %.4g Hz of the model's %g Hz, so spectra and "
                 "levels end there. Other times may give more",
                 sonopod_resolved_frequency(source->fmax), source->fmax, part->fmax);
        const double *first = NULL;
        int surges = 0;
        for (const double *time = part->surge_times; time < part->surge_times + part->surges;
             time++)
            if (*time >= source->start && *time < end - source->step / 2 && surges++ == 0)
                first = time;
        if (surges > 1)
            note("the level on the surface surges by over 50 dB after %.9g s. If the solver "
                 "diverged there, use --end %.9g",
                 *first, *first);
    }
}

static int open_model(const char *path, const input_options *options, input *opened)
{
    if (!isnan(options->c0) || !isnan(options->rho0) || !isnan(options->p0))
        return failure("a model keeps the medium that it was recorded with; --c0, --rho0 and --p0 "
                       "are for records");
    if (exit_status(sonopod_model_open(path, &opened->model)) ||
        exit_status(sonopod_model_source(opened->model, options->range.start, options->range.end,
                                         &opened->source)))
        return EXIT_FAILURE;
    opened->stored_refusal = opened->source->no_acoustics;
    note_limits(opened);
    return EXIT_SUCCESS;
}

int open_input(const char *path, const input_options *options, input *opened)
{
    *opened = (input){0};
    struct stat found;
    if (stat(path, &found))
        return failure("cannot open %s: %s", path, strerror(errno));
    if (S_ISDIR(found.st_mode))
        return open_model(path, options, opened);
    if (!S_ISREG(found.st_mode))
        return failure("%s is neither a model nor a record", path);
    const hdf5_module *hdf5 = load_hdf5();
    if (!hdf5 || hdf5->open_record(path, options, &opened->source))
        return EXIT_FAILURE;
    opened->stored_refusal = hdf5->record_refusal(opened->source);
    if (options->trust_reconstructed)
        waive_reconstructed(opened);
    return EXIT_SUCCESS;
}

int open_uniform_input(const char *path, const input_options *options, input *opened)
{
    if (open_input(path, options, opened))
        return EXIT_FAILURE;
    if (!opened->source->times)
        return EXIT_SUCCESS;
    opened->uneven = opened->source;
    opened->source = NULL;
    return exit_status(sonopod_source_resample(opened->uneven, &opened->source));
}

void close_input(input *opened)
{
    sonopod_source_close(opened->source);
    sonopod_source_close(opened->uneven);
    sonopod_model_close(opened->model);
    *opened = (input){0};
}
