/* Runs a global filter. Every rank holds all parameters, so each gives the filter one point, and gets the same result.
 */
#include "update/parameters.h"

#include "filtering/correlations.h"
#include "filtering/fields.h"
#include "support/ranks.h"

bool analyse_parameters(struct context *ctx, const struct description *description, const struct forecast *forecast,
                        const struct observed *observed) {
  if (!description->ensemble->parameter_count) return true;
  const kairos_parameters *settings;
  if (!agree(ctx, settle_parameters(ctx, description->config, &forecast->settings, &settings))) return false;

  /* It gets the same observations as the state, whose filter has flagged the outliers. */
  bool *is_used = allocate(ctx, observed->sites.count, sizeof *is_used);
  for (int64_t i = 0; i < observed->sites.count; i++) is_used[i] = observed->sites.items[i].flag == KAIROS_FLAG_USED;
  struct observed used = *observed;
  used.counts = is_used;

  struct forecast without_levels = *forecast;
  without_levels.filter_levels = (struct numbers){0};
  const double anywhere[3] = {0, 0, 0};
  struct filter *filter;
  if (!open_filter(ctx, description, &without_levels, settings, 1, anywhere, &used, &filter)) return false;
  filter->wanted_columns = description->ensemble->members;
  if (!give_error_correlations(ctx, filter)) return false;

  struct fields *fields;
  if (!open_parameter_fields(ctx, description->ensemble, forecast->values.stores, &fields)) return false;
  if (!run_filter(ctx, filter, fields->handle)) return false;
  save_fields(ctx, fields);
  close_fields(fields);
  close_filter(filter);
  release(is_used);
  return true;
}
