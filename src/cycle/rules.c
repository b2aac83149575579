/* What keeps an analysis fit for its model: variables that follow others, and limits that no single bound can state. */
#include <float.h>
#include <math.h>

#include "analysis.h"
#include "state/model/formula.h"
#include "state/values/column.h"

#define PROPORTION "In Proportion To"
/* How far an analysed ratio may pass the members' forecasts of it. The limits of CICE's thickness categories lie
 * farther apart, so ice gets no farther than the next category, to which the model can move it. */
#define RATIO_MARGIN 1.5

void update_halos(struct context *ctx, const struct ensemble *ensemble) {
  for (int64_t v = 0; v < ensemble->variable_count; v++)
    if (ensemble->variables[v]->use != UNUSED) update_halo(ctx, &ensemble->variables[v]->state);
}

void add_rule(struct context *ctx, struct rules *rules, struct variable *variable, struct quantity *quantity) {
  require_quantity(quantity);
  rules->items = make_room(ctx, rules->items, rules->count, sizeof *rules->items);
  rules->items[rules->count++] = (struct rule){variable, quantity, {0}};
}

static bool check_levels(struct context *ctx, const char *key, const struct variable *variable,
                         const struct quantity *quantity) {
  int64_t levels = levels_in_formulas(variable);
  return quantity->levels == levels || quantity->levels == 1 ||
         fail(ctx, "%s has %lld levels, but %s has %lld", key, (long long)quantity->levels, variable->name,
              (long long)levels);
}

/* A follower's formula draws on an analysed variable, or on a follower that was found before it. */
static bool find_follower(struct context *ctx, struct analysis *analysis, const char *name, bool scales) {
  struct ensemble *ensemble = &analysis->ensemble;
  const char *key = variable_key(ctx, name, scales ? PROPORTION : "Follows");
  struct names formulas = setting_list(ctx, analysis->settings, key);
  struct variable *variable = known_variable(ensemble, name);
  if (!formulas.count || !first_present(ctx, &ensemble->files, name) || (variable && variable->use >= FOLLOWER))
    return true;

  for (int64_t f = 0; f < formulas.count; f++) {
    struct quantity *quantity;
    if (!parse_formula(ctx, &ensemble->scope, formulas.items[f], NULL, 0, &quantity))
      return fail(ctx, "%s: %s", key, ctx->message);
    if (!quantity || !(draws_on(quantity, ANALYSED) || draws_on(quantity, FOLLOWER))) continue;
    if (!find_variable(ctx, ensemble, name, true, &variable) || !check_levels(ctx, key, variable, quantity))
      return false;
    if (!variable->grid || !variable->by_member) return fail(ctx, "%s: %s is no field of each member's", key, name);
    add_rule(ctx, &analysis->followers, variable, quantity);
    analysis->followers.items[analysis->followers.count - 1].scales = scales;
    variable->use = FOLLOWER;
    return true;
  }
  return is_preset(ctx, ensemble, key) ||
         fail(ctx, "%s must draw on an analysed variable or an earlier follower, and on none that the files lack", key);
}

/* The rule that a setting gives an analysed variable, if any. */
static bool find_own_rule(struct context *ctx, struct analysis *analysis, struct variable *variable,
                          const char *setting, struct rules *rules) {
  const char *key = variable_key(ctx, variable->name, setting);
  struct quantity *quantity;
  if (!setting_text(ctx, analysis->settings, key)) return true;
  if (!find_formula(ctx, &analysis->ensemble.scope,
                    &(struct reference){key, setting_list(ctx, analysis->settings, key)}, &quantity))
    return false;
  if (!quantity)
    return is_preset(ctx, &analysis->ensemble, key) ||
           fail(ctx, "%s needs %s, which the ensemble's files lack", key, analysis->ensemble.scope.missing);
  add_rule(ctx, rules, variable, quantity);
  return check_levels(ctx, key, variable, quantity);
}

bool find_rules(struct context *ctx, struct analysis *analysis) {
  struct names names = setting_list(ctx, analysis->settings, "Variables");
  for (int64_t n = 0; n < names.count; n++)
    if (!find_follower(ctx, analysis, names.items[n], false) || !find_follower(ctx, analysis, names.items[n], true))
      return false;

  for (int64_t v = 0; v < analysis->ensemble.analysed_count; v++) {
    struct variable *variable = analysis->ensemble.variables[v];
    if (!find_own_rule(ctx, analysis, variable, PROPORTION, &analysis->ratios) ||
        !find_own_rule(ctx, analysis, variable, "Only Where", &analysis->conditions))
      return false;
  }
  return true;
}

