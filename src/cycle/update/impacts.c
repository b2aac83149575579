/* Reads the later forecasts, and has each piece's filter find its share of the impacts. */
#include "update/impacts.h"

#include <math.h>

#include "filtering/fields.h"
#include "state/values/others.h"
#include "support/ranks.h"

static void add_mean(struct context *ctx, const struct store *members, double factor, const struct store *sum) {
  for (int64_t piece = 0; piece < sum->pieces; piece++) {
    struct field from = open_piece(ctx, members, piece);
    struct field to = open_piece(ctx, sum, piece);
    double *sums = to.data;
    int64_t size = field_size(&to);
    for (int64_t member = 0; member < from.members; member++)
      for (int64_t i = 0; i < size; i++)
        sums[i] += factor / (double)from.members * field_value(&from, member * size + i);
    save_piece(ctx, sum, &to);
    close_piece(sum, &to);
    close_piece(members, &from);
  }
}

/* The cells of a longitude-latitude grid count by their area, and others alike. */
static double area_of(const struct grid *grid, int64_t cell) {
  double position[2] = {0, 0};
  if (grid->sphere && grid->kind == REGULAR) cell_position(grid, cell, position);
  return cos(position[1] * RADIANS_PER_DEGREE);
}

static void weigh(struct context *ctx, double weight, const struct store *forecast_mean, const struct store *sum) {
  for (int64_t piece = 0; piece < sum->pieces; piece++) {
    struct field mean = open_piece(ctx, forecast_mean, piece);
    struct field field = open_piece(ctx, sum, piece);
    double *sums = field.data;
    for (int64_t i = 0; i < field_size(&field); i++)
      sums[i] *= isnan(field_value(&mean, i)) ? NAN : weight * area_of(sum->grid, field.first + i % field.count);
    save_piece(ctx, sum, &field);
    close_piece(sum, &field);
    close_piece(forecast_mean, &mean);
  }
}

/* Adds a multiple of the files' mean to the sensitivity. The members go to `*kept`, unless that is NULL. */
static bool add_files(struct context *ctx, const struct ensemble *ensemble, const struct member_files *files,
                      double factor, const struct store *const *sums, const struct store ***kept) {
  const struct ensemble *other;
  const struct store **stores;
  if (!agree(ctx, open_other_ensemble(ctx, ensemble, files, field_count(ensemble), ensemble->variables, &other)))
    return false;
  if (kept && other->members != ensemble->members)
    return fail(ctx, "%s has %lld members, but the ensemble has %lld", files->key, (long long)other->members,
                (long long)ensemble->members);
  if (!read_other_ensemble(ctx, other, sums[0]->division, ensemble->variables, &stores)) return false;

  for (int64_t v = 0; v < field_count(ensemble); v++) {
    add_mean(ctx, stores[v], factor, sums[v]);
    if (!kept) release_store(stores[v]);
  }
  if (kept) *kept = stores;
  return true;
}

bool read_impact_inputs(struct context *ctx, const struct description *description, const struct forecast *forecast,
                        struct impact_inputs *inputs) {
  const struct ensemble *ensemble = description->ensemble;
  const struct impact_config *config = &description->config->impact;
  const struct store **sums = allocate(ctx, field_count(ensemble), sizeof(struct store *));
  for (int64_t v = 0; v < field_count(ensemble); v++) {
    const struct variable *variable = ensemble->variables[v];
    sums[v] = new_store(ctx, forecast->values.division, variable->grid, 1, state_levels(variable), KAIROS_DOUBLE);
  }
  inputs->sensitivity = sums;

  if (!add_files(ctx, ensemble, &config->verification, -2, sums, NULL)) return false;
  if (!add_files(ctx, ensemble, &config->reference, 1, sums, NULL)) return false;
  if (!add_files(ctx, ensemble, &config->forecast, 1, sums, &inputs->forecast)) return false;
  for (int64_t v = 0; v < field_count(ensemble); v++) {
    double weight = config_of_variable(description->config, ensemble->variables[v]->name)->impact_weight;
    weigh(ctx, weight, forecast->variables[v].mean, sums[v]);
  }
  return true;
}

bool add_impacts(struct context *ctx, const struct impact_inputs *inputs, const struct filter *filter, int64_t piece,
                 const int64_t *first_points, double *impacts) {
  const struct description *description = filter->description;
  int64_t count = field_count(description->ensemble);
  struct fields *forecast;
  struct fields *sensitivity;
  if (!open_fields(ctx, description, count, inputs->forecast, piece, first_points, &forecast)) return false;
  if (!open_fields(ctx, description, count, inputs->sensitivity, piece, first_points, &sensitivity)) return false;

  double *shares = allocate(ctx, filter->observed->sites.count + 1, sizeof *shares);
  if (!WITH_FILTER(ctx, kairos_impacts(filter->handle, description->ensemble->members, forecast->handle,
                                       sensitivity->handle, NULL, 0, filter->values, filter->variances, shares)))
    return false;
  for (int64_t i = 0; i < filter->observed->sites.count; i++) impacts[i] += shares[i];
  release(shares);
  close_fields(sensitivity);
  close_fields(forecast);
  return true;
}
