/* Finds a variable again in the files of other times, where it must have the same members, tiles and shape. */
#include "state/files/forecast.h"

#include <math.h>
#include <stdlib.h>

#include "state/files/holders.h"
#include "state/files/members.h"
#include "state/files/times.h"
#include "support/calendar.h"

#define OTHER_TIMES "Ensemble/Other Times"

static size_t time_count(const struct storage *storage) { return (size_t)length_of(storage, storage->time); }

/* ---- A variable in other files ---- */

/* A dimension may have another name there, but not that of another of the variable's dimensions. */
static bool differs_only_in_time(const struct storage *own, const struct array *array) {
  if (array->rank != own->array->rank) return false;
  for (int d = 0; d < array->rank; d++) {
    const char *name = array->dimensions[d];
    if (d != own->time && array->lengths[d] != own->array->lengths[d]) return false;
    if (find_dimension(own->array, name) >= 0 && !same_text(own->array->dimensions[d], name)) return false;
  }
  return true;
}

/* Checks that the arrays which were `found` match the variable's own, and drops the tiles that it does not use. */
static bool match_arrays(struct context *ctx, const struct variable *variable, struct storage *found) {
  const struct storage *own = variable->storage;
  bool has_tiles = variable->grid ? found->tile_count == own->tile_count : found->tile_count >= own->tile_count;
  if (found->file_count != own->file_count || !has_tiles)
    return fail(ctx,
                OTHER_TIMES
                ": %s is in %lld files like %s, but in %lld of Ensemble/Files; each pattern must give all members once",
                own->array->name, (long long)(found->file_count * found->tile_count), found->array->path,
                (long long)(own->file_count * own->tile_count));

  for (int64_t a = 0; a < own->file_count * own->tile_count; a++) {
    const struct array *array = found->arrays[a / own->tile_count * found->tile_count + a % own->tile_count];
    found->arrays[a] = array;
    if (!differs_only_in_time(own, array) || !same_shape(array, found->array))
      return fail(ctx, OTHER_TIMES ": %s has %s%s, but %s has %s%s", array->path, array->name, shape_text(ctx, array),
                  own->array->path, own->array->name, shape_text(ctx, own->array));
  }
  return true;
}

/* Makes a copy of the variable that stands for it in some files. Its storage is NULL if they lack a variable that they
 * may lack: one without members, or without a grid. */
static bool find_in_files(struct context *ctx, const struct ensemble *ensemble, const struct ensemble *files,
                          const struct variable *variable, struct variable *copy) {
  const struct storage *own = variable->storage;
  *copy = *variable;
  copy->storage = allocate(ctx, 1, sizeof *own);
  *copy->storage = *own;
  if (files == ensemble) return true;

  struct storage *found = NULL;
  if (!find_in_members(ctx, files, own->array->name, false, &found)) return fail(ctx, OTHER_TIMES ": %s", ctx->message);
  if (!found) {
    copy->storage = NULL;
    if (variable->members == 1 || !variable->grid) return true;
    return fail(ctx, OTHER_TIMES ": %s has no %s, which the observations need", files->files.items[0].origin,
                own->array->name);
  }

  if (!match_arrays(ctx, variable, found)) return false;
  copy->storage->arrays = found->arrays;
  copy->storage->array = found->array;
  copy->storage->slabs = plan_stored_slabs(ctx, found->array, &own->layout);
  return true;
}

/* ---- Listing the times ---- */

static const struct forecast_time *listed_time(const struct forecast_times *times, double time) {
  for (int64_t t = 0; t < times->count; t++)
    if (fabs(times->items[t].time - time) <= TIME_TOLERANCE) return &times->items[t];
  return NULL;
}

static bool add_times(struct context *ctx, const struct ensemble *ensemble, const struct ensemble *files,
                      const struct variable *variable, struct forecast_times *times) {
  struct variable copy;
  if (!find_in_files(ctx, ensemble, files, variable, &copy)) return false;
  if (!copy.storage) return true;

  const char *path = copy.storage->array->path;
  for (size_t index = 0; index < time_count(copy.storage); index++) {
    struct valid_time time;
    if (!find_valid_time(ctx, ensemble, &copy, 0, index, &time)) return false;
    if (!time.dated || isnan(time.value))
      return fail(ctx, "%s does not say when %s is valid, which Time Matching needs; set Ensemble/Time", path,
                  variable->name);

    const struct forecast_time *listed = listed_time(times, time.value);
    if (listed && listed->files == files)
      return fail(ctx, "%s has the time %s twice; check Ensemble/Time", path, time_text(ctx, time.value));
    if (listed) continue;
    times->items = make_room(ctx, times->items, times->count, sizeof *times->items);
    times->items[times->count++] = (struct forecast_time){round(time.value), files};
  }
  return true;
}

