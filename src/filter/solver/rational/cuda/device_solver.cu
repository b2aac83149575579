// The solver for batches in device memory.
#include "solver/rational/cuda/launcher.h"
#include "solver/rational/rational.h"

namespace Kairos::Cuda {
namespace {

class DeviceSolver {
 public:
  void reserve(const kairos_shape &shape) {
    fields_.grow(shape.fields * sizeof(kairos_solver_field));
    launcher_.reserve(shape);
  }

  int64_t solve(const kairos_batch &batch) {
    if (batch.field_count > 0) {
      check(cudaMemcpyAsync(fields_.data(), batch.fields, batch.field_count * sizeof *batch.fields,
                            cudaMemcpyHostToDevice, launcher_.stream()));
    }
    launcher_.enqueue(batch, fields_.data<kairos_solver_field>());
    return launcher_.finish();
  }

 private:
  Launcher launcher_;
  Buffer fields_{Buffer::device};
};

}  // namespace
}  // namespace Kairos::Cuda

kairos_solver *kairos_rational_gpu(void) { return Kairos::Cuda::Adapter<Kairos::Cuda::DeviceSolver>::make(); }
