/* A member is compared with the others by its extremes on each level. One that has blown up goes far beyond all that
 * the others hold anywhere on that level; a storm or a shower in one member does not. */
#include "forecast/soundness.h"

#include <math.h>
#include <stdlib.h>

#include "state/files/storage.h"

/* Records what is wrong with a member. Returns false. */
PRINTF_LIKE(5)
static bool blame(struct context *ctx, const struct variable *variable, int64_t member, struct fault *fault,
                  const char *pattern, ...) {
  int64_t in_files = member;
  while (variable->member_places && variable->member_places[in_files] != member) in_files++;
  const struct storage *storage = variable->storage;
  const char *path = storage->arrays[in_files / storage->slabs.extent[MEMBER] * storage->tile_count]->path;

  va_list arguments;
  va_start(arguments, pattern);
  const char *text = format_list(ctx, pattern, arguments);
  va_end(arguments);
  fault->member = in_files;
  fault->text = format(ctx, "%s: member %lld (counting from 1) %s", path, (long long)in_files + 1, text);
  return false;
}

static const char *level_text(struct context *ctx, const struct variable *variable, int64_t level) {
  return state_levels(variable) > 1 ? format(ctx, " on level %lld (counting from 1)", (long long)level + 1) : "";
}

/* ---- Masks ---- */

/* What one member lacks is lost to all, so it must have this share of the values that the fullest one has. */
#define LEAST_SHARE_OF_VALUES 0.8
/* A level with fewer values may vanish in one member by chance, and a field with fewer may lose any share. */
enum { VALUES_OF_A_FULL_LEVEL = 100, FEW_VALUES = 4 };

static bool check_value_counts(struct context *ctx, const struct variable *variable, const struct extremes *extremes,
                               bool is_strict, struct fault *fault) {
  int64_t *counts = allocate(ctx, variable->members, sizeof *counts);
  int64_t fullest = 0;
  for (int64_t member = 0; member < variable->members; member++) {
    for (int64_t level = 0; level < state_levels(variable); level++)
      counts[member] += extremes[level * variable->members + member].count;
    fullest = larger(fullest, counts[member]);
  }

  for (int64_t member = 0; fullest && member < variable->members; member++) {
    if (!counts[member])
      return blame(ctx, variable, member, fault, "has no value of %s anywhere, while others have", variable->name);
    if (is_strict && fullest - counts[member] > FEW_VALUES &&
        (double)counts[member] < LEAST_SHARE_OF_VALUES * (double)fullest)
      return blame(ctx, variable, member, fault, "has only %lld values of %s, while another has %lld",
                   (long long)counts[member], variable->name, (long long)fullest);
  }
  release(counts);
  return true;
}

static bool check_blank_level(struct context *ctx, const struct variable *variable, int64_t level,
                              const struct extremes *by_member, struct fault *fault) {
  int64_t members = variable->members;
  if (joined_extremes(by_member, members).count < VALUES_OF_A_FULL_LEVEL * (members - 1)) return true;
  for (int64_t member = 0; member < members; member++)
    if (!by_member[member].count)
      return blame(ctx, variable, member, fault, "has no value of %s%s, while others have", variable->name,
                   level_text(ctx, variable, level));
  return true;
}

/* ---- Values ---- */

static int compare_doubles(const void *first, const void *second) {
  double a = *(const double *)first;
  double b = *(const double *)second;
  return (a > b) - (a < b);
}

/* Up to a third of the members, and at least one, may have blown up. */
static int64_t suspect_count(int64_t members) { return larger(1, (members - 1) / 3); }

/* The range that the members keep to, once the suspects are set aside at either end. */
static struct extremes usual_range(struct context *ctx, const struct extremes *by_member, int64_t members) {
  double *leasts = allocate(ctx, members, sizeof *leasts);
  double *greatests = allocate(ctx, members, sizeof *greatests);
  int64_t count = 0;
  for (int64_t member = 0; member < members; member++) {
    if (!by_member[member].count) continue;
    leasts[count] = by_member[member].least;
    greatests[count++] = by_member[member].greatest;
  }
  qsort(leasts, count, sizeof *leasts, compare_doubles);
  qsort(greatests, count, sizeof *greatests, compare_doubles);

  int64_t suspects = suspect_count(count);
  struct extremes usual = {0};
  if (count > 2) usual = (struct extremes){leasts[suspects], greatests[count - 1 - suspects], count};
  if (count == 2) { /* the one that is nearer to zero counts as sound */
    struct extremes first = by_member[0];
    struct extremes second = by_member[members - 1];
    usual = fmax(-first.least, first.greatest) < fmax(-second.least, second.greatest) ? first : second;
  }
  release(leasts);
  release(greatests);
  return usual;
}

