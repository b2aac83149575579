/* The observations' impacts on the square error of a later forecast's mean. */
#include <math.h>

#include "analysis.h"
#include "state/values/others.h"

static const char *const keys[] = {"Verification Files", "Reference Files", "Forecast Files"};

static void add_mean(const struct field *members, double factor, const struct field *sum) {
  int64_t size = members->levels * members->count;
  double *values = sum->data;
  for (int64_t i = 0; i < members->members * size; i++)
    values[i % size] += factor / (double)members->members * field_value(members, i);
}

/* The cells of a longitude-latitude grid count by their area, and others alike. */
static void weigh(struct context *ctx, const struct analysis *analysis, const struct variable *variable,
                  const struct field *sum) {
  const struct grid *grid = variable->grid;
  double weight = setting_number(analysis->settings, variable_key(ctx, variable->name, "Impact Weight"), 1),
         position[2] = {0, 0};
  for (int64_t i = 0; i < sum->levels * sum->count; i++) {
    if (grid->sphere && grid->kind == REGULAR) cell_position(grid, sum->first + i % sum->count, position);
    bool masked = isnan(field_value(&variable->state, i));
    set_field_value(sum, i, masked ? NAN : weight * cos(position[1] * M_PI / 180) * field_value(sum, i));
  }
}

bool wants_impacts(struct context *ctx, const kairos_parameters *settings) {
  for (int k = 0; k < LENGTH(keys); k++)
    if (setting_text(ctx, settings, format(ctx, "Impact/%s", keys[k]))) return true;
  return false;
}

bool find_impacts(struct context *ctx, struct analysis *analysis, const double *values, const double *variances) {
  const struct ensemble *ensemble = &analysis->ensemble;
  int64_t count = ensemble->analysed_count;
  struct ensemble *other = allocate(ctx, 1, sizeof *other);
  struct variable **sums = allocate(ctx, count, sizeof(struct variable *));
  for (int64_t v = 0; v < count; v++)
    (sums[v] = allocate(ctx, 1, sizeof **sums))->state =
        new_field(ctx, ensemble->variables[v]->grid, 1, ensemble->variables[v]->state.levels, KAIROS_DOUBLE);
  for (int k = 0; k < LENGTH(keys); k++) {
    for (int64_t v = 0; k > 0 && v < count; v++) release(other->variables[v]->state.data);
    if (!read_other_ensemble(ctx, ensemble,
                             k == 0   ? &analysis->config->impact.verification
                             : k == 1 ? &analysis->config->impact.reference
                                      : &analysis->config->impact.forecast,
                             count, ensemble->variables, other))
      return false;
    for (int64_t v = 0; v < count; v++) add_mean(&other->variables[v]->state, k == 0 ? -2 : 1, &sums[v]->state);
  }
  if (other->members != ensemble->members)
    return fail(ctx, "Impact/Forecast Files has %lld members, but the ensemble has %lld", (long long)other->members,
                (long long)ensemble->members);
  for (int64_t v = 0; v < count; v++) weigh(ctx, analysis, ensemble->variables[v], &sums[v]->state);
  kairos_fields **forecast, **sensitivity;
  analysis->sites.impacts = allocate(ctx, analysis->sites.count + 1, sizeof(double));
  bool ok = wrap_variables(ctx, analysis, count, other->variables, &forecast) &&
            wrap_variables(ctx, analysis, count, sums, &sensitivity) &&
            WITH_FILTER(ctx, kairos_impacts(analysis->filter, ensemble->members, *forecast, *sensitivity, NULL, 0,
                                            values, variances, analysis->sites.impacts));
  for (int64_t v = 0; v < count; v++) release(other->variables[v]->state.data), release(sums[v]->state.data);
  return ok;
}
