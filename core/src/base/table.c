#include "base/table.h"

#include <endian.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { NUMBER_SIZE = 32, CELLS_PER_JOB = 32768, POWER_RANGE = 120 };

sonopod_status make_folders(const char *path)
{
    pool memory = {0};
    char *partial = pool_format(&memory, "%s/", path);
    sonopod_status status = pool_status(&memory);
    for (char *slash = partial; !status && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        struct stat found;
        const int cause = mkdir(partial, 0777) ? errno : 0;
        if (cause && (stat(partial, &found) || !S_ISDIR(found.st_mode)))
            status = FAIL(SONOPOD_IO, "cannot create the folder %s: %s", partial, strerror(cause));
        *slash = '/';
    }
    pool_free(&memory);
    return status;
}

typedef struct {
    const table_column *columns;
    int64_t column_count, rows;
    int64_t rows_per_job;
    double powers[2 * POWER_RANGE + 1]; /* 10^(i - POWER_RANGE) */
} formatter;

static int64_t text_size(const char *text)
{
    return 2 * (int64_t)strlen(text) + 4;
}

static char *put_text(char *out, const char *text)
{
    const char *visible = text + strspn(text, " \t\r\n");
    const int formula = *visible && strchr("=+-@", *visible);
    const int quoted = strpbrk(text, ",;\"\t\r\n") != NULL;
    if (quoted)
        *out++ = '"';
    if (formula)
        *out++ = '\'';
    for (; *text; text++) {
        if (*text == '"')
            *out++ = '"';
        *out++ = *text;
    }
    if (quoted)
        *out++ = '"';
    return out;
}

/* The eight decimal digits of a number below 10^8, a byte each with the first lowest, from
 * splitting its halves side by side. */
static uint64_t eight_digits(uint64_t number)
{
    uint64_t word = number / 10000 | (number % 10000) << 32;
    uint64_t high = (word * 10486 >> 20) & 0x0000007F0000007FU;
    word = high | (word - 100 * high) << 16;
    high = (word * 103 >> 10) & 0x000F000F000F000FU;
    return high | (word - 10 * high) << 8;
}

/* Writes all 16 digits of a number, and returns how many come before its trailing zeros. */
static int put_digits(char *out, uint64_t number)
{
    const uint64_t first = eight_digits(number / 100000000),
                   last = eight_digits(number % 100000000);
    const uint64_t words[2] = {htole64(first + 0x3030303030303030U),
                               htole64(last + 0x3030303030303030U)};
    memcpy(out, words, 8);
    memcpy(out + 8, words + 1, 8);
    return (last ? 16 : 8) - __builtin_clzll(last ? last : first) / 8;
}

/* Like %.*g, some twenty times faster; a tie in the last digit may round either way. */
static char *put_rounded(const formatter *self, char *out, double value, int digits)
{
    const double size = fabs(value), *power = self->powers + POWER_RANGE;
    if (size == 0) {
        *out = '0';
        return out + 1;
    }
    if (!(size > 1e-98 && size < 1e98))
        return out + snprintf(out, NUMBER_SIZE, "%.*g", digits, value);
    uint64_t bits = 0;
    memcpy(&bits, &size, sizeof bits);
    int exponent = (int)(((bits >> 52) + 970) * 1233 >> 12) - 600; /* about log10 2 times log2 */
    exponent -= size < power[exponent];
    exponent += size >= power[exponent + 1];
    double mantissa = size * power[digits - 1 - exponent] + 0.5;
    if (mantissa >= power[digits]) {
        mantissa = power[digits - 1];
        exponent++;
    }
    const int scientific = exponent < -4 || exponent >= digits;
    const int whole = scientific ? 1 : exponent + 1;
    *out = '-';
    out += value < 0;
    memset(out, '0', 8);
    out[1] = '.';
    char *figures = out + (whole > 0 ? 1 : 2 - whole);
    const int count =
        put_digits(figures, (uint64_t)((int64_t)mantissa * (int64_t)power[16 - digits]));
    for (int i = 0; i < whole; i++) {
        out[i] = figures[i];
        figures[i] = '.';
    }
    out = count > whole ? figures + count : out + whole;
    if (scientific) {
        *out++ = 'e';
        *out++ = exponent < 0 ? '-' : '+';
        *out++ = (char)('0' + abs(exponent) / 10);
        *out++ = (char)('0' + abs(exponent) % 10);
    }
    return out;
}

