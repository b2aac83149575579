/* Sorts the sites into their cells, and thins or averages each cell. */
#include "select/thinning.h"

#include <math.h>
#include <stdlib.h>

#include "divide/meeting.h"
#include "support/calendar.h"
#include "support/ranks.h"

/* ---- Cells ---- */

enum { CELL_KEYS = 6, KEYS = 7 };

struct entry {
  /* The group, its own columns, and the cell's middle; then the square of the distance from that, in cells. */
  double keys[KEYS];
  struct observation *site;
  int64_t number;
};

static bool is_reduced(const struct match *match) {
  return match->config->reduction.horizontal > 0 || is_merged_by_model_cell(match);
}

static double square_horizontal_distance(const struct description *description, const struct observation *site,
                                         const double middle[2]) {
  bool is_on_sphere = main_grid(description)->sphere;
  double size = match_of(description, site)->config->reduction.horizontal;
  double at[2][3];
  embed(is_on_sphere, middle, at[0]);
  embed(is_on_sphere, site->numbers, at[1]);
  return square_distance(at[0], at[1]) * (size > 0 ? pow((is_on_sphere ? EARTH_RADIUS_KM : 1) / size, 2) : 1);
}

/* Without a vertical size, each level has cells of its own. */
static struct entry entry_of(const struct candidates *candidates, int64_t index, bool is_in_logarithms) {
  const struct description *description = candidates->description;
  struct observation *site = &candidates->sites.items[index];
  const struct match *match = match_of(description, site);
  const struct reduction *reduction = &match->config->reduction;
  double middle[2];
  meeting_place(description, site, middle);
  double distance = square_horizontal_distance(description, site, middle);

  double level = is_in_logarithms ? log(site->numbers[OBS_SITE_LEVEL]) : site->numbers[OBS_SITE_LEVEL];
  bool has_layers = reduction->vertical > 0 && isfinite(level);
  double layer = has_layers ? middle_of_cell(level, reduction->vertical) : (float)site->numbers[OBS_STATED_LEVEL];
  if (has_layers) distance += pow((level - layer) / reduction->vertical, 2);

  double hours = site->numbers[OBS_TIME] / HOUR;
  bool has_slots = reduction->hours > 0 && isfinite(hours);
  double slot = has_slots ? middle_of_cell(hours, reduction->hours) : -INFINITY;
  if (has_slots) distance += pow((hours - slot) / reduction->hours, 2);

  double group = (2 * match->group + has_layers) * (VERTICALS + 1.0) + site->vertical;

  /* Observations whose operators differ, as those of two radar beams do, could cancel in their mean. */
  double columns = reduction->method == THINNING ? 0 : digest_of_columns(candidates, index, match->operator_columns);
  return (struct entry){{group, columns, middle[1], middle[0], isnan(layer) ? -INFINITY : layer, slot, distance},
                        site,
                        number_of(description, site)};
}

static int compare_numbers(const double *a, const double *b, int count) {
  for (int k = 0; k < count; k++)
    if (a[k] < b[k] || a[k] > b[k] || isnan(a[k]) != isnan(b[k])) return a[k] < b[k] || isnan(b[k]) ? -1 : 1;
  return 0;
}

/* Ties go by the error and the other numbers, so that the order of a file's rows matters as little as it can. */
static int compare_entries(const void *first, const void *second) {
  const struct entry *a = first;
  const struct entry *b = second;
  int order = compare_numbers(a->keys, b->keys, KEYS);
  if (!order) order = compare_numbers(a->site->numbers + OBS_ERROR, b->site->numbers + OBS_ERROR, 1);
  if (!order) order = compare_numbers(a->site->numbers, b->site->numbers, NUMBERS);
  return order ? order : (a->number > b->number) - (a->number < b->number);
}

/* ---- One cell ---- */

struct reducer {
  const struct candidates *candidates;
  const int32_t *verdicts; /* the filter's flags */
  struct recipes *recipes;
};

static int32_t index_of(const struct reducer *reducer, const struct observation *site) {
  return (int32_t)(site - reducer->candidates->sites.items);
}

/* One that the filter would not use stays as it is, for the filter to flag. */
static bool is_usable(const struct reducer *reducer, const struct observation *site) {
  return reducer->verdicts[index_of(reducer, site)] == KAIROS_FLAG_USED;
}

static void thin_cell(const struct reducer *reducer, const struct entry *entries, int64_t count) {
  int64_t kept = 0;
  while (kept < count - 1 && !is_usable(reducer, entries[kept].site)) kept++;
  for (int64_t e = kept + 1; e < count; e++) entries[e].site->flag = FLAG_THINNED;
}

static const int averaged_numbers[] = {OBS_LEVEL, OBS_SITE_LEVEL, OBS_VALUE, OBS_BIAS, OBS_TIME};

/* The sums are of differences from the first, so that what all have in common stays exactly as it is. */
struct sums {
  struct observation *first;
  int64_t count;
  double weight, position[3], shifts[NUMBERS];
  bool has_moved;
};

