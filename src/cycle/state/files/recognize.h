/* Recognises the model from its files, and applies its preset. */
#ifndef KAIROS_STATE_RECOGNIZE_H
#define KAIROS_STATE_RECOGNIZE_H

#include "state/files/inventory.h"

/* Lays the settings that are `given` over the preset of `Ensemble/Model`. Where that is not set, the model is the one
 * whose signs the ensemble's files and grid files show, so those must be open. */
bool adopt_model(struct context *ctx, const kairos_parameters *given, const struct ensemble *ensemble,
                 const struct config **config);

#endif
