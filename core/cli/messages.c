/* Everything that the commands write to standard error. */
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "cli.h"

static int bar_drawn;

static void erase_bar(void)
{
    if (bar_drawn)
        fputs("\r\033[K", stderr);
    bar_drawn = 0;
}

static void print_line(const char *format, va_list arguments)
{
    erase_bar();
    fprintf(stderr, "%s: ", program_invocation_name);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
}

void note(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_line(format, arguments);
    va_end(arguments);
}

int failure(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_line(format, arguments);
    va_end(arguments);
    return EXIT_FAILURE;
}

int exit_status(sonopod_status status)
{
    return status ? failure("%s", sonopod_error()) : EXIT_SUCCESS;
}

void show_progress(const char *task, double done)
{
    static const char full[] = "##############################";
    static double next_draw;
    struct timespec clock;
    clock_gettime(CLOCK_MONOTONIC, &clock);
    const double now = (double)clock.tv_sec + 1e-9 * (double)clock.tv_nsec;
    if (next_draw == 0)
        next_draw = now + 0.5;
    if (done >= 1) {
        erase_bar();
    } else if (now >= next_draw && isatty(STDERR_FILENO)) {
        const int width = (int)sizeof full - 1;
        fprintf(stderr, "\r%s [%-*.*s] %2d%%\033[K", task, width, (int)(done * width), full,
                (int)(100 * done));
        bar_drawn = 1;
        next_draw = now + 0.1;
    }
}
