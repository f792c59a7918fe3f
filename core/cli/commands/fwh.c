#include <ctype.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "body_options.h"
#include "fly_over_options.h"
#include "formats/export.h"
#include "observer_options.h"
#include "parts.h"
#include "reduced.h"
#include "sonopod/acoustics.h"
#include "sonopod/findings.h"
#include "sonopod/output.h"
#include "spectrum_options.h"
#include "zones.h"

enum {
    KEY_ZONES = 0x200,
    KEY_EACH_ZONE,
    KEY_CAP_SPEED,
    KEY_VELOCITY,
    KEY_HUMIDITY,
    KEY_TEMPERATURE,
    KEY_STEP,
    KEY_START_UP,
    KEY_MAP,
    KEY_MAP_OBSERVER
};
enum { MOST_LISTED = 12 };

typedef struct {
    paths paths;
    part_list parts;
    input_options input_options;
    observer_options observer_options;
    reduced_options reduced_options;
    fly_over_options fly_over;
    sonopod_spectrum_settings spectra;
    sonopod_fwh_settings settings;
    const char *zones, *map_observer;
    int each_zone, weighs_caps;
    double cap_speed; /* 0 is the one that the input shows */
    double start_up, map_band[2], weights[SONOPOD_MAX_ZONES];

    input input;
    sonopod_reduction *reduction;
    sonopod_source *source; /* the input's or the reduction's */
    sonopod_observers observers;
    int64_t skipped;      /* observers that are too near */
    sonopod_sound *sound; /* its own, or the whole of the sum */
    sonopod_sum *sum;
    sonopod_output *output;
} fwh_call;

static error_t parse(int key, char *text, struct argp_state *state)
{
    fwh_call *call = state->input;
    void *const inputs[] = {
        &call->parts,   &call->paths,           &call->input_options, &call->observer_options,
        &call->spectra, &call->reduced_options, &call->settings,      &call->fly_over};
    if (key == ARGP_KEY_INIT)
        memcpy(state->child_inputs, inputs, sizeof inputs);
    else if (key == KEY_ZONES)
        call->zones = text;
    else if (key == KEY_EACH_ZONE)
        call->each_zone = 1;
    else if (key == KEY_CAP_SPEED)
        call->weighs_caps = 1, call->cap_speed = strcmp(text, "auto") != 0
                                                     ? parse_positive(state, "--cap-speed", text)
                                                     : 0;
    else if (key == KEY_VELOCITY)
        parse_numbers(state, "--observer-velocity", text, 3, call->settings.observer_velocity);
    else if (key == KEY_HUMIDITY)
        call->settings.humidity = parse_positive(state, "--humidity", text);
    else if (key == KEY_TEMPERATURE)
        call->settings.temperature = 273.15 + parse_number(state, "--temperature", text);
    else if (key == KEY_STEP)
        call->spectra.signal_step = parse_positive(state, "--step", text);
    else if (key == KEY_START_UP)
        call->start_up = parse_number(state, "--start-up", text),
        call->settings.start_up = &call->start_up;
    else if (key == KEY_MAP)
        parse_numbers(state, "--map", text, 2, call->map_band);
    else if (key == KEY_MAP_OBSERVER)
        call->map_observer = text;
    else if (key != ARGP_KEY_END)
        return ARGP_ERR_UNKNOWN;
    else if (call->settings.temperature != 0 && call->settings.humidity == 0)
        argp_error(state, "--temperature is for the absorption, which needs --humidity");
    else if (call->start_up < 0 || call->start_up >= 1)
        argp_error(state, "--start-up is a share of the signal, from 0 to below 1");
    else if (call->settings.humidity > 100)
        argp_error(state, "--humidity is at most 100");
    else if (call->observer_options.path && call->map_band[1] > 0)
        argp_error(state, "--map needs an observer that is not on a path");
    else if (call->map_observer && call->map_band[1] == 0)
        argp_error(state, "--map-observer needs --map");
    else if (call->parts.is_sum &&
             (call->each_zone || call->map_band[1] > 0 || call->reduced_options.wanted))
        argp_error(state, "--each-zone, --map and --from take one model, as it was recorded");
    else if (call->weighs_caps && (call->parts.is_sum || call->each_zone || call->map_band[1] > 0 ||
                                   call->reduced_options.wanted))
        argp_error(state, "--cap-speed takes one model, without --each-zone, --map or --from");
    if (key == KEY_MAP && !(call->map_band[0] >= 0 && call->map_band[0] < call->map_band[1]))
        argp_error(state, "--map needs two rising frequencies");
    return 0;
}

