#include "signal/resampler.h"

#include <cblas.h>
#include <math.h>
#include <string.h>

#include "signal/kriging.h"
#include "signal/prefilter.h"
#include "signal/window.h"

/* Lengths count intermediates, the samples at twice the output rate. */
enum {
    OPEN_ROWS = 32, /* intermediates that may have weights pending */
    OUTPUT_BATCH = 16,
    PREDICTED = SHORT_HALF + LONG_HALF + 2,
    INTERMEDIATE_ROWS = 2 * LONG_HALF + 2 * OUTPUT_BATCH + OPEN_ROWS
};

/* The second filter's cut-off over the output rate, and Kaiser's beta for 90 dB. */
#define LONG_BAND 0.46
#define LONG_BETA 9

struct resampler {
    pool memory;
    team ranks;
    int64_t channels;
    double step;

    struct progress {
        double origin, times[RAW_ROWS]; /* input i is in slot i % RAW_ROWS; times from the origin */
        int64_t inputs, outputs;
        int64_t filtering;              /* 0 while the input passes untouched */
        int64_t first_input, intervals; /* the filter has covered this input to input `intervals` */
        int64_t base;                   /* the first intermediate that the filter needs */
        int64_t reached;                /* the first intermediate that no input has reached */
        int64_t written;                /* the same, without the weights that are pending */
        int64_t open;        /* the first intermediate that later inputs can still reach */
        int64_t started;     /* the intermediates at the record's start have been completed */
        double cut;          /* the intermediates lack the input before this time ... */
        int64_t carried_end; /* ... and its share is added to the outputs up to this one */
    } at;
    double *raw; /* [RAW_ROWS][mix_stride(channels)] */
    intermediate_rows intermediates;
    pool carried_memory;
    double *carried; /* [MOST_CARRIED][mix_stride(channels)], a ring */

    int64_t pending_intervals, touched;
    double pending[OPEN_ROWS]
                  [RAW_ROWS]; /* weights of the inputs in the intermediates from `open` on */
    double taps[OUTPUT_BATCH][2 * LONG_HALF + 2 * OUTPUT_BATCH];
    kriging between;
};

double sonopod_resolved_frequency(double step)
{
    return KEPT_PERCENT / 100.0 / step;
}

int64_t resampler_bytes(int64_t channels, int filter)
{
    return (RAW_ROWS + (filter ? INTERMEDIATE_ROWS : 0)) * channels * (int64_t)sizeof(double);
}

static sonopod_status allocate(const resampler *like, int64_t channels, int64_t rows,
                               resampler **created)
{
    pool memory = {0};
    resampler *self = pool_copy(&memory, like, 1, sizeof *like);
    if (self) {
        self->channels = channels;
        self->raw = new_rows(&memory, RAW_ROWS, channels);
        self->intermediates =
            (intermediate_rows){new_rows(&memory, rows, channels), rows, channels};
        self->carried_memory = (pool){0};
        self->carried = new_rows(&self->carried_memory, MOST_CARRIED, channels);
        memory.failed |= self->carried_memory.failed;
        self->memory = memory;
    }
    const sonopod_status status = team_agree(like->ranks, pool_status(&memory));
    if (status)
        resampler_destroy(self);
    *created = status ? NULL : self;
    return status;
}

/* The intermediates from this one up to `reached` still matter. */
static int64_t oldest_intermediate(const struct progress *at)
{
    return min64(2 * at->outputs - LONG_HALF, at->open);
}

/* The inputs that passed untouched give the filter its history. */
static void start_filtering(struct progress *at)
{
    at->filtering = 1;
    at->intervals = at->first_input = max64(0, at->inputs - RAW_ROWS);
    at->open = 2 * at->first_input - SHORT_HALF;
    at->reached = at->written = at->open;
    at->base = oldest_intermediate(at);
}

sonopod_status resampler_create(int64_t channels, double step, int filter, team ranks,
                                resampler **created)
{
    resampler shape = {.ranks = ranks, .step = step, .at.cut = -INFINITY};
    if (filter)
        start_filtering(&shape.at);
    double taps[2 * LONG_HALF + 1], gain = 0;
    for (int i = -LONG_HALF; i <= LONG_HALF; i++)
        gain += taps[i + LONG_HALF] = kaiser_sinc(i, LONG_BAND, LONG_HALF, LONG_BETA);
    for (int n = 0; n < OUTPUT_BATCH; n++)
        for (int i = 0; i <= 2 * LONG_HALF; i++)
            shape.taps[n][2 * n + i] = taps[i] / gain;
    return allocate(&shape, channels, INTERMEDIATE_ROWS, created);
}

