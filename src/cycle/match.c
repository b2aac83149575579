#include <math.h>
#include <string.h>

#include "cycle/placement.h"

#define MOLAR_MASS_OF_AIR 28.9647 /* dry, in g/mol */

/* How to bring one kind's observations to the ensemble's terms. */
struct treatment {
  struct conversion x, y;
  double error_scale, error, error_factor; /* the second is NaN unless it replaces the file's */
  struct placement placement;
  bool lacks_variable;
};

bool fail_on_observation(struct context *ctx, const struct analysis *analysis, const struct observation *observation) {
  fail_at(ctx, kind_of(analysis, observation)->source, observation->place);
  place_failure(ctx, observation->id);
  return false;
}

static bool treat_position(struct context *ctx, const struct grid *grid, const struct kind *kind,
                           struct treatment *treatment) {
  const struct source *source = kind->source;
  if (source->geographic ? !grid->sphere && !grid->geographic : grid->sphere && grid->geographic)
    return fail(ctx,
                "the observations have %s, but the grid has %s; Observations/Columns can say that they are the same",
                source->geographic ? "longitude and latitude" : "x and y",
                source->geographic ? "x and y" : "longitude and latitude");
  if (source->axes != grid->axes)
    return fail(ctx, "the observations have %d horizontal coordinates, but the grid has %d", source->axes, grid->axes);
  return find_conversion(ctx, kind->units[OBS_X], grid->units[0], &treatment->x) &&
         find_conversion(ctx, kind->units[OBS_Y], grid->units[1], &treatment->y);
}

static const char *standard_name_of(const struct quantity *quantity) {
  return quantity->variable_count == 1 ? quantity->variables[0]->standard_name : NULL;
}

static bool is_salinity(const struct quantity *quantity) {
  const char *standard_name = standard_name_of(quantity);
  return strcasestr(quantity->name, "salinity") || (standard_name && strstr(standard_name, "salinity"));
}

static bool convert_value(struct context *ctx, const struct quantity *quantity, const char *from, const char *to,
                          struct conversion *conversion) {
  bool same_scale = quantity && is_salinity(quantity) && is_salinity_unit(from) && is_salinity_unit(to);
  return find_conversion(ctx, same_scale ? to : stated_units(from), to, conversion);
}

static bool convert_fraction(struct context *ctx, const struct analysis *analysis, const struct quantity *quantity,
                             const struct kind *kind, double *factor) {
  const char *key = type_key(ctx, kind->type, "Molar Mass");
  enum fraction from = fraction_of(kind->units[OBS_VALUE], kind->standard_name),
                to = fraction_of(quantity->units,
                                 quantity->operation == STORED ? standard_name_of(quantity) : quantity->name);
  if (!from || !to || from == to) return true;
  double ratio = setting_number(analysis->settings, key, NAN) / MOLAR_MASS_OF_AIR;
  *factor = from == OF_MOLES ? ratio : 1 / ratio;
  return !isnan(ratio) ||
         fail(ctx, "the values are %s fractions, but %s is a %s fraction; set %s", from == OF_MOLES ? "mole" : "mass",
              quantity->name, to == OF_MOLES ? "mole" : "mass", key);
}

/* Also puts the kind in its group, with the others whose values then mean the same. */
static bool treat_value(struct context *ctx, const struct analysis *analysis, struct kind *kind,
                        struct name_index *groups, struct treatment *treatment) {
  const struct quantity *quantity = kind->observable && !kind->has_predictions ? kind->observable->quantity : NULL;
  const char *value_units = stated_units(kind->units[OBS_VALUE]);
  const char *target = quantity && stated_units(quantity->units) ? quantity->units : value_units;
  const char *error_units = kind->units[OBS_ERROR] ? kind->units[OBS_ERROR] : value_units;
  struct conversion error;
  double factor = 1;
  if (!convert_value(ctx, quantity, value_units, target, &kind->conversion) ||
      !convert_value(ctx, quantity, error_units, target, &error) ||
      (quantity && !convert_fraction(ctx, analysis, quantity, kind, &factor)))
    return false;
  double scale = fabs(kind->conversion.scale *= factor);
  treatment->error_scale = fabs(error.scale) * factor;
  treatment->error = scale * setting_number(analysis->settings, type_key(ctx, kind->type, "Error"), NAN);
  treatment->error_factor = setting_number(analysis->settings, type_key(ctx, kind->type, "Error Factor"), 1);
  kind->least_error = scale * setting_number(analysis->settings, type_key(ctx, kind->type, "Minimum Error"), 0);
  const char *observed = kind->observable ? kind->observable->quantity->name : kind->variable;
  kind->group = (int32_t)enter_name(
      ctx, groups, format(ctx, "%d\n%s\n%s", kind->type_index, observed ? observed : "", target ? target : ""));
  return true;
}

static bool treat_kind(struct context *ctx, const struct analysis *analysis, struct kind *kind, const double *greatest,
                       struct name_index *groups, struct treatment *treatment) {
  treatment->lacks_variable = !kind->has_predictions && !kind->observable;
  return treat_position(ctx, analysis->ensemble.grids[0], kind, treatment) &&
         treat_value(ctx, analysis, kind, groups, treatment) && find_weights(ctx, analysis, kind) &&
         plan_placement(ctx, analysis, kind, greatest, &treatment->placement);
}

