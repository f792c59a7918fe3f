/* A window of waves, made from the sources that wait in the acoustic stream.
 *
 * A wave's sample needs the sources before and after it, and a window overlaps its neighbours. So
 * the backlog holds about two windows, and nothing else passes from one window to the next. */
#pragma once

#include "recorder/frame.h"

/* Opens the next window of acoustic->waves, or the last. After any but the last, the backlog has
 * dropped as many rows as a window of its own would take. Collective; call frame_close either way.
 */
sonopod_status open_wave_window(const stream *acoustic, int at_end, frame *target);
