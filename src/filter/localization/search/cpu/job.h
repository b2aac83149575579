/* What the host's search hands to the kernels of one instruction set. */
#ifndef KAIROS_SEARCH_JOB_H
#define KAIROS_SEARCH_JOB_H

#include "localization/search/cpu/site_tree.h"

typedef struct {
  kairos_geometry geometry;
  kairos_points points;
  kairos_site_tree tree;
  const kairos_reach *reaches;
  double longest_chord; /* This is the longest of the types' own cutoffs. */
  int alike;            /* All types reach as far as the first. */
} kairos_search_job;

typedef struct {
  /* Writes the lengths of a tile's rows, and returns its number of candidates. */
  int64_t (*count_tile)(const kairos_search_job *job, int64_t tile, int32_t *lengths);
  /* `keys` has room for twice that number, and two more. */
  void (*fill_tile)(const kairos_search_job *job, int64_t tile, const kairos_row_request *request, uint64_t *keys);
} kairos_search_kernels;

extern const kairos_search_kernels kairos_portable_search, kairos_avx2_search, kairos_avx512_search;

#endif
