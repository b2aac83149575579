/* Keeps each kind once. A kind is spelled out as one string, by which it is looked up and sent to other ranks. */
#include "observations/kinds.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/random.h"
#include "support/ranks.h"

/* A kind's texts are its units, and then these. */
enum { TYPE_TEXT = NUMBERS, VARIABLE_TEXT, STANDARD_NAME_TEXT, TEXTS };

/* Enough for any integer and a separator. */
enum { INTEGER_BYTES = 24 };

static const char *text_of(const struct kind *kind, int text) {
  switch (text) {
    case TYPE_TEXT: return kind->type;
    case VARIABLE_TEXT: return kind->variable;
    case STANDARD_NAME_TEXT: return kind->standard_name;
    default: return kind->units[text];
  }
}

/* ---- Spelling ---- */

/* All that tells a source's kinds apart. Each text follows its length and a colon, and the length of NULL is -1. */
static char *spell_kind(struct context *ctx, const struct kind *kind) {
  enum { LEADING_INTEGERS = 3 };
  size_t size = (LEADING_INTEGERS + TEXTS) * INTEGER_BYTES;
  for (int t = 0; t < TEXTS; t++) size += text_of(kind, t) ? strlen(text_of(kind, t)) : 0;

  char *spelled = allocate(ctx, (int64_t)size, 1);
  char *end = spelled;
  end += sprintf(end, "%d %d %lld ", kind->at_surface, kind->has_predictions, (long long)kind->external);
  for (int t = 0; t < TEXTS; t++) {
    const char *text = text_of(kind, t);
    end = text ? end + sprintf(end, "%zu:%s", strlen(text), text) : stpcpy(end, "-1:");
  }
  return spelled;
}

static const char *read_spelled_text(struct context *ctx, char **spelled) {
  int length = (int)strtol(*spelled, spelled, 10);
  const char *start = *spelled + 1;
  *spelled += 1 + larger(0, length);
  return length < 0 ? NULL : format(ctx, "%.*s", length, start);
}

static struct kind read_spelled_kind(struct context *ctx, char *spelled) {
  struct kind kind = {0};
  kind.at_surface = strtol(spelled, &spelled, 10);
  kind.has_predictions = strtol(spelled, &spelled, 10);
  kind.external = strtoll(spelled, &spelled, 10);

  for (int q = 0; q < NUMBERS; q++) kind.units[q] = read_spelled_text(ctx, &spelled);
  kind.type = read_spelled_text(ctx, &spelled);
  kind.variable = read_spelled_text(ctx, &spelled);
  kind.standard_name = read_spelled_text(ctx, &spelled);
  return kind;
}

/* Takes `spelled` over. */
static bool enter_kind(struct context *ctx, struct table *table, char *spelled, int64_t place, int32_t *index) {
  *index = table->first_kind + (int32_t)enter_name(ctx, &table->kind_index, spelled);
  if (*index < table->kind_count) {
    release(spelled);
    return true;
  }
  if (table->kind_count == MAX_KINDS)
    return fail(ctx, "there are more than the limit of %d combinations of file, type, variable and units", MAX_KINDS);

  table->kinds = make_room(ctx, table->kinds, table->kind_count, sizeof *table->kinds);
  struct kind *kind = &table->kinds[table->kind_count++];
  *kind = read_spelled_kind(ctx, spelled);
  kind->source = table->sources[table->source_count - 1];
  kind->place = place;
  return true;
}

/* ---- Finding a kind without spelling it, which would take longer than reading the observation ---- */

static uint64_t add_to_hash(uint64_t hash, const char *text) {
  for (; text && *text; text++) hash = 31 * hash + (unsigned char)*text;
  return scramble(hash);
}

/* The hash covers what usually differs within a source. */
static int32_t *recent_kind(struct table *table, const struct kind *kind) {
  uint64_t hash = kind->at_surface;
  for (int q = OBS_LEVEL; q <= OBS_ELEVATION; q++) hash = 2 * hash + (kind->units[q] != NULL);
  hash = add_to_hash(hash, kind->type);
  hash = add_to_hash(hash, kind->variable);
  hash = add_to_hash(hash, kind->units[OBS_VALUE]);
  return &table->recent_kinds[hash % RECENT_KINDS];
}

static bool is_same_kind(const struct kind *a, const struct kind *b) {
  for (int q = 0; q < NUMBERS; q++)
    if (a->units[q] != b->units[q] && !same_text(a->units[q], b->units[q])) return false;
  return same_text(a->type, b->type) && same_text(a->variable, b->variable) &&
         same_text(a->standard_name, b->standard_name) && a->at_surface == b->at_surface &&
         a->has_predictions == b->has_predictions && a->external == b->external;
}

bool find_kind(struct context *ctx, struct table *table, const struct kind *kind, int32_t *index) {
  int32_t *recent = recent_kind(table, kind);
  bool is_of_source = *recent >= table->first_kind && *recent < table->kind_count;
  bool is_found = is_of_source && is_same_kind(kind, &table->kinds[*recent]);
  if (!is_found && !enter_kind(ctx, table, spell_kind(ctx, kind), kind->place, recent)) return false;

  *index = *recent;
  return true;
}

/* ---- Joining the ranks' kinds ---- */

/* Collective: every rank's kinds in turn. Each is a string of its place, a blank and its spelling. */
static char *gather_kinds(struct context *ctx, const struct table *table, int64_t **starts) {
  struct names own = table->kind_index.names;
  int64_t size = 0;
  for (int64_t k = 0; k < own.count; k++) size += (int64_t)strlen(own.items[k]) + INTEGER_BYTES;

  char *packed = allocate(ctx, size, 1);
  char *end = packed;
  for (int64_t k = 0; k < own.count; k++)
    end += 1 + sprintf(end, "%lld %s", (long long)table->kinds[table->first_kind + k].place, own.items[k]);

  char *all = gather_on_all(ctx, packed, end - packed, starts);
  release(packed);
  return all;
}

bool join_kinds(struct context *ctx, struct table *table) {
  int64_t *starts;
  char *all = gather_kinds(ctx, table, &starts);
  int32_t *joined = allocate(ctx, table->kind_index.names.count, sizeof *joined); /* by the index on this rank */
  int32_t own_count = 0;

  table->kind_count = table->first_kind;
  table->kind_index = (struct name_index){0};
  for (int64_t at = 0; at < starts[ctx->ranks]; at += (int64_t)strlen(all + at) + 1) {
    char *rest;
    int64_t place = strtoll(all + at, &rest, 10);
    int32_t index;
    if (!enter_kind(ctx, table, format(ctx, "%s", rest + 1), place, &index)) return false;
    if (at >= starts[ctx->rank] && at < starts[ctx->rank + 1]) joined[own_count++] = index;
  }

  for (int64_t i = table->first_observation; i < table->count; i++)
    table->observations[i].kind = joined[table->observations[i].kind - table->first_kind];
  release(joined);
  release(starts);
  release(all);
  return true;
}
