/* The points of one piece's filter. They go piece by piece, set by set, layer by layer and cell by cell. After those
 * come the sites whose predictions the analysed state cannot give, since analysing their rows gives these instead. */
#ifndef KAIROS_UPDATE_POINTS_H
#define KAIROS_UPDATE_POINTS_H

#include "select/select.h"

struct points {
  int64_t count, on_grids;
  int64_t *firsts; /* by set: where the piece's own points begin */
  double *coordinates;
  double *inflation; /* NULL unless an earlier cycle has learnt it */
};

/* `sites` are those that become points. */
struct points list_points(struct context *ctx, const struct description *description, const struct forecast *forecast,
                          int64_t piece, struct records sites);
void release_points(const struct points *points);

/* The number of a set's point among those of the rank that holds it, if its filter has the points of all pieces. */
int64_t number_in_share(const struct description *description, const struct division *division, int rank, int64_t set,
                        int64_t layer, int64_t cell);

#endif
