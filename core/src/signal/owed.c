#include "signal/owed.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>
#include <string.h>

#include "signal/kriging.h"
#include "signal/prefilter.h"

/* These bear on the bytes alone, and count outputs. */
#define SHAPE_WIDTH 4.0  /* of the Gaussian under the shapes */
#define FITTED_WIDTH 2.5 /* the fit looks about this far back from the break */
#define FOLD_DELAY 10    /* from the break to the fold's middle */
/* The level's error lasts from the fold to the latest input, so it is rounded more finely. */
#define LEVEL_WEIGHT 4.0

static int owed_count(const owed_plan *plan)
{
    return plan->before + OWED_RINGING;
}

/* The second filter's weight of intermediate m in output n. */
static double tap(const filter_state *state, int n, int m)
{
    return m >= 2 * n && m <= 2 * (n + LONG_HALF) ? state->taps[m - 2 * n] : 0;
}

/* What the first filter makes of each shape, up to the cut. */
static void filter_shapes(const filter_state *state, double (*filtered)[MOST_STATE_ROWS])
{
    for (int piece = 0; state->cut - piece > -SHORT_HALF; piece++)
        for (int g = 0; g < QUADRATURE; g++) {
            const double age = piece + quadrature_nodes[g], time = state->cut - age,
                         x = age / (2 * SHAPE_WIDTH), bell = exp(-x * x / 2);
            for (int m = (int)fmax(0, ceil(time - SHORT_HALF));
                 m < state->intermediates && m < time + SHORT_HALF; m++) {
                double share = quadrature_weights[g] * short_kernel(m - time);
                filtered[0][m] += share;
                share *= bell;
                for (int k = 1; k < OWED_SHAPES; k++, share *= x)
                    filtered[k][m] += share;
            }
        }
}

/* Gram-Schmidt, so that the shapes' rounding is like that of a window's bins. */
static void orthonormalise(owed_plan *plan)
{
    const int count = owed_count(plan);
    for (int k = 1; k < OWED_SHAPES; k++) {
        double *own = plan->responses[k];
        for (int j = 1; j < k; j++)
            cblas_daxpy(count, -cblas_ddot(count, plan->responses[j], 1, own, 1),
                        plan->responses[j], 1, own, 1);
        cblas_dscal(count, 1 / cblas_dnrm2(count, own, 1), own, 1);
    }
}

/* In outputs, from the next one. */
static double break_time(const owed_plan *plan)
{
    return (plan->state.cut - LONG_HALF) / 2;
}

int owed_plan_for(const resampler *source, owed_plan *plan)
{
    *plan = (owed_plan){.held = resampler_held_inputs(source)};
    const filter_state *state = &plan->state;
    if (!resampler_in_full_flow(source, &plan->state))
        return 0;
    plan->steps = (int)min64(plan->held - 1, STENCIL - 2);
    plan->before = (int)ceil(break_time(plan) + FOLD_DELAY);
    plan->before += (int)((state->outputs + plan->before) % 2);
    double filtered[OWED_SHAPES][MOST_STATE_ROWS] = {{0}};
    filter_shapes(state, filtered);
    plan->gain = filtered[0][0];
    for (int k = 0; k < OWED_SHAPES; k++)
        for (int n = 0; n < owed_count(plan); n++)
            for (int m = 0; m < state->intermediates; m++)
                plan->responses[k][n] += tap(state, n, m) * filtered[k][m];
    orthonormalise(plan);
    return 1;
}

/* The weight of bin k in row n of a window of OWED_SHAPES rows. */
static double premix(int n, int k)
{
    return sqrt(2.0 / OWED_SHAPES) * cos(M_PI * (OWED_SHAPES - n - 0.5) * (k + 0.5) / OWED_SHAPES);
}

/* Least squares for the shapes that leave least after the break: sizes [OWED_SHAPES - 1]. */
static sonopod_status fit_shapes(const owed_plan *plan, row_weights *outputs, row_weights *sizes)
{
    enum { FITTED = OWED_SHAPES - 1 };
    double normal[FITTED][FITTED] = {{0}};
    for (int n = 0; n < owed_count(plan); n++) {
        const double weight = exp(2 * fmin(n - break_time(plan), 0) / FITTED_WIDTH);
        for (int k = 0; k < FITTED; k++) {
            const double share = weight * plan->responses[k + 1][n];
            cblas_daxpy(MOST_STATE_ROWS, share, outputs[n], 1, sizes[k], 1);
            for (int j = 0; j < FITTED; j++)
                normal[k][j] += share * plan->responses[j + 1][n];
        }
    }
    return LAPACKE_dposv(LAPACK_ROW_MAJOR, 'L', FITTED, MOST_STATE_ROWS, *normal, FITTED, *sizes,
                         MOST_STATE_ROWS)
               ? FAIL(SONOPOD_NUMERICS, "the filter's state cannot be stored")
               : SONOPOD_OK;
}

