/* Physical limits, from the presets' `Quantities`: they bound the analysis, and flag observed values far beyond them.
 */
#include <math.h>

#include "analysis.h"
#include "state/model/formula.h"
#include "state/values/column.h"

/* Advection leaves a tracer slightly negative. A forecast that passes a limit by more than this share of its range is
 * something else, such as an anomaly or a tendency. */
#define GREATEST_OVERSHOOT 0.1
/* The error of a retrieval can take it beyond a limit, and leaving such values out would bias the rest. */
#define ERRORS_BEYOND_A_LIMIT 3

void recognize_variables(struct context *ctx, const struct analysis *analysis) {
  for (int64_t v = 0; v < analysis->ensemble.variable_count; v++) {
    struct variable *variable = analysis->ensemble.variables[v];
    const char *names[] = {variable->standard_name, variable->name};
    variable->physics = find_physics(ctx, analysis->physics, (struct names){LENGTH(names), names}, variable->units);
  }
}

/* ---- Bounds ---- */

static void drop_broken_limits(struct physics *physics, struct extremes forecast, double overshoot) {
  double width = forecast.greatest - forecast.least;
  if (isfinite(physics->upper_bound - physics->lower_bound))
    width = fmin(width, physics->upper_bound - physics->lower_bound);
  if (forecast.least < physics->lower_bound - overshoot * width) physics->lower_bound = -INFINITY;
  if (forecast.greatest > physics->upper_bound + overshoot * width) physics->upper_bound = INFINITY;
}

static bool set_bound(struct context *ctx, kairos_parameters *settings, const struct variable *variable,
                      const char *name, double bound) {
  const char *key = variable_key(ctx, variable->name, name);
  if (!isfinite(bound)) return true;

  /* As a default, it yields to the user's own bound and to any setting that rules bounds out. */
  kairos_parameters **defaults = new_settings(ctx);
  return library_ok(ctx, kairos_parameters_parse(NULL, defaults)) &&
         library_ok(ctx, kairos_parameters_set(*defaults, key, format(ctx, "%.15g", bound))) &&
         library_ok(ctx, kairos_parameters_complete(settings, *defaults));
}

static bool has_freezing_point(const struct analysis *analysis, const struct variable *variable) {
  for (int64_t r = 0; r < analysis->freezing.count; r++)
    if (analysis->freezing.items[r].variable == variable) return true;
  return false;
}

bool set_default_bounds(struct context *ctx, struct analysis *analysis, struct variable *variable,
                        struct extremes forecast) {
  kairos_parameters *settings = analysis->settings;
  struct physics *physics = &variable->physics;
  if (!physics->name || variable->use == READ) return true;
  bool is_transformed = setting_text(ctx, settings, variable_key(ctx, variable->name, "Transform")) &&
                        !setting_is(ctx, settings, variable_key(ctx, variable->name, "Transform"), "None");
  drop_broken_limits(physics, forecast, is_transformed ? 0 : GREATEST_OVERSHOOT);

  /* A limit gives way to a bound of the user's on its other side. */
  double lower = setting_number(settings, variable_key(ctx, variable->name, "Lower Bound"), -INFINITY);
  double upper = setting_number(settings, variable_key(ctx, variable->name, "Upper Bound"), INFINITY);
  bool sets_lower = physics->lower_bound < upper && !has_freezing_point(analysis, variable);
  if (sets_lower && !set_bound(ctx, settings, variable, "Lower Bound", physics->lower_bound)) return false;
  return physics->upper_bound <= lower || set_bound(ctx, settings, variable, "Upper Bound", physics->upper_bound);
}

/* ---- Freezing ---- */

static struct quantity *find_freezing_point(struct context *ctx, struct scope *scope, const struct variable *variable) {
  struct names formulas = variable->physics.freezing_point;
  for (int64_t f = 0; f < formulas.count; f++) {
    struct quantity *quantity;
    if (!parse_formula(ctx, scope, formulas.items[f], NULL, 0, &quantity) || !quantity) continue;
    if (quantity->levels == 1 || quantity->levels == levels_in_formulas(variable)) return quantity;
  }
  return NULL;
}

void find_freezing_points(struct context *ctx, struct analysis *analysis) {
  for (int64_t v = 0; v < analysis->ensemble.analysed_count; v++) {
    struct variable *variable = analysis->ensemble.variables[v];
    if (!variable->physics.freezing_point.count) continue;
    if (setting_text(ctx, analysis->settings, variable_key(ctx, variable->name, "Lower Bound"))) continue;
    struct quantity *quantity = find_freezing_point(ctx, &analysis->ensemble.scope, variable);
    if (quantity) add_rule(ctx, &analysis->freezing, variable, quantity);
  }
}

