/* Finds the arrays that go with a variable, such as its coordinates and its mask, and matches their dimensions to its
 * own. */
#ifndef KAIROS_STATE_COMPANION_H
#define KAIROS_STATE_COMPANION_H

#include "state/files/file_list.h"
#include "state/files/storage.h"

/* The array of this name in the file that has one of a variable's tiles, or NULL. */
const struct array *find_for_tile(const struct file_list *files, const struct storage *storage, int64_t tile,
                                  const char *name);

/* An array beside the variable, or else in a grid file. It is yet to be fitted. */
struct companion find_companion(struct context *ctx, const struct file_list *grid_files, const struct storage *storage,
                                const char *name);

/* Dimensions always match by their names. These flags allow other ways. */
enum matching {
  BY_NAME = 0,
  BY_LENGTH = 1, /* A dimension matches the only one that has its length. */
  BY_ORDER = 2,  /* They match in their order, counting from the last. */
  STAGGERED = 4  /* They match by their order alone, and their lengths may differ by one. */
};

/* Fills in where the companion's array lies. It may have `spare` dimensions of its own that are longer than 1. */
bool fit_companion(const struct storage *storage, int matching, int spare, struct companion *companion);

/* Whether a companion varies along one dimension only, which is that of the levels or could become it. */
bool lies_along_levels(const struct storage *storage, const struct companion *companion);

/* The companion's dimension that lies along one of the variable's, or -1. */
int companion_dimension(const struct companion *companion, int dimension);

/* The array's index for the chosen time and one of the file's members, and 0 along its other dimensions. */
void companion_start(const struct storage *storage, const struct companion *companion, size_t member, size_t *start);

#endif
