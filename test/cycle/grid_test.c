/* The unit tests of src/cycle/grid. */
#include <math.h>

#include "grid/completion.h"
#include "grid/levels.h"
#include "grid/links.h"
#include "grid/stagger.h"
#include "support/unit.h"

static struct grid new_grid(enum grid_kind kind, bool sphere, int64_t rows, int64_t columns) {
  return (struct grid){kind,
                       sphere,
                       .axes = 2,
                       .shape = {rows, columns},
                       .cells = rows * columns,
                       .tile_rows = rows,
                       .along = {kind == REGULAR, 0},
                       .x_along = 1,
                       .names = {"x", "y"},
                       .periods = {sphere ? 360 : 0}};
}

static double *copy_of(struct context *ctx, const double *values, int64_t count) {
  return memcpy(allocate(ctx, count, sizeof *values), values, count * sizeof *values);
}

/* The latitudes are −10, 0 and 10. */
static struct grid regular_grid(struct context *ctx, const double *longitudes, int64_t count) {
  struct grid grid = new_grid(REGULAR, true, 3, count);
  grid.coordinates[0] = copy_of(ctx, longitudes, count);
  grid.coordinates[1] = copy_of(ctx, (double[]){-10, 0, 10}, 3);
  return grid;
}

/* A grid in the plane with steps of 1, whose rows run at an angle to the x axis. */
static struct grid turned_grid(struct context *ctx, enum grid_kind kind, int64_t side, double angle) {
  struct grid grid = kind == UNSTRUCTURED ? new_grid(kind, false, 1, side * side) : new_grid(kind, false, side, side);
  for (int axis = 0; axis < 2; axis++) grid.coordinates[axis] = allocate(ctx, grid.cells, sizeof(double));
  for (int row = 0; row < side; row++)
    for (int column = 0; column < side; column++) {
      grid.coordinates[0][row * side + column] = column * cos(angle) - row * sin(angle);
      grid.coordinates[1][row * side + column] = column * sin(angle) + row * cos(angle);
    }
  return grid;
}

static double weight_of(struct stencil stencil, int64_t index) {
  for (int i = 0; i < stencil.count; i++)
    if (stencil.indices[i] == index) return stencil.weights[i];
  return 0;
}

static bool is_near(double value, double expected) { return fabs(value - expected) < 1e-12; }

/* ---- Regular grids ---- */

static void a_global_grid_interpolates_across_its_seam(struct context *ctx) {
  struct grid grid = regular_grid(ctx, (double[]){90, 180, -90, 0}, 4);
  REQUIRE(ctx, complete_grid(ctx, &grid));
  CHECK(grid.ring[1] == 4 && grid.coordinates[0][3] == 360 && next_index(&grid, 1, 3) == 0, "the ring");

  struct stencil stencil = horizontal_stencil(&grid, (double[]){22.5, 2.5}, false);
  CHECK(
      stencil.count == 4 && is_near(weight_of(stencil, 7), 0.75 * 0.75) && is_near(weight_of(stencil, 8), 0.25 * 0.25),
      "%d cells", stencil.count);
  CHECK(nearest_cell(&grid, (double[]){80, -4}) == 4, "the nearest cell");
}

static void a_region_astride_the_seam_has_a_gap(struct context *ctx) {
  struct grid grid = regular_grid(ctx, (double[]){0, 1, 2, 358, 359}, 5);
  REQUIRE(ctx, complete_grid(ctx, &grid));
  CHECK(horizontal_stencil(&grid, (double[]){-0.5, 0}, false).count == 2, "at the seam");
  CHECK(horizontal_stencil(&grid, (double[]){180, 0}, true).count == 0, "in the gap");
}

static void an_edge_reaches_half_a_cell(struct context *ctx) {
  struct grid grid = regular_grid(ctx, (double[]){0, 10, 20}, 3);
  REQUIRE(ctx, complete_grid(ctx, &grid));
  CHECK(horizontal_stencil(&grid, (double[]){24, 0}, false).count == 0, "without reach");
  CHECK(weight_of(horizontal_stencil(&grid, (double[]){24, 0}, true), 5) == 1, "within half a cell");
  CHECK(horizontal_stencil(&grid, (double[]){26, 0}, true).count == 0, "beyond half a cell");
}

