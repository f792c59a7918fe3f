#include "modal/incremental.h"

#include <cblas.h>
#include <math.h>
#include <string.h>

#include "kernels/product.h"
#include "modal/dense.h"

enum { GRAM_PANEL = 64 }; /* rows of its lower triangle in one product */

/* A Gram matrix in single precision resolves no less than this share of a window's energy. */
static const double RESOLVED = 1e-7;
static const double NEGLIGIBLE = 0.05; /* of that, in a single column */
/* The top bins are left out as far as they hold less than both these shares: of the window's
 * energy, and of what an update discards anyway. */
static const double FAINT_OF_WINDOW = 1e-4, FAINT_OF_DISCARDED = 0.1;
/* On a jet and a rotor, at working ranks of 48 to 96, a singular value's relative error was at most
 * this times `discarded` over its square. */
static const double ERROR_PER_DISCARDED = 0.006;

static int64_t tile_rows(const svd_update *self, int64_t tile)
{
    return self->window.offsets[tile + 1] - self->window.offsets[tile];
}

static int64_t old_rank(const svd_update *self)
{
    return self->earlier - 1;
}

static int64_t columns(const svd_update *self)
{
    return old_rank(self) + self->loud;
}

/* Zeroes the blank samples of series [count][stride]. `overlaps` is [count][blank_count]. */
static void blank(const svd_update *self, float *series, int count, int stride, float *overlaps)
{
    const int blanks = self->blank_count, bins = self->bins;
    if (blanks == 0)
        return;
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasTrans, count, blanks, bins, 1, series, stride,
                self->blanks, bins, 0, overlaps, blanks);
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, count, bins, blanks, -1, overlaps,
                blanks, self->blanks, bins, 1, series, stride);
}

/* Those before `from` are blank, and so is the copy that makes an odd window even. */
static sonopod_status find_blanks(svd_update *self, int64_t from)
{
    const window *span = &self->window.span;
    const int early = (int)max64(from - span->first, 0), bins = self->bins;
    self->blank_count = early + bins - span->samples;
    self->blanks = NEW(&self->memory, (int64_t)self->blank_count * bins, float);
    self->constant = NEW(&self->memory, bins, float);
    TRY(pool_status(&self->memory));
    TRY(constant_bins(span, self->constant));
    double unit[MAX_WINDOW] = {0};
    for (int64_t i = 0; i < self->blank_count; i++) {
        const int64_t sample = i < early ? i : span->samples;
        unit[sample] = 1;
        to_bins(cosine_for(bins), unit, self->blanks + i * bins);
        unit[sample] = 0;
    }
    float overlaps[MAX_WINDOW];
    blank(self, self->constant, 1, bins, overlaps);
    return SONOPOD_OK;
}

static int64_t widest(const svd_update *self)
{
    return old_rank(self) + self->bins;
}

/* A tile's old shapes, if wanted, beside its centred bins, times the scale: [tile's rows][widest].
 */
static float *load_tile(const svd_update *self, int64_t tile, int with_shapes, int thread)
{
    const int64_t first = self->window.offsets[tile], rows = tile_rows(self, tile),
                  rank = old_rank(self), stride = widest(self);
    const int bins = self->blank_count ? self->bins : self->loud;
    float *both = self->work + thread * self->room;
    for (int64_t i = 0, row = first; i < rows; i++, row++) {
        const float *shapes = self->before->shapes + row * WORKING_RANK;
        subtract_and_scale(shapes, shapes, 0, self->scale, with_shapes * rank, both + i * stride);
        subtract_and_scale(self->window.values + row * self->bins, self->constant,
                           self->centre[row], self->scale, bins, both + i * stride + rank);
    }
    blank(self, both + rank, (int)rows, (int)stride, both + rows * stride);
    return both;
}

/* Of the window's samples. */
static double window_weight(const svd_update *self)
{
    return cblas_dsdot(self->bins, self->constant, 1, self->constant, 1);
}

/* Left in the window, this share of its mean's distance from the old mean makes up for what moving
 * the mean does to all samples. */
static double kept_distance(const svd_update *self)
{
    return sqrt(self->before->totals.weight / self->totals.weight);
}

typedef struct {
    svd_update *self;
    double *sums;  /* [threads][whatever the pass adds up] */
    float *panels; /* [threads][GRAM_PANEL][columns] */
} pass;

