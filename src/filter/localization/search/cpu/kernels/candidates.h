/* A tile's candidates are the sites that may be near some of its points. They are held a part at a time, with an array
 * for each property, so that a point is compared with a vector of them at once. */
#ifndef KAIROS_CANDIDATES_H
#define KAIROS_CANDIDATES_H

#include "core/simd.h"
#include "localization/search/cpu/job.h"

enum {
  MOST_CANDIDATES = 384, /* This many stay in the first-level cache. */
  CANDIDATE_ROOM = MOST_CANDIDATES + KAIROS_LEAF_SITES + LANES
};

typedef struct {
  _Alignas(64) double position[4][CANDIDATE_ROOM];
  double column[CANDIDATE_ROOM];
  /* These are set only if the types of observation differ in their reach. */
  double cutoff[CANDIDATE_ROOM], chord_squared[CANDIDATE_ROOM], vertical_cutoff[CANDIDATE_ROOM];
  int count;
} candidates;

/* Returns the number of candidates within reach of a point. */
#define count_near ISA_NAME(count_near)
int count_near(const kairos_search_job *job, const candidates *sites, int64_t point);

/* Writes their columns and weights, and returns that number. */
#define weigh_near ISA_NAME(weigh_near)
int weigh_near(const kairos_search_job *job, const candidates *sites, int64_t point, int32_t *columns, double *weights);

#endif
