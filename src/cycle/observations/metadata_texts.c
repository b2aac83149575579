/* A column of metadata is numeric only if all its entries in all files are numbers, so this is decided last. A column
 * of text then gets one list of its texts, which is the same on all ranks. */
#include "observations/metadata_texts.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "observations/spellings.h"
#include "support/ranks.h"

/* A number would lose the leading zero of a station's "03772", and the last digits of a long serial number. */
static bool is_identifier(const char *text) {
  size_t digits = strspn(text, DIGITS);
  return !text[digits] && (digits > DBL_DIG || (digits > 1 && *text == '0'));
}

/* Collective. Without any numbers, even a cell such as "M" or "None" may mean something. */
static bool holds_text(struct context *ctx, const struct table *table, int64_t column) {
  enum { ANY_NUMBER, ANY_SPELLING, ANY_TEXT, FINDINGS };
  int64_t found[FINDINGS] = {0};
  for (int64_t row = 0; row < table->count && !found[ANY_TEXT]; row++) {
    const struct metadata_entry *entry = metadata_entry_at(table, row, column);
    const char *text = spelling_of(table, entry);
    found[ANY_NUMBER] |= !isnan(entry->number);
    found[ANY_SPELLING] |= text != NULL;
    found[ANY_TEXT] |= text && (isnan(entry->number) ? !is_absent(text) : is_identifier(text));
  }
  sum_over_ranks(ctx, found, FINDINGS);
  return found[ANY_TEXT] || (found[ANY_SPELLING] && !found[ANY_NUMBER]);
}

/* Makes each entry's `text` an index into the texts that are returned. A number that came without a text gets one. */
static struct names list_own_texts(struct context *ctx, struct table *table, int64_t column) {
  struct name_index index = {0};
  for (int64_t row = 0; row < table->count; row++) {
    struct metadata_entry *entry = metadata_entry_at(table, row, column);
    const char *text = spelling_of(table, entry);
    if (text) {
      entry->text = enter_name(ctx, &index, text);
    } else if (!isnan(entry->number)) {
      char number[NUMBER_BYTES];
      spell_number(entry->number, number);
      entry->text = look_up_index(&index, number);
      if (entry->text < 0) entry->text = enter_name(ctx, &index, format(ctx, "%s", number));
    }
  }
  release(index.slots);
  return index.names;
}

static int compare_texts(const void *a, const void *b) {
  return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Collective: all ranks' texts, each once and in ascending order. */
static struct names join_texts(struct context *ctx, struct names own) {
  struct bytes packed = {0};
  for (int64_t t = 0; t < own.count; t++) add_bytes(ctx, &packed, own.items[t], (int64_t)strlen(own.items[t]) + 1);
  int64_t *starts;
  const char *all = gather_on_all(ctx, packed.count ? packed.items : "", packed.count, &starts);

  struct name_index index = {0};
  for (int64_t at = 0; at < starts[ctx->ranks]; at += (int64_t)strlen(all + at) + 1) enter_name(ctx, &index, all + at);
  struct names texts = index.names;
  if (texts.count) qsort((void *)texts.items, texts.count, sizeof *texts.items, compare_texts);

  release(index.slots);
  release(starts);
  release(packed.items);
  return texts;
}

/* Collective: the first of a column's texts that was not read as a number, or NULL. */
static const char *find_non_number(struct context *ctx, const struct table *table, int64_t column, struct names texts) {
  int64_t first = texts.count;
  for (int64_t row = 0; row < table->count; row++) {
    const struct metadata_entry *entry = metadata_entry_at(table, row, column);
    bool is_earlier = entry->text >= 0 && entry->text < first;
    if (is_earlier && isnan(entry->number) && !is_absent(texts.items[entry->text])) first = entry->text;
  }

  double negated = -(double)first;
  greatest_over_ranks(ctx, &negated, 1);
  first = (int64_t)-negated;
  return first < texts.count ? texts.items[first] : NULL;
}

static void settle_texts(struct context *ctx, struct table *table, int64_t column) {
  struct names own = list_own_texts(ctx, table, column);
  struct names all = join_texts(ctx, own);
  if (!all.items) return;

  int64_t *joined = allocate(ctx, own.count, sizeof *joined);
  for (int64_t t = 0; t < own.count; t++) {
    const char **found = bsearch(&own.items[t], all.items, all.count, sizeof *all.items, compare_texts);
    joined[t] = found - all.items;
  }
  for (int64_t row = 0; row < table->count; row++) {
    struct metadata_entry *entry = metadata_entry_at(table, row, column);
    if (entry->text >= 0) entry->text = joined[entry->text];
  }
  release(joined);
  release((void *)own.items);

  table->metadata->columns[column].texts = all;
  table->metadata->columns[column].non_number = find_non_number(ctx, table, column, all);
}

bool settle_metadata(struct context *ctx, struct table *table) {
  const struct reference *setting = &table->config->observations.metadata;
  struct metadata *metadata = table->metadata;
  for (int64_t c = 0; c < metadata->count; c++) {
    struct metadata_column *column = &metadata->columns[c];
    bool is_users = !setting->is_preset && find_name(setting->texts, column->name) >= 0;
    if (!column->is_present && is_users && !table->may_lack_files)
      return fail(ctx,
                  "%s names '%s', but no table has such a column, and no IODA file has such a variable in MetaData "
                  "along its locations or channels",
                  setting->key, column->name);
    column->is_present |= is_users; /* Its file may be absent today, but the formulas that name it are still right. */
    if (!column->is_present) continue;

    column->is_text = column->is_text || holds_text(ctx, table, c);
    if (column->is_text) settle_texts(ctx, table, c);
    for (int64_t row = 0; row < table->count && !column->is_text; row++) metadata_entry_at(table, row, c)->text = -1;
  }

  release(metadata->spellings.items);
  metadata->spellings = (struct bytes){0};
  drop_absent_metadata(table);
  return true;
}
