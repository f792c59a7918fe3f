#include "fwh/path_plan.h"

#include <complex.h>
#include <string.h>

#include "fwh/terms.h"
#include "sonopod/shape.h"
#include "surface/bodies.h"

enum { TESTED_TIMES = 2 * MOST_STATIONS + 1, MOST_PIECES = 1000 };

#define ALLOWED_ERROR 1e-4 /* of a probe's sound at the highest frequency */
/* Radians that a probe's phase turns by for each radian of direction. Thus a source far smaller
 * than the wavelength has its lobes resolved too. */
#define PROBE_LOBES 4
#define MOST_MACH 0.99

static double fraction(double x)
{
    return x - floor(x);
}

double path_place(const path_plan *self, const double xyz[3], double i, double place[3])
{
    const double time = self->start + i * self->step;
    spline_at(&self->path, time, place);
    for (int k = 0; k < 3; k++)
        place[k] += xyz[k] + self->drift[k] * time;
    return green_travel(&self->green, self->middle, place) / (self->green.medium.c0 * self->step);
}

static int has_arrived(const path_plan *self, const double xyz[3], double emitted, double i)
{
    double place[3];
    return i - path_place(self, xyz, i, place) >= emitted;
}

double path_arrival(const path_plan *self, const double xyz[3], double emitted)
{
    double early = emitted;
    int doublings = 0;
    while (doublings < 44 && !has_arrived(self, xyz, emitted, early + ldexp(1, doublings)))
        doublings++;
    while (doublings-- > 0)
        if (!has_arrived(self, xyz, emitted, early + ldexp(1, doublings)))
            early += ldexp(1, doublings);
    return early;
}

/* At the rows, and halfway between them. */
static sonopod_status check_speed(const spline *path, const double velocity[3],
                                  const sonopod_medium *medium)
{
    const double *t = path->table.time;
    for (int64_t half = 0; half < 2 * path->table.rows - 1; half++) {
        const int64_t row = half / 2;
        const double *y = path->table.values + 3 * row, *s = path->slopes + 3 * row;
        double own[3];
        for (int k = 0; k < 3; k++)
            own[k] = velocity[k] + (half % 2 ? 1.5 * (y[3 + k] - y[k]) / (t[row + 1] - t[row]) -
                                                   (s[k] + s[3 + k]) / 4
                                             : s[k]);
        const double mach = distance3(own, medium->U0) / medium->c0;
        if (!(mach < MOST_MACH))
            return FAIL(SONOPOD_BAD_INPUT,
                        "near %g s the path takes the observers through the air at Mach %.3g; they "
                        "must be subsonic. Its columns are the time in s, and x, y and z in m",
                        t[row], mach);
    }
    return SONOPOD_OK;
}

/* Spread over the faces, the record's times, the images and the span. */
static void place_probes(const sonopod_source *source, const scene *body, image_set images,
                         const sonopod_surface *seen, path_probe *probes)
{
    const double span = is_endless(body) ? 0 : 2 * body->half_span;
    for (int64_t j = 0; j < PATH_PROBES; j++) {
        path_probe *probe = probes + j;
        const double n = (double)j, z = 2 * fraction(n * M_SQRT2) - 1;
        const int64_t face = j * (seen->faces - 1) / (PATH_PROBES - 1);
        const sonopod_motion motion = body_motion(seen, body_of(seen, face));
        memcpy(probe->xyz, seen->centres + 3 * face, sizeof probe->xyz);
        sonopod_motion_carry(
            &motion, 0, source->start + fraction(n * M_E) * (last_time(source) - source->start), 1,
            probe->xyz);
        add_scaled3(probe->xyz, span * (fraction(n * M_LN2) - 0.5), body->line, probe->xyz);
        probe->axis[0] = sqrt(1 - z * z) * cos(n), probe->axis[1] = sqrt(1 - z * z) * sin(n);
        probe->axis[2] = z;
        probe->echo = body->echoes.image + j % body->echoes.count;
        probe->image = images.image + (int64_t)(fraction(n * M_LN10) * (double)images.count);
    }
}

sonopod_status open_path_plan(pool *memory, const sonopod_source *source, const scene *body,
                              const sonopod_fwh_settings *settings, path_plan *self)
{
    const sonopod_medium *medium = &source->medium;
    TRY(check_time_table(settings->observer_path, 3, "the observers' path"));
    TRY(spline_through(memory, settings->observer_path, &self->path));
    TRY(check_speed(&self->path, settings->observer_velocity, medium));

    /* Stations must not sink into the ground. */
    double frame[3], up[3];
    motion_flight(&source->surface->motion, frame);
    unit3(settings->ground_normal, up);
    across3(frame, up, frame);
    subtract3(settings->observer_velocity, frame, self->drift);
    const double top = 0.5 / source->step;
    TRY(green_of_body(memory, &body->surface, medium, frame, top, body->radius, &self->green));
    if (!is_endless(body))
        memset(self->green.line, 0, sizeof self->green.line);
    self->wavenumber = 2 * M_PI * top / medium->c0;
    self->start = source->start, self->step = source->step / 2;

    sonopod_surface seen = *source->surface;
    seen.motion = motion_seen_from(&seen.motion, frame);
    sonopod_observers_centre(&body->surface, self->middle);
    surface_carry(&seen, (source->start + last_time(source)) / 2, self->middle);
    place_probes(source, body, self->green.images, &seen, self->probes);
    return SONOPOD_OK;
}

