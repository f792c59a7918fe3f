/* Threads stand in for ranks. */
#pragma once

#include "testing.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_RANKS = 5 };

typedef sonopod_status (*rank_task)(const void *context, const sonopod_ranks *ranks);

typedef struct {
    pthread_barrier_t meeting;
    const void *offers[MOST_RANKS];
} world;

typedef struct {
    sonopod_ranks ranks;
    world *shared;
    rank_task task;
    const void *context;
    sonopod_status status;
    char message[MESSAGE_SIZE];
} member;

static inline void sum_members(void *context, double *values, int64_t count)
{
    const member *self = context;
    double *total = calloc((size_t)count, sizeof(double));
    self->shared->offers[self->ranks.rank] = values;
    pthread_barrier_wait(&self->shared->meeting);
    for (int rank = 0; rank < self->ranks.size; rank++)
        for (int64_t i = 0; i < count; i++)
            total[i] += ((const double *)self->shared->offers[rank])[i];
    pthread_barrier_wait(&self->shared->meeting);
    memcpy(values, total, (size_t)count * sizeof(double));
    free(total);
}

static inline void gather_members(void *context, const void *mine, const int64_t *sizes, void *all)
{
    const member *self = context;
    self->shared->offers[self->ranks.rank] = mine;
    pthread_barrier_wait(&self->shared->meeting);
    char *next = all;
    for (int rank = 0; self->ranks.rank == 0 && rank < self->ranks.size; next += sizes[rank++])
        if (sizes[rank] > 0)
            memcpy(next, self->shared->offers[rank], (size_t)sizes[rank]);
    pthread_barrier_wait(&self->shared->meeting);
}

/* As `exchange` of sonopod_solver. */
static inline void exchange_members(void *context, const void *out, const int64_t *out_sizes,
                                    void *in, const int64_t *in_sizes)
{
    const member *self = context;
    const struct offer {
        const char *data;
        const int64_t *sizes;
    } mine = {out, out_sizes};
    self->shared->offers[self->ranks.rank] = &mine;
    pthread_barrier_wait(&self->shared->meeting);
    char *next = in;
    for (int rank = 0; rank < self->ranks.size; next += in_sizes[rank++]) {
        const struct offer *theirs = self->shared->offers[rank];
        int64_t skipped = 0;
        for (int before = 0; before < self->ranks.rank; before++)
            skipped += theirs->sizes[before];
        if (theirs->sizes[self->ranks.rank] != in_sizes[rank])
            abort(); /* cmocka's assertions work on the main thread only */
        if (in_sizes[rank] > 0)
            memcpy(next, theirs->data + skipped, (size_t)in_sizes[rank]);
    }
    pthread_barrier_wait(&self->shared->meeting);
}

/* For a sonopod_solver whose context begins with a pointer to its sonopod_ranks. */
static inline void sum_flows(void *context, double *values, int64_t count)
{
    sum_members((*(const sonopod_ranks **)context)->context, values, count);
}

static inline void exchange_flows(void *context, const void *out, const int64_t *out_sizes,
                                  void *in, const int64_t *in_sizes)
{
    exchange_members((*(const sonopod_ranks **)context)->context, out, out_sizes, in, in_sizes);
}

static inline void *run_member(void *context)
{
    member *self = context;
    self->status = self->task(self->context, &self->ranks);
    snprintf(self->message, sizeof self->message, "%s", self->status ? sonopod_error() : "");
    return NULL;
}

/* Asserts that all ranks end alike. */
static inline sonopod_status on_ranks(int size, rank_task task, const void *context)
{
    world shared;
    member members[MOST_RANKS];
    pthread_t threads[MOST_RANKS];
    pthread_barrier_init(&shared.meeting, NULL, (unsigned)size);
    for (int rank = 0; rank < size; rank++) {
        members[rank] = (member){{rank, size, &members[rank], sum_members, gather_members},
                                 &shared,
                                 task,
                                 .context = context};
        pthread_create(&threads[rank], NULL, run_member, &members[rank]);
    }
    for (int rank = 0; rank < size; rank++) {
        pthread_join(threads[rank], NULL);
        assert_int_equal(members[rank].status, members[0].status);
        assert_string_equal(members[rank].message, members[0].message);
    }
    pthread_barrier_destroy(&shared.meeting);
    return FAIL(members[0].status, "%s", members[0].message);
}