void resampler_destroy(resampler *self)
{
    if (!self)
        return;
    pool_free(&self->carried_memory);
    pool_free(&self->memory);
}

static double *raw_row(const resampler *self, int64_t input)
{
    return self->raw + input % RAW_ROWS * mix_stride(self->channels);
}

static double *carried_row(const resampler *self, int64_t output)
{
    return self->carried + output % MOST_CARRIED * mix_stride(self->channels);
}

int resampler_room(const resampler *self)
{
    return self->at.filtering ? RAW_ROWS - STENCIL - (int)self->pending_intervals : MOST_ROWS;
}

double *resampler_input(resampler *self, int index)
{
    return raw_row(self, self->at.inputs + index);
}

/* In intermediates. */
static double input_time(const resampler *self, int64_t input)
{
    return self->at.times[input % RAW_ROWS] * 2 / self->step;
}

static sonopod_status mix(const resampler *self, mixture recipe)
{
    return team_agree(self->ranks, apply_mixture(&recipe, self->channels));
}

/* The second filter: emits the outputs up to `end`. They take the rows of intermediates that are
 * done with.
 */
static sonopod_status decimate(resampler *self, int64_t end, row_sink sink, void *context)
{
    struct progress *at = &self->at;
    while (at->outputs < end) {
        const int count = (int)min64(OUTPUT_BATCH, end - at->outputs),
                  reach = 2 * LONG_HALF + 2 * count - 1;
        double *rows[2 * LONG_HALF + 2 * OUTPUT_BATCH];
        for (int i = 0; i < reach; i++)
            rows[i] = intermediate_row(&self->intermediates, 2 * at->outputs - LONG_HALF + i);
        TRY(mix(self, (mixture){reach, count, 0, rows, rows, self->taps[0],
                                2 * LONG_HALF + 2 * OUTPUT_BATCH}));
        for (int n = 0; n < count && at->outputs + n < at->carried_end; n++)
            cblas_daxpy((int)self->channels, 1, carried_row(self, at->outputs + n), 1, rows[n], 1);
        at->outputs += count;
        if (at->outputs >= at->carried_end)
            pool_free(&self->carried_memory);
        TRY(sink(context, rows, count));
    }
    return SONOPOD_OK;
}

/* Fills in the intermediates first .. end - 1 for input that ends at `last`, from those up to
 * `seen_end`. */
static sonopod_status complete(resampler *self, double last, int64_t seen_end, int64_t first,
                               int64_t end)
{
    /* Both ends at once rest on the whole record. */
    const struct progress *at = &self->at;
    const covered_times times = {at->cut, at->started ? at->cut : 2 * (double)at->first_input,
                                 last};
    const int64_t seen =
        (int64_t)fmax(floor(times.from) - SHORT_HALF + 1,
                      at->started ? (double)(seen_end - ESTIMATED_FROM) : -INFINITY);
    return team_agree(self->ranks, estimate_intermediates(&self->intermediates, times, seen,
                                                          seen_end, first, end));
}

static sonopod_status apply_pending(resampler *self)
{
    struct progress *at = &self->at;
    const int inputs = (int)min64(RAW_ROWS, at->inputs), outputs = (int)self->touched;
    double weights[OPEN_ROWS][RAW_ROWS], *from[RAW_ROWS], *to[OPEN_ROWS];
    for (int i = 0; i < inputs; i++)
        from[i] = raw_row(self, at->inputs - inputs + i);
    for (int m = 0; m < outputs; m++) {
        to[m] = intermediate_row(&self->intermediates, at->open + m);
        for (int i = 0; i < inputs; i++)
            weights[m][i] = self->pending[m][(at->inputs - inputs + i) % RAW_ROWS];
    }
    if (outputs > 0)
        TRY(mix(self, (mixture){inputs, outputs, (int)(at->written - at->open), from, to,
                                weights[0], RAW_ROWS}));
    at->written = at->reached;
    memset(self->pending, 0, sizeof self->pending);
    self->touched = self->pending_intervals = 0;
    return SONOPOD_OK;
}

/* Closes the intermediates that no input after `covered` can reach, and emits what they allow. */
static sonopod_status flush(resampler *self, double covered, row_sink sink, void *context)
{
    struct progress *at = &self->at;
    TRY(apply_pending(self));
    at->open = max64(at->open, (int64_t)floor(covered + 1e-6) - SHORT_HALF + 1);
    const int64_t start = 2 * at->first_input, known_end = start - SHORT_HALF + 1 + ESTIMATED_FROM;
    if (!at->started && at->open >= known_end) {
        TRY(complete(self, INFINITY, known_end, at->base, start + SHORT_HALF));
        at->started = 1;
    }
    const int64_t ready = at->started ? (at->open - LONG_HALF + 1) / 2 - at->outputs : 0;
    return decimate(self, at->outputs + ready / OUTPUT_BATCH * OUTPUT_BATCH, sink, context);
}

