/* What the commands on the fields share: their common options, their input, and their modes. */
#pragma once

#include "formats/export.h"
#include "reduced.h"

typedef struct {
    paths paths;
    input_options input_options;
    const char *zones;
    const char *field; /* as the user names it; NULL for all fields */
    int64_t modes;     /* shapes to write; -1 when not given */
    reduced_options reduced;

    input opened;
    sonopod_source *selected;
    sonopod_source *source;    /* the chosen zones of the input */
    sonopod_variable variable; /* what `field` is in that source */
    sonopod_label label;
    const char *draft; /* where the work of run_decomposition writes */
} analysis;

/* The input, -o, --zones, --threads and input_argp's options. Its input is a zeroed analysis. */
extern const struct argp selection_argp;
/* Those, --field and --modes. */
extern const struct argp analysis_argp;

/* A parser for a command whose children are one of those two, then one of reduced.h. */
error_t pass_to_children(int key, char *text, struct argp_state *state);

/* Opens the input, calls `work`, closes the input, and returns the exit status. */
int run_analysis(analysis *self, int (*work)(analysis *self));

/* The same, for work that fills the output folder in place of an earlier result of its `kind`. */
int run_decomposition(analysis *self, const char *kind, int (*work)(analysis *self));

/* Which of the shapes [terms][faces][components] make up a mode. */
enum { ZERO_TERM = -1, MEAN_TERM = -2 };
typedef struct {
    int64_t real, imaginary;
} mode_terms;

typedef struct {
    int64_t modes, components;
    int is_complex;
    const char *unit;
    const float *shapes;
    const double *mean;
    mode_terms (*terms_of)(const void *result, int64_t mode);
    const void *result;
    side_table table[MOST_EXPORTED];
} mode_set;

/* Of a shape whose square integrates to 1. */
const char *orthonormal_unit(const analysis *self);

/* modes.h5 and modes.pvd in the draft. Returns an exit status. */
int export_modes(const analysis *self, const mode_set *modes);

/* A list of numbers with commas between; ends the program if it is wrong. The caller frees it. */
double *parse_list(const struct argp_state *state, const char *option, const char *text,
                   int64_t *count);

/* From the source's first sample to its last. Returns an exit status. The caller frees `times`. */
int times_at_step(const sonopod_source *source, double step, double **times, int64_t *count);
