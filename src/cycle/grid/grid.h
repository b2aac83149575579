/* A horizontal grid. Its cells are numbered as the file stores them: row × columns + column. The rows
 * of several tiles, such as the faces of a cube, follow one another. */
#ifndef KAIROS_GRID_H
#define KAIROS_GRID_H

#include "grid/kdtree.h"
#include "support/text.h"

#define EARTH_RADIUS_KM 6371.0
#define RADIANS_PER_DEGREE 0.017453292519943295

enum grid_kind { REGULAR, CURVILINEAR, UNSTRUCTURED };

/* Sorted. */
struct pairs {
  int64_t count;
  struct pair {
    int32_t from, to;
  } * items;
};

struct triangle {
  int32_t cells[3];
};

struct grid {
  enum grid_kind kind;
  bool sphere;
  bool geographic;           /* the file calls its coordinates longitude and latitude */
  int axes;                  /* 1 on a line, whose y is 0 */
  const char *dimensions[2]; /* of the rows, NULL if there is only one dimension, and of the columns */
  int64_t shape[2], cells, tile_rows;
  double
      *coordinates[2]; /* x and y: along their dimension on a regular grid, else per cell, and NaN where it has none */
  int along[2];        /* on a regular grid, the dimension of x and of y */
  int x_along;         /* the dimension that a vector's x follows */
  bool backwards[2];   /* a vector's x, or its y, points towards lower indices */
  const char *names[2], *units[2];
  double periods[2];  /* of x and y; 0 if not periodic */
  int64_t ring[2];    /* for a dimension that closes on itself, its number of distinct cells; else 0 */
  struct kdtree tree; /* unless the grid is regular */
  int64_t inner_cell; /* one that has a position, as have those after it, and lies near the first tile's middle */
  struct pairs links; /* cells that lie side by side, where their indices do not show it */
  bool has_polygons;  /* which the triangles divide */
  int64_t triangle_count;
  struct triangle *triangles;
  struct pairs around; /* each cell's triangles */
  int64_t *starts;     /* rank r holds the cells from starts[r] to starts[r + 1] */
};

/* Checks the coordinates, and finds the seams. Where 2-D coordinates are those of a regular grid, it becomes one. */
bool complete_grid(struct context *ctx, struct grid *grid);
/* Makes a grid in rotated coordinates one in true ones, which is yet to be completed. `pole` holds the longitude and
 * the latitude of its north pole, and the rotated longitude of the true one. */
void unrotate_grid(struct context *ctx, struct grid *grid, const double pole[3]);
bool same_grid(const struct grid *a, const struct grid *b);

int64_t coordinate_count(const struct grid *grid, int axis);
void cell_position(const struct grid *grid, int64_t cell, double position[2]);
bool has_position(const struct grid *grid, int64_t cell);
/* On the unit sphere, or in the plane. */
void embed(bool sphere, const double position[2], double at[3]);
void embed_cell(const struct grid *grid, int64_t cell, double at[3]);
void position_of(bool sphere, const double at[3], double position[2]);
/* The unit vectors to the east and to the north, or along x and y. */
void find_frame(bool sphere, const double position[2], double frame[2][3]);

static inline double dot(const double a[3], const double b[3]) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }

/* The index after `index` along a dimension, across any seam; -1 at an edge or a gap. */
int64_t next_index(const struct grid *grid, int dimension, int64_t index);

int owner_of(struct context *ctx, const struct grid *grid, int64_t cell);

#endif
