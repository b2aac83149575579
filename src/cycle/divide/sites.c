/* Sends each usable observation to its rank, and sorts those that arrive. */
#include "divide/sites.h"

#include <string.h>

#include "divide/meeting.h"
#include "grid/stencil.h"
#include "support/ranks.h"

/* Sites that follow the order of the cells are interpolated from the cache. They are sorted into so many stretches. */
enum { STRETCHES = 1 << 16 };

static const struct grid *home_grid(const struct description *description, const struct observation *site) {
  return match_of(description, site)->home->variable->grid;
}

int64_t piece_of_site(const struct description *description, const struct division *division,
                      const struct observation *site) {
  struct cell_range share = cells_of_rank(division, home_grid(description, site), division->rank);
  return piece_of_cell(share, division->pieces, site->cell);
}

/* Observations with their own predictions. The rows are in the order of the records that point to them. */
struct bundle {
  struct records records;
  int64_t row_count;
  double *rows;
};

static void release_bundle(struct bundle bundle) {
  release(bundle.records.items);
  release(bundle.rows);
}

/* A stable counting sort. A record with a negative key is left out. */
static struct bundle sort_bundle(struct context *ctx, struct records records, const double *rows, int64_t members,
                                 const int32_t *keys, int32_t key_count) {
  int64_t *next = allocate(ctx, key_count + 1, sizeof *next);
  struct bundle sorted = {0};
  for (int64_t i = 0; i < records.count; i++) {
    if (keys[i] < 0) continue;
    next[keys[i] + 1]++;
    sorted.row_count += records.items[i].row >= 0;
  }
  for (int32_t key = 0; key < key_count; key++) next[key + 1] += next[key];

  sorted.records = (struct records){next[key_count], allocate(ctx, next[key_count], sizeof *records.items)};
  for (int64_t i = 0; i < records.count; i++)
    if (keys[i] >= 0) sorted.records.items[next[keys[i]]++] = records.items[i];
  release(next);

  sorted.rows = allocate(ctx, sorted.row_count * members, sizeof *rows);
  int32_t row = 0;
  for (int64_t i = 0; i < sorted.records.count; i++) {
    struct observation *observation = &sorted.records.items[i];
    if (observation->row < 0) continue;
    memcpy(sorted.rows + row * members, rows + observation->row * members, members * sizeof *rows);
    observation->row = row++;
  }
  return sorted;
}

static int32_t cell_of(const struct description *description, const struct observation *observation) {
  double position[2];
  meeting_place(description, observation, position);
  return (int32_t)nearby_cell(home_grid(description, observation), position);
}

static struct bundle exchange_bundle(struct context *ctx, struct bundle bundle, int64_t members, int *record_counts,
                                     int *row_counts) {
  struct routes of_records = plan_routes(ctx, record_counts);
  struct routes of_rows = plan_routes(ctx, row_counts);
  struct bundle arrived = {{of_records.received_count}, of_rows.received_count};
  arrived.records.items = exchange(ctx, of_records, bundle.records.items, sizeof(struct observation));
  arrived.rows = exchange(ctx, of_rows, bundle.rows, members * sizeof(double));
  release_bundle(bundle);

  int32_t row = 0;
  for (int64_t i = 0; i < arrived.records.count; i++)
    if (arrived.records.items[i].row >= 0) arrived.records.items[i].row = row++;
  return arrived;
}

static struct bundle deliver(struct context *ctx, const struct description *description,
                             const struct division *division, struct records records, const double *rows) {
  int64_t members = description->ensemble->members;
  int32_t *ranks = allocate(ctx, records.count, sizeof *ranks);
  int *record_counts = allocate(ctx, ctx->ranks, sizeof(int));
  int *row_counts = allocate(ctx, ctx->ranks, sizeof(int));
  for (int64_t i = 0; i < records.count; i++) {
    const struct observation *observation = &records.items[i];
    ranks[i] = -1;
    if (observation->flag) continue;
    ranks[i] = ctx->ranks == 1
                   ? 0
                   : rank_of_cell(division, home_grid(description, observation), cell_of(description, observation));
    record_counts[ranks[i]]++;
    row_counts[ranks[i]] += observation->row >= 0;
  }

  struct bundle sorted = sort_bundle(ctx, records, rows, members, ranks, ctx->ranks);
  release(ranks);
  return ctx->ranks == 1 ? sorted : exchange_bundle(ctx, sorted, members, record_counts, row_counts);
}

static struct records flagged_among(struct context *ctx, struct records records) {
  struct records flagged = {0};
  for (int64_t i = 0; i < records.count; i++) flagged.count += records.items[i].flag != 0;
  flagged.items = allocate(ctx, flagged.count, sizeof *flagged.items);
  int64_t count = 0;
  for (int64_t i = 0; i < records.count; i++) {
    if (!records.items[i].flag) continue;
    flagged.items[count] = records.items[i];
    flagged.items[count++].row = -1;
  }
  return flagged;
}

struct sites send_observations(struct context *ctx, const struct description *description,
                               const struct division *division, struct records records, const double *own_predictions) {
  struct sites sites = {.left_out = flagged_among(ctx, records)};
  struct bundle arrived = deliver(ctx, description, division, records, own_predictions);

  /* Each piece has a whole number of stretches. */
  int64_t stretches = (STRETCHES / division->pieces) * division->pieces;
  int32_t *keys = allocate(ctx, arrived.records.count, sizeof *keys);
  sites.piece_starts = allocate(ctx, division->pieces + 1, sizeof *sites.piece_starts);
  for (int64_t i = 0; i < arrived.records.count; i++) {
    struct observation *site = &arrived.records.items[i];
    site->cell = cell_of(description, site);
    keys[i] =
        (int32_t)piece_of_cell(cells_of_rank(division, home_grid(description, site), ctx->rank), stretches, site->cell);
    sites.piece_starts[piece_of_site(description, division, site) + 1]++;
  }
  for (int64_t piece = 0; piece < division->pieces; piece++) sites.piece_starts[piece + 1] += sites.piece_starts[piece];

  struct bundle sorted =
      sort_bundle(ctx, arrived.records, arrived.rows, description->ensemble->members, keys, (int32_t)stretches);
  release_bundle(arrived);
  release(keys);
  sites.placed = sorted.records;
  sites.own_predictions = sorted.rows;
  return sites;
}
