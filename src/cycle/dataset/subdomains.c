/* Reads the attributes by which NEMO, FMS and ROMS place a process' file in the whole domain. */
#include "dataset/subdomains.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* ---- Names ---- */

struct numbered_path find_part_number(const char *path, enum convention convention) {
  const char *slash = strrchr(path, '/');
  const char *name = slash ? slash + 1 : path;
  const char *end = name + strlen(name);
  if (convention != BY_FMS) {
    for (const char *at = strstr(name, ".nc"); at; at = strstr(at + 1, ".nc")) end = at;
    while (end > name && !isdigit((unsigned char)end[-1])) end--;
  }

  const char *begin = end;
  while (begin > name && isdigit((unsigned char)begin[-1])) begin--;
  if (convention == BY_FMS && (begin == name || begin[-1] != '.')) begin = end;
  return (struct numbered_path){path, (int)(begin - path), (int)(end - path),
                                begin < end ? strtoll(begin, NULL, 10) : -1};
}

const char *with_part_number(struct context *ctx, struct numbered_path path, const char *text) {
  return format(ctx, "%.*s%s%s", path.begin, path.path, text, path.path + path.end);
}

const char *path_of_part(struct context *ctx, const struct subdomain *any, int64_t number) {
  struct numbered_path path = find_part_number(any->path, any->convention);
  return with_part_number(ctx, path, format(ctx, "%0*lld", path.end - path.begin, (long long)number));
}

/* ---- One part ---- */

/* Returns false unless an attribute has exactly so many integers. */
static bool read_integers(struct context *ctx, const struct array *array, const char *name, int count,
                          int64_t *integers) {
  const struct attribute *attribute = find_attribute(ctx, array, name);
  if (!attribute || attribute->text || attribute->count != count) return false;
  for (int i = 0; i < count; i++) {
    double number = attribute->numbers[i];
    if (!(fabs(number) <= INT32_MAX) || number != floor(number)) return false;
    integers[i] = (int64_t)number;
  }
  return true;
}

static void add_span(struct subdomain *subdomain, struct span span) {
  if (subdomain->span_count < MOST_SPANS) subdomain->spans[subdomain->span_count++] = span;
}

static bool read_nemo(struct context *ctx, const struct dataset *dataset, struct subdomain *subdomain) {
  enum { IDS, WHOLE, LENGTH, FIRST, HALO_BEFORE, HALO_AFTER, LISTS };
  static const char *const names[LISTS] = {"DOMAIN_dimensions_ids", "DOMAIN_size_global",     "DOMAIN_size_local",
                                           "DOMAIN_position_first", "DOMAIN_halo_size_start", "DOMAIN_halo_size_end"};
  const struct array *globals = &dataset->globals;
  const struct attribute *ids = find_attribute(ctx, globals, names[IDS]);
  int64_t number;
  if (!ids || ids->count > MOST_SPANS || !read_integers(ctx, globals, "DOMAIN_number_total", 1, &subdomain->total) ||
      !read_integers(ctx, globals, "DOMAIN_number", 1, &number) || number != subdomain->number)
    return false;

  int64_t lists[LISTS][MOST_SPANS] = {0};
  for (int l = 0; l < LISTS; l++)
    if (!read_integers(ctx, globals, names[l], (int)ids->count, lists[l]) && l < HALO_BEFORE) return false;

  /* Fortran counts IDs and positions from 1. */
  for (int i = 0; i < ids->count; i++)
    for (int64_t d = 0; d < dataset->dimension_count; d++) {
      const struct dimension *dimension = &dataset->dimensions[d];
      if (dimension->id + 1 != lists[IDS][i]) continue;
      if ((int64_t)dimension->length != lists[LENGTH][i]) return false;
      add_span(subdomain, (struct span){dimension->name,
                                        lists[FIRST][i] - 1,
                                        lists[LENGTH][i],
                                        {lists[HALO_BEFORE][i], lists[HALO_AFTER][i]},
                                        lists[WHOLE][i]});
    }
  return subdomain->total > 1;
}

