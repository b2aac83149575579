/* Thinning keeps the observation nearest the centre of each cell; a superobservation is the mean of all in it, weighted
 * by their inverse variances. On the sphere the cells lie in bands of latitude, each with as many as fit. The
 * pixels of a gridded product are averaged over each of the model's cells, unless the settings give another. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "grid/stencil.h"
#include "innovation.h"
#include "support/calendar.h"

/* ---- The settings ---- */

static int compare_sources(const void *first, const void *second) {
  const struct source *a = *(struct source *const *)first, *b = *(struct source *const *)second;
  return a->file != b->file ? strcmp(a->path, b->path) : (a->number > b->number) - (a->number < b->number);
}

/* Where observations are chosen among, their numbers follow the files' names, and not the order of their listing. */
static void number_sources(struct context *ctx, const struct table *table, bool by_name) {
  struct source **sources = allocate(ctx, table->source_count, sizeof(struct source *));
  for (int64_t s = 0; s < table->source_count; s++) sources[s] = table->sources[s];
  if (by_name) qsort((void *)sources, table->source_count, sizeof(struct source *), compare_sources);
  for (int64_t s = 0, number = 0; s < table->source_count; number += sources[s++]->count)
    sources[s]->first_number = number;
}

bool plan_reductions(struct context *ctx, struct analysis *analysis) {
  const kairos_parameters *settings = analysis->settings;
  struct names types = setting_list(ctx, settings, "Observation Types");
  bool chooses = setting_is(ctx, settings, "Observations/Duplicates", "Drop");
  analysis->reductions = allocate(ctx, analysis->types.names.count, sizeof *analysis->reductions);
  for (int64_t t = 0; t < types.count; t++) {
    const char *thinning = type_key(ctx, types.items[t], "Thinning"),
               *merging = type_key(ctx, types.items[t], "Superobservation");
    bool merges = setting_text(ctx, settings, merging) != NULL;
    const char *key = merges ? merging : thinning;
    int64_t count = setting_list(ctx, settings, key).count, type = look_up_index(&analysis->types, types.items[t]);
    double sizes[3] = {0};
    if (merges && setting_text(ctx, settings, thinning))
      return fail(ctx, "set only one of %s and %s", thinning, merging);
    if (count > LENGTH(sizes))
      return fail(ctx, "%s has %lld sizes, but a cell has at most a horizontal one, a vertical one and hours", key,
                  (long long)count);
    for (int64_t i = 0; i < count; i++) kairos_parameters_get_number(settings, key, i, &sizes[i]);
    if (type >= 0) analysis->reductions[type] = (struct old_reduction){count > 0, merges, sizes[0], sizes[1], sizes[2]};
    chooses |= count || setting_text(ctx, settings, type_key(ctx, types.items[t], "Max Observations"));
  }
  number_sources(ctx, &analysis->table, chooses);
  return true;
}

/* ---- Cells ---- */

static const struct old_reduction *reduction_of(const struct analysis *analysis,
                                                const struct observation *observation) {
  return &analysis->reductions[kind_of(analysis, observation)->type_index];
}

static bool is_merged_by_model_cell(const struct analysis *analysis, const struct observation *observation) {
  return kind_of(analysis, observation)->source->has_pixels && !reduction_of(analysis, observation)->is_set;
}

static double middle_of_cell(double value, double size) {
  double middle = (floor(value / size) + 0.5) * size;
  return isfinite(middle) ? middle : value;
}

void meeting_place(const struct analysis *analysis, const struct observation *observation, double position[2]) {
  const struct grid *grid = analysis->ensemble.grids[0];
  double size = reduction_of(analysis, observation)->horizontal;
  rounded_position(analysis, observation, position);
  if (is_merged_by_model_cell(analysis, observation)) {
    const struct grid *own = state_of(analysis, observation)->variable->grid;
    cell_position(own, nearest_cell(own, position), position);
  }
  if (size == 0) return;
  if (!grid->sphere) {
    for (int axis = 0; axis < grid->axes; axis++) position[axis] = middle_of_cell(position[axis], size);
    return;
  }
  double bands = fmax(1, round(M_PI * EARTH_RADIUS_KM / size));
  position[1] = middle_of_cell(fmin(position[1] + 90, 180 - 90 / bands), 180 / bands) - 90;
  double cells = fmax(1, round(2 * M_PI * EARTH_RADIUS_KM * cos(position[1] * RADIANS_PER_DEGREE) / size));
  position[0] = middle_of_cell(position[0] < 360 ? position[0] : 0, 360 / cells);
}

