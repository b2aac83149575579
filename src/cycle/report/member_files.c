/* Lists the variables to write, and completes them where members have failed. */
#include "report/member_files.h"

#include <math.h>
#include <stdio.h>

#include "output/copies.h"
#include "output/members.h"
#include "report/redrawing.h"

static const struct storage *storage_of(const struct member_writing *writing, const struct variable *variable) {
  if (variable->use < FOLLOWER) return NULL;
  return writing->storages ? writing->storages[variable->index] : variable->storage;
}

/* ---- The files of failed members ---- */

/* Marks the files that a failed member has to itself with the paths of a sound member's. */
static void choose_models(const struct ensemble *files, const struct failures *failures, const struct storage *storage,
                          const char **models) {
  if (storage->slabs.extent[MEMBER] > 1) return;
  int64_t sound = 0;
  while (failures->places[sound] < 0) sound++;

  for (int64_t failure = 0; failure < failures->count; failure++) {
    for (int64_t t = 0; t < storage->tile_count; t++) {
      const struct dataset *own = storage->arrays[failures->items[failure].member * storage->tile_count + t]->dataset;
      const struct dataset *model = storage->arrays[sound * storage->tile_count + t]->dataset;
      for (int64_t f = 0; f < files->files.count; f++)
        if (files->files.items[f].dataset == own && !own->split && !model->split) models[f] = model->path;
    }
  }
}

/* What is not analysed in a failed member's files is no better than the rest, so they start as copies of a sound one's.
 */
static bool replace_failed_files(struct context *ctx, const struct description *description,
                                 const struct member_writing *writing) {
  const struct file_list *files = &writing->files->files;
  const char **models = allocate(ctx, files->count, sizeof *models);
  for (int64_t v = 0; v < description->ensemble->variable_count; v++) {
    const struct storage *storage = storage_of(writing, description->ensemble->variables[v]);
    if (storage) choose_models(writing->files, &description->failures, storage, models);
  }

  if (!finish_copies(ctx, writing->staging)) return false;
  bool ok = true;
  for (int64_t f = 0; ok && ctx->rank == 0 && f < files->count; f++) {
    if (!models[f]) continue;
    remove(staged_path(ctx, writing->staging, writing->staging->results.items[f]));
    ok = copy_to_stage(ctx, writing->staging, models[f], writing->staging->results.items[f]);
  }
  return agree(ctx, ok);
}

/* ---- The variables ---- */

static struct written_variable describe_writing(struct context *ctx, const struct findings *findings,
                                                const struct member_writing *writing, int64_t v) {
  const struct forecast *forecast = findings->forecast;
  const struct store *store = forecast->values.stores[v];
  const struct extremes *extremes = findings->analysis->surveys[v].extremes;
  bool has_failures = findings->description->failures.count > 0;
  if (has_failures) store = redraw_members(ctx, findings, store);
  if (has_failures || writing->holds_increments) {
    struct survey survey = survey_store(ctx, store, -1, false);
    extremes = survey.extremes;
    release_store(survey.mean);
  }

  struct variable *variable = allocate(ctx, 1, sizeof *variable);
  *variable = *findings->description->ensemble->variables[v];
  variable->members = store->members;
  variable->member_places = NULL;
  if (writing->storages) variable->storage = writing->storages[v];
  return (struct written_variable){.variable = variable,
                                   .store = store,
                                   .extremes = extremes,
                                   .lower = writing->holds_increments ? -INFINITY : forecast->variables[v].lower,
                                   .upper = writing->holds_increments ? INFINITY : forecast->variables[v].upper,
                                   .has_mask = forecast->masks[v] != NULL,
                                   .holds_increments = writing->holds_increments};
}

bool write_member_files(struct context *ctx, const struct findings *findings, struct member_writing writing) {
  const struct ensemble *ensemble = findings->description->ensemble;
  bool has_failures = findings->description->failures.count > 0;
  if (has_failures && writing.staging && writing.is_first &&
      !replace_failed_files(ctx, findings->description, &writing))
    return false;

  struct written_variable *written = allocate(ctx, ensemble->variable_count, sizeof *written);
  int64_t count = 0;
  for (int64_t v = 0; v < ensemble->variable_count; v++) {
    if (!storage_of(&writing, ensemble->variables[v])) continue;
    written[count++] = describe_writing(ctx, findings, &writing, v);
    if (!has_failures) continue;

    /* A redrawn variable takes memory of its own, so only one is held at a time. */
    if (!write_members(ctx, writing.files, writing.staging, 1, written)) return false;
    release_store(written->store);
    count = 0;
  }
  return write_members(ctx, writing.files, writing.staging, count, written);
}
