/* A deforming surface's displacements over the window under way, with its overlaps. The backlog has
 * them folded, and loses them to the transform. */
#pragma once

#include "control/sentinels.h"

/* Brings the deformation's `recent` up to the window that begins its backlog, in `memory` at
 * first. After a restart the left overlap is unknown, and the next sample holds there. Collective.
 */
sonopod_status recall_window(pool *memory, const sentinels *far_field, stream *deformation);

/* What that takes. */
int64_t recent_bytes(const stream *deformation);

/* Gives a block of one of this rank's tiles its displacement, if it begins with the left overlap of
 * the window last recalled. */
void place_recent(const sentinels *far_field, int64_t tile, const window *span,
                  emitter_block *block);
