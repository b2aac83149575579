/* Keeps a copy of a limited variable's forecast, and afterwards clips the analysis around it. */
#include "update/largest_increment.h"

#include <math.h>
#include <string.h>

#include "state/values/read.h"

static double limit_of(const struct description *description, int64_t variable) {
  return config_of_variable(description->config, description->ensemble->variables[variable]->name)->largest_increment;
}

static void copy_store(struct context *ctx, const struct store *from, const struct store *to) {
  for (int64_t piece = 0; piece < from->pieces; piece++) {
    struct field original = open_piece(ctx, from, piece);
    struct field copy = open_blank_piece(ctx, to, piece);
    memcpy(copy.data, original.data, field_size(&copy) * element_size(copy.element));
    save_piece(ctx, to, &copy);
    close_piece(to, &copy);
    close_piece(from, &original);
  }
}

const struct store **keep_limited_forecasts(struct context *ctx, const struct description *description,
                                            const struct forecast *forecast) {
  const struct ensemble *ensemble = description->ensemble;
  const struct store **copies = allocate(ctx, ensemble->analysed_count, sizeof(struct store *));
  for (int64_t v = 0; v < ensemble->analysed_count; v++) {
    if (isnan(limit_of(description, v))) continue;
    copies[v] = new_store_for(ctx, forecast->values.division, ensemble->variables[v], ensemble->variables[v]->grid);
    copy_store(ctx, forecast->values.stores[v], copies[v]);
  }
  return copies;
}

/* The bounds outrank the limit, where a forecast lies far beyond them. */
static void clip(const struct field *before, double limit, const struct variable_forecast *bounds,
                 const struct field *after) {
  for (int64_t i = 0; i < field_size(after); i++) {
    double change = field_value(after, i) - field_value(before, i);
    if (!(fabs(change) > limit)) continue;
    double limited = field_value(before, i) + copysign(limit, change);
    set_field_value(after, i, fmax(bounds->lower, fmin(bounds->upper, limited)));
  }
}

void limit_increments(struct context *ctx, const struct description *description, const struct forecast *forecast,
                      const struct store **copies) {
  for (int64_t v = 0; v < description->ensemble->analysed_count; v++) {
    const struct store *store = forecast->values.stores[v];
    for (int64_t piece = 0; copies[v] && piece < store->pieces; piece++) {
      struct field before = open_piece(ctx, copies[v], piece);
      struct field after = open_piece(ctx, store, piece);
      clip(&before, limit_of(description, v), &forecast->variables[v], &after);
      save_piece(ctx, store, &after);
      close_piece(store, &after);
      close_piece(copies[v], &before);
    }
    release_store(copies[v]);
  }
  release((void *)copies);
}
