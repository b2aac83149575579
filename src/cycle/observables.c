/* Finds what each kind of observation observes, and lists the variables that the filter updates. */
#include <string.h>

#include "analysis.h"
#include "state/files/members.h"
#include "state/model/formula.h"

bool describe_observable(struct context *ctx, struct analysis *analysis, struct quantity *quantity,
                         struct observable **described) {
  struct scope *scope = &analysis->ensemble.scope;
  struct observable *observable = *described = allocate(ctx, 1, sizeof *observable);
  *observable = (struct observable){quantity->name, quantity};
  for (enum vertical kind = ON_LEVELS; kind < VERTICALS; kind++) {
    if (!find_vertical(ctx, scope, quantity, kind, &observable->verticals[kind])) return false;
    observable->missing[kind] = scope->missing;
  }
  return true;
}

/* Spreadsheets write NA for nothing, but a model may have a variable of that name. */
static void number_type(struct context *ctx, struct analysis *analysis, struct kind *kind) {
  if (is_one_of(kind->variable, "NA|N/A|#N/A|NaN") && !first_present(ctx, &analysis->ensemble.files, kind->variable))
    kind->variable = NULL;
  if (!kind->type) kind->type = kind->variable ? kind->variable : "all";
  kind->type_index = (int32_t)enter_name(ctx, &analysis->types, kind->type);
}

static bool check_observable(struct context *ctx, const struct quantity *quantity, const char *name) {
  if (!quantity->grid || !quantity->by_member)
    return fail(ctx, "%s is the same in all members, or has no grid, so it cannot be observed", name);
  const struct variable *source = level_source(quantity);
  return !source || source->copies == 1 || source->copies_are_steps ||
         fail(ctx,
              "%s%s has several dimensions beside the horizontal ones; observe a quantity under Derived, such as "
              "column_sum(%s)",
              source->name, shape_text(ctx, source->storage->array), source->name);
}

/* ---- Observables by name ---- */

/* The presets name a quantity on a station's mast by these endings. */
static const struct mast {
  const char *ending;
  double height;
} masts[] = {{"_at_2m", 2}, {"_at_10m", 10}};

static double mast_height_of(const char *name) {
  for (int m = 0; m < LENGTH(masts); m++)
    if (same_text(strstr(name, masts[m].ending), masts[m].ending)) return masts[m].height;
  return 0;
}

static const struct observable *known_observable(const struct analysis *analysis, const char *name) {
  for (int64_t o = 0; o < analysis->observable_count; o++)
    if (same_text(analysis->observables[o]->name, name)) return analysis->observables[o];
  return NULL;
}

static bool add_observable(struct context *ctx, struct analysis *analysis, const char *name, struct quantity *quantity,
                           const struct observable **found) {
  analysis->observables =
      make_room(ctx, analysis->observables, analysis->observable_count, sizeof(struct observable *));
  struct observable **added = &analysis->observables[analysis->observable_count];
  if (!check_observable(ctx, quantity, name) || !describe_observable(ctx, analysis, quantity, added)) return false;
  (*added)->name = name;
  (*added)->number = analysis->observable_count++;
  (*added)->mast_height = mast_height_of(quantity->name);
  *found = *added;
  return true;
}

/* The quantity that a type or a variable of this name observes. */
static const char *meaning_of_name(struct context *ctx, struct analysis *analysis, const char *name) {
  if (first_present(ctx, &analysis->ensemble.files, name)) return name;
  const char *meant = observed_as(analysis->config, name);
  return meant ? meant : name;
}

/* Leaves `*found` as it is if the files lack the means. */
static bool find_observable(struct context *ctx, struct analysis *analysis, const char *name,
                            const struct observable **found) {
  if (known_observable(analysis, name)) {
    *found = known_observable(analysis, name);
    return true;
  }
  struct quantity *quantity;
  if (!find_quantity(ctx, &analysis->ensemble.scope, meaning_of_name(ctx, analysis, name), &quantity)) return false;
  return !quantity || add_observable(ctx, analysis, name, quantity, found);
}

/* ---- Reports from the surface ---- */

