/* A stored model. It may be opened while a solver still writes it. */
#pragma once

#include "sonopod/source.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct sonopod_model sonopod_model;

sonopod_status sonopod_model_open(const char *folder, sonopod_model **model);

/* Close its sources first. Accepts NULL. */
void sonopod_model_close(sonopod_model *model);

/* The samples between two times, either of which may be infinite. Fails if a gap lies between. */
sonopod_status sonopod_model_source(sonopod_model *model, double start, double end,
                                    sonopod_source **source);

/* The relative error that the fields were recorded to. */
double sonopod_model_field_tolerance(const sonopod_model *model);

/* The worst third-octave error, in dB, that the proof shows for these weights [zones] (NULL: the
 * whole surface). */
sonopod_status sonopod_model_proof_error(sonopod_model *model, const double *zone_weights,
                                         double *decibels);

#ifdef __cplusplus
}
#endif
