/* PSU-WOPWOP's patch and loading files, format 1.0: unstructured, face-centred, single precision.
 * The medium is at rest in them, so in a mean flow the surface flies against it. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "cli.h"
#include "formats/wopwop_zones.h"
#include "formats/writers.h"
#include "sonopod/fail.h"

enum { MAGIC = 42, PATCH = 1, LOADING = 2, NAME_BYTES = 32, COMMENT_BYTES = 1024 };
enum { UNSTRUCTURED = 2, FACE_CENTRED = 2, SINGLE = 1, GROUND_FIXED = 1 };
enum { CONSTANT = 1, APERIODIC = 3 };
enum { PRESSURE = 1, FLOW = 3, FLOW_VALUES = 5 };
enum { VALUES_AT_ONCE = 1 << 18, FEWEST_TIMES = 8 };

#define PUT_INTEGERS(file, ...)                                                                    \
    fwrite((const int32_t[]){__VA_ARGS__}, sizeof((const int32_t[]){__VA_ARGS__}), 1, file)

typedef struct {
    sonopod_source *source;
    wopwop_zones zones;
    int64_t block;                  /* times that are read at once */
    double *fields[SONOPOD_FIELDS]; /* [block][faces][components], if needed and held */
    float *row;                     /* a zone's values at one time */
} hand_over;

/* In ASCII, and filled up with blanks. */
static void put_text(FILE *file, const char *text, int length)
{
    for (int i = 0; i < length; i++) {
        const unsigned char letter = *text ? *text++ : ' ';
        fputc(letter < 128 ? letter : '?', file);
    }
}

static void put_comment(FILE *file)
{
    char text[COMMENT_BYTES];
    snprintf(text, sizeof text,
             "Written by sonopod %s, in SI units, in the frame of the medium at rest",
             sonopod_version());
    put_text(file, text, COMMENT_BYTES);
}

/* All x, then all y and all z. Returns the end. */
static float *by_axis(const double *vectors, const int64_t *chosen, int64_t count,
                      const double shift[3], float *row)
{
    for (int k = 0; k < 3; k++)
        for (int64_t i = 0; i < count; i++)
            *row++ = (float)(vectors[3 * chosen[i] + k] + shift[k]);
    return row;
}

static sonopod_status put_patch(const hand_over *self, FILE *file)
{
    const sonopod_source *source = self->source;
    const wopwop_zones *zones = &self->zones;
    const double *flow = source->medium.U0, none[3] = {0};
    const int moves =
        sonopod_surface_moves(source->surface) || flow[0] != 0 || flow[1] != 0 || flow[2] != 0;
    PUT_INTEGERS(file, MAGIC, 1, 0);
    put_text(file, "Pa", NAME_BYTES);
    put_comment(file);
    PUT_INTEGERS(file, PATCH, zones->count, UNSTRUCTURED, moves ? APERIODIC : CONSTANT,
                 FACE_CENTRED, SINGLE, 0, 0);
    for (const wopwop_zone *zone = zones->zone; zone < zones->zone + zones->count; zone++) {
        put_text(file, zone->name, NAME_BYTES);
        if (moves)
            PUT_INTEGERS(file, (int32_t)source->samples);
        PUT_INTEGERS(file, (int32_t)zone->nodes, (int32_t)zone->faces);
        fwrite(zone->cells, sizeof *zone->cells, (size_t)zone->cell_values, file);
    }
    for (int64_t i = 0; i < (moves ? source->samples : 1) && !ferror(file); i++) {
        const double since = (double)i * source->step,
                     flown[3] = {-flow[0] * since, -flow[1] * since, -flow[2] * since};
        const sonopod_status status = wopwop_zones_place(zones, source->start + since);
        if (status)
            return status;
        for (const wopwop_zone *zone = zones->zone; zone < zones->zone + zones->count; zone++) {
            self->row[0] = (float)since;
            float *end = by_axis(zones->points, zone->node, zone->nodes, flown, self->row + moves);
            end = by_axis(zones->areas, zone->face, zone->faces, none, end);
            fwrite(self->row, sizeof *end, (size_t)(end - self->row), file);
        }
    }
    return SONOPOD_OK;
}

/* Of the block's time `slot`: the density and the momentum unless it is a wall, then the pressure.
 * Returns the end. */
