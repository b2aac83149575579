/* Holds the metadata of the observations that this rank has read, and sends them to the ranks that ask. */
#include "observations/metadata.h"

#include <math.h>
#include <string.h>

#include "support/ranks.h"
#include "support/units.h"

/* ---- Reading ---- */

struct metadata *new_metadata(struct context *ctx, const struct config *config) {
  const struct names lists[] = {config->observations.metadata.texts, config->observations.preset_metadata};
  struct name_index index = {0};
  for (int l = 0; l < LENGTH(lists); l++)
    for (int64_t n = 0; n < lists[l].count; n++) enter_name(ctx, &index, lists[l].items[n]);
  if (!index.names.count) return NULL;

  struct metadata *metadata = allocate(ctx, 1, sizeof *metadata);
  metadata->count = index.names.count;
  metadata->columns = allocate(ctx, metadata->count, sizeof *metadata->columns);
  for (int64_t c = 0; c < metadata->count; c++) metadata->columns[c].name = index.names.items[c];
  return metadata;
}

void drop_absent_metadata(struct table *table) {
  struct metadata *metadata = table->metadata;
  int64_t kept = 0;
  for (int64_t i = 0; i < table->count * metadata->count; i++)
    if (metadata->columns[i % metadata->count].is_present) metadata->rows[kept++] = metadata->rows[i];

  int64_t count = 0;
  for (int64_t c = 0; c < metadata->count; c++)
    if (metadata->columns[c].is_present) metadata->columns[count++] = metadata->columns[c];
  metadata->count = count;

  if (count > 0) return;
  release(metadata->rows);
  table->metadata = NULL;
}

bool offer_metadata(struct context *ctx, struct table *table, int64_t column, const char *units, bool is_text,
                    struct conversion *conversion) {
  struct metadata_column *offered = &table->metadata->columns[column];
  offered->is_present = true;
  offered->is_text |= is_text;
  if (!offered->units) offered->units = stated_units(units);
  return find_conversion(ctx, stated_units(units), offered->units, conversion) ||
         fail(ctx, "the units of %s do not suit those in an earlier file: %s", offered->name, ctx->message);
}

void add_metadata_row(struct context *ctx, struct table *table) {
  struct metadata *metadata = table->metadata;
  int64_t row = table->count - 1;
  metadata->rows = make_room(ctx, metadata->rows, row, metadata->count * sizeof *metadata->rows);
  for (int64_t c = 0; c < metadata->count; c++) *metadata_entry_at(table, row, c) = (struct metadata_entry){NAN, -1};
}

void spell_metadata(struct context *ctx, struct table *table, struct metadata_entry *entry, const char *text) {
  if (!*text) return;
  entry->text = table->metadata->spellings.count;
  add_bytes(ctx, &table->metadata->spellings, text, (int64_t)strlen(text) + 1);
}

const char *spelling_of(const struct table *table, const struct metadata_entry *entry) {
  return entry->text < 0 ? NULL : table->metadata->spellings.items + entry->text;
}

void note_metadata_shares(struct context *ctx, struct table *table, int64_t first_id) {
  struct metadata *metadata = table->metadata;
  struct metadata_share own = {first_id, table->first_observation, ctx->rank};
  bool has_share = table->count > table->first_observation;
  int64_t *starts;
  struct metadata_share *all = gather_on_all(ctx, &own, has_share ? sizeof own : 0, &starts);

  for (int64_t s = 0; s < starts[ctx->ranks] / (int64_t)sizeof own; s++) {
    metadata->shares = make_room(ctx, metadata->shares, metadata->share_count, sizeof own);
    metadata->shares[metadata->share_count++] = all[s];
  }
  release(starts);
  release(all);
}

/* ---- Fetching ---- */

static const struct metadata_share *share_with(const struct metadata *metadata, int64_t id) {
  int64_t low = 0;
  int64_t high = metadata->share_count;
  while (high - low > 1) {
    int64_t middle = (low + high) / 2;
    if (metadata->shares[middle].first_id <= id)
      low = middle;
    else
      high = middle;
  }
  return &metadata->shares[low];
}

