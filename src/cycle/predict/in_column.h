/* The observation operator within one column: each member's value at a site's level, on that member's own levels. */
#ifndef KAIROS_PREDICT_IN_COLUMN_H
#define KAIROS_PREDICT_IN_COLUMN_H

#include "describe/describe.h"
#include "state/values/column.h"

struct column_operator {
  const struct description *description;
  struct column *column;
  const bool (*is_logarithmic)[VERTICALS]; /* by kind */
  double *layer;                           /* room for a value for each of the column's members */
};

/* The vertical coordinate on which a site is interpolated, or NULL. */
const struct vertical_coordinate *coordinate_of(const struct description *description, const struct observation *site);

/* Fills a value for each of the column's members, and returns whether the site lies within the column in all that are
 * not augmented. An augmented member in which it does not gets NaN. */
bool predict_in_column(const struct column_operator *op, const struct observation *site, double *values);

#endif
