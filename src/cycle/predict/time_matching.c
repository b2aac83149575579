/* The 4D-LETKF: each observation is predicted from the members at its own time, and the weights that these predictions
 * give are applied at the analysed time. The other times pass through the variables' own memory, one after another. */
#include <math.h>
#include <string.h>

#include "analysis.h"
#include "state/files/forecast.h"
#include "state/values/column.h"
#include "state/values/read.h"
#include "support/calendar.h"

struct matching_plan {
  struct analysis *analysis;
  struct forecast_times times;
  bool linear;
  int64_t analysed; /* among the times */
  bool *matched;    /* by site: it needs other times than the analysed one */
  int64_t quantity_count, variable_count;
  const struct quantity **quantities; /* that predictions draw on */
  struct variable **variables;        /* that those do */
  bool *displaced;                    /* whether each holds another time's values */
};

/* An observation takes `share` of one time, and the rest of the next. */
struct bracket {
  int64_t time; /* -1 outside them */
  double share;
};

static struct bracket bracket_of(const struct matching_plan *matching, const struct observation *site) {
  const struct forecast_time *times = matching->times.items;
  double time = site->numbers[OBS_TIME];
  int64_t low = 0, last = matching->times.count - 1;
  if (isnan(time)) return (struct bracket){matching->analysed, 1};
  if (matching->linear && (time < times[0].time || time > times[last].time)) return (struct bracket){-1, 1};
  for (int64_t high = last + 1; high - low > 1;)
    *(times[(low + high) / 2].time <= time ? &low : &high) = (low + high) / 2;
  double share = low == last ? 1 : (times[low + 1].time - time) / (times[low + 1].time - times[low].time);
  return matching->linear ? (struct bracket){low, share} : (struct bracket){low + (share < 0.5), 1};
}

static double weight_at(struct bracket bracket, int64_t time) {
  return time == bracket.time ? bracket.share : time == bracket.time + 1 ? 1 - bracket.share : 0;
}

static void add_quantity(struct context *ctx, const struct quantity *quantity, struct matching_plan *matching) {
  if (!quantity) return;
  matching->quantities =
      make_room(ctx, (void *)matching->quantities, matching->quantity_count, sizeof(struct quantity *));
  matching->quantities[matching->quantity_count++] = quantity;
  for (int64_t v = 0; v < quantity->variable_count; v++) {
    int64_t known = 0;
    while (known < matching->variable_count && matching->variables[known] != quantity->variables[v]) known++;
    if (known < matching->variable_count || quantity->variables[v]->use == UNUSED) continue;
    matching->variables = make_room(ctx, matching->variables, known, sizeof(struct variable *));
    matching->variables[matching->variable_count++] = quantity->variables[v];
  }
}

static bool plan_matching(struct context *ctx, struct matching_plan *matching) {
  const struct analysis *analysis = matching->analysis;
  const struct variable *leading = NULL;
  for (const struct kind *kind = analysis->table.kinds; kind < analysis->table.kinds + analysis->table.kind_count;
       kind++) {
    const struct observable *observable = kind->has_predictions ? NULL : kind->observable;
    if (!observable) continue;
    add_quantity(ctx, observable->quantity, matching);
    for (const struct vertical_coordinate *c = observable->verticals; c < observable->verticals + VERTICALS; c++)
      add_quantity(ctx, c->levels, matching), add_quantity(ctx, c->ground, matching);
  }
  matching->displaced = allocate(ctx, matching->variable_count, sizeof(bool));
  for (int64_t v = 0; v < matching->variable_count; v++) /* whatever the order of the files */
    if (matching->variables[v]->members > 1 &&
        (!leading || matching->variables[v]->use > leading->use ||
         (matching->variables[v]->use == leading->use && strcmp(matching->variables[v]->name, leading->name) < 0)))
      leading = matching->variables[v];
  if (!leading) leading = analysis->ensemble.variables[0];
  if (!list_forecast_times(ctx, &analysis->ensemble, leading, &matching->times)) return false;
  while (matching->analysed < matching->times.count &&
         fabs(matching->times.items[matching->analysed].time - analysis->time) > 1)
    matching->analysed++;
  if (matching->analysed == matching->times.count)
    return fail(ctx, "%s has no %s at the analysed time, %s", leading->storage->array->path, leading->name,
                time_text(ctx, analysis->time));
  return matching->times.count > 1 ||
         fail(ctx,
              "Observations/Time Matching needs the members at several times, but %s has %s only at %s; set "
              "Ensemble/Other Times",
              leading->storage->array->path, leading->name, time_text(ctx, analysis->time));
}

