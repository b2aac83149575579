/* How SᵀS and Sᵀδ of one point are laid out while they are summed, with its members across the lanes.
 *
 * A column is LANES members wide. Its vectors are the rows from the diagonal down, the innovations included. A whole
 * square on the diagonal is symmetric, so its first DIAGONALS wrapped diagonals stand for its rows. A strip is some
 * consecutive vectors of a column, summed together in registers. */
#ifndef KAIROS_CPU_STRIPS_H
#define KAIROS_CPU_STRIPS_H

#include "solver/rational/cpu/kernels/workspace.h"

typedef struct {
  int column;    /* the first member */
  int diagonals; /* DIAGONALS or 0; they come first */
  int row;       /* of the vector after them */
  int count;     /* of vectors; 0 before the first strip */
} strip;

/* Moves to the next strip, of at most `most` vectors and no fewer than DIAGONALS. Returns 0 if there is none. */
INLINE int next_strip(const workspace *work, strip *s, int most) {
  const int m = work->members, end = m + work->innovations, is_first = s->count == 0;
  s->row += s->count - s->diagonals, s->diagonals = 0;
  if (is_first || s->row == end) {
    s->row = s->column = is_first ? 0 : s->column + LANES;
    if (s->column + LANES <= m) s->diagonals = DIAGONALS, s->row += LANES;
  }
  s->count = larger(next_piece(s->diagonals + end - s->row, most), s->diagonals);
  return s->column < m;
}

/* The row of a group's sums that holds vector i of a strip: at the strip's column plus the point's lane. */
INLINE int row_in_strip(const strip *s, int i) { return i < s->diagonals ? s->column + i : s->row + i - s->diagonals; }

/* Runs the statement with the constants `diagonals` and `count` of a strip. */
#define WITH_STRIP(s, most, statement)                \
  if ((s)->diagonals) {                               \
    const int diagonals = DIAGONALS;                  \
    WITH_CONSTANT(count, (s)->count, most, statement) \
  } else {                                            \
    const int diagonals = 0;                          \
    WITH_CONSTANT(count, (s)->count, most, statement) \
  }

#endif