/* Chebyshev's, with both ends, so that the pieces join. */
void station_times(const path_piece *piece, double *times)
{
    for (int j = 0; j < piece->stations; j++)
        times[j] = (double)piece->first + (double)(piece->last - piece->first) *
                                              (1 - cos(M_PI * j / (piece->stations - 1))) / 2;
}

void station_weights(int stations, const double *times, double i, double *weights)
{
    double sum = 0;
    for (int j = 0; j < stations; j++) {
        const double weight = (j % 2 ? -1 : 1) * (j == 0 || j == stations - 1 ? 0.5 : 1);
        sum += weights[j] = weight / (i == times[j] ? 1e-100 : i - times[j]);
    }
    for (int j = 0; j < stations; j++)
        weights[j] /= sum;
}

typedef double complex probe_sounds[PATH_PROBES];

/* What the observer hears of each at time i, less the delay from the middle. */
static void hear_probes(const path_plan *self, const double xyz[3], double i, probe_sounds heard)
{
    double place[3], echo[3], x[3], normal[3];
    const double direct = path_place(self, xyz, i, place) * self->green.medium.c0 * self->step;
    for (int j = 0; j < PATH_PROBES; j++) {
        const path_probe *probe = self->probes + j;
        image_point(probe->echo, place, echo);
        image_point(probe->image, echo, x);
        subtract3(x, probe->xyz, x);
        const double travel = green_wave_normal(&self->green, x, normal);
        heard[j] = cexp(I * (self->wavenumber * (travel - direct) +
                             PROBE_LOBES * dot3(normal, probe->axis))) /
                   (travel * travel + 1e-30);
    }
}

typedef struct {
    probe_sounds tested[TESTED_TIMES], at_stations[MOST_STATIONS];
} piece_test;

static double tested_time(const path_piece *piece, int index)
{
    return (double)piece->first +
           (double)(piece->last - piece->first) * (index + 0.5) / TESTED_TIMES;
}

static int resolves(const path_plan *self, const double xyz[3], const path_piece *piece,
                    piece_test *test)
{
    double times[MOST_STATIONS] = {0}, weights[MOST_STATIONS];
    station_times(piece, times);
    for (int s = 0; s < piece->stations; s++)
        hear_probes(self, xyz, times[s], test->at_stations[s]);
    for (int t = 0; t < TESTED_TIMES; t++) {
        station_weights(piece->stations, times, tested_time(piece, t), weights);
        for (int j = 0; j < PATH_PROBES; j++) {
            double complex miss = test->tested[t][j];
            for (int s = 0; s < piece->stations; s++)
                miss -= weights[s] * test->at_stations[s][j];
            if (!(cabs(miss) <= ALLOWED_ERROR * cabs(test->tested[t][j])))
                return 0;
        }
    }
    return 1;
}

/* Gives the piece the fewest stations that resolve it, if any number does. */
static int choose_stations(const path_plan *self, const double xyz[3], path_piece *piece,
                           piece_test *test)
{
    static const int choices[] = {2, 3, 4, 6, 8, 11, 14, 18, MOST_STATIONS};
    for (int t = 0; t < TESTED_TIMES; t++)
        hear_probes(self, xyz, tested_time(piece, t), test->tested[t]);
    for (size_t c = 0; c < sizeof choices / sizeof *choices; c++) {
        piece->stations = choices[c];
        if (resolves(self, xyz, piece, test))
            return 1;
    }
    return 0;
}

static sonopod_status divide(pool *memory, const path_plan *self, const sonopod_observer *observer,
                             path_piece *piece, piece_test *test)
{
    for (int pieces = 1; piece;) {
        if (choose_stations(self, observer->xyz, piece, test)) {
            piece = piece->next;
        } else if (piece->last - piece->first == 1) {
            piece->stations = 2; /* one for each of its times */
            piece = piece->next;
        } else if (pieces++ < MOST_PIECES) {
            path_piece *rest = pool_copy(memory, piece, 1, sizeof *piece);
            TRY(pool_status(memory));
            piece->last = rest->first = (piece->first + piece->last) / 2;
            piece->next = rest;
        } else {
            return FAIL(
                SONOPOD_BAD_INPUT,
                "the path of observer '%s' takes over %d pieces to follow up to %g s; smooth "
                "its table, or take a shorter time",
                observer->name, MOST_PIECES, self->start + (double)piece->first * self->step);
        }
    }
    return SONOPOD_OK;
}

sonopod_status divide_piece(pool *memory, const path_plan *self, const sonopod_observer *observer,
                            path_piece *whole)
{
    pool scratch = {0};
    piece_test *test = NEW(&scratch, 1, piece_test);
    const sonopod_status status =
        test ? divide(memory, self, observer, whole, test) : pool_status(&scratch);
    pool_free(&scratch);
    return status;
}