static const struct argp_option options[] = {
    {"zones", KEY_ZONES, "A,B:0.5", 0, "Radiate these zones only, each with a weight", 0},
    {"each-zone", KEY_EACH_ZONE, NULL, 0, "Also write each zone's contribution to DIR/zones", 0},
    {"cap-speed", KEY_CAP_SPEED, "auto|M/S", 0,
     "Weight staggered caps per frequency, to cancel eddies that pass at this speed", 0},
    {"observer-velocity", KEY_VELOCITY, "X,Y,Z", 0,
     "All observers move from where they are at time 0, in m/s", 0},
    {"humidity", KEY_HUMIDITY, "PERCENT", 0,
     "Let air of this relative humidity absorb sound (ISO 9613-1)", 0},
    {"temperature", KEY_TEMPERATURE, "CELSIUS", 0, "For the absorption (default: that of c0)", 0},
    {"step", KEY_STEP, "SECONDS", 0, "Write the signals at this finer time step", 0},
    {"start-up", KEY_START_UP, "SHARE", 0,
     "Levels leave out this share of each signal (default: the start-up that it shows)", 0},
    {"map", KEY_MAP, "LOW,HIGH", 0,
     "Write each face's share of this band, in Hz, to DIR/map.h5 and map.vtp", 0},
    {"map-observer", KEY_MAP_OBSERVER, "NAME", 0, "Whose band it is (default: the first)", 0},
    {0}};
static const struct argp_child children[] = {
    {&parts_argp, 0, "Several models give their sum. Each may be followed by:", 4},
    {.argp = &paths_argp},
    {.argp = &input_argp},
    {&observers_argp, 0, "Observers, in any number and order:", 1},
    {&spectrum_argp, 0, "Spectra:", 2},
    {&reduced_argp, 0, "From a POD or a DMD of the fields:", 3},
    {&body_argp, 0, "The whole body, and its echoes:", 5},
    {&fly_over_argp, 0, NULL, 2},
    {.argp = &threads_argp},
    {0}};
static const struct argp parser = {
    .options = options,
    .parser = parse,
    .children = children,
    .args_doc = "MODEL|RECORD.h5... --observers FILE -o DIR",
    .doc = "The sound at observers outside the surface, by Ffowcs Williams and Hawkings."
           "\vWrites pressure.csv, thickness.csv and loading.csv in Pa, psd.csv in Pa^2/Hz, and "
           "spl.csv, third_octaves.csv and levels.csv in dB.\n\n"
           "Examples:\n"
           "  sonopod fwh postProcessing/noise --observers mics.csv -o sound\n"
           "  sonopod fwh postProcessing/noise --arc 2,0,180,19 --rpm 6000 --blades 2 \\\n"
           "      --start 0.05 --zones wall,cap1 -o sound\n"
           "  sonopod fwh rotor stator --shift 0,0,-0.1 --observers mics.csv -o sound\n"
           "  sonopod fwh record.h5 --sphere 10,200 -o sound"};

/* `own` is the rpm of the surface, or of the sum. */
static int check_blades(const fwh_call *call, double own)
{
    if (!call->spectra.blades || call->spectra.rpm > 0 || call->spectra.rpm_table || own > 0)
        return EXIT_SUCCESS;
    note("--blades needs --rpm or --rpm-table, since %s",
         call->parts.is_sum ? "the models have no one shaft speed" : "the surface does not rotate");
    return EXIT_WRONG_CALL;
}

/* The promise covers the whole surface, and the surface without any one zone. */
static int note_proof(const fwh_call *call)
{
    int left_out = 0, weighted = 0;
    for (int64_t z = 0; call->zones && z < call->source->surface->zones; z++) {
        left_out += call->weights[z] == 0;
        weighted += call->weights[z] != 0 && call->weights[z] != 1;
    }
    double error = 0;
    if (!call->input.model || (left_out <= 1 && !weighted))
        return EXIT_SUCCESS;
    if (exit_status(sonopod_model_source_proof_error(call->input.model, call->input.source,
                                                     call->weights, &error)))
        return EXIT_FAILURE;
    if (error == 0)
        puts("With these zones, the model's proof has no band to measure");
    else
        printf("With these zones, the model's proof shows a worst band error of %.3g dB\n", error);
    return EXIT_SUCCESS;
}

