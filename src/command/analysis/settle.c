#include "command/analysis/analysis.h"
#include "command/support/ranks.h"

bool is_logarithmic(const struct analysis *analysis, const struct variable *variable) {
  const char *scale = setting_text(analysis->settings, "Localization/Vertical Scale");
  return same_text(scale, "Logarithmic") || (same_text(scale, "Auto") && variable && variable->pressure);
}

bool check_levels(const struct variable *variable) {
  if (variable->level_count == 1) return true;
  if (!variable->levels)
    return fail("%s: the dimension %s of %s has no coordinate; name one third in Ensemble/Coordinates",
                variable->array.path, variable->array.dimensions[variable->layout.place[LEVEL]], variable->name);
  return is_monotonic(variable->levels, variable->level_count) ||
         fail("%s: the levels %s neither ascend nor descend", variable->array.path,
              variable->coordinates[2].array.name);
}

static bool has_vertical_cutoff(const kairos_parameters *settings) {
  struct names types = setting_list(settings, "Observation Types");
  for (int64_t t = 0; t < types.count; t++)
    if (setting_text(settings, type_key(types.items[t], "Vertical Cutoff"))) return true;
  return setting_text(settings, "Localization/Vertical Cutoff") != NULL;
}

bool settle_localization(struct analysis *analysis) {
  kairos_parameters *settings = analysis->settings;
  const struct variable *reference = vertical_reference(&analysis->ensemble);
  bool sphere = analysis->ensemble.grids[0]->sphere, local = !setting_is(settings, "Localization/Taper", "None");
  analysis->vertical = local && has_vertical_cutoff(settings);
  analysis->table = (struct table){.settings = settings, .sphere = sphere, .members = analysis->ensemble.members};
  if (reference) analysis->table.vertical = reference->pressure ? PRESSURE : reference->downward ? DEPTH : HEIGHT;
  if (local && !setting_text(settings, "Localization/Cutoff"))
    return fail("Localization/Cutoff is not set; it is the distance, in %s, from which an observation has no weight",
                sphere ? "km" : "the units of the coordinates");
  const char *scale = is_logarithmic(analysis, reference) ? "Logarithmic" : "Linear";
  return library_ok(kairos_parameters_set(settings, "Localization/Geometry", sphere ? "Sphere" : "Cartesian")) &&
         library_ok(kairos_parameters_set(settings, "Diagnostics", "true")) &&
         (!analysis->vertical || library_ok(kairos_parameters_set(settings, "Localization/Vertical Scale", scale)));
}

/* One axis serves all variables, so they must measure it alike. */
static bool check_vertical(const struct analysis *analysis) {
  const struct variable *reference = vertical_reference(&analysis->ensemble);
  for (int64_t v = 0; v < analysis->ensemble.variable_count; v++) {
    const struct variable *variable = analysis->ensemble.variables[v];
    if (!check_levels(variable)) return false;
    if (variable->levels && reference && !same_text(variable->level_units, reference->level_units))
      return fail("a Vertical Cutoff needs all levels in the same units, but those of %s and %s differ",
                  reference->name, variable->name);
  }
  return reference || fail("a Vertical Cutoff is set, but no variable has levels");
}

static bool check_variable_names(const struct analysis *analysis) {
  struct names names = setting_list(analysis->settings, "Variables");
  for (int64_t v = 0; v < names.count; v++)
    if (find_variable(&analysis->ensemble, names.items[v]) < 0)
      return fail("Variables/%s: no such variable is analysed or observed; Ensemble/Variables has %s", names.items[v],
                  list_names(setting_list(analysis->settings, "Ensemble/Variables")));
  return true;
}

/* A type may be absent from one cycle's files, so its name cannot be refused. */
static void warn_of_absent_types(const struct analysis *analysis, const char *key) {
  struct names types = setting_list(analysis->settings, key);
  for (int64_t t = 0; t < types.count; t++)
    if (find_name(analysis->table.types, types.items[t]) < 0)
      warn("%s: no observation is of the type %s; the files have %s", key, types.items[t],
           list_names(analysis->table.types));
}

static void warn_of_unused_coordinates(const struct analysis *analysis) {
  struct names names = setting_list(analysis->settings, "Ensemble/Coordinates"), used = {0};
  for (int64_t v = 0; v < analysis->ensemble.variable_count; v++)
    for (int axis = 0; axis < 3; axis++) add_name(&used, analysis->ensemble.variables[v]->coordinates[axis].array.name);
  for (int64_t c = 0; c < names.count; c++)
    if (find_name(used, names.items[c]) < 0)
      warn("Ensemble/Coordinates: %s locates none of the variables", names.items[c]);
}

bool check_names(const struct analysis *analysis) {
  if (!check_variable_names(analysis) || (analysis->vertical && !check_vertical(analysis))) return false;
  warn_of_unused_coordinates(analysis);
  warn_of_absent_types(analysis, "Observation Types");
  for (int64_t v = 0; v < analysis->ensemble.variable_count; v++)
    warn_of_absent_types(analysis, variable_key(analysis->ensemble.variables[v]->name, "Observation Types"));
  return true;
}
