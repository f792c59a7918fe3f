/* The value of --zones. */
#pragma once

#include "sonopod/surface.h"

/* Sets weights [zones] from "A,B:0.5"; zones not named get 0. Prints the cause of a failure and
 * returns an exit status. */
int zone_weights(const char *text, const sonopod_surface *surface, double *weights);
