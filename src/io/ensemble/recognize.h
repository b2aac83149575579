#ifndef KAIROS_RECOGNIZE_H
#define KAIROS_RECOGNIZE_H

#include "io/ensemble/ensemble.h"

/* Applies the preset of `Ensemble/Model`. Where that is not set, it becomes the model whose signs the ensemble's files
 * and grid files show, so those must be open. */
bool adopt_model(struct context *ctx, kairos_parameters *settings, struct ensemble *ensemble);

#endif
