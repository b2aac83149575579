/* Predicts the sites in batches. Within a batch each column is evaluated once, for all the sites around it. */
#include "predict/interpolation.h"

#include <string.h>

#include "predict/in_column.h"
#include "predict/sweep.h"
#include "support/random.h"
#include "support/threads.h"

enum { CORNERS = 4 };

/* A batch of stored variables stays in the cache. One of formulas is larger, so that few columns are computed twice. */
enum { VALUES_OF_A_PLAIN_BATCH = 1 << 15, VALUES_OF_A_COMPUTED_BATCH = 1 << 19 };

/* One site's need of one column. */
struct visit {
  const struct grid *grid;
  int32_t cell;
  int32_t slot; /* site × CORNERS + corner */
  int32_t next; /* visit of the same column, or 0 */
  bool leads;   /* It is the column's first. */
};

/* What one thread works with. */
struct workspace {
  struct column_operator op;
  struct stencil *stencils; /* by site */
  struct visit *visits;
  int32_t *latest; /* a hash table of each column's last visit, counting from 1 */
  bool *is_inside; /* by slot */
  double *values;  /* [slot][column] */
  double *rows;    /* [site][column] */
};

struct predictor {
  const struct prediction_order *order;
  struct window *window;
  struct workspace *workspaces; /* by thread */
};

static bool reaches_cell(const struct description *description) {
  return description->config->observations.reaches_cell;
}

static struct stencil cells_around(const struct description *description, const struct observation *site) {
  const struct grid *grid = match_of(description, site)->observable->quantity->grid;
  return horizontal_stencil(grid, site->numbers, reaches_cell(description));
}

static void want_site(struct context *ctx, void *owner, int64_t index) {
  const struct predictor *predictor = owner;
  const struct description *description = predictor->order->description;
  const struct observation *site = &predictor->order->sites->placed.items[index];
  if (predictor->order->weights[index] == 0) return;

  const struct quantity *quantity = match_of(description, site)->observable->quantity;
  const struct vertical_coordinate *coordinate = coordinate_of(description, site);
  struct stencil cells = cells_around(description, site);
  for (int c = 0; c < cells.count; c++) {
    want_columns(ctx, predictor->window, quantity, quantity->grid, cells.indices[c]);
    if (!coordinate) continue;
    want_columns(ctx, predictor->window, coordinate->levels, quantity->grid, cells.indices[c]);
    want_columns(ctx, predictor->window, coordinate->ground, quantity->grid, cells.indices[c]);
  }
}

/* ---- Within the columns ---- */

static bool is_same_column(const struct visit *a, const struct visit *b) {
  return a->cell == b->cell && a->grid == b->grid;
}

/* Chains each column's visits. */
static void link_visits(const struct workspace *space, int32_t count) {
  struct visit *visits = space->visits;
  uint32_t size = 2 * (uint32_t)count;
  memset(space->latest, 0, size * sizeof *space->latest);
  for (int32_t v = 0; v < count; v++) {
    uint64_t at = (scramble(visits[v].cell) >> 32) * size >> 32;
    while (space->latest[at] && !is_same_column(&visits[space->latest[at] - 1], &visits[v]))
      at = at + 1 == size ? 0 : at + 1;
    visits[v].leads = !space->latest[at];
    if (!visits[v].leads) visits[space->latest[at] - 1].next = v;
    space->latest[at] = v + 1;
  }
}

static int32_t list_visits(const struct prediction_order *order, const struct workspace *space, int64_t first,
                           int64_t count) {
  int32_t visits = 0;
  for (int32_t i = 0; i < count; i++) {
    const struct observation *site = &order->sites->placed.items[first + i];
    if (order->weights[first + i] == 0) continue;
    const struct grid *grid = match_of(order->description, site)->observable->quantity->grid;
    space->stencils[i] = cells_around(order->description, site);
    for (int c = 0; c < space->stencils[i].count; c++)
      space->visits[visits++] = (struct visit){grid, (int32_t)space->stencils[i].indices[c], CORNERS * i + c};
  }
  link_visits(space, visits);
  return visits;
}

