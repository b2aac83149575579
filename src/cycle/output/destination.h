/* Whether results may go into a directory. No call is collective, and none changes anything. */
#ifndef KAIROS_DESTINATION_H
#define KAIROS_DESTINATION_H

#include "support/text.h"

struct destination {
  const char *directory;        /* as the user named it */
  const char *target, *partial; /* that directory and the hidden folder beside it; absolute */
  struct names results;         /* paths below the directory */
};

/* No input may lie in either folder, or be reached through a result's name. */
bool check_inputs_safe(struct context *ctx, struct destination destination, struct names inputs);

/* The directory can be made, or be replaced by a rename. */
bool check_replaceable(struct context *ctx, struct destination destination);

/* The results would take the place only of earlier results that nobody has changed. */
bool check_nothing_lost(struct context *ctx, struct destination destination);

#endif