static char *put_exact(const formatter *self, char *out, double value)
{
    char *end = put_rounded(self, out, value, 15);
    *end = '\0';
    return strtod(out, NULL) == value ? end : out + snprintf(out, NUMBER_SIZE, "%.17g", value);
}

static char *put_rows(const formatter *self, char *out, int64_t first)
{
    for (int64_t row = first; row < min64(first + self->rows_per_job, self->rows); row++) {
        for (int64_t c = 0; c < self->column_count; c++) {
            const table_column *column = self->columns + c;
            const int64_t i = row - column->first;
            const int filled = !column->texts && (!column->count || (i >= 0 && i < column->count));
            const double value = filled ? column->values[i * max64(column->stride, 1)] : NAN;
            if (filled)
                __builtin_prefetch(column->values + i +
                                   16); /* the columns are too many streams for the processor */
            if (column->texts)
                out = put_text(out, column->texts[row]);
            else if (!isnan(value))
                out = column->digits ? put_rounded(self, out, value, column->digits)
                                     : put_exact(self, out, value);
            *out++ = ',';
        }
        out[-1] = '\n';
    }
    return out;
}

/* Room for the header or any one row. */
static int64_t line_size(const formatter *self)
{
    int64_t size = NUMBER_SIZE;
    for (int64_t c = 0; c < self->column_count; c++) {
        const table_column *column = self->columns + c;
        int64_t widest = max64(NUMBER_SIZE, text_size(column->name));
        for (int64_t row = 0; column->texts && row < self->rows; row++)
            widest = max64(widest, text_size(column->texts[row]));
        size += widest;
    }
    return size;
}

static char *put_header(const formatter *self, char *out)
{
    for (int64_t c = 0; c < self->column_count; c++) {
        out = put_text(out, self->columns[c].name);
        *out++ = c + 1 < self->column_count ? ',' : '\n';
    }
    return out;
}

/* One thread writes its rows while the others format theirs. Returns an errno, or 0. */
static int write_lines(formatter *self, FILE *file)
{
    self->rows_per_job = max64(8, CELLS_PER_JOB / self->column_count);
    const int64_t jobs = self->rows / self->rows_per_job + 1;
    const size_t size = (size_t)((self->rows_per_job + 1) * line_size(self));
    for (int i = -POWER_RANGE; i <= POWER_RANGE; i++)
        self->powers[i + POWER_RANGE] = pow(10, i);
    int cause = 0;
#pragma omp parallel num_threads((int)min64(thread_count(), jobs))
    {
        char *text = malloc(size);
#pragma omp for ordered schedule(dynamic)
        for (int64_t job = 0; job < jobs; job++) {
            const char *end =
                text ? put_rows(self, job ? text : put_header(self, text), job * self->rows_per_job)
                     : NULL;
#pragma omp ordered
            if (!cause &&
                (!text || fwrite(text, 1, (size_t)(end - text), file) < (size_t)(end - text)))
                cause = text ? errno : ENOMEM;
        }
        free(text);
    }
    return cause;
}

static sonopod_status write_and_rename(formatter *self, const char *draft, const char *path)
{
    FILE *file = fopen(draft, "w");
    int cause = file ? write_lines(self, file) : errno;
    if (((file && fclose(file)) || (!cause && rename(draft, path))) && !cause)
        cause = errno;
    if (!cause)
        return SONOPOD_OK;
    unlink(draft);
    return FAIL(SONOPOD_IO, "cannot write %s: %s", path, strerror(cause));
}

sonopod_status table_write(const char *folder, const char *name, const table_column *columns,
                           int64_t column_count, int64_t rows)
{
    TRY(make_folders(folder));
    pool memory = {0};
    formatter self = {.columns = columns, .column_count = column_count, .rows = rows};
    const char *path = pool_format(&memory, "%s/%s", folder, name);
    const char *draft = pool_format(&memory, "%s/%s.%d.part", folder, name, (int)getpid());
    sonopod_status status = pool_status(&memory);
    if (!status)
        status = write_and_rename(&self, draft, path);
    pool_free(&memory);
    return status;
}
