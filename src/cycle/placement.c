#include "cycle/placement.h"

#include <math.h>

#include "model/seawater.h"

#define GREATEST_HECTOPASCALS 1100

const struct observable *host_of(const struct analysis *analysis, const struct kind *kind) {
  const struct observable *own = kind->observable;
  if (own && !kind->has_predictions && (own->quantity->levels > 1 || own->verticals[ON_LEVELS].levels)) return own;
  return analysis->reference;
}

struct planning {
  const struct analysis *analysis;
  const struct kind *kind;
  const double *greatest;
  const struct observable *host;
  struct level_axis axis; /* the host's */
  struct placement *placement;
};

static bool has(const struct planning *plan, enum vertical kind) {
  return plan->host && plan->host->verticals[kind].levels;
}

static bool varies_by_column(const struct planning *plan, enum vertical kind) {
  return has(plan, kind) && plan->host->verticals[kind].levels->by_cell;
}

static bool add_way(struct context *ctx, const struct planning *plan, struct way way, const char *units,
                    const char *target) {
  if (!find_conversion(ctx, stated_units(units), stated_units(target), &way.conversion))
    return fail(ctx, "the %s: %s", vertical_name(way.from - OBS_LEVEL), ctx->message);
  plan->placement->ways[plan->placement->way_count++] = way;
  return true;
}

/* A pressure without units is in those of the axis, or in Pa where it is too great for hPa. */
static bool add_pressure(struct context *ctx, const struct planning *plan, enum number from, const char *units) {
  bool small = plan->greatest[from - OBS_LEVEL] <= GREATEST_HECTOPASCALS;
  if (!units && plan->kind->source->format == CSV) {
    if (plan->axis.measures == PRESSURE && (small || !varies_by_column(plan, PRESSURE)))
      units = plan->axis.units;
    else if (small && plan->greatest[from - OBS_LEVEL] > 0)
      return fail(ctx, "the %s could be in Pa or in hPa; put its units in its title, as in 'pressure (hPa)'",
                  vertical_name(from - OBS_LEVEL));
  }
  return add_way(ctx, plan, (struct way){from, PRESSURE}, units, "Pa");
}

/* For a number that measures `kind`. Adds no way if the host has none for it. */
static bool add_physical(struct context *ctx, const struct planning *plan, enum number from, enum vertical kind,
                         const char *units) {
  bool in_water = has(plan, DEPTH),
       unsigned_depth = in_water && (from == OBS_LEVEL || plan->kind->source->format == DART);
  if (kind == PRESSURE && has(plan, PRESSURE)) return add_pressure(ctx, plan, from, units);
  if (kind == PRESSURE)
    return !in_water || add_way(ctx, plan, (struct way){from, DEPTH, .then = WATER_PRESSURE}, units, "dbar");
  if (unsigned_depth) return add_way(ctx, plan, (struct way){from, DEPTH, .then = MAGNITUDE}, units, "m");
  if (has(plan, kind)) return add_way(ctx, plan, (struct way){from, kind}, units, "m");
  if (!in_water) return true;
  if (!add_way(ctx, plan, (struct way){from, DEPTH}, units, "m")) return false;
  plan->placement->ways[plan->placement->way_count - 1].conversion.scale *= -1;
  return true;
}

/* The `level` is on the axis of the levels. Where the model has its own, the units say what it measures. */
static bool add_level(struct context *ctx, const struct planning *plan) {
  const struct analysis *analysis = plan->analysis;
  const char *units = plan->kind->units[OBS_LEVEL], *target = plan->axis.units;
  bool dart = plan->kind->source->format == DART;
  if (dart && !units) return true;
  enum vertical kind = is_pressure(ctx, units) ? PRESSURE
                       : is_length(ctx, units) ? HEIGHT
                       : units                 ? ON_LEVELS
                                               : plan->axis.measures;
  if (!units && kind == ON_LEVELS) kind = analysis->axis;
  if (analysis->own_levels && kind != ON_LEVELS)
    return add_physical(ctx, plan, OBS_LEVEL, kind,
                        units || kind == PRESSURE || plan->axis.measures != kind ? units : target);
  if (analysis->own_levels && plan->host && !has(plan, ON_LEVELS)) return true;
  /* A DART file mixes pressures, heights and level numbers, and one cannot stand for another. */
  if (add_way(ctx, plan, (struct way){OBS_LEVEL, ON_LEVELS}, units, dart && plan->host && !target ? "1" : target))
    return true;
  bool matters = analysis->vertical || (plan->host && plan->host == plan->kind->observable);
  return dart || !matters;
}

