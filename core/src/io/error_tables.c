#include "io/error_tables.h"

#include <cblas.h>
#include <math.h>

#include "io/table.h"

enum { BLOCKS = 32, SHORTEST_BLOCK = 4, DIGITS = 4, LEVEL_DIGITS = 6, TIME_DIGITS = 12 };

sonopod_status write_overall_errors(levels *all, const char *folder)
{
    enum { WEIGHTED = 1, WIDTH = 6 };
    static const char *const titles[WIDTH] = {"OASPL (dB)",      "A-weighted (dB)",
                                              "wanted (dB)",     "counted time (s)",
                                              "needed time (s)", "needed for loud bands (s)"};
    const int64_t count = all->sound->observers;
    double(*rows)[WIDTH] = pool_alloc(&all->memory, count, sizeof *rows);
    const char **names = NEW(&all->memory, count, const char *);
    TRY(pool_status(&all->memory));
    for (int64_t o = 0; o < count; o++) {
        const sonopod_overall of = overall_of(all, o);
        const double row[WIDTH] = {of.error,
                                   all->observers[o].errors.overall_a,
                                   all->settings.interval,
                                   of.counted,
                                   of.needed,
                                   of.needed_for_bands};
        for (int c = 0; c < WIDTH; c++)
            rows[o][c] = row[c];
        names[o] = all->observers[o].part.observer.name;
    }
    table_column columns[1 + WIDTH] = {{"observer", .texts = names}};
    int width = 1;
    for (int c = 0; c < WIDTH; c++)
        if (c != WEIGHTED || !sonopod_medium_is_liquid(&all->sound->medium))
            columns[width++] = (table_column){titles[c], rows[0] + c, WIDTH, .digits = DIGITS};
    return table_write(folder, "levels_error.csv", columns, width, count);
}

/* Row r of both tables is at the sample r block. */
typedef struct {
    const levels *all;
    int64_t block, first_row;
    double *window; /* [2 block] */
    table_column *history, *so_far;
    int64_t most_rows;
    double *values; /* [observers][2][most_rows] */
} histories;

static void fill_window(double *window, int64_t half)
{
    for (int64_t i = 0; i < 2 * half; i++)
        window[i] = pow(sin(M_PI_2 * ((double)i + 0.5) / (double)half), 2) / (double)half;
}

/* Half of the window. Under one of less than two periods, a steady tone's level would swing. */
static int64_t reach_for(const histories *self, int64_t observer)
{
    const levels *all = self->all;
    const observer_levels *of = all->observers + observer;
    if (all->resolved_bins < 2)
        return self->block;
    const int64_t loudest =
        1 + (int64_t)cblas_idamax((int)all->resolved_bins - 1, of->psd[WHOLE_SIGNAL] + 1, 1);
    return max64(self->block, min64((all->length + loudest / 2) / loudest, of->part.samples / 6));
}

static sonopod_status follow_level(void *context, int64_t observer, int thread)
{
    (void)thread;
    const histories *self = context;
    const sonopod_signal *whole = self->all->sound->signals + observer,
                         *part = &self->all->observers[observer].part;
    const int64_t block = self->block, first = whole->first / block + 1,
                  count = (whole->first + whole->samples) / block + 1 - first;
    const double reference = self->all->settings.reference;
    double *history = self->values + 2 * observer * self->most_rows,
           *so_far = history + self->most_rows, sum = 0, squares = 0;
    const int64_t reach = reach_for(self, observer);
    pool memory = {0};
    double *window = reach > block ? NEW(&memory, 2 * reach, double) : self->window;
    TRY(pool_status(&memory));
    if (reach > block)
        fill_window(window, reach);
    for (int64_t r = 0, done = 0; r < count; r++) {
        const int64_t at = (first + r) * block, from = at - reach - whole->first;
        const int fits = from >= 0 && from + 2 * reach <= whole->samples;
        double square = 0;
        for (int64_t i = 0; fits && i < 2 * reach; i++)
            square += window[i] * whole->pressure[from + i] * whole->pressure[from + i];
        history[r] = fits ? decibels(square, reference) : NAN;
        const int64_t counted = at - part->first;
        for (; done < min64(counted, part->samples); done++)
            sum += part->pressure[done], squares += part->pressure[done] * part->pressure[done];
        so_far[r] = counted >= reach && counted <= part->samples
                        ? decibels((squares - sum * sum / (double)done) / (double)done, reference)
                        : NAN;
    }
    pool_free(&memory);
    table_column column = {self->history[observer].name, history, .digits = LEVEL_DIGITS,
                           .first = count ? first - self->first_row : -1, .count = max64(count, 1)};
    self->history[observer] = column;
    column.values = so_far;
    self->so_far[observer] = column;
    return SONOPOD_OK;
}

sonopod_status write_level_histories(levels *all, const char *const *titles, const char *folder)
{
    const sonopod_sound *sound = all->sound;
    int64_t first = INT64_MAX, end = INT64_MIN, longest = 0;
    for (const sonopod_signal *s = sound->signals; s < sound->signals + sound->observers; s++) {
        first = min64(first, s->first), end = max64(end, s->first + s->samples);
        longest = max64(longest, s->samples);
    }
    const int64_t block = max64(longest / BLOCKS, SHORTEST_BLOCK),
                  rows = end / block - first / block, width = 1 + sound->observers;
    histories self = {all, block, first / block + 1, NEW(&all->memory, 2 * block, double),
                      .most_rows = longest / block + 2};
    self.values = NEW(&all->memory, 2 * sound->observers * self.most_rows, double);
    table_column *columns = NEW(&all->memory, 2 * width, table_column);
    double *time = NEW(&all->memory, rows + 1, double);
    TRY(pool_status(&all->memory));
    fill_window(self.window, block);
    for (int64_t r = 0; r < rows; r++)
        time[r] = sound->start + (double)((self.first_row + r) * block) * sound->step;
    columns[0] = columns[width] = (table_column){"time (s)", time, .digits = TIME_DIGITS};
    self.history = columns + 1, self.so_far = columns + width + 1;
    for (int64_t o = 0; o < sound->observers; o++)
        self.history[o].name = titles[o];
    TRY(parallel_for(sound->observers, follow_level, &self));
    TRY(table_write(folder, "level_history.csv", columns, width, rows));
    return table_write(folder, "level_so_far.csv", columns + width, width, rows);
}
