#include "surface/body_search.h"

#include <string.h>

#include "surface/path.h"
#include "surface/rigid_fit.h"

enum {
    SAMPLED = 384,     /* faces of a body, and as many of those that it fits worst */
    TRIALS = 24,       /* triples of faces, from the best of which a body is grown */
    NEIGHBOURS = 12,   /* of the faces drawn, the nearest completes every other triple */
    REFITS = 4,        /* after each, the faces choose their body again */
    FEW_BODIES = 4,    /* need not have FACES_PER_BODY */
    FACES_PER_BODY = 8 /* in the mean: each body costs a path */
};

/* A body takes the faces that it fits this well, in shares of the misfit of one body for all. */
static const double TOLERANCES[] = {1 / 8.0, 1 / 32.0, 1 / 128.0};
/* What bends smoothly fits n pieces about n^2 times as well as one. Bodies must do better. */
#define GAIN 4

typedef struct {
    const double *was, *is;
    double origin[3];
    int64_t *members, size; /* the faces of the body that is being split */
    int64_t sample[2 * SAMPLED], sampled;
    int count;
    pose motions[MOST_BODIES];
    uint64_t dice;
} search;

static int64_t draw(search *self, int64_t count)
{
    self->dice = self->dice * 6364136223846793005U + 1442695040888963407U;
    return (int64_t)(self->dice >> 33) % count;
}

static pose fit(const search *self, const int64_t *faces, int64_t count)
{
    face_moments sums = {0};
    for (const int64_t *face = faces; face < faces + count; face++)
        moments_add(&sums, self->origin, self->was + DEFORMATION_VALUES * *face,
                    self->is + DEFORMATION_VALUES * *face);
    sonopod_knot knot = {.turn = {1}};
    moments_fit(sums, &knot);
    sonopod_motion about = {0};
    memcpy(about.origin, self->origin, sizeof about.origin);
    return pose_of_knot(&about, &knot, &(twist){0});
}

static double misfit(const search *self, const pose *motion, int64_t face)
{
    const double *was = self->was + DEFORMATION_VALUES * face;
    double change[DEFORMATION_VALUES];
    to_fixed_frame(motion, was, change);
    to_fixed_axes(motion, was + 3, change + 3);
    for (int k = 0; k < DEFORMATION_VALUES; k++)
        change[k] -= self->is[DEFORMATION_VALUES * face + k];
    return sqrt(squared_change(change, norm3(was + 3)));
}

/* The motion that fits a face best, other than number `without`. */
static int choose(const search *self, int64_t face, int without, double *least)
{
    int chosen = 0;
    *least = INFINITY;
    for (int m = 0; m < self->count; m++) {
        const double error = m == without ? INFINITY : misfit(self, self->motions + m, face);
        if (error < *least)
            *least = error, chosen = m;
    }
    return chosen;
}

static double worst_misfit(const search *self, const int64_t *faces, int64_t count, int without)
{
    double worst = 0, error = 0;
    for (int64_t i = 0; i < count; i++) {
        choose(self, faces[i], without, &error);
        worst = fmax(worst, error);
    }
    return worst;
}

/* Adds an even share of the members that the first motion misses by `least` or more. */
static void take_sample(search *self, double least)
{
    int64_t count = 0;
    for (int64_t i = 0; i < self->size; i++)
        count += misfit(self, self->motions, self->members[i]) >= least;
    for (int64_t i = 0, seen = 0, taken = 0; i < self->size && taken < SAMPLED; i++)
        if (misfit(self, self->motions, self->members[i]) >= least &&
            seen++ * SAMPLED >= taken * count)
            self->sample[self->sampled++] = self->members[i], taken++;
}

/* Brings the faces that a motion fits to the front. Returns their number. */
static int64_t gather(const search *self, const pose *motion, double tolerance, int64_t *faces,
                      int64_t count)
{
    int64_t found = 0;
    for (int64_t i = 0; i < count; i++)
        if (misfit(self, motion, faces[i]) <= tolerance) {
            const int64_t face = faces[i];
            faces[i] = faces[found], faces[found++] = face;
        }
    return found;
}

static int64_t draw_partner(search *self, int64_t face, int tries, const int64_t *faces,
                            int64_t count)
{
    int64_t nearest = face;
    double least = INFINITY;
    for (int i = 0; i < tries; i++) {
        const int64_t other = faces[draw(self, count)];
        const double apart = distance3(self->was + DEFORMATION_VALUES * face,
                                       self->was + DEFORMATION_VALUES * other);
        if (other != face && apart < least)
            least = apart, nearest = other;
    }
    return nearest;
}

