#include "zones.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli.h"

static int64_t find_zone(const sonopod_surface *surface, const char *name, size_t length)
{
    for (int64_t zone = 0; zone < surface->zones; zone++)
        if (strlen(surface->zone_names[zone]) == length &&
            !strncmp(surface->zone_names[zone], name, length))
            return zone;
    return -1;
}

static int refuse_name(const sonopod_surface *surface, const char *name, size_t length)
{
    char known[1024] = "";
    for (int64_t zone = 0; zone < surface->zones; zone++)
        snprintf(known + strlen(known), sizeof known - strlen(known), "%s%s", zone ? ", " : "",
                 surface->zone_names[zone]);
    return failure("--zones: there is no zone '%.*s'; the zones are %s", (int)length, name, known);
}

int zone_weights(const char *text, const sonopod_surface *surface, double *weights)
{
    char named[SONOPOD_MAX_ZONES] = {0};
    memset(weights, 0, (size_t)surface->zones * sizeof(double));
    for (const char *item = text, *end = text; item == text || *end; item = end + 1) {
        end = strchrnul(item, ',');
        /* A name may hold a colon itself. */
        const char *colon = memrchr(item, ':', (size_t)(end - item));
        if (!colon || find_zone(surface, item, (size_t)(end - item)) >= 0)
            colon = end;
        const int64_t zone = find_zone(surface, item, (size_t)(colon - item));
        if (zone < 0)
            return refuse_name(surface, item, (size_t)(colon - item));
        if (named[zone]++)
            return failure("--zones names '%s' twice", surface->zone_names[zone]);
        char *stop = NULL;
        weights[zone] = colon < end ? strtod(colon + 1, &stop) : 1;
        if (colon < end && (stop != end || stop == colon + 1 || !isfinite(weights[zone])))
            return failure("--zones: '%.*s' needs a number after the colon", (int)(end - item),
                           item);
    }
    return EXIT_SUCCESS;
}
