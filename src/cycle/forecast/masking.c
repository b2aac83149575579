/* Evaluates masks, and applies them. */
#include "forecast/masking.h"

#include <math.h>

#include "support/threads.h"

void evaluate_masks(struct context *ctx, const struct description *description, const struct state_values *values,
                    const struct store **masks) {
  struct name_index names = {0};
  const struct store **distinct = allocate(ctx, description->masks.count, sizeof(struct store *));
  for (int64_t r = 0; r < description->masks.count; r++) {
    const struct variable *variable = description->masks.items[r].variable;
    const struct quantity *mask = description->masks.items[r].quantity;
    int64_t levels = mask->by_level_number ? larger(mask->levels, variable->level_count) : mask->levels;

    const char *name = format(ctx, "%p %p %lld", (const void *)mask, (const void *)variable->grid, (long long)levels);
    int64_t index = enter_name(ctx, &names, name);
    if (!distinct[index])
      distinct[index] = evaluate_on_grid(ctx, values, mask, variable->grid, levels, true, KAIROS_FLOAT);
    masks[variable->index] = distinct[index];
  }
}

/* A mask without levels serves them all. One with other levels lets a variable be wherever any of them is wet. */
bool is_wet_by_mask(const struct field *mask, int64_t levels, int64_t level, int64_t i) {
  if (levels % mask->levels == 0) return fabs(field_value(mask, level % mask->levels * mask->count + i)) > 0;
  for (int64_t k = 0; k < mask->levels; k++)
    if (fabs(field_value(mask, k * mask->count + i)) > 0) return true;
  return false;
}

struct masking {
  struct field mask, field;
};

static bool mask_level(struct context *ctx, void *argument, int64_t level, int thread) {
  (void)thread;
  const struct masking *masking = argument;
  const struct field *field = &masking->field;
  int64_t *dry = allocate(ctx, field->count, sizeof *dry);
  int64_t count = 0;
  for (int64_t i = 0; i < field->count; i++)
    if (!is_wet_by_mask(&masking->mask, field->levels, level, i)) dry[count++] = i;

  for (int64_t member = 0; member < field->members; member++) {
    int64_t start = field_index(field, member, level, field->first);
    for (int64_t d = 0; d < count; d++) set_field_value(field, start + dry[d], NAN);
  }
  release(dry);
  return true;
}

void apply_mask(struct context *ctx, const struct store *mask, const struct store *store) {
  for (int64_t piece = 0; piece < store->pieces; piece++) {
    struct masking masking = {open_piece(ctx, mask, piece), open_piece(ctx, store, piece)};
    run_jobs(ctx, threads_for(ctx, field_size(&masking.field)), store->levels, mask_level, &masking);
    save_piece(ctx, store, &masking.field);
    close_piece(store, &masking.field);
    close_piece(mask, &masking.mask);
  }
}
