/* Counts the process' heap, and limits what the library, Trilinos and the C++ runtime may take of it, as a machine
 * that is running out would. MPI is never refused, since it would abort. */
#ifndef KAIROS_TEST_HEAP_H
#define KAIROS_TEST_HEAP_H

#include <stdint.h>

/* False without glibc, or under a sanitizer, which has an allocator of its own. */
int heap_is_watched(void);

int64_t heap_in_use(void);

/* Refuses whatever would take the heap above `bytes`; INT64_MAX lifts the limit. */
void heap_limit(int64_t bytes);

/* The limit that would have let the first refused request through, or 0 if none was refused since heap_limit. */
int64_t heap_wanted(void);

#endif
