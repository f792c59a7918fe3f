#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "sonopod/observers.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    sonopod_observers list = {0};
    if (!sonopod_observers_parse(&list, (const char *)bytes, (int64_t)size) && list.count == 0)
        abort();
    for (const sonopod_observer *item = list.items; list.items && item < list.items + list.count;
         item++)
        if (!*item->name || strlen(item->name) > SONOPOD_MAX_NAME || isnan(item->xyz[0]) ||
            isnan(item->xyz[1]) || isnan(item->xyz[2]))
            abort();
    sonopod_observers_free(&list);
    return 0;
}
