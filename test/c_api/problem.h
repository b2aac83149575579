/* Small problems that every rank holds whole, their dense analysis, and the way to hand each rank's share to Kairos. */
#ifndef KAIROS_TEST_PROBLEM_H
#define KAIROS_TEST_PROBLEM_H

#include <kairos.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "support/check.h"

#define OK(call) CHECK((call) == KAIROS_OK, "%s", kairos_last_error())
/* The call must fail with this status and these words, alike on every rank. */
#define REFUSED(call, status, words) check_refusal(call, status, words, __FILE__, __LINE__)
void check_refusal(kairos_status given, kairos_status status, const char *words, const char *file, int line);

#define PLANE "Localization: {Geometry: Cartesian, Cutoff: 3}\n"
#define GLOBAL "Localization: {Taper: None}\n"

extern int rank, ranks;

/* Memory that lasts until the end of the test case. */
double *numbers(int64_t count);
int64_t *indices(int64_t count);
double *copy_of(const double *values, int64_t count);

typedef enum { EVEN, UNEVEN /* with empty ranks */, CROWDED /* nine tenths of the observations on one */ } layout;
typedef struct {
  int64_t first, count;
} share;

typedef struct {
  int points, dofs, rows, members, observations, axes;
  double *coordinates, *sites;  /* [count][axes], in the unit cube times 10 */
  double *ensemble, *predicted; /* [members][rows], [members][observations] */
  double *values, *variances;
  share my_points, my_observations;
  int is_alone;
} problem;

problem make_problem(int points, int dofs, int members, int observations, int axes, uint64_t seed);
void divide(problem *p, layout how);
/* The same problem, for each rank to analyse whole. */
problem alone(const problem *p);
/* Moves each observation to a point of its own, while there are any, and has it observe that point's first dof. */
void observe_points(problem *p);

/* A filter from YAML and the command line's settings, with the problem's points and sites. */
kairos_filter *filter_for(const problem *p, const char *yaml);
kairos_parameters *parameters_from(const char *yaml);
/* This rank's share of ensemble[members][rows], as one field. */
kairos_fields *state_of(const problem *p, double *ensemble);
kairos_status analyze_in(kairos_filter *filter, const problem *p, double *ensemble);
/* Gives every rank all ranks' shares of array[count][width × total]. */
void gather(double *array, int count, int width, int64_t total, share mine);
/* The whole analysis, which must succeed. */
double *analysis_by(kairos_filter *filter, const problem *p);
double *analysis_with(const problem *p, const char *yaml);

typedef struct {
  const double *q;                         /* [points][observations]; NULL for all ones */
  double inflation, rtpp, rtps, posterior; /* 0 stands for 1 in the first and the last */
  const double *inflations;                /* per point, in place of `inflation` */
  int spares_unobserved;
  double *signal; /* out, per point; or NULL */
} expectation;

double *dense_analysis(const problem *p, expectation how);
double gaspari_cohn(double distance, double cutoff);
double plane_distance(const problem *p, int point, int observation, int axes);
double *plane_weights(const problem *p, double cutoff);
/* The mean and the variance of count values that are stride apart. */
double mean_of(const double *values, int count, int64_t stride);
double variance_of(const double *values, int count, int64_t stride);

/* The greatest difference; NaN matches only NaN. The problems' spread is about 1. */
double difference(const double *a, const double *b, int64_t count);
#define AGREE(p, a, b)                                                      \
  do {                                                                      \
    const double gap = difference(a, b, (int64_t)(p)->members * (p)->rows); \
    CHECK(gap < 1e-12, "differs by %g", gap);                               \
  } while (0)
int same_bits(const problem *p, const double *a, const double *b);

/* Whether the command line leaves the default solver, whose bits do not depend on the partition. */
int uses_rational(void);
/* Two results of different partitions. */
#define ALIKE(a, b, count) \
  CHECK(difference(a, b, count) <= (uses_rational() ? 0 : 1e-11), "differs by %g", difference(a, b, count))

typedef struct {
  const char *name;
  void (*run)(void);
} test_case;
#define CASE(function) \
  { #function, function }
extern const test_case analysis_cases[], localization_cases[], fault_cases[], misuse_cases[], observation_cases[],
    ensemble_cases[], mesh_cases[], storage_cases[], cycle_cases[], weighting_cases[], spacing_cases[], gain_cases[],
    transform_cases[], tuning_cases[], impact_cases[], robust_cases[], settings_cases[], piece_cases[],
    precision_cases[], combination_cases[];

/* Takes the command line's KEY=VALUE settings. */
void use_settings(int count, char **given);
void free_case_memory(void);

#endif
