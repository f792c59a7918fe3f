/* Frames as VTK's XML poly data, or an unstructured grid for a volume, with raw appended arrays,
 * and ParaView's index of them. */
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli.h"
#include "formats/vtk_cells.h"
#include "formats/writers.h"
#include "sonopod/fail.h"
#include "sonopod/motion.h"

#if __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
#define BYTE_ORDER_NAME "LittleEndian"
#else
#define BYTE_ORDER_NAME "BigEndian"
#endif

typedef struct {
    const frame_set *set;
    /* Without polygons, each face is a vertex at its centre. */
    int64_t points;
    const double *xyz;
    const int64_t *offsets, *vertices;
    vtk_cells cells; /* of a volume */
    double *placed;
    double *values[MOST_EXPORTED]; /* [frames at once][faces][components] */
} vtk_series;

/* The arrays that a file's XML has announced. */
typedef struct {
    FILE *file;
    int count;
    uint64_t offset, bytes[MOST_EXPORTED + 7];
    const void *data[MOST_EXPORTED + 7];
} appendix;

static void put_escaped(FILE *file, const char *text)
{
    for (; *text; text++)
        fprintf(file, strchr("&<>\"\t\n", *text) ? "&#%d;" : "%c", *text);
}

const char *vtk_ending(const frame_set *set)
{
    return set->source->surface->volume ? ".vtu" : ".vtp";
}

static void announce(appendix *out, const char *name, const char *type, int components,
                     uint64_t bytes, const void *data)
{
    fputs("<DataArray Name=\"", out->file);
    put_escaped(out->file, name);
    fprintf(out->file,
            "\" type=\"%s\" NumberOfComponents=\"%d\" format=\"appended\" "
            "offset=\"%llu\"/>\n",
            type, components, (unsigned long long)out->offset);
    out->offset += sizeof bytes + bytes;
    out->bytes[out->count] = bytes;
    out->data[out->count++] = data;
}

static void put_field(FILE *file, const char *name, int64_t count, const double *values)
{
    fprintf(file,
            "<DataArray Name=\"%s\" type=\"Float64\" NumberOfTuples=\"%lld\" format=\"ascii\">",
            name, (long long)count);
    for (int64_t i = 0; i < count; i++)
        fprintf(file, i ? " %.17g" : "%.17g", values[i]);
    fputs("</DataArray>\n", file);
}

static int moves(const frame_set *set)
{
    return sonopod_surface_moves(set->source->surface) && !strcmp(set->axis, "time");
}

static sonopod_status place_frame(const vtk_series *series, int64_t frame)
{
    const sonopod_surface *surface = series->set->source->surface;
    const double time = series->set->labels[frame];
    return surface->points ? sonopod_surface_points_at(surface, time, series->placed)
                           : sonopod_surface_at(surface, time, series->placed, NULL, NULL);
}

static void put_frame(FILE *file, const vtk_series *series, int64_t frame, int64_t slot)
{
    const frame_set *set = series->set;
    const sonopod_surface *surface = set->source->surface;
    const int64_t faces = surface->faces;
    const char *kind = surface->volume ? "UnstructuredGrid" : "PolyData",
               *cells = surface->volume   ? "Cells"
                        : surface->points ? "Polys"
                                          : "Verts";
    appendix out = {.file = file};
    fprintf(file,
            "<?xml version=\"1.0\"?>\n<VTKFile type=\"%s\" version=\"1.0\" "
            "byte_order=\"" BYTE_ORDER_NAME "\" header_type=\"UInt64\">\n<%s>\n<FieldData>\n",
            kind, kind);
    put_field(file, "TimeValue", 1, set->labels + frame);
    for (int i = 0; set->tables_in_vtk && i < MOST_EXPORTED && set->table[i].name; i++)
        put_field(file, set->table[i].name, set->table[i].rows, set->table[i].doubles);
    fprintf(file, "</FieldData>\n<Piece NumberOfPoints=\"%lld\" NumberOf%s=\"%lld\">\n<Points>\n",
            (long long)series->points, cells, (long long)faces);
    announce(&out, "Points", "Float64", 3, 24 * series->points,
             moves(set) ? series->placed : series->xyz);
    fprintf(file, "</Points>\n<%s>\n", cells);
    announce(&out, "connectivity", "Int64", 1, 8 * series->offsets[faces], series->vertices);
    announce(&out, "offsets", "Int64", 1, 8 * faces, series->offsets + 1);
    if (surface->volume)
        announce(&out, "types", "UInt8", 1, faces, series->cells.types);
    if (series->cells.face_count > 0) {
        announce(&out, "faces", "Int64", 1, 8 * series->cells.face_count, series->cells.faces);
        announce(&out, "faceoffsets", "Int64", 1, 8 * faces, series->cells.face_ends);
    }
    fprintf(file, "</%s>\n<CellData>\n", cells);
    for (int i = 0; i < array_count(set); i++) {
        const int64_t size = faces * set->array[i].components;
        announce(&out, set->array[i].name, "Float64", set->array[i].components, 8 * size,
                 series->values[i] + slot * size);
    }
    announce(&out, "zone", "Int32", 1, 4 * faces, surface->zone);
    fprintf(file, "</CellData>\n</Piece>\n</%s>\n<AppendedData encoding=\"raw\">\n_", kind);
    for (int i = 0; i < out.count; i++) {
        fwrite(out.bytes + i, sizeof *out.bytes, 1, file);
        fwrite(out.data[i], 1, out.bytes[i], file);
    }
    fputs("\n</AppendedData>\n</VTKFile>\n", file);
}

