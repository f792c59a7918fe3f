#include "formats/record_reader.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "formats/record_file.h"
#include "sonopod/checks.h"

/* Times that differ from a uniform grid by no more than their own rounding count as uniform. */
static void set_times(sonopod_source *source, const double *times, int64_t count)
{
    source->samples = count;
    source->start = times[0];
    source->step = count > 1 ? (times[count - 1] - times[0]) / (double)(count - 1) : source->step;
    double longest = source->step, deviation = 0;
    int single = 1;
    for (int64_t i = 1; i < count; i++) {
        longest = fmax(longest, times[i] - times[i - 1]);
        deviation = fmax(deviation, fabs(times[i] - times[0] - (double)i * source->step));
        single &= times[i] == (float)times[i];
    }
    const double latest = fmax(fabs(times[0]), fabs(times[count - 1]));
    const double rounding = fmin(latest * (single ? FLT_EPSILON : 1e-14), 0.1 * source->step);
    source->times = deviation > 1e-6 * source->step + rounding ? times : NULL;
    source->fmax = sonopod_resolved_frequency(source->times ? longest : source->step);
}

static int read_times(record *self, const time_range *range)
{
    shape count = {1, {ANY}};
    const double *times = read_array(self, "time", H5T_NATIVE_DOUBLE, MAX_SAMPLES, &count);
    if (!times)
        return 1;
    self->times = times;
    self->stored_samples = count.size[0];
    int64_t written = count.size[0];
    while (written > 1 && times[written - 1] == 0 && times[written - 2] >= 0)
        written--;
    const double last = times[written - 1];
    if (written < count.size[0] && !(written > 1 && range->end <= last + 1e-9 * fabs(last)))
        return REFUSE("the times must rise, but are zero from sample %lld on, as if the file was "
                      "never filled; --end %.15g takes the samples before",
                      (long long)written, last);
    for (int64_t i = 0; i < written; i++)
        if (!(fabs(times[i]) < 1e15) || (i > 0 && !(times[i] - times[i - 1] > 1e-30)))
            return REFUSE("the times must rise, but sample %lld is at %.15g s", (long long)i,
                          times[i]);
    self->source.step = 1;
    set_times(&self->source, times, written);
    int64_t kept = 0;
    if (sonopod_source_range(&self->source, range->start, range->end, &self->first_sample, &kept))
        return 1;
    set_times(&self->source, times + self->first_sample, kept);
    return 0;
}

static int open_fields(record *self)
{
    for (sonopod_field field = 0; field < SONOPOD_FIELDS; field++) {
        const char *name = sonopod_field_name(field);
        if (field != SONOPOD_P && !record_has(self, name))
            continue;
        shape wanted = {field == SONOPOD_U ? 3 : 2, {self->stored_samples, self->surface.faces, 3}};
        self->fields[field] = open_cached(self, name);
        if (check_shape(self->fields[field], name, MAX_SAMPLES, &wanted))
            return 1;
        self->source.fields |= SONOPOD_BIT(field);
    }
    if (!self->surface.solid && !(self->source.fields & SONOPOD_BIT(SONOPOD_U)))
        self->source.no_acoustics = "the record has no dataset 'U', which a porous surface needs; "
                                    "a wall needs the attribute solid = 1";
    else if (sonopod_surface_faces_inward(&self->surface))
        self->source.no_acoustics = "the record's 'areas' point into the closed wall, as those of "
                                    "OpenFOAM's patches do; negate them";
    return 0;
}

/* Finds a stretch of the file that was never written, at the cost of two values a sample. */
static sonopod_status check_written(const record *self, sonopod_field field, int64_t first,
                                    int64_t count, const double *values)
{
    const int64_t faces = self->surface.faces;
    if (!sonopod_field_is_absolute(field, &self->source.medium))
        return SONOPOD_OK;
    for (int64_t i = 0; i < count; i++)
        if (values[i * faces] == 0 || values[(i + 1) * faces - 1] == 0)
            return REFUSE("the record's '%s' holds zeros at %.9g s, as if it was never filled "
                          "there; choose a side with --start or --end",
                          sonopod_field_name(field), self->times[first + i]);
    return SONOPOD_OK;
}

static sonopod_status read_unchecked(sonopod_source *source, sonopod_field field, int64_t first,
                                     int64_t count, double *values)
{
    const record *self = (const record *)source;
    const char *name = sonopod_field_name(field);
    if (!(source->fields & SONOPOD_BIT(field)))
        return sonopod_fail(SONOPOD_BAD_INPUT, "the record has no dataset '%s'", name);
    first += self->first_sample;
    if (first < 0 || first + count > self->stored_samples ||
        read_rows(self, self->fields[field], field == SONOPOD_U ? 3 : 2, first, count, values))
        return REFUSE("cannot read the record's '%s' from sample %lld: it is damaged, holds no "
                      "numbers, or needs an HDF5 filter that is not installed",
                      name, (long long)first);
    return SONOPOD_OK;
}

static sonopod_status read_field(sonopod_source *source, sonopod_field field, int64_t first,
                                 int64_t count, double *values)
{
    const record *self = (const record *)source;
    const sonopod_status status = read_unchecked(source, field, first, count, values);
    return status ? status : check_written(self, field, self->first_sample + first, count, values);
}

/* Samples in another convention than the medium's still have the right modes. */
static int check_samples(record *self)
{
    const sonopod_status status = sonopod_source_check(&self->source);
    if (status == SONOPOD_BAD_INPUT) {
        snprintf(self->sample_fault, sizeof self->sample_fault, "the record's %s", sonopod_error());
        self->source.no_acoustics = self->sample_fault;
    } else {
        self->source.read = read_field;
    }
    return status && status != SONOPOD_BAD_INPUT;
}

const char *record_refusal(const sonopod_source *source)
{
    const record *self = (const record *)source;
    return *self->stored_refusal ? self->stored_refusal : NULL;
}

static void close_record(sonopod_source *source)
{
    record *self = (record *)source;
    for (int field = 0; field < SONOPOD_FIELDS; field++)
        H5Dclose(self->fields[field]);
    for (int i = 0; i < 2; i++)
        H5Dclose(self->geometry[i]);
    sonopod_moving_surface_destroy(self->moving);
    H5Fclose(self->file);
    for (int i = 0; i < self->array_count; i++)
        free(self->arrays[i]);
    free(self);
}

int open_record(const char *path, const input_options *options, sonopod_source **source)
{
    record *self = calloc(1, sizeof *self);
    if (!self)
        return failure("out of memory");
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    self->source =
        (sonopod_source){.surface = &self->surface, .read = read_unchecked, .close = close_record};
    self->file = H5Fopen(path, H5F_ACC_RDONLY, H5P_DEFAULT);
    if (self->file < 0)
        REFUSE(H5Fis_hdf5(path) > 0 ? "the file is cut short, damaged, or open in another program"
                                    : "it is neither a readable HDF5 record nor a model folder");
    if (self->file < 0 || read_attributes(self, options) || read_times(self, &options->range) ||
        open_geometry(self) || read_surface(self) || open_fields(self) || follow_geometry(self) ||
        check_samples(self)) {
        close_record(&self->source);
        return failure("%s: %s", path, sonopod_error());
    }
    *source = &self->source;
    return EXIT_SUCCESS;
}
