/* For a source, a writer or a callback written outside the library. */
#pragma once

#include "sonopod/base.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Sets sonopod_error(), which the arguments may quote, and returns `status`. */
sonopod_status sonopod_fail(sonopod_status status, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Like mkdir -p. */
sonopod_status sonopod_make_folders(const char *path);

#ifdef __cplusplus
}
#endif
