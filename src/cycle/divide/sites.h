/* The usable observations, each on the rank that holds the cells around it, so that little else has to move. */
#ifndef KAIROS_DIVIDE_SITES_H
#define KAIROS_DIVIDE_SITES_H

#include "match/records.h"
#include "state/values/division.h"

/* The numbers in the observations' own columns. There are none unless a formula reads some. */
struct site_metadata {
  int64_t columns;
  double *numbers; /* [site][column] */
};

static inline const double *metadata_of_site(struct site_metadata metadata, int64_t site) {
  return metadata.numbers ? metadata.numbers + site * metadata.columns : NULL;
}

struct sites {
  struct records placed; /* piece by piece, and within each roughly in the order of the cells */
  int64_t *piece_starts; /* each piece's first, and then their end */
  struct site_metadata metadata;
  double *own_predictions; /* [row][member], of those whose files bring them */
  struct records left_out; /* the flagged ones that this rank has read */
};

/* Collective. `own_predictions` are the rows to which the records point. */
struct sites send_observations(struct context *ctx, const struct description *description,
                               const struct division *division, struct records records, const double *own_predictions);

/* The piece of this rank's share that a site belongs to. */
int64_t piece_of_site(const struct description *description, const struct division *division,
                      const struct observation *site);

#endif
