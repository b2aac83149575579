/* Lorenz-96 twin experiments: the model, and its division among ranks.
 *
 * The model is too small to divide, so every rank forecasts all of it from the same random numbers. Each rank analyses
 * its own share of the ring. */
#ifndef LORENZ96_MODEL_H
#define LORENZ96_MODEL_H

#include "../twin_support.h"

#define SIX_HOURS 0.05

enum { VARIABLES = 40, MOST_MEMBERS = 24 };

typedef struct {
  int members;
  double states[MOST_MEMBERS][VARIABLES];
} ensemble;

typedef struct {
  uint64_t random;
  double truth[VARIABLES];
  ensemble estimate;
} experiment;

typedef struct {
  int first, count;
} share;

/* Draws the truth and the members from N((1, 0, …, 0), 0.001 I). */
experiment start_experiment(int members, uint64_t seed);

void ring_tendency(const double *x, double forcing, double *result);

/* By six hours: some states that lie one after the other, or the truth and the members. */
void advance(int count, double *states);
void forecast(experiment *twin);

/* Observes the whole truth, with errors of variance 1. */
void observe(experiment *twin, double values[VARIABLES]);

/* The RMS, over the ring, of the mean's error and of the members' standard deviation. */
double error_of(const ensemble *estimate, const double truth[VARIABLES]);
double spread_of(const ensemble *estimate);

share own_share(void);

/* A filter on this rank's share, with its variables for sites, `times` times over. */
kairos_filter *create_filter(const char *parameters, int times);

/* Gives a filter on one rank the whole ring, with a site at each point. */
void place_on_ring(kairos_filter *filter, int dofs);

/* Gives every rank the shares that the others have analysed. */
void gather_shares(ensemble *estimate);

#endif
