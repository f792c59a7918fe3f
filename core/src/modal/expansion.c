#include "modal/expansion.h"

#include <cblas.h>
#include <string.h>

int expansion_find(const sonopod_source *source, const sonopod_expansion *expansion,
                   sonopod_variable variable, expansion_part *part)
{
    *part = (expansion_part){expansion, 0, expansion->components};
    if (expansion->faces != source->surface->faces || expansion->samples < source->samples)
        return 0;
    if (expansion->variable != SONOPOD_STATE)
        return expansion->variable == variable;
    for (sonopod_field field = 0; field < SONOPOD_FIELDS; field++) {
        part->offset += field ? part->components : 0;
        part->components = source->fields & SONOPOD_BIT(field) ? SONOPOD_COMPONENTS(field) : 0;
        if ((int)field == (int)variable)
            return part->components > 0;
    }
    return 0;
}

sonopod_status expansion_read(const expansion_part *part, const int64_t *faces, int64_t face_count,
                              int64_t first, int64_t count, double *reference, float *series)
{
    const sonopod_expansion *whole = part->whole;
    const int64_t rows = face_count * part->components;
    pool memory = {0};
    float *shapes = NEW(&memory, whole->terms * rows, float);
    int64_t *place = NEW(&memory, rows, int64_t);
    const sonopod_status status = pool_status(&memory);
    if (!status) {
        for (int64_t row = 0; row < rows; row++) {
            place[row] = faces[row / part->components] * whole->components + part->offset +
                         row % part->components;
            if (reference)
                reference[row] = whole->mean[place[row]];
        }
        for (int64_t term = 0; term < whole->terms; term++) {
            const float *shape = whole->shapes + term * whole->faces * whole->components;
            for (int64_t row = 0; row < rows; row++)
                shapes[term * rows + row] = shape[place[row]];
        }
        if (whole->terms == 0)
            memset(series, 0, (size_t)(rows * count) * sizeof(float));
        else
            cblas_sgemm(CblasRowMajor, CblasTrans, CblasNoTrans, (int)rows, (int)count,
                        (int)whole->terms, 1, shapes, (int)rows, whole->series + first,
                        (int)whole->samples, 0, series, (int)count);
    }
    pool_free(&memory);
    return status;
}
