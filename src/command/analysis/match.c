#include <math.h>

#include "command/analysis/analysis.h"
#include "command/support/ranks.h"
#include "command/support/units.h"

/* How to bring one kind's observations to the ensemble's terms. */
struct treatment {
  struct conversion conversions[QUANTITIES];
  int32_t flag; /* for all of them, or 0 */
  bool needs_level, drops_level;
};

const struct kind *kind_of(const struct analysis *analysis, const struct observation *observation) {
  return &analysis->table.kinds[observation->kind];
}

bool fail_on_observation(const struct analysis *analysis, const struct observation *observation) {
  fail_at(kind_of(analysis, observation)->source, observation->place);
  place_failure(observation->id);
  return false;
}

static void number_type(struct table *table, struct kind *kind) {
  if (!kind->type) kind->type = kind->variable ? kind->variable : "all";
  kind->type_index = (int32_t)find_name(table->types, kind->type);
  if (kind->type_index >= 0) return;
  kind->type_index = (int32_t)table->types.count;
  add_name(&table->types, kind->type);
}

/* An observed variable joins the ensemble even if it is not to be analysed. */
static bool find_observed_variable(struct analysis *analysis, struct kind *kind) {
  struct ensemble *ensemble = &analysis->ensemble;
  const struct source *source = kind->source;
  const char *name =
      kind->variable ? kind->variable : setting_text(analysis->settings, type_key(kind->type, "Variable"));
  kind->variable_index = find_variable(ensemble, name ? name : kind->type);
  if (kind->variable_index >= 0 || source->has_predictions) return true;
  if (!name)
    return source->format != CSV || source->has_variables || !same_text(kind->type, "all") ||
           fail(
               "there is no variable column and there are no hofx columns; name the first in "
               "Observations/Columns/Variable, or set Observation Types/all/Variable");
  struct variable *variable;
  if (!add_variable(ensemble, name, false, &variable)) return false;
  kind->variable_index = ensemble->variable_count - 1;
  return variable || fail("the ensemble's files have no variable '%s'; Ensemble/Variables has %s", name,
                          list_names(setting_list(analysis->settings, "Ensemble/Variables")));
}

static bool treat_position(const struct grid *grid, const struct kind *kind, struct treatment *treatment) {
  const struct source *source = kind->source;
  if (source->geographic ? !grid->sphere && !grid->geographic : grid->sphere && grid->geographic)
    return fail("the observations have %s, but the grid has %s; Observations/Columns can say that they are the same",
                source->geographic ? "longitude and latitude" : "x and y",
                source->geographic ? "x and y" : "longitude and latitude");
  if (source->axes != grid->axes)
    return fail("the observations have %d horizontal coordinates, but the grid has %d", source->axes, grid->axes);
  return find_conversion(kind->units[OBS_X], grid->units[0], &treatment->conversions[OBS_X]) &&
         find_conversion(kind->units[OBS_Y], grid->units[1], &treatment->conversions[OBS_Y]);
}

static bool treat_value(const struct variable *variable, const struct kind *kind, struct treatment *treatment) {
  const char *value_units = kind->units[OBS_VALUE],
             *target = variable && variable->units ? variable->units : value_units;
  const char *error_units = kind->units[OBS_ERROR] ? kind->units[OBS_ERROR] : value_units;
  struct conversion *error = &treatment->conversions[OBS_ERROR];
  if (!find_conversion(value_units, target, &treatment->conversions[OBS_VALUE]) ||
      !find_conversion(error_units, target, error))
    return false;
  *error = (struct conversion){fabs(error->scale), 0};
  return true;
}

static bool treat_level(const struct analysis *analysis, const struct variable *interpolated, const struct kind *kind,
                        struct treatment *treatment) {
  const struct source *source = kind->source;
  const struct variable *target =
      interpolated && interpolated->levels ? interpolated : vertical_reference(&analysis->ensemble);
  treatment->needs_level = interpolated && interpolated->level_count > 1;
  if (treatment->needs_level && !check_levels(interpolated)) return false;
  if (treatment->needs_level && !source->has_levels)
    return fail("%s has levels, but the observations have none%s", interpolated->name,
                source->format == CSV ? "; name their column in Observations/Columns/Level" : "");
  const char *from = kind->units[OBS_LEVEL], *to = target ? target->level_units : NULL;
  /* A DART file mixes pressures, heights and level numbers, and one cannot stand for another. */
  if (target && !to && source->format == DART) to = "1";
  if (find_conversion(from, to, &treatment->conversions[OBS_LEVEL])) return true;
  bool matters = analysis->vertical || (interpolated && interpolated->levels);
  treatment->drops_level = true;
  if (matters && source->format == DART) treatment->flag = FLAG_NO_LEVEL;
  return !matters || source->format == DART || fail("the level: %s", failure_message());
}

