/* Times the analysis of a synthetic problem through kairos.h, and checks it against the reference. */
#include <kairos.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "benchmark/memory.h"
#include "benchmark/traffic.h"
#include "benchmark/workload.h"
#include "support/check.h"

static const char usage[] =
    "usage: kairos_benchmark [small|weather|large|column|sparse] [OPTION=NUMBER...] [Setting=VALUE...]\n"
    "  side, members, dofs     a square grid of side x side points\n"
    "  observations, cutoff    how many lie within the cutoff, which is in cells\n"
    "  observed                the share of the grid that has any\n"
    "  periodic, sphere, float, device (arrays in GPU memory): 0 or 1\n"
    "  gridded                 1 puts the sites on grid points; otherwise they lie anywhere\n"
    "  cycles                  timed after the first, each with new sites\n"
    "  stored                  0 leaves out the cycles on a stored Q, which alternate with those\n"
    "Settings are Kairos' own, such as Solver=Eigen or Threads=1.\n";

static const struct {
  const char *name;
  shape shape;
} presets[] = {{"small", {128, 20, 1, 50, 6, 1, 0, 0, 0, 0}},
               {"weather", {96, 40, 5, 200, 8, 1, 0, 0, 0, 0}},
               {"large", {48, 128, 8, 400, 6, 1, 0, 0, 0, 0}},
               {"column", {48, 64, 200, 150, 6, 1, 0, 0, 0, 0}},
               {"sparse", {72, 64, 4, 12, 6, 0.6, 0, 0, 0, 0}}};

typedef struct {
  shape shape;
  double cycles, device, stored;
} options;

static int rank, ranks;

static void stop_unless(int condition, const char *message) {
  if (condition) return;
  if (rank == 0) fprintf(stderr, "%s\n", message);
  MPI_Finalize();
  exit(1);
}

static void check(kairos_status status) { stop_unless(status == KAIROS_OK, kairos_last_error()); }

static int take_option(options *o, const char *argument) {
  for (size_t i = 0; i < sizeof presets / sizeof *presets; i++) {
    if (strcmp(argument, presets[i].name) != 0) continue;
    o->shape = presets[i].shape;
    return 1;
  }
  const struct {
    const char *prefix;
    double *value, least;
  } table[] = {{"side=", &o->shape.side, 1},
               {"members=", &o->shape.members, 2},
               {"dofs=", &o->shape.dofs, 1},
               {"observations=", &o->shape.observations, 0},
               {"cutoff=", &o->shape.cutoff, 1},
               {"observed=", &o->shape.observed, 0},
               {"periodic=", &o->shape.periodic, 0},
               {"sphere=", &o->shape.sphere, 0},
               {"float=", &o->shape.single, 0},
               {"gridded=", &o->shape.gridded, 0},
               {"stored=", &o->stored, 0},
               {"device=", &o->device, 0},
               {"cycles=", &o->cycles, 1}};
  for (size_t i = 0; i < sizeof table / sizeof *table; i++) {
    if (strncmp(argument, table[i].prefix, strlen(table[i].prefix)) != 0) continue;
    char *end = NULL;
    *table[i].value = strtod(argument + strlen(table[i].prefix), &end);
    stop_unless(!*end && *table[i].value >= table[i].least && *table[i].value <= 1e6, usage);
    return 1;
  }
  return 0;
}

static kairos_filter *make_filter(const workload *w, int count, char **settings, int stores) {
  const int period = w->shape.periodic && !w->shape.sphere ? w->side : 0;
  char yaml[256];
  snprintf(yaml, sizeof yaml,
           "Localization: {Geometry: %s, Cutoff: %.17g, Periods: [%d, %d]}\nInflation: {Multiplicative: %g}",
           w->shape.sphere ? "Sphere" : "Cartesian", w->cutoff, period, period, workload_inflation);
  kairos_parameters *parameters = NULL;
  kairos_filter *filter = NULL;
  check(kairos_parameters_parse(yaml, &parameters));
  for (int i = 0; i < count; i++) {
    char *value = strchr(settings[i], '=');
    stop_unless(value != NULL, usage);
    *value = 0;
    check(kairos_parameters_set(parameters, settings[i], value + 1));
    *value = '=';
  }
  if (stores) check(kairos_parameters_set(parameters, "Localization/Storage", "Matrix"));
  check(kairos_create_from_parameters(MPI_COMM_WORLD, parameters, &filter));
  kairos_parameters_destroy(&parameters);
  return filter;
}

static double over_ranks(double value, MPI_Op op) {
  PMPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, op, MPI_COMM_WORLD);
  return value;
}

/* Megabytes, from a line of Linux's account of the process; 0 elsewhere. */
static double resident(const char *key) {
  FILE *status = fopen("/proc/self/status", "r");
  double kilobytes = 0;
  for (char line[256]; status && fgets(line, sizeof line, status);) {
    if (!strncmp(line, key, strlen(key))) kilobytes = strtod(line + strlen(key), NULL);
  }
  if (status) fclose(status);
  return kilobytes * 1.024e-3;
}

typedef enum { SAME_SITES, NEW_SITES, NEW_POINTS } novelty;

