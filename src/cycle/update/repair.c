/* Each rule goes through its variable once, a piece at a time. A formula reaches other pieces only on other grids, so
 * it never sees values that its own rule has changed. */
#include "update/repair.h"

#include <float.h>
#include <math.h>

/* How far an analysed ratio may pass the members' forecasts of it. The limits of CICE's thickness categories lie
 * farther apart, so ice gets no farther than the next category, to which the model can move it. */
#define RATIO_MARGIN 1.5

enum { LEAST, GREATEST, ENDS };

/* A piece of a rule's variable and of its baseline, as the visitors get them. */
struct repair {
  const struct rule *rule;
  const struct variable_forecast *limits;
  struct field state, baseline;
};

enum outcome { CHANGES_STATE, FILLS_BASELINE };

static void visit_rule(struct context *ctx, const struct forecast *forecast, const struct rule *rule,
                       const struct store *baseline, enum outcome outcome, column_visitor visit) {
  const struct store *store = forecast->values.stores[rule->variable->index];
  struct evaluation evaluation = begin_evaluation(ctx, &forecast->values, rule->quantity, store->grid, false);
  struct repair repair = {rule, &forecast->variables[rule->variable->index]};
  for (int64_t piece = 0; piece < store->pieces; piece++) {
    repair.state = open_piece(ctx, store, piece);
    repair.baseline = open_piece(ctx, baseline, piece);
    visit_piece(ctx, &evaluation, piece, visit, &repair);
    if (outcome == CHANGES_STATE)
      save_piece(ctx, store, &repair.state);
    else
      save_piece(ctx, baseline, &repair.baseline);
    close_piece(baseline, &repair.baseline);
    close_piece(store, &repair.state);
  }
  end_evaluation(&evaluation);
}

static const struct store *evaluate_rule(struct context *ctx, const struct forecast *forecast,
                                         const struct rule *rule) {
  const struct store *store = forecast->values.stores[rule->variable->index];
  return evaluate_on_grid(ctx, &forecast->values, rule->quantity, store->grid, store->levels, false, store->element);
}

static double value_at(const struct field *field, int64_t member, int64_t level, int64_t cell) {
  return field_value(field, field_index(field, member, level, cell));
}

/* The formula's value in the precision of the rule's variable, as evaluate_rule gives it. */
static double formula_at(const struct repair *repair, struct column *column, int64_t member, int64_t level) {
  const struct quantity *quantity = repair->rule->quantity;
  double value = level_of(quantity, column, quantity->levels > 1 ? level % quantity->levels : level)[member];
  return repair->state.element == KAIROS_FLOAT ? (float)value : value;
}

/* ---- Freezing ---- */

static const struct store *find_coldest(struct context *ctx, const struct store *store) {
  const struct store *coldest = new_store(ctx, store->division, store->grid, 1, store->levels, store->element);
  for (int64_t piece = 0; piece < store->pieces; piece++) {
    struct field state = open_piece(ctx, store, piece);
    struct field least = open_blank_piece(ctx, coldest, piece);
    int64_t rows = field_size(&least);
    for (int64_t member = 0; member < state.members; member++)
      for (int64_t row = 0; row < rows; row++) {
        double value = field_value(&state, member * rows + row);
        if (member == 0 || value < field_value(&least, row)) set_field_value(&least, row, value);
      }
    save_piece(ctx, coldest, &least);
    close_piece(coldest, &least);
    close_piece(store, &state);
  }
  return coldest;
}

/* A model may freeze at another temperature, or supercool, so what its coldest member had stays possible. */
static void thaw_column(const struct quantity *freezing_point, struct column *column, void *argument) {
  const struct repair *repair = argument;
  const struct field *state = &repair->state;
  const struct physics *limits = &repair->limits->limits;
  for (int64_t level = 0; level < state->levels; level++) {
    double coldest = value_at(&repair->baseline, 0, level, column->cell);
    double suspect = fmin(coldest, limits->from_preset.offset);
    for (int64_t member = 0; member < state->members && !isnan(coldest); member++) {
      int64_t index = field_index(state, member, level, column->cell);
      if (!(field_value(state, index) < suspect)) continue;
      double celsius = level_of(freezing_point, column, level % freezing_point->levels)[member];
      double freezing = celsius * limits->from_preset.scale + limits->from_preset.offset;
      if (isnan(freezing)) freezing = limits->lower_bound;
      if (field_value(state, index) < freezing) set_field_value(state, index, fmin(freezing, coldest));
    }
  }
}

/* ---- Ratios ---- */