static void visit_columns(const struct workspace *space, const struct sites *sites, int64_t first_site, int32_t count) {
  struct column *column = space->op.column;
  for (const struct visit *first = space->visits; first < space->visits + count; first++) {
    if (!first->leads) continue;
    move_column(column, first->grid, first->cell);
    for (const struct visit *visit = first; visit; visit = visit->next ? space->visits + visit->next : NULL) {
      double *values = space->values + visit->slot * column->width;
      int64_t site = first_site + visit->slot / CORNERS;
      column->site_metadata = metadata_of_site(sites->metadata, site);
      space->is_inside[visit->slot] = predict_in_column(&space->op, &sites->placed.items[site], values);
    }
  }
}

/* ---- Between the columns ---- */

/* In integers, which the compiler may sum in any order: only an exponent of all ones carries into the sign. */
static bool are_finite(const double *values, int64_t count) {
  enum { FRACTION_BITS = 52 };
  uint64_t carries = 0;
  for (int64_t i = 0; i < count; i++) {
    uint64_t bits;
    memcpy(&bits, &values[i], sizeof bits);
    carries |= (bits & INT64_MAX) + ((uint64_t)1 << FRACTION_BITS);
  }
  return !(carries >> 63);
}

/* With `Reach: Cell`, a site in a cell that has a value does without those beside it that have none. Leaves the result
 * in the site's first slot, and returns its flag. */
static int8_t combine_corners(const struct description *description, const struct workspace *space, int64_t i) {
  const struct stencil *stencil = &space->stencils[i];
  int64_t width = space->op.column->width;
  double *values = space->values + CORNERS * i * width;
  double weights[CORNERS] = {0};
  double total = 0;
  double heaviest[2] = {0, 0}; /* of the corners without a value, and of those with one */
  bool is_outside = stencil->count == 0;
  for (int c = 0; c < stencil->count; c++) {
    bool is_inside = space->is_inside[CORNERS * i + c];
    bool has_value = is_inside && are_finite(values + c * width, description->ensemble->members);
    is_outside |= !is_inside;
    weights[c] = has_value ? stencil->weights[c] : 0;
    total += weights[c];
    if (stencil->weights[c] > heaviest[has_value]) heaviest[has_value] = stencil->weights[c];
  }

  if (total == 0 || heaviest[false] > (reaches_cell(description) ? heaviest[true] : 0)) {
    for (int64_t m = 0; m < width; m++) values[m] = NAN;
    return is_outside ? FLAG_OUTSIDE : KAIROS_FLAG_USED;
  }
  for (int64_t m = 0; m < width; m++) values[m] = weights[0] > 0 ? weights[0] / total * values[m] : 0;
  for (int c = 1; c < stencil->count; c++) {
    double weight = weights[c] / total;
    for (int64_t m = 0; m < width && weight > 0; m++) values[m] += weight * values[c * width + m];
  }
  return KAIROS_FLAG_USED;
}

static void predict_batch(void *owner, int64_t first, int64_t count, int thread) {
  const struct predictor *predictor = owner;
  const struct prediction_order *order = predictor->order;
  const struct workspace *space = &predictor->workspaces[thread];
  visit_columns(space, order->sites, first, list_visits(order, space, first, count));

  int64_t width = space->op.column->width;
  int64_t row_bytes = width * (int64_t)sizeof(double);
  read_block(order->rows, first * row_bytes, count * row_bytes, space->rows);
  for (int64_t i = 0; i < count; i++) {
    double weight = order->weights[first + i];
    if (weight == 0) continue;
    int8_t flag = combine_corners(order->description, space, i);
    if (flag && order->flags) order->flags[first + i] = flag;
    for (int64_t m = 0; m < width; m++) space->rows[i * width + m] += weight * space->values[CORNERS * i * width + m];
  }
  write_block(order->rows, first * row_bytes, count * row_bytes, space->rows);
}

/* ---- Setting up ---- */

void for_observed_quantities(struct context *ctx, const struct description *description,
                             void (*visit)(struct context *ctx, void *owner, const struct quantity *quantity),
                             void *owner) {
  for (int32_t k = 0; k < description->matches.count; k++) {
    const struct match *match = &description->matches.items[k];
    if (!is_interpolated(match)) continue;
    visit(ctx, owner, match->observable->quantity);

    bool is_used[VERTICALS] = {false};
    is_used[description->vertical.axis] = match->weight_levels.count > 0;
    for (int w = 0; w < match->placement.way_count && match->placement.host; w++)
      is_used[match->placement.ways[w].to] = true;
    for (enum vertical kind = ON_LEVELS; kind < VERTICALS; kind++) {
      const struct vertical_coordinate *coordinate = &match->observable->verticals[kind];
      if (!is_used[kind] || !coordinate->levels) continue;
      visit(ctx, owner, coordinate->levels);
      if (coordinate->ground) visit(ctx, owner, coordinate->ground);
    }
  }
}

