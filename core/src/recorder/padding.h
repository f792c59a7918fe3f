/* What follows the record's last sample in its window. The transform mirrors the window there, and
 * the kink of a loud, slow source would reach every bin. So the sources coast smoothly to rest. */
#pragma once

#include "recorder/backlog.h"

/* Writes `padding` rows after the last one, for `count` channels, without counting them. */
sonopod_status pad_backlog(const backlog *self, int64_t first, int64_t count, int padding);
