/* The analysis of the state, one piece after another, each by a fresh filter. */
#ifndef KAIROS_UPDATE_PIECES_H
#define KAIROS_UPDATE_PIECES_H

#include "select/select.h"

enum { POINT_MAPS = KAIROS_POINT_INFLATION + 1 };

/* Of one set of points. */
struct point_maps {
  const struct store *diagnostics[POINT_MAPS]; /* by kairos_point_diagnostic */
  const struct store *next_inflation;          /* NULL unless it adapts */
};

struct pieces_outcome {
  struct point_maps *maps; /* by set of points */
  double *impacts;         /* by selected observation; NULL unless they are wanted */

  /* [site][member]: the analysis' predictions of the selected observations that have a `row`, in their order. The block
   * is empty if they are not wanted, or cannot be had. */
  struct block site_rows;

  struct filter *last_filter; /* It has met all observations, as each has. The caller closes it. */
};

/* Collective: turns the forecast's stores into the analysis. */
bool analyse_pieces(struct context *ctx, const struct description *description, const struct forecast *forecast,
                    const struct selection *selection, struct pieces_outcome *outcome);

#endif
