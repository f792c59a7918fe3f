/* What is fixed before the first sample: the layout, this rank's share, and the buffers. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "control/recent.h"
#include "recorder/recorder.h"

enum { SHORTEST_HOP = 16, VOLUME_HOP = 64, PLANNED_WINDOWS = 8, LONGEST_REACH = 20000 };
/* Half as many samples take a quarter more bytes, and more time. */
enum { SHORTEST_ACOUSTIC_HOP = 56 };

#define KEPT (KEPT_PERCENT / 100.0)

/* The whitening weighs what radiates, but observers also receive the near field, which has detail
 * at any frequency. So its wavenumbers reach at least FAR_KR over the radius, and NEAR_KH over
 * `nearest`. They also pass the band's top by a margin. All three are set by hand;
 * docs/validation/recording.md has the errors that they leave. */
#define FAR_KR 1.5
#define NEAR_KH 3
#define TOP_MARGIN 1.1

/* A motion that is neither steady nor known in advance is planned for with this many times its
 * first speed, and at least this Mach number. */
#define SPEED_RESERVE 2
#define LEAST_PLANNED_MACH 0.3
/* At a distance d, a source that passes at a speed v is heard with sidebands that die out as
 * exp(-omega d / v). The band keeps those down to this exponent. */
#define PASSING_DECAY 2
/* In radii: the sphere holds a known path that strays no farther than this. */
#define WIDEST_SWAY 4

/* Of a face's power. Every reader must be able to factor the equivalent sources again, which limits
 * how close together they may be. A reader of waves never does. */
#define NEGLIGIBLE_POWER 1e-10
#define NEGLIGIBLE_UNDER_WAVES 1e-12

#define NEAREST_RADII 0.3 /* the default of `nearest` */

sonopod_settings sonopod_default_settings(void)
{
    return (sonopod_settings){
        .tolerance = 0.1, .field_tolerance = 0.01, .fields = SONOPOD_ALL_FIELDS};
}

sonopod_status check_settings(const sonopod_surface *surface, const sonopod_medium *medium,
                              const sonopod_settings *settings)
{
    TRY(sonopod_surface_validate(surface));
    TRY(sonopod_medium_validate(medium));
    if (!(tip_mach(surface, medium) < 1))
        return FAIL(SONOPOD_BAD_INPUT,
                    "the surface moves through the air at up to Mach %.3g; it must be subsonic",
                    tip_mach(surface, medium));
    if (!(settings->step > 1e-20 && settings->step < 1e20))
        return FAIL(SONOPOD_BAD_INPUT, "the time step is %g s", settings->step);
    if (!(settings->fmax == 0 || settings->fmax * settings->step > 1e-8))
        return FAIL(SONOPOD_BAD_INPUT, "fMax is %g Hz, which is too low for a time step of %g s",
                    settings->fmax, settings->step);
    if (!(settings->tolerance >= 0.001 && settings->tolerance <= 3))
        return FAIL(SONOPOD_BAD_INPUT, "the tolerance is %g dB; it must be from 0.001 to 3",
                    settings->tolerance);
    if (!(settings->field_tolerance >= 1e-5 && settings->field_tolerance <= 0.5))
        return FAIL(SONOPOD_BAD_INPUT, "the field tolerance is %g; it must be from 1e-5 to 0.5",
                    settings->field_tolerance);
    if (!(settings->nearest == 0 || (settings->nearest > 1e-9 && settings->nearest < 1e9)))
        return FAIL(SONOPOD_BAD_INPUT, "nearest is %g m; it must be from 1e-9 to 1e9",
                    settings->nearest);
    if (settings->no_acoustics && !(settings->fields & SONOPOD_ALL_FIELDS))
        return FAIL(SONOPOD_BAD_INPUT, "no field is kept, and FW-H is not possible: %s",
                    settings->no_acoustics);
    return SONOPOD_OK;
}

/* A turning surface's sphere is centred on its axis. A single face still has a size. */
static void find_sphere(const sonopod_surface *surface, layout *shape)
{
    sonopod_observers_centre(surface, shape->middle);
    shape->radius =
        fmax(surface_reach(surface, shape->middle), swept_reach(surface, shape->middle));
    double area = 0;
    for (int64_t i = 0; i < surface->faces; i++)
        area = fmax(area, face_area(surface, i));
    shape->radius = fmax(shape->radius, fmax(0.1 * sqrt(area), 1e-9));
    shape->radius += deformation_reach(surface);
    const double sway = surface_sway(surface, shape->middle);
    shape->radius += sway < WIDEST_SWAY * shape->radius ? sway : 0;
}

static double planned_mach(const sonopod_surface *surface, const sonopod_medium *medium)
{
    const double mach = tip_mach(surface, medium);
    if (!surface->motion.unsteady || surface->motion.knots > 0 ||
        (surface->bodies && surface->bodies->steady))
        return mach;
    return fmin(fmax(SPEED_RESERVE * mach, LEAST_PLANNED_MACH), 1);
}

