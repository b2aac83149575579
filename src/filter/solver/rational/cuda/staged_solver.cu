// The solver for batches whose state is in host memory, while all else is on the device. The state goes through in
// blocks of points. While the host's threads pack one, others are on their way there, being solved, or on their way
// back.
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
  Owned<cudaEvent_t> arrived = make_event();
  Owned<cudaEvent_t> solved = make_event();
  PackedPoints packed;  // no points if none is under way
};

// Makes the later work of one stream wait for the work so far of the first.
void order(cudaStream_t first, cudaEvent_t event, cudaStream_t then) {
  check(cudaEventRecord(event, first));
  check(cudaStreamWaitEvent(then, event, 0));
}

class StagedSolver {
 public:
  void reserve(const kairos_shape &shape) {
    const size_t least = PackedPoints::capacity_for(shape, 1);
    const size_t wanted = std::min(PackedPoints::capacity_for(shape, shape.points), most_block_bytes);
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
    size_t turn = 0;
    for (int64_t first = 0; first < batch.points; turn++) {
      Transfer &transfer = transfers_[turn % transfers_.size()];
      receive(transfer);
      transfer.packed = PackedPoints(batch, shape_, first, capacity_);
      send(transfer);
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
    const int threads = std::max(shape_.threads, 1);
    const int parts = int(std::clamp<size_t>(bytes / bytes_per_thread, 1, threads));
#pragma omp parallel for num_threads(threads) schedule(static) if (parts > 1)
    for (int part = 0; part < parts; part++) copy(part, parts);
  }

  void send(Transfer &transfer) {
    const PackedPoints &packed = transfer.packed;
    char *host = block(host_blocks_, transfer);
    char *device = block(device_blocks_, transfer);
    in_parallel(packed.bytes(), [&](int part, int parts) { packed.pack(host, part, parts); });
    const kairos_batch batch = packed.describe(host, device);

    const cudaStream_t stream = transfer.stream.get();
    check(cudaMemcpyAsync(device, host, packed.bytes(), cudaMemcpyHostToDevice, stream));
    order(stream, transfer.arrived.get(), launcher_.stream());
    launcher_.enqueue(batch, reinterpret_cast<const kairos_solver_field *>(device));
    order(launcher_.stream(), transfer.solved.get(), stream);
    const size_t state = packed.state_start();
    check(cudaMemcpyAsync(host + state, device + state, packed.bytes() - state, cudaMemcpyDeviceToHost, stream));
  }

  void receive(Transfer &transfer) {
    check(cudaStreamSynchronize(transfer.stream.get()));
    const PackedPoints &packed = transfer.packed;
    char *host = block(host_blocks_, transfer);
    in_parallel(packed.bytes(), [&](int part, int parts) { packed.unpack(host, part, parts); });
    transfer.packed = {};
  }

  Launcher launcher_;
  std::array<Transfer, 3> transfers_;
  Buffer device_blocks_{Buffer::device};
  Buffer host_blocks_{Buffer::pinned};
  kairos_shape shape_ = {};
  size_t capacity_ = 0;  // of each transfer's blocks
};

}  // namespace
}  // namespace Kairos::Cuda

kairos_solver *kairos_rational_staged(void) { return Kairos::Cuda::Adapter<Kairos::Cuda::StagedSolver>::make(); }
