/* Cuts one point's SᵀS and Sᵀδ, as gram.h lays them out, into strips that are summed together in registers.
 *
 * A panel's vectors are the wrapped diagonals of its square, and then its rows below the square, the innovations'
 * included. A strip is some consecutive vectors of one panel. */
#ifndef KAIROS_CPU_STRIPS_H
#define KAIROS_CPU_STRIPS_H

#include "solver/rational/cpu/kernels/gram.h"

typedef struct {
  int column;    /* This is the panel's first member. */
  int diagonals; /* The strip starts with this many diagonals, which is DIAGONALS or 0. */
  int row;       /* This is the row of the vector after them. */
  int count;     /* This counts the strip's vectors, and is 0 before the first strip. */
} strip;

/* Moves to the next strip, and returns whether there is one. It has at most `most` vectors, which is no less than
 * DIAGONALS. */
INLINE int next_strip(const workspace *work, strip *s, int most) {
  const int m = work->members;
  const int end = m + work->innovations;
  const int is_first = s->count == 0;
  s->row += s->count - s->diagonals;
  s->diagonals = 0;
  if (is_first || s->row == end) {
    s->column = is_first ? 0 : s->column + LANES;
    s->diagonals = s->column + LANES <= m ? DIAGONALS : 0;
    s->row = s->diagonals ? s->column + LANES : s->column;
  }
  s->count = larger(next_piece(s->diagonals + end - s->row, most), s->diagonals);
  return s->column < m;
}

/* Returns the row of the sums that holds vector i of a strip. */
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
