/* The members' files, copied to the hidden folder by a thread while the analysis goes on. The copies are then rewritten
 * where the analysis changed them. */
#ifndef KAIROS_COPIES_H
#define KAIROS_COPIES_H

#include "output/staging.h"

/* Collective: the ranks share the files. Source i becomes result i. */
bool begin_copies(struct context *ctx, struct staging *staging, struct names sources);
bool finish_copies(struct context *ctx, const struct staging *staging);

/* Not collective: copies any one file at once. */
bool copy_to_stage(struct context *ctx, const struct staging *staging, const char *source, const char *result);

#endif
