/* The running POD across a restart. It is half as large as a checkpoint, so only the latest of
 * those has it, in a file beside it. A restart from any other works it out again from the log. */
#pragma once

#include "recorder/recorder.h"

/* Both are collective. Keeping removes the file that was kept or used before. */
sonopod_status keep_modes_beside(sonopod_recorder *self, const char *checkpoint);

/* Needs the streams and the journal as they were at `at`, the checkpoint's start. Each stream's
 * first logged [STREAMS] windows come before it. */
sonopod_status restore_modes(sonopod_recorder *self, const char *checkpoint, const start_record *at,
                             run *with, const int64_t *logged);
