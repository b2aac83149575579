/* Observations of the same type, variable, place, time and value. They have met on one rank. */
#include <math.h>
#include <string.h>

#include "analysis.h"
#include "support/random.h"

void rounded_position(const struct analysis *analysis, const struct observation *observation, double position[2]) {
  double x = observation->numbers[OBS_X];
  if (analysis->ensemble.grids[0]->sphere) x -= 360 * floor(x / 360);
  position[0] = fabs(x) < 1e38 ? (float)x : x;
  position[1] =
      fabs(observation->numbers[OBS_Y]) < 1e38 ? (float)observation->numbers[OBS_Y] : observation->numbers[OBS_Y];
}

enum { KEYS = 6 };

/* Numbers agree if they do in single precision, and times to the second. */
static uint64_t make_key(const struct analysis *analysis, const struct observation *site, double key[KEYS]) {
  rounded_position(analysis, site, key);
  key[2] = (float)site->numbers[OBS_STATED_LEVEL], key[3] = (float)site->numbers[OBS_VALUE];
  key[4] = round(site->numbers[OBS_TIME]), key[5] = kind_of(analysis, site)->group * (VERTICALS + 1.0) + site->vertical;
  uint64_t hash = 0, bits;
  for (int k = 0; k < KEYS; k++) {
    key[k] = isnan(key[k]) ? -INFINITY : key[k] + 0.0;
    memcpy(&bits, &key[k], sizeof bits);
    hash = scramble(hash ^ bits);
  }
  return hash;
}

static bool has_key(const struct analysis *analysis, const struct observation *site, const double key[KEYS]) {
  double own[KEYS];
  make_key(analysis, site, own);
  for (int k = 0; k < KEYS; k++)
    if (own[k] != key[k]) return false;
  return true;
}

static double error_if_usable(const struct analysis *analysis, const struct observation *site) {
  int64_t members = analysis->ensemble.members;
  for (int64_t m = 0; m < members && site->row >= 0; m++)
    if (!isfinite(analysis->sites.predictions[site->row * members + m])) return INFINITY;
  return site->numbers[OBS_ERROR];
}

static bool is_better(const struct analysis *analysis, const struct observation *a, const struct observation *b) {
  double first = error_if_usable(analysis, a), second = error_if_usable(analysis, b);
  return first != second ? first < second : number_of(analysis, a) < number_of(analysis, b);
}

void find_duplicates(struct context *ctx, struct analysis *analysis) {
  if (setting_is(ctx, analysis->settings, "Observations/Duplicates", "Keep")) return;
  struct observation *sites = analysis->sites.observations;
  int64_t size = 2 * analysis->sites.count + 1;
  struct {
    uint32_t check; /* of the hash's other half */
    int32_t site;   /* counting from 1 */
  } *slots = allocate(ctx, size, sizeof *slots);
  for (int32_t i = 0; i < analysis->sites.count; i++) {
    double key[KEYS];
    if (sites[i].flag) continue;
    uint64_t hash = make_key(analysis, &sites[i], key), at = (hash >> 32) * size >> 32;
    while (slots[at].site && !(slots[at].check == (uint32_t)hash && has_key(analysis, &sites[slots[at].site - 1], key)))
      at = at + 1 == (uint64_t)size ? 0 : at + 1;
    struct observation *other = slots[at].site ? &sites[slots[at].site - 1] : NULL;
    bool replaces = !other || is_better(analysis, &sites[i], other);
    if (replaces) slots[at].check = (uint32_t)hash, slots[at].site = i + 1;
    if (other) (replaces ? other : &sites[i])->flag = FLAG_DUPLICATE;
  }
  release(slots);
}
