/* Asks the system for huge pages. Touching such memory for the first time is several times faster, and loops with long
 * strides miss the TLB less often. */
#ifndef KAIROS_HUGE_PAGES_H
#define KAIROS_HUGE_PAGES_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { KAIROS_HUGE_PAGE = 2 << 20 };

/* Asks for as many huge pages as lie wholly within the memory, which should not have been touched yet. */
void kairos_ask_for_huge_pages(void *memory, size_t bytes);

#ifdef __cplusplus
}
#endif

#endif
