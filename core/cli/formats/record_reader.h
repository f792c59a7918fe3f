/* An HDF5 record as a source. The samples stay on disk until they are read. */
#pragma once

#include "input.h"

/* Prints the cause of a failure and returns an exit status. */
int open_record(const char *path, const input_options *options, sonopod_source **source);
