#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "analysis.h"

enum { KEY_TIMES = 0x200, KEY_STEP, KEY_DERIVATIVES, KEY_FIELD };

typedef struct {
    sonopod_source *source;
    sonopod_field field;
    sonopod_label label;
} exported_array;

typedef struct {
    analysis common;
    double *times, step;
    int64_t count;
    int derivatives;
    int exact; /* the output keeps all that the input's far field depends on */

    const analysis *first; /* the model's own fields, which the further ones join */
    int further;           /* how many of those have been opened */
    int arrays;
    exported_array *array; /* [MOST_EXPORTED] */
} reconstruct_call;

static int is_same_file(const char *one, const char *other)
{
    struct stat a, b;
    return !stat(one, &a) && !stat(other, &b) && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

static void check_call(const struct argp_state *state, const reconstruct_call *call)
{
    const paths *given = &call->common.paths;
    if (call->times && call->step > 0)
        argp_error(state, "give --times or --step, not both");
    if (!is_export_path(given->output))
        argp_error(state,
                   "the output must end in .h5, .pvd or .vtp (.vtu for a volume), unlike '%s'",
                   given->output);
    if (is_same_file(given->input, given->output))
        argp_error(state, "the output would overwrite the input");
}

static error_t parse(int key, char *text, struct argp_state *state)
{
    reconstruct_call *call = state->input;
    if (key == KEY_TIMES) {
        free(call->times);
        call->times = parse_list(state, "--times", text, &call->count);
    } else if (key == KEY_STEP) {
        call->step = parse_positive(state, "--step", text);
    } else if (key == KEY_DERIVATIVES) {
        call->derivatives = 1;
    } else if (key == KEY_FIELD) {
        call->common.field = text;
    } else if (key == ARGP_KEY_END) {
        check_call(state, call);
    } else {
        return pass_to_children(key, text, state);
    }
    return 0;
}

static const struct argp_option options[] = {
    {"times", KEY_TIMES, "T1,T2", 0, "Only these times, in s, which may lie between samples", 0},
    {"step", KEY_STEP, "SECONDS", 0, "Another time step, from the first sample on", 0},
    {"derivatives", KEY_DERIVATIVES, NULL, 0, "Also write dpdt, dUdt and drhodt", 0},
    {"field", KEY_FIELD, "NAME", 0, "Only this field, of all that were recorded", 0},
    {0}};
static const struct argp_child children[] = {
    {.argp = &selection_argp}, {.argp = &reduced_argp}, {0}};
static const struct argp parser = {
    .options = options,
    .parser = parse,
    .children = children,
    .args_doc = "MODEL|RECORD.h5 -o OUT.h5|OUT.pvd|OUT.vtp",
    .doc = "The surface fields, from the whole model, a truncated POD or a DMD."
           "\vOUT.h5 is a record, which h5py, MATLAB and the other commands read; for sound, give "
           "`fwh` the model itself. OUT.pvd is a time series for ParaView.\n\n"
           "Examples:\n"
           "  sonopod reconstruct postProcessing/noise -o fields.h5\n"
           "  sonopod reconstruct postProcessing/noise --step 1e-3 -o fields.pvd\n"
           "  sonopod reconstruct postProcessing/noise --forecast 0.02 -o dmd.h5"};

static sonopod_status read_array(const void *context, int index, int64_t first, int64_t count,
                                 double *values)
{
    const exported_array *array = (const exported_array *)context + index;
    return array->source->read(array->source, array->field, first, count, values);
}

static int export_arrays(const reconstruct_call *call)
{
    char reason[REASON_SIZE];
    sonopod_source marked = *call->array->source;
    marked.no_acoustics = call->first->opened.stored_refusal;
    if (!call->exact && !marked.no_acoustics)
        marked.no_acoustics = reconstructed_from(call->first->paths.input, reason);
    frame_set set = {.source = &marked,
                     .axis = "time",
                     .frames = call->count,
                     .labels = call->times,
                     .read = read_array,
                     .context = call->array};
    for (int i = 0; i < call->arrays; i++) {
        const exported_array *array = call->array + i;
        set.array[i] =
            (face_array){array->label.name, array->label.unit, SONOPOD_COMPONENTS(array->field)};
    }
    return export_frames(call->common.paths.output, &set);
}

static void add_arrays(reconstruct_call *call, sonopod_source *source, int are_rates)
{
    for (sonopod_field field = 0; source && field < SONOPOD_FIELDS; field++) {
        if (!(source->fields & SONOPOD_BIT(field)) ||
            (call->common.field && (int)call->common.variable != (int)field))
            continue;
        static const sonopod_label density_rate = {"drhodt", "kg/m^3/s"};
        const sonopod_variable rate =
            field == SONOPOD_P ? SONOPOD_PRESSURE_RATE : SONOPOD_ACCELERATION;
        call->array[call->arrays++] =
            (exported_array){source, field,
                             !are_rates             ? sonopod_field_label(source->labels, field)
                             : field == SONOPOD_RHO ? density_rate
                                                    : sonopod_variable_label(source, rate)};
    }
}

static int reconstruct(analysis *self);

/* Each further field stays open until the last has joined it and all are written. */
static int add_further_and_export(const reconstruct_call *call)
{
    char name[SONOPOD_LABEL_SIZE], folder[SONOPOD_PATH_SIZE];
    if (call->common.field ||
        !sonopod_further_field(call->first->paths.input, call->further, name, folder))
        return export_arrays(call);
    if (call->arrays + 2 * SONOPOD_FIELDS > MOST_EXPORTED)
        return failure("the fields are too many for one file; choose one with --field");
    reconstruct_call next = *call;
    next.further++;
    next.common.paths.input = folder;
    next.common.selected = NULL;
    return run_analysis(&next.common, reconstruct);
}

/* A further field may have been added at a restart, or be left from an earlier run. */
static int can_join(const reconstruct_call *call, const sonopod_source *source)
{
    const double rounding = 1e-4 * source->step,
                 end = source->start + (double)(source->samples - 1) * source->step;
    const sonopod_surface *own = source->surface, *first = call->array->source->surface;
    return call->times[0] > source->start - rounding &&
           call->times[call->count - 1] < end + rounding && own->faces == first->faces &&
           !memcmp(own->centres, first->centres, (size_t)own->faces * sizeof(double[3]));
}

static int export_source(reconstruct_call *call, sonopod_source *source)
{
    if (call->further && !can_join(call, source)) {
        note("%s has other times or faces, and is left out. Take it alone with --field",
             call->common.paths.input);
        return add_further_and_export(call);
    }
    const int between = call->times || call->step > 0;
    /* Times further apart than the samples are picked unfiltered, and so alias. */
    call->exact = !call->common.opened.model && !call->common.reduced.wanted && !call->times &&
                  call->step <= source->step * (1 + 1e-6);
    if (!call->times && times_at_step(source, call->step > 0 ? call->step : source->step,
                                      &call->times, &call->count))
        return EXIT_FAILURE;
    sonopod_source *fields = NULL, *rates = NULL;
    const double *times = between ? call->times : NULL;
    int status =
        (between && exit_status(sonopod_source_at(source, times, call->count, 0, &fields))) ||
        (call->derivatives &&
         exit_status(sonopod_source_at(source, times, call->count, 1, &rates)));
    if (!status) {
        add_arrays(call, between ? fields : source, 0);
        add_arrays(call, rates, 1);
        status = add_further_and_export(call);
    }
    sonopod_source_close(fields);
    sonopod_source_close(rates);
    return status;
}

static int reconstruct(analysis *self)
{
    if (self->field && self->variable > SONOPOD_DENSITY)
        return failure("--field takes a whole field here, unlike '%s'", self->field);
    if (!self->source->fields)
        return failure("%s holds the acoustic stream alone, and no fields", self->paths.input);
    sonopod_reduction *reduction = NULL;
    const int status =
        open_reduced(&self->opened, self->source, &self->reduced, &reduction) ||
        export_source((reconstruct_call *)self, reduction ? reduction->source : self->source);
    sonopod_reduction_destroy(reduction);
    return status;
}

static int run(int argc, char **argv)
{
    exported_array arrays[MOST_EXPORTED];
    reconstruct_call call = {.first = &call.common, .array = arrays};
    argp_parse(&parser, argc, argv, 0, NULL, &call);
    const int status = run_analysis(&call.common, reconstruct);
    free(call.times);
    return status;
}

const command reconstruct_command = {"reconstruct", "The surface fields as HDF5, or for ParaView",
                                     run};
