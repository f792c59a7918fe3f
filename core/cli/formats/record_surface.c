/* A record's faces, zones and polygons, and its geometry at every sample. */
#include <stdio.h>
#include <string.h>

#include "formats/record_file.h"
#include "sonopod/checks.h"

enum { NAME_SIZE = SONOPOD_MAX_NAME + 2 };

static int read_zone_names(record *self, char (*names)[NAME_SIZE])
{
    const hid_t dataset = H5Dopen2(self->file, "zone_names", H5P_DEFAULT);
    const hid_t type = H5Dget_type(dataset), text = H5Tcopy(H5T_C_S1);
    const int variable = H5Tis_variable_str(type) > 0;
    H5Tset_cset(text, H5Tget_cset(type));
    H5Tset_size(text, variable ? H5T_VARIABLE : NAME_SIZE);
    shape count = {1, {ANY}};
    void *read = read_array(self, "zone_names", text, SONOPOD_MAX_ZONES, &count);
    for (int64_t z = 0; read && z < count.size[0]; z++) {
        char *name = variable ? ((char **)read)[z] : (char *)read + z * NAME_SIZE;
        snprintf(names[z], NAME_SIZE, "%s", name ? name : "");
        if (variable)
            H5free_memory(name);
    }
    self->surface.zones = count.size[0];
    H5Tclose(text);
    H5Tclose(type);
    H5Dclose(dataset);
    return !read;
}

/* Without names, the zones are the numbers that occur, in rising order. */
static int number_zones(record *self, int32_t *zone, char (*names)[NAME_SIZE])
{
    int32_t numbers[SONOPOD_MAX_ZONES] = {zone[0]};
    int count = 1;
    for (int pass = 0; pass < 2; pass++) {
        for (int64_t i = 0; i < self->surface.faces; i++) {
            int z = 0;
            while (z < count && numbers[z] < zone[i])
                z++;
            if (pass == 1) {
                zone[i] = z;
            } else if (z == count || numbers[z] != zone[i]) {
                if (count == SONOPOD_MAX_ZONES)
                    return REFUSE("there are more than %d zones", SONOPOD_MAX_ZONES);
                memmove(numbers + z + 1, numbers + z, (size_t)(count++ - z) * sizeof *numbers);
                numbers[z] = zone[i];
            }
        }
    }
    for (int z = 0; z < count; z++)
        snprintf(names[z], NAME_SIZE, "%d", numbers[z]);
    self->surface.zones = count;
    return 0;
}

static int read_zones(record *self)
{
    const int64_t faces = self->surface.faces;
    int32_t *zone = record_has(self, "zone")
                        ? read_array(self, "zone", H5T_NATIVE_INT32, faces, &(shape){1, {faces}})
                        : record_allocate(self, faces, sizeof *zone);
    char(*names)[NAME_SIZE] = record_allocate(self, SONOPOD_MAX_ZONES, NAME_SIZE);
    const char **pointers = record_allocate(self, SONOPOD_MAX_ZONES, sizeof *pointers);
    if (!zone || !names || !pointers)
        return 1;
    for (int z = 0; z < SONOPOD_MAX_ZONES; z++)
        pointers[z] = names[z];
    self->surface.zone = zone;
    self->surface.zone_names = pointers;
    return record_has(self, "zone_names") ? read_zone_names(self, names)
                                          : number_zones(self, zone, names);
}

static int read_polygons(record *self)
{
    sonopod_surface *surface = &self->surface;
    const int64_t most = 16LL * SONOPOD_MAX_FACES;
    shape points = {2, {ANY, 3}}, offsets = {1, {surface->faces + 1}};
    surface->point_xyz = read_array(self, "points", H5T_NATIVE_DOUBLE, most, &points);
    if (!surface->point_xyz)
        return 1;
    surface->points = points.size[0];
    surface->face_offsets = read_array(self, "face_offsets", H5T_NATIVE_INT64, most, &offsets);
    if (!surface->face_offsets)
        return 1;
    if (surface->face_offsets[surface->faces] < 1)
        return REFUSE("face_offsets must rise");
    surface->face_vertices = read_array(self, "face_vertices", H5T_NATIVE_INT64, most,
                                        &(shape){1, {surface->face_offsets[surface->faces]}});
    return !surface->face_vertices;
}

