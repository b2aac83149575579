/* The analysed time, and the window around it. */
#include "state/files/times.h"

#include <math.h>

#include "analysis.h"
#include "state/files/describe.h"
#include "state/files/forecast.h"

/* Up to one observation in so many may lie outside the default window: those are taken for faulty dates. */
enum { ONE_STRAY_IN = 10 };

bool read_window(struct context *ctx, struct analysis *analysis) {
  const char *key = "Observations/Window";
  struct names ends = setting_list(ctx, analysis->settings, key);
  analysis->window[0] = -INFINITY;
  analysis->window[1] = INFINITY;
  if (!ends.count) return true;
  if (ends.count != 2) return fail(ctx, "%s needs two times, its begin and its end", key);
  for (int e = 0; e < 2; e++)
    if (isnan(analysis->window[e] = parse_time(ends.items[e])))
      return fail(ctx, "%s: '%s' is no time in ISO 8601, such as 2024-03-01T06:00:00Z", key, ends.items[e]);
  return analysis->window[0] < analysis->window[1] ||
         fail(ctx, "%s: its end, %s, must be after its begin, %s", key, ends.items[1], ends.items[0]);
}

static bool are_members_times(struct context *ctx, const struct variable *variable) {
  int dimension = variable->storage->layout.place[MEMBER];
  return dimension >= 0 && counts_times(ctx, variable->storage->array, dimension);
}

bool find_analysed_time(struct context *ctx, struct analysis *analysis) {
  const struct ensemble *ensemble = &analysis->ensemble;
  struct name_index asked_files = {0};
  analysis->time = NAN;
  for (int64_t v = 0; v < ensemble->analysed_count; v++) {
    const struct variable *variable = ensemble->variables[v];
    if (look_up_index(&asked_files, variable->storage->array->path) >= 0) continue;
    enter_name(ctx, &asked_files, variable->storage->array->path);

    struct valid_time time;
    const char *difference = NULL;
    if (!compare_times(ctx, ensemble, variable, &time, &difference)) return false;
    if (difference && !are_members_times(ctx, variable))
      return fail(ctx,
                  "%s; all members need the same valid time; if they are meant to differ, set Ensemble/Time to the "
                  "date that they stand for",
                  difference);
    if (!difference && isnan(analysis->time) && time.dated) analysis->time = round(time.value);
  }
  return true;
}

static const char *setting_that_needs_the_time(struct context *ctx, const kairos_parameters *settings) {
  if (setting_text(ctx, settings, "Localization/Time Cutoff")) return "Localization/Time Cutoff";
  return setting_is(ctx, settings, "Observations/Time Matching", "Analysis") ? NULL : "Observations/Time Matching";
}

bool settle_times(struct context *ctx, struct analysis *analysis) {
  const char *key = setting_that_needs_the_time(ctx, analysis->settings);
  if (!find_analysed_time(ctx, analysis)) return false;
  if (key && isnan(analysis->time))
    return fail(ctx, "%s needs the members' valid time, which %s does not give as a date; set Ensemble/Time", key,
                analysis->ensemble.variables[0]->storage->array->path);
  if (setting_text(ctx, analysis->settings, "Ensemble/Other Times") &&
      setting_is(ctx, analysis->settings, "Observations/Time Matching", "Analysis"))
    return fail(ctx, "Ensemble/Other Times needs Observations/Time Matching to be Nearest or Linear");

  /* A window may end a little before the analysed time, or begin a little after it. */
  double margin = (analysis->window[1] - analysis->window[0]) / 4;
  if (key || !(analysis->time < analysis->window[0] - margin || analysis->time > analysis->window[1] + margin))
    return true;
  return fail(ctx,
              "the members are valid at %s, which is outside Observations/Window; if their files' date is not meant, "
              "set Ensemble/Time",
              time_text(ctx, analysis->time));
}

static void warn_of_timeless_files(struct context *ctx, const struct table *table) {
  struct name_index paths = {0};
  for (int64_t s = 0; s < table->source_count; s++)
    if (table->sources[s]->count && !table->sources[s]->has_times) enter_name(ctx, &paths, table->sources[s]->path);
  if (paths.names.count)
    warn(ctx,
         "there are no times in %s, so those observations are taken to be at the analysed time; "
         "Observations/Columns/Time can name their column",
         list_names(ctx, paths.names));
}

/* The first and the last of the members' times that can predict an observation. */
static bool find_forecast_span(struct context *ctx, const struct analysis *analysis, double span[2]) {
  span[0] = analysis->time;
  span[1] = analysis->time;
  if (setting_is(ctx, analysis->settings, "Observations/Time Matching", "Analysis")) return true;

  const struct state *observed = analysis->observable_count ? analysis->observables[0]->state : NULL;
  struct forecast_times times;
  if (!list_forecast_times(ctx, &analysis->ensemble, (observed ? observed : analysis->states)->variable, &times))
    return false;
  for (int64_t t = 0; t < times.count; t++) {
    span[0] = fmin(span[0], times.items[t].time);
    span[1] = fmax(span[1], times.items[t].time);
  }
  return true;
}

