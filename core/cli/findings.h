/* A model's findings in `info`. */
#pragma once

#include <cJSON.h>

#include "cli.h"
#include "sonopod/findings.h"

/* --zones, --start, --end, --compare, --thorough and --no-findings. */
typedef struct {
    const char *zones, *other;
    time_range range;
    int thorough, skipped;
} findings_options;
extern const struct argp findings_argp;

/* Leaves `findings` NULL if there are none. A failure is one of the command only if an option has
 * asked for them. Returns an exit status. */
int examine_model(sonopod_model *model, const findings_options *given, sonopod_findings **findings);

/* These accept NULL. The first goes on with a zone's line. */
void print_zone_findings(const sonopod_findings *findings, int64_t zone);
void print_findings(const sonopod_findings *findings, int with_bands);
void add_findings(cJSON *root, const sonopod_findings *findings, const sonopod_surface *surface);
