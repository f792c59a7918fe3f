/* The tables that a solver leaves in its model's folder. */
#include <math.h>

#include "base/base.h"
#include "sonopod/modal.h"
#include "sonopod/model.h"

enum {
    POD_RANK = 20,
    DMD_RANK = 20,
    FEWEST_SAMPLES = 3,
    MOST_SAMPLES = 16384,
    ALWAYS_SAMPLES = 512
};
static const double MOST_VALUES = 2e8; /* faces times samples: some seconds of work */

static sonopod_status write_variable(sonopod_source *source, sonopod_variable variable,
                                     const char *model_folder)
{
    const sonopod_dmd_settings settings = {.truncation = {SONOPOD_RANK_FIXED, DMD_RANK}};
    pool memory = {0};
    const char *folder =
        pool_format(&memory, "%s/tables/%s", model_folder, sonopod_variable_name(variable));
    sonopod_pod *pod = NULL;
    sonopod_dmd *dmd = NULL;
    sonopod_status status = pool_status(&memory);
    if (!status)
        status = sonopod_pod_create(source, variable,
                                    (sonopod_truncation){SONOPOD_RANK_FIXED, POD_RANK}, 0, &pod);
    if (!status)
        status = sonopod_write_singular_values(pod, POD_RANK, folder);
    sonopod_pod_destroy(pod);
    if (!status)
        status = sonopod_dmd_create(source, variable, &settings, &dmd);
    if (!status)
        status = sonopod_write_eigenvalues(dmd, folder);
    sonopod_dmd_destroy(dmd);
    pool_free(&memory);
    return status;
}

/* The latest unbroken samples, as many as are cheap. */
static sonopod_status open_latest(sonopod_model *model, sonopod_source **source)
{
    const sonopod_model_info info = sonopod_model_describe(model);
    const sonopod_stretch *latest = info.stretch + info.stretches - 1;
    const double cheap = floor(MOST_VALUES / (double)info.surface->faces);
    const double span = (fmin(fmax(cheap, ALWAYS_SAMPLES), MOST_SAMPLES) - 1) * info.step;
    return sonopod_model_source(model, fmax(latest->start, latest->end - span), latest->end,
                                source);
}

sonopod_status sonopod_write_tables(const char *model_folder)
{
    const numerics_guard guard = enter_numerics();
    sonopod_model *model = NULL;
    sonopod_source *source = NULL;
    sonopod_status status = sonopod_model_open(model_folder, &model);
    if (!status)
        status = open_latest(model, &source);
    for (sonopod_field field = SONOPOD_P; field <= SONOPOD_U && !status; field++)
        if (source->samples >= FEWEST_SAMPLES && source->fields & SONOPOD_BIT(field))
            status = write_variable(source, (sonopod_variable)field, model_folder);
    sonopod_source_close(source);
    sonopod_model_close(model);
    leave_numerics(&guard);
    return status;
}
