#include "filter/Kairos_SolverSlot.hpp"

#include "core/Kairos_Kernels.hpp"
#include "core/gpu.h"
#include "solver/eigen/Kairos_Eigen.hpp"
#include "solver/rational/rational.h"

namespace Kairos::Details {
namespace {

class DeviceScope {
 public:
  explicit DeviceScope(int device) : previous_(device < 0 ? -1 : kairos_gpu_select(device)) {}
  ~DeviceScope() {
    if (previous_ >= 0) kairos_gpu_select(previous_);
  }

 private:
  int previous_;
};

bool wantsEigen(const Settings &settings) {
  return settings.solver == SolverChoice::Eigen || (settings.solver == SolverChoice::Auto && !onHost && !onCuda);
}

kairos_isa isaOf(const Settings &settings) {
  const kairos_isa choices[] = {kairos_best_isa(), KAIROS_ISA_AVX512, KAIROS_ISA_AVX2, KAIROS_ISA_PORTABLE};
  return choices[int(settings.isa)];
}

const char *nameOf(kairos_isa isa) {
  return isa == KAIROS_ISA_AVX512 ? "AVX-512" : isa == KAIROS_ISA_AVX2 ? "AVX2" : "Portable";
}

/// Whether all ranks of a host Trilinos stage their batches. The ranks of a node pool their cores and share its GPUs.
bool stages(const Ranks &ranks, const Settings &settings, kairos_shape shape, int64_t points, int64_t entries) {
  if (!onHost || wantsEigen(settings) || settings.device == DeviceChoice::Cpu) return false;
  if (settings.device == DeviceChoice::Gpu) return true;
  if (settings.isa != IsaChoice::Auto) return false;
  int64_t totals[] = {points, entries};
  ranks.reduce(totals, 2, MPI_SUM);
  const int neighbors = nodeShare(ranks).ranks;
  shape.points = totals[0] / ranks.size() * neighbors;
  shape.threads *= neighbors;
  const bool pays = kairos_staging_pays(&shape, totals[1] / ranks.size() * neighbors) && kairos_gpu_count() > 0;
  return ranks.reduced<int64_t>(pays, MPI_MIN);
}

}  // namespace

void SolverSlot::checkAvailable(const Settings &settings) {
  const auto refuse = [](bool condition, const std::string &message) {
    if (condition) fail(KAIROS_ERROR_DEVICE, message);
  };
  const bool staged = onHost && settings.device == DeviceChoice::Gpu;
  refuse(staged && kairos_gpu_count() == 0, "Device is GPU, but no GPU was found that this build of Kairos can use");
  refuse(staged && wantsEigen(settings), "Solver: Eigen runs on a GPU only with a Trilinos that was built for one");
  refuse(!onHost && settings.device == DeviceChoice::Cpu, "Device is CPU, but this Trilinos keeps its data on a GPU");
  refuse(!onHost && !onCuda && !wantsEigen(settings), "Solver: Rational runs on CPUs and with CUDA only");
  refuse(isaOf(settings) > kairos_best_isa(),
         text("Instruction Set is ", nameOf(isaOf(settings)), ", which this processor lacks"));
}

void SolverSlot::prepare(const Ranks &ranks, const Settings &settings, const kairos_shape &shape, int64_t points,
                         int64_t entries) {
  if (stages(ranks, settings, shape, points, entries)) {
    const int neighbor = nodeShare(ranks).rank;
    try {
      return ranks.agree([&] {
        hold(settings, neighbor % kairos_gpu_count());
        reserve(shape);
      });
    } catch (const Error &) {
      if (settings.device == DeviceChoice::Gpu) throw;  // with Auto, a full card leaves the CPU
    }
  }
  ranks.agree([&] {
    hold(settings, -1);
    reserve(shape);
  });
}

void SolverSlot::hold(const Settings &settings, int stagingDevice) {
  const bool eigen = wantsEigen(settings), jacobi = settings.jacobi || (!onHost && !onCuda);
  const char *detail = eigen                ? (jacobi   ? "Jacobi"
                                               : onCuda ? "cuSOLVER"
                                                        : "LAPACK")
                       : stagingDevice >= 0 ? "CUDA, staged"
                       : onCuda             ? "CUDA"
                                            : nameOf(isaOf(settings));
  const std::string name = text(eigen ? "Eigen (" : "Rational (", detail, ")");
  if (solver_ && name == name_) return;
  release();
  device_ = stagingDevice;
  const DeviceScope scope(device_);
  solver_ = eigen          ? makeEigenSolver(jacobi)
            : device_ >= 0 ? kairos_rational_staged()
            : onCuda       ? kairos_rational_gpu()
                           : kairos_rational_cpu(isaOf(settings));
  if (!solver_) throw std::bad_alloc();
  name_ = name;
}

void SolverSlot::reserve(const kairos_shape &shape) {
  const DeviceScope scope(device_);
  const char *cause = solver_->reserve(solver_, &shape);
  if (!cause) return;
  const bool memory = (onHost && device_ < 0) || std::string(cause).find("memory") != std::string::npos;
  fail(memory ? KAIROS_ERROR_MEMORY : KAIROS_ERROR_DEVICE, cause);
}

int64_t SolverSlot::solve(const kairos_batch &batch) {
  Kokkos::fence();
  const DeviceScope scope(device_);
  kairos_outcome outcome{0, -1};
  if (const char *cause = solver_->solve(solver_, &batch, &outcome)) fail(KAIROS_ERROR_INTERNAL, cause);
  if (outcome.failed_point >= 0) fail(KAIROS_ERROR_INTERNAL, name_, " did not converge at a point");
  return outcome.masked_rows;
}

void SolverSlot::release() {
  if (!solver_) return;
  const DeviceScope scope(device_);
  solver_->destroy(solver_);
  solver_ = nullptr;
}

}  // namespace Kairos::Details
