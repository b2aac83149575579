/* The C interface with arrays in device memory, and with too little of that. */
#include <cuda_runtime_api.h>

#include "c_api/problem.h"

static double *on_device(const double *host, int64_t count) {
  void *device = NULL;
  CHECK(
      !cudaMalloc(&device, count * sizeof *host) && !cudaMemcpy(device, host, count * sizeof *host, cudaMemcpyDefault),
      "an upload");
  return device;
}

/* Any mix of host and device arrays, with two fields that interleave. */
static void device_arrays(const char *yaml) {
  const problem p = make_problem(57, 2, 9, 80, 2, 1);
  const double *expected = dense_analysis(&p, (expectation){.q = plane_weights(&p, 3)});
  double *predicted = on_device(p.predicted, 9 * 80), *values = on_device(p.values, 80), *result = numbers(9 * p.rows);
  kairos_filter *filter = filter_for(&p, yaml);
  for (int mixed = 0; mixed < 2; mixed++) {
    double *ensemble = on_device(p.ensemble, 9 * p.rows);
    kairos_fields *fields = NULL;
    OK(kairos_fields_create(&fields));
    OK(kairos_fields_add(fields, "u", KAIROS_DOUBLE, ensemble + 2 * p.my_points.first, 1, 2, 1, p.rows));
    OK(kairos_fields_add(fields, "v", KAIROS_DOUBLE, ensemble + 2 * p.my_points.first + 1, 1, 2, 1, p.rows));
    const int64_t k = p.my_observations.first;
    OK(kairos_analyze_fields(filter, 9, fields, (mixed ? p.predicted : predicted) + k, 80, values + k,
                             p.variances + k));
    CHECK(!cudaMemcpy(result, ensemble, sizeof *result * 9 * p.rows, cudaMemcpyDefault), "a download");
    gather(result, 9, 2, p.points, p.my_points);
    AGREE(&p, result, expected);
    kairos_fields_destroy(&fields);
    cudaFree(ensemble);
  }
  kairos_destroy(&filter);
  cudaFree(predicted), cudaFree(values);
}

/* On a card that is all but full, the analysis is either right or refused with the ensemble untouched. */
static void a_full_card(const char *yaml) {
  problem p = make_problem(300, 100, 64, 200, 2, 2);
  const double *expected = analysis_with(&p, yaml);
  for (size_t spare = (size_t)4 << 20; spare < (size_t)1 << 30; spare *= 8) {
    kairos_filter *filter = filter_for(&p, yaml);
    size_t free = 0, total = 0;
    void *filler = NULL;
    cudaMemGetInfo(&free, &total);
    for (size_t bytes = free - spare; cudaMalloc(&filler, bytes) != cudaSuccess; bytes -= (size_t)2 << 20)
      cudaGetLastError();
    double *ensemble = copy_of(p.ensemble, 64 * p.rows);
    const kairos_status status = analyze_in(filter, &p, ensemble);
    printf("%zu MB free: %s\n", spare >> 20, status == KAIROS_OK ? "analysed" : kairos_last_error());
    cudaFree(filler);
    if (status != KAIROS_OK) {
      REFUSED(status, KAIROS_ERROR_MEMORY, "too little");
      CHECK(same_bits(&p, ensemble, p.ensemble), "the ensemble changed");
      OK(analyze_in(filter, &p, ensemble));
    }
    AGREE(&p, ensemble, expected);
    kairos_destroy(&filter);
  }
}

int main(int argc, char **argv) {
  int devices = 0;
  if (cudaGetDeviceCount(&devices) != cudaSuccess || devices == 0) return TEST_SKIPPED;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  use_settings(argc - 1, argv + 1);
  device_arrays(PLANE);
  device_arrays(PLANE "Device: GPU");
  if (ranks == 1) a_full_card(PLANE "Device: GPU");
  free_case_memory();
  MPI_Finalize();
  return test_failures > 0;
}
