// How a kernel's teams share out a queue of points.
#ifndef KAIROS_CUDA_QUEUES_CUH
#define KAIROS_CUDA_QUEUES_CUH

#include "solver/rational/cuda/update.cuh"

namespace Kairos::Cuda {

KAIROS_DEVICE int team_index() { return blockIdx.x * blockDim.y + threadIdx.y; }

KAIROS_DEVICE int64_t queued_point(const Job &job, int queue, int64_t place) {
  return job.first_point + job.queues[size_t(queue) * job.points + place];
}

KAIROS_DEVICE void report_masked(const Job &job, unsigned long long rows) {
  if (rows > 0) atomicAdd(job.masked_rows, rows);
}

// Calls analyze(point, slice) for this team's share of a queue.
template <int Warps, class Analyze>
KAIROS_DEVICE void work_through(const Job &job, int queue, Analyze analyze) {
  const int64_t slices = slices_for(job.dofs);
  const int points = job.queued[queue];
  unsigned long long masked = 0;
  for (int64_t task = team_index(); task < points * slices; task += gridDim.x * blockDim.y) {
    const int64_t place = slices == 1 ? task : task / slices;
    const Point point(job, queued_point(job, queue, place));
    prefetch_entries<Warps>(job, point);
    masked += analyze(point, Slice(job, point.index, task - place * slices));
    Team<Warps>::sync();
  }
  report_masked(job, masked);
}

}  // namespace Kairos::Cuda

#endif