/* The default goes by a blade's own radius, which is less than that of the sphere that it sweeps.
 */
double planned_nearest(const sonopod_surface *surface, const sonopod_settings *settings)
{
    if (settings->nearest > 0)
        return settings->nearest;
    layout swept = {0};
    find_sphere(surface, &swept);
    double middle[3], radius = 0;
    sonopod_surface_extent(surface, middle, &radius);
    return NEAREST_RADII * (radius > 1e-9 ? fmin(radius, swept.radius) : swept.radius);
}

/* fmax is the observer's. A receding face sends it at a higher frequency, and the near field of one
 * that passes close by is shifted further still. In Hz. */
static double widest_shift(const sonopod_surface *surface, const layout *shape, double fmax)
{
    double flight[3];
    motion_flight(&surface->motion, flight);
    const double passing =
        has_stream(shape, ACOUSTIC) ? surface_top_speed(surface, flight, -INFINITY, INFINITY) : 0;
    return hypot(fmax * planned_mach(surface, &shape->medium),
                 PASSING_DECAY * passing / (2 * M_PI * shape->nearest));
}

/* Needs the medium, the sphere, `nearest` and the streams. */
static sonopod_status set_band(const sonopod_surface *surface, band chosen, layout *shape)
{
    const sonopod_medium *medium = &shape->medium;
    const double step = step_for(chosen.fmax + widest_shift(surface, shape, chosen.fmax));
    shape->step = step > chosen.step * (1 + 1e-6) ? step : chosen.step;
    shape->fmax = chosen.fmax;
    const double slowest = medium->c0 - norm3(medium->U0);
    shape->range =
        (wavenumbers){FAR_KR / shape->radius,
                      fmax(TOP_MARGIN * 2 * M_PI * shape->fmax / slowest, NEAR_KH / shape->nearest),
                      shape->nearest};
    if (has_stream(shape, ACOUSTIC) && sound_reach(shape) > LONGEST_REACH)
        return FAIL(
            SONOPOD_BAD_INPUT,
            "the surface's radius of %g m is %.0f wavelengths at fMax %g Hz; the limit is %.0f",
            shape->radius, KEPT * (double)sound_reach(shape), shape->fmax, KEPT * LONGEST_REACH);
    return SONOPOD_OK;
}

sonopod_status plan_layout(pool *memory, const sonopod_surface *surface,
                           const sonopod_medium *medium, const sonopod_settings *settings,
                           layout *shape)
{
    *shape = (layout){.tolerance = settings->tolerance,
                      .field_tolerance = settings->field_tolerance,
                      .streams = settings->fields & SONOPOD_ALL_FIELDS,
                      .medium = *medium,
                      .surface.motion = surface->motion};
    if (settings->no_acoustics)
        shape->no_acoustics = pool_format(memory, "%s", settings->no_acoustics);
    else
        shape->streams |= SONOPOD_BIT(ACOUSTIC);
    if (settings->labels)
        memcpy(shape->labels, settings->labels, sizeof shape->labels);
    find_sphere(surface, shape);
    shape->nearest = planned_nearest(surface, settings);
    TRY(set_band(surface, first_band(settings), shape));
    return layout_set_surface(memory, surface, settings->duration, shape);
}

sonopod_status take_share(sonopod_recorder *self, const sonopod_surface *surface)
{
    const tiling *tiles = &self->shape.tiles;
    const int rank = team_rank(self->ranks), size = team_size(self->ranks);
    const int64_t first = tiles->count * rank / size, end = tiles->count * (rank + 1) / size;
    const int64_t faces = tiles->offsets[end] - tiles->offsets[first],
                  *mine = tile_faces(tiles, first);
    self->share = (tile_share){first, end - first, tiles->offsets[first], faces};
    self->held.faces = faces;
    self->owned = pool_copy(&self->memory, mine, faces, sizeof(int64_t));
    self->places = NEW(&self->memory, faces, int64_t);
    self->centres = NEW(&self->memory, 3 * faces, double);
    self->areas = NEW(&self->memory, 3 * faces, double);
    TRY(pool_status(&self->memory));
    qsort(self->owned, (size_t)faces, sizeof(int64_t), rising_integers);
    for (int64_t i = 0; i < faces; i++) {
        self->places[i] = (int64_t *)bsearch(mine + i, self->owned, (size_t)faces, sizeof(int64_t),
                                             rising_integers) -
                          self->owned;
        memcpy(self->centres + 3 * i, surface->centres + 3 * mine[i], 3 * sizeof(double));
        memcpy(self->areas + 3 * i, surface->areas + 3 * mine[i], 3 * sizeof(double));
    }
    TRY(foresee_faces(&self->memory, surface, &self->shape));
    return track_expect(self, surface);
}

