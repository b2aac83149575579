/* Checks all arrays, and then hands each store back to the ranks that hold its values. */
#include "output/in_place.h"

#include "dataset/given.h"
#include "state/files/storage.h"
#include "state/values/handover.h"
#include "support/ranks.h"

static int64_t holder_count(const struct storage *storage) { return storage->file_count * storage->tile_count; }

static bool prepare_holder(struct context *ctx, const struct written_variable *source, int64_t holder,
                           struct rewriting *rewriting) {
  const struct storage *storage = source->variable->storage;
  const struct array *array = storage->arrays[holder];
  return check_changeable(ctx, array) &&
         begin_rewriting(ctx, source, array->dataset, holder / storage->tile_count, rewriting);
}

static bool check_variable(struct context *ctx, const struct written_variable *source) {
  const struct storage *storage = source->variable->storage;
  for (int64_t holder = 0; holder < holder_count(storage); holder++) {
    const struct array *array = storage->arrays[holder];
    if (!holding_of(array) != !holding_of(storage->array))
      return fail(ctx, "%s is a field in one of %s and %s, and a stream in the other", array->name, array->path,
                  storage->array->path);
    if (!prepare_holder(ctx, source, holder, &(struct rewriting){0})) return false;
  }
  return true;
}

static bool needs_handover(const struct context *ctx, const struct storage *storage) {
  for (int64_t holder = 0; holder < holder_count(storage); holder++)
    if (is_split(storage->arrays[holder])) return true;
  return holding_of(storage->array) && ctx->ranks > 1;
}

static bool hand_back(struct context *ctx, const struct written_variable *source) {
  for (int64_t holder = 0; holder < holder_count(source->variable->storage); holder++) {
    struct rewriting rewriting;
    if (!prepare_holder(ctx, source, holder, &rewriting)) return false;
    if (!give_to_caller(ctx, source->variable, holder, source->store, rewrite_values, &rewriting)) return false;
  }
  return true;
}

bool write_in_place(struct context *ctx, int64_t count, const struct written_variable *variables, bool *is_written) {
  bool ok = true;
  for (int64_t v = 0; ok && v < count; v++) ok = check_variable(ctx, &variables[v]);
  if (!agree(ctx, ok)) return false;

  for (int64_t v = 0; v < count; v++) {
    is_written[v] = needs_handover(ctx, variables[v].variable->storage);
    if (is_written[v] && !hand_back(ctx, &variables[v])) return false;
  }
  return true;
}
