/* The cores and the memory that a rank may use. */
#ifndef KAIROS_MACHINE_H
#define KAIROS_MACHINE_H

#include "support/context.h"

struct node_share {
  int cores;     /* OMP_NUM_THREADS if it is set. Otherwise a core that n ranks may run on counts 1/n for each. */
  double memory; /* In bytes. Each limit is shared by the ranks that are under it. */
};

/* Collective: this rank's share of its node. The limits on memory are the physical memory, those of the rank's cgroup
 * and its ancestors, and the address space that RLIMIT_AS leaves at present. */
struct node_share find_node_share(struct context *ctx);

/* The greatest resident size that the program has had; 0 if the system does not tell. */
double peak_resident_bytes(void);

enum { MOST_MEMORY_LIMITS = 16 };

struct memory_limit {
  uint64_t group; /* The same for all processes that share the limit. */
  double bytes;
};

/* Lists the limits of the process' cgroups, of version 1 or 2, and returns their count. /proc and /sys are sought below
 * `root`, which is "" for the real ones. */
int list_cgroup_limits(struct context *ctx, const char *root, struct memory_limit *limits, int most);

#endif
