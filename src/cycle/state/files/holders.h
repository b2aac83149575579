/* Finds the files that hold a variable, and checks that each is the member that it is taken for. */
#ifndef KAIROS_STATE_HOLDERS_H
#define KAIROS_STATE_HOLDERS_H

#include "state/files/inventory.h"

/* Finds the arrays of this name in the members' files, and checks that there is one for each member and tile. `*found`
 * becomes NULL if there is none. Unless `is_state`, a member may have it in several files, of which the first counts.
 */
bool find_in_members(struct context *ctx, const struct ensemble *ensemble, const char *name, bool is_state,
                     struct storage **found);

/* The same in files of which there is one for each tile, as there is of grid files. */
struct storage *find_in_single_files(struct context *ctx, const struct file_list *files, const char *name);

/* Checks that the files which hold none of the analysed variables are not members that lack them. */
bool check_other_files(struct context *ctx, const struct ensemble *ensemble);

#endif