/* Returns how many sites need each time. */
static int64_t *choose_sites(struct context *ctx, struct matching_plan *matching) {
  struct sites *sites = &matching->analysis->sites;
  int64_t *needs = allocate(ctx, matching->times.count + 1, sizeof *needs);
  matching->matched = allocate(ctx, sites->count, sizeof(bool));
  for (int64_t i = 0; i < sites->count; i++) {
    struct observation *site = &sites->observations[i];
    if (site->flag || site->row >= 0) continue;
    struct bracket bracket = bracket_of(matching, site);
    if (bracket.time < 0) site->flag = FLAG_OUTSIDE_TIMES;
    if (site->flag || weight_at(bracket, matching->analysed) == 1) continue;
    matching->matched[i] = true;
    needs[bracket.time]++, needs[bracket.time + 1] += bracket.share < 1;
  }
  sum_over_ranks(ctx, needs, matching->times.count);
  return needs;
}

static bool read_time(struct context *ctx, struct matching_plan *matching, int64_t time) {
  const struct analysis *analysis = matching->analysis;
  for (int64_t v = 0; v < matching->variable_count; v++) {
    struct variable *variable = matching->variables[v];
    struct storage *storage = NULL;
    if (!agree(ctx, time == matching->analysed ||
                        find_storage_at(ctx, &analysis->ensemble, variable, matching->times.items[time], &storage)))
      return false;
    if (!storage && !matching->displaced[v]) continue;
    if (!agree(ctx, read_again(ctx, &analysis->ensemble, variable, storage ? storage : variable->storage)))
      return false;
    matching->displaced[v] = storage != NULL;
    mask_again(ctx, analysis, variable);
    update_halo(ctx, &variable->state);
  }
  for (int64_t q = 0; q < matching->quantity_count; q++) forget_values(matching->quantities[q]);
  return true;
}

/* Adds what the time in hand contributes to the rows. */
static void add_predictions(struct context *ctx, const struct matching_plan *matching, struct predictor *predictor,
                            int64_t time) {
  enum { PIECE = 4096 };
  const struct sites *sites = &matching->analysis->sites;
  int64_t members = matching->analysis->ensemble.members, *chosen = allocate(ctx, PIECE, sizeof *chosen);
  struct observation *piece = allocate(ctx, PIECE, sizeof *piece);
  double *predicted = allocate(ctx, PIECE * members, sizeof *predicted);
  for (int64_t i = 0; i < sites->count;) {
    int64_t count = 0;
    for (; i < sites->count && count < PIECE; i++) {
      if (!matching->matched[i] || weight_at(bracket_of(matching, &sites->observations[i]), time) == 0) continue;
      chosen[count] = i, piece[count] = sites->observations[i];
      piece[count++].row = -1;
    }
    predict_sites(predictor, piece, count, true, predicted);
    for (int64_t k = 0; k < count; k++) {
      struct observation *site = &sites->observations[chosen[k]];
      double weight = weight_at(bracket_of(matching, site), time);
      site->flag = piece[k].flag;
      for (int64_t m = 0; m < members; m++)
        sites->predictions[site->row * members + m] += weight * predicted[m * count + k];
    }
  }
  release(chosen), release(piece), release(predicted);
}

bool match_times(struct context *ctx, struct analysis *analysis) {
  const char *key = "Observations/Time Matching";
  struct matching_plan matching = {analysis, .linear = setting_is(ctx, analysis->settings, key, "Linear")};
  if (!analysis->interpolates || setting_is(ctx, analysis->settings, key, "Analysis")) return true;
  if (!agree(ctx, plan_matching(ctx, &matching))) return false;
  const int64_t *needs = choose_sites(ctx, &matching);
  add_rows(ctx, analysis, matching.matched);
  struct predictor *predictor = new_predictor(ctx, analysis);
  for (int64_t step = 1; step <= matching.times.count; step++) { /* the analysed time last */
    int64_t time = (matching.analysed + step) % matching.times.count;
    if (!needs[time] && time != matching.analysed) continue;
    if (!read_time(ctx, &matching, time)) return false;
    add_predictions(ctx, &matching, predictor, time);
  }
  free_predictor(predictor);
  release(matching.matched);
  return true;
}
