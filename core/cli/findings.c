#include "findings.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "zones.h"

enum { KEY_ZONES = 0x300, KEY_COMPARE, KEY_THOROUGH, KEY_SKIP };
enum { TEXT_WIDTH = 88 };

/* NOLINTNEXTLINE(readability-non-const-parameter): argp fixes the signature */
static error_t parse(int key, char *text, struct argp_state *state)
{
    findings_options *given = state->input;
    if (key == ARGP_KEY_INIT)
        state->child_inputs[0] = &given->range;
    else if (key == KEY_ZONES)
        given->zones = text;
    else if (key == KEY_COMPARE)
        given->other = text;
    else if (key == KEY_THOROUGH)
        given->thorough = 1;
    else if (key == KEY_SKIP)
        given->skipped = 1;
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static const struct argp_option options[] = {
    {"zones", KEY_ZONES, "A,B:0.5", 0, "Judge the surface of these zones, each with a weight", 0},
    {"compare", KEY_COMPARE, "MODEL", 0,
     "Find up to what frequency another surface of the same run agrees", 0},
    {"thorough", KEY_THOROUGH, NULL, 0,
     "Examine all samples, however long that takes, and list each band", 0},
    {"no-findings", KEY_SKIP, NULL, 0, "Read no samples", 0},
    {0}};
static const struct argp_child children[] = {{.argp = &time_range_argp}, {0}};
const struct argp findings_argp = {.options = options, .parser = parse, .children = children};

int examine_model(sonopod_model *model, const findings_options *given, sonopod_findings **findings)
{
    static const double none = 0;
    const time_range range = given->range;
    const int asked = given->zones || given->other || given->thorough || isfinite(range.start) ||
                      isfinite(range.end);
    if (given->skipped || (!asked && sonopod_model_describe(model).no_acoustics))
        return EXIT_SUCCESS;
    double weights[SONOPOD_MAX_ZONES];
    if (given->zones && zone_weights(given->zones, sonopod_model_surface(model), weights))
        return EXIT_FAILURE;
    sonopod_model *other = NULL;
    if (given->other && exit_status(sonopod_model_open(given->other, &other)))
        return EXIT_FAILURE;
    const sonopod_findings_settings settings = {.zone_weights = given->zones ? weights : NULL,
                                                .start_up = isfinite(range.start) ? &none : NULL,
                                                .most_values =
                                                    given->thorough ? 0 : SONOPOD_QUICK_VALUES};
    const sonopod_status status =
        sonopod_model_findings(model, other, range.start, range.end, &settings, findings);
    if (status)
        note("the surface's place was not examined: %s", sonopod_error());
    sonopod_model_close(other);
    return status && asked ? EXIT_FAILURE : EXIT_SUCCESS;
}

void print_zone_findings(const sonopod_findings *findings, int64_t zone)
{
    const sonopod_zone_findings *found = findings ? findings->zone + zone : NULL;
    if (!found || isnan(found->faces_resolve))
        return;
    printf(", which resolve %.0f Hz", found->faces_resolve);
    if (!isnan(found->cells_resolve))
        printf("; its cells of %.3g m resolve %.0f Hz", found->cell_size, found->cells_resolve);
}

static void print_wrapped(const char *title, const char *text)
{
    for (; *text; title = "") {
        const char *end = text + strlen(text), *space = NULL;
        if (end - text > TEXT_WIDTH && (space = memrchr(text, ' ', TEXT_WIDTH + 1)))
            end = space;
        printf("%-10s %.*s\n", title, (int)(end - text), text);
        text = *end ? end + 1 : end;
    }
}

static void print_cell(int width, int digits, double value)
{
    if (isfinite(value))
        printf("%*.*f", width, digits, value);
    else
        printf("%*s", width, "-");
}

static void print_bands(const sonopod_findings *findings)
{
    printf("bands      %9s%9s%11s%16s%16s%13s%16s\n", "from Hz", "to Hz", "level dB",
           "from eddies %", "volume term %", "monopole %", "difference dB");
    for (const sonopod_band_findings *band = findings->band;
         band < findings->band + findings->bands; band++) {
        printf("%20.*f%9.*f", band->low < 10, band->low, band->high < 10, band->high);
        print_cell(11, 1, band->level);
        print_cell(16, 0, 100 * band->from_eddies);
        print_cell(16, 0, 100 * band->volume_term);
        print_cell(13, 0, 100 * band->monopole);
        print_cell(16, 1, band->difference);
        putchar('\n');
    }
}

void print_findings(const sonopod_findings *findings, int with_bands)
{
    for (int64_t i = 0; findings && i < findings->lines; i++)
        print_wrapped(findings->line[i].warning ? "warning" : "placing", findings->line[i].text);
    if (findings && with_bands && findings->bands > 0)
        print_bands(findings);
}

typedef struct {
    const char *name;
    double value;
} number;

/* The list ends without a name. What is not finite becomes null. */
static cJSON *add_numbers(cJSON *object, const number *numbers)
{
    for (; numbers->name; numbers++)
        cJSON_AddNumberToObject(object, numbers->name, numbers->value);
    return object;
}

static cJSON *append_numbers(cJSON *array, const number *numbers)
{
    cJSON *item = cJSON_CreateObject();
    cJSON_AddItemToArray(array, item);
    return add_numbers(item, numbers);
}

static void add_tables(cJSON *parent, const sonopod_findings *findings,
                       const sonopod_surface *surface)
{
    cJSON *zones = cJSON_AddArrayToObject(parent, "zones"),
          *bands = cJSON_AddArrayToObject(parent, "bands");
    for (int64_t z = 0; z < findings->zones; z++) {
        const sonopod_zone_findings *zone = findings->zone + z;
        cJSON_AddStringToObject(
            append_numbers(zones, (number[]){{"cell_size", zone->cell_size},
                                             {"cells_resolve", zone->cells_resolve},
                                             {"face_size", zone->face_size},
                                             {"faces_resolve", zone->faces_resolve},
                                             {"eddy_area", zone->eddy_area},
                                             {0}}),
            "name", surface->zone_names[z]);
    }
    for (const sonopod_band_findings *band = findings->band;
         band < findings->band + findings->bands; band++)
        append_numbers(bands, (number[]){{"low", band->low},
                                         {"high", band->high},
                                         {"level", band->level},
                                         {"from_eddies", band->from_eddies},
                                         {"volume_term", band->volume_term},
                                         {"monopole", band->monopole},
                                         {"difference", band->difference},
                                         {0}});
}

void add_findings(cJSON *root, const sonopod_findings *findings, const sonopod_surface *surface)
{
    if (!findings)
        return;
    cJSON *parent = add_numbers(cJSON_AddObjectToObject(root, "findings"),
                                (number[]){{"start", findings->start},
                                           {"end", findings->end},
                                           {"resolved", findings->resolved},
                                           {"agree_from", findings->agree_from},
                                           {"agree_to", findings->agree_to},
                                           {0}});
    cJSON *lines = cJSON_AddArrayToObject(parent, "lines"),
          *ranges = cJSON_AddArrayToObject(parent, "untrusted");
    for (const sonopod_finding *line = findings->line; line < findings->line + findings->lines;
         line++) {
        cJSON *item = append_numbers(lines, (number[]){{0}});
        cJSON_AddStringToObject(item, "kind", sonopod_finding_name(line->kind));
        cJSON_AddBoolToObject(item, "warning", line->warning);
        cJSON_AddStringToObject(item, "text", line->text);
    }
    for (const sonopod_untrusted *range = findings->untrusted;
         range < findings->untrusted + findings->ranges; range++)
        cJSON_AddStringToObject(
            append_numbers(ranges, (number[]){{"low", range->low}, {"high", range->high}, {0}}),
            "kind", sonopod_finding_name(range->kind));
    add_tables(parent, findings, surface);
}
