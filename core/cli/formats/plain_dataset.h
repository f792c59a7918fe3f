/* Most datasets are one run of this machine's floats or doubles in their file. Reading that past
 * the HDF5 library saves its conversions, and lets threads read at once. */
#pragma once

#include <hdf5.h>

typedef struct {
    int file;       /* the library's descriptor, valid while the dataset is open */
    int64_t offset; /* bytes */
    int size;       /* of a value in bytes; 0 if the dataset is stored in another way */
} plain_dataset;

plain_dataset find_plain(hid_t dataset);

/* Returns nonzero if the values cannot be read. */
int read_plain(const plain_dataset *from, int64_t first, int64_t count, double *values);
