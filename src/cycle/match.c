/* Brings the observations to the ensemble's units and coordinates, and flags those that cannot be used. */
#include <float.h>
#include <math.h>
#include <string.h>

#include "placement.h"

#define MOLAR_MASS_OF_AIR 28.9647 /* dry, in g/mol */
/* Some grids go on for more than a turn. A longitude beyond this is a code for a missing value. */
#define GREATEST_LONGITUDE 720

/* How to bring one kind's observations to the ensemble's terms. */
struct treatment {
  struct conversion x, y;
  double error_scale, error, error_factor; /* the second is NaN unless it replaces the file's */
  double sensor_error;                     /* an error up to this is raised to the preset's floor */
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

/* The settings' units replace those of the file. */
static void take_units(struct context *ctx, const struct analysis *analysis, struct kind *kind) {
  const char *units = setting_text(ctx, analysis->settings, type_key(ctx, kind->type, "Units"));
  if (units) kind->units[OBS_VALUE] = kind->units[OBS_ERROR] = units;

  const char *level_units = setting_text(ctx, analysis->settings, type_key(ctx, kind->type, "Level Units"));
  if (!level_units) return;
  if (!kind->source->mixes_verticals) kind->units[OBS_LEVEL] = level_units;
  for (enum number number = OBS_PRESSURE; number <= OBS_DEPTH; number++) {
    bool fits = number == OBS_PRESSURE ? is_pressure(ctx, level_units) : is_length(ctx, level_units);
    if (fits && has_number(kind, number)) kind->units[number] = level_units;
  }
}

static struct physics physics_of_kind(struct context *ctx, const struct analysis *analysis, const struct kind *kind) {
  const struct quantity *quantity = kind->observable ? kind->observable->quantity : NULL;
  struct names names = {0};
  add_name(ctx, &names, kind->standard_name);
  if (quantity && quantity->operation == STORED) add_name(ctx, &names, standard_name_of(quantity));
  if (quantity) add_name(ctx, &names, quantity->name);
  add_name(ctx, &names, kind->variable);
  add_name(ctx, &names, kind->type);
  if (!quantity) add_name(ctx, &names, observed_as(analysis->config, kind->type));
  return find_physics(ctx, analysis->physics, names, kind->compared_units);
}

/* A sensor's error says nothing of what the model cannot resolve. Unless the user has seen to that, it gets a floor. */
static void treat_error(struct context *ctx, const struct analysis *analysis, struct kind *kind,
                        struct treatment *treatment) {
  double scale = fabs(kind->conversion.scale);
  double error = setting_number(analysis->settings, type_key(ctx, kind->type, "Error"), NAN);
  double factor = setting_number(analysis->settings, type_key(ctx, kind->type, "Error Factor"), NAN);
  double least = setting_number(analysis->settings, type_key(ctx, kind->type, "Minimum Error"), NAN);
  treatment->error = scale * error;
  treatment->error_factor = isnan(factor) ? 1 : factor;
  kind->least_error = isnan(least) ? 0 : scale * least;

  if (!isnan(error) || !isnan(factor) || !isnan(least)) return;
  treatment->sensor_error = kind->physics.sensor_error * (1 + FLT_EPSILON);
  if (kind->source->has_sensor_errors) kind->least_error = kind->physics.minimum_error;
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
  kind->conversion.scale *= factor;
  kind->compared_units = target;
  kind->is_logarithmic = setting_is(ctx, analysis->settings, type_key(ctx, kind->type, "Transform"), "Logarithm");
  kind->log_offset = setting_number(analysis->settings, type_key(ctx, kind->type, "Offset"), 0);
  kind->physics = physics_of_kind(ctx, analysis, kind);
  treatment->error_scale = fabs(error.scale) * factor;
  treat_error(ctx, analysis, kind, treatment);