/* The range is NaN where the formula is 0 in all members. */
static void note_ratios(const struct quantity *quantity, struct column *column, void *argument) {
  (void)quantity;
  const struct repair *repair = argument;
  for (int64_t level = 0; level < repair->state.levels; level++) {
    double least = NAN;
    double greatest = NAN;
    for (int64_t member = 0; member < repair->state.members; member++) {
      double ratio = value_at(&repair->state, member, level, column->cell) / formula_at(repair, column, member, level);
      if (!isfinite(ratio)) continue;
      least = fmin(least, ratio);
      greatest = fmax(greatest, ratio);
    }
    set_field_value(&repair->baseline, field_index(&repair->baseline, LEAST, level, column->cell), least);
    set_field_value(&repair->baseline, field_index(&repair->baseline, GREATEST, level, column->cell), greatest);
  }
}

/* Keeps one member's column within the forecasts' ranges, widened by the factor `margin`. */
static void clamp_ratios(const struct repair *repair, struct column *column, int64_t member, double margin) {
  const struct field *state = &repair->state;
  for (int64_t level = 0; level < state->levels; level++) {
    double least = value_at(&repair->baseline, LEAST, level, column->cell);
    double greatest = value_at(&repair->baseline, GREATEST, level, column->cell);
    least = fmin(least / margin, least * margin);
    greatest = fmax(greatest / margin, greatest * margin);

    int64_t i = field_index(state, member, level, column->cell);
    double base = formula_at(repair, column, member, level);
    double ratio = field_value(state, i) / base;
    if (ratio < least) set_field_value(state, i, least * base);
    if (ratio > greatest) set_field_value(state, i, greatest * base);
  }
}

/* Whether the ratio fails to grow between two levels, or categories, where it does so in any two forecasts. */
static bool breaks_order(const struct repair *repair, struct column *column, int64_t member) {
  int64_t cell = column->cell;
  for (int64_t level = 1; level < repair->state.levels; level++) {
    double ratio = value_at(&repair->state, member, level, cell) / formula_at(repair, column, member, level);
    double before = value_at(&repair->state, member, level - 1, cell) / formula_at(repair, column, member, level - 1);
    bool grew =
        value_at(&repair->baseline, LEAST, level, cell) > value_at(&repair->baseline, GREATEST, level - 1, cell);
    if (grew && ratio <= before) return true;
  }
  return false;
}

/* CICE stops where a category's ice is no thicker than that of the one before. */
static void limit_ratios(const struct quantity *quantity, struct column *column, void *argument) {
  const struct repair *repair = argument;
  levels_of(quantity, column); /* The formula may draw on the variable, which is about to change. */
  for (int64_t member = 0; member < repair->state.members; member++) {
    clamp_ratios(repair, column, member, RATIO_MARGIN);
    if (breaks_order(repair, column, member)) clamp_ratios(repair, column, member, 1);
  }
}

/* ---- Followers and conditions ---- */

static void follow_column(const struct quantity *quantity, struct column *column, void *argument) {
  const struct repair *repair = argument;
  const struct field *state = &repair->state;
  levels_of(quantity, column); /* The formula may draw on the variable, which is about to change. */
  for (int64_t level = 0; level < state->levels; level++)
    for (int64_t member = 0; member < state->members; member++) {
      int64_t i = field_index(state, member, level, column->cell);
      double before = field_value(&repair->baseline, i);
      double change = formula_at(repair, column, member, level) - before;
      double value =
          repair->rule->scales ? field_value(state, i) * (1 + change / before) : field_value(state, i) + change;
      if (change == 0 || !isfinite(value)) continue;
      set_field_value(state, i, fmax(repair->limits->lower, fmin(repair->limits->upper, value)));
    }
}

static void clear_where_zero(struct context *ctx, const struct store *condition, const struct store *store) {
  for (int64_t piece = 0; piece < store->pieces; piece++) {
    struct field holds = open_piece(ctx, condition, piece);
    struct field state = open_piece(ctx, store, piece);
    for (int64_t i = 0; i < field_size(&state); i++)
      if (field_value(&holds, i) == 0 && !isnan(field_value(&state, i))) set_field_value(&state, i, 0);
    save_piece(ctx, store, &state);
    close_piece(store, &state);
    close_piece(condition, &holds);
  }
}