/* The first filter over [from, to]: the kernel times the interpolated signal, by quadrature. */
static void add_weights(resampler *self, double from, double to, int64_t first_input)
{
    const kriging *between = &self->between;
    const int64_t end = (int64_t)ceil(to) + SHORT_HALF;
    for (int64_t m = self->at.open; m < end; m++) {
        double weights[STENCIL] = {0};
        for (int g = 0; g < QUADRATURE; g++) {
            const double lag = (double)m - from - quadrature_nodes[g] * (to - from);
            const double kernel = quadrature_weights[g] * (to - from) * short_kernel(lag);
            for (int i = 0; i < between->count; i++)
                weights[i] += kernel * between->weights[g][i];
        }
        for (int i = 0; i < between->count; i++)
            self->pending[m - self->at.open][(first_input + i) % RAW_ROWS] += weights[i];
    }
    self->touched = end - self->at.open;
    self->at.reached = end;
}

/* Covers the intervals up to input `last`. Near the record's ends the stencil shrinks on both
 * sides, since a long lopsided one magnifies noise. */
static sonopod_status cover(resampler *self, int64_t last, row_sink sink, void *context)
{
    struct progress *at = &self->at;
    for (; at->intervals < last; at->intervals++) {
        const int64_t i = at->intervals;
        const int64_t half =
            max64(4, min64(STENCIL / 2, min64(i + 1 - at->first_input, at->inputs - 1 - i)));
        const int64_t first = max64(at->first_input, min64(i + 1 - half, at->inputs - 2 * half));
        const int count = (int)min64(at->inputs - first, 2 * half);
        double times[STENCIL];
        for (int j = 0; j < count; j++)
            times[j] = input_time(self, first + j);
        const double start = input_time(self, i), length = input_time(self, i + 1) - start;
        const int pieces = (int)ceil(length / 2.5);
        for (int piece = 0; piece < pieces; piece++) {
            const double from = start + length * piece / pieces, to = from + length / pieces;
            if (ceil(to) + SHORT_HALF > (double)(at->open + OPEN_ROWS))
                TRY(flush(self, from, sink, context));
            kriging_solve(&self->between, times, count, from, to, KEPT_PERCENT / 200.0);
            add_weights(self, from, to, first);
        }
        if (++self->pending_intervals >= RAW_ROWS - STENCIL)
            TRY(flush(self, start + length, sink, context));
    }
    return SONOPOD_OK;
}

sonopod_status check_time_step(double time, double step, double output_step)
{
    if (!isfinite(time))
        return FAIL(SONOPOD_BAD_INPUT, "a sample's time is %g", time);
    if (!(step > 1e-9 * output_step))
        return FAIL(SONOPOD_BAD_INPUT, "the sample at %.12g s comes %g s after the one before",
                    time, step);
    return SONOPOD_OK;
}

sonopod_status resampler_admits(const resampler *self, const double *times, int count)
{
    const struct progress *at = &self->at;
    const double latest = at->inputs > 0 ? at->times[(at->inputs - 1) % RAW_ROWS] : -INFINITY;
    for (int i = 0; i < count; i++)
        TRY(check_time_step(times[i],
                            i > 0 ? times[i] - times[i - 1] : times[0] - at->origin - latest,
                            self->step));
    return SONOPOD_OK;
}

sonopod_status resampler_push(resampler *self, const double *times, int count, row_sink sink,
                              void *context)
{
    struct progress *at = &self->at;
    if (at->inputs == 0)
        at->origin = times[0];
    double *untouched[MOST_ROWS];
    int on_grid = 0;
    for (int i = 0; i < count; i++) {
        const double elapsed = times[i] - at->origin;
        if (!at->filtering && on_grid == i &&
            fabs(elapsed / self->step - (double)at->inputs) < 1e-4)
            untouched[on_grid++] = raw_row(self, at->inputs);
        at->times[at->inputs++ % RAW_ROWS] = elapsed;
    }
    at->outputs += on_grid;
    if (on_grid > 0)
        TRY(sink(context, untouched, on_grid));
    if (on_grid == count)
        return SONOPOD_OK;
    if (!at->filtering)
        start_filtering(at);
    return cover(self, at->inputs - STENCIL / 2, sink, context);
}

