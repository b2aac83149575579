#include "solver/rational/cuda/launcher.h"

#include <algorithm>

#include "solver/rational/cuda/kernels.h"

namespace Kairos::Cuda {
namespace {

constexpr int64_t largest_piece = 1 << 19;          // points; the last teams of each piece leave the device partly idle
constexpr size_t scratch_budget = size_t(1) << 28;  // doubles; fewer teams run if theirs would take more

int attribute(cudaDeviceAttr which) {
  int device = 0, value = 0;
  check(cudaGetDevice(&device));
  check(cudaDeviceGetAttribute(&value, which, device));
  return value;
}

int64_t divide_up(int64_t count, int64_t divisor) { return (count + divisor - 1) / divisor; }

// What a queue's teams share out, at most.
int64_t tasks(int queue, int64_t points, int64_t dofs) {
  return queue == unobserved_queue ? divide_up(points * dofs, 8) : points * slices_for(dofs);
}

int useful_row_warps(const Kernel &kernel, int64_t dofs) {
  return int(std::clamp<int64_t>(divide_up(dofs, 8), 1, kernel.warps));
}

}  // namespace

Launcher::Launcher() {
  processors_ = attribute(cudaDevAttrMultiProcessorCount);
  const int shared_bytes = attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin);
  shared_limit_ = shared_bytes / sizeof(double);
  for (int queue = 0; queue < queue_count; queue++) {
    check(cudaFuncSetAttribute(kernel_for(queue).function, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes));
  }
  cudaFuncAttributes loaded;  // a kernel left to load at its first launch could run out of memory there
  check(cudaFuncGetAttributes(&loaded, sort_points));

  const auto constants = std::make_unique<Constants>();
  for (int gain = 0; gain < 2; gain++) kairos_poles_fill(&constants->poles[gain], gain);
  constants_.grow(sizeof(Constants));
  check(cudaMemcpyAsync(constants_.data(), constants.get(), sizeof(Constants), cudaMemcpyHostToDevice, stream()));
  check(cudaStreamSynchronize(stream()));
}

// The size of block that keeps the most teams resident. Of equals the largest, whose neighbouring points share cache.
Launcher::Launch Launcher::fullest_launch(int queue, const TeamMemory &memory) const {
  const Kernel &kernel = kernel_for(queue);
  Launch best;
  for (int teams = 1; teams <= kernel.most_teams && teams * memory.shared_size <= shared_limit_; teams++) {
    int resident = 0;
    check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, kernel.function, 32 * kernel.warps * teams,
                                                        teams * memory.shared_size * sizeof(double)));
    const int64_t blocks = int64_t(resident) * processors_;
    if (blocks * teams >= best.blocks * best.teams) best = {blocks, teams, memory};
  }
  return best;
}

Launcher::Launch Launcher::launch_in_registers(int queue, const kairos_shape &shape) const {
  const Kernel &kernel = kernel_for(queue);
  const size_t matrix = matrix_size(kernel.tiles);
  int row_warps = useful_row_warps(kernel, shape.dofs);
  while (row_warps > 1 && tridiagonal_size(kernel.tiles, row_warps) > shared_limit_) row_warps--;
  const size_t scratch = forming_pays(shape.dofs, kernel.tiles) ? matrix : 0;
  return fullest_launch(queue, {row_warps, tridiagonal_size(kernel.tiles, row_warps), scratch, nullptr});
}

// Two teams to a multiprocessor hide each other's latency, which is worth more than a matrix in shared memory.
Launcher::Launch Launcher::launch_by_bands(const kairos_shape &shape) const {
  const int tiles = tiles_for(shape.members), row_warps = useful_row_warps(kernel_for(general_queue), shape.dofs);
  const BandSizes sizes = band_sizes(tiles, row_warps);
  const size_t half = shared_limit_ / 2 - 64, least = band_sizes(tiles, 1).shared;
  const size_t wanted = sizes.shared + (least + matrix_size(tiles) <= half ? matrix_size(tiles) : 0);
  const size_t shared = std::min(wanted, least <= half ? half : shared_limit_);
  Launch launch = fullest_launch(general_queue, {row_warps, shared, sizes.scratch, nullptr});
  launch.blocks = std::clamp<int64_t>(scratch_budget / launch.memory.scratch_size, 1, launch.blocks);
  return launch;
}

