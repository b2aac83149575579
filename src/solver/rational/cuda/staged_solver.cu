// The solver for batches in host memory. While the host's threads pack one parcel, others are on their way to the
// device, being solved, or on their way back.
#include <algorithm>

#include "solver/rational/cuda/launcher.h"
#include "solver/rational/cuda/parcel.h"
#include "solver/rational/rational.h"

namespace Kairos::Cuda {
namespace {

constexpr size_t parcel_bytes = 16 << 20;      // pinning memory is slow, and smaller parcels would not fill the device
constexpr size_t bytes_per_thread = 64 << 10;  // at least, or starting it costs more than it copies

// A place for a parcel: a block of memory on each side, and the stream that copies between them.
struct Berth {
  Owned<cudaStream_t> stream = make_stream();
  Owned<cudaEvent_t> arrived = make_event(), solved = make_event();
  Parcel parcel;  // no points if the berth is free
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
  // The observations, or a ready Gram matrix, stay on the device for the whole batch.
  void reserve(const kairos_shape &shape) {
    const size_t row_bytes = normalized_width(shape) * sizeof(double);
    const size_t common_bytes = std::max<int64_t>(shape.observations, shape.members + shape.innovations) * row_bytes;
    common_.grow(common_bytes);
    const size_t least = std::max(Parcel::capacity_for(shape, 1), row_bytes);
    const size_t wanted = std::min(std::max(Parcel::capacity_for(shape, shape.points), common_bytes), parcel_bytes);
    size_t capacity = 0;
    with_ever_less_memory([&](int divisor) {
      capacity = round_up(std::max(wanted / divisor, least), 256);
      device_blocks_.grow(berths_.size() * capacity);
      host_blocks_.grow(berths_.size() * capacity);
    });
    launcher_.reserve(shape);
    shape_ = shape;
    capacity_ = capacity;
  }

  int64_t solve(const kairos_batch &batch) {
    for (Berth &berth : berths_) berth.parcel = {};
    if (batch.gram) {
      send_common(batch.gram, shape_.members + shape_.innovations, shape_.members, shape_.members);
    } else {
      send_common(batch.observations.rows, batch.observations.count, batch.observations.stride,
                  normalized_width(shape_));
    }
    size_t turn = 0;
    for (int64_t first = 0; first < batch.points; turn++) {
      Berth &berth = berths_[turn % berths_.size()];
      receive(berth);
      berth.parcel = Parcel(batch, shape_.members, first, capacity_);
      send(berth, batch);
      first += berth.parcel.points();
    }
    for (size_t k = 0; k < berths_.size(); k++) receive(berths_[(turn + k) % berths_.size()]);
    return launcher_.finish();
  }

 private:
  char *block(const Buffer &blocks, const Berth &berth) const {
    return blocks.data() + (&berth - berths_.data()) * capacity_;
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
      Berth &berth = berths_[first / most % berths_.size()];
      double *packed = reinterpret_cast<double *>(block(host_blocks_, berth));
      const int64_t taken = std::min(most, count - first);
      check(cudaStreamSynchronize(berth.stream.get()));
      in_parallel(taken * width * sizeof *rows, [&](int part, int parts) {
        for (int64_t k = taken * part / parts; k < taken * (part + 1) / parts; k++) {
          std::copy_n(rows + (first + k) * stride, width, packed + k * width);
        }
      });
      check(cudaMemcpyAsync(common_.data<double>() + first * width, packed, taken * width * sizeof *rows,
                            cudaMemcpyHostToDevice, berth.stream.get()));
      order(berth.stream.get(), berth.arrived.get(), launcher_.stream());
    }
  }

  void send(Berth &berth, const kairos_batch &whole) {
    const Parcel &parcel = berth.parcel;
    char *host = block(host_blocks_, berth), *device = block(device_blocks_, berth);
    in_parallel(parcel.bytes(), [&](int part, int parts) { parcel.pack(host, part, parts); });
    kairos_batch batch = parcel.describe(host, device);
    batch.observations = {common_.data<double>(), whole.observations.count, int64_t(normalized_width(shape_))};
    batch.gram = whole.gram ? common_.data<double>() : nullptr;

    const cudaStream_t stream = berth.stream.get();
    check(cudaMemcpyAsync(device, host, parcel.bytes(), cudaMemcpyHostToDevice, stream));
    order(stream, berth.arrived.get(), launcher_.stream());
    launcher_.enqueue(batch, reinterpret_cast<const kairos_solver_field *>(device));
    order(launcher_.stream(), berth.solved.get(), stream);
    const size_t results = parcel.first_result();
    check(cudaMemcpyAsync(host + results, device + results, parcel.bytes() - results, cudaMemcpyDeviceToHost, stream));
  }

  void receive(Berth &berth) {
    check(cudaStreamSynchronize(berth.stream.get()));
    const Parcel &parcel = berth.parcel;
    char *host = block(host_blocks_, berth);
    in_parallel(parcel.bytes() - parcel.first_result(), [&](int part, int parts) { parcel.unpack(host, part, parts); });
    berth.parcel = {};
  }

  Launcher launcher_;
  std::array<Berth, 3> berths_;
  Buffer common_{Buffer::device}, device_blocks_{Buffer::device}, host_blocks_{Buffer::pinned};
  kairos_shape shape_ = {};
  size_t capacity_ = 0;  // of each berth's blocks
};

}  // namespace
}  // namespace Kairos::Cuda

kairos_solver *kairos_rational_staged(void) { return Kairos::Cuda::Adapter<Kairos::Cuda::StagedSolver>::make(); }
