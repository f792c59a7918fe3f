/* What a model holds, and which of it is intact. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "model/model.h"
#include "waves/hearing.h"

/* Each tile's coefficients begin with its rank, so the last window has them all. */
static sonopod_stream_info describe_stream(run *owner, int id)
{
    const int stored = stored_stream(&owner->shape, id);
    const entry_list *windows = &owner->windows[stored];
    sonopod_stream_info info = {.held = has_stream(&owner->shape, id),
                                .bytes = owner->stream_bytes[id] +
                                         (stored != id) * owner->stream_bytes[stored],
                                .windows = windows->count};
    if (!info.held || windows->count == 0)
        return info;
    entry *last = &windows->items[windows->count - 1];
    for (int64_t t = 0, tiles = entry_open(owner, last) ? 0 : stream_tiles(&owner->shape, stored);
         t < tiles; t++) {
        cursor in = last->tiles[t];
        const int64_t rank = get_count(&in, 4LL * MAX_TILE_FACES);
        info.modes += rank;
        info.most_modes = max64(info.most_modes, rank);
    }
    if (id != ACOUSTIC) {
        const double above = fmax(owner->totals.above[id], 0);
        info.error = summary_field_error(&owner->totals, id, 0);
        info.rate_error = summary_field_error(&owner->totals, id, 1);
        info.above_fmax = above > 0 ? above / (above + owner->totals.energy[id][0]) : 0;
    }
    return info;
}

sonopod_model_info sonopod_model_describe(sonopod_model *model)
{
    run *latest = model->runs;
    const layout *shape = &latest->shape;
    sonopod_model_info info = {.format_version = latest->version,
                               .bytes = starts_size(&model->starts),
                               .stretches = model->count,
                               .stretch = model->stretches,
                               .superseded = model->superseded,
                               .surface = &shape->surface,
                               .medium = shape->medium,
                               .step = shape->step,
                               .fmax = shape->fmax,
                               .tolerance = shape->tolerance,
                               .nearest = shape->nearest,
                               .field_tolerance = shape->field_tolerance,
                               .tiles = shape->tiles.count,
                               .steps = latest->totals.steps,
                               .longest_step = latest->totals.longest_step,
                               .ratio = summary_ratio(&latest->totals, shape, latest->size),
                               .band_error = latest->version > 1 ? latest->totals.band_error : 0,
                               .no_acoustics = shape->no_acoustics,
                               .labels = shape->labels,
                               .acoustic = describe_stream(latest, ACOUSTIC)};
    for (int field = 0; field < SONOPOD_FIELDS; field++)
        info.field[field] = describe_stream(latest, field);
    info.wave_parts = shape->waves.parts;
    info.waves = plan_rows(&shape->waves) - info.wave_parts;
    for (int64_t t = 0; info.acoustic.held && !has_waves(shape) && t < shape->tiles.count; t++)
        info.emitters += coded_size(shape, ACOUSTIC, t) / 4;
    return info;
}

static int is_intact(const entry *self)
{
    return !record_payload(&self->source).failed;
}

static int file_is_intact(const log_file *file)
{
    record next;
    int damaged = 0;
    for (int64_t offset = 0; !damaged && log_next(file, file->size, &offset, &next, &damaged);)
        damaged |= record_payload(&next).failed;
    return !damaged;
}

/* Appends the times over which a stream can be read. Returns whether those are all of its times. */
static int list_intact_times(const run *owner, int id, char *text, size_t size)
{
    const layout *shape = &owner->shape;
    const int stored = stored_stream(shape, id);
    const entry_list *bases = &owner->bases[stored], *windows = &owner->windows[stored];
    const green_function green = layout_green(shape);
    /* The sound of waves takes in some of their samples to either side. */
    const int64_t lead = stored == WAVES ? wave_lead(&shape->waves) : 0,
                  ringing =
                      stored == WAVES ? ringing_samples(&shape->waves, &green, shape->step) : 0;
    int64_t intact_bases = 0, from = 0, to = 0, covered = 0;
    while (intact_bases < bases->count && is_intact(&bases->items[intact_bases]))
        intact_bases++;
    for (int64_t i = 0, next = 0; i <= windows->count; i++) {
        const entry *item = i < windows->count ? &windows->items[i] : NULL;
        if (item && (item->source.head.bases > intact_bases || !is_intact(item)))
            continue;
        const window span = item ? entry_window(item) : (window){.first = -1};
        if (span.first != next) {
            if (to > from)
                snprintf(text + strlen(text), size - strlen(text), "%s %.9g to %.9g s",
                         covered ? "," : "", owner->origin + (double)from * owner->shape.step,
                         owner->origin + (double)(to - 1) * owner->shape.step);
            covered += max64(0, to - from);
            from = span.first + span.left + (span.first > 0) * ringing;
        }
        next = span.first + span.samples;
        to = min64(next - span.right - 2 * lead, owner->samples);
    }
    if (covered == 0)
        snprintf(text + strlen(text), size - strlen(text), " nothing");
    return covered == owner->samples;
}

sonopod_status sonopod_model_verify(sonopod_model *model)
{
    char text[MESSAGE_SIZE] = "";
    int whole = 1;
    for (const solver_start *part = model->starts.items;
         part < model->starts.items + model->starts.count; part++) {
        whole &= file_is_intact(&part->log) && file_is_intact(&part->tail);
        for (int64_t k = 0; k < part->kept_count; k++)
            whole &= file_is_intact(&part->kept[k]);
    }
    for (const run *next = model->runs; next < model->runs + model->count; next++) {
        whole &= !next->damaged;

        for (int s = 0; s < STREAMS; s++)
            if (has_stream(&next->shape, s)) {
                snprintf(text + strlen(text), sizeof text - strlen(text), "\n  %s:",
                         s == ACOUSTIC      ? "far field"
                         : s == DEFORMATION ? "deformation"
                                            : sonopod_field_name(s));
                whole &= list_intact_times(next, s, text, sizeof text);
            }
    }
    return whole
               ? SONOPOD_OK
               : FAIL(SONOPOD_BAD_FILE,
                      "the model is damaged or truncated. Still usable, with --start and --end:%s",
                      text);
}
