/* How points' weights follow from those at the nodes of a lattice; for C and for Kokkos alike.
 *
 * The interpolation is cubic, through four nodes along each axis, and takes one axis at a time:
 *
 *   1. Along the first horizontal axis, on each of the `lines` of nodes around a place. Columns that have the same
 *      first coordinate and the same lines form a segment, and share this step.
 *   2. Across those lines, for each column. A column is the points that have the same horizontal coordinates.
 *   3. Between the layers of nodes, for each point.
 *
 * A share is how far a place lies from the second of its four nodes towards the third. At a share of 0 only that node
 * counts, and the others need not exist. Consecutive segments form tiles, whose rows are updated together. */
#ifndef KAIROS_STENCILS_H
#define KAIROS_STENCILS_H

#include <stdint.h>

#include "core/inline.h"

enum {
  KAIROS_STENCIL = 4, /* nodes along one axis */
  KAIROS_MOST_LINES = KAIROS_STENCIL * KAIROS_STENCIL,
  KAIROS_MOST_NODES = KAIROS_STENCIL * KAIROS_MOST_LINES,
  KAIROS_SEGMENT_COLUMNS = 8 /* at most */
};

typedef enum { KAIROS_LINEAR, KAIROS_CUBIC } kairos_degree;

typedef struct {
  int lines; /* 1, 4 or 16, for one, two or three horizontal axes */
  int layers;

  const int32_t *tile_starts; /* [tiles + 1], into the segments */

  const int32_t *segment_starts; /* [segments + 1], into the columns */
  const int32_t *nodes;          /* [segment][line][KAIROS_STENCIL] */
  const double *along;           /* [segment][line]: the share along it */

  const int32_t *column_starts; /* [columns + 1], into the list of points */
  const int32_t *segment_of;    /* [column] */
  const double *across;         /* [column][2]: the shares along the second and the third axis */

  const int32_t *points;   /* [listed] */
  const int32_t *layer_of; /* [listed]: the second of its four */
  const double *upward;    /* [listed]: the share between the layers */
  const int32_t *by_point; /* [listed]: each tile's places in the list, by ascending point */

  const int32_t *references; /* [node][layer]: the reference that is there; only needed entries are valid */
} kairos_stencils;

/* The coefficient of one of the four nodes. */
KAIROS_INLINE double kairos_coefficient(kairos_degree degree, double share, int node) {
  if (degree == KAIROS_LINEAR) return node == 1 ? 1 - share : node == 2 ? share : 0;
  const double product =
      (node == 0 ? 1 : share + 1) * (node == 1 ? 1 : share) * (node == 2 ? 1 : share - 1) * (node == 3 ? 1 : share - 2);
  return product / (node == 0 ? -6 : node == 1 ? 2 : node == 2 ? -2 : 6);
}

KAIROS_INLINE double kairos_line_coefficient(const kairos_stencils *stencils, kairos_degree degree, int64_t column,
                                             int line) {
  if (stencils->lines == 1) return 1;
  const double *shares = stencils->across + 2 * column;
  const double second = kairos_coefficient(degree, shares[0], line % KAIROS_STENCIL);
  if (stencils->lines == KAIROS_STENCIL) return second;
  return second * kairos_coefficient(degree, shares[1], line / KAIROS_STENCIL);
}

/* Steps 1 and 2 together: the nodes that count at a column. */
typedef struct {
  int count;
  int32_t nodes[KAIROS_MOST_NODES];
  double coefficients[KAIROS_MOST_NODES];
} kairos_horizontal_terms;

KAIROS_INLINE void kairos_find_terms(const kairos_stencils *stencils, kairos_degree degree, int64_t column,
                                     kairos_horizontal_terms *terms) {
  terms->count = 0;
  for (int line = 0; line < stencils->lines; line++) {
    const double of_line = kairos_line_coefficient(stencils, degree, column, line);
    const int64_t index = (int64_t)stencils->segment_of[column] * stencils->lines + line;
    for (int node = 0; node < KAIROS_STENCIL && of_line != 0; node++) {
      const double coefficient = of_line * kairos_coefficient(degree, stencils->along[index], node);
      if (coefficient == 0) continue;
      terms->nodes[terms->count] = stencils->nodes[index * KAIROS_STENCIL + node];
      terms->coefficients[terms->count] = coefficient;
      terms->count++;
    }
  }
}

/* The place of a node and a layer in `references`. */
KAIROS_INLINE int64_t kairos_key_of(const kairos_stencils *stencils, int32_t node, int layer) {
  return (int64_t)node * stencils->layers + layer;
}

#endif