static struct field evaluate_rule(struct context *ctx, struct analysis *analysis, const struct rule *rule) {
  const struct field *state = &rule->variable->state;
  return evaluate_field(ctx, &analysis->ensemble.scope, rule->quantity, state->grid, state->levels, false,
                        state->element);
}

static int64_t size_of(const struct field *field) { return field->members * field->levels * field->count; }

/* ---- Ratios ---- */

enum { LEAST, GREATEST, ENDS };

/* The least and the greatest of the members' ratios, as a field of two members. NaN where the formula is 0 in all. */
static struct field find_ratio_ranges(struct context *ctx, struct analysis *analysis, const struct rule *rule) {
  const struct field *state = &rule->variable->state;
  struct field bases = evaluate_rule(ctx, analysis, rule);
  struct field ranges = new_field(ctx, state->grid, ENDS, state->levels, state->element);
  int64_t rows = state->levels * state->count;
  for (int64_t row = 0; row < rows; row++) {
    double least = NAN;
    double greatest = NAN;
    for (int64_t i = row; i < size_of(state); i += rows) {
      double ratio = field_value(state, i) / field_value(&bases, i);
      if (!isfinite(ratio)) continue;
      least = fmin(least, ratio);
      greatest = fmax(greatest, ratio);
    }
    set_field_value(&ranges, LEAST * rows + row, least);
    set_field_value(&ranges, GREATEST * rows + row, greatest);
  }
  release(bases.data);
  return ranges;
}

static double value_at(const struct field *field, int64_t member, int64_t level, int64_t cell) {
  return field_value(field, field_index(field, member, level, cell));
}

/* Keeps one member's column within the forecasts' ranges, widened by the factor `margin`. */
static void clamp_ratios(const struct rule *rule, const struct field *bases, int64_t member, int64_t cell,
                         double margin) {
  const struct field *state = &rule->variable->state;
  for (int64_t level = 0; level < state->levels; level++) {
    double least = value_at(&rule->values, LEAST, level, cell);
    double greatest = value_at(&rule->values, GREATEST, level, cell);
    least = fmin(least / margin, least * margin);
    greatest = fmax(greatest / margin, greatest * margin);

    int64_t i = field_index(state, member, level, cell);
    double base = field_value(bases, i);
    double ratio = field_value(state, i) / base;
    if (ratio < least) set_field_value(state, i, least * base);
    if (ratio > greatest) set_field_value(state, i, greatest * base);
  }
}

/* Whether the ratio fails to grow between two levels, or categories, where it does so in any two forecasts. */
static bool breaks_order(const struct rule *rule, const struct field *bases, int64_t member, int64_t cell) {
  const struct field *state = &rule->variable->state;
  for (int64_t level = 1; level < state->levels; level++) {
    double ratio = value_at(state, member, level, cell) / value_at(bases, member, level, cell);
    double before = value_at(state, member, level - 1, cell) / value_at(bases, member, level - 1, cell);
    bool grew = value_at(&rule->values, LEAST, level, cell) > value_at(&rule->values, GREATEST, level - 1, cell);
    if (grew && ratio <= before) return true;
  }
  return false;
}

/* CICE stops where a category's ice is no thicker than that of the one before. */
static void limit_ratio(struct context *ctx, struct analysis *analysis, const struct rule *rule) {
  const struct field *state = &rule->variable->state;
  struct field bases = evaluate_rule(ctx, analysis, rule);
  for (int64_t member = 0; member < state->members; member++)
    for (int64_t cell = state->first; cell < state->first + state->count; cell++) {
      clamp_ratios(rule, &bases, member, cell, RATIO_MARGIN);
      if (breaks_order(rule, &bases, member, cell)) clamp_ratios(rule, &bases, member, cell, 1);
    }
  release(bases.data);
  release(rule->values.data);
}

/* ---- Followers and conditions ---- */

void note_forecasts(struct context *ctx, struct analysis *analysis) {
  for (int64_t r = 0; r < analysis->ratios.count; r++)
    analysis->ratios.items[r].values = find_ratio_ranges(ctx, analysis, &analysis->ratios.items[r]);
  for (int64_t r = 0; r < analysis->followers.count; r++)
    analysis->followers.items[r].values = evaluate_rule(ctx, analysis, &analysis->followers.items[r]);
}

