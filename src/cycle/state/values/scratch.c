/* Blocks of bytes in memory or in a scratch file. */
#include "state/values/scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "support/paths.h"

enum { PAGE_BYTES = 1 << 12 };

struct scratch {
  const char *folder;
  int file;
  int64_t end;
  atomic_int error; /* the errno of a failure, or 0 */
};

static void close_scratch(void *what) {
  const struct scratch *scratch = what;
  if (scratch->file >= 0) close(scratch->file);
}

bool open_scratch(struct context *ctx, const char *folder, struct scratch **result) {
  struct scratch *scratch = allocate(ctx, 1, sizeof *scratch);
  scratch->folder = folder;
  scratch->file = -1;
  close_later(ctx, close_scratch, scratch);
  *result = scratch;

  char *path = format(ctx, "%s/.kairos-scratch-XXXXXX", folder);
  scratch->file = mkostemp(path, O_CLOEXEC);
  if (scratch->file < 0 || unlink(path) != 0) scratch->error = errno;
  return check_scratch(ctx, scratch);
}

bool check_scratch(struct context *ctx, const struct scratch *scratch) {
  if (!scratch || !scratch->error) return true;
  errno = scratch->error;
  return fail_on_file(ctx, scratch->folder, "keep the part of the ensemble that exceeds the Memory Limit there");
}

void return_freed_memory(const struct scratch *scratch) {
  if (scratch) malloc_trim(0);
}

struct block new_block(struct context *ctx, struct scratch *scratch, int64_t bytes) {
  if (!scratch) return (struct block){.memory = allocate(ctx, bytes, 1), .bytes = bytes};
  struct block block = {.scratch = scratch, .offset = scratch->end, .bytes = bytes};
  scratch->end += (bytes + PAGE_BYTES - 1) / PAGE_BYTES * PAGE_BYTES;
  return block;
}

/* A file system that cannot punch holes keeps the space until the run ends. */
void release_block(const struct block *block) {
  release(block->memory);
  if (block->scratch && block->bytes)
    fallocate(block->scratch->file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, block->offset, block->bytes);
}

void read_block(const struct block *block, int64_t offset, int64_t bytes, void *to) {
  if (block->memory) {
    memcpy(to, block->memory + offset, bytes);
    return;
  }
  for (int64_t done = 0; done < bytes;) {
    ssize_t count = pread(block->scratch->file, (char *)to + done, bytes - done, block->offset + offset + done);
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) block->scratch->error = errno;
    if (count <= 0) { /* Nothing has been written this far yet. */
      memset((char *)to + done, 0, bytes - done);
      return;
    }
    done += count;
  }
}

void write_block(const struct block *block, int64_t offset, int64_t bytes, const void *from) {
  if (block->memory) {
    memcpy(block->memory + offset, from, bytes);
    return;
  }
  for (int64_t done = 0; done < bytes && !block->scratch->error;) {
    ssize_t count =
        pwrite(block->scratch->file, (const char *)from + done, bytes - done, block->offset + offset + done);
    if (count < 0 && errno != EINTR) block->scratch->error = errno;
    if (count > 0) done += count;
  }
}

void prefetch_block(const struct block *block, int64_t offset, int64_t bytes) {
  if (block->scratch && bytes > 0)
    posix_fadvise(block->scratch->file, block->offset + offset, bytes, POSIX_FADV_WILLNEED);
}

const void *view_block(const struct block *block, int64_t offset, int64_t bytes, void *buffer) {
  if (block->memory) return block->memory + offset;
  read_block(block, offset, bytes, buffer);
  return buffer;
}