static sonopod_status find_emitters(void *context, int64_t own_tile, int thread)
{
    (void)thread;
    const sonopod_recorder *self = context;
    const layout *shape = &self->shape;
    const int64_t tile = self->share.first + own_tile;
    pool *memory = &self->factors[own_tile];
    const int64_t *faces = tile_faces(&shape->tiles, tile);
    whitening *emitters = &shape->emitters[tile];
    if (!emitters->pivots) {
        uint16_t *pivots = NEW(memory, emitters->faces, uint16_t);
        TRY(pool_status(memory));
        TRY(whitening_choose(shape->surface.centres, faces, emitters->faces, shape->range,
                             has_waves(shape) ? NEGLIGIBLE_UNDER_WAVES : NEGLIGIBLE_POWER, pivots,
                             &emitters->rank));
        emitters->pivots = pivots;
    }
    return whitening_factor(memory, shape->surface.centres, faces, shape->range, emitters);
}

/* Long windows code best, but they must leave room for the filter within 50 kB a face, and a model
 * that is watched must grow. The acoustic window must also outlast the sound's way across the
 * surface, or the sentinels could not tell how loud it is. A volume has so many cells that memory
 * comes first. */
static int choose_hop(const sonopod_recorder *self, double duration, int id)
{
    const layout *shape = &self->shape;
    if (id == DEFORMATION)
        return leading_stream(self)->hop;
    if (id >= ACOUSTIC && has_waves(shape))
        return WAVE_HOP;
    int hop = id == ACOUSTIC ? (self->filter ? 288 : 448) : (self->filter ? 176 : 256);
    hop = shape->surface.volume ? VOLUME_HOP : hop;
    const int64_t shortest =
        id == ACOUSTIC ? max64(SHORTEST_ACOUSTIC_HOP, 4 * sound_reach(shape)) : SHORTEST_HOP;
    while (duration > 0 && hop * PLANNED_WINDOWS * shape->step > duration && hop / 2 >= shortest)
        hop /= 2;
    return hop;
}

/* The ranks share the blocks as they do the tiles. */
static sonopod_status make_waves(sonopod_recorder *self)
{
    const int64_t blocks = stream_tiles(&self->shape, WAVES), rank = team_rank(self->ranks),
                  size = team_size(self->ranks), first = blocks * rank / size;
    stream *waves = self->streams[ACOUSTIC].waves = &self->streams[WAVES];
    waves->share = (tile_share){first, .count = blocks * (rank + 1) / size - first};
    return stream_init(&self->band_memory, NULL, waves);
}

/* The streams code one at a time, but for rho, which needs p beside it. */
static sonopod_status make_streams(sonopod_recorder *self)
{
    int64_t room[STREAMS] = {0};
    if (has_waves(&self->shape)) {
        TRY(make_waves(self));
        room[WAVES] = stream_frame_room(&self->streams[WAVES]);
    }
    for (int s = 0; s < STREAMS; s++)
        if (has_stream(&self->shape, s)) {
            TRY(stream_init(&self->band_memory, self->offset + self->columns[s],
                            &self->streams[s]));
            if (uses_face_axes(&self->shape, s))
                self->streams[s].axes = NEW(&self->band_memory, self->share.count, face_axes);
            room[s] = stream_frame_room(&self->streams[s]);
            if (s < SONOPOD_FIELDS)
                self->modes[s] = field_modes_create(&self->band_memory, &self->streams[s],
                                                    self->zero + self->columns[s],
                                                    self->offset + self->columns[s]);
        }
    float *shared =
        NEW(&self->band_memory,
            max64(room[SONOPOD_P] + room[SONOPOD_RHO],
                  max64(room[SONOPOD_U], max64(room[ACOUSTIC], room[DEFORMATION] + room[WAVES]))),
            float);
    TRY(pool_status(&self->band_memory));
    for (int s = 0; s < STREAMS; s++)
        self->streams[s].coefficients = shared + (s == SONOPOD_RHO ? room[SONOPOD_P] : 0);
    return SONOPOD_OK;
}

