/* Chooses among the alternative formulas of a definition, and keeps definitions from running in circles. */
#include "state/model/derived.h"

#include <fnmatch.h>
#include <string.h>

#include "state/model/formula.h"
#include "support/units.h"

enum { MOST_NESTED = 24 };

/* A lone name is converted to `units`, which may be NULL. In units of another kind it is not what is sought. */
static bool try_formula(struct context *ctx, struct scope *scope, const char *text, const char *units,
                        struct quantity **found) {
  if (!parse_formula(ctx, scope, text, NULL, 0, found)) return false;
  bool is_name = *found && (*found)->name;
  if (is_name && !convert_quantity(ctx, scope, *found, units, found)) {
    scope->missing = format(ctx, "%s in %s", text, units);
    *found = NULL;
  }
  return true;
}

/* If no alternative serves, the scope is left with what the first one lacks. */
static bool try_alternatives(struct context *ctx, struct scope *scope, const struct reference *setting,
                             const char *units, struct quantity **found) {
  bool was_in_preset = scope->is_in_preset;
  const char *missing = NULL;
  bool ok = true;
  *found = NULL;

  scope->is_in_preset = setting->is_preset;
  for (int64_t f = 0; f < setting->texts.count && ok && !*found; f++) {
    ok = try_formula(ctx, scope, setting->texts.items[f], units, found);
    if (!missing) missing = scope->missing;
  }
  scope->is_in_preset = was_in_preset;

  if (!ok) return fail(ctx, "%s: %s", setting->key, ctx->message);
  if (!*found && missing) scope->missing = missing;
  return true;
}

bool find_formula(struct context *ctx, struct scope *scope, const struct reference *setting, struct quantity **found) {
  return try_alternatives(ctx, scope, setting, NULL, found);
}

bool find_derived(struct context *ctx, struct scope *scope, const char *name, struct quantity **found) {
  const struct derived_config *derived = config_of_derived(scope->config, name);
  *found = NULL;
  if (!derived || !derived->formulas.texts.count) return true;
  const char *key = derived->formulas.key;
  *found = recall(scope, key);
  if (*found) return true;

  /* Within its own formula, a name means the files' variable. */
  if (find_name(scope->being_found, key) >= 0) return true;
  if (scope->being_found.count >= MOST_NESTED) return fail(ctx, "formulas are nested more than %d deep", MOST_NESTED);

  add_name(ctx, &scope->being_found, key);
  bool ok = try_alternatives(ctx, scope, &derived->formulas, derived->units, found);
  scope->being_found.count--;
  if (!ok || !*found) return ok;

  *found = labelled(ctx, *found, derived->name, derived->units);
  remember(ctx, scope, key, *found);
  return true;
}

/* ---- Vectors ---- */

static const struct vector_config *vector_before(struct context *ctx, const struct config *config, const char *name,
                                                 const char *suffix) {
  char *stem = format(ctx, "%.*s", (int)(suffix - name), name);
  const struct vector_config *vector = config_of_vector(config, stem);
  release(stem);
  return vector;
}

bool find_component(struct context *ctx, struct scope *scope, const char *name, struct quantity **found) {
  const char *suffix = strrchr(name, '_');
  bool is_northward = same_text(suffix, "_north");
  *found = NULL;
  if (!is_northward && !same_text(suffix, "_east")) return true;
  const struct vector_config *vector = vector_before(ctx, scope->config, name, suffix);
  if (!vector || find_name(scope->being_found, vector->x.key) >= 0) return true;

  struct quantity *x = NULL;
  struct quantity *y = NULL;
  add_name(ctx, &scope->being_found, vector->x.key);
  bool ok = find_formula(ctx, scope, &vector->x, &x) && find_formula(ctx, scope, &vector->y, &y);
  scope->being_found.count--;
  if (!ok || !x || !y) return ok;
  if (!x->grid || !y->grid || x->levels != y->levels)
    return fail(ctx, "Vectors/%s: X and Y must each lie on a grid, and have the same levels", vector->name);

  struct quantity *operands[2] = {is_northward ? y : x, is_northward ? x : y};
  if (!convert_quantity(ctx, scope, operands[1], stated_units(operands[0]->units), &operands[1])) return false;
  *found = new_quantity(ctx, is_northward ? NORTHWARD : EASTWARD, operands, 2);
  (*found)->name = name;
  return true;
}

/* ---- The observations' names ---- */

const char *observed_as(const struct config *config, const char *name) {
  for (int64_t d = 0; d < config->derived_names.names.count; d++) {
    const struct derived_config *derived = &config->derived[d];
    for (int64_t p = 0; p < derived->observed_as.count; p++)
      if (fnmatch(derived->observed_as.items[p], name, 0) == 0) return derived->name;
  }
  return NULL;
}
