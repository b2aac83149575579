/* Reads the files of observations, one after another. */
#include "read_observations.h"

#include <math.h>

#include "observations/files.h"

bool read_observations(struct context *ctx, const struct members *members, struct names paths, struct table *table) {
  const struct ensemble *ensemble = members->ensemble;
  begin_phase(ctx, "reading observations");
  *table = new_table(ctx, ensemble->config, ensemble->grids[0]->sphere, ensemble->members);
  table->checks_times |= !isnan(members->time);
  return read_observation_files(ctx, paths, table);
}

void release_records(struct table *table) {
  release(table->observations);
  release(table->predictions);
  table->observations = NULL;
  table->predictions = NULL;
  table->count = 0;
  table->prediction_count = 0;
}
