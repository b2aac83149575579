#include "outcomes.h"

#include <math.h>

enum { PIECE_BYTES = 1 << 23, DIGIT_BITS = 11 };

/* A radix sort. */
static uint64_t *order_by_id(struct context *ctx, const struct analysis *analysis) {
  int64_t count = held_count(analysis);
  uint64_t *order = allocate(ctx, count, sizeof *order), *other = allocate(ctx, count, sizeof *other), *swapped;
  for (int64_t i = 0; i < count; i++) order[i] = (uint64_t)held_observation(analysis, i)->id << 32 | i;
  for (int shift = 0; analysis->table.total >> shift; shift += DIGIT_BITS) {
    enum { DIGITS = 1 << DIGIT_BITS };
    int64_t next[DIGITS + 1] = {0};
    for (int64_t i = 0; i < count; i++) next[(order[i] >> 32 >> shift) % DIGITS + 1]++;
    for (int d = 0; d < DIGITS; d++) next[d + 1] += next[d];
    for (int64_t i = 0; i < count; i++) other[next[(order[i] >> 32 >> shift) % DIGITS]++] = order[i];
    swapped = order, order = other, other = swapped;
  }
  release(other);
  return order;
}

bool open_outcomes(struct context *ctx, const struct analysis *analysis, bool with_members, struct outcomes *outcomes) {
  *outcomes = (struct outcomes){
      analysis, .size = sizeof(struct outcome) + (with_members ? 2 * analysis->ensemble.members : 0) * sizeof(double)};
  outcomes->most = smaller(analysis->table.total, PIECE_BYTES / (int64_t)outcomes->size) + 1;
  outcomes->items = allocate(ctx, outcomes->most, sizeof(struct outcome *));
  outcomes->own = allocate(ctx, outcomes->most, outcomes->size);
  outcomes->order = order_by_id(ctx, analysis);
  outcomes->figures = allocate(ctx, FIGURES * analysis->sites.count, sizeof(double));
  bool ok = true;
  for (int f = 0; ok && f < FIGURES; f++)
    ok = library_ok(
        ctx, kairos_get_observation_diagnostic(analysis->filter, f, outcomes->figures + f * analysis->sites.count));
  return agree(ctx, ok);
}

static void describe(const struct outcomes *outcomes, int64_t held, struct outcome *outcome) {
  const struct sites *sites = &outcomes->analysis->sites;
  int64_t members = (int64_t)((outcomes->size - sizeof *outcome) / sizeof(double) / 2);
  bool filtered = held < sites->count;
  outcome->observation = *held_observation(outcomes->analysis, held);
  for (int f = 0; f < FIGURES; f++) outcome->figures[f] = filtered ? outcomes->figures[f * sites->count + held] : NAN;
  outcome->impact = filtered && sites->impacts && !outcome->observation.flag ? sites->impacts[held] : NAN;
  for (int64_t m = 0; m < members; m++) {
    outcome->predictions[m] = filtered ? sites->forecasts[held * members + m] : NAN;
    outcome->predictions[members + m] = filtered ? sites->analyses[held * members + m] : NAN;
  }
}

void gather_outcomes(struct context *ctx, struct outcomes *outcomes, int64_t first, int64_t count) {
  int *sent = allocate(ctx, ctx->ranks, sizeof *sent);
  for (int64_t id; outcomes->next < held_count(outcomes->analysis) &&
                   (id = (int64_t)(outcomes->order[outcomes->next] >> 32)) < first + count;
       outcomes->next++)
    if (id >= first)
      describe(outcomes, (uint32_t)outcomes->order[outcomes->next],
               (void *)(outcomes->own + sent[0]++ * outcomes->size));
  struct routes routes = plan_routes(ctx, sent);
  release(outcomes->all);
  outcomes->all = exchange(ctx, routes, outcomes->own, outcomes->size);
  for (int64_t i = 0; i < routes.received_count; i++) {
    const struct outcome *outcome = (const void *)(outcomes->all + i * outcomes->size);
    outcomes->items[outcome->observation.id - first] = outcome;
  }
  release(sent), release(routes.received);
}

void close_outcomes(struct outcomes *outcomes) {
  release((void *)outcomes->items), release(outcomes->order), release(outcomes->figures);
  release(outcomes->own), release(outcomes->all);
}
