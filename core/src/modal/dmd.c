/* Dynamic mode decomposition: POD coefficients, their eigenvalues, then one pass for the modes. */
#include <cblas.h>
#include <math.h>
#include <stdlib.h>

#include "modal/analysis.h"
#include "modal/holdout.h"
#include "modal/svd.h"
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

static sonopod_dmd_mode describe(const snapshots *X, const dynamic_mode *mode, const float *shapes,
                                 const sonopod_expansion *expansion)
{
    const int64_t first = mode->first_term, end = first + mode->terms;
    const float *series = expansion->series;
    double energy = 0, size = 0;
    for (int64_t i = first; i < end; i++) {
        for (int64_t j = first; j < end; j++) {
            const double overlap =
                cblas_dsdot((int)X->rows, shapes + i * X->rows, 1, shapes + j * X->rows, 1);
            energy += overlap * cblas_dsdot((int)X->samples, series + i * expansion->samples, 1,
                                            series + j * expansion->samples, 1);
            size += i == j ? overlap : 0;
        }
    }
    const double growth = creal(mode->exponent), unit = X->norm / sqrt(X->area);
    return (sonopod_dmd_mode){cimag(mode->exponent) / (2 * M_PI * expansion->step),
                              growth / expansion->step,
                              unit * sqrt(fmax(energy, 0) / (double)X->samples),
                              unit * sqrt(size) * exp(-growth * mode->peak),
                              first,
                              mode->terms};
}

static sonopod_dmd_mode describe_mean(const snapshots *X, const sonopod_expansion *expansion)
{
    const sonopod_surface *surface = X->reader.source->surface;
    double sum = 0;
    for (int64_t i = 0; i < X->rows; i++)
        sum += face_area(surface, i / expansion->components) * pow(expansion->mean[i], 2);
    return (sonopod_dmd_mode){.amplitude = sqrt(sum / X->area),
                              .initial_amplitude = sqrt(sum / X->area)};
}

static sonopod_status expand(snapshots *X, const coefficients *a, dynamics *model, double forecast,
                             pool *kept, pool *scratch, sonopod_dmd *dmd)
{
    const int64_t terms = model->terms;
    const int64_t samples = X->samples + (int64_t)ceil(forecast / X->reader.source->step - 1e-6);
    float *shapes = NEW(kept, (terms + 2) * X->rows, float), *weights = NULL;
    float *series = NEW(kept, terms * samples, float);
    sonopod_dmd_mode *modes = NEW(kept, model->modes + 1, sonopod_dmd_mode);
    TRY(pool_status(kept));
    TRY(dynamics_weights(model, a, scratch, &weights));
    TRY(snapshots_multiply(X, "dynamic modes", terms + 2, weights, shapes, NULL));
    TRY(dynamics_shapes(model, largest_norm(X->energy, X->samples), X->rows, shapes));
    dynamics_series(model, samples, series);

    sonopod_expansion *expansion = &dmd->expansion;
    TRY(snapshots_expansion(X, shapes + terms * X->rows, kept, expansion));
    expansion->terms = terms;
    expansion->samples = samples;
    expansion->shapes = shapes;
    expansion->series = series;
    for (int64_t i = 0; i < model->modes; i++)
        modes[i] = describe(X, model->mode + i, shapes, expansion);
    modes[model->modes] = describe_mean(X, expansion);
    dmd->modes = model->modes + 1;
    dmd->mode = modes;
    qsort(modes, (size_t)dmd->modes, sizeof *modes, by_falling_amplitude);
    return snapshots_unweight(X, terms, 1, shapes);
}

static sonopod_status decompose(snapshots *X, const void *request, pool *kept, pool *scratch,
                                void *result)
{
    sonopod_dmd_settings settings = *(const sonopod_dmd_settings *)request;
    sonopod_dmd *dmd = result;
    TRY(validate(X->reader.source, &settings));
    const sonopod_truncation asked = settings.truncation;
    sonopod_truncation inputs = asked;
    /* Rows beyond the rank only sharpen the held-back error. */
    if (asked.rule == SONOPOD_RANK_FIXED)
        inputs.value = fmax(asked.value, FEWEST_INPUTS);
    if (asked.rule == SONOPOD_RANK_AUTO)
        inputs = (sonopod_truncation){SONOPOD_RANK_FIXED, AUTO_INPUTS};
    snapshot_svd svd;
    TRY(snapshots_svd(X, inputs, SVD_ROUGH, scratch, &svd));
    const coefficients a = {svd.series, svd.chosen.rank, X->samples, X->samples};
    int64_t rank = asked.rule == SONOPOD_RANK_AUTO ? 0 : a.count;
    if (asked.rule == SONOPOD_RANK_FIXED)
        rank = (int64_t)asked.value;
    if (settings.most_rank > 0)
        rank = min64(rank, settings.most_rank);
    if (settings.delays > 1 && min64(rank, a.count) * settings.delays > MOST_STATE)
        return FAIL(SONOPOD_BAD_INPUT, "the rank times the delays is at most %d, not %lld x %lld",
                    MOST_STATE, (long long)min64(rank, a.count), (long long)settings.delays);

    dmd_choice choice;
    dynamics model;
    TRY(choose_dmd(&a, X->energy, rank, &settings, &choice));
    dmd->delays = settings.delays = choice.delays;
    dmd->held_back_error = choice.held_back_error;
    dmd->settling_tolerance = svd.chosen.settling_tolerance;
    TRY(dynamics_fit(&a, choice.rank, &settings, scratch, &model));
    return expand(X, &a, &model, settings.forecast, kept, scratch, dmd);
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