static bool apply_default_window(struct context *ctx, const struct analysis *analysis) {
  double span[2];
  if (!agree(ctx, find_forecast_span(ctx, analysis, span))) return false;

  enum { TIMED, STRAY, TALLIES };
  int64_t tallies[TALLIES] = {0};
  const struct observation *first_stray = NULL;
  for (int64_t i = 0; i < analysis->table.count; i++) {
    struct observation *observation = &analysis->table.observations[i];
    double time = observation->numbers[OBS_TIME];
    if (observation->flag || isnan(time)) continue;
    tallies[TIMED]++;
    if (time >= span[0] - DEFAULT_HALF_WINDOW && time <= span[1] + DEFAULT_HALF_WINDOW) continue;
    tallies[STRAY]++;
    observation->flag = FLAG_OUTSIDE_WINDOW;
    if (!first_stray) first_stray = observation;
  }
  sum_over_ranks(ctx, tallies, TALLIES);
  if (tallies[STRAY] * ONE_STRAY_IN <= tallies[TIMED]) return true;

  if (first_stray) {
    record_failure(ctx,
                   "%s is more than %d hours from the members' time, %s (%lld of %lld observations are); set "
                   "Observations/Window, or Ensemble/Time if the members' date is not meant",
                   time_text(ctx, first_stray->numbers[OBS_TIME]), DEFAULT_HALF_WINDOW / HOUR,
                   time_text(ctx, analysis->time), (long long)tallies[STRAY], (long long)tallies[TIMED]);
    fail_on_observation(ctx, analysis, first_stray);
  }
  return agree(ctx, !first_stray);
}

/* For members without a date: no one time can suit a type that spans more than a whole default window. */
static bool check_spans(struct context *ctx, const struct analysis *analysis) {
  struct names types = analysis->types.names;
  struct span {
    double negated_begin, end;
  } *spans = allocate(ctx, types.count, sizeof *spans), all = {-INFINITY, -INFINITY};
  for (int64_t t = 0; t < types.count; t++) spans[t] = all;
  for (int64_t i = 0; i < analysis->table.count; i++) {
    const struct observation *observation = &analysis->table.observations[i];
    struct span *span = &spans[kind_of(analysis, observation)->type_index];
    if (observation->flag) continue;
    span->negated_begin = fmax(span->negated_begin, -observation->numbers[OBS_TIME]);
    span->end = fmax(span->end, observation->numbers[OBS_TIME]);
  }
  greatest_over_ranks(ctx, (double *)spans, 2 * types.count);

  for (int64_t t = 0; t < types.count; t++) {
    if (spans[t].negated_begin + spans[t].end > 2 * DEFAULT_HALF_WINDOW)
      return fail(ctx,
                  "the observations of the type %s span %.0f hours, from %s to %s, and the members state no date; set "
                  "Observations/Window",
                  types.items[t], (spans[t].negated_begin + spans[t].end) / HOUR,
                  time_text(ctx, -spans[t].negated_begin), time_text(ctx, spans[t].end));
    all.negated_begin = fmax(all.negated_begin, spans[t].negated_begin);
    all.end = fmax(all.end, spans[t].end);
  }
  if (all.negated_begin + all.end > 2 * DEFAULT_HALF_WINDOW)
    warn(ctx, "the members state no date, and the types of observation are from %s to %s; set Observations/Window",
         time_text(ctx, -all.negated_begin), time_text(ctx, all.end));
  return true;
}

bool apply_window(struct context *ctx, struct analysis *analysis) {
  const struct table *table = &analysis->table;
  for (int64_t i = 0; i < table->count; i++) {
    struct observation *observation = &table->observations[i];
    double time = observation->numbers[OBS_TIME];
    if (observation->flag || !kind_of(analysis, observation)->source->has_times) continue;
    if (isnan(time) && table->needs_times) observation->flag = FLAG_NO_TIME;
    if (time <= analysis->window[0] || time > analysis->window[1]) observation->flag = FLAG_OUTSIDE_WINDOW;
  }
  if (table->needs_times) warn_of_timeless_files(ctx, table);

  if (isfinite(analysis->window[0]) || setting_text(ctx, analysis->settings, "Localization/Time Cutoff")) return true;
  if (!isnan(analysis->time)) return apply_default_window(ctx, analysis);
  return are_members_times(ctx, analysis->ensemble.variables[0]) || check_spans(ctx, analysis);
}