static int compare_forecast_times(const void *first, const void *second) {
  const struct forecast_time *a = first;
  const struct forecast_time *b = second;
  return (a->time > b->time) - (a->time < b->time);
}

bool list_forecast_times(struct context *ctx, const struct ensemble *ensemble, const struct variable *variable,
                         struct forecast_times *times) {
  if (!add_times(ctx, ensemble, ensemble, variable, times)) return false;

  struct names patterns = ensemble->config->ensemble.other_times.texts;
  for (int64_t p = 0; p < patterns.count; p++) {
    struct ensemble *files = allocate(ctx, 1, sizeof *files);
    *files = *ensemble;
    files->files = (struct file_list){0};
    if (!find_member_files(ctx, files, OTHER_TIMES, (struct names){1, patterns.items + p})) return false;
    if (!add_times(ctx, ensemble, files, variable, times)) return false;
  }

  if (times->count) qsort(times->items, times->count, sizeof *times->items, compare_forecast_times);
  return true;
}

/* ---- A variable at one time ---- */

/* Points the copy's storage at the record that has the wanted time. A lone record need not state its time. */
static bool choose_index(struct context *ctx, const struct ensemble *ensemble, const struct variable *copy,
                         double wanted) {
  struct storage *storage = copy->storage;
  size_t count = time_count(storage);
  size_t index = 0;
  for (; index < count; index++) {
    struct valid_time time;
    if (!find_valid_time(ctx, ensemble, copy, 0, index, &time)) return false;
    if (time.dated ? fabs(time.value - wanted) <= TIME_TOLERANCE : count == 1) break;
  }
  if (index == count) return fail(ctx, "%s has no %s at %s", storage->array->path, copy->name, time_text(ctx, wanted));
  if (storage->time >= 0) {
    storage->layout.fixed[storage->time] = index;
    storage->slabs.layout.fixed[storage->time] = index;
  }
  return true;
}

/* The variables of one record share its time, so the members' files are asked only for the first of them. */
static bool check_members_agree(struct context *ctx, const struct ensemble *ensemble, const struct variable *copy,
                                struct name_index *checked_records) {
  const struct storage *storage = copy->storage;
  const char *record = storage->array->path;
  if (storage->time >= 0)
    record = format(ctx, "%s %s=%zu", record, storage->array->dimensions[storage->time],
                    storage->layout.fixed[storage->time]);
  if (look_up_index(checked_records, record) >= 0) return true;
  enter_name(ctx, checked_records, record);

  struct valid_time time;
  const char *difference = NULL;
  if (!compare_times(ctx, ensemble, copy, &time, &difference)) return false;
  return !difference || fail(ctx, "%s; all members need the same times", difference);
}

static bool is_in_members(const struct ensemble *ensemble, const struct storage *storage) {
  for (int64_t f = 0; f < ensemble->files.count; f++)
    if (ensemble->files.items[f].dataset == storage->array->dataset) return true;
  return false;
}

static bool find_storage_at(struct context *ctx, const struct ensemble *ensemble, const struct variable *variable,
                            struct forecast_time time, struct name_index *checked_records, struct storage **storage) {
  const struct storage *own = variable->storage;
  if (!own || own->is_companion || !is_in_members(ensemble, own)) return true;
  bool is_fixed = own->time < 0 || (variable->use == READ && time_count(own) == 1);
  if (is_fixed && time.files == ensemble) return true;

  struct variable copy;
  if (!find_in_files(ctx, ensemble, time.files, variable, &copy)) return false;
  *storage = copy.storage;
  if (!copy.storage) return true;

  /* What all members share, such as the terrain, may carry any time. */
  bool is_timeless = is_fixed && time_count(copy.storage) == 1 && variable->members == 1;
  if (is_timeless) return true;
  return choose_index(ctx, ensemble, &copy, time.time) && check_members_agree(ctx, ensemble, &copy, checked_records);
}

bool find_storages_at(struct context *ctx, const struct ensemble *ensemble, const bool *is_wanted,
                      struct forecast_time time, struct storage **storages) {
  struct name_index checked_records = {0};
  for (int64_t v = 0; v < ensemble->variable_count; v++) {
    storages[v] = NULL;
    if (is_wanted[v] && !find_storage_at(ctx, ensemble, ensemble->variables[v], time, &checked_records, &storages[v]))
      return false;
  }
  return true;
}
