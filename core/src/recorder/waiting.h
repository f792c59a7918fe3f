/* A checkpoint's share of the samples that wait for their window, in the backlog and in the
 * resampler. */
#pragma once

#include "recorder/piece.h"

/* Appends windows to `out`, and to `constants` what the state record needs for them. The sound of
 * their error is added to `heard`. Collective; the streams must be rewound afterwards. */
sonopod_status put_waiting(sonopod_recorder *self, pressure_history *heard, bytes *constants,
                           bytes *out);

/* indices [STREAMS] are those of each stream's first window in the checkpoint. Needs the
 * resampler's description, and the streams' positions and bases. */
sonopod_status get_waiting(sonopod_recorder *self, run *with, const int64_t *indices,
                           cursor *constants);

/* values [faces][components], in the tiles' order. Each tile has a block of its own, so that no
 * rank codes or decodes another's. */
sonopod_status put_face_values(const sonopod_recorder *self, const double *values, int components,
                               double grain, bytes *out);
void get_face_values(const sonopod_recorder *self, double *values, int components, cursor *in);
