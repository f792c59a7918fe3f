#include "recorder/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/table.h"

static int writes(const journal *self)
{
    return team_rank(self->ranks) == 0;
}

static sonopod_status next_sequence(const char *folder, int64_t *sequence)
{
    pool memory = {0};
    start_list starts;
    const sonopod_status status = starts_open(&memory, folder, RECORDING_JOB, &starts);
    *sequence = !status && starts.count > 0 ? starts.items->log.start.sequence + 1 : 0;
    starts_close(&starts);
    pool_free(&memory);
    return status;
}

static int holds_lock_file(const journal *self)
{
    struct stat held, named;
    return self->lock >= 0 && !fstat(self->lock, &held) && !stat(self->lock_path, &named) &&
           held.st_ino == named.st_ino;
}

/* The system ends an flock with its process, so a killed job leaves nothing that blocks the next.
 * The holder before may remove the file just as this one locks it. */
static sonopod_status take_lock(journal *self)
{
    for (int try = 0; try < 3 && !holds_lock_file(self); try++) {
        if (self->lock >= 0)
            close(self->lock);
        self->lock = open(self->lock_path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
        if (self->lock < 0)
            return FAIL(SONOPOD_IO, "cannot write in %s: %s", self->folder, strerror(errno));
        /* Any other failure is a file system without locks, which must not cost the run. */
        if (flock(self->lock, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK) {
            close(self->lock);
            self->lock = -1;
            return FAIL(SONOPOD_IO, "another job is recording in %s. Stop it, or wait for its end",
                        self->folder);
        }
    }
    return SONOPOD_OK;
}

static sonopod_status prepare(journal *self, int64_t *sequence)
{
    self->made_folder |= access(self->folder, F_OK) != 0;
    TRY(make_folders(self->folder));
    TRY(take_lock(self));
    return next_sequence(self->folder, sequence);
}

sonopod_status journal_open(pool *memory, const char *folder, team ranks, journal *self)
{
    *self = (journal){.memory = memory,
                      .ranks = ranks,
                      .folder = pool_format(memory, "%s", folder),
                      .lock_path = pool_format(memory, "%s/.lock", folder),
                      .lock = -1};
    sonopod_status status = pool_status(memory);
    int64_t sequence = 0;
    if (!status && writes(self))
        status = prepare(self, &sequence);
    TRY(team_agree(ranks, status));
    double earlier = (double)sequence;
    team_sum(ranks, &earlier, 1);
    self->follows_others = earlier > 0;
    return SONOPOD_OK;
}

void journal_pass_on(journal *self, const char *path)
{
    if (*self->passing_name) {
        unlinkat(self->passing_folder, self->passing_name, 0);
        close(self->passing_folder);
    }
    char folder[PATH_MAX], name[PATH_MAX];
    snprintf(folder, sizeof folder, "%s", path);
    snprintf(name, sizeof name, "%s", path);
    self->passing_folder = writes(self) ? open(dirname(folder), O_DIRECTORY | O_CLOEXEC) : -1;
    snprintf(self->passing_name, sizeof self->passing_name, "%.*s", NAME_MAX,
             self->passing_folder < 0 ? "" : basename(name));
}

void journal_close(journal *self)
{
    if (*self->passing_name)
        close(self->passing_folder);
    bytes_free(&self->log.opening);
    if (!self->lock_path || self->lock < 0)
        return;
    if (holds_lock_file(self))
        unlink(self->lock_path);
    close(self->lock);
    if (self->made_folder)
        rmdir(self->folder); /* only if nothing was recorded */
}

/* An earlier start from the same time keeps its folder. */
static sonopod_status claim_folder(journal *self, double time, const char **claimed)
{
    const char *path = pool_format(self->memory, "%s/%.10g", self->folder, time);
    for (int copy = 2; path && mkdir(path, 0777); copy++) {
        if (errno != EEXIST)
            return FAIL(SONOPOD_IO, "cannot create %s: %s", path, strerror(errno));
        path = pool_format(self->memory, "%s/%.10g_%d", self->folder, time, copy);
    }
    TRY(pool_status(self->memory));
    *claimed = path;
    TRY(sync_name(self->folder));
    return sync_name(path);
}

/* Gives `start` its id and sequence. */
static sonopod_status create_log(journal *self, start_record *start, int guest,
                                 const bytes *records, const char **subfolder, int64_t *size)
{
    TRY(bytes_status(records));
    TRY(prepare(self, &start->sequence));
    TRY(claim_folder(self, start->time, subfolder));
    if (getentropy(&start->id, sizeof start->id))
        return FAIL(SONOPOD_IO, "cannot draw a random number: %s", strerror(errno));
    start->id |= 1;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/log", *subfolder);
    bytes content = {0};
    put_file_start(&content, start, guest);
    put(&content, records->data, records->size);
    *size = content.size;
    const sonopod_status status = write_atomically(path, &content);
    bytes_free(&content);
    return status;
}

static sonopod_status append(struct journal_log *log, const bytes *records, int durable)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/log", log->subfolder);
    TRY(append_to_file(path, records, durable));
    log->size += records->size;
    return SONOPOD_OK;
}

static sonopod_status append_event(struct journal_log *log, const event *happened)
{
    bytes out = {0};
    put_event(&out, happened);
    const sonopod_status status = append(log, &out, 0);
    bytes_free(&out);
    return status;
}

static sonopod_status begin_log(journal *self, const bytes *records)
{
    struct journal_log *log = &self->log;
    if (!log->as_guest.host)
        return create_log(self, &log->start, 0, records, &log->subfolder, &log->size);
    start_record own = {
        .parent = log->start.id, .parent_size = log->size, .time = log->as_guest.totals.time};
    const char *subfolder = NULL;
    int64_t size = 0;
    TRY(create_log(self, &own, 1, records, &subfolder, &size));
    log->as_guest.guest = own.id;
    return append_event(log, &(event){RECORD_RESTART, .restart = log->as_guest});
}

static sonopod_status open_log(journal *self, const bytes *records)
{
    struct journal_log *log = &self->log;
    TRY(begin_log(self, records));
    return log->opening.size > 0 ? append(log, &log->opening, 0) : SONOPOD_OK;
}

static sonopod_status begin_once(journal *self, const bytes *records)
{
    if (!self->log.begun)
        TRY(team_agree(self->ranks, writes(self) ? open_log(self, records) : SONOPOD_OK));
    self->log.begun = 1;
    return SONOPOD_OK;
}

sonopod_status journal_begin(journal *self, double time, const bytes *records)
{
    bytes_free(&self->log.opening);
    self->log = (struct journal_log){.start.time = time};
    return begin_once(self, records);
}

/* Whether nothing has happened in the folder since this checkpoint was written. */
static int is_very_end(const start_list *starts, const solver_start *parent,
                       const start_record *checkpoint)
{
    for (const solver_start *later = starts->items; later < parent; later++)
        if (!later->log.guest || later->log.start.parent != parent->log.start.id)
            return 0;
    return parent->log.version == FORMAT_VERSION && parent->log.size == checkpoint->parent_size &&
           parent->tail.data && parent->tail.start.time == checkpoint->time;
}

void journal_continue(journal *self, const start_list *starts, const start_record *checkpoint,
                      const summary *totals, int64_t size)
{
    const solver_start *parent = start_with_id(starts, checkpoint->parent);
    const char *subfolder = pool_format(self->memory, "%s/%s", self->folder, parent->name);
    if (subfolder && !access(subfolder, W_OK) && is_very_end(starts, parent, checkpoint))
        self->log = (struct journal_log){.subfolder = subfolder,
                                         .start = parent->log.start,
                                         .size = parent->log.size,
                                         .other_size = size - parent->log.size,
                                         .saved_samples = parent->tail.start.samples,
                                         .as_guest = {.host = checkpoint->parent,
                                                      .samples = parent->tail.start.samples,
                                                      .totals = *totals}};
    else
        self->log = (struct journal_log){.start = {.parent = checkpoint->parent,
                                                   .parent_size = checkpoint->parent_size,
                                                   .time = totals->time},
                                         .other_size = size};
}

sonopod_status journal_append(journal *self, const bytes *records)
{
    TRY(begin_once(self, &(bytes){0}));
    return team_agree(self->ranks, writes(self) ? append(&self->log, records, 0) : SONOPOD_OK);
}

sonopod_status journal_put_ending(journal *self, int64_t samples, double time, bytes *out)
{
    TRY(begin_once(self, &(bytes){0}));
    const start_record start = {.parent = self->log.start.id,
                                .parent_size = self->log.size,
                                .sequence = self->log.start.sequence,
                                .samples = samples,
                                .time = time};
    put_file_start(out, &start, 0);
    return SONOPOD_OK;
}

static sonopod_status write_ending(struct journal_log *log, const char *path, const bytes *content)
{
    TRY(append(log, &(bytes){0}, 1));
    return write_atomically(path, content);
}

/* The log notes it afterwards, so that a copy which lacks the tail cannot pass for a whole one. */
static sonopod_status write_tail(struct journal_log *log, int64_t samples, int kept,
                                 const bytes *content)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, kept ? "%s/tail.%lld" : "%s/tail", log->subfolder,
             (long long)samples);
    TRY(write_ending(log, path, content));
    if (kept)
        log->other_size += content->size;
    else if (samples == log->saved_samples)
        return SONOPOD_OK;
    else
        log->saved_samples = samples;
    return append_event(log, &(event){RECORD_SAVE, .save = {log->start.id, samples, kept}});
}

sonopod_status journal_write_tail(journal *self, int64_t samples, int kept, const bytes *content)
{
    return team_agree(self->ranks,
                      writes(self) ? write_tail(&self->log, samples, kept, content) : SONOPOD_OK);
}

sonopod_status journal_write_checkpoint(journal *self, const char *path, const bytes *content)
{
    return team_agree(self->ranks,
                      writes(self) ? write_ending(&self->log, path, content) : SONOPOD_OK);
}