/* All conditions are evaluated before any is applied, so their order does not matter. */
static void apply_conditions(struct context *ctx, const struct forecast *forecast, const struct rules *conditions) {
  const struct store **stores = allocate(ctx, conditions->count, sizeof(struct store *));
  for (int64_t r = 0; r < conditions->count; r++) stores[r] = evaluate_rule(ctx, forecast, &conditions->items[r]);
  for (int64_t r = 0; r < conditions->count; r++) {
    clear_where_zero(ctx, stores[r], forecast->values.stores[conditions->items[r].variable->index]);
    release_store(stores[r]);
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

/* What exceeds the lower bound is scaled, and again if rounding has left the sum too great. The first of the fields is
 * the one whose sum is limited. */
static void limit_column(const struct field *fields, int64_t count, int64_t member, int64_t cell, double base,
                         double limit) {
  enum { MOST_ATTEMPTS = 8 };
  double epsilon = fields->element == KAIROS_FLOAT ? FLT_EPSILON : DBL_EPSILON;
  for (int attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
    double excess = column_total(fields, member, cell, 0) - limit;
    if (!(excess > 0)) return;
    double factor = fmax(0, 1 - excess / column_total(fields, member, cell, base) - attempt * epsilon);
    for (int64_t f = 0; f < count; f++) scale_column(&fields[f], member, cell, f == 0 ? base : 0, factor);
  }
}

static void limit_sums(struct context *ctx, const struct forecast *forecast, const struct sum_limit *sum) {
  int64_t count = 1 + sum->scaled_alike.count;
  const struct store **stores = allocate(ctx, count, sizeof(struct store *));
  struct field *fields = allocate(ctx, count, sizeof *fields);
  stores[0] = forecast->values.stores[sum->variable->index];
  for (int64_t f = 1; f < count; f++)
    stores[f] = forecast->values.stores[sum->scaled_alike.items[f - 1].variable->index];

  double base = fmax(0, forecast->variables[sum->variable->index].lower);
  for (int64_t piece = 0; piece < stores[0]->pieces; piece++) {
    for (int64_t f = 0; f < count; f++) fields[f] = open_piece(ctx, stores[f], piece);
    for (int64_t member = 0; member < fields->members; member++)
      for (int64_t cell = fields->first; cell < fields->first + fields->count; cell++)
        limit_column(fields, count, member, cell, base, sum->limit);
    for (int64_t f = 0; f < count; f++) {
      save_piece(ctx, stores[f], &fields[f]);
      close_piece(stores[f], &fields[f]);
    }
  }
}

/* ---- All rules ---- */

struct baselines note_baselines(struct context *ctx, const struct repairs *repairs, const struct forecast *forecast) {
  struct baselines baselines = {allocate(ctx, repairs->freezing_points.count, sizeof(struct store *)),
                                allocate(ctx, repairs->ratios.count, sizeof(struct store *)),
                                allocate(ctx, repairs->followers.count, sizeof(struct store *))};
  for (int64_t r = 0; r < repairs->freezing_points.count; r++) {
    int64_t index = repairs->freezing_points.items[r].variable->index;
    bool is_anomaly = isinf(forecast->variables[index].limits.lower_bound);
    if (!is_anomaly) baselines.coldest[r] = find_coldest(ctx, forecast->values.stores[index]);
  }

  for (int64_t r = 0; r < repairs->ratios.count; r++) {
    const struct rule *rule = &repairs->ratios.items[r];
    const struct store *store = forecast->values.stores[rule->variable->index];
    baselines.ratio_ranges[r] = new_store(ctx, store->division, store->grid, ENDS, store->levels, store->element);
    visit_rule(ctx, forecast, rule, baselines.ratio_ranges[r], FILLS_BASELINE, note_ratios);
  }

  for (int64_t r = 0; r < repairs->followers.count; r++)
    baselines.followed[r] = evaluate_rule(ctx, forecast, &repairs->followers.items[r]);
  return baselines;
}

static void apply_rules(struct context *ctx, const struct forecast *forecast, const struct rules *rules,
                        const struct store *const *baselines, column_visitor visit) {
  for (int64_t r = 0; r < rules->count; r++) {
    if (baselines[r]) visit_rule(ctx, forecast, &rules->items[r], baselines[r], CHANGES_STATE, visit);
    release_store(baselines[r]);
  }
}

void repair_analysis(struct context *ctx, const struct repairs *repairs, const struct forecast *forecast,
                     struct baselines baselines) {
  apply_rules(ctx, forecast, &repairs->freezing_points, baselines.coldest, thaw_column);
  apply_rules(ctx, forecast, &repairs->ratios, baselines.ratio_ranges, limit_ratios);
  apply_conditions(ctx, forecast, &repairs->conditions);
  for (int64_t s = 0; s < repairs->sum_count; s++) limit_sums(ctx, forecast, &repairs->sums[s]);
  apply_rules(ctx, forecast, &repairs->followers, baselines.followed, follow_column);
}
