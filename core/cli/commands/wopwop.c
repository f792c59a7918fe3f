#include <math.h>
#include <stdlib.h>

#include "analysis.h"
#include "formats/writers.h"

enum { KEY_STEP = 0x200, SAMPLES_PER_PERIOD = 16 };

typedef struct {
    analysis common;
    double step;
} wopwop_call;

static error_t parse(int key, char *text, struct argp_state *state)
{
    wopwop_call *call = state->input;
    if (key == ARGP_KEY_INIT)
        state->child_inputs[0] = &call->common;
    else if (key == KEY_STEP)
        call->step = parse_positive(state, "--step", text);
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static const struct argp_option options[] = {
    {"step", KEY_STEP, "SECONDS", 0, "Between the files' times (default: 16 in a period of fMax)",
     0},
    {0}};
static const struct argp_child children[] = {{.argp = &selection_argp}, {0}};
static const struct argp parser = {
    .options = options,
    .parser = parse,
    .children = children,
    .args_doc = "MODEL|RECORD.h5 -o DIR",
    .doc = "The surface and its fields as the patch file and the loading file of PSU-WOPWOP."
           "\vA wall gives its pressure, and a porous surface density, momentum and pressure. A "
           "model's fields keep its fieldTolerance, not the tolerance of its sound: their far "
           "field can be over 10 dB off.\n\n"
           "Example:\n"
           "  sonopod wopwop postProcessing/noise --start 0.01 -o wopwop"};

static int is_set(const double vector[3])
{
    return vector[0] != 0 || vector[1] != 0 || vector[2] != 0;
}

static int check(const sonopod_source *source, double step)
{
    const sonopod_surface *surface = source->surface;
    if (surface->volume || is_set(surface->symmetry.extrusion) || surface->symmetry.wedge)
        return failure("PSU-WOPWOP takes a surface in 3-D, and no volume, 2-D mesh or wedge");
    for (sonopod_field field = 0; field <= (surface->solid ? SONOPOD_P : SONOPOD_U); field++)
        if (!(source->fields & SONOPOD_BIT(field)) ||
            (source->labels && *source->labels[field].name))
            return failure("this needs the surface field %s, which the input lacks",
                           sonopod_field_name(field));
    if (step > source->step * (1 + 1e-9))
        return failure("a step above the input's, %.6g s, would alias", source->step);
    if (surface->symmetry.mirrors || surface->symmetry.copies > 1)
        note("the files hold the recorded part alone, without its images");
    return EXIT_SUCCESS;
}

static void describe(const analysis *self, const sonopod_source *written)
{
    const sonopod_medium *medium = &written->medium;
    printf("%lld times, %.6g s apart. The files' time 0 is %.9g s\n", (long long)written->samples,
           written->step, written->start);
    printf("The medium has c = %.6g m/s and rho = %.6g kg/m^3\n", medium->c0, medium->rho0);
    if (is_set(medium->U0))
        printf("Observers in the solver's frame move at (%.12g,%.12g,%.12g) m/s\n",
               0 - medium->U0[0], 0 - medium->U0[1], 0 - medium->U0[2]);
    if (self->opened.model)
        note("the fields are kept to %.2g, so faint sound from them can be over 10 dB off that of "
             "sonopod fwh",
             sonopod_model_field_tolerance(self->opened.model));
}

static int hand_over(analysis *self)
{
    const double given = ((wopwop_call *)self)->step,
                 step = given > 0 ? given
                                  : fmin(1 / (SAMPLES_PER_PERIOD * self->source->fmax),
                                         self->source->step);
    double *times = NULL;
    int64_t count = 0;
    sonopod_source *fine = NULL;
    const int status = check(self->source, step) ||
                       times_at_step(self->source, step, &times, &count) ||
                       exit_status(sonopod_source_at(self->source, times, count, 0, &fine)) ||
                       exit_status(write_wopwop(self->draft, fine));
    if (!status)
        describe(self, fine);
    sonopod_source_close(fine);
    free(times);
    return status;
}

static int run(int argc, char **argv)
{
    wopwop_call call = {0};
    argp_parse(&parser, argc, argv, 0, NULL, &call);
    return run_decomposition(&call.common, "wopwop", hand_over);
}

const command wopwop_command = {"wopwop", "The surface and its fields as files for PSU-WOPWOP",
                                run};
