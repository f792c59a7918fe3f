/* Dynamic mode decomposition: POD coefficients, their eigenvalues, then one pass for the modes. */
#include "modal/dmd.h"

#include <cblas.h>
#include <math.h>
#include <stdlib.h>

#include "modal/analysis.h"
#include "modal/holdout.h"
#include "modal/truncation.h"
#include "surface/surface.h"

enum { AUTO_INPUTS = 128, FEWEST_INPUTS = 32, MOST_FORECAST = 1 << 24 };

static sonopod_status validate(const sonopod_source *source, const sonopod_dmd_settings *settings)
{
    TRY(truncation_validate(settings->truncation));
    if (settings->delays < 0 || settings->delays > MOST_STATE)
        return FAIL(SONOPOD_BAD_INPUT, "the delays are at most %d, not %lld", MOST_STATE,
                    (long long)settings->delays);
    if (settings->delays > 1 && settings->first_snapshot)
        return FAIL(SONOPOD_BAD_INPUT,
                    "one snapshot cannot give the amplitudes of a DMD with delays");
    const int64_t fewest = max64(settings->delays, 1) + 2;
    if (source->samples < fewest)
        return FAIL(SONOPOD_BAD_INPUT, "this DMD needs at least %lld samples, and there are %lld",
                    (long long)fewest, (long long)source->samples);
    if (!(settings->forecast >= 0 && settings->forecast <= MOST_FORECAST * source->step))
        return FAIL(SONOPOD_BAD_INPUT, "a forecast lasts from 0 to %g s, not %g s",
                    MOST_FORECAST * source->step, settings->forecast);
    return SONOPOD_OK;
}

static int by_falling_amplitude(const void *left, const void *right)
{
    const sonopod_dmd_mode *a = left, *b = right;
    return (a->amplitude < b->amplitude) - (a->amplitude > b->amplitude);
}

/* overlaps [terms][2]: each shape times itself, and times the next. After them comes the squared
 * norm of the mean mode, in the variable's units. */
static sonopod_status measure_shapes(snapshots *X, int64_t terms, const float *shapes,
                                     double *overlaps)
{
    for (int64_t i = 0; i < 2 * terms; i++)
        overlaps[i] = cblas_dsdot((int)X->rows, shapes + i / 2 * X->rows, 1,
                                  shapes + (i + 1) / 2 * X->rows, 1);
    const sonopod_surface *surface = X->reader.source->surface;
    for (int64_t row = 0; row < X->rows; row++)
        overlaps[2 * terms] += face_area(surface, X->place[row] / X->reader.components) *
                               pow(snapshots_mean(X, shapes + terms * X->rows, row), 2);
    return sharing_sum(X->team, overlaps, 2 * terms + 1);
}

static sonopod_dmd_mode describe(const snapshots *X, const dynamic_mode *mode,
                                 const double *overlaps, const sonopod_expansion *expansion)
{
    const int64_t first = mode->first_term, end = first + mode->terms;
    const float *series = expansion->series;
    double energy = 0, size = 0;
    for (int64_t i = first; i < end; i++) {
        for (int64_t j = first; j < end; j++)
            energy +=
                overlaps[i + j] * cblas_dsdot((int)X->samples, series + i * expansion->samples, 1,
                                              series + j * expansion->samples, 1);
        size += overlaps[2 * i];
    }
    const double growth = creal(mode->exponent), unit = X->norm / sqrt(X->area);
    return (sonopod_dmd_mode){cimag(mode->exponent) / (2 * M_PI * expansion->step),
                              growth / expansion->step,
                              unit * sqrt(fmax(energy, 0) / (double)X->samples),
                              unit * sqrt(size) * exp(-growth * mode->peak),
                              first,
                              mode->terms};
}

/* Rank 0 has the model, and gives the others the weights of the snapshots in each shape. */
static sonopod_status find_shapes(snapshots *X, const coefficients *a, dynamics *model, pool *kept,
                                  pool *scratch, float **shapes)
{
    double terms = (double)model->terms;
    TRY(sharing_follow(X->team, &terms, 1));
    model->terms = (int64_t)terms;
    const int64_t sums = model->terms + 2;
    float *weights = NULL;
    if (sharing_leads(X->team))
        TRY(dynamics_weights(model, a, scratch, &weights));
    else
        weights = NEW(scratch, sums * X->samples, float);
    *shapes = NEW(kept, sums * X->rows, float);
    TRY(pool_status(scratch));
    TRY(pool_status(kept));
    TRY(sharing_follow_floats(X->team, weights, sums * X->samples));
    TRY(snapshots_multiply(X, "dynamic modes", sums, weights, *shapes, NULL));
    return dynamics_shapes(model, largest_norm(X->energy, X->samples), X->rows, *shapes);
}