static const char *reference_name(const fwh_call *call)
{
    return call->input.model ? "acoustic stream" : "record";
}

static int note_reduction(const fwh_call *call)
{
    sonopod_sound *full = NULL;
    double error = 0;
    const int status =
        exit_status(sonopod_fwh(call->input.source, &call->observers, &call->settings, &full)) ||
        exit_status(sonopod_sound_band_error(call->sound, full, &error));
    sonopod_sound_destroy(full);
    if (!status)
        printf("Worst band error against the %s: %.3g dB\n", reference_name(call), error);
    return status;
}

static void print_start_up(const fwh_call *call)
{
    const sonopod_sound *sound = call->sound;
    sonopod_signal part;
    if (sound->start_up == 0 || call->spectra.start != call->spectra.end ||
        sonopod_sound_counted(sound, NULL, 0, &part))
        return;
    printf("Spectra and levels leave out a start-up of %.4g s: they count from %.6g s%s\n",
           (double)(part.first - sound->signals->first) * sound->step,
           sound->start + (double)part.first * sound->step,
           sound->observers > 1 ? " at the first observer" : "");
}

static void print_levels(const fwh_call *call, const sonopod_overall *overall)
{
    const sonopod_sound *sound = call->sound;
    const sonopod_unit unit =
        sonopod_level_unit(sonopod_reference_pressure(&sound->medium, &call->spectra));
    for (int64_t o = 0; o < sound->observers; o++) {
        printf("%-16s %6.1f %s", sound->signals[o].observer.name, overall[o].level, unit.text);
        if (sonopod_medium_is_liquid(&sound->medium))
            printf(", %.1f at 1 m",
                   overall[o].level + sonopod_spreading_loss(sound, &call->spectra, o));
        printf("\n");
    }
}

static int write_levels(const fwh_call *call, sonopod_overall *overall)
{
    const sonopod_sound *sound = call->sound;
    const int listed = sound->observers <= MOST_LISTED;
    const char *folder = sonopod_output_draft(call->output);
    if (exit_status(call->sum ? sonopod_sum_tables(call->sum, &call->spectra, folder, overall)
                              : sonopod_sound_tables(sound, &call->spectra, folder, overall)))
        return EXIT_FAILURE;
    print_body(call->source->surface, &call->settings.additions, sound);
    if (!call->sum && write_coherence(call->source, &call->settings.additions, sound->start_up,
                                      sonopod_output_draft(call->output)))
        return EXIT_FAILURE;
    print_start_up(call);
    if (listed)
        print_levels(call, overall);
    if (listed && call->sum && print_shares(call->sum, &call->spectra))
        return EXIT_FAILURE;
    puts(sonopod_overall_verdict(sound, &call->spectra, overall).text);
    const sonopod_part alone = {call->paths.input, call->source,
                                .zone_weights = call->settings.zone_weights};
    const sound_origin origin = {call->sum ? call->parts.part : &alone,
                                 call->weighs_caps ? 0 : call->parts.count, &call->observers,
                                 &call->settings};
    if (write_fly_over(&call->fly_over, &origin, sound, &call->spectra, folder,
                       listed ? MOST_LISTED : 0))
        return EXIT_FAILURE;
    if (sound->net_flux_thickness)
        puts("Thickness is here the net mass flux's sound and loading the rest, as the model holds "
             "waves");
    if (sound->closed && isnan(sound->mean_mass_flux))
        printf("Net mass flux out of the closed surface: %.3g kg/s rms\n", sound->rms_mass_flux);
    else if (sound->closed)
        printf(
            "Net mass flux out of the closed surface: mean %.3g kg/s, fluctuation %.3g kg/s rms\n",
            sound->mean_mass_flux, sound->rms_mass_flux);
    return EXIT_SUCCESS;
}

static int write_sound(const fwh_call *call)
{
    sonopod_overall *overall = calloc((size_t)call->sound->observers, sizeof *overall);
    const int status = overall ? write_levels(call, overall) : failure("out of memory");
    free(overall);
    return status;
}