static sonopod_status centre_tile(void *context, int64_t tile, int thread)
{
    const pass *job = context;
    const svd_update *self = job->self;
    const int64_t first = self->window.offsets[tile], rows = tile_rows(self, tile),
                  bins = self->bins;
    const double weight = window_weight(self), kept = kept_distance(self);
    for (int64_t row = first; row < first + rows; row++) {
        const double own =
            series_dot(self->window.values + row * bins, self->constant, bins) / weight;
        const double distance = own - self->before->mean[row];
        self->centre[row] = own - kept * distance;
        self->mean[row] = own - kept * kept * distance;
    }
    const float *centred = load_tile(self, tile, 0, thread) + old_rank(self);
    for (int64_t i = 0; i < rows; i++)
        add_energy(centred + i * widest(self), bins, 0, 1, job->sums + thread * bins);
    return SONOPOD_OK;
}

static sonopod_status correlate_tile(void *context, int64_t tile, int thread)
{
    const pass *job = context;
    const svd_update *self = job->self;
    const int64_t size = columns(self);
    const float *both = load_tile(self, tile, 1, thread);
    float *panel = job->panels + thread * GRAM_PANEL * size;
    for (int64_t first = 0; first < size; first += GRAM_PANEL) {
        const int64_t end = min64(first + GRAM_PANEL, size);
        product((int)(end - first), (int)end, (int)tile_rows(self, tile),
                (matrix_view){both + first, widest(self), 1}, (matrix_view){both, widest(self), 0},
                0, panel, size);
        for (int64_t i = first; i < end; i++)
            add_series(panel + (i - first) * size, i + 1, job->sums + (thread * size + i) * size);
    }
    return SONOPOD_OK;
}

/* Sets `loud`, and returns the energy above. */
static double leave_out_faint_bins(svd_update *self, const double *power, double energy)
{
    const svd_totals *old = &self->before->totals;
    const double usual = old->weight > 0 ? old->discarded * window_weight(self) / old->weight : 0;
    const double allowed = fmin(FAINT_OF_WINDOW * energy, FAINT_OF_DISCARDED * usual);
    double faint = 0;
    while (self->loud > 1 && faint + power[self->loud - 1] <= allowed)
        faint += power[--self->loud];
    return faint;
}

/* Replaces gram [size][size] by the leading vectors [rank][size], and sets the totals. */
static sonopod_status factorise(svd_update *self, double *gram, double energy, pool *scratch)
{
    svd_totals *totals = &self->totals;
    const int64_t size = columns(self);
    const double least = RESOLVED * energy, unit = 1 / (self->scale * self->scale);
    eigenpairs found;
    TRY(leading_eigenpairs(scratch, gram, size, NEGLIGIBLE * least / unit, WORKING_RANK, &found));
    memset(totals->sigma, 0, sizeof totals->sigma);
    int64_t rank = 0;
    for (; rank < found.count && unit * found.values[rank] > least; rank++) {
        double *vector = gram + rank * size;
        totals->sigma[rank] = sqrt(unit * found.values[rank]);
        cblas_dscal((int)size, copysign(1, vector[cblas_idamax((int)size, vector, 1)]), vector, 1);
    }
    totals->rank = rank;
    totals->discarded += fmax(unit * found.next, least);
    return SONOPOD_OK;
}

/* BLAS rounds differently on different processors, so all ranks take the factors of rank 0. */
static sonopod_status share_factors(svd_update *self, double *gram, double energy, pool *scratch)
{
    team ranks = self->window.ranks;
    const int leads = team_rank(ranks) == 0;
    svd_totals *totals = &self->totals;
    TRY(team_agree(ranks, leads ? factorise(self, gram, energy, scratch) : SONOPOD_OK));
    team_broadcast(ranks, 0, totals, sizeof *totals);
    team_broadcast(ranks, 0, gram, totals->rank * columns(self) * (int64_t)sizeof *gram);
    for (int64_t i = 0; i < totals->rank; i++)
        for (int64_t j = 0; j < columns(self); j++)
            self->mix[j * WORKING_RANK + i] = (float)(gram[i * columns(self) + j] / self->scale);
    return SONOPOD_OK;
}

/* The vectors are about the old mean and the window's centre; the series are about the new mean. */
static void find_series(svd_update *self, const double *vectors, double energy)
{
    const double weight = window_weight(self), kept = kept_distance(self);
    self->unexplained = energy;
    for (int64_t i = 0; i < self->totals.rank; i++) {
        const double *old = vectors + i * columns(self);
        float *series = self->series + i * (self->earlier + self->bins),
              *own = series + self->earlier;
        to_float(old, old_rank(self), 1, series);
        to_float(old + old_rank(self), self->loud, 1, own);
        if (i < LEADING_VALUES)
            self->unexplained -= pow(self->totals.sigma[i], 2) * series_dot(own, own, self->loud);
        const double level = series_dot(own, self->constant, self->loud) / weight;
        series[old_rank(self)] = (float)(-level * weight / sqrt(self->totals.weight));
        cblas_saxpy(self->bins, (float)((kept - 1) * level), self->constant, 1, own, 1);
    }
    self->unexplained = fmax(self->unexplained, 0);
}

