/* The mean departure leaves out the outliers, which are judged by their departures from the median. The kinds of one
 * group share a bias. */
#include "select/bias.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "support/ranks.h"
#include "support/sums.h"

/* ---- Mean departures ---- */

struct samples {
  const struct candidates *candidates;
  int64_t groups;
  bool *counts;             /* by site */
  const double *departures; /* by site */
};

bool has_mean_bias(const struct match *match) {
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
    if (greatest[group] > 0)
      tallies[group][SUM] += llround(ldexp(verdicts.departures[i] / greatest[group], FRACTION_BITS));
  }
  sum_over_ranks(ctx, *tallies, samples->groups * TALLIES);

  double *means = allocate(ctx, samples->groups, sizeof *means);
  for (int64_t g = 0; g < samples->groups; g++) {
    bool are_enough = tallies[g][ALL] >= ENOUGH_TO_JUDGE && tallies[g][KEPT] > 0;
    means[g] =
        are_enough ? greatest[g] * ldexp((double)tallies[g][SUM] / (double)tallies[g][KEPT], -FRACTION_BITS) : NAN;
  }
  return means;
}

static void set_biases(const struct candidates *candidates, const double *by_group) {
  for (int64_t i = 0; i < candidates->sites.count; i++) {
    struct observation *site = &candidates->sites.items[i];
    site->numbers[OBS_BIAS] = by_group[match_of(candidates->description, site)->group];
  }
}

/* Fills in the mean departure of each group that `is_wanted` marks; it stays 0 for one with too few observations. */
static bool find_mean_departures(struct context *ctx, const struct candidates *candidates, const bool *is_wanted,
                                 double *departures) {
  struct samples samples = {candidates, candidates->description->matches.count,
                            allocate(ctx, candidates->sites.count, sizeof(bool))};
  for (int64_t i = 0; i < candidates->sites.count; i++)
    samples.counts[i] = !candidates->sites.items[i].flag && is_wanted[group_of(&samples, i)];

  struct verdicts verdicts;
  if (!test_candidates(ctx, candidates, samples.counts, &verdicts)) return false;
  samples.departures = verdicts.departures;
  for (int64_t i = 0; i < candidates->sites.count; i++) samples.counts[i] &= fabs(verdicts.departures[i]) < FLT_MAX;
  const double *medians = find_medians(ctx, &samples);
  release_verdicts(verdicts);

  set_biases(candidates, medians);
  if (!test_candidates(ctx, candidates, samples.counts, &verdicts)) return false;
  const double *means = find_means(ctx, &samples, verdicts);
  release_verdicts(verdicts);
  release(samples.counts);

  for (int64_t g = 0; g < samples.groups; g++)
    if (is_wanted[g] && !isnan(means[g])) departures[g] = medians[g] + means[g];
  return true;
}

/* ---- Estimated biases ---- */

static bool is_new(const struct bias_model *model) { return model->count && model->observations == 0; }

static void apply_models(const struct bias_sample *sample, const struct bias_model *models) {
  for (int64_t i = 0; i < sample->sites.count; i++) {
    struct observation *site = &sample->sites.items[i];
    if (models[match_of(sample->description, site)->group].count)
      site->numbers[OBS_BIAS] = modelled_bias(sample, models, i);
  }
}

/* A model that has learnt nothing yet is fitted to the forecast's departures, so that the first analysis does not take
 * in the whole bias. It remembers nothing of this, since the forecast's own bias is in the fit too. */
