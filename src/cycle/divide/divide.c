/* The steps of dividing the work. */
#include "divide/divide.h"

#include "observations/metadata.h"
#include "support/paths.h"
#include "support/ranks.h"

/* The file system that takes the results has room for an ensemble, which a node's own /tmp seldom has. */
static const char *scratch_folder(struct context *ctx, const char *results_folder) {
  const char *folder = parent_of(ctx, results_folder);
  while (!is_folder(ctx, folder)) folder = parent_of(ctx, folder);
  return folder;
}

bool divide_work(struct context *ctx, const struct description *description, const struct table *table,
                 struct records records, const char *results_folder, struct work *work) {
  const struct ensemble *ensemble = description->ensemble;
  struct division *division = allocate(ctx, 1, sizeof *division);
  *division = (struct division){ctx->rank, ctx->ranks, ensemble->grid_count, ensemble->grids};
  division->starts = allocate(ctx, ensemble->grid_count * (ctx->ranks + 1), sizeof *division->starts);
  work->division = division;

  struct workload workload = cut_shares(ctx, description, records, division);
  if (!plan_memory(ctx, description, division, records, workload, work->memory)) return false;
  division->pieces = work->memory->pieces;
  if (work->memory->uses_scratch &&
      !agree(ctx, open_scratch(ctx, scratch_folder(ctx, results_folder), &division->scratch)))
    return false;

  work->sites = send_observations(ctx, description, division, records, table->predictions);
  struct records placed = work->sites.placed;
  if (description->matches.reads_columns)
    work->sites.metadata =
        (struct site_metadata){table->metadata->count, fetch_metadata_numbers(ctx, table, placed.items, placed.count)};
  return true;
}