static sonopod_status allocate(svd_update *self, int64_t from)
{
    pool *memory = &self->memory;
    const int64_t rows = self->window.offsets[self->window.tiles];
    TRY(find_blanks(self, from));
    for (int64_t tile = 0; tile < self->window.tiles; tile++)
        self->room = max64(self->room, tile_rows(self, tile) * (widest(self) + self->blank_count));
    self->work = NEW(memory, thread_count() * self->room, float);
    self->mean = NEW(memory, rows, double);
    self->centre = NEW(memory, rows, double);
    self->mix = NEW(memory, WORKING_RANK * widest(self), float);
    self->series = NEW(memory, WORKING_RANK * (widest(self) + 1), float);
    return pool_status(memory);
}

static sonopod_status update(svd_update *self, int64_t from, pool *scratch)
{
    team ranks = self->window.ranks;
    const int64_t most = thread_count() * widest(self) * widest(self);
    pass centring = {self, NEW(scratch, (int64_t)thread_count() * self->bins, double), NULL};
    pass correlating = {self, NEW(scratch, most, double),
                        NEW(scratch, thread_count() * widest(self) * GRAM_PANEL, float)};
    TRY(team_agree(ranks, scratch->failed ? pool_status(scratch) : allocate(self, from)));
    self->totals.weight += window_weight(self);
    parallel_for(self->window.tiles, centre_tile, &centring);
    team_sum_threads(ranks, centring.sums, self->bins);
    double energy = 0;
    for (int b = 0; b < self->bins; b++)
        energy += centring.sums[b];
    if (!isfinite(energy))
        return FAIL(SONOPOD_NUMERICS, "the field is too large for single precision");
    self->totals.energy += energy;
    self->totals.discarded += leave_out_faint_bins(self, centring.sums, energy);
    self->scale = 1 / fmax(sqrt(self->totals.energy), 1e-30);
    parallel_for(self->window.tiles, correlate_tile, &correlating);
    team_sum_threads(ranks, correlating.sums, columns(self) * columns(self));
    TRY(share_factors(self, correlating.sums, energy, scratch));
    find_series(self, correlating.sums, energy);
    return SONOPOD_OK;
}

sonopod_status svd_update_open(const incremental_svd *svd, const window_rows *rows, int64_t from,
                               svd_update *self)
{
    const int bins = window_bins(&rows->span);
    *self = (svd_update){.before = svd,
                         .window = *rows,
                         .bins = bins,
                         .totals = svd->totals,
                         .earlier = svd->totals.rank + 1,
                         .loud = bins,
                         .scale = 1};
    self->totals.first = svd->totals.end ? svd->totals.first : from;
    self->totals.end = rows->span.first + rows->span.samples;
    pool scratch = {0};
    const sonopod_status status = update(self, self->totals.first, &scratch);
    pool_free(&scratch);
    return status;
}

typedef struct {
    const svd_update *self;
    int64_t count, stride;
    float *shapes;
} mixing;

static sonopod_status mix_tile(void *context, int64_t tile, int thread)
{
    const mixing *job = context;
    const svd_update *self = job->self;
    product((int)tile_rows(self, tile), (int)job->count, (int)columns(self),
            (matrix_view){load_tile(self, tile, 1, thread), widest(self), 0},
            (matrix_view){self->mix, WORKING_RANK, 0}, 0,
            job->shapes + self->window.offsets[tile] * job->stride, job->stride);
    return SONOPOD_OK;
}

void svd_update_shapes(const svd_update *self, int64_t count, float *shapes, int64_t stride)
{
    mixing job = {self, count, stride, NULL};
    job.shapes = shapes;
    parallel_for(count > 0 ? self->window.tiles : 0, mix_tile, &job);
}

void svd_update_commit(const svd_update *self, incremental_svd *svd)
{
    svd_update_shapes(self, self->totals.rank, svd->shapes, WORKING_RANK);
    cblas_dcopy((int)self->window.offsets[self->window.tiles], self->mean, 1, svd->mean, 1);
    svd->totals = self->totals;
}

/* Beyond the least square that is allowed at all, a lost direction could outrank the value. */
int64_t svd_accurate_values(const svd_totals *totals, double tolerance)
{
    const double least = totals->discarded * fmax(ERROR_PER_DISCARDED / (tolerance / 5), 1);
    int64_t count = 0;
    while (count < min64(totals->rank, LEADING_VALUES) && pow(totals->sigma[count], 2) > least)
        count++;
    return count;
}
