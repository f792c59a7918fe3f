/* The file formats that the commands write. */
#pragma once

#include <stdio.h>

#include "formats/frame_set.h"

sonopod_status write_hdf5(const char *path, const frame_set *set);
sonopod_status write_vtk(const char *path, int indexed, const frame_set *set);

/* patch.dat and loading.dat, from equally spaced samples of p, and of U unless it is a wall. */
sonopod_status write_wopwop(const char *folder, sonopod_source *source);

/* Closes a file, which is NULL if it could not be opened, and fails if any write did. */
sonopod_status finish_file(FILE *file, const char *path);

/* Refuses the command's own input, and a record that sonopod did not write. */
sonopod_status check_replaceable(const char *path);

/* Of the frames' files: ".vtp", or ".vtu" for a volume. */
const char *vtk_ending(const frame_set *set);
