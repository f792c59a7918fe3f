/* Outward normals by connectivity. Faces that share an edge must run along it in opposite
 * senses; that settles each connected piece up to one sign, which the volume it encloses gives. */
#include "surface/orient.h"

#include <stdlib.h>

typedef struct {
    int64_t low, high; /* its vertices */
    int64_t face;
    int rising; /* the face runs from `low` to `high` */
} edge;

typedef struct {
    edge *at;
    int64_t count;
} edge_list;

/* A forest of faces. turned[face]: whether its winding disagrees with its parent's. */
typedef struct {
    int64_t *parent;
    char *turned;
} forest;

typedef struct {
    double rim[3], rim_length; /* sum of loose edges' midpoints times length, and of lengths */
    double area, volume, volume_about_middle;
} piece;

static int64_t find_root(forest *pieces, int64_t face, int *turned)
{
    *turned = 0;
    while (pieces->parent[face] != face) {
        const int64_t parent = pieces->parent[face];
        pieces->turned[face] ^= pieces->turned[parent];
        pieces->parent[face] = pieces->parent[parent];
        *turned ^= pieces->turned[face];
        face = pieces->parent[face];
    }
    return face;
}

/* Returns 0 if the faces were already joined the other way round. */
static int join_faces(forest *pieces, int64_t a, int64_t b, int disagree)
{
    int turned_a, turned_b;
    const int64_t root_a = find_root(pieces, a, &turned_a),
                  root_b = find_root(pieces, b, &turned_b);
    const int turned = turned_a ^ turned_b ^ disagree;
    if (root_a == root_b)
        return !turned;
    pieces->parent[max64(root_a, root_b)] = min64(root_a, root_b);
    pieces->turned[max64(root_a, root_b)] = turned;
    return 1;
}

static int by_vertices(const void *left, const void *right)
{
    const edge *a = left, *b = right;
    const int64_t order = a->low != b->low     ? a->low - b->low
                          : a->high != b->high ? a->high - b->high
                                               : a->face - b->face;
    return (order > 0) - (order < 0);
}

static void list_edges(const sonopod_surface *surface, const char *skip, edge_list *edges)
{
    for (int64_t i = 0; i < surface->faces; i++)
        for (int64_t c = 0; !skip[i] && c < face_corners(surface, i); c++) {
            const int64_t a = face_vertex(surface, i, c), b = face_vertex(surface, i, c + 1);
            if (a != b)
                edges->at[edges->count++] = (edge){min64(a, b), max64(a, b), i, a < b};
        }
    qsort(edges->at, edges->count, sizeof(edge), by_vertices);
}

/* In the sense of its face. */
static void edge_geometry(const sonopod_surface *surface, const edge *side, double middle[3],
                          double along[3])
{
    const double *a = surface->point_xyz + 3 * side->low, *b = surface->point_xyz + 3 * side->high;
    for (int k = 0; k < 3; k++) {
        middle[k] = (a[k] + b[k]) / 2;
        along[k] = side->rising ? b[k] - a[k] : a[k] - b[k];
    }
}

/* Joins the faces across each edge that has two. Moves the edges with one face to `open`, and
 * those with more to `branching`. */
static sonopod_status join_across(const sonopod_surface *surface, const edge_list *all,
                                  forest *pieces, edge_list *open, edge_list *branching,
                                  sonopod_shape_findings *findings)
{
    const edge *edges = all->at;
    const int64_t count = all->count;
    for (int64_t first = 0, end = 0; first < count; first = end) {
        const edge *side = edges + first;
        while (end < count && edges[end].low == side->low && edges[end].high == side->high)
            end++;
        if (end - first == 1) {
            open->at[open->count++] = *side;
        } else if (end - first > 2) {
            findings->branching_edges++;
            for (int64_t e = first; e < end; e++)
                branching->at[branching->count++] = edges[e];
        } else if (!join_faces(pieces, side[0].face, side[1].face,
                               side[0].rising == side[1].rising)) {
            const double *at = surface->point_xyz + 3 * side->low;
            return FAIL(SONOPOD_BAD_INPUT,
                        "the surface is one-sided: it twists or crosses itself near (%g %g %g)",
                        at[0], at[1], at[2]);
        }
    }
    return SONOPOD_OK;
}

/* The cosine between two edges if the middle of `a` lies on `b`, and else 0. */
static double seam_alignment(const sonopod_surface *surface, const edge *a, const edge *b)
{
    double middle_a[3], along_a[3], middle_b[3], along_b[3], offset[3];
    edge_geometry(surface, a, middle_a, along_a);
    edge_geometry(surface, b, middle_b, along_b);
    subtract3(middle_a, middle_b, offset);
    const double square_a = dot3(along_a, along_a), square_b = dot3(along_b, along_b);
    const double lengthwise = dot3(offset, along_b) / square_b;
    const double square_gap = dot3(offset, offset) - lengthwise * lengthwise * square_b;
    if (fabs(lengthwise) > 0.55 || square_gap > 0.01 * fmax(square_a, square_b))
        return 0;
    return dot3(along_a, along_b) / sqrt(square_a * square_b);
}