static void follow(struct context *ctx, struct analysis *analysis, const struct rule *rule) {
  const struct field *state = &rule->variable->state;
  double lower = setting_number(analysis->settings, variable_key(ctx, rule->variable->name, "Lower Bound"), -INFINITY);
  double upper = setting_number(analysis->settings, variable_key(ctx, rule->variable->name, "Upper Bound"), INFINITY);
  struct field after = evaluate_rule(ctx, analysis, rule);
  for (int64_t i = 0; i < size_of(state); i++) {
    double before = field_value(&rule->values, i);
    double change = field_value(&after, i) - before;
    double value = rule->scales ? field_value(state, i) * (1 + change / before) : field_value(state, i) + change;
    if (change != 0 && isfinite(value)) set_field_value(state, i, fmax(lower, fmin(upper, value)));
  }
  release(after.data);
  release(rule->values.data);
  update_halo(ctx, &rule->variable->state); /* for later followers */
}

static void apply_conditions(struct context *ctx, struct analysis *analysis) {
  struct rule *rules = analysis->conditions.items;
  for (int64_t r = 0; r < analysis->conditions.count; r++) rules[r].values = evaluate_rule(ctx, analysis, &rules[r]);
  for (int64_t r = 0; r < analysis->conditions.count; r++) {
    const struct field *state = &rules[r].variable->state;
    for (int64_t i = 0; i < size_of(state); i++)
      if (field_value(&rules[r].values, i) == 0 && !isnan(field_value(state, i))) set_field_value(state, i, 0);
    release(rules[r].values.data);
  }
}

/* ---- Sums ---- */

static double column_total(const struct field *field, int64_t member, int64_t cell, double less) {
  double sum = 0;
  for (int64_t level = 0; level < field->levels; level++) {
    double value = field_value(field, field_index(field, member, level, cell));
    if (!isnan(value)) sum += value - less;
  }
  return sum;
}

static void scale_column(const struct field *field, int64_t member, int64_t cell, double base, double factor) {
  for (int64_t level = 0; level < field->levels; level++) {
    int64_t i = field_index(field, member, level, cell);
    set_field_value(field, i, base + factor * (field_value(field, i) - base));
  }
}

/* What exceeds the lower bound is scaled, and again if rounding has left the sum too great. */
static void limit_column(const struct field *field, int64_t member, int64_t cell, double base, double limit,
                         struct rules alike) {
  double epsilon = field->element == KAIROS_FLOAT ? FLT_EPSILON : DBL_EPSILON, total;
  for (int attempt = 0; attempt < 8 && (total = column_total(field, member, cell, 0)) > limit; attempt++) {
    double factor = fmax(0, 1 - (total - limit) / column_total(field, member, cell, base) - attempt * epsilon);
    scale_column(field, member, cell, base, factor);
    for (int64_t a = 0; a < alike.count; a++) scale_column(&alike.items[a].variable->state, member, cell, 0, factor);
  }
}

static bool limit_sums(struct context *ctx, const struct analysis *analysis, const struct variable *variable) {
  const struct field *state = &variable->state;
  const char *key = variable_key(ctx, variable->name, "Scaled Alike");
  double limit = setting_number(analysis->settings, variable_key(ctx, variable->name, "Sum At Most"), NAN);
  if (isnan(limit)) return true;
  double base = fmax(0, setting_number(analysis->settings, variable_key(ctx, variable->name, "Lower Bound"), 0));
  struct names names = setting_list(ctx, analysis->settings, key);
  struct rules alike = {0};
  for (int64_t n = 0; n < names.count; n++) {
    struct variable *other = known_variable(&analysis->ensemble, names.items[n]);
    if (other && other != variable && other->use == ANALYSED && other->grid == variable->grid)
      add_rule(ctx, &alike, other, NULL);
    else if (!is_preset(ctx, &analysis->ensemble, key))
      return fail(ctx, "%s: %s must be another analysed variable on the same grid", key, names.items[n]);
  }
  for (int64_t member = 0; member < state->members; member++)
    for (int64_t cell = state->first; cell < state->first + state->count; cell++)
      limit_column(state, member, cell, base, limit, alike);
  return true;
}

bool apply_rules(struct context *ctx, struct analysis *analysis) {
  if (analysis->ratios.count) update_halos(ctx, &analysis->ensemble);
  for (int64_t r = 0; r < analysis->ratios.count; r++) limit_ratio(ctx, analysis, &analysis->ratios.items[r]);

  if (analysis->conditions.count) update_halos(ctx, &analysis->ensemble);
  apply_conditions(ctx, analysis);
  for (int64_t v = 0; v < analysis->ensemble.analysed_count; v++)
    if (!limit_sums(ctx, analysis, analysis->ensemble.variables[v])) return false;

  if (analysis->followers.count) update_halos(ctx, &analysis->ensemble);
  for (int64_t r = 0; r < analysis->followers.count; r++) follow(ctx, analysis, &analysis->followers.items[r]);
  return true;
}
