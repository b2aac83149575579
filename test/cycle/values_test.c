/* The unit tests of src/cycle/state/values: stores, windows and columns. Each case runs in memory and in a scratch
 * file, in one piece and in several, on any number of ranks. */
#include "grid/completion.h"
#include "state/model/quantity.h"
#include "state/values/evaluation.h"
#include "support/unit.h"

enum { MEMBERS = 3, LEVELS = 2, ROWS = 5, COLUMNS = 7 };
enum { CENTERS, EDGES, GRIDS }; /* The edges lie between the centres along x, and have one column fewer. */

/* How the values are kept. With 13 pieces on three ranks, some pieces are empty. */
static const struct keeping {
  int64_t pieces;
  kairos_element element;
  bool in_file;
} keepings[] = {{1, KAIROS_DOUBLE, false},
                {1, KAIROS_FLOAT, false},
                {1, KAIROS_DOUBLE, true},
                {3, KAIROS_FLOAT, true},
                {13, KAIROS_DOUBLE, true}};

/* There is one variable on each grid. */
struct world {
  struct grid *grids[GRIDS];
  struct division division;
  struct variable variables[GRIDS];
  const struct store *stores[GRIDS];
  struct scope scope;
};

/* It is linear in the position, so a mean of neighbours has the value at their middle. A float holds it exactly. */
static double pattern(int64_t member, int64_t level, double x, double y) {
  return 1000 * (double)member + 100 * (double)level + 10 * y + x;
}

static double expected_at(const struct grid *grid, int64_t member, int64_t level, int64_t cell) {
  double position[2];
  cell_position(grid, cell, position);
  return pattern(member, level, position[0], position[1]);
}

static struct grid *new_plane(struct context *ctx, int64_t columns, double first_x) {
  struct grid *grid = allocate(ctx, 1, sizeof *grid);
  *grid = (struct grid){.kind = REGULAR,
                        .axes = 2,
                        .dimensions = {"y", "x"},
                        .shape = {ROWS, columns},
                        .cells = ROWS * columns,
                        .tile_rows = ROWS,
                        .coordinates = {allocate(ctx, columns, sizeof(double)), allocate(ctx, ROWS, sizeof(double))},
                        .along = {1, 0},
                        .x_along = 1,
                        .names = {"x", "y"}};
  for (int64_t i = 0; i < columns; i++) grid->coordinates[0][i] = first_x + (double)i;
  for (int64_t j = 0; j < ROWS; j++) grid->coordinates[1][j] = (double)j;
  CHECK(complete_grid(ctx, grid), "%s", ctx->message);
  return grid;
}

static void divide(struct context *ctx, struct keeping keeping, struct world *world) {
  struct division *division = &world->division;
  *division = (struct division){.rank = ctx->rank,
                                .ranks = ctx->ranks,
                                .grid_count = GRIDS,
                                .grids = world->grids,
                                .starts = allocate(ctx, GRIDS * (ctx->ranks + 1), sizeof(int64_t)),
                                .pieces = keeping.pieces};
  for (int g = 0; g < GRIDS; g++)
    for (int r = 0; r <= ctx->ranks; r++)
      starts_of(division, world->grids[g])[r] = r * world->grids[g]->cells / ctx->ranks;
  if (keeping.in_file) CHECK(open_scratch(ctx, ".", &division->scratch), "%s", ctx->message);
}

/* Fills a store by whole rows of the share, which cross its pieces. */
static void fill_by_rows(struct context *ctx, const struct store *store) {
  struct field row = {.element = store->element, .data = allocate(ctx, store->share.count, sizeof(double))};
  for (int64_t m = 0; m < MEMBERS; m++)
    for (int64_t k = 0; k < LEVELS; k++) {
      for (int64_t i = 0; i < store->share.count; i++)
        set_field_value(&row, i, expected_at(store->grid, m, k, store->share.first + i));
      put_row(store, m, k, store->share, row.data);
    }
}

static bool find_in_world(struct context *ctx, void *owner, const char *name, struct variable **found) {
  (void)ctx;
  struct world *world = owner;
  *found = &world->variables[same_text(name, "edge") ? EDGES : CENTERS];
  return true;
}

static struct world *new_world(struct context *ctx, struct keeping keeping) {
  static const struct config no_settings;
  struct world *world = allocate(ctx, 1, sizeof *world);
  world->grids[CENTERS] = new_plane(ctx, COLUMNS, 0);
  world->grids[EDGES] = new_plane(ctx, COLUMNS - 1, 0.5);
  world->scope = new_scope(&no_settings, find_in_world, world);
  divide(ctx, keeping, world);

