/* Which files make up the ensemble, and the checks that each is the member that it is taken for. */
#ifndef KAIROS_MEMBERS_H
#define KAIROS_MEMBERS_H

#include "state/files/ensemble.h"

bool find_ensemble_files(struct context *ctx, struct ensemble *ensemble);
/* The same for patterns of another setting. */
bool find_member_files(struct context *ctx, struct ensemble *ensemble, const char *key, struct names patterns);
/* Opens the files that a setting names, if any. */
bool open_files(struct context *ctx, const struct ensemble *ensemble, const struct reference *setting,
                struct file_list *files);

/* The number that follows `Ensemble/Tile Prefix` in a file's name, or -1. */
int64_t tile_number(struct context *ctx, const struct config *config, const char *path);

/* In how many numbers two paths differ; -1 if they differ otherwise. */
int differing_numbers(const char *a, const char *b);

/* The arrays of this name in the members' files, after checking that there is one for each member and tile. `*storage`
 * becomes NULL if there is none. Unless `is_state`, a member may have it in several files, of which the first counts.
 */
bool find_in_members(struct context *ctx, const struct ensemble *ensemble, const char *name, bool is_state,
                     struct storage **storage);
/* The same in files of which there is one for each tile. */
struct storage *find_in_single_files(struct context *ctx, const struct file_list *files, const char *name);

/* The array of this name for one of a variable's tiles, or NULL. */
const struct array *find_for_tile(const struct file_list *files, const struct storage *storage, int64_t tile,
                                  const char *name);

/* That the files which hold none of the variables are not members which lack them. */
bool check_other_files(struct context *ctx, const struct ensemble *ensemble);

#endif
