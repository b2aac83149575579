/* Blocks of bytes, which lie in memory if the run fits its Memory Limit, and otherwise in a scratch file.
 *
 * The file has no name, so it goes with the process, even after a kill. As with a C stream, a failure to read or write
 * it is kept, and `check_scratch` reports it. Threads may read and write different parts of a block at once. */
#ifndef KAIROS_SCRATCH_H
#define KAIROS_SCRATCH_H

#include "support/memory.h"

struct scratch;

/* Makes the file in `folder`, which exists. */
bool open_scratch(struct context *ctx, const char *folder, struct scratch **scratch);
/* Accepts NULL. */
bool check_scratch(struct context *ctx, const struct scratch *scratch);

/* What the C library keeps of freed memory would count against the limit. Without a scratch file this does nothing. */
void return_freed_memory(const struct scratch *scratch);

struct block {
  char *memory;            /* NULL if the block is in the file */
  struct scratch *scratch; /* or else NULL */
  int64_t offset, bytes;
};

/* A block of zeros. Without a scratch file it is in memory. */
struct block new_block(struct context *ctx, struct scratch *scratch, int64_t bytes);
void release_block(const struct block *block);

void read_block(const struct block *block, int64_t offset, int64_t bytes, void *to);
void write_block(const struct block *block, int64_t offset, int64_t bytes, const void *from);
/* Lets the system read bytes that will soon be needed, while other work goes on. */
void prefetch_block(const struct block *block, int64_t offset, int64_t bytes);
/* Gives the bytes' own address if they are in memory, and otherwise reads them into the buffer. */
const void *view_block(const struct block *block, int64_t offset, int64_t bytes, void *buffer);

#endif
