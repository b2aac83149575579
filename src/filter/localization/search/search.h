/* The one interface of the searches: points and sites in, rows of Q out. Plain C, free of MPI, Tpetra and Kokkos.
 *
 * The sites go into a tree of boxes. A tile of points takes its candidates from the tree once, and sorts them by ID;
 * each of its points then only sifts them. A row holds the sites that are nearer than both cutoffs, in ascending ID.
 */
#ifndef KAIROS_SEARCH_H
#define KAIROS_SEARCH_H

#include <stddef.h>

#include "core/isa.h"
#include "core/kairos_enums.h"
#include "localization/search/tiles.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
  int64_t count;
  const kairos_site *sites; /* in ascending ID */
  int32_t types;
  const kairos_reach *reaches; /* [types] */
  const int32_t *groups;       /* [types] of a like reach, below 8; the tree keeps them apart */
  kairos_curve curve;
} kairos_sites;

KAIROS_INLINE uint64_t kairos_site_key(const kairos_sites *sites, int64_t k) {
  return kairos_key(&sites->curve, sites->sites[k].position, sites->groups[sites->sites[k].type], k);
}

/* The rows of consecutive points, to be filled. The arrays are in the memory that the search was made for. */
typedef struct {
  int64_t first, end;
  int64_t first_tile, end_tile; /* these hold the points, and perhaps others */
  const size_t *offsets;        /* [end − first + 1] */
  int32_t *columns;
  double *weights;
} kairos_row_request;

typedef struct {
  kairos_status status;
  const char *cause; /* unless all is well; it lasts until the search's next call */
} kairos_search_result;

/* The calls come in this order, and each may be repeated. What the first two are given is in host memory. */
typedef struct kairos_search kairos_search;
struct kairos_search {
  /* The points' arrays must last as long as the search. */
  kairos_search_result (*set_points)(kairos_search *search, const kairos_geometry *geometry,
                                     const kairos_points *points);
  /* Gives the length of each point's row. The sites' arrays must last until they are replaced. */
  kairos_search_result (*set_sites)(kairos_search *search, const kairos_sites *sites, int threads, int32_t *lengths);
  /* Gets the workspace of `fill`. */
  kairos_search_result (*reserve)(kairos_search *search, int threads);
  /* Allocates nothing, and returns when the rows are written. */
  kairos_search_result (*fill)(kairos_search *search, const kairos_row_request *request);
  void (*destroy)(kairos_search *search);
};

/* These return NULL when memory runs out. The GPU's, in builds with CUDA only, uses the current device. */
kairos_search *kairos_search_cpu(kairos_isa isa);
kairos_search *kairos_search_gpu(void);

#ifdef __cplusplus
}
#endif

#endif
