/* Adds sources and their observations to the table, and gives the observations their IDs. */
#include "observations/sources.h"

#include <math.h>
#include <string.h>

#include "observations/metadata.h"
#include "support/ranks.h"

/* So many observations are read between two chances to interrupt the run. */
enum { PROGRESS_INTERVAL = 1 << 18 };

struct source *begin_source(struct context *ctx, struct table *table, enum file_format format, const char *place_name) {
  struct source *source = allocate(ctx, 1, sizeof *source);
  int64_t file = table->paths.count - 1;
  *source = (struct source){.path = table->paths.items[file],
                            .format = format,
                            .place_name = place_name,
                            .number = table->source_count,
                            .file = file,
                            .first = table->total,
                            .channels = 1,
                            .geographic = true,
                            .axes = 2};
  table->sources = make_room(ctx, table->sources, table->source_count, sizeof(struct source *));
  table->sources[table->source_count++] = source;

  table->first_observation = table->count;
  table->first_kind = table->kind_count;
  table->kind_index = (struct name_index){0};
  return source;
}

void restart_source(struct table *table) {
  for (int64_t i = table->first_observation; i < table->count; i++)
    table->prediction_count -= table->observations[i].row >= 0;
  table->count = table->first_observation;
}

bool end_source(struct context *ctx, struct table *table, bool ok) {
  if (!agree(ctx, ok)) return false;

  struct source *source = table->sources[table->source_count - 1];
  int64_t own = table->count - table->first_observation;
  source->count = own;
  sum_over_ranks(ctx, &source->count, 1);
  table->total += source->count;
  if (table->total > MAX_OBSERVATIONS)
    return fail(ctx, "%s: there are more than the limit of %d observations", source->path, MAX_OBSERVATIONS);

  int64_t first_id = source->first + sum_before_rank(ctx, own);
  for (int64_t i = 0; i < own; i++) table->observations[table->first_observation + i].id = (int32_t)(first_id + i);
  if (table->metadata) note_metadata_shares(ctx, table, first_id);

  return ctx->ranks == 1 || join_kinds(ctx, table) || fail(ctx, "%s: %s", source->path, ctx->message);
}

bool expect_predictions(struct context *ctx, struct table *table, int64_t count) {
  if (count > MAX_PREDICTIONS)
    return fail(ctx, "it has predictions of more than the limit of %d members", MAX_PREDICTIONS);
  if (!table->members) table->members = count;
  return count == 0 || count == table->members ||
         fail(ctx, "it has predictions of %lld members, but the ensemble has %lld", (long long)count,
              (long long)table->members);
}

struct observation blank_observation(int64_t place, int32_t kind) {
  struct observation observation = {.place = place, .kind = kind};
  for (int q = 0; q < NUMBERS; q++) observation.numbers[q] = NAN;
  return observation;
}

/* Returns the row. */
static int32_t add_predictions(struct context *ctx, struct table *table, const double *predictions) {
  size_t bytes = table->members * sizeof *predictions;
  int64_t row = table->prediction_count;
  table->predictions = make_room(ctx, table->predictions, row, bytes);
  memcpy(table->predictions + row * table->members, predictions, bytes);
  table->prediction_count++;
  return (int32_t)row;
}

bool add_observation(struct context *ctx, struct table *table, const struct observation *observation,
                     const double *predictions) {
  if (table->count == MAX_OBSERVATIONS)
    return fail(ctx, "there are more than the limit of %d observations", MAX_OBSERVATIONS);

  table->observations = make_room(ctx, table->observations, table->count, sizeof *observation);
  struct observation *added = &table->observations[table->count++];
  *added = *observation;
  added->rank = -1;
  added->row = table->kinds[observation->kind].has_predictions ? add_predictions(ctx, table, predictions) : -1;
  if (table->metadata) add_metadata_row(ctx, table);

  if (table->count % PROGRESS_INTERVAL == 0) show_progress(ctx, 0, 0);
  return true;
}

double max_qc_of(const struct table *table, double otherwise) {
  return isnan(table->config->observations.max_qc) ? otherwise : table->config->observations.max_qc;
}