/* One cycle from the forecast, with handing over what is new. Returns its seconds. */
static double run_cycle(kairos_filter *filter, const workload *w, novelty news, int on_device) {
  const int64_t rows = w->points * w->dofs, n = w->observations;
  void *host[] = {w->ensemble, w->predicted, w->values, w->variances}, *arrays[4];
  const size_t bytes[] = {rows * w->members * (w->shape.single ? 4 : 8), 8 * n * w->members, 8 * n, 8 * n};
  workload_fill_ensemble(w);
  for (int a = 0; a < 4; a++) arrays[a] = on_device ? device_copy_of(host[a], bytes[a]) : host[a];
  stop_unless(over_ranks(!arrays[0] || !arrays[1] || !arrays[2] || !arrays[3], MPI_MAX) == 0,
              "the arrays do not fit on a GPU, or there is none");
  kairos_fields *fields = NULL;
  check(kairos_fields_create(&fields));
  check(kairos_fields_add(fields, "state", w->shape.single ? KAIROS_FLOAT : KAIROS_DOUBLE, arrays[0], w->dofs, w->dofs,
                          1, rows));

  traffic_take();
  const double start = MPI_Wtime();
  if (news >= NEW_POINTS) check(kairos_set_points(filter, w->points, w->dofs, 2, w->coordinates));
  if (news >= NEW_SITES) check(kairos_set_observation_sites(filter, n, w->sites));
  check(kairos_analyze_fields(filter, w->members, fields, arrays[1], n, arrays[2], arrays[3]));
  const double seconds = over_ranks(MPI_Wtime() - start, MPI_MAX);

  kairos_fields_destroy(&fields);
  for (int a = 0; a < 4 && on_device; a++) device_release(arrays[a], a == 0 ? host[a] : NULL, bytes[a]);
  return seconds;
}

static void report(kairos_filter *filter, const char *title) {
  const traffic sent = traffic_take();
  const double messages = over_ranks(sent.messages, MPI_MAX), bytes = over_ranks(sent.bytes, MPI_MAX);
  const char *table = NULL;
  check(kairos_get_timings(filter, &table));
  if (rank == 0) printf("\n%s, %s", title, table);
  if (rank == 0 && ranks > 1) {
    printf("the busiest rank sent %.0f messages and %.0f bytes, and joined %.0f collectives\n", messages, bytes,
           sent.collectives);
  }
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  options o = {presets[0].shape, 3, 0, 1};
  int settings = 0;
  for (int i = 1; i < argc; i++) {
    if (!take_option(&o, argv[i])) argv[1 + settings++] = argv[i];
  }
  workload w = workload_create(o.shape, rank, ranks);
  kairos_filter *filter = make_filter(&w, settings, argv + 1, 0), *stored = make_filter(&w, settings, argv + 1, 1);
  const double points = over_ranks((double)w.points, MPI_SUM),
               observations = over_ranks((double)w.observations, MPI_SUM);
  if (rank == 0)
    printf("%.0f points, %d dofs, %d members, %.0f observations, %d ranks\n", points, w.dofs, w.members, observations,
           ranks);

  workload_fill_ensemble(&w);
  workload_move_sites(&w, 0);
  const int device = o.device != 0;
  const double before = resident("VmRSS:"), first = run_cycle(filter, &w, NEW_POINTS, device);
  report(filter, "first cycle");
  const double memory = over_ranks(resident("VmHWM:") - before, MPI_MAX);
  if (o.stored) run_cycle(stored, &w, NEW_POINTS, device);
  double best = INFINITY, best_stored = INFINITY;
  for (int cycle = 1; cycle <= o.cycles; cycle++) {
    if (o.stored) best_stored = fmin(best_stored, run_cycle(stored, &w, SAME_SITES, device));
    workload_move_sites(&w, cycle);
    best = fmin(best, run_cycle(filter, &w, NEW_SITES, device));
  }
  report(filter, "last cycle");
  const double error = over_ranks(workload_error(&w, 1 + 4000 / w.members / ranks), MPI_MAX);
  const size_t state_bytes = w.points * w.dofs * w.members * (w.shape.single ? 4 : 8);
  const double copies = over_ranks(
      seconds_to_copy(w.ensemble, state_bytes, 1) + seconds_to_copy(w.predicted, 8 * w.observations * w.members, 0),
      MPI_MAX);
  if (rank == 0) {
    printf("\nus per point: %.4f with new sites, %.4f first", 1e6 * best / points, 1e6 * first / points);
    if (o.stored) printf(", %.4f on a stored Q; ratio %.2f", 1e6 * best_stored / points, best / best_stored);
    if (copies > 0) printf("; cudaMemcpy of the arrays takes %.4f", 1e6 * copies / points);
    printf("\nerror %.1e; peak host memory beyond the arrays %.0f MB\n", error, memory);
  }
  kairos_destroy(&filter);
  kairos_destroy(&stored);
  workload_destroy(&w);
  MPI_Finalize();
  return !(error < (o.shape.single ? 2e-5 /* half a unit in the last place of 280 */ : 1e-10));
}
