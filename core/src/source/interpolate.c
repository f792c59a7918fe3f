/* A source between its samples, and its time derivative: a Kaiser-windowed sinc, which reaches
 * past the record's ends by linear prediction. */
#include <cblas.h>
#include <math.h>
#include <string.h>

#include "signal/between.h"
#include "signal/continuation.h"
#include "source/derived.h"

enum {
    TAPS = INTERPOLATION_TAPS,
    HALF = TAPS / 2,
    FITTED = INTERPOLATION_FITTED,
    LONGEST_GROUP = 4096
};
enum { VALUES_HELD = 1 << 24, FEWEST_HELD = 3 * TAPS, BATCH = 32, BATCH_ROWS = 512 };

/* The parent's samples from `low` to before `high`, which may reach past its ends. */
typedef struct {
    int64_t low, high, rows, room;
    double *reference; /* [rows] */
    float *values;     /* [room][rows] */
} stretch;

typedef struct {
    derived_source base;
    int rates;
    /* Sample i is the parent's samples from floor[i] - HALF + 1 on, times taps[i]. Without
     * `floor` the times are the parent's, and share taps[0]. */
    int64_t *floor;
    float (*taps)[TAPS];
    stretch held[SONOPOD_FIELDS]; /* by `read`, for times that are no sparser than the parent's */
} interpolated_source;

static int64_t floor_of(const interpolated_source *self, int64_t sample)
{
    return self->floor ? self->floor[sample] : sample;
}

/* Samples that lie close together. `series` has rows `stride` apart. */
typedef struct {
    sonopod_field field;
    int64_t tile, rows, first, count, stride;
    const double *reference; /* what `series` is counted from */
    float *series;
} sample_group;

/* A tile's rows from the parent's sample `low` to before `high`, continued past its ends. */
typedef struct {
    double *reference;
    const float *values; /* the first row's, at `low` */
    int64_t stride;
} padded_tile;

static sonopod_status read_padded(sonopod_source *parent, sonopod_field field, int64_t tile,
                                  int64_t low, int64_t high, pool *memory, padded_tile *result)
{
    const int64_t from =
        max64(0, high > parent->samples ? min64(low, parent->samples - FITTED) : low);
    const int64_t to = min64(parent->samples, low < 0 ? max64(high, FITTED) : high);
    const int64_t length = to - from, padded = length + TAPS,
                  rows = faces_in_tile(parent, tile) * SONOPOD_COMPONENTS(field);
    double *reference = NEW(memory, rows, double);
    float *values = NEW(memory, rows * padded, float);
    TRY(pool_status(memory));
    TRY(parent->read_tile(parent, field, tile, from, length, reference, values));
    for (int64_t row = rows - 1; row >= 0; row--)
        memmove(values + row * padded + HALF, values + row * length,
                (size_t)length * sizeof(float));
    const sample_view known = {values + HALF, length, rows, 1, padded, 0};
    *result = (padded_tile){reference, known.values + low - from, padded};
    /* The predictor sees the same samples whatever is being read, so all reads agree. */
    return continue_ends(&known, FITTED, low < 0 ? HALF : 0, high > parent->samples ? HALF : 0);
}

static sonopod_status read_group(const interpolated_source *self, const sample_group *wanted,
                                 pool *memory)
{
    padded_tile known;
    TRY(read_padded(self->base.parent, wanted->field, wanted->tile,
                    floor_of(self, wanted->first) - HALF + 1,
                    floor_of(self, wanted->first + wanted->count - 1) + HALF + 1, memory, &known));
    const double *reference = known.reference;
    const int64_t rows = wanted->rows;
    for (int64_t row = 0; row < rows; row++) {
        const float *in = known.values + row * known.stride;
        float *out = wanted->series + row * wanted->stride;
        if (self->floor)
            interpolate_row(self->taps + wanted->first, self->floor + wanted->first, in,
                            wanted->count, out);
        else
            filter_row(self->taps[0], in, wanted->count, out);
        if (!self->rates && reference[row] != wanted->reference[row])
            for (int64_t i = 0; i < wanted->count; i++)
                out[i] += (float)(reference[row] - wanted->reference[row]);
    }
    return SONOPOD_OK;
}

