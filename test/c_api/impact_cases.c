/* kairos_impacts, at a lead of zero: the forecast is the analysis itself. */
#include "c_api/problem.h"

typedef struct {
  double *analysis, *sensitivity, change; /* of eᵀCe, against a truth of 3 and with C = 1 + row/10 */
} verified;

static verified verify(const problem *p, const char *yaml) {
  verified v = {analysis_with(p, yaml), numbers(p->rows), 0};
  for (int r = 0; r < p->rows; r++) {
    const double with = mean_of(v.analysis + r, p->members, p->rows) - 3,
                 without = mean_of(p->ensemble + r, p->members, p->rows) - 3;
    v.sensitivity[r] = (1 + r / 10.0) * (with + without);
    v.change += (1 + r / 10.0) * (with * with - without * without);
  }
  return v;
}

static kairos_status find_impacts(const problem *p, const char *yaml, const verified *v, double *impacts) {
  kairos_filter *filter = filter_for(p, yaml);
  kairos_fields *forecast = state_of(p, v->analysis), *sensitivity = state_of(p, v->sensitivity);
  const int64_t k = p->my_observations.first;
  const kairos_status status = kairos_impacts(filter, p->members, forecast, sensitivity, p->predicted + k,
                                              p->observations, p->values + k, p->variances + k, impacts + k);
  gather(impacts, 1, 1, p->observations, p->my_observations);
  kairos_fields_destroy(&forecast), kairos_fields_destroy(&sensitivity), kairos_destroy(&filter);
  return status;
}

static void untapered_impacts_sum_to_the_change_of_the_error(void) {
  static const char *const settings[] = {
      GLOBAL, GLOBAL "Inflation: {Multiplicative: 1.3}\nK Factor: 1",
      "Localization: {Geometry: Cartesian, Taper: Boxcar, Cutoff: 50}\nHuber Threshold: 0.7"};
  for (int s = 0; s < 3; s++) {
    problem p = make_problem(25, 2, 8, 35, 2, 1 + s);
    observe_points(&p);
    divide(&p, (layout)s);
    p.values[4] = NAN;
    const verified v = verify(&p, settings[s]);
    double impacts[35] = {0};
    OK(find_impacts(&p, settings[s], &v, impacts));
    CHECK(fabs(35 * mean_of(impacts, 35, 1) - v.change) < 1e-10 && impacts[4] == 0, "%g, not %g",
          35 * mean_of(impacts, 35, 1), v.change);
  }
}

static void tapered_impacts_follow_the_formula(void) {
  enum { M = 6, N = 25 };
  problem p = make_problem(30, 2, M, N, 2, 4);
  observe_points(&p);
  divide(&p, UNEVEN);
  const verified v = verify(&p, PLANE);
  v.sensitivity[7] = NAN;
  const double *q = plane_weights(&p, 3);
  double expected[N] = {0}, impacts[N] = {0}, of_one_rank[N];
  for (int e = 0; e < N * p.rows; e++) {
    const int k = e / p.rows, r = e % p.rows;
    const double *seen = v.analysis + k * p.dofs, *row = v.analysis + r;
    const double factor =
        (p.values[k] - mean_of(p.predicted + k, M, N)) / (p.variances[k] * (M - 1)) * q[r / p.dofs * N + k];
    for (int j = 0; j < M && r != 7; j++)
      expected[k] += factor * (seen[j * p.rows] - mean_of(seen, M, p.rows)) * row[j * p.rows] * v.sensitivity[r];
  }
  OK(find_impacts(&p, PLANE, &v, impacts));
  CHECK(difference(impacts, expected, N) < 1e-11, "differ by %g", difference(impacts, expected, N));
  const problem whole = alone(&p);
  OK(find_impacts(&whole, PLANE, &v, of_one_rank));
  ALIKE(impacts, of_one_rank, N);
  REFUSED(find_impacts(&p, "Localization: {Geometry: Cartesian, Cutoff: 3, Weight Spacing: 0.5}", &v, impacts),
          KAIROS_ERROR_PARAMETER, "Weight Spacing cannot be combined with impacts");
}

const test_case impact_cases[] = {
    CASE(untapered_impacts_sum_to_the_change_of_the_error), CASE(tapered_impacts_follow_the_formula), {0}};