static sonopod_status list_modes(snapshots *X, const dynamics *model, const float *shapes,
                                 double forecast, pool *kept, sonopod_dmd *dmd)
{
    const double step = X->reader.source->step;
    const int64_t terms = model->terms,
                  samples = X->samples + (int64_t)ceil(forecast / step - 1e-6);
    float *series = NEW(kept, terms * samples, float);
    double *overlaps = NEW(kept, 2 * terms + 1, double);
    sonopod_dmd_mode *modes = NEW(kept, model->modes + 1, sonopod_dmd_mode);
    TRY(pool_status(kept));
    TRY(measure_shapes(X, terms, shapes, overlaps));
    dynamics_series(model, samples, series);
    dmd->expansion =
        (sonopod_expansion){.terms = terms, .samples = samples, .step = step, .series = series};
    for (int64_t i = 0; i < model->modes; i++)
        modes[i] = describe(X, model->mode + i, overlaps, &dmd->expansion);
    const double mean = sqrt(overlaps[2 * terms] / X->area);
    modes[model->modes] = (sonopod_dmd_mode){.amplitude = mean, .initial_amplitude = mean};
    dmd->modes = model->modes + 1;
    dmd->mode = modes;
    qsort(modes, (size_t)dmd->modes, sizeof *modes, by_falling_amplitude);
    return SONOPOD_OK;
}

static sonopod_status fit(const snapshots *X, const coefficients *a, sonopod_dmd_settings settings,
                          pool *scratch, sonopod_dmd *dmd, dynamics *model)
{
    const sonopod_truncation asked = settings.truncation;
    int64_t rank = asked.rule == SONOPOD_RANK_AUTO ? 0 : a->count;
    if (asked.rule == SONOPOD_RANK_FIXED)
        rank = (int64_t)asked.value;
    if (settings.most_rank > 0)
        rank = min64(rank, settings.most_rank);
    if (settings.delays > 1 && min64(rank, a->count) * settings.delays > MOST_STATE)
        return FAIL(SONOPOD_BAD_INPUT, "the rank times the delays is at most %d, not %lld x %lld",
                    MOST_STATE, (long long)min64(rank, a->count), (long long)settings.delays);
    dmd_choice choice;
    TRY(choose_dmd(a, X->energy, rank, &settings, &choice));
    dmd->delays = settings.delays = choice.delays;
    dmd->held_back_error = choice.held_back_error;
    return dynamics_fit(a, choice.rank, &settings, scratch, model);
}

sonopod_truncation dmd_inputs(sonopod_truncation asked)
{
    /* Rows beyond the rank only sharpen the held-back error. */
    if (asked.rule == SONOPOD_RANK_FIXED)
        asked.value = fmax(asked.value, FEWEST_INPUTS);
    return asked.rule == SONOPOD_RANK_AUTO ? (sonopod_truncation){SONOPOD_RANK_FIXED, AUTO_INPUTS}
                                           : asked;
}

sonopod_status dmd_from_svd(snapshots *X, const snapshot_svd *svd, sonopod_dmd_settings settings,
                            pool *kept, pool *scratch, sonopod_dmd *dmd, float **shapes)
{
    const coefficients a = {svd->series, svd->chosen.rank, X->samples, X->samples};
    dynamics model = {0};
    dmd->settling_tolerance = svd->chosen.settling_tolerance;
    if (sharing_leads(X->team))
        TRY(fit(X, &a, settings, scratch, dmd, &model));
    TRY(find_shapes(X, &a, &model, kept, scratch, shapes));
    return list_modes(X, &model, *shapes, settings.forecast, kept, dmd);
}

static sonopod_status decompose(snapshots *X, const void *request, pool *kept, pool *scratch,
                                void *result)
{
    const sonopod_dmd_settings *settings = request;
    sonopod_dmd *dmd = result;
    snapshot_svd svd;
    float *shapes = NULL;
    TRY(validate(X->reader.source, settings));
    TRY(snapshots_svd(X, dmd_inputs(settings->truncation), SVD_ROUGH, scratch, &svd));
    TRY(dmd_from_svd(X, &svd, *settings, kept, scratch, dmd, &shapes));
    const sonopod_expansion timing = dmd->expansion;
    TRY(snapshots_expansion(X, shapes + timing.terms * X->rows, kept, &dmd->expansion));
    dmd->expansion.terms = timing.terms;
    dmd->expansion.samples = timing.samples;
    dmd->expansion.series = timing.series;
    dmd->expansion.shapes = shapes;
    return snapshots_unweight(X, timing.terms, 1, shapes);
}

sonopod_status sonopod_dmd_create(sonopod_source *source, sonopod_variable variable,
                                  const sonopod_dmd_settings *settings, sonopod_dmd **dmd)
{
    sonopod_status status = SONOPOD_OK;
    *dmd = analysis_create(source, variable, decompose, settings, sizeof **dmd, &status);
    return status;
}

void sonopod_dmd_destroy(sonopod_dmd *dmd)
{
    analysis_destroy(dmd);
}