static void bad_coordinates_are_refused(struct context *ctx) {
  struct grid grid = regular_grid(ctx, (double[]){0, 20, 10}, 3);
  REFUSED(ctx, complete_grid(ctx, &grid), "coordinate x neither ascends nor descends");
  grid.coordinates[1][2] = 91;
  REFUSED(ctx, complete_grid(ctx, &grid), "latitude y is 91 at index 2, beyond the pole");
  grid.coordinates[0][1] = NAN;
  REFUSED(ctx, complete_grid(ctx, &grid), "coordinate x is missing at index 1");
}

static void regular_coordinates_in_two_dimensions_are_recognised(struct context *ctx) {
  struct grid grid = turned_grid(ctx, CURVILINEAR, 4, 0);
  REQUIRE(ctx, complete_grid(ctx, &grid));
  CHECK(grid.kind == REGULAR && grid.along[0] == 1 && grid.coordinates[1][3] == 3, "kind %d", grid.kind);
}

static void a_rotated_pole_gives_true_coordinates(struct context *ctx) {
  struct grid grid = regular_grid(ctx, (double[]){0, 90}, 2);
  unrotate_grid(ctx, &grid, (double[]){-170, 40, 0});

  double origin[2];
  double east[2];
  cell_position(&grid, 2, origin);
  cell_position(&grid, 3, east);
  CHECK(is_near(origin[0], 10) && is_near(origin[1], 50), "the origin is at %g, %g", origin[0], origin[1]);
  CHECK(is_near(east[0], 100) && is_near(east[1], 0), "90 degrees east of it is %g, %g", east[0], east[1]);
}

/* ---- Other grids ---- */

static void stencils_reproduce_a_linear_function(struct context *ctx) {
  enum { SIDE = 6 };
  const double angle = 0.4;
  for (enum grid_kind kind = CURVILINEAR; kind <= UNSTRUCTURED; kind++) {
    struct grid grid = turned_grid(ctx, kind, SIDE, angle);
    REQUIRE(ctx, complete_grid(ctx, &grid));

    uint64_t seed = 1;
    for (int trial = 0; trial < 200; trial++) {
      double column = (SIDE - 1) * test_uniform(&seed);
      double row = (SIDE - 1) * test_uniform(&seed);
      double position[2] = {column * cos(angle) - row * sin(angle), column * sin(angle) + row * cos(angle)};
      struct stencil stencil = horizontal_stencil(&grid, position, false);
      for (int axis = 0; axis < 2; axis++) {
        double sum = 0;
        for (int i = 0; i < stencil.count; i++) sum += stencil.weights[i] * grid.coordinates[axis][stencil.indices[i]];
        CHECK(is_near(sum, position[axis]), "kind %d, trial %d", kind, trial);
      }
    }
    CHECK(horizontal_stencil(&grid, (double[]){-3, -3}, true).count == 0, "kind %d, outside", kind);
  }
}

static void a_mesh_interpolates_only_in_its_polygons(struct context *ctx) {
  struct grid grid = turned_grid(ctx, UNSTRUCTURED, 3, 0);
  REQUIRE(ctx, complete_grid(ctx, &grid));
  link_polygons(ctx, &grid, (int32_t[]){0, 1, 4, 3, 1, 2, 5, -1}, 2, 4);

  const struct pair *links;
  CHECK(grid.triangle_count == 3, "%d triangles", (int)grid.triangle_count);
  CHECK(pairs_from(&grid.links, 1, &links) == 4 && links[0].to == 0 && links[3].to == 5, "the neighbours of cell 1");

  struct stencil stencil = horizontal_stencil(&grid, (double[]){0.75, 0.25}, false);
  CHECK(stencil.count == 3 && is_near(weight_of(stencil, 1), 0.5), "%d cells", stencil.count);
  CHECK(horizontal_stencil(&grid, (double[]){0.5, 1.5}, false).count == 0, "where there is no polygon");
}

static void tiles_are_linked_where_they_meet(struct context *ctx) {
  struct grid grid = turned_grid(ctx, CURVILINEAR, 6, 0.3);
  grid.tile_rows = 3;
  REQUIRE(ctx, complete_grid(ctx, &grid));

  const struct pair *links;
  CHECK(next_index(&grid, 0, 2) == -1 && grid.links.count == 12, "%d links", (int)grid.links.count);
  CHECK(pairs_from(&grid.links, 14, &links) == 1 && links->to == 20, "the neighbour of cell 14");
}