/* Collective: sends each rank the numbers of the rows that it is asked for, and returns the rows that come back. */
static struct metadata_entry *ask_for_rows(struct context *ctx, const struct metadata *metadata, int *asked_of,
                                           const int32_t *wanted) {
  size_t row_bytes = metadata->count * sizeof *metadata->rows;
  struct routes routes = plan_routes(ctx, asked_of);
  int32_t *asked = exchange(ctx, routes, wanted, sizeof *wanted);

  struct metadata_entry *answers = allocate(ctx, routes.received_count, row_bytes);
  for (int64_t i = 0; i < routes.received_count; i++)
    memcpy(answers + i * metadata->count, metadata->rows + asked[i] * metadata->count, row_bytes);
  struct metadata_entry *rows = exchange(ctx, reversed(routes), answers, row_bytes);

  release(answers);
  release(asked);
  release(routes.received);
  return rows;
}

/* Releases the IDs. */
static struct metadata_entry *fetch_by_id(struct context *ctx, const struct metadata *metadata, int32_t *ids,
                                          int64_t count) {
  int *asked_of = allocate(ctx, ctx->ranks, sizeof *asked_of);
  for (int64_t i = 0; i < count; i++) asked_of[share_with(metadata, ids[i])->rank]++;
  int64_t *next = allocate(ctx, ctx->ranks, sizeof *next);
  for (int r = 1; r < ctx->ranks; r++) next[r] = next[r - 1] + asked_of[r - 1];

  /* The requests go out in the ranks' order, and `places` remembers where each one stands. */
  int32_t *wanted = allocate(ctx, count, sizeof *wanted);
  int32_t *places = allocate(ctx, count, sizeof *places);
  for (int64_t i = 0; i < count; i++) {
    const struct metadata_share *share = share_with(metadata, ids[i]);
    places[i] = (int32_t)next[share->rank]++;
    wanted[places[i]] = (int32_t)(share->first_row + ids[i] - share->first_id);
  }
  struct metadata_entry *answers = ask_for_rows(ctx, metadata, asked_of, wanted);

  size_t row_bytes = metadata->count * sizeof *metadata->rows;
  struct metadata_entry *rows = allocate(ctx, count, row_bytes);
  for (int64_t i = 0; i < count; i++)
    memcpy(rows + i * metadata->count, answers + places[i] * metadata->count, row_bytes);

  release(answers);
  release(places);
  release(wanted);
  release(next);
  release(asked_of);
  release(ids);
  return rows;
}

struct metadata_entry *fetch_metadata(struct context *ctx, const struct table *table,
                                      const struct observation *observations, int64_t count) {
  int32_t *ids = allocate(ctx, count, sizeof *ids);
  for (int64_t i = 0; i < count; i++) ids[i] = observations[i].id;
  return fetch_by_id(ctx, table->metadata, ids, count);
}

double *fetch_metadata_numbers(struct context *ctx, const struct table *table, const struct observation *observations,
                               int64_t count) {
  if (!table->metadata) return NULL;
  struct metadata_entry *entries = fetch_metadata(ctx, table, observations, count);
  double *numbers = allocate(ctx, count * table->metadata->count, sizeof *numbers);
  for (int64_t i = 0; i < count * table->metadata->count; i++) numbers[i] = entries[i].number;
  release(entries);
  return numbers;
}

struct metadata_entry *fetch_metadata_range(struct context *ctx, const struct table *table, int64_t first_id,
                                            int64_t count) {
  int32_t *ids = allocate(ctx, count, sizeof *ids);
  for (int64_t i = 0; i < count; i++) ids[i] = (int32_t)(first_id + i);
  return fetch_by_id(ctx, table->metadata, ids, count);
}

/* ---- In formulas ---- */

void add_metadata_to_scope(struct context *ctx, const struct table *table, struct scope *scope) {
  const struct metadata *metadata = table->metadata;
  if (!metadata) return;

  struct site_column *columns = allocate(ctx, metadata->count, sizeof *columns);
  for (int64_t c = 0; c < metadata->count; c++) {
    const struct metadata_column *column = &metadata->columns[c];
    columns[c] = (struct site_column){
        .name = column->name,
        .units = column->units,
        .has_numbers = !column->non_number,
        .is_preset_input = find_name(table->config->observations.preset_metadata, column->name) >= 0};
  }
  scope->site_column_count = metadata->count;
  scope->site_columns = columns;
}
