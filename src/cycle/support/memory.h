/* Memory that belongs to a context. Without it the run gives up, so no caller checks for NULL. Any of the context's
 * threads may release a block. */
#ifndef KAIROS_MEMORY_H
#define KAIROS_MEMORY_H

#include <stddef.h>

#include "support/context.h"

#define NEVER_NULL __attribute__((returns_nonnull))
#define LENGTH(array) ((int)(sizeof(array) / sizeof *(array)))

/* Zeroed, and kept until `release` or the context's end. */
void *allocate(struct context *ctx, int64_t count, size_t size) NEVER_NULL;

/* Makes room for item `count` in an array that starts as NULL and grows one item at a time. */
void *make_room(struct context *ctx, void *items, int64_t count, size_t size) NEVER_NULL;

/* Frees a block early. Accepts NULL. */
void release(void *block);

/* Fails if so many bytes exceed this machine's memory. Linux would grant them, and kill the run later. */
bool check_memory(struct context *ctx, double bytes, const char *purpose);

static inline int64_t smaller(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t larger(int64_t a, int64_t b) { return a > b ? a : b; }

#endif
