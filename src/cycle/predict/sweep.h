/* Going through the sites a piece at a time, with the columns around them in a window. */
#ifndef KAIROS_PREDICT_SWEEP_H
#define KAIROS_PREDICT_SWEEP_H

#include "divide/sites.h"
#include "state/values/window.h"

struct sweep {
  const struct division *division;
  const struct sites *sites;
  struct window *window;
  int threads;
  int64_t batch; /* the most sites in one call of `work` */

  /* Asks the window for the columns that one site needs. */
  void (*want)(struct context *ctx, void *owner, int64_t site);
  /* Several threads call this at once, for different sites. */
  void (*work)(void *owner, int64_t first, int64_t count, int thread);
  void *owner;
};

/* Collective. */
void sweep_sites(struct context *ctx, const struct sweep *sweep);

#endif
