#include "model/run.h"

#include <math.h>

#include "codec/tile.h"

typedef struct {
    const log_file *file;
    int64_t size;
} piece;

window entry_window(const entry *self)
{
    const record_header *head = &self->source.head;
    return (window){head->first, head->samples, head->left, head->right,
                    head->stream == ACOUSTIC && head->right == 0};
}

static int64_t finished_by(const entry_list *windows)
{
    if (windows->count == 0)
        return 0;
    const window last = entry_window(&windows->items[windows->count - 1]);
    return last.first + last.samples - last.right;
}

/* The list that a record belongs in; NULL if there is none, or if its header cannot be right. */
static entry_list *list_for(run *self, const record_header *head)
{
    if (head->stream >= STREAMS || head->first < 0 || head->first > MAX_SAMPLES ||
        head->samples < 0)
        return NULL;
    if (head->kind == RECORD_WINDOW && head->samples > 0 &&
        head->samples <= MAX_WINDOW - MOST_PADDING && head->left + head->right <= head->samples &&
        head->left <= MAX_WINDOW / 2 && head->left <= head->first)
        return &self->windows[head->stream];
    if (head->kind == RECORD_BASIS)
        return &self->bases[head->stream];
    return head->kind == RECORD_PROOF ? &self->proofs : NULL;
}

static sonopod_status read_reference(run *self, const record *from)
{
    cursor in = record_payload(from);
    self->origin = get_double(&in);
    for (int s = 0; s < STREAMS; s++)
        if (has_reference(&self->shape, s))
            self->reference[s] =
                get_packed(&in, &self->memory, self->shape.surface.faces * stream_components(s),
                           sizeof(float));
    if (is_whitened(&self->shape))
        get(&in, self->mass_flux, self->shape.surface.zones * (int64_t)sizeof(double));
    if (in.failed || !isfinite(self->origin))
        return FAIL(SONOPOD_BAD_FILE, "its first sample is damaged");
    return SONOPOD_OK;
}

/* The layout and the reference follow the start of a run's first log. */
static sonopod_status read_head(run *self, const log_file *root)
{
    record head[3];
    int64_t offset = 0;
    for (int i = 0; i < 3; i++)
        if (!log_next(root, root->size, &offset, &head[i], &self->damaged) ||
            head[i].head.kind != RECORD_START + i)
            return FAIL(SONOPOD_BAD_FILE, "its description is damaged or truncated");
    cursor in = record_payload(&head[1]);
    self->root = root->start.id;
    TRY(get_layout(&in, &self->memory, &self->shape));
    return read_reference(self, &head[2]);
}

static void add_entry(run *self, entry_list *list, const record *found)
{
    const record_header *head = &found->head;
    /* A basis builds on all before it, so one that is lost takes the later ones along. */
    const int in_order =
        head->kind == RECORD_BASIS
            ? head->bases == list->count
            : list->count == 0 || head->first > list->items[list->count - 1].source.head.first;
    if (in_order)
        list->items[list->count++].source = *found;
    self->damaged |= !in_order;
    self->stream_bytes[head->stream] += head->size + (int64_t)sizeof *head;
}

/* Counts the records into the lists if they have no items yet, and else fills them. */
static void scan(run *self, const piece *part)
{
    record found, totals = {0};
    int64_t offset = 0;
    while (log_next(part->file, part->size, &offset, &found, &self->damaged)) {
        entry_list *list = list_for(self, &found.head);
        if (list && list->items)
            add_entry(self, list, &found);
        else if (list)
            list->count++;
        else if (found.head.kind == RECORD_SUMMARY)
            totals = found;
    }
    self->damaged |= part->size < INT64_MAX && offset != part->size;
    if (totals.payload) {
        cursor in = record_payload(&totals);
        get(&in, &self->totals, sizeof self->totals);
        self->damaged |= in.failed;
    }
}

static void allocate_list(pool *memory, entry_list *list)
{
    *list = (entry_list){0, NEW(memory, list->count, entry)};
}

