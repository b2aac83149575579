/* Reading variables from their files into stores. No call is collective unless it says so, or the variable is
 * split among the caller's ranks (handover.h). */
#ifndef KAIROS_READ_H
#define KAIROS_READ_H

#include "state/files/ensemble.h"
#include "state/values/store.h"

/* A store that fits a variable, on the cells of `grid`. */
const struct store *new_store_for(struct context *ctx, const struct division *division, const struct variable *variable,
                                  const struct grid *grid);

/* Collective: fills those of the variables' `stores` that are not NULL, with NaN where a value is missing, and checks
 * that the members agree in their units and coordinates. */
bool read_ensemble(struct context *ctx, const struct ensemble *ensemble, const struct store *const *stores);
/* Collective: the same from storages like the variables' own, such as those of another time. A variable whose storage
 * there is NULL is left out. */
bool read_ensemble_from(struct context *ctx, const struct ensemble *ensemble, struct storage *const *storages,
                        const struct store *const *stores);
/* Collective: subtracts the members in the files from those of the `stores` that are not NULL. The `storages` are as
 * above, or NULL for the variables' own. */
bool subtract_ensemble(struct context *ctx, const struct ensemble *ensemble, struct storage *const *storages,
                       const struct store *const *stores);

/* Reads one variable, without those checks. */
bool read_variable(struct context *ctx, const struct ensemble *ensemble, const struct variable *variable,
                   const struct store *store);

/* Makes a new store of the analysis less the members. Unlike `subtract_ensemble`, it takes a variable that is split. */
bool find_increments(struct context *ctx, const struct variable *variable, const struct store *analysis,
                     const struct store **increments);

/* From an array that has the store's shape. */
bool read_array(struct context *ctx, const struct array *array, const struct layout *layout, const struct store *store);

/* The variable's state in `Ensemble/Center Files`, which are `files`. */
bool read_center(struct context *ctx, const struct ensemble *ensemble, const struct division *division,
                 const struct file_list *files, const struct variable *variable, const struct store **center);

#endif
