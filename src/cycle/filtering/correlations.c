/* Correlated errors within profiles: observations of one type and variable at one horizontal position. */
#include <math.h>
#include <stdlib.h>

#include "analysis.h"
#include "support/ranks.h"

enum { MAX_PROFILE = 1024, TYPE_KEY = 0, LEVEL_KEY = 4, KEYS = 6 };

struct entry {
  double keys[KEYS]; /* type, variable, x, y; then the level on its scale, and the ID */
  int64_t site;
};

static int compare_keys(const struct entry *a, const struct entry *b, int count) {
  for (int k = 0; k < count; k++)
    if (a->keys[k] != b->keys[k]) return a->keys[k] < b->keys[k] ? -1 : 1;
  return 0;
}

static int compare_entries(const void *a, const void *b) { return compare_keys(a, b, KEYS); }

static int64_t sort_into_profiles(struct context *ctx, const struct analysis *analysis, const double *lengths,
                                  struct entry *entries) {
  bool logarithmic = is_logarithmic(ctx, analysis, analysis->reference, analysis->axis);
  int64_t count = 0;
  for (int64_t i = 0; i < analysis->sites.count; i++) {
    const struct observation *site = &analysis->sites.observations[i];
    const struct kind *kind = kind_of(analysis, site);
    double level = logarithmic ? log(site->numbers[OBS_SITE_LEVEL]) : site->numbers[OBS_SITE_LEVEL];
    if (lengths[kind->type_index] > 0 && isfinite(level))
      entries[count++] =
          (struct entry){{kind->type_index, kind->observable ? (double)kind->observable->number : -1,
                          site->numbers[OBS_X], site->numbers[OBS_Y], level, (double)number_of(analysis, site)},
                         i};
  }
  qsort(entries, count, sizeof *entries, compare_entries);
  return count;
}

struct blocks {
  int64_t count, *offsets, *sites, value_count;
  double *values;
};

static bool add_block(struct context *ctx, const struct analysis *analysis, const struct entry *profile, int64_t size,
                      double length, struct blocks *blocks) {
  for (int64_t i = 0; i < size; i++) {
    if (i == MAX_PROFILE || (i > 0 && profile[i].keys[LEVEL_KEY] == profile[i - 1].keys[LEVEL_KEY])) {
      if (i == MAX_PROFILE)
        record_failure(ctx, "its profile has more than the limit of %d observations with correlated errors",
                       MAX_PROFILE);
      else
        record_failure(ctx,
                       "another observation of its type is at the same position and level, so with an Error "
                       "Correlation Length their errors would be identical");
      return fail_on_observation(ctx, analysis, &analysis->sites.observations[profile[i].site]);
    }
    blocks->sites[blocks->offsets[blocks->count] + i] = profile[i].site;
  }
  double *matrix = blocks->values + blocks->value_count;
  for (int64_t i = 0; i < size; i++)
    for (int64_t j = 0; j <= i; j++)
      matrix[i * size + j] = matrix[j * size + i] =
          exp(-(profile[i].keys[LEVEL_KEY] - profile[j].keys[LEVEL_KEY]) / length);
  blocks->value_count += size * size;
  blocks->offsets[blocks->count + 1] = blocks->offsets[blocks->count] + size;
  blocks->count++;
  return true;
}

static int64_t profile_end(const struct entry *entries, int64_t first, int64_t count) {
  int64_t end = first;
  while (end < count && compare_keys(&entries[first], &entries[end], LEVEL_KEY) == 0) end++;
  return end;
}

bool set_error_correlations(struct context *ctx, const struct analysis *analysis) {
  struct names types = analysis->types.names;
  double *lengths = allocate(ctx, types.count, sizeof *lengths), longest = 0;
  for (int64_t t = 0; t < types.count; t++) {
    lengths[t] = setting_number(analysis->settings, type_key(ctx, types.items[t], "Error Correlation Length"), 0);
    longest = fmax(longest, lengths[t]);
  }
  if (longest == 0) return true;
  struct entry *entries = allocate(ctx, analysis->sites.count, sizeof *entries);
  int64_t count = sort_into_profiles(ctx, analysis, lengths, entries);
  struct blocks blocks = {.offsets = allocate(ctx, count + 1, sizeof(int64_t)),
                          .sites = allocate(ctx, count, sizeof(int64_t))};
  int64_t values = 0;
  for (int64_t first = 0, end; first < count; first = end) {
    end = profile_end(entries, first, count);
    if (end - first <= MAX_PROFILE) values += (end - first) * (end - first);
  }
  blocks.values = allocate(ctx, values, sizeof *blocks.values);
  bool ok = true;
  for (int64_t first = 0, end; ok && first < count; first = end) {
    end = profile_end(entries, first, count);
    if (end - first > 1)
      ok = add_block(ctx, analysis, entries + first, end - first, lengths[(int64_t)entries[first].keys[TYPE_KEY]],
                     &blocks);
  }
  ok = agree(ctx, ok) && WITH_FILTER(ctx, kairos_set_error_correlations(analysis->filter, blocks.count, blocks.offsets,
                                                                        blocks.sites, blocks.values));
  release(entries);
  release(blocks.offsets);
  release(blocks.sites);
  release(blocks.values);
  return ok;
}