static sonopod_status read_entries(run *self, const piece *pieces, int64_t count)
{
    for (int64_t i = count - 1; i >= 0; i--) {
        scan(self, &pieces[i]);
        self->size += min64(pieces[i].size, pieces[i].file->size);
    }
    for (int s = 0; s < STREAMS; s++) {
        allocate_list(&self->memory, &self->bases[s]);
        allocate_list(&self->memory, &self->windows[s]);
    }
    allocate_list(&self->memory, &self->proofs);
    TRY(pool_status(&self->memory));
    for (int64_t i = count - 1; i >= 0; i--)
        scan(self, &pieces[i]);
    self->samples = MAX_SAMPLES;
    for (int s = 0; s < STREAMS; s++)
        if (has_stream(&self->shape, s))
            self->samples = min64(self->samples, finished_by(&self->windows[s]));
    return SONOPOD_OK;
}

sonopod_status run_join(const start_list *starts, const solver_start *last, int64_t size,
                        const log_file *ending, run *joined)
{
    *joined = (run){0};
    piece *pieces = NEW(&joined->memory, starts->count + 1, piece); /* the latest first */
    double *times = NEW(&joined->memory, starts->count, double);
    TRY(pool_status(&joined->memory));
    int64_t count = 0;
    if (ending)
        pieces[count++] = (piece){ending, ending->size};
    pieces[count++] = (piece){&last->log, size};
    while (last->log.start.parent) {
        const solver_start *parent = start_with_id(starts, last->log.start.parent);
        if (!parent || parent->log.start.sequence >= last->log.start.sequence)
            return FAIL(SONOPOD_BAD_FILE, "the start that '%s' continues is missing", last->name);
        times[starts->count - ++joined->restarts] = last->log.start.time;
        pieces[count++] = (piece){&parent->log, last->log.start.parent_size};
        last = parent;
    }
    joined->restart_times = times + starts->count - joined->restarts;
    TRY(read_head(joined, &last->log));
    return read_entries(joined, pieces, count);
}

sonopod_status run_open(const start_list *starts, const solver_start *last, run *opened)
{
    const start_record *tail = &last->tail.start;
    TRY(run_join(starts, last, INT64_MAX, NULL, opened));
    if (last->tail.data && tail->samples >= opened->samples) {
        pool_free(&opened->memory);
        TRY(run_join(starts, last, tail->parent_size, &last->tail, opened));
        opened->end_lost = opened->samples != tail->samples;
    }
    opened->end_lost |= last->tail_damaged;
    opened->damaged |= opened->end_lost;
    return SONOPOD_OK;
}

static int index_entry(run *owner, entry *self)
{
    const record_header *head = &self->source.head;
    const int64_t tiles = owner->shape.tiles.count;
    cursor in = record_payload(&self->source);
    if (head->kind == RECORD_WINDOW && !in.failed) {
        const window span = entry_window(self);
        const int64_t bins = window_bins(&span), groups = step_groups(&owner->shape, head->stream);
        self->prediction = get_double(&in);
        self->steps = NEW(&owner->memory, groups * bins, float);
        for (int64_t g = 0; self->steps && g < groups; g++)
            get_steps(&in, self->steps + g * bins, (int)bins);
    }
    self->tiles = in.left >= tiles ? NEW(&owner->memory, tiles, cursor) : NULL;
    for (int64_t t = 0; self->tiles && t < tiles; t++)
        self->tiles[t] = get_block(&in);
    return self->tiles && !in.failed && !owner->memory.failed;
}

sonopod_status entry_open(run *owner, entry *self)
{
    sonopod_status status = SONOPOD_OK;
#pragma omp critical(model_entries)
    {
        if (self->state == UNREAD)
            self->state = index_entry(owner, self) ? SOUND : DAMAGED;
        status = pool_status(&owner->memory);
        if (!status && self->state == DAMAGED)
            status = FAIL(SONOPOD_BAD_FILE, "a checksum is wrong");
    }
    return status;
}
