/* How the grids' cells are divided: each rank has a range of consecutive cells of each grid, which is its share, and
 * works through it in equal pieces. All ranks have as many pieces, so they can take each step together. */
#ifndef KAIROS_DIVISION_H
#define KAIROS_DIVISION_H

#include "grid/grid.h"
#include "state/values/scratch.h"

struct division {
  int rank, ranks;
  int64_t grid_count;
  struct grid *const *grids;
  int64_t *starts; /* [grid][rank]: the first cell of each share, and then the grid's end */
  int64_t pieces;
  struct scratch *scratch; /* NULL if all values stay in memory, which needs there to be one piece */
};

struct cell_range {
  int64_t first, count;
};

/* The first cell of each rank's share, and then the grid's end. */
int64_t *starts_of(const struct division *division, const struct grid *grid);
struct cell_range cells_of_rank(const struct division *division, const struct grid *grid, int rank);
int rank_of_cell(const struct division *division, const struct grid *grid, int64_t cell);

/* Piece `piece` of a share that is cut into `pieces`, and the piece that a cell of the share is in. */
struct cell_range piece_of_share(struct cell_range share, int64_t pieces, int64_t piece);
int64_t piece_of_cell(struct cell_range share, int64_t pieces, int64_t cell);

/* A piece of this rank's share. */
struct cell_range cells_of_piece(const struct division *division, const struct grid *grid, int64_t piece);

#endif
