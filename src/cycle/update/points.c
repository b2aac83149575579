#include <math.h>

#include "analysis.h"
#include "state/values/column.h"
#include "support/calendar.h"

static int64_t cells_on(const struct point_set *set, int rank) {
  const int64_t *starts = set->variable->grid->starts;
  return starts[rank + 1] - starts[rank];
}

int64_t point_number(struct context *ctx, const struct point_set *set, int64_t layer, int64_t cell) {
  const struct grid *grid = set->variable->grid;
  int owner = owner_of(ctx, grid, cell);
  return set->firsts[owner] + layer * cells_on(set, owner) + cell - grid->starts[owner];
}

struct field point_field(struct context *ctx, const struct point_set *set, double *values) {
  const struct grid *grid = set->variable->grid;
  return (struct field){
      grid, 1, set->layers, grid->starts[ctx->rank], cells_on(set, ctx->rank), KAIROS_DOUBLE, values + set->first};
}

/* A variable without levels lies at the surface, as do the layers of soil and ice. */
static bool find_levels_of(struct context *ctx, struct analysis *analysis, struct variable *variable,
                           struct quantity **levels) {
  struct observable *observable;
  const struct observable *reference = analysis->reference;
  enum vertical axis = analysis->axis;
  *levels = NULL;
  if (!(analysis->vertical || analysis->gain_form) || !reference || !reference->verticals[axis].levels) return true;
  if (!describe_observable(ctx, analysis, quantity_of(ctx, &analysis->ensemble.scope, variable), &observable))
    return false;
  *levels = observable->verticals[axis].levels;
  if (axis == ON_LEVELS && !check_axis(ctx, variable)) return false;
  if (axis == ON_LEVELS && *levels && !same_text(variable->axis.units, level_source(reference->quantity)->axis.units))
    return fail(ctx, "a Vertical Cutoff needs all levels in the same units, but those of %s and %s differ",
                reference->name, variable->name);
  if (!*levels &&
      (observable->verticals[PRESSURE].levels || observable->verticals[HEIGHT].levels || observable->missing[axis]) &&
      variable->level_count > 1)
    return fail(ctx, "a Vertical Cutoff needs the %s of %s, as it has that of %s; define Derived/%s",
                vertical_name(axis), variable->name, reference->name, vertical_name(axis));
  if (!*levels) *levels = analysis->surface;
  require_quantity(*levels);
  return true;
}

bool place_variables(struct context *ctx, struct analysis *analysis) {
  struct points *points = &analysis->points;
  points->sets = allocate(ctx, analysis->state_count, sizeof *points->sets);
  for (struct state *state = analysis->states; state < analysis->states + analysis->state_count; state++) {
    struct quantity *levels;
    if (!find_levels_of(ctx, analysis, state->variable, &levels)) return false;
    if (analysis->gain_form) state->levels = levels, levels = NULL;
    struct point_set *set = points->sets;
    while (set->variable && !(set->variable->grid == state->variable->grid && set->levels == levels)) set++;
    if (!set->variable) {
      *set = (struct point_set){state->variable, levels, levels ? levels->levels : 1, 0,
                                allocate(ctx, ctx->ranks, sizeof *set->firsts)};
      points->set_count++;
    }
    state->set = set;
  }
  points->axes = analysis->ensemble.grids[0]->axes + analysis->vertical;
  return true;
}

static void number_points(struct context *ctx, struct points *points) {
  int64_t *at_sites = allocate(ctx, ctx->ranks, sizeof *at_sites), number = 0;
  at_sites[ctx->rank] = points->at_sites;
  sum_over_ranks(ctx, at_sites, ctx->ranks);
  for (int r = 0; r < ctx->ranks; r++) {
    for (struct point_set *set = points->sets; set < points->sets + points->set_count; set++) {
      set->firsts[r] = number;
      number += set->layers * cells_on(set, r);
      if (r != ctx->rank) continue;
      set->first = points->on_grids;
      points->on_grids += set->layers * cells_on(set, r);
    }
    number += at_sites[r];
  }
}

