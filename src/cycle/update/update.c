/* Runs the filter on the state, with predictions that are made a piece at a time. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "innovation.h"
#include "state/files/members.h"
#include "state/values/read.h"
#include "support/random.h"
#include "support/ranks.h"

static bool wrap(struct context *ctx, const struct state *state, const struct field *field, kairos_fields ***fields) {
  return new_fields(ctx, fields) && add_field(ctx, **fields, state, field);
}

bool find_moments(struct context *ctx, const struct analysis *analysis, const struct state *state,
                  struct moments *moments) {
  const struct field *field = &state->variable->state;
  moments->mean = new_field(ctx, field->grid, 1, field->levels, field->element);
  moments->spread = new_field(ctx, field->grid, 1, field->levels, field->element);
  kairos_fields **members, **mean, **spread;
  return agree(ctx, wrap(ctx, state, field, &members) && wrap(ctx, state, &moments->mean, &mean) &&
                        wrap(ctx, state, &moments->spread, &spread)) &&
         WITH_FILTER(ctx, kairos_mean_and_spread(analysis->filter, field->members, *members, *mean, *spread));
}

static bool recenter(struct context *ctx, const struct analysis *analysis, const struct state *state) {
  kairos_fields **members, **center;
  return agree(ctx, wrap(ctx, state, &state->variable->state, &members) && wrap(ctx, state, &state->center, &center)) &&
         WITH_FILTER(ctx, kairos_recenter(analysis->filter, analysis->ensemble.members, *members, *center));
}

bool prepare_update(struct context *ctx, struct analysis *analysis) {
  const struct ensemble *ensemble = &analysis->ensemble;
  struct file_list centers = {0};
  bool maps = setting_is_on(analysis->settings, "Output/Mean and Spread");
  if (!agree(ctx, open_files(ctx, ensemble, &analysis->config->ensemble.center_files, &centers))) return false;
  for (struct state *state = analysis->states; state < analysis->states + ensemble->analysed_count; state++)
    if ((maps && !find_moments(ctx, analysis, state, &state->forecast)) ||
        (centers.count && !agree(ctx, read_center(ctx, ensemble, &centers, state->variable, &state->center))))
      return false;
  note_forecasts(ctx, analysis);
  note_coldest_members(ctx, analysis);
  return true;
}

int64_t control_member(struct context *ctx, const struct analysis *analysis) {
  const char *control = setting_text(ctx, analysis->settings, "Control Member");
  return same_text(control, "First") ? 0 : same_text(control, "Last") ? analysis->ensemble.members - 1 : -1;
}

/* The sum of four uniform numbers, scaled to variance 1: near enough to a normal one, at a tenth of the cost. */
static double noise(uint64_t key) {
  uint64_t bits = scramble(key);
  return (double)((int64_t)((bits & 0xFFFF) + (bits >> 16 & 0xFFFF) + (bits >> 32 & 0xFFFF) + (bits >> 48)) -
                  2 * 0xFFFF) *
         (1.7320508075688772 / 0x10000);
}

struct prediction {
  struct analysis *analysis;
  struct predictor *predictor;
  struct outlier_test test;
  bool of_forecast;
};

/* How many members lie below each observation, once they too are given its error. */
static void rank_observations(const struct prediction *prediction, struct observation *sites, int64_t count,
                              const double *predicted) {
  int64_t members = prediction->analysis->ensemble.members;
  for (int64_t i = 0; i < count; i++) {
    const double value = corrected_value(&prediction->analysis->table, &sites[i]);
    const double error = sites[i].numbers[OBS_ERROR];
    int rank = 0;
    bool finite = true;
    for (int64_t m = 0, key = number_of(prediction->analysis, &sites[i]) * members; m < members; m++) {
      finite &= fabs(predicted[m * count + i]) < INFINITY;
      rank += (m != prediction->test.control) & (predicted[m * count + i] + error * noise(key + m) < value);
    }
    sites[i].rank = (int16_t)(finite ? rank : -1);
  }
}

/* A user's lower threshold may reject much of a sound type, so it says nothing of its units. */
static void note_gross_errors(const struct prediction *prediction, int64_t first, int64_t count,
                              const double *predicted) {
  enum { GROSS = 10 };
  const struct sites *sites = &prediction->analysis->sites;
  double threshold = fmax(GROSS, prediction->test.threshold);
  for (int64_t i = 0; i < count; i++) {
    const struct observation *site = &sites->observations[first + i];
    sites->is_gross[first + i] =
        site->rank >= 0 && !is_within(innovation_of(&prediction->test, site, predicted + i, count), threshold);
  }
}