  for (int g = 0; g < GRIDS; g++) {
    world->variables[g] = (struct variable){.name = g == EDGES ? "edge" : "center",
                                            .grid = world->grids[g],
                                            .members = MEMBERS,
                                            .by_member = true,
                                            .level_count = LEVELS,
                                            .copies = 1,
                                            .index = g};
    world->stores[g] = new_store(ctx, &world->division, world->grids[g], MEMBERS, LEVELS, keeping.element);
    fill_by_rows(ctx, world->stores[g]);
  }
  return world;
}

/* Counts the values of a store that are not `factor` times the pattern. A store of one member holds the mean. */
static int64_t count_wrong(struct context *ctx, const struct store *store, double factor) {
  int64_t wrong = 0;
  int64_t next = store->share.first;
  for (int64_t piece = 0; piece < store->pieces; piece++) {
    struct field field = open_piece(ctx, store, piece);
    CHECK(field.first == next, "piece %d begins at %d", (int)piece, (int)field.first);
    next += field.count;
    for (int64_t m = 0; m < field.members; m++)
      for (int64_t k = 0; k < field.levels; k++)
        for (int64_t cell = field.first; cell < next; cell++) {
          double expected = expected_at(field.grid, field.members == 1 ? MEMBERS / 2 : m, k, cell);
          wrong += field_value(&field, field_index(&field, m, k, cell)) != factor * expected;
        }
    close_piece(store, &field);
  }
  CHECK(next == store->share.first + store->share.count, "the pieces end at %d", (int)next);
  return wrong;
}

/* ---- Divisions and stores ---- */

static void each_cell_is_in_one_piece_of_one_rank(struct context *ctx) {
  for (int c = 0; c < LENGTH(keepings); c++) {
    const struct world *world = new_world(ctx, keepings[c]);
    const struct division *division = &world->division;
    const struct grid *grid = world->grids[EDGES];
    struct cell_range share = cells_of_rank(division, grid, ctx->rank);
    int64_t count = 0;
    for (int64_t piece = 0; piece < division->pieces; piece++) {
      struct cell_range cells = cells_of_piece(division, grid, piece);
      count += cells.count;
      for (int64_t cell = cells.first; cell < cells.first + cells.count; cell++)
        CHECK(rank_of_cell(division, grid, cell) == ctx->rank && piece_of_cell(share, division->pieces, cell) == piece,
              "cell %d with keeping %d", (int)cell, c);
    }
    sum_over_ranks(ctx, &count, 1);
    CHECK(count == grid->cells, "%d cells with keeping %d", (int)count, c);
  }
}

static void pieces_give_back_what_rows_and_pieces_have_saved(struct context *ctx) {
  for (int c = 0; c < LENGTH(keepings); c++) {
    const struct world *world = new_world(ctx, keepings[c]);
    const struct store *store = world->stores[CENTERS];
    CHECK((store->block.memory == NULL) == keepings[c].in_file, "keeping %d", c);
    CHECK(count_wrong(ctx, store, 1) == 0, "after rows, with keeping %d", c);

    for (int64_t piece = 0; piece < store->pieces; piece++) {
      struct field field = open_piece(ctx, store, piece);
      for (int64_t i = 0; i < field_size(&field); i++) set_field_value(&field, i, -2 * field_value(&field, i));
      save_piece(ctx, store, &field);
      close_piece(store, &field);
    }
    CHECK(count_wrong(ctx, store, -2) == 0, "after pieces, with keeping %d", c);
    CHECK(count_wrong(ctx, world->stores[EDGES], 1) == 0, "the other store, with keeping %d", c);

    release_store(store);
    store = new_store(ctx, &world->division, world->grids[CENTERS], MEMBERS, LEVELS, keepings[c].element);
    CHECK(count_wrong(ctx, store, 0) == 0, "a new store in the place of the old, with keeping %d", c);
    CHECK(check_scratch(ctx, world->division.scratch), "%s", ctx->message);
  }
}

static void columns_come_in_any_order(struct context *ctx) {
  for (int c = 0; c < LENGTH(keepings); c++) {
    const struct store *store = new_world(ctx, keepings[c])->stores[CENTERS];
    int64_t first = store->share.first;
    const int64_t cells[] = {first + 1, first + 1, first + store->share.count - 1, first, first + 4};
    int64_t size = LENGTH(cells) * MEMBERS * LEVELS;
    struct field columns = {.element = store->element, .data = allocate(ctx, size, sizeof(double))};
    get_columns(ctx, store, LENGTH(cells), cells, columns.data);

    for (int64_t i = 0; i < size; i++) {
      double expected = expected_at(store->grid, i / LEVELS % MEMBERS, i % LEVELS, cells[i / (MEMBERS * LEVELS)]);
      CHECK(field_value(&columns, i) == expected, "value %d with keeping %d", (int)i, c);
    }
  }
}