/* Without a model, a number that the axis measures is put on it, and any other serves only an observation in need. */
static bool add_measure(struct context *ctx, const struct planning *plan, enum vertical kind) {
  const struct source *source = plan->kind->source;
  enum number from = OBS_LEVEL + kind;
  const char *units = plan->kind->units[from];
  if (source->format == DART && (!units || plan->kind->at_surface)) return true;
  if (plan->analysis->own_levels) return add_physical(ctx, plan, from, kind, units);
  bool needed = plan->placement->needs_level;
  bool on_axis =
      plan->axis.measures == kind || (source->format == DART && kind == HEIGHT && plan->axis.measures == DEPTH);
  if (source->format == DART && !plan->host) return add_way(ctx, plan, (struct way){from, ON_LEVELS}, NULL, NULL);
  if (source->format == DART && kind == HEIGHT && has(plan, DEPTH)) return add_physical(ctx, plan, from, kind, units);
  if (on_axis && (needed || source->format != CSV) && !(needed && varies_by_column(plan, kind)))
    return add_way(ctx, plan, (struct way){from, ON_LEVELS}, units, plan->axis.units);
  return !(needed || (source->format != CSV && kind == DEPTH && has(plan, DEPTH))) ||
         add_physical(ctx, plan, from, kind, units);
}

static bool fail_without_way(struct context *ctx, const struct planning *plan) {
  const struct source *source = plan->kind->source;
  const struct variable *variable = level_source(plan->host->quantity);
  for (enum vertical kind = PRESSURE; kind < VERTICALS; kind++) {
    const char *missing = plan->host->missing[kind];
    if (missing)
      return fail(ctx, "the %s of %s needs %s, which is not in the ensemble's files or in an Ensemble/Grid File",
                  vertical_name(kind), plan->host->name, missing);
  }
  for (enum vertical kind = PRESSURE; kind < VERTICALS; kind++)
    if (source->has_vertical[kind])
      return source->format != CSV ||
             fail(ctx,
                  "the observations have a %s, but %s has none; set Ensemble/Model, define Derived/%s, or name a "
                  "column on its own levels in Observations/Columns/Level",
                  vertical_name(kind), plan->host->name, vertical_name(kind));
  if (variable && !plan->analysis->own_levels && !check_axis(ctx, variable)) return false;
  if (source->has_vertical[ON_LEVELS])
    return fail(ctx, "the level's units, '%s', suit no vertical coordinate of %s", plan->kind->units[OBS_LEVEL],
                plan->host->name);
  return fail(ctx, "%s has levels, but the observations have none%s", plan->host->name,
              source->format == CSV ? "; name their column in Observations/Columns/Level" : "");
}

static void require_vertical(const struct observable *observable, enum vertical kind) {
  require_quantity(observable->verticals[kind].levels);
  require_quantity(observable->verticals[kind].ground);
}

bool find_weights(struct context *ctx, const struct analysis *analysis, struct kind *kind) {
  const char *key = type_key(ctx, kind->type, "Weights"), *levels_key = type_key(ctx, kind->type, "Weight Levels");
  const struct observable *own = kind->observable;
  int64_t levels;
  if (!own || kind->has_predictions) return true;
  kind->weights = setting_numbers(ctx, analysis->settings, key, &kind->weight_count);
  kind->weight_levels = setting_numbers(ctx, analysis->settings, levels_key, &levels);
  if (levels && !own->verticals[analysis->axis].levels)
    return fail(ctx, "%s is set, but %s has no %s", levels_key, own->name, vertical_name(analysis->axis));
  return kind->weight_count == (levels          ? levels
                                : kind->weights ? own->quantity->levels
                                                : 0) ||
         fail(ctx, "%s has %lld values, but %s has %lld levels", key, (long long)kind->weight_count,
              levels ? levels_key : own->name, (long long)(levels ? levels : own->quantity->levels));
}

