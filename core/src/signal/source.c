#include "sonopod/source.h"

#include "base/base.h"

const char *sonopod_field_name(sonopod_field field)
{
    static const char *const names[SONOPOD_FIELDS] = {"p", "U", "rho"};
    return names[field];
}

void sonopod_source_close(sonopod_source *source)
{
    if (source && source->close)
        source->close(source);
}

static double time_of(const sonopod_source *source, int64_t sample)
{
    return source->times ? source->times[sample] : source->start + (double)sample * source->step;
}

static int64_t samples_before(const sonopod_source *source, double time)
{
    int64_t low = 0, high = source->samples;
    while (low < high) {
        const int64_t middle = low + (high - low) / 2;
        if (time_of(source, middle) < time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

sonopod_status sonopod_source_range(const sonopod_source *source, double start, double end,
                                    int64_t *first, int64_t *count)
{
    const double rounding = 1e-4 * source->step;
    *first = samples_before(source, start - rounding);
    *count = samples_before(source, end + rounding) - *first;
    if (*count < 1)
        return FAIL(SONOPOD_BAD_INPUT, "no sample lies between %g and %g s; they span %g to %g s",
                    start, end, time_of(source, 0), time_of(source, source->samples - 1));
    return SONOPOD_OK;
}
