/* A new member is the sound members' mean plus a random combination of their anomalies. It has the same weights at all
 * points and in all variables, so it keeps their balance, and it stays within their range, so it keeps their bounds. */
#include "report/redrawing.h"

#include <math.h>
#include <string.h>

#include "support/random.h"

static double uniform(uint64_t key) { return ((double)(scramble(key) >> 11) + 0.5) * 0x1p-53; }

/* By Box and Muller's method. */
static double normal(uint64_t key) { return sqrt(-2 * log(uniform(2 * key))) * cos(2 * M_PI * uniform(2 * key + 1)); }

/* Limits on sums and ratios, such as those of sea ice, survive only a mean with positive weights. */
static bool needs_positive_weights(const struct repairs *repairs) {
  return repairs->sum_count || repairs->ratios.count || repairs->conditions.count;
}

/* The weights add up to 1. The control member gets none. */
static double *draw_weights(struct context *ctx, const struct findings *findings, int64_t failed) {
  const struct description *description = findings->description;
  int64_t members = description->ensemble->members;
  double count = (double)(members - (description->control >= 0));
  uint64_t key = scramble(findings->forecast->seed ^ scramble(failed));
  double *weights = allocate(ctx, members, sizeof *weights);
  double sum = 0;
  double squares = 0;
  for (int64_t m = 0; m < members; m++) {
    weights[m] = m == description->control ? 0 : normal(key + m);
    sum += weights[m];
    squares += weights[m] * weights[m];
  }

  /* The anomalies' weights get a length of 1, which gives the new member the ensemble's own spread. */
  double length = sqrt(squares - sum * sum / count);
  for (int64_t m = 0; m < members; m++) {
    if (m == description->control) continue;
    if (needs_positive_weights(&description->repairs) || count == 1)
      weights[m] = weights[m] * weights[m] / squares;
    else
      weights[m] = 1 / count + (weights[m] - sum / count) / length;
  }
  return weights;
}

/* Where a sound member is masked, so is the new one. */
static void combine(const struct field *sound, const double *weights, int64_t member, const struct field *all) {
  int64_t size = sound->levels * sound->count;
  for (int64_t i = 0; i < size; i++) {
    double sum = 0;
    double least = INFINITY;
    double greatest = -INFINITY;
    for (int64_t m = 0; m < sound->members; m++) {
      double value = field_value(sound, m * size + i);
      sum += weights[m] * value;
      least = fmin(least, value);
      greatest = fmax(greatest, value);
    }
    set_field_value(all, member * size + i, isnan(sum) ? NAN : fmax(least, fmin(greatest, sum)));
  }
}

const struct store *redraw_members(struct context *ctx, const struct findings *findings, const struct store *store) {
  const struct failures *failures = &findings->description->failures;
  const struct store *whole =
      new_store(ctx, store->division, store->grid, store->members + failures->count, store->levels, store->element);
  for (int64_t piece = 0; piece < store->pieces; piece++) {
    struct field sound = open_piece(ctx, store, piece);
    struct field all = open_blank_piece(ctx, whole, piece);
    size_t bytes = all.levels * all.count * element_size(all.element);
    for (int64_t member = 0; member < all.members; member++) {
      int64_t place = failures->places[member];
      if (place >= 0) {
        memcpy((char *)all.data + member * bytes, (const char *)sound.data + place * bytes, bytes);
        continue;
      }
      double *weights = draw_weights(ctx, findings, member);
      combine(&sound, weights, member, &all);
      release(weights);
    }
    save_piece(ctx, whole, &all);
    close_piece(whole, &all);
    close_piece(store, &sound);
  }
  return whole;
}
