/* Builds the formulas of appendix D of the CF conventions from the variables that `formula_terms` names. */
#include "state/model/parametric.h"

#include "state/model/formula.h"

enum { MOST_TERMS = 8 };

struct parametric {
  const char *standard_names;
  enum vertical kind;
  const char *measures; /* The terms that have the coordinate's units. */
  const char *numbers;  /* The terms that have none. */
  const char *formula;  /* For an ocean this gives the height, from which the depth follows. */
  const char *ground;
  const char *f; /* The formula of a further term of that name, if there is one. */
};

static const struct parametric parametrics[] = {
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

    /* Since CF 1.9 each level lacks either sigma or zlev. Before that, nsigma told the two kinds of level apart. */
    {"ocean_sigma_z_coordinate", DEPTH, "eta depth depth_c zlev", "sigma nsigma",
     "sigma == sigma && (zlev != zlev || nsigma == 0 || level_number <= nsigma) ? "
     "eta + sigma * (min(depth_c, depth) + eta) : zlev",
     "depth + eta"},

    /* This one grows downwards from 0, whatever the appendix calls it. Its two parts meet at the depth f. */
    {"ocean_double_sigma_coordinate", DEPTH, "depth z1 z2 href", "sigma a k_c",
     "-abs(level_number <= k_c ? sigma * f : f + (sigma - 1) * (depth - f))", "depth",
     "(z1 + z2) / 2 + (z1 - z2) / 2 * tanh(2 * a / (z1 - z2) * (depth - href))"}};

static const struct parametric *parametric_named(const char *standard_name) {
  for (int p = 0; p < LENGTH(parametrics); p++)
    if (is_one_of(standard_name, parametrics[p].standard_names)) return &parametrics[p];
  return NULL;
}

enum vertical parametric_kind(const char *standard_name) {
  const struct parametric *parametric = parametric_named(standard_name);
  return parametric ? parametric->kind : ON_LEVELS;
}

/* ---- The terms ---- */

struct terms {
  struct names words; /* Those of the attribute: a term and then its variable, for each term. */
  int count;
  struct binding bindings[MOST_TERMS];
  bool is_one_missing;
};

/* A term that the attribute leaves out is zero. */
static bool find_term(struct context *ctx, struct scope *scope, struct names words, const char *term, const char *units,
                      struct quantity **found) {
  for (int64_t w = 0; w + 1 < words.count; w += 2) {
    if (!is_one_of(words.items[w], term)) continue;
    const char *name = words.items[w + 1];
    struct variable *variable = NULL;
    *found = NULL;
    scope->missing = name;
    if (!scope->find_variable(ctx, scope->owner, name, &variable)) return false;
    return !variable || convert_quantity(ctx, scope, quantity_of(ctx, variable), units, found);
  }
  return parse_formula(ctx, scope, "0", NULL, 0, found);
}

static bool bind_terms(struct context *ctx, struct scope *scope, const char *list, const char *units,
                       struct terms *terms) {
  struct names names = split(ctx, list, " ");
  for (int64_t n = 0; n < names.count && !terms->is_one_missing; n++) {
    struct binding *term = &terms->bindings[terms->count++];
    term->name = names.items[n];
    if (!find_term(ctx, scope, terms->words, term->name, units, &term->quantity)) return false;
    terms->is_one_missing = !term->quantity;
  }
  return true;
}

static bool has_term(const struct terms *terms, const char *name) {
  for (int t = 0; t < terms->count; t++)
    if (same_text(terms->bindings[t].name, name)) return true;
  return false;
}

/* ---- The coordinate ---- */

static bool build_coordinate(struct context *ctx, struct scope *scope, const struct level_axis *axis,
                             const struct parametric *parametric, struct vertical_coordinate *found) {
  struct terms terms = {.words = split(ctx, axis->formula_terms, " :\t\n")};
  if (!bind_terms(ctx, scope, parametric->measures, vertical_units(parametric->kind), &terms)) return false;
  if (!bind_terms(ctx, scope, parametric->numbers, NULL, &terms)) return false;
  if (terms.is_one_missing) return true;
  if (parametric->f) {
    struct binding f = {"f", NULL};
    if (!parse_formula(ctx, scope, parametric->f, terms.bindings, terms.count, &f.quantity)) return false;
    terms.bindings[terms.count++] = f;
  }

  /* A depth is measured from the free surface, where the coordinate has one. */
  const char *formula = parametric->formula;
  if (found->kind == DEPTH) formula = format(ctx, "%s - (%s)", has_term(&terms, "eta") ? "eta" : "0", formula);
  if (!parse_formula(ctx, scope, formula, terms.bindings, terms.count, &found->levels)) return false;

  if (!parametric->ground || found->kind != parametric->kind) return true;
  return parse_formula(ctx, scope, parametric->ground, terms.bindings, terms.count, &found->ground);
}

bool find_parametric(struct context *ctx, struct scope *scope, const struct level_axis *axis,
                     struct vertical_coordinate *found) {
  const struct parametric *parametric = parametric_named(axis->standard_name);
  if (!parametric) return true;
  bool is_ocean_height = found->kind == HEIGHT && parametric->kind == DEPTH;
  if (found->kind != parametric->kind && !is_ocean_height) return true;

  char *levels_key = format(ctx, "%s by %s", vertical_name(found->kind), axis->formula_terms);
  char *ground_key = format(ctx, "below %s", levels_key);
  found->levels = recall(scope, levels_key);
  if (found->levels) {
    found->ground = recall(scope, ground_key);
    release(levels_key);
    release(ground_key);
    return true;
  }

  if (!build_coordinate(ctx, scope, axis, parametric, found))
    return fail(ctx, "the formula_terms '%s': %s", axis->formula_terms, ctx->message);
  remember(ctx, scope, levels_key, found->levels);
  remember(ctx, scope, ground_key, found->ground);
  return true;
}