sonopod_status finish_file(FILE *file, const char *path)
{
    const int failed = !file || ferror(file);
    if ((file && fclose(file)) || failed)
        return sonopod_fail(SONOPOD_IO, "cannot write %s: %s", path, strerror(errno));
    return SONOPOD_OK;
}

static sonopod_status write_index(const char *path, const char *name, const frame_set *set)
{
    FILE *file = fopen(path, "w");
    if (!file)
        return finish_file(file, path);
    fputs("<?xml version=\"1.0\"?>\n<VTKFile type=\"Collection\" version=\"1.0\">\n<Collection>\n",
          file);
    for (int64_t frame = 0; frame < set->frames; frame++) {
        fprintf(file, "<DataSet timestep=\"%.17g\" file=\"", set->labels[frame]);
        put_escaped(file, name);
        fputc('/', file);
        put_escaped(file, name);
        fprintf(file, "_%06lld%s\"/>\n", (long long)frame, vtk_ending(set));
    }
    fputs("</Collection>\n</VTKFile>\n", file);
    return finish_file(file, path);
}

/* Frame i goes to PREFIX_i.vtp or .vtu, or without a prefix to `path`. */
static sonopod_status write_frames(const vtk_series *series, const char *path, const char *prefix)
{
    const frame_set *set = series->set;
    const int64_t chunk = frames_at_once(set);
    sonopod_status status = SONOPOD_OK;
    for (int64_t frame = 0; frame < set->frames && !status; frame++) {
        const int64_t count = set->frames - frame < chunk ? set->frames - frame : chunk;
        for (int i = 0; i < array_count(set) && frame % chunk == 0 && !status; i++)
            status = set->read(set->context, i, frame, count, series->values[i]);
        if (!status && moves(set))
            status = place_frame(series, frame);
        if (status)
            break;
        char numbered[3 * PATH_MAX];
        if (prefix)
            snprintf(numbered, sizeof numbered, "%s_%06lld%s", prefix, (long long)frame,
                     vtk_ending(set));
        FILE *file = fopen(prefix ? numbered : path, "wb");
        if (file)
            put_frame(file, series, frame, frame % chunk);
        status = finish_file(file, prefix ? numbered : path);
        show_progress("frames", (double)frame / (double)set->frames);
    }
    return status;
}

static sonopod_status write_files(const vtk_series *series, const char *path, int indexed)
{
    char stem[PATH_MAX], prefix[2 * PATH_MAX];
    snprintf(stem, sizeof stem, "%.*s", (int)(strrchr(path, '.') - path), path);
    if (!indexed)
        return write_frames(series, path, series->set->frames == 1 ? NULL : stem);
    snprintf(prefix, sizeof prefix, "%s/%s", stem, basename(stem));
    sonopod_status status = sonopod_make_folders(stem);
    if (!status)
        status = write_frames(series, path, prefix);
    return status ? status : write_index(path, basename(stem), series->set);
}

sonopod_status write_vtk(const char *path, int indexed, const frame_set *set)
{
    const sonopod_surface *surface = set->source->surface;
    const size_t faces = (size_t)surface->faces;
    int64_t *counting = malloc((faces + 1) * sizeof(int64_t));
    for (int64_t i = 0; i <= surface->faces && counting; i++)
        counting[i] = i;
    vtk_series series = {.set = set,
                         .points = surface->faces,
                         .xyz = surface->centres,
                         .offsets = counting,
                         .vertices = counting};
    if (surface->points)
        series = (vtk_series){.set = set,
                              .points = surface->points,
                              .xyz = surface->point_xyz,
                              .offsets = surface->face_offsets,
                              .vertices = surface->face_vertices};
    series.placed = calloc((size_t)series.points + 1, sizeof(double[3]));
    int ready = counting && series.placed;
    if (surface->volume) {
        ready &= vtk_cells_create(surface, &series.cells);
        series.offsets = series.cells.offsets;
        series.vertices = series.cells.vertices;
    }
    for (int i = 0; i < array_count(set); i++) {
        series.values[i] = calloc((size_t)(frames_at_once(set) * set->array[i].components),
                                  (faces + 1) * sizeof(double));
        ready &= series.values[i] != NULL;
    }
    const sonopod_status status = ready ? write_files(&series, path, indexed)
                                        : sonopod_fail(SONOPOD_NO_MEMORY, "out of memory");
    for (int i = 0; i < MOST_EXPORTED; i++)
        free(series.values[i]);
    vtk_cells_free(&series.cells);
    free(series.placed);
    free(counting);
    return status;
}
