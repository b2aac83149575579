/* Gathers the parts of a split file, and checks that their arrays fit together. */
#include "dataset/joining.h"

#include <stdlib.h>
#include <string.h>

#include "dataset/netcdf_file.h"
#include "dataset/split.h"
#include "support/paths.h"

/* ---- Finding the parts ---- */

/* Some characters of a path, as a pattern that matches only them. */
static const char *literal(struct context *ctx, const char *text, size_t length) {
  char *pattern = allocate(ctx, 2 * (int64_t)length + 1, 1);
  char *end = pattern;
  for (size_t i = 0; i < length; i++) {
    if (strchr("*?[\\", text[i])) *end++ = '\\';
    *end++ = text[i];
  }
  return pattern;
}

/* The paths that differ from a part's only in its number, in the order of those numbers. */
static struct names find_siblings(struct context *ctx, struct numbered_path part) {
  const char *suffix = part.path + part.end;
  struct names matches = match_pattern(
      ctx, format(ctx, "%s[0-9]*%s", literal(ctx, part.path, part.begin), literal(ctx, suffix, strlen(suffix))));

  struct names siblings = {0};
  for (int64_t m = 0; m < matches.count; m++) {
    const char *digits = matches.items[m] + part.begin;
    if (same_text(digits + strspn(digits, "0123456789"), suffix)) add_name(ctx, &siblings, matches.items[m]);
  }
  return siblings;
}

static int compare_with_subdomain(const void *number, const void *subdomain) {
  int64_t a = *(const int64_t *)number;
  int64_t b = ((const struct subdomain *)subdomain)->number;
  return (a > b) - (a < b);
}

/* NULL if the file has no part of this number. */
static const struct subdomain *numbered_part(const struct split *split, int64_t number) {
  return bsearch(&number, split->subdomains, split->count, sizeof *split->subdomains, compare_with_subdomain);
}

/* The data set that is known to have this part, or NULL. */
static const struct dataset *known_whole(struct context *ctx, const char *path, enum convention convention) {
  struct numbered_path numbered = find_part_number(path, convention);
  if (numbered.number < 0) return NULL;

  const char *name = with_part_number(ctx, numbered, "*");
  const struct dataset *dataset = known_dataset(ctx, name);
  release((void *)name);
  const struct subdomain *part = dataset && dataset->split ? numbered_part(dataset->split, numbered.number) : NULL;
  return part && same_text(part->path, path) ? dataset : NULL;
}

/* ---- Comparing a part with the first ---- */

static bool has_same_form(const struct subdomain *subdomain, const struct array *first, const struct array *array) {
  if (!array || array->type != first->type || array->rank != first->rank) return false;
  for (int d = 0; d < first->rank; d++) {
    if (!same_text(array->dimensions[d], first->dimensions[d])) return false;
    int span = find_span(subdomain, array->dimensions[d]);
    if (array->lengths[d] != (span < 0 ? first->lengths[d] : (size_t)subdomain->spans[span].length)) return false;
  }
  return true;
}

/* A tool that packs files one by one gives each its own scale, and makes them shorts or bytes. */
static bool has_same_packing(struct context *ctx, const struct array *first, const struct array *array) {
  return first->type == NC_FLOAT || first->type == NC_DOUBLE ||
         (number_attribute(ctx, first, "scale_factor", 1) == number_attribute(ctx, array, "scale_factor", 1) &&
          number_attribute(ctx, first, "add_offset", 0) == number_attribute(ctx, array, "add_offset", 0));
}

/* NULL if the arrays fit together. Some files, such as those of icebergs, have arrays that do not. They can still be
 * copied, so the flaw counts only when such an array is used. */
static const char *find_flaw(struct context *ctx, const struct subdomain *subdomain, const struct array *first,
                             const struct array *array) {
  if (!array) return format(ctx, "%s has no variable %s, but %s has", subdomain->path, first->name, first->path);
  if (!has_same_form(subdomain, first, array))
    return format(ctx, "%s has %s%s, which does not fit the type or the shape %s in %s", array->path, array->name,
                  shape_text(ctx, array), shape_text(ctx, first), first->path);
  if (!has_same_packing(ctx, first, array))
    return format(ctx, "%s and %s pack %s with different scales or offsets; unpack the parts, or join them",
                  first->path, array->path, array->name);
  return NULL;
}

