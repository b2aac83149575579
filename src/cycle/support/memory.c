#include "support/memory.h"

#include <stdlib.h>
#include <unistd.h>

static _Noreturn void run_out(struct context *ctx, int64_t count, size_t size) {
  record_failure(ctx, "rank %d has no memory for %.0f MB more; use more nodes (--dry-run estimates it)", ctx->rank,
                 (double)count * (double)size / 1e6);
  give_up(ctx);
}

bool check_memory(struct context *ctx, double bytes, const char *purpose) {
  double memory = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
  return bytes < memory ||
         fail(ctx, "%s needs %.0f GB, and this machine has %.0f GB of memory", purpose, bytes / 1e9, memory / 1e9);
}

static size_t bytes_for(struct context *ctx, int64_t count, size_t size) {
  size_t bytes;
  if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 2) run_out(ctx, count, size);
  return sizeof(struct link) + bytes;
}

void *allocate(struct context *ctx, int64_t count, size_t size) {
  struct link *link = calloc(bytes_for(ctx, count, size), 1);
  if (!link) run_out(ctx, count, size);
  *link = (struct link){&ctx->blocks, ctx->blocks.next};
  link->next->previous = link->previous->next = link;
  return link + 1;
}

void *make_room(struct context *ctx, void *items, int64_t count, size_t size) {
  if (!items) return allocate(ctx, larger(1, 2 * count), size);
  if ((count & (count - 1)) != 0 || count == 0) return items;
  struct link *link = realloc((struct link *)items - 1, bytes_for(ctx, 2 * count, size));
  if (!link) run_out(ctx, 2 * count, size);
  link->next->previous = link->previous->next = link;
  return link + 1;
}

void release(void *block) {
  if (!block) return;
  struct link *link = (struct link *)block - 1;
  link->previous->next = link->next;
  link->next->previous = link->previous;
  free(link);
}
