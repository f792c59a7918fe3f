#include "fwh/radiator_bodies.h"

#include <string.h>

#include "surface/bodies.h"

/* `all` narrowed to one body, whose sphere lies about its shaft. */
static emitter_bounds bounds_of_body(const emitter_bounds *all, int body, double step)
{
    const sonopod_surface alone = body_alone(all->bodies, body);
    emitter_bounds own = *all;
    own.bodies = NULL;
    const double margin = DISPLACEMENT_MARGIN * step;
    own.motion = all->confined
                     ? alone.motion
                     : motion_between(&alone.motion, all->earliest - margin, all->latest + margin);
    sonopod_surface_extent(&alone, own.middle, &own.radius);
    own.radius += all->confined ? 0 : all->slack;
    return own;
}

/* Widens a sphere, which is a middle and a radius, to hold another. */
static void enclose(const double other[4], double sphere[4])
{
    double towards[3];
    subtract3(other, sphere, towards);
    const double apart = norm3(towards), radius = (apart + sphere[3] + other[3]) / 2;
    if (apart + sphere[3] <= other[3]) {
        memcpy(sphere, other, sizeof(double[4]));
    } else if (apart + other[3] > sphere[3]) {
        add_scaled3(sphere, (radius - sphere[3]) / apart, towards, sphere);
        sphere[3] = radius;
    }
}

sonopod_status create_for_bodies(const green_function *green, const emitter_bounds *bounds,
                                 double step, int64_t observers, const double *observer_xyz,
                                 radiator **created)
{
    const int count = body_count(bounds->bodies);
    emitter_bounds own[MOST_BODIES];
    double swept[4] = {0}, next[4];
    for (int b = 0; b < count; b++) {
        own[b] = bounds_of_body(bounds, b, step);
        sweep_emitters(green, bounds->confined ? bounds : own + b, step, b > 0 ? next : swept);
        if (b > 0)
            enclose(next, swept);
    }
    radiator *first = NULL, **link = &first;
    *created = NULL;
    for (int b = 0; b < count; b++, link = &(*link)->next) {
        own[b].swept = swept;
        const sonopod_status status =
            radiator_create(green, own + b, step, observers, observer_xyz, link);
        if (status) {
            radiator_destroy(first);
            return status;
        }
    }
    *created = first;
    return SONOPOD_OK;
}

/* Copies rows [emitters][size bytes] of those on one body, with `lead` bytes before the first. */
static void *rows_of_body(pool *memory, const emitter_block *all, int body, const void *rows,
                          int64_t size, int64_t lead)
{
    char *copy = rows ? NEW(memory, all->count * size, char) : NULL, *next = copy;
    for (int64_t e = 0; copy && e < all->count; e++)
        if (all->body[e] == body) {
            memcpy(next, (const char *)rows - lead + e * size, (size_t)size);
            next += size;
        }
    return copy ? copy + lead : NULL;
}

/* The rows may have room before them, so the last one need not reach its stride. */
static float *series_of_body(pool *memory, const emitter_block *all, int body, int64_t samples)
{
    float *copy = NEW(memory, 4 * all->count * samples, float), *next = copy;
    for (int64_t c = 0; copy && c < 4 * all->count; c++)
        if (all->body[c / 4] == body) {
            memcpy(next, all->series + c * all->stride, (size_t)samples * sizeof *next);
            next += samples;
        }
    return copy;
}

static sonopod_status add_scattered(radiator_sum *sum, const emitter_block *all, int body,
                                    int64_t count, int thread, emitter_adder add)
{
    pool memory = {0};
    const emitter_block own = {count,
                               rows_of_body(&memory, all, body, all->xyz, sizeof(double[3]), 0),
                               series_of_body(&memory, all, body, sum->samples),
                               sum->samples,
                               all->time,
                               rows_of_body(&memory, all, body, all->start, sizeof(double[4]), 0),
                               rows_of_body(&memory, all, body, all->displacement,
                                            all->displacement_stride * (int64_t)sizeof(float[3]),
                                            DISPLACEMENT_MARGIN * sizeof(float)),
                               .displacement_stride = all->displacement_stride};
    sonopod_status status = pool_status(&memory);
    if (!status)
        status = add(sum, &own, thread);
    pool_free(&memory);
    return status;
}

sonopod_status add_by_bodies(radiator_sum *first, const emitter_block *emitters, int thread,
                             emitter_adder add)
{
    int body = 0;
    for (radiator_sum *sum = first; sum; sum = sum->next, body++) {
        int64_t from = 0, to = 0, count = 0;
        for (int64_t e = 0; e < emitters->count; e++)
            if (emitters->body[e] == body)
                from = count++ ? from : e, to = e + 1;
        const emitter_block run = emitter_slice(emitters, from, count);
        if (count > 0)
            TRY(to - from == count ? add(sum, &run, thread)
                                   : add_scattered(sum, emitters, body, count, thread, add));
    }
    return SONOPOD_OK;
}
