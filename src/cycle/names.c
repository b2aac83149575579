/* Checks that the variables, formulas, coordinates and types which the settings name exist. */
#include <math.h>

#include "analysis.h"

static bool check_variable_names(struct context *ctx, const struct analysis *analysis) {
  const struct ensemble *ensemble = &analysis->ensemble;
  struct names names = setting_list(ctx, analysis->settings, "Variables");
  struct names presets = setting_list(ctx, analysis->config->preset, "Variables");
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
  struct names presets = setting_list(ctx, analysis->config->preset, key);
  for (int64_t t = 0; t < types.count; t++)
    if (look_up_index(&analysis->types, types.items[t]) < 0 && find_name(presets, types.items[t]) < 0)
      warn(ctx, "%s: no observation is of the type %s; the files have %s", key, types.items[t],
           list_names(ctx, analysis->types.names));
}

/* Global ocean models bend their grids north of about this latitude, and then their axes are only nominal. */
#define LATITUDE_OF_DISPLACED_POLES 65

/* For files that lack the coordinates which their model's preset names. */
static bool check_nominal_axes(struct context *ctx, const struct analysis *analysis, const char *lacking) {
  const struct grid *grid = analysis->ensemble.grids[0];
  if (grid->kind != REGULAR || !grid->sphere || analysis->states->variable->storage->coordinates[0].span_count != 1 ||
      is_one_of(grid->names[0], "lon|longitude") || !grid->ring[grid->along[0]])
    return true;

  double northernmost = fmax(grid->coordinates[1][0], grid->coordinates[1][coordinate_count(grid, 1) - 1]);
  if (northernmost <= LATITUDE_OF_DISPLACED_POLES) return true;
  return fail(ctx,
              "the files lack %s, and near the pole the axes %s and %s may be only nominal; set Ensemble/Grid File, or "
              "name the axes in Ensemble/Coordinates if they are true",
              lacking, grid->names[0], grid->names[1]);
}

static bool check_coordinates(struct context *ctx, const struct analysis *analysis) {
  const char *key = "Ensemble/Coordinates";
  struct names used = {0};
  for (int64_t s = 0; s < analysis->state_count; s++)
    for (int axis = 0; axis < 3; axis++) {
      const struct array *array = analysis->states[s].variable->storage->coordinates[axis].array;
      if (array && find_name(used, array->name) < 0) add_name(ctx, &used, array->name);
    }

  struct names names = setting_list(ctx, analysis->settings, key);
  for (int64_t c = 0; c < names.count; c++) {
    struct names choices = split(ctx, names.items[c], "|");
    int64_t found = 0;
    while (found < choices.count && find_name(used, choices.items[found]) < 0) found++;
    if (found < choices.count) continue;
    if (!is_preset(ctx, &analysis->ensemble, key))
      warn(ctx, "%s: %s locates none of the variables", key, names.items[c]);
    else if (c == 0 && !check_nominal_axes(ctx, analysis, choices.items[0]))
      return false;
  }
  return true;
}

bool check_names(struct context *ctx, struct analysis *analysis) {
  if (!check_definitions(ctx, analysis, "Derived", "Formula", "") ||
      !check_definitions(ctx, analysis, "Vectors", "X", "_east") ||
      !check_definitions(ctx, analysis, "Vectors", "Y", "_north") || !check_variable_names(ctx, analysis) ||
      !check_coordinates(ctx, analysis))
    return false;
  warn_of_absent_types(ctx, analysis, "Observation Types");
  for (int64_t s = 0; s < analysis->state_count; s++)
    warn_of_absent_types(ctx, analysis, variable_key(ctx, analysis->states[s].variable->name, "Observation Types"));
  return true;
}
