#include "cycle/analysis.h"
#include "grid/levels.h"
#include "io/ensemble/members.h"
#include "model/formula.h"
#include "support/units.h"

bool is_logarithmic(struct context *ctx, const struct analysis *analysis, const struct observable *observable,
                    enum vertical kind) {
  const struct variable *source = observable ? level_source(observable->quantity) : NULL;
  if (kind == analysis->axis && !setting_is(ctx, analysis->settings, "Localization/Vertical Scale", "Auto"))
    return setting_is(ctx, analysis->settings, "Localization/Vertical Scale", "Logarithmic");
  return kind == PRESSURE || (kind == ON_LEVELS && source && source->axis.measures == PRESSURE);
}

bool check_axis(struct context *ctx, const struct variable *variable) {
  const struct array *array = variable->storage->array;
  if (variable->level_count == 1) return true;
  if (!variable->axis.values)
    return fail(
        ctx,
        "%s: the dimension %s of %s has no coordinate; set Ensemble/Model, name one third in Ensemble/Coordinates, or "
        "define pressure, height or depth under Derived",
        array->path, array->dimensions[variable->storage->layout.place[LEVEL]], variable->name);
  return is_monotonic(variable->axis.values, variable->level_count) ||
         fail(ctx, "%s: the levels %s neither ascend nor descend", array->path, variable->axis.name);
}

/* ---- The vertical coordinate ---- */

static bool has_vertical_cutoff(struct context *ctx, const kairos_parameters *settings) {
  struct names types = setting_list(ctx, settings, "Observation Types");
  for (int64_t t = 0; t < types.count; t++)
    if (setting_text(ctx, settings, type_key(ctx, types.items[t], "Vertical Cutoff"))) return true;
  return setting_text(ctx, settings, "Localization/Vertical Cutoff") != NULL;
}

static bool has_any(const struct observable *observable, enum vertical first) {
  for (enum vertical kind = first; kind < VERTICALS; kind++)
    if (observable->verticals[kind].levels) return true;
  return false;
}

/* One with a pressure, a height or a depth outranks one whose levels are only numbered. */
static bool find_reference(struct context *ctx, struct analysis *analysis, bool by_model) {
  for (int64_t s = 0; s < analysis->state_count; s++) {
    struct observable *observable;
    if (!describe_observable(ctx, analysis, quantity_of(ctx, &analysis->ensemble.scope, analysis->states[s].variable),
                             &observable))
      return false;
    if (!analysis->reference && (has_any(observable, ON_LEVELS) || (by_model && observable->quantity->levels > 1)))
      analysis->reference = observable;
    if (analysis->reference && !by_model) break;
    if (has_any(observable, PRESSURE)) return analysis->reference = observable, true;
  }
  return true;
}

/* Whether a kind's observations can be placed on the axis of the levels itself. */
static bool lies_on_axis(struct context *ctx, const struct kind *kind, const struct level_axis *axis) {
  const struct source *source = kind->source;
  struct conversion conversion;
  if (source->format == CSV)
    return source->has_vertical[ON_LEVELS] && find_conversion(ctx, kind->units[OBS_LEVEL], axis->units, &conversion);
  if (source->format == DART)
    return kind->units[OBS_LEVEL] ||
           (axis->measures != ON_LEVELS && kind->units[axis->measures == PRESSURE ? OBS_PRESSURE : OBS_HEIGHT]);
  return source->has_vertical[axis->measures];
}

/* Without a model, `formula_terms` take the axis' place only where no observation could use that. */
static bool needs_formula(struct context *ctx, const struct analysis *analysis) {
  const struct variable *source = analysis->reference ? level_source(analysis->reference->quantity) : NULL;
  bool needed = false;
  if (!source || !source->axis.formula_terms || !has_any(analysis->reference, PRESSURE)) return false;
  for (const struct kind *kind = analysis->table.kinds;
       kind && kind < analysis->table.kinds + analysis->table.kind_count; kind++) {
    bool interpolated = !kind->has_predictions && kind->observable,
         layered = interpolated && kind->observable->quantity->levels > 1;
    if (lies_on_axis(ctx, kind, &source->axis)) return false;
    needed |= layered;
  }
  return needed;
}

static enum vertical asked_axis(struct context *ctx, const kairos_parameters *settings) {
  enum vertical kind = ON_LEVELS;
  while (kind < VERTICALS &&
         !is_one_of(setting_text(ctx, settings, "Localization/Vertical Coordinate"), vertical_name(kind)))
    kind++;
  return kind;
}

