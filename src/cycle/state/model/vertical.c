#include "state/model/vertical.h"

#include <string.h>

#include "state/model/formula.h"
#include "support/random.h"
#include "support/units.h"

const char *vertical_name(enum vertical kind) {
  return (const char *const[]){"level", "pressure", "height", "depth"}[kind];
}
const char *vertical_units(enum vertical kind) { return (const char *const[]){NULL, "Pa", "m", "m"}[kind]; }

/* ---- Appendix D of the CF conventions. The ocean's formulas give the height, from which the depth follows. ---- */

static const struct parametric {
  const char *standard_name;
  enum vertical kind;
  const char *measures, *numbers; /* the terms with the coordinate's units, and those with none */
  const char *formula, *ground;
} parametrics[] = {
    {"atmosphere_ln_pressure_coordinate", PRESSURE, "p0", "lev", "p0 * exp(-lev)", NULL},
    {"atmosphere_sigma_coordinate", PRESSURE, "ps ptop", "sigma", "ptop + sigma * (ps - ptop)", "ps"},
    {"atmosphere_hybrid_sigma_pressure_coordinate|hybrid_sigma_pressure", PRESSURE, "ps ap p0", "a b",
     "ap + a * p0 + b * ps", "ps"},
    {"atmosphere_hybrid_sigma_ln_pressure_coordinate", PRESSURE, "ps p0", "eta b", "p0 * eta * (ps / p0)^b", "ps"},
    {"atmosphere_hybrid_height_coordinate", HEIGHT, "orog a", "b", "a + b * orog", "orog"},
    {"atmosphere_sleve_coordinate", HEIGHT, "zsurf1 zsurf2 ztop", "a b1 b2", "a * ztop + b1 * zsurf1 + b2 * zsurf2",
     "zsurf1 + zsurf2"},
    {"ocean_sigma_coordinate", DEPTH, "eta depth", "sigma", "eta + sigma * (depth + eta)", "depth + eta"},
    {"ocean_s_coordinate", DEPTH, "eta depth depth_c", "s a b",
     "eta * (1 + s) + depth_c * s + (depth - depth_c) * "
     "(a == 0 ? s : (1 - b) * sinh(a * s) / sinh(a) + b * (tanh(a * (s + 0.5)) / (2 * tanh(0.5 * a)) - 0.5))",
     "depth + eta"},
    {"ocean_s_coordinate_g1", DEPTH, "eta depth depth_c", "s c",
     "eta + (depth_c * s + (depth - depth_c) * c) * (1 + eta / depth)", "depth + eta"},
    {"ocean_s_coordinate_g2", DEPTH, "eta depth depth_c", "s c",
     "eta + (eta + depth) * (depth_c * s + depth * c) / (depth_c + depth)", "depth + eta"},
    /* Since CF 1.9 each level lacks either sigma or zlev; before, nsigma told them apart. */
    {"ocean_sigma_z_coordinate", DEPTH, "eta depth depth_c zlev", "sigma nsigma",
     "sigma == sigma && (zlev != zlev || nsigma == 0 || level_number <= nsigma) ? "
     "eta + sigma * (min(depth_c, depth) + eta) : zlev",
     "depth + eta"},
    /* This one grows downwards from 0, whatever the appendix calls it. */
    {"ocean_double_sigma_coordinate", DEPTH, "depth z1 z2 href", "sigma a k_c",
     "-abs(level_number <= k_c ? sigma * f : f + (sigma - 1) * (depth - f))", "depth"}};

static const char double_sigma_interface[] = "(z1 + z2) / 2 + (z1 - z2) / 2 * tanh(2 * a / (z1 - z2) * (depth - href))";

static const struct parametric *parametric_named(const char *standard_name) {
  for (int p = 0; p < LENGTH(parametrics); p++)
    if (is_one_of(standard_name, parametrics[p].standard_name)) return &parametrics[p];
  return NULL;
}