static bool find_top(struct context *ctx, struct analysis *analysis, const struct observable **observable) {
  struct quantity *whole = (*observable)->quantity;
  const char *name = format(ctx, "%s at the surface", (*observable)->name);
  if (known_observable(analysis, name)) {
    *observable = known_observable(analysis, name);
    return true;
  }
  struct quantity *top;
  if (!apply_formula(ctx, &analysis->ensemble.scope, "top(x)", whole, &top)) return false;
  top->name = whole->name;
  return add_observable(ctx, analysis, name, top, observable);
}

/* A report from the surface meets its quantity's form at 2 m or at 10 m, or else the sea's top layer. */
static bool find_observable_of(struct context *ctx, struct analysis *analysis, struct kind *kind, const char *name) {
  bool meets_surface = kind->at_surface && !setting_text(ctx, analysis->settings, type_key(ctx, kind->type, "Weights"));
  for (int m = 0; meets_surface && m < LENGTH(masts); m++) {
    const char *on_mast = format(ctx, "%s%s", meaning_of_name(ctx, analysis, name), masts[m].ending);
    if (!find_observable(ctx, analysis, on_mast, &kind->observable)) return false;
    if (kind->observable) return true;
  }
  if (!find_observable(ctx, analysis, name, &kind->observable)) return false;

  /* In a table that people write, an elevation in the sea may well be a depth. */
  const struct observable *own = kind->observable;
  bool is_in_sea = own && own->quantity->levels > 1 && own->verticals[DEPTH].levels;
  return !meets_surface || !is_in_sea || kind->source->has_named_columns || find_top(ctx, analysis, &kind->observable);
}

/* ---- Kinds ---- */

/* DART's external_FO outranks interpolation, unless the settings say otherwise. */
static bool choose_external(struct context *ctx, const struct analysis *analysis, struct kind *kind) {
  const char *key = "Observations/External Predictions";
  if (setting_is(ctx, analysis->settings, key, "Ignore")) {
    kind->has_predictions = false;
    return true;
  }
  if (kind->has_predictions) return true;

  record_failure(ctx, "external_FO has %lld members, but the ensemble has %lld", (long long)kind->external,
                 (long long)analysis->ensemble.members);
  if (setting_is(ctx, analysis->settings, key, "Use")) return false;
  warn(ctx, "%s: for %s, %s, so it is ignored; set %s", kind->source->path, kind->type, ctx->message, key);
  return true;
}

/* The variable that the file or the settings name for a kind, or NULL. */
static const char *named_variable(struct context *ctx, const struct analysis *analysis, const struct kind *kind) {
  return kind->variable ? kind->variable : setting_text(ctx, analysis->settings, type_key(ctx, kind->type, "Variable"));
}

/* For a kind whose variable has just been sought in vain. Returns false. */
static bool fail_on_unmatched(struct context *ctx, const struct analysis *analysis, const struct kind *kind) {
  const char *name = named_variable(ctx, analysis, kind);
  const char *sought = name ? name : kind->type;
  const char *missing = analysis->ensemble.scope.missing;
  if (!name && kind->source->has_named_columns && !kind->source->has_variables && same_text(kind->type, "all"))
    return fail(ctx,
                "there is no variable column and there are no hofx columns; name the first in "
                "Observations/Columns/Variable, or set Observation Types/all/Variable");
  if (missing && !same_text(missing, sought))
    return fail(ctx, "'%s' needs %s, which the ensemble's files lack; set Ensemble/Grid File, or name another Variable",
                sought, missing);

  struct names analysed = {0};
  for (int64_t v = 0; v < analysis->ensemble.analysed_count; v++)
    add_name(ctx, &analysed, analysis->ensemble.variables[v]->name);
  return fail(ctx, "the ensemble's files have no variable '%s'; Ensemble/Variables has %s; %s", sought,
              list_names(ctx, analysed),
              name ? "Ensemble/Model or Derived can define more"
                   : format(ctx, "set %s", type_key(ctx, kind->type, "Variable")));
}

/* Values without units that name one of the files' variables are in its units, even where a preset has a quantity of
 * that name in others. So are those that give its standard name, unless the user has chosen the preset. */
