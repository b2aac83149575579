/* Keeps a context's blocks of memory in a ring, so that all can be freed at its end. */
#include "support/memory.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "support/locks.h"

bool check_memory(struct context *ctx, double bytes, const char *purpose) {
  double memory = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
  return bytes < memory ||
         fail(ctx, "%s needs %.0f GB, and this machine has %.0f GB of memory", purpose, bytes / 1e9, memory / 1e9);
}

static size_t bytes_with_link(struct context *ctx, int64_t count, size_t size) {
  size_t bytes;
  if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 2)
    run_out_of_memory(ctx, (double)count * (double)size);
  return sizeof(struct link) + bytes;
}

static void join_ring(struct context *ctx, struct link *link) {
  struct link *head = &ctx->shared->blocks;
  take_lock(TABLES_LOCK);
  *link = (struct link){head, head->next};
  head->next->previous = link;
  head->next = link;
  drop_lock(TABLES_LOCK);
}

static void leave_ring(struct link *link) {
  take_lock(TABLES_LOCK);
  link->previous->next = link->next;
  link->next->previous = link->previous;
  drop_lock(TABLES_LOCK);
}

/* With huge pages, first touching a large block takes a fraction of the time. */
static void ask_for_huge_pages(void *memory, size_t bytes) {
  enum { HUGE_PAGE_BYTES = 1 << 21 };
  size_t lead = -(uintptr_t)memory % HUGE_PAGE_BYTES;
  if (bytes < lead + HUGE_PAGE_BYTES) return;
  madvise((char *)memory + lead, (bytes - lead) / HUGE_PAGE_BYTES * HUGE_PAGE_BYTES, MADV_HUGEPAGE);
}

void *allocate(struct context *ctx, int64_t count, size_t size) {
  size_t bytes = bytes_with_link(ctx, count, size);
  struct link *link = calloc(bytes, 1);
  if (!link) run_out_of_memory(ctx, (double)bytes);
  ask_for_huge_pages(link, bytes);
  join_ring(ctx, link);
  return link + 1;
}

/* The room doubles whenever the count reaches a power of two. */
void *make_room(struct context *ctx, void *items, int64_t count, size_t size) {
  if (!items) return allocate(ctx, larger(1, 2 * count), size);
  if ((count & (count - 1)) != 0 || count == 0) return items;

  size_t bytes = bytes_with_link(ctx, 2 * count, size);
  struct link *old = (struct link *)items - 1;
  leave_ring(old);
  struct link *grown = realloc(old, bytes);
  if (!grown) {
    join_ring(ctx, old);
    run_out_of_memory(ctx, (double)bytes);
  }
  join_ring(ctx, grown);
  return grown + 1;
}

void release(void *block) {
  if (!block) return;
  struct link *link = (struct link *)block - 1;
  leave_ring(link);
  free(link);
}