int read_surface(record *self)
{
    sonopod_surface *surface = &self->surface;
    shape vectors = {2, {ANY, 3}};
    if (!surface->centres) {
        surface->centres =
            read_array(self, "centres", H5T_NATIVE_DOUBLE, SONOPOD_MAX_FACES, &vectors);
        if (!surface->centres)
            return 1;
        surface->faces = vectors.size[0];
        surface->areas = read_array(self, "areas", H5T_NATIVE_DOUBLE, SONOPOD_MAX_FACES, &vectors);
    }
    /* The points are those of the file's first sample. */
    const int has_polygons = record_has(self, "points") && record_has(self, "face_offsets") &&
                             !(self->geometry[0] > 0 && self->first_sample > 0);
    return !surface->areas || read_zones(self) || (has_polygons && read_polygons(self)) ||
           sonopod_surface_check(surface);
}

static sonopod_status read_geometry(void *context, int64_t sample, double *centres, double *areas)
{
    const record *self = context;
    sample += self->first_sample;
    if (read_rows(self, self->geometry[0], 3, sample, 1, centres) ||
        read_rows(self, self->geometry[1], 3, sample, 1, areas))
        return REFUSE("cannot read the record's geometry at sample %lld", (long long)sample);
    int64_t zeros = 0;
    while (zeros < 3 * self->surface.faces && areas[zeros] == 0)
        zeros++;
    if (zeros == 3 * self->surface.faces)
        return REFUSE(
            "the record's 'areas' are zero at %.9g s, as if they were never filled there; "
            "choose a side with --start or --end",
            self->times[sample]);
    return SONOPOD_OK;
}

/* If each sample has its own geometry, the first one that is used becomes the surface's. */
int open_geometry(record *self)
{
    static const char *const names[2] = {"centres", "areas"};
    const hid_t centres = H5Dopen2(self->file, names[0], H5P_DEFAULT),
                space = H5Dget_space(centres);
    shape wanted = {H5Sget_simple_extent_ndims(space), {self->stored_samples, ANY, 3}};
    H5Sclose(space);
    const int failed = wanted.rank == 3 && check_shape(centres, names[0], MAX_SAMPLES, &wanted);
    H5Dclose(centres);
    if (failed || wanted.rank != 3)
        return failed;
    if (record_has(self, "motion"))
        return REFUSE("it has both geometry at every sample and the group 'motion'");
    if (wanted.size[1] < 1 || wanted.size[1] > SONOPOD_MAX_FACES)
        return REFUSE("it has %lld faces; it needs 1 to %d", (long long)wanted.size[1],
                      SONOPOD_MAX_FACES);
    self->surface.faces = wanted.size[1];
    double *first[2];
    for (int i = 0; i < 2; i++) {
        self->geometry[i] = open_cached(self, names[i]);
        first[i] = record_allocate(self, 3 * self->surface.faces, sizeof(double));
        if (!first[i] || check_shape(self->geometry[i], names[i], MAX_SAMPLES, &wanted))
            return 1;
    }
    self->surface.centres = first[0], self->surface.areas = first[1];
    return read_geometry(self, 0, first[0], first[1]);
}

int follow_geometry(record *self)
{
    sonopod_source *source = &self->source;
    if (self->geometry[0] <= 0)
        return 0;
    double *times = record_allocate(self, source->samples, sizeof *times);
    for (int64_t i = 0; times && i < source->samples; i++)
        times[i] = source->times ? source->times[i] : source->start + (double)i * source->step;
    if (!times || sonopod_moving_surface_create(&self->surface, source->samples, times,
                                                read_geometry, self, &self->moving))
        return 1;
    source->surface = sonopod_moving_surface_view(self->moving);
    return 0;
}
