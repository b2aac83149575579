/* Brings the observations' own columns to rank 0, a batch at a time, and writes them as numbers or as texts. */
#include "report/metadata_columns.h"

#include <ctype.h>

#include "observations/metadata.h"

enum { BATCH = 1 << 16 };

/* netCDF does not allow every character in a name, so all but ASCII's letters and digits become underscores. */
static const char *free_name(struct context *ctx, const char *title, struct names *taken) {
  enum { LONGEST = 200 };
  char *name = format(ctx, "%.*s", LONGEST, title);
  for (char *at = name; *at; at++)
    if (!isascii(*at) || !isalnum(*at)) *at = '_';
  while (find_name(*taken, name) >= 0) name = format(ctx, "metadata_%s", name);
  add_name(ctx, taken, name);
  return name;
}

static const char **printable_texts(struct context *ctx, struct names texts) {
  const char **shown = allocate(ctx, texts.count, sizeof *shown);
  for (int64_t t = 0; t < texts.count; t++) shown[t] = printable(ctx, texts.items[t]);
  return shown;
}

struct column_array {
  int id;
  const char **texts; /* NULL for numbers */
};

/* The entries are `stride` apart. */
static void put_batch(struct context *ctx, struct product *product, struct column_array array, size_t first,
                      size_t count, const struct metadata_entry *entries, int64_t stride) {
  if (array.texts) {
    const char **texts = allocate(ctx, (int64_t)count, sizeof *texts);
    for (size_t i = 0; i < count; i++)
      texts[i] = entries[i * stride].text < 0 ? "" : array.texts[entries[i * stride].text];
    NETCDF(ctx, product, nc_put_vara_string(product->group, array.id, &first, &count, texts));
    release((void *)texts);
    return;
  }
  double *numbers = allocate(ctx, (int64_t)count, sizeof *numbers);
  for (size_t i = 0; i < count; i++) numbers[i] = entries[i * stride].number;
  NETCDF(ctx, product, nc_put_vara_double(product->group, array.id, &first, &count, numbers));
  release(numbers);
}

void add_metadata_columns(struct context *ctx, struct product *product, const struct table *table, int dimension,
                          struct names taken) {
  const struct metadata *metadata = table->metadata;
  if (!metadata) return;
  struct column_array *arrays = allocate(ctx, metadata->count, sizeof *arrays);
  for (int64_t c = 0; c < metadata->count; c++) {
    const struct metadata_column *column = &metadata->columns[c];
    arrays[c].id = add_array(ctx, product, free_name(ctx, column->name, &taken),
                             column->is_text ? NC_STRING : NC_DOUBLE, 1, &dimension, column->name, column->units);
    if (column->is_text) arrays[c].texts = printable_texts(ctx, column->texts);
  }

  for (int64_t first = 0; first < table->total; first += BATCH) {
    int64_t count = ctx->rank == 0 ? smaller(BATCH, table->total - first) : 0;
    struct metadata_entry *entries = fetch_metadata_range(ctx, table, first, count);
    for (int64_t c = 0; count && c < metadata->count; c++)
      put_batch(ctx, product, arrays[c], first, count, entries + c, metadata->count);
    release(entries);
  }
}
