/* A whole source through the recorder. */
#include "recorder/recorder.h"
#include "signal/source.h"

enum { BLOCK_VALUES = 1 << 17 }; /* faces times samples that are read at a time */

static sonopod_status push_all(sonopod_source *source, sonopod_recorder *recorder, pool *memory)
{
    const int64_t faces = source->surface->faces, block = max64(1, BLOCK_VALUES / faces);
    double *values[SONOPOD_FIELDS] = {0};
    for (int field = 0; field < SONOPOD_FIELDS; field++)
        if (source->fields & SONOPOD_BIT(field))
            values[field] = NEW(memory, block * faces * stream_components(field), double);
    TRY(pool_status(memory));
    for (int64_t first = 0; first < source->samples; first += block) {
        const int64_t count = min64(block, source->samples - first);
        for (int field = 0; field < SONOPOD_FIELDS; field++)
            if (values[field])
                TRY(source->read(source, field, first, count, values[field]));
        for (int64_t i = 0; i < count; i++) {
            const double *row[SONOPOD_FIELDS] = {0};
            for (int field = 0; field < SONOPOD_FIELDS; field++)
                if (values[field])
                    row[field] = values[field] + i * faces * stream_components(field);
            TRY(sonopod_recorder_push(recorder, source_time(source, first + i), row[SONOPOD_P],
                                      row[SONOPOD_RHO], row[SONOPOD_U]));
        }
        report_progress("compressing", (double)(first + count) / (double)(source->samples + 1));
    }
    return sonopod_recorder_save(recorder, NULL);
}

sonopod_status sonopod_compress(sonopod_source *source, const char *folder,
                                const sonopod_settings *settings, sonopod_recorder_report *report)
{
    sonopod_settings chosen = *settings;
    chosen.fields &= source->fields;
    /* An uneven source always goes through the filter, which a slightly shorter step asks for. */
    chosen.step = source_longest_step(source);
    if (source->times) {
        chosen.fmax = settings->fmax > 0 ? settings->fmax : KEPT_PERCENT / (100 * chosen.step);
        chosen.step *= 1 - 1e-5;
    }
    pool memory = {0};
    sonopod_recorder *recorder = NULL;
    sonopod_status status =
        sonopod_recorder_create(folder, source->surface, &source->medium, &chosen, NULL, &recorder);
    if (!status)
        status = push_all(source, recorder, &memory);
    if (!status && report)
        *report = sonopod_recorder_describe(recorder);
    report_progress("compressing", 1);
    sonopod_recorder_destroy(recorder);
    pool_free(&memory);
    return status;
}