static int write_zone(const fwh_call *call, int64_t zone)
{
    double weights[SONOPOD_MAX_ZONES] = {0};
    weights[zone] = call->zones ? call->weights[zone] : 1;
    if (weights[zone] == 0)
        return EXIT_SUCCESS;
    char name[SONOPOD_MAX_NAME - 8], folder[PATH_MAX];
    snprintf(name, sizeof name, "%s", call->source->surface->zone_names[zone]);
    int changed = !*name || strlen(name) + 1 == sizeof name;
    for (char *c = name; *c; c++)
        if (!isalnum((unsigned char)*c) && *c != '-' && *c != '_')
            *c = '_', changed = 1;
    /* The number keeps apart names that now read alike. */
    if (snprintf(folder, sizeof folder, changed ? "%s/zones/%s.%d" : "%s/zones/%s",
                 sonopod_output_draft(call->output), name, (int)zone) >= PATH_MAX)
        return failure("the output's path is too long");
    sonopod_fwh_settings settings = call->settings;
    settings.zone_weights = weights;
    sonopod_sound *sound = NULL;
    const int status =
        exit_status(sonopod_fwh(call->source, &call->observers, &settings, &sound)) ||
        exit_status(sonopod_sound_tables(sound, &call->spectra, folder, NULL));
    sonopod_sound_destroy(sound);
    return status;
}

typedef struct {
    const sonopod_surface *surface;
    double *shares;
} source_map;

static sonopod_status read_map(const void *context, int per_area, int64_t first, int64_t count,
                               double *values)
{
    (void)first, (void)count;
    const source_map *map = context;
    for (int64_t i = 0; i < map->surface->faces; i++) {
        const double *a = map->surface->areas + 3 * i, area = hypot(hypot(a[0], a[1]), a[2]);
        values[i] = per_area && area > 0 ? map->shares[i] / area : map->shares[i];
    }
    return SONOPOD_OK;
}

static int write_map(const fwh_call *call)
{
    const sonopod_observer *observer = call->observers.items;
    while (call->map_observer && strcmp(observer->name, call->map_observer) != 0)
        if (++observer == call->observers.items + call->observers.count)
            return failure("--map-observer: there is no observer '%s'", call->map_observer);
    const source_map map = {call->source->surface,
                            malloc((size_t)call->source->surface->faces * sizeof(double))};
    double error = 0;
    const frame_set frames = {.source = call->source,
                              .axis = "band",
                              .frames = 1,
                              .labels = call->map_band,
                              .array = {{"share", "1", 1}, {"share_per_area", "1/m^2", 1}},
                              .table = {{"band_edges", 2, 0, call->map_band, NULL},
                                        {"level_error_dB", 1, 0, &error, NULL}},
                              .tables_in_vtk = 1,
                              .read = read_map,
                              .context = &map};
    int status = map.shares ? exit_status(sonopod_source_map_with_error(
                                  call->source, call->input.source, observer, &call->settings,
                                  call->map_band, map.shares, &error))
                            : failure("out of memory");
    for (int i = 0; !status && i < 2; i++)
        status =
            draft_frames(sonopod_output_draft(call->output), i ? "map.vtp" : "map.h5", &frames);
    if (!status && (call->input.model || call->reduction))
        printf("The map's error in its band, against the %s: %+.2f dB\n", reference_name(call),
               error);
    free(map.shares);
    return status;
}

static void note_skipped(void *context, const char *why)
{
    ((fwh_call *)context)->skipped++;
    note("skipped: %s", why);
}

static int skip_near(fwh_call *call)
{
    sonopod_observers all = call->observers;
    call->observers = (sonopod_observers){0};
    const part_list *parts = &call->parts;
    const sonopod_status status =
        parts->is_sum ? sonopod_sum_skip_near(parts->part, parts->count, &all, &call->settings,
                                              note_skipped, call, &call->observers)
                      : sonopod_fwh_skip_near(call->source, &all, &call->settings, note_skipped,
                                              call, &call->observers);
    sonopod_observers_free(&all);
    return exit_status(status);
}

