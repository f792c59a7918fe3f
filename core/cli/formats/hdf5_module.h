/* All that needs HDF5 is a module beside the program, and is loaded on first use. With the network
 * libraries that it brings, HDF5 takes longer to load than all the rest. */
#pragma once

#include "formats/record_reader.h"
#include "formats/writers.h"

typedef struct {
    __typeof__(open_record) *open_record;
    __typeof__(record_refusal) *record_refusal;
    __typeof__(write_hdf5) *write_hdf5;
    __typeof__(check_replaceable) *check_replaceable;
} hdf5_module;

/* Prints the cause of a failure, and returns NULL. */
const hdf5_module *load_hdf5(void);
