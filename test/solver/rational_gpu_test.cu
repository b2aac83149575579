// The CUDA solvers: the properties of all solvers, then what only a GPU has. `quick` keeps to what a sanitizer can
// bear.
#include <cuda_runtime.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <memory>
#include <vector>

#include "core/gpu.h"
#include "solver/rational/rational.h"
#include "solver/solver_cases.h"
#include "support/check.h"
#include "support/reference.h"

namespace {

void *device_allocate(size_t bytes) {
  void *memory = nullptr;
  CHECK(cudaMalloc(&memory, bytes) == cudaSuccess, "no %zu bytes on the device", bytes);
  return memory;
}

void device_copy(void *to, const void *from, size_t bytes) {
  const char *failure = kairos_gpu_copy(to, from, bytes);
  CHECK(!failure, "%s", failure);
}

void device_release(void *memory) { cudaFree(memory); }

using Solver = std::unique_ptr<kairos_solver, void (*)(kairos_solver *)>;
using DeviceMemory = std::unique_ptr<void, void (*)(void *)>;

Solver own(kairos_solver *solver) { return {solver, solver->destroy}; }

// Point i sees a window of the observations, whose length goes round from `longest` to none. The state is member-major.
struct Problem {
  kairos_shape shape;
  int64_t stride;
  std::vector<double> rows, weights, inflation, trace, forecast;
  std::vector<size_t> offsets{0};
  std::vector<int32_t> columns, used;

  Problem(int members, int64_t points, int64_t dofs, int longest)
      : shape{members, 1, 1, 2, points, dofs, longest, longest + points},
        stride((members + 16) / 8 * 8),
        rows(shape.observations * stride),
        inflation(points, 1.1),
        trace(points),
        forecast(members * points * dofs) {
    uint64_t seed = members;
    for (size_t i = 0; i < rows.size(); i++) rows[i] = int(i % stride) <= members ? test_normal(&seed) / members : 0;
    for (double &value : forecast) value = test_uniform(&seed);
    for (int64_t point = 0; point < points; point++) {
      used.push_back(longest * (7 - point % 8) / 7);
      for (int k = 0; k < used.back(); k++) {
        columns.push_back(point + k);
        weights.push_back(test_uniform(&seed));
        for (int j = 0; j < members; j++) trace[point] += weights.back() * std::pow(rows[(point + k) * stride + j], 2);
      }
      offsets.push_back(columns.size());
    }
  }

  // The largest error of a point's rows; their spread is about 0.3.
  double error(const std::vector<double> &analysis, int64_t point) const {
    const int m = shape.members;
    std::vector<double> s, delta, root(m * m), mean_weights(m), row(m);
    for (size_t k = offsets[point]; k < offsets[point + 1]; k++) {
      for (int j = 0; j <= m; j++) (j < m ? s : delta).push_back(std::sqrt(weights[k]) * rows[columns[k] * stride + j]);
    }
    reference_transform(m, used[point], s.data(), delta.data(), inflation[point], root.data(), mean_weights.data());
    double worst = 0;
    for (int64_t i = point * shape.dofs; i < (point + 1) * shape.dofs; i++) {
      for (int j = 0; j < m; j++) row[j] = forecast[j * shape.points * shape.dofs + i];
      reference_row(m, root.data(), mean_weights.data(), 0, 0, 1, row.data());
      for (int j = 0; j < m; j++) {
        const double difference = std::fabs(row[j] - analysis[j * shape.points * shape.dofs + i]);
        worst = std::isnan(difference) ? INFINITY : std::max(worst, difference);
      }
    }
    return worst;
  }
};

// A problem's batch, in the memory of either solver.
class Placed {
 public:
  Placed(const Problem &problem, bool on_device) : problem_(problem), on_device_(on_device), state_(problem.forecast) {
    const kairos_shape &shape = problem.shape;
    field_ = {place(state_), nullptr,   0,       shape.dofs, shape.dofs, 1, shape.points * shape.dofs,
              NAN,           -INFINITY, INFINITY};
    batch_.points = shape.points;
    batch_.field_count = 1;
    batch_.fields = &field_;
    batch_.relaxation = {0, 0, 1, 1, 0};
    batch_.observations = {place(problem.rows), shape.observations, problem.stride};
    batch_.offsets = place(problem.offsets);
    batch_.columns = place(problem.columns);
    batch_.weights = place(problem.weights);
    batch_.inflation = place(problem.inflation);
    batch_.trace = place(problem.trace);
    batch_.used = place(problem.used);
  }

