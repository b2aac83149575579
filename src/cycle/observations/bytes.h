/* A run of bytes that grows at its end. */
#ifndef KAIROS_BYTES_H
#define KAIROS_BYTES_H

#include "support/memory.h"

/* It starts as zeros. */
struct bytes {
  int64_t count, room;
  char *items;
};

void add_bytes(struct context *ctx, struct bytes *bytes, const void *from, int64_t count);

#endif
