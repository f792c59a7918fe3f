/* Threads, progress and the floating-point environment. */
#include <cblas.h>
#include <fenv.h>
#include <omp.h>
#include <string.h>

#include "base/base.h"

static int threads = 1;
static void (*progress)(const char *task, double done);

void sonopod_set_threads(int count)
{
    threads = count > 0 ? count : omp_get_num_procs();
}

int thread_count(void)
{
    return threads;
}

sonopod_status parallel_for(int64_t count, parallel_job job, void *context)
{
    if (threads == 1 || count == 1 || omp_in_parallel()) {
        for (int64_t i = 0; i < count; i++)
            TRY(job(context, i, 0));
        return SONOPOD_OK;
    }
    _Atomic sonopod_status first = SONOPOD_OK;
    char message[MESSAGE_SIZE];
#pragma omp parallel for schedule(dynamic) num_threads(threads)
    for (int64_t i = 0; i < count; i++) {
        const sonopod_status status = first ? SONOPOD_OK : job(context, i, omp_get_thread_num());
        if (status) {
#pragma omp critical
            {
                first = status;
                memcpy(message, sonopod_error(), sizeof message);
            }
        }
    }
    const sonopod_status status = first;
    return status ? FAIL(status, "%s", message) : SONOPOD_OK;
}

void sonopod_set_progress(void (*report)(const char *task, double done))
{
    progress = report;
}

void report_progress(const char *task, double done)
{
    if (progress && omp_get_thread_num() == 0)
        progress(task, done);
}

numerics_guard enter_numerics(void)
{
    numerics_guard guard = {.blas_threads = openblas_get_num_threads()};
    _Static_assert(sizeof(fenv_t) <= sizeof guard.environment, "fenv_t must fit");
    feholdexcept((fenv_t *)guard.environment);
    if (guard.blas_threads != 1)
        openblas_set_num_threads(1);
    return guard;
}

void leave_numerics(const numerics_guard *guard)
{
    if (guard->blas_threads != 1)
        openblas_set_num_threads(guard->blas_threads);
    fesetenv((const fenv_t *)guard->environment);
}
