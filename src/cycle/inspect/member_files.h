/* Tells which of the files that `kairos inspect` is given are members. */
#ifndef KAIROS_INSPECT_MEMBER_FILES_H
#define KAIROS_INSPECT_MEMBER_FILES_H

#include "state/files/inventory.h"

/* Whether a data set has a field with a dimension that counts members. */
bool has_members(struct context *ctx, const struct ensemble *ensemble, const struct dataset *dataset);

/* Leaves only the members in the ensemble's files, and returns the others, apart from its grid files. `reasons` gets
 * each reason for which a file was kept. */
struct file_list keep_members(struct context *ctx, struct ensemble *ensemble, struct name_index *reasons);

/* Whether a file has any of the names, each of which may list alternatives. */
bool holds_any(struct context *ctx, const struct ensemble_file *file, struct names names);

#endif
