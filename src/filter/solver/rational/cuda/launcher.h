// Sizes the kernels' launches and workspace for a shape, and runs batches that are wholly in device memory.
#ifndef KAIROS_CUDA_LAUNCHER_H
#define KAIROS_CUDA_LAUNCHER_H

#include <array>

#include "solver/rational/cuda/job.h"
#include "solver/rational/cuda/runtime.h"

namespace Kairos::Cuda {

inline int64_t total_dofs(const kairos_batch &batch) {
  int64_t dofs = 0;
  for (int f = 0; f < batch.field_count; f++) dofs += batch.fields[f].dofs;
  return dofs;
}

class Launcher {
 public:
  Launcher();

  // If it throws, the shape before still holds.
  void reserve(const kairos_shape &shape);

  // All work runs in this stream, in order.
  cudaStream_t stream() const { return stream_.get(); }

  // `fields` is a copy in device memory of the batch's own.
  void enqueue(const kairos_batch &batch, const kairos_solver_field *fields);

  // Waits, and returns the rows found masked since the last call.
  int64_t finish();

 private:
  struct Launch {
    int64_t blocks = 0;  // at most; 0 if no point of the shape goes to this queue
    int teams = 1;       // per block
    TeamMemory memory = {};
  };

  struct Plan {
    int members, innovations, gain, register_tiles;
    int64_t piece;  // points sorted at a time
    std::array<Launch, queue_count> launches;
  };

  struct Constants {
    kairos_poles poles[2];
    unsigned long long masked_rows;
    int queued[queue_count];
  };

  Plan plan_for(const kairos_shape &shape) const;
  Launch fullest_launch(int queue, const TeamMemory &memory) const;
  Launch launch_in_registers(int queue, const kairos_shape &shape) const;
  Launch launch_by_bands(const kairos_shape &shape) const;
  void adopt(Plan plan, int divisor);
  void run_queue(int queue, Job &job);

  Owned<cudaStream_t> stream_ = make_stream();
  Buffer constants_{Buffer::device}, workspace_{Buffer::device};
  int processors_ = 0;
  size_t shared_limit_ = 0;  // doubles per block
  Plan plan_ = {};
};

}  // namespace Kairos::Cuda

#endif
