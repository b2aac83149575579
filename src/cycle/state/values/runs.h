/* The longest runs of consecutive cells in a slab, so that a store is reached in few calls. */
#ifndef KAIROS_RUNS_H
#define KAIROS_RUNS_H

#include "dataset/slabs.h"
#include "state/values/division.h"

/* Like next_run, but joins the rows of a grid that follow one another both in the slab and in the grid. */
static inline bool next_long_run(const struct slab *slab, int64_t columns, struct cell_range cells, struct run *run) {
  int64_t end = cells.first + cells.count;
  if (!next_run(slab, columns, cells.first, end, run)) return false;
  for (struct run next = *run; next_run(slab, columns, cells.first, end, &next);) {
    bool follows = next.member == run->member && next.level == run->level && next.cell == run->cell + run->length &&
                   next.offset == run->offset + run->length * slab->strides[COLUMN];
    if (!follows) break;
    run->length += next.length;
    run->number = next.number;
  }
  return true;
}

#endif
