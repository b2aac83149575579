/* Sets one faulty member aside after another, and compares the rest again, until those are sound. */
#include "forecast/failures.h"

#include <math.h>

static void add_failure(struct context *ctx, int64_t members, struct fault fault, struct failures *failures) {
  if (!failures->places) {
    failures->items = allocate(ctx, members, sizeof *failures->items);
    failures->places = allocate(ctx, members, sizeof *failures->places);
  }
  if (failures->places[fault.member] < 0) return;
  failures->items[failures->count++] = fault;

  failures->places[fault.member] = -1;
  int64_t sound = 0;
  for (int64_t m = 0; m < members; m++)
    if (failures->places[m] >= 0) failures->places[m] = sound++;
}

static void add_lost_members(struct context *ctx, const struct ensemble *ensemble, const struct ensemble_file *file,
                             struct failures *failures) {
  for (int64_t v = 0; v < ensemble->variable_count; v++) {
    const struct storage *storage = ensemble->variables[v]->storage;
    for (int64_t m = 0; ensemble->variables[v]->members > 1 && m < ensemble->members; m++) {
      const struct array *const *tiles = storage->arrays + m / storage->slabs.extent[MEMBER] * storage->tile_count;
      for (int64_t t = 0; t < storage->tile_count; t++)
        if (tiles[t]->dataset == file->dataset)
          add_failure(ctx, ensemble->members, (struct fault){m, file->loss}, failures);
    }
  }
}

/* `all` has the extremes of all members, as [level][member]. */
static bool are_others_sound(struct context *ctx, const struct variable *variable, const struct extremes *all,
                             enum rigor rigor, const struct failures *failures, struct fault *fault) {
  struct variable others = *variable;
  others.members -= failures->count;
  others.member_places = failures->places;

  struct extremes *extremes = allocate(ctx, state_levels(variable) * others.members, sizeof *extremes);
  int64_t count = 0;
  for (int64_t i = 0; i < state_levels(variable) * variable->members; i++)
    if (!failures->places || failures->places[i % variable->members] >= 0) extremes[count++] = all[i];
  bool are_sound = are_members_sound(ctx, &others, extremes, rigor, fault);
  release(extremes);
  return are_sound;
}

static bool are_enough_left(const struct description *description, const struct failures *failures) {
  return (double)(description->ensemble->members - failures->count) >= description->config->ensemble.least_members;
}

static bool check_failures(struct context *ctx, const struct description *description,
                           const struct failures *failures) {
  const char *texts = "";
  for (int64_t f = 0; f < failures->count; f++) {
    const struct fault *fault = &failures->items[f];
    if (fault->member == description->control)
      return fail(ctx, "%s; the control member cannot be left out", fault->text);
    texts = format(ctx, "%s%s%s", texts, f ? "; " : "", fault->text);
  }
  return are_enough_left(description, failures) ||
         fail(ctx, "Ensemble/Least Members is %.0f, but %lld of the %lld members have failed: %s",
              description->config->ensemble.least_members, (long long)failures->count,
              (long long)description->ensemble->members, texts);
}

bool find_failures(struct context *ctx, const struct description *description, const struct state_values *values,
                   enum rigor rigor, struct failures *failures) {
  const struct ensemble *ensemble = description->ensemble;
  if (isnan(description->config->ensemble.least_members) || description->failures.count) return true;
  if (!description->config->ensemble.checks_members) rigor = ONLY_EMPTY_MEMBERS;
  for (int64_t f = 0; f < ensemble->files.count; f++)
    if (ensemble->files.items[f].loss) add_lost_members(ctx, ensemble, &ensemble->files.items[f], failures);

  for (int64_t v = 0; v < ensemble->variable_count; v++) {
    const struct variable *variable = ensemble->variables[v];
    if (!is_surveyed(variable)) continue;
    struct survey survey = survey_store(ctx, values->stores[v], -1, false);
    struct fault fault;
    while (are_enough_left(description, failures) &&
           !are_others_sound(ctx, variable, survey.extremes, rigor, failures, &fault))
      add_failure(ctx, ensemble->members, fault, failures);
    release(survey.extremes);
    release_store(survey.mean);
  }
  return check_failures(ctx, description, failures);
}
