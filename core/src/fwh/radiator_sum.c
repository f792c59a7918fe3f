/* Each thread gathers its emitters' sound in the kernel's own form. Only their total is filtered
 * and turned into signals. */
#include <cblas.h>
#include <string.h>

#include "fwh/huge.h"
#include "fwh/line_tail.h"
#include "fwh/radiator_bodies.h"

static sonopod_status create_one(const radiator *owner, int64_t samples, int64_t first,
                                 int64_t count, int parts, int threads, radiator_sum **created)
{
    pool memory = {0};
    radiator_sum *self = NEW(&memory, 1, radiator_sum);
    sum_share *shares = NEW(&memory, threads, sum_share);
    sonopod_status status = pool_status(&memory);
    if (!status) {
        *self = (radiator_sum){memory,  owner,   owner->moves ? &moving_kernel : &fixed_kernel,
                               samples, first,   count,
                               parts,   threads, .shares = shares};
        status = self->kernel->plan(self);
        memory = self->memory;
    }
    if (status)
        pool_free(&memory);
    *created = status ? NULL : self;
    return status;
}

static sonopod_status create_sum(const radiator *owner, int64_t samples, int64_t first,
                                 int64_t count, int parts, int threads, radiator_sum **created)
{
    for (radiator_sum **link = created; owner; owner = owner->next, link = &(*link)->next) {
        const sonopod_status status =
            create_one(owner, samples, first, count, parts, threads, link);
        if (status) {
            radiator_sum_destroy(*created);
            *created = NULL;
            return status;
        }
    }
    return SONOPOD_OK;
}

sonopod_status radiator_sum_create(const radiator *owner, int64_t samples, int64_t first,
                                   int64_t count, int parts, radiator_sum **created)
{
    return create_sum(owner, samples, first, count, parts, thread_count(), created);
}

void radiator_sum_destroy(radiator_sum *self)
{
    for (radiator_sum *next = NULL; self; self = next) {
        next = self->next;
        for (int t = 0; t < self->threads; t++)
            pool_free(&self->shares[t].memory);
        pool_free(&self->memory);
    }
}

static void open_share(const radiator_sum *self, sum_share *share)
{
    const int64_t count =
        self->radiator->observers * self->parts * self->radiator->terms * self->size;
    share->totals = huge_alloc(&share->memory, count, sizeof(double));
    if (share->totals)
        touch_pages(share->totals, count);
    share->work = self->kernel->open(self, &share->memory);
}

static sonopod_status add_to_one(radiator_sum *self, const emitter_block *emitters, int thread)
{
    sum_share *share = self->shares + thread;
    const int is_first = !share->totals;
    if (is_first)
        open_share(self, share);
    TRY(pool_status(&share->memory));
    self->kernel->add(share->work, emitters, share->totals);
    if (is_first && thread == 0) /* while the other threads have work */
        fft_plan_double(FFT_COMPLEX_TO_REAL, self->length);
    return SONOPOD_OK;
}

sonopod_status radiator_sum_add(radiator_sum *self, const emitter_block *emitters, int thread)
{
    return self->next ? add_by_bodies(self, emitters, thread, add_to_one)
                      : add_to_one(self, emitters, thread);
}

typedef struct {
    const radiator_sum *sum;
    signal_receiver receive;
    void *context;
    int64_t jobs;
    const double *gain;          /* [length / 2] */
    fftw_plan forward, backward; /* the first is for a line's taps */
} delivery;

/* One term's totals of all threads, added up in the first one's place; NULL if there are none. */
static const double *merge_shares(const radiator_sum *self, int64_t signal, int term)
{
    double *merged = NULL;
    for (const sum_share *share = self->shares; share < self->shares + self->threads; share++) {
        if (!share->totals)
            continue;
        double *own = share->totals + (signal * self->radiator->terms + term) * self->size;
        if (merged)
            cblas_daxpy((int)self->size, 1, own, 1, merged, 1);
        else
            merged = own;
    }
    return merged;
}

typedef struct {
    double *scratch;                          /* [2 length] */
    fftw_complex *spectrum, *filter, *summed; /* [length + 1] */
} delivery_room;

/* Adds the spectrum, filtered by a line's taps, to the sum of its terms. */
static void add_filtered(const delivery *self, const double *taps, const delivery_room *room)
{
    const int64_t length = self->sum->length;
    memset(room->scratch, 0, (size_t)length * sizeof(double));
    for (int64_t i = 0; i < LINE_TAPS; i++)
        room->scratch[(i - LINE_LEAD + length) % length] += taps[i] / (double)length;
    fftw_execute_dft_r2c(self->forward, room->scratch, room->filter);
    for (int64_t b = 0; b < length / 2; b++)
        room->summed[b] += room->filter[b] * room->spectrum[b];
}