static double *put_position(const struct analysis *analysis, double *end, const double position[2], double level) {
  for (int axis = 0; axis < analysis->ensemble.grids[0]->axes; axis++) *end++ = position[axis];
  if (analysis->vertical) *end++ = level;
  return end;
}

static void put_sites(const struct analysis *analysis, bool only_predicted, double *end) {
  for (int64_t i = 0; i < analysis->sites.count; i++) {
    const struct observation *site = &analysis->sites.observations[i];
    if (!only_predicted || site->row >= 0)
      end = put_position(analysis, end, site->numbers, site->numbers[OBS_SITE_LEVEL]);
  }
}

/* A level that has vanished takes its neighbour's place. One on land, where a point without a height would be reached
 * by the whole column's observations, takes the middle of its layer's range. */
static void fill_gaps(struct context *ctx, const struct field *levels) {
  double *values = levels->data, (*ranges)[2] = allocate(ctx, levels->levels, sizeof *ranges);
  int64_t count = levels->count, size = levels->levels * count;
  for (int64_t i = count; i < size; i++) values[i] = isnan(values[i]) ? values[i - count] : values[i];
  for (int64_t i = size - count - 1; i >= 0; i--) values[i] = isnan(values[i]) ? values[i + count] : values[i];
  for (int64_t k = 0; k < levels->levels; k++) {
    ranges[k][0] = ranges[k][1] = -INFINITY;
    for (int64_t i = k * count; i < (k + 1) * count; i++)
      ranges[k][0] = fmax(ranges[k][0], -values[i]), ranges[k][1] = fmax(ranges[k][1], values[i]);
  }
  greatest_over_ranks(ctx, *ranges, 2 * levels->levels);
  for (int64_t i = 0; i < size; i++)
    if (isnan(values[i])) values[i] = (ranges[i / count][1] - ranges[i / count][0]) / 2;
}

static void find_point_levels(struct context *ctx, struct analysis *analysis) {
  struct points *points = &analysis->points;
  points->levels = allocate(ctx, points->on_grids, sizeof *points->levels);
  for (const struct point_set *set = points->sets; set < points->sets + points->set_count; set++) {
    struct field levels = set->levels ? evaluate_field(ctx, &analysis->ensemble.scope, set->levels, set->variable->grid,
                                                       set->layers, true, KAIROS_DOUBLE)
                                      : (struct field){0};
    if (set->levels && set->levels->by_cell) fill_gaps(ctx, &levels);
    for (int64_t i = 0; i < set->layers * cells_on(set, ctx->rank); i++)
      points->levels[set->first + i] = set->levels ? field_value(&levels, i) : NAN;
    release(levels.data);
  }
}

/* A cell without a position is land, and may be put anywhere. */
static bool give_points(struct context *ctx, struct analysis *analysis) {
  const struct points *points = &analysis->points;
  int64_t count = points->on_grids + points->at_sites, point = 0;
  double *coordinates = allocate(ctx, count * points->axes, sizeof *coordinates), *end = coordinates, position[2];
  if (analysis->vertical) find_point_levels(ctx, analysis);
  for (const struct point_set *set = points->sets; set < points->sets + points->set_count; set++) {
    const struct grid *grid = set->variable->grid;
    for (int64_t layer = 0; layer < set->layers; layer++)
      for (int64_t cell = grid->starts[ctx->rank]; cell < grid->starts[ctx->rank + 1]; cell++, point++) {
        cell_position(grid, has_position(grid, cell) ? cell : grid->inner_cell, position);
        end = put_position(analysis, end, position, analysis->vertical ? points->levels[point] : NAN);
      }
  }
  if (analysis->site_points) put_sites(analysis, true, end);
  bool ok = WITH_FILTER(ctx, kairos_set_points(analysis->filter, count, 1, points->axes, coordinates));
  release(coordinates);
  return ok;
}