/* A kairos_predictor. The sites' rows stay those of the forecast unless they are points. */
static int predict_piece(void *context, int64_t first, int64_t count, double *predicted) {
  const struct prediction *prediction = context;
  const struct analysis *analysis = prediction->analysis;
  struct observation *sites = analysis->sites.observations + first;
  int64_t members = analysis->ensemble.members;
  double *kept = prediction->of_forecast ? analysis->sites.forecasts : analysis->sites.analyses;
  predict_sites(prediction->predictor, sites, count, prediction->of_forecast, predicted);
  if (prediction->of_forecast) {
    rank_observations(prediction, sites, count, predicted);
    note_gross_errors(prediction, first, count, predicted);
  }
  for (int64_t i = 0; i < count && !prediction->of_forecast && !analysis->site_points; i++)
    for (int64_t m = 0; m < members && sites[i].row >= 0; m++) predicted[m * count + i] = NAN;
  for (int64_t i = 0; i < count && kept; i++)
    for (int64_t m = 0; m < members; m++) kept[(first + i) * members + m] = predicted[m * count + i];
  return 0;
}

/* Adds the file and the place to a message of the library's about an observation. */
static bool locate_failure(struct context *ctx, const struct analysis *analysis) {
  int64_t id = 0;
  if (!kairos_last_error_observation(&id)) return false;
  place_failure(ctx, INT32_MAX);
  for (int64_t i = 0; i < analysis->sites.count; i++)
    if (number_of(analysis, &analysis->sites.observations[i]) == id)
      fail_on_observation(ctx, analysis, &analysis->sites.observations[i]);
  return agree(ctx, false);
}

/* A kairos_progress. */
static int pass_on_progress(void *ctx, int64_t done, int64_t total) { return !tell_progress(ctx, done, total); }

static bool run_filter(struct context *ctx, struct analysis *analysis, struct prediction *prediction) {
  const struct sites *sites = &analysis->sites;
  double *values = allocate(ctx, 2 * sites->count, sizeof *values), *variances = values + sites->count;
  for (int64_t i = 0; i < sites->count; i++) {
    const struct observation *site = &sites->observations[i];
    values[i] = corrected_value(&analysis->table, site);
    variances[i] = site->numbers[OBS_ERROR] * site->numbers[OBS_ERROR];
  }
  if (!WITH_FILTER(ctx, kairos_set_predictor(analysis->filter, predict_piece, prediction)) ||
      !WITH_FILTER(ctx, kairos_set_progress(analysis->filter, pass_on_progress, ctx)))
    return false;
  if (!predict_augmented(ctx, analysis, prediction->predictor)) return false;
  if (wants_impacts(ctx, analysis->settings) && !find_impacts(ctx, analysis, values, variances)) return false;
  if (!WITH_FILTER(ctx, kairos_analyze_fields(analysis->filter, analysis->ensemble.members, analysis->fields, NULL, 0,
                                              values, variances)))
    return locate_failure(ctx, analysis);
  release(values);
  if (analysis->interpolates) update_halos(ctx, &analysis->ensemble);
  prediction->of_forecast = false;
  return WITH_FILTER(ctx, kairos_set_analysis_predictions(analysis->filter, NULL, 0));
}

static bool take_flags(struct context *ctx, struct analysis *analysis) {
  const struct sites *sites = &analysis->sites;
  int32_t *flags = allocate(ctx, sites->count, sizeof *flags);
  bool ok = library_ok(ctx, kairos_get_flags(analysis->filter, flags));
  for (int64_t i = 0; i < sites->count; i++)
    if (!sites->observations[i].flag) sites->observations[i].flag = (int8_t)flags[i];
  release(flags);
  return agree(ctx, ok);
}

/* It learns only which observations have predictions. */
static void run_dry(struct context *ctx, const struct analysis *analysis, struct prediction *prediction) {
  enum { PIECE = 1024 };
  const struct sites *sites = &analysis->sites;
  double *predicted = allocate(ctx, PIECE * analysis->ensemble.members, sizeof *predicted);
  for (int64_t first = 0; first < sites->count; first += PIECE)
    predict_piece(prediction, first, smaller(PIECE, sites->count - first), predicted);
  for (struct observation *site = sites->observations; site < sites->observations + sites->count; site++)
    if (!site->flag && site->rank < 0) site->flag = KAIROS_FLAG_NO_PREDICTION;
}

bool update_ensemble(struct context *ctx, struct analysis *analysis, bool dry_run) {
  struct sites *sites = &analysis->sites;
  struct prediction prediction = {analysis, new_predictor(ctx, analysis), new_outlier_test(ctx, analysis), true};
  sites->is_gross = allocate(ctx, sites->count, sizeof *sites->is_gross);
  if (dry_run) {
    run_dry(ctx, analysis, &prediction);
    return true;
  }
  if (analysis->feedback_files.count) {
    sites->forecasts = allocate(ctx, 2 * sites->count * analysis->ensemble.members, sizeof(double));
    sites->analyses = sites->forecasts + sites->count * analysis->ensemble.members;
  }
  if (!run_filter(ctx, analysis, &prediction) || !take_flags(ctx, analysis)) return false;
  free_predictor(prediction.predictor);
  for (int64_t s = 0; s < analysis->state_count; s++)
    if (analysis->states[s].center.data && !recenter(ctx, analysis, &analysis->states[s])) return false;
  keep_above_freezing(ctx, analysis);
  return apply_rules(ctx, analysis);
}
