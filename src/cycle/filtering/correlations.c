/* Sorts the observations into profiles, and gives the filter a block of correlations for each. */
#include "filtering/correlations.h"

#include <math.h>
#include <stdlib.h>

#include "support/ranks.h"

enum { MAX_PROFILE = 1024, LEVEL_KEY = 4, KEYS = 6 };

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

static int64_t sort_into_profiles(const struct description *description, struct records sites, struct entry *entries) {
  bool is_in_logarithms = is_axis_logarithmic(&description->vertical);
  int64_t count = 0;
  for (int64_t i = 0; i < sites.count; i++) {
    const double *numbers = sites.items[i].numbers;
    const struct match *match = match_of(description, &sites.items[i]);
    double level = is_in_logarithms ? log(numbers[OBS_SITE_LEVEL]) : numbers[OBS_SITE_LEVEL];
    if (!(match->config->error_correlation_length > 0 && isfinite(level))) continue;
    double observable = match->observable ? (double)match->observable->number : -1;
    double number = (double)number_of(description, &sites.items[i]);
    entries[count++] = (struct entry){{match->type, observable, numbers[OBS_X], numbers[OBS_Y], level, number}, i};
  }
  qsort(entries, count, sizeof *entries, compare_entries);
  return count;
}

static int64_t profile_end(const struct entry *entries, int64_t first, int64_t count) {
  int64_t end = first;
  while (end < count && compare_keys(&entries[first], &entries[end], LEVEL_KEY) == 0) end++;
  return end;
}

static bool check_profile(struct context *ctx, const struct filter *filter, const struct entry *profile, int64_t size) {
  for (int64_t i = 1; i < size; i++) {
    if (i == MAX_PROFILE)
      record_failure(ctx, "its profile has more than the limit of %d observations with correlated errors", MAX_PROFILE);
    else if (profile[i].keys[LEVEL_KEY] == profile[i - 1].keys[LEVEL_KEY])
      record_failure(ctx,
                     "another observation of its type is at the same position and level, so with an Error "
                     "Correlation Length their errors would be identical");
    else
      continue;
    return fail_on_observation(ctx, filter->description, &filter->observed->sites.items[profile[i].site]);
  }
  return true;
}

/* As kairos_set_error_correlations takes them. */
struct blocks {
  int64_t count, value_count;
  int64_t *offsets, *sites;
  double *values;
};

static void add_block(const struct filter *filter, const struct entry *profile, int64_t size, struct blocks *blocks) {
  const struct observation *first = &filter->observed->sites.items[profile->site];
  double length = match_of(filter->description, first)->config->error_correlation_length;
  double *matrix = blocks->values + blocks->value_count;
  for (int64_t i = 0; i < size; i++) {
    blocks->sites[blocks->offsets[blocks->count] + i] = profile[i].site;
    for (int64_t j = 0; j < size; j++)
      matrix[i * size + j] = exp(-fabs(profile[i].keys[LEVEL_KEY] - profile[j].keys[LEVEL_KEY]) / length);
  }
  blocks->value_count += size * size;
  blocks->offsets[blocks->count + 1] = blocks->offsets[blocks->count] + size;
  blocks->count++;
}

static bool make_blocks(struct context *ctx, const struct filter *filter, const struct entry *entries, int64_t count,
                        struct blocks *blocks) {
  int64_t values = 0;
  for (int64_t first = 0; first < count;) {
    int64_t size = profile_end(entries, first, count) - first;
    if (!check_profile(ctx, filter, entries + first, size)) return false;
    values += size * size;
    first += size;
  }

  blocks->offsets = allocate(ctx, count + 1, sizeof(int64_t));
  blocks->sites = allocate(ctx, count, sizeof(int64_t));
  blocks->values = allocate(ctx, values, sizeof(double));
  for (int64_t first = 0; first < count;) {
    int64_t size = profile_end(entries, first, count) - first;
    if (size > 1) add_block(filter, entries + first, size, blocks);
    first += size;
  }
  return true;
}

bool give_error_correlations(struct context *ctx, const struct filter *filter) {
  const struct matches *matches = &filter->description->matches;
  bool are_any = false;
  for (int32_t k = 0; k < matches->count; k++) are_any |= matches->items[k].config->error_correlation_length > 0;
  if (!are_any) return true;

  struct entry *entries = allocate(ctx, filter->observed->sites.count, sizeof *entries);
  int64_t count = sort_into_profiles(filter->description, filter->observed->sites, entries);
  struct blocks blocks = {0};
  if (!agree(ctx, make_blocks(ctx, filter, entries, count, &blocks))) return false;
  bool ok = WITH_FILTER(
      ctx, kairos_set_error_correlations(filter->handle, blocks.count, blocks.offsets, blocks.sites, blocks.values));
  release(entries);
  release(blocks.offsets);
  release(blocks.sites);
  release(blocks.values);
  return ok;
}
