/* Keeping the results from anybody who may not read all of the input. Neither call is collective. */
#ifndef KAIROS_PRIVACY_H
#define KAIROS_PRIVACY_H

#include <sys/types.h>

#include "support/text.h"

/* Who may read something, apart from its owner. */
struct audience {
  enum { ONLY_OWNER, ONE_GROUP, EVERYBODY } reach;
  gid_t group; /* if the reach is ONE_GROUP */
};

/* Those who may read all inputs, which are files or folders of files. The folders on the way to an input count too,
 * except those above `directory`, which guard the results just as well. That path is absolute and free of links. */
struct audience audience_of(struct context *ctx, struct names inputs, const char *directory);

/* Takes from a file the permissions of all who are outside the audience. */
bool restrict_to_audience(struct context *ctx, const char *path, struct audience audience);

#endif
