/* Asks Linux for the cores and the memory of a node, and shares them among the ranks there. */
#include "support/machine.h"

#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/ranks.h"

/* Reads the start of a small file. The text is empty if there is no such file. */
static void read_start(const char *path, char *text, size_t size) {
  FILE *file = fopen(path, "re");
  size_t length = file ? fread(text, 1, size - 1, file) : 0;
  text[length] = '\0';
  if (file) fclose(file);
}

/* ---- The process ---- */

/* One of the sizes in /proc/self/status, which are in KiB. */
static double process_bytes(const char *name) {
  char text[4096];
  read_start("/proc/self/status", text, sizeof text);
  const char *line = strstr(text, name);
  return line ? 1024 * strtod(line + strlen(name), NULL) : 0;
}

/* getrusage would count the peak of the program that started this one. */
double peak_resident_bytes(void) { return process_bytes("VmHWM:"); }

static double address_space_left(void) {
  struct rlimit limit;
  if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return INFINITY;
  return fmax(0, (double)limit.rlim_cur - process_bytes("VmSize:"));
}

/* ---- Control groups ---- */

/* Returns false if the group has no such file, or if it says "max". */
static bool read_limit(struct context *ctx, const char *folder, const char *name, struct memory_limit *limit) {
  const double unlimited = 0x1p62; /* Version 1 writes nearly 2⁶³ for no limit. */
  char text[64];
  read_start(format(ctx, "%s/%s", folder, name), text, sizeof text);

  struct stat status;
  double bytes = (double)strtoull(text, NULL, 10);
  if (bytes == 0 || bytes >= unlimited || stat(folder, &status) != 0) return false;
  *limit = (struct memory_limit){status.st_ino, bytes};
  return true;
}

/* Goes up from a group to the root. In a container, the root may be the only one of them that is there. */
static int list_ancestors(struct context *ctx, const char *mount, char *group, const char *name,
                          struct memory_limit *limits, int most) {
  int count = 0;
  if (same_text(group, "/")) *group = '\0';
  while (count < most) {
    count += read_limit(ctx, format(ctx, "%s%s", mount, group), name, &limits[count]);
    char *slash = strrchr(group, '/');
    if (!slash) break;
    *slash = '\0';
  }
  return count;
}

int list_cgroup_limits(struct context *ctx, const char *root, struct memory_limit *limits, int most) {
  char text[8192];
  read_start(format(ctx, "%s/proc/self/cgroup", root), text, sizeof text);

  /* Each line is NUMBER:CONTROLLERS:GROUP, and version 2 names no controllers. */
  int count = 0;
  for (char *rest = text; rest;) {
    char *group = strsep(&rest, "\n");
    strsep(&group, ":");
    const char *controllers = strsep(&group, ":");
    if (!group) continue;

    bool is_version_2 = !*controllers;
    if (!is_version_2 && find_name(split(ctx, controllers, ","), "memory") < 0) continue;
    const char *mount = format(ctx, "%s/sys/fs/cgroup%s", root, is_version_2 ? "" : "/memory");
    const char *name = is_version_2 ? "memory.max" : "memory.limit_in_bytes";
    count += list_ancestors(ctx, mount, group, name, limits + count, most - count);
  }
  return count;
}

/* ---- Sharing ---- */

/* What one rank may use. */
struct claim {
  cpu_set_t cores;
  int limit_count;
  struct memory_limit limits[MOST_MEMORY_LIMITS];
};

static struct claim own_claim(struct context *ctx) {
  struct claim claim = {0};
  sched_getaffinity(0, sizeof claim.cores, &claim.cores);
  claim.limits[0].bytes = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
  claim.limit_count = 1 + list_cgroup_limits(ctx, "", claim.limits + 1, MOST_MEMORY_LIMITS - 1);
  return claim;
}

static int share_of_cores(const struct claim *own, const struct claim *claims, int count) {
  const char *stated = getenv("OMP_NUM_THREADS");
  long threads = stated ? strtol(stated, NULL, 10) : 0;
  if (threads > 0) return (int)smaller(threads, CPU_SETSIZE);

  double share = 1e-9; /* Three thirds must not round down to nothing. */
  for (int core = 0; core < CPU_SETSIZE; core++) {
    if (!CPU_ISSET(core, &own->cores)) continue;
    int users = 0;
    for (int r = 0; r < count; r++) users += CPU_ISSET(core, &claims[r].cores) != 0;
    share += 1.0 / users;
  }
  return (int)fmax(1, share);
}

static double share_of_memory(const struct claim *own, const struct claim *claims, int count) {
  double share = address_space_left();
  for (const struct memory_limit *limit = own->limits; limit < own->limits + own->limit_count; limit++) {
    int users = 0;
    for (int r = 0; r < count; r++)
      for (int l = 0; l < claims[r].limit_count; l++) users += claims[r].limits[l].group == limit->group;
    share = fmin(share, limit->bytes / users);
  }
  return share;
}

struct node_share find_node_share(struct context *ctx) {
  const struct claim own = own_claim(ctx);
  struct claim *claims = allocate(ctx, ctx->ranks, sizeof *claims); /* Only the node's are filled in. */
  claims[0] = own;
  int count = 1;

  if (ctx->ranks > 1) {
    MPI_Comm node;
    WITH_MPI(ctx, MPI_Comm_split_type(ctx->comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node));
    MPI_Comm_size(node, &count);
    MPI_Allgather(&own, sizeof own, MPI_BYTE, claims, sizeof own, MPI_BYTE, node);
    MPI_Comm_free(&node);
  }

  struct node_share share = {share_of_cores(&own, claims, count), share_of_memory(&own, claims, count)};
  release(claims);
  return share;
}
