/* Lists and opens the files that make up an ensemble. */
#ifndef KAIROS_STATE_MEMBERS_H
#define KAIROS_STATE_MEMBERS_H

#include "state/files/inventory.h"

/* Fills in the ensemble's `files` from the patterns of its `source`. */
bool find_ensemble_files(struct context *ctx, struct ensemble *ensemble);
/* The same for the patterns of another setting. */
bool find_member_files(struct context *ctx, struct ensemble *ensemble, const char *key, struct names patterns);

/* Opens the data sets that a setting names, if any. */
bool open_files(struct context *ctx, const struct ensemble *ensemble, const struct reference *setting,
                struct file_list *files);

/* The number that follows `Ensemble/Tile Prefix` in a file's name, or NO_TILE. */
int64_t tile_number(struct context *ctx, const struct config *config, const char *path);

#endif
