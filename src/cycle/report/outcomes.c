/* Sorts this rank's observations by their IDs, and sends their outcomes to rank 0. */
#include "report/outcomes.h"

#include <math.h>

#include "support/ranks.h"

enum { BATCH_BYTES = 1 << 22, ID_SHIFT = 32 };

/* A radix sort. */
static uint64_t *order_by_id(struct context *ctx, struct records held, int64_t total) {
  enum { DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS };
  uint64_t *order = allocate(ctx, held.count, sizeof *order);
  uint64_t *other = allocate(ctx, held.count, sizeof *other);
  for (int64_t i = 0; i < held.count; i++) order[i] = (uint64_t)held.items[i].id << ID_SHIFT | i;

  for (int shift = 0; total >> shift; shift += DIGIT_BITS) {
    int64_t next[DIGITS + 1] = {0};
    for (int64_t i = 0; i < held.count; i++) next[(order[i] >> ID_SHIFT >> shift) % DIGITS + 1]++;
    for (int d = 0; d < DIGITS; d++) next[d + 1] += next[d];
    for (int64_t i = 0; i < held.count; i++) other[next[(order[i] >> ID_SHIFT >> shift) % DIGITS]++] = order[i];
    uint64_t *sorted = other;
    other = order;
    order = sorted;
  }
  release(other);
  return order;
}

struct outcomes open_outcomes(struct context *ctx, const struct findings *findings, bool with_members) {
  struct outcomes outcomes = {findings, .members = with_members ? findings->description->ensemble->members : 0};
  outcomes.size = sizeof(struct outcome) + 2 * outcomes.members * sizeof(double);
  outcomes.most = smaller(findings->table->total, BATCH_BYTES / (int64_t)outcomes.size) + 1;
  outcomes.items = allocate(ctx, outcomes.most, sizeof(struct outcome *));
  outcomes.own = allocate(ctx, outcomes.most, outcomes.size);
  outcomes.order = order_by_id(ctx, findings->selection->held, findings->table->total);
  return outcomes;
}

static void fill_outcome(const struct outcomes *outcomes, int64_t index, struct outcome *outcome) {
  const struct observed *observed = &outcomes->findings->selection->observed;
  const struct analysis *analysis = outcomes->findings->analysis;
  bool is_selected = index < observed->sites.count;
  outcome->observation = outcomes->findings->selection->held.items[index];
  for (int f = 0; f < FIGURES; f++) outcome->figures[f] = is_selected ? analysis->figures[f][index] : NAN;
  outcome->impact = is_selected && analysis->impacts && !outcome->observation.flag ? analysis->impacts[index] : NAN;

  int64_t members = outcomes->members;
  for (int64_t m = 0; m < 2 * members; m++) outcome->predictions[m] = NAN;
  if (!is_selected || !members) return;
  int64_t size = sizeof(double);
  read_block(observed->rows, index * observed->columns * size, members * size, outcome->predictions);
  read_block(&analysis->rows, index * members * size, members * size, outcome->predictions + members);
}

void gather_outcomes(struct context *ctx, struct outcomes *outcomes, int64_t first, int64_t count) {
  int *sent = allocate(ctx, ctx->ranks, sizeof *sent);
  for (; outcomes->next < outcomes->findings->selection->held.count; outcomes->next++) {
    uint64_t entry = outcomes->order[outcomes->next];
    int64_t id = (int64_t)(entry >> ID_SHIFT);
    if (id >= first + count) break;
    if (id >= first) fill_outcome(outcomes, (uint32_t)entry, (void *)(outcomes->own + sent[0]++ * outcomes->size));
  }

  struct routes routes = plan_routes(ctx, sent);
  release(outcomes->all);
  outcomes->all = exchange(ctx, routes, outcomes->own, outcomes->size);
  for (int64_t i = 0; i < routes.received_count; i++) {
    const struct outcome *outcome = (const void *)(outcomes->all + i * outcomes->size);
    outcomes->items[outcome->observation.id - first] = outcome;
  }
  release(sent);
  release(routes.received);
}

void close_outcomes(struct outcomes *outcomes) {
  release((void *)outcomes->items);
  release(outcomes->order);
  release(outcomes->own);
  release(outcomes->all);
}