enum { CELL_KEYS = 5, KEYS = 6 };

struct entry {
  double keys[KEYS]; /* the group and the cell's middle; then the square of the distance from that, in cells */
  struct observation *site;
  int64_t number;
};

/* Without a vertical size, each level has cells of its own. */
static struct entry entry_of(const struct analysis *analysis, struct observation *site, bool logarithmic) {
  const struct old_reduction *reduction = reduction_of(analysis, site);
  bool sphere = analysis->ensemble.grids[0]->sphere;
  double middle[2], at[2][3], level = site->numbers[OBS_SITE_LEVEL], hours = site->numbers[OBS_TIME] / HOUR;
  meeting_place(analysis, site, middle);
  embed(sphere, middle, at[0]), embed(sphere, site->numbers, at[1]);
  double distance = square_distance(at[0], at[1]);
  if (reduction->horizontal > 0) distance *= pow((sphere ? EARTH_RADIUS_KM : 1) / reduction->horizontal, 2);
  if (logarithmic) level = log(level);
  bool layered = reduction->vertical > 0 && isfinite(level), timed = reduction->hours > 0 && isfinite(hours);
  double layer = layered ? middle_of_cell(level, reduction->vertical) : (float)site->numbers[OBS_STATED_LEVEL];
  double slot = timed ? middle_of_cell(hours, reduction->hours) : -INFINITY;
  if (layered) distance += pow((level - layer) / reduction->vertical, 2);
  if (timed) distance += pow((hours - slot) / reduction->hours, 2);
  double group = (2 * kind_of(analysis, site)->group + layered) * (VERTICALS + 1.0) + site->vertical;
  return (struct entry){
      {group, middle[1], middle[0], isnan(layer) ? -INFINITY : layer, slot, distance}, site, number_of(analysis, site)};
}

static int compare_numbers(const double *a, const double *b, int count) {
  for (int k = 0; k < count; k++)
    if (a[k] < b[k] || a[k] > b[k] || isnan(a[k]) != isnan(b[k])) return a[k] < b[k] || isnan(b[k]) ? -1 : 1;
  return 0;
}

/* Ties go by the error and the other numbers, so that the order of a file's rows matters as little as it can. */
static int compare_entries(const void *first, const void *second) {
  const struct entry *a = first, *b = second;
  int order = compare_numbers(a->keys, b->keys, KEYS);
  if (!order) order = compare_numbers(a->site->numbers + OBS_ERROR, b->site->numbers + OBS_ERROR, 1);
  if (!order) order = compare_numbers(a->site->numbers, b->site->numbers, NUMBERS);
  return order ? order : (a->number > b->number) - (a->number < b->number);
}

/* ---- One cell ---- */

struct reducer {
  struct analysis *analysis;
  struct predictor *predictor;
  struct outlier_test test;
  double *predicted, *sums; /* by member */
  int64_t merged_count;
  double *merged;        /* the rows of the superobservations */
  int64_t *merged_sites; /* and their sites */
};

/* One that the filter would not use is left for it to flag. Leaves the site's predictions in the reducer. */
static bool is_usable(const struct reducer *reducer, struct observation *site) {
  predict_sites(reducer->predictor, site, 1, true, reducer->predicted);
  return is_within(innovation_of(&reducer->test, site, reducer->predicted, 1), reducer->test.threshold);
}

static void thin_cell(const struct reducer *reducer, const struct entry *entries, int64_t count) {
  int64_t kept = 0;
  while (kept < count - 1 && !is_usable(reducer, entries[kept].site)) kept++;
  for (int64_t e = kept + 1; e < count; e++) entries[e].site->flag = FLAG_THINNED;
}