static sonopod_status read_interpolated_tile(sonopod_source *source, sonopod_field field,
                                             int64_t tile, int64_t first, int64_t count,
                                             double *reference, float *series)
{
    const interpolated_source *self = (interpolated_source *)source;
    sonopod_source *parent = self->base.parent;
    const int64_t rows = faces_in_tile(source, tile) * SONOPOD_COMPONENTS(field);
    pool memory = {0};
    double *level = NEW(&memory, rows, double);
    sonopod_status status = pool_status(&memory);
    if (!status && !self->rates)
        status = parent->read_tile(parent, field, tile, floor_of(self, first), 1, level, series);
    if (!status && reference)
        memcpy(reference, level, (size_t)rows * sizeof(double));
    for (int64_t done = 0; done < count && !status;) {
        sample_group next = {field, tile, rows, first + done, 1, count, level, series + done};
        while (done + next.count < count &&
               floor_of(self, next.first + next.count) - floor_of(self, next.first) < LONGEST_GROUP)
            next.count++;
        pool scratch = {0};
        status = read_group(self, &next, &scratch);
        pool_free(&scratch);
        done += next.count;
    }
    pool_free(&memory);
    return status;
}

/* Whole snapshots at many times: the parent is decoded once, and each batch of times is a product
 * of their taps with its snapshots. */
typedef struct {
    const interpolated_source *self;
    sonopod_field field;
    int64_t first, count, span;
    float weights[BATCH][BATCH + TAPS];
    double *values;
} batch;

static sonopod_status hold_tile(void *context, int64_t tile, int thread)
{
    (void)thread;
    const batch *job = context;
    sonopod_source *parent = job->self->base.parent;
    const stretch *held = job->self->held + job->field;
    const int64_t components = SONOPOD_COMPONENTS(job->field),
                  rows = faces_in_tile(parent, tile) * components;
    pool memory = {0};
    padded_tile known;
    int64_t *place = NEW(&memory, rows, int64_t);
    const sonopod_status status =
        read_padded(parent, job->field, tile, held->low, held->high, &memory, &known);
    for (int64_t row = 0; !status && row < rows; row++) {
        place[row] = tile_place(parent, tile, components, row);
        held->reference[place[row]] = known.reference[row];
    }
    for (int64_t i = 0; !status && i < held->high - held->low; i++)
        for (int64_t row = 0; row < rows; row++)
            held->values[i * held->rows + place[row]] = known.values[row * known.stride + i];
    pool_free(&memory);
    return status;
}

static sonopod_status hold_for(interpolated_source *self, batch *job)
{
    stretch *held = self->held + job->field;
    const int64_t low = self->floor[job->first] - HALF + 1,
                  end = self->floor[self->base.source.samples - 1] + HALF + 1;
    if (!held->values) {
        held->rows = self->base.source.surface->faces * SONOPOD_COMPONENTS(job->field);
        held->room =
            min64(max64(VALUES_HELD / held->rows, FEWEST_HELD), end - self->floor[0] + HALF - 1);
        held->reference = NEW(&self->base.memory, held->rows, double);
        held->values = NEW(&self->base.memory, held->room * held->rows, float);
    }
    TRY(pool_status(&self->base.memory));
    if (low >= held->low && low + job->span <= held->high)
        return SONOPOD_OK;
    held->low = low, held->high = min64(low + held->room, end);
    const sonopod_status status = parallel_for(self->base.parent->tiles, hold_tile, job);
    held->high = status ? low : held->high;
    return status;
}

static sonopod_status interpolate_rows(void *context, int64_t part, int thread)
{
    (void)thread;
    const batch *job = context;
    const stretch *held = job->self->held + job->field;
    const int64_t from = part * BATCH_ROWS, rows = min64(BATCH_ROWS, held->rows - from),
                  skipped = job->self->floor[job->first] - HALF + 1 - held->low;
    float series[BATCH][BATCH_ROWS];
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, (int)job->count, (int)rows,
                (int)job->span, 1, job->weights[0], BATCH + TAPS,
                held->values + skipped * held->rows + from, (int)held->rows, 0, series[0],
                BATCH_ROWS);
    const double kept = !job->self->rates, *reference = held->reference + from;
    for (int64_t i = 0; i < job->count; i++) {
        double *snapshot = job->values + i * held->rows + from;
#pragma omp simd
        for (int64_t row = 0; row < rows; row++)
            snapshot[row] = kept * reference[row] + series[i][row];
    }
    return SONOPOD_OK;
}

