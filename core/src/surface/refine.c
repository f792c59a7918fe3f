/* Cutting coarse polygons, such as the long facets that CAD programs export. */
#include "surface/polygons.h"

#include <string.h>

/* A cut adds at most one corner to a convex polygon, and 64 cuts pass any face limit. */
enum { MAX_CORNERS = 128, MAX_GIVEN_CORNERS = 64 };

typedef struct {
    int corners;
    double xyz[MAX_CORNERS][3];
} polygon;

/* The part of `whole` where (x - through) . normal is not negative. */
static void clip(const polygon *whole, const double through[3], const double normal[3],
                 polygon *part)
{
    const double level = dot3(through, normal), margin = 1e-6 * dot3(normal, normal);
    part->corners = 0;
    for (int c = 0; c < whole->corners && part->corners + 2 <= MAX_CORNERS; c++) {
        const double *a = whole->xyz[c], *b = whole->xyz[(c + 1) % whole->corners];
        const double over_a = dot3(a, normal) - level, over_b = dot3(b, normal) - level;
        if (over_a >= -margin)
            memcpy(part->xyz[part->corners++], a, sizeof(double[3]));
        if (fmin(over_a, over_b) < -margin && fmax(over_a, over_b) > margin) {
            for (int k = 0; k < 3; k++)
                part->xyz[part->corners][k] = a[k] + over_a / (over_a - over_b) * (b[k] - a[k]);
            part->corners++;
        }
    }
}

/* Cuts across the middle of the longest side, so that a needle falls into a row of short pieces. */
static void add_pieces(polygon_list *list, const polygon *whole, double longest, int32_t zone)
{
    double along[3] = {0}, middle[3] = {0};
    for (int c = 0; c < whole->corners; c++) {
        const double *a = whole->xyz[c], *b = whole->xyz[(c + 1) % whole->corners];
        /* The factor keeps rounding from choosing between equal sides. */
        if (distance3(a, b) > 1.000001 * sqrt(dot3(along, along)))
            for (int k = 0; k < 3; k++) {
                along[k] = b[k] - a[k];
                middle[k] = (a[k] + b[k]) / 2;
            }
    }
    if (sqrt(dot3(along, along)) <= 1.000001 * longest) {
        polygons_add(list, whole->xyz[0], whole->corners, zone);
        return;
    }
    for (int side = 0; side < 2 && !list->status; side++) {
        polygon part;
        clip(whole, middle, along, &part);
        add_pieces(list, &part, longest, zone);
        for (int k = 0; k < 3; k++)
            along[k] = -along[k];
    }
}

sonopod_status sonopod_shape_refine(const sonopod_surface *polygons, double longest,
                                    sonopod_shape **shape)
{
    double fewest = 0; /* pieces */
    for (int64_t i = 0; i < polygons->faces; i++) {
        if (face_corners(polygons, i) > MAX_GIVEN_CORNERS)
            return FAIL(SONOPOD_BAD_INPUT, "face %lld has over %d corners", (long long)i,
                        MAX_GIVEN_CORNERS);
        fewest += fmax(face_area(polygons, i) / (longest * longest),
                       distance3(face_point(polygons, i, 0), face_point(polygons, i, 1)) / longest);
    }
    if (!(longest > 0 && fewest <= SONOPOD_MAX_FACES))
        return FAIL(SONOPOD_BAD_INPUT, "the surface cannot be cut into at most %d faces of side %g",
                    SONOPOD_MAX_FACES, longest);

    polygon_list list = {0};
    for (int64_t i = 0; i < polygons->faces; i++) {
        polygon whole;
        whole.corners = face_corners(polygons, i);
        for (int c = 0; c < whole.corners; c++)
            memcpy(whole.xyz[c], face_point(polygons, i, c), sizeof(double[3]));
        add_pieces(&list, &whole, longest, polygons->zone[i]);
    }
    return polygons_finish(&list, polygons->zones, polygons->zone_names, shape);
}
