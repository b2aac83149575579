/* What the gain form and a static ensemble need: the levels, the static members, and the augmented members'
 * predictions. */
#include <math.h>
#include <string.h>

#include "analysis.h"
#include "observations/files.h"
#include "soundness.h"
#include "state/values/column.h"
#include "state/values/others.h"

static bool is_hybrid(struct context *ctx, const kairos_parameters *settings) {
  return setting_text(ctx, settings, "Static/Files") &&
         setting_number(settings, "Static/Weight", setting_number(settings, "Inflation/Additive", 0) > 0 ? 0 : 1) > 0;
}

/* The augmented members are predicted at the analysed time, one observation at a time. */
static bool check_predictable(struct context *ctx, const struct analysis *analysis, bool hybrid) {
  const char *method = hybrid ? "Static/Files" : "Localization/Vertical Space: Model";
  if (!setting_is(ctx, analysis->settings, "Observations/Time Matching", "Analysis"))
    return fail(ctx, "%s cannot be combined with Observations/Time Matching", method);
  for (int32_t k = 0; k < analysis->table.kind_count; k++) {
    const struct kind *kind = &analysis->table.kinds[k];
    const char *merging = type_key(ctx, kind->type, "Superobservation");
    if (setting_number(analysis->settings, merging, 0) > 0)
      return fail(ctx, "%s cannot be combined with %s", method, merging);
    if (kind->has_predictions && (hybrid || !kind->source->modes))
      return fail(ctx, "%s brings its own predictions, but not those of the further members that %s needs",
                  kind->source->path, method);
  }
  return true;
}

bool settle_augmentation(struct context *ctx, struct analysis *analysis) {
  const kairos_parameters *settings = analysis->settings;
  bool hybrid = is_hybrid(ctx, settings);
  analysis->gain_form = setting_is(ctx, settings, "Localization/Vertical Space", "Model");
  analysis->augmented = hybrid || analysis->gain_form;
  analysis->vertical &= !analysis->gain_form;
  analysis->site_points &= !analysis->augmented;
  bool needed =
      setting_number(settings, "Static/Weight", 0) > 0 || setting_number(settings, "Inflation/Additive", 0) > 0;
  if (needed && !setting_text(ctx, settings, "Static/Files"))
    return fail(ctx, "Static/Weight and Inflation/Additive need Static/Files");
  return !analysis->augmented || check_predictable(ctx, analysis, hybrid);
}

/* ---- Levels ---- */

/* Over all ranks' cells. Whole numbers add up alike on any ranks. */
static void average_levels(struct context *ctx, const struct field *field, double *means) {
  int64_t(*sums)[2] = allocate(ctx, field->levels, sizeof *sums);
  double greatest = 1e-300;
  for (int64_t i = 0; i < field->levels * field->count; i++) greatest = fmax(greatest, fabs(field_value(field, i)));
  greatest_over_ranks(ctx, &greatest, 1);
  double scale = isfinite(greatest) ? ldexp(1, 30 - ilogb(greatest)) : NAN;
  for (int64_t i = 0; i < field->levels * field->count; i++) {
    double value = field_value(field, i) * scale;
    if (!isnan(value)) sums[i / field->count][0] += llround(value), sums[i / field->count][1]++;
  }
  sum_over_ranks(ctx, *sums, 2 * field->levels);
  for (int64_t k = 0; k < field->levels; k++)
    means[k] = sums[k][1] ? (double)sums[k][0] / (double)sums[k][1] / scale : NAN;
}

static void find_mean_levels(struct context *ctx, struct analysis *analysis, const struct state *state,
                             double *levels) {
  struct scope *scope = &analysis->ensemble.scope;
  const struct quantity *quantity = state->levels;
  int64_t count = state->variable->state.levels;
  if (quantity && quantity->by_cell) {
    struct field field =
        evaluate_field(ctx, scope, quantity, state->variable->grid, quantity->levels, true, KAIROS_DOUBLE);
    average_levels(ctx, &field, levels);
    release(field.data);
  } else if (quantity) {
    struct column column = new_column(ctx, scope, true);
    move_column(scope, &column, state->variable->grid, state->variable->grid->inner_cell);
    memcpy(levels, levels_of(quantity, &column), quantity->levels * sizeof *levels);
  }
  for (int64_t k = quantity ? quantity->levels : 0; k < count; k++)
    levels[k] = quantity ? levels[k % quantity->levels] : NAN;
}

