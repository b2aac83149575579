/* The way into the readers: finding the files of observations, telling their formats apart, and reading them. */
#ifndef KAIROS_OBSERVATION_FILES_H
#define KAIROS_OBSERVATION_FILES_H

#include <stdio.h>

#include "dataset/dataset.h"
#include "observations/table.h"

/* In words, what shows that a data set holds observations which can be read; or NULL. */
const char *sign_of_observations(struct context *ctx, const struct config *config, const struct dataset *dataset);
/* For any other data set: what shows that it holds observations all the same, and what to do about it; or NULL. */
const char *sign_of_unreadable_observations(struct context *ctx, const struct dataset *dataset);

/* `Observations/Files`, and those of `Optional Files` that are there and not empty. */
bool find_observation_files(struct context *ctx, const struct config *config, struct names *paths);

/* Whether a platform may be missing from this cycle: one of `Optional Files` is absent or empty, or is a pattern, of
 * which nobody can say what else it might have matched. */
bool may_lack_optional_files(struct context *ctx, const struct config *config);

/* Collective: fills a new table from files of any format, with the metadata that the settings name. */
bool read_observation_files(struct context *ctx, struct names paths, struct table *table);
/* Collective: adds one file to a table. By itself, this reads no metadata. */
bool read_observation_file(struct context *ctx, const char *path, struct table *table);

/* Not collective: the predictions of one modulated member, for all of a source's observations in the order of their
 * IDs. The mode is below the source's `modes`, and both it and the member count from 0. */
bool read_modulated_predictions(struct context *ctx, const struct source *source, int64_t mode, int64_t member,
                                double *values);

/* For the writers of feedback: whether a path is that of a CSV, IODA or obs_seq file, and of the last of those. */
bool takes_feedback(struct context *ctx, const char *path);
bool is_obs_seq_file(struct context *ctx, const char *path);
/* A hash of a file's size and modification time, which shows whether it has changed. */
uint64_t stamp_of(FILE *file);

#endif
