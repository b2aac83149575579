/* A horizontal grid. Its cells are numbered as the file stores them: row × columns + column. */
#ifndef KAIROS_COMMAND_GRID_H
#define KAIROS_COMMAND_GRID_H

#include <stdbool.h>
#include <stdint.h>

#include "command/grid/kdtree.h"

#define EARTH_RADIUS_KM 6371.0
#define RADIANS_PER_DEGREE 0.017453292519943295

enum grid_kind { REGULAR, CURVILINEAR, UNSTRUCTURED };

struct grid {
  enum grid_kind kind;
  bool sphere;
  bool geographic;           /* the file calls its coordinates longitude and latitude */
  int axes;                  /* 1 on a line, whose y is 0 */
  const char *dimensions[2]; /* of the rows, NULL if there is only one dimension, and of the columns */
  int64_t shape[2], cells;
  double *coordinates[2]; /* x and y: along their dimension on a regular grid, else per cell */
  int along[2];           /* on a regular grid, the dimension of x and of y */
  const char *names[2], *units[2];
  double periods[2];  /* of x and y; 0 if not periodic */
  int64_t ring[2];    /* for a dimension that closes on itself, its number of distinct cells; else 0 */
  struct kdtree tree; /* unless the grid is regular */
  int64_t *starts;    /* rank r holds the cells from starts[r] to starts[r + 1] */
};

/* Checks the coordinates, and finds the seams. Where 2-D coordinates are those of a regular grid, it becomes one. */
bool complete_grid(struct grid *grid);
bool same_grid(const struct grid *a, const struct grid *b);

int64_t coordinate_count(const struct grid *grid, int axis);
void cell_position(const struct grid *grid, int64_t cell, double position[2]);
/* On the unit sphere, or in the plane. */
void embed(bool sphere, const double position[2], double at[3]);
void embed_cell(const struct grid *grid, int64_t cell, double at[3]);

/* The index after `index` along a dimension, across any seam; -1 at an edge or a gap. */
int64_t next_index(const struct grid *grid, int dimension, int64_t index);

int owner_of(const struct grid *grid, int64_t cell);

bool is_monotonic(const double *values, int64_t count);

#endif