Launcher::Plan Launcher::plan_for(const kairos_shape &shape) const {
  Plan plan = {
      shape.members, shape.innovations, shape.gain != 0, 0, std::clamp<int64_t>(shape.points, 1, largest_piece), {}};
  plan.launches[unobserved_queue] = fullest_launch(unobserved_queue, {});
  for (int queue = unobserved_queue + 1; queue < general_queue && 8 * plan.register_tiles < shape.members; queue++) {
    plan.launches[queue] = launch_in_registers(queue, shape);
    if (plan.launches[queue].blocks == 0) break;
    plan.register_tiles = kernel_for(queue).tiles;
  }
  if (8 * plan.register_tiles < shape.members) plan.launches[general_queue] = launch_by_bands(shape);
  for (int queue = 0; queue < queue_count; queue++) {
    Launch &launch = plan.launches[queue];
    launch.blocks = std::min(launch.blocks, divide_up(tasks(queue, plan.piece, shape.dofs), launch.teams));
  }
  return plan;
}

// The workspace holds the queues, then the scratch, which the kernels use one after the other.
void Launcher::adopt(Plan plan, int divisor) {
  plan.piece = divide_up(plan.piece, divisor);
  size_t scratch = 0;
  for (Launch &launch : plan.launches) {
    if (launch.memory.scratch_size > 0) launch.blocks = divide_up(launch.blocks, divisor);
    scratch = std::max<size_t>(scratch, launch.blocks * launch.teams * launch.memory.scratch_size);
  }
  const size_t queue_bytes = round_up(queue_count * plan.piece * sizeof(int), 256);
  workspace_.grow(queue_bytes + scratch * sizeof(double));
  for (Launch &launch : plan.launches) {
    launch.memory.scratch = workspace_.data<double>() + queue_bytes / sizeof(double);
  }
  plan_ = plan;
}

void Launcher::reserve(const kairos_shape &shape) {
  const Plan plan = plan_for(shape);
  with_ever_less_memory([&](int divisor) { adopt(plan, divisor); });
}

void Launcher::run_queue(int queue, Job &job) {
  const Kernel &kernel = kernel_for(queue);
  Launch &launch = plan_.launches[queue];
  const int blocks = int(std::min(launch.blocks, divide_up(tasks(queue, job.points, job.dofs), launch.teams)));
  if (blocks == 0) return;
  void *arguments[] = {&job, &launch.memory};
  check(cudaLaunchKernel(kernel.function, blocks, dim3(32 * kernel.warps, launch.teams), arguments,
                         launch.teams * launch.memory.shared_size * sizeof(double), stream()));
}

// The queues' lengths stay on the device: an empty launch costs less than waiting to learn that it is empty.
void Launcher::enqueue(const kairos_batch &batch, const kairos_solver_field *fields) {
  Constants *constants = constants_.data<Constants>();
  Job job = {};
  job.batch = batch;
  job.batch.fields = fields;
  job.members = plan_.members;
  job.innovations = plan_.innovations;
  job.gain = plan_.gain;
  job.dofs = total_dofs(batch);
  job.poles = &constants->poles[plan_.gain];
  job.masked_rows = &constants->masked_rows;
  job.queued = constants->queued;
  job.queues = workspace_.data<int>();
  job.register_tiles = plan_.register_tiles;
  for (; job.first_point < batch.points; job.first_point += job.points) {
    job.points = int(std::min(plan_.piece, batch.points - job.first_point));
    check(cudaMemsetAsync(job.queued, 0, sizeof constants->queued, stream()));
    void *arguments[] = {&job};
    check(cudaLaunchKernel(sort_points, int(divide_up(job.points, sorting_threads)), sorting_threads, arguments, 0,
                           stream()));
    for (int queue = 0; queue < queue_count; queue++) run_queue(queue, job);
  }
}

int64_t Launcher::finish() {
  unsigned long long rows = 0, *counter = &constants_.data<Constants>()->masked_rows;
  check(cudaMemcpyAsync(&rows, counter, sizeof rows, cudaMemcpyDeviceToHost, stream()));
  check(cudaMemsetAsync(counter, 0, sizeof rows, stream()));
  check(cudaStreamSynchronize(stream()));
  return int64_t(rows);
}

}  // namespace Kairos::Cuda
