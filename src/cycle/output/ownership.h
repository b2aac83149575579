/* Telling the results that Kairos wrote, and that nobody has changed since, from all other files.
 *
 * A result's modification time verifies itself: its last millisecond holds a hash of the file's name, its size and the
 * rest of the time. Any write gives the file a new time, which fails that test. A file system with coarser times gets
 * one whole second for all results of a run, and there the list in diagnostics.nc says which files they are.
 *
 * Neither call is collective. `results` are paths below `folder`, which is absolute. */
#ifndef KAIROS_OWNERSHIP_H
#define KAIROS_OWNERSHIP_H

#include "support/text.h"

/* The result that lists all results of its run. */
#define DIAGNOSTICS_FILE "diagnostics.nc"

/* Marks results that are complete. A file that cannot be marked will count as the user's, which is safe. */
void mark_results(struct context *ctx, const char *folder, struct names results);

/* The first of the results whose name is taken by anything but an unchanged result; NULL if there is none. */
const char *first_foreign_file(struct context *ctx, const char *folder, struct names results);

#endif
