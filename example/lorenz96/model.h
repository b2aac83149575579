/* Lorenz-96 twin experiments: the model, its random numbers, and its division among ranks.
 *
 * The model is too small to divide, so every rank forecasts all of it from the same random numbers. Each rank analyses
 * its own share of the ring. */
#ifndef LORENZ96_MODEL_H
#define LORENZ96_MODEL_H

#include <kairos.h>
#include <stdint.h>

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

/* Ends the program, with Kairos' message, unless all is well. */
void check(kairos_status status);

/* Reads `[SEED]` from the command line, or ends the program. */
uint64_t seed_from(int argc, char **argv);

/* Draws the truth and the members from N((1, 0, …, 0), 0.001 I). */
experiment start_experiment(int members, uint64_t seed);

/* Advances the truth and the members by 0.05, which stands for six hours of weather. */
void forecast(experiment *twin);

/* Observes the whole truth, with errors of variance 1. */
void observe(experiment *twin, double values[VARIABLES]);

/* The RMS, over the ring, of the mean's error and of the members' standard deviation. */
double error_of(const ensemble *estimate, const double truth[VARIABLES]);
double spread_of(const ensemble *estimate);

int is_root(void);
share own_share(void);

/* A filter on this rank's share, with its variables for sites, `times` times over. */
kairos_filter *create_filter(const char *parameters, int times);

/* Gives every rank the shares that the others have analysed. */
void gather_shares(ensemble *estimate);

#endif
