/* The files that one solver start writes. Rank 0 writes; all calls are collective. */
#pragma once

#include <limits.h>

#include "base/team.h"
#include "model/events.h"
#include "model/starts.h"

typedef struct {
    pool *memory;
    team ranks;
    const char *folder, *lock_path;
    int lock; /* its descriptor, or -1 */
    int made_folder;
    int follows_others; /* the folder held a record already */

    /* On rank 0, a file that the next of its kind replaces; none if the name is empty. Its folder
     * is held open, since a solver may rename that. */
    char passing_name[NAME_MAX + 1];
    int passing_folder;

    /* The log in use; on rank 0, apart from `begun`. */
    struct journal_log {
        int begun; /* a restart leaves no trace until it has something to write */
        const char *subfolder;
        start_record start;
        int64_t size;
        int64_t other_size;     /* of the earlier starts that it continues, and of kept tails */
        int64_t saved_samples;  /* by the latest tail */
        restart_event as_guest; /* `host` is 0 unless it goes on in its parent's log */
        bytes opening;          /* what a restart writes first; the journal frees it */
    } log;
} journal;

/* Locks the folder, and makes sure that what it holds is a model. Close it either way. */
sonopod_status journal_open(pool *memory, const char *folder, team ranks, journal *self);

/* Not collective. Accepts a journal of zeros. */
void journal_close(journal *self);

/* Begins a new record in a subfolder named after `time`, with a log that holds `records`. */
sonopod_status journal_begin(journal *self, double time, const bytes *records);

/* Continues the record from a checkpoint's start, where it has `size` bytes. Not collective. */
void journal_continue(journal *self, const start_list *starts, const start_record *checkpoint,
                      const summary *totals, int64_t size);

sonopod_status journal_append(journal *self, const bytes *records);

/* The start of a file that follows the log as it is now, and brings the record to `samples`. */
sonopod_status journal_put_ending(journal *self, int64_t samples, double time, bytes *out);

/* Each writes such a file, once the log is safely on disk. A `kept` tail is never replaced. */
sonopod_status journal_write_tail(journal *self, int64_t samples, int kept, const bytes *content);
sonopod_status journal_write_checkpoint(journal *self, const char *path, const bytes *content);

/* Not collective. Removes the file that was named before, and names `path` in its place. */
void journal_pass_on(journal *self, const char *path);
