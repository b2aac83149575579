/* Recentres each piece with a filter that has its points and no observations, since the filter knows the bounds. */
#include "update/recenter.h"

#include "filtering/fields.h"
#include "support/ranks.h"
#include "update/points.h"

static bool recenter_piece(struct context *ctx, const struct description *description, const struct forecast *forecast,
                           const struct store *const *center_stores, int64_t piece) {
  const struct ensemble *ensemble = description->ensemble;
  struct observed nothing = {.columns = ensemble->members};
  struct points points = list_points(ctx, description, forecast, piece, nothing.sites);
  struct filter *filter;
  if (!open_filter(ctx, description, forecast, forecast->settings.analysis, points.count, points.coordinates, &nothing,
                   &filter))
    return false;

  struct fields *members;
  struct fields *centers;
  int64_t count = field_count(ensemble);
  if (!open_fields(ctx, description, count, forecast->values.stores, piece, points.firsts, &members)) return false;
  if (!open_fields(ctx, description, count, center_stores, piece, points.firsts, &centers)) return false;
  if (!WITH_FILTER(ctx, kairos_recenter(filter->handle, ensemble->members, members->handle, centers->handle)))
    return false;

  save_fields(ctx, members);
  close_fields(centers);
  close_fields(members);
  close_filter(filter);
  release_points(&points);
  return true;
}

bool recenter(struct context *ctx, const struct description *description, const struct forecast *forecast) {
  int64_t count = field_count(description->ensemble);
  const struct store **centers = allocate(ctx, count, sizeof(struct store *));
  for (int64_t v = 0; v < count; v++) centers[v] = forecast->variables[v].center;
  for (int64_t piece = 0; piece < forecast->values.division->pieces; piece++)
    if (!recenter_piece(ctx, description, forecast, centers, piece)) return false;
  return true;
}