/* Regions that were meshed apart meet along seams without sharing points. Joins those, and
 * returns how many edges stay open. Very many edges are sampled, to bound the time. */
static int64_t join_seams(const sonopod_surface *surface, const edge *open, int64_t opens,
                          forest *pieces)
{
    const int64_t stride = 1 + opens * opens / 100000000;
    int64_t unmatched = 0;
    for (int64_t a = 0; a < opens; a += stride) {
        int64_t b = 0;
        for (; b < opens; b++) {
            const double cosine = seam_alignment(surface, open + a, open + b);
            if (open[a].face == open[b].face || fabs(cosine) < 0.9)
                continue;
            if (join_faces(pieces, open[a].face, open[b].face, cosine > 0))
                break;
        }
        unmatched += b == opens ? min64(stride, opens - a) : 0;
    }
    return unmatched;
}

static void add_to_rims(const sonopod_surface *surface, const edge_list *edges, forest *pieces,
                        piece *sums)
{
    for (int64_t e = 0; e < edges->count; e++) {
        int turned;
        piece *sum = sums + find_root(pieces, edges->at[e].face, &turned);
        double middle[3], along[3];
        edge_geometry(surface, edges->at + e, middle, along);
        const double length = sqrt(dot3(along, along));
        for (int k = 0; k < 3; k++)
            sum->rim[k] += length * middle[k];
        sum->rim_length += length;
    }
}

static double cone_volume(const sonopod_surface *surface, int64_t face, const double apex[3])
{
    double height[3];
    subtract3(surface->centres + 3 * face, apex, height);
    return dot3(height, surface->areas + 3 * face) / 3;
}

/* An open piece is closed by a cone to the middle of its rim. A flat one encloses nothing, and
 * faces away from the middle of the whole surface. */
static void choose_signs(const sonopod_surface *surface, const char *skip, forest *pieces,
                         piece *sums, char *turn, sonopod_shape_findings *findings)
{
    double middle[3], radius;
    sonopod_surface_extent(surface, middle, &radius);
    int turned;
    for (int64_t i = 0; i < surface->faces; i++) {
        piece *sum = sums + find_root(pieces, i, &turned);
        double apex[3];
        for (int k = 0; k < 3; k++)
            apex[k] = sum->rim_length > 0 ? sum->rim[k] / sum->rim_length : middle[k];
        sum->area += face_area(surface, i);
        sum->volume += (turned ? -1 : 1) * cone_volume(surface, i, apex);
        sum->volume_about_middle += (turned ? -1 : 1) * cone_volume(surface, i, middle);
    }
    for (int64_t i = 0; i < surface->faces; i++) {
        const piece *sum = sums + find_root(pieces, i, &turned);
        const double negligible = sum->rim_length > 0 ? 1e-4 * pow(sum->area, 1.5) : 0;
        const double volume =
            fabs(sum->volume) > negligible ? sum->volume : sum->volume_about_middle;
        const int decided = fabs(volume) > negligible;
        turn[i] = (decided && volume < 0) ^ turned;
        findings->unoriented += !decided && !skip[i];
    }
}

static sonopod_status orient(pool *memory, const sonopod_surface *surface, const char *skip,
                             char *turn, sonopod_shape_findings *findings)
{
    const int64_t corners = surface->face_offsets[surface->faces];
    edge_list edges = {NEW(memory, corners, edge), 0}, open = {NEW(memory, corners, edge), 0};
    edge_list branching = {NEW(memory, corners, edge), 0};
    forest pieces = {NEW(memory, surface->faces, int64_t), NEW(memory, surface->faces, char)};
    piece *sums = NEW(memory, surface->faces, piece);
    TRY(pool_status(memory));
    for (int64_t i = 0; i < surface->faces; i++)
        pieces.parent[i] = i;

    list_edges(surface, skip, &edges);
    TRY(join_across(surface, &edges, &pieces, &open, &branching, findings));
    findings->open_edges = join_seams(surface, open.at, open.count, &pieces);
    add_to_rims(surface, &open, &pieces, sums);
    add_to_rims(surface, &branching, &pieces, sums);
    choose_signs(surface, skip, &pieces, sums, turn, findings);
    return SONOPOD_OK;
}

sonopod_status orient_outward(const sonopod_surface *surface, const char *skip, char *turn,
                              sonopod_shape_findings *findings)
{
    pool memory = {0};
    const sonopod_status status = orient(&memory, surface, skip, turn, findings);
    pool_free(&memory);
    return status;
}
