/* Any soup of triangles must be mended or refused. Each byte is a point of a small lattice, so
 * that shared edges, duplicates and slivers are common. */
#include <stdlib.h>

#include "surface/polygons.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    polygon_list list = {0};
    for (size_t first = 0; first + 3 <= size && first < 600; first += 3) {
        double xyz[3][3];
        for (int corner = 0; corner < 3; corner++)
            for (int k = 0; k < 3; k++)
                xyz[corner][k] = data[first + corner] >> (2 * k) & 3;
        polygons_add(&list, xyz[0], 3, data[first] >> 7);
    }
    sonopod_shape *soup = NULL, *mended = NULL, *cut = NULL;
    sonopod_shape_findings findings;
    if (!polygons_finish(&list, 2, (const char *[]){"a", "b"}, &soup) &&
        !sonopod_shape_mend(sonopod_shape_surface(soup), &mended, &findings)) {
        const sonopod_surface *surface = sonopod_shape_surface(mended);
        if (surface->faces + findings.zero_area + findings.duplicates !=
                sonopod_shape_surface(soup)->faces ||
            sonopod_shape_refine(surface, 1.5, &cut))
            abort();
    }
    sonopod_shape_destroy(soup);
    sonopod_shape_destroy(mended);
    sonopod_shape_destroy(cut);
    return 0;
}
