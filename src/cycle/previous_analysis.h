/* Finds the files with what earlier cycles have learnt. */
#ifndef KAIROS_PREVIOUS_ANALYSIS_H
#define KAIROS_PREVIOUS_ANALYSIS_H

#include "config/config.h"

/* Each path is NULL if there is no such file, so that the learning starts afresh. */
struct learnt_paths {
  const char *inflation, *cutoff, *biases;
};

/* A file that a setting names outranks the one in `Ensemble/Previous Analysis`. */
bool find_learnt_paths(struct context *ctx, const struct config *config, struct learnt_paths *paths);

/* Those that are not NULL. */
struct names list_learnt_paths(struct context *ctx, const struct learnt_paths *paths);

#endif