static sonopod_status finish(resampler *self, row_sink sink, void *context)
{
    struct progress *at = &self->at;
    if (at->inputs == 1)
        return sink(context, &self->raw, 1);
    const double last = input_time(self, at->inputs - 1);
    TRY(cover(self, at->inputs - 1, sink, context));
    TRY(flush(self, last, sink, context));
    const int64_t end = (int64_t)floor(last / 2 + 1e-4) + 1;
    TRY(complete(self, last, (int64_t)ceil(last - 1e-6) + SHORT_HALF - 1,
                 at->started ? at->open : at->base, 2 * end - 1 + LONG_HALF));
    return decimate(self, end, sink, context);
}

sonopod_status resampler_sums(resampler *self, const double *weights, int64_t stride, int count,
                              row_sink sink, void *context)
{
    enum { SPARE_ROWS = RAW_ROWS - STENCIL }; /* with no weights pending, only the next inputs' */
    double *state[MOST_STATE_ROWS], *sums[SPARE_ROWS];
    const int rows = resampler_rows(self, state);
    for (int n = 0; n < SPARE_ROWS; n++)
        sums[n] = resampler_input(self, n);
    for (int done = 0; done < count; done += SPARE_ROWS) {
        const int some = (int)min64(SPARE_ROWS, count - done);
        TRY(mix(self, (mixture){rows, some, 0, state, sums, weights + done * stride, stride}));
        TRY(sink(context, sums, some));
    }
    return SONOPOD_OK;
}

/* The outputs still to come are linear in the state's rows. A small copy, whose state is the
 * identity, finishes in the resampler's place, and so its outputs are the weights. */
typedef struct {
    int inputs, outputs;
    bytes weights; /* doubles [outputs][inputs] */
} ending;

static sonopod_status take_weights(void *context, double *const *rows, int count)
{
    ending *self = context;
    for (int n = 0; n < count; n++, self->outputs++)
        put(&self->weights, rows[n], self->inputs * (int64_t)sizeof(double));
    return SONOPOD_OK;
}

sonopod_status resampler_finish(resampler *self, row_sink sink, void *context)
{
    if (!self->at.filtering)
        return SONOPOD_OK;
    TRY(apply_pending(self));
    double *units[MOST_STATE_ROWS];
    ending end = {.inputs = resampler_rows(self, units)};
    resampler *copy = NULL;
    TRY(allocate(self, end.inputs, INTERMEDIATE_ROWS + PREDICTED, &copy));
    for (int i = resampler_rows(copy, units) - 1; i >= 0; i--)
        units[i][i] = 1;
    sonopod_status status = finish(copy, take_weights, &end);
    if (!status)
        status = team_agree(self->ranks, bytes_status(&end.weights));
    if (!status)
        status = resampler_sums(self, (const double *)end.weights.data, end.inputs, end.outputs,
                                sink, context);
    bytes_free(&end.weights);
    resampler_destroy(copy);
    return status;
}

sonopod_status resampler_store(resampler *self, bytes *out)
{
    TRY(apply_pending(self));
    put(out, &self->at, sizeof self->at);
    return SONOPOD_OK;
}

void resampler_load(resampler *self, cursor *in)
{
    get(in, &self->at, sizeof self->at);
}

int resampler_filters(const resampler *self)
{
    return self->at.filtering != 0;
}

int resampler_held_inputs(const resampler *self)
{
    return (int)min64(self->at.inputs, self->at.filtering ? STENCIL : RAW_ROWS);
}

double resampler_input_rate(const resampler *self)
{
    const int steps = resampler_held_inputs(self) - 1;
    const int64_t last = self->at.inputs - 1;
    return steps > 0 ? 2 * steps / (input_time(self, last) - input_time(self, last - steps)) : 1;
}

int resampler_rows(resampler *self, double *rows[MOST_STATE_ROWS])
{
    const struct progress *at = &self->at;
    int count = 0;
    for (int64_t i = at->inputs - resampler_held_inputs(self); i < at->inputs; i++)
        rows[count++] = raw_row(self, i);
    for (int64_t m = oldest_intermediate(at); at->filtering && m < at->reached; m++)
        rows[count++] = intermediate_row(&self->intermediates, m);
    for (int64_t n = at->outputs; n < at->carried_end; n++)
        rows[count++] = carried_row(self, n);
    return count;
}

int resampler_in_full_flow(const resampler *self, filter_state *state)
{
    const struct progress *at = &self->at;
    if (!at->started)
        return 0;
    const int64_t first = 2 * at->outputs - LONG_HALF;
    *state =
        (filter_state){(int)(at->reached - first), (int)max64(at->carried_end - at->outputs, 0),
                       at->outputs, input_time(self, at->intervals) - (double)first, self->taps[0]};
    return state->cut >= 2 * LONG_HALF;
}

void resampler_carry(resampler *self, int count)
{
    self->at.cut = input_time(self, self->at.intervals);
    self->at.carried_end = self->at.outputs + count;
}
