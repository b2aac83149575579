/* Assertions and seeded random numbers for the tests in C and C++. A failed check is printed, and the test goes on. */
#ifndef KAIROS_TEST_CHECK_H
#define KAIROS_TEST_CHECK_H

#include <stdint.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { TEST_SKIPPED = 77 }; /* the exit status that CTest reports as skipped */

extern int test_failures;

/* CHECK(condition, format, ...): the message says which case failed, with its figures. */
#define CHECK(condition, ...) test_check((condition) != 0, #condition, __FILE__, __LINE__, __VA_ARGS__)

int test_check(int passed, const char *condition, const char *file, int line, const char *format, ...)
    __attribute__((format(printf, 5, 6)));

/* Zeroed memory; ends the test if there is none. */
void *test_allocate(size_t count, size_t size) __attribute__((returns_nonnull));

double test_uniform(uint64_t *seed); /* in (0, 1) */
double test_normal(uint64_t *seed);

#ifdef __cplusplus
}
#endif

#endif
