/* The value of --zones. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "zones.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static const char *const names[] = {"wall", "cap1", "a:b", "7", ""};
    const sonopod_surface surface = {.zones = 5, .zone_names = names};
    char *text = strndup((const char *)bytes, size);
    double weights[5];
    for (int z = zone_weights(text, &surface, weights) ? 5 : 0; z < 5; z++)
        if (!isfinite(weights[z]))
            abort();
    free(text);
    return 0;
}
