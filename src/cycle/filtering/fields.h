/* Pieces of the states, as the fields that a filter takes. */
#ifndef KAIROS_FILTERING_FIELDS_H
#define KAIROS_FILTERING_FIELDS_H

#include "filtering/filter.h"

/* The context destroys the handle, unless `close_fields` has. */
struct fields {
  kairos_fields *handle;
  int64_t count;
  const struct store **stores; /* by state */
  struct field *pieces;
};

/* Collective: opens a piece of `count` stores, which belong to the first states. `first_points` says for each set of
 * points where its piece begins among the filter's points. Without it the fields have no points at all. */
bool open_fields(struct context *ctx, const struct description *description, int64_t count,
                 const struct store *const *stores, int64_t piece, const int64_t *first_points, struct fields **fields);
/* Collective: the same for the global parameters, on a filter's only point. `stores` are by variable. */
bool open_parameter_fields(struct context *ctx, const struct ensemble *ensemble, const struct store *const *stores,
                           struct fields **fields);
void save_fields(struct context *ctx, const struct fields *fields);
void close_fields(struct fields *fields);

/* Picks the stores of the states from an array that is indexed by the variables. */
const struct store **stores_of_states(struct context *ctx, const struct description *description,
                                      const struct store *const *by_variable);

/* Collective: a filter without points, which has the static members' number if there are any. */
bool open_pointless_filter(struct context *ctx, const struct description *description, const struct forecast *forecast,
                           const kairos_parameters *settings, const struct observed *observed, struct filter **filter);

#endif