  // The solver must have reserved the shape.
  std::vector<double> analysis(const Solver &solver) {
    device_copy(field_.data, problem_.forecast.data(), state_.size() * sizeof(double));
    kairos_outcome outcome;
    const char *failure = solver->solve(solver.get(), &batch_, &outcome);
    CHECK(!failure, "%s", failure);
    if (on_device_) device_copy(state_.data(), field_.data, state_.size() * sizeof(double));
    return state_;
  }

 private:
  template <class Vector>
  auto place(Vector &values) -> decltype(values.data()) {
    if (!on_device_) return values.data();
    copies_.emplace_back(device_allocate(values.size() * sizeof values[0]), device_release);
    device_copy(copies_.back().get(), values.data(), values.size() * sizeof values[0]);
    return static_cast<decltype(values.data())>(copies_.back().get());
  }

  const Problem &problem_;
  const bool on_device_;
  std::vector<double> state_;
  std::vector<DeviceMemory> copies_;
  kairos_solver_field field_;
  kairos_batch batch_ = {};
};

Solver make_solver(bool on_device) { return own(on_device ? kairos_rational_gpu() : kairos_rational_staged()); }

bool reserve(const Solver &solver, const kairos_shape &shape) {
  const char *failure = solver->reserve(solver.get(), &shape);
  return CHECK(!failure, "%s", failure);
}

std::vector<double> analysis(const Problem &problem, bool on_device) {
  const Solver solver = make_solver(on_device);
  return reserve(solver, problem.shape) ? Placed(problem, on_device).analysis(solver) : problem.forecast;
}

void check_both_solvers(const char *name, const Problem &problem) {
  const std::vector<double> resident = analysis(problem, true);
  const int64_t points = problem.shape.points;
  for (int64_t point = points - 1; point >= 0; point -= points / 64 * 8 + 1) {
    const double error = problem.error(resident, point);
    CHECK(error < 3e-13, "%s, %d members, point %d: error %g", name, problem.shape.members, int(point), error);
  }
  CHECK(analysis(problem, false) == resident, "%s, %d members: the staged solver differs", name, problem.shape.members);
}

// The shared cases leave out some of the larger kernels, and are too small to fill the device or a staged block.
void test_sizes(bool quick) {
  for (int members : {80, 96, 111, 128, 150, 230}) {
    check_both_solvers("every kernel", Problem(members, quick ? 3 : 8, 9, members + 9));
    if (members > 100) check_both_solvers("formed transform", Problem(members, 1, 2 * members, members));
  }
  check_both_solvers("rows shared by teams", Problem(10, 8, quick ? 4100 : 9001, 14));
  if (quick) return;
  check_both_solvers("several pieces and staged blocks", Problem(10, 600000, 1, 14));
  check_both_solvers("many points per team", Problem(60, 6000, 3, 70));
  check_both_solvers("many points per general team", Problem(140, 2400, 2, 150));
}

// An observation with next to no spread changes nothing, however far off it is.
void test_weak_observations() {
  Problem near(40, 8, 2, 30);
  for (int j = 0; j < near.shape.members; j++) near.rows[9 * near.stride + j] *= 1e-25;
  Problem far = near;
  far.rows[9 * far.stride + far.shape.members] = 1e6;
  const std::vector<double> result = analysis(far, true);
  for (int point = 0; point < near.shape.points; point++) {
    CHECK(near.error(result, point) < 3e-13, "point %d: error %g", point, near.error(result, point));
  }
}

// Takes all the device's memory but about `spare` bytes.
std::vector<DeviceMemory> hoard(size_t spare) {
  const DeviceMemory kept(spare ? device_allocate(spare) : nullptr, device_release);
  std::vector<DeviceMemory> blocks;
  for (size_t bytes = size_t(1) << 36; bytes >= 1 << 16; bytes /= 2) {
    for (void *memory; cudaMalloc(&memory, bytes) == cudaSuccess;) blocks.emplace_back(memory, device_release);
  }
  cudaGetLastError();
  return blocks;
}

// The large problem wishes for some 100 MiB of scratch, and the staged solver for 48 MiB more.
void test_scarce_memory(bool on_device) {
  const Problem small(20, 30, 2, 30), large(300, 400, 12, 300);
  const std::vector<double> small_analysis = analysis(small, true), large_analysis = analysis(large, true);
  Placed placed_small(small, on_device), placed_large(large, on_device);
  const Solver solver = make_solver(on_device);
  if (!reserve(solver, small.shape)) return;
  {
    const auto blocks = hoard(0);
    kairos_shape huge = large.shape;
    huge.members = 4000;
    const char *failure = solver->reserve(solver.get(), &huge);
    CHECK(failure && std::strncmp(failure, "too little", 10) == 0, "the message is: %s", failure ? failure : "none");
    CHECK(cudaPeekAtLastError() == cudaSuccess, "the refusal left an error behind");
    CHECK(placed_small.analysis(solver) == small_analysis, "the shape before a refusal no longer works");
  }
  const auto blocks = hoard(32 << 20);
  if (!reserve(solver, large.shape)) return;
  CHECK(placed_large.analysis(solver) == large_analysis, "smaller pieces changed the result");
}

void test_devices() {
  const DeviceMemory memory(device_allocate(64), device_release);
  void *pinned = nullptr;
  CHECK(cudaMallocHost(&pinned, 64) == cudaSuccess, "no pinned memory");
  CHECK(kairos_gpu_holding(static_cast<char *>(memory.get()) + 8) == 0, "device memory was not recognised");
  CHECK(kairos_gpu_holding(pinned) == -1 && kairos_gpu_holding(&pinned) == -1, "host memory was taken for a device's");
  cudaFreeHost(pinned);
  const int last = kairos_gpu_count() - 1;
  CHECK(kairos_gpu_select(last) == 0 && kairos_gpu_select(0) == last, "the previous device was not returned");
}

void test_without_cuda() {
  const kairos_shape few = {40, 1, 1, 1, 1000, 5, 200, 1000, 0, 0},
                     many = {128, 1, 1, 1, 1000000, 8, 400, 1000000, 0, 0};
  CHECK(kairos_gpu_holding(&few) == -1, "host memory was taken for a device's");
  CHECK(!kairos_staging_pays(&few, 200 * few.points), "milliseconds of work cannot pay for starting CUDA");
  CHECK(kairos_staging_pays(&many, 400 * many.points), "minutes of work on one core should go to the GPU");
}

}  // namespace

int main(int argc, char **argv) {
  const bool quick = argc > 1 && std::strcmp(argv[1], "quick") == 0;
  test_without_cuda();
  if (kairos_gpu_count() == 0) return test_failures ? 1 : TEST_SKIPPED;

  test_devices();
  const Solver resident = make_solver(true), staged = make_solver(false);
  const solver_harness harnesses[] = {
      {"Rational on the GPU", resident.get(), 1, 0, quick, device_allocate, device_copy, device_release},
      {"Rational staged", staged.get(), 1, 0, quick, nullptr, nullptr, nullptr}};
  for (const solver_harness &harness : harnesses) solver_cases_run(&harness);
  test_sizes(quick);
  test_weak_observations();
  if (!quick) test_scarce_memory(true), test_scarce_memory(false);
  return test_failures != 0;
}