static void add_weights(double factor, const double *from, double *to)
{
    cblas_daxpy(MOST_STATE_ROWS, factor, from, 1, to, 1);
}

sonopod_status owed_weigh(const owed_plan *plan, owed_weights *weights)
{
    const filter_state *state = &plan->state;
    const fold *overlap = fold_for(OWED_FOLD);
    if (!overlap)
        return FAIL(SONOPOD_NO_MEMORY, "out of memory");
    memset(weights, 0, sizeof *weights);
    /* A window is odd about half a row before its first, so the level is taken there. */
    weights->level[plan->held - 1] = weights->level[plan->held - 2] = 0.5;
    for (int j = 0; j < plan->steps; j++) {
        weights->inputs[j][plan->held - 2 - j] = 1;
        add_weights(-1, weights->level, weights->inputs[j]);
    }
    row_weights *outputs = weights->outputs, sizes[OWED_SHAPES] = {{0}};
    for (int n = 0; n < owed_count(plan); n++) {
        for (int m = 0; m < state->intermediates; m++)
            outputs[n][plan->held + m] = tap(state, n, m);
        if (n < state->carried)
            outputs[n][plan->held + state->intermediates + n] = 1;
        add_weights(-plan->responses[0][n], weights->level, outputs[n]);
    }
    TRY(fit_shapes(plan, outputs, sizes + 1));
    add_weights(LEVEL_WEIGHT * plan->gain, weights->level, sizes[0]);
    for (int k = 0; k < OWED_SHAPES; k++) {
        for (int n = 0; k > 0 && n < owed_count(plan); n++)
            add_weights(-plan->responses[k][n], sizes[k], outputs[n]);
        for (int n = 0; n < OWED_SHAPES; n++)
            add_weights(premix(n, k), sizes[k], weights->shapes[n]);
        weights->level_in_shapes[k] = LEVEL_WEIGHT * premix(k, 0);
    }
    fold_rows(overlap, outputs[plan->before], MOST_STATE_ROWS);
    for (int n = 0; n < plan->before; n++)
        add_weights(plan->gain, weights->level, outputs[n]);
    return SONOPOD_OK;
}

void owed_prepare(resampler *target, const owed_plan *plan, owed_rows *rows)
{
    double *all[MOST_STATE_ROWS];
    resampler_carry(target, owed_count(plan));
    const int count = resampler_rows(target, all);
    for (int n = 0; n < owed_count(plan); n++)
        rows->outputs[n] = all[count - owed_count(plan) + n];
    rows->latest = all[plan->held - 1];
    for (int j = 0; j < plan->steps; j++)
        rows->inputs[j] = all[plan->held - 2 - j];
}

double owed_level(const owed_rows *rows, int64_t channel)
{
    double level = 0;
    for (int n = 0; n < OWED_SHAPES; n++)
        level += premix(n, 0) * rows->shapes[n][channel];
    return level / LEVEL_WEIGHT;
}

sonopod_status owed_restore(const owed_plan *plan, const owed_rows *rows, int64_t channels)
{
    enum { WIDTH = MOST_CARRIED + OWED_SHAPES };
    const int count = owed_count(plan);
    const fold *overlap = fold_for(OWED_FOLD);
    pool memory = {.failed = !overlap};
    double(*weights)[WIDTH] = pool_alloc(&memory, count, sizeof *weights), *from[WIDTH];
    sonopod_status status = pool_status(&memory);
    for (int i = 0; !status && i < count + OWED_SHAPES; i++) {
        double series[MOST_CARRIED] = {0};
        from[i] = i < count ? rows->outputs[i] : rows->shapes[i - count];
        if (i < count)
            series[i] = 1;
        for (int n = 0; i >= count && n < plan->before; n++)
            series[n] = -premix(i - count, 0) / LEVEL_WEIGHT;
        unfold_series(overlap, series + plan->before);
        for (int k = 1; i >= count && k < OWED_SHAPES; k++)
            cblas_daxpy(count, premix(i - count, k), plan->responses[k], 1, series, 1);
        cblas_dcopy(count, series, 1, *weights + i, WIDTH);
    }
    if (!status)
        status = apply_mixture(
            &(mixture){count + OWED_SHAPES, count, 0, from, rows->outputs, *weights, WIDTH},
            channels);
    for (int64_t c = 0; c < channels; c++)
        rows->latest[c] = -rows->inputs[0][c];
    pool_free(&memory);
    return status;
}
