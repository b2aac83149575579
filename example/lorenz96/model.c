#include "model.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static const double FORCING = 8, STEP = 0.05, PI = 3.14159265358979323846;

static _Noreturn void fail(const char *message) {
  fprintf(stderr, "%s\n", message);
  MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
  exit(EXIT_FAILURE);
}

void check(kairos_status status) {
  if (status != KAIROS_OK) fail(kairos_last_error());
}

uint64_t seed_from(int argc, char **argv) {
  if (argc == 1) return 1;
  char *end;
  const uint64_t seed = strtoull(argv[1], &end, 10);
  if (argc > 2 || end == argv[1] || *end) fail("the only argument is a seed, which is a whole number");
  return seed;
}

/* SplitMix64, in which neighbouring seeds give unrelated sequences. */
static double uniform(uint64_t *random) {
  uint64_t bits = *random += 0x9e3779b97f4a7c15U;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
  return ((double)((bits ^ (bits >> 31)) >> 12) + 0.5) * 0x1p-52;
}

static double normal(uint64_t *random) {
  const double radius = sqrt(-2 * log(uniform(random)));
  return radius * cos(2 * PI * uniform(random));
}

static void draw_state(uint64_t *random, double *x) {
  for (int i = 0; i < VARIABLES; i++) x[i] = (i == 0) + sqrt(0.001) * normal(random);
}

experiment start_experiment(int members, uint64_t seed) {
  experiment twin = {.random = seed, .estimate.members = members};
  draw_state(&twin.random, twin.truth);
  for (int j = 0; j < members; j++) draw_state(&twin.random, twin.estimate.states[j]);
  return twin;
}

/* The tendency at x + time × slope. */
static void tendency(const double *x, double time, const double *slope, double *result) {
  double padded[VARIABLES + 3], *y = padded + 2;
  for (int i = 0; i < VARIABLES; i++) y[i] = x[i] + time * slope[i];
  y[-2] = y[VARIABLES - 2];
  y[-1] = y[VARIABLES - 1];
  y[VARIABLES] = y[0];
  for (int i = 0; i < VARIABLES; i++) result[i] = (y[i + 1] - y[i - 2]) * y[i - 1] - y[i] + FORCING;
}

static void runge_kutta(double *x) {
  double k1[VARIABLES], k2[VARIABLES], k3[VARIABLES], k4[VARIABLES];
  tendency(x, 0, x, k1);
  tendency(x, STEP / 2, k1, k2);
  tendency(x, STEP / 2, k2, k3);
  tendency(x, STEP, k3, k4);
  for (int i = 0; i < VARIABLES; i++) x[i] += STEP / 6 * (k1[i] + 2 * k2[i] + 2 * k3[i] + k4[i]);
}

void forecast(experiment *twin) {
  runge_kutta(twin->truth);
  for (int j = 0; j < twin->estimate.members; j++) runge_kutta(twin->estimate.states[j]);
}

void observe(experiment *twin, double values[VARIABLES]) {
  for (int i = 0; i < VARIABLES; i++) values[i] = twin->truth[i] + normal(&twin->random);
}

static double mean_of(const ensemble *estimate, int i) {
  double sum = 0;
  for (int j = 0; j < estimate->members; j++) sum += estimate->states[j][i];
  return sum / estimate->members;
}

double error_of(const ensemble *estimate, const double truth[VARIABLES]) {
  double squares = 0;
  for (int i = 0; i < VARIABLES; i++) squares += pow(mean_of(estimate, i) - truth[i], 2);
  return sqrt(squares / VARIABLES);
}

double spread_of(const ensemble *estimate) {
  double squares = 0;
  for (int i = 0; i < VARIABLES; i++) {
    const double mean = mean_of(estimate, i);
    for (int j = 0; j < estimate->members; j++) squares += pow(estimate->states[j][i] - mean, 2);
  }
  return sqrt(squares / (VARIABLES * (estimate->members - 1)));
}

static int own_rank(void) {
  int rank;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return rank;
}

int is_root(void) { return own_rank() == 0; }

share own_share(void) {
  int ranks;
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const int first = VARIABLES * own_rank() / ranks, end = VARIABLES * (own_rank() + 1) / ranks;
  return (share){first, end - first};
}

kairos_filter *create_filter(const char *parameters, int times) {
  const share own = own_share();
  const int sites = own.count * times;
  double *coordinates = calloc((size_t)VARIABLES * times, sizeof *coordinates);
  if (!coordinates) fail("out of memory");
  for (int k = 0; k < sites; k++) coordinates[k] = own.first + k % own.count;

  kairos_filter *filter = NULL;
  check(kairos_create(MPI_COMM_WORLD, parameters, &filter));
  check(kairos_set_points(filter, own.count, /* dofs_per_point = */ 1, /* axes = */ 1, coordinates));
  check(kairos_set_observation_sites(filter, sites, coordinates));
  free(coordinates);
  return filter;
}

void gather_shares(ensemble *estimate) {
  const share own = own_share();
  double mine[MOST_MEMBERS][VARIABLES] = {{0}};
  for (int j = 0; j < estimate->members; j++) {
    for (int i = own.first; i < own.first + own.count; i++) mine[j][i] = estimate->states[j][i];
  }
  MPI_Allreduce(mine, estimate->states, estimate->members * VARIABLES, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}
