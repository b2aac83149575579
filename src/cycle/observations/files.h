/* Finding the files of observations, and telling their formats apart. */
#ifndef KAIROS_OBSERVATION_FILES_H
#define KAIROS_OBSERVATION_FILES_H

#include "dataset/dataset.h"
#include "observations/table.h"

/* In words, what shows that a data set holds observations which can be read; or NULL. */
const char *sign_of_observations(struct context *ctx, const struct config *config, const struct dataset *dataset);
/* For any other data set: what shows that it holds observations all the same, and what to do about it; or NULL. */
const char *sign_of_unreadable_observations(struct context *ctx, const struct dataset *dataset);

/* `Observations/Files`, and those of `Optional Files` that are there and not empty. */
bool find_observation_files(struct context *ctx, const struct config *config, struct names *paths);

/* Whether it is a file in IODA or obs_seq. */
bool takes_feedback(struct context *ctx, const char *path);

/* Collective: adds a file of any format. */
bool read_observation_file(struct context *ctx, const char *path, struct table *table);

/* Not collective: the predictions of one modulated member, for all of a source's observations in the order of their
 * IDs. The mode is below the source's `modes`, and both it and the member count from 0. */
bool read_modulated_predictions(struct context *ctx, const struct source *source, int64_t mode, int64_t member,
                                double *values);

#endif