static bool choose_axis(struct context *ctx, struct analysis *analysis) {
  const char *key = "Localization/Vertical Coordinate";
  const struct observable *reference = analysis->reference;
  enum vertical asked = asked_axis(ctx, analysis->settings);
  if (asked == ON_LEVELS) return true;
  if (asked < VERTICALS && reference->verticals[asked].levels) return analysis->axis = asked, true;
  for (int p = LENGTH(preferred_verticals) - 1; p >= 0; p--)
    if (reference->verticals[preferred_verticals[p]].levels) analysis->axis = preferred_verticals[p];
  if (asked == VERTICALS || !analysis->vertical) return true;
  const char *why = format(ctx, "%s has no %s%s%s", reference->name, vertical_name(asked),
                           reference->missing[asked] ? ", for want of " : "",
                           reference->missing[asked] ? reference->missing[asked] : "");
  if (!is_preset(ctx, &analysis->ensemble, key) || analysis->axis == ON_LEVELS) return fail(ctx, "%s: %s", key, why);
  warn(ctx, "%s, so the Vertical Cutoff is on its %s; set %s", why, vertical_name(analysis->axis), key);
  return true;
}

/* The ground, the sea's surface, or else the lowest level. */
static bool find_surface(struct context *ctx, struct analysis *analysis) {
  struct scope *scope = &analysis->ensemble.scope;
  const struct vertical_coordinate *coordinate = &analysis->reference->verticals[analysis->axis];
  struct quantity *operands[2] = {coordinate->levels, NULL};
  if (analysis->axis == ON_LEVELS) return true;
  if (analysis->axis == DEPTH || (analysis->axis == HEIGHT && analysis->reference->verticals[DEPTH].levels))
    return parse_formula(ctx, scope, "0", NULL, 0, &analysis->surface);
  if ((analysis->surface = coordinate->ground)) return true;
  if (!apply_formula(ctx, scope, analysis->axis == HEIGHT ? "-x" : "x", operands[0], &operands[1])) return false;
  analysis->surface = new_quantity(ctx, scope, BOTTOM, operands, 2);
  return true;
}

static bool settle_vertical(struct context *ctx, struct analysis *analysis) {
  const kairos_parameters *settings = analysis->settings;
  bool by_model =
      analysis->ensemble.preset || (asked_axis(ctx, settings) > ON_LEVELS && asked_axis(ctx, settings) < VERTICALS);
  for (enum vertical kind = PRESSURE; kind < VERTICALS; kind++)
    by_model |= setting_text(ctx, settings, format(ctx, "Derived/%s/Formula", vertical_name(kind))) != NULL;
  if (!find_reference(ctx, analysis, by_model)) return false;
  analysis->own_levels = by_model || needs_formula(ctx, analysis);
  if (analysis->own_levels && analysis->reference && (!choose_axis(ctx, analysis) || !find_surface(ctx, analysis)))
    return false;
  if (!analysis->vertical || (analysis->reference && analysis->reference->verticals[analysis->axis].levels))
    return true;
  if (!analysis->ensemble.preset) {
    for (int64_t s = 0; s < analysis->state_count; s++)
      if (!check_axis(ctx, analysis->states[s].variable)) return false;
    return fail(ctx, "a Vertical Cutoff is set, but no variable has levels");
  }
  warn(ctx, "no variable has a vertical coordinate, so the Vertical Cutoff has no effect; leave it out");
  return true;
}

bool settle_localization(struct context *ctx, struct analysis *analysis) {
  kairos_parameters *settings = analysis->settings;
  bool sphere = analysis->ensemble.grids[0]->sphere, local = !setting_is(ctx, settings, "Localization/Taper", "None");
  analysis->vertical = local && has_vertical_cutoff(ctx, settings);
  if (local && !setting_text(ctx, settings, "Localization/Cutoff"))
    return fail(ctx,
                "Localization/Cutoff is not set; it is the distance, in %s, from which an observation has no weight",
                sphere ? "km" : "the units of the coordinates");
  if (!settle_vertical(ctx, analysis)) return false;
  const char *scale = is_logarithmic(ctx, analysis, analysis->reference, analysis->axis) ? "Logarithmic" : "Linear";
  return library_ok(ctx, kairos_parameters_set(settings, "Localization/Geometry", sphere ? "Sphere" : "Cartesian")) &&
         library_ok(ctx, kairos_parameters_set(settings, "Diagnostics", "true")) &&
         (!analysis->vertical ||
          library_ok(ctx, kairos_parameters_set(settings, "Localization/Vertical Scale", scale))) &&
         settle_augmentation(ctx, analysis);
}

/* ---- Names in the settings ---- */

