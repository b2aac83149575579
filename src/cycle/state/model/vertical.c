/* Chooses among the sources of a vertical coordinate, and fits the coordinate to a quantity's levels. */
#include "state/model/vertical.h"

#include <stdlib.h>
#include <string.h>

#include "state/model/derived.h"
#include "state/model/formula.h"
#include "support/random.h"
#include "support/units.h"

/* ---- On the axis of the levels ---- */

/* Axes with equal values give the same quantity, which is remembered by a digest of those values. */
static struct quantity *fixed_levels(struct context *ctx, struct scope *scope, const struct variable *source,
                                     double factor) {
  double *values = allocate(ctx, source->level_count, sizeof *values);
  uint64_t digest = 0;
  for (int64_t k = 0; k < source->level_count; k++) {
    values[k] = factor * source->axis.values[k];
    uint64_t bits;
    memcpy(&bits, &values[k], sizeof bits);
    digest = scramble(digest ^ bits);
  }

  char *key = format(ctx, "levels %llx", (unsigned long long)digest);
  struct quantity *levels = recall(scope, key);
  if (levels) {
    release(key);
    release(values);
    return levels;
  }
  levels = quantity_of(ctx, constant_variable(ctx, source->axis.name, values, source->level_count));
  remember(ctx, scope, key, levels);
  return levels;
}

/* The sign with which an axis gives a kind of coordinate, or 0 if it does not. Heights that are all at or below zero
 * are an ocean's, and give depths. */
static double sign_as(const struct variable *source, enum vertical kind) {
  if (kind == ON_LEVELS || source->axis.measures == kind) return 1;
  if (source->axis.measures != HEIGHT || kind != DEPTH) return 0;
  for (int64_t k = 0; k < source->level_count; k++)
    if (source->axis.values[k] > 0) return 0;
  return -1;
}

static bool find_on_axis(struct context *ctx, struct scope *scope, const struct variable *source,
                         struct vertical_coordinate *found) {
  if (!source->axis.values) return true;
  double sign = sign_as(source, found->kind);
  if (sign == 0) return true;

  struct conversion conversion;
  if (!find_conversion(ctx, stated_units(source->axis.units), vertical_units(found->kind), &conversion)) return false;
  found->axis_factor = sign * conversion.scale;
  found->levels = fixed_levels(ctx, scope, source, found->axis_factor);
  return true;
}

/* ---- Under `Derived` ---- */

/* Moves a coordinate between layers and their interfaces. Pressure is extrapolated in its logarithm, so that it stays
 * positive. */
static bool stagger(struct context *ctx, struct scope *scope, enum vertical kind, int64_t levels,
                    struct quantity **coordinate) {
  if ((*coordinate)->levels == levels) return true;
  const char *formula = kind == PRESSURE ? "exp(interfaces(ln(x)))" : "interfaces(x)";
  if ((*coordinate)->levels > levels) formula = "midpoints(x)";
  return apply_formula(ctx, scope, formula, *coordinate, coordinate);
}

static bool fit_definition(struct context *ctx, struct scope *scope, const char *name, enum vertical kind,
                           int64_t levels, struct quantity **found) {
  struct quantity *defined;
  if (!find_derived(ctx, scope, name, &defined)) return false;
  if (!defined) return true;
  bool is_staggered = smaller(levels, defined->levels) > 1 && llabs(defined->levels - levels) == 1;
  if (defined->levels != levels && !is_staggered) return true;

  if (!convert_quantity(ctx, scope, defined, vertical_units(kind), found)) return fail(ctx, "Derived/%s", ctx->message);
  return stagger(ctx, scope, kind, levels, found);
}

/* Gives the definition of `name` in the units of its kind, and on so many levels. */
static bool find_defined(struct context *ctx, struct scope *scope, const char *name, enum vertical kind, int64_t levels,
                         struct quantity **found) {
  char *key = format(ctx, "%s on %lld levels", name, (long long)levels);
  *found = recall(scope, key);
  bool is_new = !*found;
  if (is_new && !fit_definition(ctx, scope, name, kind, levels, found)) return false;

  if (is_new && *found)
    remember(ctx, scope, key, *found);
  else
    release(key);
  return true;
}

/* ---- Choosing among them ---- */

static bool find_levels_of(struct context *ctx, struct scope *scope, const struct quantity *of,
                           struct vertical_coordinate *found) {
  const struct variable *source = level_source(of);
  if (found->kind == ON_LEVELS) return !source || find_on_axis(ctx, scope, source, found);

  int64_t levels = source ? source->level_count : of->levels;
  const char *name = vertical_name(found->kind);
  if (levels > 1 && !find_defined(ctx, scope, name, found->kind, levels, &found->levels)) return false;
  if (found->levels || !source) return true;
  if (source->axis.formula_terms) return find_parametric(ctx, scope, &source->axis, found);

  /* Where there is a definition but the files lack what it needs, the axis is only nominal. */
  return scope->missing || find_on_axis(ctx, scope, source, found);
}

bool find_vertical(struct context *ctx, struct scope *scope, const struct quantity *of, enum vertical kind,
                   struct vertical_coordinate *found) {
  static const char *const grounds[] = {
      [PRESSURE] = "surface_pressure", [HEIGHT] = "surface_height", [DEPTH] = "floor_depth"};
  *found = (struct vertical_coordinate){.kind = kind};
  scope->missing = NULL;
  if (!find_levels_of(ctx, scope, of, found)) return false;
  if (kind == ON_LEVELS || found->ground) return true;

  /* The ground may be unknown, so what it lacks is not reported. */
  const char *missing = scope->missing;
  if (!find_defined(ctx, scope, grounds[kind], kind, 1, &found->ground)) return false;
  scope->missing = missing;
  return true;
}

bool find_downward(struct context *ctx, struct scope *scope, const struct quantity *of, struct quantity **found) {
  *found = NULL;
  for (int p = 0; p < LENGTH(preferred_verticals); p++) {
    enum vertical kind = preferred_verticals[p];
    struct vertical_coordinate coordinate;
    if (!find_vertical(ctx, scope, of, kind, &coordinate)) return false;
    if (coordinate.levels) return apply_formula(ctx, scope, kind == HEIGHT ? "-x" : "x", coordinate.levels, found);
  }
  scope->missing = "a vertical coordinate";
  return true;
}
