/* Chooses the record that was observed, or else the latest. */
#include "describe/records.h"

#include <math.h>
#include <stdlib.h>

#include "describe/analysed_time.h"
#include "state/files/times.h"
#include "support/ranks.h"

enum { MOST_RECORDS = 100000 };

struct record {
  double time;
  int64_t index; /* in the file */
};

static int compare_records(const void *first, const void *second) {
  const struct record *a = first;
  const struct record *b = second;
  if (a->time != b->time) return a->time < b->time ? -1 : 1;
  return a->index < b->index ? -1 : 1;
}

static int64_t record_count(const struct variable *variable) {
  const struct storage *storage = variable->storage;
  return storage->time < 0 ? 1 : (int64_t)storage->array->lengths[storage->time];
}

/* Finds an analysed variable with several records, or NULL. One index must serve all that have a time dimension. */
static bool find_variable_with_records(struct context *ctx, const struct ensemble *ensemble,
                                       const struct variable **found) {
  *found = NULL;
  for (int64_t v = 0; v < ensemble->analysed_count && !*found; v++)
    if (record_count(ensemble->variables[v]) > 1) *found = ensemble->variables[v];
  if (!*found) return true;

  for (int64_t v = 0; v < ensemble->analysed_count; v++) {
    const struct variable *other = ensemble->variables[v];
    if (other->storage->time >= 0 && record_count(other) != record_count(*found))
      return fail(ctx, "%s has %lld times, but %s has %lld; choose one with Ensemble/Time Index", (*found)->name,
                  (long long)record_count(*found), other->name, (long long)record_count(other));
  }
  return record_count(*found) <= MOST_RECORDS ||
         fail(ctx, "%s has more than %d times; choose one with Ensemble/Time Index", (*found)->name, MOST_RECORDS);
}

/* In the order of their times. Those that state none come first, in the file's order. */
static bool list_records(struct context *ctx, const struct ensemble *ensemble, const struct variable *variable,
                         struct record *records, bool *are_dated) {
  *are_dated = true;
  for (int64_t r = 0; r < record_count(variable); r++) {
    struct valid_time time;
    if (!find_valid_time(ctx, ensemble, variable, 0, (size_t)r, &time)) return false;
    records[r] = (struct record){isnan(time.value) ? -INFINITY : time.value, r};
    *are_dated &= time.dated && !isnan(time.value);
  }
  qsort(records, record_count(variable), sizeof *records, compare_records);
  return true;
}

/* Of two that are as near, it is the later. */
static int64_t nearest_record(const struct record *records, int64_t count, double time) {
  int64_t low = 0;
  int64_t high = count - 1;
  while (low < high) {
    int64_t middle = (low + high) / 2;
    if (time < (records[middle].time + records[middle + 1].time) / 2)
      high = middle;
    else
      low = middle + 1;
  }
  return low;
}

/* Each observation that could be used votes for the nearest record. Returns the votes of all ranks. */
static int64_t *count_votes(struct context *ctx, const struct table *table, const struct record *records,
                            int64_t count) {
  const struct observations_config *config = &table->config->observations;
  int64_t *votes = allocate(ctx, count, sizeof *votes);
  for (int64_t i = 0; i < table->count; i++) {
    const struct observation *observation = &table->observations[i];
    double time = observation->numbers[OBS_TIME];
    if (observation->flag || isnan(time)) continue;
    int64_t nearest = nearest_record(records, count, time);
    double analysed = records[nearest].time;
    if (config->has_window)
      votes[nearest] += time > window_end(config, 0, analysed) && time <= window_end(config, 1, analysed);
    else
      votes[nearest] += fabs(time - analysed) <= DEFAULT_HALF_WINDOW;
  }
  sum_over_ranks(ctx, votes, count);
  return votes;
}

/* The median vote wins. A window often ends at the analysed time, though, which gives the last record only about half
 * the votes. So that one wins with a third of them, where the median is the one before. */
static int64_t winner_of(const int64_t *votes, int64_t count) {
  int64_t total = 0;
  for (int64_t r = 0; r < count; r++) total += votes[r];

  int64_t last = count - 1;
  int64_t median = 0;
  for (int64_t so_far = votes[0]; median < last && 2 * so_far <= total; so_far += votes[median]) median++;
  return median == last - 1 && 3 * votes[last] >= total ? last : median;
}

bool choose_record(struct context *ctx, const struct table *table, struct ensemble *ensemble, int64_t *record) {
  const struct variable *variable;
  *record = -1;
  if (!isnan(ensemble->source.time_index)) return true;
  if (!find_variable_with_records(ctx, ensemble, &variable)) return false;
  if (!variable) return true;

  int64_t count = record_count(variable);
  struct record *records = allocate(ctx, count, sizeof *records);
  bool are_dated;
  if (!agree(ctx, list_records(ctx, ensemble, variable, records, &are_dated))) return false;

  int64_t chosen = are_dated ? winner_of(count_votes(ctx, table, records, count), count) : count - 1;
  *record = records[chosen].index;
  if (*record == count - 1) return true; /* That is how the ensemble was opened. */
  ensemble->source.time_index = (double)*record;
  return agree(ctx, open_ensemble(ctx, ensemble));
}
