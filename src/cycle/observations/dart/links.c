/* Rank 0 follows the list of an obs_seq file, and tells the other ranks which of their observations are on it. */
#include "observations/dart/links.h"

#include <string.h>

#include "support/ranks.h"

/* Marks the observations on the list. Returns whether it is sound: each links back to the one before it, so that there
 * is no loop, and it ends where the header says. */
static bool follow_links(const struct link_pair *links, int64_t count, const double ends[ENDS], bool *listed) {
  int64_t previous = -1;
  int64_t number = link_number(ends[FIRST_END]);
  while (number >= 1 && number <= count && links[number - 1].previous == previous) {
    listed[number - 1] = true;
    previous = number;
    number = links[number - 1].next;
  }
  return number == -1 && previous >= 1 && (double)previous == ends[LAST_END];
}

void flag_deleted(struct context *ctx, struct table *table, const struct link_pair *links, const double ends[ENDS]) {
  int *sent = allocate(ctx, ctx->ranks, sizeof *sent);
  sent[0] = (int)(table->count - table->first_observation);
  struct routes routes = plan_routes(ctx, sent);
  struct link_pair *all = exchange(ctx, routes, links, sizeof *links);

  bool *listed = allocate(ctx, routes.received_count, sizeof *listed);
  if (!follow_links(all, routes.received_count, ends, listed)) memset(listed, true, routes.received_count);

  bool *own = exchange(ctx, reversed(routes), listed, sizeof *listed);
  for (int64_t i = table->first_observation; i < table->count; i++)
    if (!own[i - table->first_observation]) table->observations[i].flag = FLAG_QC;
  release(own);
  release(listed);
  release(all);
}
