#pragma once

#include "cli.h"

/* Its input is a zeroed sonopod_spectrum_settings. */
extern const struct argp spectrum_argp;