bool plan_placement(struct context *ctx, const struct analysis *analysis, const struct kind *kind,
                    const double *greatest, struct placement *placement) {
  const struct source *source = kind->source;
  const struct observable *own = kind->observable;
  struct planning plan = {analysis, kind, greatest, host_of(analysis, kind), {0}, placement};
  const struct variable *variable = plan.host ? level_source(plan.host->quantity) : NULL;
  if (variable) plan.axis = variable->axis;
  *placement = (struct placement){
      .needs_level = own && !kind->has_predictions && own->quantity->levels > 1 && !kind->weight_count,
      .height = {1, 0}};
  if (own && kind->weight_levels) require_vertical(own, analysis->axis);
  placement->at_surface =
      analysis->surface &&
      (kind->at_surface || (own && own->quantity->levels == 1 && !own->verticals[ON_LEVELS].levels));
  placement->lies_flat = placement->at_surface || kind->at_surface;
  if (source->format == ARGO && own && plan.host != own)
    return fail(ctx, "%s has no levels, so it cannot predict a profile", own->name);
  if (own && own->quantity->by_site &&
      !find_conversion(ctx, stated_units(kind->units[OBS_HEIGHT]), "m", &placement->height))
    return fail(ctx, "the height: %s", ctx->message);
  if (source->has_vertical[ON_LEVELS] && !add_level(ctx, &plan)) return false;
  for (int v = 0; v < VERTICALS; v++) { /* that of the localization first */
    enum vertical measure = v == 0 ? analysis->axis : v == (int)analysis->axis ? ON_LEVELS : (enum vertical)v;
    if (measure == ON_LEVELS || !source->has_vertical[measure] || (placement->at_surface && measure == HEIGHT))
      continue;
    if (!add_measure(ctx, &plan, measure)) return false;
  }
  bool matters = analysis->vertical || (plan.host && plan.host == own);
  placement->needs_way = matters && !placement->at_surface && !kind->at_surface && plan.host &&
                         (analysis->own_levels || source->format == DART);
  if (placement->at_surface) require_quantity(analysis->surface);
  for (const struct way *way = placement->ways; way < placement->ways + placement->way_count && plan.host; way++) {
    if (way->to == ON_LEVELS && placement->needs_level && variable && !check_axis(ctx, variable)) return false;
    require_vertical(plan.host, way->to);
    if (way->to != analysis->axis) require_quantity(plan.host->verticals[analysis->axis].levels);
  }
  if (placement->needs_level && !has(&plan, ON_LEVELS) && placement->way_count && placement->ways[0].to == ON_LEVELS)
    placement->way_count = 0;
  return !placement->needs_level || placement->way_count || source->format == DART || fail_without_way(ctx, &plan);
}

bool place_observation(struct context *ctx, const struct placement *placement, struct observation *observation) {
  double *numbers = observation->numbers, level = NAN;
  bool unusable = placement->needs_level;
  for (int v = 0; v < VERTICALS; v++) unusable |= placement->needs_way && !isnan(numbers[OBS_LEVEL + v]);
  observation->vertical = placement->at_surface ? AT_SURFACE : ON_LEVELS;
  for (const struct way *way = placement->ways; way < placement->ways + placement->way_count && isnan(level); way++) {
    level = numbers[way->from] * way->conversion.scale + way->conversion.offset;
    if (isinf(level) && !observation->flag)
      return fail(ctx, "the %s is infinite, or not plainly a number", vertical_name(way->from - OBS_LEVEL));
    if (way->then == MAGNITUDE) level = fabs(level);
    if (way->then == WATER_PRESSURE) level = depth_at_pressure(level, numbers[OBS_Y]);
    if (!isnan(level)) observation->vertical = (int8_t)way->to;
  }
  double stated = level;
  for (int v = 0; v < VERTICALS && isnan(stated) && !placement->lies_flat; v++) stated = numbers[OBS_LEVEL + v];
  numbers[OBS_LEVEL] = level, numbers[OBS_STATED_LEVEL] = stated, numbers[OBS_SITE_LEVEL] = NAN;
  numbers[OBS_HEIGHT] *= placement->height.scale;
  if (isnan(level) && unusable && !observation->flag) observation->flag = FLAG_NO_LEVEL;
  return true;
}