static bool give_sites(struct context *ctx, const struct analysis *analysis) {
  const struct sites *sites = &analysis->sites;
  struct names names = analysis->types.names;
  double *coordinates = allocate(ctx, sites->count * analysis->points.axes, sizeof *coordinates);
  int64_t *ids = allocate(ctx, sites->count, sizeof *ids);
  int32_t *types = allocate(ctx, sites->count, sizeof *types);
  put_sites(analysis, false, coordinates);
  for (int64_t i = 0; i < sites->count; i++) {
    ids[i] = number_of(analysis, &sites->observations[i]);
    types[i] = kind_of(analysis, &sites->observations[i])->type_index;
  }
  bool ok = WITH_FILTER(ctx, kairos_set_observation_sites(analysis->filter, sites->count, coordinates)) &&
            WITH_FILTER(ctx, kairos_set_observation_ids(analysis->filter, ids)) &&
            (!names.count || WITH_FILTER(ctx, kairos_set_observation_types(analysis->filter, (int32_t)names.count,
                                                                           names.items, types)));
  release(coordinates);
  release(ids);
  release(types);
  return ok;
}

static bool give_times(struct context *ctx, const struct analysis *analysis) {
  if (!setting_text(ctx, analysis->settings, "Localization/Time Cutoff")) return true;
  double *hours = allocate(ctx, analysis->sites.count, sizeof *hours);
  for (int64_t i = 0; i < analysis->sites.count; i++) {
    double time = analysis->sites.observations[i].numbers[OBS_TIME];
    hours[i] = isnan(time) ? 0 : (time - analysis->time) / HOUR;
  }
  bool ok = WITH_FILTER(ctx, kairos_set_observation_times(analysis->filter, hours));
  release(hours);
  return ok;
}

static void destroy_fields(void *handle) { kairos_fields_destroy(handle); }

bool new_fields(struct context *ctx, kairos_fields ***fields) {
  close_later(ctx, destroy_fields, (void *)(*fields = allocate(ctx, 1, sizeof(kairos_fields *))));
  return library_ok(ctx, kairos_fields_create(*fields));
}

bool add_field(struct context *ctx, kairos_fields *fields, const struct state *state, const struct field *field) {
  const char *name = state->variable->name;
  const struct point_set *set = state->set;
  int64_t step = larger(1, field->count);
  return library_ok(ctx, kairos_fields_add(fields, name, field->element, field->data, field->levels / set->layers, 1,
                                           set->layers * step, field->levels * step)) &&
         library_ok(ctx, kairos_fields_set_points(fields, name, set->first, set->layers * field->count));
}

bool wrap_variables(struct context *ctx, const struct analysis *analysis, int64_t count,
                    struct variable *const *variables, kairos_fields ***fields) {
  bool ok = new_fields(ctx, fields);
  for (int64_t s = 0; ok && s < count; s++) ok = add_field(ctx, **fields, &analysis->states[s], &variables[s]->state);
  return agree(ctx, ok);
}

static bool make_fields(struct context *ctx, struct analysis *analysis) {
  kairos_fields **fields;
  if (!new_fields(ctx, &fields)) return false;
  analysis->fields = *fields;
  for (const struct state *state = analysis->states; state < analysis->states + analysis->state_count; state++)
    if (!add_field(ctx, analysis->fields, state, &state->variable->state)) return false;
  /* The analysis of these predictions is the analysis' own predictions. NetCDF allows no variable this name. */
  const char *name = "(predictions)";
  return !analysis->site_points ||
         (library_ok(ctx, kairos_fields_add(analysis->fields, name, KAIROS_DOUBLE, analysis->sites.predictions, 1,
                                            analysis->ensemble.members, 1, 1)) &&
          library_ok(ctx, kairos_fields_set_points(analysis->fields, name, analysis->points.on_grids,
                                                   analysis->points.at_sites)));
}

bool set_points(struct context *ctx, struct analysis *analysis) {
  analysis->points.at_sites = analysis->site_points ? analysis->sites.prediction_count : 0;
  number_points(ctx, &analysis->points);
  return give_points(ctx, analysis) && give_sites(ctx, analysis) && give_times(ctx, analysis) &&
         agree(ctx, make_fields(ctx, analysis));
}