static void hand_over(const delivery *self, int64_t signal, int term, fftw_complex *spectrum,
                      double *scratch)
{
    const radiator_sum *sum = self->sum;
    spectrum[sum->length / 2] = 0;
    fftw_execute_dft_c2r(self->backward, spectrum, scratch);
    self->receive(self->context, signal / sum->parts, (int)(signal % sum->parts), term,
                  scratch + sum->first);
}

static void take_signal(const delivery *self, int64_t signal, const delivery_room *room)
{
    const radiator_sum *sum = self->sum;
    const radiator *owner = sum->radiator;
    const int64_t observer = signal / sum->parts;
    if (owner->taps)
        memset(room->summed, 0, (size_t)sum->length * sizeof(double));
    for (int j = 0; j < (owner->series ? owner->series[observer].terms : 1); j++) {
        const double *totals = merge_shares(sum, signal, j);
        if (!totals)
            return;
        sum->kernel->to_spectrum(sum, totals, room->scratch, room->spectrum);
        if (owner->taps) {
            add_filtered(self, owner->taps + (observer * owner->terms + j) * LINE_TAPS, room);
            continue;
        }
        for (int64_t b = 0; b < sum->length / 2; b++)
            room->spectrum[b] *= self->gain[b];
        hand_over(self, signal, j, room->spectrum, room->scratch);
    }
    if (owner->taps)
        hand_over(self, signal, 0, room->summed, room->scratch);
}

static sonopod_status take_signals(void *context, int64_t job, int thread)
{
    (void)thread;
    const delivery *self = context;
    const radiator_sum *sum = self->sum;
    const int64_t signals = sum->radiator->observers * sum->parts,
                  filtered = sum->radiator->taps ? sum->length + 1 : 0;
    pool memory = {0};
    const delivery_room room = {
        NEW(&memory, 2 * sum->length, double), NEW(&memory, sum->length + 1, fftw_complex),
        NEW(&memory, filtered, fftw_complex), NEW(&memory, filtered, fftw_complex)};
    const sonopod_status status = pool_status(&memory);
    for (int64_t s = job * signals / self->jobs; !status && s < (job + 1) * signals / self->jobs;
         s++)
        take_signal(self, s, &room);
    pool_free(&memory);
    return status;
}

static sonopod_status deliver_one(const radiator_sum *self, signal_receiver receive, void *context)
{
    pool memory = {0};
    double *gain = NEW(&memory, self->length / 2, double);
    delivery job = {self,    receive,
                    context, min64(self->radiator->observers * self->parts, self->threads),
                    gain,    .backward = fft_plan_double(FFT_COMPLEX_TO_REAL, self->length)};
    if (self->radiator->taps)
        job.forward = fft_plan_double(FFT_REAL_TO_COMPLEX, self->length);
    memory.failed |= !job.backward || (self->radiator->taps && !job.forward);
    sonopod_status status = pool_status(&memory);
    for (int64_t b = 0; !status && b < self->length / 2; b++)
        gain[b] = radiator_gain((double)b / (double)self->length) / (double)self->length;
    if (!status)
        status = parallel_for(job.jobs, take_signals, &job);
    pool_free(&memory);
    return status;
}

sonopod_status radiator_sum_deliver(radiator_sum *self, signal_receiver receive, void *context)
{
    for (; self; self = self->next)
        TRY(deliver_one(self, receive, context));
    return SONOPOD_OK;
}

typedef struct {
    double *parts[2];
    int64_t count, stride;
} signal_rows;

static void add_row(void *context, int64_t observer, int part, int term, const double *signal)
{
    (void)term;
    const signal_rows *to = context;
    cblas_daxpy((int)to->count, 1, signal, 1, to->parts[part] + observer * to->stride, 1);
}

sonopod_status radiator_sum_take(radiator_sum *self, double *pressure, double *thickness,
                                 int64_t stride)
{
    return radiator_sum_deliver(self, add_row,
                                &(signal_rows){{pressure, thickness}, self->count, stride});
}

sonopod_status radiator_add(const radiator *self, const emitter_block *emitters, int64_t samples,
                            double *pressure, int64_t stride)
{
    radiator_sum *sum = NULL;
    TRY(create_sum(self, samples, 0, samples + self->span, 1, 1, &sum));
    sonopod_status status = radiator_sum_add(sum, emitters, 0);
    if (!status)
        status = radiator_sum_take(sum, pressure, NULL, stride);
    radiator_sum_destroy(sum);
    return status;
}
