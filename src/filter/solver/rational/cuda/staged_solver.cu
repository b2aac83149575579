// The solver for batches in host memory. While the host's threads pack one block of points, others are on their way to
// the device, being solved, or on their way back.
#include <algorithm>

#include "solver/rational/cuda/launcher.h"
#include "solver/rational/cuda/packed_points.h"
#include "solver/rational/rational.h"

namespace Kairos::Cuda {
namespace {

constexpr size_t most_block_bytes = 16 << 20;  // pinning memory is slow, and smaller blocks would not fill the device
constexpr size_t bytes_per_thread = 64 << 10;  // at least, or starting it costs more than it copies

// The copies of some points there and back: a block of memory on each side, and the stream that copies between them.
struct Transfer {
  Owned<cudaStream_t> stream = make_stream();
  Owned<cudaEvent_t> arrived = make_event(), solved = make_event();
  PackedPoints packed;  // no points if none is under way
};

void order(cudaStream_t first, cudaEvent_t event, cudaStream_t then) {
  check(cudaEventRecord(event, first));
  check(cudaStreamWaitEvent(then, event, 0));
}

size_t normalized_width(const kairos_shape &shape) {
  return round_up(shape.members + shape.innovations, KAIROS_ROW_ALIGNMENT);
}

class StagedSolver {
 public:
  // The observations, or a ready Gram matrix, stay on the device until others come.
  void reserve(const kairos_shape &shape) {
    const size_t row_bytes = normalized_width(shape) * sizeof(double);
    const size_t common_bytes = std::max<int64_t>(shape.observations, shape.members + shape.innovations) * row_bytes;
    common_.grow(common_bytes);
    const size_t least = std::max(PackedPoints::capacity_for(shape, 1), row_bytes);
    const size_t wanted =
        std::min(std::max(PackedPoints::capacity_for(shape, shape.points), common_bytes), most_block_bytes);
    size_t capacity = 0;
    with_ever_less_memory([&](int divisor) {
      capacity = round_up(std::max(wanted / divisor, least), 256);
      device_blocks_.grow(transfers_.size() * capacity);
      host_blocks_.grow(transfers_.size() * capacity);
    });
    launcher_.reserve(shape);
    shape_ = shape;
    capacity_ = capacity;
  }

  int64_t solve(const kairos_batch &batch) {
    for (Transfer &transfer : transfers_) transfer.packed = {};
    if (batch.gram) {
      send_common(batch.gram, shape_.members + shape_.innovations, shape_.members, shape_.members);
    } else if (!batch.same_observations && batch.residence != KAIROS_FIELDS_ON_HOST) {
      send_common(batch.observations.rows, batch.observations.count, batch.observations.stride,
                  normalized_width(shape_));
    }
    size_t turn = 0;
    for (int64_t first = 0; first < batch.points; turn++) {
      Transfer &transfer = transfers_[turn % transfers_.size()];
      receive(transfer);
      transfer.packed = PackedPoints(batch, shape_.members, first, capacity_);
      send(transfer, batch);
      first += transfer.packed.points();
    }
    for (size_t k = 0; k < transfers_.size(); k++) receive(transfers_[(turn + k) % transfers_.size()]);
    return launcher_.finish();
  }

 private:
  char *block(const Buffer &blocks, const Transfer &transfer) const {
    return blocks.data() + (&transfer - transfers_.data()) * capacity_;
  }

  // The copies do no arithmetic, so the threads have no traps to mask.
  template <class Copy>
  void in_parallel(size_t bytes, Copy copy) const {
    const int parts = int(std::clamp<size_t>(bytes / bytes_per_thread, 1, std::max(shape_.threads, 1)));
#pragma omp parallel for num_threads(parts) schedule(static)
    for (int part = 0; part < parts; part++) copy(part, parts);
  }

  void send_common(const double *rows, int64_t count, int64_t stride, int64_t width) {
    const int64_t most = capacity_ / (width * sizeof *rows);
    for (int64_t first = 0; first < count; first += most) {
      Transfer &transfer = transfers_[first / most % transfers_.size()];
      double *packed = reinterpret_cast<double *>(block(host_blocks_, transfer));
      const int64_t taken = std::min(most, count - first);
      check(cudaStreamSynchronize(transfer.stream.get()));
      in_parallel(taken * width * sizeof *rows, [&](int part, int parts) {
        for (int64_t k = taken * part / parts; k < taken * (part + 1) / parts; k++) {
          std::copy_n(rows + (first + k) * stride, width, packed + k * width);
        }
      });
      check(cudaMemcpyAsync(common_.data<double>() + first * width, packed, taken * width * sizeof *rows,
                            cudaMemcpyHostToDevice, transfer.stream.get()));
      order(transfer.stream.get(), transfer.arrived.get(), launcher_.stream());
    }
  }

  void send(Transfer &transfer, const kairos_batch &whole) {
    const PackedPoints &packed = transfer.packed;
    char *host = block(host_blocks_, transfer), *device = block(device_blocks_, transfer);
    in_parallel(packed.bytes(), [&](int part, int parts) { packed.pack(host, part, parts); });
    kairos_batch batch = packed.describe(host, device);
    batch.observations = {common_.data<double>(), whole.observations.count, int64_t(normalized_width(shape_))};
    if (whole.residence == KAIROS_FIELDS_ON_HOST) batch.observations = whole.observations;
    batch.gram = whole.gram ? common_.data<double>() : nullptr;

    const cudaStream_t stream = transfer.stream.get();
    check(cudaMemcpyAsync(device, host, packed.bytes(), cudaMemcpyHostToDevice, stream));
    order(stream, transfer.arrived.get(), launcher_.stream());
    launcher_.enqueue(batch, reinterpret_cast<const kairos_solver_field *>(device));
    order(launcher_.stream(), transfer.solved.get(), stream);
    const size_t results = packed.first_result();
    check(cudaMemcpyAsync(host + results, device + results, packed.bytes() - results, cudaMemcpyDeviceToHost, stream));
  }

  void receive(Transfer &transfer) {
    check(cudaStreamSynchronize(transfer.stream.get()));
    const PackedPoints &packed = transfer.packed;
    char *host = block(host_blocks_, transfer);
    in_parallel(packed.bytes() - packed.first_result(), [&](int part, int parts) { packed.unpack(host, part, parts); });
    transfer.packed = {};
  }

  Launcher launcher_;
  std::array<Transfer, 3> transfers_;
  Buffer common_{Buffer::device}, device_blocks_{Buffer::device}, host_blocks_{Buffer::pinned};
  kairos_shape shape_ = {};
  size_t capacity_ = 0;  // of each transfer's blocks
};

}  // namespace
}  // namespace Kairos::Cuda

kairos_solver *kairos_rational_staged(void) { return Kairos::Cuda::Adapter<Kairos::Cuda::StagedSolver>::make(); }
