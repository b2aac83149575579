/* Moves each usable observation to the rank that holds the cells around it, so that little else has to move. */
#include <stdlib.h>
#include <string.h>

#include "command/analysis/analysis.h"
#include "command/grid/stencil.h"
#include "command/support/ranks.h"

const struct grid *grid_of(const struct analysis *analysis, const struct observation *observation) {
  return analysis->ensemble.variables[larger(0, kind_of(analysis, observation)->variable_index)]->grid;
}

/* One more than there are ranks: the last is the total. */
static int *offsets_of(const int *counts) {
  int *offsets = lasting(rank_count + 1, sizeof *offsets);
  for (int r = 0; r < rank_count; r++) offsets[r + 1] = offsets[r] + counts[r];
  return offsets;
}

static void *exchange(const void *items, size_t size, const int *sent, const int *received) {
  MPI_Datatype item;
  MPI_Type_contiguous((int)size, MPI_BYTE, &item);
  MPI_Type_commit(&item);
  const int *offsets = offsets_of(received);
  void *arrived = allocate(offsets[rank_count], size);
  MPI_Alltoallv(items, sent, offsets_of(sent), item, arrived, received, offsets, item, MPI_COMM_WORLD);
  MPI_Type_free(&item);
  return arrived;
}

struct delivery {
  int *sent, *received;
  int64_t *origins, count;
  void *items;
};

/* A destination is a rank and one of the stretches of its cells. Observations that arrive in the order of the cells
 * are interpolated from the cache. */
static int stretches_per_rank(void) { return (1 << 16) / rank_count + 1; }

static int destination_of(const struct analysis *analysis, const struct observation *observation) {
  const struct grid *grid = grid_of(analysis, observation);
  int64_t cell = nearby_cell(grid, observation->numbers);
  int owner = owner_of(grid, cell), stretches = stretches_per_rank();
  const int64_t *starts = grid->starts + owner;
  return owner * stretches + (int)((cell - starts[0]) * stretches / (starts[1] - starts[0]));
}

/* An item whose destination is negative stays behind. The others arrive by sender, then by stretch, then in order. */
static struct delivery deliver(const void *items, size_t size, const int *destinations, int64_t count) {
  struct delivery delivery = {.sent = lasting(rank_count, sizeof(int)), .received = lasting(rank_count, sizeof(int))};
  int stretches = stretches_per_rank(), all = stretches * rank_count, *next = allocate(all + 1, sizeof *next);
  for (int64_t i = 0; i < count; i++) {
    if (destinations[i] < 0) continue;
    delivery.sent[destinations[i] / stretches]++;
    next[destinations[i] + 1]++;
  }
  for (int d = 0; d < all; d++) next[d + 1] += next[d];
  MPI_Alltoall(delivery.sent, 1, MPI_INT, delivery.received, 1, MPI_INT, MPI_COMM_WORLD);

  char *sorted = allocate(next[all], size);
  delivery.origins = allocate(next[all], sizeof *delivery.origins);
  for (int64_t i = 0; i < count; i++) {
    if (destinations[i] < 0) continue;
    int64_t place = next[destinations[i]]++;
    memcpy(sorted + place * size, (const char *)items + i * size, size);
    delivery.origins[place] = i;
  }
  delivery.items = exchange(sorted, size, delivery.sent, delivery.received);
  delivery.count = offsets_of(delivery.received)[rank_count];
  free(next);
  free(sorted);
  return delivery;
}

void send_observations(struct analysis *analysis) {
  struct table *table = &analysis->table;
  int *destinations = allocate(table->count, sizeof(int)),
      *row_destinations = allocate(table->prediction_count, sizeof(int));
  for (int64_t i = 0, row = 0; i < table->count; i++) {
    const struct observation *observation = &table->observations[i];
    destinations[i] = observation->flag ? -1 : destination_of(analysis, observation);
    if (kind_of(analysis, observation)->source->has_predictions) row_destinations[row++] = destinations[i];
  }
  struct delivery sites = deliver(table->observations, sizeof(struct observation), destinations, table->count);
  struct delivery rows =
      deliver(table->predictions, table->members * sizeof(double), row_destinations, table->prediction_count);
  analysis->sites = (struct sites){.count = sites.count,
                                   .prediction_count = rows.count,
                                   .observations = sites.items,
                                   .predictions = rows.items,
                                   .sent = sites.sent,
                                   .received = sites.received,
                                   .origins = sites.origins};
  release(table->predictions);
  table->predictions = NULL;
  free(rows.origins);
  free(destinations);
  free(row_destinations);
}

double *return_to_table(const struct analysis *analysis, const double *values, double otherwise) {
  const struct sites *sites = &analysis->sites;
  double *returned = exchange(values, sizeof *values, sites->received, sites->sent);
  double *all = allocate(analysis->table.count, sizeof *all);
  for (int64_t i = 0; i < analysis->table.count; i++) all[i] = otherwise;
  for (int64_t i = 0, count = offsets_of(sites->sent)[rank_count]; i < count; i++) all[sites->origins[i]] = returned[i];
  free(returned);
  return all;
}

void free_sites(struct sites *sites) {
  free(sites->observations);
  free(sites->predictions);
  free(sites->ranks);
  free(sites->origins);
}