enum vertical parametric_kind(const char *standard_name) {
  return parametric_named(standard_name) ? parametric_named(standard_name)->kind : ON_LEVELS;
}

/* A term that the attribute leaves out is zero. */
static bool find_term(struct context *ctx, struct scope *scope, const struct level_axis *axis, const char *term,
                      const char *units, struct quantity **found) {
  struct names words = split(ctx, axis->formula_terms, " :\t\n");
  struct variable *variable;
  for (int64_t w = 0; w + 1 < words.count; w += 2) {
    if (!is_one_of(words.items[w], term)) continue;
    *found = NULL;
    scope->missing = words.items[w + 1];
    return scope->find_variable(ctx, scope->owner, words.items[w + 1], &variable) &&
           (!variable || convert_quantity(ctx, scope, quantity_of(ctx, scope, variable), units, found));
  }
  return parse_formula(ctx, scope, "0", NULL, 0, found);
}

static bool build_parametric(struct context *ctx, struct scope *scope, const struct level_axis *axis,
                             const struct parametric *parametric, struct vertical_coordinate *found) {
  struct names terms = split(ctx, format(ctx, "%s %s", parametric->measures, parametric->numbers), " ");
  struct binding *bindings = allocate(ctx, terms.count + 1, sizeof *bindings);
  int count = 0, measures = (int)split(ctx, parametric->measures, " ").count;
  for (; count < terms.count; count++) {
    struct binding *term = &bindings[count];
    term->name = terms.items[count];
    if (!find_term(ctx, scope, axis, term->name, count < measures ? vertical_units(parametric->kind) : NULL,
                   &term->quantity))
      return false;
    if (!term->quantity) return true;
  }
  if (find_name(terms, "href") >= 0) {
    bindings[count].name = "f";
    if (!parse_formula(ctx, scope, double_sigma_interface, bindings, count, &bindings[count].quantity)) return false;
    count++;
  }
  const char *formula = parametric->formula;
  if (found->kind == DEPTH) formula = format(ctx, "%s - (%s)", find_name(terms, "eta") >= 0 ? "eta" : "0", formula);
  return parse_formula(ctx, scope, formula, bindings, count, &found->levels) &&
         (!parametric->ground || found->kind != parametric->kind ||
          parse_formula(ctx, scope, parametric->ground, bindings, count, &found->ground));
}

static bool find_parametric(struct context *ctx, struct scope *scope, const struct level_axis *axis,
                            struct vertical_coordinate *found) {
  const struct parametric *parametric = parametric_named(axis->standard_name);
  if (!parametric || (found->kind != parametric->kind && !(found->kind == HEIGHT && parametric->kind == DEPTH)))
    return true;
  const char *name = format(ctx, "%s by %s", vertical_name(found->kind), axis->formula_terms),
             *ground = format(ctx, "below %s", name);
  if ((found->levels = recall(scope, name))) return found->ground = recall(scope, ground), true;
  if (!build_parametric(ctx, scope, axis, parametric, found))
    return fail(ctx, "the formula_terms '%s': %s", axis->formula_terms, ctx->message);
  if (found->levels) remember(ctx, scope, name, found->levels), remember(ctx, scope, ground, found->ground);
  return true;
}

/* ---- The axis itself ---- */

static struct quantity *fixed_levels(struct context *ctx, struct scope *scope, const struct variable *source,
                                     double scale) {
  struct variable *axis = allocate(ctx, 1, sizeof *axis);
  *axis = (struct variable){source->axis.name, .members = 1, .level_count = source->level_count, .copies = 1,
                            .constants = allocate(ctx, source->level_count, sizeof(double))};
  uint64_t digest = 0, bits;
  for (int64_t k = 0; k < source->level_count; k++) {
    double value = scale * source->axis.values[k];
    axis->constants[k] = value;
    memcpy(&bits, &value, sizeof bits);
    digest = scramble(digest ^ bits);
  }
  const char *name = format(ctx, "levels %llx", (unsigned long long)digest);
  if (!recall(scope, name)) remember(ctx, scope, name, quantity_of(ctx, scope, axis));
  return recall(scope, name);
}

