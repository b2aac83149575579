/* What a scope can answer by itself: the quantities that it has been told of, and the observations' columns. */
#include "state/model/scope.h"

struct quantity *recall(const struct scope *scope, const char *name) {
  return mapped_value(&scope->known, name);
}

void remember(struct context *ctx, struct scope *scope, const char *name, struct quantity *quantity) {
  map_to_value(ctx, &scope->known, name, quantity);
}

struct quantity *find_site_column(struct context *ctx, const struct scope *scope, const char *name) {
  for (int64_t c = 0; c < scope->site_column_count; c++) {
    const struct site_column *column = &scope->site_columns[c];
    bool is_visible = column->has_numbers && (column->is_preset_input || !scope->is_in_preset);
    if (!is_visible || !same_text(column->name, name)) continue;

    struct quantity *quantity = new_quantity(ctx, SITE_METADATA, NULL, 0);
    quantity->name = column->name;
    quantity->units = column->units;
    quantity->metadata_column = c;
    return quantity;
  }
  return NULL;
}
