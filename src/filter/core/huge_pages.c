/* Asks for Linux's transparent huge pages. Other systems keep their ordinary ones. */
#define _DEFAULT_SOURCE /* NOLINT(bugprone-reserved-identifier) */
#include "core/huge_pages.h"

#include <stdint.h>
#include <sys/mman.h>

void kairos_ask_for_huge_pages(void *memory, size_t bytes) {
  const size_t lead = -(uintptr_t)memory % KAIROS_HUGE_PAGE;
  if (bytes < lead + KAIROS_HUGE_PAGE) return;
#ifdef MADV_HUGEPAGE
  madvise((char *)memory + lead, (bytes - lead) / KAIROS_HUGE_PAGE * KAIROS_HUGE_PAGE, MADV_HUGEPAGE);
#endif
}