static bool treat_kind(struct analysis *analysis, const struct kind *kind, struct treatment *treatment) {
  const struct variable *interpolated = NULL;
  if (!kind->source->has_predictions && kind->variable_index < 0) treatment->flag = FLAG_NO_VARIABLE;
  if (!kind->source->has_predictions && kind->variable_index >= 0) {
    interpolated = analysis->ensemble.variables[kind->variable_index];
    analysis->interpolates = true;
  }
  return treat_position(analysis->ensemble.grids[0], kind, treatment) && treat_value(interpolated, kind, treatment) &&
         treat_level(analysis, interpolated, kind, treatment);
}

static int32_t screen(const double *numbers, const struct treatment *treatment) {
  if (isnan(numbers[OBS_VALUE])) return KAIROS_FLAG_NO_VALUE;
  if (isnan(numbers[OBS_X]) || isnan(numbers[OBS_Y])) return FLAG_NO_POSITION;
  if (treatment->flag) return treatment->flag;
  return treatment->needs_level && isnan(numbers[OBS_LEVEL]) ? FLAG_NO_LEVEL : KAIROS_FLAG_USED;
}

static bool treat_observation(const struct grid *grid, const struct treatment *treatment,
                              struct observation *observation) {
  double *numbers = observation->numbers;
  for (int q = 0; q < QUANTITIES; q++)
    numbers[q] = numbers[q] * treatment->conversions[q].scale + treatment->conversions[q].offset;
  if (grid->axes == 1) numbers[OBS_Y] = 0;
  if (treatment->drops_level) numbers[OBS_LEVEL] = NAN;
  if (!observation->flag) observation->flag = screen(numbers, treatment);
  if (observation->flag) return true;
  if (isinf(numbers[OBS_X]) || isinf(numbers[OBS_Y]) || isinf(numbers[OBS_LEVEL]) || isinf(numbers[OBS_VALUE]))
    return fail("the position or the value is infinite");
  if (grid->sphere && fabs(numbers[OBS_Y]) > 90)
    return fail("the latitude is %g, beyond the pole; are longitude and latitude swapped?", numbers[OBS_Y]);
  return !grid->sphere || fabs(numbers[OBS_X]) <= 720 ||
         fail("the longitude is %g; leave it empty if it is missing", numbers[OBS_X]);
}

static void warn_of_missing_levels(const struct analysis *analysis) {
  const char *warned = NULL;
  for (int32_t k = 0; k < analysis->table.kind_count && analysis->vertical; k++) {
    const struct source *source = analysis->table.kinds[k].source;
    if (source->has_levels || source->path == warned) continue;
    warn("%s gives no levels, so its observations act on whole columns", source->path);
    warned = source->path;
  }
}

bool match_observations(struct analysis *analysis) {
  struct table *table = &analysis->table;
  struct treatment *treatments = lasting(table->kind_count, sizeof *treatments);
  for (int32_t k = 0; k < table->kind_count; k++) {
    struct kind *kind = &table->kinds[k];
    number_type(table, kind);
    if (!find_observed_variable(analysis, kind)) return fail_at(kind->source, kind->place);
    analysis->site_points |= kind->source->has_predictions;
  }
  bool ok = true;
  for (int32_t k = 0; ok && k < table->kind_count; k++)
    ok = treat_kind(analysis, &table->kinds[k], &treatments[k]) ||
         fail_at(table->kinds[k].source, table->kinds[k].place);
  for (int64_t i = 0; ok && i < table->count; i++) {
    struct observation *observation = &table->observations[i];
    ok = treat_observation(analysis->ensemble.grids[0], &treatments[observation->kind], observation) ||
         fail_on_observation(analysis, observation);
  }
  /* Along a mesh, a point that is not part of it would see no observations. */
  analysis->site_points &= setting_is_on(analysis->settings, "Output/Analysis Departures") &&
                           !setting_is(analysis->settings, "Localization/Distance", "Mesh");
  warn_of_missing_levels(analysis);
  return agree(ok);
}
