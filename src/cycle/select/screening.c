/* Runs a filter without points, and takes its flags and departures. */
#include "select/screening.h"

#include "filtering/correlations.h"
#include "filtering/fields.h"
#include "support/ranks.h"

bool screen(struct context *ctx, const struct description *description, const struct forecast *forecast,
            const struct observed *observed, struct screening screening, struct verdicts *verdicts) {
  const kairos_parameters *settings;
  struct filter *filter;
  if (!agree(ctx, settle_screening(ctx, description->config, &forecast->settings, screening, &settings))) return false;
  if (!open_pointless_filter(ctx, description, forecast, settings, observed, &filter)) return false;

  /* The correlations change no flag, but a dry run should refuse those that the analysis would. */
  if (!observed->counts && !give_error_correlations(ctx, filter)) return false;

  struct fields *fields;
  const struct store **stores = stores_of_states(ctx, description, forecast->values.stores);
  if (!open_fields(ctx, description, description->states.count, stores, 0, NULL, &fields)) return false;
  if (!run_filter(ctx, filter, fields->handle)) return false;

  verdicts->flags = allocate(ctx, observed->sites.count, sizeof *verdicts->flags);
  verdicts->departures = allocate(ctx, observed->sites.count, sizeof *verdicts->departures);
  bool ok = library_ok(ctx, kairos_get_flags(filter->handle, verdicts->flags)) &&
            library_ok(ctx, kairos_get_observation_diagnostic(filter->handle, KAIROS_FORECAST_DEPARTURE,
                                                              verdicts->departures));
  close_fields(fields);
  close_filter(filter);
  return agree(ctx, ok);
}

void release_verdicts(struct verdicts verdicts) {
  release(verdicts.flags);
  release(verdicts.departures);
}
