/* Times the gain form on a ring of columns, and checks it against the textbook's algorithm, which it times too. */
#include <kairos.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "support/check.h"

void dgemm_(const char *, const char *, const int *, const int *, const int *, const double *, const double *,
            const int *, const double *, const int *, const double *, double *, const int *, size_t, size_t);
void dsyevd_(const char *, const char *, const int *, double *, const int *, double *, double *, const int *, int *,
             const int *, int *, size_t, size_t);

static const char usage[] =
    "usage: gain_benchmark COLUMNS MEMBERS MODES OBSERVATIONS [YAML]\n"
    "Each column has 40 levels, and OBSERVATIONS within its cutoff. YAML is a setting, such as 'Solver: Eigen'.\n";

enum { LEVELS = 40, REACH = 5, MOST_CHECKED = 16 }; /* a column sees the channels of 2 × REACH columns */

typedef struct {
  int columns, members, modes, channels, wide;
  int64_t rows, sites;
  double *forecast, *augmented, *predicted, *augmented_predicted, *values, *variances;
} problem;

static void check(kairos_status status) {
  if (status == KAIROS_OK) return;
  fprintf(stderr, "%s\n", kairos_last_error());
  exit(1);
}

static double *predict(const problem *p, const double *states, int count) {
  double *predicted = test_allocate(count * p->sites, sizeof *predicted), weights[LEVELS];
  for (int c = 0; c < p->channels; c++) {
    for (int z = 0; z < LEVELS; z++) weights[z] = exp(-pow((z - (c + 0.5) * LEVELS / p->channels) / 6, 2)) / 3;
    for (int64_t i = 0; i < (int64_t)count * p->columns; i++) {
      for (int z = 0; z < LEVELS; z++) predicted[i * p->channels + c] += weights[z] * states[i * LEVELS + z];
    }
  }
  return predicted;
}

static kairos_fields *fields_of(const problem *p, double *states) {
  kairos_fields *fields = NULL;
  check(kairos_fields_create(&fields));
  check(kairos_fields_add(fields, "state", KAIROS_DOUBLE, states, LEVELS, LEVELS, 1, p->rows));
  return fields;
}

static kairos_filter *set_up(problem *p, const char *setting) {
  char yaml[400];
  snprintf(yaml, sizeof yaml,
           "Localization: {Geometry: Cartesian, Periods: [%d], Taper: Boxcar, Cutoff: %d, Vertical Space: Model, "
           "Vertical Cutoff: 15, Vertical Modes: %d}\n%s",
           p->columns, REACH, p->modes, setting);
  double *points = test_allocate(p->columns + p->sites, sizeof *points), *sites = points + p->columns, levels[LEVELS];
  uint64_t seed = 1;
  p->forecast = test_allocate(p->members * p->rows, sizeof(double));
  p->augmented = test_allocate(p->wide * p->rows, sizeof(double));
  p->values = test_allocate(p->sites, sizeof(double)), p->variances = test_allocate(p->sites, sizeof(double));
  for (int z = 0; z < LEVELS; z++) levels[z] = z;
  for (int i = 0; i < p->columns; i++) points[i] = i;
  for (int64_t i = 0; i < p->members * p->rows; i++) p->forecast[i] = test_normal(&seed);
  for (int64_t k = 0; k < p->sites; k++)
    sites[k] = points[k / p->channels] + 0.5, p->values[k] = test_normal(&seed), p->variances[k] = 1;

  kairos_filter *filter = NULL;
  kairos_fields *forecast = fields_of(p, p->forecast), *augmented = fields_of(p, p->augmented);
  check(kairos_create(MPI_COMM_SELF, yaml, &filter));
  check(kairos_set_points(filter, p->columns, LEVELS, 1, points));
  check(kairos_set_observation_sites(filter, p->sites, sites));
  check(kairos_set_levels(filter, LEVELS, levels));
  check(kairos_augment(filter, p->members, forecast, 0, p->wide, augmented));
  p->predicted = predict(p, p->forecast, p->members), p->augmented_predicted = predict(p, p->augmented, p->wide);
  kairos_fields_destroy(&forecast), kairos_fields_destroy(&augmented), free(points);
  return filter;
}

/* Returns the mean of `count` values, `stride` apart, and leaves their anomalies over √(m − 1). */
static double anomalies_of(const double *values, int count, int64_t stride, int members, double *anomalies) {
  double mean = 0;
  for (int j = 0; j < count; j++) mean += values[j * stride] / count;
  for (int j = 0; j < count; j++) anomalies[j] = (values[j * stride] - mean) / sqrt(members - 1);
  return mean;
}

/* By columns, as LAPACK has it: c[rows × columns] = a·b, where "T" transposes. */
static void multiply(const char *modes, int rows, int columns, int depth, const double *a, const double *b, double *c) {
  dgemm_(modes, modes + 1, &rows, &columns, &depth, &(double){1}, a, modes[0] == 'T' ? &depth : &rows, b,
         modes[1] == 'T' ? &columns : &depth, &(double){0}, c, &rows, 1, 1);
}

