/* Land that a variable's own file does not mark. */
#include <math.h>

#include "analysis.h"
#include "state/files/describe.h"
#include "state/values/column.h"

const char *mask_key(struct context *ctx, const struct analysis *analysis, const struct variable *variable) {
  const char *own = variable_key(ctx, variable->name, "Mask");
  return setting_text(ctx, analysis->settings, own) ? own : "Ensemble/Mask";
}

/* Variables of one shape share what is read for them. */
static struct quantity *stored_mask(struct context *ctx, struct ensemble *ensemble, struct variable *mask) {
  const char *name = format(ctx, "mask %p on %p by %d", (const void *)mask->storage->array, (void *)mask->grid,
                            mask->storage->layout.place[LEVEL]);
  if (recall(&ensemble->scope, name)) return recall(&ensemble->scope, name);
  add_variable(ctx, ensemble, mask);
  remember(ctx, &ensemble->scope, name, quantity_of(ctx, &ensemble->scope, mask));
  return recall(&ensemble->scope, name);
}

/* What only a formula reads goes without a mask that does not fit it. */
static bool find_mask(struct context *ctx, struct analysis *analysis, const struct variable *variable,
                      struct quantity **mask) {
  struct ensemble *ensemble = &analysis->ensemble;
  const char *key = mask_key(ctx, analysis, variable), *setting = setting_text(ctx, analysis->settings, key);
  struct names names = split(ctx, is_one_of(setting, "None") ? NULL : setting, "|");
  *mask = NULL;
  for (int64_t n = 0; n < names.count && !*mask; n++) {
    struct variable *stored = NULL;
    if (!find_derived(ctx, &ensemble->scope, names.items[n], mask)) return false;
    bool fits = *mask
                    ? (*mask)->levels == 1 || (*mask)->levels == variable->level_count || variable->level_count == 1 ||
                          fail(ctx, "%s has %lld levels, but %s has %lld", names.items[n], (long long)(*mask)->levels,
                               variable->name, (long long)variable->level_count)
                    : describe_companion(ctx, ensemble, variable, &ensemble->grid_files, names.items[n],
                                         variable->level_count == 1, &stored);
    if (!fits)
      return *mask = NULL, variable->use == READ || fail(ctx, "the Mask %s; set %s to another, or to None",
                                                         ctx->message, variable_key(ctx, variable->name, "Mask"));
    if (stored) *mask = stored_mask(ctx, ensemble, stored);
  }
  return *mask || !names.count || is_preset(ctx, ensemble, key) ||
         fail(ctx, "the Mask %s is not in %s or in an Ensemble/Grid File", setting, variable->storage->array->path);
}

bool find_masks(struct context *ctx, struct analysis *analysis) {
  for (int64_t v = 0, count = analysis->ensemble.variable_count; v < count; v++) {
    struct variable *variable = analysis->ensemble.variables[v];
    struct quantity *mask;
    if (!is_field_of_members(variable)) continue;
    if (!find_mask(ctx, analysis, variable, &mask)) return false;
    if (!mask) continue;
    add_rule(ctx, &analysis->masks, variable, mask);
    variable->has_mask = true;
  }
  return true;
}

/* A mask without levels serves them all; one with levels lets a surface variable be wherever any level is. */
void apply_mask(struct context *ctx, const struct field *mask, const struct variable *variable) {
  const struct field *field = &variable->state;
  bool own = mask->levels == field->levels || mask->levels == variable->level_count,
       *dry = allocate(ctx, field->count, sizeof *dry);
  for (int64_t level = 0; level < field->levels; level++) {
    for (int64_t i = 0; i < field->count; i++) {
      dry[i] = true;
      for (int64_t k = own ? level % mask->levels : 0; k < (own ? level % mask->levels + 1 : mask->levels) && dry[i];
           k++)
        dry[i] = !(fabs(field_value(mask, k * mask->count + i)) > 0);
    }
    for (int64_t member = 0; member < field->members; member++)
      for (int64_t i = 0, at = field_index(field, member, level, field->first); i < field->count; i++)
        if (dry[i]) set_field_value(field, at + i, NAN);
  }
  release(dry);
}

void mask_again(struct context *ctx, const struct analysis *analysis, const struct variable *variable) {
  for (int64_t r = 0; r < analysis->masks.count; r++)
    if (analysis->masks.items[r].variable == variable) apply_mask(ctx, &analysis->masks.items[r].values, variable);
}

static bool check_positions_of(struct context *ctx, const struct variable *variable) {
  const struct field *state = &variable->state;
  const struct grid *grid = variable->grid;
  for (int64_t cell = state->first;
       grid->kind != REGULAR && grid->tree.count < grid->cells && cell < state->first + state->count; cell++)
    for (int64_t level = 0; level < state->levels && !has_position(grid, cell); level++) {
      if (!is_wet(state, level, cell)) continue;
      record_failure(
          ctx,
          "%s: coordinate %s or %s is missing at index %lld, where %s has a value; set Ensemble/Mask if that is land",
          variable->storage->coordinates[0].array->path, grid->names[0], grid->names[1], (long long)cell,
          variable->name);
      place_failure(ctx, cell);
      return false;
    }
  return true;
}

void apply_masks(struct context *ctx, struct analysis *analysis) {
  struct ensemble *ensemble = &analysis->ensemble;
  struct rule *rules = analysis->masks.items;
  int64_t count = analysis->masks.count;
  /* All are evaluated first, since one may read a variable that another masks. */
  for (int64_t r = 0; r < count; r++) {
    const struct quantity *mask = rules[r].quantity;
    int64_t levels = mask->by_level_number ? larger(mask->levels, rules[r].variable->level_count) : mask->levels,
            alike = 0;
    while (alike < r && !(rules[alike].quantity == mask && rules[alike].values.grid == rules[r].variable->grid &&
                          rules[alike].values.levels == levels))
      alike++;
    rules[r].values =
        alike < r ? rules[alike].values
                  : evaluate_field(ctx, &ensemble->scope, mask, rules[r].variable->grid, levels, true, KAIROS_FLOAT);
  }
  for (int64_t r = 0; r < count; r++) apply_mask(ctx, &rules[r].values, rules[r].variable);
}

bool check_positions(struct context *ctx, const struct ensemble *ensemble) {
  for (int64_t v = 0; v < ensemble->variable_count; v++) {
    const struct variable *variable = ensemble->variables[v];
    if (variable->use > READ && is_field_of_members(variable) && !agree(ctx, check_positions_of(ctx, variable)))
      return false;
  }
  return true;
}
