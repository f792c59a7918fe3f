#include "waves/spectra.h"

/* Of a bin's width. The waves there are the static ones to within single precision. */
#define NEARLY_STATIC 1e-9

static void find_ratios(const wave_part *part, wave_chunk *chunk)
{
    double(*ratios)[2][LANES] = chunk->ratios;
    for (int i = 0; i < LANES; i++)
        ratios[0][0][i] = 0, ratios[0][1][i] = -1;
    for (int64_t l = 0; l <= chunk->degree + MILLER_LEAD; l++)
        for (int i = 0; i < LANES; i++) {
            const double re = (double)(2 * l + 1) / (chunk->wavenumber[i] * part->sphere) -
                              ratios[l][0][i],
                         im = -ratios[l][1][i], inverse = 1 / (re * re + im * im);
            ratios[l + 1][0][i] = re * inverse, ratios[l + 1][1][i] = -im * inverse;
        }
}

wave_bins wave_bins_create(pool *memory, const wave_plan *plan, int64_t part,
                           const green_function *green, double step, int64_t count,
                           double first_bin, double bin_step)
{
    wave_bins self = {plan->part + part, first_bin, bin_step, .chunks = (count - 1) / LANES + 1};
    self.chunk = NEW(memory, self.chunks, wave_chunk);
    for (int64_t c = 0; !memory->failed && c < self.chunks; c++) {
        wave_chunk *chunk = self.chunk + c;
        for (int i = 0; i < LANES; i++)
            chunk->wavenumber[i] = wave_number(
                green, step,
                fmax(first_bin + (double)(c * LANES + i) * bin_step, NEARLY_STATIC * bin_step));
        const double top = chunk->wavenumber[LANES - 1];
        chunk->degree = min64(degree_for(self.part, top, plan->depth), self.part->degree);
        chunk->order = min64(order_for(self.part, top, plan->depth), self.part->order);
        chunk->first = self.rows;
        self.rows = flux_row(&self, chunk) + 1;
        chunk->ratios = pool_alloc(memory, chunk->degree + MILLER_LEAD + 2, sizeof *chunk->ratios);
        if (chunk->ratios)
            find_ratios(self.part, chunk);
    }
    return self;
}

int64_t harmonic_row(const wave_bins *self, const wave_chunk *chunk, int harmonic, int degree)
{
    if (harmonic == part_rows(self->part) - 1)
        return flux_row(self, chunk);
    const int matters = degree <= chunk->degree &&
                        harmonic - harmonics_below(degree, self->part->order) <= 2 * chunk->order;
    return matters ? chunk->first + harmonic : -1;
}
