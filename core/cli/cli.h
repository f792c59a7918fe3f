/* What the commands share. They use the library through its public headers only. */
#pragma once

#include <argp.h>
#include <limits.h>

#include "sonopod/base.h"

enum { EXIT_WRONG_CALL = 2 };

/* commands/NAME.c defines `const command NAME_command`. argv[0] is "sonopod NAME". */
typedef struct {
    const char *name, *summary;
    int (*run)(int argc, char **argv);
} command;

/* Print "sonopod NAME: message" on standard error. */
void note(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* The same, returning EXIT_FAILURE. */
int failure(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* The exit status for a library call; prints its message if it failed. */
int exit_status(sonopod_status status);

/* Draws a bar on a terminal once work has lasted half a second. */
void show_progress(const char *task, double done);

/* A path from the folder of the running program. */
void beside_program(const char *name, char path[2 * PATH_MAX]);

/* Option values. A wrong one ends the program with EXIT_WRONG_CALL. */
double parse_number(const struct argp_state *state, const char *option, const char *text);
double parse_positive(const struct argp_state *state, const char *option, const char *text);
int64_t parse_count(const struct argp_state *state, const char *option, const char *text);
/* Exactly `count` numbers with commas between them. */
void parse_numbers(const struct argp_state *state, const char *option, const char *text, int count,
                   double *values);

/* argp children. threads_argp takes no input. */
extern const struct argp threads_argp;

/* --start and --end; infinite when not given. */
typedef struct {
    double start, end;
} time_range;
extern const struct argp time_range_argp;

/* The one input path, and -o, both required. */
typedef struct {
    const char *input, *output;
} paths;
extern const struct argp paths_argp;

/* A model folder as the only argument; its input is a `const char **`. */
extern const struct argp model_argp;
