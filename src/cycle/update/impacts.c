/* Reads the later forecasts, and has each piece's filter find its share of the impacts. */
#include "update/impacts.h"

#include <math.h>

#include "describe/analysed_time.h"
#include "filtering/fields.h"
#include "state/files/times.h"
#include "state/values/others.h"
#include "support/ranks.h"

/* ---- The sensitivity ---- */

/* The mean leaves out the member `control`, unless that is negative. */
static void add_mean(struct context *ctx, const struct store *members, int64_t control, double factor,
                     const struct store *sum) {
  double share = factor / (double)(members->members - (control >= 0));
  for (int64_t piece = 0; piece < sum->pieces; piece++) {
    struct field from = open_piece(ctx, members, piece);
    struct field to = open_piece(ctx, sum, piece);
    double *sums = to.data;
    int64_t size = field_size(&to);
    for (int64_t member = 0; member < from.members; member++) {
      if (member == control) continue;
      for (int64_t i = 0; i < size; i++) sums[i] += share * field_value(&from, member * size + i);
    }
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

/* ---- The files ---- */

enum { VERIFICATION, REFERENCE, LATER_FORECAST, INPUTS };

struct input {
  const struct member_files *files;
  double factor; /* of its mean, in the sensitivity */
  const struct ensemble *ensemble;
  double time; /* NaN if the files state no date */
};

static bool open_input(struct context *ctx, const struct ensemble *ensemble, struct input *input) {
  if (!open_other_ensemble(ctx, ensemble, input->files, field_count(ensemble), ensemble->variables, &input->ensemble))
    return false;
  return find_analysed_time(ctx, input->ensemble, &input->time) || fail(ctx, "%s: %s", input->files->key, ctx->message);
}

static bool check_times(struct context *ctx, const struct input *inputs, double analysed_time) {
  for (const struct input *input = inputs; input < inputs + INPUTS; input++) {
    if (input->time < analysed_time)
      return fail(ctx, "%s are valid at %s, which is before the analysed time, %s", input->files->key,
                  time_text(ctx, input->time), time_text(ctx, analysed_time));

    for (const struct input *other = inputs; other < input; other++)
      if (fabs(input->time - other->time) > TIME_TOLERANCE)
        return fail(ctx,
                    "%s are valid at %s, but %s at %s; impacts compare states of one time, so give other files, or "
                    "set Impact/Time Index",
                    other->files->key, time_text(ctx, other->time), input->files->key, time_text(ctx, input->time));
  }
  return true;
}

static bool open_inputs(struct context *ctx, const struct description *description, struct input *inputs) {
  const struct ensemble *ensemble = description->ensemble;
  for (int i = 0; i < INPUTS; i++)
    if (!open_input(ctx, ensemble, &inputs[i])) return false;

  const struct input *later = &inputs[LATER_FORECAST];
  if (later->ensemble->members != ensemble->members)
    return fail(ctx, "%s has %lld members, but the ensemble has %lld", later->files->key,
                (long long)later->ensemble->members, (long long)ensemble->members);
  return check_times(ctx, inputs, description->time);
}

/* Adds the input's term to the sensitivity. Its members go to `*kept`, unless that is NULL. */
static bool add_input(struct context *ctx, const struct description *description, const struct input *input,
                      const struct store *const *sums, const struct store ***kept) {
  const struct ensemble *ensemble = description->ensemble;
  const struct store **stores;
  if (!read_other_ensemble(ctx, input->ensemble, sums[0]->division, ensemble->variables, &stores)) return false;

  /* Files with as many members as the ensemble have its control member too. */
  int64_t control = input->ensemble->members == ensemble->members ? description->control : -1;
  for (int64_t v = 0; v < field_count(ensemble); v++) {
    add_mean(ctx, stores[v], control, input->factor, sums[v]);
    if (!kept) release_store(stores[v]);
  }
  if (kept) *kept = stores;
  return true;
}

bool read_impact_inputs(struct context *ctx, const struct description *description, const struct forecast *forecast,
                        struct impact_inputs *result) {
  const struct ensemble *ensemble = description->ensemble;
  const struct impact_config *config = &description->config->impact;
  struct input inputs[INPUTS] = {[VERIFICATION] = {&config->verification, -2},
                                 [REFERENCE] = {&config->reference, 1},
                                 [LATER_FORECAST] = {&config->forecast, 1}};
  if (!agree(ctx, open_inputs(ctx, description, inputs))) return false;

  const struct store **sums = allocate(ctx, field_count(ensemble), sizeof(struct store *));
  for (int64_t v = 0; v < field_count(ensemble); v++) {
    const struct variable *variable = ensemble->variables[v];
    sums[v] = new_store(ctx, forecast->values.division, variable->grid, 1, state_levels(variable), KAIROS_DOUBLE);
  }
  result->sensitivity = sums;

  for (int i = 0; i < INPUTS; i++)
    if (!add_input(ctx, description, &inputs[i], sums, i == LATER_FORECAST ? &result->forecast : NULL)) return false;
  for (int64_t v = 0; v < field_count(ensemble); v++) {
    double weight = config_of_variable(description->config, ensemble->variables[v]->name)->impact_weight;
    weigh(ctx, weight, forecast->variables[v].mean, sums[v]);
  }
  return true;
}

/* ---- One piece ---- */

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