static sonopod_status set_up_alone(sonopod_recorder *self, const int64_t *hops)
{
    layout *shape = &self->shape;
    self->factors = NEW(&self->band_memory, self->share.count, pool);
    TRY(pool_status(&self->band_memory));
    TRY(parallel_for(is_whitened(shape) ? self->share.count : 0, find_emitters, self));
    for (int s = 0; s < STREAMS; s++) {
        stream *next = &self->streams[s];
        *next = (stream){.shape = shape,
                         .ranks = self->ranks,
                         .share = self->share,
                         .id = s,
                         .hop = hops ? (int)hops[s] : choose_hop(self, self->settings.duration, s)};
        self->columns[s + 1] =
            self->columns[s] + has_stream(shape, s) * self->share.faces * stream_components(s);
    }
    self->channels = self->columns[STREAMS] + SONOPOD_FIELDS;
    /* A moving surface may begin to deform. */
    const int64_t room = self->channels + (sonopod_surface_moves(&shape->surface)
                                               ? self->share.faces * stream_components(DEFORMATION)
                                               : 0);
    self->zero = NEW(&self->band_memory, room, double);
    self->offset = NEW(&self->band_memory, room, double);
    self->energies = NEW(&self->band_memory,
                         (self->share.faces / PART_FACES + 1) * MOST_ROWS * SONOPOD_FIELDS, double);
    TRY(pool_status(&self->band_memory));
    TRY(make_streams(self));
    self->far_field = (sentinels){.centres = self->centres,
                                  .zero = self->zero + self->columns[ACOUSTIC],
                                  .deformation = &self->streams[DEFORMATION],
                                  .deformation_zero = self->zero + self->columns[DEFORMATION]};
    return has_stream(shape, ACOUSTIC)
               ? sentinels_init(&self->band_memory, shape, self->streams[ACOUSTIC].hop,
                                hops != NULL, &self->far_field)
               : SONOPOD_OK;
}

static void count_needs(sonopod_recorder *self)
{
    int64_t held = resampler_bytes(self->channels, self->filter), passing = 0, emitters = 0;
    for (int s = 0; s < STREAMS; s++)
        if (has_stream(&self->shape, s)) {
            held += stream_held_bytes(&self->streams[s]);
            held += self->modes[s] ? field_modes_bytes(&self->streams[s]) : 0;
            held += s == DEFORMATION ? recent_bytes(&self->streams[s]) : 0;
            for (int64_t t = 0; self->streams[s].axes && t < self->share.count; t++)
                held += face_axes_bytes(tile_size(&self->shape.tiles, self->share.first + t));
            passing = max64(passing, (1 + keeps_exact(&self->streams[s])) *
                                         stream_frame_bytes(&self->streams[s]));
        }
    for (int64_t t = 0; has_stream(&self->shape, ACOUSTIC) && t < self->share.count; t++) {
        const whitening *own = stream_whitening(&self->streams[ACOUSTIC], t);
        held += own ? own->rank * (own->faces + own->rank) * (int64_t)sizeof(float) : 0;
        emitters += self->streams[ACOUSTIC].bases[t].size / 4;
    }
    double sums[2] = {(double)(held + passing), (double)emitters};
    team_sum(self->ranks, sums, 2);
    /* Tiles are alike, so the busiest rank has its number of them times their mean. */
    const int64_t tiles = self->shape.tiles.count, size = team_size(self->ranks),
                  most = (tiles + size - 1) / size;
    self->most_memory = (int64_t)(sums[0] * (double)most / (double)tiles);
    /* Every rank has the sentinels' signals, and in a save a copy and a window's error too. */
    const pressure_history *heard = &self->far_field.history;
    self->most_memory +=
        (2 * history_size(heard) + history_signals_size(heard)) * (int64_t)sizeof(double);
    self->emitters = (int64_t)sums[1];
}

sonopod_status set_up(sonopod_recorder *self, double step, const int64_t *hops)
{
    self->state.totals.time = -INFINITY;
    self->filter = self->shape.step > step * (1 + 1e-6);
    TRY(team_agree(self->ranks, set_up_alone(self, hops)));
    count_needs(self);
    return resampler_create(self->channels, self->shape.step, self->filter, self->ranks,
                            &self->to_uniform);
}

void tear_down(sonopod_recorder *self)
{
    for (int s = 0; s < STREAMS; s++)
        stream_free(&self->streams[s]);
    for (int64_t t = 0; self->streams[ACOUSTIC].axes && t < self->share.count; t++)
        pool_free(&self->streams[ACOUSTIC].axes[t].memory);
    for (int64_t t = 0; self->factors && t < self->share.count; t++)
        pool_free(&self->factors[t]);
    resampler_destroy(self->to_uniform);
    sentinels_free(&self->far_field);
    pool_free(&self->band_memory);
    const size_t first = offsetof(sonopod_recorder, band_memory);
    memset((char *)self + first, 0, sizeof *self - first);
}

/* The tiles stay, so that each rank goes on pushing the same faces. */
sonopod_status change_band(sonopod_recorder *self, band chosen)
{
    layout *shape = &self->shape;
    tear_down(self);
    track_restart(self);
    for (int64_t t = 0; t < shape->tiles.count; t++)
        shape->emitters[t] = (whitening){.faces = tile_size(&shape->tiles, t)};
    TRY(set_band(&shape->surface, chosen, shape));
    const green_function green = layout_green(shape);
    plan_set_band(&shape->waves, &green, shape->step);
    return set_up(self, chosen.step, NULL);
}
