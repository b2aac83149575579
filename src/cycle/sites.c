/* Moves each usable observation to the rank that holds the cells around it, so that little else has to move. */
#include <stdlib.h>
#include <string.h>

#include "analysis.h"
#include "grid/stencil.h"
#include "support/ranks.h"

const struct state *state_of(const struct analysis *analysis, const struct observation *observation) {
  const struct observable *observable = kind_of(analysis, observation)->observable;
  return observable && observable->state ? observable->state : analysis->states;
}

/* A destination is a rank and one of the stretches of its cells. Observations that arrive in the order of the cells
 * are interpolated from the cache. */
static int stretches_per_rank(struct context *ctx) { return (1 << 16) / ctx->ranks + 1; }

static int destination_of(struct context *ctx, const struct analysis *analysis, struct observation *observation) {
  const struct grid *grid = state_of(analysis, observation)->variable->grid;
  double position[2];
  meeting_place(analysis, observation, position);
  int64_t cell = observation->cell = (int32_t)nearby_cell(grid, position);
  int owner = owner_of(ctx, grid, cell), stretches = stretches_per_rank(ctx);
  const int64_t *starts = grid->starts + owner;
  return owner * stretches + (int)((cell - starts[0]) * stretches / (starts[1] - starts[0]));
}

/* Frees the items, and returns those that arrive: by sender, then by stretch, then in order. One whose destination is
 * negative is not sent. */
static void *deliver(struct context *ctx, void *items, size_t size, const int *destinations, int64_t *count) {
  int *sent = allocate(ctx, ctx->ranks, sizeof *sent);
  int stretches = stretches_per_rank(ctx), all = stretches * ctx->ranks, *next = allocate(ctx, all + 1, sizeof *next);
  for (int64_t i = 0; i < *count; i++) {
    if (destinations[i] < 0) continue;
    sent[destinations[i] / stretches]++;
    next[destinations[i] + 1]++;
  }
  for (int d = 0; d < all; d++) next[d + 1] += next[d];
  char *sorted = allocate(ctx, next[all], size);
  for (int64_t i = 0; i < *count; i++)
    if (destinations[i] >= 0) memcpy(sorted + next[destinations[i]]++ * size, (const char *)items + i * size, size);
  release(next), release(items);
  struct routes routes = plan_routes(ctx, sent);
  *count = routes.received_count;
  if (ctx->ranks == 1) return sorted;
  void *arrived = exchange(ctx, routes, sorted, size);
  release(sorted);
  return arrived;
}

void send_observations(struct context *ctx, struct analysis *analysis) {
  struct table *table = &analysis->table;
  struct sites *sites = &analysis->sites;
  struct observation *flagged = NULL;
  int64_t flagged_count = 0;
  int *destinations = allocate(ctx, table->count, sizeof(int)),
      *row_destinations = allocate(ctx, table->prediction_count, sizeof(int));
  for (int64_t i = 0; i < table->count; i++) {
    struct observation *observation = &table->observations[i];
    bool brings = kind_of(analysis, observation)->has_predictions;
    destinations[i] = observation->flag ? -1 : destination_of(ctx, analysis, observation);
    if (observation->row >= 0) row_destinations[observation->row] = brings ? destinations[i] : -1;
    if (!brings || observation->flag) observation->row = -1;
    if (!observation->flag) continue;
    flagged = make_room(ctx, flagged, flagged_count, sizeof *flagged);
    flagged[flagged_count++] = *observation;
  }
  *sites = (struct sites){table->count, .prediction_count = table->prediction_count};
  sites->observations = deliver(ctx, table->observations, sizeof *flagged, destinations, &sites->count);
  sites->predictions =
      deliver(ctx, table->predictions, table->members * sizeof(double), row_destinations, &sites->prediction_count);
  sites->held = sites->count;
  for (int32_t i = 0, row = 0; i < sites->count; i++)
    if (sites->observations[i].row >= 0) sites->observations[i].row = row++;
  table->observations = flagged, table->count = flagged_count;
  table->predictions = NULL, table->prediction_count = 0;
  release(destinations), release(row_destinations);
}

void add_rows(struct context *ctx, struct analysis *analysis, const bool *wanted) {
  struct sites *sites = &analysis->sites;
  int64_t members = analysis->ensemble.members, count = 0;
  for (int64_t i = 0; i < sites->count; i++) count += wanted[i] || sites->observations[i].row >= 0;
  if (count == sites->prediction_count) return;
  double *rows = allocate(ctx, count * members, sizeof *rows);
  for (int32_t i = 0, row = 0; i < sites->count; i++) {
    struct observation *site = &sites->observations[i];
    if (site->row >= 0) memcpy(rows + row * members, sites->predictions + site->row * members, members * sizeof *rows);
    if (site->row >= 0 || wanted[i]) site->row = row++;
  }
  release(sites->predictions);
  sites->predictions = rows, sites->prediction_count = count;
}

void set_aside(struct analysis *analysis) {
  struct sites *sites = &analysis->sites;
  int64_t members = analysis->ensemble.members, kept = 0;
  sites->prediction_count = 0;
  for (int64_t i = 0; i < sites->count; i++) {
    struct observation site = sites->observations[i];
    if (site.flag) {
      sites->observations[i].row = -1;
      continue;
    }
    if (site.row >= 0) {
      memmove(sites->predictions + sites->prediction_count * members, sites->predictions + site.row * members,
              members * sizeof(double));
      site.row = (int32_t)sites->prediction_count++;
    }
    sites->observations[i] = sites->observations[kept];
    sites->observations[kept++] = site;
  }
  sites->count = kept;
}
