/* Every value of the ensemble passes through these loops, so they are written for the compiler to vectorize. */
#include "state/values/survey.h"

#include <math.h>
#include <string.h>

#include "support/ranks.h"
#include "support/threads.h"

#ifdef __x86_64__
#define WITH_WIDE_VECTORS __attribute__((target_clones("avx2", "default")))
#else
#define WITH_WIDE_VECTORS
#endif

enum { LANES = 16, BLOCK = 1024 }; /* The sums of a block of cells stay in the first cache. */

static const struct extremes no_extremes = {INFINITY, -INFINITY, 0};

static void widen(struct extremes *extremes, struct extremes other) {
  if (other.least < extremes->least) extremes->least = other.least;
  if (other.greatest > extremes->greatest) extremes->greatest = other.greatest;
  extremes->count += other.count;
}

struct extremes joined_extremes(const struct extremes *parts, int64_t count) {
  struct extremes all = no_extremes;
  for (int64_t i = 0; i < count; i++) widen(&all, parts[i]);
  return all;
}

/* For each cell of a block: the sums of the members' differences from one of them, so that little cancels. */
struct sums {
  double origin[BLOCK], differences[BLOCK], squares[BLOCK];
};

/* Defines a function that adds one member's values on at most a block of cells to the sums, and widens its extremes. */
#define DEFINE_SCAN(name, real)                                                                         \
  WITH_WIDE_VECTORS static void name(const real values[restrict], int64_t count, double weight,         \
                                     struct sums *restrict sums, struct extremes *extremes) {           \
    _Pragma("omp simd") for (int64_t i = 0; i < count; i++) {                                           \
      double difference = weight * (values[i] - sums->origin[i]);                                       \
      sums->differences[i] += difference;                                                               \
      sums->squares[i] += difference * difference;                                                      \
    }                                                                                                   \
    real least[LANES], greatest[LANES], present[LANES];                                                 \
    for (int lane = 0; lane < LANES; lane++) {                                                          \
      least[lane] = INFINITY;                                                                           \
      greatest[lane] = -INFINITY;                                                                       \
      present[lane] = 0;                                                                                \
    }                                                                                                   \
    int64_t i = 0;                                                                                      \
    for (; i + LANES <= count; i += LANES) {                                                            \
      _Pragma("omp simd") for (int lane = 0; lane < LANES; lane++) {                                    \
        real value = values[i + lane];                                                                  \
        least[lane] = value < least[lane] ? value : least[lane];                                        \
        greatest[lane] = value > greatest[lane] ? value : greatest[lane];                               \
        present[lane] += (real)(value == value);                                                        \
      }                                                                                                 \
    }                                                                                                   \
    for (int lane = 0; lane < LANES && i > 0; lane++)                                                   \
      widen(extremes, (struct extremes){least[lane], greatest[lane], (int64_t)present[lane]});          \
    for (; i < count; i++) widen(extremes, (struct extremes){values[i], values[i], !isnan(values[i])}); \
  }

DEFINE_SCAN(scan_floats, float)
DEFINE_SCAN(scan_doubles, double)

/* One piece. Each thread has extremes of its own. */
struct scan {
  struct field members, mean, spread;
  int64_t control;
  int64_t blocks;            /* in each level */
  struct extremes *extremes; /* [thread][level][member] */
};

static void finish_block(const struct scan *scan, const struct sums *sums, int64_t at, int64_t count) {
  double members = (double)(scan->members.members - (scan->control >= 0));
  for (int64_t i = 0; i < count; i++) {
    double shift = isfinite(sums->differences[i]) ? sums->differences[i] / members : NAN;
    set_field_value(&scan->mean, at + i, sums->origin[i] + shift);
    if (!scan->spread.data) continue;
    double variance = (sums->squares[i] - shift * sums->differences[i]) / (members > 1 ? members - 1 : 1);
    set_field_value(&scan->spread, at + i, variance < 0 ? 0 : sqrt(variance));
  }
}

static bool scan_block(struct context *ctx, void *argument, int64_t job, int thread) {
  (void)ctx;
  const struct scan *scan = argument;
  const struct field *field = &scan->members;
  int64_t level = job / scan->blocks;
  int64_t cell = field->first + job % scan->blocks * BLOCK;
  int64_t count = smaller(BLOCK, field->first + field->count - cell);

  struct sums sums;
  int64_t origin = field_index(field, scan->control == 0 ? field->members - 1 : 0, level, cell);
  for (int64_t i = 0; i < count; i++) {
    sums.origin[i] = field_value(field, origin + i);
    sums.differences[i] = 0;
    sums.squares[i] = 0;
  }

  /* A weight of 0 still passes on that the control member is masked. */
  struct extremes *extremes = scan->extremes + (thread * field->levels + level) * field->members;
  for (int64_t member = 0; member < field->members; member++) {
    int64_t start = field_index(field, member, level, cell);
    double weight = member != scan->control;
    if (field->element == KAIROS_FLOAT)
      scan_floats((const float *)field->data + start, count, weight, &sums, &extremes[member]);
    else
      scan_doubles((const double *)field->data + start, count, weight, &sums, &extremes[member]);
  }
  finish_block(scan, &sums, field_index(&scan->mean, 0, level, cell), count);
  return true;
}

static void scan_piece(struct context *ctx, const struct store *store, const struct survey *survey, int64_t piece,
                       int threads, struct scan *scan) {
  scan->members = open_piece(ctx, store, piece);
  scan->mean = open_blank_piece(ctx, survey->mean, piece);
  if (survey->spread) scan->spread = open_blank_piece(ctx, survey->spread, piece);
  scan->blocks = (scan->members.count + BLOCK - 1) / BLOCK;

  run_jobs(ctx, threads, scan->blocks * store->levels, scan_block, scan);

  close_piece(store, &scan->members);
  save_piece(ctx, survey->mean, &scan->mean);
  close_piece(survey->mean, &scan->mean);
  if (!survey->spread) return;
  save_piece(ctx, survey->spread, &scan->spread);
  close_piece(survey->spread, &scan->spread);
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

  /* Adding 0 removes a zero's sign, which would depend on the order of the values. */
  for (int64_t i = 0; i < count; i++)
    extremes[i] = (struct extremes){-bounds[2 * i] + 0.0, bounds[2 * i + 1] + 0.0, counts[i]};
  release(bounds);
  release(counts);
}

struct survey survey_store(struct context *ctx, const struct store *store, int64_t control, bool wants_spread) {
  int64_t rows = store->levels * store->members;
  int threads = threads_for(ctx, rows * store->share.count / store->pieces);
  struct survey survey = {allocate(ctx, threads * rows, sizeof *survey.extremes)};
  survey.mean = new_store(ctx, store->division, store->grid, 1, store->levels, store->element);
  if (wants_spread) survey.spread = new_store(ctx, store->division, store->grid, 1, store->levels, store->element);
  for (int64_t i = 0; i < threads * rows; i++) survey.extremes[i] = no_extremes;

  struct scan scan = {.control = control, .extremes = survey.extremes};
  for (int64_t piece = 0; piece < store->pieces; piece++) scan_piece(ctx, store, &survey, piece, threads, &scan);

  for (int64_t i = rows; i < threads * rows; i++) widen(&survey.extremes[i % rows], survey.extremes[i]);
  join_ranks(ctx, survey.extremes, rows);
  return survey;
}