/* The sums are of differences from the first, so that what all have in common stays exactly as it is. */
static void merge_cell(struct context *ctx, struct reducer *reducer, const struct entry *entries, int64_t count) {
  static const int averaged[] = {OBS_LEVEL, OBS_SITE_LEVEL, OBS_VALUE, OBS_TIME};
  const struct analysis *analysis = reducer->analysis;
  int64_t members = analysis->ensemble.members, merged = 0;
  bool sphere = analysis->ensemble.grids[0]->sphere, moved = false, has_rows = false;
  struct observation *first = NULL;
  double total = 0, position[3] = {0}, shifts[NUMBERS] = {0}, at[3];
  memset(reducer->sums, 0, members * sizeof(double));
  for (const struct entry *entry = entries; entry < entries + count; entry++) {
    struct observation *site = entry->site;
    if (!is_usable(reducer, site)) continue;
    has_rows |= site->row >= 0;
    if (first) {
      site->flag = FLAG_MERGED;
      merged++;
    }
    if (!first) first = site;
    double weight = pow(first->numbers[OBS_ERROR] / site->numbers[OBS_ERROR], 2);
    total += weight;
    moved |= site->numbers[OBS_X] != first->numbers[OBS_X] || site->numbers[OBS_Y] != first->numbers[OBS_Y];
    embed(sphere, site->numbers, at);
    for (int axis = 0; axis < 3; axis++) position[axis] += weight * at[axis];
    for (const int *q = averaged; q < averaged + LENGTH(averaged); q++)
      if (isfinite(site->numbers[*q] - first->numbers[*q]))
        shifts[*q] += weight * (site->numbers[*q] - first->numbers[*q]);
    for (int64_t m = 0; m < members; m++) reducer->sums[m] += weight * reducer->predicted[m];
  }
  if (!first || !merged) return;
  for (const int *q = averaged; q < averaged + LENGTH(averaged); q++) first->numbers[*q] += shifts[*q] / total;
  if (moved) {
    first->numbers[OBS_X] = sphere ? atan2(position[1], position[0]) / RADIANS_PER_DEGREE : position[0] / total;
    first->numbers[OBS_Y] =
        sphere ? atan2(position[2], hypot(position[0], position[1])) / RADIANS_PER_DEGREE : position[1] / total;
  }

  /* Neighbouring pixels share their errors, so their mean is no better than one of them. It lies within one cell of
   * the model, so it is interpolated like any other observation. */
  bool of_pixels = is_merged_by_model_cell(analysis, first);
  if (of_pixels) total /= (double)(merged + 1);
  first->numbers[OBS_ERROR] = fmax(first->numbers[OBS_ERROR] / sqrt(total), kind_of(analysis, first)->least_error);
  if (of_pixels && !has_rows) return;

  reducer->merged = make_room(ctx, reducer->merged, reducer->merged_count, members * sizeof(double));
  reducer->merged_sites = make_room(ctx, reducer->merged_sites, reducer->merged_count, sizeof(int64_t));
  for (int64_t m = 0; m < members; m++) reducer->merged[reducer->merged_count * members + m] = reducer->sums[m] / total;
  reducer->merged_sites[reducer->merged_count++] = first - analysis->sites.observations;
}

static void give_merged_rows(struct context *ctx, const struct reducer *reducer) {
  struct sites *sites = &reducer->analysis->sites;
  int64_t members = reducer->analysis->ensemble.members;
  bool *wanted = allocate(ctx, sites->count, sizeof *wanted);
  for (int64_t k = 0; k < reducer->merged_count; k++) wanted[reducer->merged_sites[k]] = true;
  add_rows(ctx, reducer->analysis, wanted);
  for (int64_t k = 0; k < reducer->merged_count; k++)
    memcpy(sites->predictions + sites->observations[reducer->merged_sites[k]].row * members,
           reducer->merged + k * members, members * sizeof(double));
  release(wanted), release(reducer->merged), release(reducer->merged_sites);
}

void reduce_sites(struct context *ctx, struct analysis *analysis) {
  const struct sites *sites = &analysis->sites;
  bool logarithmic = is_logarithmic(ctx, analysis, analysis->reference, analysis->axis);
  struct entry *entries = NULL;
  int64_t count = 0, members = analysis->ensemble.members;
  for (struct observation *site = sites->observations; site < sites->observations + sites->count; site++) {
    if (site->flag || (reduction_of(analysis, site)->horizontal == 0 && !is_merged_by_model_cell(analysis, site)))
      continue;
    entries = make_room(ctx, entries, count, sizeof *entries);
    entries[count++] = entry_of(analysis, site, logarithmic);
  }
  if (!count) return;
  qsort(entries, count, sizeof *entries, compare_entries);
  struct reducer reducer = {analysis, new_predictor(ctx, analysis), new_outlier_test(ctx, analysis),
                            allocate(ctx, members, sizeof(double)), allocate(ctx, members, sizeof(double))};
  for (int64_t first = 0, end = 0; first < count; first = end) {
    while (end < count && compare_numbers(entries[first].keys, entries[end].keys, CELL_KEYS) == 0) end++;
    if (reduction_of(analysis, entries[first].site)->is_set && !reduction_of(analysis, entries[first].site)->merges)
      thin_cell(&reducer, entries + first, end - first);
    else if (end - first > 1)
      merge_cell(ctx, &reducer, entries + first, end - first);
  }
  release(entries);
  free_predictor(reducer.predictor);
  give_merged_rows(ctx, &reducer);
}
