#include "svd/basis.h"

#include <cblas.h>
#include <math.h>
#include <stdlib.h>

#include "kernels/product.h"

static int panel_count(int reflectors)
{
    return (reflectors + PANEL - 1) / PANEL;
}

static int64_t panel_length(int size, int panel)
{
    return size - panel * PANEL;
}

static int64_t panel_floats(int size, int panel)
{
    return PANEL * (panel_length(size, panel) + PANEL);
}

int64_t basis_bytes(int size)
{
    int64_t floats = 0;
    for (int panel = 0; panel < panel_count(size); panel++)
        floats += panel_floats(size, panel);
    return floats * (int64_t)sizeof(float);
}

sonopod_status basis_append(basis *self, const int32_t *direction)
{
    const int panel = self->rank / PANEL, place = self->rank % PANEL;
    const int64_t length = panel_length(self->size, panel);
    if (!self->panels)
        self->panels = calloc((size_t)panel_count(self->size), sizeof(float *));
    if (self->panels && !self->panels[panel])
        self->panels[panel] = calloc((size_t)panel_floats(self->size, panel), sizeof(float));
    if (!self->panels || !self->panels[panel])
        return FAIL(SONOPOD_NO_MEMORY, "out of memory");
    float *vectors = self->panels[panel], *vector = vectors + place * length;
    float *factor = vectors + PANEL * length;

    /* The reflector is I - v v', with v along d + sign(d[0]) |d| e0 and of length sqrt 2. */
    const int32_t *d = direction + self->rank;
    double square = 0;
    for (int64_t i = 0; i < length - place; i++)
        square += (double)d[i] * d[i];
    const double norm = sqrt(square), scale = 1 / sqrt(square + norm * fabs((double)d[0]));
    for (int64_t i = 1; i < length - place; i++)
        vector[place + i] = (float)(scale * d[i]);
    vector[place] = (float)(scale * (d[0] + (d[0] < 0 ? -norm : norm)));

    float overlap[PANEL];
    for (int64_t i = 0; i < place; i++)
        overlap[i] = cblas_sdot((int)length, vectors + i * length, 1, vector, 1);
    for (int i = 0; i < place; i++) {
        double sum = 0;
        for (int j = i; j < place; j++)
            sum += (double)factor[i * PANEL + j] * overlap[j];
        factor[i * PANEL + place] = (float)-sum;
    }
    factor[place * PANEL + place] = 1;
    self->rank++;
    return SONOPOD_OK;
}

void basis_truncate(basis *self, int rank)
{
    for (int panel = panel_count(rank); self->panels && panel < panel_count(self->size); panel++) {
        free(self->panels[panel]);
        self->panels[panel] = NULL;
    }
    self->rank = rank;
}

void basis_free(basis *self)
{
    basis_truncate(self, 0);
    free(self->panels);
    self->panels = NULL;
}

/* rows -= V T V' rows, with T transposed or not, for the panel's share of first .. end - 1. */
static void apply_panel(const basis *self, int panel, int first, int end, int transposed,
                        float *rows, int columns, float *work)
{
    const int64_t from = max64(first - panel * PANEL, 0), length = panel_length(self->size, panel);
    const int count = (int)(min64(end - panel * PANEL, PANEL) - from), inner = (int)(length - from);
    if (count <= 0)
        return;
    const float *vectors = self->panels[panel] + from * length + from;
    const float *factor = self->panels[panel] + PANEL * length + from * PANEL + from;
    float *part = rows + (self->size - inner) * (int64_t)columns;
    float *mixed = work + PANEL * (int64_t)columns;
    product(count, columns, inner, (matrix_view){vectors, length, 0},
            (matrix_view){part, columns, 0}, SET_C, work, columns);
    product(count, columns, count, (matrix_view){factor, PANEL, transposed},
            (matrix_view){work, columns, 0}, SET_C, mixed, columns);
    product(inner, columns, count, (matrix_view){vectors, length, 1},
            (matrix_view){mixed, columns, 0}, TAKE_FROM_C, part, columns);
}

void basis_rotate(const basis *self, int first, int end, float *rows, int columns, float *work)
{
    for (int panel = first / PANEL; panel < panel_count(end); panel++)
        apply_panel(self, panel, first, end, 1, rows, columns, work);
}

void basis_restore(const basis *self, int rank, float *rows, int columns, float *work)
{
    for (int panel = panel_count(rank) - 1; panel >= 0; panel--)
        apply_panel(self, panel, 0, rank, 0, rows, columns, work);
}

void basis_reflect(const basis *self, float *vectors, int count)
{
    const int newest = self->rank - 1, panel = newest / PANEL, place = newest % PANEL;
    const int length = self->size - newest;
    const float *vector = self->panels[panel] + place * (panel_length(self->size, panel) + 1);
    for (int64_t i = 0; i < count; i++) {
        float *x = vectors + i * self->size + newest;
        cblas_saxpy(length, -cblas_sdot(length, vector, 1, x, 1), vector, 1, x, 1);
    }
}
