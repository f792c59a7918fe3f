#include "modal/sharing.h"

#include <string.h>

#include "modal/dense.h"

sonopod_status sharing_sum(sharing *self, double *values, int64_t count)
{
    TRY(sharing_end(self, SONOPOD_OK));
    team_sum(self->ranks, values, count);
    return SONOPOD_OK;
}

sonopod_status sharing_sum_floats(sharing *self, float *values, int64_t count)
{
    if (team_size(self->ranks) == 1)
        return SONOPOD_OK;
    pool memory = {0};
    double *sums = NEW(&memory, count, double);
    TRY(pool_status(&memory));
    to_double(values, count, sums);
    const sonopod_status status = sharing_sum(self, sums, count);
    to_float(sums, count, 1, values);
    pool_free(&memory);
    return status;
}

sonopod_status sharing_follow(sharing *self, double *values, int64_t count)
{
    if (!sharing_leads(self))
        memset(values, 0, (size_t)count * sizeof *values);
    return sharing_sum(self, values, count);
}

sonopod_status sharing_follow_floats(sharing *self, float *values, int64_t count)
{
    if (!sharing_leads(self))
        memset(values, 0, (size_t)count * sizeof *values);
    return sharing_sum_floats(self, values, count);
}

sonopod_status sharing_end(sharing *self, sonopod_status mine)
{
    if (self->parted)
        return mine;
    const sonopod_status status = team_agree(self->ranks, mine);
    self->parted = status != SONOPOD_OK;
    return status;
}
