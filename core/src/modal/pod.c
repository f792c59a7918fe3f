/* Proper orthogonal decomposition: the SVD of the snapshot matrix, in the variable's units. */
#include <cblas.h>

#include "modal/svd.h"

typedef struct {
    sonopod_pod result;
    pool memory;
} owned_pod;

/* A mode's sign is free; its largest value is made positive, so that runs can be compared. */
static void fix_signs(const snapshots *X, snapshot_svd *svd)
{
    for (int64_t i = 0; i < svd->chosen.rank; i++) {
        float *shape = svd->shapes + i * X->rows;
        const float sign = shape[cblas_isamax((int)X->rows, shape, 1)] < 0 ? -1.0F : 1.0F;
        cblas_sscal((int)X->rows, sign, shape, 1);
        cblas_sscal((int)X->samples, sign * (float)X->norm, svd->series + i * X->samples, 1);
    }
}

static sonopod_status decompose(snapshots *X, sonopod_truncation truncation, svd_effort effort,
                                owned_pod *pod)
{
    snapshot_svd svd;
    TRY(snapshots_svd(X, truncation, effort, &pod->memory, &svd));
    fix_signs(X, &svd);
    TRY(snapshots_unweight(X, svd.chosen.rank, 1 / X->norm, svd.shapes));
    sonopod_expansion *expansion = &pod->result.expansion;
    TRY(snapshots_expansion(X, NULL, &pod->memory, expansion));
    expansion->terms = svd.chosen.rank;
    expansion->shapes = svd.shapes;
    expansion->series = svd.series;
    pod->result.spectrum = svd.spectrum;
    pod->result.settling_tolerance = svd.chosen.settling_tolerance;
    return SONOPOD_OK;
}

sonopod_status sonopod_pod_create(sonopod_source *source, sonopod_variable variable,
                                  sonopod_truncation truncation, int whole_spectrum,
                                  sonopod_pod **pod)
{
    const numerics_guard guard = enter_numerics();
    owned_pod made = {0};
    owned_pod *kept = NEW(&made.memory, 1, owned_pod);
    snapshots X;
    sonopod_status status = snapshots_open(source, variable, &X);
    if (!status)
        status = decompose(&X, truncation, whole_spectrum ? SVD_WHOLE : SVD_CONVERGED, &made);
    snapshots_close(&X);
    if (status)
        pool_free(&made.memory);
    else
        *kept = made;
    *pod = status ? NULL : &kept->result;
    leave_numerics(&guard);
    return status;
}

void sonopod_pod_destroy(sonopod_pod *pod)
{
    if (pod)
        pool_free(&((owned_pod *)pod)->memory);
}
