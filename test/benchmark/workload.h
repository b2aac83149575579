/* A synthetic problem on a square grid. All of it is a function of the grid's cell, so a rank makes its own share and
 * can work out the reference at any point without the others. */
#ifndef KAIROS_BENCHMARK_WORKLOAD_H
#define KAIROS_BENCHMARK_WORKLOAD_H

#include <stdint.h>

/* Doubles, so that one table sets them all. */
typedef struct {
  double side, members, dofs;
  double observations; /* within a cutoff of a point, on average */
  double cutoff;       /* in cells */
  double observed;     /* the share of the grid's rows that has observations */
  double periodic, sphere, single;
  double gridded; /* the sites are grid points, not anywhere in their cells */
  double statics; /* the number of static members; with any, the analysis is a hybrid */
} shape;

typedef struct {
  shape shape;
  int side, members, statics, dofs;
  double cutoff;      /* in the coordinates' units */
  double *waves;      /* per member, wave and axis: a factor for each index */
  int x0, x1, y0, y1; /* this rank's cells; y is the faster index */
  int cycle;          /* the sites are a function of this too */
  int64_t points, observations;
  double *coordinates, *sites, *values, *variances;
  double *predicted; /* [members + statics][observations] */
  void *ensemble;    /* [members + statics][points][dofs] */
} workload;

static const double workload_inflation = 1.05;
static const double workload_static_weight = 0.25;

workload workload_create(shape given, int rank, int ranks);
void workload_move_sites(workload *w, int cycle);
/* Fills the first `count` members; the static ones follow the ensemble's own. */
void workload_fill_members(const workload *w, int count);
/* The greatest difference from an SVD-based analysis at some of this rank's points; the spread is about 1. */
double workload_error(const workload *w, int samples);
void workload_destroy(workload *w);

#endif
