#include "formats/record_file.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_CHUNK_CACHE (2LL << 30)

void *record_allocate(record *self, int64_t count, size_t size)
{
    void *array = calloc(count > 0 ? (size_t)count : 1, size);
    if (!array)
        sonopod_fail(SONOPOD_NO_MEMORY, "out of memory");
    return self->arrays[self->array_count++] = array;
}

int record_has(const record *self, const char *name)
{
    return H5Lexists(self->file, name, H5P_DEFAULT) > 0;
}

static const char *describe(const shape *of, char text[80])
{
    char *end = stpcpy(text, "[");
    for (int k = 0; k < of->rank && k < 3; k++) {
        end = stpcpy(end, k ? ", " : "");
        end +=
            of->size[k] == ANY ? sprintf(end, "n") : sprintf(end, "%lld", (long long)of->size[k]);
    }
    stpcpy(end, of->rank > 3 ? ", ...]" : "]");
    return text;
}

sonopod_status check_shape(hid_t dataset, const char *name, int64_t longest, shape *wanted)
{
    if (dataset < 0)
        return REFUSE("there is no dataset '%s'", name);
    hsize_t sizes[H5S_MAX_RANK] = {0};
    const hid_t space = H5Dget_space(dataset);
    shape found = {.rank = H5Sget_simple_extent_dims(space, sizes, NULL)};
    H5Sclose(space);
    for (int k = 0; k < 3; k++)
        found.size[k] = (int64_t)(sizes[k] & INT64_MAX);
    /* MATLAB saves a vector as a matrix of one row or column. */
    if (wanted->rank == 1 && found.rank == 2 && (sizes[0] == 1 || sizes[1] == 1))
        found = (shape){1, {found.size[0] * found.size[1]}};
    int fits = found.rank == wanted->rank;
    for (int k = 0; k < wanted->rank; k++)
        fits &= wanted->size[k] == ANY || wanted->size[k] == found.size[k];
    char is[80], should[80];
    if (!fits)
        return REFUSE("'%s' has the shape %s, not %s", name, describe(&found, is),
                      describe(wanted, should));
    if (found.size[0] < 1 || found.size[0] > longest)
        return REFUSE("'%s' has %lld rows; it needs 1 to %lld", name, (long long)found.size[0],
                      (long long)longest);
    H5D_space_status_t stored = H5D_SPACE_STATUS_ALLOCATED;
    if (H5Dget_space_status(dataset, &stored) >= 0 && stored == H5D_SPACE_STATUS_NOT_ALLOCATED)
        return REFUSE("'%s' was never written", name);
    *wanted = found;
    return SONOPOD_OK;
}

void *read_array(record *self, const char *name, hid_t type, int64_t longest, shape *wanted)
{
    const hid_t dataset = H5Dopen2(self->file, name, H5P_DEFAULT);
    void *array = NULL;
    if (!check_shape(dataset, name, longest, wanted))
        array = record_allocate(self, wanted->size[0] * (wanted->rank > 1 ? wanted->size[1] : 1),
                                H5Tget_size(type));
    if (array && H5Dread(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, array) < 0) {
        REFUSE("'%s' is damaged or of the wrong type", name);
        array = NULL;
    }
    H5Dclose(dataset);
    return array;
}

/* h5py's booleans are enums, which convert. */
sonopod_status read_attribute(const record *self, const char *group, const char *name, int count,
                              double *values)
{
    if (H5Aexists_by_name(self->file, group, name, H5P_DEFAULT) <= 0)
        return SONOPOD_OK;
    const hid_t attribute = H5Aopen_by_name(self->file, group, name, H5P_DEFAULT, H5P_DEFAULT);
    const hid_t space = H5Aget_space(attribute);
    const int read = H5Sget_simple_extent_npoints(space) == count &&
                     H5Aread(attribute, H5T_NATIVE_DOUBLE, values) >= 0;
    H5Sclose(space);
    H5Aclose(attribute);
    return read ? SONOPOD_OK
                : REFUSE("the attribute '%s' must be %s", name,
                         count == 1   ? "one number"
                         : count == 3 ? "three numbers"
                                      : "a point and a direction: six numbers");
}

/* Reading in time order visits one layer of chunks many times, so all of it must stay cached. */
hid_t open_cached(const record *self, const char *name)
{
    hid_t dataset = H5Dopen2(self->file, name, H5P_DEFAULT);
    const hid_t creation = H5Dget_create_plist(dataset);
    hsize_t chunk[3] = {0};
    if (H5Pget_layout(creation) == H5D_CHUNKED && H5Pget_chunk(creation, 3, chunk) > 0) {
        const double layer =
            24.0 * (double)chunk[0] * ((double)chunk[1] + (double)self->surface.faces);
        const hid_t access = H5Pcreate(H5P_DATASET_ACCESS);
        H5Pset_chunk_cache(access, 100003, (size_t)fmin(layer + 1e6, MAX_CHUNK_CACHE), 1);
        H5Dclose(dataset);
        dataset = H5Dopen2(self->file, name, access);
        H5Pclose(access);
    }
    H5Pclose(creation);
    return dataset;
}

int read_rows(const record *self, hid_t dataset, int rank, int64_t first, int64_t count,
              double *values)
{
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL); /* the setting is per thread */
    const hsize_t offset[3] = {(hsize_t)first};
    const hsize_t size[3] = {(hsize_t)count, (hsize_t)self->surface.faces, 3};
    const hid_t stored = H5Dget_space(dataset);
    const hid_t memory = H5Screate_simple(rank, size, NULL);
    const int failed = H5Sselect_hyperslab(stored, H5S_SELECT_SET, offset, NULL, size, NULL) < 0 ||
                       H5Dread(dataset, H5T_NATIVE_DOUBLE, memory, stored, H5P_DEFAULT, values) < 0;
    H5Sclose(memory);
    H5Sclose(stored);
    return failed;
}