/* NEMO's kt counts the steps. */
static bool tells_time(const struct subdomain *subdomain, const struct array *array) {
  enum { MOST_VALUES = 1 << 16 };
  double values = 1;
  for (int d = 0; d < array->rank; d++) {
    if (find_span(subdomain, array->dimensions[d]) >= 0) return false;
    values *= (double)array->lengths[d];
  }
  return values <= MOST_VALUES && find_array(array->dataset, array->name) &&
         (strcasestr(array->name, "time") || same_text(array->name, "kt"));
}

/* A process that died leaves the part of an earlier cycle under the same name. */
static bool check_same_time(struct context *ctx, const struct array *first, const double *times,
                            const struct array *array) {
  const size_t start[MAX_DIMENSIONS] = {0};
  const int64_t size = slab_size(first, first->lengths);
  double *own = allocate(ctx, size, sizeof *own);
  bool fits = same_shape(first, array);
  if (fits && !read_doubles(ctx, array, start, array->lengths, own)) return false;

  fits = fits && memcmp(own, times, size * sizeof *own) == 0;
  release(own);
  return fits || fail(ctx, "%s and %s are parts of one file, but differ in %s; is one left from another run?",
                      first->path, array->path, array->name);
}

/* ---- Gathering ---- */

struct gathering {
  struct split *split;
  struct subdomain *subdomains;
  double **times; /* The values of each of the first part's arrays that tells the time; otherwise NULL. */
};

static bool add_first_part(struct context *ctx, struct gathering *gathering, struct dataset *dataset) {
  const size_t start[MAX_DIMENSIONS] = {0};
  int *ids = allocate(ctx, dataset->array_count, sizeof *ids);
  gathering->split->parts[0] = (struct part){dataset, ids};
  gathering->split->flaws = allocate(ctx, dataset->array_count, sizeof(char *));
  gathering->times = allocate(ctx, dataset->array_count, sizeof(double *));

  for (int64_t a = 0; a < dataset->array_count; a++) {
    const struct array *array = dataset->arrays[a];
    ids[a] = array->id;
    if (!tells_time(gathering->subdomains, array)) continue;
    gathering->times[a] = allocate(ctx, slab_size(array, array->lengths), sizeof(double));
    if (!read_doubles(ctx, array, start, array->lengths, gathering->times[a])) return false;
  }
  return true;
}

/* There may be thousands of parts, so the description of each is dropped once it has been compared. */
static bool add_other_part(struct context *ctx, struct gathering *gathering, struct dataset *dataset) {
  struct split *split = gathering->split;
  const struct dataset *first = split->parts->dataset;
  int *ids = allocate(ctx, first->array_count, sizeof *ids);

  for (int64_t a = 0; a < first->array_count; a++) {
    const struct array *array = find_any_array(dataset, first->arrays[a]->name);
    ids[a] = array ? array->id : -1;
    if (array && gathering->times[a] && !check_same_time(ctx, first->arrays[a], gathering->times[a], array))
      return false;
    if (!split->flaws[a])
      split->flaws[a] = find_flaw(ctx, &gathering->subdomains[split->count], first->arrays[a], array);
  }
  forget_arrays(dataset);

  bool has_same_ids = memcmp(ids, split->parts->ids, first->array_count * sizeof *ids) == 0;
  split->parts[split->count] = (struct part){dataset, has_same_ids ? split->parts->ids : ids};
  if (has_same_ids) release(ids);
  return true;
}

/* Leaves out a file that only has a name like a part's. */
static bool add_sibling(struct context *ctx, struct gathering *gathering, const char *path) {
  struct split *split = gathering->split;
  struct dataset *dataset;
  if (!open_unentered(ctx, path, &dataset)) return false;
  if (!read_subdomain(ctx, dataset, &gathering->subdomains[split->count])) return true;

  bool is_first = !gathering->times;
  if (is_first ? !add_first_part(ctx, gathering, dataset) : !add_other_part(ctx, gathering, dataset)) return false;
  split->count++;
  return true;
}