static float *loading_of(const hand_over *self, const wopwop_zone *zone, int64_t slot, float *row)
{
    const sonopod_medium medium = self->source->medium;
    const int64_t first = slot * self->source->surface->faces, count = zone->faces;
    const double *p = self->fields[SONOPOD_P], *u = self->fields[SONOPOD_U],
                 *rho = self->fields[SONOPOD_RHO], per_pascal = 1 / (medium.c0 * medium.c0);
    float *pressure = u ? row + (FLOW_VALUES - 1) * count : row;
    for (int64_t i = 0; i < count; i++) {
        const int64_t at = first + zone->face[i];
        pressure[i] = (float)(p[at] - medium.p0);
        if (!u)
            continue;
        const double density = rho ? rho[at] : medium.rho0 + (p[at] - medium.p0) * per_pascal;
        row[i] = (float)density;
        for (int k = 0; k < 3; k++)
            row[(1 + k) * count + i] = (float)(density * (u[3 * at + k] - medium.U0[k]));
    }
    return pressure + count;
}

static sonopod_status put_loading(const hand_over *self, FILE *file)
{
    sonopod_source *source = self->source;
    const wopwop_zones *zones = &self->zones;
    PUT_INTEGERS(file, MAGIC, 1, 0);
    put_comment(file);
    PUT_INTEGERS(file, LOADING, zones->count, UNSTRUCTURED, APERIODIC, FACE_CENTRED,
                 source->surface->solid ? PRESSURE : FLOW, GROUND_FIXED, SINGLE, 0, 0,
                 zones->count);
    for (int z = 0; z < zones->count; z++)
        PUT_INTEGERS(file, 1 + z);
    for (const wopwop_zone *zone = zones->zone; zone < zones->zone + zones->count; zone++) {
        put_text(file, zone->name, NAME_BYTES);
        PUT_INTEGERS(file, (int32_t)source->samples, (int32_t)zone->faces);
    }
    for (int64_t i = 0; i < source->samples && !ferror(file); i++) {
        const int64_t slot = i % self->block, left = source->samples - i;
        for (sonopod_field field = 0; slot == 0 && field < SONOPOD_FIELDS; field++) {
            double *values = self->fields[field];
            const sonopod_status status =
                values ? source->read(source, field, i, left < self->block ? left : self->block,
                                      values)
                       : SONOPOD_OK;
            if (status)
                return status;
        }
        for (const wopwop_zone *zone = zones->zone; zone < zones->zone + zones->count; zone++) {
            self->row[0] = (float)((double)i * source->step);
            const float *end = loading_of(self, zone, slot, self->row + 1);
            fwrite(self->row, sizeof *end, (size_t)(end - self->row), file);
        }
        show_progress("times", (double)(i + 1) / (double)source->samples);
    }
    return SONOPOD_OK;
}

static sonopod_status write_file(const hand_over *self, const char *folder, const char *name,
                                 sonopod_status (*put)(const hand_over *, FILE *))
{
    char path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "wb");
    const sonopod_status status = file ? put(self, file) : SONOPOD_OK;
    const sonopod_status closed = finish_file(file, path);
    return status ? status : closed;
}

/* Returns whether there was room. */
static int allocate(hand_over *self)
{
    const sonopod_surface *surface = self->source->surface;
    int64_t longest = 0;
    for (int z = 0; z < self->zones.count; z++) {
        const int64_t own = 3 * self->zones.zone[z].nodes + FLOW_VALUES * self->zones.zone[z].faces;
        longest = own > longest ? own : longest;
    }
    self->block = FEWEST_TIMES + VALUES_AT_ONCE / surface->faces;
    self->row = calloc((size_t)longest + 1, sizeof(float));
    int ready = self->row != NULL;
    for (sonopod_field field = 0; field < (surface->solid ? 1 : SONOPOD_FIELDS); field++)
        if (field == SONOPOD_P || self->source->fields & SONOPOD_BIT(field)) {
            self->fields[field] = calloc((size_t)(self->block * surface->faces),
                                         SONOPOD_COMPONENTS(field) * sizeof(double));
            ready &= self->fields[field] != NULL;
        }
    return ready;
}

sonopod_status write_wopwop(const char *folder, sonopod_source *source)
{
    hand_over self = {.source = source};
    sonopod_status status = wopwop_zones_create(source->surface, &self.zones);
    if (!status && !allocate(&self))
        status = sonopod_fail(SONOPOD_NO_MEMORY, "out of memory");
    if (!status)
        status = write_file(&self, folder, "patch.dat", put_patch);
    if (!status)
        status = write_file(&self, folder, "loading.dat", put_loading);
    for (sonopod_field field = 0; field < SONOPOD_FIELDS; field++)
        free(self.fields[field]);
    free(self.row);
    wopwop_zones_free(&self.zones);
    return status;
}
