/* Files that gzip or a like program has compressed as a whole, which no reader takes. */
#ifndef KAIROS_DATASET_COMPRESSED_H
#define KAIROS_DATASET_COMPRESSED_H

#include "support/context.h"

/* Fails for such a file, and names the program that unpacks it. Any other file passes, even if it cannot be read. */
bool check_uncompressed(struct context *ctx, const char *path);

#endif
