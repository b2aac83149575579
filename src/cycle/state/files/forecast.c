#include "state/files/forecast.h"

#include <math.h>
#include <stdlib.h>

#include "state/files/members.h"
#include "state/files/times.h"
#include "support/calendar.h"

#define OTHER_TIMES "Ensemble/Other Times"

static size_t time_count(const struct storage *storage) {
  return storage->time < 0 ? 1 : storage->array->lengths[storage->time];
}

static bool is_in_members(const struct ensemble *ensemble, const struct variable *variable) {
  for (int64_t f = 0; f < ensemble->files.count; f++)
    if (ensemble->files.items[f].dataset == variable->storage->array->dataset) return true;
  return false;
}

static bool differs_only_in_time(const struct storage *own, const struct array *array) {
  for (int d = 0; d < array->rank && array->rank == own->array->rank; d++)
    if ((d != own->time && array->lengths[d] != own->array->lengths[d]) ||
        (find_dimension(own->array, array->dimensions[d]) >= 0 &&
         !same_text(own->array->dimensions[d], array->dimensions[d])))
      return false;
  return array->rank == own->array->rank;
}

/* A copy of the variable that stands for it in some files; its storage is NULL if it is fixed, and they lack it. */
static bool find_in_files(struct context *ctx, const struct ensemble *ensemble, const struct ensemble *files,
                          const struct variable *variable, struct variable *copy) {
  const struct storage *own = variable->storage;
  struct storage *found = NULL;
  *copy = *variable;
  *(copy->storage = allocate(ctx, 1, sizeof *own)) = *own;
  if (files == ensemble) return true;
  if (!find_in_members(ctx, files, own->array->name, false, &found)) return fail(ctx, OTHER_TIMES ": %s", ctx->message);
  if (!found)
    return copy->storage = NULL, variable->members == 1 || !variable->grid ||
                                     fail(ctx, OTHER_TIMES ": %s has no %s, which the observations need",
                                          files->files.items[0].origin, own->array->name);
  if (found->file_count != own->file_count || found->tile_count < own->tile_count ||
      (variable->grid && found->tile_count > own->tile_count))
    return fail(ctx,
                OTHER_TIMES
                ": %s is in %lld files like %s, but in %lld of Ensemble/Files; each pattern must give all members once",
                own->array->name, (long long)(found->file_count * found->tile_count), found->array->path,
                (long long)(own->file_count * own->tile_count));
  for (int64_t a = 0; a < own->file_count * own->tile_count; a++) {
    const struct array *array = found->arrays[a] =
        found->arrays[a / own->tile_count * found->tile_count + a % own->tile_count];
    if (!differs_only_in_time(own, array) || !same_shape(array, found->array))
      return fail(ctx, OTHER_TIMES ": %s has %s%s, but %s has %s%s", array->path, array->name, shape_text(ctx, array),
                  own->array->path, own->array->name, shape_text(ctx, own->array));
  }
  copy->storage->arrays = found->arrays, copy->storage->array = found->array;
  copy->storage->slabs = plan_stored_slabs(ctx, found->array, &own->layout);
  return true;
}

static bool add_times(struct context *ctx, const struct ensemble *ensemble, const struct ensemble *files,
                      const struct variable *variable, struct forecast_times *times) {
  struct variable copy;
  if (!find_in_files(ctx, ensemble, files, variable, &copy)) return false;
  for (size_t index = 0; copy.storage && index < time_count(copy.storage); index++) {
    struct valid_time time;
    if (!find_valid_time(ctx, ensemble, &copy, 0, index, &time)) return false;
    if (!time.dated || isnan(time.value))
      return fail(ctx, "%s does not say when %s is valid, which Time Matching needs; set Ensemble/Time",
                  copy.storage->array->path, variable->name);
    int64_t known = 0;
    while (known < times->count && fabs(times->items[known].time - time.value) > 1) known++;
    if (known < times->count && times->items[known].files == files)
      return fail(ctx, "%s has the time %s twice; check Ensemble/Time", copy.storage->array->path,
                  time_text(ctx, time.value));
    if (known < times->count) continue;
    times->items = make_room(ctx, times->items, times->count, sizeof *times->items);
    times->items[times->count++] = (struct forecast_time){round(time.value), files};
  }
  return true;
}

static int compare_forecast_times(const void *first, const void *second) {
  const struct forecast_time *a = first, *b = second;
  return (a->time > b->time) - (a->time < b->time);
}

bool list_forecast_times(struct context *ctx, const struct ensemble *ensemble, const struct variable *variable,
                         struct forecast_times *times) {
  struct names patterns = ensemble->config->ensemble.other_times.texts;
  if (!add_times(ctx, ensemble, ensemble, variable, times)) return false;
  for (int64_t p = 0; p < patterns.count; p++) {
    struct ensemble *files = allocate(ctx, 1, sizeof *files);
    *files = *ensemble;
    files->files = (struct file_list){0};
    if (!find_member_files(ctx, files, OTHER_TIMES, (struct names){1, patterns.items + p}) ||
        !add_times(ctx, ensemble, files, variable, times))
      return false;
  }
  if (times->count) qsort(times->items, times->count, sizeof *times->items, compare_forecast_times);
  return true;
}

/* A lone time need not be stated. */
static bool choose_index(struct context *ctx, const struct ensemble *ensemble, const struct variable *copy,
                         double wanted) {
  struct storage *storage = copy->storage;
  struct valid_time time = {NAN, false};
  const char *difference = NULL;
  size_t index = 0, count = time_count(storage);
  for (; index < count; index++) {
    if (!find_valid_time(ctx, ensemble, copy, 0, index, &time)) return false;
    if (time.dated ? fabs(time.value - wanted) <= 1 : count == 1) break;
  }
  if (index == count) return fail(ctx, "%s has no %s at %s", storage->array->path, copy->name, time_text(ctx, wanted));
  if (storage->time >= 0) storage->layout.fixed[storage->time] = storage->slabs.layout.fixed[storage->time] = index;
  return compare_times(ctx, ensemble, copy, &time, &difference) &&
         (!difference || fail(ctx, "%s; all members need the same times", difference));
}

bool find_storage_at(struct context *ctx, const struct ensemble *ensemble, const struct variable *variable,
                     struct forecast_time time, struct storage **storage) {
  struct variable copy;
  *storage = NULL;
  if (!variable->storage || variable->storage->is_companion || !is_in_members(ensemble, variable)) return true;
  bool is_fixed = variable->storage->time < 0 || (variable->use == READ && time_count(variable->storage) == 1);
  if (time.files == ensemble && is_fixed) return true;
  if (!find_in_files(ctx, ensemble, time.files, variable, &copy)) return false;
  return !(*storage = copy.storage) || (is_fixed && time_count(copy.storage) == 1 && variable->members == 1) ||
         choose_index(ctx, ensemble, &copy, time.time);
}
