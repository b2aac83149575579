/* Bounding boxes of points and of sites, and the tree of the sites' boxes. */
#ifndef KAIROS_BOX_H
#define KAIROS_BOX_H

#include <math.h>

#include "core/inline.h"
#include "localization/geometry.h"

enum { KAIROS_LEAF_SITES = 16 };

typedef struct {
  double low[4], high[4]; /* a position without a height fills its whole column */
  double chord;           /* the longest of the cutoffs inside */
  double vertical;        /* of sites: the same */
  double inherits;        /* of sites: 1 if some take the point's cutoff, or else 0 */
} kairos_box;

KAIROS_INLINE double kairos_least(double a, double b) { return a < b ? a : b; }
KAIROS_INLINE double kairos_greatest(double a, double b) { return a > b ? a : b; }

KAIROS_INLINE kairos_box kairos_empty_box(void) {
  const kairos_box box = {
      {HUGE_VAL, HUGE_VAL, HUGE_VAL, HUGE_VAL}, {-HUGE_VAL, -HUGE_VAL, -HUGE_VAL, -HUGE_VAL}, 0, 0, 0};
  return box;
}

KAIROS_INLINE void kairos_include_point(kairos_box *box, const double *position, double chord) {
  for (int axis = 0; axis < 4; axis++) {
    const double x = position[axis];
    box->low[axis] = kairos_least(x == x ? x : -HUGE_VAL, box->low[axis]);
    box->high[axis] = kairos_greatest(x == x ? x : HUGE_VAL, box->high[axis]);
  }
  box->chord = kairos_greatest(chord, box->chord);
}

KAIROS_INLINE void kairos_include_site(kairos_box *box, const double *position, const kairos_reach *reach) {
  kairos_include_point(box, position, reach->horizontal.chord);
  box->vertical = kairos_greatest(reach->vertical, box->vertical);
  if (reach->horizontal.distance == 0) box->inherits = 1;
}

KAIROS_INLINE kairos_box kairos_joined(kairos_box box, const kairos_box *other) {
  for (int axis = 0; axis < 4; axis++) {
    box.low[axis] = kairos_least(other->low[axis], box.low[axis]);
    box.high[axis] = kairos_greatest(other->high[axis], box.high[axis]);
  }
  box.chord = kairos_greatest(other->chord, box.chord);
  box.vertical = kairos_greatest(other->vertical, box.vertical);
  box.inherits = kairos_greatest(other->inherits, box.inherits);
  return box;
}

/* No pair of the two boxes is within reach beyond this, which allows for rounding. */
KAIROS_INLINE double kairos_limit_squared(const kairos_box *sites, const kairos_box *points) {
  const double chord = kairos_greatest(sites->chord, sites->inherits * points->chord);
  return chord * chord * (1 + 1e-12);
}

/* False only if no site in the one is within reach of any point in the other. */
KAIROS_INLINE int kairos_is_near(const kairos_geometry *geometry, const kairos_box *sites, const kairos_box *points) {
  double gaps[4], squared = 0;
  for (int axis = 0; axis < 4; axis++)
    gaps[axis] = kairos_greatest(sites->low[axis] - points->high[axis], points->low[axis] - sites->high[axis]);
  for (int axis = 0; axis < 3; axis++) {
    const double span = kairos_greatest(sites->high[axis] - points->low[axis], points->high[axis] - sites->low[axis]);
    const double gap = kairos_greatest(kairos_least(gaps[axis], geometry->periods[axis] - span), 0);
    squared += gap * gap;
  }
  return (squared <= kairos_limit_squared(sites, points)) & (gaps[KAIROS_HEIGHT] < sites->vertical);
}

/* The tree is binary: node 1 is its root, node n has the children 2n and 2n + 1, and nodes from `leaves` on are the
 * leaves. Each holds the next KAIROS_LEAF_SITES sites along a kairos_curve, until none is left. */
KAIROS_INLINE int64_t kairos_leaves_for(int64_t sites) {
  int64_t leaves = 1;
  while (leaves * KAIROS_LEAF_SITES < sites) leaves *= 2;
  return leaves;
}

/* The node that follows all those below this one, or 0. */
KAIROS_INLINE int64_t kairos_node_after(int64_t node) {
  while (node & 1) node >>= 1;
  return node ? node + 1 : 0;
}

/* The first leaf from `node` on that is near the points, or 0. */
KAIROS_INLINE int64_t kairos_leaf_near(const kairos_geometry *geometry, const kairos_box *tree, int64_t leaves,
                                       const kairos_box *points, int64_t node) {
  while (node) {
    if (!kairos_is_near(geometry, &tree[node], points)) {
      node = kairos_node_after(node);
    } else if (node < leaves) {
      node *= 2;
    } else {
      break;
    }
  }
  return node;
}

#endif
