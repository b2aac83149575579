/* Copies the files' own predictions, and reads those of the gain form's modulated members. */
#include "predict/own_predictions.h"

#include <math.h>

#include "observations/files.h"
#include "support/ranks.h"

static bool check_modes(struct context *ctx, const struct prediction_order *order, const struct source *source) {
  const struct augmentation *augmentation = order->augmentation;
  if (augmentation->statics || !source->modes)
    return fail(ctx, "%s brings its own predictions, but not those of the further members that %s needs", source->path,
                augmentation->statics ? "Static/Files" : "Localization/Vertical Space: Model");
  if (source->modes != augmentation->modes)
    return fail(ctx,
                "%s has the predictions of %lld vertical modes for %s, in groups hofxm0_MODE_MEMBER, but the analysis "
                "has %lld; set Localization/Vertical Modes",
                source->path, (long long)source->modes, source->name, (long long)augmentation->modes);

  struct numbers signs = order->description->config->observations.mode_signs;
  bool are_signs = signs.count == source->modes;
  for (int64_t mode = 0; mode < signs.count; mode++) are_signs &= fabs(signs.items[mode]) == 1;
  return are_signs || fail(ctx,
                           "%s does not say which sign each of its %lld vertical modes has; list 1 or -1 for each in "
                           "Observations/Mode Signs",
                           source->path, (long long)source->modes);
}

static void write_row(const struct prediction_order *order, int64_t site, int64_t column, int64_t count,
                      const double *values) {
  int64_t size = sizeof *values;
  write_block(order->rows, (site * column_count(order->augmentation) + column) * size, count * size, values);
}

/* A mode of the other sign mirrors its members about the mean, and only their anomalies count. */
static bool read_mode(struct context *ctx, const struct prediction_order *order, const struct source *source,
                      int64_t mode, int64_t count, const int64_t *sites) {
  const struct observation *placed = order->sites->placed.items;
  int64_t members = order->augmentation->modulated;
  double sign = order->description->config->observations.mode_signs.items[mode];
  double *values = allocate(ctx, source->count, sizeof *values);
  double *rows = allocate(ctx, count * members, sizeof *rows);
  for (int64_t m = 0; m < members; m++) {
    if (!read_modulated_predictions(ctx, source, mode, m + (order->augmentation->control == 0), values)) return false;
    for (int64_t i = 0; i < count; i++) rows[i * members + m] = sign * values[placed[sites[i]].id - source->first];
  }

  for (int64_t i = 0; i < count; i++)
    write_row(order, sites[i], order->augmentation->members + mode * members, members, rows + i * members);
  release(rows);
  release(values);
  return true;
}

static bool read_modulated(struct context *ctx, const struct prediction_order *order, const struct source *source) {
  if (!check_modes(ctx, order, source)) return false;
  struct records placed = order->sites->placed;
  int64_t *sites = allocate(ctx, placed.count, sizeof *sites);
  int64_t count = 0;
  for (int64_t i = 0; i < placed.count; i++)
    if (placed.items[i].row >= 0 && match_of(order->description, &placed.items[i])->kind.source == source)
      sites[count++] = i;

  for (int64_t mode = 0; mode < source->modes; mode++)
    if (!read_mode(ctx, order, source, mode, count, sites)) return false;
  release(sites);
  return true;
}

bool copy_own_predictions(struct context *ctx, const struct prediction_order *order) {
  struct records placed = order->sites->placed;
  int64_t members = order->augmentation->members;
  for (int64_t i = 0; i < placed.count; i++)
    if (placed.items[i].row >= 0)
      write_row(order, i, 0, members, order->sites->own_predictions + placed.items[i].row * members);
  if (column_count(order->augmentation) == members) return true;

  const struct matches *matches = &order->description->matches;
  const struct source *last = NULL;
  for (int32_t k = 0; k < matches->count; k++) {
    const struct kind *kind = &matches->items[k].kind;
    if (!kind->has_predictions || kind->source == last) continue;
    last = kind->source;
    if (!agree(ctx, read_modulated(ctx, order, last))) return false;
  }
  return true;
}
