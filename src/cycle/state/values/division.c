/* Finds the ranks' shares of a grid, and their pieces. */
#include "state/values/division.h"

int64_t *starts_of(const struct division *division, const struct grid *grid) {
  int64_t index = 0;
  while (index + 1 < division->grid_count && division->grids[index] != grid) index++;
  return division->starts + index * (division->ranks + 1);
}

struct cell_range cells_of_rank(const struct division *division, const struct grid *grid, int rank) {
  const int64_t *starts = starts_of(division, grid);
  return (struct cell_range){starts[rank], starts[rank + 1] - starts[rank]};
}

int rank_of_cell(const struct division *division, const struct grid *grid, int64_t cell) {
  const int64_t *starts = starts_of(division, grid);
  int low = 0;
  int high = division->ranks;
  while (high - low > 1) {
    int middle = (low + high) / 2;
    if (cell < starts[middle])
      high = middle;
    else
      low = middle;
  }
  return low;
}

static int64_t cells_before(struct cell_range share, int64_t pieces, int64_t piece) {
  return (piece * share.count + pieces - 1) / pieces;
}

struct cell_range piece_of_share(struct cell_range share, int64_t pieces, int64_t piece) {
  int64_t before = cells_before(share, pieces, piece);
  return (struct cell_range){share.first + before, cells_before(share, pieces, piece + 1) - before};
}

int64_t piece_of_cell(struct cell_range share, int64_t pieces, int64_t cell) {
  return (cell - share.first) * pieces / share.count;
}

struct cell_range cells_of_piece(const struct division *division, const struct grid *grid, int64_t piece) {
  return piece_of_share(cells_of_rank(division, grid, division->rank), division->pieces, piece);
}