static void a_scratch_file_needs_its_folder(struct context *ctx) {
  struct scratch *scratch;
  REFUSED(ctx, open_scratch(ctx, "absent", &scratch), "absent");
}

/* ---- Windows and columns ---- */

static void a_halo_reaches_other_pieces_and_ranks(struct context *ctx) {
  for (int c = 0; c < LENGTH(keepings); c++) {
    struct world *world = new_world(ctx, keepings[c]);
    const struct grid *grid = world->grids[CENTERS];
    const struct quantity *center = quantity_of(ctx, &world->variables[CENTERS]);
    struct window *window = new_window(ctx, world->stores);
    add_to_window(ctx, window, center);
    struct column *column = new_column(ctx, window, MEMBERS, false);
    add_to_column(ctx, column, center);

    /* Each rank and piece wants every third cell, from a start of its own. */
    for (int64_t piece = 0; piece < world->division.pieces; piece++) {
      int64_t start = (piece + ctx->rank) % 3;
      move_window(ctx, window, piece);
      for (int64_t cell = start; cell < grid->cells; cell += 3) want_columns(ctx, window, center, grid, cell);
      fetch_halo(ctx, window);

      for (int64_t cell = start; cell < grid->cells; cell += 3) {
        move_column(column, grid, cell);
        const double *values = levels_of(center, column);
        for (int64_t i = 0; i < LEVELS * MEMBERS; i++)
          CHECK(values[i] == expected_at(grid, i % MEMBERS, i / MEMBERS, cell), "cell %d, keeping %d", (int)cell, c);
      }
    }
    release_column(column);
    release_window(window);
  }
}

static void a_formula_averages_another_grid_to_its_own(struct context *ctx) {
  for (int c = 0; c < LENGTH(keepings); c++) {
    struct world *world = new_world(ctx, keepings[c]);
    struct state_values values = {.division = &world->division, .members = MEMBERS, .stores = world->stores};
    struct quantity *formula;
    REQUIRE(ctx, parse_formula(ctx, &world->scope, "edge + 2 * center", NULL, 0, &formula));
    CHECK(formula->grid == world->grids[EDGES], "the first field gives the grid");

    for (int of_mean = 0; of_mean < 2; of_mean++) {
      const struct store *result =
          evaluate_on_grid(ctx, &values, formula, formula->grid, LEVELS, of_mean, KAIROS_DOUBLE);
      CHECK(result->members == (of_mean ? 1 : MEMBERS), "%d members", (int)result->members);
      CHECK(count_wrong(ctx, result, 3) == 0, "keeping %d, of the mean: %d", c, of_mean);
    }
  }
}

static void a_column_follows_the_site_without_moving(struct context *ctx) {
  static const struct site_column angle = {.name = "angle", .has_numbers = true};
  struct world *world = new_world(ctx, keepings[0]);
  world->scope.site_column_count = 1;
  world->scope.site_columns = &angle;
  const struct binding binding = {"angle", find_site_column(ctx, &world->scope, "angle")};
  struct quantity *formula;
  REQUIRE(ctx, parse_formula(ctx, &world->scope, "center * angle + observation_height", &binding, 1, &formula));

  struct window *window = new_window(ctx, world->stores);
  add_to_window(ctx, window, formula);
  move_window(ctx, window, 0);
  struct column *column = new_column(ctx, window, MEMBERS, false);
  add_to_column(ctx, column, formula);
  int64_t cell = world->stores[CENTERS]->share.first;
  move_column(column, formula->grid, cell);

  for (int site = 1; site <= 2; site++) {
    const double metadata = site;
    column->site_metadata = &metadata;
    column->site_height = -site;
    double value = level_of(formula, column, 1)[2];
    CHECK(value == site * (expected_at(formula->grid, 2, 1, cell) - 1), "%g at site %d", value, site);
  }
}

const struct unit_case unit_cases[] = {UNIT_CASE(each_cell_is_in_one_piece_of_one_rank),
                                       UNIT_CASE(pieces_give_back_what_rows_and_pieces_have_saved),
                                       UNIT_CASE(columns_come_in_any_order),
                                       UNIT_CASE(a_scratch_file_needs_its_folder),
                                       UNIT_CASE(a_halo_reaches_other_pieces_and_ranks),
                                       UNIT_CASE(a_formula_averages_another_grid_to_its_own),
                                       UNIT_CASE(a_column_follows_the_site_without_moving),
                                       {0}};
