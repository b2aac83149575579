/* Opens the members' files, and checks that they are the ensemble that the settings expect. */
#include "describe/members.h"

#include <math.h>

#include "describe/analysed_time.h"
#include "support/ranks.h"

static bool check_member_count(struct context *ctx, const struct ensemble *ensemble) {
  double expected = ensemble->config->ensemble.members;
  double least = ensemble->config->ensemble.least_members;
  double found = (double)ensemble->members;
  if (found < least)
    return fail(ctx, "Ensemble/Least Members is %.0f, but there are only %.0f, in %s", least, found,
                list_names(ctx, member_paths(ctx, ensemble->variables[0]->storage)));
  if (found >= least && found < expected) return true;
  if (isnan(expected) || expected == found) return true;
  return fail(ctx, "Ensemble/Members is %.0f, but there are %lld, in %s", expected, (long long)ensemble->members,
              list_names(ctx, member_paths(ctx, ensemble->variables[0]->storage)));
}

static bool find_medium(struct context *ctx, const struct ensemble *ensemble, bool *is_in_memory) {
  *is_in_memory = ensemble->variables[0]->storage->array->dataset->given != NULL;
  for (int64_t f = 0; f < ensemble->files.count; f++) {
    const struct dataset *dataset = ensemble->files.items[f].dataset;
    if ((dataset && dataset->given) != *is_in_memory)
      return fail(ctx, "Ensemble/Files names both files and data sets in memory");
  }
  return true;
}

static bool open_on_this_rank(struct context *ctx, const struct config *config, struct members *members) {
  struct ensemble *ensemble = allocate(ctx, 1, sizeof *ensemble);
  *ensemble = (struct ensemble){.config = config,
                                .source = config->ensemble.files,
                                .wanted = config->ensemble.variables,
                                .may_be_single = config->static_files.patterns.count > 0,
                                .takes_last_time = true};
  members->ensemble = ensemble;

  if (!open_ensemble(ctx, ensemble)) return false;
  if (!check_member_count(ctx, ensemble)) return false;
  if (!find_medium(ctx, ensemble, &members->are_in_memory)) return false;
  return find_analysed_time(ctx, ensemble, &members->time);
}

bool open_members(struct context *ctx, const struct config *config, struct members *members) {
  return agree(ctx, open_on_this_rank(ctx, config, members));
}
