#include "command/support/memory.h"

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "command/support/ranks.h"

/* Precedes each lasting block, and keeps malloc's alignment. */
struct link {
  struct link *previous, *next;
};

static struct link blocks = {&blocks, &blocks};

static _Noreturn void run_out(int64_t count, size_t size) {
  fprintf(stderr, "kairos: error: rank %d has no memory for %.0f MB more; use more nodes (--dry-run estimates it)\n",
          this_rank, (double)count * (double)size / 1e6);
  if (rank_count > 1) MPI_Abort(MPI_COMM_WORLD, 1);
  _Exit(1);
}

bool check_memory(double bytes, const char *purpose) {
  double memory = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
  return bytes < memory ||
         fail("%s needs %.0f GB, and this machine has %.0f GB of memory", purpose, bytes / 1e9, memory / 1e9);
}

static size_t bytes_for(int64_t count, size_t size) {
  size_t bytes;
  if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 2) run_out(count, size);
  return bytes;
}

void *allocate(int64_t count, size_t size) {
  void *block = calloc(bytes_for(count, size) + 1, 1);
  if (!block) run_out(count, size);
  return block;
}

static void *enlist(struct link *link, int64_t count, size_t size) {
  if (!link) run_out(count, size);
  *link = (struct link){&blocks, blocks.next};
  link->next->previous = link;
  blocks.next = link;
  return link + 1;
}

static struct link *delist(void *block) {
  if (!block) return NULL;
  struct link *link = (struct link *)block - 1;
  link->previous->next = link->next;
  link->next->previous = link->previous;
  return link;
}

void *lasting(int64_t count, size_t size) {
  return enlist(calloc(sizeof(struct link) + bytes_for(count, size), 1), count, size);
}

void *make_room(void *items, int64_t count, size_t size) {
  if (items && (count & (count - 1)) != 0) return items;
  int64_t capacity = larger(1, 2 * count);
  return enlist(realloc(delist(items), sizeof(struct link) + bytes_for(capacity, size)), capacity, size);
}

void release(void *block) { free(delist(block)); }

void release_all(void) {
  for (struct link *link = blocks.next, *next; link != &blocks; link = next) {
    next = link->next;
    free(link);
  }
  blocks = (struct link){&blocks, &blocks};
}
