/* A tracer that Lorenz-96's wind carries from one source, until a sink has used it up: lorenz96_tracer [SEED]
 *
 * Most of the ring has none, and only the wind is observed, poorly. The program fails unless the probit transform beats
 * clipping in error and in bias, each with its best inflation. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "model.h"

enum { MEMBERS = 20, SPIN_UP = 200, CYCLES = 2000, STEPS = 4, SUBSTEPS = 8 };
static const double SOURCE = 100, SINK = 3, DECAY = 0.25, SPEED = 3, WIND_ERROR = 4;

/* By upwind fluxes, for six hours. */
static void carry(const double *wind, double *tracer) {
  const double step = SIX_HOURS / SUBSTEPS;
  for (int substep = 0; substep < SUBSTEPS; substep++) {
    double flux[VARIABLES];
    for (int i = 0; i < VARIABLES; i++) flux[i] = SPEED * wind[i] * tracer[wind[i] > 0 ? i : (i + 1) % VARIABLES];
    for (int i = 0; i < VARIABLES; i++) {
      const double net = flux[(i + VARIABLES - 1) % VARIABLES] - flux[i] + (i == 0 ? SOURCE : 0);
      tracer[i] = fmax(0, tracer[i] + step * (net - DECAY * tracer[i] - SINK));
    }
  }
}

typedef struct {
  double error, bias, zeros;
} score;

static void assimilate(kairos_filter *filter, experiment *twin, const kairos_fields *fields) {
  double values[VARIABLES], variances[VARIABLES];
  for (int i = 0; i < VARIABLES; i++)
    values[i] = twin->truth[i] + WIND_ERROR * normal(&twin->random), variances[i] = WIND_ERROR * WIND_ERROR;
  check(kairos_analyze_fields(filter, MEMBERS, fields, *twin->estimate.states, VARIABLES, values, variances));
}

static score run(uint64_t seed, const char *transform, double inflation) {
  kairos_filter *filter = lone_filter(
      "Localization: {Geometry: Cartesian, Periods: [40], Cutoff: 15}\n"
      "Inflation: {Multiplicative: %g}\n"
      "Variables: {tracer: {Lower Bound: 0, Transform: %s}}\n",
      inflation, transform);
  place_on_ring(filter, 2);
  experiment twin = start_experiment(MEMBERS, seed);
  double truth[VARIABLES] = {0}, tracers[MEMBERS][VARIABLES] = {{0}};
  kairos_fields *fields = fields_of(*twin.estimate.states, VARIABLES, 1);
  check(kairos_fields_add(fields, "tracer", KAIROS_DOUBLE, tracers, 1, 1, 1, VARIABLES));
  score mean = {0, 0, 0};
  for (int cycle = -SPIN_UP; cycle < CYCLES; cycle++) {
    for (int step = 0; step < STEPS; step++) {
      forecast(&twin);
      carry(twin.truth, truth);
      for (int j = 0; j < MEMBERS; j++) carry(twin.estimate.states[j], tracers[j]);
    }
    assimilate(filter, &twin, fields);
    if (cycle < 0) continue;
    mean.error += error_of_members(MEMBERS, VARIABLES, *tracers, truth) / CYCLES;
    for (int i = 0; i < VARIABLES; i++) {
      mean.bias += (mean_of_members(MEMBERS, VARIABLES, *tracers, i) - truth[i]) / (CYCLES * VARIABLES);
      mean.zeros += (truth[i] == 0) * 100.0 / (CYCLES * VARIABLES);
    }
  }
  kairos_fields_destroy(&fields);
  kairos_destroy(&filter);
  return mean;
}

static score best_run(uint64_t seed, const char *transform) {
  static const double inflations[] = {1, 1.05, 1.1, 1.2};
  score best = {INFINITY, 0, 0};
  for (int i = 0; i < LENGTH(inflations); i++) {
    const score found = run(seed, transform, inflations[i]);
    if (found.error < best.error) best = found;
  }
  return best;
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  const uint64_t seed = seed_from(argc, argv);
  const score clipped = best_run(seed, "None"), probit = best_run(seed, "Probit");
  const int passed = probit.error < clipped.error && fabs(probit.bias) < fabs(clipped.bias);
  printf(
      "the truth is 0 in %.0f%% of the cells\nclipping: error %.3f, bias %+.3f\nprobit:   error %.3f, bias %+.3f: %s\n",
      probit.zeros, clipped.error, clipped.bias, probit.error, probit.bias, passed ? "ok" : "FAILED");
  MPI_Finalize();
  return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
