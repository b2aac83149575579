/* Gives a filter its points and its observations, and runs it. */
#include "filtering/filter.h"

#include <math.h>

#include "support/calendar.h"
#include "support/ranks.h"

enum { BUFFERED_ROWS = 64 };

int filter_axes(const struct description *description) {
  return main_grid(description)->axes + description->vertical.localizes;
}

double *put_position(const struct description *description, double *end, const double position[2], double level) {
  for (int axis = 0; axis < main_grid(description)->axes; axis++) *end++ = position[axis];
  if (description->vertical.localizes) *end++ = level;
  return end;
}

/* ---- The observations ---- */

static bool give_positions(struct context *ctx, const struct filter *filter) {
  struct records sites = filter->observed->sites;
  double *coordinates = allocate(ctx, sites.count * filter_axes(filter->description), sizeof *coordinates);
  double *end = coordinates;
  for (int64_t i = 0; i < sites.count; i++)
    end = put_position(filter->description, end, sites.items[i].numbers, sites.items[i].numbers[OBS_SITE_LEVEL]);
  bool ok = WITH_FILTER(ctx, kairos_set_observation_sites(filter->handle, sites.count, coordinates));
  release(coordinates);
  return ok;
}

static bool give_labels(struct context *ctx, const struct filter *filter) {
  struct records sites = filter->observed->sites;
  struct names names = filter->description->matches.types.names;
  int64_t *ids = allocate(ctx, sites.count, sizeof *ids);
  int32_t *types = allocate(ctx, sites.count, sizeof *types);
  for (int64_t i = 0; i < sites.count; i++) {
    ids[i] = number_of(filter->description, &sites.items[i]);
    types[i] = match_of(filter->description, &sites.items[i])->type;
  }

  bool ok = WITH_FILTER(ctx, kairos_set_observation_ids(filter->handle, ids));
  if (ok && names.count)
    ok = WITH_FILTER(ctx, kairos_set_observation_types(filter->handle, (int32_t)names.count, names.items, types));
  release(ids);
  release(types);
  return ok;
}

static bool give_times(struct context *ctx, const struct filter *filter) {
  struct records sites = filter->observed->sites;
  if (!filter->description->config->localization.has_time_cutoff) return true;
  double *hours = allocate(ctx, sites.count, sizeof *hours);
  for (int64_t i = 0; i < sites.count; i++) {
    double time = sites.items[i].numbers[OBS_TIME];
    hours[i] = isnan(time) ? 0 : (time - filter->description->time) / HOUR;
  }
  bool ok = WITH_FILTER(ctx, kairos_set_observation_times(filter->handle, hours));
  release(hours);
  return ok;
}

static void list_values(struct context *ctx, struct filter *filter) {
  const struct observed *observed = filter->observed;
  filter->values = allocate(ctx, observed->sites.count, sizeof(double));
  filter->variances = allocate(ctx, observed->sites.count, sizeof(double));
  for (int64_t i = 0; i < observed->sites.count; i++) {
    const struct observation *site = &observed->sites.items[i];
    filter->values[i] = !observed->counts || observed->counts[i] ? corrected_value(site) : NAN;
    filter->variances[i] = site->numbers[OBS_ERROR] * site->numbers[OBS_ERROR];
  }
}

/* A kairos_predictor. It transposes a few rows at a time, so that each column's values are written side by side. */
static int hand_out_predictions(void *context, int64_t first, int64_t count, double *predicted) {
  const struct filter *filter = context;
  int64_t row_bytes = filter->columns * (int64_t)sizeof(double);
  for (int64_t done = 0; done < count; done += BUFFERED_ROWS) {
    int64_t together = smaller(BUFFERED_ROWS, count - done);
    const double *rows = view_block(filter->rows, (first + done) * row_bytes, together * row_bytes, filter->buffer);
    for (int64_t column = 0; column < filter->wanted_columns; column++)
      for (int64_t i = 0; i < together; i++) predicted[column * count + done + i] = rows[i * filter->columns + column];
  }
  return 0;
}

/* A kairos_progress. */
static int pass_on_progress(void *ctx, int64_t done, int64_t total) { return !tell_progress(ctx, done, total); }

/* ---- The filter ---- */

static void destroy_filter(void *what) { kairos_destroy(&((struct filter *)what)->handle); }

bool open_filter(struct context *ctx, const struct description *description, const struct forecast *forecast,
                 const kairos_parameters *settings, int64_t point_count, const double *coordinates,
                 const struct observed *observed, struct filter **result) {
  struct filter *filter = allocate(ctx, 1, sizeof *filter);
  *filter = (struct filter){NULL,
                            description,
                            forecast,
                            observed,
                            .rows = observed->rows,
                            .columns = observed->columns,
                            .wanted_columns = observed->columns};
  filter->buffer = allocate(ctx, BUFFERED_ROWS * observed->columns, sizeof(double));
  list_values(ctx, filter);
  close_later(ctx, destroy_filter, filter);
  *result = filter;

  int axes = filter_axes(description);
  struct numbers levels = forecast->filter_levels;
  if (!WITH_FILTER(ctx, kairos_create_from_parameters(ctx->comm, settings, &filter->handle))) return false;
  if (!WITH_FILTER(ctx, kairos_set_points(filter->handle, point_count, 1, axes, coordinates))) return false;
  if (!WITH_FILTER(ctx, kairos_set_piece(filter->handle, forecast->seed))) return false;
  if (!give_positions(ctx, filter) || !give_labels(ctx, filter) || !give_times(ctx, filter)) return false;
  if (levels.count && !WITH_FILTER(ctx, kairos_set_levels(filter->handle, levels.count, levels.items))) return false;

  if (!WITH_FILTER(ctx, kairos_set_predictor(filter->handle, hand_out_predictions, filter))) return false;
  return WITH_FILTER(ctx, kairos_set_progress(filter->handle, pass_on_progress, ctx));
}

void close_filter(struct filter *filter) {
  destroy_filter(filter);
  release(filter->values);
  release(filter->variances);
  release(filter->buffer);
}

/* Adds the file and the place to a message of the filter's about an observation. Returns false. */
static bool locate_failure(struct context *ctx, const struct filter *filter) {
  struct records sites = filter->observed->sites;
  int64_t id = 0;
  if (!kairos_last_error_observation(&id)) return false;
  place_failure(ctx, INT32_MAX);
  for (int64_t i = 0; i < sites.count; i++)
    if (number_of(filter->description, &sites.items[i]) == id)
      fail_on_observation(ctx, filter->description, &sites.items[i]);
  return agree(ctx, false);
}

bool run_filter(struct context *ctx, const struct filter *filter, const kairos_fields *fields) {
  int64_t members = filter->description->ensemble->members;
  if (WITH_FILTER(ctx,
                  kairos_analyze_fields(filter->handle, members, fields, NULL, 0, filter->values, filter->variances)))
    return true;
  return locate_failure(ctx, filter);
}

bool give_analysis_predictions(struct context *ctx, struct filter *filter, const struct block *rows) {
  filter->rows = rows;
  filter->columns = filter->description->ensemble->members;
  filter->wanted_columns = filter->columns;
  return WITH_FILTER(ctx, kairos_set_analysis_predictions(filter->handle, NULL, 0));
}
