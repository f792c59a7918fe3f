/* The 95% intervals against the known levels of 200 records of noise, with and without tones. */
#include "testing.h"

#include <complex.h>
#include <stdlib.h>

#include "spectra/levels.h"

enum { RECORDS = 200, SAMPLES = 1500, TONES = 3 };
#define STEP 1e-4
#define FMAX 4000.0
#define SHAFT_HZ 207.0
#define WANTED 0.02

/* Noise of x[i] = memory x[i - 1] + white, and the shaft's orders 2, 3 and 5. */
typedef struct {
    double memory, tones[TONES];
} recipe;
static const int ORDERS[TONES] = {2, 3, 5};

/* The mean square below a frequency. The noise has 1 in all. */
static double power_below(const recipe *of, double hz)
{
    double sum = 2 / M_PI * atan((1 + of->memory) / (1 - of->memory) * tan(M_PI * hz * STEP));
    for (int t = 0; t < TONES; t++)
        sum += ORDERS[t] * SHAFT_HZ < hz ? of->tones[t] : 0;
    return sum;
}

static void make_sound(const recipe *of, pool *memory, sonopod_sound *sound)
{
    uint64_t seed = 17;
    *sound = (sonopod_sound){RECORDS, NEW(memory, RECORDS, sonopod_signal), .step = STEP,
                             .fmax = FMAX, .medium = {.c0 = 340, .rho0 = 1.2}};
    for (int r = 0; r < RECORDS; r++) {
        double *p = NEW(memory, SAMPLES, double), noise = gaussian(&seed);
        for (int i = 0; i < SAMPLES; i++)
            p[i] = noise = of->memory * noise + sqrt(1 - pow(of->memory, 2)) * gaussian(&seed);
        for (int t = 0; t < TONES; t++) {
            const double phase = uniform(&seed);
            for (int i = 0; of->tones[t] > 0 && i < SAMPLES; i++)
                p[i] += sqrt(2 * of->tones[t]) *
                        cos(2 * M_PI * (phase + ORDERS[t] * SHAFT_HZ * STEP * i));
        }
        sound->signals[r] = (sonopod_signal){{.name = "mic"}, 0, SAMPLES, p, p, p, {1}};
    }
}

typedef struct {
    int inside, all;
} tally;

static void count(tally *self, double level, double error, double mean_square)
{
    self->all++, self->inside += fabs(level - decibels(mean_square, 2e-5)) <= error;
}

#define assert_covers(self) assert_near((double)(self).inside / (self).all, 0.945, 0.0451)

static void check_coverage(const recipe *of)
{
    pool memory = {0};
    sonopod_sound sound;
    make_sound(of, &memory, &sound);
    levels all;
    assert_ok(compute_levels(
        &sound, &(sonopod_spectrum_settings){.rpm = 60 * SHAFT_HZ, .interval = WANTED}, &all));
    tally overall = {0}, bands = {0}, tonal_bands = {0}, harmonics = {0}, psd = {0}, peaks = {0};
    double mean_psd[SAMPLES] = {0}, square_error = 0, needed[RECORDS];
    for (const observer_levels *at = all.observers; at < all.observers + RECORDS; at++)
        for (int64_t b = 0; b < all.bins; b++)
            mean_psd[b] += pow(10, at->spl[b] / 10) * 4e-10 / RECORDS;
    for (int r = 0; r < RECORDS; r++) {
        const observer_levels *at = all.observers + r;
        const sonopod_overall whole = overall_of(&all, r);
        count(&overall, whole.level, whole.error, power_below(of, FMAX));
        square_error += pow(whole.level - decibels(power_below(of, FMAX), 2e-5), 2) / RECORDS;
        needed[r] = whole.needed;
        for (int64_t i = 1; i < all.bands.rows; i++) {
            const double low = all.bands.tops[i - 1], high = all.bands.tops[i],
                         power = power_below(of, high) - power_below(of, low);
            const recipe noise = {.memory = of->memory};
            const int tonal = power > 1.01 * (power_below(&noise, high) - power_below(&noise, low));
            count(tonal ? &tonal_bands : &bands, at->bands[i], at->errors.bands[i], power);
        }
        for (int64_t b = 1; b < all.resolved_bins; b++)
            count(&psd, at->spl[b], at->errors.psd[b], mean_psd[b]);
        for (int t = 0; t < TONES && of->tones[t] > 0; t++) {
            const int64_t h = ORDERS[t] - 1,
                          b = llround(ORDERS[t] * SHAFT_HZ * STEP * (double)all.length);
            count(&harmonics, at->harmonics[h], at->errors.harmonics[h], of->tones[t]);
            count(&peaks, at->spl[b], at->errors.psd[b], mean_psd[b]);
        }
    }
    assert_covers(overall);
    assert_covers(bands);
    assert_covers(psd);
    if (of->tones[0] > 0) {
        assert_covers(tonal_bands);
        assert_covers(harmonics);
        assert_covers(peaks);
    }
    qsort(needed, RECORDS, sizeof *needed, rising_doubles);
    const double truly = SAMPLES * STEP * square_error * pow(1.96 / WANTED, 2);
    assert_near(log(needed[RECORDS / 2] / truly), 0, log(1.5));
    pool_free(&all.memory);
    pool_free(&memory);
}

static void intervals_cover_noise(void **state)
{
    (void)state;
    check_coverage(&(recipe){0});
    check_coverage(&(recipe){.memory = 0.8});
}

