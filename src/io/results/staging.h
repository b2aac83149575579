/* Results appear whole or not at all: they are written in a hidden folder beside the output directory, and one rename
 * puts it in that directory's place. All calls are collective. */
#ifndef KAIROS_STAGING_H
#define KAIROS_STAGING_H

#include "support/text.h"

struct staging {
  const char *directory;        /* as the user named it */
  const char *target, *partial; /* absolute */
  struct names results;         /* paths below the directory */
  int lock;                     /* rank 0's descriptor of the partial folder, or -1 */
  struct copies *copies;
};

/* Each path below the folder that is common to all. */
struct names paths_below_common_folder(struct context *ctx, struct names paths);

/* Changes nothing. Refuses a directory that cannot be replaced, or whose replacement would touch an input. */
bool plan_staging(struct context *ctx, const char *directory, struct names results, struct names inputs,
                  struct staging *staging);
/* Makes the hidden folder, which goes with the context; `staging` must last as long. */
bool begin_staging(struct context *ctx, struct staging *staging);
/* Not collective. */
const char *staged_path(struct context *ctx, const struct staging *staging, const char *result);
/* Lets the disk take a finished result while others are made. `publish` reports any failure. */
void start_flush(const char *path);

/* The directory's other files stay, except for `earlier`, the results of the run before, which only rank 0 needs. */
bool publish(struct context *ctx, struct staging *staging, struct names earlier);

#endif
