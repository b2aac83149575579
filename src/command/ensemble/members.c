#include "command/ensemble/members.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "command/support/paths.h"
#include "command/support/ranks.h"

#define DIGITS "0123456789"

static bool add_match(struct ensemble *ensemble, int64_t pattern, const char *match, struct names *paths) {
  if (!is_folder(match))
    add_name(paths, match);
  else if (!list_folder(match, paths))
    return false;
  if (paths->count == ensemble->file_count) return fail("Ensemble/Files: the folder %s is empty", match);
  while (ensemble->file_count < paths->count) {
    int64_t f = ensemble->file_count++;
    ensemble->files = make_room(ensemble->files, f, sizeof *ensemble->files);
    ensemble->files[f] = (struct ensemble_file){.path = paths->items[f], .origin = match, .pattern = pattern};
  }
  return true;
}

bool find_ensemble_files(struct ensemble *ensemble) {
  struct names patterns = setting_list(ensemble->settings, "Ensemble/Files"), paths = {0};
  if (!patterns.count) return fail("Ensemble/Files is not set; `kairos inspect FILE...` prints a configuration");
  for (int64_t p = 0; p < patterns.count; p++) {
    struct names matches = {0};
    if (!expand_pattern("Ensemble/Files", patterns.items[p], &matches)) return false;
    for (int64_t m = 0; m < matches.count; m++)
      if (!add_match(ensemble, p, matches.items[m], &paths)) return false;
  }
  return check_distinct_files("Ensemble/Files", paths);
}

/* The first number in the part of each path that tells it from the others, which numbers the member; or -1. */
static long long *member_numbers(struct names paths) {
  long long *numbers = lasting(paths.count, sizeof *numbers);
  const char *first = paths.items[0];
  size_t common = strlen(first);
  for (int64_t i = 1; i < paths.count; i++)
    while (strncmp(first, paths.items[i], common) != 0) common--;
  while (common > 0 && isdigit((unsigned char)first[common - 1])) common--;
  for (int64_t i = 0; i < paths.count; i++)
    numbers[i] = isdigit((unsigned char)paths.items[i][common]) ? strtoll(paths.items[i] + common, NULL, 10) : -1;
  return numbers;
}

/* Tiles, subdomains or several times of one member would otherwise pass for more members. */
static bool check_one_file_each(const struct ensemble *ensemble, const struct variable *variable, int64_t pattern) {
  struct names paths = {0}, origins = {0};
  for (int64_t f = 0; f < ensemble->file_count; f++)
    if (ensemble->files[f].pattern == pattern && find_name(variable->files, ensemble->files[f].path) >= 0) {
      add_name(&paths, ensemble->files[f].path);
      add_name(&origins, ensemble->files[f].origin);
    }
  const long long *numbers = paths.count ? member_numbers(paths) : NULL;
  for (int64_t i = 1; i < paths.count; i++)
    if (origins.items[i] == origins.items[i - 1] || (numbers[i] >= 0 && numbers[i] == numbers[i - 1]))
      return fail(
          "%s and %s both hold %s, but seem to be of one member; make Ensemble/Files match only one, or give "
          "each a pattern of its own if they are two members",
          paths.items[i - 1], paths.items[i], variable->name);
  return true;
}

/* In how many numbers two paths differ; -1 if they differ otherwise. */
static int differing_numbers(const char *a, const char *b) {
  for (int count = 0;; a++, b++) {
    size_t digits = strspn(a, DIGITS), other = strspn(b, DIGITS);
    count += digits != other || strncmp(a, b, digits) != 0;
    a += digits;
    b += other;
    if (*a != *b || !*a) return *a == *b ? count : -1;
  }
}

/* Whether the other members' files, or folders, lead one to expect the variable in this file's. */
static bool should_hold(const struct ensemble *ensemble, const struct variable *variable, int64_t file) {
  const struct ensemble_file *candidate = &ensemble->files[file];
  bool in_folder = candidate->origin != candidate->path;
  for (int64_t f = 0; f < ensemble->file_count; f++)
    if (ensemble->files[f].origin == candidate->origin && find_name(variable->files, ensemble->files[f].path) >= 0)
      return false;
  if (in_folder) return true;
  /* mem1/part2.nc differs from mem2/part1.nc in two numbers, and is another part; mem3.nc is another member. */
  int most = -1;
  for (int64_t f = 0; f < variable->files.count; f++)
    most = (int)larger(most, differing_numbers(candidate->path, variable->files.items[f]));
  return most == 1 && variable->files.count > 1;
}

static bool check_pairs(const struct variable *first, const struct variable *variable) {
  if (first->files.count != variable->files.count || first->files.count < 2) return true;
  const long long *expected = member_numbers(first->files), *numbers = member_numbers(variable->files);
  for (int64_t i = 0; i < first->files.count; i++)
    if (numbers[i] >= 0 && expected[i] >= 0 && numbers[i] != expected[i])
      return fail("%s has %s and %s has %s of the same member, but their numbers differ; is a file missing?",
                  first->files.items[i], first->name, variable->files.items[i], variable->name);
  return true;
}

bool check_holders(const struct ensemble *ensemble, const struct variable *variable) {
  for (int64_t f = 0; f < ensemble->file_count; f++) {
    const struct ensemble_file *file = &ensemble->files[f];
    if (f > 0 && file->origin == file[-1].origin) continue;
    if (should_hold(ensemble, variable, f))
      return fail("%s has no variable %s, but %s has", file->origin, variable->name, variable->files.items[0]);
    if ((f == 0 || file->pattern != file[-1].pattern) && !check_one_file_each(ensemble, variable, file->pattern))
      return false;
  }
  return ensemble->variable_count == 0 || check_pairs(ensemble->variables[0], variable);
}

bool check_other_files(const struct ensemble *ensemble) {
  struct names others = {0};
  for (int64_t f = 0; f < ensemble->file_count; f++)
    if (!ensemble->files[f].holds_variables && ensemble->files[f].origin == ensemble->files[f].path)
      add_name(&others, ensemble->files[f].path);
  if (others.count % ensemble->variables[0]->files.count != 0)
    return fail("none of Ensemble/Variables is in %s; if that is no member, leave it out of Ensemble/Files",
                list_names(others));
  if (others.count) warn("none of Ensemble/Variables is in these files, which are copied: %s", list_names(others));
  return true;
}
