/* The sites that may be near some of a tile's points, a part at a time; and what one point makes of them. */
#ifndef KAIROS_CANDIDATES_H
#define KAIROS_CANDIDATES_H

#include "core/simd.h"
#include "localization/search/cpu/job.h"

enum {
  MOST_CANDIDATES = 384, /* they stay in the first-level cache */
  CANDIDATE_ROOM = MOST_CANDIDATES + KAIROS_LEAF_SITES + LANES
};

typedef struct {
  _Alignas(64) double position[4][CANDIDATE_ROOM];
  double column[CANDIDATE_ROOM];
  /* Unless all types are alike: */
  double cutoff[CANDIDATE_ROOM], chord_squared[CANDIDATE_ROOM], vertical_cutoff[CANDIDATE_ROOM];
  int count;
} candidates;

/* The number of candidates within reach of a point. */
#define count_near ISA_NAME(count_near)
int count_near(const kairos_search_job *job, const candidates *sites, int64_t point);

/* Writes their columns and weights, and returns that number. */
#define weigh_near ISA_NAME(weigh_near)
int weigh_near(const kairos_search_job *job, const candidates *sites, int64_t point, int32_t *columns, double *weights);

#endif
