#include <cJSON.h>
#include <stdio.h>
#include <stdlib.h>

#include "findings.h"
#include "sonopod/motion.h"

enum { KEY_JSON = 0x200 };

typedef struct {
    const char *folder;
    int json;
    findings_options findings;
} arguments;

/* NOLINTNEXTLINE(readability-non-const-parameter): argp fixes the signature */
static error_t parse(int key, char *text, struct argp_state *state)
{
    (void)text;
    arguments *given = state->input;
    if (key == ARGP_KEY_INIT)
        state->child_inputs[0] = &given->folder, state->child_inputs[1] = &given->findings;
    else if (key == KEY_JSON)
        given->json = 1;
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static const struct argp_option options[] = {
    {"json", KEY_JSON, NULL, 0, "Print JSON, in SI units and dB", 0}, {0}};
static const struct argp_child children[] = {
    {.argp = &model_argp},
    {&findings_argp, 0, "Whether the surface is well placed:", 1},
    {.argp = &threads_argp},
    {0}};
static const struct argp parser = {
    .options = options,
    .parser = parse,
    .children = children,
    .args_doc = "MODEL",
    .doc = "Show what a model holds: faces, zones, time span, restarts, ranks, size, ratio and "
           "achieved errors, and whether its surface is well placed. It works while the solver "
           "runs.\v"
           "Examples:\n  sonopod info postProcessing/noise\n  sonopod info model --json\n"
           "  sonopod info postProcessing/noise --compare postProcessing/blades --thorough"};

static long long zone_faces(const sonopod_surface *surface, int64_t zone)
{
    long long count = 0;
    for (int64_t i = 0; i < surface->faces; i++)
        count += surface->zone[i] == zone;
    return count;
}

static int step_was_too_long(const sonopod_model_info *info)
{
    return info->longest_step * info->fmax > 0.4004;
}

static int has_medium(const sonopod_model_info *info)
{
    return !info->no_acoustics || info->medium.c0 != SONOPOD_UNKNOWN_C0;
}

static void print_times(const sonopod_model_info *info)
{
    for (const sonopod_stretch *part = info->stretch; part < info->stretch + info->stretches;
         part++) {
        if (part > info->stretch)
            printf("gap        %.9g to %.9g s: a new record begins\n", part[-1].end, part->start);
        printf("time       %.9g to %.9g s, %lld samples\n", part->start, part->end,
               (long long)part->samples);
        for (int64_t i = 0; i < part->restarts; i++)
            printf("restart    at %.9g s\n", part->restart_times[i]);
        for (int64_t i = 0; i < part->surges; i++)
            printf("surge      after %.9g s: the level on the surface rises by 26 dB or more\n",
                   part->surge_times[i]);
    }
    if (info->superseded > 0)
        printf("replaced   %lld earlier start(s); each opens by its own subfolder\n",
               (long long)info->superseded);
    printf("band       up to %g Hz, sampled at %g Hz from %lld steps\n", info->fmax, 1 / info->step,
           (long long)info->steps);
    if (step_was_too_long(info))
        printf("warning    a step of %g s was too long for that band, and resolved only %g Hz\n",
               info->longest_step, sonopod_resolved_frequency(info->longest_step));
}

static void print_stream(const char *name, const sonopod_stream_info *stream)
{
    printf("%-10s %.3g MB, %lld windows, %lld modes (up to %lld a tile)", name,
           1e-6 * (double)stream->bytes, (long long)stream->windows, (long long)stream->modes,
           (long long)stream->most_modes);
}

static const char *motion_name(const sonopod_surface *surface)
{
    if (surface->bodies)
        return surface->deformation ? "in bodies that move differently and deform"
                                    : "in bodies that move differently";
    if (surface->deformation)
        return "moving and deforming";
    if (surface->motion.knots > 0)
        return "moving on a path";
    return sonopod_surface_moves(surface) ? "moving" : "fixed";
}

static void print_text(const sonopod_model_info *info, const sonopod_findings *findings)
{
    const sonopod_surface *surface = info->surface;
    const sonopod_medium *medium = &info->medium;
    if (surface->volume)
        printf("volume     %lld cells in %lld tiles\n", (long long)surface->faces,
               (long long)info->tiles);
    else
        printf("surface    %lld faces in %lld tiles, %s, %s\n", (long long)surface->faces,
               (long long)info->tiles, surface->solid ? "solid" : "porous", motion_name(surface));
    for (int64_t z = 0; !surface->volume && z < surface->zones; z++) {
        printf("zone       %s: %lld faces", surface->zone_names[z], zone_faces(surface, z));
        print_zone_findings(findings, z);
        putchar('\n');
    }
    const sonopod_symmetry_text symmetry = sonopod_symmetry_describe(&surface->symmetry);
    if (*symmetry.text)
        printf("symmetry   %s\n", symmetry.text);
    if (has_medium(info))
        printf("medium     c0 %g m/s, rho0 %g kg/m3, p0 %g Pa, U0 (%g %g %g) m/s\n", medium->c0,
               medium->rho0, medium->p0, medium->U0[0], medium->U0[1], medium->U0[2]);
    print_times(info);
    printf("size       %.3g MB, ratio %.1f\n", 1e-6 * (double)info->bytes, info->ratio);
    if (info->no_acoustics) {
        printf("far field  none: %s\n", info->no_acoustics);
    } else {
        print_stream("far field", &info->acoustic);
        printf(", %lld %s\n           ", (long long)(info->waves ? info->waves : info->emitters),
               info->waves ? "spherical waves" : "equivalent sources");
        if (info->band_error > 0)
            printf("error %.2g dB in the worst band", info->band_error);
        else
            printf("error not measured");
        printf(" (tolerance %g dB)", info->tolerance);
        if (info->nearest > 0)
            printf(", from %.4g m off the surface", info->nearest);
        putchar('\n');
    }
}

static void print_fields(const sonopod_model_info *info)
{
    for (int field = 0; field < SONOPOD_FIELDS; field++) {
        const sonopod_stream_info *stream = &info->field[field];
        if (!stream->held)
            continue;
        const sonopod_label label = sonopod_field_label(info->labels, field);
        print_stream(label.name, stream);
        printf(", in %s", label.unit);
        /* The tolerance covers dp/dt and dU/dt, but not the density's derivative. */
        printf("\n           error %.2g", stream->error);
        if (field == SONOPOD_RHO)
            printf(" (tolerance %g), in d/dt %.2g (no tolerance)", info->field_tolerance,
                   stream->rate_error);
        else
            printf(", in d/dt %.2g (tolerance %g)", stream->rate_error, info->field_tolerance);
        printf("; %.2g%% of the variance above fMax\n", 100 * stream->above_fmax);
    }
}

static cJSON *add_stream(cJSON *parent, const char *name, const sonopod_stream_info *stream)
{
    cJSON *item = cJSON_AddObjectToObject(parent, name);
    cJSON_AddNumberToObject(item, "bytes", (double)stream->bytes);
    cJSON_AddNumberToObject(item, "windows", (double)stream->windows);
    cJSON_AddNumberToObject(item, "modes", (double)stream->modes);
    cJSON_AddNumberToObject(item, "highest_rank", (double)stream->most_modes);
    return item;
}

static void add_far_field(cJSON *root, const sonopod_model_info *info)
{
    if (info->no_acoustics) {
        cJSON_AddStringToObject(root, "no_acoustics", info->no_acoustics);
    } else {
        cJSON *item = add_stream(root, "acoustic", &info->acoustic);
        cJSON_AddNumberToObject(item, "equivalent_sources", (double)info->emitters);
        cJSON_AddNumberToObject(item, "waves", (double)info->waves);
        cJSON_AddNumberToObject(item, "wave_parts", (double)info->wave_parts);
        if (info->band_error > 0)
            cJSON_AddNumberToObject(item, "band_error", info->band_error);
        else
            cJSON_AddNullToObject(item, "band_error");
        if (info->nearest > 0)
            cJSON_AddNumberToObject(item, "nearest", info->nearest);
    }
}

static void add_fields(cJSON *fields, const sonopod_model_info *info)
{
    for (int field = 0; field < SONOPOD_FIELDS; field++) {
        const sonopod_stream_info *stream = &info->field[field];
        if (!stream->held)
            continue;
        const sonopod_label label = sonopod_field_label(info->labels, field);
        cJSON *item = add_stream(fields, label.name, stream);
        cJSON_AddStringToObject(item, "unit", label.unit);
        cJSON_AddNumberToObject(item, "error", stream->error);
        cJSON_AddNumberToObject(item, "derivative_error", stream->rate_error);
        cJSON_AddNumberToObject(item, "share_above_fmax", stream->above_fmax);
    }
}

/* Adds them to `fields`, or prints them if that is NULL. */
static void show_further_fields(const char *folder, cJSON *fields)
{
    char name[SONOPOD_LABEL_SIZE], subfolder[SONOPOD_PATH_SIZE];
    for (int i = 0; sonopod_further_field(folder, i, name, subfolder); i++) {
        sonopod_model *model = NULL;
        if (sonopod_model_open(subfolder, &model)) {
            note("%s", sonopod_error());
            continue;
        }
        const sonopod_model_info info = sonopod_model_describe(model);
        if (fields)
            add_fields(fields, &info);
        else
            print_fields(&info);
        sonopod_model_close(model);
    }
}

static cJSON *append_object(cJSON *array)
{
    cJSON *item = cJSON_CreateObject();
    cJSON_AddItemToArray(array, item);
    return item;
}

static int print_json(const sonopod_model_info *info, const char *folder,
                      const sonopod_findings *findings)
{
    const sonopod_stretch *latest = &info->stretch[info->stretches - 1];
    const struct {
        const char *name;
        double value;
    } numbers[] = {{"format_version", info->format_version},
                   {"faces", (double)info->surface->faces},
                   {"tiles", (double)info->tiles},
                   {"start", latest->start},
                   {"end", latest->end},
                   {"samples", (double)latest->samples},
                   {"step", info->step},
                   {"input_samples", (double)info->steps},
                   {"longest_input_step", info->longest_step},
                   {"fmax", info->fmax},
                   {"tolerance", info->tolerance},
                   {"field_tolerance", info->field_tolerance},
                   {"c0", info->medium.c0},
                   {"rho0", info->medium.rho0},
                   {"p0", info->medium.p0},
                   {"bytes", (double)info->bytes},
                   {"ratio", info->ratio},
                   {"replaced_starts", (double)info->superseded}};
    cJSON *root = cJSON_CreateObject();
    cJSON_AddNumberToObject(root, "bodies", sonopod_surface_bodies(info->surface));
    cJSON_AddBoolToObject(root, "deforms", info->surface->deformation != NULL);
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        cJSON_AddNumberToObject(root, numbers[i].name, numbers[i].value);
    cJSON_AddItemToObject(root, "U0", cJSON_CreateDoubleArray(info->medium.U0, 3));
    for (const char *const *key = (const char *[]){"c0", "rho0", "p0", "U0", NULL};
         *key && !has_medium(info); key++)
        cJSON_DeleteItemFromObject(root, *key);
    cJSON_AddStringToObject(root, "symmetry",
                            sonopod_symmetry_describe(&info->surface->symmetry).text);
    cJSON_AddBoolToObject(root, "step_too_long", step_was_too_long(info));
    cJSON *zones = cJSON_AddArrayToObject(root, "zones"),
          *stretches = cJSON_AddArrayToObject(root, "stretches");
    for (int64_t z = 0; z < info->surface->zones; z++) {
        cJSON *item = append_object(zones);
        cJSON_AddStringToObject(item, "name", info->surface->zone_names[z]);
        cJSON_AddNumberToObject(item, "faces", (double)zone_faces(info->surface, z));
    }
    for (const sonopod_stretch *part = info->stretch; part <= latest; part++) {
        cJSON *item = append_object(stretches);
        cJSON_AddNumberToObject(item, "start", part->start);
        cJSON_AddNumberToObject(item, "end", part->end);
        cJSON_AddNumberToObject(item, "samples", (double)part->samples);
        cJSON_AddItemToObject(item, "restarts",
                              cJSON_CreateDoubleArray(part->restart_times, (int)part->restarts));
    }
    add_far_field(root, info);
    cJSON *fields = cJSON_AddObjectToObject(root, "fields");
    add_fields(fields, info);
    show_further_fields(folder, fields);
    add_findings(root, findings, info->surface);
    char *text = cJSON_Print(root);
    const int status = text ? puts(text) < 0 : failure("out of memory");
    cJSON_free(text);
    cJSON_Delete(root);
    return status;
}

static int run(int argc, char **argv)
{
    arguments given = {0};
    argp_parse(&parser, argc, argv, 0, NULL, &given);
    sonopod_model *model = NULL;
    if (exit_status(sonopod_model_open(given.folder, &model)))
        return EXIT_FAILURE;
    const sonopod_model_info info = sonopod_model_describe(model);
    sonopod_findings *findings = NULL;
    int status = examine_model(model, &given.findings, &findings), damaged = 0;
    if (given.json) {
        status |= print_json(&info, given.folder, findings);
    } else {
        print_text(&info, findings);
        print_fields(&info);
        show_further_fields(given.folder, NULL);
        print_findings(findings, given.findings.thorough);
    }
    sonopod_findings_destroy(findings);
    for (int64_t i = 0; i < info.stretches; i++)
        damaged |= info.stretch[i].damaged;
    if (damaged)
        status |= exit_status(sonopod_model_verify(model));
    sonopod_model_close(model);
    return status;
}

const command info_command = {"info", "Show what a model holds", run};
