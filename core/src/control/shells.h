/* Where the encoder listens: on a far shell around the surface's middle, and on a near one that
 * follows the surface at the distance `nearest`. */
#pragma once

#include "model/layout.h"

enum { FAR_SHELL, NEAR_SHELL, SHELLS };

/* Metres from the middle from which an observer counts as far. */
double far_start(const layout *shape);

/* Spreads `count` observers over each shell: xyz [SHELLS][count][3]. */
sonopod_status place_on_shells(const layout *shape, int count, double *xyz);

void place_proof(const layout *shape, double xyz[PROOF_OBSERVERS][3]);

/* Keeps the near shell clear of where a surface's known path and deformation will take its faces,
 * unless they leave the layout's sphere. */
sonopod_status foresee_faces(pool *memory, const sonopod_surface *surface, layout *shape);

/* Moves outward those of a near shell's observers [count] that the layout's path and deformation so
 * far have come too close to, and says which. */
sonopod_status keep_clear(const layout *shape, int count, double *const *xyz, int *moved);