/* FMS gives 0 files in the set where it does not know their number. */
static bool read_fms(struct context *ctx, const struct dataset *dataset, struct subdomain *subdomain) {
  if (!read_integers(ctx, &dataset->globals, "NumFilesInSet", 1, &subdomain->total) || subdomain->total == 1)
    return false;

  for (int64_t d = 0; d < dataset->dimension_count; d++) {
    enum { WHOLE_FIRST, WHOLE_LAST, FIRST, LAST, ENDS };
    const struct dimension *dimension = &dataset->dimensions[d];
    const struct array *axis = find_array(dataset, dimension->name);
    int64_t ends[ENDS];
    if (!axis || !read_integers(ctx, axis, "domain_decomposition", ENDS, ends)) continue;

    int64_t length = ends[LAST] - ends[FIRST] + 1;
    if ((int64_t)dimension->length != length) return false;
    add_span(subdomain, (struct span){dimension->name, ends[FIRST] - ends[WHOLE_FIRST], length,
                                      .whole = ends[WHOLE_LAST] - ends[WHOLE_FIRST] + 1});
  }
  return true;
}

/* ROMS' dimensions along xi, or along eta, at the cells' centres and at their faces. */
static const char *const roms_centres[2] = {"xi_rho|xi_v", "eta_rho|eta_u"};
static const char *const roms_faces[2] = {"xi_u|xi_psi", "eta_v|eta_psi"};

/* `first` counts the centres from 1. `interior` leaves out the boundary cell at either end, and is 0 if unknown. */
static void add_roms_spans(const struct dataset *dataset, const int64_t first[2], const int64_t interior[2],
                           struct subdomain *subdomain) {
  for (int64_t d = 0; d < dataset->dimension_count; d++)
    for (int axis = 0; axis < 2; axis++) {
      const struct dimension *dimension = &dataset->dimensions[d];
      bool at_faces = is_one_of(dimension->name, roms_faces[axis]);
      if (!at_faces && !is_one_of(dimension->name, roms_centres[axis])) continue;

      /* The first centre has no face before it. */
      int64_t offset = at_faces && first[axis] > 1 ? first[axis] - 2 : first[axis] - 1;
      int64_t whole = interior[axis] > 0 ? interior[axis] + 2 - at_faces : 0;
      add_span(subdomain, (struct span){dimension->name, offset, (int64_t)dimension->length, .whole = whole});
    }
}

static bool read_roms(struct context *ctx, const struct dataset *dataset, struct subdomain *subdomain) {
  enum { NODE, NODES, FIRST, INTERIOR = FIRST + 2, NUMBERS = INTERIOR + 2 };
  const struct array *globals = &dataset->globals;
  int64_t numbers[NUMBERS] = {0};
  if (!read_integers(ctx, globals, "partition_ucla", NUMBERS, numbers)) {
    if (!read_integers(ctx, globals, "partition_ucla", INTERIOR, numbers) &&
        !read_integers(ctx, globals, "partition", INTERIOR, numbers))
      return false;
    read_integers(ctx, globals, "globaldims", 2, numbers + INTERIOR);
  }

  /* Early CROCO's attribute of the same name never passes this test, since its second number is the row. */
  if (numbers[NODE] != subdomain->number || numbers[NODES] <= 1) return false;
  subdomain->total = numbers[NODES];
  add_roms_spans(dataset, numbers + FIRST, numbers + INTERIOR, subdomain);
  return true;
}

/* The offsets follow later, from the lengths of the other parts. */
static bool read_early_croco(struct context *ctx, const struct dataset *dataset, struct subdomain *subdomain) {
  enum { COLUMN, ROW, COLUMNS, ROWS, NUMBERS };
  int64_t numbers[NUMBERS];
  if (!read_integers(ctx, &dataset->globals, "partition", NUMBERS, numbers) || numbers[COLUMNS] < 1 ||
      numbers[ROW] * numbers[COLUMNS] + numbers[COLUMN] != subdomain->number)
    return false;

  subdomain->columns = numbers[COLUMNS];
  subdomain->total = numbers[COLUMNS] * numbers[ROWS];
  add_roms_spans(dataset, (int64_t[2]){1, 1}, (int64_t[2]){0}, subdomain);
  return subdomain->total > 1;
}

static bool is_less_than_whole(const struct subdomain *subdomain) {
  for (int s = 0; s < subdomain->span_count; s++)
    if (subdomain->spans[s].length != subdomain->spans[s].whole) return true;
  return false;
}

