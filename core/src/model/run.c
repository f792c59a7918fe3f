#include "model/run.h"

#include <math.h>
#include <stdlib.h>

#include "codec/tile.h"
#include "model/stored_path.h"
#include "signal/resampler.h"

typedef struct {
    const log_file *file;
    int64_t size;
} piece;

window entry_window(const entry *self)
{
    const record_header *head = &self->source.head;
    return (window){head->first, head->samples, head->left, head->right,
                    (head->stream == ACOUSTIC || head->stream == WAVES) && head->right == 0};
}

static int64_t finished_by(const entry_list *windows)
{
    if (windows->count == 0)
        return 0;
    const window last = entry_window(&windows->items[windows->count - 1]);
    return last.first + last.samples - last.right;
}

int64_t finished_samples(const run *self, int stream)
{
    const int stored = stored_stream(&self->shape, stream);
    return finished_by(&self->windows[stored]) -
           (stored == WAVES ? 2 * wave_lead(&self->shape.waves) : 0);
}

/* The list that a record belongs in; NULL if there is none, or if its header cannot be right. */
static entry_list *list_for(run *self, const record_header *head)
{
    if (head->stream >= STREAMS || head->first < 0 || head->first > MAX_SAMPLES ||
        head->samples < 0)
        return NULL;
    if ((head->kind == RECORD_WINDOW || head->kind == RECORD_COEFFICIENTS) && head->samples > 0 &&
        head->samples <= MAX_WINDOW - MOST_PADDING && head->left + head->right <= head->samples &&
        head->left <= MAX_WINDOW / 2 && head->left <= head->first)
        return (head->kind == RECORD_WINDOW ? self->windows : self->coefficients) + head->stream;
    if (head->kind == RECORD_BASIS)
        return &self->bases[head->stream];
    if (head->kind == RECORD_PATH)
        return &self->paths;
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
    TRY(get_layout(&in, root->version, &self->memory, &self->shape));
    return read_reference(self, &head[2]);
}

static void add_entry(run *self, entry_list *list, const record *found)
{
    const record_header *head = &found->head;
    /* A restart that works the POD out again gives all its coefficients anew. */
    if (head->kind == RECORD_COEFFICIENTS && head->first == 0)
        list->count = 0;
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

static void add_event(run *self, const record *found)
{
    event *next = &self->events[self->event_count];
    if (!get_event(found, next)) {
        self->damaged = 1;
        return;
    }
    self->event_count++;
    if (next->kind == RECORD_SAVE && !next->save.kept && next->save.log == self->last)
        self->saved = max64(self->saved, next->save.samples);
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
        else if (found.head.kind == RECORD_MODES && found.head.stream < STREAMS)
            self->modes[found.head.stream] = found;
        else if (found.head.kind == RECORD_WITNESSES)
            self->witnesses = found;
        else if (found.head.kind == RECORD_SUMMARY)
            totals = found;
        else if (event_size(found.head.kind) > 0 && self->events)
            add_event(self, &found);
        else if (event_size(found.head.kind) > 0)
            self->event_count++;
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
        allocate_list(&self->memory, &self->coefficients[s]);
        self->stream_bytes[s] =
            self->modes[s].payload ? self->modes[s].head.size + (int64_t)sizeof(record_header) : 0;
    }
    allocate_list(&self->memory, &self->proofs);
    allocate_list(&self->memory, &self->paths);
    self->events = NEW(&self->memory, self->event_count, event);
    self->event_count = 0;
    TRY(pool_status(&self->memory));
    for (int64_t i = count - 1; i >= 0; i--)
        scan(self, &pieces[i]);
    if (self->windows[DEFORMATION].count > 0)
        self->shape.streams |= SONOPOD_BIT(DEFORMATION);
    self->samples = MAX_SAMPLES;
    for (int s = 0; s < STREAMS; s++)
        if (has_stream(&self->shape, s))
            self->samples = min64(self->samples, max64(0, finished_samples(self, s)));
    return read_path(self);
}

