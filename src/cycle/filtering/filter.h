/* A filter of kairos.h, set up for a cycle. Each piece of the state gets a fresh one, with the piece's points and all
 * the observations. One without points only compares the observations with the forecast. All calls are collective. */
#ifndef KAIROS_FILTERING_FILTER_H
#define KAIROS_FILTERING_FILTER_H

#include "forecast/forecast.h"
#include "match/records.h"

/* The observations as a filter gets them. */
struct observed {
  struct records sites;
  const bool *counts; /* for each site whether the filter gets its value; NULL if it gets all */

  const struct block *rows; /* of predictions: [site][column] */
  int64_t columns;          /* the members, and any augmented ones */
};

/* The value that the predictions are compared with. */
static inline double corrected_value(const struct observation *site) {
  return site->numbers[OBS_VALUE] - site->numbers[OBS_BIAS];
}

struct filter {
  kairos_filter *handle;
  const struct description *description;
  const struct forecast *forecast;
  const struct observed *observed;
  double *values, *variances;
  const struct block *rows; /* that the predictor hands out, with `columns` in each */
  int64_t columns;
  int64_t wanted_columns; /* It hands out only the first so many. */
  double *buffer;
};

/* `coordinates` are those of the points, as put_position writes them. */
bool open_filter(struct context *ctx, const struct description *description, const struct forecast *forecast,
                 const kairos_parameters *settings, int64_t point_count, const double *coordinates,
                 const struct observed *observed, struct filter **filter);
void close_filter(struct filter *filter);

int filter_axes(const struct description *description);
/* Returns where the next position goes. */
double *put_position(const struct description *description, double *end, const double position[2], double level);

bool run_filter(struct context *ctx, const struct filter *filter, const kairos_fields *fields);
/* `rows` are [site][member]. */
bool give_analysis_predictions(struct context *ctx, struct filter *filter, const struct block *rows);

#endif
