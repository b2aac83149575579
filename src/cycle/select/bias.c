/* Removes the biases of observations: a number that the settings give, or the mean departure. Sea level needs the
 * latter, since an altimeter and a model have different zeros. The results have the same bits on any ranks. */
#include <float.h>
#include <string.h>

#include "innovation.h"

/* The kinds of one group share a bias. */
struct estimate {
  bool is_wanted;
  double median, mean;
};

struct sample {
  int32_t group;
  struct innovation innovation;
};

struct samples {
  int64_t count, groups;
  struct sample *items;
};

static bool read_bias(struct context *ctx, const struct analysis *analysis, struct kind *kind,
                      struct estimate *estimate) {
  const char *key = type_key(ctx, kind->type, "Bias");
  const char *setting = setting_text(ctx, analysis->settings, key);
  bool is_mean = setting ? is_one_of(setting, "Mean") : kind->physics.has_mean_bias && !kind->is_logarithmic;
  if (is_mean && kind->is_logarithmic)
    return fail(ctx, "%s: a mean departure cannot be removed under a Transform", key);
  estimate->is_wanted |= is_mean;
  if (is_mean || !setting || is_one_of(setting, "None")) return true;

  double number;
  if (!parse_number(setting, '.', &number) || !isfinite(number))
    return fail(ctx, "%s is '%s'; it must be a number, Mean or None", key, setting);
  kind->bias = number * kind->conversion.scale;
  return true;
}

static struct samples take_samples(struct context *ctx, struct analysis *analysis, const struct estimate *estimates) {
  struct samples samples = {.groups = analysis->table.kind_count};
  struct outlier_test test = new_outlier_test(ctx, analysis);
  struct predictor *predictor = new_predictor(ctx, analysis);
  double *predicted = allocate(ctx, analysis->ensemble.members, sizeof *predicted);
  for (int64_t i = 0; i < analysis->sites.count; i++) {
    struct observation *site = &analysis->sites.observations[i];
    int32_t group = kind_of(analysis, site)->group;
    if (site->flag || !estimates[group].is_wanted) continue;
    predict_sites(predictor, site, 1, false, predicted);
    struct innovation innovation = innovation_of(&test, site, predicted, 1);
    if (!(fabs(innovation.departure) < FLT_MAX)) continue;
    samples.items = make_room(ctx, samples.items, samples.count, sizeof *samples.items);
    samples.items[samples.count++] = (struct sample){group, innovation};
  }
  free_predictor(predictor);
  return samples;
}

/* Numbers the floats in ascending order. */
static float float_numbered(uint32_t number) {
  uint32_t bits = number >> 31 ? number & INT32_MAX : ~number;
  float value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

/* By bisection among the floats, a bit at a time, so that no departure has to leave its rank. */
static void find_medians(struct context *ctx, struct samples samples, struct estimate *estimates) {
  uint32_t *numbers = allocate(ctx, samples.groups, sizeof *numbers);
  int64_t *balances = allocate(ctx, samples.groups, sizeof *balances);
  for (uint32_t bit = UINT32_C(1) << 31; bit; bit >>= 1) {
    memset(balances, 0, samples.groups * sizeof *balances);
    for (const struct sample *sample = samples.items; sample && sample < samples.items + samples.count; sample++)
      balances[sample->group] += sample->innovation.departure >= float_numbered(numbers[sample->group] | bit) ? 1 : -1;
    sum_over_ranks(ctx, balances, samples.groups);
    for (int64_t g = 0; g < samples.groups; g++)
      if (balances[g] > 0) numbers[g] |= bit;
  }
  for (int64_t g = 0; g < samples.groups; g++) estimates[g].median = float_numbered(numbers[g]);
}

/* The departure from the median, or NaN for an outlier. */
static double residual_of(const struct sample *sample, const struct estimate *estimates, double threshold) {
  struct innovation residual = sample->innovation;
  residual.departure -= estimates[sample->group].median;
  return is_within(residual, threshold) ? residual.departure : NAN;
}

/* The sums are in fixed point, since whole numbers add up alike in any order. */
static void find_means(struct context *ctx, struct samples samples, double threshold, struct estimate *estimates) {
  enum { FRACTION_BITS = 31 }; /* so that the sum of MAX_OBSERVATIONS terms fits 63 bits */
  enum { ALL, KEPT, SUM, TALLIES };
  double *greatest = allocate(ctx, samples.groups, sizeof *greatest);
  for (const struct sample *sample = samples.items; sample && sample < samples.items + samples.count; sample++)
    greatest[sample->group] = fmax(greatest[sample->group], fabs(residual_of(sample, estimates, threshold)));
  greatest_over_ranks(ctx, greatest, samples.groups);

  int64_t(*tallies)[TALLIES] = allocate(ctx, samples.groups, sizeof *tallies);
  for (const struct sample *sample = samples.items; sample && sample < samples.items + samples.count; sample++) {
    int64_t *tally = tallies[sample->group];
    double residual = residual_of(sample, estimates, threshold);
    tally[ALL]++;
    tally[KEPT] += !isnan(residual);
    if (fabs(residual) > 0) tally[SUM] += llround(ldexp(residual / greatest[sample->group], FRACTION_BITS));
  }
  sum_over_ranks(ctx, *tallies, samples.groups * TALLIES);

  for (int64_t g = 0; g < samples.groups; g++) {
    if (tallies[g][ALL] < ENOUGH_TO_JUDGE || !tallies[g][KEPT]) continue;
    double mean_residual = greatest[g] * ldexp((double)tallies[g][SUM] / (double)tallies[g][KEPT], -FRACTION_BITS);
    estimates[g].mean = estimates[g].median + mean_residual;
  }
}

bool remove_biases(struct context *ctx, struct analysis *analysis) {
  struct table *table = &analysis->table;
  struct estimate *estimates = allocate(ctx, table->kind_count, sizeof *estimates); /* by group */
  bool estimates_any = false;
  for (int32_t k = 0; k < table->kind_count; k++) {
    struct estimate *estimate = &estimates[table->kinds[k].group];
    if (!read_bias(ctx, analysis, &table->kinds[k], estimate)) return false;
    estimates_any |= estimate->is_wanted;
  }
  if (!estimates_any) return true;

  struct samples samples = take_samples(ctx, analysis, estimates);
  find_medians(ctx, samples, estimates);
  find_means(ctx, samples, new_outlier_test(ctx, analysis).threshold, estimates);
  release(samples.items);
  for (int32_t k = 0; k < table->kind_count; k++)
    if (estimates[table->kinds[k].group].is_wanted) table->kinds[k].bias = estimates[table->kinds[k].group].mean;
  return true;
}
