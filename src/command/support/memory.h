/* Allocation that cannot return NULL: without memory the run ends, on every rank, before any result appears. */
#ifndef KAIROS_COMMAND_MEMORY_H
#define KAIROS_COMMAND_MEMORY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define NEVER_NULL __attribute__((returns_nonnull))
#define LENGTH(array) ((int)(sizeof(array) / sizeof *(array)))

/* Zeroed; the caller frees it. */
void *allocate(int64_t count, size_t size) NEVER_NULL;

/* Zeroed, and kept until `release` or the end of the run: for names and descriptions that many parts share. */
void *lasting(int64_t count, size_t size) NEVER_NULL;

/* Makes room for item `count` in a lasting array that starts as NULL and grows one item at a time. */
void *make_room(void *items, int64_t count, size_t size) NEVER_NULL;

/* Frees a lasting block early. Accepts NULL. */
void release(void *block);
void release_all(void);

/* Fails if so many bytes exceed this machine's memory. Linux would grant them, and kill the run later. */
bool check_memory(double bytes, const char *purpose);

static inline int64_t smaller(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t larger(int64_t a, int64_t b) { return a > b ? a : b; }

#endif