static void intervals_cover_tones_in_noise(void **state)
{
    (void)state;
    check_coverage(&(recipe){0, {0.3, 0.1, 0.1}});
    check_coverage(&(recipe){0.6, {30, 3, 1}});
}

static sonopod_verdict verdict_on(double *pressure, int64_t samples, sonopod_overall *overall)
{
    sonopod_signal signal = {{.name = "mic"}, 0, samples, pressure, pressure, pressure, {1}};
    const sonopod_sound sound = {1, &signal, .step = STEP, .fmax = FMAX,
                                 .medium = {.c0 = 340, .rho0 = 1.2}};
    assert_ok(sonopod_sound_overall(&sound, NULL, overall));
    return sonopod_overall_verdict(&sound, NULL, overall);
}

static void only_steady_sound_has_settled(void **state)
{
    (void)state;
    double pressure[SAMPLES] = {0};
    sonopod_overall overall;
    assert_false(verdict_on(pressure, SAMPLES, &overall).reached);
    assert_true(isnan(overall.error));
    for (int i = 0; i < SAMPLES; i++)
        pressure[i] = sin(0.3 * i);
    for (int samples = 2; samples < 300; samples++) {
        verdict_on(pressure, samples, &overall);
        assert_true(fabs(overall.level - decibels(0.5, 2e-5)) <= overall.error);
    }
    assert_true(verdict_on(pressure, SAMPLES, &overall).reached);
    assert_true(overall.error < 0.05);
    for (int i = 0; i < SAMPLES; i++)
        pressure[i] *= 1 + (double)i / SAMPLES;
    assert_false(verdict_on(pressure, SAMPLES, &overall).reached);
}

/* Noise of mean square 1 about a frequency, on white noise. Its half-power width is in units of
 * one over the record's length. */
static void check_hump(double hz, double width, double white, int samples)
{
    uint64_t seed = 17;
    const double kept = exp(-M_PI * width / samples),
                 beyond = hz > 0 ? 0 : 1 - power_below(&(recipe){.memory = kept}, FMAX);
    const double complex pole = kept * cexp(I * 2 * M_PI * hz * STEP);
    tally covered = {0};
    for (int r = 0; r < 5 * RECORDS; r++) { /* to know the share to 1% */
        double pressure[SAMPLES];
        double complex swing = 0;
        for (int i = -1; i < samples; i++) {
            const double real = gaussian(&seed), imaginary = gaussian(&seed);
            swing = pole * swing + (i < 0 ? 1 : sqrt(1 - kept * kept)) * (real + I * imaginary);
            pressure[i < 0 ? 0 : i] = creal(swing) + white * gaussian(&seed);
        }
        sonopod_overall overall;
        verdict_on(pressure, samples, &overall);
        count(&covered, overall.level, overall.error, 1 - beyond + white * white * 2 * FMAX * STEP);
    }
    assert_covers(covered);
}

static void intervals_cover_a_hump_of_noise(void **state)
{
    (void)state;
    check_hump(1000, 1, 0.05, SAMPLES);
    check_hump(1000, 2, 0.3, SAMPLES);
    check_hump(1000, 13, 0.3, SAMPLES);
    check_hump(1000, 5, 1, SAMPLES);
}

static void intervals_cover_noise_that_is_as_slow_as_the_record(void **state)
{
    (void)state;
    check_hump(0, 4, 0, 300);
    check_hump(0, 7, 0, 100);
}

/* Two loud harmonics, over 12.4 periods of their beat. */
static void intervals_cover_an_unfinished_beat(void **state)
{
    (void)state;
    uint64_t seed = 17;
    tally covered = {0};
    for (int r = 0; r < RECORDS; r++) {
        const double phases[] = {2 * M_PI * uniform(&seed), 2 * M_PI * uniform(&seed)};
        double pressure[SAMPLES];
        for (int i = 0; i < SAMPLES; i++) {
            const double turn = 2 * M_PI * 12.4 * i / SAMPLES;
            pressure[i] =
                sin(4 * turn + phases[0]) + sin(5 * turn + phases[1]) + 0.2 * gaussian(&seed);
        }
        sonopod_overall overall;
        verdict_on(pressure, SAMPLES, &overall);
        count(&covered, overall.level, overall.error, 1 + 0.04 * 2 * FMAX * STEP);
    }
    assert_covers(covered);
}

static void a_tone_is_as_uncertain_as_it_drifts(void **state)
{
    (void)state;
    static const double drifts[] = {0.1, 0.3, 1, 3}; /* dB, from end to end */
    for (int d = 0; d < 4; d++) {
        double pressure[SAMPLES];
        for (int i = 0; i < SAMPLES; i++)
            pressure[i] = sin(0.6 * i) * pow(10, drifts[d] * i / SAMPLES / 20);
        sonopod_overall overall;
        verdict_on(pressure, SAMPLES, &overall);
        assert_near(overall.error / drifts[d], 1, 0.25);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(intervals_cover_noise),
        cmocka_unit_test(intervals_cover_tones_in_noise),
        cmocka_unit_test(intervals_cover_a_hump_of_noise),
        cmocka_unit_test(intervals_cover_noise_that_is_as_slow_as_the_record),
        cmocka_unit_test(intervals_cover_an_unfinished_beat),
        cmocka_unit_test(a_tone_is_as_uncertain_as_it_drifts),
        cmocka_unit_test(only_steady_sound_has_settled)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
