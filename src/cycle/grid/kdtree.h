/* A k-d tree over positions in space. */
#ifndef KAIROS_KDTREE_H
#define KAIROS_KDTREE_H

#include <stdint.h>

struct kdnode {
  double at[3];
  int32_t index; /* The caller's number of the position. */
  int32_t axis;  /* The node divides its subtree along this axis. */
};

struct kdtree {
  int64_t count;
  struct kdnode *nodes; /* The middle of each range is the root of that range. */
};

struct neighbor {
  int32_t index;
  double square; /* The square of its distance. */
};

/* Reorders the nodes, whose positions and indices the caller has filled in. */
void build_kdtree(struct kdtree *tree);

/* Finds the `most` nearest nodes, nearest first. Returns how many there are. */
int find_nearest(const struct kdtree *tree, const double at[3], int most, struct neighbor *nearest);
/* The number of nodes that are nearer than `radius`. */
int64_t count_within(const struct kdtree *tree, const double at[3], double radius);

double square_distance(const double a[3], const double b[3]);

#endif