static void assume_variables_units(struct context *ctx, const struct analysis *analysis, struct kind *kind,
                                   const char *name) {
  const struct quantity *quantity = kind->observable->quantity;
  if (stated_units(kind->units[OBS_VALUE]) || quantity->variable_count != 1) return;
  const struct variable *variable = quantity->variables[0];
  bool is_named =
      same_text(variable->name, name) || (!analysis->names_model && same_text(variable->standard_name, name));
  if (is_named && !same_text(variable->units, quantity->units) &&
      is_preset(ctx, &analysis->ensemble, format(ctx, "Derived/%s/Formula", name)))
    kind->units[OBS_VALUE] = variable->units;
}

static bool match_kind(struct context *ctx, struct analysis *analysis, struct kind *kind) {
  const char *name = named_variable(ctx, analysis, kind);
  const char *sought = name ? name : kind->type;
  if (kind->external && !choose_external(ctx, analysis, kind)) return false;
  if (kind->has_predictions) {
    find_observable(ctx, analysis, sought, &kind->observable); /* which then only says where the observation belongs */
    return true;
  }

  if (!name && kind->standard_name && !find_observable_of(ctx, analysis, kind, kind->standard_name)) return false;
  if (!kind->observable && !find_observable_of(ctx, analysis, kind, sought)) return false;
  if (!kind->observable) {
    bool is_users_choice = name && !kind->variable;
    return !is_users_choice || fail_on_unmatched(ctx, analysis, kind);
  }

  const struct quantity *quantity = kind->observable->quantity;
  assume_variables_units(ctx, analysis, kind, sought);
  analysis->interpolates = true;
  require_quantity(quantity);
  if (quantity->variable_count == 1 && quantity->variables[0]->use == READ) quantity->variables[0]->use = CARRIED;
  return true;
}

/* A type that matches no variable is flagged later on. If no type matches any, the input cannot be meant. */
static bool match_kinds(struct context *ctx, struct analysis *analysis) {
  struct table *table = &analysis->table;
  const char *first_cause = NULL;
  bool any_matches = false;
  for (int32_t k = 0; k < table->kind_count; k++) {
    struct kind *kind = &table->kinds[k];
    number_type(ctx, analysis, kind);
    if (!match_kind(ctx, analysis, kind)) return fail_at(ctx, kind->source, kind->place);
    any_matches |= kind->has_predictions || kind->observable;
    if (k == 0 && !any_matches && !fail_on_unmatched(ctx, analysis, kind))
      first_cause = format(ctx, "%s", ctx->message);
    analysis->site_points |= kind->has_predictions ||
                             setting_number(analysis->settings, type_key(ctx, kind->type, "Superobservation"), 0) > 0;
  }
  if (any_matches || !first_cause) return true;
  record_failure(ctx, "%s", first_cause);
  return fail_at(ctx, table->kinds->source, table->kinds->place);
}

bool find_observables(struct context *ctx, struct analysis *analysis) {
  const struct ensemble *ensemble = &analysis->ensemble;
  if (!match_kinds(ctx, analysis)) return false;
  analysis->site_points |= !setting_is(ctx, analysis->settings, "Observations/Time Matching", "Analysis");
  /* Along a mesh, a point that is not part of it would see no observations. */
  analysis->site_points &= setting_is_on(analysis->settings, "Output/Analysis Departures") &&
                           !setting_is(ctx, analysis->settings, "Localization/Distance", "Mesh");
  analysis->states = allocate(ctx, ensemble->variable_count, sizeof *analysis->states);
  for (int64_t v = 0; v < ensemble->variable_count; v++)
    if (ensemble->variables[v]->use == ANALYSED || ensemble->variables[v]->use == CARRIED)
      analysis->states[analysis->state_count++].variable = ensemble->variables[v];
  for (int64_t o = 0; o < analysis->observable_count; o++)
    for (const struct state *state = analysis->states; state < analysis->states + analysis->state_count; state++)
      if (state->variable == analysis->observables[o]->quantity->variables[0]) analysis->observables[o]->state = state;
  return true;
}
