/* Four members on Lorenz-96, with a climatology and without: lorenz96_hybrid [SEED]
 *
 * Fails unless the hybrid beats the best of a search over the plain filter's cutoff and inflation. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "model.h"

enum { MEMBERS = 4, STATIC_MEMBERS = 80, SPIN_UP = 500, CYCLES = 10000 };

/* Snapshots of a free run, which are far enough apart to be unrelated. */
static void set_climatology(kairos_filter *filter) {
  double state[VARIABLES] = {1}, snapshots[STATIC_MEMBERS][VARIABLES];
  for (int j = 0; j < STATIC_MEMBERS; j++) {
    for (int step = 0; step < 200; step++) advance(1, state);
    for (int i = 0; i < VARIABLES; i++) snapshots[j][i] = state[i];
  }
  kairos_fields *fields = fields_of(*snapshots, VARIABLES, 1);
  check(kairos_set_static_ensemble(filter, STATIC_MEMBERS, fields));
  kairos_fields_destroy(&fields);
}

/* With an operator, the filter predicts the static members by itself. */
static void observe_each_variable(kairos_filter *filter, const double ones[VARIABLES]) {
  int64_t numbers[VARIABLES + 1];
  for (int i = 0; i <= VARIABLES; i++) numbers[i] = i;
  check(kairos_set_operator(filter, numbers, numbers, ones));
}

static double run(uint64_t seed, double cutoff, double inflation, double weight) {
  kairos_filter *filter = lone_filter(
      "Localization: {Geometry: Cartesian, Periods: [40], Cutoff: %g}\n"
      "Inflation: {Posterior: %g}\n"
      "Static: {Weight: %g}\n",
      cutoff, inflation, weight);
  double values[VARIABLES], ones[VARIABLES], error = 0;
  for (int i = 0; i < VARIABLES; i++) ones[i] = 1;
  place_on_ring(filter, 1);
  observe_each_variable(filter, ones);
  if (weight > 0) set_climatology(filter);

  experiment twin = start_experiment(MEMBERS, seed);
  for (int cycle = -SPIN_UP; cycle < CYCLES; cycle++) {
    forecast(&twin);
    observe(&twin, values);
    check(kairos_analyze(filter, MEMBERS, *twin.estimate.states, VARIABLES, NULL, 0, values, ones));
    if (cycle >= 0) error += error_of(&twin.estimate, twin.truth) / CYCLES;
  }
  kairos_destroy(&filter);
  return error;
}

int main(int argc, char **argv) {
  static const double cutoffs[] = {5.5, 7, 9}, inflations[] = {1.05, 1.07, 1.09, 1.12};
  MPI_Init(&argc, &argv);
  const uint64_t seed = seed_from(argc, argv);
  double plain = INFINITY;
  for (int c = 0; c < LENGTH(cutoffs); c++) {
    for (int i = 0; i < LENGTH(inflations); i++) plain = fmin(plain, run(seed, cutoffs[c], inflations[i], 0));
  }
  const double hybrid = run(seed, 9, 1.07, 0.0015);
  printf("error of the best plain filter %.4f, of the hybrid %.4f: %s\n", plain, hybrid,
         hybrid < plain ? "ok" : "FAILED");
  MPI_Finalize();
  return hybrid < plain ? EXIT_SUCCESS : EXIT_FAILURE;
}