  const char *observed = kind->observable ? kind->observable->quantity->name : kind->variable;
  kind->group = (int32_t)enter_name(
      ctx, groups, format(ctx, "%d\n%s\n%s", kind->type_index, observed ? observed : "", target ? target : ""));
  return true;
}

static bool treat_kind(struct context *ctx, const struct analysis *analysis, struct kind *kind, const double *greatest,
                       struct name_index *groups, struct treatment *treatment) {
  take_units(ctx, analysis, kind);
  treatment->lacks_variable = !kind->has_predictions && !kind->observable;
  return treat_position(ctx, analysis->ensemble.grids[0], kind, treatment) &&
         treat_value(ctx, analysis, kind, groups, treatment) && find_weights(ctx, analysis, kind) &&
         plan_placement(ctx, analysis, kind, greatest, &treatment->placement);
}

static void convert(double *number, struct conversion conversion) {
  *number = *number * conversion.scale + conversion.offset;
}

static double treated_error(const struct kind *kind, const struct treatment *treatment, double stated) {
  double error =
      treatment->error_factor * (isnan(treatment->error) ? stated * treatment->error_scale : treatment->error);
  if (error > 0 && error <= treatment->sensor_error) return kind->physics.minimum_error;
  return error >= 0 && error < kind->least_error ? kind->least_error : error;
}

static bool is_position(const struct grid *grid, const double *numbers) {
  if (grid->sphere) return fabs(numbers[OBS_X]) <= GREATEST_LONGITUDE && fabs(numbers[OBS_Y]) <= 90;
  return isfinite(numbers[OBS_X]) && isfinite(numbers[OBS_Y]);
}

static int8_t screen(const struct grid *grid, const double *numbers, const struct treatment *treatment) {
  if (isnan(numbers[OBS_VALUE])) return KAIROS_FLAG_NO_VALUE;
  if (!is_position(grid, numbers)) return FLAG_NO_POSITION;
  if (treatment->lacks_variable) return FLAG_NO_VARIABLE;
  if (isinf(numbers[OBS_VALUE])) return FLAG_IMPOSSIBLE;
  bool has_variance = numbers[OBS_ERROR] > 0 && isnormal(numbers[OBS_ERROR] * numbers[OBS_ERROR]);
  return has_variance ? KAIROS_FLAG_USED : FLAG_NO_ERROR;
}

static void treat_observation(const struct grid *grid, const struct kind *kind, const struct treatment *treatment,
                              struct observation *observation) {
  double *numbers = observation->numbers;
  convert(&numbers[OBS_X], treatment->x);
  convert(&numbers[OBS_Y], treatment->y);
  convert(&numbers[OBS_VALUE], kind->conversion);
  numbers[OBS_ERROR] = treated_error(kind, treatment, numbers[OBS_ERROR]);
  if (grid->axes == 1) numbers[OBS_Y] = 0;
  if (!observation->flag) observation->flag = screen(grid, numbers, treatment);
  place_observation(&treatment->placement, observation);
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
        source->mixes_verticals || source->path == warned || !analysis->reference->verticals[analysis->axis].levels)
      continue;
    warn(ctx, "%s gives no levels, so its observations act on whole columns", source->path);
    warned = source->path;
  }
}

bool match_observations(struct context *ctx, struct analysis *analysis) {
  struct table *table = &analysis->table;
  if (!move_to_stations(ctx, analysis)) return false;

  struct treatment *treatments = allocate(ctx, table->kind_count, sizeof *treatments);
  const double *greatest = find_greatest_levels(ctx, table);
  struct name_index groups = {0};
  bool ok = true;
  for (int32_t k = 0; ok && k < table->kind_count; k++)
    ok = treat_kind(ctx, analysis, &table->kinds[k], greatest + (int64_t)k * VERTICALS, &groups, &treatments[k]) ||
         fail_at(ctx, table->kinds[k].source, table->kinds[k].place);
  if (!agree(ctx, ok)) return false;

  warn_of_missing_levels(ctx, analysis, treatments);
  for (int64_t i = 0; i < table->count; i++) {
    struct observation *observation = &table->observations[i];
    treat_observation(analysis->ensemble.grids[0], kind_of(analysis, observation), &treatments[observation->kind],
                      observation);
  }
  return true;
}