static void add_to_a_window(struct context *ctx, void *window, const struct quantity *quantity) {
  add_to_window(ctx, window, quantity);
}

static void add_to_a_column(struct context *ctx, void *column, const struct quantity *quantity) {
  add_to_column(ctx, column, quantity);
}

static void note_formula(struct context *ctx, void *are_any, const struct quantity *quantity) {
  (void)ctx;
  *(bool *)are_any |= quantity->operation != STORED && quantity->by_cell;
}

static int64_t batch_size(struct context *ctx, const struct prediction_order *order) {
  bool computes = false;
  for_observed_quantities(ctx, order->description, note_formula, &computes);
  int64_t values = computes ? VALUES_OF_A_COMPUTED_BATCH : VALUES_OF_A_PLAIN_BATCH;
  return smaller(order->sites->placed.count, values / (CORNERS * column_count(order->augmentation))) + 1;
}

static void *list_logarithmic(struct context *ctx, const struct description *description) {
  bool(*by_kind)[VERTICALS] = allocate(ctx, description->matches.count, sizeof *by_kind);
  for (int32_t k = 0; k < description->matches.count; k++)
    for (enum vertical kind = ON_LEVELS; kind < VERTICALS; kind++)
      by_kind[k][kind] = is_logarithmic(&description->vertical, description->matches.items[k].observable, kind);
  return by_kind;
}

static struct workspace new_workspace(struct context *ctx, const struct predictor *predictor, int64_t batch,
                                      const void *is_logarithmic_by_kind) {
  const struct description *description = predictor->order->description;
  struct column *column = new_augmented_column(ctx, predictor->window, predictor->order->augmentation);
  for_observed_quantities(ctx, description, add_to_a_column, column);
  int64_t slots = CORNERS * batch;
  return (struct workspace){
      .op = {description, column, is_logarithmic_by_kind, allocate(ctx, column->width, sizeof(double))},
      .stencils = allocate(ctx, batch, sizeof(struct stencil)),
      .visits = allocate(ctx, slots, sizeof(struct visit)),
      .latest = allocate(ctx, 2 * slots, sizeof(int32_t)),
      .is_inside = allocate(ctx, slots, sizeof(bool)),
      .values = allocate(ctx, slots * column->width, sizeof(double)),
      .rows = allocate(ctx, batch * column->width, sizeof(double))};
}

static void release_workspace(const struct workspace *space) {
  release_column(space->op.column);
  release(space->op.layer);
  release(space->stencils);
  release(space->visits);
  release(space->latest);
  release(space->is_inside);
  release(space->values);
  release(space->rows);
}

void interpolate_sites(struct context *ctx, const struct prediction_order *order) {
  struct predictor predictor = {order, new_window(ctx, order->values->stores)};
  add_static_members(predictor.window, order->statics);
  for_observed_quantities(ctx, order->description, add_to_a_window, predictor.window);

  struct sweep sweep = {
      .division = order->values->division,
      .sites = order->sites,
      .window = predictor.window,
      .threads = threads_for(ctx, CORNERS * order->sites->placed.count * column_count(order->augmentation)),
      .batch = batch_size(ctx, order),
      .want = want_site,
      .work = predict_batch,
      .owner = &predictor};
  void *is_logarithmic_by_kind = list_logarithmic(ctx, order->description);
  predictor.workspaces = allocate(ctx, sweep.threads, sizeof *predictor.workspaces);
  for (int t = 0; t < sweep.threads; t++)
    predictor.workspaces[t] = new_workspace(ctx, &predictor, sweep.batch, is_logarithmic_by_kind);

  sweep_sites(ctx, &sweep);

  for (int t = 0; t < sweep.threads; t++) release_workspace(&predictor.workspaces[t]);
  release(predictor.workspaces);
  release(is_logarithmic_by_kind);
  release_window(predictor.window);
}