static void the_tree_finds_what_a_full_search_does(struct context *ctx) {
  enum { NODES = 500, NEAREST = 5 };
  uint64_t seed = 1;
  struct kdtree tree = {NODES, allocate(ctx, NODES, sizeof(struct kdnode))};
  for (int n = 0; n < NODES; n++)
    for (int a = 0; a < 3; a++) tree.nodes[n].at[a] = round(20 * test_uniform(&seed)); /* Many coordinates tie. */
  build_kdtree(&tree);

  for (int trial = 0; trial < 100; trial++) {
    double at[3];
    for (int a = 0; a < 3; a++) at[a] = 10 + 10 * test_normal(&seed);
    struct neighbor nearest[NEAREST];
    CHECK(find_nearest(&tree, at, NEAREST, nearest) == NEAREST, "trial %d", trial);

    int nearer = 0;
    int as_near = 0;
    int within = 0;
    for (int n = 0; n < NODES; n++) {
      double square = square_distance(tree.nodes[n].at, at);
      nearer += square < nearest[NEAREST - 1].square;
      as_near += square <= nearest[NEAREST - 1].square;
      within += square < 7 * 7;
    }
    CHECK(nearer < NEAREST && as_near >= NEAREST && count_within(&tree, at, 7) == within, "trial %d", trial);
  }
}

/* ---- Staggering ---- */

static void faces_lie_around_the_centres(struct context *ctx) {
  struct grid centers = regular_grid(ctx, (double[]){0, 10, 20}, 3);
  struct grid faces = new_grid(REGULAR, true, 3, 4);
  REQUIRE(ctx, complete_grid(ctx, &centers));
  place_between(ctx, &centers, &faces);
  REQUIRE(ctx, complete_grid(ctx, &faces));
  for (int i = 0; i < 4; i++) CHECK(faces.coordinates[0][i] == 10 * i - 5, "face %d", i);

  struct stencil stencil = staggered_stencil(&faces, &centers, 4);
  CHECK(weight_of(stencil, 5) == 0.5 && weight_of(stencil, 6) == 0.5, "a centre takes two faces");
  CHECK(weight_of(staggered_stencil(&centers, &faces, 4), 3) == 1, "an outer face takes its cell");
}

static void directions_follow_the_rows_and_columns(struct context *ctx) {
  const double angle = 0.4;
  struct grid grid = turned_grid(ctx, CURVILINEAR, 4, angle);
  grid.backwards[1] = true;
  REQUIRE(ctx, complete_grid(ctx, &grid));

  for (int cell = 0; cell < grid.cells; cell++) {
    double directions[2][2];
    find_directions(&grid, cell, directions);
    CHECK(is_near(directions[0][0], cos(angle)) && is_near(directions[0][1], sin(angle)) &&
              is_near(directions[1][0], sin(angle)) && is_near(directions[1][1], -cos(angle)),
          "cell %d", cell);
  }
}

/* ---- Levels and ranks ---- */

static void levels_interpolate_past_those_that_have_vanished(struct context *ctx) {
  (void)ctx;
  int64_t hint = -1;
  const struct levels depths = {(double[]){5, NAN, 25, 65}, 4, 1};
  struct stencil stencil = vertical_stencil(depths, 10, &hint);
  CHECK(weight_of(stencil, 0) == 0.75 && weight_of(stencil, 2) == 0.25, "%d levels", stencil.count);
  CHECK(vertical_stencil(depths, 66, &hint).count == 0 && nearest_level(depths, 16) == 2, "beyond and beside");
  CHECK(is_in_outer_half(depths, 3, 85) && !is_in_outer_half(depths, 3, 86), "the outer half");

  const struct levels pressures = {(double[]){1000, 100, 1}, 3, 1, true};
  CHECK(is_near(weight_of(vertical_stencil(pressures, 10, &hint), 2), 0.5), "in the logarithm");
}

const struct unit_case unit_cases[] = {UNIT_CASE(a_global_grid_interpolates_across_its_seam),
                                       UNIT_CASE(a_region_astride_the_seam_has_a_gap),
                                       UNIT_CASE(an_edge_reaches_half_a_cell),
                                       UNIT_CASE(bad_coordinates_are_refused),
                                       UNIT_CASE(regular_coordinates_in_two_dimensions_are_recognised),
                                       UNIT_CASE(a_rotated_pole_gives_true_coordinates),
                                       UNIT_CASE(stencils_reproduce_a_linear_function),
                                       UNIT_CASE(a_mesh_interpolates_only_in_its_polygons),
                                       UNIT_CASE(tiles_are_linked_where_they_meet),
                                       UNIT_CASE(the_tree_finds_what_a_full_search_does),
                                       UNIT_CASE(faces_lie_around_the_centres),
                                       UNIT_CASE(directions_follow_the_rows_and_columns),
                                       UNIT_CASE(levels_interpolate_past_those_that_have_vanished),

                                       {0}};