static sonopod_status read_batches(interpolated_source *self, sonopod_field field, int64_t first,
                                   int64_t end, double *values)
{
    const int64_t *floor = self->floor;
    while (first < end) {
        batch job = {self, field, first, .values = values};
        for (; first < end && job.count < BATCH && floor[first] - floor[job.first] <= BATCH;
             first++)
            memcpy(job.weights[job.count++] + floor[first] - floor[job.first], self->taps[first],
                   sizeof *self->taps);
        job.span = floor[first - 1] - floor[job.first] + TAPS;
        TRY(hold_for(self, &job));
        const int64_t rows = self->held[field].rows;
        TRY(parallel_for((rows + BATCH_ROWS - 1) / BATCH_ROWS, interpolate_rows, &job));
        values += job.count * rows;
    }
    return SONOPOD_OK;
}

static sonopod_status read_snapshots(sonopod_source *source, sonopod_field field, int64_t first,
                                     int64_t count, double *values)
{
    TRY(derived_holds(source, field, first, count));
    const numerics_guard guard = enter_numerics();
    const sonopod_status status =
        read_batches((interpolated_source *)source, field, first, first + count, values);
    leave_numerics(&guard);
    return status;
}

static sonopod_status place_times(interpolated_source *self, const double *times, int64_t count)
{
    const sonopod_source *parent = self->base.parent;
    sonopod_source *source = &self->base.source;
    const double last = (double)(parent->samples - 1), rounding = 1e-4;
    self->floor = NEW(&self->base.memory, count, int64_t);
    TRY(pool_status(&self->base.memory));
    source->samples = count;
    source->start = times[0];
    source->step = count > 1 ? (times[count - 1] - times[0]) / (double)(count - 1) : parent->step;
    int uniform = 1;
    for (int64_t i = 0; i < count; i++) {
        const double position = (times[i] - parent->start) / parent->step;
        if (!(position >= -rounding && position <= last + rounding))
            return FAIL(SONOPOD_BAD_INPUT,
                        "%.9g s lies outside the samples, which span %.9g to %.9g s", times[i],
                        parent->start, parent->start + last * parent->step);
        if (i > 0 && times[i] <= times[i - 1])
            return FAIL(SONOPOD_BAD_INPUT, "the times must rise, but %.9g s follows %.9g s",
                        times[i], times[i - 1]);
        const double inside = fmin(fmax(position, 0), last);
        self->floor[i] = (int64_t)inside;
        interpolation_taps(inside - floor(inside), self->rates, parent->step, self->taps[i]);
        uniform &= fabs(times[i] - times[0] - (double)i * source->step) < 1e-6 * source->step;
    }
    source->times = uniform ? NULL : pool_copy(&self->base.memory, times, count, sizeof(double));
    if (count > BATCH && source->step <= parent->step * (1 + rounding))
        source->read = read_snapshots;
    source->fmax = fmin(source->fmax, sonopod_resolved_frequency(source->step));
    return SONOPOD_OK;
}

static sonopod_status set_up(interpolated_source *self, const double *times, int64_t count,
                             int rates)
{
    const sonopod_source *parent = self->base.parent;
    if (parent->times || parent->samples < 2)
        return FAIL(SONOPOD_BAD_INPUT, "interpolation needs two or more equally spaced samples");
    if (times && count < 1)
        return FAIL(SONOPOD_BAD_INPUT, "no times are given");
    self->rates = rates;
    self->base.source.read_tile = read_interpolated_tile;
    self->taps = pool_alloc(&self->base.memory, times ? count : 1, sizeof *self->taps);
    TRY(pool_status(&self->base.memory));
    interpolation_taps(0, rates, parent->step, self->taps[0]);
    if (times)
        TRY(place_times(self, times, count));
    return derived_tile_parent(&self->base, SONOPOD_ALL_FIELDS);
}

sonopod_status sonopod_source_at(sonopod_source *source, const double *times, int64_t count,
                                 int rates, sonopod_source **interpolated)
{
    derived_source *self = NULL;
    sonopod_status status = derived_create(source, sizeof(interpolated_source), &self);
    if (!status)
        status = set_up((interpolated_source *)self, times, count, rates);
    return derived_finish(self, status, interpolated);
}