bool read_subdomain(struct context *ctx, const struct dataset *dataset, struct subdomain *subdomain) {
  static bool (*const readers[])(struct context *, const struct dataset *, struct subdomain *) = {
      [BY_NEMO] = read_nemo, [BY_FMS] = read_fms, [BY_ROMS] = read_roms, [BY_EARLY_CROCO] = read_early_croco};
  for (enum convention convention = BY_NEMO; convention <= BY_EARLY_CROCO; convention++) {
    *subdomain = (struct subdomain){dataset->path, convention, find_part_number(dataset->path, convention).number};
    if (subdomain->number >= 0 && readers[convention](ctx, dataset, subdomain)) return is_less_than_whole(subdomain);
  }
  return false;
}

/* ROMS' first part looks just like a whole file that has kept its attribute, unless it states the whole's size. */
bool may_be_whole(const struct subdomain *subdomain) {
  return subdomain->convention >= BY_ROMS && subdomain->number == 0 && subdomain->spans[0].whole == 0;
}

/* ---- All parts ---- */

static bool are_of_one_file(const struct subdomain *a, const struct subdomain *b) {
  if (a->convention != b->convention || a->total != b->total || a->columns != b->columns ||
      a->span_count != b->span_count)
    return false;
  for (int s = 0; s < a->span_count; s++)
    if (!same_text(a->spans[s].dimension, b->spans[s].dimension) || a->spans[s].whole != b->spans[s].whole)
      return false;
  return true;
}

/* NEMO and ROMS number only the processes that have sea. FMS counts the others too, which write no file. */
static bool check_numbers(struct context *ctx, const char *name, int64_t count, const struct subdomain *parts) {
  for (const struct subdomain *part = parts; part < parts + count; part++) {
    if (!are_of_one_file(parts, part))
      return fail(ctx, "%s and %s are not parts of the same file; is one left from a run on other processes?",
                  parts->path, part->path);
    if (part > parts && part->number == part[-1].number)
      return fail(ctx, "%s and %s are the same part of %s; remove one", part[-1].path, part->path, name);
    if (part->total > 0 && part->number >= part->total)
      return fail(ctx, "%s is split into %lld parts, so %s cannot be one of them", name, (long long)part->total,
                  part->path);
  }
  if (parts->convention == BY_FMS || count == parts->total) return true;

  int64_t missing = 0;
  while (missing < count && parts[missing].number == missing) missing++;
  return fail(ctx, "%s is split into %lld parts, but %s is missing or is not one of them", name,
              (long long)parts->total, path_of_part(ctx, parts, missing));
}

/* Each part begins where the one to its west, or the one to its south, ends. */
static void accumulate_offsets(int64_t count, struct subdomain *parts) {
  for (int64_t p = 0; p < count; p++)
    for (int s = 0; s < parts->span_count; s++) {
      bool is_along_xi = parts->spans[s].dimension[0] == 'x';
      if (is_along_xi ? p % parts->columns == 0 : p < parts->columns) continue;
      const struct span *before = &parts[is_along_xi ? p - 1 : p - parts->columns].spans[s];
      parts[p].spans[s].offset = before->offset + before->length;
    }
}

static void find_wholes(int64_t count, struct subdomain *parts) {
  for (int s = 0; s < parts->span_count; s++) {
    if (parts->spans[s].whole != 0) continue;
    int64_t whole = 0;
    for (int64_t p = 0; p < count; p++) whole = larger(whole, parts[p].spans[s].offset + parts[p].spans[s].length);
    for (int64_t p = 0; p < count; p++) parts[p].spans[s].whole = whole;
  }
}

/* Only a halo may reach beyond the whole. */
static bool check_within(struct context *ctx, const char *name, const struct subdomain *part) {
  for (const struct span *span = part->spans; span < part->spans + part->span_count; span++) {
    int64_t first = span->offset + span->halos[0];
    int64_t end = span->offset + span->length - span->halos[1];
    if (span->halos[0] < 0 || span->halos[1] < 0 || first < 0 || first > end || end > span->whole)
      return fail(ctx, "%s does not lie within %s: along %s it says that it has the cells %lld to %lld of %lld",
                  part->path, name, span->dimension, (long long)first + 1, (long long)end, (long long)span->whole);
  }
  return true;
}

bool fit_subdomains(struct context *ctx, const char *name, int64_t count, struct subdomain *parts) {
  if (!check_numbers(ctx, name, count, parts)) return false;
  if (parts->convention == BY_EARLY_CROCO) accumulate_offsets(count, parts);
  find_wholes(count, parts);

  for (int64_t p = 0; p < count; p++)
    if (!check_within(ctx, name, &parts[p])) return false;
  return true;
}