/* What has no level takes the one that is nearest to the surface. */
bool set_levels(struct context *ctx, struct analysis *analysis) {
  if (!analysis->gain_form) return true;
  int64_t count = 0;
  for (int64_t s = 0; s < analysis->state_count; s++) count += analysis->states[s].variable->state.levels;
  double *levels = allocate(ctx, count, sizeof *levels), surface = NAN;
  for (int64_t s = 0, dof = 0; s < analysis->state_count; dof += analysis->states[s++].variable->state.levels)
    find_mean_levels(ctx, analysis, &analysis->states[s], levels + dof);
  const struct variable *source = analysis->reference ? level_source(analysis->reference->quantity) : NULL;
  bool pressure =
      analysis->axis == PRESSURE || (analysis->axis == ON_LEVELS && source && source->axis.measures == PRESSURE);
  for (int64_t dof = 0; dof < count; dof++)
    if (isnan(surface) || (pressure ? levels[dof] > surface : fabs(levels[dof]) < fabs(surface))) surface = levels[dof];
  for (int64_t dof = 0; dof < count; dof++)
    levels[dof] = !isnan(levels[dof]) ? levels[dof] : isnan(surface) ? 1 : surface;
  return WITH_FILTER(ctx, kairos_set_levels(analysis->filter, count, levels));
}

/* ---- Members ---- */

static struct variable **variables_of(struct context *ctx, const struct analysis *analysis) {
  struct variable **variables = allocate(ctx, analysis->state_count, sizeof(struct variable *));
  for (int64_t s = 0; s < analysis->state_count; s++) variables[s] = analysis->states[s].variable;
  return variables;
}

bool set_static_ensemble(struct context *ctx, const struct analysis *analysis) {
  if (!setting_text(ctx, analysis->settings, "Static/Files")) return true;
  struct ensemble *statics = allocate(ctx, 1, sizeof *statics);
  kairos_fields **fields;
  if (!read_other_ensemble(ctx, &analysis->ensemble, &analysis->config->static_files, analysis->state_count,
                           variables_of(ctx, analysis), statics))
    return false;
  if (statics->members < 2)
    return fail(ctx, "Static/Files has one member, and needs more; set Static/Member Dimension");
  for (int64_t v = 0; v < statics->analysed_count; v++) {
    statics->variables[v]->physics = analysis->states[v].variable->physics;
    struct extremes *extremes = find_extremes(ctx, &statics->variables[v]->state, NULL);
    if (!check_members(ctx, analysis->settings, statics->variables[v], extremes)) return false;
    release(extremes);
  }
  if (!wrap_variables(ctx, analysis, analysis->state_count, statics->variables, &fields) ||
      !WITH_FILTER(ctx, kairos_set_static_ensemble(analysis->filter, statics->members, *fields)))
    return false;
  for (int64_t v = 0; v < statics->variable_count; v++) release(statics->variables[v]->state.data);
  return true;
}

/* A site needs a prediction from every member, so those from `first` on must be states too. */
static void repeat_last_member(const struct field *field, int64_t first) {
  int64_t size = field->levels * field->count;
  for (int64_t i = first * size; i < field->members * size; i++)
    set_field_value(field, i, field_value(field, i - size));
}

