#include "analysis.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "sonopod/output.h"
#include "zones.h"

enum { KEY_ZONES = 0x190, KEY_FIELD, KEY_MODES };
enum { MOST_TIMES = 100000000 };

static const char DEFAULT_FIELD[] = "p";

static error_t parse_selection(int key, char *text, struct argp_state *state)
{
    analysis *self = state->input;
    if (key == ARGP_KEY_INIT) {
        state->child_inputs[0] = &self->paths;
        state->child_inputs[1] = &self->input_options;
    } else if (key == KEY_ZONES) {
        self->zones = text;
    } else {
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

static const struct argp_option selection_options[] = {
    {"zones", KEY_ZONES, "A,B:0.5", 0, "Take these zones only; a number weights a zone's area", 0},
    {0}};
static const struct argp_child selection_children[] = {
    {.argp = &paths_argp}, {.argp = &input_argp}, {.argp = &threads_argp}, {0}};
const struct argp selection_argp = {
    .options = selection_options, .parser = parse_selection, .children = selection_children};

static error_t parse_analysis(int key, char *text, struct argp_state *state)
{
    analysis *self = state->input;
    if (key == ARGP_KEY_INIT) {
        state->child_inputs[0] = self;
        self->modes = -1;
        self->field = DEFAULT_FIELD;
    } else if (key == KEY_FIELD) {
        self->field = text;
    } else if (key == KEY_MODES) {
        self->modes = strcmp(text, "0") ? parse_count(state, "--modes", text) : 0;
    } else {
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

static const struct argp_option analysis_options[] = {
    {"field", KEY_FIELD, "NAME", 0,
     "p (default, or else the first that is held), U, rho, Ux, Uy, Uz, magU, dpdt, dUdt, or "
     "likewise of a further field: "
     "vorticity, vorticityz",
     0},
    {"modes", KEY_MODES, "N", 0, "How many mode shapes to write; 0 writes the tables alone", 0},
    {0}};
static const struct argp_child analysis_children[] = {{.argp = &selection_argp}, {0}};
const struct argp analysis_argp = {
    .options = analysis_options, .parser = parse_analysis, .children = analysis_children};

/* NOLINTNEXTLINE(readability-non-const-parameter): argp fixes the signature. */
error_t pass_to_children(int key, char *text, struct argp_state *state)
{
    (void)text;
    if (key != ARGP_KEY_INIT)
        return ARGP_ERR_UNKNOWN;
    analysis *self = state->input;
    state->child_inputs[0] = self;
    state->child_inputs[1] = &self->reduced;
    return 0;
}

double *parse_list(const struct argp_state *state, const char *option, const char *text,
                   int64_t *count)
{
    *count = 1;
    for (const char *c = text; *c; c++)
        *count += *c == ',';
    double *values = malloc((size_t)*count * sizeof(double));
    if (!values)
        argp_failure(state, EXIT_FAILURE, ENOMEM, "%s", option);
    parse_numbers(state, option, text, (int)*count, values);
    return values;
}

int times_at_step(const sonopod_source *source, double step, double **times, int64_t *count)
{
    const double wanted = floor(((double)source->samples - 1 + 1e-6) * (source->step / step)) + 1;
    if (wanted > MOST_TIMES)
        return failure("a step of %g s gives %g times; the limit is %d", step, wanted, MOST_TIMES);
    *count = (int64_t)wanted;
    *times = malloc((size_t)*count * sizeof(double));
    if (!*times)
        return failure("out of memory");
    for (int64_t i = 0; i < *count; i++)
        (*times)[i] = source->start + (double)i * step;
    return EXIT_SUCCESS;
}

static int find_variable(analysis *self)
{
    for (sonopod_field field = 0; self->field == DEFAULT_FIELD && field < SONOPOD_FIELDS; field++)
        if (self->source->fields & SONOPOD_BIT(field)) {
            self->variable = (sonopod_variable)field;
            self->label = sonopod_variable_label(self->source, self->variable);
            return EXIT_SUCCESS;
        }
    if (!sonopod_variable_find(self->source, self->field, &self->variable)) {
        self->label = sonopod_variable_label(self->source, self->variable);
        return EXIT_SUCCESS;
    }
    failure("--field: %s", sonopod_error());
    return sonopod_variable_parse(self->field, &self->variable) ? argp_err_exit_status
                                                                : EXIT_FAILURE;
}

int run_analysis(analysis *self, int (*work)(analysis *self))
{
    double weights[SONOPOD_MAX_ZONES];
    char path[SONOPOD_PATH_SIZE];
    if (self->field)
        sonopod_variable_folder(self->paths.input, self->field, path);
    int status = open_uniform_input(self->field ? path : self->paths.input, &self->input_options,
                                    &self->opened);
    self->source = self->opened.source;
    if (!status && self->field)
        status = find_variable(self);
    if (!status && self->zones) {
        status = zone_weights(self->zones, self->source->surface, weights);
        if (!status)
            status = exit_status(sonopod_source_zones(self->source, weights, &self->selected));
        self->source = self->selected;
    }
    if (!status)
        status = work(self);
    sonopod_source_close(self->selected);
    close_input(&self->opened);
    return status;
}

int run_decomposition(analysis *self, const char *kind, int (*work)(analysis *self))
{
    const char *inputs[] = {self->paths.input, NULL};
    sonopod_output *output = NULL;
    if (exit_status(sonopod_output_begin(self->paths.output, kind, inputs, &output)))
        return EXIT_FAILURE;
    self->draft = sonopod_output_draft(output);
    int status = run_analysis(self, work);
    if (!status)
        status = exit_status(sonopod_output_commit(output));
    sonopod_output_close(output);
    return status;
}

typedef struct {
    const mode_set *set;
    int64_t size;
} mode_reader;

static sonopod_status read_modes(const void *context, int array, int64_t first, int64_t count,
                                 double *values)
{
    const mode_reader *reader = context;
    const mode_set *set = reader->set;
    for (int64_t mode = first; mode < first + count; mode++) {
        const mode_terms terms = set->terms_of(set->result, mode);
        const int64_t term = array ? terms.imaginary : terms.real;
        for (int64_t i = 0; i < reader->size; i++)
            *values++ = term == MEAN_TERM   ? set->mean[i]
                        : term == ZERO_TERM ? 0
                                            : set->shapes[term * reader->size + i];
    }
    return SONOPOD_OK;
}

const char *orthonormal_unit(const analysis *self)
{
    return self->source->surface->volume ? "1/m^1.5" : "1/m";
}

int export_modes(const analysis *self, const mode_set *modes)
{
    if (modes->modes == 0)
        return EXIT_SUCCESS;
    double *numbers = malloc((size_t)modes->modes * sizeof(double));
    if (!numbers)
        return failure("out of memory");
    for (int64_t i = 0; i < modes->modes; i++)
        numbers[i] = (double)(i + 1);
    const mode_reader reader = {modes, self->source->surface->faces * modes->components};
    const int components = (int)modes->components;
    frame_set set = {.source = self->source,
                     .axis = "mode",
                     .frames = modes->modes,
                     .labels = numbers,
                     .array = {{modes->is_complex ? "real" : "shape", modes->unit, components},
                               {modes->is_complex ? "imaginary" : NULL, modes->unit, components}},
                     .read = read_modes,
                     .context = &reader};
    memcpy(set.table, modes->table, sizeof set.table);
    const int status =
        draft_frames(self->draft, "modes.h5", &set) || draft_frames(self->draft, "modes.pvd", &set);
    free(numbers);
    return status;
}
