#include "formats/plain_dataset.h"

#include <errno.h>
#include <unistd.h>

enum { PIECE = 16384 }; /* floats that are widened at a time */

static int value_size(hid_t dataset)
{
    const hid_t type = H5Dget_type(dataset), space = H5Dget_space(dataset);
    const int size = H5Tequal(type, H5T_NATIVE_DOUBLE) > 0  ? 8
                     : H5Tequal(type, H5T_NATIVE_FLOAT) > 0 ? 4
                                                            : 0;
    const int whole =
        H5Dget_storage_size(dataset) == (hsize_t)H5Sget_simple_extent_npoints(space) * size;
    H5Sclose(space);
    H5Tclose(type);
    return whole ? size : 0;
}

plain_dataset find_plain(hid_t dataset)
{
    /* A link may have led to another file. */
    const hid_t file = H5Iget_file_id(dataset), access = H5Fget_access_plist(file);
    const haddr_t offset = H5Dget_offset(dataset);
    void *descriptor = NULL;
    plain_dataset found = {0};
    if (offset < INT64_MAX / 2 && H5Pget_driver(access) == H5FD_SEC2 &&
        H5Fget_vfd_handle(file, access, &descriptor) >= 0)
        found = (plain_dataset){*(const int *)descriptor, (int64_t)offset, value_size(dataset)};
    H5Pclose(access);
    H5Fclose(file);
    return found;
}

static int read_values(const plain_dataset *from, int64_t first, int64_t count, void *values)
{
    for (int64_t done = 0; done < count * from->size;) {
        const ssize_t got =
            pread(from->file, (char *)values + done, (size_t)(count * from->size - done),
                  from->offset + first * from->size + done);
        if (got == 0 || (got < 0 && errno != EINTR))
            return 1;
        done += got > 0 ? got : 0;
    }
    return 0;
}

int read_plain(const plain_dataset *from, int64_t first, int64_t count, double *values)
{
    if (from->size == sizeof(double))
        return read_values(from, first, count, values);
    float piece[PIECE] = {0};
    for (int64_t done = 0; done < count; done += PIECE) {
        const int64_t length = count - done < PIECE ? count - done : PIECE;
        if (read_values(from, first + done, length, piece))
            return 1;
        for (int64_t i = 0; i < length; i++)
            values[done + i] = piece[i];
    }
    return 0;
}