static bool check_variable_names(struct context *ctx, const struct analysis *analysis) {
  const struct ensemble *ensemble = &analysis->ensemble;
  struct names names = setting_list(ctx, analysis->settings, "Variables");
  struct names presets = ensemble->preset ? setting_list(ctx, ensemble->preset, "Variables") : (struct names){0};
  for (int64_t v = 0; v < names.count; v++) {
    const char *name = names.items[v];
    bool relabelled = setting_text(ctx, analysis->settings, variable_key(ctx, name, "Units")) &&
                      (first_present(ctx, &ensemble->files, name) || first_present(ctx, &ensemble->grid_files, name));
    if (!known_variable(ensemble, name) && !relabelled && find_name(presets, name) < 0)
      return fail(ctx, "Variables/%s: no such variable is analysed or observed; Ensemble/Variables has %s", name,
                  list_names(ctx, setting_list(ctx, analysis->settings, "Ensemble/Variables")));
  }
  return true;
}

/* A preset's may lack their means, but the user's own must not. */
static bool check_definitions(struct context *ctx, struct analysis *analysis, const char *section, const char *setting,
                              const char *suffix) {
  struct scope *scope = &analysis->ensemble.scope;
  struct names names = setting_list(ctx, analysis->settings, section);
  for (int64_t n = 0; n < names.count; n++) {
    const char *key = format(ctx, "%s/%s/%s", section, names.items[n], setting),
               *name = format(ctx, "%s%s", names.items[n], suffix);
    struct quantity *quantity;
    if (!setting_text(ctx, analysis->settings, key)) return fail(ctx, "%s is not set", key);
    if (is_preset(ctx, &analysis->ensemble, key)) continue;
    if (!(*suffix ? find_quantity(ctx, scope, name, &quantity) : find_derived(ctx, scope, name, &quantity)))
      return false;
    if (!quantity) return fail(ctx, "%s needs %s, which the ensemble's files lack", key, scope->missing);
  }
  return true;
}

/* A type may be absent from one cycle's files, so its name cannot be refused. */
static void warn_of_absent_types(struct context *ctx, const struct analysis *analysis, const char *key) {
  struct names types = setting_list(ctx, analysis->settings, key);
  struct names presets =
      analysis->ensemble.preset ? setting_list(ctx, analysis->ensemble.preset, key) : (struct names){0};
  for (int64_t t = 0; t < types.count; t++)
    if (look_up_index(&analysis->types, types.items[t]) < 0 && find_name(presets, types.items[t]) < 0)
      warn(ctx, "%s: no observation is of the type %s; the files have %s", key, types.items[t],
           list_names(ctx, analysis->types.names));
}

static void warn_of_unused_coordinates(struct context *ctx, const struct analysis *analysis) {
  const char *key = "Ensemble/Coordinates";
  struct names names = setting_list(ctx, analysis->settings, key), used = {0};
  for (int64_t s = 0; s < analysis->state_count; s++)
    for (int axis = 0; axis < 3; axis++) {
      const struct array *array = analysis->states[s].variable->storage->coordinates[axis].array;
      if (array && find_name(used, array->name) < 0) add_name(ctx, &used, array->name);
    }
  for (int64_t c = 0; c < names.count; c++) {
    struct names choices = split(ctx, names.items[c], "|");
    int64_t found = 0;
    while (found < choices.count && find_name(used, choices.items[found]) < 0) found++;
    if (found < choices.count) continue;
    if (!is_preset(ctx, &analysis->ensemble, key))
      warn(ctx, "%s: %s locates none of the variables", key, names.items[c]);
    else if (c == 0 && analysis->states->variable->storage->coordinates[0].span_count == 1 &&
             analysis->ensemble.grids[0]->kind == REGULAR)
      warn(ctx,
           "the files lack %s, so the grid is taken from the axis %s, which may be only nominal; set Ensemble/Grid "
           "File, or name the axes in %s",
           choices.items[0], analysis->ensemble.grids[0]->names[0], key);
  }
}

bool check_names(struct context *ctx, struct analysis *analysis) {
  if (!check_definitions(ctx, analysis, "Derived", "Formula", "") ||
      !check_definitions(ctx, analysis, "Vectors", "X", "_east") ||
      !check_definitions(ctx, analysis, "Vectors", "Y", "_north") || !check_variable_names(ctx, analysis))
    return false;
  warn_of_unused_coordinates(ctx, analysis);
  warn_of_absent_types(ctx, analysis, "Observation Types");
  for (int64_t s = 0; s < analysis->state_count; s++)
    warn_of_absent_types(ctx, analysis, variable_key(ctx, analysis->states[s].variable->name, "Observation Types"));
  return true;
}