/* Returns the site's weight, where the first has 1. */
static double add_to_sums(bool is_on_sphere, const struct observation *site, struct sums *sums) {
  const double *first = sums->first->numbers;
  double weight = pow(first[OBS_ERROR] / site->numbers[OBS_ERROR], 2);
  sums->count++;
  sums->weight += weight;
  sums->has_moved |= site->numbers[OBS_X] != first[OBS_X] || site->numbers[OBS_Y] != first[OBS_Y];

  double at[3];
  embed(is_on_sphere, site->numbers, at);
  for (int axis = 0; axis < 3; axis++) sums->position[axis] += weight * at[axis];
  for (int i = 0; i < LENGTH(averaged_numbers); i++) {
    int number = averaged_numbers[i];
    double shift = site->numbers[number] - first[number];
    if (isfinite(shift)) sums->shifts[number] += weight * shift;
  }
  return weight;
}

static void replace_by_mean(const struct description *description, const struct sums *sums) {
  const struct match *match = match_of(description, sums->first);
  double *numbers = sums->first->numbers;
  for (int i = 0; i < LENGTH(averaged_numbers); i++)
    numbers[averaged_numbers[i]] += sums->shifts[averaged_numbers[i]] / sums->weight;

  const double *at = sums->position;
  if (sums->has_moved && main_grid(description)->sphere) {
    numbers[OBS_X] = atan2(at[1], at[0]) / RADIANS_PER_DEGREE;
    numbers[OBS_Y] = atan2(at[2], hypot(at[0], at[1])) / RADIANS_PER_DEGREE;
  } else if (sums->has_moved) {
    numbers[OBS_X] = at[0] / sums->weight;
    numbers[OBS_Y] = at[1] / sums->weight;
  }

  /* Neighbouring pixels share their errors, so their mean is no better than one of them. */
  double gain = is_merged_by_model_cell(match) ? sums->weight / (double)sums->count : sums->weight;
  numbers[OBS_ERROR] = fmax(numbers[OBS_ERROR] / sqrt(gain), match->treatment.least_error);
}

static void merge_cell(const struct reducer *reducer, const struct entry *entries, int64_t count) {
  const struct description *description = reducer->candidates->description;
  struct recipes *recipes = reducer->recipes;
  struct sums sums = {0};
  int32_t last = -1;
  for (const struct entry *entry = entries; entry < entries + count; entry++) {
    if (!is_usable(reducer, entry->site)) continue;
    int32_t site = index_of(reducer, entry->site);
    if (sums.first) {
      entry->site->flag = FLAG_MERGED;
      recipes->next_sites[last] = site;
    } else {
      sums.first = entry->site;
    }
    recipes->weights[site] = add_to_sums(main_grid(description)->sphere, entry->site, &sums);
    last = site;
  }
  if (sums.count < 2) return;

  replace_by_mean(description, &sums);
  for (int32_t site = index_of(reducer, sums.first); site >= 0; site = recipes->next_sites[site])
    recipes->weights[site] /= sums.weight;
}

/* ---- All cells ---- */

static void reduce_cells(struct context *ctx, const struct reducer *reducer, const bool *is_in_a_cell) {
  const struct description *description = reducer->candidates->description;
  struct records sites = reducer->candidates->sites;
  bool is_in_logarithms = is_axis_logarithmic(&description->vertical);
  struct entry *entries = allocate(ctx, sites.count, sizeof *entries);
  int64_t count = 0;
  for (int64_t i = 0; i < sites.count; i++)
    if (is_in_a_cell[i]) entries[count++] = entry_of(reducer->candidates, i, is_in_logarithms);
  qsort(entries, count, sizeof *entries, compare_entries);

  for (int64_t first = 0; first < count;) {
    int64_t end = first;
    while (end < count && compare_numbers(entries[first].keys, entries[end].keys, CELL_KEYS) == 0) end++;
    if (match_of(description, entries[first].site)->config->reduction.method == THINNING)
      thin_cell(reducer, entries + first, end - first);
    else
      merge_cell(reducer, entries + first, end - first);
    first = end;
  }
  release(entries);
}

bool reduce_sites(struct context *ctx, const struct candidates *candidates, struct recipes *recipes) {
  const struct matches *matches = &candidates->description->matches;
  struct records sites = candidates->sites;
  bool reduces_any = false;
  for (int32_t k = 0; k < matches->count; k++) reduces_any |= is_reduced(&matches->items[k]);
  if (!reduces_any) return true;

  bool *is_in_a_cell = allocate(ctx, sites.count, sizeof *is_in_a_cell);
  recipes->next_sites = allocate(ctx, sites.count, sizeof *recipes->next_sites);
  recipes->weights = allocate(ctx, sites.count, sizeof *recipes->weights);
  for (int64_t i = 0; i < sites.count; i++) {
    is_in_a_cell[i] = !sites.items[i].flag && is_reduced(&matches->items[sites.items[i].kind]);
    recipes->next_sites[i] = -1;
  }

  struct verdicts verdicts;
  if (!test_candidates(ctx, candidates, is_in_a_cell, &verdicts)) return false;
  reduce_cells(ctx, &(struct reducer){candidates, verdicts.flags, recipes}, is_in_a_cell);
  release_verdicts(verdicts);
  release(is_in_a_cell);
  return true;
}