/* Decomposes S̃ᵀS̃, and returns the greatest difference from `analysis`. */
static double by_the_textbook(const problem *p, int column, const double *analysis) {
  const int n = p->wide, m = p->members, count = 2 * REACH * p->channels, room = 1 + 70 * n + 2 * n * n,
            ints = 3 + 5 * n;
  double *wide = test_allocate((n + m + 1) * count + n * (n + 1 + 2 * (m + 1) + LEVELS) + room, sizeof *wide);
  double *own = wide + n * count, *vectors = own + (m + 1) * count, *values = vectors + n * n, *right = values + n;
  double *scaled = right + n * (m + 1), *state = scaled + n * (m + 1), *work = state + n * LEVELS, worst = 0;
  int *indices = test_allocate(ints, sizeof *indices), status = 0;
  for (int k = 0; k < count; k++) {
    const int64_t site = ((int64_t)(column + p->columns - REACH) * p->channels + k) % p->sites;
    anomalies_of(p->augmented_predicted + site, n, p->sites, m, wide + k * n);
    own[k * (m + 1) + m] = p->values[site] - anomalies_of(p->predicted + site, m, p->sites, m, own + k * (m + 1));
  }
  for (int z = 0; z < LEVELS; z++) anomalies_of(p->augmented + column * LEVELS + z, n, p->rows, m, state + z * n);
  multiply("NT", n, n, count, wide, wide, vectors);
  multiply("NT", n, m + 1, count, wide, own, right);
  dsyevd_("V", "L", &n, vectors, &n, values, work, &room, indices, &ints, &status, 1, 1);
  multiply("TN", n, m + 1, n, vectors, right, scaled);
  for (int e = 0; e < n * (m + 1); e++) {
    const double x = 1 + values[e % n];
    scaled[e] *= e / n == m ? 1 / x : sqrt(m - 1) / (x + sqrt(x));
  }
  multiply("NN", n, m + 1, n, vectors, scaled, right);
  multiply("TN", LEVELS, m + 1, n, state, right, work);
  for (int e = 0; e < LEVELS * m; e++) {
    const int64_t at = e / LEVELS * p->rows + column * LEVELS + e % LEVELS;
    const double gap = fabs(p->forecast[at] + work[m * LEVELS + e % LEVELS] - work[e] - analysis[at]);
    worst = isnan(gap) || status ? INFINITY : fmax(worst, gap);
  }
  free(wide), free(indices);
  return worst;
}

int main(int argc, char **argv) {
  int sizes[4] = {0};
  for (int i = 0; i < 4 && i + 1 < argc; i++) sizes[i] = (int)fmin(fmax(strtod(argv[i + 1], NULL), 0), i ? 2000 : 1e6);
  if (argc > 6 || sizes[0] < MOST_CHECKED || sizes[1] < 2 || sizes[2] < 1 || sizes[3] < 2 * REACH)
    return fputs(usage, stderr), 2;
  MPI_Init(&argc, &argv);
  problem p = {.columns = sizes[0], .members = sizes[1], .modes = sizes[2], .channels = sizes[3] / (2 * REACH)};
  p.wide = p.members * p.modes, p.rows = (int64_t)p.columns * LEVELS, p.sites = (int64_t)p.columns * p.channels;
  kairos_filter *filter = set_up(&p, argc > 5 ? argv[5] : "");
  double *analysis = test_allocate(p.members * p.rows, sizeof *analysis), ours = INFINITY, theirs = INFINITY, error = 0;
  for (int cycle = 0; cycle < 3; cycle++) {
    memcpy(analysis, p.forecast, p.members * p.rows * sizeof *analysis);
    const double start = MPI_Wtime();
    check(kairos_set_augmented_predictions(filter, p.wide, p.augmented_predicted, p.sites));
    check(kairos_analyze(filter, p.members, analysis, p.rows, p.predicted, p.sites, p.values, p.variances));
    const double middle = MPI_Wtime();
    for (int i = 0; i < MOST_CHECKED; i++)
      error = fmax(error, by_the_textbook(&p, i * (p.columns / MOST_CHECKED), analysis));
    ours = fmin(ours, (middle - start) / p.columns), theirs = fmin(theirs, (MPI_Wtime() - middle) / MOST_CHECKED);
  }
  printf("us per column: %.1f, and %.1f by LAPACK; ratio %.1f; error %.1e\n", 1e6 * ours, 1e6 * theirs, theirs / ours,
         error);
  kairos_destroy(&filter);
  free(analysis), free(p.forecast), free(p.augmented), free(p.predicted), free(p.augmented_predicted);
  free(p.values), free(p.variances);
  MPI_Finalize();
  return !(error < 1e-10);
}