sonopod_status run_join(const start_list *starts, const solver_start *last, int64_t size,
                        const log_file *ending, run *joined)
{
    *joined = (run){.last = last->log.start.id, .version = last->log.version};
    piece *pieces = NEW(&joined->memory, starts->count + 1, piece); /* the latest first */
    joined->restart_times = NEW(&joined->memory, starts->count, double);
    TRY(pool_status(&joined->memory));
    int64_t count = 0;
    if (ending)
        pieces[count++] = (piece){ending, ending->size};
    pieces[count++] = (piece){&last->log, size};
    while (last->log.start.parent) {
        const solver_start *parent = start_with_id(starts, last->log.start.parent);
        if (!parent || parent->log.start.sequence >= last->log.start.sequence)
            return FAIL(SONOPOD_BAD_FILE, "the start that '%s' continues is missing", last->name);
        joined->restart_times[joined->restarts++] = last->log.start.time;
        pieces[count++] = (piece){&parent->log, last->log.start.parent_size};
        last = parent;
    }
    TRY(read_head(joined, &last->log));
    return read_entries(joined, pieces, count);
}

/* Lists the guests as restarts. Removing the folders of the last ones undoes those restarts. */
static void add_guests(const start_list *starts, const solver_start *last, run *self)
{
    const event *undone = NULL;
    for (const event *next = self->events; next < self->events + self->event_count; next++) {
        if (next->kind != RECORD_RESTART)
            continue;
        const solver_start *guest = start_with_id(starts, next->restart.guest);
        if (guest && self->restarts < starts->count)
            self->restart_times[self->restarts++] = guest->log.start.time;
        if (guest)
            undone = NULL;
        else if (!undone && next->restart.host == last->log.start.id)
            undone = next;
    }
    qsort(self->restart_times, (size_t)self->restarts, sizeof(double), rising_doubles);
    if (undone && undone->restart.samples <= self->samples) {
        self->samples = undone->restart.samples;
        self->totals = undone->restart.totals;
        self->end_lost = 0;
    }
}

sonopod_status run_open(const start_list *starts, const solver_start *last, run *opened)
{
    const start_record *tail = &last->tail.start;
    TRY(run_join(starts, last, INT64_MAX, NULL, opened));
    if (last->tail.data && tail->samples >= opened->samples) {
        pool_free(&opened->memory);
        TRY(run_join(starts, last, tail->parent_size, &last->tail, opened));
        opened->end_lost = opened->samples != tail->samples;
        opened->size += max64(0, last->log.size - tail->parent_size);
    } else if (!last->tail.data) {
        opened->end_lost = opened->saved > opened->samples;
    }
    opened->end_lost |= last->tail_damaged;
    opened->damaged |= opened->end_lost;
    add_guests(starts, last, opened);
    return SONOPOD_OK;
}

/* The sample rate was chosen for a speed that the surface may have outgrown. */
static double fmax_for_speed(const run *self, double from, double to)
{
    const sonopod_surface *surface = &self->shape.surface;
    if (surface->motion.knots == 0 || !has_stream(&self->shape, ACOUSTIC) ||
        !(self->shape.step > 1.001 * self->totals.longest_step))
        return self->shape.fmax;
    const double flat = FLAT_PERCENT / 100.0 / self->shape.step;
    return fmin(self->shape.fmax,
                flat / (1 + tip_mach_between(surface, &self->shape.medium, from, to)));
}

double run_resolved(const run *self, double from, double to)
{
    double within = 0, noted = 0;
    for (const event *next = self->events; next < self->events + self->event_count; next++) {
        if (next->kind != RECORD_LONG_STEPS)
            continue;
        noted = fmax(noted, next->long_steps.longest);
        if (next->long_steps.to > from + self->shape.step / 2 &&
            next->long_steps.from < to - self->shape.step / 2)
            within = fmax(within, next->long_steps.longest);
    }
    /* Format 1 does not say when its longest step came. */
    const double longest = self->totals.longest_step > noted ? self->totals.longest_step : within;
    const double fmax = fmax_for_speed(self, from, to);
    return step_resolves(longest, fmax) ? fmax : resolved_by(longest);
}

static int index_entry(run *owner, entry *self)
{
    const record_header *head = &self->source.head;
    const int64_t tiles = stream_tiles(&owner->shape, head->stream);
    cursor in = record_payload(&self->source);
    if (head->kind == RECORD_WINDOW && !in.failed) {
        const window span = entry_window(self);
        const int64_t bins = window_bins(&span), groups = step_groups(&owner->shape, head->stream);
        self->prediction = get_double(&in);
        self->banded = head->stream == ACOUSTIC && self->prediction != 0;
        in.failed |= self->banded && !(is_whitened(&owner->shape) && owner->shape.nearest > 0);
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
            self->state = index_entry(owner, self) ? INTACT : DAMAGED;
        status = pool_status(&owner->memory);
        if (!status && self->state == DAMAGED)
            status = FAIL(SONOPOD_BAD_FILE, "a checksum is wrong");
    }
    return status;
}
