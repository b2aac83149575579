/* The loops here are written so that the compiler vectorizes them: every value of the ensemble passes through them. */
#include "grid/extremes.h"

#include <math.h>
#include <string.h>

#include "support/ranks.h"

enum { LANES = 16, BLOCK = 2048 }; /* The sums of a block of cells stay in the first cache. */

static const struct extremes no_extremes = {INFINITY, -INFINITY, 0};

static void widen(struct extremes *extremes, struct extremes other) {
  extremes->least = fmin(extremes->least, other.least);
  extremes->greatest = fmax(extremes->greatest, other.greatest);
  extremes->count += other.count;
}

/* Defines a function that adds at most a block of values to the sums, and widens the extremes by them. */
#define DEFINE_SCAN(name, real)                                                                                    \
  static void name(const real values[restrict], int64_t count, double *restrict sums, struct extremes *extremes) { \
    real least[LANES], greatest[LANES], present[LANES];                                                            \
    for (int lane = 0; lane < LANES; lane++) {                                                                     \
      least[lane] = INFINITY;                                                                                      \
      greatest[lane] = -INFINITY;                                                                                  \
      present[lane] = 0;                                                                                           \
    }                                                                                                              \
    int64_t i = 0;                                                                                                 \
    for (; i + LANES <= count; i += LANES) {                                                                       \
      _Pragma("omp simd") for (int lane = 0; lane < LANES; lane++) {                                               \
        real value = values[i + lane];                                                                             \
        least[lane] = value < least[lane] ? value : least[lane];                                                   \
        greatest[lane] = value > greatest[lane] ? value : greatest[lane];                                          \
        present[lane] += (real)(value == value);                                                                   \
        sums[i + lane] += value;                                                                                   \
      }                                                                                                            \
    }                                                                                                              \
    for (int lane = 0; lane < LANES && i > 0; lane++)                                                              \
      widen(extremes, (struct extremes){least[lane], greatest[lane], (int64_t)present[lane]});                     \
    for (; i < count; i++) {                                                                                       \
      widen(extremes, (struct extremes){values[i], values[i], !isnan(values[i])});                                 \
      sums[i] += values[i];                                                                                        \
    }                                                                                                              \
  }

DEFINE_SCAN(scan_floats, float)
DEFINE_SCAN(scan_doubles, double)

static void scan_level(const struct field *field, int64_t level, struct extremes *by_member, const struct field *mean) {
  double sums[BLOCK];
  for (int64_t member = 0; member < field->members; member++) by_member[member] = no_extremes;
  for (int64_t cell = field->first; cell < field->first + field->count; cell += BLOCK) {
    int64_t count = smaller(BLOCK, field->first + field->count - cell);
    memset(sums, 0, count * sizeof *sums);
    for (int64_t member = 0; member < field->members; member++) {
      int64_t start = field_index(field, member, level, cell);
      if (field->element == KAIROS_FLOAT)
        scan_floats((const float *)field->data + start, count, sums, &by_member[member]);
      else
        scan_doubles((const double *)field->data + start, count, sums, &by_member[member]);
    }
    for (int64_t i = 0; mean && i < count; i++)
      set_field_value(mean, field_index(mean, 0, level, cell + i), sums[i] / (double)field->members);
  }
}

static void join_ranks(struct context *ctx, struct extremes *extremes, int64_t count) {
  double *bounds = allocate(ctx, 2 * count, sizeof *bounds);
  int64_t *counts = allocate(ctx, count, sizeof *counts);
  for (int64_t i = 0; i < count; i++) {
    bounds[2 * i] = -extremes[i].least;
    bounds[2 * i + 1] = extremes[i].greatest;
    counts[i] = extremes[i].count;
  }
  greatest_over_ranks(ctx, bounds, 2 * count);
  sum_over_ranks(ctx, counts, count);
  for (int64_t i = 0; i < count; i++) extremes[i] = (struct extremes){-bounds[2 * i], bounds[2 * i + 1], counts[i]};
  release(bounds);
  release(counts);
}

struct extremes *find_extremes(struct context *ctx, const struct field *field, const struct field *mean) {
  struct extremes *extremes = allocate(ctx, field->levels * field->members, sizeof *extremes);
  for (int64_t level = 0; level < field->levels; level++)
    scan_level(field, level, extremes + level * field->members, mean);
  join_ranks(ctx, extremes, field->levels * field->members);
  return extremes;
}

struct extremes joined_extremes(const struct extremes *parts, int64_t count) {
  struct extremes all = no_extremes;
  for (int64_t i = 0; i < count; i++) widen(&all, parts[i]);
  return all;
}
