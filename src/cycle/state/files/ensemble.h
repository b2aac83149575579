/* Opens an ensemble: finds its files, and describes the variables to analyse without reading their fields.
 *
 * No call in this folder is collective, but all ranks come to the same end. */
#ifndef KAIROS_STATE_ENSEMBLE_H
#define KAIROS_STATE_ENSEMBLE_H

#include "state/files/conventions.h"
#include "state/files/variables.h"

/* Starts afresh from the five fields that the caller sets. The first variable always has a grid. */
bool open_ensemble(struct context *ctx, struct ensemble *ensemble);

/* The names in `wanted`, or else those of `Proposal/Variables` that the files have. */
struct names variables_to_analyse(struct context *ctx, const struct ensemble *ensemble);

#endif
