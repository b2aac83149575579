/* Finds duplicates with a hash table. */
#include "select/duplicates.h"

#include <math.h>
#include <string.h>

#include "divide/meeting.h"
#include "support/random.h"

enum { KEYS = 7 };

struct key {
  double numbers[KEYS];
};

/* Numbers agree if they do in single precision, and times to the second. */
static struct key key_of(const struct candidates *candidates, int64_t index) {
  const struct description *description = candidates->description;
  const struct observation *site = &candidates->sites.items[index];
  double position[2];
  rounded_position(description, site, position);
  double meaning = match_of(description, site)->group * (VERTICALS + 1.0) + site->vertical;
  struct key key = {{position[0], position[1], (float)site->numbers[OBS_STATED_LEVEL], (float)site->numbers[OBS_VALUE],
                     round(site->numbers[OBS_TIME]), meaning,
                     digest_of_columns(candidates, index, match_of(description, site)->formula_columns)}};

  /* Equal numbers must have equal bits. */
  for (int k = 0; k < KEYS; k++) key.numbers[k] = isnan(key.numbers[k]) ? -INFINITY : key.numbers[k] + 0.0;
  return key;
}

static uint64_t hash_of(const struct key *key) {
  uint64_t bits[KEYS];
  uint64_t hash = 0;
  memcpy(bits, key->numbers, sizeof bits);
  for (int k = 0; k < KEYS; k++) hash = scramble(hash ^ bits[k]);
  return hash;
}

static bool are_equal(struct key a, struct key b) {
  for (int k = 0; k < KEYS; k++)
    if (a.numbers[k] != b.numbers[k]) return false;
  return true;
}

static bool is_predicted(const struct candidates *candidates, int64_t site, double *buffer) {
  const double *predicted = predictions_of(candidates, site, buffer);
  for (int64_t m = 0; m < candidates->description->ensemble->members; m++)
    if (!isfinite(predicted[m])) return false;
  return true;
}

static bool is_better(const struct candidates *candidates, int64_t site, int64_t other, double *buffer) {
  const struct observation *sites = candidates->sites.items;
  bool has_predictions = is_predicted(candidates, site, buffer);
  if (has_predictions != is_predicted(candidates, other, buffer)) return has_predictions;
  double own_error = sites[site].numbers[OBS_ERROR];
  double other_error = sites[other].numbers[OBS_ERROR];
  if (own_error != other_error) return own_error < other_error;
  return number_of(candidates->description, &sites[site]) < number_of(candidates->description, &sites[other]);
}

struct slot {
  uint32_t check; /* the half of the hash that does not choose the slot */
  int32_t site;   /* counting from 1; 0 if the slot is free */
};

/* The slot of the best site so far with this key, or else a free one. */
static struct slot *slot_for(const struct candidates *candidates, struct slot *slots, uint64_t size, struct key key) {
  uint64_t hash = hash_of(&key);
  uint64_t at = (hash >> 32) * size >> 32;
  for (; slots[at].site; at = at + 1 == size ? 0 : at + 1) {
    if (slots[at].check == (uint32_t)hash && are_equal(key, key_of(candidates, slots[at].site - 1))) break;
  }
  slots[at].check = (uint32_t)hash;
  return &slots[at];
}

void flag_duplicates(struct context *ctx, const struct candidates *candidates) {
  if (!candidates->description->config->observations.drops_duplicates) return;
  struct observation *sites = candidates->sites.items;
  int64_t size = 2 * candidates->sites.count + 1;
  struct slot *slots = allocate(ctx, size, sizeof *slots);
  double *buffer = allocate(ctx, candidates->description->ensemble->members, sizeof *buffer);

  for (int32_t i = 0; i < candidates->sites.count; i++) {
    if (sites[i].flag) continue;
    struct slot *slot = slot_for(candidates, slots, size, key_of(candidates, i));
    if (slot->site && !is_better(candidates, i, slot->site - 1, buffer)) {
      sites[i].flag = FLAG_DUPLICATE;
      continue;
    }
    if (slot->site) sites[slot->site - 1].flag = FLAG_DUPLICATE;
    slot->site = i + 1;
  }
  release(buffer);
  release(slots);
}