void note_coldest_members(struct context *ctx, struct analysis *analysis) {
  for (int64_t r = 0; r < analysis->freezing.count; r++) {
    struct rule *rule = &analysis->freezing.items[r];
    const struct field *state = &rule->variable->state;
    int64_t rows = state->levels * state->count;
    rule->values = new_field(ctx, state->grid, 1, state->levels, state->element);
    for (int64_t member = 0; member < state->members; member++)
      for (int64_t row = 0; row < rows; row++) {
        double value = field_value(state, member * rows + row);
        if (!member || value < field_value(&rule->values, row)) set_field_value(&rule->values, row, value);
      }
  }
}

/* A model may freeze at another temperature, or supercool, so what its coldest member had stays possible. */
static void thaw_member(struct analysis *analysis, const struct rule *rule, int64_t member, struct column *column) {
  const struct field *state = &rule->variable->state;
  struct conversion from_celsius = rule->variable->physics.from_preset;
  for (int64_t level = 0; level < state->levels; level++)
    for (int64_t cell = state->first; cell < state->first + state->count; cell++) {
      int64_t index = field_index(state, member, level, cell);
      double coldest = field_value(&rule->values, field_index(&rule->values, 0, level, cell));
      if (!(field_value(state, index) < from_celsius.offset && field_value(state, index) < coldest)) continue;
      move_column(&analysis->ensemble.scope, column, state->grid, cell);
      double celsius = level_of(rule->quantity, column, level % rule->quantity->levels)[member];
      double freezing = celsius * from_celsius.scale + from_celsius.offset;
      if (isnan(freezing)) freezing = rule->variable->physics.lower_bound;
      if (field_value(state, index) < freezing) set_field_value(state, index, fmin(freezing, coldest));
    }
}

void keep_above_freezing(struct context *ctx, struct analysis *analysis) {
  if (!analysis->freezing.count) return;
  update_halos(ctx, &analysis->ensemble);
  struct column column = new_column(ctx, &analysis->ensemble.scope, false);
  for (int64_t r = 0; r < analysis->freezing.count; r++) {
    const struct rule *rule = &analysis->freezing.items[r];
    bool is_sea_temperature = isfinite(rule->variable->physics.lower_bound); /* and no anomaly of it */
    for (int64_t member = 0; is_sea_temperature && member < rule->variable->state.members; member++)
      thaw_member(analysis, rule, member, &column);
    release(rule->values.data);
  }
}

/* ---- Observations ---- */

/* The limits of a kind's values: none on a side where the forecast of its variable does not keep to its own. */
static struct physics limits_of(const struct kind *kind) {
  struct physics limits = kind->physics;
  const struct quantity *quantity = kind->observable && !kind->has_predictions ? kind->observable->quantity : NULL;
  if (kind->weights) return unknown_physics();
  if (!quantity || quantity->variable_count != 1 || !same_text(quantity->variables[0]->physics.name, limits.name))
    return limits;
  if (isinf(quantity->variables[0]->physics.lower_bound)) limits.lower_bound = -INFINITY;
  if (isinf(quantity->variables[0]->physics.upper_bound)) limits.upper_bound = INFINITY;
  return limits;
}

static bool is_impossible(const struct physics *limits, const struct observation *site, double value) {
  double margin = fmin(ERRORS_BEYOND_A_LIMIT * site->numbers[OBS_ERROR], limits->upper_bound - limits->lower_bound);
  return value < limits->lower_bound - margin || value > limits->upper_bound + margin;
}

void flag_impossible_values(struct context *ctx, struct analysis *analysis) {
  const struct table *table = &analysis->table;
  const struct sites *sites = &analysis->sites;
  struct physics *limits = allocate(ctx, table->kind_count, sizeof *limits);
  for (int32_t k = 0; k < table->kind_count; k++) limits[k] = limits_of(&table->kinds[k]);

  struct predictor *predictor = new_predictor(ctx, analysis);
  double *predicted = allocate(ctx, analysis->ensemble.members, sizeof *predicted);
  for (struct observation *site = sites->observations; site && site < sites->observations + sites->count; site++) {
    const struct kind *kind = kind_of(analysis, site);
    double value = corrected_value(table, site);
    if (site->flag) continue;
    if (kind->is_logarithmic && value + kind->log_offset <= 0) site->flag = FLAG_IMPOSSIBLE;
    if (!is_impossible(&limits[site->kind], site, value)) continue;

    /* Where the model itself is beyond the limit, that limit is not the quantity's. */
    const struct physics *own = &limits[site->kind];
    bool is_predicted = false;
    predict_sites(predictor, site, 1, false, predicted);
    for (int64_t m = 0; m < analysis->ensemble.members; m++) is_predicted |= is_impossible(own, site, predicted[m]);
    if (!is_predicted) site->flag = FLAG_IMPOSSIBLE;
  }
  free_predictor(predictor);
  release(limits);
}
