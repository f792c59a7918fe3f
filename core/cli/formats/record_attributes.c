/* What a record says of its medium, its motion and its symmetry. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "formats/record_file.h"

/* The reason for which `reconstruct` has barred the record from FW-H, if it has. */
static void read_refusal(record *self)
{
    if (H5Aexists(self->file, "no_acoustics") <= 0)
        return;
    const hid_t attribute = H5Aopen(self->file, "no_acoustics", H5P_DEFAULT);
    const hid_t type = H5Aget_type(attribute), space = H5Aget_space(attribute);
    char *text = NULL;
    if (H5Tis_variable_str(type) > 0 && H5Sget_simple_extent_npoints(space) == 1)
        H5Aread(attribute, type, (void *)&text);
    snprintf(self->stored_refusal, sizeof self->stored_refusal, "%s",
             text ? text : "the record has the attribute 'no_acoustics'");
    self->source.no_acoustics = self->stored_refusal;
    H5free_memory(text);
    H5Sclose(space);
    H5Tclose(type);
    H5Aclose(attribute);
}

static sonopod_status read_ambient(const record *self, const char *name, double given,
                                   double *value)
{
    *value = given;
    if (read_attribute(self, ".", name, 1, value))
        return SONOPOD_BAD_FILE;
    if (isnan(*value))
        return REFUSE("there is no attribute '%s'; give --%s", name, name);
    if (fabs(*value - given) > 1e-6 * fabs(*value))
        return REFUSE("its %s is %g, which --%s %g contradicts", name, *value, name, given);
    return SONOPOD_OK;
}

static int read_mirrors(record *self)
{
    sonopod_symmetry *symmetry = &self->surface.symmetry;
    shape rows = {2, {ANY, sizeof(sonopod_mirror) / sizeof(double)}};
    const void *planes = read_array(self, "mirrors", H5T_NATIVE_DOUBLE, SONOPOD_MAX_MIRRORS, &rows);
    symmetry->mirrors = planes ? rows.size[0] : 0;
    if (planes)
        memcpy(symmetry->mirror, planes, (size_t)symmetry->mirrors * sizeof(sonopod_mirror));
    return !planes;
}

static int read_symmetry(record *self)
{
    sonopod_symmetry *symmetry = &self->surface.symmetry;
    double axis[6] = {0}, copies = 0;
    if (read_attribute(self, ".", "extrusion", 3, symmetry->extrusion) ||
        read_attribute(self, ".", "span", 3, symmetry->span) ||
        read_attribute(self, ".", "axis", 6, axis) ||
        read_attribute(self, ".", "copies", 1, &copies) ||
        read_attribute(self, ".", "wedge", 1, &symmetry->wedge))
        return 1;
    if (!(copies >= 0 && copies <= SONOPOD_MAX_COPIES && copies == floor(copies)))
        return REFUSE("the attribute 'copies' is %g; it must be a whole number up to %d", copies,
                      SONOPOD_MAX_COPIES);
    symmetry->copies = (int64_t)copies;
    memcpy(symmetry->axis_point, axis, sizeof symmetry->axis_point);
    memcpy(symmetry->axis, axis + 3, sizeof symmetry->axis);
    return record_has(self, "mirrors") && read_mirrors(self);
}

int read_attributes(record *self, const input_options *options)
{
    sonopod_medium *medium = &self->source.medium;
    sonopod_motion *motion = &self->surface.motion;
    double solid = 0, volume = 0;
    const int failed = read_ambient(self, "c0", options->c0, &medium->c0) ||
                       read_ambient(self, "rho0", options->rho0, &medium->rho0) ||
                       read_ambient(self, "p0", options->p0, &medium->p0) ||
                       read_attribute(self, ".", "U0", 3, medium->U0) ||
                       read_attribute(self, ".", "solid", 1, &solid) ||
                       read_attribute(self, ".", "volume", 1, &volume) ||
                       read_attribute(self, "motion", "origin", 3, motion->origin) ||
                       read_attribute(self, "motion", "omega", 3, motion->omega) ||
                       read_attribute(self, "motion", "velocity", 3, motion->velocity) ||
                       read_symmetry(self);
    self->surface.solid = solid != 0;
    self->surface.volume = volume != 0;
    read_refusal(self);
    return failed || sonopod_medium_validate(medium);
}
