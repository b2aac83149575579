/* Recognising the model from its files, and applying its preset. */
#ifndef KAIROS_RECOGNIZE_H
#define KAIROS_RECOGNIZE_H

#include "state/files/ensemble.h"

/* Gives the settings `given` over the preset of `Ensemble/Model`. Where that is not set, the model is the one whose
 * signs the ensemble's files and grid files show, so those must be open. */
bool adopt_model(struct context *ctx, const kairos_parameters *given, const struct ensemble *ensemble,
                 const struct config **config);

#endif
