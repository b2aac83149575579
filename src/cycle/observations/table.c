/* Starts a table of observations, and answers questions about its sources and kinds. */
#include "observations/table.h"

#include <math.h>

struct table new_table(struct context *ctx, const struct config *config, bool sphere, int64_t members) {
  (void)ctx;
  struct table table = {.config = config, .sphere = sphere, .members = members};
  table.needs_times = config->observations.has_window || config->localization.has_time_cutoff ||
                      config->observations.time_matching != AT_ANALYSED_TIME;
  for (int64_t t = 0; t < config->type_names.names.count; t++) {
    table.has_errors |= !isnan(config->types[t].error);
    table.needs_times |= config->types[t].reduction.hours > 0;
  }
  table.checks_times = table.needs_times;
  return table;
}

bool fail_at(struct context *ctx, const struct source *source, int64_t place) {
  record_failure(ctx, "%s, %s %lld: %s", source->path, source->place_name, (long long)place, ctx->message);
  place_failure(ctx, place);
  return false;
}

const char *format_name(const struct source *source) {
  static const char *const names[] = {[CSV] = "CSV",
                                      [IODA] = "IODA",
                                      [DART] = "DART obs_seq",
                                      [ARGO] = "Argo profiles",
                                      [GRIDDED] = "a gridded product"};
  return names[source->format];
}

bool has_number(const struct kind *kind, enum number number) {
  const struct source *source = kind->source;
  bool in_file = number == OBS_ELEVATION ? source->has_elevation : source->has_vertical[number - OBS_LEVEL];
  return in_file && (!source->mixes_verticals || kind->units[number]);
}