static void convert(double *number, struct conversion conversion) {
  *number = *number * conversion.scale + conversion.offset;
}

static int8_t screen(const double *numbers, const struct treatment *treatment) {
  if (isnan(numbers[OBS_VALUE])) return KAIROS_FLAG_NO_VALUE;
  if (isnan(numbers[OBS_X]) || isnan(numbers[OBS_Y])) return FLAG_NO_POSITION;
  return treatment->lacks_variable ? FLAG_NO_VARIABLE : KAIROS_FLAG_USED;
}

static bool treat_observation(struct context *ctx, const struct grid *grid, const struct kind *kind,
                              const struct treatment *treatment, struct observation *observation) {
  double *numbers = observation->numbers;
  convert(&numbers[OBS_X], treatment->x), convert(&numbers[OBS_Y], treatment->y);
  convert(&numbers[OBS_VALUE], kind->conversion);
  double error = treatment->error_factor *
                 (isnan(treatment->error) ? numbers[OBS_ERROR] * treatment->error_scale : treatment->error);
  numbers[OBS_ERROR] = error >= 0 && error < kind->least_error ? kind->least_error : error;
  if (grid->axes == 1) numbers[OBS_Y] = 0;
  if (!observation->flag) observation->flag = screen(numbers, treatment);
  if (!place_observation(ctx, &treatment->placement, observation)) return false;
  if (observation->flag) return true;
  if (isinf(numbers[OBS_X]) || isinf(numbers[OBS_Y]) || isinf(numbers[OBS_VALUE]))
    return fail(ctx, "the position or the value is infinite");
  if (grid->sphere && fabs(numbers[OBS_Y]) > 90)
    return fail(ctx, "the latitude is %g, beyond the pole; are longitude and latitude swapped?", numbers[OBS_Y]);
  return !grid->sphere || fabs(numbers[OBS_X]) <= 720 ||
         fail(ctx, "the longitude is %g; leave it empty if it is missing", numbers[OBS_X]);
}

/* [kind][vertical] */
static double *find_greatest_levels(struct context *ctx, const struct table *table) {
  double *greatest = allocate(ctx, (int64_t)table->kind_count * VERTICALS, sizeof *greatest);
  for (const struct observation *o = table->observations; o && o < table->observations + table->count; o++)
    for (int v = 0; v < VERTICALS; v++)
      if (o->numbers[OBS_LEVEL + v] > greatest[o->kind * VERTICALS + v])
        greatest[o->kind * VERTICALS + v] = o->numbers[OBS_LEVEL + v];
  greatest_over_ranks(ctx, greatest, (int64_t)table->kind_count * VERTICALS);
  return greatest;
}

static void warn_of_missing_levels(struct context *ctx, const struct analysis *analysis,
                                   const struct treatment *treatments) {
  const char *warned = NULL;
  for (int32_t k = 0; k < analysis->table.kind_count && analysis->vertical && analysis->reference; k++) {
    const struct source *source = analysis->table.kinds[k].source;
    const struct placement *placement = &treatments[k].placement;
    if (placement->way_count || placement->at_surface || placement->needs_level || treatments[k].lacks_variable ||
        source->format == DART || source->path == warned || !analysis->reference->verticals[analysis->axis].levels)
      continue;
    warn(ctx, "%s gives no levels, so its observations act on whole columns", source->path);
    warned = source->path;
  }
}

static void warn_of_sensor_errors(struct context *ctx, const struct analysis *analysis,
                                  const struct treatment *treatments) {
  struct name_index types = {0};
  for (int32_t k = 0; k < analysis->table.kind_count; k++) {
    const struct kind *kind = &analysis->table.kinds[k];
    if (kind->source->format == ARGO && kind->observable && isnan(treatments[k].error) &&
        !setting_text(ctx, analysis->settings, type_key(ctx, kind->type, "Error Factor")) && kind->least_error == 0)
      enter_name(ctx, &types, kind->type);
  }
  if (types.names.count)
    warn(ctx,
         "Argo's errors of %s are the sensors' alone, far below what a model cannot resolve; set Observation "
         "Types/NAME/Error",
         list_names(ctx, types.names));
}

bool match_observations(struct context *ctx, struct analysis *analysis) {
  struct table *table = &analysis->table;
  struct treatment *treatments = allocate(ctx, table->kind_count, sizeof *treatments);
  const double *greatest = find_greatest_levels(ctx, table);
  struct name_index groups = {0};
  bool ok = true;
  for (int32_t k = 0; ok && k < table->kind_count; k++)
    ok = treat_kind(ctx, analysis, &table->kinds[k], greatest + (int64_t)k * VERTICALS, &groups, &treatments[k]) ||
         fail_at(ctx, table->kinds[k].source, table->kinds[k].place);
  if (ok) warn_of_missing_levels(ctx, analysis, treatments), warn_of_sensor_errors(ctx, analysis, treatments);
  for (int64_t i = 0; ok && i < table->count; i++) {
    struct observation *observation = &table->observations[i];
    ok = treat_observation(ctx, analysis->ensemble.grids[0], kind_of(analysis, observation),
                           &treatments[observation->kind], observation) ||
         fail_on_observation(ctx, analysis, observation);
  }
  return agree(ctx, ok);
}
