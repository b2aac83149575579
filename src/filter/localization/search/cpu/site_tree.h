/* The tree of the sites, on the host. */
#ifndef KAIROS_SITE_TREE_H
#define KAIROS_SITE_TREE_H

#include "localization/search/search.h"

#ifdef __cplusplus
extern "C" {
#endif

/* An array per property, so that a leaf's sites are compared at once. */
typedef struct {
  double position[4][KAIROS_LEAF_SITES];
  int32_t index[KAIROS_LEAF_SITES]; /* in kairos_sites */
  int32_t type[KAIROS_LEAF_SITES], column[KAIROS_LEAF_SITES];
} kairos_leaf;

/* All zero before it is first built. */
typedef struct {
  int64_t count, leaves;
  kairos_box *boxes;
  kairos_leaf *contents; /* of the leaves that have any */
  size_t capacity;       /* in bytes, of the block that holds both */
} kairos_site_tree;

/* Returns 0 if memory runs out. */
int kairos_build_site_tree(kairos_site_tree *tree, const kairos_sites *sites, int threads);
void kairos_free_site_tree(kairos_site_tree *tree);

KAIROS_INLINE int kairos_sites_in_leaf(const kairos_site_tree *tree, int64_t node) {
  const int64_t left = tree->count - (node - tree->leaves) * KAIROS_LEAF_SITES;
  if (left >= KAIROS_LEAF_SITES) return KAIROS_LEAF_SITES;
  return left < 0 ? 0 : (int)left;
}

#ifdef __cplusplus
}
#endif

#endif
