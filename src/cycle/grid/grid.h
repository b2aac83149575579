/* A horizontal grid. Its cells are numbered as the file stores them: row × columns + column. The rows of several tiles,
 * such as the faces of a cube, follow one another.
 *
 * A dimension is 0 for the rows and 1 for the columns. An axis is 0 for x or the longitude, and 1 for y or the
 * latitude. */
#ifndef KAIROS_GRID_H
#define KAIROS_GRID_H

#include "grid/kdtree.h"
#include "support/text.h"

#define EARTH_RADIUS_KM 6371.0
#define RADIANS_PER_DEGREE 0.017453292519943295

enum grid_kind { REGULAR, CURVILINEAR, UNSTRUCTURED };

struct pair {
  int32_t from, to;
};

/* They are sorted. */
struct pairs {
  int64_t count;
  struct pair *items;
};

struct triangle {
  int32_t cells[3];
};

struct grid {
  enum grid_kind kind;
  bool sphere;
  bool geographic;           /* The file calls its coordinates longitude and latitude. */
  int axes;                  /* A line has one, and its y is 0. */
  const char *dimensions[2]; /* The name of the rows' is NULL if there is only one dimension. */
  int64_t shape[2], cells, tile_rows;

  /* By axis. On a regular grid they run along their dimension. Otherwise each cell has its own, or NaN. */
  double *coordinates[2];
  int along[2];      /* On a regular grid, the dimension of each axis. */
  int x_along;       /* The dimension that a vector's x follows. */
  bool backwards[2]; /* A vector's x, or its y, points towards lower indices. */
  const char *names[2], *units[2];
  double periods[2]; /* By axis; 0 if it is not periodic. */

  /* `complete_grid` finds these. */
  int64_t ring[2];    /* The number of distinct cells along a dimension that closes on itself; otherwise 0. */
  struct kdtree tree; /* A regular grid has none. */
  int64_t inner_cell; /* It lies near the first tile's middle. It has a position, as have the cells after it. */
  struct pairs links; /* The cells that lie side by side, where their indices do not show it. */

  bool has_polygons; /* The triangles divide them. */
  int64_t triangle_count;
  struct triangle *triangles;
  struct pairs around; /* Each cell's triangles. */
};

bool same_grid(const struct grid *a, const struct grid *b);

int64_t coordinate_count(const struct grid *grid, int axis);
void cell_position(const struct grid *grid, int64_t cell, double position[2]);
bool has_position(const struct grid *grid, int64_t cell);

/* These turn a position into a point on the unit sphere or in the plane, and back. */
void embed(bool sphere, const double position[2], double at[3]);
void embed_cell(const struct grid *grid, int64_t cell, double at[3]);
void position_of(bool sphere, const double at[3], double position[2]);
/* The unit vectors to the east and to the north, or along x and y. */
void find_frame(bool sphere, const double position[2], double frame[2][3]);

static inline double dot(const double a[3], const double b[3]) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }

/* The index after `index` along a dimension, across any seam; -1 at an edge or a gap. */
int64_t next_index(const struct grid *grid, int dimension, int64_t index);

#endif