static bool fit_new_models(struct context *ctx, const struct candidates *candidates, const struct bias_sample *sample,
                           struct bias_model *models) {
  int32_t groups = candidates->description->matches.count;
  bool are_any = false;
  for (int32_t g = 0; g < groups; g++) are_any |= is_new(&models[g]) && models[g].count > 1;
  if (!are_any) return true;

  bool *counts = allocate(ctx, sample->sites.count, sizeof *counts);
  for (int64_t i = 0; i < sample->sites.count; i++) {
    const struct observation *site = &sample->sites.items[i];
    counts[i] = !site->flag && is_new(&models[match_of(sample->description, site)->group]);
  }
  struct verdicts verdicts;
  if (!test_candidates(ctx, candidates, counts, &verdicts)) return false;
  for (int64_t i = 0; i < sample->sites.count; i++)
    if (verdicts.flags[i] != KAIROS_FLAG_USED) verdicts.departures[i] = NAN;

  const struct bias_model *fitted = fit_bias_models(ctx, sample, verdicts.departures, models);
  for (int32_t g = 0; g < groups; g++) models[g].coefficients = fitted[g].coefficients;
  apply_models(sample, models);
  release_verdicts(verdicts);
  release(counts);
  return true;
}

enum { BIAS, SITES, SUMS };

static void list_biases(const void *owner, struct tally *tally) {
  const struct bias_sample *sample = owner;
  for (int64_t i = 0; i < sample->sites.count; i++) {
    const struct observation *site = &sample->sites.items[i];
    if (site->flag) continue;
    int64_t group = match_of(sample->description, site)->group;
    add_term(tally, group * SUMS + BIAS, site->numbers[OBS_BIAS]);
    add_term(tally, group * SUMS + SITES, 1);
  }
}

/* `offsets` are by group. They bring the constants of the new models, and get the mean bias of each model. */
static bool estimate_biases(struct context *ctx, const struct candidates *candidates, struct bias_model *models,
                            double *offsets) {
  int64_t groups = candidates->description->matches.count;
  struct bias_sample sample = {candidates->description, candidates->sites, &candidates->predictions->predictors};
  for (int64_t g = 0; g < groups; g++)
    if (is_new(&models[g])) models[g].coefficients[0] = offsets[g];
  apply_models(&sample, models);
  if (!fit_new_models(ctx, candidates, &sample, models)) return false;

  const double *sums = sum_terms(ctx, groups * SUMS, list_biases, &sample);
  for (int64_t g = 0; g < groups; g++)
    if (models[g].count && sums[g * SUMS + SITES] > 0) offsets[g] = sums[g * SUMS + BIAS] / sums[g * SUMS + SITES];
  return true;
}

/* ---- All biases ---- */

bool find_biases(struct context *ctx, const struct candidates *candidates, const double **offsets,
                 const struct bias_model **result) {
  const struct description *description = candidates->description;
  const struct matches *matches = &description->matches;
  struct bias_model *models = start_bias_models(ctx, description, candidates->forecast->biases);
  *result = models;

  bool *needs_mean = allocate(ctx, matches->count, sizeof *needs_mean);
  double *by_group = allocate(ctx, matches->count, sizeof *by_group);
  bool any_needs_mean = false;
  for (const struct match *match = matches->items; match < matches->items + matches->count; match++) {
    needs_mean[match->group] |= has_mean_bias(match) || is_new(&models[match->group]);
    any_needs_mean |= needs_mean[match->group];
  }
  if (any_needs_mean && !find_mean_departures(ctx, candidates, needs_mean, by_group)) return false;
  set_biases(candidates, by_group);
  if (description->config->estimates_biases && !estimate_biases(ctx, candidates, models, by_group)) return false;

  /* A fixed bias is in the units of each file's values. */
  double *by_kind = allocate(ctx, matches->count, sizeof *by_kind);
  for (int32_t k = 0; k < matches->count; k++) {
    const struct match *match = &matches->items[k];
    by_kind[k] = match->config->bias == FIXED_BIAS ? match->config->fixed_bias * match->treatment.value.scale
                                                   : by_group[match->group];
  }
  for (int64_t i = 0; i < candidates->sites.count; i++) {
    struct observation *site = &candidates->sites.items[i];
    if (match_of(description, site)->config->bias == FIXED_BIAS) site->numbers[OBS_BIAS] = by_kind[site->kind];
  }
  *offsets = by_kind;
  return true;
}