/* How far one member may go beyond the usual range, for a quantity whose real events are of unknown size. */
static double tolerance_without_physics(struct extremes usual, struct extremes own, int64_t members) {
  enum { SMALL_ENSEMBLE = 8 };
  double width = usual.greatest - usual.least;
  double magnitude = fmax(fabs(usual.least), fabs(usual.greatest));

  /* Rain, cloud and tracers rest at zero, and one member may hold the only event, in any units. */
  bool rests_at_zero = fmin(fabs(usual.least), fabs(usual.greatest)) <= 0.1 * magnitude;
  if (magnitude == 0) return 1e11;
  if (rests_at_zero) return 1e6 * fmax(1, magnitude);
  /* A vertical wind or a tendency has either sign, and its storms are far above its calms. */
  if (usual.least < 0 && usual.greatest > 0) return 100 * width;
  /* A few members say little of how far a whole field may be shifted. */
  bool is_only_shifted = own.greatest - own.least <= 10 * width;
  if (is_only_shifted && members < SMALL_ENSEMBLE) return fmax(100 * width, 10 * magnitude);
  return fmax(10 * width, 0.1 * magnitude);
}

static double tolerance_of(const struct variable *variable, struct extremes usual, struct extremes own) {
  enum { WIDTHS = 3 }; /* for a field that is larger throughout than its quantity usually is */
  if (isnan(variable->physics.largest_event) || !stated_units(variable->units))
    return tolerance_without_physics(usual, own, variable->members);
  return fmax(variable->physics.largest_event, WIDTHS * (usual.greatest - usual.least));
}

static double excursion_of(struct extremes own, struct extremes usual) {
  return own.count ? fmax(own.greatest - usual.greatest, usual.least - own.least) : 0;
}

/* The furthest that a member which is no suspect leaves the usual range. In a small ensemble that range may be a single
 * member's, with others on both sides of it. */
static double sound_excursion(struct context *ctx, const struct extremes *by_member, int64_t members,
                              struct extremes usual) {
  double *excursions = allocate(ctx, members, sizeof *excursions);
  for (int64_t member = 0; member < members; member++) excursions[member] = excursion_of(by_member[member], usual);
  qsort(excursions, members, sizeof *excursions, compare_doubles);
  double excursion = excursions[members - 1 - suspect_count(members)];
  release(excursions);
  return excursion;
}

static bool check_blow_up(struct context *ctx, const struct variable *variable, int64_t level,
                          const struct extremes *by_member, struct fault *fault) {
  enum { TIMES_A_SOUND_EXCURSION = 3 };
  int64_t members = variable->members;
  struct extremes usual = usual_range(ctx, by_member, members);
  double least_tolerance = TIMES_A_SOUND_EXCURSION * sound_excursion(ctx, by_member, members, usual);

  for (int64_t member = 0; usual.count && member < members; member++) {
    struct extremes own = by_member[member];
    double excursion = excursion_of(own, usual);
    if (!(excursion > fmax(least_tolerance, tolerance_of(variable, usual, own)))) continue;
    bool is_above = excursion == own.greatest - usual.greatest;
    return blame(ctx, variable, member, fault,
                 "has blown up: %s reaches %g%s, while most members stay between %g and %g", variable->name,
                 is_above ? own.greatest : own.least, level_text(ctx, variable, level), usual.least, usual.greatest);
  }
  return true;
}

bool are_members_sound(struct context *ctx, const struct variable *variable, const struct extremes *extremes,
                       enum rigor rigor, struct fault *fault) {
  if (variable->members == 1) rigor = ONLY_EMPTY_MEMBERS;
  if (!check_value_counts(ctx, variable, extremes, rigor >= ALSO_MASKS, fault)) return false;
  for (int64_t level = 0; level < state_levels(variable); level++) {
    const struct extremes *by_member = extremes + level * variable->members;
    if (rigor >= ALSO_MASKS && !check_blank_level(ctx, variable, level, by_member, fault)) return false;
    if (rigor >= ALSO_VALUES && !check_blow_up(ctx, variable, level, by_member, fault)) return false;
  }
  return true;
}

bool check_members(struct context *ctx, const struct config *config, const struct variable *variable,
                   const struct extremes *extremes) {
  if (!joined_extremes(extremes, state_levels(variable) * variable->members).count)
    warn(ctx, "%s is masked everywhere", variable->name);

  struct fault fault;
  if (are_members_sound(ctx, variable, extremes, config->ensemble.checks_members ? ALSO_VALUES : ONLY_EMPTY_MEMBERS,
                        &fault))
    return true;
  if (!are_members_sound(ctx, variable, extremes, ONLY_EMPTY_MEMBERS, &fault)) return fail(ctx, "%s", fault.text);
  return fail(ctx,
              "%s; leave that member out, as Ensemble/Least Members does, or set Ensemble/Check Members to false if it "
              "is sound",
              fault.text);
}