/* The augmented members take the forecast's place for a while, as many at a time as it has. */
static bool interpolate_augmented(struct context *ctx, struct analysis *analysis, struct predictor *predictor,
                                  int64_t count, double *predicted) {
  int64_t members = analysis->ensemble.members, sites = analysis->sites.count;
  struct variable **own = variables_of(ctx, analysis), **kept = variables_of(ctx, analysis);
  kairos_fields **forecast;
  for (int64_t s = 0; s < analysis->state_count; s++) {
    *(kept[s] = allocate(ctx, 1, sizeof **kept)) = *own[s];
    own[s]->state.data = new_field(ctx, own[s]->grid, members, own[s]->state.levels, own[s]->state.element).data;
  }
  kairos_fields **augmented;
  bool ok = wrap_variables(ctx, analysis, analysis->state_count, kept, &forecast) &&
            wrap_variables(ctx, analysis, analysis->state_count, own, &augmented);
  for (int64_t first = 0; ok && first < count; first += members) {
    show_progress(ctx, first, count);
    ok = WITH_FILTER(
        ctx, kairos_augment(analysis->filter, members, *forecast, first, smaller(members, count - first), *augmented));
    for (int64_t s = 0; ok && s < analysis->state_count; s++) repeat_last_member(&own[s]->state, count - first);
    if (ok) update_halos(ctx, &analysis->ensemble);
    if (ok) predict_sites(predictor, analysis->sites.observations, sites, false, predicted + first * sites);
  }
  for (int64_t s = 0; s < analysis->state_count; s++)
    release(own[s]->state.data), own[s]->state.data = kept[s]->state.data;
  if (ok) update_halos(ctx, &analysis->ensemble);
  return ok;
}

/* A mode of the other sign mirrors its members about the mean, and only their anomalies count. */
static bool read_modulated(struct context *ctx, const struct analysis *analysis, const struct source *source,
                           int64_t modes, double *predicted) {
  const struct sites *sites = &analysis->sites;
  int64_t members = analysis->ensemble.members, count;
  const double *signs = setting_numbers(ctx, analysis->settings, "Observations/Mode Signs", &count);
  if (source->modes != modes)
    return fail(ctx,
                "%s has the predictions of %lld vertical modes for %s, in groups hofxm0_MODE_MEMBER, but the analysis "
                "has %lld; set Localization/Vertical Modes",
                source->path, (long long)source->modes, source->name, (long long)modes);
  for (int64_t mode = 0; mode < count; mode++) count = fabs(signs[mode]) == 1 ? count : 0;
  if (count != modes)
    return fail(ctx,
                "%s does not say which sign each of its %lld vertical modes has; list 1 or -1 for each in "
                "Observations/Mode Signs",
                source->path, (long long)modes);
  double *values = allocate(ctx, source->count, sizeof *values);
  for (int64_t column = 0; column < modes * members; column++) {
    if (!read_modulated_predictions(ctx, source, column / members, column % members, values)) return false;
    for (int64_t i = 0; i < sites->count; i++)
      if (kind_of(analysis, &sites->observations[i])->source == source)
        predicted[column * sites->count + i] =
            signs[column / members] * values[sites->observations[i].id - source->first];
  }
  release(values);
  return true;
}

bool predict_augmented(struct context *ctx, struct analysis *analysis, struct predictor *predictor) {
  int64_t members = analysis->ensemble.members, count = 0;
  if (!analysis->augmented) return true;
  if (!WITH_FILTER(ctx, kairos_get_augmented_count(analysis->filter, members, &count))) return false;
  double *predicted = allocate(ctx, (count + members) * analysis->sites.count, sizeof *predicted);
  bool ok = !analysis->interpolates || interpolate_augmented(ctx, analysis, predictor, count, predicted);
  const struct source *last = NULL;
  for (const struct kind *kind = analysis->table.kinds; ok && kind < analysis->table.kinds + analysis->table.kind_count;
       kind++)
    if (kind->has_predictions && kind->source != last)
      ok = agree(ctx, read_modulated(ctx, analysis, last = kind->source, count / members, predicted));
  ok = ok &&
       WITH_FILTER(ctx, kairos_set_augmented_predictions(analysis->filter, count, predicted, analysis->sites.count));
  release(predicted);
  return ok;
}