/* Of a sum, the first part's source stands in for what all have in common. */
static int open_sources(fwh_call *call)
{
    part_list *parts = &call->parts;
    if (parts->is_sum ? open_parts(parts, &call->input_options, call->zones)
                      : open_uniform_input(call->paths.input, &call->input_options, &call->input))
        return EXIT_FAILURE;
    call->source = parts->is_sum ? parts->part->source : call->input.source;
    if (parts->is_sum && !call->observer_options.has_centre) {
        double radius = 0;
        sonopod_sum_extent(parts->part, parts->count, call->observer_options.centre, &radius);
        call->observer_options.has_centre = 1;
    }
    if (parts->is_sum || !call->zones)
        return EXIT_SUCCESS;
    call->settings.zone_weights = call->weights;
    return zone_weights(call->zones, call->source->surface, call->weights);
}

static int prepare(fwh_call *call)
{
    choose_origin(&call->observer_options, &call->spectra);
    if (open_sources(call))
        return EXIT_FAILURE;
    const sonopod_surface *surface = call->source->surface;
    sonopod_fwh_settings *settings = &call->settings;
    if (isfinite(call->input_options.range.start))
        settings->start_up = &call->start_up;
    settings->observer_path = call->observer_options.path;
    if (place_observers(&call->observer_options, surface, settings, &call->observers) ||
        skip_near(call) ||
        open_reduced(&call->input, call->source, &call->reduced_options, &call->reduction))
        return EXIT_FAILURE;
    if (call->reduction)
        call->source = call->reduction->source;
    return call->parts.is_sum ? EXIT_SUCCESS : check_blades(call, sonopod_surface_rpm(surface));
}

static int weigh_caps(fwh_call *call)
{
    if (exit_status(
            sonopod_weigh_caps(call->source, &call->settings, &call->cap_speed, call->sound)))
        return EXIT_FAILURE;
    if (call->cap_speed > 0)
        printf("The caps are weighted for eddies that pass at %.3g m/s\n", call->cap_speed);
    else
        puts("No eddies leave through the caps, so their mean is kept");
    return EXIT_SUCCESS;
}

static int radiate(fwh_call *call)
{
    if (exit_status(sonopod_fwh(call->source, &call->observers, &call->settings, &call->sound)) ||
        (call->weighs_caps && weigh_caps(call)) || write_sound(call))
        return EXIT_FAILURE;
    /* Zones and the map count over the same times as the whole. */
    call->settings.start_up = &call->sound->start_up;
    for (int64_t zone = 0; call->each_zone && zone < call->source->surface->zones; zone++)
        if (write_zone(call, zone))
            return EXIT_FAILURE;
    return note_proof(call) || (call->reduction && note_reduction(call)) ||
           (call->map_band[1] > 0 && write_map(call)) ||
           exit_status(sonopod_output_commit(call->output));
}

static int radiate_sum(fwh_call *call)
{
    const part_list *parts = &call->parts;
    if (exit_status(sonopod_sum_create(parts->part, parts->count, &call->observers, &call->settings,
                                       &call->sum)))
        return EXIT_FAILURE;
    call->sound = &call->sum->sound;
    if (check_blades(call, call->sound->shaft.rpm))
        return EXIT_WRONG_CALL;
    print_part_notes(call->sum);
    return write_sound(call) ||
           (parts->each_model &&
            write_each_part(call->sum, &call->spectra, sonopod_output_draft(call->output))) ||
           exit_status(sonopod_output_commit(call->output));
}

static int run(int argc, char **argv)
{
    fwh_call call = {0};
    argp_parse(&parser, argc, argv, ARGP_IN_ORDER, NULL, &call);
    int status = prepare(&call);
    /* Any word of the call may name an input, also after the = of an option. */
    for (char **word = argv; *word; word++)
        if (**word == '-' && strchr(*word, '='))
            *word = strchr(*word, '=') + 1;
    if (!status)
        status = exit_status(sonopod_output_begin(call.paths.output, "fwh",
                                                  (const char *const *)argv, &call.output));
    if (!status)
        status = call.parts.is_sum ? radiate_sum(&call) : radiate(&call);
    if (!status && call.skipped > 0)
        status = failure("%lld of %lld observers are too near; the sound of the others is written",
                         (long long)call.skipped, (long long)call.skipped + call.observers.count);
    sonopod_output_close(call.output);
    sonopod_sound_destroy(call.sum ? NULL : call.sound);
    sonopod_sum_destroy(call.sum);
    close_parts(&call.parts);
    sonopod_observers_free(&call.observers);
    sonopod_reduction_destroy(call.reduction);
    close_input(&call.input);
    return status;
}

const command fwh_command = {"fwh", "Far-field pressure, spectra and levels at any observers", run};
