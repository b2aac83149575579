/* The mean departure leaves out the outliers, which are judged by their departures from the median. The kinds of one group
 * share a bias. */
#include "select/bias.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "support/ranks.h"

struct samples {
  const struct candidates *candidates;
  int64_t groups;
  bool *counts;             /* by site */
  const double *departures; /* by site */
};

static bool wants_mean(const struct match *match) {
  if (match->config->bias != UNSTATED_BIAS) return match->config->bias == MEAN_BIAS;
  return match->treatment.physics.has_mean_bias && !match->config->is_logarithmic;
}

static int32_t group_of(const struct samples *samples, int64_t site) {
  return match_of(samples->candidates->description, &samples->candidates->sites.items[site])->group;
}

/* Numbers the floats in ascending order. */
static float float_numbered(uint32_t number) {
  uint32_t bits = number >> 31 ? number & INT32_MAX : ~number;
  float value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

/* By bisection among the floats, a bit at a time, so that no departure has to leave its rank. */
static double *find_medians(struct context *ctx, const struct samples *samples) {
  uint32_t *numbers = allocate(ctx, samples->groups, sizeof *numbers);
  int64_t *balances = allocate(ctx, samples->groups, sizeof *balances);
  for (uint32_t bit = UINT32_C(1) << 31; bit; bit >>= 1) {
    memset(balances, 0, samples->groups * sizeof *balances);
    for (int64_t i = 0; i < samples->candidates->sites.count; i++) {
      if (!samples->counts[i]) continue;
      int32_t group = group_of(samples, i);
      balances[group] += samples->departures[i] >= float_numbered(numbers[group] | bit) ? 1 : -1;
    }
    sum_over_ranks(ctx, balances, samples->groups);
    for (int64_t g = 0; g < samples->groups; g++)
      if (balances[g] > 0) numbers[g] |= bit;
  }

  double *medians = allocate(ctx, samples->groups, sizeof *medians);
  for (int64_t g = 0; g < samples->groups; g++) medians[g] = numbers[g] ? float_numbered(numbers[g]) : 0;
  return medians;
}

/* The mean of the departures that passed the test, by group; NaN for a group with too few. The sums are in fixed point,
 * since whole numbers add up alike in any order. */
static double *find_means(struct context *ctx, const struct samples *samples, struct verdicts verdicts) {
  enum { FRACTION_BITS = 31 }; /* so that the sum of MAX_OBSERVATIONS terms fits 63 bits */
  enum { ALL, KEPT, SUM, TALLIES };
  int64_t count = samples->candidates->sites.count;
  double *greatest = allocate(ctx, samples->groups, sizeof *greatest);
  for (int64_t i = 0; i < count; i++)
    if (verdicts.flags[i] == KAIROS_FLAG_USED)
      greatest[group_of(samples, i)] = fmax(greatest[group_of(samples, i)], fabs(verdicts.departures[i]));
  greatest_over_ranks(ctx, greatest, samples->groups);

  int64_t(*tallies)[TALLIES] = allocate(ctx, samples->groups, sizeof *tallies);
  for (int64_t i = 0; i < count; i++) {
    int32_t group = group_of(samples, i);
    tallies[group][ALL] += samples->counts[i];
    if (verdicts.flags[i] != KAIROS_FLAG_USED) continue;
    tallies[group][KEPT]++;
    if (greatest[group] > 0) tallies[group][SUM] += llround(ldexp(verdicts.departures[i] / greatest[group], FRACTION_BITS));
  }
  sum_over_ranks(ctx, *tallies, samples->groups * TALLIES);

  double *means = allocate(ctx, samples->groups, sizeof *means);
  for (int64_t g = 0; g < samples->groups; g++) {
    bool are_enough = tallies[g][ALL] >= ENOUGH_TO_JUDGE && tallies[g][KEPT] > 0;
    means[g] = are_enough ? greatest[g] * ldexp((double)tallies[g][SUM] / (double)tallies[g][KEPT], -FRACTION_BITS) : NAN;
  }
  return means;
}

static bool estimate_biases(struct context *ctx, const struct candidates *candidates, const bool *is_estimated) {
  const struct matches *matches = &candidates->description->matches;
  struct samples samples = {candidates, matches->count, allocate(ctx, candidates->sites.count, sizeof(bool))};
  for (int64_t i = 0; i < candidates->sites.count; i++)
    samples.counts[i] = !candidates->sites.items[i].flag && is_estimated[group_of(&samples, i)];

  struct verdicts verdicts;
  if (!test_candidates(ctx, candidates, samples.counts, candidates->biases, &verdicts)) return false;
  samples.departures = verdicts.departures;
  for (int64_t i = 0; i < candidates->sites.count; i++) samples.counts[i] &= fabs(verdicts.departures[i]) < FLT_MAX;
  const double *medians = find_medians(ctx, &samples);
  release_verdicts(verdicts);

  double *shifts = allocate(ctx, matches->count, sizeof *shifts);
  for (int32_t k = 0; k < matches->count; k++) shifts[k] = medians[matches->items[k].group];
  if (!test_candidates(ctx, candidates, samples.counts, shifts, &verdicts)) return false;
  const double *means = find_means(ctx, &samples, verdicts);
  release_verdicts(verdicts);
  release(samples.counts);

  for (int32_t k = 0; k < matches->count; k++) {
    int32_t group = matches->items[k].group;
    if (is_estimated[group] && !isnan(means[group])) candidates->biases[k] = medians[group] + means[group];
  }
  return true;
}

bool find_biases(struct context *ctx, const struct candidates *candidates) {
  const struct matches *matches = &candidates->description->matches;
  bool *is_estimated = allocate(ctx, matches->count, sizeof *is_estimated); /* by group */
  bool estimates_any = false;
  for (int32_t k = 0; k < matches->count; k++) {
    const struct match *match = &matches->items[k];
    if (match->config->bias == FIXED_BIAS) candidates->biases[k] = match->config->fixed_bias * match->treatment.value.scale;
    is_estimated[match->group] |= wants_mean(match);
    estimates_any |= wants_mean(match);
  }
  return !estimates_any || estimate_biases(ctx, candidates, is_estimated);
}
