/* FFTW plans, made once per shape and shared by all threads until the process ends. */
#pragma once

#include <complex.h>

#include <fftw3.h>

#include "base/base.h"

typedef enum {
    FFT_REAL_TO_COMPLEX, /* fftwf_execute_dft_r2c */
    FFT_COMPLEX_TO_REAL, /* fftwf_execute_dft_c2r */
    FFT_FORWARD,         /* fftwf_execute_dft */
    FFT_BACKWARD
} fft_kind;

/* One unscaled, out-of-place transform, for arrays aligned to 64 bytes. NULL if memory runs out. */
fftwf_plan fft_plan(fft_kind kind, int64_t length);

/* The same in double precision. */
fftw_plan fft_plan_double(fft_kind kind, int64_t length);

/* The least even length from `length` up that has no prime factor above 5. */
int64_t fft_fast_length(int64_t length);
