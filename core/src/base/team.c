#include "base/team.h"

#include <string.h>

void team_sum(team ranks, double *values, int64_t count)
{
    if (team_size(ranks) > 1 && count > 0)
        ranks->sum(ranks->context, values, count);
}

void team_sum_threads(team ranks, double *values, int64_t count)
{
    for (int thread = 1; thread < thread_count(); thread++)
        for (int64_t i = 0; i < count; i++)
            values[i] += values[thread * count + i];
    team_sum(ranks, values, count);
}

static int failures_below(team ranks, sonopod_status mine, int rank)
{
    double failures = mine && team_rank(ranks) < rank;
    team_sum(ranks, &failures, 1);
    return (int)failures;
}

sonopod_status team_vote(team ranks, sonopod_status mine)
{
    int first = 0, above = team_size(ranks);
    if (above == 1 || !failures_below(ranks, mine, above))
        return mine;
    while (above - first > 1) {
        const int middle = (first + above) / 2;
        if (failures_below(ranks, mine, middle))
            above = middle;
        else
            first = middle;
    }
    double shared[MESSAGE_SIZE + 1] = {0};
    if (team_rank(ranks) == first) {
        shared[MESSAGE_SIZE] = mine;
        for (int i = 0; sonopod_error()[i]; i++)
            shared[i] = (unsigned char)sonopod_error()[i];
    }
    team_sum(ranks, shared, MESSAGE_SIZE + 1);
    unsigned char message[MESSAGE_SIZE];
    for (int i = 0; i < MESSAGE_SIZE; i++)
        message[i] = (unsigned char)shared[i];
    return FAIL((sonopod_status)shared[MESSAGE_SIZE], "%s", (const char *)message);
}

sonopod_status team_gather(team ranks, const bytes *mine, bytes *all)
{
    const int size = team_size(ranks);
    if (size == 1) {
        TRY(bytes_status(mine));
        put(all, mine->data, mine->size);
        return bytes_status(all);
    }
    pool memory = {0};
    double *shared = NEW(&memory, size, double);
    int64_t *sizes = NEW(&memory, size, int64_t), total = 0;
    memory.failed |= mine->failed;
    sonopod_status status = team_agree(ranks, pool_status(&memory));
    if (!status) {
        shared[ranks->rank] = (double)mine->size;
        team_sum(ranks, shared, size);
        for (int rank = 0; rank < size; rank++)
            total += sizes[rank] = (int64_t)shared[rank];
        uint8_t *space = put_space(all, ranks->rank == 0 ? total : 0);
        status = team_agree(ranks, bytes_status(all));
        if (!status)
            ranks->gather(ranks->context, mine->data, sizes, space);
    }
    pool_free(&memory);
    return status;
}
