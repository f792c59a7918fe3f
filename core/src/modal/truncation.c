/* The rules that choose a rank from singular values. */
#include "modal/truncation.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const sonopod_truncation AUTO_POD = {SONOPOD_RANK_ENERGY, 0.9999};

sonopod_status truncation_validate(sonopod_truncation truncation)
{
    const double value = truncation.value;
    switch (truncation.rule) {
    case SONOPOD_RANK_AUTO:
        return SONOPOD_OK;
    case SONOPOD_RANK_FIXED:
        if (value >= 1 && value <= 1e15 && value == floor(value))
            return SONOPOD_OK;
        return FAIL(SONOPOD_BAD_INPUT, "a rank is a whole number from 1 up, not %g", value);
    case SONOPOD_RANK_SIGMA:
    case SONOPOD_RANK_ENERGY:
        if (value > 0 && value <= 1)
            return SONOPOD_OK;
        return FAIL(SONOPOD_BAD_INPUT, "a share lies between 0 and 1, such as 0.95, not %g", value);
    case SONOPOD_RANK_OPTIMAL:
        if (value >= 0 && isfinite(value))
            return SONOPOD_OK;
        return FAIL(SONOPOD_BAD_INPUT, "the noise's rms cannot be %g", value);
    }
    return FAIL(SONOPOD_BAD_INPUT, "there is no rank rule number %d", (int)truncation.rule);
}

sonopod_status sonopod_truncation_parse(const char *text, sonopod_truncation *truncation)
{
    static const char *const prefixes[] = {[SONOPOD_RANK_FIXED] = "",
                                           [SONOPOD_RANK_SIGMA] = "sigma:",
                                           [SONOPOD_RANK_ENERGY] = "energy:",
                                           [SONOPOD_RANK_OPTIMAL] = "optimal:"};
    *truncation = (sonopod_truncation){*text == 'o' ? SONOPOD_RANK_OPTIMAL : SONOPOD_RANK_AUTO, 0};
    if (!strcmp(text, "auto") || !strcmp(text, "optimal"))
        return SONOPOD_OK;
    for (sonopod_rank_rule rule = SONOPOD_RANK_FIXED; rule <= SONOPOD_RANK_OPTIMAL; rule++) {
        const size_t length = strlen(prefixes[rule]);
        char *end = NULL;
        if (strncmp(text, prefixes[rule], length) != 0)
            continue;
        *truncation = (sonopod_truncation){rule, strtod(text + length, &end)};
        if (end != text + length && !*end)
            return truncation_validate(*truncation);
    }
    return FAIL(SONOPOD_BAD_INPUT,
                "'%s' is none of a number, sigma:SHARE, energy:SHARE, optimal[:NOISE] and auto",
                text);
}

int truncation_needs_all(sonopod_truncation truncation)
{
    return truncation.rule == SONOPOD_RANK_SIGMA ||
           (truncation.rule == SONOPOD_RANK_OPTIMAL && truncation.value == 0);
}

double threshold_known_noise(double beta)
{
    return sqrt(2 * (beta + 1) + 8 * beta / (beta + 1 + sqrt(beta * beta + 14 * beta + 1)));
}

/* The Marchenko-Pastur law has the density (2 / pi) sin^2(a) / x in the angle a, where
 * x = 1 + beta - 2 sqrt(beta) cos(a). */
double threshold_unknown_noise(double beta)
{
    const double step = M_PI / 4096;
    double angle = 0, mass = 0, density = 1;
    while (mass < 0.5) {
        const double middle = angle + step / 2;
        density = M_2_PI * pow(sin(middle), 2) / (1 + beta - 2 * sqrt(beta) * cos(middle));
        mass += density * step;
        angle += step;
    }
    angle -= (mass - 0.5) / density;
    return threshold_known_noise(beta) / sqrt(1 + beta - 2 * sqrt(beta) * cos(angle));
}

static int64_t all_values(const sonopod_singular_values *spectrum)
{
    return min64(spectrum->rows, spectrum->columns);
}

static double median(const sonopod_singular_values *spectrum)
{
    return (spectrum->sigma[spectrum->values / 2] + spectrum->sigma[(spectrum->values - 1) / 2]) /
           2;
}

static double optimal_threshold(const sonopod_singular_values *spectrum, double noise)
{
    const double longer = (double)max64(spectrum->rows, spectrum->columns);
    const double beta = (double)all_values(spectrum) / longer;
    if (noise == 0)
        return threshold_unknown_noise(beta) * median(spectrum);
    return threshold_known_noise(beta) * noise * sqrt(longer * spectrum->mean_area);
}

int64_t truncation_rank(const sonopod_singular_values *spectrum, sonopod_truncation truncation)
{
    if (truncation.rule == SONOPOD_RANK_AUTO)
        truncation = AUTO_POD;
    const int whole = spectrum->values == all_values(spectrum);
    if (truncation_needs_all(truncation) && !whole)
        return -1;
    const double *sigma = spectrum->sigma;
    /* Modes are taken until their sigma^power add up to `goal`, or sigma falls to `least`. */
    double goal = INFINITY, least = SIGMA_FLOOR * sigma[0], power = 0, sum = 0;
    if (truncation.rule == SONOPOD_RANK_FIXED) {
        goal = truncation.value;
    } else if (truncation.rule == SONOPOD_RANK_ENERGY) {
        goal = truncation.value * spectrum->norm * spectrum->norm;
        power = 2;
    } else if (truncation.rule == SONOPOD_RANK_SIGMA) {
        goal = 0;
        for (int64_t i = 0; i < spectrum->values; i++)
            goal += truncation.value * sigma[i];
        power = 1;
    } else {
        least = fmax(least, optimal_threshold(spectrum, truncation.value));
    }
    int64_t rank = 0;
    while (rank < spectrum->values && sum < goal && sigma[rank] > least)
        sum += pow(sigma[rank++], power);
    return whole || rank < spectrum->values || sum >= goal ? rank : -1;
}

/* An error of norm E moves the n singular values by at most E in the root of their summed squares
 * (Mirsky 1960): their sum by up to E sqrt(n), and each by about E / sqrt(n). */
static double settling_tolerance(const sonopod_singular_values *spectrum,
                                 sonopod_truncation truncation, int64_t rank)
{
    if (rank == 0)
        return INFINITY;
    const double last = spectrum->sigma[rank - 1] / spectrum->norm;
    const double root = sqrt((double)all_values(spectrum)), slack = fmax(2, 0.05 * (double)rank);
    if (truncation.rule == SONOPOD_RANK_SIGMA)
        return slack * last / root;
    if (truncation.rule == SONOPOD_RANK_ENERGY)
        return sqrt(slack) * last;
    if (truncation_needs_all(truncation))
        return 0.3 * root * fmax(median(spectrum) / spectrum->norm, 0.1 * SIGMA_FLOOR);
    return truncation.rule == SONOPOD_RANK_OPTIMAL ? 0.3 * root * last : INFINITY;
}

sonopod_status sonopod_choose_rank(const sonopod_singular_values *spectrum,
                                   sonopod_truncation truncation, sonopod_rank *chosen)
{
    TRY(truncation_validate(truncation));
    const int64_t rank = truncation_rank(spectrum, truncation);
    if (rank < 0)
        return FAIL(SONOPOD_BAD_INPUT, "this rule needs more than the %lld singular values found",
                    (long long)spectrum->values);
    *chosen = (sonopod_rank){rank, settling_tolerance(spectrum, truncation, rank)};
    return SONOPOD_OK;
}