/* Random sample consensus (Fischler and Bolles 1981). The last trial is for a lone face. */
static pose likeliest_motion(search *self, double tolerance, const int64_t *faces, int64_t count)
{
    pose best = {0};
    double highest = -1;
    for (int trial = 0; trial <= TRIALS; trial++) {
        int64_t triple[3] = {faces[draw(self, count)]};
        for (int i = 1; i < 3; i++)
            triple[i] = draw_partner(self, *triple, trial % 2 ? NEIGHBOURS : 1, faces, count);
        const pose motion = fit(self, triple, trial < TRIALS ? 3 : 1);
        double score = 0;
        for (int64_t i = 0; i < count; i++)
            score += fmax(0, 1 - misfit(self, &motion, faces[i]) / tolerance);
        if (score > highest)
            highest = score, best = motion;
    }
    return best;
}

/* Whether at most `most` motions fit the whole sample. */
static int cover(search *self, double tolerance, int most)
{
    int64_t *left = self->sample, count = self->sampled;
    for (self->count = 0; count > 0 && self->count < most; self->count++) {
        pose *motion = self->motions + self->count;
        *motion = likeliest_motion(self, tolerance, left, count);
        int64_t found = gather(self, motion, tolerance, left, count);
        for (int pass = 0; pass < REFITS && found > 0; pass++) {
            *motion = fit(self, left, found);
            found = gather(self, motion, tolerance, left, count);
        }
        if (found == 0)
            return 0;
        left += found, count -= found;
    }
    return count == 0;
}

static void refit(search *self)
{
    int chosen[2 * SAMPLED];
    for (int64_t i = 0; i < self->sampled; i++)
        chosen[i] = choose(self, self->sample[i], -1, &(double){0});
    for (int m = 0; m < self->count; m++) {
        int64_t faces[2 * SAMPLED], count = 0;
        for (int64_t i = 0; i < self->sampled; i++)
            if (chosen[i] == m)
                faces[count++] = self->sample[i];
        self->motions[m] = count > 0 ? fit(self, faces, count) : self->motions[m];
    }
}

/* Near a shaft, faces fit several motions at first, and one body may be found twice. */
static double settle(search *self, double rounding)
{
    for (int pass = 0; pass < REFITS; pass++)
        refit(self);
    const double worst = worst_misfit(self, self->sample, self->sampled, -1);
    for (int m = self->count - 1; m >= 0; m--)
        if (worst_misfit(self, self->sample, self->sampled, m) <= fmax(2 * worst, rounding))
            self->motions[m] = self->motions[--self->count];
    refit(self);
    return worst_misfit(self, self->sample, self->sampled, -1);
}

/* Whether the members are from two to `most` bodies, whose motions it then leaves. */
static int find_motions(search *self, double rounding, int most)
{
    self->count = 1;
    *self->motions = fit(self, self->members, self->size);
    const double whole = worst_misfit(self, self->members, self->size, -1);
    if (!(whole > rounding))
        return 0;
    self->sampled = 0;
    take_sample(self, 0);
    take_sample(self, whole / 4);
    for (size_t i = 0; i < sizeof TOLERANCES / sizeof *TOLERANCES; i++) {
        if (!cover(self, TOLERANCES[i] * whole, MOST_BODIES))
            return 0;
        const double left = settle(self, rounding);
        if (self->count > 1 && self->count <= most &&
            GAIN * left * self->count * self->count <= whole)
            return 1;
    }
    return 0;
}

/* The first face's motion keeps the body's number. Returns whether there were several. */
static int split(search *self, int64_t faces, int body, double rounding, body_list *list)
{
    self->size = 0;
    for (int64_t i = 0; i < faces; i++)
        if (list->of_face[i] == body)
            self->members[self->size++] = i;
    if (self->size < 2)
        return 0;
    memcpy(self->origin, self->was + DEFORMATION_VALUES * *self->members, sizeof self->origin);
    const int before = list->count;
    const int64_t most =
        min64(MOST_BODIES - before + 1, max64(FEW_BODIES, self->size / FACES_PER_BODY));
    if (!find_motions(self, rounding, (int)most))
        return 0;
    int numbers[MOST_BODIES];
    memset(numbers, -1, sizeof numbers);
    for (int64_t i = 0; i < self->size; i++) {
        int *number = numbers + choose(self, self->members[i], -1, &(double){0});
        if (*number < 0 && i > 0)
            list->parents[ *number = list->count++] = body;
        *number = i == 0 ? body : *number;
        list->of_face[self->members[i]] = *number;
    }
    return list->count > before;
}

sonopod_status split_bodies(int64_t faces, const double *was, const double *is, double rounding,
                            body_list *list)
{
    pool memory = {0};
    search self = {was, is, .members = NEW(&memory, faces, int64_t), .dice = 1};
    TRY(pool_status(&memory));
    for (int body = 0; body < list->count;)
        body += !split(&self, faces, body, rounding, list);
    pool_free(&memory);
    return SONOPOD_OK;
}