/* Heights that are all at or below zero are an ocean's. */
static double sign_as(const struct variable *source, enum vertical kind) {
  if (source->axis.measures == kind) return 1;
  if (source->axis.measures != HEIGHT || kind != DEPTH) return 0;
  for (int64_t k = 0; k < source->level_count; k++)
    if (source->axis.values[k] > 0) return 0;
  return -1;
}

static bool find_on_axis(struct context *ctx, struct scope *scope, const struct variable *source,
                         struct vertical_coordinate *found) {
  struct conversion conversion = {1, 0};
  double sign = found->kind == ON_LEVELS ? 1 : sign_as(source, found->kind);
  if (!source->axis.values || sign == 0) return true;
  if (!find_conversion(ctx, stated_units(source->axis.units), vertical_units(found->kind), &conversion)) return false;
  found->axis_factor = sign * conversion.scale;
  found->levels = fixed_levels(ctx, scope, source, found->axis_factor);
  return true;
}

/* ---- Choosing among them ---- */

const struct variable *level_source(const struct quantity *quantity) {
  for (int64_t v = 0; v < quantity->variable_count; v++) {
    const struct variable *variable = quantity->variables[v];
    if (variable->grid && levels_in_formulas(variable) == quantity->levels) return variable;
  }
  return NULL;
}

/* What `Derived` calls `name`, in the kind's units, and staggered to `levels` if that is a level more or fewer. */
static bool find_defined(struct context *ctx, struct scope *scope, const char *name, enum vertical kind, int64_t levels,
                         struct quantity **found) {
  const char *key = format(ctx, "%s on %lld levels", name, (long long)levels);
  struct quantity *defined;
  if ((*found = recall(scope, key))) return true;
  if (!find_derived(ctx, scope, name, &defined)) return false;
  if (!defined) return true;
  int64_t more = defined->levels - levels;
  if (more && (more > 1 || more < -1 || levels == 1 || defined->levels == 1)) return true;
  if (!convert_quantity(ctx, scope, defined, vertical_units(kind), found)) return fail(ctx, "Derived/%s", ctx->message);
  const char *staggered = more > 0 ? "midpoints(x)" : kind == PRESSURE ? "exp(interfaces(ln(x)))" : "interfaces(x)";
  if (more && !apply_formula(ctx, scope, staggered, *found, found)) return false;
  remember(ctx, scope, key, *found);
  return true;
}

bool find_vertical(struct context *ctx, struct scope *scope, const struct quantity *of, enum vertical kind,
                   struct vertical_coordinate *found) {
  static const char *const grounds[] = {
      [PRESSURE] = "surface_pressure", [HEIGHT] = "surface_height", [DEPTH] = "floor_depth"};
  const struct variable *source = level_source(of);
  int64_t levels = source ? source->level_count : of->levels;
  *found = (struct vertical_coordinate){kind, NULL, NULL};
  scope->missing = NULL;
  if (kind == ON_LEVELS) return !source || find_on_axis(ctx, scope, source, found);
  if (levels > 1 && !find_defined(ctx, scope, vertical_name(kind), kind, levels, &found->levels)) return false;
  if (source && !found->levels && source->axis.formula_terms && !find_parametric(ctx, scope, &source->axis, found))
    return false;
  /* Where a formula lacks its means, the axis is only nominal. */
  if (source && !found->levels && !source->axis.formula_terms && !scope->missing &&
      !find_on_axis(ctx, scope, source, found))
    return false;
  const char *missing = scope->missing;
  if (!found->ground && !find_defined(ctx, scope, grounds[kind], kind, 1, &found->ground)) return false;
  scope->missing = missing;
  return true;
}
