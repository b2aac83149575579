/* Evaluates the vertical coordinate of the localization. */
#include "forecast/levels.h"

#include <math.h>
#include <string.h>

#include "state/values/means.h"
#include "support/ranks.h"

/* Of a quantity that is the same in every column. */
static double *evaluate_common(struct context *ctx, const struct state_values *values, const struct quantity *quantity,
                               const struct grid *grid) {
  struct evaluation evaluation = begin_evaluation(ctx, values, quantity, grid, true);
  double *levels = allocate(ctx, quantity->levels, sizeof *levels);
  move_window(ctx, evaluation.window, 0);
  move_column(evaluation.columns[0], grid, grid->inner_cell);
  memcpy(levels, levels_of(quantity, evaluation.columns[0]), quantity->levels * sizeof *levels);
  end_evaluation(&evaluation);
  return levels;
}

/* ---- The points ---- */

/* The greatest over the ranks joins ranges, so the least value is negated. */
struct range_of_layer {
  double negated_least, greatest;
};

static void fill_from_neighbors(const struct field *levels, struct range_of_layer *ranges) {
  double *values = levels->data;
  int64_t count = levels->count;
  int64_t size = field_size(levels);
  for (int64_t i = count; i < size; i++)
    if (isnan(values[i])) values[i] = values[i - count];
  for (int64_t i = size - count - 1; i >= 0; i--)
    if (isnan(values[i])) values[i] = values[i + count];

  for (int64_t k = 0; k < levels->levels; k++)
    for (int64_t i = k * count; i < (k + 1) * count; i++) {
      if (-values[i] > ranges[k].negated_least) ranges[k].negated_least = -values[i];
      if (values[i] > ranges[k].greatest) ranges[k].greatest = values[i];
    }
}

/* A level that has vanished takes its neighbour's place. One on land, where a point without a height would be reached
 * by the whole column's observations, takes the middle of its layer's range. */
static void fill_gaps(struct context *ctx, const struct store *store) {
  struct range_of_layer *ranges = allocate(ctx, store->levels, sizeof *ranges);
  for (int64_t k = 0; k < store->levels; k++) ranges[k] = (struct range_of_layer){-INFINITY, -INFINITY};
  for (int64_t piece = 0; piece < store->pieces; piece++) {
    struct field levels = open_piece(ctx, store, piece);
    fill_from_neighbors(&levels, ranges);
    save_piece(ctx, store, &levels);
    close_piece(store, &levels);
  }
  greatest_over_ranks(ctx, (double *)ranges, 2 * store->levels);

  for (int64_t piece = 0; piece < store->pieces; piece++) {
    struct field levels = open_piece(ctx, store, piece);
    double *values = levels.data;
    for (int64_t i = 0; i < field_size(&levels); i++)
      if (isnan(values[i]))
        values[i] = (ranges[i / levels.count].greatest - ranges[i / levels.count].negated_least) / 2;
    save_piece(ctx, store, &levels);
    close_piece(store, &levels);
  }
}

const struct point_levels *find_point_levels(struct context *ctx, const struct description *description,
                                             const struct state_values *values) {
  struct point_levels *all = allocate(ctx, description->states.set_count, sizeof *all);
  for (int64_t s = 0; s < description->states.set_count; s++) {
    const struct point_set *set = &description->states.sets[s];
    const struct grid *grid = set->variable->grid;
    if (!set->levels) continue;
    if (set->levels->by_cell) {
      all[s].by_cell = evaluate_on_grid(ctx, values, set->levels, grid, set->layers, true, KAIROS_DOUBLE);
      fill_gaps(ctx, all[s].by_cell);
    } else {
      all[s].common = evaluate_common(ctx, values, set->levels, grid);
    }
  }
  return all;
}

static struct numbers list_common_levels(struct context *ctx, const struct states *states,
                                         const struct point_levels *sets) {
  double *levels = NULL;
  int64_t count = 0;
  for (int64_t s = 0; s < states->set_count; s++) {
    if (sets[s].by_cell) return (struct numbers){0};
    for (int64_t k = 0; sets[s].common && k < states->sets[s].layers; k++) {
      if (!isfinite(sets[s].common[k])) continue;
      levels = make_room(ctx, levels, count, sizeof *levels);
      levels[count++] = sets[s].common[k];
    }
  }
  return (struct numbers){count, levels};
}

/* ---- The gain form's dofs ---- */

static const double *mean_levels_of(struct context *ctx, const struct state_values *values, const struct state *state) {
  const struct quantity *quantity = state->levels;
  const struct grid *grid = state->variable->grid;
  if (!quantity->by_cell) return evaluate_common(ctx, values, quantity, grid);
  const struct store *store = evaluate_on_grid(ctx, values, quantity, grid, quantity->levels, true, KAIROS_DOUBLE);
  const double *means = average_levels(ctx, store);
  release_store(store);
  return means;
}

int64_t surface_dof(const struct description *description, struct numbers levels) {
  const struct vertical_plan *vertical = &description->vertical;
  const struct variable *source = vertical->reference ? level_source(vertical->reference->quantity) : NULL;
  bool is_pressure =
      vertical->axis == PRESSURE || (vertical->axis == ON_LEVELS && source && source->axis.measures == PRESSURE);
  bool is_greatest = is_pressure || vertical->grows_towards_surface;

  int64_t surface = 0;
  for (int64_t dof = 1; dof < levels.count; dof++) {
    double level = levels.items[dof];
    double nearest = levels.items[surface];
    if (isnan(nearest) || (is_greatest ? level > nearest : fabs(level) < fabs(nearest))) surface = dof;
  }
  return surface;
}

static struct numbers list_dof_levels(struct context *ctx, const struct description *description,
                                      const struct state_values *values) {
  const struct states *states = &description->states;
  int64_t count = 0;
  for (int64_t s = 0; s < states->count; s++) count += state_levels(states->items[s].variable);

  double *levels = allocate(ctx, count, sizeof *levels);
  double *end = levels;
  const double *means = NULL;
  for (const struct state *state = states->items; state < states->items + states->count; state++) {
    bool is_like_last = state > states->items && state->levels == state[-1].levels && state->set == state[-1].set;
    if (!is_like_last) means = state->levels ? mean_levels_of(ctx, values, state) : NULL;
    for (int64_t k = 0; k < state_levels(state->variable); k++) *end++ = means ? means[k % state->levels->levels] : NAN;
  }

  /* What has no level takes the one that is nearest to the surface. */
  double surface = levels[surface_dof(description, (struct numbers){count, levels})];
  for (int64_t dof = 0; dof < count; dof++)
    if (isnan(levels[dof])) levels[dof] = isnan(surface) ? 1 : surface;
  return (struct numbers){count, levels};
}

struct numbers find_filter_levels(struct context *ctx, const struct description *description,
                                  const struct state_values *values, const struct point_levels *sets) {
  if (description->vertical.uses_gain_form) return list_dof_levels(ctx, description, values);
  bool has_lattice = description->config->localization.weight_spacing > 0;
  return has_lattice ? list_common_levels(ctx, &description->states, sets) : (struct numbers){0};
}
