#include "signal/fft.h"

typedef struct cached_plan {
    struct cached_plan *next;
    fft_kind kind;
    int64_t length;
    int is_double;
    void *plan;
} cached_plan;

static pool cache_memory;
static cached_plan *cache;

/* FFTW_ESTIMATE looks at the arrays' alignment only, and gives the same plan in every run. */
static void *make_plan(fft_kind kind, int length, int is_double, void *in, void *out)
{
    const int sign = kind == FFT_FORWARD ? FFTW_FORWARD : FFTW_BACKWARD;
    if (kind == FFT_REAL_TO_COMPLEX)
        return is_double ? (void *)fftw_plan_dft_r2c_1d(length, in, out, FFTW_ESTIMATE)
                         : (void *)fftwf_plan_dft_r2c_1d(length, in, out, FFTW_ESTIMATE);
    if (kind == FFT_COMPLEX_TO_REAL)
        return is_double ? (void *)fftw_plan_dft_c2r_1d(length, in, out, FFTW_ESTIMATE)
                         : (void *)fftwf_plan_dft_c2r_1d(length, in, out, FFTW_ESTIMATE);
    return is_double ? (void *)fftw_plan_dft_1d(length, in, out, sign, FFTW_ESTIMATE)
                     : (void *)fftwf_plan_dft_1d(length, in, out, sign, FFTW_ESTIMATE);
}

static void *find_or_make_plan(fft_kind kind, int64_t length, int is_double)
{
    for (const cached_plan *entry = cache; entry; entry = entry->next)
        if (entry->kind == kind && entry->length == length && entry->is_double == is_double)
            return entry->plan;
    pool scratch = {0};
    void *in = NEW(&scratch, length, fftw_complex), *out = NEW(&scratch, length, fftw_complex);
    cached_plan *entry = NEW(&cache_memory, 1, cached_plan);
    void *plan = in && out && entry ? make_plan(kind, (int)length, is_double, in, out) : NULL;
    if (plan) {
        *entry = (cached_plan){cache, kind, length, is_double, plan};
        cache = entry;
    }
    pool_free(&scratch);
    return plan;
}

static void *shared_plan(fft_kind kind, int64_t length, int is_double)
{
    void *plan = NULL;
#pragma omp critical(fftw_planner)
    plan = find_or_make_plan(kind, length, is_double);
    return plan;
}

fftwf_plan fft_plan(fft_kind kind, int64_t length)
{
    return shared_plan(kind, length, 0);
}

fftw_plan fft_plan_double(fft_kind kind, int64_t length)
{
    return shared_plan(kind, length, 1);
}

int64_t fft_fast_length(int64_t length)
{
    for (int64_t candidate = max64(2, length + length % 2);; candidate += 2) {
        int64_t rest = candidate;
        for (int factor = 2; factor <= 5; factor++)
            while (rest % factor == 0)
                rest /= factor;
        if (rest == 1)
            return candidate;
    }
}