static bool join(struct context *ctx, const struct subdomain *part, const char **whole) {
  const struct numbered_path numbered = find_part_number(part->path, part->convention);
  const struct names siblings = find_siblings(ctx, numbered);
  struct split *split = allocate(ctx, 1, sizeof *split);
  struct gathering gathering = {split, allocate(ctx, siblings.count, sizeof(struct subdomain))};
  split->parts = allocate(ctx, siblings.count, sizeof *split->parts);
  split->subdomains = gathering.subdomains;

  for (int64_t s = 0; s < siblings.count; s++)
    if (!add_sibling(ctx, &gathering, siblings.items[s])) return false;
  if (split->count == 0) return fail(ctx, "%s is a part of a file, but its folder cannot be listed", part->path);
  if (may_be_whole(part) && split->count == 1) return true;

  const char *name = with_part_number(ctx, numbered, "*");
  if (!fit_subdomains(ctx, name, split->count, gathering.subdomains)) return false;
  add_virtual_path(ctx, name);
  *whole = enter_split(ctx, name, split)->path;
  return true;
}

bool find_whole(struct context *ctx, const char *path, const char **whole) {
  *whole = path;
  const struct dataset *dataset = known_whole(ctx, path, BY_FMS);
  if (!dataset) dataset = known_whole(ctx, path, BY_NEMO);
  if (dataset) {
    *whole = dataset->path;
    return true;
  }

  /* What cannot be opened is left for the caller to refuse, or to take for a file of another kind. */
  bool has_number = find_part_number(path, BY_FMS).number >= 0 || find_part_number(path, BY_NEMO).number >= 0;
  if (!has_number || !check_regular_file(ctx, path) || !is_dataset(ctx, path) || !open_dataset(ctx, path, &dataset))
    return true;

  struct subdomain part;
  return !dataset->file || !read_subdomain(ctx, dataset, &part) || join(ctx, &part, whole);
}

bool join_parts(struct context *ctx, struct names *paths, int64_t first) {
  const int64_t count = paths->count;
  paths->count = first;
  for (int64_t p = first; p < count; p++) {
    const char *path = paths->items[p];
    const char *whole;
    if (!find_whole(ctx, path, &whole)) return false;
    if (whole == path || find_name(*paths, whole) < 0) paths->items[paths->count++] = whole;
  }
  return true;
}

/* ---- Joined files ---- */

static const struct split *split_at(struct context *ctx, const char *path) {
  const struct dataset *dataset = known_dataset(ctx, path);
  return dataset ? dataset->split : NULL;
}

struct names files_behind(struct context *ctx, struct names paths) {
  struct names files = {0};
  for (int64_t i = 0; i < paths.count; i++) {
    const struct split *split = split_at(ctx, paths.items[i]);
    add_name(ctx, &files, split ? split->subdomains->path : paths.items[i]);
  }
  for (int64_t i = 0; i < paths.count; i++) {
    const struct split *split = split_at(ctx, paths.items[i]);
    for (int64_t p = 1; split && p < split->count; p++) add_name(ctx, &files, split->subdomains[p].path);
  }
  return files;
}

const char *pattern_of(struct context *ctx, const char *path) {
  const struct split *split = split_at(ctx, path);
  return !split || match_pattern(ctx, path).count == split->count ? path : split->subdomains->path;
}

/* Numbers can be compared only between members that are split alike. Beside any other, no part may be absent. */
static bool check_has_parts_of(struct context *ctx, const struct dataset *dataset, const struct dataset *other) {
  const struct split *split = dataset->split;
  if (!split || split->subdomains->convention != BY_FMS) return true;
  const int64_t total = split->subdomains->total;
  const struct split *alike = other->split && other->split->subdomains->total == total ? other->split : NULL;

  for (int64_t p = 0; p < (alike ? alike->count : total); p++) {
    int64_t number = alike ? alike->subdomains[p].number : p;
    if (!numbered_part(split, number))
      return fail(ctx, "%s is missing, but %s has that part of the domain",
                  path_of_part(ctx, split->subdomains, number), other->path);
  }
  return true;
}

bool check_same_parts(struct context *ctx, const struct dataset *a, const struct dataset *b) {
  return check_has_parts_of(ctx, a, b) && check_has_parts_of(ctx, b, a);
}
